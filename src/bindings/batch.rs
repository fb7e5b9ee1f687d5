use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::{ClassInstance, Function};
use napi_derive::napi;

use super::executor::JsExecutor;
use super::kernel::JsKernel;
use super::state::{SharedState, State};
use super::store::JsStore;
use super::values::{Doubles, ReadonlyArray};
use crate::executor::{Batch, BoundKernel, Failure, Pool};
use crate::kernel::PassInfo;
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

#[napi(object, object_from_js = false)]
pub struct KernelFailure {
    /// Its place in the batch.
    pub kernel: u32,
    pub entity: Option<f64>,
    pub code: String,
    pub message: String,
}

#[napi]
impl JsExecutor {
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
    /// It returns whether any has failed.
    #[napi(catch_unwind, ts_return_type = "(dt: number, tick: number, seed: number) => boolean")]
    pub fn runner<'env>(
        &self,
        env: &'env Env,
    ) -> napi::Result<Function<'env, (f64, f64, f64), bool>> {
        let (batch, state, pool) = (self.batch.clone(), self.state.clone(), self.pool.clone());
        env.create_function_from_closure("runKernels", move |call| {
            let pass = PassInfo { dt: call.get(0)?, tick: call.get(1)?, seed: call.get(2)? };
            state.drained(|State { store, queries, spatial, .. }| {
                batch.borrow_mut().run(store, queries, spatial, &pool, pass)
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

    /// Those of the last run, in the kernels' order.
    #[napi(catch_unwind)]
    pub fn take_failures(&self) -> Vec<KernelFailure> {
        let describe = |Failure { kernel, entity, error }| KernelFailure {
            kernel: kernel as u32,
            entity,
            code: error.code().into(),
            message: error.to_string(),
        };
        self.batch.borrow_mut().take_failures().into_iter().map(describe).collect()
    }

    /// The entity whose row recorded this one of the last run's effects.
    #[napi(catch_unwind)]
    pub fn caller_of(&self, effect: u32) -> Option<f64> {
        self.batch.borrow().caller_of(effect as usize)
    }

    /// What the last run recorded, even if it faulted: for each call, its site and its arguments.
    #[napi(catch_unwind, ts_return_type = "Float64Array | null")]
    pub fn take_effects(&self) -> Option<Doubles> {
        let words = self.batch.borrow_mut().take_effects();
        (!words.is_empty()).then_some(Doubles(words))
    }
}
