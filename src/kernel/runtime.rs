//! Whether the JavaScript runtime that waits for a run is ending, as after `worker.terminate()`.
//! The runtime cannot interrupt machine code, and each of very many rows may use all its rounds.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

type Probe = Box<dyn Fn() -> bool>;

thread_local! {
    /// Only a runtime's own thread can ask it.
    static PROBE: RefCell<Option<Probe>> = const { RefCell::new(None) };
    static WATCH: RefCell<RuntimeWatch> = RefCell::default();
}

/// What a runtime's thread has found out, for the threads that work for it.
#[derive(Clone, Default)]
pub struct RuntimeWatch(Arc<AtomicBool>);

impl RuntimeWatch {
    pub fn of_this_thread() -> Self {
        WATCH.with_borrow(Self::clone)
    }

    /// This thread works for that runtime from here on.
    pub fn adopt(self) {
        WATCH.set(self);
    }
}

/// Sets the way to ask this thread's runtime whether it is ending.
pub fn watch_runtime(probe: Option<Probe>) {
    PROBE.set(probe);
    WATCH.take();
}

/// On the runtime's own thread, this also lets those that work for it know.
pub fn runtime_is_ending() -> bool {
    WATCH.with_borrow(|RuntimeWatch(is_ending)| {
        if PROBE.with_borrow(|probe| probe.as_ref().is_some_and(|probe| probe())) {
            is_ending.store(true, Relaxed);
        }
        is_ending.load(Relaxed)
    })
}
