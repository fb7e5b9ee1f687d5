//! All that packets are made from: a copy of the world's replicated state, which threads share.

use super::config::{Audiences, Config, EVERYONE, FIRST_TEAM, IN_VIEW, OWNER};
use super::keys::Keys;
use super::ledger::Ledger;
use super::part::Part;
use super::slots::{Bits, handle_at, slot_of};
use crate::error::Result;
use crate::growth::Grow;
use crate::schema::ComponentId;
use crate::store::Store;
use crate::store::entities::Handle;

pub struct Scene {
    pub tick: u64,
    pub ledger: Ledger,
    pub parts: Vec<Part>,
    pub manifest: Vec<u8>,
    pub jump_audiences: Audiences,
    /// The slots that are always in view, and those that have something for everyone.
    pub unplaced: Bits,
    pub broadcast: Bits,
    /// The generation of each slot's live entity, replicated or not, and 0 for none.
    living: Vec<u32>,
    lived: Vec<u32>,
    axes: Vec<Keys>,
    owners: Option<Keys>,
    teams: Vec<Keys>,
    disabled: ComponentId,
}

impl Scene {
    pub fn new(config: &Config, store: &Store, capture: u64) -> Result<Self> {
        let ledger = Ledger::new(&config.parts, capture);
        let parts = config.parts.iter().map(|part| Part::new(part.clone(), store));
        Ok(Self {
            tick: 0,
            ledger,
            parts: parts.collect::<Result<_>>()?,
            manifest: config.manifest.clone(),
            jump_audiences: config.jump_audiences,
            unplaced: Bits::default(),
            broadcast: Bits::default(),
            living: Vec::new(),
            lived: Vec::new(),
            axes: config.axes.iter().copied().map(Keys::new).collect(),
            owners: config.owner.map(Keys::new),
            teams: config.teams.iter().copied().map(Keys::new).collect(),
            disabled: config.disabled,
        })
    }

    pub fn capture(
        &mut self,
        store: &Store,
        tick: u64,
        indexes: usize,
        teleported: &[Handle],
    ) -> Result<()> {
        let (ledger, slots) = (&mut self.ledger, store.entities().slots());
        ledger.begin_capture(indexes.min(store.entities().capacity()) + 1);
        let bound = ledger.heads.len();
        self.tick = tick;
        for (number, part) in self.parts.iter_mut().enumerate() {
            part.capture(number, store, self.disabled, ledger);
        }
        for &entity in teleported {
            if slots.alive(entity).is_some() && slot_of(entity) < bound {
                ledger.teleport(slot_of(entity), tick);
            }
        }

        let generation = |index| slots.get(index).map_or(0, |it| it.generation().max(0) as u32);
        std::mem::swap(&mut self.living, &mut self.lived);
        self.living.clear();
        self.living.add_all([1].into_iter().chain((0..bound - 1).map(generation)));
        self.unplaced.reset(bound);
        self.broadcast.reset(bound);
        for (word, heads) in ledger.heads.chunks(64).enumerate() {
            for (bit, head) in heads.iter().enumerate() {
                self.unplaced.0[word] |= u64::from(head.audiences != 0) << bit;
                self.broadcast.0[word] |= u64::from(head.audiences & EVERYONE != 0) << bit;
            }
        }
        if let Some((first, others)) = self.axes.split_first_mut() {
            first.capture(store, bound, |slot| self.unplaced.set(slot, false))?;
            others.iter_mut().try_for_each(|keys| keys.capture(store, bound, |_| ()))?;
        }
        self.owners
            .iter_mut()
            .chain(&mut self.teams)
            .try_for_each(|keys| keys.capture(store, bound, |_| ()))
    }

    /// After a restore, the last capture is not the world's past.
    pub fn forget_the_living(&mut self) {
        self.living.clear();
    }

    pub fn lives(&self, slot: usize, generation: u32) -> bool {
        generation != 0 && self.living.get(slot) == Some(&generation)
    }

    /// As `lives`, a capture ago.
    pub fn lived(&self, slot: usize, generation: u32) -> bool {
        generation != 0 && self.lived.get(slot) == Some(&generation)
    }

    /// The slot of a live entity.
    pub fn find(&self, entity: Handle) -> Option<usize> {
        let slot = slot_of(entity);
        let generation = *self.living.get(slot).filter(|&&it| it != 0)?;
        (handle_at(slot, generation) == entity).then_some(slot)
    }

    /// Not finite if it has none.
    #[inline]
    pub fn position(&self, slot: usize) -> [f64; 3] {
        std::array::from_fn(|axis| self.axes.get(axis).map_or(0.0, |keys| keys.at(slot)))
    }

    /// Whom a slot's entity names as its owner.
    pub fn named_owner(&self, slot: usize) -> Option<Handle> {
        Some(self.owners.as_ref()?.at(slot)).filter(|owner| !owner.is_nan())
    }

    /// The audiences that a peer is in, for an entity in its view. `viewer` is its own entity's slot.
    pub fn audiences(&self, slot: usize, viewer: Option<usize>) -> Audiences {
        let mut audiences = IN_VIEW | EVERYONE;
        let Some(viewer) = viewer else { return audiences };
        if self.named_owner(slot).map_or(slot, slot_of) == viewer {
            audiences |= OWNER;
        }
        for (team, keys) in self.teams.iter().enumerate() {
            if keys.at(slot) == keys.at(viewer) {
                audiences |= FIRST_TEAM << team;
            }
        }
        audiences
    }
}
