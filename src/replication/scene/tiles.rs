//! A copy of a tilemap, in blocks, each of which knows when each of its cells last changed.

use std::cell::Cell;
use std::ops::Range;

use crate::error::Result;
use crate::growth::{Collect, Grow, repeated};
use crate::replication::config::TilemapConfig;
use crate::replication::wire::put_varint;
use crate::schema::ComponentId;
use crate::store::Store;
use crate::store::memory::{Bytes, cells_of, copy, same};

const BLOCK_BYTES: usize = 256;
/// Sending so many unchanged bytes costs no more than starting another run.
const GAP_BYTES: usize = 2;

#[derive(Clone, Default)]
struct Block {
    /// Counts its changes. At 0 every cell has its default.
    version: u32,
    /// The version in which each cell last changed. Empty until the second, since most blocks never have one.
    stamps: Vec<u32>,
}

pub struct Tiles {
    component: ComponentId,
    pub listed: usize,
    first_slot: usize,
    blank: Vec<u8>,
    bytes: Vec<u8>,
    blocks: Vec<Block>,
}

impl Tiles {
    pub(super) fn new(config: &TilemapConfig, first_slot: usize, store: &Store) -> Result<Self> {
        let &TilemapConfig { component, listed } = config;
        let field = store.registry().field(component.field(0))?.1;
        let blank: Vec<_> = field.initial.iter().map(Cell::get).collect();
        let bytes = blank.iter().copied().cycle().take(field.width()).listed();
        let blocks = repeated(Block::default(), bytes.len().div_ceil(BLOCK_BYTES));
        Ok(Self { component, listed, first_slot, blank, bytes, blocks })
    }

    pub fn slots(&self) -> Range<usize> {
        self.first_slot..self.first_slot + self.blocks.len()
    }

    pub fn version(&self, slot: usize) -> &u32 {
        &self.blocks[slot - self.first_slot].version
    }

    /// Tells of each slot that has changed. Its cells can be written to unannounced, so all are compared.
    pub(super) fn capture(&mut self, store: &Store, mut changed: impl FnMut(usize)) {
        let table = store.tables().find(&[self.component]).and_then(|it| store.tables().get(it));
        let Some(now) = table.map(|it| it.column(0).value(0)) else { return };
        if same(now, cells_of(&mut self.bytes)) {
            return;
        }
        let parts = now.chunks(BLOCK_BYTES).zip(self.bytes.chunks_mut(BLOCK_BYTES));
        for ((slot, block), (now, kept)) in (self.first_slot..).zip(&mut self.blocks).zip(parts) {
            if !same(now, cells_of(kept)) {
                block.note(now, kept, &self.blank);
                copy(now, cells_of(kept));
                changed(slot);
            }
        }
    }

    /// Writes the cells of a block that have changed since a version.
    pub fn put(&self, slot: usize, since: u32, out: &mut Vec<u8>) {
        let (number, width) = (slot - self.first_slot, self.blank.len());
        let bytes =
            &self.bytes[number * BLOCK_BYTES..self.bytes.len().min((number + 1) * BLOCK_BYTES)];
        let is_due = |cell: &usize| match self.blocks[number].stamps.get(*cell) {
            Some(&stamp) => stamp > since,
            None => bytes[cell * width..][..width] != self.blank,
        };
        let (mut due, mut end) = ((0..bytes.len() / width).filter(is_due).peekable(), 0);
        while let Some(start) = due.next() {
            let mut last = start;
            while let Some(next) = due.next_if(|&it| (it - last - 1) * width <= GAP_BYTES) {
                last = next;
            }
            put_varint(out, (last + 1 - start) as u64);
            put_varint(out, (start - end) as u64);
            end = last + 1;
            out.add_slice(&bytes[start * width..end * width]);
        }
        out.add(0);
    }
}

impl Block {
    fn note(&mut self, now: &Bytes, old: &[u8], blank: &[u8]) {
        self.version += 1;
        if self.version == 2 {
            self.stamps = old.chunks(blank.len()).map(|cell| u32::from(cell != blank)).listed();
        }
        let cells = now.chunks(blank.len()).zip(old.chunks(blank.len()));
        for (stamp, (now, old)) in self.stamps.iter_mut().zip(cells) {
            if !now.iter().map(Cell::get).eq(old.iter().copied()) {
                *stamp = self.version;
            }
        }
    }
}
