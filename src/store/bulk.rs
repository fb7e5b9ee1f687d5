//! One change to many entities: all of it happens, or none.

use std::cell::Cell;

use hashbrown::HashMap;

use super::Store;
use super::entities::{Handle, index_of};
use super::memory::{bytes_of, same};
use super::mover::{Mover, Values};
use super::record::{Op, Words};
use super::table::TableId;
use crate::error::{Error, Result};

impl Store {
    /// Spawns as many entities as `out` holds, and writes their handles there.
    pub fn spawn_many(&mut self, items: &Words, out: &[Cell<Handle>]) -> Result<()> {
        self.drain()?;
        if out.is_empty() {
            return Ok(());
        }
        let capacity = self.entity_capacity_for(out.len())?;
        let transition = self.or_unmake_tables(|store| {
            let transition = store.transition(Op::Spawn, TableId::NOWHERE, items)?;
            // Neither the slots nor the table may grow unless both fit.
            let table = &store.tables.all()[transition.to.index()];
            let rows = table.capacity().max(table.count() + out.len());
            let budget = store.budget_with_entities(capacity)?;
            budget.exchange(table.block().len(), table.bytes_for(rows))?;
            store.grow_entities(capacity)?;
            store.tables.reserve(&[(transition.to, out.len())], &mut store.budget)?;
            Ok(transition)
        })?;
        let values = Values { items: bytes_of(items), stride: 0 };
        let slots = self.entities.slots();
        let start = self.tables.all()[transition.to.index()].count();
        self.entities.allocate(&self.header, out, transition.to, start);
        Mover { slots, tables: &self.tables, transition: &transition, values }.append(out);
        self.publish();
        Ok(())
    }

    /// Adds, removes or despawns. Only adding minds a dead entity.
    pub fn change_many(&mut self, op: Op, items: &Words, entities: &[Cell<Handle>]) -> Result<()> {
        self.drain()?;
        match op {
            Op::Spawn => return Err(Error::Corrupt("an unknown operation")),
            Op::Add | Op::Remove => {
                self.or_unmake_tables(|store| store.reserve_for(op, items, entities))?;
            }
            Op::Despawn => {}
        }
        let outcome = self.move_all(op, items, entities);
        if op == Op::Despawn {
            self.entities.release(&self.header, entities.iter().map(Cell::get));
        }
        self.publish();
        outcome
    }

    fn reserve_for(&mut self, op: Op, items: &Words, entities: &[Cell<Handle>]) -> Result<()> {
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
        leaving.sort_unstable();
        let mut arriving = Vec::new();
        for (from, count) in leaving {
            // A list may name an entity twice, but no more can leave than are there.
            let Some(there) = self.tables.get(from).map(|table| table.count()) else {
                continue;
            };
            let to = self.transition(op, from, items)?.to;
            if to != from {
                arriving.push((to, count.min(there)));
            }
        }
        arriving.sort_unstable();
        let by_table = arriving.chunk_by(|left, right| left.0 == right.0);
        let needs: Vec<_> =
            by_table.map(|all| (all[0].0, all.iter().map(|it| it.1).sum())).collect();
        self.tables.reserve(&needs, &mut self.budget)
    }

    fn move_all(&mut self, op: Op, items: &Words, mut entities: &[Cell<Handle>]) -> Result<()> {
        while let Some(first) = entities.first() {
            let from = self.entities.slots().alive(first.get()).map(|slot| slot.table());
            let Some(from) = from.filter(|&from| self.tables.get(from).is_some()) else {
                entities = &entities[1..];
                continue;
            };
            let transition = self.transition(op, from, items)?;
            let (slots, source) = (self.entities.slots(), &self.tables.all()[from.index()]);
            let values = Values { items: bytes_of(items), stride: 0 };
            let mover = Mover { slots, tables: &self.tables, transition: &transition, values };
            let rows = &source.handles()[..source.count()];
            let is_whole = entities.get(..rows.len()).is_some_and(|listed| same(listed, rows));
            let moved = if is_whole && !rows.is_empty() && transition.to != from {
                mover.whole_table(source);
                rows.len()
            } else {
                let listed = |turn| entities.get(turn).map(Cell::get);
                let alive = |turn| listed(turn).filter(|&entity| slots.alive(entity).is_some());
                mover.run(alive, &mut self.run_rows)?
            };
            entities = &entities[moved..];
        }
        Ok(())
    }

    /// Despawns everything. Slots become free in the order of their indexes.
    pub fn clear(&mut self) -> Result<()> {
        self.drain()?;
        let slots = self.entities.slots();
        let used = (0..self.used_slots()).map_while(|index| Some((index, slots.get(index)?)));
        let handles = used.map(|(index, slot)| {
            slot.place(TableId::NOWHERE, 0);
            super::entities::handle(index, slot.generation())
        });
        self.entities.release(&self.header, handles);
        for id in 0..self.tables.all().len() {
            self.tables.set_count(TableId(id as u32), 0);
        }
        Ok(())
    }

    /// Gives back the memory of empty tables and spare rows. Tables get new numbers.
    pub fn compact(&mut self) -> Result<()> {
        self.drain()?;
        self.tables.drop_empty(&mut self.budget);
        self.transitions = Default::default();
        self.located = Default::default();
        let slots = self.entities.slots();
        for (table, id) in self.tables.all().iter().zip(0..) {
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
}
