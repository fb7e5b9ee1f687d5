//! One change to many entities: all of it happens, or none.

use std::cell::Cell;

use hashbrown::HashMap;

use super::Store;
use super::entities::{Handle, index_of};
use super::memory::{bytes_of, same};
use super::mover::{MAX_RUN, Mover, Values};
use super::record::{Op, Words};
use super::table::TableId;
use super::tables::Needs;
use super::transition::Transition;
use crate::compact_sort::CompactSort;
use crate::error::{Error, Result};

impl Store {
    /// Spawns as many entities as `out` holds, and writes their handles there.
    pub fn spawn_many(&mut self, items: &Words, out: &[Cell<Handle>]) -> Result<()> {
        self.drain()?;
        if out.is_empty() {
            return Ok(());
        }
        let slots = self.slots_with(out.len())?;
        let transition = self.or_unmake_tables(|store| {
            let transition = store.transition(Op::Spawn, TableId::NOWHERE, items)?;
            let mut needs = vec![(transition.to, out.len())];
            needs.extend(store.sets.needs(&transition, |_| out.len()));
            store.make_room(slots, &Needs::new(needs))?;
            Ok(transition)
        })?;
        let values = Values { items: bytes_of(items), stride: 0 };
        let slots = self.entities.slots();
        let start = self.tables.all()[transition.to.index()].count();
        self.entities.allocate(&self.header, out, transition.to, start);
        Mover { slots, tables: &self.tables, transition: &transition, values }.append(out);
        self.note_changed(out.iter().map(|it| index_of(it.get())));
        let outcome = self.after_move(&transition, out, start, values);
        self.publish();
        outcome
    }

    /// Makes the room that `change_many` would need, so that it cannot be refused afterwards.
    pub fn reserve_many(&mut self, op: Op, items: &Words, entities: &[Cell<Handle>]) -> Result<()> {
        self.drain()?;
        match op {
            Op::Spawn | Op::Emit => return Err(Error::Corrupt("an unknown operation")),
            Op::Despawn => return Ok(()),
            Op::Add | Op::Remove => {}
        }
        self.promised = Needs::default();
        self.promised = self.or_unmake_tables(|store| store.reserve_for(op, items, entities))?;
        self.publish();
        Ok(())
    }

    /// Adds, removes or despawns. Only adding minds a dead entity.
    pub fn change_many(&mut self, op: Op, items: &Words, entities: &[Cell<Handle>]) -> Result<()> {
        self.reserve_many(op, items, entities)?;
        self.promised = Needs::default();
        self.note_changed(entities.iter().map(|it| index_of(it.get())));
        if op == Op::Despawn {
            self.tell_of_deaths(entities.iter().map(Cell::get));
        }
        let outcome = self.move_all(op, items, entities);
        if op == Op::Despawn {
            self.entities.release(&self.header, entities.iter().map(Cell::get));
        }
        self.publish();
        outcome
    }

    fn reserve_for(&mut self, op: Op, items: &Words, entities: &[Cell<Handle>]) -> Result<Needs> {
        let mut leaving = HashMap::<TableId, usize>::new();
        let slots = self.entities.slots();
        let mut rest = entities;
        while let Some(first) = rest.first() {
            let mut run = 1;
            match slots.alive(first.get()).map(|slot| slot.table()) {
                Some(table) => {
                    let is_there = |entity: &&Cell<Handle>| {
                        slots.alive(entity.get()).is_some_and(|slot| slot.table() == table)
                    };
                    run += rest[1..].iter().take_while(is_there).count();
                    *leaving.entry(table).or_default() += run;
                }
                None if op == Op::Add => return Err(Error::DeadEntity(first.get())),
                None => {}
            }
            rest = &rest[run..];
        }

        let mut leaving: Vec<_> = leaving.into_iter().collect();
        leaving.sort_compact();
        let mut needs = Vec::new();
        for (place, (from, count)) in leaving.into_iter().enumerate() {
            // A list may name an entity twice, but no more can leave than are there.
            let Some(there) = self.tables.get(from).map(|table| table.count()) else { continue };
            let transition = self.transition(op, from, items)?;
            if transition.to != from {
                needs.push((transition.to, count.min(there)));
            }
            if place == 0 {
                needs.extend(self.sets.needs(&transition, |set| set.lacking(entities)));
            }
        }
        let needs = Needs::new(needs);
        self.make_room(0, &needs)?;
        Ok(needs)
    }

    fn move_all(&mut self, op: Op, items: &Words, mut entities: &[Cell<Handle>]) -> Result<()> {
        while let Some(first) = entities.first() {
            let from = self.entities.slots().alive(first.get()).map(|slot| slot.table());
            let Some(from) = from.filter(|&from| self.tables.get(from).is_some()) else {
                entities = &entities[1..];
                continue;
            };
            let transition = self.transition(op, from, items)?;
            let values = Values { items: bytes_of(items), stride: 0 };
            let moved = if let Some(count) = self.whole_table_in(&transition, entities) {
                self.move_whole_table(&transition, values);
                count
            } else {
                let slots = self.entities.slots();
                let is_there =
                    |it: &&Cell<Handle>| slots.alive(it.get()).is_some_and(|it| it.table() == from);
                let run = &entities[..entities.iter().take(MAX_RUN).take_while(is_there).count()];
                self.apply(&transition, |turn| run.get(turn).map(Cell::get), values)?
            };
            entities = &entities[moved..];
        }
        Ok(())
    }

    /// The rows of the transition's source, if `entities` start with all of them and they can go at once.
    #[inline]
    pub(super) fn whole_table_in(
        &self,
        transition: &Transition,
        entities: &[Cell<Handle>],
    ) -> Option<usize> {
        let source = self.tables.get(transition.from)?;
        let rows = &source.handles()[..source.count()];
        let moves = transition.is_plain && transition.to != transition.from && !rows.is_empty();
        (moves && same(entities.get(..rows.len())?, rows)).then_some(rows.len())
    }

    /// The destination has room.
    pub(super) fn move_whole_table(&self, transition: &Transition, values: Values) {
        Mover { slots: self.entities.slots(), tables: &self.tables, transition, values }
            .whole_table(&self.tables.all()[transition.from.index()]);
    }

    /// Every live entity, by index.
    pub fn list_alive(&mut self, out: &[Cell<Handle>]) -> Result<()> {
        self.drain()?;
        let slots = self.entities.slots();
        let alive = (0..self.used_slots()).filter_map(|index| slots.handle_at(index));
        out.iter().zip(alive).for_each(|(cell, entity)| cell.set(entity));
        Ok(())
    }

    /// Gives back the memory of empty tables and spare rows. Tables get new numbers.
    pub fn compact(&mut self) -> Result<()> {
        self.drain()?;
        self.tables.drop_empty(&mut self.budget);
        self.transitions = Default::default();
        self.located = Default::default();
        let slots = self.entities.slots();
        self.sets.renumber(&self.tables);
        self.changes.renumber(&self.tables);
        for (table, id) in self.tables.all().iter().zip(0..).filter(|it| it.0.is_archetype()) {
            for (row, entity) in table.handles()[..table.count()].iter().enumerate() {
                if let Some(slot) = slots.get(index_of(entity.get())) {
                    slot.place(TableId(id), row);
                }
            }
        }
        let outcome = self.tables.shrink(&mut self.budget);
        self.publish();
        outcome
    }

    /// Gives a table a new block. Whoever still holds the old one can no longer write to the table.
    pub fn relocate(&mut self, id: TableId) -> Result<()> {
        self.tables.relocate(id)?;
        self.publish();
        Ok(())
    }
}
