//! The one place where rows enter, leave and change tables.
//!
//! A run of entities is moved column by column, and ends as it would have one entity at a time.

use std::cell::Cell;

use super::entities::{Handle, Slots, index_of};
use super::memory::{Bytes, copy};
use super::table::Table;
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
    /// Changes entities for as long as they are in the transition's source table and its
    /// destination has room. Returns how many. `rows` is scratch space.
    #[inline]
    pub fn run(
        &self,
        entities: impl Iterator<Item = Handle>,
        rows: &mut [u32; MAX_RUN],
    ) -> Result<usize> {
        let Transition { from, to, .. } = *self.transition;
        let found = entities.map_while(|entity| {
            let slot = self.slots.get(index_of(entity))?;
            (slot.table() == from).then_some((entity, slot))
        });
        let (source, destination) = (self.tables.get(from), self.tables.get(to));
        let count = source.map_or(0, Table::count);
        let mut moved = 0;

        if let Some(table) = source
            && from == to
        {
            for (row, (_, slot)) in rows.iter_mut().zip(found) {
                *row = slot.row() as u32;
                moved += 1;
            }
            for &(column, at) in &self.transition.written {
                let rows = rows[..moved].iter().map(|&row| row as usize);
                let column = table.column(column).range(0, count);
                column.write(rows, &self.values.items[at..], self.values.stride);
            }
            return Ok(moved);
        }

        let leaving = source.map(|table| &table.handles()[..count]);
        let start = destination.map_or(0, Table::count);
        let arriving = destination.map(|table| &table.handles()[start..]);
        let room = arriving.map_or(MAX_RUN, <[_]>::len).min(MAX_RUN);
        let mut misplaced = false;
        for (row, (entity, slot)) in rows[..room].iter_mut().zip(found) {
            if let Some(handles) = leaving {
                let left = &handles[..count - moved];
                let (Some(hole), Some(last)) = (left.get(slot.row()), left.last()) else {
                    misplaced = true;
                    break;
                };
                *row = slot.row() as u32;
                hole.set(last.get());
                if let Some(filler) = self.slots.get(index_of(last.get())) {
                    filler.set_row(*row as usize);
                }
            }
            if let Some(handles) = arriving {
                handles[moved].set(entity);
            }
            slot.place(to, start + moved);
            moved += 1;
        }

        if let Some(table) = source {
            for (column, carried) in self.transition.carried.iter().enumerate() {
                let out = destination.zip(*carried);
                let out = out.map(|(table, column)| table.column(column).range(start, moved));
                table.column(column).swap_remove(&rows[..moved], count, out);
            }
            self.tables.set_count(from, count - moved);
        }
        self.finish_rows(start, moved);
        if misplaced { Err(Error::Corrupt("a damaged entity column")) } else { Ok(moved) }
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
