//! Everything that is kept for one watched component. What nobody watches has none of it.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Backlog, Heard, Inbox, Parking};
use crate::schema::ComponentId;
use crate::store::entities::{Handle, index_of};
use crate::store::index_set::IndexSet;
use crate::store::memory::copy;
use crate::store::{Table, TableId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interest {
    Added,
    Changed,
    /// Removals, or the events of a channel.
    Backlog,
    /// Only that values be compared: for observers, which take the differences as they are found.
    Compared,
    /// Only who lost the component.
    Losers,
}

impl Interest {
    pub fn compares(self) -> bool {
        matches!(self, Self::Changed | Self::Compared)
    }
}

pub struct Subscriber {
    pub interest: Interest,
    pub inbox: Inbox,
    /// The inbox as the last iteration found it.
    pub(super) taken: Inbox,
    pub backlog: Option<Backlog>,
    pub(super) heard: Heard,
    /// None if it sees disabled entities too.
    pub parking: Option<Parking>,
    /// Whether it only keeps what another has parked.
    pub is_lot: bool,
}

impl Subscriber {
    pub(super) fn new(interest: Interest, backlog: Option<Backlog>) -> Self {
        let (inbox, taken, heard) = Default::default();
        Self { interest, inbox, taken, backlog, heard, parking: None, is_lot: false }
    }
}

pub struct Watch {
    pub component: ComponentId,
    pub subscribers: BTreeMap<u32, Subscriber>,
    /// How many of them need values compared.
    pub comparing: usize,
    /// What has been opened for writing since the last comparison: whole tables, and single entities.
    pub open: IndexSet,
    pub touched: IndexSet,
    /// Entities that count as changed at the next comparison, whatever their values.
    pub marked: Vec<Handle>,
}

impl Watch {
    pub fn new(component: ComponentId) -> Self {
        let (subscribers, open, touched, marked) = Default::default();
        Self { component, subscribers, comparing: 0, open, touched, marked }
    }

    pub fn is_open(&self, table: TableId) -> bool {
        self.open.contains(table.index())
    }

    pub fn touch(&mut self, index: usize) {
        self.touched.insert(index);
    }

    /// Nothing is left to compare.
    pub fn close(&mut self) {
        self.open.clear();
        self.touched.clear();
        self.marked.clear();
    }

    /// Tells the readers of `changed`, and those of `added` too if the component is new.
    pub fn publish(&mut self, indexes: impl Iterator<Item = usize> + Clone, is_new: bool) {
        for Subscriber { interest, inbox, backlog, is_lot, .. } in self.subscribers.values_mut() {
            let wants = *interest == Interest::Changed || (is_new && *interest == Interest::Added);
            if *is_lot {
                // A snapshot drops the index of an entity without the component, so it must not revive.
                if is_new && backlog.is_none() && !inbox.indexes.is_empty() {
                    indexes.clone().for_each(|index| _ = inbox.indexes.remove(index));
                }
            } else if wants && inbox.was_read {
                indexes.clone().for_each(|index| inbox.indexes.insert(index));
            }
        }
    }

    pub fn gained(&mut self, table: &Table, rows: Range<usize>) {
        for position in table.positions_of(self.component) {
            let Some(shadow) = table.shadow_of(position) else { break };
            let part = |position| table.column(position).range(rows.start, rows.len()).bytes;
            copy(part(position), part(shadow));
        }
        self.publish(table.handles()[rows].iter().map(|entity| index_of(entity.get())), true);
    }

    pub fn lost(&mut self, entity: Handle, table: &Table, row: usize) {
        for subscriber in self.subscribers.values_mut().filter(|it| !it.is_lot) {
            if subscriber.interest == Interest::Losers {
                subscriber.inbox.indexes.insert(index_of(entity));
            }
            let Some(backlog) = &mut subscriber.backlog else { continue };
            backlog.push(entity, |kept, at| {
                for (own, position) in table.positions_of(self.component).enumerate() {
                    copy(table.column(position).value(row), kept.column(own).value(at));
                }
            });
        }
    }
}
