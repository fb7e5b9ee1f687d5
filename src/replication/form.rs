//! How one part lies among an entity's words: its numbers, and then two for each blob.
//!
//! Part `n` has the forms `2n` and, without its steps, `2n + 1`.

use super::blob::{Blobs, digest};
use super::config::{Audiences, PartConfig};
use super::format::{
    Coding, Format, double_bits, member, number_at, put_row, single_bits, steps_as_word,
};
use crate::growth::Grow;
use crate::schema::{ComponentId, Scalar, Storage};
use crate::store::memory::Bytes;
use crate::store::sets::Set;
use crate::store::{Store, Table};

pub const BLOB_WORDS: usize = 2;

pub struct Form {
    pub component: ComponentId,
    pub listed: usize,
    pub audience: Audiences,
    pub is_predicted: bool,
    pub storage: Storage,
    pub formats: Vec<Format>,
    /// For each word of numbers, whether it is bits of a float.
    pub are_bits: Vec<bool>,
    pub blobs: usize,
}

/// One of a field's `cells`, for `put_numbers`.
#[inline(always)]
fn put_cell(
    (bytes, cells, cell): (&Bytes, usize, usize),
    scalar: Scalar,
    coding: Coding,
    places: &[(u32, u32)],
    (out, first): (&mut [u32], usize),
) -> u64 {
    let mut misfits = 0;
    for (place, &(row, at)) in places.iter().enumerate() {
        let (number, at) =
            (number_at(bytes, scalar, row as usize * cells + cell), first + at as usize);
        out[at] = match coding {
            Coding::Quantised(step) => steps_as_word(number, step).unwrap_or_else(|| {
                misfits |= 1 << place;
                0
            }),
            Coding::Single => single_bits(number),
            Coding::Double => {
                out[at + 1] = (double_bits(number) >> u32::BITS) as u32;
                double_bits(number) as u32
            }
            Coding::Member(members) => member(number, members),
            Coding::Integer | Coding::Reference => number as i64 as u32,
        };
    }
    misfits
}

impl Form {
    pub fn new(part: &PartConfig, storage: Storage, is_exact: bool) -> Self {
        let &PartConfig { component, listed, audience, is_predicted, ref formats } = part;
        let formats: Vec<_> =
            formats.iter().map(|&it| if is_exact { it.exact() } else { it }).collect();
        let words_of = |format: &Format| {
            let count =
                format.cells.unwrap_or(0) * if format.coding == Coding::Double { 2 } else { 1 };
            std::iter::repeat_n(matches!(format.coding, Coding::Single | Coding::Double), count)
        };
        let (are_bits, blobs) = match storage {
            Storage::Relation { .. } => (Vec::new(), 1),
            _ => (
                formats.iter().flat_map(words_of).collect(),
                formats.iter().filter(|it| it.cells.is_none()).count(),
            ),
        };
        Self { component, listed, audience, is_predicted, storage, formats, are_bits, blobs }
    }

    pub fn is_relation(&self) -> bool {
        matches!(self.storage, Storage::Relation { .. })
    }

    pub fn numbers(&self) -> usize {
        self.are_bits.len()
    }

    pub fn words(&self) -> usize {
        self.numbers() + BLOB_WORDS * self.blobs
    }

    /// `column` gives each field's, and `places` has rows, each with where its words start in `out`.
    /// Gives a bit for each place with a value of too many steps, which needs the other form.
    #[inline(always)]
    pub fn put_numbers<'a>(
        &self,
        column: impl Fn(usize) -> &'a Bytes,
        places: &[(u32, u32)],
        out: &mut [u32],
    ) -> u64 {
        let (mut first, mut misfits) = (0, 0);
        for (field, &Format { scalar, coding, cells, .. }) in self.formats.iter().enumerate() {
            let (bytes, cells) = (column(field), cells.unwrap_or(0));
            for cell in 0..cells {
                let source = (bytes, cells, cell);
                // The usual ones get loops of their own.
                misfits |= match (scalar, coding) {
                    (Scalar::F32, Coding::Quantised(_)) => {
                        put_cell(source, Scalar::F32, coding, places, (out, first))
                    }
                    (Scalar::F32, Coding::Single) => {
                        put_cell(source, Scalar::F32, Coding::Single, places, (out, first))
                    }
                    _ => put_cell(source, scalar, coding, places, (out, first)),
                };
                first += if coding == Coding::Double { 2 } else { 1 };
            }
        }
        misfits
    }

    /// Appends all of a row whose first field is at this position, or nothing if it does not fit.
    pub fn append(
        &self,
        (table, first, row): (&Table, usize, usize),
        words: &mut Vec<u32>,
        blobs: &mut Blobs,
    ) -> bool {
        let start = words.len();
        words.resize_to(start + self.numbers(), 0);
        let column = |field| table.column(first + field).bytes;
        if self.put_numbers(column, &[(row as u32, 0)], &mut words[start..]) != 0 {
            words.truncate(start);
            return false;
        }
        for (position, format) in (first..).zip(&self.formats).filter(|it| it.1.cells.is_none()) {
            format.put(table.column(position).value(row), blobs);
            words.add_slice(&digest(blobs.close()));
        }
        true
    }

    /// All the pairs of the source that has this index.
    pub fn append_pairs(
        &self,
        store: &Store,
        set: &Set,
        index: usize,
        words: &mut Vec<u32>,
        blobs: &mut Blobs,
    ) {
        let table = &store.tables().all()[set.table.index()];
        for row in set.rows(index) {
            let Some(target) = set.target_at(row) else { continue };
            blobs.put_pair(target, |blobs| put_row(&self.formats, table, row, blobs));
        }
        blobs.bytes.add(0);
        words.add_slice(&digest(blobs.close()));
    }
}
