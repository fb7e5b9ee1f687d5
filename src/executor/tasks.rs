//! Runs pieces of chains, on this thread or cut into tasks for a pool.
#![allow(unsafe_code)]

use std::sync::{Mutex, PoisonError};

use super::chain::{Chain, Piece, Run};
use super::outcome::Outcome;
use super::picked::Layers;
use super::pool::Pool;

/// Tasks start on multiples of this, so that no two threads write to one cache line.
const ROW_ALIGNMENT: usize = 64;

/// Pieces that do not overlap, of chains whose columns are alive.
pub struct Prepared<'a> {
    chains: &'a [Chain],
    pieces: &'a [Piece],
}

/// The same, in layers that are to run one after another.
#[derive(Clone, Copy)]
pub struct PreparedLayers<'a> {
    chains: &'a [Chain],
    layers: &'a Layers,
}

impl<'a> PreparedLayers<'a> {
    /// # Safety
    /// Whatever has the chains' columns is borrowed for `'a`. Each piece is within its chain's rows,
    /// and overlaps no other.
    pub unsafe fn new(chains: &'a [Chain], layers: &'a Layers) -> Self {
        Self { chains, layers }
    }

    pub fn rows(self) -> usize {
        self.layers.pieces.iter().map(|piece| piece.rows.len()).sum()
    }

    pub fn each(self) -> impl Iterator<Item = Prepared<'a>> {
        let Self { chains, layers: Layers { pieces, ends } } = self;
        let starts = std::iter::once(&0).chain(ends);
        starts.zip(ends).map(move |(&start, &end)| Prepared { chains, pieces: &pieces[start..end] })
    }
}

impl Prepared<'_> {
    /// Rows times their cost.
    pub fn work(&self) -> u64 {
        self.pieces.iter().map(|it| self.chains[it.chain].cost * it.rows.len() as u64).sum()
    }

    /// Whether `run_on` could make more than one part.
    pub fn can_split(&self, work_per_call: u64) -> bool {
        let parts = |it: &Piece| {
            it.rows.len().div_ceil(self.chains[it.chain].rows_for(work_per_call).max(1))
        };
        let mut total = 0;
        self.pieces.iter().any(|piece| {
            total += parts(piece);
            total > 1
        })
    }

    pub fn run_here(&self, run: Run, outcome: &mut Outcome) {
        for Piece { chain, rows } in self.pieces {
            // SAFETY: the chain's columns are borrowed, and no other thread runs.
            unsafe { self.chains[*chain].run(rows.clone(), run, outcome) };
        }
    }

    /// Cuts the pieces into about `tasks` equal tasks, or fewer to give each call `work_per_call`.
    pub fn run_on(
        &self,
        pool: &Pool,
        tasks: u64,
        work_per_call: u64,
        run: Run,
        outcome: &mut Outcome,
    ) {
        let quota = self.work().div_ceil(tasks);
        let (mut parts, mut task_ends, mut filled) = (Vec::new(), vec![0], 0);
        for Piece { chain, rows } in self.pieces {
            let (chain, mut start) = (&self.chains[*chain], rows.start);
            // A few rows that each take long are worth splitting, whatever cache lines they share.
            let alignment =
                if quota / chain.cost < ROW_ALIGNMENT as u64 { 1 } else { ROW_ALIGNMENT };
            let fewest = chain.rows_for(work_per_call);
            while start < rows.end {
                let wanted = fewest.max((quota - filled).div_ceil(chain.cost) as usize);
                let end = rows.end.min(start + wanted.next_multiple_of(alignment));
                parts.push((chain, start..end));
                filled += (end - start) as u64 * chain.cost;
                if filled >= quota {
                    task_ends.push(parts.len());
                    filled = 0;
                }
                start = end;
            }
        }
        if filled > 0 {
            task_ends.push(parts.len());
        }

        let total = Mutex::new(outcome);
        pool.run(task_ends.len() as u32 - 1, &|task| {
            let mut outcome = Outcome::default();
            for (chain, rows) in &parts[task_ends[task]..task_ends[task + 1]] {
                // SAFETY: as in `run_here`, except that a chain's parts do not overlap, each is in
                // one task, and `Pool::run` runs each task once.
                unsafe { chain.run(rows.clone(), run, &mut outcome) };
            }
            if !outcome.is_empty() {
                total.lock().unwrap_or_else(PoisonError::into_inner).append(outcome);
            }
        });
    }
}
