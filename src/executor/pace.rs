//! Whether to split a run among threads, and how finely.

use super::chain::Run;
use super::outcome::Outcome;
use super::pool::Pool;
use super::tasks::Prepared;
use crate::host::Instant;

/// Below this, waking the pool costs more than it saves.
const PARALLEL_FROM_NANOS: f64 = 20_000.0;
const TASK_NANOS: f64 = 3_000.0;
/// Each part of a chain calls all of its kernels, so with less work a call, splitting adds more than it shares.
const CALL_NANOS: f64 = 500.0;
const TASKS_PER_THREAD: f64 = 16.0;
/// Reading the clock would show in a small batch, so only some runs are timed.
const TIMED_EVERY: u32 = 16;

/// Learned from the clock, as the cost of a loop is unknown. It never affects a result.
pub struct Pace {
    nanos_per_work: f64,
    runs: u32,
}

impl Default for Pace {
    fn default() -> Self {
        Self { nanos_per_work: 0.1, runs: 0 }
    }
}

impl Pace {
    /// Returns whether it was split.
    pub fn run(
        &mut self,
        prepared: Prepared,
        pool: &Pool,
        run: Run,
        outcome: &mut Outcome,
    ) -> bool {
        let work = prepared.work() as f64;
        let nanos = work * self.nanos_per_work;
        let work_per_call = || (CALL_NANOS / self.nanos_per_work) as u64;
        let splits = nanos >= PARALLEL_FROM_NANOS && prepared.can_split(work_per_call());
        let threads = if splits { pool.threads() as f64 } else { 1.0 };
        let is_due = pool.threads() > 1 && self.runs.is_multiple_of(TIMED_EVERY);
        let started = (threads > 1.0 || is_due).then(Instant::now);
        self.runs = self.runs.wrapping_add(1);

        let tasks = (nanos / TASK_NANOS).min(threads * TASKS_PER_THREAD);
        if threads > 1.0 {
            prepared.run_on(pool, tasks as u64, work_per_call(), run, outcome);
        } else {
            prepared.run_here(run, outcome);
        }
        if let Some(started) = started.filter(|_| work > 0.0) {
            // Two threads' worth at most: with many, the wait for them would pass for work.
            let measured = started.elapsed().as_nanos() as f64 * threads.min(2.0) / work;
            // A slow run may be a preemption, so the estimate rises gradually and falls at once.
            self.nanos_per_work = measured.min(self.nanos_per_work * 4.0).max(1e-4);
        }
        threads > 1.0
    }
}
