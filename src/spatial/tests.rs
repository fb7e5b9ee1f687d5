//! The cells against testing every point, and the tests themselves against known answers.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;

use super::geometry::{Bounds, Point, Ray, distance, is_finite, is_within};
use super::points::Points;
use super::ranked::{Along, Around, Leaders, Path};
use super::*;
use crate::store::entities::{Handle, index_of};

type Sphere = (Point, f64);
const INFINITY: f64 = f64::INFINITY;

/// Generations fall as indexes rise, so the order of handles is not that of indexes.
fn entity(index: usize) -> Handle {
    (((1_000_000 - index) << 24) + index) as f64
}

fn points_of<'a>(spheres: impl Iterator<Item = (usize, &'a Sphere)>, deep: bool) -> Points {
    let mut points = Points::default();
    for (index, &([x, y, z], radius)) in spheres {
        points.entities.push(entity(index));
        points.x.push(x);
        points.y.push(y);
        points.z.extend(deep.then_some(z));
        points.radius.push(radius);
    }
    points
}

fn grid_of<'a>(
    spheres: impl Iterator<Item = (usize, &'a Sphere)>,
    deep: bool,
    cell_size: f64,
) -> Grid {
    let mut grid = Grid::new(cell_size);
    grid.rebuild(&points_of(spheres, deep), &crate::workers::Alone);
    grid
}

/// It starts with others, which leave as these come.
fn forest_of(spheres: &[Sphere], deep: bool, cell_size: f64) -> Forest {
    let others: Vec<_> = (0..40).map(|it| ([f64::from(it * it); 3], f64::from(it % 3))).collect();
    let others = points_of((1000..).zip(&others), deep);
    let (mut forest, points) =
        (Forest::new(&others, cell_size), points_of(spheres.iter().enumerate(), deep));
    (0..points.len()).for_each(|at| forest.insert(points.sphere(at)));
    (0..others.len()).for_each(|at| forest.remove(others.sphere(at)));
    forest
}

fn listed(fill: impl FnOnce(&mut Vec<Handle>)) -> Vec<Handle> {
    let mut out = vec![-1.0];
    fill(&mut out);
    assert_eq!(out.remove(0), -1.0);
    out
}

fn by_index(mut entities: Vec<Handle>) -> Vec<Handle> {
    entities.sort_by_key(|&entity| index_of(entity));
    entities
}

fn coordinate(wild: u32) -> impl Strategy<Value = f64> {
    let odd = vec![1e300, -1e300, f64::MAX, f64::MIN, 1e17, -1e9, 5e3, INFINITY, f64::NAN];
    prop_oneof![
        30 => (-12..12).prop_map(f64::from),
        30 => -12.0..12.0,
        wild => proptest::sample::select(odd),
    ]
}

fn point(wild: u32) -> impl Strategy<Value = Point> {
    [coordinate(wild), coordinate(wild), coordinate(wild)]
}

fn length(wild: u32) -> impl Strategy<Value = f64> {
    let odd = vec![40.0, 1e4, 1e200, 2e300, INFINITY, -1.0, f64::NAN];
    prop_oneof![
        10 => (0..6).prop_map(f64::from),
        10 => 0.0..2.0,
        wild => proptest::sample::select(odd),
    ]
}

