//! Reads and writes one field of many entities.

use std::cell::Cell;

use super::Store;
use super::column::{Access, by_width};
use super::entities::{Handle, Slots};
use super::memory::{Bytes, copy};
use super::table::TableId;
use crate::error::{Error, Result};
use crate::schema::FieldId;

const REMEMBERED: usize = 16;

/// Finds an entity's value, remembering the columns of the tables that it met last.
struct Finder<'a> {
    store: &'a Store,
    slots: Slots<'a>,
    field: FieldId,
    columns: [(TableId, &'a Bytes); REMEMBERED],
}

impl<'a> Finder<'a> {
    fn new(store: &'a Store, field: FieldId) -> Self {
        let columns = [(TableId::NOWHERE, &[][..]); REMEMBERED];
        Self { store, slots: store.entities.slots(), field, columns }
    }

    #[inline(always)]
    fn find(&mut self, entity: Handle, access: impl Access) -> Option<&'a Bytes> {
        let slot = self.slots.alive(entity)?;
        let (table, column) = &mut self.columns[slot.table().index() % REMEMBERED];
        if *table != slot.table() {
            (*table, *column) = (slot.table(), used_column(self.store, slot.table(), self.field)?);
        }
        column.get(slot.row() * access.width()..(slot.row() + 1) * access.width())
    }

    #[cold]
    fn refusal(&self, entity: Handle) -> Error {
        match (self.slots.alive(entity), self.store.registry.field(self.field)) {
            (None, _) => Error::DeadEntity(entity),
            (_, Ok((it, _))) => Error::MissingComponent { entity, component: it.name.to_string() },
            (_, Err(unknown)) => unknown,
        }
    }
}

#[cold]
fn used_column(store: &Store, table: TableId, field: FieldId) -> Option<&Bytes> {
    let table = store.tables.get(table)?;
    Some(table.column(table.position_of(field)?).range(0, table.count()).bytes)
}

impl Store {
    pub fn gather(&mut self, field: FieldId, entities: &[Cell<Handle>], out: &Bytes) -> Result<()> {
        let width = self.width_for(field, entities, out)?;
        let mut finder = Finder::new(self, field);
        by_width!(width, |access| {
            for (entity, out) in entities.iter().zip(out.chunks_exact(access.width())) {
                let entity = entity.get();
                let Some(value) = finder.find(entity, access) else {
                    return Err(finder.refusal(entity));
                };
                copy(value, out);
            }
        });
        Ok(())
    }

    /// Writes every value, or none. `values` must not overlap a table.
    pub fn scatter(
        &mut self,
        field: FieldId,
        entities: &[Cell<Handle>],
        values: &Bytes,
    ) -> Result<()> {
        let width = self.width_for(field, entities, values)?;
        let mut finder = Finder::new(self, field);
        // Writing at once and keeping what was there looks each entity up only once.
        let mut before = vec![0u8; entities.len() * width];
        let before = Cell::from_mut(&mut before[..]).as_slice_of_cells();
        by_width!(width, |access| {
            let rows = values.chunks_exact(access.width()).zip(before.chunks_exact(access.width()));
            for (done, (entity, (value, old))) in entities.iter().zip(rows).enumerate() {
                let Some(place) = finder.find(entity.get(), access) else {
                    for (turn, entity) in entities[..done].iter().enumerate().rev() {
                        if let Some(place) = finder.find(entity.get(), access) {
                            copy(access.at(before, turn), place);
                        }
                    }
                    return Err(finder.refusal(entity.get()));
                };
                copy(place, old);
                copy(value, place);
            }
        });
        Ok(())
    }

    fn width_for(
        &mut self,
        field: FieldId,
        entities: &[Cell<Handle>],
        values: &Bytes,
    ) -> Result<usize> {
        self.drain()?;
        let width = self.registry.field(field)?.1.width();
        if values.len() < entities.len() * width {
            return Err(Error::InvalidArgument("there are fewer values than entities".into()));
        }
        Ok(width)
    }
}
