//! An entity's *slot* is its index plus one. Slot 0 carries the singletons, so they need no path of
//! their own.

use crate::growth::Grow;
use crate::store::entities::{Handle, INDEX_BITS, handle, index_of};

pub const SINGLETONS: usize = 0;

#[inline]
pub fn slot_of(entity: Handle) -> usize {
    index_of(entity) + 1
}

pub fn generation_of(entity: Handle) -> u32 {
    (entity as i64 >> INDEX_BITS) as u32
}

/// Not for the slot of the singletons.
pub fn handle_at(slot: usize, generation: u32) -> Handle {
    handle(slot - 1, generation as i32)
}

/// A set of numbers below a bound.
#[derive(Default)]
pub struct Bits(pub Vec<u64>);

impl Bits {
    /// Empties it.
    pub fn reset(&mut self, bound: usize) {
        self.0.clear();
        self.0.resize_to(bound.div_ceil(64), 0);
    }

    pub fn assign(&mut self, other: &Self) {
        self.0.clear();
        self.0.add_slice(&other.0);
    }

    /// A number past the bound is passed over.
    #[inline]
    pub fn set(&mut self, number: usize, is_member: bool) {
        if let Some(word) = self.0.get_mut(number / 64) {
            *word = *word & !(1 << (number % 64)) | u64::from(is_member) << (number % 64);
        }
    }

    #[inline]
    pub fn has(&self, number: usize) -> bool {
        self.0.get(number / 64).is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    /// Adds the slots of entities.
    pub fn add_entities(&mut self, entities: &[Handle]) {
        for slot in entities.iter().map(|&entity| slot_of(entity)) {
            if let Some(word) = self.0.get_mut(slot / 64) {
                *word |= 1 << (slot % 64);
            }
        }
    }

    pub fn keep_below(&mut self, end: usize) {
        let mut words = self.0.iter_mut().skip(end / 64);
        words.next().into_iter().for_each(|word| *word &= (1 << (end % 64)) - 1);
        words.for_each(|word| *word = 0);
    }

    pub fn include(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
    }
}

/// The numbers of the bits that are set, ascending.
#[inline]
pub fn members(words: &[u64]) -> impl Iterator<Item = usize> {
    let (mut next, mut word) = (0, 0u64);
    std::iter::from_fn(move || {
        while word == 0 {
            word = *words.get(next)?;
            next += 1;
        }
        let bit = word.trailing_zeros() as usize;
        word &= word - 1;
        Some((next - 1) * 64 + bit)
    })
}
