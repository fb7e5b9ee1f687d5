//! Finds changes by comparing what was opened for writing with its shadow.

use std::cell::Cell;
use std::ops::Range;

use super::watch::Watch;
use crate::compact_sort::CompactSort;
use crate::error::Result;
use crate::growth::{Collect, Grow};
use crate::schema::{ComponentId, Field, Scalar, Storage};
use crate::store::column::{Access, Column, by_width};
use crate::store::entities::{Handle, MAX_SLOTS, index_of};
use crate::store::memory::{Bytes, cast, copy, same};
use crate::store::{Store, Table, TableId};

/// Rows are looked at one by one only within a stretch of this many that differs.
const STRETCH: usize = 8;

/// For values whose bytes differ: all NaNs are one value, and so is every true.
pub fn mean_the_same(field: &Field, now: &Bytes, before: &Bytes) -> bool {
    fn all<T: bytemuck::Pod>(now: &Bytes, before: &Bytes, alike: impl Fn(T) -> bool) -> bool {
        let pairs = cast::<T>(now).iter().zip(cast::<T>(before));
        pairs.map(|(now, before)| (now.get(), before.get())).all(|(now, before)| {
            bytemuck::bytes_of(&now) == bytemuck::bytes_of(&before) || (alike(now) && alike(before))
        })
    }
    let ((head, now), (old_head, before)) =
        (now.split_at(field.header), before.split_at(field.header));
    head == old_head
        && match field.scalar {
            Scalar::F32 => all(now, before, f32::is_nan),
            Scalar::F64 => all(now, before, f64::is_nan),
            Scalar::Bool => all(now, before, |byte: u8| byte != 0),
            _ => false,
        }
}

/// A watched field's values in one table.
struct Shadowed<'a> {
    field: &'a Field,
    now: Column<'a>,
    before: Column<'a>,
}

fn shadowed<'a>(
    table: &'a Table,
    component: ComponentId,
    fields: &'a [Field],
) -> impl Iterator<Item = Shadowed<'a>> {
    table.positions_of(component).zip(fields).map_while(|(position, field)| {
        let before = table.column(table.shadow_of(position)?);
        Some(Shadowed { field, now: table.column(position), before })
    })
}

/// Brings the shadows of `rows` up to date, and calls `differs` for each value that had changed.
#[inline]
fn compare_rows(columns: &[Shadowed], rows: Range<usize>, differs: &mut impl FnMut(usize)) {
    for &Shadowed { field, now, before } in columns {
        by_width!(now.width, |access| {
            let mut compare_row = |row| {
                let (now, before) = (access.at(now.bytes, row), access.at(before.bytes, row));
                if !same(now, before) {
                    if !mean_the_same(field, now, before) {
                        differs(row);
                    }
                    copy(now, before);
                }
            };
            let mut row = rows.start;
            while row + STRETCH <= rows.end {
                let stretch = row * access.width()..(row + STRETCH) * access.width();
                if !same(&now.bytes[stretch.clone()], &before.bytes[stretch]) {
                    (row..row + STRETCH).for_each(&mut compare_row);
                }
                row += STRETCH;
            }
            (row..rows.end).for_each(compare_row);
        });
    }
}

impl Store {
    /// Notes that an iteration or a kernel may write to the component anywhere in these tables.
    pub fn open_tables(&mut self, component: ComponentId, tables: &[TableId]) {
        let Some(watch) = self.changes.watch_mut(component) else { return };
        for &id in
            tables.iter().filter(|&&id| self.tables.get(id).is_some_and(|it| it.has(component)))
        {
            watch.open.insert(id.index());
        }
    }

    /// Notes that the entities with these indexes may have been written to.
    pub fn touch(&mut self, component: ComponentId, indexes: impl Iterator<Item = usize>) {
        if let Some(watch) = self.changes.watch_mut(component) {
            indexes.for_each(|index| watch.touch(index % MAX_SLOTS));
        }
    }

    pub fn mark(&mut self, component: ComponentId, entities: &[Cell<Handle>]) {
        if let Some(watch) = self.changes.watch_mut(component) {
            watch.marked.add_all(entities.iter().map(Cell::get));
        }
    }

