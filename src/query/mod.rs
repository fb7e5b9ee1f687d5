//! Matching tables, and picking and sorting rows.

mod filter;
mod hierarchy;
mod removals;
mod rows;
mod selection;
mod sort;
mod tables;
mod targets;

pub use filter::{Filter, FilterOp, Test};
use hashbrown::HashMap;
pub use removals::Removals;
pub use rows::Row;
pub use selection::{Argument, Definition, Selection};
pub use sort::Sorter;

use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct QueryId(pub u32);

#[derive(Default)]
pub struct Queries {
    selections: HashMap<QueryId, Selection>,
    next_id: u32,
    /// How often a query's rows had to be picked or put in order.
    pub computed: u64,
}

impl Queries {
    pub fn add(&mut self, definition: Definition) -> QueryId {
        // A number is not given again soon, so JavaScript can tell a replaced query by it.
        self.next_id = self.next_id.wrapping_add(1);
        while self.selections.contains_key(&QueryId(self.next_id)) {
            self.next_id = self.next_id.wrapping_add(1);
        }
        self.selections.insert(QueryId(self.next_id), Selection::new(definition));
        QueryId(self.next_id)
    }

    pub fn remove(&mut self, id: QueryId) {
        self.selections.remove(&id);
    }

    pub fn get(&mut self, id: QueryId) -> Result<&mut Selection> {
        self.selections
            .get_mut(&id)
            .ok_or_else(|| Error::InvalidArgument("there is no such query".into()))
    }

    pub fn select(
        &mut self,
        id: QueryId,
        store: &mut crate::store::Store,
        consumes: bool,
    ) -> Result<&Selection> {
        self.computed += u64::from(self.get(id)?.select(store, consumes)?);
        Ok(self.get(id)?)
    }
}
