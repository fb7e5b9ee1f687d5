//! Rows that a kernel takes from a list.

use crate::store::entities::Handle;

/// Rows that need not be adjacent. All lists have one length.
pub trait Listed {
    /// The rows of an input's column.
    fn rows(&self, input: usize) -> &[u32];
    /// What stands for each row in faults and effects, and puts those in order.
    fn turns(&self) -> &[u32];
    fn turns_rise(&self) -> bool;
}

/// The rows of one table that have the same optional components.
#[derive(Default)]
pub struct Group {
    /// Among the query's rows, rising.
    pub turns: Vec<u32>,
    /// The rows in the table, then those of each argument that lies elsewhere, then those of `handles`.
    pub lists: Vec<Vec<u32>>,
    pub list_of_input: Vec<usize>,
    /// An entity that has died has its handle in no table, so they are copied.
    pub handles: Vec<Handle>,
}

impl Listed for Group {
    fn rows(&self, input: usize) -> &[u32] {
        &self.lists[self.list_of_input[input]]
    }

    fn turns(&self) -> &[u32] {
        &self.turns
    }

    fn turns_rise(&self) -> bool {
        true
    }
}