    /// The table and first row in which the entity with this index has the component.
    pub fn place_of(&self, component: ComponentId, index: usize) -> Option<(&Table, usize)> {
        let is_alive = self.entities.slots().get(index).is_some_and(|it| it.generation() > 0);
        self.row_of(component, index).filter(|it| is_alive || !it.0.is_archetype())
    }

    /// The same, also for an entity whose despawn is in the journal.
    pub fn row_of(&self, component: ComponentId, index: usize) -> Option<(&Table, usize)> {
        let (id, row) = match self.sets.get(component) {
            Some(set) => (set.table, set.rows(index).next()?),
            None => self.entities.slots().get(index).map(|slot| (slot.table(), slot.row()))?,
        };
        Some((self.tables.get(id).filter(|it| it.has(component) && row < it.count())?, row))
    }

    /// The marked entities that still have the component.
    pub(in crate::store) fn marked(&self, watch: &Watch) -> impl Iterator<Item = Handle> {
        watch.marked.iter().copied().filter(|&entity| {
            self.entities.slots().alive(entity).is_some()
                && self.place_of(watch.component, index_of(entity)).is_some()
        })
    }

    /// Visits, once each, the rows that may differ from their shadows.
    pub(in crate::store) fn visit_opened<'a>(
        &'a self,
        watch: &Watch,
        mut visit: impl FnMut(&'a Table, Range<usize>),
    ) -> Result<()> {
        let component = watch.component;
        let is_singleton = self.registry.component(component)?.storage == Storage::Singleton;
        let is_always_open = |table: &Table| is_singleton || table.exposed.get();
        let open = watch.open.members().iter().filter_map(|&id| self.tables.get(TableId(id)));
        open.filter(|it| !is_always_open(it)).for_each(|table| visit(table, 0..table.count()));
        if is_singleton || self.tables.any_exposed.get() {
            let always = self.tables.holding(component).filter(|it| is_always_open(it.1));
            always.for_each(|(_, table)| visit(table, 0..table.count()));
        }
        let (slots, set) = (self.entities.slots(), self.sets.get(component));
        for index in watch.touched.members().iter().map(|&index| index as usize) {
            let mut visit_row = |id, row| {
                let table = self.tables.get(id).filter(|it| it.has(component) && row < it.count());
                if let Some(table) = table.filter(|it| !watch.is_open(id) && !is_always_open(it)) {
                    visit(table, row..row + 1);
                }
            };
            match (set, slots.get(index).filter(|slot| slot.generation() > 0)) {
                (Some(set), _) => set.rows(index).for_each(|row| visit_row(set.table, row)),
                (None, Some(slot)) => visit_row(slot.table(), slot.row()),
                (None, None) => {}
            }
        }
        Ok(())
    }

    /// Tells the readers what has changed since the last call. If `listing`, also returns it: entity
    /// and target (or 0), by index.
    pub fn compare(&mut self, component: ComponentId, listing: bool) -> Result<Vec<[Handle; 2]>> {
        self.drain()?;
        let fields = &self.registry.component(component)?.fields;
        let set = self.sets.get(component);
        let Some(watch) = self.changes.watch(component) else { return Ok(Vec::new()) };
        let mut found = self.marked(watch).map(|entity| [entity, 0.0]).listed();
        let (mut last_table, mut columns) = (std::ptr::null(), Vec::new());
        self.visit_opened(watch, |table, rows| {
            // Writes by handle come a row at a time, and mostly to one table.
            if std::mem::replace(&mut last_table, table) != table {
                columns.clear();
                columns.extend(shadowed(table, component, fields));
            }
            compare_rows(&columns, rows, &mut |row| {
                let target = set.and_then(|set| set.target_at(row));
                found.add([table.handles()[row].get(), target.unwrap_or(0.0)]);
            });
        })?;
        if let Some(watch) = self.changes.watch_mut(component) {
            watch.close();
            if !found.is_empty() {
                watch.publish(found.iter().map(|change| index_of(change[0])), false);
            }
        }
        if !listing {
            return Ok(Vec::new());
        }
        found.sort_compact_by_key(|&[entity, target]| (index_of(entity), target.to_bits()));
        found.dedup();
        Ok(found)
    }
}
