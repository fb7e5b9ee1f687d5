//! For each slot: who is in it, which parts it carries, and in which capture that last changed.

use super::config::{Audiences, PartConfig};
use super::slots::members;
use crate::growth::Grow;

#[derive(Clone, Copy, Default)]
pub struct Head {
    pub generation: u32,
    /// Those of the parts that it carries.
    pub audiences: Audiences,
    pub changed_at: u64,
}

#[derive(Default)]
pub struct Ledger {
    /// Counts captures. No capture has the number 0.
    pub capture: u64,
    pub heads: Vec<Head>,
    /// The capture and the tick of the last teleport. It is only as long as needed.
    jumps: Vec<(u64, u64)>,
    /// The slots that changed in this capture.
    pub changed: Vec<u32>,
    /// Each part's audience.
    audiences: Vec<Audiences>,
    /// For each slot, a bit for each part.
    carried: Vec<u64>,
    words: usize,
    /// For each slot and audience, when a part last came or went. One stamp for all audiences would
    /// tell a peer that something private did.
    reshaped_at: Vec<u64>,
    audience_count: usize,
}

impl Ledger {
    pub fn new(parts: &[PartConfig], capture: u64) -> Self {
        let audiences: Vec<_> = parts.iter().map(|part| part.audience).collect();
        let audience_count = audiences.iter().max().map_or(0, |last| last.ilog2() as usize + 1);
        Self {
            capture,
            audiences,
            words: parts.len().div_ceil(64),
            audience_count,
            ..Self::default()
        }
    }

    pub fn begin_capture(&mut self, slots: usize) {
        let slots = slots.max(self.heads.len());
        self.capture += 1;
        self.changed.clear();
        self.heads.resize_to(slots, Head::default());
        self.carried.resize_to(slots * self.words, 0);
        self.reshaped_at.resize_to(slots * self.audience_count, 0);
    }

    #[inline]
    pub fn touch(&mut self, slot: usize) {
        if std::mem::replace(&mut self.heads[slot].changed_at, self.capture) != self.capture {
            self.changed.add(slot as u32);
        }
    }

    #[inline]
    pub fn occupy(&mut self, slot: usize, generation: u32) {
        if self.heads[slot].generation != generation {
            self.heads[slot].generation = generation;
            self.touch(slot);
        }
    }

    pub fn toggle_part(&mut self, slot: usize, part: usize) {
        self.carried[slot * self.words + part / 64] ^= 1 << (part % 64);
        self.heads[slot].audiences = self.parts(slot).fold(0, |all, it| all | self.audiences[it]);
        let audience = self.audiences[part].ilog2() as usize;
        self.reshaped_at[slot * self.audience_count + audience] = self.capture;
        self.touch(slot);
    }

    pub fn teleport(&mut self, slot: usize, tick: u64) {
        self.jumps.resize_to(self.jumps.len().max(slot + 1), (0, 0));
        self.jumps[slot] = (self.capture, tick);
        self.touch(slot);
    }

    pub fn jump(&self, slot: usize) -> (u64, u64) {
        self.jumps.get(slot).copied().unwrap_or_default()
    }

    #[inline]
    pub fn parts(&self, slot: usize) -> impl Iterator<Item = usize> {
        members(&self.carried[slot * self.words..][..self.words])
    }

    #[inline]
    pub fn reshaped_at(&self, slot: usize, audiences: Audiences) -> u64 {
        let stamps = self.reshaped_at[slot * self.audience_count..][..self.audience_count].iter();
        let chosen = stamps.enumerate().filter(|(audience, _)| audiences >> audience & 1 == 1);
        chosen.map(|(_, &stamp)| stamp).max().unwrap_or(0)
    }
}
