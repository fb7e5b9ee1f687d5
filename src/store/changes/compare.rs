//! Finds changes by comparing what was opened for writing with its shadow.

use std::cell::Cell;
use std::ops::Range;

use crate::error::Result;
use crate::schema::{ComponentId, Field, Scalar, Storage};
use crate::store::column::{Access, by_width};
use crate::store::entities::{Handle, MAX_SLOTS, index_of};
use crate::store::memory::{Bytes, cast, copy, same};
use crate::store::{Store, Table, TableId};

/// Rows are looked at one by one only within a stretch of this many that differs.
const STRETCH: usize = 8;

/// For values whose bytes differ: all NaNs are one value, and so is every true.
fn mean_the_same(field: &Field, now: &Bytes, before: &Bytes) -> bool {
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

/// Brings the shadows of `rows` up to date, and calls `differs` for each value that had changed.
fn compare_rows(
    table: &Table,
    component: ComponentId,
    fields: &[Field],
    rows: Range<usize>,
    differs: &mut impl FnMut(usize),
) {
    for (position, field) in table.positions_of(component).zip(fields) {
        let Some(shadow) = table.shadow_of(position) else { return };
        let (now, before) = (table.column(position), table.column(shadow));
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
    /// Notes that a walk or a kernel may write to the component anywhere in these tables.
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

    /// Tells the readers what has changed since the last call. If `listing`, also returns it: entity
    /// and target (or 0), by index. `marked` entities count as changed whatever their values.
    pub fn compare(
        &mut self,
        component: ComponentId,
        marked: &[Cell<Handle>],
        listing: bool,
    ) -> Result<Vec<[Handle; 2]>> {
        self.drain()?;
        let definition = self.registry.component(component)?;
        let (slots, set) = (self.entities.slots(), self.sets.get(component));
        let Some(watch) = self.changes.watch_mut(component) else { return Ok(Vec::new()) };
        if definition.storage == Storage::Singleton {
            watch.open.insert(self.tables.find(&[component]).map_or(0, TableId::index));
        }
        if self.tables.any_exposed.get() {
            for (id, _) in self.tables.holding(component).filter(|it| it.1.exposed.get()) {
                watch.open.insert(id.index());
            }
        }

        let mut found: Vec<_> = marked.iter().map(|entity| [entity.get(), 0.0]).collect();
        let mut compare = |table: &Table, rows| {
            compare_rows(table, component, &definition.fields, rows, &mut |row| {
                let target = set.and_then(|set| set.target_at(row));
                found.push([table.handles()[row].get(), target.unwrap_or(0.0)]);
            });
        };
        for table in watch.open.members().iter().filter_map(|&id| self.tables.get(TableId(id))) {
            compare(table, 0..table.count());
        }
        for index in watch.touched.members().iter().map(|&index| index as usize) {
            let mut compare_row = |id, row| {
                let table = self.tables.get(id).filter(|it| it.has(component) && row < it.count());
                table
                    .into_iter()
                    .filter(|_| !watch.is_open(id))
                    .for_each(|it| compare(it, row..row + 1));
            };
            match (set, slots.get(index).filter(|slot| slot.generation() > 0)) {
                (Some(set), _) => set.rows(index).for_each(|row| compare_row(set.table, row)),
                (None, Some(slot)) => compare_row(slot.table(), slot.row()),
                (None, None) => {}
            }
        }
        watch.open.clear();
        watch.touched.clear();
        watch.publish(found.iter().map(|change| index_of(change[0])), false);
        if !listing {
            return Ok(Vec::new());
        }
        found.sort_unstable_by_key(|&[entity, target]| (index_of(entity), target.to_bits()));
        found.dedup();
        Ok(found)
    }
}
