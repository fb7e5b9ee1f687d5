//! Captures a world, and serves all peers from that copy on the pool.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

use super::births::Births;
use super::config::Config;
use super::events::{Log, Place, Reporter};
use super::peer::{Capture, Peer, Scratch, Stats};
use super::scene::{Camera, Scene, Writes};
use super::views::{ViewRequest, Vision};
use crate::error::{Error, Result};
use crate::executor::Pool;
use crate::growth::{Collect, Grow, caught};
use crate::query::{Queries, QueryId};
use crate::store::Store;
use crate::store::entities::Handle;
use crate::store::followers::Follower;

/// For fewer slots than this, over all peers, waking a thread costs more than it saves.
const SHARED_FROM: usize = 8192;
const TASKS_PER_THREAD: usize = 8;

thread_local! {
    /// All replicators of a thread share it, so that many small ones stay in the cache.
    static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

pub struct Request<'a> {
    pub tick: u64,
    /// The last moment that no rollback reaches.
    pub settled: u64,
    /// How many entity indexes are in use. JavaScript may be ahead of the store's header.
    pub indexes: usize,
    /// Its tables are up to date.
    pub interest: Option<QueryId>,
    pub writes: &'a Writes,
    pub views: &'a [ViewRequest],
}

pub struct Replicator {
    config: Rc<Config>,
    scene: Scene,
    camera: Camera,
    reporter: Rc<Reporter>,
    /// One lists what has changed since the last capture, and the other since the last tick.
    followers: [Rc<Follower>; 2],
    births: Births,
    last_tick: u64,
    /// The entities that have jumped, each with the tick of its capture, while a rollback can undo that.
    jumps: Vec<(u64, Handle)>,
    views: Vec<(u32, Vision)>,
    peers: Vec<Option<Peer>>,
    vacant: Vec<u32>,
    /// Those of the peers that have been closed.
    stats: Stats,
    /// Where sequence numbers start.
    origin: u64,
}

