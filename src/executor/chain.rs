//! Kernels that take the same rows.
//!
//! A kernel writes only the row that it is run for, and in one wave reads no other row that is
//! written. So kernels that depend on each other need not wait for the whole table: running all of
//! them in order on one range of rows after another gives the same result, while the rows are still
//! in the cache. Those kernels are a *chain*.
#![allow(unsafe_code)]

use std::ops::Range;

use super::launch::{Call, Launch};
use super::listed::Group;
use super::order::Order;
use super::outcome::{Outcome, Visit};
use super::reach::Reach;
use super::timing::Stint;
use crate::growth::Grow;
use crate::host::Instant;
use crate::kernel::{Effects, PassInfo};
use crate::store::memory::BlockId;

/// Rows that a chain's kernels take in turn.
const TILE: usize = 2048;

pub enum Rows {
    /// All of a table's, whose columns have room for `capacity`. Only a search has an order.
    Table {
        block: BlockId,
        capacity: usize,
        order: Order,
    },
    Picked(Group),
    /// Those that a reader has taken.
    Events,
}

/// Chains share no row of a column that either writes.
pub struct Chain {
    /// The table's number, or 0 for picked rows and events.
    pub origin: usize,
    pub rows: Rows,
    pub cost: u64,
    launches: Vec<Launch>,
}

/// Some of a chain's rows.
pub struct Piece {
    pub chain: usize,
    pub rows: Range<usize>,
}

/// What all rows of a run share.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub pass: PassInfo,
    /// One for each kernel, or none if they all keep to their rows.
    pub reaches: &'a [Reach<'a>],
    pub is_timed: bool,
}

impl Chain {
    pub fn new(origin: usize, rows: Rows, launches: Vec<Launch>) -> Self {
        let cost = launches.iter().map(|launch| u64::from(launch.kernel.cost())).sum();
        Self { origin, rows, cost, launches }
    }

    /// The fewest rows for which each call of a kernel does about this much work.
    pub fn rows_for(&self, work_per_call: u64) -> usize {
        (work_per_call * self.launches.len() as u64).div_ceil(self.cost) as usize
    }

    /// # Safety
    /// The columns that the chain was made for are alive, `rows` are among its rows, and no other
    /// thread runs this chain on any of them. Each reach was made for its kernel.
    pub unsafe fn run(&self, rows: Range<usize>, run: Run, outcome: &mut Outcome) {
        let tile = if self.launches.len() > 1 { TILE } else { rows.len() };
        let mut start = rows.start;
        while start < rows.end {
            let end = rows.end.min(start + tile);
            for launch in &self.launches {
                let kernel = launch.place;
                let none = Reach::NONE;
                let reach = run.reaches.get(kernel).unwrap_or(&none);
                let mut call =
                    Call { pass: run.pass, reach, effects: Effects::default(), fault: None };
                let started = run.is_timed.then(Instant::now);
                // SAFETY: the caller vouches for the columns, the rows and the reach. An order lists
                // each of the table's rows once, a group has checked its lists, and other chains write
                // nothing that this one touches, nor touch what it writes.
                unsafe {
                    match &self.rows {
                        Rows::Table { order, .. } if !order.rows.is_empty() => {
                            launch.run_listed(order, start..end, &mut call)
                        }
                        Rows::Table { .. } | Rows::Events => launch.run(start..end, &mut call),
                        Rows::Picked(group) => launch.run_listed(group, start..end, &mut call),
                    }
                }
                if let Some(started) = started {
                    outcome.stints.add(Stint::until_now(kernel, started));
                }
                let visit = Visit { kernel, origin: self.origin };
                if let Some(fault) = call.fault {
                    outcome.faults.add((visit, fault));
                }
                if !call.effects.calls.is_empty() {
                    outcome.effects.add((visit, call.effects));
                }
            }
            start = end;
        }
    }
}
