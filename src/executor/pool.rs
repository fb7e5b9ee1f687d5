//! A rayon pool that helps the calling thread, which never waits for a sleeping thread to wake.
#![allow(unsafe_code)]

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::{Error, Result};
use crate::growth::admit;

pub const MAX_THREADS: usize = 256;
/// Rust's default stack of 2 MiB, and what the allocator sets aside for a new thread.
const THREAD_BYTES: usize = 2304 << 10;
const SPINS_BEFORE_YIELDING: u32 = 2000;

#[derive(Default)]
pub struct Counters {
    pub batches: AtomicU64,
    pub parallel_batches: AtomicU64,
    pub tasks: AtomicU64,
    pub pool_tasks: AtomicU64,
}

pub struct Pool {
    /// One thread fewer than `threads`, since the caller works too.
    helpers: Option<rayon::ThreadPool>,
    pub counters: Counters,
}

impl Pool {
    pub fn new(threads: usize) -> Result<Self> {
        // Threads would otherwise start until one failed, and leave V8 no memory.
        admit((threads - 1) * THREAD_BYTES)?;
        let builder = rayon::ThreadPoolBuilder::new()
            .num_threads(threads - 1)
            .thread_name(|index| format!("colonnade-{index}"));
        let helpers = (threads > 1).then(|| builder.build()).transpose();
        let helpers = helpers.map_err(|cause| {
            Error::Unsupported(format!(
                "could not start {threads} threads ({cause}): ask for fewer"
            ))
        })?;
        Ok(Self { helpers, counters: Counters::default() })
    }

    pub fn threads(&self) -> usize {
        1 + self.helpers.as_ref().map_or(0, rayon::ThreadPool::current_num_threads)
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
        if let Some(helpers) = &self.helpers {
            for _ in 1..threads {
                let job = job.clone();
                helpers.spawn(move || {
                    job.work(rayon::current_thread_index().map_or(0, |index| index + 1));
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
                std::thread::yield_now();
            }
        }
        self.counters.parallel_batches.fetch_add(1, Relaxed);
        self.counters.tasks.fetch_add(count.into(), Relaxed);
        self.counters.pool_tasks.fetch_add(u64::from(count) - own as u64, Relaxed);
        let panic = job.panic.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(payload) = panic {
            panic::resume_unwind(payload);
        }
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
