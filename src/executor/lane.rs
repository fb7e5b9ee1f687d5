//! Kernels with the addresses of one table's columns.
//!
//! A kernel touches only the row that it is run for. So kernels that depend on each other need not
//! wait for the whole table: running all of them in order on one range of rows after another gives
//! the same result, while the rows are still in the cache. Such a chain is a *lane*.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;
use std::sync::{Mutex, PoisonError};

use super::batch::BoundKernel;
use super::pool::Pool;
use crate::error::{Error, Result};
use crate::kernel::{Fault, Frame, Input, Kernel};
use crate::query::Queries;
use crate::schema::FieldId;
use crate::store::{Store, Table, TableId};

/// Rows that a chain's kernels take in turn.
const TILE: usize = 2048;
/// Tasks start on multiples of this, so that no two threads write to one cache line.
const ROW_ALIGNMENT: usize = 64;

struct Step {
    kernel: Arc<Kernel>,
    /// Its place in the batch, and its table's place in its query.
    order: (usize, usize),
    columns: Box<[*mut u8]>,
    present: Box<[bool]>,
    /// The fields that it touches, and whether it writes them.
    access: Box<[(FieldId, bool)]>,
}

// SAFETY: the addresses are used only in `Lane::run`, whose callers keep threads on different rows.
unsafe impl Sync for Step {}

impl Step {
    fn new(
        bound: &BoundKernel,
        order: (usize, usize),
        store: &Store,
        table: &Table,
    ) -> Result<Self> {
        let mismatch = || Error::InvalidArgument("a kernel does not fit its query".into());
        let spec = &bound.kernel;
        let present: Box<[_]> = bound.components.iter().map(|&id| table.has(id)).collect();
        if present.len() != spec.params.len() {
            return Err(mismatch());
        }
        let (mut columns, mut access) = (Vec::new(), Vec::new());
        for input in spec.code.inputs() {
            columns.push(match *input {
                Input::Entities => table.handles().as_ptr().cast_mut().cast(),
                Input::Field { param, .. } if !present[param] && spec.params[param].optional => {
                    std::ptr::null_mut()
                }
                Input::Field { param, field, written } => {
                    let id = bound.components[param].field(field);
                    let column = table.column(table.position_of(id).ok_or_else(mismatch)?);
                    if store.registry().field(id)?.1.scalar != spec.params[param].fields[field].1 {
                        return Err(mismatch());
                    }
                    access.push((id, written));
                    column.bytes.as_ptr().cast_mut().cast()
                }
            });
        }
        let kernel = spec.code.clone();
        Ok(Self { kernel, order, columns: columns.into(), present, access: access.into() })
    }

    fn conflicts_with(&self, other: &Self) -> bool {
        self.access.iter().any(|&(field, written)| {
            other.access.iter().any(|&(theirs, also)| field == theirs && (written || also))
        })
    }
}

/// Lanes of one table share no column that either writes.
struct Lane {
    table: TableId,
    steps: Vec<Step>,
    cost: u64,
}

pub struct RowFault {
    /// The kernel's place in the batch, and the table's place in its query.
    pub order: (usize, usize),
    pub table: TableId,
    pub fault: Fault,
}

fn keep_first(first: &mut Option<RowFault>, other: RowFault) {
    if first.as_ref().is_none_or(|it| (other.order, other.fault.row) < (it.order, it.fault.row)) {
        *first = Some(other);
    }
}

impl Lane {
    /// # Safety
    /// The table has the block that the lane was made for, `rows` are among its rows, and no other
    /// thread runs this lane on any of them.
    unsafe fn run(&self, rows: Range<usize>, frame: &Frame, mut report: impl FnMut(RowFault)) {
        let tile = if self.steps.len() > 1 { TILE } else { rows.len() };
        let mut start = rows.start;
        while start < rows.end {
            let end = rows.end.min(start + tile);
            for step in &self.steps {
                // SAFETY: `Step::new` checked each column's type against the kernel's, and leaves
                // only absent optional ones null. The caller vouches for the block and the rows, and
                // other lanes write nothing that this one touches, nor touch what it writes.
                let fault =
                    unsafe { step.kernel.run(&step.columns, &step.present, start..end, frame) };
                if let Some(fault) = fault {
                    report(RowFault { order: step.order, table: self.table, fault });
                }
            }
            start = end;
        }
    }
}

