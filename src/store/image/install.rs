//! Replaces a store's contents with an image. All that can fail comes before the first change,
//! but for the growth of readers' lists.

use std::cell::Cell;

use super::{Definition, Image, Kind, NamedReader, Reader, Rows};
use crate::compact_sort::CompactSort;
use crate::error::{Error, Result};
use crate::growth::{Collect, Grow, fallible};
use crate::schema::ComponentId;
use crate::store::capacity::slot_capacity;
use crate::store::changes::Subscription;
use crate::store::entities::{Entities, Handle, handle, index_of};
use crate::store::memory::copy;
use crate::store::sets::Set;
use crate::store::table::Reservation;
use crate::store::tables::Budget;
use crate::store::{Store, Table, TableId};

/// The memory that an image will move into.
struct Prepared {
    /// For each of the image's tables.
    tables: Vec<TableId>,
    reservations: Vec<(TableId, Reservation)>,
    entities: Option<Entities>,
    budget: Budget,
    sets: Vec<Set>,
    /// The transient components that stay as they are, and their tables.
    kept: Vec<(ComponentId, TableId)>,
    /// By the reader's place in the image, with what will wait in its backlog.
    readers: Vec<(usize, Subscription, Table)>,
}

/// Writes one definition's rows from the top of a table, and makes them the last compared.
fn fill(table: &Table, id: ComponentId, rows: &Rows) {
    for (position, values) in table.positions_of(id).zip(&rows.columns) {
        for column in [Some(position), table.shadow_of(position)].into_iter().flatten() {
            copy(values, table.column(column).range(0, rows.count).bytes);
        }
    }
}

impl Store {
    /// Refuses what `install` would, and changes nothing but to make empty tables.
    pub fn try_install(&mut self, image: &Image, readers: &[NamedReader]) -> Result<()> {
        self.prepare(image, readers).map(|_| self.publish())
    }

    /// Readers that the image does not have become new ones. A transient component stays, with its
    /// readers, if all who have it are alive in the image.
    pub fn install(&mut self, image: &Image, readers: &[NamedReader]) -> Result<()> {
        let (ids, prepared) = self.prepare(image, readers)?;
        self.commit(image, &ids, prepared)
    }

    /// As `install`, for a state of this store's own past. Only the simulation's readers go back.
    pub fn roll_back(&mut self, image: &Image, readers: &[NamedReader]) -> Result<()> {
        self.drain()?;
        let rewound: Vec<_> = readers.iter().filter(|it| it.is_rewound).cloned().collect();
        let mut onlookers = fallible(|| self.onlookers(&rewound))?;
        let (ids, prepared) = self.prepare(image, &rewound)?;
        onlookers.iter_mut().for_each(|it| self.set_aside(it));
        self.commit(image, &ids, prepared)?;
        self.changes.rolled_back_to = Some(2 * image.clock.tick);
        onlookers.into_iter().try_for_each(|it| self.catch_up(it, image.clock.tick))
    }

    fn commit(&mut self, image: &Image, ids: &[ComponentId], prepared: Prepared) -> Result<()> {
        let Prepared { tables, reservations, entities, budget, sets, kept, readers } = prepared;

        for (id, table) in (0..).map(TableId).zip(self.tables.all()) {
            if table.count() > 0 && !kept.iter().any(|it| it.1 == id) {
                self.tables.set_count(id, 0);
            }
        }
        reservations
            .into_iter()
            .for_each(|(id, reservation)| self.tables.move_table(id, reservation));
        if let Some(entities) = entities {
            self.entities = entities;
        }
        self.budget = budget;
        self.entities.load(&self.header, &image.generations, &image.free, image.first_generation);
        self.changes.reset(|component| kept.iter().any(|it| it.0 == component));
        self.fill_tables(image, ids, &tables);
        self.reset_singletons();
        for set in sets {
            self.tables.note_replaced(set.table);
            self.sets.replace(set);
        }
        for (definition, &id) in image.definitions.iter().zip(ids) {
            self.fill_own(image, definition, id);
            self.reopen(image, definition, id);
        }
        for (at, subscription, waiting) in readers {
            let Reader { inbox, dropped, is_lot, .. } = &image.readers[at];
            let subscriber = self.changes.subscriber_mut(subscription)?;
            subscriber.is_lot |= is_lot;
            subscriber.inbox.was_read = inbox.is_some();
            inbox.iter().flatten().for_each(|&it| subscriber.inbox.indexes.insert(it as usize));
            if let Some(backlog) = &mut subscriber.backlog {
                backlog.replace(waiting, *dropped as usize);
            }
            if let heard @ 1.. = image.readers[at].heard() {
                let fields = &self.registry.component(subscription.component)?.fields;
                subscriber.resume_events(heard, 2 * image.clock.tick, fields);
            }
        }
        // A handle that is dead now may go to another entity.
        self.clear_dead_references(|it| it.saving.transient)?;
        self.publish();
        self.publish_eager();
        Ok(())
    }

