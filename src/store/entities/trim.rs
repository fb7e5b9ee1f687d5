//! Lets go of the slots that a peak has left free, whose order and generations would otherwise be
//! in every later snapshot. Whether it happens depends only on what a snapshot holds.

use super::{Entities, GENERATION, MAX_GENERATION};
use crate::store::header::{Header, Word};

/// So many slots may be free in any world, and some more for each live entity.
pub const SPARE_SLOTS: usize = 4096;
const SPARE_PER_ENTITY: usize = 4;
/// Levelling burns generations, so it leaves every slot half of them.
pub const MAX_LEVEL: i32 = MAX_GENERATION / 2;

fn can_be_levelled(generation: i32) -> bool {
    (-MAX_LEVEL..0).contains(&generation)
}

impl Entities {
    /// If far more slots are free than live, those get one generation and the order of their
    /// indexes, and the ones past the last live entity count as never used.
    pub fn trim(&self, header: &Header) {
        let spare = SPARE_SLOTS + SPARE_PER_ENTITY * header.get(Word::Alive);
        if header.get(Word::FreeCount) <= spare {
            return;
        }
        let slots = &self.slots().0[..header.get(Word::Slots).min(self.capacity)];
        let has_free_end = slots.last().is_some_and(|it| can_be_levelled(it[GENERATION].get()));
        if !has_free_end && header.get(Word::FreeRuns) > spare {
            header.set(Word::FreeRuns, self.free_runs(header));
        }
        if !has_free_end && header.get(Word::FreeRuns) <= spare {
            return;
        }

        let generations = || slots.iter().map(|slot| &slot[GENERATION]);
        let levelled = || generations().filter(|it| can_be_levelled(it.get()));
        let first = header.get(Word::FirstGeneration) as i32;
        let level = levelled().map(|it| -it.get()).fold(first, i32::max);
        let used = generations().rposition(|it| !can_be_levelled(it.get())).map_or(0, |at| at + 1);
        levelled().for_each(|it| it.set(-level));
        generations().skip(used).for_each(|it| it.set(0));

        let free = (0..).zip(generations()).filter(|it| it.1.get() < 0);
        let count = self.ring().iter().zip(free).map(|(cell, (index, _))| cell.set(index)).count();
        header.set(Word::Slots, used);
        header.set(Word::FirstGeneration, level as usize);
        header.set(Word::FreeHead, 0);
        header.set(Word::FreeCount, count);
        header.set(Word::FreeRuns, self.free_runs(header));
    }

    /// The stretches of the free list in which indexes follow each other and generations are level.
    fn free_runs(&self, header: &Header) -> usize {
        let generation = |index| self.slots().get(index).map_or(0, |it| it.generation());
        let follows = |&(last, next): &(usize, usize)| {
            let pair = [last, next].map(generation);
            next == last + 1 && (pair[0] == pair[1] || !pair.into_iter().all(can_be_levelled))
        };
        let neighbours = self.free_slots(header).zip(self.free_slots(header).skip(1));
        header.get(Word::FreeCount) - neighbours.filter(follows).count()
    }
}
