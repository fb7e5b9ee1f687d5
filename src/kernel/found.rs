//! What a search leaves for the rows of one vector.
//!
//! The first result of every lane comes first, then the second of every lane, and so on. A loop over
//! the results then reads a whole vector with one load.

use bytemuck::Pod;

use super::lanes::MAX_LANES;
use super::session::Span;
use crate::growth::Grow;
use crate::spatial::Places;

/// The results of the last search at one site.
#[derive(Default)]
pub struct Found {
    /// In the order of the site's sources. The oracle may add more, for its own use.
    pub data: Vec<Results>,
    /// Of a `within`: where each is in the grid.
    pub places: Places,
}

/// One datum of each result, in 32 or 64 bits. Past a lane's count it is any value.
#[derive(Default)]
pub struct Results {
    words: Vec<u64>,
    width: usize,
}

impl Results {
    /// The first `count` ranks. Those that were there keep their values.
    #[inline]
    pub fn ranks<T: Pod>(&mut self, count: usize) -> &mut [[T; MAX_LANES]] {
        let words = count * size_of::<[T; MAX_LANES]>() / size_of::<u64>();
        if words > self.words.len() {
            self.words.resize_to(words.next_power_of_two(), 0);
        }
        self.width = size_of::<T>();
        bytemuck::cast_slice_mut(&mut self.words[..words]).as_chunks_mut().0
    }

    pub(super) fn copy(&mut self, lane: usize, from: usize, to: usize) {
        let [from, to] = [from, to].map(|rank| rank * MAX_LANES + lane);
        if self.width == size_of::<u64>() {
            self.words[to] = self.words[from];
        } else {
            let words: &mut [u32] = bytemuck::cast_slice_mut(&mut self.words);
            words[to] = words[from];
        }
    }

    /// Its length is a whole number of ranks.
    pub(super) fn span(&self) -> Span {
        let length = size_of_val(&self.words[..]).checked_div(self.width).unwrap_or(0);
        Span { address: self.words.as_ptr().cast(), length }
    }
}
