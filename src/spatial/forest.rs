//! Stands in for the grid while single changes and searches take turns. It gives what a grid of the
//! same points would, in the same order, and a change costs only a logarithm of their number.

use hashbrown::HashMap;

use super::geometry::{Bounds, Point, is_finite, is_within};
use super::grid::{LAYERS, layer_for};
use super::order::Order;
use super::points::{Points, Sphere};
use super::ranked::{Along, Around, Hit, Leaders, Path, rank_tree};
use super::tree::{Node, Tree, Visitor};
use crate::growth::{Grow, Reserve};
use crate::store::entities::{Handle, index_of};

/// The spheres of the smallest tree, and how many times as many each next one can have.
const FIRST_ROOM: usize = 8;
const ROOM_RATIO: usize = 4;

/// The spheres of one of the grid's layers. A new one joins the smallest tree, and a full tree the
/// next, so large ones are seldom built.
#[derive(Default)]
struct Grove {
    trees: Vec<Tree>,
    order: Order,
}

pub struct Forest {
    cell_size: f64,
    flat: bool,
    groves: [Grove; LAYERS],
    /// The tree and the place in it, by entity index.
    homes: HashMap<u32, (u32, u32)>,
}

impl Forest {
    pub fn new(points: &Points, cell_size: f64) -> Self {
        let flat = points.z.is_empty();
        let mut forest =
            Self { cell_size, flat, groves: Default::default(), homes: HashMap::new() };
        let mut members: [Vec<Sphere>; LAYERS] = Default::default();
        for sphere in (0..points.len()).map(|at| points.sphere(at)) {
            if let Some(layer) = forest.layer_of(&sphere) {
                members[layer].add(sphere);
            }
        }
        for (layer, spheres) in members.into_iter().enumerate().filter(|it| !it.1.is_empty()) {
            forest.plant(layer, spheres);
        }
        forest
    }

    pub fn insert(&mut self, sphere: Sphere) {
        let Some(layer) = self.layer_of(&sphere) else { return };
        self.groves[layer].order.insert(sphere.position);
        self.plant(layer, vec![sphere]);
    }

    /// It is here, just as given.
    pub fn remove(&mut self, sphere: Sphere) {
        let Some(layer) = self.layer_of(&sphere) else { return };
        let Some((tree, place)) = self.homes.remove(&(index_of(sphere.entity) as u32)) else {
            return;
        };
        self.groves[layer].order.remove(sphere.position);
        self.groves[layer].trees[tree as usize].remove(place as usize);
    }

    fn layer_of(&self, sphere: &Sphere) -> Option<usize> {
        is_finite(sphere.position).then(|| layer_for(sphere.radius, self.cell_size))
    }

    fn plant(&mut self, layer: usize, mut spheres: Vec<Sphere>) {
        let trees = &mut self.groves[layer].trees;
        let (mut level, mut room) = (0, FIRST_ROOM);
        loop {
            trees.resize_with(trees.len().max(level + 1), Tree::default);
            spheres.add_all(std::mem::take(&mut trees[level]).spheres().map(|it| *it.1));
            if spheres.len() <= room {
                break;
            }
            (level, room) = (level + 1, room * ROOM_RATIO);
        }
        trees[level] = Tree::new(spheres);
        for (place, sphere) in trees[level].spheres() {
            let home = (level as u32, place as u32);
            self.homes.room_for(1).insert(index_of(sphere.entity) as u32, home);
        }
    }

    pub fn within(
        &mut self,
        point: Point,
        distance: f64,
        except: Option<Handle>,
        out: &mut Vec<Handle>,
    ) {
        let Some(centre) = self.centre(point, distance) else { return };
        self.list(Bounds::at(centre).widened(distance), ball(centre, distance), except, out);
    }

