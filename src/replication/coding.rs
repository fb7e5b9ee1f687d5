//! How one number travels. It is first made a *word*, so that equal on the wire is equal here.

use super::wire::{put_varint, zigzag};
use crate::growth::Grow;
use crate::schema::Scalar;
use crate::store::entities::Slots;
use crate::store::memory::{Bytes, cast};

/// A value of more steps travels as a double, whose bits, as a word, are further from 0 than this.
const MAX_STEPS: i64 = 1 << 50;
/// Adding it rounds a smaller number to a whole one.
const ROUNDER: f64 = (3u64 << 51) as f64;
const NAN_32: i64 = 0x7fc0_0000;
const NAN_64: i64 = 0x7ff8 << 48;

#[derive(Clone, Copy, PartialEq)]
pub enum Coding {
    Bool,
    Byte,
    /// Of an enum with this many members.
    Member(u32),
    Integer,
    Single,
    Double,
    Quantised(f64),
    Reference,
}

impl Coding {
    pub fn of(
        scalar: Scalar,
        holds_entities: bool,
        step: Option<f64>,
        members: Option<u32>,
    ) -> Self {
        if let Some(members) = members {
            return Self::Member(members);
        }
        match (scalar, step) {
            _ if holds_entities => Self::Reference,
            (Scalar::F32 | Scalar::F64, Some(step)) => Self::Quantised(step),
            (Scalar::F32, _) => Self::Single,
            (Scalar::F64, _) => Self::Double,
            (Scalar::Bool, _) => Self::Bool,
            (Scalar::U8, _) => Self::Byte,
            _ => Self::Integer,
        }
    }

    #[inline(always)]
    pub fn word(self, value: f64, slots: Slots) -> i64 {
        let double = || if value.is_nan() { NAN_64 } else { value.to_bits() as i64 };
        match self {
            Self::Bool => (value != 0.0).into(),
            // A raw column can hold a number that is no member, and a client would refuse the packet.
            Self::Member(members) if value >= members.into() => 0,
            Self::Byte | Self::Member(_) | Self::Integer => value as i64,
            Self::Single if value.is_nan() => NAN_32,
            Self::Single => (value as f32).to_bits().into(),
            Self::Double => double(),
            Self::Quantised(step) => match value / step + ROUNDER - ROUNDER {
                steps if steps.abs() < MAX_STEPS as f64 => steps as i64,
                _ => double(),
            },
            Self::Reference => slots.alive(value).map_or(0, |_| value as i64),
        }
    }

    #[inline]
    pub fn put(self, word: i64, out: &mut Vec<u8>) {
        match self {
            Self::Bool | Self::Byte => out.add(word as u8),
            Self::Integer => put_varint(out, zigzag(word)),
            Self::Single => out.add_slice(&(word as u32).to_le_bytes()),
            Self::Double => out.add_slice(&word.to_le_bytes()),
            Self::Quantised(_) if is_steps(word) => put_varint(out, zigzag(word) + 1),
            Self::Quantised(_) => {
                out.add(0);
                out.add_slice(&word.to_le_bytes());
            }
            Self::Member(_) | Self::Reference => put_varint(out, word as u64),
        }
    }

    /// A client cannot tell the bits of its NaN, nor the steps of a value that came as a double.
    #[inline]
    pub fn has_difference(self, before: i64, now: i64) -> bool {
        match self {
            Self::Single => before != NAN_32,
            Self::Quantised(_) => is_steps(before) && is_steps(now),
            _ => true,
        }
    }

    #[inline]
    pub fn put_difference(self, before: i64, now: i64, out: &mut Vec<u8>) {
        match self {
            Self::Integer | Self::Quantised(_) => put_varint(out, zigzag(now - before)),
            Self::Single => put_varint(out, zigzag(((now - before) as i32).into())),
            _ => self.put(now, out),
        }
    }
}

fn is_steps(word: i64) -> bool {
    word.unsigned_abs() < MAX_STEPS as u64
}

/// Visits the numbers in a column, or in a part of one, with their places.
#[inline(always)]
pub fn each_number(bytes: &Bytes, scalar: Scalar, visit: impl FnMut(usize, f64)) {
    #[inline(always)]
    fn each<T: bytemuck::Pod + Into<f64>>(bytes: &Bytes, mut visit: impl FnMut(usize, f64)) {
        for (place, cell) in cast::<T>(bytes).iter().enumerate() {
            visit(place, cell.get().into());
        }
    }
    match scalar {
        Scalar::F32 => each::<f32>(bytes, visit),
        Scalar::F64 => each::<f64>(bytes, visit),
        Scalar::I8 => each::<i8>(bytes, visit),
        Scalar::I16 => each::<i16>(bytes, visit),
        Scalar::I32 => each::<i32>(bytes, visit),
        Scalar::U8 | Scalar::Bool => each::<u8>(bytes, visit),
        Scalar::U16 => each::<u16>(bytes, visit),
        Scalar::U32 => each::<u32>(bytes, visit),
    }
}
