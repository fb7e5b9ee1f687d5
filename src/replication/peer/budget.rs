//! Chooses what goes into a packet whose size is capped. Its cost follows the packet, and not all that waits.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::assembly::Assembly;
use super::frame::Record;
use super::names::{Namer, Roster};
use super::records::Output;
use super::shapes::Picked;
use super::usual::Agenda;
use crate::growth::{Collect, Reserve};
use crate::replication::events::Outbox;
use crate::replication::slot_set::SlotSet;
use crate::spatial::distance;

/// How far behind the last that was served an entity is queued: beside the peer's own, and at its radius.
const STRIDES: (f64, f64) = (1024.0, 5.0 * 1024.0);

#[derive(Clone, Copy, PartialEq)]
enum Line {
    Removals,
    Events,
    Entities,
}

/// What waits for one peer.
#[derive(Default)]
pub struct Queues {
    /// Turns, and slots. A slot that has changed lines since is passed over.
    removals: BinaryHeap<Reverse<(u64, u32)>>,
    entities: BinaryHeap<Reverse<(u64, u32)>>,
    /// The slots in those two.
    leaving: SlotSet,
    coming: SlotSet,
    /// The turn of the last entity that was served, and a count of removals.
    now: u64,
    removed: u64,
    /// The distance of the farthest that has had to wait, since none did.
    farthest: f64,
    /// The line whose first item goes first in the next packet, whatever its size.
    leader: Option<Line>,
}

/// One packet's choice.
struct Choice<'a, 'b> {
    queues: &'a mut Queues,
    assembly: &'a mut Assembly<'b>,
    outbox: &'a Outbox,
    room: (&'a mut Picked, &'a mut Output),
    listed: &'a [Record],
    slots: &'a mut SlotSet,
    roster: &'a mut Roster,
    events: usize,
    /// In bits.
    left: isize,
}

impl Assembly<'_> {
    /// Whether all that is unsettled fits in so many bytes, which spares the choosing.
    pub fn all_fit(
        &mut self,
        listed: &[Record],
        bytes: isize,
        (agenda, room, trial): (&mut Agenda, &mut Picked, &mut Output),
    ) -> bool {
        self.write_all(&mut Namer::new(listed), agenda, room, trial);
        let fits = (trial.len() / 8 + self.shapes.extent().1) as isize <= bytes;
        self.shapes.begin_packet();
        self.frame.begin(self.sequence, self.scene.tick as u32);
        fits
    }
}

impl Queues {
    /// Whether the last packet had room to spare.
    pub fn is_idle(&self) -> bool {
        self.leader.is_none() && self.leaving.is_empty() && self.coming.is_empty()
    }

    pub fn len(&self) -> usize {
        self.leaving.len() + self.coming.len()
    }

    /// Moves to their lines those of the unsettled slots that need a record.
    pub fn admit(&mut self, assembly: &mut Assembly, radius: f64, room: &mut Picked) {
        let (scene, sight) = (assembly.scene, assembly.sight);
        let is_busy = !self.coming.is_empty();
        let away = |slot: usize| {
            let (space, viewer) = scene.space.as_ref().zip(sight.viewer)?;
            Some(distance(space.position(slot), space.position(viewer))).filter(|it| it.is_finite())
        };
        let mut unsettled = std::mem::take(&mut assembly.holdings.unsettled);
        let mut due = Vec::new();
        // Those that are in line are looked at when their turn comes.
        for (index, word) in self.coming.words() {
            unsettled.remove_word(index, word & sight.wanted.word(index));
        }
        for slot in unsettled.iter().listed() {
            let is_wanted = sight.wanted.has(slot);
            if is_wanted {
                self.leaving.remove(slot)
            } else {
                self.coming.remove(slot)
            }
            let (is_due, is_repeat) = assembly.examine(slot, room);
            if is_due && is_repeat && is_busy && !sight.urgent.has(slot) {
                continue;
            }
            unsettled.remove(slot);
            if is_due && is_wanted {
                due.room_for(1).push((slot, away(slot).unwrap_or(0.0)));
            } else if is_due && !is_wanted && !self.leaving.has(slot) {
                self.removed += 1;
                if !sight.urgent.has(slot) {
                    self.removals.room_for(1).push(Reverse((self.removed, slot as u32)));
                }
                self.leaving.insert(slot);
            }
        }
        assembly.holdings.unsettled = unsettled;
        self.farthest =
            due.iter().fold(if is_busy { self.farthest } else { 0.0 }, |most, it| most.max(it.1));
        let reach = if radius > 0.0 && radius.is_finite() { radius } else { self.farthest };
        for (slot, distance) in due {
            let stride = STRIDES.0
                + (STRIDES.1 - STRIDES.0)
                    * if distance < reach { distance / reach } else { f64::from(distance > 0.0) };
            // These go in every packet, and would only pile up in the line.
            if sight.urgent.has(slot) {
                self.coming.insert(slot);
                continue;
            }
            let turn = self.now + if Some(slot) == sight.viewer { 0 } else { stride as u64 };
            self.entities.room_for(1).push(Reverse((turn, slot as u32)));
            self.coming.insert(slot);
        }
    }

