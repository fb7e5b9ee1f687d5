use std::cell::RefCell;
use std::num::NonZero;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use napi::Env;
use napi::bindgen_prelude::{
    ClassInstance, Either3, Function, retain_current_module_for_unload_safety,
};
use napi_derive::napi;

use super::definitions::scalar_named;
use super::state::State;
use super::store::JsStore;
use crate::error::{Error, Result};
use crate::executor::{Batch, BoundKernel, Compiled, MAX_THREADS, Pool};
use crate::kernel::{self, Frame, Input, KernelSpec, Param, Precision, Use};
use crate::query::QueryId;
use crate::schema::ComponentId;

#[napi(object)]
pub struct KernelField {
    pub name: String,
    pub scalar: String,
}

#[napi(object)]
pub struct KernelParam {
    pub component: String,
    pub fields: Vec<KernelField>,
    pub writable: bool,
    pub optional: bool,
}

/// A string is a function's source. Without a value, `what` says what kernels cannot use.
#[napi(object)]
pub struct KernelUse {
    pub name: String,
    pub value: Option<Either3<f64, bool, String>>,
    pub what: String,
}

#[napi(object)]
pub struct KernelExplanation {
    pub vectorized: bool,
    pub lanes: u32,
    pub reason: Option<String>,
}

#[napi(js_name = "Kernel")]
pub struct JsKernel(Arc<Compiled>);

#[napi]
impl JsKernel {
    #[napi(constructor, catch_unwind)]
    pub fn new(
        source: String,
        params: Vec<KernelParam>,
        uses: Vec<KernelUse>,
        single: bool,
    ) -> napi::Result<Self> {
        retain_current_module_for_unload_safety();
        let params =
            params.into_iter().map(|KernelParam { component, fields, writable, optional }| {
                let fields = fields.into_iter().map(|it| Ok((it.name, scalar_named(&it.scalar)?)));
                Ok(Param { component, fields: fields.collect::<Result<_>>()?, writable, optional })
            });
        let uses = uses.into_iter().map(|it| {
            let value = match it.value {
                Some(Either3::A(number)) => Use::Number(number),
                Some(Either3::B(flag)) => Use::Bool(flag),
                Some(Either3::C(source)) => Use::Function(source),
                None => Use::Unsupported(it.what),
            };
            (it.name, value)
        });
        let precision = if single { Precision::F32 } else { Precision::Exact };
        let params = params.collect::<Result<_>>()?;
        let spec = KernelSpec { source, params, uses: uses.collect(), precision };
        let code =
            kernel::compile(&spec).map_err(|error| Error::KernelCompile(error.to_string()))?;
        Ok(Self(Arc::new(Compiled { code, params: spec.params })))
    }

    /// The parameter and the field of each column that it touches.
    #[napi(catch_unwind)]
    pub fn fields(&self) -> Vec<Vec<u32>> {
        let inputs = self.0.code.inputs().iter().filter_map(|input| match *input {
            Input::Field { param, field, .. } => Some(vec![param as u32, field as u32]),
            Input::Entities => None,
        });
        inputs.collect()
    }

    #[napi(catch_unwind)]
    pub fn can_fault(&self) -> bool {
        self.0.code.can_fault()
    }

    #[napi(catch_unwind)]
    pub fn explain(&self) -> KernelExplanation {
        let it = self.0.code.explain();
        KernelExplanation { vectorized: it.vectorized, lanes: it.lanes, reason: it.reason }
    }
}

#[napi(object, object_to_js = false)]
pub struct BatchEntry<'env> {
    pub system: String,
    #[napi(ts_type = "Kernel")]
    pub kernel: ClassInstance<'env, JsKernel>,
    pub query: u32,
    pub components: Vec<u32>,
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
pub struct JsExecutor(Arc<Pool>);

#[napi]
impl JsExecutor {
    /// Without `threads` it has one for each core. `shared` gives the process's own pool.
    #[napi(constructor, catch_unwind)]
    pub fn new(threads: Option<u32>, shared: bool) -> napi::Result<Self> {
        static SHARED: OnceLock<Result<Arc<Pool>>> = OnceLock::new();
        // A worker's exit would otherwise unload the code under the pool's threads.
        retain_current_module_for_unload_safety();
        let start = || {
            let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
            let threads = threads.map_or_else(cores, |threads| threads as usize);
            Pool::new(threads.clamp(1, MAX_THREADS)).map(Arc::new)
        };
        Ok(Self(if shared { SHARED.get_or_init(start).clone()? } else { start()? }))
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

    /// A bare function that runs the kernels, with the result of running them in this order.
    #[napi(catch_unwind, ts_return_type = "(dt: number, tick: number) => void")]
    pub fn batch<'env>(
        &self,
        env: &'env Env,
        store: &JsStore,
        entries: Vec<BatchEntry>,
        picks_rows: bool,
    ) -> napi::Result<Function<'env, (f64, f64), ()>> {
        let kernels = entries.into_iter().map(|entry| BoundKernel {
            system: entry.system,
            kernel: entry.kernel.0.clone(),
            query: QueryId(entry.query),
            components: entry.components.into_iter().map(ComponentId).collect(),
        });
        let batch = RefCell::new(Batch::new(kernels.collect()));
        let (state, pool) = (store.state.clone(), self.0.clone());
        env.create_function_from_closure("runKernels", move |call| {
            let frame = Frame { dt: call.get(0)?, tick: call.get(1)? };
            state.drained(|State { store, queries }| match picks_rows {
                true => batch.borrow_mut().run_picked(store, queries, &pool, frame),
                false => batch.borrow_mut().run(store, queries, &pool, frame),
            })
        })
    }
}
