//! What is on its way over an unreliable connection, and becomes a baseline once it is acknowledged.

use std::collections::VecDeque;

use super::frame::Frame;
use super::holdings::{Holdings, Version};
use crate::replication::ack::{WINDOW, Window};
use crate::replication::wire::KEPT_PACKETS;

/// The packets that wait for their acknowledgement may hold this many versions, or so many for each
/// entity. Further ones go unrecorded, and are as good as lost.
const RECORDED: (usize, usize) = (16 * 1024, 16);

/// No state has it.
const UNKNOWN_SHAPE: u32 = u32::MAX;

/// Beside each `Held`. The numbers are those of packets.
#[derive(Clone, Default)]
pub struct InFlight {
    /// What was sent last, whose generation is 0 for a removal, and the first packet that had just that.
    pub sent: Version,
    pub since: u64,
    pub last: u64,
    /// The first since the entity last came or went. Earlier ones give no baseline.
    pub epoch: u64,
    /// The one that the baseline came in.
    pub acknowledged: Option<u64>,
    /// The first in which the client may have replaced the baseline.
    pub replaced: u64,
}

impl InFlight {
    pub fn is_settled(&self) -> bool {
        self.acknowledged.is_some_and(|it| it >= self.since)
    }

    /// Whether the baseline is the last that was sent.
    pub fn is_at_rest(&self) -> bool {
        self.acknowledged == Some(self.last)
    }

    /// Whether the client still has the baseline, when it gets this packet.
    pub fn has_base(&self, sequence: u64) -> bool {
        let is_kept = self.is_at_rest() || sequence - self.replaced < KEPT_PACKETS;
        self.acknowledged.is_some_and(|it| is_kept && sequence - it <= i32::MAX as u64)
    }
}

#[derive(Default)]
pub struct Flight {
    pub beside: Vec<InFlight>,
    frames: VecDeque<Frame>,
    /// The newest packet that was recorded and acknowledged.
    pub base: Option<u64>,
    /// The one before that which is being made.
    last: u64,
}

impl Flight {
    /// Keeps a packet's frame, and leaves a spare one in its place.
    pub fn record(&mut self, frame: &mut Frame, held: usize) {
        self.last = frame.sequence;
        if self.frames.iter().map(Frame::len).sum::<usize>() < RECORDED.0.max(RECORDED.1 * held) {
            self.frames.push_back(std::mem::take(frame));
        }
    }

    /// Takes in what has been acknowledged. `base` becomes the newest of that, and `spare` one that is done with.
    pub fn confirm(
        &mut self,
        window: &Window,
        holdings: &mut Holdings,
        base: &mut Frame,
        spare: &mut Frame,
    ) {
        // A client passes over a packet that is older than its last, so those before are lost or applied.
        let newest = self.frames.iter().rposition(|it| window.is_acknowledged(it.sequence));
        let lapsed =
            self.frames.iter().take_while(|it| window.next() - it.sequence >= WINDOW).count();
        for _ in 0..newest.map_or(0, |it| it + 1).max(lapsed) {
            let Some(mut frame) = self.frames.pop_front() else { break };
            if window.is_acknowledged(frame.sequence) {
                base.dropped_by(&frame, |place| self.land(holdings, base, place));
                for (slot, version) in frame.others.drain(..) {
                    self.take(holdings, slot as usize, frame.sequence, |it| *it = version);
                }
                self.base = Some(frame.sequence);
                std::mem::swap(base, &mut frame);
            }
            *spare = frame;
        }
    }

    pub fn land(&mut self, holdings: &mut Holdings, frame: &Frame, place: usize) {
        let slot = frame.records[place].slot as usize;
        self.take(holdings, slot, frame.sequence, |it| frame.copy_to(place, it));
    }

    /// For a slot that has been carried on, and of which only the frames know what was sent.
    pub fn catch_up(&mut self, holdings: &mut Holdings, slot: usize, at: usize) {
        if holdings.carried.has(slot) {
            holdings.carried.remove(slot);
            let flight = &mut self.beside[at];
            (flight.sent.shape, flight.since, flight.last) = (UNKNOWN_SHAPE, self.last, self.last);
        }
    }

    /// Makes what a packet had of a slot its baseline, unless it has a later one.
    fn take(
        &mut self,
        holdings: &mut Holdings,
        slot: usize,
        sequence: u64,
        write: impl FnOnce(&mut Version),
    ) {
        let Some(at) = holdings.find(slot) else { return };
        self.catch_up(holdings, slot, at);
        let (held, flight) = (&mut holdings.all[at], &mut self.beside[at]);
        if sequence < flight.epoch || flight.acknowledged >= Some(sequence) {
            return;
        }
        (flight.acknowledged, flight.replaced) = (Some(sequence), sequence);
        write(&mut held.base);
        held.true_until = Some(held.base.tick).filter(|_| !flight.is_settled());
        if held.base.generation == 0 {
            holdings.remove(slot);
        }
    }
}
