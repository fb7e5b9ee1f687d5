//! All of a world's tables, and the memory that they may take.

use std::cell::Cell;

use hashbrown::HashMap;

use super::memory::{Block, MAX_BLOCK_BYTES, cast};
use super::table::{FIRST_CAPACITY, Table, TableId};
use crate::error::{Error, Result};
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
        self.moves.update(|moves| moves + 1);
        cast(self.counts.bytes())[id.index()].set(count as u32);
    }

    pub(super) fn find_or_make(
        &mut self,
        components: &[ComponentId],
        registry: &Registry,
    ) -> Result<TableId> {
        if let Some(&id) = self.by_components.get(components) {
            return Ok(id);
        }
        let table = Table::new(components.into(), registry)?;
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

    /// Makes room for more rows in each table, once each, or in none of them.
    pub(super) fn reserve(
        &mut self,
        needs: &[(TableId, usize)],
        budget: &mut Budget,
    ) -> Result<()> {
        let short = needs.iter().filter_map(|&(id, extra)| {
            let table = &self.list[id.index()];
            (table.count() + extra > table.capacity()).then_some((id, table, table.count() + extra))
        });
        // All get what they need before any gets room to spare.
        let mut planned = *budget;
        for (_, table, rows) in short.clone() {
            planned = planned.exchange(table.block().len(), table.bytes_for(rows))?;
        }
        let mut blocks = Vec::new();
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
            blocks.push((id, Block::zeroed(table.bytes_for(capacity))?, capacity));
        }
        *budget = planned;
        for (id, block, capacity) in blocks {
            self.replace_block(id, block, capacity);
        }
        Ok(())
    }

    /// Drops the empty tables and numbers the others anew. The caller mends the entities' slots.
    pub(super) fn drop_empty(&mut self, budget: &mut Budget) {
        let empty = self.list.extract_if(.., |table| table.count() == 0);
        budget.used -= empty.map(|table| table.block().len()).sum::<usize>();
        let numbered = self.list.iter().zip(0..);
        self.by_components =
            numbered.map(|(it, id)| (it.components().into(), TableId(id))).collect();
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
                let block = Block::zeroed(table.bytes_for(rows))?;
                budget.used -= old - block.len();
                self.replace_block(TableId(index as u32), block, rows);
            }
        }
        Ok(())
    }

    fn replace_block(&mut self, id: TableId, block: Block, capacity: usize) {
        self.list[id.index()].move_to(block, capacity);
        self.replaced.push(id);
        self.epoch += 1;
        self.revision += 1;
    }

    fn publish_counts(&self) {
        for (cell, table) in cast(self.counts.bytes()).iter().zip(&self.list) {
            cell.set(table.count() as u32);
        }
    }
}