    /// Also returns each definition's number here.
    fn prepare(
        &mut self,
        image: &Image,
        readers: &[NamedReader],
    ) -> Result<(Vec<ComponentId>, Prepared)> {
        self.drain()?;
        let ids = fallible(|| self.fit(image))?;
        let prepared =
            self.or_unmake_tables(|store| fallible(|| store.allocate_for(image, &ids, readers)))?;
        Ok((ids, prepared))
    }

    fn allocate_for(
        &mut self,
        image: &Image,
        ids: &[ComponentId],
        readers: &[NamedReader],
    ) -> Result<Prepared> {
        let readers = self.prepare_readers(image, ids, readers)?;
        let mut tables = Vec::new();
        for table in &image.tables {
            let mut components: Vec<_> = table.definitions().map(|at| ids[at]).collect();
            components.sort_compact();
            tables.push(self.tables.find_or_make(&components, &self.registry)?);
        }
        let is_singleton =
            |table: &Table| !table.is_archetype() && self.sets.get(table.components()[0]).is_none();
        let mut rows: Vec<_> = self.tables.all().iter().map(|it| is_singleton(it).into()).collect();
        image.tables.iter().zip(&tables).for_each(|(it, id)| rows[id.index()] = it.entities.len());

        let (mut sets, mut kept) = (Vec::new(), Vec::new());
        for set in self.sets.all() {
            let component = self.registry.component(set.component)?;
            let table = &self.tables.all()[set.table.index()];
            let mut holders = table.handles()[..table.count()].iter().map(Cell::get);
            if component.saving.transient && holders.all(|entity| image.is_alive(entity)) {
                rows[set.table.index()] = table.count();
                kept.push((set.component, set.table));
                continue;
            }
            let place = (set.component, set.table, component.storage);
            let at = image.definitions.binary_search_by_key(&&*component.name, |it| &it.head.name);
            match at.map(|at| &image.definitions[at]).ok().filter(|it| it.own.count > 0) {
                Some(Definition { own, membership, .. }) => {
                    let targets = if set.is_relation() { own.targets().listed() } else { vec![] };
                    rows[set.table.index()] = own.count;
                    sets.push(Set::of(place, membership, targets)?);
                }
                None if table.count() == 0 => {}
                None => sets.push(Set::new(place.0, place.1, place.2)),
            }
        }

        let (least, present) = (slot_capacity(image.generations.len()), self.entities.capacity());
        let with_slots = |capacity| {
            let used =
                self.budget.used - self.entities.block().len() + Entities::bytes_for(capacity);
            let mut budget = Budget { used, ..self.budget };
            self.tables
                .reservations_for(&rows, &mut budget)
                .map(|reservations| (capacity, reservations, budget))
        };
        let (capacity, reservations, budget) =
            with_slots(least.max(present)).or_else(|_| with_slots(least))?;
        let entities =
            (capacity != present).then(|| Entities::with_capacity(capacity)).transpose()?;
        Ok(Prepared { tables, reservations, entities, budget, sets, kept, readers })
    }

