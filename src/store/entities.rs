//! Handles and where their rows are. JavaScript allocates and frees in the same memory.
//!
//! ```text
//! | generation table row | generation table row | … | free ring: index index … |
//!   <------------------ capacity slots ------------>   <---- capacity ------->
//! ```
//!
//! A live slot holds its generation, a free one the next generation negated, and one that is unused
//! or has run out of generations zero. `table` and `row` are Rust's, and lag behind `generation`
//! while the journal holds changes.

mod trim;

use std::cell::Cell;

pub use trim::{MAX_LEVEL, SPARE_SLOTS};

use super::header::{Header, Word};
use super::memory::{Block, cast, copy};
use super::table::TableId;
use crate::error::Result;

pub const INDEX_BITS: u32 = 24;
pub const MAX_SLOTS: usize = 1 << INDEX_BITS;
/// Keeps handles below 2^52, where one addition turns them into integers.
pub const MAX_GENERATION: i32 = (1 << 28) - 1;
pub const SLOT_WORDS: usize = 3;
pub const GENERATION: usize = 0;
pub const TABLE: usize = 1;
pub const ROW: usize = 2;

const TWO_52: f64 = (1u64 << 52) as f64;

/// An entity as JavaScript sees it. It may hold anything, NaN included.
pub type Handle = f64;

#[inline]
pub fn handle(index: usize, generation: i32) -> Handle {
    ((i64::from(generation) << INDEX_BITS) | index as i64) as f64
}

#[inline]
pub fn index_of(handle: Handle) -> usize {
    (handle + TWO_52).to_bits() as usize & (MAX_SLOTS - 1)
}

#[derive(Clone, Copy)]
pub struct Slot<'a>(&'a [Cell<i32>; SLOT_WORDS]);

impl Slot<'_> {
    #[inline]
    pub fn generation(self) -> i32 {
        self.0[GENERATION].get()
    }

    #[inline]
    pub fn table(self) -> TableId {
        TableId(self.0[TABLE].get() as u32)
    }

    #[inline]
    pub fn row(self) -> usize {
        self.0[ROW].get() as u32 as usize
    }

    #[inline]
    pub fn set_row(self, row: usize) {
        self.0[ROW].set(row as i32);
    }

    #[inline]
    pub fn place(self, table: TableId, row: usize) {
        self.0[TABLE].set(table.0 as i32);
        self.set_row(row);
    }
}

#[derive(Clone, Copy)]
pub struct Slots<'a>(&'a [[Cell<i32>; SLOT_WORDS]]);

impl<'a> Slots<'a> {
    pub fn words(self) -> &'a [Cell<i32>] {
        self.0.as_flattened()
    }

    pub fn iter(self) -> impl Iterator<Item = Slot<'a>> {
        self.0.iter().map(Slot)
    }

    #[inline]
    pub fn get(self, index: usize) -> Option<Slot<'a>> {
        self.0.get(index).map(Slot)
    }

    /// The live entity that has this index.
    #[inline]
    pub fn handle_at(self, index: usize) -> Option<Handle> {
        let generation = self.get(index)?.generation();
        (generation > 0).then(|| handle(index, generation))
    }

    #[inline]
    pub fn alive(self, entity: Handle) -> Option<Slot<'a>> {
        let index = index_of(entity);
        let slot = self.get(index)?;
        (slot.generation() > 0 && handle(index, slot.generation()) == entity).then_some(slot)
    }
}

#[derive(Default)]
pub struct Entities {
    block: Block,
    capacity: usize,
}

impl Entities {
    pub fn bytes_for(capacity: usize) -> usize {
        capacity * (SLOT_WORDS + 1) * size_of::<i32>()
    }

    pub fn block(&self) -> &Block {
        &self.block
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    #[inline]
    pub fn slots(&self) -> Slots<'_> {
        Slots(&cast::<i32>(self.block.bytes()).as_chunks().0[..self.capacity])
    }

    fn ring(&self) -> &[Cell<u32>] {
        &cast(self.block.bytes())[self.capacity * SLOT_WORDS..]
    }

    /// The free slots, oldest first.
    pub fn free_slots(&self, header: &Header) -> impl Iterator<Item = usize> {
        let (ring, head) = (self.ring(), header.get(Word::FreeHead));
        let count = header.get(Word::FreeCount).min(ring.len());
        (head..head + count).map(move |at| ring[at & (ring.len() - 1)].get() as usize)
    }

    pub fn with_capacity(capacity: usize) -> Result<Self> {
        Ok(Self { block: Block::zeroed(Self::bytes_for(capacity))?, capacity })
    }

