//! Kernels that take the same rows.
//!
//! A kernel writes only the row that it is run for, and in one wave reads no other row that is
//! written. So kernels that depend on each other need not wait for the whole table: running all of
//! them in order on one range of rows after another gives the same result, while the rows are still
//! in the cache. Such a chain is a *lane*.
#![allow(unsafe_code)]

use std::ops::Range;
use std::time::Instant;

use super::listed::Group;
use super::order::Order;
use super::outcome::{Outcome, Visit};
use super::reach::Reach;
use super::step::{Call, Step};
use super::timing::Stint;
use crate::growth::Grow;
use crate::kernel::{Effects, Frame};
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
}

/// Lanes share no row of a column that either writes.
pub struct Lane {
    /// A table's number.
    pub origin: usize,
    pub rows: Rows,
    pub cost: u64,
    steps: Vec<Step>,
}

/// Some of a lane's rows.
pub struct Piece {
    pub lane: usize,
    pub rows: Range<usize>,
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
    pub fn new(origin: usize, rows: Rows, steps: Vec<Step>) -> Self {
        let cost = steps.iter().map(|step| u64::from(step.kernel.cost())).sum();
        Self { origin, rows, cost, steps }
    }

    /// The fewest rows for which each call of a kernel does about this much work.
    pub fn rows_for(&self, work_per_call: u64) -> usize {
        (work_per_call * self.steps.len() as u64).div_ceil(self.cost) as usize
    }

    /// # Safety
    /// The columns that the lane was made for are alive, `rows` are among its rows, and no other
    /// thread runs this lane on any of them. Each reach was made for its kernel.
    pub unsafe fn run(&self, rows: Range<usize>, run: Run, outcome: &mut Outcome) {
        let tile = if self.steps.len() > 1 { TILE } else { rows.len() };
        let mut start = rows.start;
        while start < rows.end {
            let end = rows.end.min(start + tile);
            for step in &self.steps {
                let kernel = step.place;
                let none = Reach::NONE;
                let reach = run.reaches.get(kernel).unwrap_or(&none);
                let mut call =
                    Call { frame: run.frame, reach, effects: Effects::default(), fault: None };
                let started = run.is_timed.then(Instant::now);
                // SAFETY: the caller vouches for the columns, the rows and the reach. An order lists
                // each of the table's rows once, a group has checked its lists, and other lanes write
                // nothing that this one touches, nor touch what it writes.
                unsafe {
                    match &self.rows {
                        Rows::Table { order, .. } if order.rows.is_empty() => {
                            step.run(start..end, &mut call)
                        }
                        Rows::Table { order, .. } => step.run_listed(order, start..end, &mut call),
                        Rows::Picked(group) => step.run_listed(group, start..end, &mut call),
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
