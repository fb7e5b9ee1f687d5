//! Sorts points by cell and then by entity index, by counting. Each thread takes a band of cells.

use std::ops::Range;

use super::axis::Axis;
use super::layer::BLOCK;
use super::points::Points;
use super::vectors::with_vectors;
use crate::compact_sort::CompactSort;
use crate::growth::Grow;
use crate::store::entities::index_of;
use crate::workers::{Workers, share};

/// With fewer points for each, threads cost more than they save.
const POINTS_PER_BAND: usize = 4096;
/// Each band looks at every point, so more would gain little.
const MAX_BANDS: usize = 8;
/// The points whose cells say where the bands should end.
const SAMPLES: usize = 64;
/// Up to this many entity indexes for each point, a table by index is quicker than a sort.
const INDEXES_PER_POINT: usize = 16;

/// Room for sorting, kept between rebuilds.
#[derive(Default)]
pub struct Sorter {
    cells: Vec<u32>,
    by_index: Vec<u32>,
    bands: Vec<Scratch>,
}

#[derive(Default)]
struct Scratch {
    members: Vec<u32>,
    order: Vec<u32>,
}

/// One thread's cells, and its parts of the result.
struct Band<'a> {
    first_cell: u32,
    first_point: u32,
    ends: &'a mut [u32],
    lists: [&'a mut [f64]; 5],
    scratch: &'a mut Scratch,
}

pub fn cell_count(axes: [Axis; 3]) -> usize {
    axes.iter().map(|axis| axis.cells).product()
}

/// The cell of each of these points.
pub fn find_cells(axes: [Axis; 3], source: &Points, points: Range<usize>, cells: &mut [u32]) {
    cells.fill(0);
    let mut stride = 1;
    for (axis, list) in axes.into_iter().zip([&source.x, &source.y, &source.z]) {
        let pairs = cells.iter_mut().zip(list.get(points.clone()).unwrap_or_default());
        if axis.wraps {
            pairs.for_each(|(cell, &at)| *cell += axis.cell(at) as u32 * stride);
        } else {
            with_vectors!(|_| for (cell, &at) in pairs {
                *cell += axis.clamped(at) as u32 * stride;
            });
        }
        stride *= axis.cells as u32;
    }
}

impl Sorter {
    /// Leaves the points, with padding for a block, in `sorted`, and in `starts` where each cell's
    /// begin and the last one's end.
    pub fn sort(
        &mut self,
        axes: [Axis; 3],
        source: &Points,
        (sorted, starts): (&mut Points, &mut Vec<u32>),
        workers: &dyn Workers,
    ) {
        let count = source.len();
        let bands = (count / POINTS_PER_BAND).clamp(1, workers.threads().min(MAX_BANDS));
        let first_cells = first_cells(axes, source, bands);
        let first_points = self.find_all_cells(axes, source, &first_cells, workers);
        self.list_by_index(source);

        starts.resize_to(cell_count(axes) + 1, 0);
        sorted.resize_like(source, count + BLOCK);
        self.bands.resize_with(bands, Scratch::default);
        let (mut ends, mut lists) = (&mut starts[1..], sorted.lists_mut().map(Vec::as_mut_slice));
        let parts = self.bands.iter_mut().enumerate().map(|(at, scratch)| {
            let (first_cell, first_point) = (first_cells[at], first_points[at]);
            let cells = first_cells.get(at + 1).map_or(ends.len(), |it| (it - first_cell) as usize);
            let points = first_points.get(at + 1).unwrap_or(&(count as u32)) - first_point;
            let lists = lists.each_mut().map(|it| it.split_off_mut(..points as usize));
            let ends = ends.split_off_mut(..cells).expect("bands have rising cells");
            Band {
                first_cell,
                first_point,
                ends,
                lists: lists.map(Option::unwrap_or_default),
                scratch,
            }
        });
        let (cells, by_index) = (&self.cells, &self.by_index);
        share(workers, parts, |band| band.sort(source, cells, by_index));
    }

