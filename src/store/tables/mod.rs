//! All of a world's tables.

mod budget;

use std::cell::Cell;

pub use budget::{Budget, Needs};
use hashbrown::HashMap;

use super::memory::{Block, cast};
use super::table::{Reservation, Table, TableId};
use crate::error::Result;
use crate::growth::{Reserve, admit, caught};
use crate::schema::{ComponentId, Registry};

#[derive(Default)]
pub struct Tables {
    list: Vec<Table>,
    by_components: HashMap<Box<[ComponentId]>, TableId>,
    /// Whether any table has ever been exposed.
    pub any_exposed: Cell<bool>,
    /// The components whose values are compared for changes.
    shadowed: Vec<ComponentId>,
    /// Each table's row count, for JavaScript. Rust writes it and never reads it.
    counts: Block,
    /// Tables whose block was replaced since JavaScript last asked.
    replaced: Vec<TableId>,
    /// Moves when a table's block is replaced.
    epoch: u64,
    /// Moves when that happens or a table is made.
    revision: u64,
    /// Moves when tables get new numbers.
    numbering: u64,
    /// Moves when any row comes, goes or changes place.
    moves: Cell<u64>,
}

impl Tables {
    pub fn all(&self) -> &[Table] {
        &self.list
    }

    #[inline]
    pub fn get(&self, id: TableId) -> Option<&Table> {
        self.list.get(id.index())
    }

    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn numbering(&self) -> u64 {
        self.numbering
    }

    pub fn moves(&self) -> u64 {
        self.moves.get()
    }

    pub fn counts(&self) -> &Block {
        &self.counts
    }

    pub fn take_replaced(&mut self) -> Vec<TableId> {
        std::mem::take(&mut self.replaced)
    }

    #[inline]
    pub(super) fn set_count(&self, id: TableId, count: usize) {
        self.list[id.index()].set_count(count);
        self.note_move(id);
        cast(self.counts.bytes())[id.index()].set(count as u32);
    }

    #[inline]
    pub(super) fn note_move(&self, id: TableId) {
        self.moves.update(|moves| moves + 1);
        self.list[id.index()].moved_at.set(self.moves.get());
    }

    pub fn find(&self, components: &[ComponentId]) -> Option<TableId> {
        self.by_components.get(components).copied()
    }

    pub fn holding(&self, component: ComponentId) -> impl Iterator<Item = (TableId, &Table)> {
        (0..).map(TableId).zip(&self.list).filter(move |(_, table)| table.has(component))
    }

    pub(super) fn set_shadowed(&mut self, component: ComponentId, shadowed: bool) -> Result<()> {
        self.shadowed.retain(|&other| other != component);
        let mut holding = self.list.iter_mut().filter(|table| table.has(component));
        if !shadowed {
            holding.for_each(|table| table.stop_shadowing(component));
            return Ok(());
        }
        self.shadowed.push(component);
        let started = holding.try_for_each(|table| table.start_shadowing(component));
        started.or_else(|failure| self.set_shadowed(component, false).and(Err(failure)))
    }

    /// Tells JavaScript that something it reaches through this table, its index, was replaced.
    pub(super) fn note_replaced(&mut self, id: TableId) {
        self.replaced.push(id);
        self.revision += 1;
    }

    pub(super) fn find_or_make(
        &mut self,
        components: &[ComponentId],
        registry: &Registry,
    ) -> Result<TableId> {
        if let Some(id) = self.find(components) {
            return Ok(id);
        }
        let mut table = Table::new(components.into(), registry)?;
        admit(table.bytes_of_description())?;
        caught(|| _ = (self.list.room_for(1), self.by_components.room_for(1)))?;
        for &component in self.shadowed.iter().filter(|it| components.contains(it)) {
            table.start_shadowing(component)?;
        }
        if self.list.len() * size_of::<u32>() == self.counts.len() {
            self.counts = Block::zeroed((self.counts.len() * 4).max(256))?;
            self.publish_counts();
        }
        let id = TableId(self.list.len() as u32);
        self.list.push(table);
        self.by_components.insert(components.into(), id);
        self.revision += 1;
        Ok(id)
    }

    /// Forgets the tables from `count` on, which a refused change made and never filled.
    pub(super) fn unmake_from(&mut self, count: usize) {
        for table in self.list.drain(count..) {
            self.by_components.remove(table.components());
        }
    }

    /// Drops the empty tables and numbers the others anew. The caller mends the entities' slots.
    pub(super) fn drop_empty(&mut self, budget: &mut Budget) {
        let empty = self.list.extract_if(.., |table| table.is_archetype() && table.count() == 0);
        budget.used -= empty.map(|table| table.block().len()).sum::<usize>();
        let numbered = self.list.iter().zip(0..);
        self.by_components.clear();
        self.by_components.extend(numbered.map(|(it, id)| (it.components().into(), TableId(id))));
        self.counts.bytes().iter().for_each(|byte| byte.set(0));
        self.publish_counts();
        self.replaced.clear();
        self.numbering += 1;
        self.epoch += 1;
        self.revision += 1;
    }

    pub(super) fn relocate(&mut self, id: TableId) -> Result<()> {
        let table = &self.list[id.index()];
        self.move_table(id, table.allocate(table.capacity())?);
        Ok(())
    }

    pub(super) fn move_table(&mut self, id: TableId, reservation: Reservation) {
        self.list[id.index()].move_to(reservation);
        self.epoch += 1;
        self.note_replaced(id);
    }

    fn publish_counts(&self) {
        for (cell, table) in cast(self.counts.bytes()).iter().zip(&self.list) {
            cell.set(table.count() as u32);
        }
    }
}
