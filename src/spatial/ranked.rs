//! The queries that go by distance, with ties by entity index. They search outward in stretches, and
//! stop when nothing further away could matter. Where that gets costly, as in a crowd, they descend a
//! tree instead.
//!
//! Trees stand in where a grid is costly. A ranked search descends a k-d tree once a layer's cells
//! have wasted as much work as the tree costs. After a few changes an index copies only the
//! entities that have changed. If its grids keep being outdated, it answers from a forest of trees
//! of growing sizes, and sorts each list by the cells that a new grid would have. So which
//! structure answered never shows.

use std::cmp::Ordering;

use super::geometry::{Bounds, Point, Ray, SLACK, SQUARABLE, distance, is_within};
use super::grid::Grid;
use super::layer::Layer;
use super::points::Sphere;
use super::tree::{Node, Tree, Visitor};
use crate::compact_sort::CompactSort;
use crate::growth::Grow;
use crate::store::entities::{Handle, index_of};

/// What starting on a stretch costs, counted in points tested.
const STRETCH_COST: usize = 4;
/// What a descent of a tree costs, counted likewise.
const DESCENT_COST: usize = 192;
const CELLS_PER_RAY_STRETCH: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub entity: Handle,
    /// To the entity's surface: 0 from inside it.
    pub distance: f64,
}

impl Hit {
    fn rank(&self, other: &Self) -> Ordering {
        (self.distance.total_cmp(&other.distance))
            .then_with(|| index_of(self.entity).cmp(&index_of(other.entity)))
    }
}

impl Grid {
    pub fn nearest(&self, point: Point, max: f64, except: Option<Handle>) -> Option<Hit> {
        // Within a cell or two, testing everything at once is quicker than going outward.
        let (mut best, mut work) = (None, 0);
        let has_seen_all = max <= 2.0 * self.cell_size
            && self.search(
                point,
                max,
                except,
                #[inline(always)]
                |Layer { points, .. }, passed| {
                    for at in passed.points() {
                        let apart = distance(self.project(point), points.position(at));
                        let distance = (apart - points.radius(at)).max(0.0);
                        best.offer(Hit { entity: points.entities[at], distance });
                    }
                    work += STRETCH_COST + 2 * passed.count();
                    work <= DESCENT_COST / 2
                },
            );
        if has_seen_all { best } else { self.rank_around(point, max, except, None) }
    }

    /// The `limit` nearest, in order. A filter that refuses them all asks again for more.
    pub fn nearest_hits(
        &self,
        point: Point,
        max: f64,
        except: Option<Handle>,
        limit: usize,
    ) -> Vec<Hit> {
        self.rank_around(point, max, except, Leaders::new(limit)).in_order()
    }

    /// `direction` may have any length but 0.
    pub fn raycast(
        &self,
        origin: Point,
        direction: Point,
        max: f64,
        except: Option<Handle>,
    ) -> Option<Hit> {
        self.rank_along(origin, direction, max, except, None)
    }

    /// The first `limit` on a ray, in order.
    pub fn raycast_hits(
        &self,
        origin: Point,
        direction: Point,
        max: f64,
        except: Option<Handle>,
        limit: usize,
    ) -> Vec<Hit> {
        self.rank_along(origin, direction, max, except, Leaders::new(limit)).in_order()
    }

    fn rank_around<R: Ranking>(
        &self,
        point: Point,
        max: f64,
        except: Option<Handle>,
        mut ranking: R,
    ) -> R {
        if let Some(centre) = self.centre(point, max) {
            self.sweep(&Around { centre, max }, except, &mut ranking);
        }
        ranking
    }

    fn rank_along<R: Ranking>(
        &self,
        origin: Point,
        direction: Point,
        max: f64,
        except: Option<Handle>,
        mut ranking: R,
    ) -> R {
        if let Some(along) =
            self.centre(origin, max).and_then(|it| Along::new(it, self.project(direction), max))
        {
            self.sweep(&along, except, &mut ranking);
        }
        ranking
    }

