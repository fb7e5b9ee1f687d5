//! Compiled kernels, kept for the process so that a new world compiles nothing.

use std::cell::Cell;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use hashbrown::HashMap;

use super::emit::Target;
use super::limits::MAX_CACHED_KERNELS;
use super::{CompileError, Kernel, KernelSpec};

static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(|| Mutex::new(Cache::new(MAX_CACHED_KERNELS)));

thread_local! {
    static LANE_LIMIT: Cell<Option<u32>> = const { Cell::new(None) };
}

/// For tests of the back ends that this CPU would not choose: limits the kernels that this thread
/// compiles from now on.
pub fn limit_lanes(lanes: Option<u32>) {
    LANE_LIMIT.set(lanes);
}

/// Compiles a kernel for this CPU, or finds it compiled.
pub fn compile(spec: &KernelSpec) -> Result<Arc<Kernel>, CompileError> {
    if let Some(lanes) = LANE_LIMIT.get() {
        return Kernel::build(spec, Target::limited_to(lanes)).map(Arc::new);
    }
    if let Some(kernel) = cache().get(spec) {
        return Ok(kernel);
    }
    // The lock is not held meanwhile, so one thread's large kernel does not stall the others.
    let kernel = Arc::new(Kernel::build(spec, Target::HOST)?);
    cache().insert(spec, &kernel);
    Ok(kernel)
}

fn cache() -> MutexGuard<'static, Cache> {
    CACHE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Drops the least recently used kernel when full.
pub(super) struct Cache {
    entries: HashMap<KernelSpec, Entry>,
    capacity: usize,
    clock: u64,
}

struct Entry {
    kernel: Arc<Kernel>,
    last_used: u64,
}

impl Cache {
    pub fn new(capacity: usize) -> Self {
        Self { entries: HashMap::new(), capacity, clock: 0 }
    }

    pub fn get(&mut self, spec: &KernelSpec) -> Option<Arc<Kernel>> {
        let entry = self.entries.get_mut(spec)?;
        self.clock += 1;
        entry.last_used = self.clock;
        Some(Arc::clone(&entry.kernel))
    }

    pub fn insert(&mut self, spec: &KernelSpec, kernel: &Arc<Kernel>) {
        self.clock += 1;
        let entry = Entry { kernel: Arc::clone(kernel), last_used: self.clock };
        self.entries.insert(spec.clone(), entry);
        if self.entries.len() > self.capacity {
            let oldest = self.entries.values().map(|entry| entry.last_used).min();
            self.entries.retain(|_, entry| Some(entry.last_used) != oldest);
        }
    }
}
