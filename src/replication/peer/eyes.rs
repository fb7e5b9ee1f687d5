//! The entities that a peer has been given: its own, and those that it is shown or that are hidden from it.

use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};

use crate::growth::Reserve;
use crate::replication::births::{Births, Claim};
use crate::replication::scene::Scene;
use crate::store::Store;
use crate::store::entities::Handle;

/// How many overrides of entities that have died are remembered, since a rollback can bring them back.
const MAX_BURIED: usize = 4096;

#[derive(Clone, Copy)]
struct Override {
    claim: Claim,
    is_shown: bool,
}

#[derive(Default)]
pub struct Eyes {
    own: Option<Claim>,
    /// By the bits of their handles, as is the next.
    overrides: HashMap<u64, Override>,
    /// Those that were hidden at some time since the last capture, and are not now.
    were_hidden: HashSet<u64>,
    buried: VecDeque<Override>,
    /// Since the last capture.
    pub have_changed: bool,
}

impl Eyes {
    pub fn entity(&self) -> Option<Handle> {
        self.own.filter(|it| !it.is_dormant).map(|it| it.entity)
    }

    /// Also one that a rollback has taken away, and may bring back.
    pub fn claimed(&self) -> Option<Handle> {
        self.own.map(|it| it.entity)
    }

    pub fn set_entity(&mut self, entity: Option<Handle>, births: &Births) {
        self.own = entity.map(|it| Claim::new(it, births));
        self.have_changed = true;
    }

    pub fn set_override(&mut self, entity: Handle, is_shown: Option<bool>, births: &Births) {
        let old = match is_shown {
            // With room for what `restored` brings back, which must not fail.
            Some(is_shown) => {
                let new = Override { claim: Claim::new(entity, births), is_shown };
                self.overrides.room_for(1 + self.buried.len()).insert(entity.to_bits(), new)
            }
            None => self.overrides.remove(&entity.to_bits()),
        };
        if old.is_some_and(|it| !it.is_shown) {
            self.were_hidden.room_for(1).insert(entity.to_bits());
        }
        self.have_changed = true;
    }

    /// Each entity, and whether it is shown. Some may have died since the last capture.
    pub fn overrides(&self, births: &Births) -> impl Iterator<Item = (Handle, bool)> {
        let holding = self.overrides.values().filter(|it| it.claim.holds(births, !it.is_shown));
        holding.map(|it| (it.claim.entity, it.is_shown))
    }

    /// For something that has happened since the last capture.
    pub fn was_shown(&self, entity: Handle, births: &Births) -> Option<bool> {
        if self.overrides.is_empty() && self.were_hidden.is_empty() {
            return None;
        }
        let now =
            self.overrides.get(&entity.to_bits()).filter(|it| it.claim.holds(births, !it.is_shown));
        if self.were_hidden.contains(&entity.to_bits()) {
            Some(false)
        } else {
            now.map(|it| it.is_shown)
        }
    }

    /// To be called when a capture has been served.
    pub fn settle(&mut self, scene: &Scene, oldest_tick: u64) {
        self.were_hidden.clear();
        if !std::mem::take(&mut self.have_changed) && !scene.news.may_alter_sight {
            return;
        }
        let is_over = |it: &Claim| scene.find(it.entity).is_none() && !it.may_return(oldest_tick);
        for (_, ended) in self.overrides.extract_if(|_, it| is_over(&it.claim)) {
            if self.buried.len() == MAX_BURIED {
                self.buried.pop_front();
            }
            self.buried.push_back(ended);
        }
    }

    /// To be called at the end of a tick that a rollback could undo.
    pub fn review(&mut self, births: &Births) {
        let overrides = self.overrides.values_mut().map(|it| (&mut it.claim, !it.is_shown));
        for (claim, hides) in overrides.chain(self.own.iter_mut().map(|it| (it, false))) {
            self.have_changed |= claim.is_dormant;
            claim.review(births, hides);
        }
    }

    /// After a restore that is no rollback, a handle that is not alive may be given to any entity.
    pub fn restored(&mut self, store: &Store, is_rollback: bool, from_tick: u64) {
        for buried in self.buried.drain(..) {
            self.overrides.entry(buried.claim.entity.to_bits()).or_insert(buried);
        }
        self.overrides
            .values_mut()
            .map(|it| &mut it.claim)
            .chain(&mut self.own)
            .for_each(|it| it.roll_back(store, from_tick));
        self.overrides.retain(|_, it| !it.claim.is_dormant || is_rollback);
        let is_alive = |entity| store.entities().slots().alive(entity).is_some();
        self.own = self.own.filter(|it| is_rollback || !it.is_dormant && is_alive(it.entity));
        self.have_changed = true;
    }
}
