//! How one field travels whole.

use std::cell::Cell;

use super::coding::{Coding, each_number};
use super::wire::put_varint;
use crate::growth::Grow;
use crate::schema::{Field, Scalar};
use crate::store::Table;
use crate::store::entities::Slots;
use crate::store::memory::Bytes;

/// The length in front of a string or of `bytes`.
const TEXT_HEADER: usize = 2;

#[derive(Clone, Copy)]
pub struct Format {
    pub scalar: Scalar,
    pub coding: Coding,
    /// The bytes of a list's length, and 0 if that is fixed.
    header: usize,
    /// The bytes of each element, if those are strings or `bytes`.
    text_width: Option<usize>,
    /// Whether it is one number.
    pub is_single: bool,
}

impl Format {
    /// `text_width` is only for a list. A string by itself is a list of bytes.
    pub fn new(
        field: &Field,
        step: Option<f64>,
        members: Option<u32>,
        text_width: Option<usize>,
    ) -> Self {
        Self {
            scalar: field.scalar,
            coding: Coding::of(field.scalar, field.holds_entities, step, members),
            header: field.header,
            text_width,
            is_single: !["string", "bytes", "tuple", "array", "buffer"].contains(&&*field.kind),
        }
    }

    pub fn put(&self, value: &Bytes, slots: Slots, out: &mut Vec<u8>) {
        let width = self.text_width.unwrap_or(self.scalar.bytes());
        let elements = put_length(value, self.header, self.scalar, width, out);
        if self.text_width.is_some() {
            for text in elements.chunks_exact(width) {
                let used = put_length(text, TEXT_HEADER, Scalar::U8, 1, out);
                out.add_all(used.iter().map(Cell::get));
            }
        } else if self.coding == Coding::Byte {
            out.add_all(elements.iter().map(Cell::get));
        } else {
            each_number(elements, self.scalar, |_, number| {
                self.coding.put(self.coding.word(number, slots), out)
            });
        }
    }
}

/// Writes the length, unless it is fixed, and returns the elements that are in use.
fn put_length<'a>(
    value: &'a Bytes,
    header: usize,
    scalar: Scalar,
    width: usize,
    out: &mut Vec<u8>,
) -> &'a Bytes {
    let (stored, elements) = value.split_at(header);
    let mut length = 0;
    match stored {
        [] => return elements,
        [low, high] if scalar.bytes() == 1 => length = u16::from_le_bytes([low.get(), high.get()]),
        _ => each_number(stored, scalar, |_, number| length = number as i64 as u16),
    }
    let length = usize::from(length).min(elements.len() / width);
    put_varint(out, length as u64);
    &elements[..length * width]
}

/// Writes every field of one row, in a table of one definition.
pub fn put_row(formats: &[Format], table: &Table, row: usize, slots: Slots, out: &mut Vec<u8>) {
    for (position, format) in formats.iter().enumerate() {
        format.put(table.column(position).value(row), slots, out);
    }
}
