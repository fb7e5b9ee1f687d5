//! The queries that give everything in a region, in the grid's own order.

use super::ball::{Ball, Found};
use super::geometry::{Bounds, Point, is_within};
use super::grid::Grid;
use super::layer::Layer;
use super::vectors::{Pairs, Vectors};
use crate::growth::Grow;
use crate::store::entities::{Handle, index_of};

impl Grid {
    /// Appends the entities within `distance` of `point`.
    pub fn within(
        &self,
        point: Point,
        distance: f64,
        except: Option<Handle>,
        out: &mut Vec<Handle>,
    ) {
        self.search(
            point,
            distance,
            except,
            #[inline(always)]
            |layer, found| found.list(&layer.points.entities, out),
        );
    }

    /// As `within`, with each entity's place in `entities` instead of its handle.
    pub fn places_within(
        &self,
        point: Point,
        distance: f64,
        except: Option<Handle>,
        out: &mut Vec<u32>,
    ) {
        self.search(
            point,
            distance,
            except,
            #[inline(always)]
            |layer, found| found.places(layer.first_place, out),
        );
    }

    pub fn count(&self, point: Point, distance: f64, except: Option<Handle>) -> usize {
        let mut count = 0;
        self.search(point, distance, except, |_, found| count += found.count());
        count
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
                self.within(points.position(at), distance + points.radius(at), except, &mut near);
                for &other in near.iter().filter(|&&other| index_of(other) > index_of(entity)) {
                    visit(entity, other)?;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn search(
        &self,
        point: Point,
        distance: f64,
        except: Option<Handle>,
        take: impl FnMut(&Layer, &Found),
    ) {
        let Some(centre) = self.centre(point, distance) else { return };
        let ball = Ball { centre, distance, except: except.unwrap_or(f64::NAN) };
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = super::vectors::Avx2::detect() {
            return avx2.enabled(
                #[inline(always)]
                || self.search_with(avx2, &ball, take),
            );
        }
        self.search_with(Pairs, &ball, take);
    }

    #[inline(always)]
    pub(super) fn search_with(
        &self,
        vectors: impl Vectors,
        ball: &Ball,
        mut take: impl FnMut(&Layer, &Found),
    ) {
        for layer in &self.layers {
            ball.search(
                vectors,
                layer,
                #[inline(always)]
                |found| take(layer, found),
            );
        }
    }
}
