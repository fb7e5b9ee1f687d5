//! Chooses what goes into a packet that cannot hold everything.

use super::events::Outbox;
use super::record::Record;
use super::scene::Scene;
use super::sight::Sight;
use super::writer::Due;

/// How often the nearest entity is sent, and an event, for each time that the farthest one is.
const NEAREST: f64 = 5.0;
const EVENT: f64 = 10.0;

/// The events and records that wait, most urgent first. Urgency grows with the wait, so all get a turn.
#[derive(Default)]
pub struct Ranking {
    /// The bits of each one's urgency, inverted, over its place: events first, and then records.
    order: Vec<u64>,
    /// The least that each of the chosen takes.
    sizes: Vec<usize>,
    events: usize,
    is_chosen: Vec<bool>,
}

pub struct Rivals<'a> {
    pub scene: &'a Scene,
    pub sight: &'a Sight,
    pub outbox: &'a Outbox,
    pub due: &'a [Due<'a>],
}

impl Rivals<'_> {
    /// From 1 to `NEAREST`. Where an entity out of view is must not show in the order.
    fn weight(&self, slot: usize, radius: f64) -> f64 {
        let Some(viewer) = self.sight.viewer.filter(|_| self.sight.near.has(slot)) else {
            return 1.0;
        };
        let (from, to) = (self.scene.position(viewer), self.scene.position(slot));
        let distance = from.iter().zip(to).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt();
        let share = if distance == 0.0 { 0.0 } else { (distance / radius).min(1.0) };
        NEAREST / (1.0 + (NEAREST - 1.0) * share)
    }
}

impl Ranking {
    /// Chooses the most urgent, as many as might fit in `room`, and at least one.
    pub fn choose(
        &mut self,
        rivals: &Rivals,
        (room, radius): (usize, f64),
        served_at: impl Fn(&Due) -> u64,
        spare: &mut Record,
    ) {
        let Rivals { scene, outbox, due, .. } = *rivals;
        let frame = scene.ledger.frame;
        let events = outbox.waiting.iter().map(|event| (frame + 1 - event.1) as f64 * EVENT);
        let records = due.iter().map(|due| match due.need.audiences {
            0 => f64::INFINITY,
            _ => (frame - served_at(due)) as f64 * rivals.weight(due.slot as usize, radius),
        });
        let ranks = events.chain(records).map(|urgency| u64::from(!(urgency as f32).to_bits()));
        self.events = outbox.waiting.len();
        self.order.clear();
        self.order.extend(ranks.zip(0..).map(|(rank, place)| rank << 32 | place));
        self.is_chosen.clear();
        self.is_chosen.resize(self.order.len(), false);
        self.sizes.clear();

        let (mut used, mut sorted) = (0, 0);
        for turn in 0..self.order.len() {
            if turn == sorted {
                sorted += sort_front(&mut self.order[turn..], turn.max(room / 8 + 1));
            }
            let place = self.order[turn] as u32 as usize;
            let size = match place.checked_sub(self.events).map(|place| &due[place]) {
                None => outbox.waiting[place].0,
                Some(Due { piece: Some(piece), .. }) => 1 + piece.len(),
                Some(due) => {
                    spare.encode(scene, due.slot as usize, due.need);
                    1 + spare.values.len()
                }
            };
            used += size;
            if used > room && turn > 0 {
                break;
            }
            self.sizes.push(size);
            self.is_chosen[place] = true;
        }
    }

    /// Gives up the least urgent, to save about `excess` bytes. Returns whether there were any to spare.
    pub fn shed(&mut self, excess: usize, keep: usize) -> bool {
        let (before, mut saved) = (self.sizes.len(), 0);
        while saved < excess && self.sizes.len() > keep {
            // Most of the excess is heads and layouts, and each record that goes takes some along.
            saved += self.sizes.pop().map_or(0, |size| size + 1);
            self.is_chosen[self.order[self.sizes.len()] as u32 as usize] = false;
        }
        self.sizes.len() < before
    }

    /// How many events are chosen, which are the oldest, and for each record whether it is.
    pub fn chosen(&self) -> (usize, &[bool]) {
        let (events, records) = self.is_chosen.split_at(self.events);
        (events.partition_point(|&is_chosen| is_chosen), records)
    }
}

/// Puts the least `count` first, in order, and returns how many those are.
fn sort_front(keys: &mut [u64], count: usize) -> usize {
    let front = if count < keys.len() { keys.select_nth_unstable(count).0 } else { keys };
    front.sort_unstable();
    front.len()
}
