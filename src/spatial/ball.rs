//! The hot loop of `within` and `count`. Neither the length of a run nor the outcome of a test can be
//! predicted, so points are tested in blocks of one size, with vectors, into the bits of a mask.

use std::ops::Range;

use super::geometry::{Point, SQUARABLE, is_within};
use super::layer::{BLOCK, Layer};
use super::points::Points;
use super::vectors::{Block, Vectors, with_vectors};
use crate::store::entities::Handle;

pub struct Ball {
    pub centre: Point,
    pub distance: f64,
    /// NaN for none.
    pub except: Handle,
}

/// The points of one block that passed the test.
#[derive(Clone, Copy)]
pub struct Passed {
    pub start: usize,
    pub mask: u32,
}

impl Passed {
    #[inline(always)]
    pub fn count(self) -> usize {
        self.mask.count_ones() as usize
    }

    #[inline(always)]
    pub fn points(mut self) -> impl Iterator<Item = usize> {
        (0..self.count()).map(move |_| {
            let bit = self.mask.trailing_zeros() as usize;
            self.mask &= self.mask - 1;
            self.start + bit
        })
    }
}

/// A bit for each of 64 points that is within a `SQUARABLE` distance.
#[inline]
pub fn within_mask(
    centre: Point,
    distance: f64,
    x: &[f64; 64],
    y: &[f64; 64],
    z: Option<&[f64; 64]>,
) -> u64 {
    #[inline(always)]
    fn test<const DEEP: bool>(centre: Point, distance: f64, axes: [&[f64; 64]; 3]) -> u64 {
        let mut mask = 0;
        #[allow(clippy::needless_range_loop, reason = "it indexes each axis, not the list of them")]
        for at in 0..64 {
            let along =
                |axis: usize| (axes[axis][at] - centre[axis]) * (axes[axis][at] - centre[axis]);
            let apart = if DEEP { along(0) + along(1) + along(2) } else { along(0) + along(1) };
            mask |= u64::from(apart <= distance * distance) << at;
        }
        mask
    }
    with_vectors!(|_| match z {
        Some(z) => test::<true>(centre, distance, [x, y, z]),
        None => test::<false>(centre, distance, [x, y, x]),
    })
}

impl Ball {
    /// Goes on while `take` says so, and returns whether it came to the end.
    #[inline(always)]
    pub fn search(
        &self,
        vectors: impl Vectors,
        layer: &Layer,
        take: impl FnMut(Passed) -> bool,
    ) -> bool {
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
        mut take: impl FnMut(Passed) -> bool,
    ) -> bool {
        layer.runs_around::<DEEP>(
            self.centre,
            self.distance,
            #[inline(always)]
            |run| self.scan_run::<DEEP, SIZED, VAST>(vectors, &layer.points, run, &mut take),
        )
    }

    /// An empty run is tested too, which costs less than a branch that cannot be predicted.
    #[inline(always)]
    pub fn scan_run<const DEEP: bool, const SIZED: bool, const VAST: bool>(
        &self,
        vectors: impl Vectors,
        points: &Points,
        Range { mut start, end }: Range<usize>,
        mut take: impl FnMut(Passed) -> bool,
    ) -> bool {
        loop {
            let in_run = (1 << (end - start).min(BLOCK)) - 1;
            let passed = if VAST {
                self.test_vast(points, start)
            } else {
                vectors.test::<DEEP, SIZED>(self, Block::at::<DEEP, SIZED>(points, start))
            };
            if !take(Passed { start, mask: passed & in_run }) {
                return false;
            }
            start += BLOCK;
            if start >= end {
                return true;
            }
        }
    }

    fn test_vast(&self, points: &Points, start: usize) -> u32 {
        (start..start + BLOCK).rfold(0, |mask, at| {
            let passes = points.entities[at] != self.except
                && is_within(self.centre, points.position(at), self.distance + points.radius(at));
            mask << 1 | u32::from(passes)
        })
    }
}
