use super::geometry::Point;
use crate::growth::Grow;
use crate::store::entities::Handle;

/// One of `Points`.
#[derive(Clone, Copy)]
pub struct Sphere {
    pub entity: Handle,
    pub position: Point,
    pub radius: f64,
}

/// Lists of one length, except that `z` is empty in 2D and `radius` where nothing has a size.
#[derive(Default)]
pub struct Points {
    pub entities: Vec<Handle>,
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    pub z: Vec<f64>,
    pub radius: Vec<f64>,
}

impl Points {
    pub fn clear(&mut self) {
        self.lists_mut().into_iter().for_each(Vec::clear);
    }

    pub(super) fn len(&self) -> usize {
        self.entities.len()
    }

    #[inline]
    pub(super) fn position(&self, at: usize) -> Point {
        [self.x[at], self.y[at], self.z.get(at).copied().unwrap_or(0.0)]
    }

    /// A radius that is negative or NaN counts as 0.
    #[inline]
    pub(super) fn radius(&self, at: usize) -> f64 {
        self.radius.get(at).map_or(0.0, |radius| radius.max(0.0))
    }

    pub(super) fn sphere(&self, at: usize) -> Sphere {
        Sphere { entity: self.entities[at], position: self.position(at), radius: self.radius(at) }
    }

    /// Whether a point here and one of `other` are equal bit for bit.
    pub(super) fn is_same_at(&self, at: usize, other: &Self, other_at: usize) -> bool {
        let bits = |list: &[f64], at: usize| list.get(at).map(|it| it.to_bits());
        self.lists().into_iter().zip(other.lists()).all(|(a, b)| bits(a, at) == bits(b, other_at))
    }

    pub(super) fn append(&mut self, source: &Points) {
        for (list, source) in self.lists_mut().into_iter().zip(source.lists()) {
            list.add_slice(source);
        }
    }

    pub(super) fn swap_remove(&mut self, at: usize) {
        for list in self.lists_mut().into_iter().filter(|list| !list.is_empty()) {
            list.swap_remove(at);
        }
    }

    /// Becomes the points of `source` at `places`, in that order.
    pub(super) fn gather(&mut self, source: &Points, places: &[u32]) {
        self.clear();
        for (list, source) in self.lists_mut().into_iter().zip(source.lists()) {
            if !source.is_empty() {
                list.add_all(places.iter().map(|&place| source[place as usize]));
            }
        }
    }

    /// Bit for bit, so that NaN equals itself.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        let bits = bytemuck::cast_slice::<f64, u64>;
        self.lists().into_iter().map(bits).eq(other.lists().map(bits))
    }

    /// Gives the lists that `source` has this length, and any values.
    pub(super) fn resize_like(&mut self, source: &Points, length: usize) {
        for (list, source) in self.lists_mut().into_iter().zip(source.lists()) {
            list.resize_to(if source.is_empty() { 0 } else { length }, 0.0);
        }
    }

    pub(super) fn lists(&self) -> [&[f64]; 5] {
        [&self.entities, &self.x, &self.y, &self.z, &self.radius]
    }

    pub(super) fn lists_mut(&mut self) -> [&mut Vec<f64>; 5] {
        [&mut self.entities, &mut self.x, &mut self.y, &mut self.z, &mut self.radius]
    }
}
