//! The queries that go by distance, with ties by entity index. They search outward in stretches, and
//! stop when nothing further away could matter.

use std::cmp::Ordering;

use super::geometry::{Bounds, Point, Ray, SLACK, distance, is_within};
use super::grid::Grid;
use super::layer::Layer;
use crate::growth::Grow;
use crate::store::entities::{Handle, index_of};

/// What starting on a stretch costs, counted in points tested.
const STRETCH_COST: usize = 4;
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
        self.rank_around(point, max, except, None)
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
        if let Some(ray) =
            self.centre(origin, max).and_then(|it| Ray::new(it, self.project(direction)))
        {
            self.sweep(&Along { ray, max }, except, &mut ranking);
        }
        ranking
    }

    fn sweep(&self, path: &impl Path, except: Option<Handle>, ranking: &mut impl Ranking) {
        for layer @ Layer { points, .. } in &self.layers {
            let (start, end) = path.extent(layer);
            if start > end {
                continue;
            }
            // Hits up to `covered` have been offered.
            let (mut covered, mut work) = (f64::NEG_INFINITY, 0);
            while covered < f64::INFINITY && !ranking.is_settled(covered) {
                let from = covered.max(start);
                let to = (from + path.stride(layer, from - start)).min(end);
                // Once stretches have cost as much as testing every point, that is done instead.
                let exhaustive = work >= layer.count || !to.is_finite();
                let reach = if exhaustive || to >= end { f64::INFINITY } else { to };
                let region = if exhaustive { layer.bounds } else { path.region(from, to) };
                work += STRETCH_COST;
                layer.runs(region, |run| {
                    work += 1 + run.len();
                    for at in run.filter(|&at| Some(points.entities[at]) != except) {
                        if let Some(distance) = path.measure(points.position(at), points.radius(at))
                            && distance > covered
                            && distance <= reach
                        {
                            ranking.offer(Hit { entity: points.entities[at], distance });
                        }
                    }
                });
                covered = reach;
            }
        }
    }
}

trait Path {
    /// The distances between which the layer may have hits.
    fn extent(&self, layer: &Layer) -> (f64, f64);
    /// The length of the next stretch.
    fn stride(&self, layer: &Layer, travelled: f64) -> f64;
    /// A region that every hit between two distances touches.
    fn region(&self, from: f64, to: f64) -> Bounds;
    fn measure(&self, position: Point, radius: f64) -> Option<f64>;
}

struct Around {
    centre: Point,
    max: f64,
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
}

struct Along {
    ray: Ray,
    max: f64,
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
}

trait Ranking {
    fn offer(&mut self, hit: Hit);
    /// Whether no hit beyond `distance` could be among those kept.
    fn is_settled(&self, distance: f64) -> bool;
}

impl Ranking for Option<Hit> {
    fn offer(&mut self, hit: Hit) {
        if self.is_none_or(|best| hit.rank(&best).is_lt()) {
            *self = Some(hit);
        }
    }

    fn is_settled(&self, distance: f64) -> bool {
        self.is_some_and(|best| best.distance <= distance)
    }
}

struct Leaders {
    hits: Vec<Hit>,
    limit: usize,
}

impl Leaders {
    fn new(limit: usize) -> Self {
        Self { hits: Vec::new(), limit }
    }

    fn in_order(mut self) -> Vec<Hit> {
        if self.hits.len() > self.limit {
            self.hits.select_nth_unstable_by(self.limit, Hit::rank);
            self.hits.truncate(self.limit);
        }
        self.hits.sort_unstable_by(Hit::rank);
        self.hits
    }
}

impl Ranking for Leaders {
    fn offer(&mut self, hit: Hit) {
        self.hits.add(hit);
    }

    fn is_settled(&self, distance: f64) -> bool {
        self.hits.len() >= self.limit
            && self.hits.iter().filter(|hit| hit.distance <= distance).count() >= self.limit
    }
}
