//! Puts what was found in trees in the order in which a layer of the same points would list it.

use std::array::from_fn;

use hashbrown::HashMap;

use super::axis::Axis;
use super::geometry::{Bounds, Point};
use super::layer::{is_even, layouts};
use super::points::Sphere;
use super::tree::{Node, Tree};
use crate::compact_sort::CompactSort;
use crate::growth::Reserve;
use crate::store::entities::index_of;

#[derive(Default)]
pub struct Order {
    /// There once the choice between fine and coarse cells has mattered.
    census: Option<Census>,
}

/// The points in each coarse cell.
struct Census {
    axes: [Axis; 3],
    counts: HashMap<[u32; 3], u32>,
    /// The sum of their squares.
    mates: u64,
}

impl Census {
    fn count_at(&mut self, position: Point) -> &mut u32 {
        let cell = from_fn(|axis| self.axes[axis].clamped(position[axis]) as u32);
        self.counts.room_for(1).entry(cell).or_default()
    }

    fn insert(&mut self, position: Point) {
        let count = self.count_at(position);
        *count += 1;
        self.mates += 2 * u64::from(*count) - 1;
    }

    fn remove(&mut self, position: Point) {
        let count = self.count_at(position);
        *count -= 1;
        self.mates -= 2 * u64::from(*count) + 1;
    }
}

impl Order {
    pub fn insert(&mut self, position: Point) {
        self.census.iter_mut().for_each(|census| census.insert(position));
    }

    pub fn remove(&mut self, position: Point) {
        self.census.iter_mut().for_each(|census| census.remove(position));
    }

    /// `trees` have all of the layer's points, and `found` touch `region`.
    pub fn sort(&mut self, found: &mut [Sphere], region: Bounds, trees: &[Tree], cell_size: f64) {
        if found.len() < 2 {
            return;
        }
        let Node { bounds, max_radius, .. } =
            trees.iter().map(Tree::root).fold(Node::EMPTY, Node::joined);
        let count = trees.iter().map(|tree| tree.count).sum();
        let (fine, coarse) = layouts(bounds, count, max_radius, cell_size);
        let region = region.widened(max_radius);
        found.sort_compact_by_key(turn(fine.0, region));
        if let Some((axes, _)) = coarse
            && !found.is_sorted_by_key(turn(axes, region))
            && is_even(self.mates(axes, bounds, trees), count)
        {
            found.sort_compact_by_key(turn(axes, region));
        }
    }

    fn mates(&mut self, axes: [Axis; 3], bounds: Bounds, trees: &[Tree]) -> u64 {
        let axes = from_fn(|axis| axes[axis].open_beyond(bounds.max[axis]));
        let census = self.census.take().filter(|it| it.axes == axes).unwrap_or_else(|| {
            let mut census = Census { axes, counts: HashMap::new(), mates: 0 };
            trees.iter().flat_map(Tree::spheres).for_each(|it| census.insert(it.1.position));
            census
        });
        self.census.insert(census).mates
    }
}

/// When `Layer::runs` comes to a sphere.
fn turn(axes: [Axis; 3], Bounds { min, max }: Bounds) -> impl Fn(&Sphere) -> [usize; 4] {
    let starts: [_; 3] = from_fn(|axis| axes[axis].span(min[axis], max[axis])[0].start);
    move |sphere| {
        let [x, y, z] =
            from_fn(|axis| axes[axis].cell(sphere.position[axis]).wrapping_sub(starts[axis]));
        [z, y, x, index_of(sphere.entity)]
    }
}
