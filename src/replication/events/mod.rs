//! Events: encoded and addressed when they are emitted, and queued for each peer that may have them.

mod facts;
mod had;
mod outbox;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use hashbrown::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use facts::{FactFinder, children_of};
pub use facts::{Facts, Place};
use had::Stamp;
pub use outbox::Outbox;

use super::blob::Blobs;
use super::config::{Address, Config};
use super::format::{number_at, put_row};
use super::wire::put_varint;
use crate::error::Result;
use crate::growth::{Collect, Grow, Reserve, caught};
use crate::query::Queries;
use crate::store::changes::{Subscription, may_come_again};
use crate::store::entities::Handle;
use crate::store::followers::Witness;
use crate::store::{Store, Table};

/// Those with a number name one of the log's facts.
#[derive(Clone, Copy)]
pub enum Recipients {
    Everyone,
    /// With the entity, whose own peer has it even if nothing else is known.
    Owners(Handle, Option<usize>),
    Seeing(usize),
    SameAs {
        team: usize,
        value: f64,
        roster: usize,
    },
    Nobody,
}

pub struct Event {
    pub recipients: Recipients,
    /// Its definition's place among all that is listed.
    listed: usize,
    /// The number of its blob.
    blob: usize,
    stamp: Stamp,
}

/// What has been emitted since the last capture.
#[derive(Default)]
pub struct Log {
    pub events: Vec<Event>,
    pub facts: Vec<Facts>,
    /// The peers' entities with their values of one team field, by the bits of their handles.
    rosters: Vec<Vec<(u64, f64)>>,
    /// Places among the facts, by the bits of their entities' handles, whose spawns still wait.
    unborn: HashMap<u64, usize>,
    blobs: Blobs,
    /// The last facts of those that have died, by the bits of their handles, for events that come later.
    dead: HashMap<u64, Facts>,
    pub has_dropped: bool,
}

impl Log {
    pub fn clear(&mut self) {
        self.events.clear();
        self.facts.clear();
        self.rosters.clear();
        self.unborn.clear();
        self.blobs.clear();
        self.dead.clear();
        self.has_dropped = false;
    }

    /// None for an entity that no peer had then.
    pub fn value_in(&self, roster: usize, entity: Handle) -> Option<f64> {
        let roster = &self.rosters[roster];
        roster.binary_search_by_key(&entity.to_bits(), |it| it.0).ok().map(|at| roster[at].1)
    }

    /// What is left names only entities of the ticks that stand.
    pub fn undo_after(&mut self, moment: u64) {
        self.events.retain(|it| it.stamp.moment <= moment);
        self.dead.clear();
        self.unborn.clear();
    }
}

/// Writes the log, as the store tells it what happens.
pub struct Reporter {
    config: Rc<Config>,
    pub finder: FactFinder,
    subscriptions: Vec<Subscription>,
    retention: usize,
    pub log: RefCell<Log>,
    /// The bits of the handles of the peers' entities.
    pub viewers: RefCell<BTreeSet<u64>>,
}

impl Reporter {
    pub fn new(config: Rc<Config>, store: &Store, queries: &mut Queries) -> Result<Self> {
        let finder = FactFinder::new(&config, store, queries)?;
        let subscriptions = config.channels.iter().map(|it| it.subscription).collect();
        Ok(Self {
            config,
            finder,
            subscriptions,
            retention: store.changes().retention(),
            log: RefCell::default(),
            viewers: RefCell::default(),
        })
    }

    /// Past the world's retention, or without memory, all that waits is dropped.
    fn write(&self, write: impl FnOnce(&mut Log)) {
        let mut log = self.log.borrow_mut();
        if log.dead.len() >= self.retention {
            log.dead.clear();
        }
        if log.events.len() >= self.retention {
            *log = Log { has_dropped: true, ..Log::default() };
        }
        if caught(|| write(&mut log)).is_err() {
            *log = Log { has_dropped: true, ..Log::default() };
        }
    }

