//! A wave's lanes, kept for as long as their addresses hold, and cut into tasks for a pool.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::batch::BoundKernel;
use super::chains::chains_of;
use super::lane::{Lane, Rows, Run};
use super::order::Order;
use super::outcome::Outcome;
use super::picked::{self, Layers};
use super::pool::Pool;
use super::step::Step;
use crate::error::Result;
use crate::growth::{Collect, Grow, Reserve};
use crate::kernel::Input;
use crate::query::{Queries, View};
use crate::spatial::Grid;
use crate::store::column::Column;
use crate::store::entities::Handle;
use crate::store::memory::bytes_of;
use crate::store::{Store, Table, TableId};

/// Tasks start on multiples of this, so that no two threads write to one cache line.
const ROW_ALIGNMENT: usize = 64;

/// Some of a lane's rows.
pub struct Piece {
    pub lane: usize,
    pub rows: Range<usize>,
}

/// The address and capacity of a table's block, which fix those of its columns.
type Home = (usize, usize);

fn home_of(table: &Table) -> Home {
    (table.handles().as_ptr().addr(), table.capacity())
}

#[derive(Default)]
pub struct Plan {
    lanes: Vec<Lane>,
    layers: Layers,
    /// A store, the revision of its tables, and that of picked rows.
    made_for: Option<(u64, u64, Option<u64>)>,
    /// Where each table was when its lanes were made, in a store and a numbering of its tables.
    homes: Vec<Home>,
    homes_in: Option<(u64, u64)>,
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
        let now = Some((store.id(), store.tables().revision(), None));
        if self.made_for != now {
            self.follow_tables(kernels, store, queries)?;
            self.made_for = now;
        }
        self.layers.pieces.clear();
        for (at, lane) in self.lanes.iter_mut().enumerate() {
            let count = store.tables().all()[lane.origin].count();
            let Rows::Table { capacity, order } = &mut lane.rows else {
                unreachable!("these lanes were made for tables");
            };
            assert!(count <= *capacity);
            if let Some(grid) = searched {
                order.refresh(store, lane.origin, grid);
            }
            self.layers.pieces.push(Piece { lane: at, rows: 0..count });
        }
        Ok(Prepared { lanes: &self.lanes, pieces: &self.layers.pieces })
    }

    /// Makes lanes for the tables that are new or have moved, and keeps the others.
    fn follow_tables(
        &mut self,
        kernels: &[BoundKernel],
        store: &Store,
        queries: &mut Queries,
    ) -> Result<()> {
        let homes_in = Some((store.id(), store.tables().numbering()));
        let known = if self.homes_in == homes_in { &self.homes[..] } else { &[] };
        let homes = store.tables().all().iter().map(home_of).listed();
        let stands = |table: usize| known.get(table).is_some_and(|it| homes.get(table) == Some(it));
        let mut fresh = lanes_for(kernels, store, queries, |table| !stands(table.index()))?;
        self.lanes.room_for(fresh.len()).retain(|lane| stands(lane.origin));
        self.lanes.append(&mut fresh);
        (self.homes, self.homes_in) = (homes, homes_in);
        Ok(())
    }

    /// As `prepare`, for rows that have just been picked. Each layer is to be run after the one before.
    /// What a `removed` term gives lies outside the store's tables, but its rows are picked anew each time.
    pub fn prepare_picked<'a>(
        &'a mut self,
        bound: &BoundKernel,
        view: &View,
        store: &'a Store,
    ) -> Result<impl Iterator<Item = Prepared<'a>>> {
        let now = Some((store.id(), store.tables().revision(), Some(view.revision())));
        if self.made_for != now {
            (self.lanes, self.layers) = picked::lanes_for(bound, view, store)?;
            self.made_for = now;
        }
        let (lanes, Layers { pieces, ends }) = (&self.lanes, &self.layers);
        let starts = std::iter::once(&0).chain(ends);
        Ok(starts.zip(ends).map(|(&start, &end)| Prepared { lanes, pieces: &pieces[start..end] }))
    }
}

