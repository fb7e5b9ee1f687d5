//! Some of a table's columns as of the last capture, by which the rows that have changed are found.

use std::cell::Cell;
use std::ops::Range;

use crate::growth::Grow;
use crate::store::Table;
use crate::store::memory::{Bytes, bytes_of, cells_of, copy, same};

/// How many rows are compared at once.
pub const BLOCK: usize = 64;

#[derive(Default)]
pub struct Imprint {
    /// The handles, and then the fields.
    columns: Vec<Vec<u8>>,
}

/// Makes `kept` equal, and gives a bit for each value that was not.
#[inline(always)]
fn update(now: &Bytes, kept: &Bytes, width: usize) -> u64 {
    fn differences<const WIDTH: usize>(now: &Bytes, kept: &Bytes) -> u64 {
        let get = |value: &[Cell<u8>; WIDTH]| value.each_ref().map(Cell::get);
        // A byte for each is vectorised, and one product then gathers eight of them.
        let mut flags = [0u8; BLOCK];
        for ((flag, now), kept) in flags.iter_mut().zip(now.as_chunks().0).zip(kept.as_chunks().0) {
            *flag = u8::from(get(now) != get(kept));
        }
        let gathered =
            |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        flags.as_chunks().0.iter().rfold(0, |bits, eight| bits << 8 | gathered(eight))
    }
    if same(now, kept) {
        return 0;
    }
    let bits = match width {
        1 => differences::<1>(now, kept),
        2 => differences::<2>(now, kept),
        4 => differences::<4>(now, kept),
        8 => differences::<8>(now, kept),
        _ => {
            let values = now.chunks(width).zip(kept.chunks(width)).enumerate();
            values.fold(0, |bits, (row, (now, kept))| bits | u64::from(!same(now, kept)) << row)
        }
    };
    copy(now, kept);
    bits
}

impl Imprint {
    /// Visits each block that differs, with its first row, the rows that do, and those of them that
    /// have another entity or differ in a field that `is_special`.
    pub fn update(
        &mut self,
        table: &Table,
        positions: Range<usize>,
        is_special: &[bool],
        mut visit: impl FnMut(usize, u64, u64),
    ) {
        let handles = (bytes_of(table.handles()), size_of::<f64>(), true);
        let fields = positions.zip(is_special).map(|(at, &is_special)| {
            let column = table.column(at);
            (column.bytes, column.width, is_special)
        });
        let columns: Vec<_> = [handles].into_iter().chain(fields).collect();
        self.columns.resize_with(columns.len(), Vec::new);
        self.columns
            .iter_mut()
            .zip(&columns)
            .for_each(|(kept, it)| kept.resize_to(table.count() * it.1, 0));
        for start in (0..table.count()).step_by(BLOCK) {
            let (mut all, mut special, end) = (0, 0, table.count().min(start + BLOCK));
            for (kept, &(bytes, width, is_special)) in self.columns.iter_mut().zip(&columns) {
                let range = start * width..end * width;
                let rows = update(&bytes[range.clone()], cells_of(&mut kept[range]), width);
                all |= rows;
                special |= if is_special { rows } else { 0 };
            }
            if all != 0 {
                visit(start, all, special);
            }
        }
    }

    /// For a row that the scene has read by itself, and that may change back to what is kept here.
    pub fn forget(&mut self, row: usize) {
        let handle = self.columns.first_mut().and_then(|it| it.as_chunks_mut::<8>().0.get_mut(row));
        handle.into_iter().for_each(|it| *it = [0; 8]);
    }
}
