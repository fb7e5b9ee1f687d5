//! A rayon pool that helps the calling thread, which never waits for a sleeping thread to wake.
#![allow(unsafe_code)]

#[cfg_attr(target_family = "wasm", path = "pool/no_threads.rs")]
mod threads;

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::Result;
use crate::kernel::{RuntimeWatch, runtime_is_ending};
use crate::workers::Workers;
use threads::Threads;
pub use threads::this_thread;

pub const MAX_THREADS: usize = 256;
const SPINS_BEFORE_YIELDING: u32 = 2000;

#[derive(Default)]
pub struct Counters {
    pub batches: AtomicU64,
    pub parallel_batches: AtomicU64,
    pub tasks: AtomicU64,
    pub pool_tasks: AtomicU64,
}

pub struct Pool {
    threads: AtomicUsize,
    /// One thread fewer than `threads`, since the caller works too.
    helpers: Threads,
    pub counters: Counters,
}

impl Pool {
    /// Fails if the system refuses that many threads. They start in earnest when there is work.
    pub fn new(threads: usize) -> Result<Self> {
        let helpers = Threads::new(threads - 1)?;
        Ok(Self { threads: threads.into(), helpers, counters: Counters::default() })
    }

    pub fn threads(&self) -> usize {
        self.threads.load(Relaxed)
    }

    /// Ends the threads, until there is work again.
    pub fn stop_threads(&self) {
        self.helpers.stop();
    }

    /// Ends them for good. Callers then work alone.
    pub fn close(&self) {
        self.threads.store(1, Relaxed);
        self.stop_threads();
    }

    /// Calls `task` once with each number below `count`, and returns when all calls have.
    /// A thread starts on the same share of the numbers each time, which keeps its cache warm.
    pub fn run(&self, count: u32, task: &(dyn Fn(usize) + Sync)) {
        let threads = self.threads().min(count as usize) as u64;
        let bound = |share: u64| share * u64::from(count) / threads;
        let job = Arc::new(Job {
            // SAFETY: only the lifetime changes. `Job::work` calls the task only for a number that
            // it has claimed, and this function does not return, not even by a panic, before every
            // number has been claimed and finished.
            task: unsafe { std::mem::transmute::<&(dyn Fn(usize) + Sync), Task>(task) },
            shares: (0..threads).map(|it| Share::new(bound(it), bound(it + 1))).collect(),
            finished: AtomicUsize::new(0),
            panic: Mutex::new(None),
        });
        if let Some(helpers) = (threads > 1).then(|| self.helpers.running()).flatten() {
            for _ in 1..threads {
                let (job, watch) = (job.clone(), RuntimeWatch::of_this_thread());
                helpers.spawn(move || {
                    watch.adopt();
                    job.work(this_thread());
                });
            }
        }
        let own = job.work(0);
        let mut spins = 0;
        while job.finished.load(Acquire) < count as usize {
            if spins < SPINS_BEFORE_YIELDING {
                spins += 1;
                std::hint::spin_loop();
            } else {
                // The others learn of that only through this thread.
                runtime_is_ending();
                std::thread::yield_now();
            }
        }
        self.counters.tasks.fetch_add(count.into(), Relaxed);
        self.counters.pool_tasks.fetch_add(u64::from(count) - own as u64, Relaxed);
        let panic = job.panic.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(payload) = panic {
            panic::resume_unwind(payload);
        }
    }
}

impl Workers for Pool {
    fn threads(&self) -> usize {
        Pool::threads(self)
    }

    fn run(&self, count: u32, task: &(dyn Fn(usize) + Sync)) {
        Pool::run(self, count, task);
    }
}

type Task = *const (dyn Fn(usize) + Sync);

struct Job {
    task: Task,
    shares: Box<[Share]>,
    finished: AtomicUsize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

// SAFETY: the task is `Sync`, and the other fields are thread-safe by themselves.
unsafe impl Send for Job {}
// SAFETY: as for `Send`.
unsafe impl Sync for Job {}

impl Job {
    /// Works through its own share from the front, then the others' from the back.
    fn work(&self, thread: usize) -> usize {
        let mut done = 0;
        for turn in 0..self.shares.len() {
            let share = &self.shares[(thread + turn) % self.shares.len()];
            while let Some(number) = share.claim(turn == 0) {
                // SAFETY: `number` is claimed and not yet counted as finished, so `Pool::run`, which
                // borrows the task, has not returned.
                let task = unsafe { &*self.task };
                if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| task(number))) {
                    *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(payload);
                }
                done += 1;
            }
        }
        self.finished.fetch_add(done, Release);
        done
    }
}

/// The unclaimed numbers `front..back`, in one word and on a cache line of their own.
#[repr(align(128))]
struct Share(AtomicU64);

impl Share {
    fn new(front: u64, back: u64) -> Self {
        Self(AtomicU64::new(back << 32 | front))
    }

    fn claim(&self, from_front: bool) -> Option<usize> {
        let split = |word: u64| (word as u32, (word >> 32) as u32);
        let claimed = self.0.fetch_update(Relaxed, Relaxed, |word| {
            let (front, back) = split(word);
            (front < back).then(|| if from_front { word + 1 } else { word - (1 << 32) })
        });
        let (front, back) = split(claimed.ok()?);
        Some(if from_front { front } else { back - 1 } as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_task_runs_once() {
        for threads in [1, 2, 5] {
            let pool = Pool::new(threads).unwrap();
            for count in [0, 1, 2, 7, 1000] {
                let runs: Vec<_> = (0..count).map(|_| AtomicUsize::new(0)).collect();
                pool.run(count, &|number| {
                    runs[number].fetch_add(1, Relaxed);
                });
                assert!(runs.iter().all(|it| it.load(Relaxed) == 1));
            }
        }
    }

    #[test]
    fn a_panic_reaches_the_caller_after_the_other_tasks() {
        let (pool, done) = (Pool::new(3).unwrap(), AtomicUsize::new(0));
        let task = |number| {
            assert_ne!(number, 90);
            done.fetch_add(1, Relaxed);
        };
        assert!(panic::catch_unwind(AssertUnwindSafe(|| pool.run(100, &task))).is_err());
        assert_eq!(done.load(Relaxed), 99);
    }
}