fn spheres() -> impl Strategy<Value = Vec<Sphere>> {
    (0..2u32, 0..2u32, proptest::sample::select(vec![0.0, 0.1, 1.0])).prop_flat_map(
        |(far, large, size)| {
            vec((point(far), length(large).prop_map(move |radius| radius * size)), 0..200)
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn queries_agree_with_testing_every_point(
        spheres in spheres(),
        deep: bool,
        cell_size in proptest::sample::select(vec![1e-300, 0.3, 1.0, 4.0, 1e3, 1e300]),
        queries in vec((point(2), point(2), length(10), 0..200usize), 8),
    ) {
        let grid = grid_of(spheres.iter().enumerate(), deep, cell_size);
        let reversed = grid_of(spheres.iter().enumerate().rev(), deep, cell_size);
        let mut forest = forest_of(&spheres, deep, cell_size);
        let project = |[x, y, z]: Point| [x, y, if deep { z } else { 0.0 }];
        for (first, second, max, skipped) in queries {
            let (a, b, except) = (project(first), project(second), Some(entity(skipped)));
            let ranked = |measure: &dyn Fn(Point, f64) -> Option<f64>| {
                let mut hits = Vec::new();
                for (index, &(position, radius)) in spheres.iter().enumerate() {
                    if index != skipped && is_finite(project(position)) {
                        let distance = measure(project(position), radius.max(0.0));
                        hits.extend(distance.map(|distance| Hit { entity: entity(index), distance }));
                    }
                }
                hits.sort_by(|a, b| a.distance.total_cmp(&b.distance));
                hits
            };
            let entities = |hits: &[Hit]| by_index(hits.iter().map(|hit| hit.entity).collect());

            let near = ranked(&|position, radius| {
                (is_finite(a) && max >= 0.0 && is_within(a, position, max + radius))
                    .then(|| (distance(a, position) - radius).max(0.0))
            });
            let within = listed(|out| grid.within(first, max, except, usize::MAX, out));
            prop_assert_eq!(&within, &listed(|out| reversed.within(first, max, except, usize::MAX, out)));
            prop_assert_eq!(&within, &listed(|out| forest.within(first, max, except, out)));
            prop_assert_eq!(forest.count(first, max, except), near.len());
            prop_assert_eq!(forest.nearest_hits(first, max, except, 5), &near[..near.len().min(5)]);
            let (all, mut places): (Vec<_>, _) = (grid.entities().collect(), Places::default());
            let limits = [f64::INFINITY, 0.0, 1.0, 2.0, 3.0, 5.0, 13.0, 40.0];
            let centres = first.map(|at| [at; LANES]);
            let balls = Balls { centres, distances: [max; LANES], except: [entity(skipped); LANES], limits };
            grid.places_within(&balls, 0..LANES, &mut places);
            for (lane, limit) in limits.into_iter().map(|it| it as usize).enumerate() {
                let wanted = &within[..within.len().min(limit)];
                prop_assert!(places.of(lane).iter().map(|&place| &all[place as usize]).eq(wanted));
                prop_assert_eq!(listed(|out| grid.within(first, max, except, limit, out)), wanted);
                prop_assert_eq!(grid.count(first, max, except, limit), wanted.len());
            }
            if let Some(centre) = grid.centre(first, max) {
                let ball = ball::Ball { centre, distance: max, except: entity(skipped) };
                let by_pairs = listed(|out| {
                    grid.search_with(vectors::Pairs, &ball, |layer, passed| {
                        out.extend(passed.points().map(|at| layer.points.entities[at]));
                        true
                    });
                });
                prop_assert_eq!(&within, &by_pairs);
            }
            prop_assert_eq!(by_index(within), entities(&near));
            prop_assert_eq!(grid.count(first, max, except, usize::MAX), near.len());
            prop_assert_eq!(grid.nearest(first, max, except), near.first().copied());
            prop_assert_eq!(grid.nearest_hits(first, max, except, 5), &near[..near.len().min(5)]);

            let ray = Ray::new(a, b);
            let struck = ranked(&|at, radius| ray.as_ref()?.hit(at, radius).filter(|&it| it <= max));
            prop_assert_eq!(grid.raycast(first, second, max, except), struck.first().copied());
            prop_assert_eq!(forest.raycast_hits(first, second, max, except, 3), &struck[..struck.len().min(3)]);
            prop_assert_eq!(grid.raycast_hits(first, second, max, except, usize::MAX), struck);

            if is_finite(a) && is_finite(b) {
                let [min, max] = [f64::min, f64::max].map(|pick| [0, 1, 2].map(|it| pick(a[it], b[it])));
                let boxed = ranked(&|at, radius| {
                    is_within(at, Bounds { min, max }.closest_to(at), radius).then_some(0.0)
                });
                let found = listed(|out| grid.in_box(min, max, except, out));
                prop_assert_eq!(&found, &listed(|out| forest.in_box(min, max, except, out)));
                prop_assert_eq!(by_index(found), entities(&boxed));
            }
        }
    }
}

#[test]
fn distances_are_inclusive_and_reach_the_surface() {
    let spheres = [([3.0, 4.0, 0.0], 0.0), ([-7.0, 0.0, 0.0], 2.0), ([0.0, 5.5, 0.0], 0.0)];
    let grid = grid_of(spheres.iter().enumerate(), false, 1.0);
    let hit = |index, distance| Some(Hit { entity: entity(index), distance });
    assert_eq!(
        by_index(listed(|out| grid.within([0.0; 3], 5.0, None, usize::MAX, out))),
        [0, 1].map(entity)
    );
    assert_eq!(grid.nearest([0.0; 3], INFINITY, None), hit(0, 5.0));
    assert_eq!(grid.raycast([0.0; 3], [6.0, 8.0, 0.0], 5.0, None), hit(0, 5.0));
    assert_eq!(grid.raycast([0.0; 3], [-0.1, 0.0, 0.0], INFINITY, None), hit(1, 5.0));
    assert_eq!(grid.raycast([-6.0, 0.0, 0.0], [1.0, 0.0, 0.0], 0.0, None), hit(1, 0.0));
    assert_eq!(grid.raycast([0.0; 3], [1.0, 0.0, 0.0], INFINITY, None), None);
}

#[test]
fn vast_distances_do_not_overflow() {
    let spheres = [([3e300, 0.0, 0.0], 0.0), ([0.0, -1e300, 0.0], 0.0)];
    let grid = grid_of(spheres.iter().enumerate(), false, 1.0);
    assert_eq!(
        [1e299, 2e300, INFINITY].map(|max| grid.count([0.0; 3], max, None, usize::MAX)),
        [0, 1, 2]
    );
    let nearest = grid.nearest([0.0; 3], INFINITY, None);
    assert_eq!(nearest, Some(Hit { entity: entity(1), distance: 1e300 }));
    let struck = grid.raycast([0.0; 3], [1.0, 0.0, 0.0], INFINITY, None);
    assert_eq!(struck, Some(Hit { entity: entity(0), distance: 3e300 }));
}

#[test]
fn pairs_come_once_with_the_lower_index_first() {
    let spheres = [([9.0, 0.0, 0.0], 1.0), ([0.0; 3], 8.0), ([12.0, 0.0, 0.0], 1.0)];
    let grid = grid_of(spheres.iter().enumerate(), false, 1.0);
    let pairs = |distance| {
        let mut found = Vec::new();
        let visit = |a, b| {
            found.push((index_of(a), index_of(b)));
            Ok::<(), ()>(())
        };
        grid.pairs(distance, None, visit).unwrap();
        found.sort_unstable();
        found
    };
    assert_eq!(pairs(0.0), [(0, 1)]);
    assert_eq!(pairs(1.0), [(0, 1), (0, 2)]);
}

#[test]
fn awkward_worlds_leave_few_points_to_test() {
    let lattice = |spacing: f64| {
        let at = |place: i32| f64::from(place - 50) * spacing;
        (0..10_000).map(|it| ([at(it % 100), at(it / 100), 0.0], 0.0)).collect::<Vec<_>>()
    };
    let with = |extra: Sphere| [lattice(1.0), vec![extra]].concat();
    let worlds = [
        ("in one cell", lattice(1e-6), 1e-6),
        ("a round distance apart", lattice(1024.0), 1.0),
        ("far out", lattice(1e298), 1.0),
        ("clusters far out", lattice(1e290).into_iter().chain([([1e305; 3], 0.0)]).collect(), 1.0),
        ("one far away", with(([1e300, -1e300, 0.0], 0.0)), 1.0),
        ("one huge", with(([0.0; 3], 1e6)), 1.0),
    ];
    for (name, spheres, reach) in worlds {
        let grid = grid_of(spheres.iter().enumerate(), false, 1.0);
        let mut tested = 0;
        for (layer, sphere) in
            grid.layers.iter().flat_map(|it| spheres.iter().map(move |s| (it, s)))
        {
            layer.runs(Bounds::at(sphere.0).widened(reach), |run| tested += run.len());
        }
        assert!(tested < 100 * spheres.len(), "{name}: {tested}");
    }
}

/// Counts the spheres and the nodes that are measured.
struct Counting<'a, P>(P, &'a Cell<usize>);

impl<P: Path> Path for Counting<'_, P> {
    fn extent(&self, layer: &layer::Layer) -> (f64, f64) {
        self.0.extent(layer)
    }

    fn stride(&self, layer: &layer::Layer, travelled: f64) -> f64 {
        self.0.stride(layer, travelled)
    }

    fn region(&self, from: f64, to: f64) -> Bounds {
        self.0.region(from, to)
    }

    fn measure(&self, position: Point, radius: f64) -> Option<f64> {
        self.1.update(|count| count + 1);
        self.0.measure(position, radius)
    }

    fn least(&self, bounds: Bounds, radius: f64) -> Option<f64> {
        self.1.update(|count| count + 1);
        self.0.least(bounds, radius)
    }
}

