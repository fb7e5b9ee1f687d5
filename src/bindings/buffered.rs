//! What a system puts off until its end: structural changes, and values to accumulate.

use std::cell::Cell;

use napi::Env;
use napi::bindgen_prelude::Function;
use napi_derive::napi;

use super::store::JsStore;
use super::values::{ArrayArgument, Doubles, ReadonlyArray};
use crate::error::{Error, Result};
use crate::schema::FieldId;
use crate::store::accumulate::Accumulator;

/// From a field and a fold for each.
pub fn accumulators(numbers: &[u32]) -> Result<Vec<Accumulator>> {
    let pairs = numbers.as_chunks().0.iter();
    pairs
        .map(|&[field, fold]| Ok(Accumulator { field: FieldId(field), fold: fold.try_into()? }))
        .collect()
}

#[napi]
impl JsStore {
    /// A bare function that applies so many words of buffered records.
    #[napi(catch_unwind, ts_return_type = "(words: Int32Array, length: number) => void")]
    pub fn buffered_applier<'env>(&self, env: &'env Env) -> napi::Result<Function<'env, (), ()>> {
        let state = self.state.clone();
        env.create_function_from_closure("applyBuffered", move |call| {
            let (words, length): (ArrayArgument, u32) = (call.get(0)?, call.get(1)?);
            let words = words.cells::<u32>(call.env).get(..length as usize);
            state.with(|it| it.store.apply_buffered(words.ok_or(Error::Corrupt("a short list"))?))
        })
    }

    /// From now until they are taken, lists the entities that buffered changes despawn.
    #[napi(catch_unwind)]
    pub fn list_despawned(&self) -> napi::Result<()> {
        self.state.with(|state| {
            state.store.buffered().despawned = Some(Vec::new());
            Ok(())
        })
    }

    #[napi(catch_unwind, ts_return_type = "Float64Array | null")]
    pub fn take_despawned(&self) -> napi::Result<Option<Doubles>> {
        self.state.with(|it| {
            Ok(it.store.buffered().despawned.take().filter(|it| !it.is_empty()).map(Doubles))
        })
    }

    /// Each of the `count` values is an accumulator's place, an entity and a number.
    #[napi(
        catch_unwind,
        ts_args_type = "accumulators: readonly number[], values: Float64Array, count: number"
    )]
    pub fn accumulate<'env>(
        &self,
        env: &'env Env,
        fields_and_folds: ReadonlyArray<u32>,
        values: ArrayArgument<'env>,
        count: u32,
    ) -> napi::Result<()> {
        let values = values.cells::<f64>(env).as_chunks().0.iter().take(count as usize);
        let values =
            values.map(|it: &[Cell<f64>; 3]| (it[0].get() as usize, it[1].get(), it[2].get()));
        self.state
            .drained(|state| state.store.accumulate(&accumulators(&fields_and_folds)?, values))
    }
}
