//! Telling JavaScript of the tables that a query has gained.

use napi_derive::napi;

use super::state::State;
use super::store::JsStore;
use super::values::ReadonlyArray;
use crate::query::QueryId;

#[napi]
impl JsStore {
    /// As `query_tables`, but only those numbered from `first` on, each after its place among all.
    #[napi(catch_unwind)]
    pub fn query_tables_from(
        &self,
        query: u32,
        first: u32,
        verdicts: ReadonlyArray<bool>,
    ) -> napi::Result<Vec<u32>> {
        self.state.with(|State { store, queries, .. }| {
            let tables = queries.get(QueryId(query))?.tables(store, &verdicts).iter().zip(0..);
            let new = tables.filter(|(id, _)| id.0 >= first);
            Ok(new.flat_map(|(id, place)| [place, id.0]).collect())
        })
    }
}
