//! The one place where rows enter, leave and change tables.
//!
//! A run of entities is moved column by column, and ends as it would have one entity at a time.

use std::cell::Cell;

use super::entities::{Handle, Slots, index_of};
use super::memory::{Bytes, copy};
use super::table::{Table, TableId};
use super::tables::Tables;
use super::transition::Transition;
use crate::error::{Error, Result};

/// Short enough that a run's records stay in the first-level cache for all its columns.
pub const MAX_RUN: usize = 256;

/// The items of a run's first entity; each next entity's lie `stride` bytes further on.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub items: &'a Bytes,
    pub stride: usize,
}

pub struct Mover<'a> {
    pub slots: Slots<'a>,
    pub tables: &'a Tables,
    pub transition: &'a Transition,
    pub values: Values<'a>,
}

impl Mover<'_> {
    /// Changes `entity(0)`, `entity(1)` and so on, for as long as there is one, it is in the source
    /// table and the destination has room. Returns how many. `rows` is scratch space.
    #[inline]
    pub fn run(
        &self,
        entity: impl Fn(usize) -> Option<Handle>,
        rows: &mut [u32; MAX_RUN],
    ) -> Result<usize> {
        let Transition { from, to, .. } = *self.transition;
        let (source, destination) = (self.tables.get(from), self.tables.get(to));
        let (count, start) = (source.map_or(0, Table::count), destination.map_or(0, Table::count));
        let leaving = source.map_or(&[][..], |table| &table.handles()[..count]);
        let arriving = destination.map_or(&[][..], |table| &table.handles()[start..]);
        let relink = Relink { slots: self.slots, from, to, start, leaving, arriving };
        let moved = match (source, destination) {
            (None, _) => relink.run::<false, true>(entity, rows),
            (Some(_), None) => relink.run::<true, false>(entity, rows),
            (Some(_), Some(_)) if from != to => relink.run::<true, true>(entity, rows),
            (Some(_), Some(_)) => relink.run::<false, false>(entity, rows),
        };
        if moved == 0 {
            return Err(Error::Corrupt("a damaged entity column"));
        }
        self.move_values(&rows[..moved], start);
        Ok(moved)
    }

    fn move_values(&self, rows: &[u32], start: usize) {
        let Transition { from, to, .. } = *self.transition;
        if let Some(table) = self.tables.get(from) {
            let count = table.count();
            if from == to {
                for &(column, at) in &self.transition.written {
                    let rows = rows.iter().map(|&row| row as usize);
                    table.column(column).write(rows, &self.values.items[at..], self.values.stride);
                }
                return;
            }
            for (column, carried) in self.transition.carried.iter().enumerate() {
                let out = self.tables.get(to).zip(*carried);
                let out = out.map(|(table, column)| table.column(column).range(start, rows.len()));
                table.column(column).swap_remove(rows, count, out);
            }
            self.tables.set_count(from, count - rows.len());
        }
        self.finish_rows(start, rows.len());
    }

    /// Changes every entity of the source table, in row order. The destination has room.
    pub fn whole_table(&self, source: &Table) {
        let Transition { from, to, .. } = *self.transition;
        let (count, destination) = (source.count(), self.tables.get(to));
        let start = destination.map_or(0, Table::count);
        let handles = &source.handles()[..count];
        for (entity, row) in handles.iter().zip(start..) {
            if let Some(slot) = self.slots.get(index_of(entity.get())) {
                slot.place(to, row);
            }
        }
        if let Some(table) = destination {
            copy(handles, &table.handles()[start..][..count]);
            for (column, carried) in self.transition.carried.iter().enumerate() {
                if let Some(carried) = *carried {
                    let values = source.column(column).range(0, count);
                    copy(values.bytes, table.column(carried).range(start, count).bytes);
                }
            }
        }
        self.tables.set_count(from, 0);
        self.finish_rows(start, count);
    }

    /// Adds rows for new entities whose slots already point at them. The destination has room.
    pub fn append(&self, entities: &[Cell<Handle>]) {
        let table = &self.tables.all()[self.transition.to.index()];
        copy(entities, &table.handles()[table.count()..][..entities.len()]);
        self.finish_rows(table.count(), entities.len());
    }

    /// Gives the destination's new rows their defaults and values, and counts them in.
    #[inline]
    fn finish_rows(&self, start: usize, count: usize) {
        let Some(table) = self.tables.get(self.transition.to).filter(|_| count > 0) else {
            return;
        };
        for (column, initial) in &self.transition.defaulted {
            table.column(*column).range(start, count).fill(initial);
        }
        for &(column, at) in &self.transition.written {
            let column = table.column(column).range(start, count);
            match self.values.stride {
                0 => column.fill(&self.values.items[at..]),
                stride => column.write(0..count, &self.values.items[at..], stride),
            }
        }
        self.tables.set_count(self.transition.to, start + count);
    }
}

/// The half of a run that concerns handles and slots.
#[derive(Clone, Copy)]
struct Relink<'a> {
    slots: Slots<'a>,
    from: TableId,
    to: TableId,
    /// The destination's first free row, and its handles from there on.
    start: usize,
    arriving: &'a [Cell<Handle>],
    leaving: &'a [Cell<Handle>],
}

impl Relink<'_> {
    /// Notes in `rows` where each entity was when its turn came, and returns how many had one.
    #[inline(always)]
    fn run<const LEAVES: bool, const ARRIVES: bool>(
        self,
        entity: impl Fn(usize) -> Option<Handle>,
        rows: &mut [u32; MAX_RUN],
    ) -> usize {
        let room = if ARRIVES { self.arriving.len().min(MAX_RUN) } else { MAX_RUN };
        for (turn, row) in rows[..room].iter_mut().enumerate() {
            let Some(entity) = entity(turn) else { return turn };
            let slot = self.slots.get(index_of(entity));
            let Some(slot) = slot.filter(|slot| slot.table() == self.from) else { return turn };
            *row = slot.row() as u32;
            if LEAVES {
                let left = &self.leaving[..self.leaving.len() - turn];
                let Some(hole) = left.get(slot.row()) else { return turn };
                let last = left[left.len() - 1].get();
                hole.set(last);
                if let Some(filler) = self.slots.get(index_of(last)) {
                    filler.set_row(*row as usize);
                }
            }
            if ARRIVES {
                self.arriving[turn].set(entity);
            }
            if LEAVES || ARRIVES {
                slot.place(self.to, self.start + turn);
            }
        }
        room
    }
}
