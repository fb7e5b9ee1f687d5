//! A world's spatial indexes, by number.

use std::cell::Cell;

use napi::Env;
use napi::bindgen_prelude::Function;
use napi_derive::napi;

use super::state::State;
use super::store::JsStore;
use super::values::{ReadonlyArray, View};
use crate::error::{Error, Result};
use crate::growth::Grow;
use crate::query::QueryId;
use crate::schema::FieldId;
use crate::spatial::{Grid, Hit, Index};

/// Pairs grow with the square of a crowd, and each becomes a JavaScript array.
const MAX_PAIRS: usize = 1 << 22;

#[derive(Clone, Copy)]
pub enum Search {
    Within,
    Count,
    /// Each result of this and the next is a handle and a distance.
    Nearest,
    Raycast,
    InBox,
    Pairs,
}

pub(super) fn index(indexes: &mut [Index], id: u32) -> Result<&mut Index> {
    indexes.get_mut(id as usize).ok_or(Error::Corrupt("an unknown spatial index"))
}

#[napi]
impl JsStore {
    #[napi(catch_unwind)]
    pub fn add_spatial_index(
        &self,
        axes: ReadonlyArray<u32>,
        radius: Option<u32>,
        cell_size: f64,
    ) -> napi::Result<u32> {
        let axis = |at: usize| axes.get(at).copied();
        let fields = [axis(0), axis(1), axis(2), radius].map(|field| field.map(FieldId));
        if !(cell_size > 0.0 && cell_size.is_finite()) {
            return Err(
                Error::InvalidArgument("cellSize must be positive and finite".into()).into()
            );
        }
        self.state.with(|State { spatial, .. }| {
            spatial.push(Index::new(fields, cell_size));
            Ok(spatial.len() as u32 - 1)
        })
    }

    #[napi(catch_unwind)]
    pub fn capture_positions(&self, id: u32, query: u32, picks_rows: bool) -> napi::Result<()> {
        self.state.reading(|State { store, queries, spatial, .. }| {
            index(spatial, id)?.capture(store, queries, QueryId(query), picks_rows)
        })
    }

    /// Moves what was captured part of the way to where it is in another store.
    #[napi(catch_unwind)]
    pub fn blend_positions(
        &self,
        id: u32,
        later: &JsStore,
        fraction: f64,
        blends: (bool, bool, bool, bool),
    ) -> napi::Result<()> {
        later.state.drained(|later| {
            let blend = |state: &mut State| {
                Ok(index(&mut state.spatial, id)?.blend(&later.store, fraction, blends.into()))
            };
            self.state.with(blend).map_err(|_| Error::Disposed)?
        })
    }

    /// Makes the grid ready for kernels. Returns how often it has had to be built.
    #[napi(catch_unwind)]
    pub fn build_grid(&self, id: u32) -> napi::Result<f64> {
        self.state.reading(|State { spatial, .. }| {
            let index = index(spatial, id)?;
            index.build();
            Ok(index.builds as f64)
        })
    }

    /// A bare function that reads a request from an array, and returns the length of the answer. It
    /// writes the answer over the request, if there is room. `answer` says what a request holds.
    #[napi(catch_unwind, ts_return_type = "(id: number, exchange: Float64Array) => number")]
    pub fn searcher<'env>(&self, env: &'env Env) -> napi::Result<Function<'env, (), f64>> {
        let (state, spare) = (self.state.clone(), Cell::new(Vec::new()));
        env.create_function_from_closure("search", move |call| {
            let (id, exchange): (u32, View) = (call.get(0)?, call.get(1)?);
            state.reading(|State { spatial, .. }| {
                let (exchange, mut found) = (exchange.cells::<f64>(), spare.take());
                let request = exchange.first_chunk().ok_or(Error::Corrupt("a short request"))?;
                found.clear();
                let index = index(spatial, id)?;
                index.build();
                answer(index.grid(), request.each_ref().map(Cell::get), &mut found)?;
                let length = found.len();
                if length <= exchange.len() {
                    exchange.iter().zip(&found).for_each(|(cell, &value)| cell.set(value));
                    spare.set(found);
                }
                Ok(length as f64)
            })
        })
    }
}

/// `other` is a ray's direction or a box's far corner, and `limit` the most hits to rank.
fn answer(grid: &Grid, request: [f64; 10], found: &mut Vec<f64>) -> Result<()> {
    use Search::*;
    let [search, x, y, z, other @ .., distance, except, limit] = request;
    let search = [Within, Count, Nearest, Raycast, InBox, Pairs].get(search as usize).copied();
    let (point, except, limit) = ([x, y, z], Some(except), limit as usize);
    let flat = |hit: Hit| [hit.entity, hit.distance];
    match search.ok_or(Error::Corrupt("an unknown search"))? {
        Within => grid.within(point, distance, except, found),
        Count => found.push(grid.count(point, distance, except) as f64),
        Nearest if limit == 1 => {
            found.add_all(grid.nearest(point, distance, except).into_iter().flat_map(flat))
        }
        Nearest => found
            .add_all(grid.nearest_hits(point, distance, except, limit).into_iter().flat_map(flat)),
        Raycast if limit == 1 => {
            found.add_all(grid.raycast(point, other, distance, except).into_iter().flat_map(flat))
        }
        Raycast => found.add_all(
            grid.raycast_hits(point, other, distance, except, limit).into_iter().flat_map(flat),
        ),
        InBox => grid.in_box(point, other, except, found),
        Pairs => grid.pairs(distance, except, |first, second| {
            found.add_all([first, second]);
            if found.len() <= 2 * MAX_PAIRS {
                return Ok(());
            }
            let remedy = "ask for a shorter distance, or filter the index";
            Err(Error::InvalidArgument(format!("there are over {MAX_PAIRS} pairs: {remedy}")))
        })?,
    }
    Ok(())
}
