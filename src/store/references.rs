//! Fields that hold entities.

use std::cell::Cell;

use super::Store;
use super::entities::{Handle, index_of};
use super::memory::cast;
use super::table::Table;
use crate::compact_sort::CompactSort;
use crate::error::Result;
use crate::growth::Grow;
use crate::schema::{Component, Field, FieldId};

/// Each row's handles: one, or those of a tuple or an array.
fn handles_by_row<'a>(
    table: &'a Table,
    id: FieldId,
    field: &Field,
) -> impl Iterator<Item = &'a [Cell<Handle>]> + use<'a> {
    let (skipped, each) = (field.header / size_of::<Handle>(), field.width() / size_of::<Handle>());
    let column =
        table.position_of(id).map(|at| cast(table.column(at).range(0, table.count()).bytes));
    column.unwrap_or_default().chunks_exact(each).map(move |row| &row[skipped..])
}

impl Store {
    /// The entities whose field holds `target`, by index.
    pub fn backrefs(&mut self, id: FieldId, target: Handle) -> Result<Vec<Handle>> {
        self.drain()?;
        let (field, mut found) = (self.registry.field(id)?.1, Vec::new());
        if field.holds_entities && self.entities.slots().alive(target).is_some() {
            for (_, table) in self.tables.holding(self.registry.owner(id)?) {
                let rows = table.handles().iter().zip(handles_by_row(table, id, field));
                let holders = rows.filter(|(_, held)| held.iter().any(|it| it.get() == target));
                found.add_all(holders.map(|(entity, _)| entity.get()));
            }
        }
        found.sort_compact_by_key(|&entity| index_of(entity));
        Ok(found)
    }

    /// Sets every reference to a dead entity to none, in the components that `picks` does.
    pub fn clear_dead_references(&mut self, picks: impl Fn(&Component) -> bool) -> Result<()> {
        self.drain()?;
        let slots = self.entities.slots();
        for id in self.registry.references() {
            let (owner, field) = (self.registry.owner(id)?, self.registry.field(id)?.1);
            if !picks(self.registry.component(owner)?) {
                continue;
            }
            let mut watch = self.changes.watch_mut(owner);
            for (_, table) in self.tables.holding(owner) {
                for (entity, held) in table.handles().iter().zip(handles_by_row(table, id, field)) {
                    for dead in
                        held.iter().filter(|it| it.get() != 0.0 && slots.alive(it.get()).is_none())
                    {
                        dead.set(0.0);
                        watch.iter_mut().for_each(|watch| watch.touch(index_of(entity.get())));
                    }
                }
            }
        }
        Ok(())
    }
}
