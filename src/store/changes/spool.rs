//! Rows that wait for one reader: the last values of removed components, or events.

use crate::error::Result;
use crate::schema::{ComponentId, Registry};
use crate::store::entities::Handle;
use crate::store::memory::MAX_BLOCK_BYTES;
use crate::store::table::{FIRST_CAPACITY, Table};

pub struct Spool {
    filling: Table,
    /// What the reader is going through, while new rows arrive.
    taken: Table,
    limit: usize,
    /// Rows that were dropped since the reader was last told.
    dropped: usize,
}

impl Spool {
    pub fn new(component: ComponentId, registry: &Registry, limit: usize) -> Result<Self> {
        let table = || Table::new([component].into(), registry);
        Ok(Self { filling: table()?, taken: table()?, limit, dropped: 0 })
    }

    pub fn rows(&self, taken: bool) -> &Table {
        if taken { &self.taken } else { &self.filling }
    }

    /// Adds a row for `fill` to write. If there is no room for it, all that waits is dropped.
    pub fn push(&mut self, entity: Handle, fill: impl FnOnce(&Table, usize)) {
        let table = &mut self.filling;
        let grown = (table.capacity() * 2).max(FIRST_CAPACITY).min(self.limit);
        if table.count() == table.capacity() {
            let may_grow = grown > table.count() && table.bytes_for(grown) <= MAX_BLOCK_BYTES;
            match may_grow.then(|| table.allocate(grown)) {
                Some(Ok(room)) => table.move_to(room),
                _ => {
                    self.dropped += table.count().max(1);
                    table.set_count(0);
                }
            }
        }
        let row = table.count();
        if let Some(cell) = table.handles().get(row) {
            cell.set(entity);
            fill(table, row);
            table.set_count(row + 1);
        }
    }

    /// How many rows were dropped. The reader is told once.
    pub fn take_dropped(&mut self) -> usize {
        std::mem::take(&mut self.dropped)
    }

    pub fn dropped(&self) -> usize {
        self.dropped
    }

    pub fn clear(&mut self) {
        self.filling.set_count(0);
        self.taken.set_count(0);
        self.dropped = 0;
    }

    /// `waiting` is a table of the same component.
    pub fn replace(&mut self, waiting: Table, dropped: usize) {
        (self.filling, self.dropped) = (waiting, dropped);
    }

    pub fn take(&mut self) {
        std::mem::swap(&mut self.filling, &mut self.taken);
        self.filling.set_count(0);
    }
}
