//! How one field travels: as words, which are guessed from their last values, or whole, as a blob.

use std::cell::Cell;

use super::blob::Blobs;
use super::wire::{put_varint, zigzag};
use crate::growth::Grow;
use crate::schema::{Field, Scalar};
use crate::store::Table;
use crate::store::entities::Handle;
use crate::store::memory::Bytes;

/// The length in front of a string or of `bytes`.
const TEXT_HEADER: usize = 2;
/// A tuple or a buffer of more numbers is a blob.
const MAX_WORD_CELLS: usize = 16;
/// In a blob, a value of more steps travels as a double.
const MAX_STEPS: f64 = (1u64 << 50) as f64;
/// Adding it rounds a smaller number to a whole one.
const ROUNDER: f64 = (3u64 << 51) as f64;
const NAN_32: u32 = 0x7fc0_0000;
const NAN_64: u64 = 0x7ff8 << 48;

#[derive(Clone, Copy, PartialEq)]
pub enum Coding {
    /// Of a boolean, or an enum with this many members.
    Member(u32),
    Integer,
    Single,
    Double,
    Quantised(f64),
    Reference,
}

#[derive(Clone, Copy)]
pub struct Format {
    pub scalar: Scalar,
    pub coding: Coding,
    /// The bytes of a list's length, and 0 if that is fixed.
    header: usize,
    /// The bytes of each element, if those are strings or `bytes`.
    text_width: Option<usize>,
    /// How many numbers it has, if it travels as words.
    pub cells: Option<usize>,
}

#[inline(always)]
pub fn number_at(bytes: &Bytes, scalar: Scalar, cell: usize) -> f64 {
    macro_rules! read {
        ($type:ty) => {
            <$type>::from_le_bytes(bytes.as_chunks().0[cell].each_ref().map(Cell::get)).into()
        };
    }
    match scalar {
        Scalar::F32 => read!(f32),
        Scalar::F64 => read!(f64),
        Scalar::I8 => read!(i8),
        Scalar::I16 => read!(i16),
        Scalar::I32 => read!(i32),
        Scalar::U8 => read!(u8),
        Scalar::Bool => (bytes[cell].get() != 0).into(),
        Scalar::U16 => read!(u16),
        Scalar::U32 => read!(u32),
    }
}

#[inline(always)]
pub fn single_bits(number: f64) -> u32 {
    if number.is_nan() { NAN_32 } else { (number as f32).to_bits() }
}

#[inline(always)]
pub fn double_bits(number: f64) -> u64 {
    if number.is_nan() { NAN_64 } else { number.to_bits() }
}

/// A raw column can hold a number that is no member, and a client would refuse the packet.
#[inline(always)]
pub fn member(number: f64, members: u32) -> u32 {
    if number < members.into() { number as u32 } else { 0 }
}

/// None for too many.
#[inline(always)]
pub fn steps_as_word(number: f64, step: f64) -> Option<u32> {
    let steps = number / step;
    (steps.abs() < i32::MAX.into()).then(|| (steps + ROUNDER).to_bits() as u32)
}

impl Format {
    /// `text_width` is only for a list. A string by itself is a list of bytes.
    pub fn new(
        field: &Field,
        step: Option<f64>,
        members: Option<u32>,
        text_width: Option<usize>,
    ) -> Self {
        let &Field { scalar, header, holds_entities, .. } = field;
        let coding = match (scalar, members, step) {
            (_, Some(members), _) => Coding::Member(members),
            _ if holds_entities => Coding::Reference,
            (Scalar::F32 | Scalar::F64, _, Some(step)) => Coding::Quantised(step),
            (Scalar::F32, ..) => Coding::Single,
            (Scalar::F64, ..) => Coding::Double,
            (Scalar::Bool, ..) => Coding::Member(2),
            _ => Coding::Integer,
        };
        let is_numbers = header == 0 && text_width.is_none() && !holds_entities;
        let cells =
            Some(field.width() / scalar.bytes()).filter(|&it| is_numbers && it <= MAX_WORD_CELLS);
        Self { scalar, coding, header, text_width, cells }
    }

    /// The same without its step.
    pub fn exact(self) -> Self {
        match (self.coding, self.scalar) {
            (Coding::Quantised(_), Scalar::F32) => Self { coding: Coding::Single, ..self },
            (Coding::Quantised(_), _) => Self { coding: Coding::Double, ..self },
            _ => self,
        }
    }

    /// Writes it whole.
    pub fn put(&self, value: &Bytes, out: &mut Blobs) {
        let width = self.text_width.unwrap_or(self.scalar.bytes());
        let elements = put_length(value, self.header, self.scalar, width, &mut out.bytes);
        if self.text_width.is_some() {
            for text in elements.chunks_exact(width) {
                let used = put_length(text, TEXT_HEADER, Scalar::U8, 1, &mut out.bytes);
                out.bytes.add_all(used.iter().map(Cell::get));
            }
        } else if (self.scalar, self.coding) == (Scalar::U8, Coding::Integer) {
            out.bytes.add_all(elements.iter().map(Cell::get));
        } else {
            (0..elements.len() / width)
                .for_each(|it| self.put_number(number_at(elements, self.scalar, it), out));
        }
    }

    fn put_number(&self, number: f64, out: &mut Blobs) {
        let bytes = &mut out.bytes;
        match self.coding {
            Coding::Member(members) => put_varint(bytes, member(number, members).into()),
            Coding::Integer => put_varint(bytes, zigzag(number as i64)),
            Coding::Single => bytes.add_slice(&single_bits(number).to_le_bytes()),
            Coding::Double => bytes.add_slice(&double_bits(number).to_le_bytes()),
            Coding::Quantised(step) => match number / step + ROUNDER - ROUNDER {
                steps if steps.abs() < MAX_STEPS => put_varint(bytes, zigzag(steps as i64) + 1),
                _ => {
                    bytes.add(0);
                    bytes.add_slice(&double_bits(number).to_le_bytes());
                }
            },
            Coding::Reference => out.put_reference(number as Handle),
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
    let length = match stored {
        [] => return elements,
        [low, high] if scalar.bytes() == 1 => u16::from_le_bytes([low.get(), high.get()]),
        _ => number_at(stored, scalar, 0) as i64 as u16,
    };
    let length = usize::from(length).min(elements.len() / width);
    put_varint(out, length as u64);
    &elements[..length * width]
}

/// Writes every field of one row whole, in a table of one definition.
pub fn put_row(formats: &[Format], table: &Table, row: usize, out: &mut Blobs) {
    for (position, format) in formats.iter().enumerate() {
        format.put(table.column(position).value(row), out);
    }
}