    /// Gives how many points lie before each of `first_cells`.
    fn find_all_cells(
        &mut self,
        axes: [Axis; 3],
        source: &Points,
        first_cells: &[u32],
        workers: &dyn Workers,
    ) -> Vec<u32> {
        self.cells.resize_to(source.len(), 0);
        let (bands, each) = (first_cells.len(), source.len().div_ceil(first_cells.len()));
        let mut before = [[0; MAX_BANDS]; MAX_BANDS];
        share(
            workers,
            self.cells.chunks_mut(each).zip(&mut before).enumerate(),
            |(at, (cells, before))| {
                find_cells(axes, source, at * each..at * each + cells.len(), cells);
                for (count, first) in before.iter_mut().zip(first_cells).skip(1) {
                    *count = cells.iter().map(|cell| u32::from(cell < first)).sum();
                }
            },
        );
        (0..bands).map(|band| before.iter().map(|counts| counts[band]).sum()).collect()
    }

    /// Lists the points in the order of their entities' indexes, which sorting by counting keeps.
    fn list_by_index(&mut self, Points { entities, .. }: &Points) {
        let (list, count) = (&mut self.by_index, entities.len());
        let index_at = |place: usize| index_of(entities[place]) as u32;
        let (mut rises, mut last) = (true, index_at(0));
        with_vectors!(|_| for (&before, &entity) in entities.iter().zip(&entities[1..]) {
            rises &= (index_of(before) as u32) < index_of(entity) as u32;
            last = last.max(index_of(entity) as u32);
        });
        list.clear();
        if !rises && last as usize <= INDEXES_PER_POINT * count {
            list.resize_to(last as usize + 1, u32::MAX);
            (0..count).for_each(|place| list[index_at(place) as usize] = place as u32);
            let mut kept = 0;
            for index in 0..list.len() {
                list[kept] = list[index];
                kept += usize::from(list[kept] != u32::MAX);
            }
            list.truncate(kept);
        }
        // Handles are shared memory, so two may have one index.
        if list.len() != count {
            list.clear();
            list.add_all(0..count as u32);
            if !rises {
                list.sort_compact_by_key(|&place| index_at(place as usize));
            }
        }
    }
}

/// Those of bands with about as many points each.
fn first_cells(axes: [Axis; 3], source: &Points, bands: usize) -> Vec<u32> {
    let mut cells = [0; SAMPLES];
    for (at, cell) in cells.chunks_mut(1).enumerate().skip(1).filter(|_| bands > 1) {
        let point = at * source.len() / SAMPLES;
        find_cells(axes, source, point..point + 1, cell);
    }
    cells.sort_compact();
    (0..bands).map(|band| cells[band * SAMPLES / bands]).collect()
}

impl Band<'_> {
    fn sort(self, source: &Points, cells: &[u32], by_index: &[u32]) {
        let Self { first_cell, first_point, ends, lists, scratch: Scratch { members, order } } =
            self;
        let count = lists[0].len();
        let cell_of = |place: u32| cells[place as usize].wrapping_sub(first_cell) as usize;
        let members = if count == by_index.len() {
            by_index
        } else {
            members.resize_to(count + 1, 0);
            let mut kept = 0;
            for &place in by_index {
                members[kept] = place;
                kept += usize::from(cell_of(place) < ends.len());
            }
            &members[..count]
        };

        // Each count becomes its cell's start, and then moves up to its end.
        ends.fill(0);
        members.iter().for_each(|&place| ends[cell_of(place)] += 1);
        ends.iter_mut().fold(first_point, |total, entry| total + std::mem::replace(entry, total));
        order.resize_to(count, 0);
        for &place in members {
            let end = &mut ends[cell_of(place)];
            order[(*end - first_point) as usize] = place;
            *end += 1;
        }
        for (list, source) in lists.into_iter().zip(source.lists()) {
            list.iter_mut()
                .zip(&*order)
                .for_each(|(value, &place)| *value = source[place as usize]);
        }
    }
}
