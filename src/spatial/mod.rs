//! A grid over points that may have a radius. It is a copy: threads share it while the world changes.
//!
//! Distances are inclusive, and measured to a target's surface. Every result, and its order, follows
//! from the set of points alone. A query from a point that is not finite, or with a distance that is
//! negative or NaN, finds nothing.

mod axis;
mod ball;
mod forest;
mod geometry;
mod grid;
mod index;
mod layer;
mod order;
mod overlap;
mod places;
mod points;
mod ranked;
mod sorting;
#[cfg(test)]
mod tests;
mod tree;
mod vectors;

pub use ball::within_mask;
pub use forest::Forest;
pub use geometry::{Point, SQUARABLE, distance, is_within};
pub use grid::Grid;
pub use index::Index;
pub use places::{Balls, LANES, Places};
pub use points::Points;
pub use ranked::Hit;
