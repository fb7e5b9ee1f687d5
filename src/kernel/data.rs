//! The form of plain data in `uses`. Its numbers are given when the kernel runs.
//!
//! All values that one path leads to, such as every `weapons[i].damage`, share a `Shape`, and each is
//! known by its ordinal among them. An object's properties have the object's own ordinal.

use super::Constant;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// Which of the cases each value is.
    pub tags: Series,
    pub cases: Vec<Case>,
}

/// A `usize` that names a shape is its place in the list of all, whose first is the whole entry's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Case {
    Undefined,
    Null,
    Bool(Series),
    Number {
        values: Series,
        integers: bool,
    },
    Text(String),
    /// A template, by its place in `uses`.
    Used(usize),
    Array {
        /// The ordinal of each one's first element.
        starts: Series,
        lengths: Series,
        longest: usize,
        elements: usize,
    },
    Object(Vec<(String, usize)>),
    /// What it is. An error only if the kernel touches it.
    Unsupported(String),
}

/// A number for each ordinal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Series {
    Same(Constant),
    /// The ordinal times this.
    Multiples(usize),
    /// Among the entry's numbers, from here on.
    Stored(usize),
}
