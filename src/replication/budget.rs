//! Chooses what goes into a packet that cannot hold everything.

use super::events::Outbox;
use super::pieces::Piece;
use super::record::{Need, Record};
use super::scene::Scene;
use super::sight::Sight;
use super::slots::{Bits, SINGLETONS, members};
use crate::growth::Grow;

/// How often the nearest entity is sent, and an event, for each time that the farthest one is.
const NEAREST: f32 = 5.0;
const EVENT: f32 = 10.0;

/// A record that a packet should hold.
#[derive(Clone, Copy)]
pub struct Due<'a> {
    pub slot: u32,
    /// Its place among what the peer knows.
    pub place: u32,
    pub need: Need,
    pub piece: Option<&'a Piece>,
}

pub struct Rivals<'a> {
    pub scene: &'a Scene,
    pub sight: &'a Sight,
    pub outbox: &'a Outbox,
    pub due: &'a [Due<'a>],
    pub radius: f64,
    pub sequence: u64,
}

impl Rivals<'_> {
    /// The least that an event or a record takes, by its key in a ranking.
    fn size(&self, key: u64, spare: &mut Record) -> usize {
        let place = key as u32 as usize;
        match place.checked_sub(self.outbox.waiting.len()).map(|place| &self.due[place]) {
            None => self.outbox.waiting[place].0,
            Some(Due { piece: Some(piece), .. }) => 1 + piece.len(),
            Some(due) => {
                spare.encode(self.scene, due.slot as usize, due.need);
                1 + spare.values.len()
            }
        }
    }

    #[inline]
    fn distance(&self, slot: usize, [x, y, z]: [f64; 3]) -> f32 {
        let to = self.scene.position(slot);
        (((to[0] - x).powi(2) + (to[1] - y).powi(2) + (to[2] - z).powi(2)) as f32).sqrt()
    }

    /// The distance that counts as farthest: the peer's radius, unless that is no measure.
    fn horizon(&self, centre: [f64; 3]) -> f32 {
        if self.radius > 0.0 && self.radius.is_finite() {
            return self.radius as f32;
        }
        let slots = self.due.iter().map(|due| due.slot as usize);
        let seen = slots.filter(|&slot| self.sight.sees(self.scene, slot));
        seen.map(|slot| self.distance(slot, centre)).filter(|it| it.is_finite()).fold(0.0, f32::max)
    }

    /// From 1 to `NEAREST`. Where an entity out of view is must not show in the order.
    #[inline]
    fn weight(&self, slot: usize, centre: [f64; 3], horizon: f32) -> f32 {
        if !self.sight.near.has(slot) {
            return 1.0;
        } else if slot == SINGLETONS {
            return NEAREST;
        }
        let distance = self.distance(slot, centre);
        // `min` turns the NaN of a missing position into 1.
        let share = if distance == 0.0 { 0.0 } else { (distance / horizon).min(1.0) };
        NEAREST / (1.0 + (NEAREST - 1.0) * share)
    }
}

/// The events and records that wait, most urgent first. Urgency grows with the wait, so all get a turn.
#[derive(Default)]
pub struct Ranking {
    /// The bits of each one's urgency, inverted, over its place: events first, and then records.
    order: Vec<u64>,
    first_record: usize,
    /// The least that each of the chosen takes.
    sizes: Vec<usize>,
    /// The chosen events, which are the oldest, and records.
    events: usize,
    records: Bits,
}

impl Ranking {
    /// Chooses the most urgent, as many as might fit in `room`, and at least one.
    pub fn choose(
        &mut self,
        rivals: &Rivals,
        room: usize,
        served_at: impl Fn(&Due) -> u64,
        spare: &mut Record,
    ) {
        let Rivals { scene, sight, outbox, due, .. } = *rivals;
        let centre = sight.viewer.map_or([f64::NAN; 3], |viewer| scene.position(viewer));
        let horizon = rivals.horizon(centre);
        let waited = |since: u64| (scene.ledger.capture - since) as i64 as f32;
        let events = outbox.waiting.iter().map(|event| waited(event.1 - 1) * EVENT);
        let records = due.iter().map(|due| match due.need.audiences {
            0 => f32::INFINITY,
            _ => waited(served_at(due)) * rivals.weight(due.slot as usize, centre, horizon),
        });
        let ranks = events.chain(records).map(|urgency| u64::from(!urgency.to_bits()));
        self.order.clear();
        ranks.for_each(|rank| self.order.add(rank << 32 | self.order.len() as u64));
        (self.first_record, self.events) = (outbox.waiting.len(), 0);
        self.records.reset(due.len());
        self.sizes.clear();

        // Something large may never fit beside removals, so it takes turns with them.
        let is_no_removal = |key: &u64| !(key >> 32) as u32 != f32::INFINITY.to_bits();
        if rivals.sequence % 2 == 1
            && let Some(first) = self.order.iter().copied().filter(is_no_removal).min()
            && rivals.size(first, spare) > room / 2
        {
            self.order.retain(is_no_removal);
        }

        let (mut used, mut sorted) = (0, 0);
        for turn in 0..self.order.len() {
            if turn == sorted {
                sorted += sort_front(&mut self.order[turn..], turn.max(room / 6 + 1));
            }
            let size = rivals.size(self.order[turn], spare);
            used += size;
            if used > room && turn > 0 {
                break;
            }
            self.sizes.add(size);
            self.mark(turn, true);
        }
    }

    /// Gives up the least urgent, to save about `excess` bytes. Returns whether there were any to spare.
    pub fn shed(&mut self, excess: usize, keep: usize) -> bool {
        let (before, mut saved) = (self.sizes.len(), 0);
        while saved < excess && self.sizes.len() > keep {
            // Most of the excess is heads and layouts, and each record that goes takes some along.
            saved += self.sizes.pop().map_or(0, |size| size + 1);
            self.mark(self.sizes.len(), false);
        }
        self.sizes.len() < before
    }

    pub fn events(&self) -> usize {
        self.events
    }

    /// Places among those that are due, ascending.
    pub fn records(&self) -> impl Iterator<Item = usize> {
        members(&self.records.0)
    }

    fn mark(&mut self, turn: usize, is_chosen: bool) {
        match (self.order[turn] as u32 as usize).checked_sub(self.first_record) {
            Some(record) => self.records.set(record, is_chosen),
            None if is_chosen => self.events += 1,
            None => self.events -= 1,
        }
    }
}

/// Puts the least `count` first, in order, and returns how many those are.
fn sort_front(keys: &mut [u64], count: usize) -> usize {
    let front = if count < keys.len() { keys.select_nth_unstable(count).0 } else { keys };
    front.sort_unstable();
    front.len()
}
