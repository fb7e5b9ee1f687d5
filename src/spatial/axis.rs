//! Coordinates to cells. Where a cell for every place would take too much memory, an axis wraps
//! around, and far-apart places share a cell.

use std::ops::Range;

use super::geometry::{Bounds, SLACK, TWO_52, round};

const CELLS_PER_POINT: f64 = 4.0;
/// With more points than this in the average cell, the cells are made smaller than was asked.
const CROWDED: f64 = 24.0;
const MAX_HALVINGS: usize = 64;
/// A row is read as one run however many cells it has, so narrow cells only trim its ends.
const ROW_SPLITS: [f64; 2] = [4.0, 2.0];

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Axis {
    origin: f64,
    cells_per_unit: f64,
    last: f64,
    pub cells: usize,
    pub wraps: bool,
}

fn cells_along(bounds: Bounds, axis: usize, size: f64) -> f64 {
    ((bounds.max[axis] - bounds.min[axis]) / size).floor() + 1.0
}

fn cells_in(bounds: Bounds, size: f64) -> f64 {
    (0..3).map(|axis| cells_along(bounds, axis, size)).product()
}

/// The least doubling of `size` that gives no more cells than points.
pub fn coarse_size(bounds: Bounds, points: usize, size: f64) -> Option<f64> {
    let sizes = std::iter::successors(Some(size), |size| Some(size * 2.0));
    sizes.take_while(|size| size.is_finite()).find(|&size| cells_in(bounds, size) <= points as f64)
}

/// Axes, and the size of their cells.
pub type Layout = ([Axis; 3], f64);

/// For `points` points inside `bounds`.
pub fn layout(bounds: Bounds, points: usize, mut size: f64, min_size: f64) -> Layout {
    let total = |size| cells_in(bounds, size);
    for _ in 0..MAX_HALVINGS {
        let half = size / 2.0;
        if total(size) * CROWDED >= points as f64 || half < min_size || !half.is_normal() {
            break;
        }
        size = half;
    }
    let budget = points as f64 * CELLS_PER_POINT;
    let split = ROW_SPLITS.into_iter().find(|split| total(size) * split <= budget / 2.0);
    let sizes = [size / split.unwrap_or(1.0), size, size];
    let needed = [0, 1, 2].map(|axis| cells_along(bounds, axis, sizes[axis]));

    let mut shortest_first = [0, 1, 2];
    shortest_first.sort_by(|&a, &b| needed[a].total_cmp(&needed[b]));
    let fits = needed.iter().product::<f64>() <= budget;
    let (mut axes, mut left) = ([Axis::default(); 3], budget);
    for (axis, sharers) in shortest_first.into_iter().zip([3.0, 2.0, 1.0]) {
        let share = libm::pow(left, 1.0 / sharers).max(1.0);
        let wraps = !fits && needed[axis] > share;
        let cells = if wraps { prime_from(share as usize) } else { needed[axis] as usize };
        let (origin, cells_per_unit) = (bounds.min[axis], (1.0 / sizes[axis]).min(f64::MAX));
        axes[axis] = Axis { origin, cells_per_unit, last: (cells - 1) as f64, cells, wraps };
        left /= cells as f64;
    }
    (axes, size)
}

/// A prime period keeps areas that lie a round distance apart out of each other's cells.
fn prime_from(mut number: usize) -> usize {
    while (2..=number.isqrt()).any(|divisor| number.is_multiple_of(divisor)) {
        number += 1;
    }
    number
}

impl Axis {
    #[inline]
    pub fn cell(&self, coordinate: f64) -> usize {
        if self.wraps { self.wrap(self.unwrapped(coordinate)) } else { self.clamped(coordinate) }
    }

    /// The cells from `min` to `max`, each once. The second range is empty unless they wrap around.
    #[inline]
    pub fn span(&self, min: f64, max: f64) -> [Range<usize>; 2] {
        if !self.wraps {
            return [self.clamped(min)..self.clamped(max) + 1, 0..0];
        }
        let first = self.unwrapped(min);
        let count = self.unwrapped(max) - first + 1;
        if count >= self.cells as i64 {
            return [0..self.cells, 0..0];
        }
        let start = self.wrap(first);
        let end = start + count as usize;
        [start..end.min(self.cells), 0..end.saturating_sub(self.cells)]
    }

    /// The cell on an axis that does not wrap.
    #[inline]
    pub fn clamped(&self, coordinate: f64) -> usize {
        let cell = (coordinate - self.origin) * self.cells_per_unit - 0.5;
        let cell = if cell > 0.0 { cell } else { 0.0 };
        let cell = if cell < self.last { cell } else { self.last };
        round(cell) as usize
    }

    /// On an axis that does not wrap, a little less than the distance to any point in a cell.
    #[inline]
    pub fn gap(&self, coordinate: f64, cell: usize) -> f64 {
        let apart = ((coordinate - self.origin) * self.cells_per_unit - 0.5 - cell as f64).abs();
        let cells = apart * (1.0 - SLACK) - 0.501;
        if cells > 0.0 && cells < f64::MAX { cells / self.cells_per_unit } else { 0.0 }
    }

    /// For `clamped` alone: an axis that gives the same cells up to `max`, and if it can, has no end.
    pub fn open_beyond(self, max: f64) -> Self {
        let open = Self { last: f64::from(u32::MAX), cells: 0, ..self };
        if open.clamped(max) == self.clamped(max) { open } else { self }
    }

    /// Never falls as the coordinate rises. Far out, each float has a cell of its own.
    fn unwrapped(&self, coordinate: f64) -> i64 {
        let far = (coordinate * self.cells_per_unit).abs();
        let cell = if far < TWO_52 {
            far as i64
        } else {
            (far.to_bits() - TWO_52.to_bits()) as i64 + TWO_52 as i64
        };
        if coordinate < 0.0 { !cell } else { cell }
    }

    fn wrap(&self, cell: i64) -> usize {
        cell.rem_euclid(self.cells as i64) as usize
    }
}
