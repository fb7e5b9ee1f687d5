//! What always holds once the journal is drained. The property tests ask after every call.

use std::cell::Cell;

use super::Store;
use super::entities::index_of;
use super::header::Word;
use super::memory::cast;
use super::table::TableId;
use crate::growth::zeroed;

impl Store {
    /// Panics at the first thing that is wrong. Not for use during an iteration, whose spawns have no row.
    pub fn check_invariants(&self) {
        let slots = self.entities.slots();
        let counts: &[Cell<u32>] = cast(self.tables.counts().bytes());
        let (mut rows, mut bytes) = (0, self.entities.block().len());
        for (id, table) in self.tables.all().iter().enumerate() {
            assert_eq!(counts[id].get() as usize, table.count(), "a table's published count");
            assert!(table.components().is_sorted(), "a table's components are out of order");
            bytes += table.block().len();
            if !table.is_archetype() {
                continue;
            }
            for (row, entity) in table.handles()[..table.count()].iter().enumerate() {
                let slot = slots.alive(entity.get()).expect("a row holds a dead entity");
                let place = (slot.table().index(), slot.row());
                assert_eq!(place, (id, row), "the place of slot {}", index_of(entity.get()));
            }
            rows += table.count();
        }
        self.sets.check_invariants(&self.tables, slots);
        assert_eq!(rows, self.header.get(Word::Alive), "rows against live entities");
        assert_eq!(bytes, self.budget.used + self.budget.transient, "blocks against the budget");
        let most = self.budget.used.max(self.budget.transient + self.budget.exempt);
        assert!(most <= self.budget.limit, "the budget is overdrawn");

        let mut is_free = zeroed::<bool>(self.used_slots());
        for index in self.entities.free_slots(&self.header) {
            assert!(!std::mem::replace(&mut is_free[index], true), "slot {index} is free twice");
        }
        for (index, is_free) in is_free.into_iter().enumerate() {
            let slot = slots.get(index).expect("a used slot is past the capacity");
            assert_eq!(is_free, slot.generation() < 0, "whether slot {index} is free");
            let has_row = slot.table() != TableId::NOWHERE;
            assert_eq!(has_row, slot.generation() > 0, "whether slot {index} has a row");
        }
    }
}
