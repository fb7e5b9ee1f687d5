//! Events: encoded once in their capture, and queued for each peer that may have them.

use std::collections::VecDeque;
use std::iter::repeat_n;
use std::ops::Range;

use super::config::{Address, ChannelConfig};
use super::format::put_row;
use super::had::{Had, Stamp};
use super::last_owners::{Deaths, LastOwners};
use super::scene::Scene;
use super::sight::Sight;
use super::slots::{Bits, generation_of, members, slot_of};
use super::wire::put_varint;
use crate::error::{Error, Result};
use crate::growth::{Grow, Reserve};
use crate::store::Store;
use crate::store::changes::{Subscription, may_come_again};
use crate::store::entities::Handle;
use crate::store::memory::cast;

/// A peer for which more waits is too far behind.
const MAX_BACKLOG_BYTES: usize = 1 << 20;
/// What each counts for, beside its values.
const BYTES_PER_EVENT: usize = 16;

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
    list: Vec<(Recipients, Range<usize>, Stamp)>,
    /// The last moment that no rollback reaches.
    settled: u64,
}

impl Events {
    pub fn new(channels: Vec<ChannelConfig>, deaths: Option<Deaths>) -> Self {
        Self { channels, deaths, bytes: Vec::new(), list: Vec::new(), settled: 0 }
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
    pub fn capture(&mut self, store: &Store, scene: &Scene, settled: u64) -> Result<()> {
        let mut values = Vec::new();
        self.settled = settled;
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
                let moment = table.handles()[row].get() as u64;
                // One that is settled by now may still be the repeat of one that was sent.
                let hash = may_come_again(moment, 0)
                    .then(|| store.hash_of_taken(subscription(channel), row, &mut values));
                let stamp = Stamp { moment, hash: hash.transpose()? };
                self.list.add((recipients, start..self.bytes.len(), stamp));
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
    /// Each one's length, capture and stamp.
    pub waiting: VecDeque<(usize, u64, Stamp)>,
    had: Had,
    /// What it saw in the last capture, if any event depends on that.
    saw: Bits,
}

impl Outbox {
    pub fn collect(&mut self, events: &Events, scene: &Scene, entity: Handle, sight: &Sight) {
        self.had.settle(events.settled);
        for (recipients, range, stamp) in &events.list {
            let is_recipient = match *recipients {
                Recipients::Everyone => true,
                Recipients::Owners(owners) => owners.contains(&entity),
                Recipients::Seeing(slot) => sight.sees(scene, slot),
                Recipients::Saw(slot) => self.saw.has(slot),
                Recipients::Nobody => false,
            };
            if is_recipient && !self.had.spares(*stamp) {
                self.bytes.room_for(range.len()).extend(&events.bytes[range.clone()]);
                self.waiting.room_for(1).push_back((range.len(), scene.ledger.capture, *stamp));
            }
        }
        self.had.forget_spared(events.settled);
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
        self.bytes.len() + self.waiting.len() * BYTES_PER_EVENT > MAX_BACKLOG_BYTES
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
        self.waiting.drain(..count).for_each(|event| self.had.note(event.2));
    }

    pub fn drop_waiting(&mut self) {
        *self = Self { had: std::mem::take(&mut self.had), ..Self::default() };
    }

    /// What still waits was addressed before the rollback, and names only entities of ticks that stand.
    pub fn undo_after(&mut self, moment: u64) {
        let stands = |stamp: &Stamp| stamp.moment <= moment;
        let mut fates = self.waiting.iter().flat_map(|it| repeat_n(stands(&it.2), it.0));
        self.bytes.retain(|_| fates.next() == Some(true));
        self.waiting.retain(|event| stands(&event.2));
        self.saw = Bits::default();
        self.had.undo_after(moment);
    }
}
