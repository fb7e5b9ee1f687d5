//! The readers that a rollback does not take back with it, as they are no part of the simulation.
//! To them it is one more change: they are told what it adds, changes and removes.

use super::NamedReader;
use crate::error::Result;
use crate::growth::Collect;
use crate::schema::{Component, ComponentId, Storage};
use crate::store::changes::{Interest, Subscription, Watch, mean_the_same};
use crate::store::entities::{Handle, index_of};
use crate::store::index_set::IndexSet;
use crate::store::memory::{cast, copy, same};
use crate::store::{Store, Table};

/// Those of one component.
pub(super) struct Onlookers {
    ids: Vec<u32>,
    /// They are kept here, out of the way of the restore.
    watch: Watch,
    /// The component's rows before it.
    rows: Table,
    /// The entities whose writes had not been compared.
    written: Vec<usize>,
}

impl Store {
    /// It changes nothing. `rewound` are the readers that go back.
    pub(super) fn onlookers(&self, rewound: &[NamedReader]) -> Result<Vec<Onlookers>> {
        let mut all = Vec::new();
        for component in self.changes.watched() {
            let definition = self.registry.component(component)?;
            let subscribers =
                self.changes.watch(component).into_iter().flat_map(|it| &it.subscribers);
            let readers = subscribers.filter(|(_, it)| {
                matches!(it.interest, Interest::Added | Interest::Changed | Interest::Backlog)
            });
            let is_rewound = |&id: &u32| {
                rewound.iter().any(|it| it.subscription == Subscription { component, id })
            };
            let ids = readers.map(|it| *it.0).filter(|id| !is_rewound(id)).listed();
            if !ids.is_empty() && !definition.saving.transient {
                let written = self.uncompared(component, definition)?;
                let (watch, rows) = (Watch::new(component), self.copy_of_rows(component)?);
                all.push(Onlookers { ids, watch, rows, written });
            }
        }
        Ok(all)
    }

    fn copy_of_rows(&self, component: ComponentId) -> Result<Table> {
        let mut rows = Table::new([component].into(), &self.registry)?;
        rows.move_to(rows.allocate(self.tables.holding(component).map(|it| it.1.count()).sum())?);
        for (_, table) in self.tables.holding(component) {
            let (start, count) = (rows.count(), table.count());
            copy(&table.handles()[..count], &rows.handles()[start..][..count]);
            for (own, position) in table.positions_of(component).enumerate() {
                let values = table.column(position).range(0, count).bytes;
                copy(values, rows.column(own).range(start, count).bytes);
            }
            rows.set_count(start + count);
        }
        Ok(rows)
    }

    pub(super) fn set_aside(&mut self, Onlookers { ids, watch, .. }: &mut Onlookers) {
        let Some(own) = self.changes.watch_mut(watch.component) else { return };
        watch.subscribers.extend(ids.iter().filter_map(|id| own.subscribers.remove_entry(id)));
    }

    /// To be called once the state of `tick` is back.
    pub(super) fn catch_up(&mut self, mut onlookers: Onlookers, tick: u64) -> Result<()> {
        let Onlookers { watch, rows, written, .. } = &mut onlookers;
        let definition = self.registry.component(watch.component)?;
        if definition.storage == Storage::Event {
            watch
                .subscribers
                .values_mut()
                .for_each(|it| it.undo_events_after(2 * tick, &definition.fields));
        } else {
            watch.publish(written.iter().copied(), false);
            self.tell_differences(watch, definition, rows);
        }
        if let Some(own) = self.changes.watch_mut(watch.component) {
            own.subscribers.append(&mut watch.subscribers);
        }
        Ok(())
    }

    fn tell_differences(&self, watch: &mut Watch, definition: &Component, before: &Table) {
        let component = watch.component;
        let is_relation = matches!(definition.storage, Storage::Relation { .. });
        // A source may have many pairs, which all lie in one table.
        let key = |entity: Handle, row: usize| if is_relation { row } else { index_of(entity) };
        let mut stayed = IndexSet::default();
        for old in 0..before.count() {
            let entity = before.handles()[old].get();
            let target = is_relation.then(|| {
                cast::<Handle>(before.column(definition.fields.len() - 1).value(old))[0].get()
            });
            let Some((table, row)) = self.place_of_item(component, definition, entity, target)
            else {
                watch.lost(entity, before, old);
                continue;
            };
            stayed.insert(key(entity, row));
            let mut fields = table.positions_of(component).zip(&definition.fields).enumerate();
            let differs = fields.any(|(own, (position, field))| {
                let (now, was) = (table.column(position).value(row), before.column(own).value(old));
                !same(now, was) && !mean_the_same(field, now, was)
            });
            // Each saved object has been loaded anew.
            if differs || definition.saving.holds_objects {
                watch.publish([index_of(entity)].into_iter(), false);
            }
        }
        for (_, table) in self.tables.holding(component) {
            let rows = table.handles()[..table.count()].iter().map(|it| it.get()).enumerate();
            let gained = rows.filter(|&(row, entity)| !stayed.contains(key(entity, row)));
            watch.publish(gained.map(|it| index_of(it.1)), true);
        }
    }

    fn place_of_item(
        &self,
        component: ComponentId,
        definition: &Component,
        entity: Handle,
        target: Option<Handle>,
    ) -> Option<(&Table, usize)> {
        if definition.storage == Storage::Singleton {
            return Some((self.tables.get(self.tables.find(&[component])?)?, 0));
        }
        self.entities.slots().alive(entity)?;
        match self.sets.get(component) {
            Some(set) => Some((self.tables.get(set.table)?, set.find(entity, target)?)),
            None => self.place_of(component, index_of(entity)),
        }
    }
}
