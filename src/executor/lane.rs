//! Kernels with the addresses of one table's columns.
//!
//! A kernel writes only the row that it is run for, and in one wave reads no other row that is
//! written. So kernels that depend on each other need not
//! wait for the whole table: running all of them in order on one range of rows after another gives
//! the same result, while the rows are still in the cache. Such a chain is a *lane*.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use super::batch::{BoundKernel, Compiled};
use super::copies::Group;
use super::order::Order;
use super::outcome::{Outcome, Visit};
use super::pool::Pool;
use super::reach::Reach;
use super::timing::Stint;
use crate::error::{Error, Result};
use crate::kernel::{Effects, Frame, Input, Kernel, Oracle, Surroundings};
use crate::query::Queries;
use crate::schema::FieldId;
use crate::spatial::Grid;
use crate::store::column::Column;
use crate::store::entities::Handle;
use crate::store::memory::bytes_of;
use crate::store::{Store, TableId};

/// Rows that a chain's kernels take in turn.
const TILE: usize = 2048;
/// Tasks start on multiples of this, so that no two threads write to one cache line.
const ROW_ALIGNMENT: usize = 64;

/// Where one of a kernel's inputs lies: a column, or nothing for an absent optional component.
type Source<'a> = Option<Column<'a>>;

struct Step {
    kernel: Arc<Kernel>,
    /// Its place in the wave, and its table's place in its query.
    order: (usize, usize),
    columns: Box<[*mut u8]>,
    present: Box<[bool]>,
    /// The rows that every column has.
    capacity: usize,
    /// The fields that it touches, and whether it writes them.
    access: Box<[(FieldId, bool)]>,
}

// SAFETY: the addresses are used only in `Lane::run`, whose callers keep threads on different rows.
unsafe impl Sync for Step {}

impl Step {
    /// `source` is asked about each of the kernel's inputs, by its place among them.
    fn new<'a>(
        bound: &BoundKernel,
        order: (usize, usize),
        present: Box<[bool]>,
        source: impl Fn(usize, &Input) -> Source<'a>,
    ) -> Result<Self> {
        let Compiled { code, spec, .. } = &*bound.kernel;
        let params = &spec.params;
        let mismatch = || Error::InvalidArgument("a kernel does not fit its query".into());
        if present.len() != params.len() {
            return Err(mismatch());
        }
        let (mut columns, mut access, mut capacity) = (Vec::new(), Vec::new(), usize::MAX);
        for (place, input) in code.inputs().iter().enumerate() {
            let width = match *input {
                Input::Entities => size_of::<Handle>(),
                Input::Field { param, .. } if !present[param] && params[param].optional => {
                    columns.push(std::ptr::null_mut());
                    continue;
                }
                Input::Field { param, field, written } => {
                    access.push((bound.components[param].field(field), written));
                    params[param].record.fields[field].width()
                }
            };
            let column =
                source(place, input).filter(|it| it.width == width).ok_or_else(mismatch)?;
            capacity = capacity.min(column.bytes.len() / width);
            columns.push(column.bytes.as_ptr().cast_mut().cast());
        }
        let (kernel, columns, access) = (code.clone(), columns.into(), access.into());
        Ok(Self { kernel, order, columns, present, capacity, access })
    }

    fn conflicts_with(&self, other: &Self) -> bool {
        self.access.iter().any(|&(field, written)| {
            other.access.iter().any(|&(theirs, also)| field == theirs && (written || also))
        })
    }
}

/// Lanes share no column that either writes.
struct Lane {
    /// A table's number, or a group's among picked rows.
    origin: usize,
    rows: usize,
    steps: Vec<Step>,
    cost: u64,
    /// Empty unless its only step searches.
    order: Order,
}

/// What all rows of a run share.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub frame: Frame,
    /// One for each kernel, or none if they all keep to their rows.
    pub reaches: &'a [Reach<'a>],
    pub is_timed: bool,
}

impl Lane {
    fn new(origin: usize, steps: Vec<Step>) -> Self {
        let cost = steps.iter().map(|step| u64::from(step.kernel.cost().max(1))).sum();
        Self { origin, rows: 0, steps, cost, order: Order::default() }
    }

    fn set_rows(&mut self, rows: usize) {
        assert!(self.steps.iter().all(|step| rows <= step.capacity));
        self.rows = rows;
    }

    /// # Safety
    /// The columns that the lane was made for are alive, `rows` are among its rows, and no other
    /// thread runs this lane on any of them.
    unsafe fn run(&self, rows: Range<usize>, run: Run, outcome: &mut Outcome) {
        let tile = if self.steps.len() > 1 { TILE } else { rows.len() };
        let mut start = rows.start;
        while start < rows.end {
            let end = rows.end.min(start + tile);
            for step in &self.steps {
                let (kernel, rank) = step.order;
                let (none, mut effects) = (Reach::NONE, Effects::default());
                let reach = run.reaches.get(kernel).unwrap_or(&none);
                let ahead = self.order.follow(self.rows, start, reach);
                let around = Surroundings {
                    spans: &reach.spans,
                    order: ahead.as_ref().map(|it| it.rows),
                    oracle: ahead.as_ref().map_or(reach as &dyn Oracle, |it| it),
                    effects: &mut effects,
                };
                let started = run.is_timed.then(Instant::now);
                // SAFETY: `Step::new` checked each column's width against the kernel's, and leaves
                // only absent optional ones null. The caller vouches for the columns and the rows, an order
                // lists each of the lane's rows once, and
                // other lanes write nothing that this one touches, nor touch what it writes. The reach
                // was made from this kernel's sources, borrows them, and covers nothing that the wave writes.
                let fault = unsafe {
                    step.kernel.run(&step.columns, &step.present, start..end, &run.frame, around)
                };
                if let Some(started) = started {
                    outcome.stints.push(Stint::until_now(kernel, started));
                }
                let visit = Visit { kernel, rank, origin: self.origin };
                outcome.faults.extend(fault.map(|fault| (visit, fault)));
                if !effects.calls.is_empty() {
                    outcome.effects.push((visit, effects));
                }
            }
            start = end;
        }
    }
}