fn lanes_for(
    kernels: &[BoundKernel],
    store: &Store,
    queries: &mut Queries,
    is_wanted: impl Fn(TableId) -> bool,
) -> Result<Vec<Lane>> {
    let mut visits = Vec::new();
    for (place, bound) in kernels.iter().enumerate() {
        let tables = queries.get(bound.query)?.tables(store, &[]);
        visits.add_all(tables.iter().filter(|&&id| is_wanted(id)).map(|&id| (id, place)));
    }
    // Made table by table, steps lie in memory in the order in which they run.
    visits.sort_unstable();
    let mut lanes = Vec::new();
    for visits in visits.chunk_by(|a, b| a.0 == b.0) {
        let origin = visits[0].0.index();
        let table = &store.tables().all()[origin];
        let mut capacity = usize::MAX;
        let steps = visits.iter().map(|&(_, place)| {
            let (step, capacities) = step_in(table, &kernels[place], place)?;
            capacity = capacities.into_iter().fold(capacity, usize::min);
            Ok(step)
        });
        let chains = chains_of(steps.try_listed()?);
        let rows = || Rows::Table { capacity, order: Order::default() };
        lanes.add_all(chains.map(|steps| Lane::new(origin, rows(), steps)));
    }
    Ok(lanes)
}

fn step_in(table: &Table, bound: &BoundKernel, place: usize) -> Result<(Step, Vec<usize>)> {
    let present = bound.components.iter().map(|&id| table.has(id)).collect();
    Step::new(bound, place, present, |input| match *input {
        Input::Entities => {
            Some(Column { bytes: bytes_of(table.handles()), width: size_of::<Handle>() })
        }
        Input::Field { param, field, .. } => {
            Some(table.column(table.position_of(bound.components[param].field(field))?))
        }
    })
}

/// Pieces that do not overlap, of lanes whose columns are alive.
pub struct Prepared<'a> {
    lanes: &'a [Lane],
    pieces: &'a [Piece],
}

impl Prepared<'_> {
    pub fn rows(&self) -> usize {
        self.pieces.iter().map(|piece| piece.rows.len()).sum()
    }

    /// Rows times their cost.
    pub fn work(&self) -> u64 {
        self.pieces.iter().map(|it| self.lanes[it.lane].cost * it.rows.len() as u64).sum()
    }

    /// Whether `run_on` could make more than one part.
    pub fn can_split(&self, work_per_call: u64) -> bool {
        let parts =
            |it: &Piece| it.rows.len().div_ceil(self.lanes[it.lane].rows_for(work_per_call).max(1));
        let mut total = 0;
        self.pieces.iter().any(|piece| {
            total += parts(piece);
            total > 1
        })
    }

    pub fn run_here(&self, run: Run, outcome: &mut Outcome) {
        for Piece { lane, rows } in self.pieces {
            // SAFETY: the lane's columns are borrowed, and no other thread runs.
            unsafe { self.lanes[*lane].run(rows.clone(), run, outcome) };
        }
    }

    /// Cuts the pieces into about `tasks` equal tasks, or fewer to give each call `work_per_call`.
    pub fn run_on(
        &self,
        pool: &Pool,
        tasks: u64,
        work_per_call: u64,
        run: Run,
        outcome: &mut Outcome,
    ) {
        let quota = self.work().div_ceil(tasks);
        let (mut parts, mut task_ends, mut filled) = (Vec::new(), vec![0], 0);
        for Piece { lane, rows } in self.pieces {
            let (lane, mut start) = (&self.lanes[*lane], rows.start);
            // A few rows that each take long are worth splitting, whatever cache lines they share.
            let alignment =
                if quota / lane.cost < ROW_ALIGNMENT as u64 { 1 } else { ROW_ALIGNMENT };
            let fewest = lane.rows_for(work_per_call);
            while start < rows.end {
                let wanted = fewest.max((quota - filled).div_ceil(lane.cost) as usize);
                let end = rows.end.min(start + wanted.next_multiple_of(alignment));
                parts.push((lane, start..end));
                filled += (end - start) as u64 * lane.cost;
                if filled >= quota {
                    task_ends.push(parts.len());
                    filled = 0;
                }
                start = end;
            }
        }
        if filled > 0 {
            task_ends.push(parts.len());
        }

        let total = Mutex::new(outcome);
        pool.run(task_ends.len() as u32 - 1, &|task| {
            let mut outcome = Outcome::default();
            for (lane, rows) in &parts[task_ends[task]..task_ends[task + 1]] {
                // SAFETY: as in `run_here`, except that a lane's parts do not overlap, each is in
                // one task, and `Pool::run` runs each task once.
                unsafe { lane.run(rows.clone(), run, &mut outcome) };
            }
            if !outcome.is_empty() {
                total.lock().unwrap_or_else(PoisonError::into_inner).append(outcome);
            }
        });
    }
}
