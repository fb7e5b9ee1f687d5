//! The hot loop of `within` and `count`. Neither the length of a run nor the outcome of a test can be
//! predicted, so points are tested in blocks of one size, with vectors, into the bits of a mask.

use super::geometry::{Bounds, Point, SQUARABLE, is_within};
use super::layer::{BLOCK, Layer};
use super::points::Points;
use super::vectors::{Block, Vectors};
use crate::growth::Reserve;
use crate::store::entities::Handle;

const BITS_PER_BLOCK: usize = BLOCK.next_power_of_two();
const BLOCKS: usize = u64::BITS as usize / BITS_PER_BLOCK;

pub struct Ball {
    pub centre: Point,
    pub distance: f64,
    /// NaN for none.
    pub except: Handle,
}

/// The points that passed the test, in a few blocks.
#[derive(Default)]
pub struct Found {
    mask: u64,
    starts: [usize; BLOCKS],
}

impl Found {
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.mask.count_ones() as usize
    }

    #[inline(always)]
    pub fn list(&self, entities: &[Handle], out: &mut Vec<Handle>) {
        out.room_for(self.count()).extend(self.points().map(|at| entities[at]));
    }

    #[inline(always)]
    pub fn places(&self, first: usize, out: &mut Vec<u32>) {
        out.room_for(self.count()).extend(self.points().map(|at| (first + at) as u32));
    }

    #[inline(always)]
    fn points(&self) -> impl Iterator<Item = usize> {
        let mut mask = self.mask;
        (0..self.count()).map(move |_| {
            let bit = mask.trailing_zeros() as usize;
            mask &= mask - 1;
            self.starts[bit / BITS_PER_BLOCK % BLOCKS] + bit % BITS_PER_BLOCK
        })
    }
}

impl Ball {
    #[inline(always)]
    pub fn search(&self, vectors: impl Vectors, layer: &Layer, take: impl FnMut(&Found)) {
        if self.distance + layer.max_radius > SQUARABLE {
            return self.scan::<true, true, true>(vectors, layer, take);
        }
        match (layer.points.z.is_empty(), layer.max_radius == 0.0) {
            (true, true) => self.scan::<false, false, false>(vectors, layer, take),
            (true, false) => self.scan::<false, true, false>(vectors, layer, take),
            (false, true) => self.scan::<true, false, false>(vectors, layer, take),
            (false, false) => self.scan::<true, true, false>(vectors, layer, take),
        }
    }

    #[inline(always)]
    fn scan<const DEEP: bool, const SIZED: bool, const VAST: bool>(
        &self,
        vectors: impl Vectors,
        layer: &Layer,
        mut take: impl FnMut(&Found),
    ) {
        let (mut found, mut blocks) = (Found::default(), 0);
        layer.runs_in::<DEEP>(
            Bounds::at(self.centre).widened(self.distance),
            #[inline(always)]
            |mut run| {
                while !run.is_empty() {
                    if blocks == BLOCKS {
                        take(&found);
                        (found.mask, blocks) = (0, 0);
                    }
                    let in_run = (1 << run.len().min(BLOCK)) - 1;
                    let passed = if VAST {
                        self.test_vast(&layer.points, run.start)
                    } else {
                        vectors.test::<DEEP, SIZED>(
                            self,
                            Block::at::<DEEP, SIZED>(&layer.points, run.start),
                        )
                    };
                    found.mask |= (passed & in_run) << (blocks * BITS_PER_BLOCK);
                    found.starts[blocks % BLOCKS] = run.start;
                    blocks += 1;
                    run.start += BLOCK;
                }
            },
        );
        take(&found);
    }

    fn test_vast(&self, points: &Points, start: usize) -> u64 {
        (start..start + BLOCK).rfold(0, |mask, at| {
            let passes = points.entities[at] != self.except
                && is_within(self.centre, points.position(at), self.distance + points.radius(at));
            mask << 1 | u64::from(passes)
        })
    }
}
