//! A run of consecutive kernel systems.

use std::sync::atomic::Ordering::Relaxed;

use super::bound::BoundKernel;
use super::effects::{Recipe, Refusal};
use super::outcome::{Calls, Numbering, Outcome};
use super::pool::Pool;
use super::timing::Timings;
use super::wave::{Setting, Wave, waves_of};
use crate::error::{Error, Result};
use crate::growth::{Grow, demand};
use crate::host::Instant;
use crate::kernel::{Fault, PassInfo};
use crate::query::Queries;
use crate::spatial::Index;
use crate::store::Store;
use crate::store::entities::Handle;

/// A kernel that faulted, could not be run, or had a call refused.
pub struct Failure {
    /// Its place in the batch.
    pub kernel: usize,
    pub entity: Option<Handle>,
    pub cause: Cause,
}

pub enum Cause {
    Own(Error),
    /// What would have been thrown inside a JavaScript body.
    Refused(Refusal),
}

/// What one run of a batch is told.
#[derive(Clone, Copy)]
pub struct Turn {
    pub pass: PassInfo,
    /// That of an event which is sent now. See `store/changes/heard.rs`.
    pub moment: f64,
    /// The last moment that a reader need not remember.
    pub settled: u64,
    /// Whether the last kernel's calls are left to JavaScript, since something observes them.
    pub leaves_calls: bool,
}

/// The calls that are left to JavaScript, in order.
#[derive(Default)]
pub struct LeftCalls {
    /// For each call, its site and its arguments.
    pub words: Vec<f64>,
    /// For each call, the entity whose row made it, or the event's ordinal.
    pub callers: Vec<f64>,
}

pub struct Batch {
    waves: Vec<Wave>,
    count: usize,
    pub left: LeftCalls,
    pub failures: Vec<Failure>,
    /// There while runs are timed.
    pub timings: Option<Timings>,
    /// Room for a kernel's structural changes.
    records: Vec<u32>,
}

impl Batch {
    pub fn new(kernels: Vec<BoundKernel>) -> Self {
        assert!(
            kernels.iter().all(|kernel| kernel.picks_rows || !kernel.looks_at_own_writes()),
            "only in a hierarchy may a kernel read what it writes"
        );
        let (left, failures, records) = Default::default();
        Self {
            count: kernels.len(),
            waves: waves_of(kernels),
            left,
            failures,
            timings: None,
            records,
        }
    }

    pub fn has_calls_or_events(&self) -> bool {
        let mut kernels = self.waves.iter().flat_map(|wave| &wave.kernels);
        kernels.any(|it| it.events.is_some() || it.kernel.code.effects().next().is_some())
    }

    /// A kernel that fails stops no other. Returns whether rows may have moved.
    pub fn run(
        &mut self,
        store: &mut Store,
        queries: &mut Queries,
        indexes: &mut [Index],
        pool: &Pool,
        turn: Turn,
    ) -> Result<bool> {
        let (mut was_split, mut has_moved_rows) = (false, false);
        for at in 0..self.waves.len() {
            let (wave, mut outcome) = (&mut self.waves[at], Outcome::default());
            let setting = Setting { pool, turn, is_timed: self.timings.is_some() };
            match wave.run(store, queries, indexes, setting, &mut outcome) {
                Ok(split) => was_split |= split,
                Err(error) => self.failures.extend((0..wave.kernels.len()).map(|at| Failure {
                    kernel: wave.first + at,
                    entity: None,
                    cause: match error.clone() {
                        error @ Error::ReaderOverflow { .. }
                            if wave.kernels[at].events.is_some() =>
                        {
                            Cause::Refused(Refusal::Store(error))
                        }
                        error => Cause::Own(error),
                    },
                })),
            }
            if let Some(timings) = &mut self.timings {
                timings.add_wave(wave.kernels.len(), &outcome.stints);
            }
            if !outcome.is_empty() {
                has_moved_rows |= self.settle(at, outcome, store, queries, turn)?;
            }
        }
        pool.counters.batches.fetch_add(1, Relaxed);
        if was_split {
            pool.counters.parallel_batches.fetch_add(1, Relaxed);
        }
        Ok(has_moved_rows)
    }

    /// Notes a wave's faults, and makes its calls. Only its last kernel can move rows: returns whether it did.
    fn settle(
        &mut self,
        wave: usize,
        mut outcome: Outcome,
        store: &mut Store,
        queries: &mut Queries,
        turn: Turn,
    ) -> Result<bool> {
        let mut has_moved_rows = false;
        let mut since = self.timings.is_some().then(Instant::now);
        outcome.settle(store);
        let Wave { first, kernels, .. } = &self.waves[wave];
        for (at, bound) in kernels.iter().enumerate() {
            let kernel = first + at;
            let numbering = match bound.events {
                Some(_) => Numbering::Events,
                None if bound.picks_rows => Numbering::Picked(queries.get(bound.query)?.rows()),
                None => Numbering::Tables,
            };
            for (visit, Fault { row, message }) in
                outcome.faults.iter().filter(|it| it.0.kernel == at)
            {
                let entity = numbering.entity_at((visit.origin, *row), store);
                let place = entity.map_or(format!("event {row}"), |it| format!("entity {it}"));
                let text = format!("system {:?} stopped at {place}: {message}", bound.system);
                self.failures.push(Failure {
                    kernel,
                    entity,
                    cause: Cause::Own(Error::KernelFault(text)),
                });
            }
            let calls =
                Calls { kernel: &bound.kernel.code, effects: outcome.effects_of(at), numbering };
            if calls.effects.is_empty() {
                continue;
            }
            bound.recipes.accumulate(&calls, store)?;
            if turn.leaves_calls && kernel + 1 == self.count {
                self.left.fill(bound, &calls, store);
            } else {
                has_moved_rows |= bound.recipes.moves_rows();
                let refused =
                    bound.recipes.make_calls(&calls, store, turn.moment, &mut self.records);
                if let Some((refusal, entity)) = refused {
                    self.failures.push(Failure { kernel, entity, cause: Cause::Refused(refusal) });
                }
                if let Some(timings) = &mut self.timings {
                    let sent = calls.iter().filter(|call| bound.recipes.emits_at(call.site));
                    sent.for_each(|call| {
                        *timings.sent.entry((kernel, call.site)).or_default() += 1
                    });
                }
            }
            if let (Some(timings), Some(since)) = (&mut self.timings, &mut since) {
                timings.add_calls(kernel, std::mem::replace(since, Instant::now()));
            }
        }
        Ok(has_moved_rows)
    }
}

impl LeftCalls {
    fn fill(&mut self, bound: &BoundKernel, calls: &Calls, store: &Store) {
        self.callers.clear();
        for call in calls.iter() {
            if let Some(Recipe::Record { .. }) = bound.recipes.get(call.site) {
                self.words.add(call.site as f64);
                self.words.add_slice(call.numbers);
                self.callers.add(calls.entity_at(call.row, store).unwrap_or(call.row.1 as f64));
            }
        }
        // For JavaScript's copy, without which the kernel would be half done.
        demand(size_of_val(&self.words[..]));
    }
}
