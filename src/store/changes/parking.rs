//! The changes of disabled entities, which wait where a reader's iterations do not have to pass them.
//!
//! They are kept by a second subscriber of the same component, so a snapshot saves them as it does
//! any reader's. A third, to the disabled tag, lists who has been enabled since the last iteration.

use super::{Changes, Inbox, Indexes, Interest, Subscriber, Subscription};
use crate::error::Result;
use crate::growth::Collect;
use crate::schema::ComponentId;
use crate::store::entities::{Handle, Slots, index_of};
use crate::store::transitions::Transitions;
use crate::store::{Store, Tables};

/// Of a lot, each with its entity.
type Rows = Vec<(usize, Handle)>;

#[derive(Clone, Copy)]
pub struct Parking {
    /// The subscriber that keeps the changes.
    pub lot: Subscription,
    /// The tag of disabled entities.
    pub disabled: ComponentId,
}

impl Parking {
    /// It is made when something is first parked, since it slows `enable` down.
    pub(super) fn listener(self) -> Subscription {
        Subscription { component: self.disabled, id: self.lot.id }
    }

    fn holds_index(self, slots: Slots, tables: &Tables, index: usize) -> bool {
        let slot = slots.get(index).filter(|slot| slot.generation() > 0);
        slot.and_then(|slot| tables.get(slot.table())).is_some_and(|it| it.has(self.disabled))
    }

    fn holds(self, slots: Slots, tables: &Tables, entity: Handle) -> bool {
        slots.alive(entity).is_some() && self.holds_index(slots, tables, index_of(entity))
    }
}

impl Changes {
    /// Makes `lot`, a new subscriber of the same component, keep what `reader` must not see yet.
    pub fn park_in(&mut self, reader: Subscription, parking: Parking) -> Result<()> {
        let lot = self.subscriber_mut(parking.lot)?;
        (lot.is_lot, lot.inbox.was_read) = (true, true);
        self.subscriber_mut(reader)?.parking = Some(parking);
        Ok(())
    }

    /// The parked indexes that may have been enabled, or have died, since the reader's last iteration.
    pub fn stirred(&self, parking: Parking) -> Result<impl Iterator<Item = usize>> {
        let parked = &self.subscriber(parking.lot)?.inbox.indexes;
        let among = self.enabled_since(parking).unwrap_or(parked);
        Ok(among.iter().filter(|&index| parked.contains(index)))
    }

    /// `None` if that is unknown, as after a restore.
    fn enabled_since(&self, parking: Parking) -> Option<&Indexes> {
        let Inbox { was_read, indexes } = &self.find(parking.listener())?.inbox;
        was_read.then_some(indexes)
    }
}

impl Store {
    /// Whether the reader's change to this entity has to wait.
    pub fn is_parked(&self, reader: &Subscriber, entity: Handle) -> bool {
        let parking = reader.parking.filter(|_| self.changes.parks);
        parking.is_some_and(|it| it.holds(self.entities.slots(), &self.tables, entity))
    }

    /// The entities whose parked removals the reader's next iteration will take, oldest first.
    pub(super) fn due_removals(&self, parking: Parking) -> Result<Vec<Handle>> {
        Ok(self.stirred_rows(parking)?.0.into_iter().map(|(_, entity)| entity).listed())
    }

    /// The rows that are due and those that stay, of the stirred indexes. The lot of a backlog lists
    /// in its inbox whose rows it has.
    fn stirred_rows(&self, parking: Parking) -> Result<(Rows, Rows)> {
        let lot = self.changes.backlog(parking.lot)?;
        let mut due = match self.changes.enabled_since(parking) {
            None => lot.entities(false).enumerate().listed(),
            Some(_) if self.changes.stirred(parking)?.next().is_none() => Vec::new(),
            Some(_) => lot.rows_of(self.changes.stirred(parking)?),
        };
        let stays =
            |it: &mut (usize, Handle)| parking.holds(self.entities.slots(), &self.tables, it.1);
        let staying = due.extract_if(.., stays).listed();
        Ok((due, staying))
    }

    /// Moves the parked changes that are due back to the reader's inbox.
    pub(super) fn unpark_indexes(&mut self, reader: Subscription, parking: Parking) -> Result<()> {
        let is_due = |&it: &usize| !parking.holds_index(self.entities.slots(), &self.tables, it);
        let due = self.changes.stirred(parking)?.filter(is_due).listed();
        for index in due {
            self.changes.subscriber_mut(reader)?.inbox.indexes.insert(index);
            self.changes.subscriber_mut(parking.lot)?.inbox.indexes.remove(index);
        }
        Ok(())
    }

    /// Parks the disabled ones among the changes that the reader has just taken.
    pub(super) fn park_indexes(&mut self, reader: Subscription, parking: Parking) -> Result<()> {
        let Inbox { was_read, indexes } = &self.changes.subscriber(reader)?.taken;
        let parked = if *was_read {
            let slots = self.entities.slots();
            indexes.iter().filter(|&it| parking.holds_index(slots, &self.tables, it)).listed()
        } else {
            let disabled = self.tables.holding(parking.disabled);
            let entities = disabled.flat_map(|(_, table)| &table.handles()[..table.count()]);
            let indexes = entities.map(|entity| index_of(entity.get()));
            indexes.filter(|&index| self.place_of(reader.component, index).is_some()).listed()
        };
        let lot = &mut self.changes.subscriber_mut(parking.lot)?.inbox.indexes;
        parked.into_iter().for_each(|index| lot.insert(index));
        self.listen(parking)
    }

    /// Moves the parked removals that are due back to the front of the reader's backlog.
    pub(super) fn unpark_rows(&mut self, reader: Subscription, parking: Parking) -> Result<()> {
        let (due, staying) = self.stirred_rows(parking)?;
        if due.is_empty() && staying.is_empty() {
            return Ok(());
        }
        self.changes.with_lot(reader, parking, |backlog, lot, indexes| {
            backlog.reclaim(lot, &due)?;
            due.iter().for_each(|it| _ = indexes.remove(index_of(it.1)));
            staying.iter().for_each(|it| indexes.insert(index_of(it.1)));
            Ok(())
        })
    }

    /// Parks the disabled ones among the removals that the reader has just taken.
    pub(super) fn park_rows(&mut self, reader: Subscription, parking: Parking) -> Result<()> {
        let (slots, tables) = (self.entities.slots(), &self.tables);
        self.changes.with_lot(reader, parking, |backlog, lot, indexes| {
            let is_parked = |entity| parking.holds(slots, tables, entity);
            let parked = backlog.entities(true).filter(|&entity| is_parked(entity));
            parked.for_each(|entity| indexes.insert(index_of(entity)));
            backlog.hand_over(lot, is_parked);
            Ok(())
        })?;
        self.listen(parking)
    }

    /// From here on, notes who is enabled.
    fn listen(&mut self, parking: Parking) -> Result<()> {
        let listener = parking.listener();
        if self.changes.find(listener).is_none() {
            if self.changes.subscriber(parking.lot)?.inbox.indexes.is_empty() {
                return Ok(());
            }
            self.changes.insert(listener, Subscriber::new(Interest::Losers, None));
            self.transitions = Transitions::default();
        }
        let inbox = &mut self.changes.subscriber_mut(listener)?.inbox;
        inbox.was_read = true;
        inbox.indexes.clear();
        Ok(())
    }
}
