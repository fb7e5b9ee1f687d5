//! The queries that give everything in a region, in the grid's own order.

use super::ball::{Ball, Passed};
use super::geometry::{Bounds, Point, is_within};
use super::grid::Grid;
use super::layer::Layer;
use super::vectors::{Vectors, with_vectors};
use crate::growth::Grow;
use crate::store::entities::{Handle, index_of};

impl Grid {
    /// Appends the entities within `distance` of `point`, up to `limit` of them.
    pub fn within(
        &self,
        point: Point,
        distance: f64,
        except: Option<Handle>,
        limit: usize,
        out: &mut Vec<Handle>,
    ) {
        let end = out.len().saturating_add(limit);
        self.search(
            point,
            distance,
            except,
            #[inline(always)]
            |layer, passed| {
                out.add_all(passed.points().map(|at| layer.points.entities[at]));
                out.len() < end
            },
        );
        out.truncate(end);
    }

    pub fn count(
        &self,
        point: Point,
        distance: f64,
        except: Option<Handle>,
        limit: usize,
    ) -> usize {
        let mut count = 0;
        self.search(
            point,
            distance,
            except,
            #[inline(always)]
            |_, passed| {
                count += passed.count();
                count < limit
            },
        );
        count.min(limit)
    }

    /// Appends the entities that touch a box. Its sides may be infinite.
    pub fn in_box(&self, min: Point, max: Point, except: Option<Handle>, out: &mut Vec<Handle>) {
        let region = Bounds { min: self.project(min), max: self.project(max) };
        if !region.is_proper() {
            return;
        }
        for layer @ Layer { points, .. } in &self.layers {
            let touches = |&at: &usize| {
                let position = points.position(at);
                Some(points.entities[at]) != except
                    && is_within(position, region.closest_to(position), points.radius(at))
            };
            layer
                .runs(region, |run| out.add_all(run.filter(touches).map(|at| points.entities[at])));
        }
    }

    /// Visits each two entities whose surfaces are within `distance`, the lower index first, until
    /// `visit` fails.
    pub fn pairs<E>(
        &self,
        distance: f64,
        except: Option<Handle>,
        mut visit: impl FnMut(Handle, Handle) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut near = Vec::new();
        for Layer { points, count, .. } in self.layers.iter().filter(|_| distance >= 0.0) {
            for (at, &entity) in points.entities[..*count].iter().enumerate() {
                if Some(entity) == except {
                    continue;
                }
                near.clear();
                let reach = distance + points.radius(at);
                self.within(points.position(at), reach, except, usize::MAX, &mut near);
                for &other in near.iter().filter(|&&other| index_of(other) > index_of(entity)) {
                    visit(entity, other)?;
                }
            }
        }
        Ok(())
    }

    /// Goes on while `take` says so, and returns whether it came to the end.
    #[inline(always)]
    pub(super) fn search(
        &self,
        point: Point,
        distance: f64,
        except: Option<Handle>,
        take: impl FnMut(&Layer, Passed) -> bool,
    ) -> bool {
        let Some(centre) = self.centre(point, distance) else { return true };
        let ball = Ball { centre, distance, except: except.unwrap_or(f64::NAN) };
        with_vectors!(|vectors| self.search_with(vectors, &ball, take))
    }

    #[inline(always)]
    pub(super) fn search_with(
        &self,
        vectors: impl Vectors,
        ball: &Ball,
        mut take: impl FnMut(&Layer, Passed) -> bool,
    ) -> bool {
        for layer in &self.layers {
            let goes_on = ball.search(
                vectors,
                layer,
                #[inline(always)]
                |passed| take(layer, passed),
            );
            if !goes_on {
                return false;
            }
        }
        true
    }
}
