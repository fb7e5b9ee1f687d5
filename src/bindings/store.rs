//! The class of a world's store: its shared buffers, and changes to many entities.

use napi::Env;
use napi::bindgen_prelude::Function;
use napi_derive::napi;

use super::buffers::SharedBlock;
use super::state::SharedState;
use super::values::{ArrayArgument, Doubles, Output};

use crate::schema::FieldId;
use crate::store::record::Op;
use crate::store::{Limits, Store};

#[napi(js_name = "Store")]
pub struct JsStore {
    pub(super) state: SharedState,
}

#[napi]
impl JsStore {
    #[napi(constructor, catch_unwind)]
    pub fn new(max_entities: u32, max_bytes: f64, retention: u32) -> napi::Result<Self> {
        let limits = Limits {
            entities: max_entities as usize,
            bytes: max_bytes as usize,
            retention: retention as usize,
        };
        Ok(Self { state: SharedState::new(Store::new(limits)?) })
    }

    #[napi(catch_unwind, ts_return_type = "ArrayBuffer")]
    pub fn header_buffer(&self) -> napi::Result<SharedBlock> {
        self.state.with(|state| Ok(state.store.header().block().into()))
    }

    #[napi(catch_unwind, ts_return_type = "ArrayBuffer")]
    pub fn counts_buffer(&self) -> napi::Result<SharedBlock> {
        self.state.with(|state| Ok(state.store.tables().counts().into()))
    }

    #[napi(catch_unwind, ts_return_type = "ArrayBuffer")]
    pub fn entities_buffer(&self) -> napi::Result<SharedBlock> {
        self.state.with(|state| Ok(state.store.entities().block().into()))
    }

    #[napi(catch_unwind, ts_return_type = "ArrayBuffer")]
    pub fn resize_journal(&self, words: u32) -> napi::Result<SharedBlock> {
        self.state.with(|state| {
            state.store.resize_journal(words as usize)?;
            Ok(state.store.journal().into())
        })
    }

    /// A bare function, because calling one costs a fraction of calling a method.
    #[napi(catch_unwind, ts_return_type = "() => void")]
    pub fn drainer<'env>(&self, env: &'env Env) -> napi::Result<Function<'env, (), ()>> {
        let state = self.state.clone();
        env.create_function_from_closure("drain", move |_| state.with(|state| state.store.drain()))
    }

    #[napi(catch_unwind)]
    pub fn reserve_entities(&self, count: u32) -> napi::Result<()> {
        self.state.with(|state| state.store.reserve_entities(count as usize))
    }

    #[napi(catch_unwind, ts_args_type = "items: Int32Array, out: Float64Array")]
    pub fn spawn_many<'env>(
        &self,
        env: &'env Env,
        items: ArrayArgument<'env>,
        out: Output<'env>,
    ) -> napi::Result<()> {
        self.state.with(|state| state.store.spawn_many(items.cells(env), out.cells(env)))
    }

    #[napi(catch_unwind, ts_args_type = "op: number, items: Int32Array, entities: Float64Array")]
    pub fn change_many<'env>(
        &self,
        env: &'env Env,
        op: u32,
        items: ArrayArgument<'env>,
        entities: ArrayArgument<'env>,
    ) -> napi::Result<()> {
        self.state.with(|state| {
            state.store.change_many(Op::try_from(op)?, items.cells(env), entities.cells(env))
        })
    }

    #[napi(
        catch_unwind,
        ts_args_type = "field: number, entities: Float64Array, out: ArrayBufferView"
    )]
    pub fn gather<'env>(
        &self,
        env: &'env Env,
        field: u32,
        entities: ArrayArgument<'env>,
        out: Output<'env>,
    ) -> napi::Result<()> {
        self.state
            .with(|state| state.store.gather(FieldId(field), entities.cells(env), out.bytes(env)))
    }

    #[napi(
        catch_unwind,
        ts_args_type = "field: number, entities: Float64Array, values: ArrayBufferView"
    )]
    pub fn scatter<'env>(
        &self,
        env: &'env Env,
        field: u32,
        entities: ArrayArgument<'env>,
        values: ArrayArgument<'env>,
    ) -> napi::Result<()> {
        self.state.with(|state| {
            state.store.scatter(FieldId(field), entities.cells(env), values.bytes(env))
        })
    }

    #[napi(catch_unwind, ts_args_type = "op: number, items: Int32Array, entities: Float64Array")]
    pub fn reserve_many<'env>(
        &self,
        env: &'env Env,
        op: u32,
        items: ArrayArgument<'env>,
        entities: ArrayArgument<'env>,
    ) -> napi::Result<()> {
        self.state.with(|state| {
            state.store.reserve_many(Op::try_from(op)?, items.cells(env), entities.cells(env))
        })
    }

    #[napi(catch_unwind, ts_args_type = "out: Float64Array")]
    pub fn list_alive<'env>(&self, env: &'env Env, out: Output<'env>) -> napi::Result<()> {
        self.state.with(|state| state.store.list_alive(out.cells(env)))
    }

    #[napi(catch_unwind, ts_return_type = "Float64Array")]
    pub fn backrefs(&self, field: u32, target: f64) -> napi::Result<Doubles> {
        self.state.reading(|state| state.store.backrefs(FieldId(field), target).map(Doubles))
    }

    #[napi(catch_unwind)]
    pub fn clear_dead_references(&self) -> napi::Result<()> {
        self.state.with(|state| state.store.clear_dead_references(|_| true))
    }

    #[napi(catch_unwind)]
    pub fn trim_slots(&self) -> napi::Result<()> {
        self.state.drained(|state| {
            state.store.entities().trim(state.store.header());
            Ok(())
        })
    }

    #[napi(catch_unwind)]
    pub fn compact(&self) -> napi::Result<()> {
        self.state.with(|state| state.store.compact())
    }

    #[napi(catch_unwind)]
    pub fn used_bytes(&self) -> napi::Result<f64> {
        self.state.drained(|state| Ok(state.store.bytes() as f64))
    }

    #[napi(catch_unwind)]
    pub fn check_invariants(&self) -> napi::Result<()> {
        self.state.reading(|state| {
            state.store.check_invariants();
            Ok(())
        })
    }

    #[napi(catch_unwind)]
    pub fn dispose(&self) {
        self.state.dispose();
    }
}
