//! The one feed of additions, changes, removals and events. Each reader has an inbox of its own.

mod backlog;
mod compare;
mod heard;
mod inbox;
mod parking;
mod reading;
mod row_finder;
mod watch;

use std::collections::BTreeMap;

pub use backlog::Backlog;
pub(super) use compare::mean_the_same;
use heard::Heard;
pub use heard::may_come_again;
pub use inbox::{Inbox, Indexes};
pub use parking::Parking;
pub(super) use watch::Watch;
pub use watch::{Interest, Subscriber};

use super::memory::Bytes;
use super::transition::Transition;
use super::transitions::Transitions;
use super::{Store, Tables};
use crate::error::{Error, Result};
use crate::schema::{ComponentId, Registry};

#[derive(Clone, Copy, PartialEq)]
pub struct Subscription {
    pub component: ComponentId,
    pub id: u32,
}

pub struct Changes {
    watches: BTreeMap<ComponentId, Watch>,
    next_id: u32,
    retention: usize,
    /// Off while a log of format 1 is replayed, whose readers lost the changes of disabled entities.
    pub parks: bool,
    /// The last moment that stands, if the last restore was a rollback.
    pub rolled_back_to: Option<u64>,
}

impl Changes {
    pub(super) fn new(retention: usize) -> Self {
        Self { watches: BTreeMap::new(), next_id: 0, retention, parks: true, rolled_back_to: None }
    }

    pub(super) fn watched(&self) -> impl Iterator<Item = ComponentId> {
        self.watches.keys().copied()
    }

    pub fn is_watched(&self, component: ComponentId) -> bool {
        self.watches.contains_key(&component)
    }

    pub(super) fn watch(&self, component: ComponentId) -> Option<&Watch> {
        self.watches.get(&component)
    }

    /// Makes every reader a new one, and forgets what was opened for writing.
    pub(super) fn reset(&mut self, spares: impl Fn(ComponentId) -> bool) {
        self.rolled_back_to = None;
        for watch in self.watches.values_mut().filter(|watch| !spares(watch.component)) {
            watch.close();
            for Subscriber { inbox, backlog, heard, is_lot, .. } in watch.subscribers.values_mut() {
                *heard = Heard::default();
                inbox.was_read = *is_lot;
                inbox.indexes.clear();
                backlog.iter_mut().for_each(Backlog::clear);
            }
        }
    }

    pub fn retention(&self) -> usize {
        self.retention
    }

    #[inline]
    pub(super) fn watch_mut(&mut self, component: ComponentId) -> Option<&mut Watch> {
        self.watches.get_mut(&component)
    }

    fn find(&self, Subscription { component, id }: Subscription) -> Option<&Subscriber> {
        self.watches.get(&component)?.subscribers.get(&id)
    }

    fn insert(&mut self, Subscription { component, id }: Subscription, subscriber: Subscriber) {
        let watch = self.watches.entry(component).or_insert_with(|| Watch::new(component));
        watch.comparing += usize::from(subscriber.interest.compares());
        watch.subscribers.insert(id, subscriber);
    }

    pub fn subscriber(&self, subscription: Subscription) -> Result<&Subscriber> {
        self.find(subscription).ok_or_else(unknown)
    }

    pub fn subscriber_mut(
        &mut self,
        Subscription { component, id }: Subscription,
    ) -> Result<&mut Subscriber> {
        let watch = self.watches.get_mut(&component);
        watch.and_then(|watch| watch.subscribers.get_mut(&id)).ok_or_else(unknown)
    }

    pub fn backlog(&self, subscription: Subscription) -> Result<&Backlog> {
        self.subscriber(subscription)?.backlog.as_ref().ok_or_else(unknown)
    }

    /// Gives one reader what waits for another of the same component and interest.
    pub fn hand_over(&mut self, from: Subscription, to: Subscription) -> Result<()> {
        self.subscriber(to)?;
        let from = self.subscriber_mut(from)?;
        let (inbox, backlog) = (std::mem::take(&mut from.inbox), from.backlog.take());
        let heard = std::mem::take(&mut from.heard);
        let to = self.subscriber_mut(to)?;
        (to.inbox, to.backlog, to.heard) = (inbox, backlog, heard);
        Ok(())
    }

