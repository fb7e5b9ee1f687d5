//! Puts records into one packet. Each layout is spelt out once, and numbered from then on.

use hashbrown::HashMap;

use super::pieces::{Payload, Piece};
use super::record::{Need, Record};
use super::scene::Scene;
use super::wire::put_varint;
use crate::growth::{Grow, Reserve};

#[derive(Default)]
pub struct Writer {
    pub record: Record,
    numbers: HashMap<u64, u64>,
    /// The key of the last record's layout, and the slot after that record's.
    key: u64,
    next_slot: u32,
}

impl Writer {
    pub fn begin(&mut self) {
        self.numbers.clear();
        (self.key, self.next_slot) = (0, 0);
    }

    /// Slots must ascend.
    #[inline(always)]
    pub fn put(
        &mut self,
        scene: &Scene,
        slot: u32,
        need: Need,
        piece: Option<&Piece>,
        out: &mut Vec<u8>,
    ) {
        let head = 2 * u64::from(slot - self.next_slot);
        self.next_slot = slot + 1;
        let Some(piece) = piece else {
            self.record.encode(scene, slot as usize, need);
            self.put_head(head, self.record.key(), out, |_| ());
            return out.add_slice(&self.record.values);
        };
        self.put_head(head, piece.key, out, move |record| {
            record.encode(scene, slot as usize, need)
        });
        match &piece.payload {
            // A copy of a fixed size takes two moves, and no call.
            Payload::Inline(length, bytes) => {
                let end = out.len() + usize::from(*length);
                out.add_slice(bytes);
                out.truncate(end);
            }
            Payload::Boxed(bytes) => out.add_slice(bytes),
        }
    }

    /// `encode` makes `record` hold the layout.
    #[inline(always)]
    fn put_head(
        &mut self,
        head: u64,
        key: u64,
        out: &mut Vec<u8>,
        encode: impl FnOnce(&mut Record),
    ) {
        put_varint(out, head + u64::from(key == self.key));
        if key != self.key && self.change_layout(key, out) {
            encode(&mut self.record);
            out.add_slice(&self.record.layout);
        }
    }

    /// Returns whether it is new to the packet.
    #[inline(never)]
    fn change_layout(&mut self, key: u64, out: &mut Vec<u8>) -> bool {
        let unused = self.numbers.len() as u64;
        let number = *self.numbers.room_for(1).entry(key).or_insert(unused);
        put_varint(out, number);
        self.key = key;
        number == unused
    }
}
