//! A table's bytes as of the last capture, by which rows that nothing has happened to are passed over.

use std::cell::Cell;
use std::ops::Range;

use crate::growth::Grow;
use crate::store::Table;
use crate::store::entities::Handle;
use crate::store::memory::{copy, same};

/// How many rows are compared at once.
const BLOCK: usize = 128;

#[derive(Default)]
pub struct Imprint {
    handles: Vec<Handle>,
    columns: Vec<Vec<u8>>,
}

fn cells<T>(list: &mut [T]) -> &[Cell<T>] {
    Cell::from_mut(list).as_slice_of_cells()
}

impl Imprint {
    /// Visits the runs of rows whose handles, or values in `columns`, may be new: all, without those.
    /// Whoever was in such a row, or in one that is gone, is added to `displaced`.
    pub fn update(
        &mut self,
        table: &Table,
        columns: Option<Range<usize>>,
        displaced: &mut Vec<Handle>,
        mut visit: impl FnMut(Range<usize>),
    ) {
        let count = table.count();
        displaced.add_all(self.handles.drain(count.min(self.handles.len())..));
        let known = self.handles.len();
        self.handles.resize_to(count, 0.0);
        let positions = columns.clone().unwrap_or_default();
        self.columns.resize_with(positions.len(), Vec::new);
        for (kept, position) in self.columns.iter_mut().zip(positions.clone()) {
            kept.resize_to(count * table.column(position).width, 0);
        }
        for start in (0..count).step_by(BLOCK) {
            let rows = start..count.min(start + BLOCK);
            let mut differs = columns.is_none();
            for (kept, position) in self.columns.iter_mut().zip(positions.clone()) {
                let column = table.column(position).range(start, rows.len());
                let kept = cells(&mut kept[start * column.width..][..column.bytes.len()]);
                if !same(column.bytes, kept) {
                    copy(column.bytes, kept);
                    differs = true;
                }
            }
            let (now, kept) = (&table.handles()[rows.clone()], &mut self.handles[rows.clone()]);
            if columns.is_none() || !same(now, cells(kept)) {
                displaced.add_all(kept.iter().copied().take(known.saturating_sub(start)));
                copy(now, cells(kept));
                differs = true;
            }
            if differs {
                visit(rows);
            }
        }
    }

    pub fn handles(&self) -> &[Handle] {
        &self.handles
    }
}