    pub(super) fn sweep(
        &self,
        path: &impl Path,
        except: Option<Handle>,
        ranking: &mut impl Ranking,
    ) {
        for layer @ Layer { points, .. } in &self.layers {
            let (start, end) = path.extent(layer);
            if start > end {
                continue;
            }
            // Hits up to `covered` have been offered.
            let (mut covered, mut work) = (f64::NEG_INFINITY, 0);
            let (offered, mut tree) = (ranking.offered(), None);
            while covered < f64::INFINITY && !ranking.is_settled(covered) {
                let from = covered.max(start);
                let to = (from + path.stride(layer, from - start)).min(end);
                // Once stretches have cost as much as testing every point, that is done instead.
                let exhaustive = work >= layer.count || !to.is_finite();
                let reach = if exhaustive || to >= end { f64::INFINITY } else { to };
                let region = if exhaustive { layer.bounds } else { path.region(from, to) };
                work += STRETCH_COST;
                layer.runs(
                    region,
                    #[inline(always)]
                    |run| {
                        work += 1 + run.len();
                        if work > DESCENT_COST {
                            tree = tree.or_else(|| layer.tree_instead_of(1 + run.len()));
                            if tree.is_some() {
                                return;
                            }
                        }
                        for at in run.filter(|&at| Some(points.entities[at]) != except) {
                            if let Some(distance) =
                                path.measure(points.position(at), points.radius(at))
                                && distance > covered
                                && distance <= reach
                            {
                                ranking.offer(Hit { entity: points.entities[at], distance });
                            }
                        }
                    },
                );
                if let Some(tree) = tree {
                    ranking.take_back(offered);
                    rank_tree(tree, path, except, ranking);
                    break;
                }
                covered = reach;
            }
        }
    }
}

#[inline(never)]
pub fn rank_tree(
    tree: &Tree,
    path: &impl Path,
    except: Option<Handle>,
    ranking: &mut impl Ranking,
) {
    tree.descend(&mut Descent { path, except, ranking });
}

struct Descent<'a, P, R> {
    path: &'a P,
    except: Option<Handle>,
    ranking: &'a mut R,
}

impl<P: Path, R: Ranking> Visitor for Descent<'_, P, R> {
    /// A distance and an entity index that no hit below the node comes before.
    type Rank = (f64, usize);

    fn rank(&self, node: &Node) -> Option<Self::Rank> {
        Some((self.path.least(node.bounds, node.max_radius)?, node.first as usize))
    }

    fn enters(&mut self, rank: Self::Rank) -> bool {
        !self.ranking.last().is_some_and(|last| (last.distance, index_of(last.entity)) < rank)
    }

    fn visit(&mut self, &Sphere { entity, position, radius }: &Sphere) {
        if Some(entity) != self.except
            && let Some(distance) = self.path.measure(position, radius)
        {
            self.ranking.offer(Hit { entity, distance });
        }
    }
}

pub trait Path {
    /// The distances between which the layer may have hits.
    fn extent(&self, layer: &Layer) -> (f64, f64);
    /// The length of the next stretch.
    fn stride(&self, layer: &Layer, travelled: f64) -> f64;
    /// A region that every hit between two distances touches.
    fn region(&self, from: f64, to: f64) -> Bounds;
    fn measure(&self, position: Point, radius: f64) -> Option<f64>;
    /// No sphere up to this radius, with its centre in `bounds`, measures less. None if none is hit.
    fn least(&self, bounds: Bounds, radius: f64) -> Option<f64>;
}

pub struct Around {
    pub centre: Point,
    pub max: f64,
}

impl Path for Around {
    fn extent(&self, layer: &Layer) -> (f64, f64) {
        let gap = distance(self.centre, layer.bounds.closest_to(self.centre));
        ((gap * (1.0 - SLACK) - layer.max_radius).clamp(0.0, f64::MAX).max(0.0), self.max)
    }

    fn stride(&self, layer: &Layer, travelled: f64) -> f64 {
        travelled.max(layer.cell_size / 2.0)
    }

    fn region(&self, _from: f64, to: f64) -> Bounds {
        Bounds::at(self.centre).widened(to)
    }

