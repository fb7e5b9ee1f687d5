//! The rows of one sparse component or one relation, found by entity index.

use std::cell::Cell;

use hashbrown::HashMap;

use super::Around;
use super::pages::Pages;
use super::rings::Rings;
use crate::error::{Error, Result};
use crate::growth::{Grow, Reserve, unwind};
use crate::schema::{ComponentId, Field, OnTargetDespawn, Storage};
use crate::store::entities::{Handle, Slots, index_of};
use crate::store::memory::{Bytes, cast};
use crate::store::transition::Aside;
use crate::store::{TableId, Tables};

pub struct Set {
    pub component: ComponentId,
    pub table: TableId,
    pub(super) by_entity: Rings,
    pub(super) pairs: Option<Pairs>,
}

pub(super) struct Pairs {
    pub exclusive: bool,
    on_target_despawn: OnTargetDespawn,
    /// Each row's target. The table has a copy for JavaScript.
    pub targets: Vec<Handle>,
    /// A pair whose target has died is in no group.
    pub by_target: Rings,
    /// By source index and target. An exclusive relation needs none.
    pub rows: HashMap<(usize, u64), usize>,
}

fn target_of(aside: &Aside, items: &Bytes) -> Option<Handle> {
    aside.target.map(|at| f64::from_ne_bytes(cast::<[u8; 8]>(&items[at..])[0].get()))
}

impl Set {
    pub fn new(component: ComponentId, table: TableId, storage: Storage) -> Self {
        let mut pairs = None;
        if let Storage::Relation { exclusive, on_target_despawn } = storage {
            let (targets, by_target, rows) = Default::default();
            pairs = Some(Pairs { exclusive, on_target_despawn, targets, by_target, rows });
        }
        Self { component, table, by_entity: Rings::default(), pairs }
    }

    /// Each entity's first row, as a source or as a target.
    pub fn index(&self, by_target: bool) -> Option<&Pages> {
        if by_target {
            Some(&self.pairs.as_ref()?.by_target.heads)
        } else {
            Some(&self.by_entity.heads)
        }
    }

    pub fn is_relation(&self) -> bool {
        self.pairs.is_some()
    }

    pub fn despawns_sources(&self) -> bool {
        self.pairs.as_ref().is_some_and(|it| it.on_target_despawn == OnTargetDespawn::Despawn)
    }

    #[inline]
    pub fn first_row(&self, entity: Handle) -> Option<usize> {
        self.by_entity.heads.get(index_of(entity))
    }

    pub fn rows(&self, index: usize) -> impl Iterator<Item = usize> {
        self.by_entity.rows(index)
    }

    /// The row of one pair or, without a target, the entity's first.
    #[inline]
    pub fn find(&self, entity: Handle, target: Option<Handle>) -> Option<usize> {
        match self.pairs.as_ref().zip(target) {
            None => self.first_row(entity),
            Some((pairs, target)) if pairs.exclusive => {
                self.first_row(entity).filter(|&row| pairs.targets[row] == target)
            }
            Some((pairs, target)) => pairs.rows.get(&(index_of(entity), target.to_bits())).copied(),
        }
    }

    /// Each row's; none for a sparse component.
    pub fn all_targets(&self) -> &[Handle] {
        self.pairs.as_ref().map_or(&[], |pairs| &pairs.targets)
    }

    pub fn target_at(&self, row: usize) -> Option<Handle> {
        Some(self.pairs.as_ref()?.targets[row])
    }

    /// The oldest, for the source that has this index.
    pub fn first_target(&self, index: usize) -> Option<Handle> {
        self.target_at(self.rows(index).next()?)
    }

    /// The indexes of all entities that have a row, once for each row.
    pub fn members(&self, tables: &Tables) -> impl Iterator<Item = usize> {
        (0..tables.all()[self.table.index()].count()).filter_map(|row| self.by_entity.key_of(row))
    }

    /// In the order of insertion; dead ones included, under the orphan policy.
    pub fn targets(&self, source: Handle) -> impl Iterator<Item = Handle> {
        self.rows(index_of(source)).filter_map(|row| self.target_at(row))
    }

    /// The indexes of a live target's sources, in the order of insertion.
    pub fn sources(&self, target: Handle) -> impl Iterator<Item = usize> {
        let rows = self.pairs.iter().flat_map(move |pairs| pairs.by_target.rows(index_of(target)));
        rows.filter_map(|row| self.by_entity.key_of(row))
    }

    /// At least as many as would get a new row.
    pub fn lacking(&self, entities: &[Cell<Handle>]) -> usize {
        if self.pairs.as_ref().is_some_and(|pairs| !pairs.exclusive) {
            return entities.len();
        }
        entities.iter().filter(|entity| self.first_row(entity.get()).is_none()).count()
    }

