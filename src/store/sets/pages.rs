//! A map from entity indexes to rows that JavaScript reads in place. It takes memory only for the
//! pages of indexes that have been used.
//!
//! ```text
//! | n | page number + 1, or 0 × n | row + 1, or 0 × PAGE | row + 1, or 0 × PAGE | …
//! ```

use std::cell::Cell;

use crate::error::Result;
use crate::store::memory::{Block, cast, copy};

pub const PAGE_BITS: u32 = 8;
const PAGE: usize = 1 << PAGE_BITS;

#[derive(Default)]
pub struct Pages {
    block: Block,
    directory: usize,
    used: usize,
}

impl Pages {
    pub fn block(&self) -> &Block {
        &self.block
    }

    fn words(&self) -> &[Cell<u32>] {
        cast(self.block.bytes())
    }

    /// The directory, and the pages.
    #[inline]
    pub fn parts(&self) -> (&[Cell<u32>], &[Cell<u32>]) {
        self.words().get(1..).unwrap_or_default().split_at(self.directory)
    }

    #[inline]
    fn cell(&self, index: usize) -> Option<&Cell<u32>> {
        let (directory, pages) = self.parts();
        let page = directory.get(index / PAGE)?.get().checked_sub(1)?;
        pages.get(page as usize * PAGE + index % PAGE)
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<usize> {
        Some(self.cell(index)?.get().checked_sub(1)? as usize)
    }

    /// The index must have been given to `reserve`.
    #[inline]
    pub fn set(&self, index: usize, row: Option<usize>) {
        if let Some(cell) = self.cell(index) {
            cell.set(row.map_or(0, |row| row as u32 + 1));
        }
    }

    /// Makes the index's page. Returns whether the block was replaced for it.
    pub fn reserve(&mut self, index: usize) -> Result<bool> {
        if self.cell(index).is_some() {
            return Ok(false);
        }
        let directory = self.directory.max((index / PAGE + 1).next_power_of_two());
        let words = 1 + directory + (self.used + 1).next_power_of_two() * PAGE;
        let grows = words > self.words().len() || directory > self.directory;
        if grows {
            let block = Block::zeroed(words * size_of::<u32>())?;
            let new: &[Cell<u32>] = cast(block.bytes());
            new[0].set(directory as u32);
            if let Some(old) = self.words().get(1..) {
                let (entries, pages) = old.split_at(self.directory);
                copy(entries, &new[1..][..entries.len()]);
                copy(&pages[..self.used * PAGE], &new[1 + directory..][..self.used * PAGE]);
            }
            (self.block, self.directory) = (block, directory);
        }
        self.used += 1;
        self.words()[1 + index / PAGE].set(self.used as u32);
        Ok(grows)
    }
}
