//! The hot loop of `within` and `count`. Neither the length of a run nor the outcome of a test can be
//! predicted, so points are tested in blocks of one size, with vectors, into the bits of a mask.

use super::geometry::{Bounds, Point, SQUARABLE, is_within, round};
use super::layer::{BLOCK, Layer};
use super::points::Points;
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
        let mut mask = self.mask;
        out.extend((0..self.count()).map(move |_| {
            let bit = mask.trailing_zeros() as usize;
            mask &= mask - 1;
            entities[self.starts[bit / BITS_PER_BLOCK % BLOCKS] + bit % BITS_PER_BLOCK]
        }));
    }
}

impl Ball {
    #[inline(always)]
    pub fn search(&self, layer: &Layer, take: impl FnMut(&Found)) {
        if self.distance + layer.max_radius > SQUARABLE {
            return self.scan::<true, true, true>(layer, take);
        }
        match (layer.points.z.is_empty(), layer.max_radius == 0.0) {
            (true, true) => self.scan::<false, false, false>(layer, take),
            (true, false) => self.scan::<false, true, false>(layer, take),
            (false, true) => self.scan::<true, false, false>(layer, take),
            (false, false) => self.scan::<true, true, false>(layer, take),
        }
    }

    fn scan<const DEEP: bool, const SIZED: bool, const VAST: bool>(
        &self,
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
                        self.test::<DEEP, SIZED>(&layer.points, run.start)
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

    /// `is_within` for squarable distances.
    #[inline(always)]
    fn test<const DEEP: bool, const SIZED: bool>(&self, points: &Points, start: usize) -> u64 {
        let (entities, x, y) =
            (block(&points.entities, start), block(&points.x, start), block(&points.y, start));
        let z = if DEEP { block(&points.z, start) } else { x };
        let radius = if SIZED { block(&points.radius, start) } else { x };
        let square = |it: f64| it * it;
        mask_of(|at| {
            let flat = square(x[at] - self.centre[0]) + square(y[at] - self.centre[1]);
            let apart = if DEEP { flat + square(z[at] - self.centre[2]) } else { flat };
            let reach = if SIZED { self.distance + radius[at] } else { self.distance };
            (apart <= square(reach)) & (entities[at] != self.except)
        })
    }

    fn test_vast(&self, points: &Points, start: usize) -> u64 {
        mask_of(|offset| {
            let at = start + offset;
            points.entities[at] != self.except
                && is_within(self.centre, points.position(at), self.distance + points.radius(at))
        })
    }
}

#[inline(always)]
fn block(list: &[f64], start: usize) -> &[f64] {
    &list[start..][..BLOCK]
}

#[inline(always)]
fn mask_of(passes: impl Fn(usize) -> bool) -> u64 {
    // Two sums of floats, which the compiler may not regroup, stay in the two lanes of one vector.
    let mut sums = [0.0; 2];
    for pair in 0..BLOCK / 2 {
        for (at, sum) in (2 * pair..).zip(&mut sums) {
            let bit = if passes(at) { f64::from(1 << at) } else { 0.0 };
            *sum += bit;
        }
    }
    round(sums[0] + sums[1]).into()
}
