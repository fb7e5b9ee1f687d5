//! What an iteration takes from a reader, and gives back if it is cut short.

use std::cell::Cell;

use hashbrown::HashSet;

use super::{Parking, Subscriber, Subscription};
use crate::error::Result;
use crate::growth::{Grow, Reserve};
use crate::schema::Storage;
use crate::store::Store;
use crate::store::entities::{Handle, index_of};

impl Store {
    fn parking_of(&self, reader: Subscription) -> Result<Option<Parking>> {
        Ok(self.changes.subscriber(reader)?.parking.filter(|_| self.changes.parks))
    }

    /// Empties a reader's inbox, into `taken` and its parking lot.
    pub fn take_inbox(&mut self, reader: Subscription) -> Result<()> {
        let parking = self.parking_of(reader)?;
        parking.map_or(Ok(()), |it| self.unpark_indexes(reader, it))?;
        let Subscriber { inbox, taken, .. } = self.changes.subscriber_mut(reader)?;
        std::mem::swap(inbox, taken);
        inbox.was_read = true;
        inbox.indexes.clear();
        parking.map_or(Ok(()), |it| self.park_indexes(reader, it))
    }

    pub fn take_backlog(&mut self, reader: Subscription) -> Result<()> {
        self.drain()?;
        let parking = self.parking_of(reader)?;
        parking.map_or(Ok(()), |it| self.unpark_rows(reader, it))?;
        self.changes.take_backlog(reader, &self.registry)?;
        parking.map_or(Ok(()), |it| self.park_rows(reader, it))
    }

    /// The entity of each removal that the reader has `taken`, or else that its next iteration would take.
    pub fn losers(&self, reader: Subscription, taken: bool) -> Result<Vec<Handle>> {
        let parking = self.changes.subscriber(reader)?.parking.filter(|_| !taken);
        let mut losers = parking.map_or(Ok(Vec::new()), |it| self.due_removals(it))?;
        losers.add_all(self.changes.backlog(reader)?.entities(taken));
        Ok(losers)
    }

    /// What the reader last took of these entities waits again.
    pub fn put_back(&mut self, reader: Subscription, entities: &[Cell<Handle>]) -> Result<()> {
        let is_singleton = self.registry.component(reader.component)?.storage == Storage::Singleton;
        let Subscriber { inbox, taken, backlog, .. } = self.changes.subscriber_mut(reader)?;
        let entities = entities.iter().map(Cell::get);
        if let Some(backlog) = backlog {
            let mut unread = HashSet::new();
            unread.room_for(entities.len()).extend(entities.map(Handle::to_bits));
            return backlog.put_back(|entity| unread.contains(&entity.to_bits()));
        }
        // A singleton's change is one for all entities.
        let indexes = entities.map(|entity| if is_singleton { 0 } else { index_of(entity) });
        for index in indexes.filter(|&index| !taken.was_read || taken.indexes.contains(index)) {
            inbox.indexes.insert(index);
        }
        Ok(())
    }
}
