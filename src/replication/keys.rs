//! The fields that decide who sees what: positions, owners and teams.

use super::coding::each_number;
use super::slots::slot_of;
use crate::error::Result;
use crate::growth::Grow;
use crate::schema::FieldId;
use crate::store::Store;

/// One field's value for each slot.
pub struct Keys {
    field: FieldId,
    values: Vec<f64>,
}

impl Keys {
    pub fn new(field: FieldId) -> Self {
        Self { field, values: Vec::new() }
    }

    /// NaN, which equals nothing, without the component and for a reference to nobody.
    #[inline]
    pub fn at(&self, slot: usize) -> f64 {
        self.values.get(slot).copied().unwrap_or(f64::NAN)
    }

    /// Also tells of each slot that has the component.
    pub fn capture(
        &mut self,
        store: &Store,
        bound: usize,
        mut has: impl FnMut(usize),
    ) -> Result<()> {
        let (field, slots) = (store.registry().field(self.field)?.1, store.entities().slots());
        self.values.clear();
        self.values.resize_to(bound, f64::NAN);
        for (_, table) in store.tables().holding(store.registry().owner(self.field)?) {
            let Some(position) = table.position_of(self.field) else { continue };
            let (handles, column) = (table.handles(), table.column(position));
            each_number(column.range(0, table.count()).bytes, field.scalar, |row, value| {
                let slot = slot_of(handles[row].get());
                if slot < bound && (!field.holds_entities || slots.alive(value).is_some()) {
                    self.values[slot] = value;
                    has(slot);
                }
            });
        }
        Ok(())
    }
}
