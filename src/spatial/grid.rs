//! Sorts points into layers by radius, so that a few large ones do not widen every search.
//!
//! A spatial index is a sorted copy. Points are sorted by cell, so a row of cells is one run of
//! memory. Where clusters of points lie too far apart for cells to cover the gaps, an axis wraps
//! around with a prime period, and the distance test weeds out the strangers. An index learns of
//! writes from their count and compares its own copy, so a search never causes a comparison that
//! readers or observers would notice.

use super::geometry::{Point, is_finite};
use super::layer::Layer;
use super::points::Points;
use super::sorting::Sorter;
use super::vectors::with_vectors;
use crate::growth::Grow;
use crate::store::entities::Handle;
use crate::workers::Workers;

pub const LAYERS: usize = 8;
/// How much larger the radii of a layer may be than those of the one before.
const LAYER_RATIO: f64 = 4.0;

#[derive(Default)]
pub struct Grid {
    pub(super) cell_size: f64,
    flat: bool,
    /// None of them is empty.
    pub(super) layers: Vec<Layer>,
    sorter: Sorter,
    members: [Vec<u32>; LAYERS],
    selected: Points,
}

impl Grid {
    /// `cell_size` is positive and finite.
    pub fn new(cell_size: f64) -> Self {
        Self { cell_size, ..Self::default() }
    }

    /// All of them, with those that are near each other mostly close together.
    pub fn entities(&self) -> impl Iterator<Item = Handle> {
        self.entity_lists().flatten().copied()
    }

    /// The same, in lists that are not empty.
    pub fn entity_lists(&self) -> impl Iterator<Item = &[Handle]> {
        self.layers.iter().map(|layer| &layer.points.entities[..layer.count])
    }

    /// By its place among `entities`.
    #[inline]
    pub fn entity_at(&self, place: usize) -> Handle {
        let layer = self.layers.iter().rfind(|layer| layer.first_place <= place);
        layer.map_or(0.0, |layer| layer.points.entities[place - layer.first_place])
    }

    pub fn size(&self) -> usize {
        self.layers.iter().map(|layer| layer.count).sum()
    }

    /// Replaces the contents. Positions that are not finite are left out.
    pub fn rebuild(&mut self, points: &Points, workers: &dyn Workers) {
        self.flat = points.z.is_empty();
        if points.len() > 0 && self.is_one_layer(points) {
            self.layers.resize_with(1, Layer::default);
            return self.layers[0].rebuild(points, self.cell_size, &mut self.sorter, workers);
        }
        self.members.iter_mut().for_each(Vec::clear);
        for place in (0..points.len()).filter(|&place| is_finite(points.position(place))) {
            let layer = layer_for(points.radius(place), self.cell_size);
            self.members[layer].add(place as u32);
        }
        let occupied = self.members.iter().filter(|members| !members.is_empty());
        self.layers.resize_with(occupied.clone().count(), Layer::default);
        let mut places = 0;
        for (layer, members) in self.layers.iter_mut().zip(occupied) {
            layer.first_place = places;
            places += members.len();
            self.selected.gather(points, members);
            layer.rebuild(&self.selected, self.cell_size, &mut self.sorter, workers);
        }
    }

    /// The point as this grid sees it.
    #[inline]
    pub(super) fn project(&self, [x, y, z]: Point) -> Point {
        [x, y, if self.flat { 0.0 } else { z }]
    }

    /// The centre of a search, if the search can find anything.
    #[inline]
    pub(super) fn centre(&self, point: Point, distance: f64) -> Option<Point> {
        Some(self.project(point)).filter(|&point| is_finite(point) && distance >= 0.0)
    }

    fn is_one_layer(&self, points: &Points) -> bool {
        // Without an early exit, these loops are vectorised.
        #[inline(always)]
        fn below(list: &[f64], limit: f64) -> bool {
            list.iter().fold(true, |all, it| all & (it.abs() <= limit))
        }
        with_vectors!(|_| below(&points.x, f64::MAX)
            & below(&points.y, f64::MAX)
            & below(&points.z, f64::MAX)
            & below(&points.radius, self.cell_size))
    }
}

pub fn layer_for(radius: f64, cell_size: f64) -> usize {
    let (mut layer, mut limit) = (0, cell_size);
    while radius > limit && layer < LAYERS - 1 {
        layer += 1;
        limit *= LAYER_RATIO;
    }
    layer
}
