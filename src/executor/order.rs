//! The order in which a kernel that searches takes a table's rows.
//!
//! Rows do not depend on each other, so any order gives the same result. In that of the grid, each
//! search finds the cells and the neighbours of the one before still in the cache.

use super::listed::Listed;
use crate::growth::{Reserve, zeroed};
use crate::spatial::Grid;
use crate::store::Store;

/// Fewer rows than this fit in the cache as they are.
const WORTH_ORDERING: usize = 4096;
/// Entities move little in a tick, so an order stays good for several runs.
const RUNS_PER_ORDER: u32 = 16;

#[derive(Default)]
pub struct Order {
    /// None, or each of a table's once.
    pub rows: Vec<u32>,
    runs_left: u32,
}

impl Listed for Order {
    fn rows(&self, _: usize) -> &[u32] {
        &self.rows
    }

    fn turns(&self) -> &[u32] {
        &self.rows
    }

    fn turns_rise(&self) -> bool {
        false
    }
}

impl Order {
    pub fn refresh(&mut self, store: &Store, table: usize, grid: &Grid) {
        let count = store.tables().all()[table].count();
        if count < WORTH_ORDERING {
            return self.rows.clear();
        }
        // An order that was left half made would list rows twice.
        self.rows.room_for(count.saturating_sub(self.rows.len()));
        if self.runs_left > 0 && !self.rows.is_empty() {
            self.runs_left -= 1;
            return self.resize(count);
        }
        let (slots, mut listed) = (store.entities().slots(), zeroed::<bool>(count));
        self.runs_left = RUNS_PER_ORDER;
        self.rows.clear();
        for slot in grid.entities().filter_map(|entity| slots.alive(entity)) {
            // Slots are shared memory, so one may name a row twice, or one that is not there.
            if slot.table().index() == table && listed.get(slot.row()) == Some(&false) {
                listed[slot.row()] = true;
                self.rows.push(slot.row() as u32);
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
