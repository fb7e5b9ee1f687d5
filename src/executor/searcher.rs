//! Answers one site's searches, for a vector of rows at a time.

use super::bound::BoundKernel;
use super::nearby::{GridCopies, Nearby};
use super::reach::Scene;
use crate::kernel::{Arguments, Datum, Found, Search, SearchKind, Source};
use crate::spatial::{Balls, Grid, Hit, Index};

pub enum Searcher<'a> {
    Within(Nearby<'a>),
    Count(&'a Grid),
    /// With what is read of each hit.
    Nearest(&'a Grid, Vec<Datum>),
    Raycast(&'a Grid, Vec<Datum>),
}

impl<'a> Searcher<'a> {
    pub fn new(
        search: Search,
        index: &'a Index,
        bound: &BoundKernel,
        scene: Scene<'a>,
        copies: &'a mut GridCopies,
    ) -> Self {
        let data = bound.kernel.code.sources().iter().filter_map(|source| match *source {
            Source::Found { site, datum } if site == search.site => Some(datum),
            _ => None,
        });
        match search.kind {
            SearchKind::Within => Self::Within(Nearby::new(data, index, bound, scene, copies)),
            SearchKind::Count => Self::Count(index.grid()),
            SearchKind::Nearest => Self::Nearest(index.grid(), data.collect()),
            SearchKind::Raycast => Self::Raycast(index.grid(), data.collect()),
        }
    }

    /// `Search` says what the arguments are.
    pub fn answer(&self, arguments: Arguments, found: &mut Found, counts: &mut [f64]) {
        if let Self::Within(nearby) = self {
            let mut balls = Balls::default();
            let Balls { centres: [x, y, z], distances, except, limits } = &mut balls;
            for (lanes, given) in
                [x, y, z, distances, except, limits].into_iter().zip(arguments.all())
            {
                match given.first_chunk() {
                    Some(whole) => *lanes = *whole,
                    None => lanes[..given.len()].copy_from_slice(given),
                }
            }
            let [.., first]: [f64; 7] = arguments.of(arguments.running().next().unwrap_or(0));
            nearby.within(&balls, arguments.running(), first as usize, found);
            return arguments
                .running()
                .for_each(|lane| counts[lane] = found.places.of(lane).len() as u32 as f64);
        }
        for lane in arguments.running() {
            let [x, y, z, distance, except, limit] = arguments.of(lane);
            let (point, except, limit) = ([x, y, z], Some(except), limit as u32 as usize);
            let count = match self {
                Self::Within(_) => unreachable!("that takes all lanes at once"),
                Self::Count(grid) => grid.count(point, distance, except, limit),
                Self::Nearest(grid, data) if limit == 1 => {
                    list(grid.nearest(point, distance, except).as_slice(), data, lane, found)
                }
                Self::Nearest(grid, data) => {
                    list(&grid.nearest_hits(point, distance, except, limit), data, lane, found)
                }
                Self::Raycast(grid, data) => {
                    let [_, _, _, _, _, _, _, direction @ ..]: [f64; 10] = arguments.of(lane);
                    if limit == 1 {
                        let hit = grid.raycast(point, direction, distance, except);
                        list(hit.as_slice(), data, lane, found)
                    } else {
                        let hits = grid.raycast_hits(point, direction, distance, except, limit);
                        list(&hits, data, lane, found)
                    }
                }
            };
            counts[lane] = count as u32 as f64;
        }
    }
}

#[inline]
fn list(hits: &[Hit], data: &[Datum], lane: usize, found: &mut Found) -> usize {
    for (&datum, results) in data.iter().zip(&mut found.data).filter(|_| !hits.is_empty()) {
        for (lanes, hit) in results.ranks(hits.len()).iter_mut().zip(hits) {
            lanes[lane] = if datum == Datum::Distance { hit.distance } else { hit.entity };
        }
    }
    hits.len()
}
