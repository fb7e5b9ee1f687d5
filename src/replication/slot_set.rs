//! A set of slots whose cost follows the words of 64 that have members, and not the largest.

use crate::growth::Grow;

#[derive(Default)]
pub struct SlotSet {
    words: Vec<u64>,
    /// A bit for each word that may have members.
    summary: Vec<u64>,
}

/// The numbers of the bits that are set, ascending.
#[inline(always)]
pub fn bits_of(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then_some(word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

impl SlotSet {
    #[inline(always)]
    pub fn word(&self, index: usize) -> u64 {
        self.words.get(index).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn has(&self, slot: usize) -> bool {
        self.word(slot / 64) >> (slot % 64) & 1 == 1
    }

    #[inline(always)]
    pub fn add_word(&mut self, index: usize, members: u64) {
        if members == 0 {
            return;
        }
        if index >= self.words.len() {
            self.grow(index);
        }
        self.words[index] |= members;
        self.summary[index / 64] |= 1 << (index % 64);
    }

    #[cold]
    fn grow(&mut self, index: usize) {
        self.summary.resize_to(index / 64 + 1, 0);
        self.words.resize_to(index + 1, 0);
    }

    #[inline(always)]
    pub fn insert(&mut self, slot: usize) {
        self.add_word(slot / 64, 1 << (slot % 64));
    }

    /// Quicker where many in a row are in one word.
    #[inline(always)]
    pub fn insert_all(&mut self, slots: impl Iterator<Item = usize>) {
        let (mut index, mut members) = (0, 0);
        for slot in slots {
            if slot / 64 != index {
                self.add_word(
                    std::mem::replace(&mut index, slot / 64),
                    std::mem::take(&mut members),
                );
            }
            members |= 1 << (slot % 64);
        }
        self.add_word(index, members);
    }

    #[inline(always)]
    pub fn remove_word(&mut self, index: usize, members: u64) {
        let Some(word) = self.words.get_mut(index) else { return };
        *word &= !members;
        if *word == 0 {
            self.summary[index / 64] &= !(1 << (index % 64));
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, slot: usize) {
        self.remove_word(slot / 64, 1 << (slot % 64));
    }

    #[inline(always)]
    pub fn set(&mut self, slot: usize, is_member: bool) {
        if is_member { self.insert(slot) } else { self.remove(slot) }
    }

    /// Those that have members, with their places, ascending.
    #[inline(always)]
    pub fn words(&self) -> impl Iterator<Item = (usize, u64)> {
        let groups = self.summary.iter().enumerate();
        let places =
            groups.flat_map(|(group, &bits)| bits_of(bits).map(move |bit| group * 64 + bit));
        places.map(|index| (index, self.words[index]))
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.words().flat_map(|(index, word)| bits_of(word).map(move |bit| index * 64 + bit))
    }

    /// The members that `other` has too. The smaller set should come first.
    #[inline(always)]
    pub fn common(&self, other: &Self) -> impl Iterator<Item = usize> {
        self.words().flat_map(|(index, word)| {
            bits_of(word & other.word(index)).map(move |bit| index * 64 + bit)
        })
    }

    /// The nearest member below a slot.
    pub fn last_before(&self, slot: usize) -> Option<usize> {
        let below = |word: u64, bit: usize| {
            (word & ((1 << (bit % 64)) - 1)).checked_ilog2().map(|it| bit / 64 * 64 + it as usize)
        };
        below(self.word(slot / 64), slot).or_else(|| {
            let (index, summary) =
                (slot / 64, &self.summary[..self.summary.len().min(slot / 64 / 64)]);
            let earlier = || {
                summary
                    .iter()
                    .rposition(|&it| it != 0)
                    .map(|at| at * 64 + summary[at].ilog2() as usize)
            };
            let index = below(self.summary.get(index / 64).copied().unwrap_or(0), index)
                .or_else(earlier)?;
            Some(index * 64 + self.words[index].ilog2() as usize)
        })
    }

    /// The nearest member above a slot.
    pub fn first_after(&self, slot: usize) -> Option<usize> {
        let above = |word: u64, bit: usize| {
            bits_of(word & !1 << (bit % 64)).next().map(|it| bit / 64 * 64 + it)
        };
        above(self.word(slot / 64), slot).or_else(|| {
            let (index, mut groups) =
                (slot / 64, self.summary.iter().enumerate().skip(slot / 64 / 64 + 1));
            let later = || groups.find_map(|(at, &bits)| Some(at * 64 + bits_of(bits).next()?));
            let index = above(*self.summary.get(index / 64)?, index).or_else(later)?;
            Some(index * 64 + self.words[index].trailing_zeros() as usize)
        })
    }

    pub fn is_empty(&self) -> bool {
        self.summary.iter().all(|&bits| bits == 0)
    }

    pub fn len(&self) -> usize {
        self.words().map(|it| it.1.count_ones() as usize).sum()
    }

    pub fn word_count(&self) -> usize {
        self.summary.iter().map(|it| it.count_ones() as usize).sum()
    }

    pub fn clear(&mut self) {
        for (group, bits) in self.summary.iter_mut().enumerate() {
            bits_of(std::mem::take(bits)).for_each(|bit| self.words[group * 64 + bit] = 0);
        }
    }

    pub fn include(&mut self, other: &Self) {
        other.words().for_each(|(index, word)| self.add_word(index, word));
    }

    pub fn exclude(&mut self, other: &Self) {
        other.words().for_each(|(index, word)| self.remove_word(index, word));
    }
}
