//! The queries that give everything in a region, in the grid's own order.

use super::geometry::{Bounds, Point, SQUARABLE, is_within};
use super::grid::Grid;
use super::layer::Layer;
use super::points::{Handle, index_of};

impl Grid {
    /// Appends the entities within `distance` of `point`.
    pub fn within(
        &self,
        point: Point,
        distance: f64,
        except: Option<Handle>,
        out: &mut Vec<Handle>,
    ) {
        let mut list = List { length: out.len(), out };
        self.search(point, distance, except, &mut list);
        list.out.truncate(list.length);
    }

    pub fn count(&self, point: Point, distance: f64, except: Option<Handle>) -> usize {
        let mut count = 0;
        self.search(point, distance, except, &mut count);
        count
    }

    /// Appends the entities that touch a box. Its sides may be infinite.
    pub fn in_box(&self, min: Point, max: Point, except: Option<Handle>, out: &mut Vec<Handle>) {
        let region = Bounds { min: self.project(min), max: self.project(max) };
        let is_proper =
            |(&min, &max): (&f64, &f64)| min <= max && min <= f64::MAX && max >= f64::MIN;
        if !region.min.iter().zip(&region.max).all(is_proper) {
            return;
        }
        for layer @ Layer { points, .. } in &self.layers {
            let touches = |&at: &usize| {
                let position = points.position(at);
                Some(points.entities[at]) != except
                    && is_within(position, region.closest_to(position), points.radius(at))
            };
            layer.runs(region, |run| out.extend(run.filter(touches).map(|at| points.entities[at])));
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
        for Layer { points, .. } in self.layers.iter().filter(|_| distance >= 0.0) {
            for (at, &entity) in points.entities.iter().enumerate() {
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
    fn search(&self, point: Point, distance: f64, except: Option<Handle>, sink: &mut impl Sink) {
        let Some(centre) = self.centre(point, distance) else {
            return;
        };
        let ball = Ball { centre, distance, except: except.unwrap_or(f64::NAN) };
        for layer in &self.layers {
            if distance + layer.max_radius > SQUARABLE {
                ball.scan_vast(layer, sink);
                continue;
            }
            match (layer.points.z.is_empty(), layer.max_radius == 0.0) {
                (true, true) => ball.scan::<false, false>(layer, sink),
                (true, false) => ball.scan::<false, true>(layer, sink),
                (false, true) => ball.scan::<true, false>(layer, sink),
                (false, false) => ball.scan::<true, true>(layer, sink),
            }
        }
    }
}

struct Ball {
    centre: Point,
    distance: f64,
    except: Handle,
}

impl Ball {
    /// `is_within` for squarable distances, without a branch on the outcome.
    #[inline(always)]
    fn scan<const DEEP: bool, const SIZED: bool>(&self, layer: &Layer, sink: &mut impl Sink) {
        let Self { centre, distance, except } = *self;
        let points = &layer.points;
        layer.runs(Bounds::at(centre).widened(distance), |run| {
            let entities = &points.entities[run.clone()];
            let (x, y) = (&points.x[run.clone()], &points.y[run.clone()]);
            let z = if DEEP { &points.z[run.clone()] } else { &[] };
            let radius = if SIZED { &points.radius[run] } else { &[] };
            sink.take(entities, |at| {
                let square = |it: f64| it * it;
                let flat = square(x[at] - centre[0]) + square(y[at] - centre[1]);
                let apart = if DEEP { flat + square(z[at] - centre[2]) } else { flat };
                let reach = if SIZED { distance + radius[at] } else { distance };
                (apart <= square(reach)) & (entities[at] != except)
            });
        });
    }

    #[cold]
    fn scan_vast(&self, layer: &Layer, sink: &mut impl Sink) {
        let points = &layer.points;
        layer.runs(Bounds::at(self.centre).widened(self.distance), |run| {
            sink.take(&points.entities[run.clone()], |at| {
                let at = run.start + at;
                points.entities[at] != self.except
                    && is_within(
                        self.centre,
                        points.position(at),
                        self.distance + points.radius(at),
                    )
            });
        });
    }
}

trait Sink {
    fn take(&mut self, entities: &[Handle], is_wanted: impl Fn(usize) -> bool);
}

impl Sink for usize {
    #[inline(always)]
    fn take(&mut self, entities: &[Handle], is_wanted: impl Fn(usize) -> bool) {
        *self += (0..entities.len()).map(|at| usize::from(is_wanted(at))).sum::<usize>();
    }
}

/// `out` runs ahead of `length`: every candidate is written, and only the wanted are kept.
struct List<'a> {
    out: &'a mut Vec<Handle>,
    length: usize,
}

impl Sink for List<'_> {
    #[inline(always)]
    fn take(&mut self, entities: &[Handle], is_wanted: impl Fn(usize) -> bool) {
        const USUAL_ROOM: usize = 32;
        if self.out.len() < self.length + entities.len() {
            self.out.extend_from_slice(&[0.0; USUAL_ROOM]);
            self.out.resize(self.out.len().max(self.length + entities.len()), 0.0);
        }
        let (room, mut kept) = (&mut self.out[self.length..], 0);
        for (at, &entity) in entities.iter().enumerate() {
            room[kept] = entity;
            kept += usize::from(is_wanted(at));
        }
        self.length += kept;
    }
}
