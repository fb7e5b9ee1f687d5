//! Points of like size, sorted by cell and then by entity index. Cells that follow each other along
//! x are neighbours in memory, so a query reads one run of points for each row of cells.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::axis::{Axis, Layout, coarse_size, layout};
use super::geometry::{Bounds, Point, SLACK, SQUARABLE};
use super::points::Points;
use super::sorting::Sorter;
use super::tree::Tree;
use super::vectors::with_vectors;
use crate::growth::Collect;
use crate::workers::Workers;

/// How many points are tested at once. Few runs are longer.
pub const BLOCK: usize = 12;
/// How many points the average point may share a cell with, if that is larger than was asked.
const MAX_CELL_MATES: u64 = 8;
/// Putting a point in a tree costs about as much as testing this many.
const PLANTING_COST: usize = 32;

#[derive(Default)]
pub struct Layer {
    /// `count` points, and then padding, so that a block can start at any of them.
    pub points: Points,
    pub count: usize,
    /// How many points the layers before it have.
    pub first_place: usize,
    pub bounds: Bounds,
    pub max_radius: f64,
    pub cell_size: f64,
    axes: [Axis; 3],
    /// Where each cell's points begin, and then where the last one's end.
    starts: Vec<u32>,
    /// The same points again, once searches that the cells serve badly have cost as much as it does.
    tree: OnceLock<Tree>,
    wasted: AtomicUsize,
}

impl Layer {
    /// With more rows of cells than this, a search trims each to the chord of its circle.
    pub const FEW_ROWS: usize = 5;

    /// `source` has at least one point, and only finite ones.
    pub fn rebuild(
        &mut self,
        source: &Points,
        cell_size: f64,
        sorter: &mut Sorter,
        workers: &dyn Workers,
    ) {
        let [x, y, z, (_, max_radius)] = with_vectors!(|_| {
            [range(&source.x), range(&source.y), range(&source.z), range(&source.radius)]
        });
        self.bounds = Bounds { min: [x.0, y.0, z.0], max: [x.1, y.1, z.1] };
        self.max_radius = if max_radius > 0.0 { max_radius } else { 0.0 };
        self.count = source.len();
        (self.tree, self.wasted) = Default::default();
        let (fine, coarse) = layouts(self.bounds, self.count, self.max_radius, cell_size);
        for (layout, is_last) in coarse.map(|it| (it, false)).into_iter().chain([(fine, true)]) {
            (self.axes, self.cell_size) = layout;
            sorter.sort(self.axes, source, (&mut self.points, &mut self.starts), workers);
            let mates = self.starts.windows(2).map(|ends| u64::from(ends[1] - ends[0]).pow(2));
            if is_last || is_even(mates.sum(), self.count) {
                break;
            }
        }
        self.points.radius.iter_mut().for_each(|radius| *radius = radius.max(0.0));
    }

    /// For a search that is about to test so many points more than it should have to.
    #[cold]
    pub fn tree_instead_of(&self, tests: usize) -> Option<&Tree> {
        self.tree.get().or_else(|| {
            let wasted = self.wasted.fetch_add(tests, Ordering::Relaxed);
            let plant = || Tree::new((0..self.count).map(|at| self.points.sphere(at)).listed());
            (wasted >= PLANTING_COST * self.count).then(|| self.tree.get_or_init(plant))
        })
    }

    /// Whether it is 2D, and no axis wraps.
    #[inline(always)]
    pub fn is_plane(&self) -> bool {
        self.points.z.is_empty() && !self.axes[0].wraps && !self.axes[1].wraps
    }

    /// In a plane: along each axis, the first and the last cell that each lane's circle can reach.
    #[inline(always)]
    pub fn cells_around<const LANES: usize>(
        &self,
        centres: [&[f64; LANES]; 2],
        distances: &[f64; LANES],
    ) -> [[[u32; LANES]; 2]; 2] {
        let mut cells = [[[0; LANES]; 2]; 2];
        for ((axis, centres), [first, last]) in self.axes.iter().zip(centres).zip(&mut cells) {
            for lane in 0..LANES {
                let at = Bounds::at([centres[lane]; 3]);
                let Bounds { min, max } = at.widened(distances[lane]).widened(self.max_radius);
                (first[lane], last[lane]) =
                    (axis.clamped(min[0]) as u32, axis.clamped(max[0]) as u32);
            }
        }
        cells
    }

    /// The points of some cells in one row.
    #[inline(always)]
    pub fn run(&self, row: usize, cells: Range<usize>) -> Range<usize> {
        let first = row * self.axes[0].cells;
        self.starts[first + cells.start] as usize..self.starts[first + cells.end] as usize
    }