    pub fn count(&self, point: Point, distance: f64, except: Option<Handle>) -> usize {
        let Some(centre) = self.centre(point, distance) else { return 0 };
        let mut count = 0;
        let take = |_: &Sphere| count += 1;
        let mut overlap = Overlap { touches: ball(centre, distance), except, take };
        self.trees().for_each(|tree| tree.descend(&mut overlap));
        count
    }

    pub fn in_box(
        &mut self,
        min: Point,
        max: Point,
        except: Option<Handle>,
        out: &mut Vec<Handle>,
    ) {
        let region = Bounds { min: self.project(min), max: self.project(max) };
        let touches = |bounds: Bounds, radius| {
            let nearest = bounds.closest_to(region.closest_to(bounds.min));
            is_within(nearest, region.closest_to(nearest), radius)
        };
        if region.is_proper() {
            self.list(region, touches, except, out);
        }
    }

    pub fn nearest_hits(
        &self,
        point: Point,
        max: f64,
        except: Option<Handle>,
        limit: usize,
    ) -> Vec<Hit> {
        self.rank(self.centre(point, max).map(|centre| Around { centre, max }), except, limit)
    }

    pub fn raycast_hits(
        &self,
        origin: Point,
        direction: Point,
        max: f64,
        except: Option<Handle>,
        limit: usize,
    ) -> Vec<Hit> {
        let origin = self.centre(origin, max);
        self.rank(origin.and_then(|it| Along::new(it, self.project(direction), max)), except, limit)
    }

    fn rank(&self, path: Option<impl Path>, except: Option<Handle>, limit: usize) -> Vec<Hit> {
        let (Some(path), mut leaders) = (path, Leaders::new(limit)) else { return Vec::new() };
        for tree in self.trees() {
            rank_tree(tree, &path, except, &mut leaders);
        }
        leaders.in_order()
    }

    /// `region` is the one whose cells the grid would go through.
    fn list(
        &mut self,
        region: Bounds,
        touches: impl Fn(Bounds, f64) -> bool,
        except: Option<Handle>,
        out: &mut Vec<Handle>,
    ) {
        let mut found = Vec::new();
        for Grove { trees, order } in &mut self.groves {
            let take = |sphere: &Sphere| found.add(*sphere);
            let mut overlap = Overlap { touches: &touches, except, take };
            trees.iter().for_each(|tree| tree.descend(&mut overlap));
            order.sort(&mut found, region, trees, self.cell_size);
            out.add_all(found.drain(..).map(|it| it.entity));
        }
    }

    /// The large ones first, as they most likely have the best hit.
    fn trees(&self) -> impl Iterator<Item = &Tree> {
        self.groves.iter().flat_map(|grove| grove.trees.iter().rev())
    }

    fn project(&self, [x, y, z]: Point) -> Point {
        [x, y, if self.flat { 0.0 } else { z }]
    }

    fn centre(&self, point: Point, distance: f64) -> Option<Point> {
        Some(self.project(point)).filter(|&point| is_finite(point) && distance >= 0.0)
    }
}

fn ball(centre: Point, distance: f64) -> impl Fn(Bounds, f64) -> bool {
    move |bounds, radius| is_within(centre, bounds.closest_to(centre), distance + radius)
}

struct Overlap<Touches, Take> {
    /// Whether a sphere of this radius, somewhere in these bounds, touches what is searched.
    touches: Touches,
    except: Option<Handle>,
    take: Take,
}

impl<Touches: Fn(Bounds, f64) -> bool, Take: FnMut(&Sphere)> Visitor for Overlap<Touches, Take> {
    type Rank = ();

    fn rank(&self, node: &Node) -> Option<()> {
        (self.touches)(node.bounds, node.max_radius).then_some(())
    }

    fn visit(&mut self, sphere: &Sphere) {
        let touches = (self.touches)(Bounds::at(sphere.position), sphere.radius);
        if touches && Some(sphere.entity) != self.except {
            (self.take)(sphere);
        }
    }
}
