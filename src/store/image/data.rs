use std::cell::Cell;
use std::ops::Deref;

use crate::growth::{Grow, copy_of};
use crate::schema::{Field, Scalar};
use crate::store::memory::{Bytes, cast, cells_of, with_plain};

/// The values of one column, at any alignment.
pub enum Data<'a> {
    Borrowed(&'a Bytes),
    Owned(Vec<Cell<u8>>),
}

impl Deref for Data<'_> {
    type Target = Bytes;

    fn deref(&self) -> &Bytes {
        match self {
            Self::Borrowed(bytes) => bytes,
            Self::Owned(bytes) => bytes,
        }
    }
}

/// The NaNs that stand for all. The language's own constants promise no bits.
const NAN_32: u32 = 0x7fc0_0000;
const NAN_64: u64 = 0x7ff8_0000_0000_0000;

/// Replaces every value for which `is_odd` holds. Most columns have none, and are not copied.
fn replacing<const WIDTH: usize>(
    data: Data,
    is_odd: impl Fn([u8; WIDTH]) -> bool + Sync,
    mut usual: [u8; WIDTH],
) -> Data {
    // Without an early exit, the search is vectorised.
    let search = |bytes: &[u8]| bytes.as_chunks().0.iter().fold(false, |any, &it| any | is_odd(it));
    if !with_plain(&data, search) {
        return data;
    }
    let (mut owned, usual) = (copy_of(&data), cells_of(&mut usual));
    for value in owned.as_chunks_mut::<WIDTH>().0 {
        if is_odd(value.each_ref().map(Cell::get)) {
            value.clone_from_slice(usual);
        }
    }
    Data::Owned(owned)
}

impl Data<'_> {
    /// With one bit pattern for every NaN and for every true, whatever wrote them.
    pub fn canonical(self, field: &Field) -> Self {
        match field.scalar {
            Scalar::F32 => {
                replacing(self, |it| f32::from_le_bytes(it).is_nan(), NAN_32.to_le_bytes())
            }
            Scalar::F64 => {
                replacing(self, |it| f64::from_le_bytes(it).is_nan(), NAN_64.to_le_bytes())
            }
            Scalar::Bool if field.header == 0 => replacing(self, |[byte]| byte > 1, [1]),
            Scalar::Bool => {
                let owned = copy_of(&self);
                let flags = owned.chunks(field.width()).flat_map(|row| &row[field.header..]);
                flags.for_each(|flag| flag.set(flag.get().min(1)));
                Self::Owned(owned)
            }
            _ => self,
        }
    }

    /// These values, one after another.
    pub fn joined<'part>(parts: impl Iterator<Item = &'part Bytes>) -> Self {
        let mut owned = Vec::new();
        parts.for_each(|part| owned.add_slice(part));
        Self::Owned(owned)
    }

    pub fn value(&self, row: usize, width: usize) -> &Bytes {
        &self[row * width..][..width]
    }

    pub fn handle(&self, row: usize) -> f64 {
        f64::from_le_bytes(cast(self)[row].get())
    }
}
