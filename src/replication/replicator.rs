//! Captures a world, and serves all peers from that copy on the pool.

use std::sync::{Mutex, PoisonError};

use super::config::Config;
use super::events::Events;
use super::peer::{Capture, Peer, Scratch};
use super::pieces::Pieces;
use super::scene::Scene;
use super::sight::look;
use super::slots::Bits;
use crate::error::{Error, Result};
use crate::executor::Pool;
use crate::growth::caught;
use crate::spatial::Grid;
use crate::store::Store;
use crate::store::entities::Handle;

/// For fewer slots than this, over all peers, waking a thread costs more than it saves.
const SHARED_FROM: usize = 4096;
const TASKS_PER_THREAD: usize = 8;

/// Vision that peers share, in one capture.
pub struct SharedView {
    pub sources: Vec<Handle>,
    pub radius: f64,
    pub peers: Vec<u32>,
}

pub struct Request<'a> {
    pub tick: u64,
    /// The last moment that no rollback reaches.
    pub settled: u64,
    /// How many entity indexes are in use. JavaScript may be ahead of the store's header.
    pub indexes: usize,
    pub grid: Option<&'a Grid>,
    pub views: &'a [SharedView],
    pub teleported: &'a [Handle],
}

pub struct Replicator {
    config: Config,
    scene: Scene,
    pieces: Pieces,
    events: Events,
    peers: Vec<Option<Peer>>,
    vacant: Vec<u32>,
    /// Where captures and sequence numbers start.
    origin: u64,
}

impl Replicator {
    pub fn new(mut config: Config, store: &Store, origin: u64) -> Result<Self> {
        let events = Events::new(std::mem::take(&mut config.channels), config.deaths);
        let (pieces, peers, vacant) = Default::default();
        Ok(Self {
            scene: Scene::new(&config, store, origin)?,
            config,
            pieces,
            events,
            peers,
            vacant,
            origin,
        })
    }

    pub fn connect(&mut self, stream: Option<u32>) -> u32 {
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.peers.push(None);
            self.peers.len() as u32 - 1
        });
        self.peers[id as usize] = Some(Peer::new(stream, self.origin));
        id
    }

    pub fn close(&mut self, id: u32) {
        if self.peers.get_mut(id as usize).and_then(Option::take).is_some() {
            self.vacant.push(id);
        }
    }

    pub fn peer(&mut self, id: u32) -> Result<&mut Peer> {
        let peer = self.peers.get_mut(id as usize).and_then(Option::as_mut);
        peer.ok_or_else(|| Error::InvalidArgument("the peer has been closed".into()))
    }

    /// By id, and 0 where there is none.
    pub fn packet_lengths(&self) -> impl Iterator<Item = usize> {
        self.peers.iter().map(|peer| peer.as_ref().map_or(0, |peer| peer.packet.len()))
    }

    /// The world's past was replaced: none of the state that peers have holds.
    pub fn restored(&mut self, store: &Store) {
        self.scene.forget_the_living();
        for peer in self.peers.iter_mut().flatten() {
            peer.restored(store.changes().rolled_back_to);
            peer.eyes.restored(store.entities().slots());
        }
    }

    /// The journal has been drained. If an allocation fails, the copy is dropped and all start anew.
    pub fn encode(&mut self, store: &mut Store, pool: &Pool, request: Request) -> Result<()> {
        caught(|| self.serve_all(store, pool, request)).or_else(|failure| {
            self.scene = Scene::new(&self.config, store, self.scene.ledger.capture)?;
            self.pieces = Pieces::default();
            self.peers.iter_mut().flatten().for_each(Peer::abandon_capture);
            Err(failure)
        })?
    }

    fn serve_all(&mut self, store: &mut Store, pool: &Pool, request: Request) -> Result<()> {
        if self.events.take(store)? {
            self.peers.iter_mut().flatten().for_each(Peer::start_afresh);
        }
        self.scene.capture(store, request.tick, request.indexes, request.teleported)?;
        self.events.capture(store, &self.scene, request.settled)?;
        let may_lag =
            |peer: &Peer| !peer.is_reliable() || peer.is_paused || peer.max_bytes.is_some();
        let any = |test: fn(&Peer) -> bool| self.peers.iter().flatten().any(test);
        self.pieces.renew(&self.scene, [any(may_lag), any(Peer::is_reliable)]);
        let views = self.share_views(pool, &request)?;

        let Self { scene, pieces, events, .. } = self;
        let capture = Capture { scene, pieces, events, grid: request.grid, views: &views };
        let mut peers: Vec<_> = self.peers.iter_mut().flatten().collect();
        // A peer that has nothing yet may be about to see everything.
        let load = |peer: &&mut Peer| Some(peer.load()).filter(|&it| it > 0);
        let load = peers.iter().map(|peer| load(peer).unwrap_or(scene.ledger.heads.len())).sum();
        let reliable = peers.iter().filter(|peer| peer.is_reliable() && !may_lag(peer));
        if reliable.map(|peer| peer.load()).sum::<usize>() > 2 * scene.ledger.heads.len() {
            let mut shares: Vec<_> = scene.ledger.changed.chunks(256).collect();
            in_shares(pool, &mut shares, 4 * scene.ledger.changed.len(), |shares| {
                shares.iter().for_each(|slots| pieces.prepare(scene, slots))
            });
        }
        let idle = Mutex::new(Vec::<Scratch>::new());
        let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
        in_shares(pool, &mut peers, load, |peers| {
            let mut scratch = idle().pop().unwrap_or_default();
            peers.iter_mut().for_each(|peer| peer.serve(&capture, &mut scratch));
            idle().push(scratch);
        });
        Ok(())
    }

    fn share_views(&mut self, pool: &Pool, request: &Request) -> Result<Vec<Bits>> {
        self.peers.iter_mut().flatten().for_each(|peer| peer.eyes.views.clear());
        let Some(grid) = request.grid else { return Ok(Vec::new()) };
        for (place, view) in request.views.iter().enumerate() {
            for &id in &view.peers {
                self.peer(id)?.eyes.views.push(place);
            }
        }
        let scene = &self.scene;
        let mut seen: Vec<_> = request.views.iter().map(|view| (view, Bits::default())).collect();
        let load = request.views.iter().map(|view| view.sources.len() * 64).sum();
        in_shares(pool, &mut seen, load, |share| {
            let mut found = Vec::new();
            for (view, near) in share {
                near.reset(scene.ledger.heads.len());
                for slot in view.sources.iter().filter_map(|&source| scene.find(source)) {
                    look((scene, grid), Some(slot), view.radius, &mut found, near);
                }
            }
        });
        Ok(seen.into_iter().map(|it| it.1).collect())
    }
}

fn in_shares<T: Send>(pool: &Pool, items: &mut [T], load: usize, work: impl Fn(&mut [T]) + Sync) {
    if load < SHARED_FROM || items.len() < 2 || pool.threads() == 1 {
        return work(items);
    }
    let size = items.len().div_ceil(pool.threads() * TASKS_PER_THREAD);
    let shares: Vec<_> = items.chunks_mut(size).map(Mutex::new).collect();
    pool.run(shares.len() as u32, &|share| {
        work(&mut shares[share].lock().unwrap_or_else(PoisonError::into_inner))
    });
}
