//! All that packets are made from: a copy of the world's replicated state, which threads share.
//!
//! Slot 0 carries the singletons, the next ones the blocks of tilemaps, and then each entity has one.

mod capture;
mod claims;
mod family;
mod imprint;
mod layouts;
mod refresh;
mod space;
mod tiles;

use hashbrown::HashMap;

pub use capture::{Camera, Writes};
pub use claims::Claims;
pub use family::Family;
pub use layouts::Layouts;
pub use refresh::{KeyFields, parent_of};
pub use space::{Space, Sphere};
pub use tiles::Tiles;

use super::blob::Blobs;
use super::config::{Audiences, Config, Ownership};
use super::form::Form;
use super::slot_set::SlotSet;
use crate::error::Result;
use crate::store::Store;
use crate::store::entities::{Handle, handle, index_of};

pub const SINGLETONS: usize = 0;

#[derive(Clone, Copy, Default)]
pub struct Head {
    /// That of the slot's live entity, replicated or not, and 0 for none.
    pub generation: u32,
    pub layout: u32,
    /// Where its words start.
    at: u32,
}

/// One field's value for each slot, and NaN where it has none.
#[derive(Default)]
pub struct Keys(Vec<f64>);

impl Keys {
    #[inline]
    pub fn at(&self, slot: usize) -> f64 {
        self.0.get(slot).copied().unwrap_or(f64::NAN)
    }
}

/// What the last capture found.
#[derive(Default)]
pub struct News {
    pub changed: SlotSet,
    /// The slots whose entity has died, whether or not another has come.
    pub vacated: SlotSet,
    /// Those that were teleported, or given another parent.
    pub jumped: SlotSet,
    /// Whether anything may have come into a view or left it.
    pub may_alter_sight: bool,
    /// Whether any owner, team or parent has changed.
    pub may_alter_audiences: bool,
}

#[derive(Default)]
pub struct Scene {
    pub tick: u64,
    pub first_entity: usize,
    pub forms: Vec<Form>,
    pub layouts: Layouts,
    pub heads: Vec<Head>,
    blobs: HashMap<u32, Blobs>,
    pub tiles: Vec<Tiles>,
    pub space: Option<Space>,
    pub family: Family,
    pub owners: Keys,
    pub masks: Keys,
    pub teams: Vec<Keys>,
    pub team_names_entity: Vec<bool>,
    pub claims: Claims,
    pub news: News,

    /// The entities that are in view wherever a peer is, unless something hides them.
    pub unplaced: SlotSet,
    /// Those that are in view when their parent is.
    pub attached: SlotSet,
    /// The slots that have any part; one for everyone; any that is private; only such.
    pub carrying: SlotSet,
    pub broadcast: SlotSet,
    pub guarded: SlotSet,
    pub private: SlotSet,
    /// Those that name other entities.
    pub linked: SlotSet,
    pub masked: SlotSet,
    disabled: SlotSet,
    /// The descendants of those.
    pub suppressed: SlotSet,

    pub are_ancestors_owners: bool,
    pub jump_audiences: Audiences,
}

impl Scene {
    pub fn new(config: &Config, store: &Store) -> Result<Self> {
        let mut scene = Self {
            first_entity: SINGLETONS + 1,
            space: config.interest.as_ref().map(Space::new),
            teams: config.teams.iter().map(|_| Keys::default()).collect(),
            team_names_entity: config.team_names_entity(store)?,
            are_ancestors_owners: config.ownership == Ownership::Ancestors,
            jump_audiences: config.jump_audiences,
            ..Self::default()
        };
        for part in &config.parts {
            let storage = store.registry().component(part.component)?.storage;
            scene.forms.extend([false, true].map(|is_exact| Form::new(part, storage, is_exact)));
        }
        for tilemap in &config.tilemaps {
            let tiles = Tiles::new(tilemap, scene.first_entity, store)?;
            scene.first_entity = tiles.slots().end;
            scene.tiles.push(tiles);
        }
        Ok(scene)
    }

    #[inline]
    pub fn slot_of(&self, entity: Handle) -> usize {
        self.first_entity + index_of(entity)
    }

    pub fn entity_at(&self, slot: usize) -> Handle {
        handle(slot - self.first_entity, self.heads[slot].generation as i32)
    }

    /// The slot of a live entity.
    #[inline]
    pub fn find(&self, entity: Handle) -> Option<usize> {
        let slot = self.slot_of(entity);
        let generation = self.heads.get(slot).map(|it| it.generation).filter(|&it| it != 0)?;
        (handle(index_of(entity), generation as i32) == entity).then_some(slot)
    }

    /// The tilemap of which the slot is a block.
    pub fn tiles_at(&self, slot: usize) -> Option<&Tiles> {
        self.tiles.iter().find(|tiles| tiles.slots().contains(&slot))
    }

    #[inline(always)]
    pub fn words(&self, head: Head, length: usize) -> &[u32] {
        self.layouts.words(head.at, length)
    }

    pub fn blobs(&self, slot: usize) -> &Blobs {
        &self.blobs[&(slot as u32)]
    }
}
