//! Says which slot a record is for, by its place among those of the base packet where it has one.

use super::frame::Record;
use super::records::Output;
use crate::replication::bits::length_of;
use crate::replication::slot_set::SlotSet;
use crate::replication::wire::Kind;

/// The order of the code for the slots that a name passes over.
const GAP_ORDER: u32 = 3;

#[derive(Clone, Copy, PartialEq)]
enum Naming {
    /// As `ByPlace`, for a usual record: one bit, if it passes over none.
    Usual,
    ByPlace,
    ByGap,
}

#[derive(Clone, Copy)]
pub struct Namer<'a> {
    listed: &'a [Record],
    next_slot: usize,
    last: Option<Naming>,
}

#[inline(always)]
fn count_below(listed: &[Record], slot: usize) -> usize {
    let is_below = |it: &Record| (it.slot as usize) < slot;
    if listed.first().is_some_and(is_below) { listed.partition_point(is_below) } else { 0 }
}

impl<'a> Namer<'a> {
    pub fn new(listed: &'a [Record]) -> Self {
        Self { listed, next_slot: 0, last: None }
    }

    /// Those of the slots whose names, for usual records in a row, are one set bit each.
    #[inline(always)]
    pub fn upcoming(&self) -> &'a [Record] {
        self.listed
    }

    /// To be called when so many of them have been named.
    #[inline(always)]
    pub fn pass(&mut self, count: usize) {
        let (named, rest) = self.listed.split_at(count);
        self.next_slot = named.last().map_or(self.next_slot, |it| it.slot as usize + 1);
        self.listed = rest;
    }

    /// Returns whether the baseline goes without saying.
    #[inline(always)]
    pub fn name(&mut self, slot: usize, kind: Kind, is_of_base: bool, out: &mut Output) -> bool {
        let passed = count_below(self.listed, slot);
        let is_there = self.listed.get(passed).is_some_and(|it| it.slot as usize == slot);
        let gap = slot - std::mem::replace(&mut self.next_slot, slot + 1);
        self.listed = &self.listed[passed + usize::from(is_there)..];
        let is_listed = is_there && is_of_base;
        self.last = Some(match (is_listed, kind) {
            (true, Kind::Usual) => Naming::Usual,
            (true, _) => Naming::ByPlace,
            (false, _) => Naming::ByGap,
        });
        if self.last == Some(Naming::Usual) && passed == 0 {
            return out.bits.flag(true);
        }
        out.bits.put(is_listed.into(), 2);
        if is_listed {
            out.bits.number(passed as u32, 0)
        } else {
            out.bits.number(gap as u32, GAP_ORDER)
        };
        out.bits.number(kind as u32, 0);
        is_listed
    }

    /// The bits of a name that depend on what was named before it.
    fn varying_bits(&self, slot: usize, naming: Naming) -> isize {
        let by_place = |passed| length_of(passed as u32, 0) as isize;
        match naming {
            Naming::ByGap => length_of((slot - self.next_slot) as u32, GAP_ORDER) as isize,
            Naming::ByPlace => by_place(count_below(self.listed, slot)),
            Naming::Usual => match count_below(self.listed, slot) {
                0 => 1,
                passed => 2 + by_place(passed) + length_of(Kind::Usual as u32, 0) as isize,
            },
        }
    }
}

/// The records of a capped packet, which are chosen in any order but named in that of their slots.
/// Costs must be exact: with room left over, a peer that has once lagged might never catch up.
#[derive(Default)]
pub struct Roster {
    all: SlotSet,
    by_place: SlotSet,
    usual: SlotSet,
}

impl Roster {
    pub fn clear(&mut self) {
        [&mut self.all, &mut self.by_place, &mut self.usual].into_iter().for_each(SlotSet::clear);
    }

    /// The namer as it would be when it came to a slot.
    pub fn namer_at<'a>(&self, listed: &'a [Record], slot: usize) -> Namer<'a> {
        let next_slot = self.all.last_before(slot).map_or(0, |it| it + 1);
        Namer { listed: &listed[count_below(listed, next_slot)..], next_slot, last: None }
    }

    /// The bits that the next name saves once a namer has gone from `before` to `after` for a slot.
    pub fn saving(&self, slot: usize, before: &Namer, after: &Namer) -> isize {
        let Some(next) = after.last.and_then(|_| self.all.first_after(slot)) else { return 0 };
        let naming = match (self.usual.has(next), self.by_place.has(next)) {
            (true, _) => Naming::Usual,
            (_, true) => Naming::ByPlace,
            _ => Naming::ByGap,
        };
        before.varying_bits(next, naming) - after.varying_bits(next, naming)
    }

    /// A slot that needed no record has no name, and is left out.
    pub fn enter(&mut self, slot: usize, namer: &Namer) {
        let Some(naming) = namer.last else { return };
        self.all.insert(slot);
        match naming {
            Naming::Usual => self.usual.insert(slot),
            Naming::ByPlace => self.by_place.insert(slot),
            Naming::ByGap => {}
        }
    }
}
