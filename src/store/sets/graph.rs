//! Searches along pairs. None recurses, so a chain of any depth is safe.

use std::cell::Cell;

use hashbrown::HashSet;

use super::{Set, Sets};
use crate::growth::{Grow, Reserve};
use crate::store::entities::{Handle, Slots, index_of};

/// A breadth-first search that can be advanced one entity at a time.
#[derive(Default)]
struct Search {
    found: Vec<Handle>,
    seen: HashSet<usize>,
    visited: usize,
}

impl Search {
    fn from(entity: Handle) -> Self {
        let mut search = Self::default();
        search.find(entity);
        search
    }

    fn find(&mut self, entity: Handle) {
        if self.seen.room_for(1).insert(index_of(entity)) {
            self.found.add(entity);
        }
    }

    /// Returns false once there is nothing left to visit.
    fn advance<Next: Iterator<Item = Handle>>(
        &mut self,
        neighbours: impl Fn(Handle) -> Next,
    ) -> bool {
        let Some(&entity) = self.found.get(self.visited) else { return false };
        self.visited += 1;
        neighbours(entity).for_each(|next| self.find(next));
        true
    }
}

impl Set {
    fn above(&self, slots: Slots, entity: Handle) -> impl Iterator<Item = Handle> {
        self.targets(entity).filter(move |&target| slots.alive(target).is_some())
    }

    pub fn below(&self, slots: Slots, entity: Handle) -> impl Iterator<Item = Handle> {
        self.sources(entity).filter_map(move |index| slots.handle_at(index))
    }

    /// What a live entity reaches through targets or through sources, nearest first, without itself.
    pub fn reachable(&self, slots: Slots, entity: Handle, upwards: bool) -> Vec<Handle> {
        let mut search = Search::from(entity);
        if upwards {
            while search.advance(|it| self.above(slots, it)) {}
        } else {
            while search.advance(|it| self.below(slots, it)) {}
        }
        search.found.remove(0);
        search.found
    }

    /// The first of `sources` whose pair with `target` would close a cycle.
    pub fn closing_cycle(
        &self,
        slots: Slots,
        sources: &[Cell<Handle>],
        target: Handle,
    ) -> Option<Handle> {
        let (mut up, mut down) = (Search::from(target), Search::default());
        sources.iter().for_each(|source| down.find(source.get()));
        // Searching from both ends in turn makes a long chain cheap to build in either direction.
        while up.advance(|it| self.above(slots, it)) {
            if !down.advance(|it| self.below(slots, it)) && !down.seen.contains(&index_of(target)) {
                return None;
            }
        }
        sources.iter().map(Cell::get).find(|&source| up.seen.contains(&index_of(source)))
    }
}

impl Sets {
    /// The live entities among `roots`, each followed by all that die with it, and each once.
    pub fn doomed(&self, slots: Slots, roots: &[Cell<Handle>]) -> Vec<Handle> {
        let cascading: Vec<_> = self.all().iter().filter(|set| set.despawns_sources()).collect();
        let mut search = Search::default();
        for root in roots.iter().map(Cell::get).filter(|&root| slots.alive(root).is_some()) {
            search.find(root);
            while search.advance(|it| cascading.iter().flat_map(move |set| set.below(slots, it))) {}
        }
        search.found
    }
}