    fn roster_of(
        &self,
        store: &Store,
        team: usize,
        viewers: &BTreeSet<u64>,
        log: &mut Log,
    ) -> usize {
        let value = |bits| self.finder.team_of(store, team, f64::from_bits(bits));
        let roster = viewers.iter().filter_map(|&it| Some((it, value(it)?))).listed();
        let bits = |it: &(u64, f64)| (it.0, it.1.to_bits());
        if log.rosters.last().is_none_or(|it| !it.iter().map(bits).eq(roster.iter().map(bits))) {
            log.rosters.add(roster);
        }
        log.rosters.len() - 1
    }

    fn facts_about(&self, store: &Store, entity: Handle, log: &mut Log) -> Option<usize> {
        let facts = match log.dead.get(&entity.to_bits()) {
            Some(facts) => facts.clone(),
            None if self.finder.has_row(store, entity) => {
                self.finder.find(&self.config, store, entity)
            }
            None if store.entities().slots().alive(entity).is_some() => {
                let place =
                    *log.unborn.room_for(1).entry(entity.to_bits()).or_insert(log.facts.len());
                if place < log.facts.len() {
                    return Some(place);
                }
                Facts::unborn(entity)
            }
            None => return None,
        };
        log.facts.add(facts);
        Some(log.facts.len() - 1)
    }
}

impl Witness for Reporter {
    fn subscriptions(&self) -> &[Subscription] {
        &self.subscriptions
    }

    fn emitted(&self, store: &Store, number: usize, table: &Table) {
        if table.count() == 0 {
            return self.log.borrow_mut().has_dropped = true;
        }
        let (channel, row) = (&self.config.channels[number], 0);
        let value =
            |field: usize| number_at(table.column(field).bytes, channel.formats[field].scalar, row);
        let viewers = self.viewers.borrow();
        self.write(|log| {
            let recipients = match channel.address {
                Address::Everyone => Recipients::Everyone,
                Address::Owner(field) if value(field) == 0.0 => Recipients::Nobody,
                Address::Owner(field) => {
                    Recipients::Owners(value(field), self.facts_about(store, value(field), log))
                }
                Address::Seeing(field) => self
                    .facts_about(store, value(field), log)
                    .map_or(Recipients::Nobody, Recipients::Seeing),
                Address::SameAs(field, team) => {
                    let roster = self.roster_of(store, team, &viewers, log);
                    Recipients::SameAs { team, value: value(field), roster }
                }
            };
            put_varint(&mut log.blobs.bytes, number as u64);
            put_row(&channel.formats, table, row, &mut log.blobs);
            let (blob, moment) = (log.blobs.len(), table.handles()[row].get() as u64);
            let bytes = log.blobs.close();
            // One that is settled by the next capture may still be the repeat of one that was sent.
            let stamp = Stamp { moment, hash: may_come_again(moment, 0).then(|| xxh3_64(bytes)) };
            log.events.add(Event { recipients, listed: channel.listed, blob, stamp });
        });
    }

    fn caught_up(&self, store: &Store) {
        if self.log.borrow().unborn.is_empty() {
            return;
        }
        self.write(|Log { unborn, facts, .. }| {
            let is_born = |bits: &u64| self.finder.has_row(store, f64::from_bits(*bits));
            for (bits, place) in unborn.extract_if(|bits, _| is_born(bits)) {
                facts[place] = self.finder.find(&self.config, store, f64::from_bits(bits));
            }
        });
    }

    fn minds_deaths(&self) -> bool {
        self.config
            .channels
            .iter()
            .any(|it| matches!(it.address, Address::Owner(_) | Address::Seeing(_)))
    }

    fn dying(&self, store: &Store, entity: Handle) {
        self.write(|log| {
            // Its descendants die too, and by then they may have lost their parents.
            let (mut next, mut later) = (Some(entity), Vec::new());
            while let Some(entity) = next {
                if self.finder.has_row(store, entity) && !log.dead.contains_key(&entity.to_bits()) {
                    let facts = self.finder.find(&self.config, store, entity);
                    if let Some(place) = log.unborn.remove(&entity.to_bits()) {
                        log.facts[place] = facts.clone();
                    }
                    log.dead.room_for(1).insert(entity.to_bits(), facts);
                    later.add_all(children_of(store, self.config.child_of, entity));
                }
                next = later.pop();
            }
        });
    }
}
