use std::cell::Cell;

use super::memory::{Block, cast};
use crate::error::Result;

/// The 32-bit words through which Rust and JavaScript share a store's counters.
#[derive(Clone, Copy)]
pub enum Word {
    /// Entity slots that have ever been used.
    Slots,
    SlotCapacity,
    Alive,
    /// Where the oldest free slot stands in the ring.
    FreeHead,
    FreeCount,
    /// No fewer than the runs of the free list, which `Entities::trim` counts.
    FreeRuns,
    /// That of a slot which is used for the first time.
    FirstGeneration,
    /// Words of the journal that wait to be drained.
    JournalLength,
    /// Non-zero while a limit is in reach, so that each change must be drained at once.
    Eager,
    /// Moves when a table is made or a buffer is replaced: JavaScript must look again.
    Layout,
    /// How many tables the block of row counts has room for.
    TableCapacity,
    Tables,
}

const WORDS: usize = Word::Tables as usize + 1;

pub struct Header(Block);

impl Header {
    pub fn new() -> Result<Self> {
        let header = Self(Block::zeroed(WORDS * size_of::<u32>())?);
        header.set(Word::FirstGeneration, 1);
        Ok(header)
    }

    pub fn block(&self) -> &Block {
        &self.0
    }

    #[inline]
    fn cell(&self, word: Word) -> &Cell<u32> {
        &cast(self.0.bytes())[word as usize]
    }

    #[inline]
    pub fn get(&self, word: Word) -> usize {
        self.cell(word).get() as usize
    }

    /// Keeps the low 32 bits.
    #[inline]
    pub fn set(&self, word: Word, value: usize) {
        self.cell(word).set(value as u32);
    }
}
