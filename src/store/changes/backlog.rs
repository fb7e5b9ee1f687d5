//! Rows that wait for one reader: the last values of removed components, or events.

use std::cell::Cell;

use crate::error::{Error, Result};
use crate::schema::{ComponentId, Registry};
use crate::store::entities::Handle;
use crate::store::memory::{MAX_BLOCK_BYTES, copy};
use crate::store::table::{FIRST_CAPACITY, Table};

pub struct Backlog {
    filling: Table,
    /// What the reader is going through, while new rows arrive.
    taken: Table,
    limit: usize,
    /// Rows that were dropped since the reader was last told.
    dropped: usize,
}

impl Backlog {
    pub fn new(component: ComponentId, registry: &Registry, limit: usize) -> Result<Self> {
        let table = || Table::new([component].into(), registry);
        Ok(Self { filling: table()?, taken: table()?, limit, dropped: 0 })
    }

    pub fn rows(&self, taken: bool) -> &Table {
        if taken { &self.taken } else { &self.filling }
    }

    pub fn entities(&self, taken: bool) -> impl Iterator<Item = Handle> {
        let table = self.rows(taken);
        table.handles()[..table.count()].iter().map(Cell::get)
    }

    /// Adds a row for `fill` to write. If there is no room for it, all that waits is dropped.
    pub fn push(&mut self, entity: Handle, fill: impl FnOnce(&Table, usize)) {
        let table = &mut self.filling;
        let grown = (table.capacity() * 2).max(FIRST_CAPACITY).min(self.limit);
        if table.count() >= table.capacity().min(self.limit) {
            let may_grow = grown > table.count() && table.bytes_for(grown) <= MAX_BLOCK_BYTES;
            match may_grow.then(|| table.allocate(grown)) {
                Some(Ok(reservation)) => table.move_to(reservation),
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

    /// Drops the other rows that wait.
    pub(super) fn retain(&self, is_wanted: impl Fn(Handle) -> bool) {
        retain(&self.filling, is_wanted);
    }

    /// The taken rows of these entities wait again, before all others.
    pub(super) fn put_back(&mut self, is_unread: impl Fn(Handle) -> bool) -> Result<()> {
        retain(&self.taken, is_unread);
        reserve(&mut self.taken, self.filling.count())?;
        append(&self.filling, &self.taken, |_| true);
        std::mem::swap(&mut self.filling, &mut self.taken);
        self.taken.set_count(0);
        Ok(())
    }

    /// The taken rows of these entities go to wait in `lot`.
    pub(super) fn hand_over(&mut self, lot: &mut Self, goes: impl Fn(Handle) -> bool) {
        for (row, entity) in self.entities(true).enumerate().filter(|it| goes(it.1)) {
            lot.push(entity, |table, at| copy_row(&self.taken, row, table, at));
        }
        self.dropped += lot.take_dropped();
    }

    /// The rows of these entities come back from `lot`, to wait before all others.
    pub(super) fn reclaim(&mut self, lot: &Self, comes: impl Fn(Handle) -> bool) -> Result<()> {
        let count = lot.entities(false).filter(|&entity| comes(entity)).count();
        if count == 0 {
            return Ok(());
        }
        self.taken.set_count(0);
        reserve(&mut self.taken, count + self.filling.count())?;
        append(&lot.filling, &self.taken, &comes);
        retain(&lot.filling, |entity| !comes(entity));
        self.put_back(|_| true)
    }
}

fn reserve(table: &mut Table, more: usize) -> Result<()> {
    let count = table.count() + more;
    if table.bytes_for(count) > MAX_BLOCK_BYTES {
        return Err(Error::OutOfMemory(table.bytes_for(count)));
    }
    if count > table.capacity() {
        table.move_to(table.allocate(count)?);
    }
    Ok(())
}

fn copy_row(from: &Table, row: usize, to: &Table, at: usize) {
    to.handles()[at].set(from.handles()[row].get());
    for position in 0..from.column_count() {
        copy(from.column(position).value(row), to.column(position).value(at));
    }
}

/// Copies the rows of these entities, in order, from row `start` of `to` on.
fn copy_rows(from: &Table, to: &Table, start: usize, is_wanted: impl Fn(Handle) -> bool) {
    let mut at = start;
    for row in (0..from.count()).filter(|&row| is_wanted(from.handles()[row].get())) {
        copy_row(from, row, to, at);
        at += 1;
    }
    to.set_count(at);
}

fn append(from: &Table, to: &Table, is_wanted: impl Fn(Handle) -> bool) {
    copy_rows(from, to, to.count(), is_wanted);
}

fn retain(table: &Table, is_wanted: impl Fn(Handle) -> bool) {
    copy_rows(table, table, 0, is_wanted);
}