    fn prepare_readers(
        &self,
        image: &Image,
        ids: &[ComponentId],
        named: &[NamedReader],
    ) -> Result<Vec<(usize, Subscription, Table)>> {
        let mut prepared = Vec::new();
        for NamedReader { system, ordinal, subscription, .. } in named {
            let id = subscription.component;
            let Some(definition) = ids.iter().position(|&other| other == id) else { continue };
            let interest = self.changes.subscriber(*subscription)?.interest;
            let key = (system.as_str(), definition, interest as u8, *ordinal);
            let Ok(at) = image.readers.binary_search_by_key(&key, Reader::key) else { continue };
            let backlog = &image.readers[at].backlog;
            // A reader whose callback threw has what it had taken as well.
            let count = backlog.rows.count - image.readers[at].heard();
            if count > 2 * self.changes.retention() {
                let name = &image.definitions[definition].head.name;
                return Err(Error::SnapshotMismatch(format!(
                    "{count} of {name} wait for the system {system}, past this world's retention: raise it"
                )));
            }
            let mut waiting = Table::new([id].into(), &self.registry)?;
            waiting.move_to(waiting.allocate(backlog.rows.count)?);
            waiting.handles().iter().zip(&backlog.entities).for_each(|(cell, &it)| cell.set(it));
            fill(&waiting, id, &backlog.rows);
            waiting.set_count(backlog.rows.count);
            prepared.push((at, *subscription, waiting));
        }
        Ok(prepared)
    }

    fn fill_tables(&self, image: &Image, ids: &[ComponentId], tables: &[TableId]) {
        let slots = self.entities.slots();
        for (saved, &id) in image.tables.iter().zip(tables) {
            let table = &self.tables.all()[id.index()];
            for (row, (cell, &index)) in table.handles().iter().zip(&saved.entities).enumerate() {
                let Some(slot) = slots.get(index as usize) else { continue };
                slot.place(id, row);
                cell.set(handle(index as usize, slot.generation()));
            }
            saved.parts.iter().for_each(|(at, rows)| fill(table, ids[*at], rows));
            self.tables.set_count(id, saved.entities.len());
        }
    }

    fn reset_singletons(&self) {
        for (id, component) in self.registry.by_name() {
            let is_singleton = Kind::of(component.storage) == Kind::Singleton;
            let Some(table) = self.tables.find(&[id]).filter(|_| is_singleton) else { continue };
            let home = &self.tables.all()[table.index()];
            for (position, field) in home.positions_of(id).zip(&component.fields) {
                for column in [Some(position), home.shadow_of(position)].into_iter().flatten() {
                    home.column(column).range(0, 1).fill_with_default(field);
                }
            }
            self.tables.set_count(table, 1);
        }
    }

    fn fill_own(
        &self,
        image: &Image,
        Definition { own, membership, .. }: &Definition,
        id: ComponentId,
    ) {
        let Some(home) = self.tables.find(&[id]).filter(|_| own.count > 0) else { return };
        let table = &self.tables.all()[home.index()];
        let entities = membership.entities.iter().filter_map(|&index| image.handle_at(index));
        table.handles().iter().zip(entities).for_each(|(cell, entity)| Cell::set(cell, entity));
        fill(table, id, own);
        self.tables.set_count(home, own.count);
    }

    /// Leaves the writes that had not been compared for the next comparison to find.
    fn reopen(&mut self, image: &Image, definition: &Definition, id: ComponentId) {
        let Definition { head, compared, marked, .. } = definition;
        if self.changes.watch(id).is_none_or(|watch| watch.comparing == 0) {
            return;
        }
        let place = |at: usize, entity: Handle| match head.kind {
            Kind::Singleton => Some((self.tables.get(self.tables.find(&[id])?)?, 0)),
            Kind::Relation => {
                let (set, target) = (self.sets.get(id)?, compared.rows.columns.last()?.handle(at));
                Some((self.tables.get(set.table)?, set.find(entity, Some(target))?))
            }
            _ => self.place_of(id, index_of(entity)),
        };
        for (at, &entity) in compared.entities.iter().enumerate() {
            let Some((table, row)) = place(at, entity) else { continue };
            for (position, values) in table.positions_of(id).zip(&compared.rows.columns) {
                let Some(shadow) = table.shadow_of(position).map(|it| table.column(it)) else {
                    break;
                };
                copy(values.value(at, shadow.width), shadow.value(row));
            }
        }
        let Some(watch) = self.changes.watch_mut(id) else { return };
        compared.entities.iter().for_each(|&entity| watch.touch(index_of(entity)));
        watch.marked.add_all(marked.iter().filter_map(|&index| image.handle_at(index)));
    }
}
