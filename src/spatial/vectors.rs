//! Tests a block of points against a ball, with the widest vectors that the CPU has.
#![allow(unsafe_code)]

use super::ball::Ball;
use super::layer::BLOCK;
use super::points::Points;

/// Lists that a test does not need stand for `x`.
pub struct Block<'a> {
    entities: &'a [f64; BLOCK],
    axes: [&'a [f64; BLOCK]; 3],
    radius: &'a [f64; BLOCK],
}

impl<'a> Block<'a> {
    #[inline(always)]
    pub fn at<const DEEP: bool, const SIZED: bool>(points: &'a Points, start: usize) -> Self {
        let block = |list: &'a [f64]| list[start..].first_chunk().expect("lists are padded");
        let (x, y) = (block(&points.x), block(&points.y));
        let z = if DEEP { block(&points.z) } else { x };
        let radius = if SIZED { block(&points.radius) } else { x };
        Self { entities: block(&points.entities), axes: [x, y, z], radius }
    }
}

pub trait Vectors: Copy {
    /// A bit for each point that is not the ball's exception and `is_within` a squarable distance.
    fn test<const DEEP: bool, const SIZED: bool>(self, ball: &Ball, block: Block) -> u32;

    /// The first word of every record, then the second, and so on.
    #[inline(always)]
    fn transpose(self, records: [&[u32; 4]; 8]) -> [[u32; 8]; 4] {
        std::array::from_fn(|word| records.map(|record| record[word]))
    }
}

/// Evaluates `$body` with the widest `Vectors` that the CPU has. What is inlined into it may use them too.
macro_rules! with_vectors {
    (|$vectors:pat_param| $body:expr) => {
        match $crate::spatial::vectors::wide() {
            #[cfg(target_arch = "x86_64")]
            Some(avx2) => avx2.enabled(
                #[inline(always)]
                || {
                    let $vectors = avx2;
                    $body
                },
            ),
            None => {
                let $vectors = $crate::spatial::vectors::Pairs;
                $body
            }
        }
    };
}
pub(super) use with_vectors;

/// Two doubles at a time, which every CPU can do.
#[derive(Clone, Copy)]
pub struct Pairs;

#[cfg(not(target_feature = "simd128"))]
impl Vectors for Pairs {
    #[inline(always)]
    fn test<const DEEP: bool, const SIZED: bool>(self, ball: &Ball, block: Block) -> u32 {
        // Two sums of floats, which the compiler may not regroup, stay in the two lanes of one vector.
        let mut sums = [0.0; 2];
        for pair in 0..BLOCK / 2 {
            for (at, sum) in (2 * pair..).zip(&mut sums) {
                let square = |it: f64| it * it;
                let along = |axis: usize| square(block.axes[axis][at] - ball.centre[axis]);
                let flat = along(0) + along(1);
                let apart = if DEEP { flat + along(2) } else { flat };
                let reach = if SIZED { ball.distance + block.radius[at] } else { ball.distance };
                let passes = (apart <= square(reach)) & (block.entities[at] != ball.except);
                *sum += if passes { f64::from(1 << at) } else { 0.0 };
            }
        }
        super::geometry::round(sums[0] + sums[1])
    }
}

/// WebAssembly is built for size, and so nothing is vectorised unless it is spelt out.
#[cfg(target_feature = "simd128")]
impl Vectors for Pairs {
    #[inline(always)]
    fn test<const DEEP: bool, const SIZED: bool>(self, ball: &Ball, block: Block) -> u32 {
        use std::arch::wasm32::*;
        let pair = |list: &[f64; BLOCK], at: usize| f64x2(list[at], list[at + 1]);
        macro_rules! each_pair {
            ($at:ident in [$($first:literal),*] $mask:block) => { 0 $(| { let $at: usize = $first; $mask })* };
        }
        const { assert!(BLOCK == 12) };
        each_pair!(at in [0, 2, 4, 6, 8, 10] {
            let x = f64x2_sub(pair(block.axes[0], at), f64x2_splat(ball.centre[0]));
            let y = f64x2_sub(pair(block.axes[1], at), f64x2_splat(ball.centre[1]));
            let mut apart = f64x2_add(f64x2_mul(x, x), f64x2_mul(y, y));
            if DEEP {
                let z = f64x2_sub(pair(block.axes[2], at), f64x2_splat(ball.centre[2]));
                apart = f64x2_add(apart, f64x2_mul(z, z));
            }
            let mut reach = f64x2_splat(ball.distance);
            if SIZED {
                reach = f64x2_add(reach, pair(block.radius, at));
            }
            let is_other = f64x2_ne(pair(block.entities, at), f64x2_splat(ball.except));
            let passed = v128_and(f64x2_le(apart, f64x2_mul(reach, reach)), is_other);
            u32::from(i64x2_bitmask(passed)) << at
        })
    }

