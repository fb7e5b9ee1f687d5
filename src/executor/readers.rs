//! The only parts of a store that Rust reads on a pool's threads.
//!
//! A store is made of `Cell`s, so it is not `Sync`. Each type here offers one way to read, of memory
//! that no kernel of its run writes. Nothing else can write: JavaScript waits for the run, and all
//! that its tasks capture is `Sync`, which nothing that can set a cell is.
#![allow(unsafe_code)]

use super::bound::BoundKernel;
use crate::schema::FieldId;
use crate::store::Store;
use crate::store::column::{Access, by_width};
use crate::store::entities::{Handle, Slots, index_of};
use crate::store::memory::{Bytes, cells_of, copy};
use crate::store::sets::Set;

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

    /// Its table and row.
    #[inline]
    pub fn home_of(&self, entity: Handle) -> (u32, u32) {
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
        assert!(bound.searched().is_some() && bound.written().all(|written| written != field));
        let tables = store.tables().all().iter();
        let columns =
            tables.map(|it| it.position_of(field).map_or(&[][..], |at| it.column(at).bytes));
        Self(columns.collect())
    }

    /// Copies the value at each table and row that has one.
    #[inline]
    pub fn gather(&self, homes: &[(u32, u32)], width: usize, out: &mut [u8]) {
        by_width!(width, |access| {
            let width = access.width();
            for (value, &(table, row)) in cells_of(out).chunks_exact(width).zip(homes) {
                let (column, start) = (self.0.get(table as usize), row as usize * width);
                if let Some(stored) = column.and_then(|it| it.get(start..start + width)) {
                    copy(stored, value);
                }
            }
        })
    }
}