    /// Replaces every slot, and leaves none with a row. They fit.
    pub fn load(&self, header: &Header, generations: &[i32], free: &[u32], first: i32) {
        let slots = self.slots().0;
        let used = header.get(Word::Slots).clamp(generations.len(), self.capacity);
        let mut alive = 0;
        for (slot, &generation) in slots.iter().zip(generations) {
            slot[GENERATION].set(generation);
            Slot(slot).place(TableId::NOWHERE, 0);
            alive += usize::from(generation > 0);
        }
        slots[generations.len()..used].iter().for_each(|slot| slot[GENERATION].set(0));
        self.ring().iter().zip(free).for_each(|(cell, &index)| cell.set(index));
        header.set(Word::Slots, generations.len());
        header.set(Word::Alive, alive);
        header.set(Word::FreeHead, 0);
        header.set(Word::FreeCount, free.len());
        header.set(Word::FreeRuns, free.len());
        header.set(Word::FirstGeneration, first as usize);
    }

    /// `capacity` is a power of two that holds the used slots.
    pub fn grow(&mut self, header: &Header, capacity: usize) -> Result<()> {
        let grown = Self::with_capacity(capacity)?;
        let used = header.get(Word::Slots).min(self.capacity);
        copy(self.slots().0[..used].as_flattened(), grown.slots().0[..used].as_flattened());
        for (cell, index) in grown.ring().iter().zip(self.free_slots(header)) {
            cell.set(index as u32);
        }
        header.set(Word::FreeHead, 0);
        *self = grown;
        Ok(())
    }

    /// Fills `out` with new handles, placed in `table` from `row` on. The caller has made room.
    #[inline]
    pub fn allocate(&self, header: &Header, out: &[Cell<Handle>], table: TableId, mut row: usize) {
        let slots = self.slots().0;
        let mut revive = |entity: &Cell<Handle>, index: usize, generation: i32| {
            slots[index][GENERATION].set(generation);
            Slot(&slots[index]).place(table, row);
            entity.set(handle(index, generation));
            row += 1;
        };
        let (reused, fresh) = out.split_at(header.get(Word::FreeCount).min(out.len()));
        for (entity, index) in reused.iter().zip(self.free_slots(header)) {
            revive(entity, index, slots[index][GENERATION].get().wrapping_neg());
        }
        let first = header.get(Word::Slots);
        for (entity, index) in fresh.iter().zip(first..) {
            revive(entity, index, header.get(Word::FirstGeneration) as i32);
        }
        header
            .set(Word::FreeHead, (header.get(Word::FreeHead) + reused.len()) & (self.capacity - 1));
        header.set(Word::FreeCount, header.get(Word::FreeCount) - reused.len());
        header.set(Word::Slots, first + fresh.len());
        header.set(Word::Alive, header.get(Word::Alive) + out.len());
    }

    /// As `allocate` for one, giving its index and its generation.
    #[inline(always)]
    pub fn allocate_without_row(&self, header: &Header) -> (u32, u32) {
        let (slots, free) = (self.slots().0, header.get(Word::FreeCount));
        let (index, generation) = if free > 0 {
            let head = header.get(Word::FreeHead) & (self.capacity - 1);
            let index = self.ring()[head].get() as usize;
            header.set(Word::FreeHead, (head + 1) & (self.capacity - 1));
            header.set(Word::FreeCount, free - 1);
            (index, slots[index][GENERATION].get().wrapping_neg())
        } else {
            let index = header.get(Word::Slots);
            header.set(Word::Slots, index + 1);
            (index, header.get(Word::FirstGeneration) as i32)
        };
        slots[index][GENERATION].set(generation);
        Slot(&slots[index]).place(TableId::NOWHERE, 0);
        header.set(Word::Alive, header.get(Word::Alive) + 1);
        (index as u32, generation as u32)
    }

    /// Whether a handle is neither alive nor spent, so that a later spawn may get it.
    pub fn is_unborn(&self, header: &Header, entity: Handle) -> bool {
        let next = match self.slots().get(index_of(entity)).map_or(0, Slot::generation) {
            0 => header.get(Word::FirstGeneration) as i32,
            free @ ..0 => free.saturating_neg(),
            live => live.saturating_add(1),
        };
        handle(index_of(entity), next) <= entity
    }

    /// Ends the life of those that are alive. Their rows are the caller's to remove.
    pub fn release(&self, header: &Header, entities: impl Iterator<Item = Handle>) {
        let (slots, ring) = (self.slots(), self.ring());
        let head = header.get(Word::FreeHead);
        let (mut free, mut released) = (header.get(Word::FreeCount), 0);
        for entity in entities {
            let Some(slot) = slots.alive(entity) else {
                continue;
            };
            released += 1;
            if slot.generation() >= MAX_GENERATION {
                slot.0[GENERATION].set(0);
                continue;
            }
            slot.0[GENERATION].set(-(slot.generation() + 1));
            ring[(head + free) & (ring.len() - 1)].set(index_of(entity) as u32);
            free += 1;
        }
        header.set(Word::FreeCount, free);
        header.set(Word::FreeRuns, free.min(header.get(Word::FreeRuns) + released));
        header.set(Word::Alive, header.get(Word::Alive).saturating_sub(released));
    }
}