    #[inline(always)]
    fn transpose(self, [a, b, c, d, e, f, g, h]: [&[u32; 4]; 8]) -> [[u32; 8]; 4] {
        macro_rules! words {
            ($($at:literal),*) => { [$([a[$at], b[$at], c[$at], d[$at], e[$at], f[$at], g[$at], h[$at]]),*] };
        }
        words!(0, 1, 2, 3)
    }
}

#[cfg(target_arch = "x86_64")]
#[inline]
pub fn wide() -> Option<avx2::Avx2> {
    avx2::Avx2::detect()
}

#[cfg(not(target_arch = "x86_64"))]
pub fn wide() -> Option<std::convert::Infallible> {
    None
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::{BLOCK, Ball, Block, Vectors};

    const LANES: usize = 4;

    /// Proof that the CPU has the instructions that are enabled below.
    #[derive(Clone, Copy)]
    pub struct Avx2(());

    impl Avx2 {
        #[inline]
        pub fn detect() -> Option<Self> {
            let bits = is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("popcnt");
            (bits && is_x86_feature_detected!("avx2")).then_some(Self(()))
        }

        /// Code that is inlined into `work` may use them too.
        #[inline]
        pub fn enabled<T>(self, work: impl FnOnce() -> T) -> T {
            #[target_feature(enable = "avx2,bmi1,popcnt")]
            fn call<T>(work: impl FnOnce() -> T) -> T {
                work()
            }
            // SAFETY: `self` was made by `detect`.
            unsafe { call(work) }
        }
    }

    impl Vectors for Avx2 {
        #[inline(always)]
        fn test<const DEEP: bool, const SIZED: bool>(self, ball: &Ball, block: Block) -> u32 {
            let mut mask = 0;
            for first in (0..BLOCK).step_by(LANES) {
                // SAFETY: `self` was made by `detect`, and each load is of a slice of four doubles.
                let passed = unsafe {
                    let mut apart = _mm256_setzero_pd();
                    for axis in 0..2 + usize::from(DEEP) {
                        let at = _mm256_loadu_pd(block.axes[axis][first..][..LANES].as_ptr());
                        let along = _mm256_sub_pd(at, _mm256_set1_pd(ball.centre[axis]));
                        let square = _mm256_mul_pd(along, along);
                        apart = if axis == 0 { square } else { _mm256_add_pd(apart, square) };
                    }
                    let mut reach = _mm256_set1_pd(ball.distance);
                    if SIZED {
                        let radius = _mm256_loadu_pd(block.radius[first..][..LANES].as_ptr());
                        reach = _mm256_add_pd(reach, radius);
                    }
                    let entities = _mm256_loadu_pd(block.entities[first..][..LANES].as_ptr());
                    _mm256_movemask_pd(_mm256_and_pd(
                        _mm256_cmp_pd::<_CMP_LE_OQ>(apart, _mm256_mul_pd(reach, reach)),
                        _mm256_cmp_pd::<_CMP_NEQ_UQ>(entities, _mm256_set1_pd(ball.except)),
                    ))
                };
                mask |= (passed as u32) << first;
            }
            mask
        }

        #[inline(always)]
        fn transpose(self, records: [&[u32; 4]; 8]) -> [[u32; 8]; 4] {
            // SAFETY: `self` was made by `detect`, each load is of a whole record, and the vectors
            // have the size of the arrays, which any bits are valid for.
            unsafe {
                let at = |lane: usize| records[lane].as_ptr().cast();
                let (a, b) = (_mm256_loadu2_m128i(at(4), at(0)), _mm256_loadu2_m128i(at(5), at(1)));
                let (c, d) = (_mm256_loadu2_m128i(at(6), at(2)), _mm256_loadu2_m128i(at(7), at(3)));
                let (ab_low, ab_high) = (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
                let (cd_low, cd_high) = (_mm256_unpacklo_epi32(c, d), _mm256_unpackhi_epi32(c, d));
                std::mem::transmute([
                    _mm256_unpacklo_epi64(ab_low, cd_low),
                    _mm256_unpackhi_epi64(ab_low, cd_low),
                    _mm256_unpacklo_epi64(ab_high, cd_high),
                    _mm256_unpackhi_epi64(ab_high, cd_high),
                ])
            }
        }
    }
}
