//! The calls that rows have recorded, to be made once their kernel has run.

use super::lanes::{Arguments, MAX_LANES};
use crate::compact_sort::CompactSort;
use crate::error::Error;
use crate::growth::{Grow, Reserve, copy_of, unwind, zeroed};

/// Sorting by counting pays while there are no more rows than this for each call.
const ROWS_PER_COUNTED_CALL: usize = 16;

#[derive(Clone, Copy)]
pub struct Recorded {
    pub row: u32,
    /// Where its words start.
    pub at: u32,
}

/// Those of one row are in the order of their calls.
#[derive(Default)]
pub struct Effects {
    /// For each call, its site and then its arguments.
    pub words: Vec<f64>,
    pub calls: Vec<Recorded>,
}

impl Effects {
    #[inline]
    pub(super) fn record(&mut self, site: usize, first_row: usize, arguments: Arguments) {
        let length = 1 + arguments.all().len();
        let start = self.make_room(MAX_LANES * length, MAX_LANES);
        let running = || arguments.running().enumerate();
        self.calls.extend(running().map(|(turn, lane)| Recorded {
            row: (first_row + lane) as u32,
            at: (start + turn * length) as u32,
        }));
        self.words.resize(start + running().count() * length, site as f64);
        for (place, values) in (start + 1..).zip(arguments.all()) {
            running().for_each(|(turn, lane)| self.words[place + turn * length] = values[lane]);
        }
    }

    pub fn append(&mut self, other: &Self) {
        let start = self.make_room(other.words.len(), other.calls.len()) as u32;
        self.words.add_slice(&other.words);
        self.calls.extend(other.calls.iter().map(|&it| Recorded { at: start + it.at, ..it }));
    }

    /// Gives where the next words go.
    #[inline]
    fn make_room(&mut self, words: usize, calls: usize) -> usize {
        let start = self.words.len();
        if u32::try_from(start + words).is_err() {
            unwind(Error::OutOfMemory((start + words) * size_of::<f64>()));
        }
        self.words.room_for(words);
        self.calls.room_for(calls);
        start
    }

    /// By row, and then by call.
    pub fn sort(&mut self) {
        let rows = self.calls.iter().map(|call| call.row as usize + 1).max().unwrap_or(0);
        if rows > ROWS_PER_COUNTED_CALL * self.calls.len() {
            return self.calls.sort_compact_by_key(|it| u64::from(it.row) << 32 | u64::from(it.at));
        }
        let (mut starts, mut sorted) = (zeroed::<u32>(rows), copy_of(&self.calls));
        self.calls.iter().for_each(|call| starts[call.row as usize] += 1);
        starts.iter_mut().fold(0, |total, count| total + std::mem::replace(count, total));
        for &call in &self.calls {
            let start = &mut starts[call.row as usize];
            sorted[*start as usize] = call;
            *start += 1;
        }
        self.calls = sorted;
    }

    /// A call's site, and words that start with its arguments.
    #[inline]
    pub fn get(&self, call: Recorded) -> (usize, &[f64]) {
        let (site, arguments) = self.words[call.at as usize..].split_first().expect("it is there");
        (*site as u32 as usize, arguments)
    }
}