/// A batch's lanes, for one store as it was at one revision.
#[derive(Default)]
pub struct Plan {
    lanes: Vec<Lane>,
    made_for: Option<(u64, u64)>,
}

impl Plan {
    /// Brings the addresses up to date. The store stays borrowed for as long as they are used.
    pub fn prepare<'a>(
        &'a mut self,
        kernels: &[BoundKernel],
        store: &'a Store,
        queries: &mut Queries,
    ) -> Result<Prepared<'a>> {
        let now = Some((store.id(), store.tables().revision()));
        if self.made_for != now {
            self.lanes = lanes_for(kernels, store, queries)?;
            self.made_for = now;
        }
        Ok(Prepared { lanes: &self.lanes, tables: store.tables().all() })
    }
}

fn lanes_for(kernels: &[BoundKernel], store: &Store, queries: &mut Queries) -> Result<Vec<Lane>> {
    let mut by_table = std::collections::BTreeMap::<TableId, Vec<Vec<Step>>>::new();
    for (place, bound) in kernels.iter().enumerate() {
        for (rank, &id) in queries.matches(bound.query, store.tables())?.iter().enumerate() {
            let step = Step::new(bound, (place, rank), store, &store.tables().all()[id.index()])?;
            let chains = by_table.entry(id).or_default();
            let joined =
                chains.extract_if(.., |chain| chain.iter().any(|it| it.conflicts_with(&step)));
            let mut chain: Vec<_> = joined.flatten().collect();
            chain.push(step);
            chains.push(chain);
        }
    }
    let lanes = by_table.into_iter().flat_map(|(table, chains)| {
        chains.into_iter().map(move |steps| {
            let cost = steps.iter().map(|step| u64::from(step.kernel.cost().max(1))).sum();
            Lane { table, steps, cost }
        })
    });
    Ok(lanes.collect())
}

pub struct Prepared<'a> {
    lanes: &'a [Lane],
    tables: &'a [Table],
}

impl Prepared<'_> {
    fn rows(&self, lane: &Lane) -> usize {
        self.tables[lane.table.index()].count()
    }

    /// Rows times their cost.
    pub fn work(&self) -> u64 {
        self.lanes.iter().map(|lane| lane.cost * self.rows(lane) as u64).sum()
    }

    pub fn run_here(&self, frame: &Frame) -> Option<RowFault> {
        let mut first = None;
        for lane in self.lanes {
            // SAFETY: `prepare` made the lane for the borrowed table, and no other thread runs.
            unsafe { lane.run(0..self.rows(lane), frame, |fault| keep_first(&mut first, fault)) };
        }
        first
    }

    /// Cuts the lanes into about `tasks` equal tasks.
    pub fn run_on(&self, pool: &Pool, tasks: u64, frame: &Frame) -> Option<RowFault> {
        let quota = self.work().div_ceil(tasks);
        let (mut pieces, mut task_ends, mut filled) = (Vec::new(), vec![0], 0);
        for lane in self.lanes {
            let (rows, mut start) = (self.rows(lane), 0);
            // A few rows that each take long are worth splitting, whatever cache lines they share.
            let alignment =
                if quota / lane.cost < ROW_ALIGNMENT as u64 { 1 } else { ROW_ALIGNMENT };
            while start < rows {
                let wanted = (quota - filled).div_ceil(lane.cost) as usize;
                let end = rows.min(start + wanted.next_multiple_of(alignment));
                pieces.push((lane, start..end));
                filled += (end - start) as u64 * lane.cost;
                if filled >= quota {
                    task_ends.push(pieces.len());
                    filled = 0;
                }
                start = end;
            }
        }
        if filled > 0 {
            task_ends.push(pieces.len());
        }

        let first = Mutex::new(None);
        let report = |it| keep_first(&mut first.lock().unwrap_or_else(PoisonError::into_inner), it);
        pool.run(task_ends.len() as u32 - 1, &|task| {
            for (lane, rows) in &pieces[task_ends[task]..task_ends[task + 1]] {
                // SAFETY: `prepare` made the lane for the borrowed table. A lane's pieces do not
                // overlap, each is in one task, and `Pool::run` runs each task once.
                unsafe { lane.run(rows.clone(), frame, report) };
            }
        });
        first.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
