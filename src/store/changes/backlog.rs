//! Rows that wait for one reader: the last values of removed components, or events.

use std::cell::{Cell, RefCell};

use super::row_finder::RowFinder;
use crate::error::{Error, Result};
use crate::growth::Collect;
use crate::schema::{ComponentId, Registry};
use crate::store::entities::Handle;
use crate::store::memory::{MAX_BLOCK_BYTES, copy};
use crate::store::table::{FIRST_CAPACITY, Table};

/// In place of the entity of a row that has been reclaimed. No handle or moment is negative.
const GAP: Handle = -1.0;

pub struct Backlog {
    filling: Table,
    /// What the reader is going through, while new rows arrive.
    taken: Table,
    limit: usize,
    /// Rows that were dropped since the reader was last told.
    dropped: usize,
    /// Among the rows of a parking lot. They are closed before anyone else sees them.
    gaps: Cell<usize>,
    finder: RefCell<RowFinder>,
}

impl Backlog {
    pub fn new(component: ComponentId, registry: &Registry, limit: usize) -> Result<Self> {
        let table = || Table::new([component].into(), registry);
        let (gaps, finder) = Default::default();
        Ok(Self { filling: table()?, taken: table()?, limit, dropped: 0, gaps, finder })
    }

    pub fn rows(&self, taken: bool) -> &Table {
        self.close_gaps();
        if taken { &self.taken } else { &self.filling }
    }

    pub fn entities(&self, taken: bool) -> impl Iterator<Item = Handle> {
        let table = self.rows(taken);
        table.handles()[..table.count()].iter().map(Cell::get)
    }

    /// Adds a row for `fill` to write. If there is no room for it, all that waits is dropped.
    pub fn push(&mut self, entity: Handle, fill: impl FnOnce(&Table, usize)) {
        if self.filling.count() >= self.filling.capacity().min(self.limit) {
            self.make_room();
        }
        let table = &self.filling;
        let row = table.count();
        if let Some(cell) = table.handles().get(row) {
            cell.set(entity);
            fill(table, row);
            table.set_count(row + 1);
        }
    }

    #[cold]
    fn make_room(&mut self) {
        let table = &mut self.filling;
        let grown = (table.capacity() * 2).max(FIRST_CAPACITY).min(self.limit);
        let may_grow = grown > table.count() && table.bytes_for(grown) <= MAX_BLOCK_BYTES;
        match may_grow.then(|| table.allocate(grown)) {
            Some(Ok(reservation)) => table.move_to(reservation),
            _ if self.gaps.get() > 0 => self.close_gaps(),
            _ => {
                self.dropped += table.count().max(1);
                table.set_count(0);
                self.forget_rows();
            }
        }
    }

    fn close_gaps(&self) {
        if self.gaps.get() > 0 {
            self.retain(|_| true);
        }
    }

    /// For when the rows that wait have moved or gone.
    fn forget_rows(&self) {
        self.gaps.set(0);
        self.finder.take();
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
        self.forget_rows();
    }

    /// `waiting` is a table of the same component.
    pub fn replace(&mut self, waiting: Table, dropped: usize) {
        (self.filling, self.dropped) = (waiting, dropped);
        self.forget_rows();
    }

    pub fn take(&mut self) {
        std::mem::swap(&mut self.filling, &mut self.taken);
        self.filling.set_count(0);
    }

    /// Drops the other rows that wait.
    pub(super) fn retain(&self, is_wanted: impl Fn(Handle) -> bool) {
        retain(&self.filling, |entity| entity != GAP && is_wanted(entity));
        self.forget_rows();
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

    /// The rows of a parking lot whose entities have one of these indexes, oldest first.
    pub(super) fn rows_of(&self, indexes: impl Iterator<Item = usize>) -> Vec<(usize, Handle)> {
        let handles = &self.filling.handles()[..self.filling.count()];
        let rows = self.finder.borrow_mut().find(handles, indexes);
        rows.into_iter().map(|row| (row, handles[row].get())).filter(|it| it.1 != GAP).listed()
    }

    /// These rows come back from `lot`, to wait before all others.
    pub(super) fn reclaim(&mut self, lot: &Self, rows: &[(usize, Handle)]) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        self.taken.set_count(0);
        reserve(&mut self.taken, rows.len() + self.filling.count())?;
        for (at, &(row, _)) in rows.iter().enumerate() {
            copy_row(&lot.filling, row, &self.taken, at);
            lot.filling.handles()[row].set(GAP);
        }
        self.taken.set_count(rows.len());
        lot.gaps.update(|gaps| gaps + rows.len());
        if 2 * lot.gaps.get() > lot.filling.count() {
            lot.close_gaps();
        }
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
