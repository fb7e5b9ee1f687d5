//! The loops that move one column's values, whatever their width.

use bytemuck::Pod;

use super::memory::{Bytes, cast, copy};
use crate::schema::Field;

/// One value for each row, `width` bytes each.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub bytes: &'a Bytes,
    pub width: usize,
}

/// Calls `$body` with `$access` bound to the cheapest way to move values of `$width` bytes.
macro_rules! by_width {
    ($width:expr, |$access:ident| $body:expr) => {{
        use $crate::store::column::{Fixed, Wide};
        match $width {
            4 => {
                let $access = Fixed::<4>;
                $body
            }
            8 => {
                let $access = Fixed::<8>;
                $body
            }
            1 => {
                let $access = Fixed::<1>;
                $body
            }
            2 => {
                let $access = Fixed::<2>;
                $body
            }
            width => {
                let $access = Wide(width);
                $body
            }
        }
    }};
}
pub(crate) use by_width;

pub trait Access: Copy {
    fn width(self) -> usize;

    #[inline(always)]
    fn at(self, bytes: &Bytes, row: usize) -> &Bytes {
        &bytes[row * self.width()..][..self.width()]
    }
}

/// A width that is known when compiling, which turns each copy into one move.
#[derive(Clone, Copy)]
pub struct Fixed<const WIDTH: usize>;

impl<const WIDTH: usize> Access for Fixed<WIDTH> {
    #[inline(always)]
    fn width(self) -> usize {
        WIDTH
    }

    #[inline(always)]
    fn at(self, bytes: &Bytes, row: usize) -> &Bytes {
        &bytes.as_chunks::<WIDTH>().0[row]
    }
}

#[derive(Clone, Copy)]
pub struct Wide(pub usize);

impl Access for Wide {
    #[inline(always)]
    fn width(self) -> usize {
        self.0
    }
}

impl<'a> Column<'a> {
    pub fn range(self, start: usize, count: usize) -> Self {
        Self { bytes: &self.bytes[start * self.width..][..count * self.width], ..self }
    }

    #[inline]
    pub fn value(self, row: usize) -> &'a Bytes {
        self.range(row, 1).bytes
    }

    pub fn fill(self, value: &Bytes) {
        fn repeat<Value: Pod>(bytes: &Bytes, value: &Bytes) {
            let value = cast::<Value>(value)[0].get();
            cast(bytes).iter().for_each(|cell| cell.set(value));
        }
        match self.width {
            4 => repeat::<[u8; 4]>(self.bytes, value),
            8 => repeat::<[u8; 8]>(self.bytes, value),
            2 => repeat::<[u8; 2]>(self.bytes, value),
            1 => repeat::<[u8; 1]>(self.bytes, value),
            width => self.bytes.chunks_exact(width).for_each(|row| copy(&value[..width], row)),
        }
    }

    pub fn fill_with_default(self, field: &Field) {
        Self { width: field.initial.len(), ..self }.fill(&field.initial);
    }

    /// Writes to each of `rows` in turn a value that lies `stride` bytes after the one before.
    pub fn write(self, rows: impl Iterator<Item = usize>, values: &Bytes, stride: usize) {
        by_width!(self.width, |access| {
            for (turn, row) in rows.enumerate() {
                copy(&values[turn * stride..][..access.width()], access.at(self.bytes, row));
            }
        })
    }

    /// Takes out each of `rows` in turn and fills its place with the last of the `count` left.
    /// The values that leave go to `out`, in order.
    pub fn swap_remove(self, rows: &[u32], count: usize, out: Option<Column>) {
        by_width!(self.width, |access| {
            for (turn, &row) in rows.iter().enumerate() {
                let hole = access.at(self.bytes, row as usize);
                if let Some(out) = out {
                    copy(hole, access.at(out.bytes, turn));
                }
                copy(access.at(self.bytes, count - 1 - turn), hole);
            }
        })
    }
}
