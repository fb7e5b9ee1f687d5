//! Tells an entity that a rollback has undone and a tick has made again from a stranger with its handle.

use std::cell::Cell;
use std::collections::VecDeque;

use xxhash_rust::xxh3::xxh3_64;

use super::config::PUBLIC;
use super::form::Form;
use crate::growth::{Grow, Reserve};
use crate::schema::ComponentId;
use crate::store::entities::{Handle, index_of};
use crate::store::memory::with_plain;
use crate::store::{Store, Table};

/// An entity at the end of its first tick.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Birth {
    entity: Handle,
    tick: u64,
    /// Hashes of its components, and of their values and targets.
    kind: u64,
    values: u64,
    /// Only this may decide what a peer is sent.
    looks: u64,
}

#[derive(Default)]
pub struct Births {
    /// By index, each with whether it stands.
    all: Vec<(Birth, bool)>,
    /// Those whose index went to another, with the tick in which it did. A rollback may revive them.
    displaced: VecDeque<(u64, Birth)>,
    /// Since the last capture, those that were born otherwise than the last with their handle.
    pub strangers: Vec<Handle>,
}

impl Births {
    pub fn of(&self, entity: Handle) -> Option<Birth> {
        self.all.get(index_of(entity)).filter(|it| it.1 && it.0.entity == entity).map(|it| it.0)
    }

    /// To be called at the end of a tick, with at least the indexes that have a new entity.
    pub fn note(&mut self, store: &Store, forms: &[Form], tick: u64, indexes: &[u32]) {
        let (slots, mut bytes) = (store.entities().slots(), Vec::new());
        for (entity, slot) in indexes
            .iter()
            .filter_map(|&index| slots.handle_at(index as usize).zip(slots.get(index as usize)))
        {
            let table = store.tables().get(slot.table()).filter(|it| slot.row() < it.count());
            let Some(table) = table.filter(|_| self.of(entity).is_none()) else { continue };
            bytes.clear();
            for position in table.components().iter().flat_map(|&it| table.positions_of(it)) {
                bytes.add_slice(table.column(position).value(slot.row()));
            }
            let mix =
                |hash: u64, it: &ComponentId| hash.wrapping_mul(0x1_0000_01b3) ^ u64::from(it.0);
            let mut kind = table.components().iter().fold(0, mix);
            for set in store.sets().all() {
                let rows = &store.tables().all()[set.table.index()];
                for row in set.rows(index_of(entity)) {
                    kind = rows.components().iter().fold(kind, mix);
                    (0..rows.layout().len())
                        .for_each(|at| bytes.add_slice(rows.column(at).value(row)));
                }
            }
            let values = with_plain(&bytes, xxh3_64);
            let birth = Birth {
                entity,
                tick,
                kind,
                values,
                looks: looks_of(forms, table, slot.row(), &mut bytes),
            };
            self.all.resize_to(self.all.len().max(index_of(entity) + 1), Default::default());
            let (undone, stood) = std::mem::replace(&mut self.all[index_of(entity)], (birth, true));
            if stood {
                self.displaced.room_for(1).push_back((tick, undone));
            }
            if undone.entity == entity
                && (undone.tick, undone.looks) != (tick, birth.looks)
                && self.strangers.len() < self.all.len()
            {
                self.strangers.add(entity);
            }
        }
    }

    /// To be called after a rollback.
    pub fn keep_living(&mut self, store: &Store) {
        let slots = store.entities().slots();
        self.all
            .iter_mut()
            .for_each(|(birth, stands)| *stands &= slots.alive(birth.entity).is_some());
        for &(_, birth) in self.displaced.iter().filter(|it| slots.alive(it.1.entity).is_some()) {
            self.all[index_of(birth.entity)] = (birth, true);
        }
        self.displaced.retain(|it| {
            slots.alive(it.1.entity).is_none()
                && !store.entities().is_unborn(store.header(), it.1.entity)
        });
    }

    /// No rollback reaches this tick any more.
    pub fn settle(&mut self, tick: u64) {
        while self.displaced.pop_front_if(|it| it.0 < tick).is_some() {}
    }
}

/// A hash of the numbers that all who see an entity are sent.
fn looks_of(forms: &[Form], table: &Table, row: usize, bytes: &mut Vec<Cell<u8>>) -> u64 {
    bytes.clear();
    for form in
        forms.iter().step_by(2).filter(|it| it.audience & PUBLIC != 0 && table.has(it.component))
    {
        let numbers =
            table.positions_of(form.component).zip(&form.formats).filter(|it| it.1.cells.is_some());
        numbers.for_each(|(position, _)| bytes.add_slice(table.column(position).value(row)));
    }
    with_plain(bytes, xxh3_64)
}

/// A peer's hold on one entity.
#[derive(Clone, Copy)]
pub struct Claim {
    pub entity: Handle,
    birth: Option<Birth>,
    /// While its entity is undone, and another may have the handle.
    pub is_dormant: bool,
    /// The tick that the world had reached when a rollback undid it.
    undone_in: u64,
}

impl Claim {
    pub fn new(entity: Handle, births: &Births) -> Self {
        Self { entity, birth: births.of(entity), is_dormant: false, undone_in: 0 }
    }

    /// To be called at the end of a tick. For a claim that `hides`, a like entity is enough: a late
    /// input may have moved a mine, and a doubt must not show it.
    pub fn review(&mut self, births: &Births, hides: bool) {
        let Some(now) = births.of(self.entity) else { return };
        self.is_dormant &= match self.birth {
            Some(old) if hides => (old.tick, old.kind) != (now.tick, now.kind),
            Some(old) => old != now,
            None => !hides,
        };
        if !self.is_dormant {
            self.birth = self.birth.or(Some(now));
        }
    }

    /// Whether the entity that now has the handle is its own. Until that is known, it still `hides`.
    pub fn holds(&self, births: &Births, hides: bool) -> bool {
        !self.is_dormant || hides && births.of(self.entity).is_none()
    }

    /// Whether a tick that may still run again can bring its entity back.
    pub fn may_return(&self, oldest_tick: u64) -> bool {
        self.is_dormant && self.birth.map_or(self.undone_in, |it| it.tick) >= oldest_tick
    }

    /// Within one line of descent, no handle is given out twice.
    pub fn roll_back(&mut self, store: &Store, from_tick: u64) {
        if !self.is_dormant && store.entities().is_unborn(store.header(), self.entity) {
            (self.is_dormant, self.undone_in) = (true, from_tick);
        }
    }
}
