//! A run of consecutive kernel systems, and the choice of where to run it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::copies::{copy_back, copy_in};
use super::lane::{Plan, Prepared, RowFault};
use super::pool::Pool;
use crate::error::{Error, Result};
use crate::kernel::{Frame, Kernel, Param};
use crate::query::{Queries, QueryId};
use crate::schema::ComponentId;
use crate::store::Store;
use crate::store::entities::Handle;

/// Below this, waking the pool costs more than it saves.
const PARALLEL_FROM_NANOS: f64 = 20_000.0;
const TASK_NANOS: f64 = 3_000.0;
const TASKS_PER_THREAD: f64 = 16.0;
/// Reading the clock would show in a small batch, so only some runs are timed.
const TIMED_EVERY: u32 = 16;

/// Machine code, with the parameters that it was compiled for.
pub struct Compiled {
    pub code: Arc<Kernel>,
    pub params: Vec<Param>,
}

pub struct BoundKernel {
    pub system: String,
    pub kernel: Arc<Compiled>,
    pub query: QueryId,
    /// One for each parameter.
    pub components: Vec<ComponentId>,
}

pub struct Batch {
    kernels: Vec<BoundKernel>,
    plan: Plan,
    pace: Pace,
}

impl Batch {
    pub fn new(kernels: Vec<BoundKernel>) -> Self {
        Self { kernels, plan: Plan::default(), pace: Pace { nanos_per_work: 0.1, runs: 0 } }
    }

    /// Runs the kernels in place, over whole tables.
    pub fn run(
        &mut self,
        store: &Store,
        queries: &mut Queries,
        pool: &Pool,
        frame: Frame,
    ) -> Result<()> {
        let faults = self.pace.run(self.plan.prepare(&self.kernels, store, queries)?, pool, frame);
        let first = faults.into_iter().min_by_key(|it| (it.order, it.fault.row));
        first.map_or(Ok(()), |it| {
            let entity = store.tables().all()[it.origin].handles()[it.fault.row].get();
            Err(self.fault_error(it, entity))
        })
    }

    /// Runs the only kernel over the rows that its query picks.
    pub fn run_picked(
        &mut self,
        store: &mut Store,
        queries: &mut Queries,
        pool: &Pool,
        frame: Frame,
    ) -> Result<()> {
        let [bound] = &self.kernels[..] else {
            return Err(Error::InvalidArgument("a kernel over picked rows runs alone".into()));
        };
        let view = queries.select(bound.query, store, true)?;
        let groups = copy_in(bound, view, store)?;
        let faults = self.pace.run(self.plan.prepare_copies(bound, &groups)?, pool, frame);
        copy_back(bound, view, store, &groups);
        let place = |it: &RowFault| groups[it.origin].places[it.fault.row] as usize;
        faults.into_iter().min_by_key(place).map_or(Ok(()), |it| {
            let entity = view.rows()[place(&it)].entity;
            Err(self.fault_error(it, entity))
        })
    }

    fn fault_error(&self, RowFault { order, fault, .. }: RowFault, entity: Handle) -> Error {
        let (system, message) = (&self.kernels[order.0].system, fault.message);
        Error::KernelFault(format!("system {system:?} stopped at entity {entity}: {message}"))
    }
}

/// Learned from the clock, as the cost of a loop is unknown. It never affects a result.
struct Pace {
    nanos_per_work: f64,
    runs: u32,
}

impl Pace {
    fn run(&mut self, prepared: Prepared, pool: &Pool, frame: Frame) -> Vec<RowFault> {
        let work = prepared.work() as f64;
        let nanos = work * self.nanos_per_work;
        let threads = if nanos < PARALLEL_FROM_NANOS { 1.0 } else { pool.threads() as f64 };
        let started = (threads > 1.0 || self.runs.is_multiple_of(TIMED_EVERY)).then(Instant::now);
        self.runs = self.runs.wrapping_add(1);
        pool.counters.batches.fetch_add(1, Relaxed);

        let tasks = (nanos / TASK_NANOS).min(threads * TASKS_PER_THREAD);
        let faults = if threads > 1.0 {
            prepared.run_on(pool, tasks as u64, &frame)
        } else {
            prepared.run_here(&frame)
        };
        if let Some(started) = started.filter(|_| work > 0.0) {
            // Two threads' worth at most: with many, the wait for them would pass for work.
            let measured = started.elapsed().as_nanos() as f64 * threads.min(2.0) / work;
            // A slow run may be a preemption, so the estimate rises in steps and falls at once.
            self.nanos_per_work = measured.min(self.nanos_per_work * 4.0).max(1e-4);
        }
        faults
    }
}
