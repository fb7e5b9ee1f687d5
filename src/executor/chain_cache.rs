//! A wave's chains, kept from run to run.
//!
//! They hold addresses. So before each run, every block that they point into is found again in the
//! borrowed store, by its id. Revisions only say when to look for other tables or rows.
#![allow(unsafe_code)]

use super::bound::BoundKernel;
use super::chain::{Chain, Piece, Rows};
use super::dependencies::dependent_groups;
use super::launch::Launch;
use super::order::Order;
use super::overlay::{Overlay, Overlays};
use super::picked::{self, Anchor, Layers};
use super::tasks::PreparedLayers;
use crate::compact_sort::CompactSort;
use crate::error::Result;
use crate::growth::{Collect, Grow, Reserve};
use crate::kernel::{Input, Presence};
use crate::query::{Queries, Selection};
use crate::spatial::Grid;
use crate::store::changes::Backlog;
use crate::store::column::Column;
use crate::store::entities::Handle;
use crate::store::memory::{BlockId, bytes_of, cells_of};
use crate::store::{Store, Table, TableId};

#[derive(Default)]
pub struct ChainCache {
    chains: Vec<Chain>,
    layers: Layers,
    /// The blocks of picked rows.
    anchors: Vec<Anchor>,
    /// A store, the revision of its tables, and that of picked rows.
    made_for: Option<(u64, u64, Option<u64>)>,
    /// Each table's block when its chains were made, in a store and a numbering of its tables.
    homes: Vec<BlockId>,
    homes_in: Option<(u64, u64)>,
    /// Each is made with its table's chains, and goes with them.
    pub overlays: Overlays,
    /// Events have these in the place of handles.
    ordinals: Vec<f64>,
}

impl ChainCache {
    /// Brings the addresses up to date. The store stays borrowed for as long as they are used.
    /// `searched` is the grid of a kernel that is alone in its wave.
    pub fn prepare<'a>(
        &'a mut self,
        kernels: &[BoundKernel],
        store: &'a Store,
        queries: &mut Queries,
        searched: Option<&Grid>,
    ) -> Result<PreparedLayers<'a>> {
        let now = Some((store.id(), store.tables().revision(), None));
        if self.made_for != now {
            self.follow_tables(kernels, store, queries)?;
            self.made_for = now;
        }
        if kernels[0].has_overlay() {
            self.overlays.fill(&kernels[0], queries.get(kernels[0].query)?, store)?;
        }
        self.layers.pieces.clear();
        for (at, chain) in self.chains.iter_mut().enumerate() {
            let table = &store.tables().all()[chain.origin];
            let Rows::Table { block, capacity, order } = &mut chain.rows else {
                unreachable!("these chains were made for tables");
            };
            assert!(table.block().id() == *block && table.count() <= *capacity);
            if let Some(grid) = searched {
                order.refresh(store, chain.origin, grid);
            }
            self.layers.pieces.push(Piece { chain: at, rows: 0..table.count() });
        }
        self.layers.make_one();
        // SAFETY: each chain has one piece, which has just been checked against its table in `store`.
        // The columns that are not that table's are its overlay's.
        Ok(unsafe { PreparedLayers::new(&self.chains, &self.layers) })
    }

    /// As `prepare`, for the events that a reader has just taken.
    pub fn prepare_events<'a>(
        &'a mut self,
        bound: &BoundKernel,
        backlog: &'a Backlog,
    ) -> Result<PreparedLayers<'a>> {
        let events = backlog.rows(true);
        self.chains.clear();
        self.layers.pieces.clear();
        if events.count() > 0 {
            self.ordinals.add_all((self.ordinals.len()..events.count()).map(|it| it as f64));
            let ordinals = Column { bytes: cells_of(&mut self.ordinals), width: size_of::<f64>() };
            let (launch, capacities) = launch_in(events, ordinals, None, bound, 0)?;
            assert!(capacities.into_iter().all(|capacity| events.count() <= capacity));
            self.chains.push(Chain::new(0, Rows::Events, vec![launch]));
            self.layers.pieces.push(Piece { chain: 0, rows: 0..events.count() });
        }
        self.layers.make_one();
        // SAFETY: the one piece has just been checked against the columns, which are the backlog's
        // and this cache's.
        Ok(unsafe { PreparedLayers::new(&self.chains, &self.layers) })
    }

    /// Makes chains for the tables that are new or have moved, and keeps the others.
    fn follow_tables(
        &mut self,
        kernels: &[BoundKernel],
        store: &Store,
        queries: &mut Queries,
    ) -> Result<()> {
        let homes_in = Some((store.id(), store.tables().numbering()));
        let known = if self.homes_in == homes_in { &self.homes[..] } else { &[] };
        let homes = store.tables().all().iter().map(|table| table.block().id()).listed();
        let stands = |table: usize| known.get(table).is_some_and(|it| homes.get(table) == Some(it));
        let (mut fresh, overlays) = chains_for(kernels, store, queries, |it| !stands(it.index()))?;
        self.overlays.0.room_for(homes.len());
        self.chains.room_for(fresh.len()).retain(|chain| stands(chain.origin));
        self.chains.append(&mut fresh);
        if kernels[0].has_overlay() {
            let kept = &mut self.overlays.0;
            kept.resize_with(homes.len(), || None);
            (0..homes.len()).filter(|&table| !stands(table)).for_each(|table| kept[table] = None);
            overlays.into_iter().for_each(|(table, overlay)| kept[table] = Some(overlay));
        }
        (self.homes, self.homes_in) = (homes, homes_in);
        Ok(())
    }

    /// As `prepare`, for rows that have just been picked.
    pub fn prepare_picked<'a>(
        &'a mut self,
        bound: &BoundKernel,
        selection: &Selection,
        store: &'a Store,
    ) -> Result<PreparedLayers<'a>> {
        let now = Some((store.id(), store.tables().revision(), Some(selection.revision())));
        if self.made_for != now || !self.anchors.iter().all(|anchor| anchor.holds(store)) {
            (self.chains, self.layers, self.anchors) = picked::chains_for(bound, selection, store)?;
            self.made_for = now;
        }
        // SAFETY: `store` has every block that is anchored, and `chains_for` has checked the rows.
        Ok(unsafe { PreparedLayers::new(&self.chains, &self.layers) })
    }
}

