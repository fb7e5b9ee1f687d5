//! One structural change, as JavaScript writes it, in 32-bit words.
//!
//! ```text
//! | length << 8 | op |  index  | generation |  item  |  item  | …
//!
//! item:  | component |            it is added or removed
//!        | field | value … |      the value's bytes, padded to whole words
//!
//! | index << 8 | REPEAT | generation |      the record before, for another entity
//! ```
//!
//! A pair is its relation, then its target as the value of the relation's last field.

use std::cell::Cell;

use super::entities::{Handle, MAX_SLOTS, handle};
use crate::error::{Error, Result};

pub const OP_BITS: u32 = 8;
pub const HEAD_WORDS: usize = 3;
pub const REPEAT: u32 = (1 << OP_BITS) - 1;
pub const REPEAT_WORDS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Spawn,
    Despawn,
    Add,
    Remove,
    /// An event. It has no entity.
    Emit,
}

impl TryFrom<u32> for Op {
    type Error = Error;

    fn try_from(number: u32) -> Result<Self> {
        [Self::Spawn, Self::Despawn, Self::Add, Self::Remove, Self::Emit]
            .get(number as usize)
            .copied()
            .ok_or(Error::Corrupt("an unknown operation"))
    }
}

pub type Words = [Cell<u32>];

/// The entity of the repeat that stands `turn` repeats into `words`, if that is one.
#[inline(always)]
pub fn repeated_at(turn: usize, words: &Words) -> Option<Handle> {
    let [head, generation] = words.as_chunks::<REPEAT_WORDS>().0.get(turn)?;
    let is_repeat = head.get() & REPEAT == REPEAT;
    is_repeat.then(|| handle((head.get() >> OP_BITS) as usize, generation.get() as i32))
}

#[derive(Clone, Copy)]
pub struct Record<'a>(&'a Words);

impl<'a> Record<'a> {
    /// The record at the start of `words`.
    #[inline]
    pub fn first(words: &'a Words) -> Result<Self> {
        let length = words.first().map_or(0, |head| (head.get() >> OP_BITS) as usize);
        let record = words.get(..length).filter(|_| length >= HEAD_WORDS);
        record.map(Self).ok_or(Error::Corrupt("a record of the wrong length"))
    }

    /// The record that stands `turn` of this one's lengths into `words`, if it differs from this one
    /// only in entity and values. `item_offsets` is where this one's items start.
    #[inline(always)]
    pub fn like_at(self, turn: usize, words: &'a Words, item_offsets: &[u32]) -> Option<Self> {
        let other = words.get(turn * self.len()..)?.get(..self.len())?;
        let same = |at: usize| other[at] == self.0[at];
        let is_like = same(0) && item_offsets.iter().all(|&at| same(HEAD_WORDS + at as usize));
        is_like.then_some(Self(other))
    }

    pub fn len(self) -> usize {
        self.0.len()
    }

    pub fn op(self) -> Result<Op> {
        Op::try_from(self.0[0].get() & ((1 << OP_BITS) - 1))
    }

    #[inline]
    pub fn entity(self) -> Handle {
        handle(self.0[1].get() as usize % MAX_SLOTS, self.0[2].get() as i32)
    }

    pub fn items(self) -> &'a Words {
        &self.0[HEAD_WORDS..]
    }
}
