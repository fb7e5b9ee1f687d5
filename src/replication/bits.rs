//! The part of a packet that is counted in bits, highest first.

use crate::growth::Grow;

/// A number with more leading zeros than this gives its length instead.
const MOST_ZEROS: u32 = 6;
const LENGTH_BITS: u32 = 5;
/// The most that one number takes.
const MAX_BYTES: usize = 6;
pub const MAX_PUT: u32 = 56;
pub const MAX_ORDER: u32 = 15;

#[derive(Default)]
pub struct BitWriter {
    /// Longer than what has been written, so that whole words can be stored.
    bytes: Vec<u8>,
    length: usize,
    /// Its lowest bits are those of the byte that is not yet full.
    last: u64,
}

/// The bits and the length of a number below 2^32, in the code of this order.
#[inline(always)]
pub fn code_of(number: u32, order: u32) -> (u64, u32) {
    let shifted = u64::from(number) + (1 << order);
    let top = shifted.ilog2();
    match top - order {
        zeros @ ..MOST_ZEROS => (shifted, zeros + top + 1),
        zeros => {
            let length = u64::from(zeros - MOST_ZEROS) << top;
            (length | shifted ^ 1 << top, MOST_ZEROS + LENGTH_BITS + top)
        }
    }
}

pub fn length_of(number: u32, order: u32) -> usize {
    code_of(number, order).1 as usize
}

#[inline(always)]
pub fn zigzag(word: u32) -> u32 {
    word << 1 ^ (word as i32 >> 31) as u32
}

impl BitWriter {
    pub fn clear(&mut self) {
        self.length = 0;
    }

    /// In bits.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.length.div_ceil(8)]
    }

    /// To be called before so many numbers are written.
    #[inline(always)]
    pub fn reserve(&mut self, numbers: usize) {
        let needed = self.length / 8 + numbers * MAX_BYTES + size_of::<u64>();
        if needed > self.bytes.len() {
            self.bytes.resize_to(2 * needed, 0);
        }
    }

    /// From 1 to `MAX_PUT` bits.
    #[inline(always)]
    pub fn put(&mut self, bits: u64, count: u32) {
        let (start, filled) = (self.length / 8, self.length as u32 % 8 + count);
        self.last = self.last << count | bits;
        self.bytes[start..start + 8].copy_from_slice(&(self.last << (64 - filled)).to_be_bytes());
        self.length += count as usize;
    }

    #[inline(always)]
    pub fn flag(&mut self, is_set: bool) -> bool {
        self.put(is_set.into(), 1);
        is_set
    }

    /// For a number that is likely below 2^`order`. Gives how many bits it took.
    #[inline(always)]
    pub fn number(&mut self, number: u32, order: u32) -> u32 {
        let (bits, count) = code_of(number, order);
        self.put(bits, count);
        count
    }

    /// For a number of any size.
    pub fn sized(&mut self, number: u32) {
        if self.flag(number != 0) {
            let top = number.ilog2();
            self.put(u64::from(top) << top | u64::from(number ^ 1 << top), LENGTH_BITS + top);
        }
    }
}

/// How many numbers of each length a packet had, by which the next one's order is chosen.
pub struct Sizes([u32; 33]);

impl Default for Sizes {
    fn default() -> Self {
        Self([0; _])
    }
}

impl Sizes {
    #[inline(always)]
    pub fn note(&mut self, number: u32) {
        self.0[(u32::BITS - number.leading_zeros()) as usize] += 1;
    }

    /// The better of an order and its neighbours.
    pub fn better_order(&self, order: u32) -> u32 {
        let cost = |order: u32| {
            let seen = self.0.iter().zip(0..).filter(|it| *it.0 > 0);
            let typical = |length: u32| (3u64 << length >> 2) as u32;
            seen.map(|(&count, length)| count as usize * length_of(typical(length), order))
                .sum::<usize>()
        };
        let orders = [order, order.saturating_sub(1), MAX_ORDER.min(order + 1)];
        orders.into_iter().min_by_key(|&it| cost(it)).unwrap_or(order)
    }
}
