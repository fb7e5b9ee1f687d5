//! Encodes what a peer must be told of one slot, as a *layout* and the values that it announces.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::config::Audiences;
use super::part::{Part, Values};
use super::scene::Scene;
use super::wire::{JUMP, Kind, put_varint};
use crate::growth::Grow;

/// What one peer lacks of one slot.
#[derive(Clone, Copy)]
pub struct Need {
    pub kind: Kind,
    /// The parts that the peer is to have.
    pub audiences: Audiences,
    /// Those that it has for certain, as they were in the capture `base` or later.
    pub held: Audiences,
    pub base: u64,
    /// Whether it has exactly the values of the capture before this one.
    pub takes_differences: bool,
}

#[derive(Default)]
pub struct Record {
    pub layout: Vec<u8>,
    pub values: Vec<u8>,
    /// Every `base` in this range gives the same record.
    pub bases: Range<u64>,
    base: u64,
}

impl Record {
    /// Stands for the layout. It is 0 if there is nothing to tell.
    pub fn key(&self) -> u64 {
        if self.layout.is_empty() { 0 } else { xxh3_64(&self.layout).max(1) }
    }

    pub fn encode(&mut self, scene: &Scene, slot: usize, need: Need) {
        let ledger = &scene.ledger;
        self.layout.clear();
        self.values.clear();
        (self.bases, self.base) = (0..u64::MAX, need.base);
        let kind = match need.kind {
            Kind::Left | Kind::Despawned => return self.layout.push(need.kind as u8),
            Kind::Update if self.is_news(ledger.reshaped_at(slot, need.audiences)) => Kind::Reshape,
            kind => kind,
        };
        if matches!(kind, Kind::Enter) {
            put_varint(&mut self.values, ledger.heads[slot].generation.into());
        }
        let (jumped_at, jump_tick) = ledger.jump(slot);
        let jumps = need.audiences & scene.jump_audiences != 0 && self.is_news(jumped_at);
        if jumps {
            put_varint(&mut self.values, jump_tick);
        }
        self.layout.push(kind as u8 | if jumps { JUMP } else { 0 });
        for number in ledger.parts(slot) {
            let part = &scene.parts[number];
            if part.config.audience & need.audiences != 0 {
                self.put_part(number, part, slot, Need { kind, ..need });
            }
        }
        if self.layout == [Kind::Update as u8] {
            self.layout.clear();
        } else {
            self.layout.push(0);
        }
    }

    #[inline]
    fn is_news(&mut self, changed_at: u64) -> bool {
        if changed_at > self.base {
            self.bases.end = self.bases.end.min(changed_at);
        } else {
            self.bases.start = self.bases.start.max(changed_at);
        }
        changed_at > self.base
    }

    fn put_part(&mut self, number: usize, part: &Part, slot: usize, need: Need) {
        let (row, added_at) = part.row(slot);
        let is_held = part.config.audience & need.held != 0 && !self.is_news(added_at);
        let has_difference = |values: &Values| match values {
            Values::Words(coding, words) if words[row].changed_at > need.base => {
                coding.has_difference(words[row].before, words[row].now)
            }
            _ => true,
        };
        let differs = is_held && need.takes_differences && part.fields.iter().all(has_difference);

        let (start, mut is_changed) = (self.layout.len(), false);
        put_varint(&mut self.layout, 1 + 2 * number as u64 + u64::from(differs));
        let mask = self.layout.len();
        for (position, values) in part.fields.iter().enumerate() {
            if position % 8 == 0 {
                self.layout.push(0);
            }
            let changed_at = match values {
                Values::Words(_, words) => words[row].changed_at,
                Values::Blobs(blobs) => blobs[row].changed_at,
            };
            if is_held && !self.is_news(changed_at) {
                continue;
            }
            is_changed = true;
            self.layout[mask + position / 8] |= 1 << (position % 8);
            match values {
                Values::Words(coding, words) if differs => {
                    coding.put_difference(words[row].before, words[row].now, &mut self.values)
                }
                Values::Words(coding, words) => coding.put(words[row].now, &mut self.values),
                Values::Blobs(blobs) => self.values.add_slice(&blobs[row].bytes),
            }
        }
        if !is_changed && matches!(need.kind, Kind::Update) {
            self.layout.truncate(start);
        }
    }
}
