//! A run of consecutive kernel systems, and the choice of where to run it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::lane::Run;
use super::nearby::Room;
use super::outcome::Outcome;
use super::plan::{Plan, Prepared};
use super::pool::Pool;
use super::reach::Reach;
use super::timing::Timings;
use crate::error::{Error, Result};
use crate::growth::{Collect, refusable};
use crate::kernel::{Datum, Fault, Frame, Input, Kernel, KernelSpec, Source};
use crate::query::{Queries, QueryId};
use crate::schema::{ComponentId, FieldId};
use crate::spatial::Index;
use crate::store::Store;
use crate::store::entities::{Handle, index_of};

/// Below this, waking the pool costs more than it saves.
const PARALLEL_FROM_NANOS: f64 = 20_000.0;
const TASK_NANOS: f64 = 3_000.0;
const TASKS_PER_THREAD: f64 = 16.0;
/// Reading the clock would show in a small batch, so only some runs are timed.
const TIMED_EVERY: u32 = 16;

/// Machine code, with what it was compiled for.
pub struct Compiled {
    pub code: Arc<Kernel>,
    pub spec: KernelSpec,
    /// One for each use; empty unless that is a list.
    pub lists: Vec<Vec<f64>>,
}

pub struct BoundKernel {
    pub system: String,
    pub kernel: Arc<Compiled>,
    pub query: QueryId,
    /// One for each parameter.
    pub components: Vec<ComponentId>,
    /// For each use, the number of its definition or its index.
    pub uses: Vec<u32>,
}

impl BoundKernel {
    fn writes(&self, id: FieldId) -> bool {
        self.kernel.code.inputs().iter().any(|input| {
            matches!(*input, Input::Field { param, field, written: true } if self.components[param].field(field) == id)
        })
    }

    /// Whether it reads, in other rows than its own, a field that `other` writes.
    pub fn looks_at(&self, other: &Self) -> bool {
        self.kernel.code.sources().iter().any(|source| match *source {
            Source::Columns { used, field }
            | Source::Column { used, field }
            | Source::Nearby { datum: Datum::Field { used, field }, .. } => {
                other.writes(ComponentId(self.uses[used]).field(field))
            }
            _ => false,
        })
    }

    /// The number of the first spatial index that it searches.
    fn searched(&self) -> Option<usize> {
        self.kernel.code.searches().next().map(|search| self.uses[search.used] as usize)
    }

    fn fault_error(&self, Fault { message, .. }: Fault, entity: Handle) -> Error {
        let system = &self.system;
        Error::KernelFault(format!("system {system:?} stopped at entity {entity}: {message}"))
    }
}

/// Kernels that can run together, since none reads other rows of a field that one of them writes.
struct Wave {
    kernels: Vec<BoundKernel>,
    /// Whether any reads beyond its row.
    reaches: bool,
    /// For each kernel's searches.
    rooms: Vec<Vec<Room>>,
    plan: Plan,
    pace: Pace,
}

pub struct Batch {
    waves: Vec<Wave>,
    picks_rows: bool,
    effects: Vec<f64>,
    /// There while runs are timed.
    timings: Option<Timings>,
}

impl Batch {
    pub fn new(kernels: Vec<BoundKernel>, picks_rows: bool) -> Self {
        assert!(
            picks_rows || kernels.iter().all(|kernel| !kernel.looks_at(kernel)),
            "only in a hierarchy may a kernel read what it writes"
        );
        let mut groups: Vec<Vec<BoundKernel>> = Vec::new();
        for kernel in kernels {
            let clashes = |other: &BoundKernel| {
                // One that searches takes its rows in an order of its own.
                let searches = [&kernel, other].iter().any(|it| it.searched().is_some());
                searches || kernel.looks_at(other) || other.looks_at(&kernel)
            };
            match groups.last_mut() {
                Some(group) if !group.iter().any(clashes) => group.push(kernel),
                _ => groups.push(vec![kernel]),
            }
        }
        let waves = groups.into_iter().map(|kernels| Wave {
            reaches: kernels.iter().any(|it| !it.kernel.code.sources().is_empty()),
            rooms: kernels.iter().map(|_| Vec::new()).collect(),
            kernels,
            plan: Plan::default(),
            pace: Pace { nanos_per_work: 0.1, runs: 0 },
        });
        Self { waves: waves.collect(), picks_rows, effects: Vec::new(), timings: None }
    }

    pub fn take_effects(&mut self) -> Vec<f64> {
        std::mem::take(&mut self.effects)
    }

    pub fn start_timing(&mut self) {
        self.timings = Some(Timings::from_now());
    }

    pub fn take_timings(&mut self) -> Vec<f64> {
        self.timings.take().map_or_else(Vec::new, |it| it.words)
    }