    /// Fills `slots`, and gives how many events. Unless it `may_overflow`, no item goes beyond `bytes`.
    pub fn choose(
        &mut self,
        assembly: &mut Assembly,
        (outbox, listed): (&Outbox, &[Record]),
        (bytes, may_overflow): (isize, bool),
        (picked, trial, slots, roster): (&mut Picked, &mut Output, &mut SlotSet, &mut Roster),
    ) -> usize {
        slots.clear();
        roster.clear();
        let leader = self.leader.take();
        let mut choice = Choice {
            queues: self,
            assembly,
            outbox,
            room: (picked, trial),
            listed,
            slots,
            roster,
            events: 0,
            left: 8 * bytes,
        };
        let sight = choice.assembly.sight;
        for slot in sight.urgent.iter() {
            if choice.queues.coming.has(slot) || choice.queues.leaving.has(slot) {
                choice.take_slot(slot, isize::MIN);
            }
        }
        if let Some(line) = leader {
            choice.take(line, if may_overflow { isize::MIN } else { 0 });
        }
        // The first two leave half of what there is to those behind them, and then have what is left.
        let mut stuck = Vec::new();
        for (line, share) in [
            (Line::Removals, 2),
            (Line::Events, 2),
            (Line::Entities, 0),
            (Line::Removals, 0),
            (Line::Events, 0),
        ] {
            let kept = choice.left.checked_div(share).unwrap_or(0).max(0);
            while choice.take(line, kept) == Some(true) {}
            if share == 0 && choice.take(line, isize::MAX).is_some() {
                stuck.push(line);
            }
        }
        let events = choice.events;
        let next = stuck.iter().position(|&it| Some(it) == leader).map_or(0, |at| at + 1);
        self.leader = stuck.get(next).or(stuck.first()).copied();
        events
    }

    /// For when the cap is lifted.
    pub fn hand_back(&mut self, unsettled: &mut SlotSet) {
        unsettled.include(&self.leaving);
        unsettled.include(&self.coming);
        *self = Self::default();
    }
}

impl Choice<'_, '_> {
    /// Takes a line's first item if that leaves so many bits. None if it has none.
    fn take(&mut self, line: Line, kept: isize) -> Option<bool> {
        if line == Line::Events {
            let cost = 8 * self.outbox.length_of(self.events)? as isize;
            let fits = self.spend(cost, kept);
            self.events += usize::from(fits);
            return Some(fits);
        }
        let (turn, slot) = self.first_of(line)?;
        let fits = self.take_slot(slot, kept);
        if fits && line == Line::Entities {
            self.queues.now = self.queues.now.max(turn);
        }
        Some(fits)
    }

    fn take_slot(&mut self, slot: usize, kept: isize) -> bool {
        let (extent, (picked, trial)) = (self.assembly.shapes.extent(), &mut self.room);
        trial.clear();
        let before = self.roster.namer_at(self.listed, slot);
        let mut namer = before;
        self.assembly.write(slot, &mut namer, picked, trial);
        let bits = trial.len() + 8 * (self.assembly.shapes.extent().1 - extent.1);
        let cost = bits as isize - self.roster.saving(slot, &before, &namer);
        if !self.spend(cost, kept) {
            self.assembly.shapes.undescribe(extent);
            return false;
        }
        self.slots.insert(slot);
        self.roster.enter(slot, &namer);
        self.queues.coming.remove(slot);
        self.queues.leaving.remove(slot);
        true
    }

    fn spend(&mut self, cost: isize, kept: isize) -> bool {
        let fits = self.left - cost >= kept;
        self.left -= if fits { cost } else { 0 };
        fits
    }

    fn first_of(&mut self, line: Line) -> Option<(u64, usize)> {
        let Queues { removals, entities, leaving, coming, .. } = &mut *self.queues;
        let (heap, members) =
            if line == Line::Entities { (entities, coming) } else { (removals, leaving) };
        while !members.has(heap.peek()?.0.1 as usize) {
            heap.pop();
        }
        heap.peek().map(|&Reverse((turn, slot))| (turn, slot as usize))
    }
}
