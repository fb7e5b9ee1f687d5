//! Reads and writes one field of many entities.

use std::cell::Cell;

use hashbrown::HashMap;

use super::Store;
use super::column::{Access, by_width};
use super::entities::{Handle, Slots};
use super::memory::{Bytes, copy, same};
use super::table::{Table, TableId};
use crate::error::{Error, Result};
use crate::growth::{Grow, Reserve, caught};
use crate::schema::FieldId;

/// Where the entities of the last list are. Programs read several fields of one list and write some
/// back, so the list is looked up once, for as long as no row moves.
#[derive(Default)]
pub struct Located {
    entities: Vec<Cell<Handle>>,
    rows: Vec<u32>,
    /// The tables that the list touches, each with the first of its entities.
    tables: Vec<(TableId, Handle)>,
    /// Each entity's place in `tables`. Empty while there is just one.
    table_places: Vec<u32>,
    /// The tables' `moves` at which this holds.
    valid_at: Option<u64>,
}

impl Located {
    /// Stops at the first entity that has no row, whose table is then `NOWHERE`.
    fn look_up(&mut self, entities: &[Cell<Handle>], slots: Slots, moves: u64) {
        if self.valid_at == Some(moves) && same(&self.entities, entities) {
            return;
        }
        self.valid_at = None;
        self.entities.resize_to(entities.len(), Cell::default());
        copy(entities, &self.entities);
        self.rows.resize_to(entities.len(), 0);
        self.tables.clear();
        self.table_places.clear();

        let mut places = HashMap::new();
        let mut done = 0;
        while let Some(first) = self.entities.get(done).map(Cell::get) {
            let table = slots.alive(first).map_or(TableId::NOWHERE, |slot| slot.table());
            let place = *places.entry(table).or_insert_with(|| {
                self.tables.push((table, first));
                self.tables.len() as u32 - 1
            });
            if table == TableId::NOWHERE {
                return;
            }
            let start = done;
            for (entity, row) in self.entities[start..].iter().zip(&mut self.rows[start..]) {
                let Some(slot) = slots.alive(entity.get()) else { break };
                if slot.table() != table {
                    break;
                }
                *row = slot.row() as u32;
                done += 1;
            }
            if self.tables.len() > 1 {
                self.table_places.resize_to(start, 0);
                self.table_places.resize_to(done, place);
            }
        }
        self.valid_at = Some(moves);
    }
}

impl Store {
    pub fn gather(&mut self, field: FieldId, entities: &[Cell<Handle>], out: &Bytes) -> Result<()> {
        self.pair_up(field, entities, out, copy)
    }

    /// Writes every value, or none.
    pub fn scatter(
        &mut self,
        field: FieldId,
        entities: &[Cell<Handle>],
        values: &Bytes,
    ) -> Result<()> {
        self.pair_up(field, entities, values, |stored, listed| copy(listed, stored))
    }

    /// Calls `visit` with each entity's stored value and its element of `list`, or refuses them all.
    #[inline(always)]
    fn pair_up(
        &mut self,
        field: FieldId,
        entities: &[Cell<Handle>],
        list: &Bytes,
        visit: impl Fn(&Bytes, &Bytes),
    ) -> Result<()> {
        self.drain()?;
        let (component, width) = self.registry.field(field).map(|it| (it.0, it.1.width()))?;
        if list.len() < entities.len() * width {
            return Err(Error::InvalidArgument("there are fewer values than entities".into()));
        }
        let refusal = |entity| match self.entities.slots().alive(entity) {
            None => Error::DeadEntity(entity),
            Some(_) => Error::MissingComponent { entity, component: component.name.to_string() },
        };
        let column_in = |table| {
            let table: &Table = self.tables.get(table)?;
            Some(table.column(table.position_of(field)?).bytes)
        };
        let mut sparse = Located::default();
        let located = if let Some(set) = self.sets.get(self.registry.owner(field)?) {
            let row = |entity| self.entities.slots().alive(entity).and(set.first_row(entity));
            caught(|| _ = sparse.rows.room_for(entities.len()))?;
            for entity in entities.iter().map(Cell::get) {
                sparse.rows.push(row(entity).ok_or_else(|| refusal(entity))? as u32);
            }
            sparse.tables.push((set.table, 0.0));
            &sparse
        } else {
            caught(|| self.located.look_up(entities, self.entities.slots(), self.tables.moves()))?;
            &self.located
        };
        let Located { rows, tables, table_places, .. } = located;
        let columns =
            tables.iter().map(|&(table, entity)| column_in(table).ok_or_else(|| refusal(entity)));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        by_width!(width, |access| {
            let pairs = rows.iter().zip(list.chunks_exact(access.width()));
            if let [column] = columns[..] {
                pairs.for_each(|(&row, listed)| visit(access.at(column, row as usize), listed));
            } else {
                for ((&row, listed), &place) in pairs.zip(table_places) {
                    visit(access.at(columns[place as usize], row as usize), listed);
                }
            }
        });
        Ok(())
    }
}
