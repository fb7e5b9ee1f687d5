//! Sparse components and relations, whose rows lie outside the entity's table.

mod graph;
pub mod pages;
mod rings;
mod saved;
mod set;

use hashbrown::HashMap;
pub use saved::Membership;
pub use set::Set;

use super::changes::Changes;
use super::entities::{Handle, Slots};
use super::record::Op;
use super::transition::Transition;
use super::{TableId, Tables};
use crate::schema::{ComponentId, Storage};

/// The parts of the store that a change to a set also concerns.
pub(super) struct Around<'a> {
    pub tables: &'a mut Tables,
    pub changes: &'a mut Changes,
}

#[derive(Default)]
pub struct Sets {
    /// By name, so that nothing depends on the order in which a world met them.
    list: Vec<Set>,
    places: HashMap<ComponentId, usize>,
}

impl Sets {
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub fn all(&self) -> &[Set] {
        &self.list
    }

    #[inline]
    pub fn get(&self, component: ComponentId) -> Option<&Set> {
        Some(&self.list[*self.places.get(&component)?])
    }

    pub(super) fn get_mut(&mut self, component: ComponentId) -> Option<&mut Set> {
        Some(&mut self.list[*self.places.get(&component)?])
    }

    pub(super) fn add(
        &mut self,
        component: ComponentId,
        table: TableId,
        storage: Storage,
        tables: &Tables,
    ) {
        let names = |table: TableId| tables.all()[table.index()].names();
        let place = self.list.partition_point(|set| names(set.table) < names(table));
        self.list.insert(place, Set::new(component, table, storage));
        self.places.extend(self.list[place..].iter().map(|set| set.component).zip(place..));
    }

    pub(super) fn replace(&mut self, set: Set) {
        let place = self.places[&set.component];
        self.list[place] = set;
    }

    /// The rows that a transition may add to sets, if `count` tells how many for each item.
    pub(super) fn needs(
        &self,
        transition: &Transition,
        count: impl Fn(&Set) -> usize,
    ) -> impl Iterator<Item = (TableId, usize)> {
        let adding = transition.asides.iter().filter(|_| transition.op != Op::Remove);
        adding.filter_map(|aside| self.get(aside.component)).map(move |set| (set.table, count(set)))
    }

    pub(super) fn forget(&mut self, entity: Handle, around: &mut Around) {
        self.list.iter_mut().for_each(|set| set.forget(entity, around));
    }

    pub(super) fn renumber(&mut self, tables: &Tables) {
        for set in &mut self.list {
            set.table = tables.find(&[set.component]).expect("a set's table is never dropped");
        }
    }

    pub(super) fn check_invariants(&self, tables: &Tables, slots: Slots) {
        self.list.iter().for_each(|set| set.check_invariants(tables, slots));
    }
}
