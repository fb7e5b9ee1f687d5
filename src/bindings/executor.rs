use std::cell::RefCell;
use std::num::NonZero;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use napi::Env;
use napi::bindgen_prelude::{ClassInstance, Function, retain_current_module_for_unload_safety};
use napi_derive::napi;

use super::kernel::JsKernel;
use super::state::{SharedState, State};
use super::store::JsStore;
use super::values::{Doubles, ReadonlyArray};
use crate::executor::{Batch, BoundKernel, MAX_THREADS, Pool};
use crate::kernel::Frame;
use crate::query::QueryId;
use crate::schema::ComponentId;

#[napi(object, object_to_js = false)]
pub struct BatchEntry<'env> {
    pub system: String,
    #[napi(ts_type = "Kernel")]
    pub kernel: ClassInstance<'env, JsKernel>,
    pub query: u32,
    pub components: ReadonlyArray<u32>,
    /// For each of the kernel's uses, the number of its definition or its index.
    pub uses: ReadonlyArray<u32>,
}

#[napi(object)]
pub struct ExecutorStats {
    pub threads: u32,
    pub batches: f64,
    pub parallel_batches: f64,
    pub tasks: f64,
    pub pool_tasks: f64,
}

#[napi(js_name = "Executor")]
pub struct JsExecutor(pub(super) Arc<Pool>);

#[napi]
impl JsExecutor {
    /// Without `threads` it has one for each core. `shared` gives the process's own pool.
    #[napi(constructor, catch_unwind)]
    pub fn new(threads: Option<u32>, shared: bool) -> napi::Result<Self> {
        static SHARED: Mutex<Option<Arc<Pool>>> = Mutex::new(None);
        // A worker's exit would otherwise unload the code under the pool's threads.
        retain_current_module_for_unload_safety();
        let start = || {
            let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
            let threads = threads.map_or_else(cores, |threads| threads as usize);
            Pool::new(threads.clamp(1, MAX_THREADS)).map(Arc::new)
        };
        if !shared {
            return Ok(Self(start()?));
        }
        // A refusal is not kept, so that a later world can try again.
        let mut kept = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        let pool = kept.clone().map_or_else(start, Ok)?;
        Ok(Self(Arc::clone(kept.insert(pool))))
    }

    #[napi(getter, catch_unwind)]
    pub fn threads(&self) -> u32 {
        self.0.threads() as u32
    }

    #[napi(catch_unwind)]
    pub fn stats(&self) -> ExecutorStats {
        let read = |counter: &AtomicU64| counter.load(Ordering::Relaxed) as f64;
        let counters = &self.0.counters;
        ExecutorStats {
            threads: self.threads(),
            batches: read(&counters.batches),
            parallel_batches: read(&counters.parallel_batches),
            tasks: read(&counters.tasks),
            pool_tasks: read(&counters.pool_tasks),
        }
    }

    #[napi(catch_unwind)]
    pub fn batch(
        &self,
        store: &JsStore,
        entries: ReadonlyArray<BatchEntry>,
        picks_rows: bool,
    ) -> JsBatch {
        let kernels = entries.into_iter().map(|entry| BoundKernel {
            system: entry.system,
            kernel: entry.kernel.0.clone(),
            query: QueryId(entry.query),
            components: entry.components.into_iter().map(ComponentId).collect(),
            uses: entry.uses.0,
        });
        let batch = Rc::new(RefCell::new(Batch::new(kernels.collect(), picks_rows)));
        JsBatch { batch, state: store.state.clone(), pool: self.0.clone() }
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
    #[napi(catch_unwind, ts_return_type = "(dt: number, tick: number, seed: number) => void")]
    pub fn runner<'env>(
        &self,
        env: &'env Env,
    ) -> napi::Result<Function<'env, (f64, f64, f64), ()>> {
        let (batch, state, pool) = (self.batch.clone(), self.state.clone(), self.pool.clone());
        env.create_function_from_closure("runKernels", move |call| {
            let frame = Frame { dt: call.get(0)?, tick: call.get(1)?, seed: call.get(2)? };
            state.drained(|State { store, queries, spatial, .. }| {
                batch.borrow_mut().run(store, queries, spatial, &pool, frame)
            })
        })
    }

    /// Times the next run, from now.
    #[napi(catch_unwind)]
    pub fn start_timing(&self) {
        self.batch.borrow_mut().start_timing();
    }

    #[napi(catch_unwind, ts_return_type = "Float64Array")]
    pub fn take_timings(&self) -> Doubles {
        Doubles(self.batch.borrow_mut().take_timings())
    }

    /// What the last run recorded, even if it faulted: for each call, its site and its arguments.
    #[napi(catch_unwind, ts_return_type = "Float64Array | null")]
    pub fn take_effects(&self) -> Option<Doubles> {
        let words = self.batch.borrow_mut().take_effects();
        (!words.is_empty()).then_some(Doubles(words))
    }
}
