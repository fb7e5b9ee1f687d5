//! A transition with all that goes with it: room, sparse sets, pairs, and telling the watchers.

use std::cell::Cell;

use super::Store;
use super::entities::{Handle, index_of};
use super::mover::{MAX_RUN, Mover, Values};
use super::record::Op;
use super::sets::Around;
use super::table::TableId;
use super::tables::Needs;
use super::transition::{Fate, Transition};
use crate::error::{Error, Result};

impl Store {
    /// Changes `entity(0)`, `entity(1)` and so on, as many as make one run. Returns how many.
    #[inline]
    pub(super) fn apply(
        &mut self,
        transition: &Transition,
        entity: impl Fn(usize) -> Option<Handle>,
        values: Values,
    ) -> Result<usize> {
        let destination =
            self.tables.get(transition.to).filter(|_| transition.to != transition.from);
        let room = destination.map_or(MAX_RUN, |table| match self.budget.is_overdrawn() {
            true => 0,
            false => table.capacity() - table.count(),
        });
        if !transition.is_plain {
            return self.apply_with_extras(transition, &entity, values, room);
        }
        if room == 0 {
            self.make_room_for(entity(0), vec![(transition.to, 1)])?;
        }
        let slots = self.entities.slots();
        Mover { slots, tables: &self.tables, transition, values }.run(entity, &mut self.run_rows)
    }

    /// The run is settled first, so that the work before and after the move sees the same entities.
    fn apply_with_extras(
        &mut self,
        transition: &Transition,
        entity: &dyn Fn(usize) -> Option<Handle>,
        values: Values,
        room: usize,
    ) -> Result<usize> {
        let slots = self.entities.slots();
        self.run_members.clear();
        let run = (0..room.clamp(1, MAX_RUN)).map_while(|turn| {
            let index = index_of(entity(turn)?);
            let is_there = slots.get(index)?.table() == transition.from;
            (is_there && self.run_members.insert(index)).then(|| entity(turn)).flatten()
        });
        let run: Vec<_> = run.map(Cell::new).collect();
        let mut needs: Vec<_> = self.sets.needs(transition, |set| set.lacking(&run)).collect();
        if room == 0 || !needs.is_empty() {
            // Even a destination that has room is listed, or a set might be given that room.
            needs.extend((transition.to != transition.from).then_some((transition.to, run.len())));
            self.make_room_for(entity(0), needs)?;
        }

        self.before_move(transition, &run);
        let start = self.tables.get(transition.to).map_or(0, |table| table.count());
        let slots = self.entities.slots();
        let moved = Mover { slots, tables: &self.tables, transition, values }
            .run(|turn| run.get(turn).map(Cell::get), &mut self.run_rows)?;
        if moved < run.len() {
            return Err(Error::Corrupt("a damaged entity column"));
        }
        self.after_move(transition, &run, start, values)?;
        Ok(moved)
    }

    /// The slot of `first` may not be counted as used yet.
    fn make_room_for(&mut self, first: Option<Handle>, needs: Vec<(TableId, usize)>) -> Result<()> {
        self.make_room(first.map_or(0, |entity| index_of(entity) + 1), &Needs::new(needs))
    }

    fn before_move(&mut self, transition: &Transition, run: &[Cell<Handle>]) {
        let Some(table) = self.tables.get(transition.from) else { return };
        let slots = self.entities.slots();
        for &(component, fate) in &transition.watched {
            let Some(watch) = self.changes.watch_mut(component) else { continue };
            // A write that nobody has compared yet must not get lost by leaving its table.
            let is_open = table.exposed.get() || watch.is_open(transition.from);
            for entity in run.iter().map(Cell::get) {
                match (fate, slots.get(index_of(entity))) {
                    (Fate::Lost, Some(slot)) => watch.lost(entity, table, slot.row()),
                    (Fate::Written, _) => watch.touch(index_of(entity)),
                    (Fate::Kept, _) if is_open => watch.touch(index_of(entity)),
                    _ => {}
                }
            }
        }
        if transition.op == Op::Despawn {
            run.iter().for_each(|entity| self.leave_sets(entity.get()));
        }
    }

    /// If the entities moved, their rows begin at `start`.
    pub(super) fn after_move(
        &mut self,
        transition: &Transition,
        run: &[Cell<Handle>],
        start: usize,
        values: Values,
    ) -> Result<()> {
        for &(component, _) in transition.watched.iter().filter(|it| it.1 == Fate::Gained) {
            if let Some(watch) = self.changes.watch_mut(component) {
                watch.gained(&self.tables.all()[transition.to.index()], start..start + run.len());
            }
        }
        if transition.asides.is_empty() {
            return Ok(());
        }
        let Self { tables, changes, registry, sets, .. } = self;
        let mut around = Around { tables, changes };
        for (turn, entity) in run.iter().enumerate() {
            let items = &values.items[turn * values.stride..];
            for aside in &transition.asides {
                let set =
                    sets.get_mut(aside.component).ok_or(Error::Corrupt("a misplaced item"))?;
                match transition.op {
                    Op::Remove => set.remove(entity.get(), aside, items, &mut around),
                    _ => {
                        let fields = &registry.component(aside.component)?.fields;
                        set.put(entity.get(), aside, items, fields, &mut around)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Takes a dying entity out of every sparse set and relation.
    pub(super) fn leave_sets(&mut self, entity: Handle) {
        let sources = || self.sets.all().iter().flat_map(|set| set.sources(entity));
        self.trail.note(sources());
        self.followers.note(sources);
        self.sets
            .forget(entity, &mut Around { tables: &mut self.tables, changes: &mut self.changes });
    }
}