    pub fn run(
        &mut self,
        store: &mut Store,
        queries: &mut Queries,
        indexes: &[Index],
        pool: &Pool,
        frame: Frame,
    ) -> Result<()> {
        if self.picks_rows {
            return self.run_picked(store, queries, indexes, pool, frame);
        }
        let store = &*store;
        for Wave { kernels, reaches, rooms, plan, pace } in &mut self.waves {
            let searched = kernels[0].searched().and_then(|id| indexes.get(id)).map(Index::grid);
            // Nothing has been written yet, so a refusal leaves the world whole.
            let (prepared, reaches) = refusable(|| {
                let prepared = plan.prepare(kernels, store, queries, searched)?;
                let reaching = kernels.iter().zip(rooms).filter(|_| *reaches);
                let reaches = reaching
                    .map(|(bound, rooms)| Reach::new(bound, store, indexes, prepared.rows(), rooms))
                    .try_listed()?;
                Ok((prepared, reaches))
            })?;
            let run = Run { frame, reaches: &reaches, is_timed: self.timings.is_some() };
            let mut outcome = Outcome::default();
            pace.run(prepared, pool, run, &mut outcome);
            if let Some(timings) = &mut self.timings {
                timings.add_wave(kernels.len(), &outcome.stints);
            }
            if outcome.is_empty() {
                continue;
            }
            if let Some((visit, fault)) =
                outcome.settle(&mut self.effects, |visit, row| (visit.rank, row))
            {
                let entity = store.tables().all()[visit.origin].handles()[fault.row].get();
                return Err(kernels[visit.kernel].fault_error(fault, entity));
            }
        }
        Ok(())
    }

    /// Runs the only kernel over the rows that its query picks.
    fn run_picked(
        &mut self,
        store: &mut Store,
        queries: &mut Queries,
        indexes: &[Index],
        pool: &Pool,
        frame: Frame,
    ) -> Result<()> {
        let not_alone = || Error::InvalidArgument("a kernel over picked rows runs alone".into());
        let [Wave { kernels, rooms, plan, pace, .. }] = &mut self.waves[..] else {
            return Err(not_alone());
        };
        let [bound] = &kernels[..] else { return Err(not_alone()) };
        let view = queries.select(bound.query, store, true)?;
        let mut outcome = Outcome::default();
        {
            let (layers, reaches) = &mut refusable(|| {
                let reach = Reach::new(bound, store, indexes, view.rows().len(), &mut rooms[0])?;
                Ok((plan.prepare_picked(bound, view, store)?, [reach]))
            })?;
            let run = Run { frame, reaches, is_timed: self.timings.is_some() };
            for layer in layers {
                pace.run(layer, pool, run, &mut outcome);
            }
        }
        for (param, &component) in bound.kernel.spec.params.iter().zip(&bound.components) {
            if param.writable {
                store.touch(component, view.rows().iter().map(|row| index_of(row.entity)));
            }
        }
        if let Some(timings) = &mut self.timings {
            timings.add_wave(1, &outcome.stints);
        }
        let fault = outcome.settle(&mut self.effects, |_, turn| turn);
        fault.map_or(Ok(()), |(_, fault)| {
            let entity = view.rows()[fault.row].entity;
            Err(bound.fault_error(fault, entity))
        })
    }
}

/// Learned from the clock, as the cost of a loop is unknown. It never affects a result.
struct Pace {
    nanos_per_work: f64,
    runs: u32,
}

impl Pace {
    fn run(&mut self, prepared: Prepared, pool: &Pool, run: Run, outcome: &mut Outcome) {
        let work = prepared.work() as f64;
        let nanos = work * self.nanos_per_work;
        let threads = if nanos < PARALLEL_FROM_NANOS { 1.0 } else { pool.threads() as f64 };
        let started = (threads > 1.0 || self.runs.is_multiple_of(TIMED_EVERY)).then(Instant::now);
        self.runs = self.runs.wrapping_add(1);
        pool.counters.batches.fetch_add(1, Relaxed);

        let tasks = (nanos / TASK_NANOS).min(threads * TASKS_PER_THREAD);
        if threads > 1.0 {
            prepared.run_on(pool, tasks as u64, run, outcome);
        } else {
            prepared.run_here(run, outcome);
        }
        if let Some(started) = started.filter(|_| work > 0.0) {
            // Two threads' worth at most: with many, the wait for them would pass for work.
            let measured = started.elapsed().as_nanos() as f64 * threads.min(2.0) / work;
            // A slow run may be a preemption, so the estimate rises in steps and falls at once.
            self.nanos_per_work = measured.min(self.nanos_per_work * 4.0).max(1e-4);
        }
    }
}
