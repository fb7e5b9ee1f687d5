use std::num::NonZero;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use napi_derive::napi;

use crate::executor::{MAX_THREADS, Pool};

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
        let start = || {
            let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
            let threads = threads.map_or_else(cores, |threads| threads as usize);
            Pool::new(threads.clamp(1, MAX_THREADS)).map(Arc::new)
        };
        if !shared {
            return Ok(Self(start()?));
        }
        // A failure is not kept, so that a later world can try again.
        let mut kept = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        let pool = kept.clone().map_or_else(start, Ok)?;
        Ok(Self(Arc::clone(kept.insert(pool))))
    }

    #[napi(catch_unwind)]
    pub fn stop_threads(&self) {
        self.0.stop_threads();
    }

    #[napi(catch_unwind)]
    pub fn close(&self) {
        self.0.close();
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
}
