use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::{ClassInstance, Function};
use napi_derive::napi;

use super::changes::subscription;
use super::definitions::scalar_named;
use super::executor::JsExecutor;
use super::kernel::JsKernel;
use super::state::{SharedState, State};
use super::store::JsStore;
use super::values::{Doubles, ReadonlyArray};
use crate::error::Result;
use crate::executor::{
    Batch, BoundKernel, Cause, Failure, Piece, Pool, Recipe, Recipes, Refusal, Timings, Turn, Value,
};
use crate::kernel::PassInfo;
use crate::query::QueryId;
use crate::schema::ComponentId;

#[napi(object, object_to_js = false)]
pub struct RecipePiece {
    pub words: ReadonlyArray<i32>,
    /// Of the value that follows those, if one does.
    pub scalar: Option<String>,
    pub length: Option<u32>,
    pub optional: Option<bool>,
}

#[napi(object, object_to_js = false)]
pub struct SiteRecipe {
    pub site: u32,
    /// The place of an accumulator, or else the operation of a record.
    pub accumulator: Option<u32>,
    pub op: Option<u32>,
    pub pieces: Option<ReadonlyArray<RecipePiece>>,
}

#[napi(object, object_to_js = false)]
pub struct BatchEntry<'env> {
    pub system: String,
    #[napi(ts_type = "Kernel")]
    pub kernel: ClassInstance<'env, JsKernel>,
    pub query: u32,
    pub picks_rows: bool,
    /// The subscription to its one parameter, if that is an event.
    pub events: Option<u32>,
    pub components: ReadonlyArray<u32>,
    /// For each of the kernel's uses, the number of its definition or its index.
    pub uses: ReadonlyArray<u32>,
    pub recipes: ReadonlyArray<SiteRecipe>,
    /// A field and a fold for each.
    pub accumulators: ReadonlyArray<u32>,
}

#[napi(object, object_from_js = false)]
pub struct KernelFailure {
    /// Its place in the batch.
    pub kernel: u32,
    pub entity: Option<f64>,
    /// Whether a JavaScript body would have had it thrown inside it.
    pub is_refusal: bool,
    pub code: String,
    pub message: String,
    /// In the place of those two: the words of a call that throws the error when it is made.
    pub call: Option<Vec<f64>>,
}

impl TryFrom<BatchEntry<'_>> for BoundKernel {
    type Error = crate::error::Error;

    fn try_from(entry: BatchEntry) -> Result<Self> {
        let accumulators = super::buffered::accumulators(&entry.accumulators)?;
        let mut recipes = Recipes { by_site: Vec::new(), accumulators };
        for SiteRecipe { site, accumulator, op, pieces } in entry.recipes {
            let pieces = pieces.unwrap_or_default().into_iter().map(|piece| {
                let (length, optional) =
                    (piece.length.unwrap_or(1) as usize, piece.optional == Some(true));
                let scalar = piece.scalar.as_deref().map(scalar_named).transpose()?;
                Ok(Piece {
                    words: piece.words.iter().map(|&word| word as u32).collect(),
                    value: scalar.map(|scalar| Value { scalar, length, optional }),
                })
            });
            let recipe = match accumulator {
                Some(place) => Recipe::Accumulate(place as usize),
                None => Recipe::Record {
                    op: op.unwrap_or(u32::MAX).try_into()?,
                    pieces: pieces.collect::<Result<_>>()?,
                },
            };
            let by_site = &mut recipes.by_site;
            by_site.resize_with(by_site.len().max(site as usize + 1), || None);
            by_site[site as usize] = Some(recipe);
        }
        Ok(Self {
            system: entry.system,
            kernel: entry.kernel.0.clone(),
            query: QueryId(entry.query),
            picks_rows: entry.picks_rows,
            events: entry
                .events
                .zip(entry.components.first())
                .map(|(id, &it)| subscription(it, id)),
            components: entry.components.into_iter().map(ComponentId).collect(),
            uses: entry.uses.0,
            recipes,
        })
    }
}

