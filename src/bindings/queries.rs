//! Making queries, and handing their tables and rows to JavaScript.

use napi::Env;
use napi::bindgen_prelude::Function;
use napi_derive::napi;

use super::changes::subscription;
use super::state::State;
use super::store::JsStore;
use super::values::{Output, ReadonlyArray};
use crate::query::{Argument, Definition, Filter, QueryId, Removals, Sorter};
use crate::schema::{ComponentId, FieldId};

#[napi(object)]
pub struct ArgumentDescription {
    pub component: u32,
    pub in_set: bool,
    pub target: Option<f64>,
    /// For the last value of a `removed` term, that term's subscription.
    pub removed: Option<u32>,
}

#[napi(object)]
pub struct RemovalDescription {
    pub component: u32,
    pub subscription: u32,
    pub optional: bool,
}

#[napi(object, object_to_js = false)]
pub struct QueryDescription {
    pub filter: ReadonlyArray<f64>,
    pub functions: u32,
    pub arguments: ReadonlyArray<ArgumentDescription>,
    pub removals: ReadonlyArray<RemovalDescription>,
    /// A field, and whether the order descends.
    pub sort: Option<(u32, bool)>,
    /// A relation, and the greatest depth.
    pub hierarchy: Option<(u32, u32)>,
}

#[napi]
impl JsStore {
    #[napi(catch_unwind)]
    pub fn add_query(&self, query: QueryDescription) -> napi::Result<u32> {
        let removals = query.removals.iter();
        let removals: Vec<_> =
            removals.map(|it| (subscription(it.component, it.subscription), it.optional)).collect();
        let arguments = query.arguments.iter().map(|it| match it.removed {
            Some(id) => Argument::Removed(subscription(it.component, id)),
            None if it.in_set => Argument::InSet(ComponentId(it.component), it.target),
            None => Argument::InTable(ComponentId(it.component)),
        });
        let definition = Definition {
            filter: Filter::parse(&query.filter)?,
            functions: query.functions as usize,
            arguments: arguments.collect(),
            removals: Removals::new(&removals),
            sorter: query.sort.map(|(field, descending)| Sorter::new(FieldId(field), descending)),
            hierarchy: query.hierarchy.map(|(relation, depth)| (ComponentId(relation), depth)),
        };
        self.state.with(|state| Ok(state.queries.add(definition).0))
    }

    #[napi(catch_unwind)]
    pub fn remove_query(&self, query: u32) -> napi::Result<()> {
        self.state.with(|state| {
            state.queries.remove(QueryId(query));
            Ok(())
        })
    }

    /// `verdicts` are what the query's `where` functions say about the tables that are new to it.
    #[napi(catch_unwind)]
    pub fn query_tables(
        &self,
        query: u32,
        verdicts: ReadonlyArray<bool>,
    ) -> napi::Result<Vec<u32>> {
        self.state.with(|State { store, queries, .. }| {
            Ok(queries
                .get(QueryId(query))?
                .tables(store, &verdicts)
                .iter()
                .map(|id| id.0)
                .collect())
        })
    }

    /// A bare function that brings a query's rows up to date. It returns their count, negated and less
    /// one if they are not those of the last `copyRows`.
    #[napi(catch_unwind, ts_return_type = "(query: number, consumes: boolean) => number")]
    pub fn selector<'env>(&self, env: &'env Env) -> napi::Result<Function<'env, (u32, bool), i32>> {
        let state = self.state.clone();
        env.create_function_from_closure("selectRows", move |call| {
            let (query, consumes) = (QueryId(call.get(0)?), call.get(1)?);
            state.with(|State { store, queries, .. }| {
                let selection = queries.select(query, store, consumes)?;
                let count = selection.rows().len() as i32;
                Ok(if selection.was_copied { count } else { !count })
            })
        })
    }

    /// Writes each row's handle, and its places: its table, its row there, and then the row or -1 of
    /// each argument that is kept elsewhere.
    #[napi(catch_unwind, ts_args_type = "query: number, handles: Float64Array, places: Int32Array")]
    pub fn copy_rows<'env>(
        &self,
        env: &'env Env,
        query: u32,
        handles: Output<'env>,
        places: Output<'env>,
    ) -> napi::Result<()> {
        self.state.with(|State { store, queries, .. }| {
            let selection = queries.get(QueryId(query))?;
            let elsewhere =
                selection.arguments().iter().filter(|it| !matches!(it, Argument::InTable(_)));
            let elsewhere: Vec<_> = elsewhere.copied().collect();
            let places = places.cells::<i32>(env).chunks_exact(2 + elsewhere.len());
            for ((row, handle), places) in
                selection.rows().iter().zip(handles.cells(env)).zip(places)
            {
                handle.set(row.entity);
                places[0].set(row.table.0 as i32);
                places[1].set(row.row as i32);
                for (&argument, place) in elsewhere.iter().zip(&places[2..]) {
                    place.set(selection.place(store, argument, row).map_or(-1, |it| it.1 as i32));
                }
            }
            selection.was_copied = true;
            Ok(())
        })
    }

    #[napi(catch_unwind)]
    pub fn views_computed(&self) -> napi::Result<f64> {
        self.state.with(|state| Ok(state.queries.computed as f64))
    }
}