    /// Adds a row, for which the table has room, or writes to the one that is there.
    pub(in crate::store) fn put(
        &mut self,
        entity: Handle,
        aside: &Aside,
        items: &Bytes,
        fields: &[Field],
        around: &mut Around,
    ) -> Result<()> {
        let target = target_of(aside, items);
        if target.is_some() != self.is_relation() {
            return Err(Error::Corrupt("a pair without a target"));
        }
        let known = self.find(entity, target);
        let row = match known {
            Some(row) => row,
            None => self.append(entity, target, around),
        };
        let table = &around.tables.all()[self.table.index()];
        if known.is_none() {
            table.write_defaults(fields, row);
        }
        aside.write(items, table, row);
        match (around.changes.watch_mut(self.component), known) {
            (Some(watch), None) => watch.gained(table, row..row + 1),
            (Some(watch), Some(_)) => watch.touch(index_of(entity)),
            (None, _) => {}
        }
        Ok(())
    }

    fn append(&mut self, entity: Handle, target: Option<Handle>, around: &mut Around) -> usize {
        // The entity has moved by now, so the change can no longer be refused.
        let reserve = |rings: &mut Rings, key| {
            rings.heads.reserve(index_of(key)).unwrap_or_else(|failure| unwind(failure))
        };
        if reserve(&mut self.by_entity, entity) {
            around.tables.note_replaced(self.table);
        }
        if let Some((pairs, target)) = self.pairs.as_mut().zip(target) {
            if reserve(&mut pairs.by_target, target) {
                around.tables.note_replaced(self.table);
            }
            if pairs.exclusive {
                self.remove_all(entity, around);
            }
        }
        let table = &around.tables.all()[self.table.index()];
        let row = table.count();
        table.handles()[row].set(entity);
        around.tables.set_count(self.table, row + 1);
        self.by_entity.push(index_of(entity));
        if let Some((pairs, target)) = self.pairs.as_mut().zip(target) {
            pairs.targets.add(target);
            pairs.by_target.push(index_of(target));
            if !pairs.exclusive {
                pairs.rows.room_for(1).insert((index_of(entity), target.to_bits()), row);
            }
        }
        row
    }

    /// Removes one pair or, without a target, all of the entity's rows.
    pub(in crate::store) fn remove(
        &mut self,
        entity: Handle,
        aside: &Aside,
        items: &Bytes,
        around: &mut Around,
    ) {
        match target_of(aside, items) {
            None => self.remove_all(entity, around),
            target => {
                self.find(entity, target).into_iter().for_each(|row| self.remove_row(row, around))
            }
        }
    }

    /// Removes a dying entity's rows, and settles the pairs that point at it.
    pub(super) fn forget(&mut self, entity: Handle, around: &mut Around) {
        self.remove_all(entity, around);
        while let Some(pairs) = &mut self.pairs
            && let Some(row) = pairs.by_target.head(index_of(entity))
        {
            if pairs.on_target_despawn == OnTargetDespawn::Orphan {
                pairs.by_target.unlink(row);
                around.tables.note_move(self.table);
            } else {
                self.remove_row(row, around);
            }
        }
    }

    fn remove_all(&mut self, entity: Handle, around: &mut Around) {
        while let Some(row) = self.first_row(entity) {
            self.remove_row(row, around);
        }
    }

    fn remove_row(&mut self, row: usize, around: &mut Around) {
        let table = &around.tables.all()[self.table.index()];
        let (count, handles) = (table.count(), table.handles());
        if let Some(watch) = around.changes.watch_mut(self.component) {
            watch.lost(handles[row].get(), table, row);
        }
        handles[row].set(handles[count - 1].get());
        for position in 0..table.column_count() {
            table.column(position).swap_remove(&[row as u32], count, None);
        }
        around.tables.set_count(self.table, count - 1);
        if let Some(pairs) = &mut self.pairs {
            if !pairs.exclusive {
                let key =
                    |row| (self.by_entity.key_of(row).unwrap_or(0), pairs.targets[row].to_bits());
                pairs.rows.get_mut(&key(count - 1)).into_iter().for_each(|moved| *moved = row);
                pairs.rows.remove(&key(row));
            }
            pairs.targets.swap_remove(row);
            pairs.by_target.swap_remove(row);
        }
        self.by_entity.swap_remove(row);
    }

    pub(super) fn check_invariants(&self, tables: &Tables, slots: Slots) {
        let table = &tables.all()[self.table.index()];
        for (row, entity) in table.handles()[..table.count()].iter().map(Cell::get).enumerate() {
            assert!(slots.alive(entity).is_some(), "a set holds a dead entity");
            assert!(self.rows(index_of(entity)).any(|it| it == row), "a row is not in its group");
            assert_eq!(self.find(entity, self.target_at(row)), Some(row), "a set's index");
            let Some(pairs) = &self.pairs else { continue };
            let target = pairs.targets[row];
            let is_listed = pairs.by_target.rows(index_of(target)).any(|it| it == row);
            assert_eq!(is_listed, slots.alive(target).is_some(), "a pair among its target's");
            let may_dangle = pairs.on_target_despawn == OnTargetDespawn::Orphan;
            assert!(is_listed || may_dangle, "a pair has outlived its target");
            assert_eq!(pairs.rows.len(), if pairs.exclusive { 0 } else { table.count() });
        }
    }
}