/// A wave's lanes, for one store as it was at one revision.
#[derive(Default)]
pub struct Plan {
    lanes: Vec<Lane>,
    made_for: Option<(u64, u64)>,
}

impl Plan {
    /// Brings the addresses up to date. The store stays borrowed for as long as they are used.
    /// `searched` is the grid of a kernel that is alone in its wave.
    pub fn prepare<'a>(
        &'a mut self,
        kernels: &[BoundKernel],
        store: &'a Store,
        queries: &mut Queries,
        searched: Option<&Grid>,
    ) -> Result<Prepared<'a>> {
        let now = Some((store.id(), store.tables().revision()));
        if self.made_for != now {
            self.lanes = lanes_for(kernels, store, queries)?;
            self.made_for = now;
        }
        for lane in &mut self.lanes {
            lane.set_rows(store.tables().all()[lane.origin].count());
            if let Some(grid) = searched {
                lane.order.refresh(&kernels[0], store, lane.origin, grid);
            }
        }
        Ok(Prepared { lanes: &self.lanes })
    }

    /// One lane for each group of copied rows, which stay borrowed for as long as they are used.
    pub fn prepare_copies<'a>(
        &'a mut self,
        bound: &BoundKernel,
        groups: &'a [Group],
    ) -> Result<Prepared<'a>> {
        *self = Self::default();
        for (origin, group) in groups.iter().enumerate() {
            let step = Step::new(bound, (0, origin), group.present.clone(), |place, _| {
                group.column(place)
            })?;
            let mut lane = Lane::new(origin, vec![step]);
            lane.set_rows(group.places.len());
            self.lanes.push(lane);
        }
        Ok(Prepared { lanes: &self.lanes })
    }
}

fn lanes_for(kernels: &[BoundKernel], store: &Store, queries: &mut Queries) -> Result<Vec<Lane>> {
    let mut by_table = std::collections::BTreeMap::<TableId, Vec<Vec<Step>>>::new();
    for (place, bound) in kernels.iter().enumerate() {
        for (rank, &id) in queries.get(bound.query)?.tables(store, &[]).iter().enumerate() {
            let table = &store.tables().all()[id.index()];
            let present = bound.components.iter().map(|&id| table.has(id)).collect();
            let step = Step::new(bound, (place, rank), present, |_, input| match *input {
                Input::Entities => {
                    Some(Column { bytes: bytes_of(table.handles()), width: size_of::<Handle>() })
                }
                Input::Field { param, field, .. } => {
                    Some(table.column(table.position_of(bound.components[param].field(field))?))
                }
            })?;
            let chains = by_table.entry(id).or_default();
            let joined =
                chains.extract_if(.., |chain| chain.iter().any(|it| it.conflicts_with(&step)));
            let mut chain: Vec<_> = joined.flatten().collect();
            chain.push(step);
            chains.push(chain);
        }
    }
    let lanes = by_table.into_iter().flat_map(|(table, chains)| {
        chains.into_iter().map(move |steps| Lane::new(table.index(), steps))
    });
    Ok(lanes.collect())
}

/// Lanes whose columns are alive.
pub struct Prepared<'a> {
    lanes: &'a [Lane],
}

impl Prepared<'_> {
    /// Rows times their cost.
    pub fn work(&self) -> u64 {
        self.lanes.iter().map(|lane| lane.cost * lane.rows as u64).sum()
    }

    pub fn run_here(&self, run: Run) -> Outcome {
        let mut outcome = Outcome::default();
        for lane in self.lanes {
            // SAFETY: the lane's columns are borrowed, and no other thread runs.
            unsafe { lane.run(0..lane.rows, run, &mut outcome) };
        }
        outcome
    }

    /// Cuts the lanes into about `tasks` equal tasks.
    pub fn run_on(&self, pool: &Pool, tasks: u64, run: Run) -> Outcome {
        let quota = self.work().div_ceil(tasks);
        let (mut pieces, mut task_ends, mut filled) = (Vec::new(), vec![0], 0);
        for lane in self.lanes {
            let (rows, mut start) = (lane.rows, 0);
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

        let total = Mutex::new(Outcome::default());
        pool.run(task_ends.len() as u32 - 1, &|task| {
            let mut outcome = Outcome::default();
            for (lane, rows) in &pieces[task_ends[task]..task_ends[task + 1]] {
                // SAFETY: the lane's columns are borrowed. A lane's pieces do not
                // overlap, each is in one task, and `Pool::run` runs each task once.
                unsafe { lane.run(rows.clone(), run, &mut outcome) };
            }
            if !outcome.is_empty() {
                total.lock().unwrap_or_else(PoisonError::into_inner).append(outcome);
            }
        });
        total.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