    /// Visits runs of points, each point at most once, among them all that touch `region`.
    #[inline(always)]
    pub fn runs(&self, region: Bounds, mut visit: impl FnMut(Range<usize>)) {
        self.runs_in::<true>(
            region,
            None,
            #[inline(always)]
            |run| {
                visit(run);
                true
            },
        );
    }

    /// The same for a ball, sparing the work on z where it is known to be 0. It goes on while `visit`
    /// says so, and returns whether it came to the end.
    #[inline(always)]
    pub fn runs_around<const DEEP: bool>(
        &self,
        centre: Point,
        distance: f64,
        visit: impl FnMut(Range<usize>) -> bool,
    ) -> bool {
        let ball = Some((centre, distance + self.max_radius));
        self.runs_in::<DEEP>(Bounds::at(centre).widened(distance), ball, visit)
    }

    #[inline(always)]
    fn runs_in<const DEEP: bool>(
        &self,
        region: Bounds,
        ball: Option<(Point, f64)>,
        mut visit: impl FnMut(Range<usize>) -> bool,
    ) -> bool {
        let Bounds { min, max } = region.widened(self.max_radius);
        if (0..2 + usize::from(DEEP))
            .any(|axis| min[axis] > self.bounds.max[axis] || max[axis] < self.bounds.min[axis])
        {
            return true;
        }
        let [x, y, z] = &self.axes;
        if !x.wraps && !y.wraps && (!DEEP || !z.wraps) {
            let cells = |axis: &Axis, min: f64, max: f64| axis.clamped(min)..axis.clamped(max) + 1;
            let (columns, rows) = (cells(x, min[0], max[0]), cells(y, min[1], max[1]));
            let ball = ball.filter(|&(_, reach)| {
                rows.len() > Self::FEW_ROWS && (1.0 / SQUARABLE..SQUARABLE).contains(&reach)
            });
            for plane in if DEEP { cells(z, min[2], max[2]) } else { 0..1 } {
                for row in rows.clone() {
                    let columns = ball.map_or(columns.clone(), |(centre, reach)| {
                        let apart = [
                            y.gap(centre[1], row),
                            if DEEP { z.gap(centre[2], plane) } else { 0.0 },
                        ];
                        let left = reach * reach * (1.0 + SLACK)
                            - apart[0] * apart[0]
                            - apart[1] * apart[1];
                        let half = left.max(0.0).sqrt();
                        cells(x, centre[0] - half, centre[0] + half)
                    });
                    if !visit(self.run(plane * y.cells + row, columns)) {
                        return false;
                    }
                }
            }
            return true;
        }
        let [columns, wrapped] = x.span(min[0], max[0]);
        let rows = y.span(min[1], max[1]);
        let planes = if DEEP { z.span(min[2], max[2]) } else { [0..1, 0..0] };
        for plane in planes.into_iter().flatten() {
            for row in rows.clone().into_iter().flatten() {
                for cells in [&columns, &wrapped].into_iter().filter(|cells| !cells.is_empty()) {
                    if !visit(self.run(plane * y.cells + row, cells.clone())) {
                        return false;
                    }
                }
            }
        }
        true
    }
}

/// Fine cells, and coarse ones if those wrap. Larger cells serve long searches better than axes that
/// wrap, so they are taken if the points are spread evenly over them.
pub fn layouts(
    bounds: Bounds,
    count: usize,
    max_radius: f64,
    cell_size: f64,
) -> (Layout, Option<Layout>) {
    let cell_size = cell_size.max(max_radius).min(f64::MAX);
    let fine = layout(bounds, count, cell_size, max_radius);
    let wraps = fine.0.iter().any(|axis| axis.wraps);
    let coarse = wraps.then(|| coarse_size(bounds, count, cell_size)).flatten();
    (fine, coarse.map(|size| layout(bounds, count, size, size)))
}

/// `mates` is the sum of the squares of the cells' counts.
pub fn is_even(mates: u64, count: usize) -> bool {
    mates <= MAX_CELL_MATES * count as u64
}

/// The least and the greatest of those that are not NaN; zeros for none.
#[inline(always)]
fn range(list: &[f64]) -> (f64, f64) {
    const LANES: usize = 8;
    let first = list.iter().copied().find(|it| !it.is_nan()).unwrap_or(0.0);
    let (mut min, mut max) = ([first; LANES], [first; LANES]);
    let mut include = |values: &[f64]| {
        for ((min, max), &value) in min.iter_mut().zip(&mut max).zip(values) {
            *min = if value < *min { value } else { *min };
            *max = if value > *max { value } else { *max };
        }
    };
    let (blocks, rest) = list.as_chunks::<LANES>();
    for block in blocks {
        include(block);
    }
    include(rest);
    (min.into_iter().fold(first, f64::min), max.into_iter().fold(first, f64::max))
}
