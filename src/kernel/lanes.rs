//! What compiled code hands over for the rows of one vector.

/// The rows of the widest vector.
pub const MAX_LANES: usize = crate::spatial::LANES;

/// The numbers of the bits that are set, rising.
#[inline]
pub fn lanes_in(mut bits: u32) -> impl Iterator<Item = usize> + Clone {
    (0..bits.count_ones()).map(move |_| {
        let lane = bits.trailing_zeros() as usize;
        bits &= bits - 1;
        lane
    })
}

/// The arguments of one call, for each lane.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    numbers: &'a [f64],
    lanes: usize,
    running: u32,
}

impl<'a> Arguments<'a> {
    pub fn new(numbers: &'a [f64], lanes: usize, running: u32) -> Self {
        Self { numbers, lanes, running }
    }

    /// The lanes whose rows make the call.
    #[inline]
    pub fn running(self) -> impl Iterator<Item = usize> + Clone {
        lanes_in(self.running)
    }

    /// Each argument's value in every lane.
    #[inline]
    pub fn all(self) -> std::slice::ChunksExact<'a, f64> {
        self.numbers.chunks_exact(self.lanes)
    }

    /// One lane's first arguments.
    #[inline]
    pub fn of<const COUNT: usize>(self, lane: usize) -> [f64; COUNT] {
        std::array::from_fn(|place| self.numbers[place * self.lanes + lane])
    }
}
