//! What is replicated, and to whom.

use std::cell::Cell;

use super::format::Format;
use crate::error::Result;
use crate::query::QueryId;
use crate::schema::{ComponentId, FieldId};
use crate::store::Store;
use crate::store::changes::Subscription;

/// A set of the groups of peers to which a part can go: these three, then one for each `sameAs`.
pub type Audiences = u32;

pub const IN_VIEW: Audiences = 1;
pub const EVERYONE: Audiences = 2;
pub const OWNER: Audiences = 4;
pub const FIRST_TEAM: Audiences = 8;
pub const PUBLIC: Audiences = IN_VIEW | EVERYONE;
pub const MAX_TEAMS: u32 = FIRST_TEAM.leading_zeros() + 1;

/// A component, a tag, a relation or a singleton.
pub struct PartConfig {
    pub component: ComponentId,
    /// Its place among all that is listed.
    pub listed: usize,
    pub formats: Vec<Format>,
    /// Just one.
    pub audience: Audiences,
    pub is_predicted: bool,
}

/// Each but the first has the position of one of the event's fields.
#[derive(Clone, Copy)]
pub enum Address {
    Everyone,
    Owner(usize),
    Seeing(usize),
    /// With the team, among `Config::teams`, that must equal it.
    SameAs(usize, usize),
}

pub struct ChannelConfig {
    pub listed: usize,
    pub formats: Vec<Format>,
    pub address: Address,
    pub subscription: Subscription,
}

pub struct TilemapConfig {
    pub component: ComponentId,
    pub listed: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ownership {
    Themselves,
    Named(FieldId),
    Ancestors,
}

/// A spatial index.
pub struct Interest {
    pub axes: Vec<FieldId>,
    pub radius: Option<FieldId>,
    pub cell_size: f64,
    /// Selects those that it holds. JavaScript replaces it when a pair's target is another.
    pub query: Cell<QueryId>,
}

pub struct Config {
    pub parts: Vec<PartConfig>,
    pub channels: Vec<ChannelConfig>,
    pub tilemaps: Vec<TilemapConfig>,
    pub interest: Option<Interest>,
    pub ownership: Ownership,
    pub mask: Option<FieldId>,
    pub teams: Vec<FieldId>,
    /// The entities that have it are left out.
    pub disabled: ComponentId,
    pub child_of: ComponentId,
    /// Those who are told of a teleport.
    pub jump_audiences: Audiences,
    /// Lets a client check its definitions. JavaScript writes it, and reads it.
    pub manifest: Vec<u8>,
}

impl Config {
    /// For each team field, whether it is a ref.
    pub fn team_names_entity(&self, store: &Store) -> Result<Vec<bool>> {
        self.teams.iter().map(|&it| Ok(store.registry().field(it)?.1.holds_entities)).collect()
    }

    pub fn listed(&self) -> usize {
        self.parts.len() + self.channels.len() + self.tilemaps.len()
    }

    pub fn owner_field(&self) -> Option<FieldId> {
        if let Ownership::Named(field) = self.ownership { Some(field) } else { None }
    }
}
