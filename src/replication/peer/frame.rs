//! The versions of one packet, side by side. A slot that changes in every packet is carried on from
//! one frame to the next, and its `Held` is brought up to date, or *landed*, only when that ends.

use super::holdings::Version;
use crate::growth::{Grow, Reserve, demand};

/// So much room may be kept beyond four times what is used.
const SPARE_RECORDS: usize = 4096;

#[derive(Clone, Copy)]
pub struct Record {
    pub slot: u32,
    pub generation: u32,
    pub shape: u32,
    pub span: u32,
    pub jumps: u32,
    /// Among the frame's cells.
    pub start: u32,
}

#[derive(Default)]
pub struct Frame {
    pub sequence: u64,
    pub tick: u32,
    /// Ascending. Later packets name slots by their places here.
    pub records: Vec<Record>,
    pub cells: Vec<[u32; 2]>,
    /// Removals and blocks, on an unreliable connection.
    pub others: Vec<(u32, Version)>,
}

impl Frame {
    pub fn begin(&mut self, sequence: u64, tick: u32) {
        if self.records.capacity() > 4 * self.records.len() + SPARE_RECORDS {
            *self = Self::default();
        }
        (self.sequence, self.tick) = (sequence, tick);
        self.records.clear();
        self.cells.clear();
        self.others.clear();
    }

    pub fn len(&self) -> usize {
        self.records.len() + self.others.len()
    }

    pub fn add(&mut self, slot: usize, version: &Version) {
        let &Version { generation, shape, span, jumps, .. } = version;
        let start = self.cells.len() as u32;
        self.records.add(Record { slot: slot as u32, generation, shape, span, jumps, start });
        self.cells.room_for(version.cells.len()).extend_from_slice(&version.cells);
    }

    pub fn find(&self, slot: usize) -> Option<usize> {
        self.records.binary_search_by_key(&(slot as u32), |it| it.slot).ok()
    }

    pub fn copy_to(&self, place: usize, version: &mut Version) {
        let Record { generation, shape, span, jumps, start, .. } = self.records[place];
        let end = self.records.get(place + 1).map_or(self.cells.len(), |it| it.start as usize);
        let cells = &self.cells[start as usize..end];
        (version.generation, version.shape, version.jumps) = (generation, shape, jumps);
        (version.tick, version.span) = (self.tick, span);
        if cells.len() > version.cells.capacity() {
            demand(size_of_val(cells));
        }
        version.cells.clear();
        version.cells.extend_from_slice(cells);
    }

    /// The places of its records whose slots a later frame lacks.
    pub fn dropped_by(&self, later: &Self, mut visit: impl FnMut(usize)) {
        let mut at = 0;
        for (place, record) in self.records.iter().enumerate() {
            while later.records.get(at).is_some_and(|it| it.slot < record.slot) {
                at += 1;
            }
            if later.records.get(at).is_some_and(|it| it.slot == record.slot) {
                at += 1;
            } else {
                visit(place);
            }
        }
    }
}