impl Replicator {
    pub fn new(
        config: Config,
        store: &mut Store,
        queries: &mut Queries,
        origin: u64,
    ) -> Result<Self> {
        let config = Rc::new(config);
        let scene = Scene::new(&config, store)?;
        let reporter = Rc::new(Reporter::new(config.clone(), store, queries)?);
        let (births, views, peers, vacant) = Default::default();
        Ok(Self {
            camera: Camera::new(&config, &scene, store)?,
            followers: [store.follow(Some(reporter.clone())), store.follow(None)],
            stats: Stats { bits: vec![0; config.listed()], ..Stats::default() },
            config,
            scene,
            reporter,
            births,
            last_tick: 0,
            jumps: Vec::new(),
            views,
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
        self.peers[id as usize] = Some(Peer::new(stream, self.origin, self.config.listed()));
        id
    }

    pub fn close(&mut self, id: u32) {
        if let Some(peer) = self.peers.get_mut(id as usize).and_then(Option::take) {
            self.stats.add(&peer.stats);
            self.vacant.push(id);
        }
    }

    pub fn peer(&mut self, id: u32) -> Result<&mut Peer> {
        peer_in(&mut self.peers, id)
    }

    pub fn set_entity(&mut self, id: u32, entity: Option<Handle>) -> Result<()> {
        peer_in(&mut self.peers, id)?.eyes.set_entity(entity, &self.births);
        let mut viewers = self.reporter.viewers.borrow_mut();
        viewers.extend(entity.map(f64::to_bits));
        // Those that no peer has any more are harmless, so they go only now and then.
        if viewers.len() > 2 * self.peers.len() {
            let claimed = self.peers.iter().flatten().filter_map(|it| it.eyes.claimed());
            *viewers = claimed.map(f64::to_bits).collect();
        }
        Ok(())
    }

    pub fn set_override(&mut self, id: u32, entity: Handle, is_shown: Option<bool>) -> Result<()> {
        peer_in(&mut self.peers, id)
            .map(|it| it.set_override(&self.scene, entity, is_shown, &self.births))
    }

    /// Of one peer, with the entities that it sees and that wait, or of all that there have been.
    pub fn stats(&mut self, id: Option<u32>) -> Result<(Stats, (usize, usize))> {
        if let Some(id) = id {
            return peer_in(&mut self.peers, id)
                .map(|it| (it.stats.clone(), it.counts(&self.scene)));
        }
        let mut all = self.stats.clone();
        self.peers.iter().flatten().for_each(|peer| all.add(&peer.stats));
        Ok((all, (0, 0)))
    }

    /// To be called after each tick that a rollback could undo. The journal has been drained.
    pub fn end_tick(&mut self, store: &Store, tick: u64, settled: u64) {
        self.last_tick = tick;
        self.births.settle(settled / 2);
        self.followers[1].take(|indexes| {
            self.births.note(store, &self.scene.forms, tick, indexes.unwrap_or_default())
        });
        self.peers.iter_mut().flatten().for_each(|peer| peer.eyes.review(&self.births));
    }

    /// Any of the world's state may be new.
    pub fn restored(&mut self, store: &Store) {
        let rolled_back_to = store.changes().rolled_back_to;
        self.camera.forget();
        match rolled_back_to {
            Some(moment) => {
                self.reporter.log.borrow_mut().undo_after(moment);
                self.births.keep_living(store);
                // The way back is a jump too.
                let undone = self.jumps.extract_if(.., |it| 2 * it.0 + 1 > moment);
                self.births.strangers.add_all(undone.map(|it| it.1));
            }
            None => {
                self.reporter.log.borrow_mut().clear();
                (self.births, self.jumps) = Default::default();
            }
        }
        for peer in self.peers.iter_mut().flatten() {
            peer.restored(rolled_back_to);
            peer.eyes.restored(store, rolled_back_to.is_some(), self.last_tick + 1);
        }
    }

    /// The journal has been drained. If that fails, the copy is dropped and all start anew.
    pub fn encode(
        &mut self,
        store: &mut Store,
        queries: &mut Queries,
        pool: &Pool,
        request: Request,
    ) -> Result<()> {
        let mut log = self.reporter.log.take();
        let outcome = caught(|| self.serve_all(store, queries, pool, request, &mut log)).flatten();
        log.clear();
        self.reporter.log.replace(log);
        if outcome.is_err() {
            self.peers.iter_mut().flatten().for_each(Peer::abandon_capture);
            (self.scene, self.views) = Default::default();
            self.scene = caught(|| Scene::new(&self.config, store))??;
            self.camera = Camera::new(&self.config, &self.scene, store)?;
        }
        outcome
    }

    fn serve_all(
        &mut self,
        store: &mut Store,
        queries: &mut Queries,
        pool: &Pool,
        request: Request,
        log: &mut Log,
    ) -> Result<()> {
        let Self { config, scene, camera, followers, peers, .. } = self;
        if log.has_dropped {
            peers.iter_mut().flatten().for_each(Peer::start_afresh);
        }
        scene.tick = request.tick;
        if let Some((interest, query)) = config.interest.as_ref().zip(request.interest)
            && interest.query.replace(query) != query
        {
            self.reporter.finder.filter.replace(Some(queries.get(query)?.filter().clone()));
            camera.forget();
        }
        followers[0].take(|touched| {
            if touched.is_none() {
                camera.forget();
            }
            camera.capture(
                scene,
                (config, store, queries),
                (touched.unwrap_or_default(), request.indexes),
                request.writes,
            )
        })?;
        if let Some(interest) = &config.interest.as_ref().filter(|_| !log.facts.is_empty()) {
            let selection = queries.get(interest.query.get())?;
            for facts in &mut log.facts {
                let is_indexed = |it: &Vec<_>| {
                    store.tables().find(it).is_some_and(|table| selection.may_match(table, store))
                };
                if !facts.unjudged.as_ref().is_none_or(is_indexed) {
                    facts.place = Place::Nowhere;
                }
            }
        }
        for entity in self.births.strangers.drain(..) {
            scene.find(entity).into_iter().for_each(|slot| scene.news.jumped.insert(slot));
        }
        if config.parts.iter().any(|it| it.is_predicted) {
            let entities = peers.iter().flatten().filter_map(|it| it.eyes.entity());
            scene.claim(store, entities.filter_map(|it| scene.find(it)).listed());
        }
        let settled = self.jumps.partition_point(|it| it.0 < request.settled / 2);
        self.jumps.drain(..settled);
        if request.tick >= request.settled / 2 {
            self.jumps
                .add_all(scene.news.jumped.iter().map(|it| (request.tick, scene.entity_at(it))));
        }
        let sources =
            request.views.iter().map(|it| it.sources.len() * (1 + usize::from(it.margin > 0.0)));
        let searches = peers.iter().flatten().map(Peer::searches).chain(sources).sum();
        scene.space.iter_mut().for_each(|it| it.settle(searches, pool));
        self.share_views(pool, request.views)?;

        let Self { config, scene, births, views, peers, .. } = self;
        let capture = Capture {
            scene,
            log,
            births,
            views,
            manifest: &config.manifest,
            settled: request.settled,
        };
        // A peer that has nothing yet may be about to see everything.
        let load = peers.iter().flatten().map(|it| it.load().unwrap_or(scene.heads.len())).sum();
        in_shares(pool, peers, load, |peers| {
            let mut scratch = SCRATCH.take().unwrap_or_default();
            peers.iter_mut().flatten().for_each(|it| it.serve(&capture, &mut scratch));
            SCRATCH.set(Some(scratch));
        });
        Ok(())
    }

    fn share_views(&mut self, pool: &Pool, requests: &[ViewRequest]) -> Result<()> {
        self.peers.iter_mut().flatten().for_each(|peer| peer.views.clear());
        let mut old: hashbrown::HashMap<_, _> = self.views.drain(..).collect();
        for (place, request) in requests.iter().enumerate() {
            self.views.push((request.id, old.remove(&request.id).unwrap_or_default()));
            request
                .peers
                .iter()
                .try_for_each(|&id| peer_in(&mut self.peers, id).map(|it| it.views.push(place)))?;
        }
        let load = requests.iter().map(|it| it.sources.len() * 64).sum();
        let mut work: Vec<_> = requests.iter().zip(&mut self.views).collect();
        let scene = &self.scene;
        in_shares(pool, &mut work, load, |share| {
            share.iter_mut().for_each(|(request, view)| {
                view.1.look(scene, request.balls(scene), request.margin)
            })
        });
        Ok(())
    }

    /// By id, and 0 where there is none.
    pub fn packet_lengths(&self) -> impl Iterator<Item = usize> {
        self.peers.iter().map(|peer| peer.as_ref().map_or(0, |peer| peer.packet.len()))
    }
}

fn peer_in(peers: &mut [Option<Peer>], id: u32) -> Result<&mut Peer> {
    let peer = peers.get_mut(id as usize).and_then(Option::as_mut);
    peer.ok_or_else(|| Error::InvalidArgument("the peer has been closed".into()))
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
