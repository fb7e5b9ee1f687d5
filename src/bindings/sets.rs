//! Lookups in sparse sets and relations. Entities that these are asked about are alive.

use napi::Env;
use napi::bindgen_prelude::Function;
use napi_derive::napi;

use super::buffers::SharedBlock;
use super::store::JsStore;
use super::values::{ArrayArgument, Doubles};
use crate::error::Error;
use crate::growth::Collect;
use crate::schema::ComponentId;
use crate::store::entities::Slots;
use crate::store::sets::Set;

impl JsStore {
    fn with_set<T>(&self, component: u32, ask: impl FnOnce(&Set, Slots) -> T) -> napi::Result<T> {
        self.state.reading(|state| {
            let set = state.store.sets().get(ComponentId(component));
            Ok(ask(set.ok_or(Error::Corrupt("an unknown set"))?, state.store.entities().slots()))
        })
    }
}

#[napi]
impl JsStore {
    #[napi(catch_unwind, ts_return_type = "ArrayBuffer")]
    pub fn index_buffer(&self, component: u32, by_target: bool) -> napi::Result<SharedBlock> {
        let block =
            self.with_set(component, |set, _| Some(set.index(by_target)?.block().into()))?;
        Ok(block.ok_or(Error::Corrupt("an unknown relation"))?)
    }

    /// A bare function that gives a pair's row, or -1.
    #[napi(
        catch_unwind,
        ts_return_type = "(relation: number, source: number, target: number) => number"
    )]
    pub fn pair_finder<'env>(
        &self,
        env: &'env Env,
    ) -> napi::Result<Function<'env, (u32, f64, f64), i32>> {
        let store = Self { state: self.state.clone() };
        env.create_function_from_closure("findPair", move |call| {
            let (relation, source, target) = (call.get(0)?, call.get(1)?, call.get(2)?);
            store.with_set(relation, |set, _| {
                set.find(source, Some(target)).map_or(-1, |row| row as i32)
            })
        })
    }

    #[napi(catch_unwind, ts_return_type = "Float64Array")]
    pub fn targets(&self, relation: u32, source: f64) -> napi::Result<Doubles> {
        self.with_set(relation, |set, _| Doubles(set.targets(source).listed()))
    }

    #[napi(catch_unwind)]
    pub fn has_more_pairs(&self, relation: u32, source: f64, than: u32) -> napi::Result<bool> {
        self.with_set(relation, |set, _| set.targets(source).nth(than as usize).is_some())
    }

    #[napi(catch_unwind, ts_return_type = "Float64Array")]
    pub fn sources(&self, relation: u32, target: f64) -> napi::Result<Doubles> {
        self.with_set(relation, |set, slots| Doubles(set.below(slots, target).listed()))
    }

    #[napi(catch_unwind, ts_return_type = "Float64Array")]
    pub fn reachable(&self, relation: u32, entity: f64, upwards: bool) -> napi::Result<Doubles> {
        self.with_set(relation, |set, slots| Doubles(set.reachable(slots, entity, upwards)))
    }

    #[napi(catch_unwind, ts_args_type = "relation: number, target: number, sources: Float64Array")]
    pub fn closing_cycle<'env>(
        &self,
        env: &'env Env,
        relation: u32,
        target: f64,
        sources: ArrayArgument<'env>,
    ) -> napi::Result<Option<f64>> {
        self.with_set(relation, |set, slots| set.closing_cycle(slots, sources.cells(env), target))
    }

    #[napi(catch_unwind, ts_args_type = "roots: Float64Array", ts_return_type = "Float64Array")]
    pub fn doomed<'env>(
        &self,
        env: &'env Env,
        roots: ArrayArgument<'env>,
    ) -> napi::Result<Doubles> {
        self.state.reading(|state| {
            Ok(Doubles(state.store.sets().doomed(state.store.entities().slots(), roots.cells(env))))
        })
    }
}
