//! Folds the values that a system has collected into fields.

use bytemuck::Pod;

use super::entities::{Handle, index_of};
use super::memory::{Bytes, cast};
use super::sets::Set;
use super::{Store, TableId};
use crate::error::{Error, Result};
use crate::growth::Grow;
use crate::schema::{ComponentId, FieldId, Scalar, Storage};

#[derive(Clone, Copy)]
pub enum Fold {
    Sum,
    Min,
    Max,
}

impl TryFrom<u32> for Fold {
    type Error = Error;

    fn try_from(number: u32) -> Result<Self> {
        let fold = [Self::Sum, Self::Min, Self::Max].get(number as usize).copied();
        fold.ok_or(Error::Corrupt("an unknown fold"))
    }
}

impl Fold {
    /// As `+`, `Math.min` and `Math.max`.
    #[inline]
    fn apply(self, old: f64, value: f64) -> f64 {
        match self {
            Self::Min if !(old.is_nan() || value.is_nan()) => {
                std::cmp::min_by(old, value, f64::total_cmp)
            }
            Self::Max if !(old.is_nan() || value.is_nan()) => {
                std::cmp::max_by(old, value, f64::total_cmp)
            }
            _ => old + value,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Accumulator {
    pub field: FieldId,
    pub fold: Fold,
}

/// One accumulator's field in a store.
struct Target<'a> {
    store: &'a Store,
    accumulator: Accumulator,
    owner: ComponentId,
    scalar: Scalar,
    home: Home<'a>,
    /// The table that was written to last, and its column.
    last: (TableId, &'a Bytes),
    /// The indexes of the entities that were written to, if anyone watches.
    written: Option<Vec<usize>>,
}

enum Home<'a> {
    Tables,
    Set(&'a Set),
    Singleton(TableId),
}

impl Store {
    /// Each value comes with its accumulator's place and an entity, which a singleton's ignores.
    pub fn accumulate(
        &mut self,
        accumulators: &[Accumulator],
        values: impl Iterator<Item = (usize, Handle, f64)>,
    ) -> Result<()> {
        let targets = accumulators.iter().map(|&it| Target::new(self, it));
        let mut targets = targets.collect::<Result<Vec<_>>>()?;
        for (place, entity, value) in values {
            targets
                .get_mut(place)
                .ok_or(Error::Corrupt("an unknown accumulator"))?
                .add(entity, value);
        }
        let written = targets.into_iter().filter_map(|it| Some((it.owner, it.written?)));
        for (owner, indexes) in written.collect::<Vec<_>>() {
            self.touch(owner, indexes.into_iter());
        }
        Ok(())
    }
}

impl<'a> Target<'a> {
    fn new(store: &'a Store, accumulator: Accumulator) -> Result<Self> {
        let owner = store.registry.owner(accumulator.field)?;
        let scalar = store.registry.field(accumulator.field)?.1.scalar;
        let home = match store.registry.component(owner)?.storage {
            Storage::Table => Some(Home::Tables),
            Storage::Sparse => store.sets.get(owner).map(Home::Set),
            Storage::Singleton => store.tables.find(&[owner]).map(Home::Singleton),
            _ => None,
        };
        let home = home.ok_or(Error::Corrupt("an accumulator without a field"))?;
        let written = store.changes.is_watched(owner).then(Vec::new);
        Ok(Self { store, accumulator, owner, scalar, home, last: (TableId::NOWHERE, &[]), written })
    }

    /// The table, the row and the entity's index.
    #[inline]
    fn place(&self, entity: Handle) -> Option<(TableId, usize, usize)> {
        let slot = || self.store.entities.slots().alive(entity);
        match self.home {
            Home::Singleton(table) => Some((table, 0, 0)),
            Home::Tables => slot().map(|slot| (slot.table(), slot.row(), index_of(entity))),
            Home::Set(set) => {
                slot().and(set.first_row(entity)).map(|row| (set.table, row, index_of(entity)))
            }
        }
    }

    #[inline]
    fn add(&mut self, entity: Handle, value: f64) {
        let Some((id, row, index)) = self.place(entity) else { return };
        if id != self.last.0 {
            let column = self.store.tables.get(id).and_then(|table| {
                Some(table.column(table.position_of(self.accumulator.field)?).bytes)
            });
            self.last = (id, column.unwrap_or_default());
        }
        let (fold, column) = (self.accumulator.fold, self.last.1);
        if column.is_empty() {
            return;
        }
        // A cast saturates. No integer stands for NaN, so that leaves the field as it is.
        macro_rules! integer {
            ($type:ty) => {
                !value.is_nan()
                    && update(column, row, |old: $type| fold.apply(old.into(), value) as $type)
            };
        }
        let is_written = match self.scalar {
            Scalar::F64 => update(column, row, |old| fold.apply(old, value)),
            Scalar::F32 => update(column, row, |old: f32| fold.apply(old.into(), value) as f32),
            Scalar::I8 => integer!(i8),
            Scalar::I16 => integer!(i16),
            Scalar::I32 => integer!(i32),
            Scalar::U8 | Scalar::Bool => integer!(u8),
            Scalar::U16 => integer!(u16),
            Scalar::U32 => integer!(u32),
        };
        if let Some(written) = self.written.as_mut().filter(|_| is_written)
            && written.last() != Some(&index)
        {
            written.add(index);
        }
    }
}

#[inline]
fn update<T: Pod>(column: &Bytes, row: usize, next: impl FnOnce(T) -> T) -> bool {
    cast::<T>(column).get(row).map(|cell| cell.update(next)).is_some()
}
