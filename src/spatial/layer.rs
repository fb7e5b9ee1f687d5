//! Points of like size, sorted by cell and then by entity index. Cells that follow each other along
//! x are neighbours in memory, so a query reads one run of points for each row of cells.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::axis::{Axis, Layout, coarse_size, layout};
use super::geometry::Bounds;
use super::points::Points;
use super::tree::Tree;
use crate::growth::{Collect, Grow};
use crate::store::entities::index_of;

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

/// Room for sorting, kept between rebuilds.
#[derive(Default)]
pub struct Scratch {
    cells: Vec<u32>,
    order: Vec<u32>,
}

impl Layer {
    /// `source` has at least one point, and only finite ones.
    pub fn rebuild(&mut self, source: &Points, cell_size: f64, scratch: &mut Scratch) {
        let ranges = [&source.x, &source.y, &source.z].map(|list| range(list));
        self.bounds = Bounds { min: ranges.map(|it| it.0), max: ranges.map(|it| it.1) };
        self.max_radius = source.radius.iter().fold(0.0, |max, radius| radius.max(max));
        self.count = source.len();
        (self.tree, self.wasted) = Default::default();
        let (fine, coarse) = layouts(self.bounds, self.count, self.max_radius, cell_size);
        let is_coarse = coarse.is_some_and(|layout| {
            self.count_cells(layout, source, scratch);
            is_even(self.starts.iter().map(|&count| u64::from(count).pow(2)).sum(), self.count)
        });
        if !is_coarse {
            self.count_cells(fine, source, scratch);
        }
        self.sort(source, scratch);
        scratch.order.add_all([0; BLOCK]);
        self.points.gather(source, &scratch.order);
        self.points.radius.iter_mut().for_each(|radius| *radius = radius.max(0.0));
    }

    /// Finds each point's cell, and leaves each cell's count where its end belongs.
    fn count_cells(
        &mut self,
        layout: Layout,
        source: &Points,
        Scratch { cells, .. }: &mut Scratch,
    ) {
        (self.axes, self.cell_size) = layout;
        cells.clear();
        cells.resize_to(source.len(), 0);
        let mut stride = 1;
        for (axis, list) in self.axes.into_iter().zip([&source.x, &source.y, &source.z]) {
            for (cell, &coordinate) in cells.iter_mut().zip(list) {
                *cell += axis.cell(coordinate) as u32 * stride;
            }
            stride *= axis.cells as u32;
        }
        self.starts.clear();
        self.starts.resize_to(stride as usize + 1, 0);
        for &cell in cells.iter() {
            self.starts[cell as usize + 1] += 1;
        }
    }

    fn sort(&mut self, source: &Points, Scratch { cells, order }: &mut Scratch) {
        // Each count becomes its cell's start, and then moves up to its end.
        let ends = &mut self.starts[1..];
        let mut total = 0;
        for entry in ends.iter_mut() {
            total += std::mem::replace(entry, total);
        }
        order.resize_to(cells.len(), 0);
        for (place, &cell) in cells.iter().enumerate() {
            let end = &mut ends[cell as usize];
            order[*end as usize] = place as u32;
            *end += 1;
        }
        if !source.entities.is_sorted_by_key(|&entity| index_of(entity)) {
            for cell in order.chunk_by_mut(|&a, &b| cells[a as usize] == cells[b as usize]) {
                cell.sort_unstable_by_key(|&place| index_of(source.entities[place as usize]));
            }
        }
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

    /// Visits runs of points, each point at most once, among them all that touch `region`.
    #[inline(always)]
    pub fn runs(&self, region: Bounds, visit: impl FnMut(Range<usize>)) {
        self.runs_in::<true>(region, visit);
    }

    /// As `runs`, sparing the work on z where it is known to be 0.
    #[inline(always)]
    pub fn runs_in<const DEEP: bool>(&self, region: Bounds, mut visit: impl FnMut(Range<usize>)) {
        let Bounds { min, max } = region.widened(self.max_radius);
        if (0..2 + usize::from(DEEP))
            .any(|axis| min[axis] > self.bounds.max[axis] || max[axis] < self.bounds.min[axis])
        {
            return;
        }
        let [x, y, z] = &self.axes;
        let run = |row: usize, cells: &Range<usize>| {
            self.starts[row * x.cells + cells.start] as usize
                ..self.starts[row * x.cells + cells.end] as usize
        };
        if !x.wraps && !y.wraps && (!DEEP || z.cells == 1) {
            let columns = x.clamped(min[0])..x.clamped(max[0]) + 1;
            for row in y.clamped(min[1])..y.clamped(max[1]) + 1 {
                visit(run(row, &columns));
            }
            return;
        }
        let [columns, wrapped] = x.span(min[0], max[0]);
        let rows = y.span(min[1], max[1]);
        let planes = if DEEP { z.span(min[2], max[2]) } else { [0..1, 0..0] };
        for plane in planes.into_iter().flatten() {
            for row in rows.clone().into_iter().flatten() {
                visit(run(plane * y.cells + row, &columns));
                if !wrapped.is_empty() {
                    visit(run(plane * y.cells + row, &wrapped));
                }
            }
        }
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

/// The least and the greatest of finite numbers; zeros for none.
fn range(list: &[f64]) -> (f64, f64) {
    const LANES: usize = 8;
    let first = list.first().copied().unwrap_or(0.0);
    let (mut min, mut max) = ([first; LANES], [first; LANES]);
    let mut include = |values: &[f64]| {
        for ((min, max), &value) in min.iter_mut().zip(&mut max).zip(values) {
            *min = if value < *min { value } else { *min };
            *max = if value > *max { value } else { *max };
        }
    };
    let (blocks, rest) = list.as_chunks::<LANES>();
    blocks.iter().for_each(|block| include(block));
    include(rest);
    (min.into_iter().fold(first, f64::min), max.into_iter().fold(first, f64::max))
}
