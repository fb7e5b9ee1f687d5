//! Exact tests for one target. The cells only say which targets are worth testing.

use std::array::from_fn;

/// A grid in 2D ignores the last coordinate.
pub type Point = [f64; 3];

/// The square of a longer distance may overflow.
pub const SQUARABLE: f64 = 1e150;
/// 2^-600, which makes any distance squarable and rounds none that matters beside a long one.
const SHRINK: f64 = f64::from_bits((1023 - 600) << 52);
/// Far more than the relative error of any test here.
pub const SLACK: f64 = 1e-12;
/// From here on, every float is an integer.
pub const TWO_52: f64 = (1u64 << 52) as f64;

/// For a number in range. It takes one addition, where a cast would take several instructions.
#[inline]
pub fn round(number: f64) -> u32 {
    (number + TWO_52).to_bits() as u32
}

#[derive(Clone, Copy, Default)]
pub struct Bounds {
    pub min: Point,
    pub max: Point,
}

impl Bounds {
    #[inline]
    pub fn at(point: Point) -> Self {
        Self { min: point, max: point }
    }

    #[inline(always)]
    pub fn widened(self, margin: f64) -> Self {
        let moved = |[x, y, z]: Point, by: f64| [x + by, y + by, z + by];
        let margin = margin * (1.0 + SLACK);
        Self { min: moved(self.min, -margin), max: moved(self.max, margin) }
    }

    /// Whether it holds any finite point.
    pub fn is_proper(self) -> bool {
        let holds = |(min, max): (f64, f64)| min <= max && min <= f64::MAX && max >= f64::MIN;
        self.min.into_iter().zip(self.max).all(holds)
    }

    pub fn closest_to(self, point: Point) -> Point {
        from_fn(|axis| point[axis].max(self.min[axis]).min(self.max[axis]))
    }
}

#[inline]
pub fn is_finite(point: Point) -> bool {
    point[0].is_finite() & point[1].is_finite() & point[2].is_finite()
}

pub fn magnitude(point: Point) -> f64 {
    point[0].abs().max(point[1].abs()).max(point[2].abs())
}

fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn offset(from: Point, to: Point, scale: f64) -> Point {
    from_fn(|axis| to[axis] * scale - from[axis] * scale)
}

fn scale_for(distance: f64) -> f64 {
    if distance > SQUARABLE { SHRINK } else { 1.0 }
}

pub fn is_within(a: Point, b: Point, distance: f64) -> bool {
    let scale = scale_for(distance);
    let (apart, distance) = (offset(a, b, scale), distance * scale);
    dot(apart, apart) <= distance * distance
}

pub fn distance(a: Point, b: Point) -> f64 {
    let length = |apart| dot(apart, apart).sqrt();
    let plain = length(offset(a, b, 1.0));
    if plain.is_finite() { plain } else { length(offset(a, b, SHRINK)) / SHRINK }
}

pub struct Ray {
    origin: Point,
    /// Scaled only by a power of two, so that a ray aimed exactly at a point hits it.
    direction: Point,
    length: f64,
}

impl Ray {
    pub fn new(origin: Point, direction: Point) -> Option<Self> {
        let largest = magnitude(direction);
        (is_finite(origin) && is_finite(direction) && largest > 0.0).then(|| {
            let direction = direction.map(|it| libm::scalbn(it, -libm::ilogb(largest)));
            Self { origin, direction, length: dot(direction, direction).sqrt() }
        })
    }

    /// How far along the ray a sphere begins: 0 from inside it.
    pub fn hit(&self, centre: Point, radius: f64) -> Option<f64> {
        let scale = scale_for(radius);
        let (to, radius) = (offset(self.origin, centre, scale), radius * scale);
        if dot(to, to) <= radius * radius {
            return Some(0.0);
        }
        let [x, y, z] = self.direction;
        let across = [to[1] * z - to[2] * y, to[2] * x - to[0] * z, to[0] * y - to[1] * x];
        let depth = radius * radius * dot(self.direction, self.direction) - dot(across, across);
        let along = dot(to, self.direction);
        (depth >= 0.0 && along >= 0.0)
            .then(|| ((along - depth.sqrt()) / self.length).max(0.0) / scale)
    }

    /// Holds the part of the ray between two finite distances.
    pub fn bounds(&self, from: f64, to: f64) -> Bounds {
        let at =
            |axis: usize, far: f64| self.origin[axis] + self.direction[axis] / self.length * far;
        let min = from_fn(|axis| at(axis, from).min(at(axis, to)));
        let max = from_fn(|axis| at(axis, from).max(at(axis, to)));
        Bounds { min, max }.widened((magnitude(self.origin) + to) * SLACK)
    }

    /// The distances outside which the ray is certainly not in `bounds`.
    pub fn crossing(&self, bounds: Bounds) -> (f64, f64) {
        let size = magnitude(self.origin) + magnitude(bounds.min) + magnitude(bounds.max);
        let Bounds { min, max } = bounds.widened(size * SLACK);
        let (mut enters, mut leaves) = (0.0, f64::INFINITY);
        for axis in 0..3 {
            let pace = self.length / self.direction[axis];
            let [a, b] = [min, max].map(|side| (side[axis] - self.origin[axis]) * pace);
            if !a.is_nan() && !b.is_nan() {
                enters = a.min(b).max(enters);
                leaves = a.max(b).min(leaves);
            }
        }
        (enters, leaves)
    }
}
