//! Matching tables.

mod filter;

pub use filter::{Filter, Step};

use crate::error::{Error, Result};
use crate::store::{TableId, Tables};

#[derive(Clone, Copy)]
pub struct QueryId(pub u32);

struct Query {
    filter: Filter,
    /// In canonical order.
    matches: Vec<TableId>,
    /// How many tables have been tried, and under which numbering.
    tried: usize,
    numbering: u64,
}

#[derive(Default)]
pub struct Queries(Vec<Query>);

impl Queries {
    pub fn add(&mut self, filter: Filter) -> QueryId {
        self.0.push(Query { filter, matches: Vec::new(), tried: 0, numbering: 0 });
        QueryId(self.0.len() as u32 - 1)
    }

    /// The tables that a query selects, empty ones included. Each table is tried only once.
    pub fn matches(&mut self, id: QueryId, tables: &Tables) -> Result<&[TableId]> {
        let query = self.0.get_mut(id.0 as usize);
        let query = query.ok_or_else(|| Error::InvalidArgument("there is no such query".into()))?;
        if query.numbering != tables.numbering() {
            query.matches.clear();
            (query.tried, query.numbering) = (0, tables.numbering());
        }
        let (all, known, mut stack) = (tables.all(), query.matches.len(), Vec::new());
        let new = (query.tried..all.len()).filter(|&id| query.filter.matches(&all[id], &mut stack));
        query.matches.extend(new.map(|id| TableId(id as u32)));
        query.tried = all.len();
        if query.matches.len() > known {
            query.matches.sort_by(|a, b| all[a.index()].canonical_order(&all[b.index()]));
        }
        Ok(&query.matches)
    }
}
