//! A world's spatial indexes, by number.

use std::cell::Cell;

use napi::Env;
use napi::bindgen_prelude::Function;
use napi_derive::napi;

use super::state::State;
use super::store::JsStore;
use super::values::{ArrayArgument, Output, ReadonlyArray};
use crate::error::{Error, Result};
use crate::growth::Grow;
use crate::query::QueryId;
use crate::schema::{ComponentId, FieldId};
use crate::spatial::{Forest, Grid, Hit, Index, Point};
use crate::store::entities::Handle;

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

    /// Writes the indexes of the entities that structural changes have touched since the last capture,
    /// and returns how many there are, even if they do not fit. It is -1 if a whole capture is called
    /// for, given that `more` have been written to.
    #[napi(catch_unwind, ts_args_type = "id: number, more: number, out: Float64Array")]
    pub fn touched_positions<'env>(
        &self,
        env: &'env Env,
        id: u32,
        more: u32,
        out: Output<'env>,
    ) -> napi::Result<i32> {
        self.state.reading(|State { store, spatial, .. }| {
            let Some(touched) = index(spatial, id)?.touched(store, more as usize) else {
                return Ok(-1);
            };
            out.cells::<f64>(env).iter().zip(touched).for_each(|(cell, &it)| cell.set(it.into()));
            Ok(touched.len() as i32)
        })
    }

    /// Captures only the first `count` of these entities. `Index::patch` says how they are given.
    #[napi(catch_unwind, ts_args_type = "id: number, entities: Float64Array, count: number")]
    pub fn patch_positions<'env>(
        &self,
        env: &'env Env,
        id: u32,
        entities: ArrayArgument<'env>,
        count: u32,
    ) -> napi::Result<()> {
        self.state.reading(|State { store, spatial, .. }| {
            let entities = entities.cells::<f64>(env).get(..count as usize);
            index(spatial, id)?.patch(store, entities.ok_or(Error::Corrupt("a short list"))?)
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
        child_of: u32,
        jumped: ReadonlyArray<f64>,
    ) -> napi::Result<()> {
        later.state.drained(|later| {
            let blend = |state: &mut State| {
                Ok(index(&mut state.spatial, id)?.blend(
                    [&state.store, &later.store],
                    fraction,
                    blends.into(),
                    (ComponentId(child_of), &jumped),
                ))
            };
            self.state.with(blend).map_err(|_| Error::Disposed)?
        })
    }

    /// Builds the grid. Returns how often it has had to be built.
    #[napi(catch_unwind)]
    pub fn build_grid(&self, id: u32) -> napi::Result<f64> {
        self.state.reading(|State { spatial, .. }| {
            let index = index(spatial, id)?;
            index.build();
            Ok(index.builds as f64)
        })
    }

    /// A bare function that reads a request from an array, and returns the length of the answer. It
    /// writes the answer over the request, if there is room. `Request` says what a request holds.
    #[napi(catch_unwind, ts_return_type = "(id: number, exchange: Float64Array) => number")]
    pub fn searcher<'env>(&self, env: &'env Env) -> napi::Result<Function<'env, (), f64>> {
        let (state, spare) = (self.state.clone(), Cell::new(Vec::new()));
        env.create_function_from_closure("search", move |call| {
            let (id, exchange): (u32, Output) = (call.get(0)?, call.get(1)?);
            let env = &*call.env;
            state.reading(|State { spatial, .. }| {
                let (exchange, mut found) = (exchange.cells::<f64>(env), spare.take());
                let request = exchange.first_chunk().ok_or(Error::Corrupt("a short request"))?;
                found.clear();
                let request = Request::parse(request.each_ref().map(Cell::get))?;
                request.answer(index(spatial, id)?, &mut found)?;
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

struct Request {
    search: Search,
    point: Point,
    /// A ray's direction or a box's far corner.
    other: Point,
    distance: f64,
    except: Option<Handle>,
    /// The most results to give.
    limit: usize,
}

fn list(hits: &[Hit], found: &mut Vec<f64>) {
    found.add_all(hits.iter().flat_map(|hit| [hit.entity, hit.distance]));
}

impl Request {
    fn parse([search, x, y, z, other @ .., distance, except, limit]: [f64; 10]) -> Result<Self> {
        use Search::*;
        let search = [Within, Count, Nearest, Raycast, InBox, Pairs].get(search as usize).copied();
        let search = search.ok_or(Error::Corrupt("an unknown search"))?;
        let (point, except, limit) = ([x, y, z], Some(except), limit as usize);
        Ok(Self { search, point, other, distance, except, limit })
    }

    fn answer(&self, index: &mut Index, found: &mut Vec<f64>) -> Result<()> {
        // Pairs go through every point anyway.
        if matches!(self.search, Search::Pairs) {
            index.build();
        } else if let Some(forest) = index.prepare_search() {
            self.ask_forest(forest, found);
            return Ok(());
        }
        self.ask_grid(index.grid(), found)
    }

    fn ask_forest(&self, forest: &mut Forest, found: &mut Vec<f64>) {
        use Search::*;
        let &Self { search, point, other, distance, except, limit } = self;
        match search {
            Within => {
                forest.within(point, distance, except, found);
                found.truncate(limit);
            }
            Count => found.push(forest.count(point, distance, except).min(limit) as f64),
            Nearest => list(&forest.nearest_hits(point, distance, except, limit), found),
            Raycast => list(&forest.raycast_hits(point, other, distance, except, limit), found),
            InBox => forest.in_box(point, other, except, found),
            Pairs => unreachable!("only the grid has pairs"),
        }
    }

    fn ask_grid(&self, grid: &Grid, found: &mut Vec<f64>) -> Result<()> {
        use Search::*;
        let &Self { search, point, other, distance, except, limit } = self;
        match search {
            Within => grid.within(point, distance, except, limit, found),
            Count => found.push(grid.count(point, distance, except, limit) as f64),
            Nearest if limit == 1 => list(grid.nearest(point, distance, except).as_slice(), found),
            Nearest => list(&grid.nearest_hits(point, distance, except, limit), found),
            Raycast if limit == 1 => {
                list(grid.raycast(point, other, distance, except).as_slice(), found)
            }
            Raycast => list(&grid.raycast_hits(point, other, distance, except, limit), found),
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
}
