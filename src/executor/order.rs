//! The order in which a kernel that searches takes a table's rows.
//!
//! Rows do not depend on each other, so any order gives the same result. In that of the grid, each
//! search finds the cells and the neighbours of the one before still in the cache.

use std::cell::Cell;

use super::batch::BoundKernel;
use super::prefetch::{Prefetcher, Targets};
use super::reach::Reach;
use crate::spatial::Grid;
use crate::store::Store;
use crate::store::entities::index_of;

/// Fewer rows than this fit in the cache as they are.
const WORTH_ORDERING: usize = 4096;
/// Entities move little in a tick, so an order stays good for several runs.
const RUNS_PER_ORDER: u32 = 16;

/// Holds no rows, or each of a table's once.
#[derive(Default)]
pub struct Order {
    rows: Vec<u32>,
    /// The entity index of each, as far as it was known.
    indexes: Vec<u32>,
    targets: Targets,
    runs_left: u32,
}

impl Order {
    /// For a run that starts at this turn. None if the order was not made for `count` rows.
    pub fn follow<'a>(
        &'a self,
        count: usize,
        turn: usize,
        reach: &'a Reach,
    ) -> Option<Prefetcher<'a>> {
        (count > 0 && self.rows.len() == count).then(|| Prefetcher {
            reach,
            targets: &self.targets,
            rows: &self.rows,
            indexes: &self.indexes,
            // A little more than one line of cells holds, in a square world.
            lead: 3 * count.isqrt(),
            turn: Cell::new(turn),
        })
    }

    pub fn refresh(&mut self, bound: &BoundKernel, store: &Store, table: usize, grid: &Grid) {
        let count = store.tables().all()[table].count();
        if count < WORTH_ORDERING {
            return self.rows.clear();
        }
        self.targets = Targets::new(bound, store, &store.tables().all()[table]);
        if self.runs_left > 0 && !self.rows.is_empty() {
            self.runs_left -= 1;
            return self.resize(count);
        }
        self.runs_left = RUNS_PER_ORDER;
        self.rows.clear();
        self.indexes.clear();
        let (slots, mut listed) = (store.entities().slots(), vec![false; count]);
        for entity in grid.entities() {
            let Some(slot) = slots.alive(entity) else { continue };
            // Slots are shared memory, so one may name a row twice, or one that is not there.
            if slot.table().index() == table && listed.get(slot.row()) == Some(&false) {
                listed[slot.row()] = true;
                self.rows.push(slot.row() as u32);
                self.indexes.push(index_of(entity) as u32);
            }
        }
        self.rows.extend((0..count as u32).filter(|&row| !listed[row as usize]));
    }

    fn resize(&mut self, count: usize) {
        if count < self.rows.len() {
            self.rows.retain(|&row| (row as usize) < count);
        }
        self.rows.extend(self.rows.len() as u32..count as u32);
    }
}
