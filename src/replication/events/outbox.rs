//! The events that wait for one peer.

use std::collections::VecDeque;
use std::iter::repeat_n;

use super::had::{Had, Stamp};
use super::{Log, Recipients};
use crate::growth::Reserve;
use crate::store::entities::Handle;

/// A peer for which more waits is too far behind.
const MAX_BACKLOG_BYTES: usize = 1 << 20;
/// What each counts for, beside its values.
const BYTES_PER_EVENT: usize = 16;

struct Waiting {
    length: usize,
    listed: usize,
    stamp: Stamp,
}

#[derive(Default)]
pub struct Outbox {
    bytes: VecDeque<u8>,
    waiting: VecDeque<Waiting>,
    had: Had,
}

impl Outbox {
    /// No rollback reaches the moment `settled`. An event names only the entities that the peer `sees`.
    pub fn collect(
        &mut self,
        log: &Log,
        settled: u64,
        is_among: impl Fn(Recipients) -> bool,
        sees: impl Fn(Handle) -> bool,
        room: &mut Vec<u8>,
    ) {
        self.had.settle(settled);
        for event in &log.events {
            if is_among(event.recipients) && !self.had.spares(event.stamp) {
                room.clear();
                log.blobs.put_for(event.blob, &sees, room);
                self.bytes.room_for(room.len()).extend(&*room);
                self.waiting.room_for(1).push_back(Waiting {
                    length: room.len(),
                    listed: event.listed,
                    stamp: event.stamp,
                });
            }
        }
        self.had.forget_spared(settled);
    }

    pub fn is_overfull(&self) -> bool {
        self.bytes.len() + self.waiting.len() * BYTES_PER_EVENT > MAX_BACKLOG_BYTES
    }

    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    pub fn bytes(&self) -> usize {
        self.bytes.len()
    }

    /// In bytes.
    pub fn length_of(&self, event: usize) -> Option<usize> {
        self.waiting.get(event).map(|it| it.length)
    }

    /// Moves the first events to a packet, and adds their bits to `spent`.
    pub fn send(&mut self, count: usize, out: &mut Vec<u8>, spent: &mut [u64]) {
        let mut bytes = 0;
        for Waiting { length, listed, stamp } in self.waiting.drain(..count) {
            bytes += length;
            spent[listed] += 8 * length as u64;
            self.had.note(stamp);
        }
        out.room_for(bytes).extend(self.bytes.drain(..bytes));
    }

    pub fn drop_waiting(&mut self) {
        *self = Self { had: std::mem::take(&mut self.had), ..Self::default() };
    }

    /// What still waits was addressed before the rollback, and names only entities of ticks that stand.
    pub fn undo_after(&mut self, moment: u64) {
        let stands = |event: &Waiting| event.stamp.moment <= moment;
        let mut fates = self.waiting.iter().flat_map(|it| repeat_n(stands(it), it.length));
        self.bytes.retain(|_| fates.next() == Some(true));
        self.waiting.retain(stands);
        self.had.undo_after(moment);
    }
}
