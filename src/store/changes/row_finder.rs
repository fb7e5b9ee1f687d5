//! Finds the rows of a parking lot by their entities' indexes, without passing the others.

use std::cell::Cell;

use hashbrown::HashMap;

use crate::compact_sort::CompactSort;
use crate::growth::{Grow, Reserve};
use crate::store::entities::{Handle, index_of};

/// It holds for as long as rows are only added.
#[derive(Default)]
pub struct RowFinder {
    /// By index.
    newest: HashMap<u32, u32>,
    /// For each row that it has seen, the one before with the same index.
    earlier: Vec<Option<u32>>,
}

impl RowFinder {
    /// Ascending.
    pub fn find(
        &mut self,
        handles: &[Cell<Handle>],
        indexes: impl Iterator<Item = usize>,
    ) -> Vec<usize> {
        let unseen = handles.len() - self.earlier.len();
        self.newest.room_for(unseen);
        self.earlier.room_for(unseen);
        for (row, entity) in handles.iter().enumerate().skip(self.earlier.len()) {
            self.earlier.push(self.newest.insert(index_of(entity.get()) as u32, row as u32));
        }
        let mut rows = Vec::new();
        for index in indexes {
            let newest = self.newest.get(&(index as u32)).copied();
            let chain = std::iter::successors(newest, |&row| self.earlier[row as usize]);
            rows.add_all(chain.map(|row| row as usize));
        }
        rows.sort_compact();
        rows
    }
}
