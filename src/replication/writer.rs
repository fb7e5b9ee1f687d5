//! Puts records into one packet. Each layout is spelt out once, and numbered from then on.

use hashbrown::HashMap;

use super::pieces::{Payload, Piece};
use super::record::{Need, Record};
use super::scene::Scene;
use super::wire::put_varint;

/// A record that a packet should hold.
#[derive(Clone, Copy)]
pub struct Due<'a> {
    pub slot: u32,
    /// Its place among what the peer knows.
    pub place: u32,
    pub need: Need,
    pub piece: Option<&'a Piece>,
}

#[derive(Default)]
pub struct Writer {
    pub record: Record,
    numbers: HashMap<u64, u64>,
    /// The key of the last record's layout, and the slot after that record's.
    key: Option<u64>,
    next_slot: u32,
}

impl Writer {
    pub fn begin(&mut self) {
        self.numbers.clear();
        (self.key, self.next_slot) = (None, 0);
    }

    /// Slots must ascend.
    #[inline]
    pub fn put(&mut self, scene: &Scene, due: &Due, out: &mut Vec<u8>) {
        let gap = u64::from(due.slot - self.next_slot);
        self.next_slot = due.slot + 1;
        let Some(piece) = due.piece else {
            self.record.encode(scene, due.slot as usize, due.need);
            self.put_head(gap, self.record.key(), out, |_| ());
            return out.extend(&self.record.values);
        };
        self.put_head(gap, piece.key, out, |it| it.encode(scene, due.slot as usize, due.need));
        match &piece.payload {
            // A copy of a fixed size takes two moves, and no call.
            Payload::Inline(length, bytes) => {
                let end = out.len() + usize::from(*length);
                out.extend_from_slice(bytes);
                out.truncate(end);
            }
            Payload::Boxed(bytes) => out.extend_from_slice(bytes),
        }
    }

    #[inline]
    fn put_head(
        &mut self,
        gap: u64,
        key: Option<u64>,
        out: &mut Vec<u8>,
        encode: impl FnOnce(&mut Record),
    ) {
        put_varint(out, 2 * gap + u64::from(key == self.key));
        if let Some(key) = key.filter(|_| key != self.key) {
            let unused = self.numbers.len() as u64;
            let number = *self.numbers.entry(key).or_insert(unused);
            put_varint(out, number);
            if number == unused {
                encode(&mut self.record);
                out.extend(&self.record.layout);
            }
            self.key = Some(key);
        }
    }
}
