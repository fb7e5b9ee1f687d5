//! Events: encoded once in their capture, and queued for each peer that may have them.

use std::collections::VecDeque;
use std::ops::Range;

use super::config::{Address, ChannelConfig};
use super::format::put_row;
use super::last_owners::{Deaths, LastOwners};
use super::scene::Scene;
use super::sight::Sight;
use super::slots::{Bits, generation_of, members, slot_of};
use super::wire::put_varint;
use crate::error::{Error, Result};
use crate::growth::{Grow, Reserve};
use crate::store::Store;
use crate::store::changes::Subscription;
use crate::store::entities::Handle;
use crate::store::memory::cast;

/// A peer for which more waits is too far behind.
const MAX_BACKLOG_BYTES: usize = 1 << 20;

enum Recipients {
    Everyone,
    /// The peers of these two entities.
    Owners([Handle; 2]),
    Seeing(usize),
    /// Those who saw this slot a capture ago, when the entity was alive.
    Saw(usize),
    Nobody,
}

pub struct Events {
    channels: Vec<ChannelConfig>,
    deaths: Option<Deaths>,
    bytes: Vec<u8>,
    list: Vec<(Recipients, Range<usize>)>,
}

impl Events {
    pub fn new(channels: Vec<ChannelConfig>, deaths: Option<Deaths>) -> Self {
        Self { channels, deaths, bytes: Vec::new(), list: Vec::new() }
    }

    /// Whether a peer's sight decides about any of them.
    fn need_sight(&self) -> bool {
        self.channels.iter().any(|channel| matches!(channel.address, Address::Seeing(_)))
    }

    /// Takes what was emitted from the store. Returns whether that had to drop any.
    pub fn take(&self, store: &mut Store) -> Result<bool> {
        let mut were_dropped = false;
        let deaths = self.deaths.map(|it| it.subscription);
        for subscription in self.channels.iter().map(subscription).chain(deaths) {
            let mut taken = store.take_backlog(subscription);
            if matches!(taken, Err(Error::ReaderOverflow { .. })) {
                were_dropped = true;
                taken = store.take_backlog(subscription);
            }
            taken?;
        }
        Ok(were_dropped)
    }

    /// Encodes what was taken.
    pub fn capture(&mut self, store: &Store, scene: &Scene) -> Result<()> {
        self.bytes.clear();
        self.list.clear();
        let last_owners = LastOwners::new(store, self.deaths)?;
        for (number, channel) in self.channels.iter().enumerate() {
            let table = store.changes().backlog(subscription(channel))?.rows(true);
            for row in 0..table.count() {
                let start = self.bytes.len();
                put_varint(&mut self.bytes, number as u64);
                put_row(&channel.formats, table, row, store.entities().slots(), &mut self.bytes);
                let named = |field| cast::<Handle>(table.column(field).value(row))[0].get();
                let recipients = match channel.address {
                    Address::Everyone => Recipients::Everyone,
                    Address::Owner(field) => owners(scene, &last_owners, named(field)),
                    Address::Seeing(field) => witnesses(scene, named(field)),
                };
                self.list.add((recipients, start..self.bytes.len()));
            }
        }
        Ok(())
    }
}

fn subscription(channel: &ChannelConfig) -> Subscription {
    Subscription { component: channel.component, id: channel.subscription }
}

fn owners(scene: &Scene, last_owners: &LastOwners, entity: Handle) -> Recipients {
    let owner = match scene.find(entity) {
        Some(slot) => scene.named_owner(slot),
        None if entity == 0.0 => return Recipients::Nobody,
        None => last_owners.of(entity),
    };
    Recipients::Owners([entity, owner.unwrap_or(entity)])
}

fn witnesses(scene: &Scene, entity: Handle) -> Recipients {
    match scene.find(entity) {
        Some(slot) => Recipients::Seeing(slot),
        None if scene.lived(slot_of(entity), generation_of(entity)) => {
            Recipients::Saw(slot_of(entity))
        }
        None => Recipients::Nobody,
    }
}

/// The events that wait for one peer.
#[derive(Default)]
pub struct Outbox {
    bytes: VecDeque<u8>,
    /// Each one's length and capture.
    pub waiting: VecDeque<(usize, u64)>,
    /// What it saw in the last capture, if any event depends on that.
    saw: Bits,
}

impl Outbox {
    pub fn collect(&mut self, events: &Events, scene: &Scene, entity: Handle, sight: &Sight) {
        for (recipients, range) in &events.list {
            let is_recipient = match *recipients {
                Recipients::Everyone => true,
                Recipients::Owners(owners) => owners.contains(&entity),
                Recipients::Seeing(slot) => sight.sees(scene, slot),
                Recipients::Saw(slot) => self.saw.has(slot),
                Recipients::Nobody => false,
            };
            if is_recipient {
                self.bytes.room_for(range.len()).extend(&events.bytes[range.clone()]);
                self.waiting.room_for(1).push_back((range.len(), scene.ledger.capture));
            }
        }
        if events.need_sight() {
            self.saw.reset(scene.ledger.heads.len());
            for slot in members(&sight.near.0) {
                self.saw.set(slot, sight.sees(scene, slot));
            }
        }
    }

    /// An entity that is hidden and then dies must not be heard of.
    pub fn overlook(&mut self, entity: Handle) {
        self.saw.set(slot_of(entity), false);
    }

    pub fn is_overfull(&self) -> bool {
        self.bytes.len() + self.waiting.len() * size_of::<(usize, u64)>() > MAX_BACKLOG_BYTES
    }

    fn length_of(&self, count: usize) -> usize {
        self.waiting.iter().take(count).map(|event| event.0).sum()
    }

    pub fn put(&self, count: usize, out: &mut Vec<u8>) {
        put_varint(out, count as u64);
        let bytes = self.bytes.range(..self.length_of(count));
        out.room_for(bytes.len()).extend(bytes);
    }

    pub fn sent(&mut self, count: usize) {
        self.bytes.drain(..self.length_of(count));
        self.waiting.drain(..count);
    }
}