#[napi]
impl JsExecutor {
    #[napi(catch_unwind)]
    pub fn batch(
        &self,
        store: &JsStore,
        entries: ReadonlyArray<BatchEntry>,
    ) -> napi::Result<JsBatch> {
        let kernels = entries.into_iter().map(BoundKernel::try_from).collect::<Result<_>>()?;
        let batch = Rc::new(RefCell::new(Batch::new(kernels)));
        Ok(JsBatch { batch, state: store.state.clone(), pool: self.0.clone() })
    }
}

#[napi(js_name = "Batch")]
pub struct JsBatch {
    batch: Rc<RefCell<Batch>>,
    state: SharedState,
    pool: Arc<Pool>,
}

#[napi]
impl JsBatch {
    /// A bare function that runs the kernels, with the result of running them in their order.
    /// It returns 1 if any has failed, plus 2 if rows may have moved.
    #[napi(
        catch_unwind,
        ts_return_type = "(dt: number, tick: number, seed: number, moment: number, settled: number, leavesCalls: boolean) => number"
    )]
    pub fn runner<'env>(&self, env: &'env Env) -> napi::Result<Function<'env, (), u32>> {
        let (batch, state, pool) = (self.batch.clone(), self.state.clone(), self.pool.clone());
        let has_calls = batch.borrow().has_calls_or_events();
        env.create_function_from_closure("runKernels", move |call| {
            let pass = PassInfo { dt: call.get(0)?, tick: call.get(1)?, seed: call.get(2)? };
            let mut turn = Turn { pass, moment: 0.0, settled: 0, leaves_calls: false };
            if has_calls {
                (turn.moment, turn.settled) = (call.get(3)?, call.get::<f64>(4)? as u64);
                turn.leaves_calls = call.get(5)?;
            }
            let mut batch = batch.borrow_mut();
            state.drained(|State { store, queries, spatial, .. }| {
                let has_moved_rows = batch.run(store, queries, spatial, &pool, turn)?;
                Ok(u32::from(!batch.failures.is_empty()) | u32::from(has_moved_rows) << 1)
            })
        })
    }

    /// Times the next run, from now.
    #[napi(catch_unwind)]
    pub fn start_timing(&self) {
        self.batch.borrow_mut().timings = Some(Timings::from_now());
    }

    #[napi(catch_unwind, ts_return_type = "Float64Array")]
    pub fn take_timings(&self) -> Doubles {
        Doubles(self.batch.borrow_mut().timings.take().map_or_else(Vec::new, |it| it.words))
    }

    /// The events that a timed run sent: for each site, a kernel's place, that site and a count.
    #[napi(catch_unwind)]
    pub fn sent_events(&self) -> Vec<u32> {
        let batch = self.batch.borrow();
        let sent = batch.timings.iter().flat_map(|it| &it.sent);
        sent.flat_map(|(&(kernel, site), &count)| [kernel as u32, site as u32, count]).collect()
    }

    /// Those of the last run, in the kernels' order.
    #[napi(catch_unwind)]
    pub fn take_failures(&self) -> Vec<KernelFailure> {
        let describe = |Failure { kernel, entity, cause }| {
            let is_refusal = matches!(cause, Cause::Refused(_));
            let (code, message, call) = match cause {
                Cause::Own(error) | Cause::Refused(Refusal::Store(error)) => {
                    (error.code().into(), error.to_string(), None)
                }
                Cause::Refused(Refusal::Range(call)) => (String::new(), String::new(), Some(call)),
            };
            KernelFailure { kernel: kernel as u32, entity, is_refusal, code, message, call }
        };
        self.batch.borrow_mut().failures.drain(..).map(describe).collect()
    }

    /// The entity, or the event's ordinal, whose row recorded this one of the calls that were left.
    #[napi(catch_unwind)]
    pub fn caller_of(&self, call: u32) -> Option<f64> {
        self.batch.borrow().left.callers.get(call as usize).copied()
    }

    /// The calls that the last run left, even if it faulted: for each, its site and its arguments.
    #[napi(catch_unwind, ts_return_type = "Float64Array | null")]
    pub fn take_calls(&self) -> Option<Doubles> {
        let words = std::mem::take(&mut self.batch.borrow_mut().left.words);
        (!words.is_empty()).then_some(Doubles(words))
    }
}