type TableOverlay = (usize, Overlay);

fn chains_for(
    kernels: &[BoundKernel],
    store: &Store,
    queries: &mut Queries,
    is_wanted: impl Fn(TableId) -> bool,
) -> Result<(Vec<Chain>, Vec<TableOverlay>)> {
    let mut visits = Vec::new();
    for (place, bound) in kernels.iter().enumerate() {
        let tables = queries.get(bound.query)?.tables(store, &[]);
        visits.add_all(tables.iter().filter(|&&id| is_wanted(id)).map(|&id| (id, place)));
    }
    // Made table by table, launches lie in memory in the order in which they run.
    visits.sort_compact();
    let (mut chains, mut overlays) = (Vec::new(), Vec::new());
    for visits in visits.chunk_by(|a, b| a.0 == b.0) {
        let origin = visits[0].0.index();
        let table = &store.tables().all()[origin];
        let (mut capacity, overlay) = (usize::MAX, Overlay::new(&kernels[0], table)?);
        let handles = Column { bytes: bytes_of(table.handles()), width: size_of::<Handle>() };
        let launches = visits.iter().map(|&(_, place)| {
            let (launch, capacities) =
                launch_in(table, handles, overlay.as_ref(), &kernels[place], place)?;
            capacity = capacities.into_iter().fold(capacity, usize::min);
            Ok(launch)
        });
        let groups = dependent_groups(launches.try_listed()?);
        let rows = || Rows::Table { block: table.block().id(), capacity, order: Order::default() };
        chains.add_all(groups.map(|launches| Chain::new(origin, rows(), launches)));
        overlays.add_all(overlay.map(|overlay| (origin, overlay)));
    }
    Ok((chains, overlays))
}

fn launch_in(
    table: &Table,
    handles: Column,
    overlay: Option<&Overlay>,
    bound: &BoundKernel,
    place: usize,
) -> Result<(Launch, Vec<usize>)> {
    let params = bound.kernel.spec.params.iter().zip(&bound.components);
    let present = params.map(|(param, &id)| param.presence == Presence::ByRow || table.has(id));
    Launch::new(bound, place, present.collect(), |at, input| match *input {
        _ if overlay.is_some_and(|it| it.column(at).is_some()) => overlay?.column(at),
        Input::Entities => Some(handles),
        Input::Field { param, field, .. } => {
            Some(table.column(table.position_of(bound.components[param].field(field))?))
        }
        Input::Present(_) | Input::Selected => None,
    })
}
