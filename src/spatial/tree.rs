//! A k-d tree, for where cells fail: it divides a crowd however dense, and points can leave it.

use std::array::from_fn;

use super::geometry::{Bounds, Point};
use super::points::Sphere;
use crate::growth::repeated;
use crate::store::entities::index_of;

const LEAF: usize = 8;
const ROOT: usize = 1;

/// What holds for all spheres below a node.
#[derive(Clone, Copy)]
pub struct Node {
    /// Of their centres.
    pub bounds: Bounds,
    pub max_radius: f64,
    /// Their lowest entity index, which settles ties.
    pub first: u32,
}

impl Node {
    pub const EMPTY: Self = Self {
        bounds: Bounds { min: [f64::INFINITY; 3], max: [f64::NEG_INFINITY; 3] },
        max_radius: 0.0,
        first: u32::MAX,
    };

    fn around(spheres: &[Sphere]) -> Self {
        let nodes = spheres.iter().filter(|it| is_there(it)).map(|it| Self {
            bounds: Bounds::at(it.position),
            max_radius: it.radius,
            first: index_of(it.entity) as u32,
        });
        nodes.fold(Self::EMPTY, Self::joined)
    }

    pub fn joined(self, other: Self) -> Self {
        let min: Point = from_fn(|axis| self.bounds.min[axis].min(other.bounds.min[axis]));
        let max: Point = from_fn(|axis| self.bounds.max[axis].max(other.bounds.max[axis]));
        let max_radius = self.max_radius.max(other.max_radius);
        Self { bounds: Bounds { min, max }, max_radius, first: self.first.min(other.first) }
    }

    fn is_empty(&self) -> bool {
        self.first == u32::MAX
    }
}

/// Steers a descent.
pub trait Visitor {
    type Rank: PartialOrd;
    /// Of two nodes, the lower is entered first. None passes a node over.
    fn rank(&self, node: &Node) -> Option<Self::Rank>;
    /// Asked when a node's turn has come.
    fn enters(&mut self, _rank: Self::Rank) -> bool {
        true
    }
    fn visit(&mut self, sphere: &Sphere);
}

#[derive(Default)]
pub struct Tree {
    /// Leaf by leaf. One that has left keeps its place, with NaN for its entity.
    spheres: Vec<Sphere>,
    /// The children of node `n` are `2n` and `2n + 1`, and the second half are the leaves.
    nodes: Vec<Node>,
    pub count: usize,
}

fn is_there(sphere: &Sphere) -> bool {
    !sphere.entity.is_nan()
}

impl Tree {
    /// Their positions are finite.
    pub fn new(mut spheres: Vec<Sphere>) -> Self {
        let leaves = spheres.len().div_ceil(LEAF).next_power_of_two();
        arrange(&mut spheres, leaves * LEAF);
        let nodes = repeated(Node::EMPTY, 2 * leaves);
        let mut tree = Self { count: spheres.len(), spheres, nodes };
        (ROOT..2 * leaves).rev().for_each(|node| tree.fit(node));
        tree
    }

    pub fn root(&self) -> Node {
        self.nodes.get(ROOT).copied().unwrap_or(Node::EMPTY)
    }

    /// Each with its place.
    pub fn spheres(&self) -> impl Iterator<Item = (usize, &Sphere)> {
        self.spheres.iter().enumerate().filter(|(_, it)| is_there(it))
    }

    pub fn remove(&mut self, place: usize) {
        self.spheres[place].entity = f64::NAN;
        self.count -= 1;
        let mut node = self.nodes.len() / 2 + place / LEAF;
        while node >= ROOT {
            self.fit(node);
            node /= 2;
        }
    }

    pub fn descend<V: Visitor>(&self, visitor: &mut V) {
        if self.count > 0 {
            self.enter(ROOT, self.rank(ROOT, visitor), visitor);
        }
    }

    fn rank<V: Visitor>(&self, node: usize, visitor: &V) -> Option<V::Rank> {
        Some(&self.nodes[node]).filter(|it| !it.is_empty()).and_then(|it| visitor.rank(it))
    }

    fn enter<V: Visitor>(&self, node: usize, rank: Option<V::Rank>, visitor: &mut V) {
        if !rank.is_some_and(|rank| visitor.enters(rank)) {
            return;
        }
        if let Some(leaf) = self.leaf(node) {
            return leaf.iter().filter(|it| is_there(it)).for_each(|it| visitor.visit(it));
        }
        let mut children = [2 * node, 2 * node + 1].map(|it| (it, self.rank(it, visitor)));
        if children[1].1 < children[0].1 {
            children.swap(0, 1);
        }
        for (child, rank) in children {
            self.enter(child, rank, visitor);
        }
    }

    fn leaf(&self, node: usize) -> Option<&[Sphere]> {
        let start = node.checked_sub(self.nodes.len() / 2)? * LEAF;
        let rest = self.spheres.get(start..).unwrap_or_default();
        Some(&rest[..rest.len().min(LEAF)])
    }

    fn fit(&mut self, node: usize) {
        self.nodes[node] = match self.leaf(node) {
            Some(leaf) => Node::around(leaf),
            None => self.nodes[2 * node].joined(self.nodes[2 * node + 1]),
        };
    }
}

/// Puts the spheres of a node with `room` places in the order of its leaves.
fn arrange(spheres: &mut [Sphere], room: usize) {
    let half = room / 2;
    if spheres.len() <= LEAF {
        return;
    }
    if spheres.len() <= half {
        return arrange(spheres, half);
    }
    let Bounds { min, max } = Node::around(spheres).bounds;
    let width = |axis: usize| max[axis] - min[axis];
    let axis =
        (1..3).fold(0, |widest, axis| if width(axis) > width(widest) { axis } else { widest });
    // Spheres at one point are divided by index, so that a tie is settled in one descent.
    spheres.select_nth_unstable_by(half, |a, b| {
        (a.position[axis].total_cmp(&b.position[axis]))
            .then_with(|| index_of(a.entity).cmp(&index_of(b.entity)))
    });
    let (low, high) = spheres.split_at_mut(half);
    arrange(low, half);
    arrange(high, half);
}