#[test]
fn a_search_in_a_crowd_measures_few_of_it() {
    let measured = |count: usize, width: f64, radius: f64, deep: bool| {
        let mut seed = 1u64;
        let mut random = || {
            seed = seed * 48271 % 2147483647;
            seed as f64 / 2147483647.0
        };
        let side =
            |it: usize| if it.is_multiple_of(2) { width } else { (count as f64).sqrt() * 10.0 };
        let mut sphere = |it| {
            let [x, y, z] = [(); 3].map(|()| random() * side(it));
            ([x, y, if deep { z } else { 0.0 }], radius * random())
        };
        let spheres: Vec<_> = (0..count).map(&mut sphere).collect();
        let (grid, tally) = (grid_of(spheres.iter().enumerate(), deep, 10.0), Cell::new(0));
        for (index, &(centre, _)) in spheres.iter().enumerate() {
            let (around, except) =
                (Counting(Around { centre, max: 10.0 }, &tally), Some(entity(index)));
            grid.sweep(&around, except, &mut None);
            grid.sweep(&around, except, &mut Leaders::new(4));
            let along = Along::new(centre, [1.0, 1.0, 0.0], 10.0).unwrap();
            if radius > 0.0 || width == 0.0 {
                grid.sweep(&Counting(along, &tally), except, &mut None);
            }
        }
        tally.get()
    };
    for (width, radius) in [(5.0, 0.0), (5.0, 1.0), (0.0, 0.0), (0.0, 1.0)] {
        for deep in [false, true] {
            let [few, many] = [3000, 30_000].map(|count| measured(count, width, radius, deep));
            assert!(many < 25 * few, "{width} {radius} {deep}: {few}, then {many}");
        }
    }
}
