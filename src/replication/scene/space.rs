//! Where entities are, for searches that give a set of slots.
//!
//! A grid holds them as they were when it was built. The words of slots in which any has moved since
//! are tested one by one instead. So neither a world at rest nor a few peers in a busy one pay for a grid.

use crate::growth::Grow;
use crate::replication::config::Interest;
use crate::replication::format::number_at;
use crate::replication::slot_set::{SlotSet, bits_of};
use crate::schema::Scalar;
use crate::spatial::{Grid, Point, Points, SQUARABLE, is_within, within_mask};
use crate::store::entities::Handle;
use crate::store::memory::Bytes;
use crate::workers::Workers;

/// Putting a point in the grid costs about as much as testing this many.
const BUILDING_COST: usize = 48;

#[derive(Clone, Copy, PartialEq)]
pub struct Sphere {
    pub centre: Point,
    pub radius: f64,
}

impl Sphere {
    /// Whether the other's surface is within this one.
    pub fn reaches(self, other: Self) -> bool {
        is_within(self.centre, other.centre, self.radius + other.radius)
    }
}

pub struct Space {
    /// By word, and NaN for a slot without a position. Those that the index lacks are empty.
    axes: [Vec<[f64; 64]>; 3],
    radii: Vec<[f64; 64]>,
    dimensions: usize,
    is_sized: bool,
    /// Those that the index holds, if their positions are finite.
    members: SlotSet,
    grid: Grid,
    points: Points,
    /// Since the grid was built, and in this capture.
    moved: SlotSet,
    pub(super) moving: SlotSet,
    /// The tests that a new grid would have saved. None before the first.
    wasted: Option<usize>,
}

impl Space {
    pub(super) fn new(interest: &Interest) -> Self {
        let (axes, radii, members, points, moved, moving) = Default::default();
        let (dimensions, is_sized) = (interest.axes.len(), interest.radius.is_some());
        let grid = Grid::new(interest.cell_size);
        Self {
            axes,
            radii,
            dimensions,
            is_sized,
            members,
            grid,
            points,
            moved,
            moving,
            wasted: None,
        }
    }

    /// Not finite if it has none.
    #[inline]
    pub fn position(&self, slot: usize) -> Point {
        std::array::from_fn(|axis| match self.axes[axis].get(slot / 64) {
            Some(word) => word[slot % 64],
            None if axis < self.dimensions => f64::NAN,
            None => 0.0,
        })
    }

    pub fn sphere(&self, slot: usize) -> Sphere {
        Sphere {
            centre: self.position(slot),
            radius: self.radii.get(slot / 64).map_or(0.0, |it| it[slot % 64]),
        }
    }

    pub(super) fn make_room(&mut self, slots: usize) {
        let words = slots.div_ceil(64);
        self.axes[..self.dimensions].iter_mut().for_each(|it| it.resize_to(words, [f64::NAN; _]));
        self.radii.resize_to(if self.is_sized { words } else { 0 }, [0.0; _]);
    }

    /// Takes one axis from a column, for rows with their slots. Those must then be `moving`.
    pub(super) fn move_along(
        &mut self,
        axis: usize,
        (column, scalar): (&Bytes, Scalar),
        slots: &[(u32, u32)],
    ) {
        let values = self.axes[axis].as_flattened_mut();
        for &(row, slot) in slots {
            values[slot as usize] = match scalar {
                Scalar::F32 => number_at(column, Scalar::F32, row as usize),
                _ => number_at(column, scalar, row as usize),
            };
        }
    }

    pub(super) fn place(&mut self, slot: usize, sphere: Sphere, is_member: bool) {
        let was_member = self.members.has(slot);
        if is_member != was_member || is_member && sphere != self.sphere(slot) {
            self.members.set(slot, is_member);
            self.moving.insert(slot);
        }
        let lists = self.axes[..self.dimensions].iter_mut().zip(sphere.centre);
        for (list, value) in lists.chain([(&mut self.radii, sphere.radius)]) {
            list.as_flattened_mut().get_mut(slot).into_iter().for_each(|it| *it = value);
        }
    }

    /// Ends a capture, after which there will be so many searches.
    pub fn settle(&mut self, searches: usize, workers: &dyn Workers) {
        self.moved.include(&self.moving);
        let tests = |words: usize| 64 * words * searches;
        let (all, idle) = (
            tests(self.moved.word_count()),
            tests(self.moved.word_count() - self.moving.word_count()),
        );
        self.moving.clear();
        self.wasted = self.wasted.map(|it| it + idle);
        let cost = BUILDING_COST * 64 * self.members.word_count();
        if self.wasted.is_some_and(|wasted| wasted.max(all) <= cost) {
            return;
        }
        let mut points = std::mem::take(&mut self.points);
        points.clear();
        for slot in self.members.iter() {
            let Sphere { centre, radius } = self.sphere(slot);
            // The grid only hands these back.
            points.entities.add(slot as Handle);
            [&mut points.x, &mut points.y, &mut points.z]
                .into_iter()
                .zip(&centre[..self.dimensions])
                .for_each(|(list, &it)| list.add(it));
            if self.is_sized {
                points.radius.add(radius);
            }
        }
        self.grid.rebuild(&points, workers);
        self.moved.clear();
        (self.points, self.wasted) = (points, Some(0));
    }

    /// Adds those whose surface is in the ball. `found` is room to work in.
    pub fn mark(&self, ball: Sphere, found: &mut Vec<Handle>, near: &mut SlotSet) {
        let Sphere { centre, radius } = ball;
        if !(radius >= 0.0 && centre.iter().all(|it| it.is_finite())) {
            return;
        }
        if self.members.words().any(|(index, _)| self.moved.word(index) == 0) {
            found.clear();
            self.grid.within(centre, radius, None, usize::MAX, found);
            let slots = found.iter().map(|&it| it as u32 as usize);
            slots.filter(|it| self.moved.word(it / 64) == 0).for_each(|slot| near.insert(slot));
        }
        for (index, _) in self.moved.words() {
            let members = self.members.word(index);
            let lists = [0, 1, 2].map(|axis| self.axes[axis].get(index));
            near.add_word(
                index,
                match lists {
                    _ if members == 0 => 0,
                    [Some(x), Some(y), z] if radius < SQUARABLE && !self.is_sized => {
                        members & within_mask(centre, radius, x, y, z)
                    }
                    _ => bits_of(members).fold(0, |passed, bit| {
                        let other = self.sphere(index * 64 + bit);
                        passed
                            | u64::from(
                                other.centre.iter().all(|it| it.is_finite()) && ball.reaches(other),
                            ) << bit
                    }),
                },
            );
        }
    }
}
