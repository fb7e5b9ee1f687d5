//! The only parts of a store that Rust reads on a pool's threads.
//!
//! A store is made of `Cell`s, so it is not `Sync`. Each type here offers one way to read, of memory
//! that no kernel of its run writes. Nothing else can write: JavaScript waits for the run, and all
//! that its tasks capture is `Sync`, which nothing that can set a cell is.
#![allow(unsafe_code)]

use super::bound::BoundKernel;
use crate::schema::FieldId;
use crate::store::Store;
use crate::store::entities::{Handle, Slots, index_of};
use crate::store::memory::{Bytes, cells_of, copy};
use crate::store::sets::Set;

/// A table and a row.
pub type Home = (u32, u32);

pub struct PairReader<'a>(&'a Set);

// SAFETY: it reads only the set's indexes, and kernels write only columns.
unsafe impl Sync for PairReader<'_> {}

impl<'a> PairReader<'a> {
    pub fn new(set: &'a Set) -> Self {
        Self(set)
    }

    pub fn has(&self, source: Handle, target: Handle) -> bool {
        self.0.find(source, Some(target)).is_some()
    }
}

pub struct SlotReader<'a>(Slots<'a>);

// SAFETY: it reads only slots, and kernels write only columns.
unsafe impl Sync for SlotReader<'_> {}

impl<'a> SlotReader<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self(store.entities().slots())
    }

    #[inline]
    pub fn home_of(&self, entity: Handle) -> Home {
        let slot = self.0.get(index_of(entity));
        slot.map_or((u32::MAX, 0), |slot| (slot.table().0, slot.row() as u32))
    }
}

/// One field's column in each table.
pub struct FieldReader<'a>(Vec<&'a Bytes>);

// SAFETY: `new` has checked that the kernel does not write the field, and no other runs beside it.
unsafe impl Sync for FieldReader<'_> {}

impl<'a> FieldReader<'a> {
    /// For a kernel that searches, which is alone in its wave.
    pub fn new(field: FieldId, bound: &BoundKernel, store: &'a Store) -> Self {
        assert!(
            bound.indexes().next().is_some() && bound.written().all(|written| written != field)
        );
        let tables = store.tables().all().iter();
        let columns =
            tables.map(|it| it.position_of(field).map_or(&[][..], |at| it.column(at).bytes));
        Self(columns.collect())
    }

    /// Zeros where there is no such value.
    #[inline(always)]
    pub fn get<const WIDTH: usize>(&self, (table, row): Home) -> [u8; WIDTH] {
        let column = self.0.get(table as usize).copied().unwrap_or_default();
        let mut value = [0; WIDTH];
        if let Some(stored) = column.as_chunks::<WIDTH>().0.get(row as usize) {
            copy(stored, cells_of(&mut value));
        }
        value
    }
}
