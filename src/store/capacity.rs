//! Room for rows and entity slots, within `maxBytes`.
//!
//! A change is refused only if the contents would not fit at their least size, so neither spare room
//! nor the past has a say. While the blocks are within the limit, what fits in them needs no check.

use super::entities::Entities;
use super::header::Word;
use super::table::TableId;
use super::tables::{Budget, Needs};
use super::{FIRST_SLOTS, MAX_SLOTS, Store};
use crate::error::{Error, Result};

/// The least capacity for so many slots.
pub fn slot_capacity(slots: usize) -> usize {
    if slots == 0 { 0 } else { slots.next_power_of_two().max(FIRST_SLOTS) }
}

impl Store {
    /// Makes sure that `count` more entities can have a slot. An iteration may be under way, so no table
    /// gives back its spare room: the budget is overdrawn instead, until the first of them gets a row.
    pub fn reserve_entities(&mut self, count: usize) -> Result<()> {
        self.drain()?;
        let slots = self.slots_with(count)?;
        if slots > self.entities.capacity() {
            if self.budget_with(slots, &Needs::default()).is_err() {
                self.least_budget(slots, &self.promised)?;
            }
            self.resize_entities(slot_capacity(slots))?;
            self.publish();
        }
        Ok(())
    }

    /// The slots that are used once `count` more entities have one.
    pub(super) fn slots_with(&self, count: usize) -> Result<usize> {
        let requested = self.header.get(Word::Alive) + count;
        if requested > self.max_entities {
            return Err(Error::EntityLimit { requested, limit: self.max_entities });
        }
        let slots = self.used_slots() + count.saturating_sub(self.header.get(Word::FreeCount));
        if slots > MAX_SLOTS {
            return Err(Error::EntityLimit { requested: slots, limit: MAX_SLOTS });
        }
        Ok(slots)
    }

    /// Makes room for so many slots and for more rows, or for none of it. Any table may move.
    pub(super) fn make_room(&mut self, slots: usize, needs: &Needs) -> Result<()> {
        let slots = slots.max(self.used_slots());
        if self.budget_with(slots, needs).is_err() {
            let outcome = self.give_back(slots, needs);
            if outcome.is_err() && self.budget.is_overdrawn() {
                self.give_back(self.used_slots(), &Needs::default())?;
            }
            outcome?;
        }
        if slots > self.entities.capacity() {
            self.resize_entities(slot_capacity(slots))?;
        }
        self.tables.grow(needs, &mut self.budget)
    }

    /// If all blocks that are large enough stay as they are.
    fn budget_with(&self, slots: usize, needs: &Needs) -> Result<Budget> {
        let capacity = slot_capacity(slots).max(self.entities.capacity());
        let budget = self
            .budget
            .exchange_slots(self.entities.block().len(), Entities::bytes_for(capacity))?;
        self.tables.grown_budget(needs, budget)
    }

    fn least_budget(&self, slots: usize, needs: &Needs) -> Result<Budget> {
        let bytes = Entities::bytes_for(slot_capacity(slots));
        self.tables.least_budget(needs, Budget { used: bytes, transient: 0, ..self.budget })
    }

    fn give_back(&mut self, slots: usize, needs: &Needs) -> Result<()> {
        let least = self.least_budget(slots, needs)?;
        if slot_capacity(slots) < self.entities.capacity() {
            self.resize_entities(slot_capacity(slots))?;
            // JavaScript counts a new slot as used only once its spawn has been applied.
            let awaited = self.entities.slots().iter().take(slots).skip(self.used_slots());
            awaited.for_each(|slot| slot.place(TableId::NOWHERE, 0));
        }
        self.tables.trim(needs, least, &mut self.budget)
    }

    fn resize_entities(&mut self, capacity: usize) -> Result<()> {
        let old = self.entities.block().len();
        self.entities.grow(&self.header, capacity)?;
        self.budget.used = self.budget.used - old + self.entities.block().len();
        Ok(())
    }
}
