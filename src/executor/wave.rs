//! Kernels that can run together, since none needs all rows of another to have run.

use hashbrown::HashSet;

use super::batch::Turn;
use super::bound::BoundKernel;
use super::chain::Run;
use super::chain_cache::ChainCache;
use super::nearby::GridCopies;
use super::outcome::Outcome;
use super::pace::Pace;
use super::pool::Pool;
use super::reach::{Reach, Scene};
use crate::error::Result;
use crate::growth::{Collect, fallible};
use crate::query::Queries;
use crate::spatial::Index;
use crate::store::Store;
use crate::store::entities::index_of;

#[derive(Default)]
pub struct Wave {
    /// The place of its first kernel in the batch.
    pub first: usize,
    pub kernels: Vec<BoundKernel>,
    /// Whether any reads beyond its row.
    reaches: bool,
    /// For each kernel's searches.
    copies: Vec<Vec<GridCopies>>,
    chains: ChainCache,
    pace: Pace,
}

#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub pool: &'a Pool,
    pub turn: Turn,
    pub is_timed: bool,
}

pub fn waves_of(kernels: Vec<BoundKernel>) -> Vec<Wave> {
    let mut waves: Vec<Wave> = Vec::new();
    let (mut written, mut looked_at, mut accumulated) =
        <(HashSet<_>, HashSet<_>, HashSet<_>)>::default();
    for (place, kernel) in kernels.into_iter().enumerate() {
        let is_open = |last: &BoundKernel| last.takes_whole_tables() && !last.recipes.moves_rows();
        let joins = waves.last().and_then(|wave| wave.kernels.last()).is_some_and(is_open)
            && kernel.takes_whole_tables()
            && !kernel.looked_at().any(|field| written.contains(&field))
            && !kernel.written().any(|field| looked_at.contains(&field))
            && !kernel.own().chain(kernel.looked_at()).any(|field| accumulated.contains(&field));
        if !joins {
            waves.push(Wave { first: place, ..Wave::default() });
            (written, looked_at, accumulated) = Default::default();
        }
        written.extend(kernel.written());
        looked_at.extend(kernel.looked_at());
        accumulated.extend(kernel.recipes.accumulators.iter().map(|it| it.field));
        let wave = waves.last_mut().expect("the first kernel begins one");
        wave.reaches |= !kernel.kernel.code.sources().is_empty() || kernel.kernel.code.asks();
        wave.copies.push(Vec::new());
        wave.kernels.push(kernel);
    }
    waves
}

impl Wave {
    /// Returns whether it was split among threads. After an error, nothing has been written.
    pub fn run(
        &mut self,
        store: &mut Store,
        queries: &mut Queries,
        indexes: &mut [Index],
        Setting { pool, turn, is_timed }: Setting,
        outcome: &mut Outcome,
    ) -> Result<bool> {
        let Self { kernels, reaches, copies, chains, pace, .. } = self;
        let leader = &kernels[0];
        if let Some(reader) = leader.events {
            store.take_events(reader, turn.settled)?;
        }
        for id in leader.indexes() {
            fallible(|| indexes.get_mut(id).map_or(Ok(()), |it| it.prepare(store, queries, pool)))?;
        }
        if leader.picks_rows {
            queries.select(leader.query, store, true)?;
        }
        let searched = leader.indexes().next().and_then(|id| indexes.get(id)).map(Index::grid);
        let (layers, reaches) = fallible(|| {
            let layers = match leader.events {
                Some(reader) => chains.prepare_events(leader, store.changes().backlog(reader)?)?,
                None if leader.picks_rows => {
                    chains.prepare_picked(leader, queries.get(leader.query)?, store)?
                }
                None => chains.prepare(kernels, store, queries, searched)?,
            };
            let scene = Scene { store, indexes, pool, rows: layers.rows() };
            let reaching = kernels.iter().zip(copies).filter(|_| *reaches);
            Ok((
                layers,
                reaching.map(|(bound, copies)| Reach::new(bound, scene, copies)).try_listed()?,
            ))
        })?;
        let (run, mut was_split) = (Run { pass: turn.pass, reaches: &reaches, is_timed }, false);
        for layer in layers.each() {
            was_split |= pace.run(layer, pool, run, outcome);
        }
        drop(reaches);

        if leader.picks_rows {
            let rows = queries.get(leader.query)?.rows();
            for (param, &component) in leader.kernel.spec.params.iter().zip(&leader.components) {
                if param.writable {
                    store.touch(component, rows.iter().map(|row| index_of(row.entity)));
                }
            }
        } else {
            chains.overlays.write_back(leader, store);
        }
        Ok(was_split)
    }
}