    fn measure(&self, position: Point, radius: f64) -> Option<f64> {
        is_within(self.centre, position, self.max + radius)
            .then(|| (distance(self.centre, position) - radius).max(0.0))
    }

    fn least(&self, bounds: Bounds, radius: f64) -> Option<f64> {
        self.measure(bounds.closest_to(self.centre), radius)
    }
}

pub struct Along {
    ray: Ray,
    max: f64,
}

impl Along {
    pub fn new(origin: Point, direction: Point, max: f64) -> Option<Self> {
        Ray::new(origin, direction).map(|ray| Self { ray, max })
    }
}

impl Path for Along {
    fn extent(&self, layer: &Layer) -> (f64, f64) {
        let (enters, leaves) = self.ray.crossing(layer.bounds.widened(layer.max_radius));
        (enters, leaves.min(self.max))
    }

    fn stride(&self, layer: &Layer, _travelled: f64) -> f64 {
        layer.cell_size * CELLS_PER_RAY_STRETCH
    }

    fn region(&self, from: f64, to: f64) -> Bounds {
        self.ray.bounds(from, to)
    }

    fn measure(&self, position: Point, radius: f64) -> Option<f64> {
        self.ray.hit(position, radius).filter(|&distance| distance <= self.max)
    }

    fn least(&self, bounds: Bounds, radius: f64) -> Option<f64> {
        // Only the exact distance lets the index settle a tie.
        if bounds.min == bounds.max && radius <= SQUARABLE {
            return self.measure(bounds.min, radius);
        }
        let (enters, leaves) = self.ray.crossing(bounds.widened(radius));
        (enters <= leaves.min(self.max)).then_some(enters)
    }
}

pub trait Ranking {
    fn offer(&mut self, hit: Hit);
    /// A mark for `take_back`, after which the hits since may be offered again.
    fn offered(&self) -> usize {
        0
    }
    fn take_back(&mut self, _offered: usize) {}
    /// A hit after which none is wanted. Earlier marks are void.
    fn last(&mut self) -> Option<Hit>;
    /// Whether no hit beyond `distance` could be among those kept.
    fn is_settled(&self, distance: f64) -> bool;
}

impl Ranking for Option<Hit> {
    fn offer(&mut self, hit: Hit) {
        if self.is_none_or(|best| hit.rank(&best).is_lt()) {
            *self = Some(hit);
        }
    }

    fn last(&mut self) -> Option<Hit> {
        *self
    }

    fn is_settled(&self, distance: f64) -> bool {
        self.is_some_and(|best| best.distance <= distance)
    }
}

pub struct Leaders {
    hits: Vec<Hit>,
    limit: usize,
    /// The last of the leaders when the others were last dropped.
    last: Option<Hit>,
}

impl Leaders {
    pub fn new(limit: usize) -> Self {
        Self { hits: Vec::new(), limit, last: None }
    }

    pub fn in_order(mut self) -> Vec<Hit> {
        self.drop_others();
        self.hits.sort_compact_by(Hit::rank);
        self.hits
    }

    fn drop_others(&mut self) {
        if (1..=self.hits.len()).contains(&self.limit) {
            self.last = Some(*self.hits.select_nth_unstable_by(self.limit - 1, Hit::rank).1);
        }
        self.hits.truncate(self.limit);
    }
}

impl Ranking for Leaders {
    fn offer(&mut self, hit: Hit) {
        if self.last.is_none_or(|last| hit.rank(&last).is_lt()) {
            self.hits.add(hit);
        }
    }

    fn offered(&self) -> usize {
        self.hits.len()
    }

    fn take_back(&mut self, offered: usize) {
        self.hits.truncate(offered);
    }

    fn last(&mut self) -> Option<Hit> {
        if self.last.is_none() || self.hits.len() - self.limit > self.limit / 2 {
            self.drop_others();
        }
        self.last
    }

    fn is_settled(&self, distance: f64) -> bool {
        self.hits.len() >= self.limit
            && self.hits.iter().filter(|hit| hit.distance <= distance).count() >= self.limit
    }
}
