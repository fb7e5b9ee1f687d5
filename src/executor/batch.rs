//! A run of consecutive kernel systems.

use std::cmp::Ordering;

use super::bound::BoundKernel;
use super::chain::Run;
use super::outcome::{Calls, Outcome};
use super::pool::Pool;
use super::reach::Reach;
use super::timing::Timings;
use super::wave::{Wave, waves_of};
use crate::error::{Error, Result};
use crate::growth::{Collect, fallible};
use crate::kernel::PassInfo;
use crate::query::Queries;
use crate::spatial::Index;
use crate::store::Store;
use crate::store::entities::{Handle, index_of};

/// A kernel that faulted, or could not be run.
pub struct Failure {
    /// Its place in the batch.
    pub kernel: usize,
    pub entity: Option<Handle>,
    pub error: Error,
}

impl Failure {
    fn of_row(bound: &BoundKernel, kernel: usize, entity: Handle, message: &str) -> Self {
        let text = format!("system {:?} stopped at entity {entity}: {message}", bound.system);
        Self { kernel, entity: Some(entity), error: Error::KernelFault(text) }
    }
}

pub struct Batch {
    waves: Vec<Wave>,
    picks_rows: bool,
    calls: Calls,
    failures: Vec<Failure>,
    /// There while runs are timed.
    timings: Option<Timings>,
}

impl Batch {
    pub fn new(kernels: Vec<BoundKernel>, picks_rows: bool) -> Self {
        assert!(
            picks_rows || kernels.iter().all(|kernel| !kernel.looks_at_own_writes()),
            "only in a hierarchy may a kernel read what it writes"
        );
        let (calls, failures) = Default::default();
        Self { waves: waves_of(kernels), picks_rows, calls, failures, timings: None }
    }

    pub fn take_effects(&mut self) -> Vec<f64> {
        std::mem::take(&mut self.calls.words)
    }

    /// The entity whose row recorded this one of the last run's effects.
    pub fn caller_of(&self, effect: usize) -> Option<Handle> {
        self.calls.callers.get(effect).copied()
    }

    pub fn take_failures(&mut self) -> Vec<Failure> {
        std::mem::take(&mut self.failures)
    }

    pub fn start_timing(&mut self) {
        self.timings = Some(Timings::from_now());
    }

    pub fn take_timings(&mut self) -> Vec<f64> {
        self.timings.take().map_or_else(Vec::new, |it| it.words)
    }

    /// A kernel that fails stops no other. Returns whether there are failures to take.
    pub fn run(
        &mut self,
        store: &mut Store,
        queries: &mut Queries,
        indexes: &[Index],
        pool: &Pool,
        pass: PassInfo,
    ) -> Result<bool> {
        if self.picks_rows {
            self.run_picked(store, queries, indexes, pool, pass)?;
        } else {
            self.run_waves(store, queries, indexes, pool, pass);
        }
        Ok(!self.failures.is_empty())
    }

    fn run_waves(
        &mut self,
        store: &Store,
        queries: &mut Queries,
        indexes: &[Index],
        pool: &Pool,
        pass: PassInfo,
    ) {
        for Wave { first, kernels, reaches, copies, chains, pace } in &mut self.waves {
            let searched = kernels[0].searched().and_then(|id| indexes.get(id)).map(Index::grid);
            // Nothing has been written yet, so an allocation failure leaves the world whole.
            let ready = fallible(|| {
                let prepared = chains.prepare(kernels, store, queries, searched)?;
                let reaching = kernels.iter().zip(copies).filter(|_| *reaches);
                let reaches = reaching
                    .map(|(bound, copies)| {
                        Reach::new(bound, store, indexes, prepared.rows(), copies)
                    })
                    .try_listed()?;
                Ok((prepared, reaches))
            });
            let mut outcome = Outcome::default();
            match ready {
                Ok((prepared, reaches)) => {
                    let run = Run { pass, reaches: &reaches, is_timed: self.timings.is_some() };
                    pace.run(prepared, pool, run, &mut outcome);
                }
                Err(error) => self.failures.extend((0..kernels.len()).map(|at| Failure {
                    kernel: *first + at,
                    entity: None,
                    error: error.clone(),
                })),
            }
            if let Some(timings) = &mut self.timings {
                timings.add_wave(kernels.len(), &outcome.stints);
            }
            if outcome.is_empty() {
                continue;
            }
            let tables = store.tables().all();
            let faults = outcome.settle(
                &mut self.calls,
                |a, b| if a == b { Ordering::Equal } else { tables[a].canonical_order(&tables[b]) },
                |table, row| tables[table].handles()[row].get(),
            );
            for (at, entity, message) in faults {
                self.failures.push(Failure::of_row(&kernels[at], *first + at, entity, &message));
            }
        }
    }

    /// Runs the only kernel over the rows that its query picks.
    fn run_picked(
        &mut self,
        store: &mut Store,
        queries: &mut Queries,
        indexes: &[Index],
        pool: &Pool,
        pass: PassInfo,
    ) -> Result<()> {
        let not_alone = || Error::InvalidArgument("a kernel over picked rows runs alone".into());
        let [Wave { kernels, copies, chains, pace, .. }] = &mut self.waves[..] else {
            return Err(not_alone());
        };
        let [bound] = &kernels[..] else { return Err(not_alone()) };
        let selection = queries.select(bound.query, store, true)?;
        let mut outcome = Outcome::default();
        {
            let (layers, reaches) = &mut fallible(|| {
                let reach =
                    Reach::new(bound, store, indexes, selection.rows().len(), &mut copies[0])?;
                Ok((chains.prepare_picked(bound, selection, store)?, [reach]))
            })?;
            let run = Run { pass, reaches, is_timed: self.timings.is_some() };
            for layer in layers {
                pace.run(layer, pool, run, &mut outcome);
            }
        }
        for (param, &component) in bound.kernel.spec.params.iter().zip(&bound.components) {
            if param.writable {
                store.touch(component, selection.rows().iter().map(|row| index_of(row.entity)));
            }
        }
        if let Some(timings) = &mut self.timings {
            timings.add_wave(1, &outcome.stints);
        }
        let entity_at = |_, turn: usize| selection.rows()[turn].entity;
        let faults = outcome.settle(&mut self.calls, |_, _| Ordering::Equal, entity_at);
        self.failures
            .extend(faults.map(|(_, entity, message)| Failure::of_row(bound, 0, entity, &message)));
        Ok(())
    }
}
