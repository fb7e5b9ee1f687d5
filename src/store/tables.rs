//! All of a world's tables, and the memory that they may take.

use std::cell::Cell;

use hashbrown::HashMap;

use super::memory::{Block, MAX_BLOCK_BYTES, cast};
use super::table::{FIRST_CAPACITY, Room, Table, TableId};
use crate::error::{Error, Result};
use crate::growth::{Reserve, admit, caught};
use crate::schema::{ComponentId, Registry};

/// The bytes of tables and entity slots, against `maxBytes`.
#[derive(Clone, Copy)]
pub struct Budget {
    pub used: usize,
    pub limit: usize,
}

impl Budget {
    /// The budget after a block of `old` bytes gave way to one of `new`.
    pub fn exchange(self, old: usize, new: usize) -> Result<Self> {
        let requested = self.used - old + new;
        if new > MAX_BLOCK_BYTES {
            return Err(Error::TableLimit { requested: new, limit: MAX_BLOCK_BYTES });
        }
        if requested > self.limit {
            return Err(Error::ByteLimit { requested, limit: self.limit });
        }
        Ok(Self { used: requested, ..self })
    }
}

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
        started.or_else(|refusal| self.set_shadowed(component, false).and(Err(refusal)))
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

    /// Makes room for more rows in all of the tables, or in none. A table may be listed many times.
    pub(super) fn reserve(
        &mut self,
        mut needs: Vec<(TableId, usize)>,
        budget: &mut Budget,
    ) -> Result<()> {
        needs.sort_unstable();
        needs.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
            next.0 == kept.0
        });
        let short = needs.iter().filter_map(|&(id, extra)| {
            let table = &self.list[id.index()];
            (table.count() + extra > table.capacity()).then_some((id, table, table.count() + extra))
        });
        // All get what they need before any gets room to spare.
        let mut planned = *budget;
        for (_, table, rows) in short.clone() {
            planned = planned.exchange(table.block().len(), table.bytes_for(rows))?;
        }
        let mut rooms = Vec::new();
        for (id, table, rows) in short {
            let mut capacity = table.capacity().max(FIRST_CAPACITY);
            while capacity < rows {
                capacity *= 2;
            }
            planned = loop {
                match planned.exchange(table.bytes_for(rows), table.bytes_for(capacity)) {
                    Ok(fits) => break fits,
                    Err(_) => capacity = rows.midpoint(capacity),
                }
            };
            rooms.push((id, table.allocate(capacity)?));
        }
        *budget = planned;
        for (id, room) in rooms {
            self.move_table(id, room);
        }
        Ok(())
    }

    /// Allocates what the tables need to hold these many rows in place of their own. Those that are
    /// large enough stay as they are, unless the budget only allows every table its exact size.
    pub(super) fn rooms_for(
        &self,
        rows: &[usize],
        budget: &mut Budget,
    ) -> Result<Vec<(TableId, Room)>> {
        let tables = || self.list.iter().zip(rows.iter().copied());
        let besides = budget.used - self.list.iter().map(|it| it.block().len()).sum::<usize>();
        let cost = |capacities: &[usize]| {
            let mut sizes = self.list.iter().zip(capacities).map(|(it, &rows)| it.bytes_for(rows));
            sizes.try_fold(Budget { used: besides, ..*budget }, |sum, size| sum.exchange(0, size))
        };
        let roomy = tables().map(|(table, rows)| match rows <= table.capacity() {
            true => table.capacity(),
            false => rows.next_power_of_two().max(FIRST_CAPACITY),
        });
        let roomy: Vec<_> = roomy.collect();
        let capacities = if cost(&roomy).is_ok() { &roomy } else { rows };
        *budget = cost(capacities)?;
        let resized = (0..).zip(self.list.iter().zip(capacities));
        let resized = resized.filter(|(_, (table, capacity))| table.capacity() != **capacity);
        resized.map(|(id, (table, &rows))| Ok((TableId(id), table.allocate(rows)?))).collect()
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

    pub(super) fn shrink(&mut self, budget: &mut Budget) -> Result<()> {
        for index in 0..self.list.len() {
            let table = &self.list[index];
            let (old, rows) = (table.block().len(), table.count());
            if table.bytes_for(rows) < old {
                let room = table.allocate(rows)?;
                budget.used -= old - table.bytes_for(rows);
                self.move_table(TableId(index as u32), room);
            }
        }
        Ok(())
    }

    pub(super) fn relocate(&mut self, id: TableId) -> Result<()> {
        let table = &self.list[id.index()];
        self.move_table(id, table.allocate(table.capacity())?);
        Ok(())
    }

    pub(super) fn move_table(&mut self, id: TableId, room: Room) {
        self.list[id.index()].move_to(room);
        self.epoch += 1;
        self.note_replaced(id);
    }

    fn publish_counts(&self) {
        for (cell, table) in cast(self.counts.bytes()).iter().zip(&self.list) {
            cell.set(table.count() as u32);
        }
    }
}