    /// Lends a reader's backlog, and the backlog and the indexes of its parking lot.
    fn with_lot(
        &mut self,
        reader: Subscription,
        Parking { lot, .. }: Parking,
        work: impl FnOnce(&mut Backlog, &mut Backlog, &mut Indexes) -> Result<()>,
    ) -> Result<()> {
        let subscribers = &mut self.watch_mut(reader.component).ok_or_else(unknown)?.subscribers;
        let mut both = subscribers.iter_mut().filter(|it| [reader.id, lot.id].contains(it.0));
        let (Some((_, first)), Some((_, second))) = (both.next(), both.next()) else {
            return Err(unknown());
        };
        let (reader, lot) = if first.is_lot { (second, first) } else { (first, second) };
        let (backlog, parked) =
            reader.backlog.as_mut().zip(lot.backlog.as_mut()).ok_or_else(unknown)?;
        work(backlog, parked, &mut lot.inbox.indexes)
    }

    /// Hands the reader its backlog, unless it must first be told that some was dropped.
    pub fn take_backlog(&mut self, subscription: Subscription, registry: &Registry) -> Result<()> {
        let limit = self.retention;
        let backlog = self.subscriber_mut(subscription)?.backlog.as_mut().ok_or_else(unknown)?;
        match backlog.take_dropped() {
            0 => backlog.take(),
            dropped => {
                let name = registry.component(subscription.component)?.name.to_string();
                return Err(Error::ReaderOverflow { name, dropped, limit });
            }
        }
        Ok(())
    }

    pub(super) fn emit(
        &mut self,
        event: &Transition,
        items: &Bytes,
        moment: f64,
        registry: &Registry,
    ) -> Result<()> {
        for aside in &event.asides {
            let fields = &registry.component(aside.component)?.fields;
            let subscribers = self
                .watch_mut(aside.component)
                .into_iter()
                .flat_map(|it| it.subscribers.values_mut());
            for Subscriber { backlog, heard, .. } in subscribers {
                let Some(backlog) = backlog else { continue };
                backlog.push(moment, |table, row| {
                    table.write_defaults(fields, row);
                    aside.write(items, table, row);
                });
                heard.spare(backlog.rows(false), fields);
            }
        }
        Ok(())
    }

    /// After tables got new numbers, whatever was open might be any of them.
    pub(super) fn renumber(&mut self, tables: &Tables) {
        for watch in self.watches.values_mut().filter(|watch| !watch.open.members().is_empty()) {
            watch.open.clear();
            tables.holding(watch.component).for_each(|(id, _)| _ = watch.open.insert(id.index()));
        }
    }
}

fn unknown() -> Error {
    Error::InvalidArgument("the reader has been disposed".into())
}

impl Store {
    pub fn subscribe(&mut self, component: ComponentId, interest: Interest) -> Result<u32> {
        self.drain()?;
        self.registry.component(component)?;
        let backlog = || Backlog::new(component, &self.registry, self.changes.retention);
        let backlog = (interest == Interest::Backlog).then(backlog).transpose()?;
        let compared =
            self.changes.watches.get(&component).is_some_and(|watch| watch.comparing > 0);
        if !compared && interest.compares() {
            self.tables.set_shadowed(component, true)?;
            self.transitions = Transitions::default();
        }
        if self.changes.watch(component).is_none() {
            self.transitions = Transitions::default();
        }
        let id = self.changes.next_id;
        self.changes.next_id = id.wrapping_add(1);
        self.changes.insert(Subscription { component, id }, Subscriber::new(interest, backlog));
        Ok(id)
    }

    pub fn unsubscribe(&mut self, Subscription { component, id }: Subscription) -> Result<()> {
        self.drain()?;
        let parking = self.changes.find(Subscription { component, id }).and_then(|it| it.parking);
        parking.map_or(Ok(()), |it| self.unsubscribe(it.listener()))?;
        let Some(watch) = self.changes.watch_mut(component) else { return Ok(()) };
        let compared = watch.subscribers.remove(&id).is_some_and(|it| it.interest.compares());
        watch.comparing -= usize::from(compared);
        if compared && watch.comparing == 0 {
            watch.marked.clear();
            self.tables.set_shadowed(component, false)?;
            self.transitions = Transitions::default();
        }
        if watch.subscribers.is_empty() {
            self.changes.watches.remove(&component);
            self.transitions = Transitions::default();
        }
        Ok(())
    }
}
