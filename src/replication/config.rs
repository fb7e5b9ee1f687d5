//! What is replicated, and to whom.

use super::format::Format;
pub use super::last_owners::Deaths;
use crate::schema::{ComponentId, FieldId};

/// A set of the groups of peers to which a part can go: these three, then one for each `sameAs`.
pub type Audiences = u32;

pub const IN_VIEW: Audiences = 1;
pub const EVERYONE: Audiences = 2;
pub const OWNER: Audiences = 4;
pub const FIRST_TEAM: Audiences = 8;
pub const PUBLIC: Audiences = IN_VIEW | EVERYONE;
pub const MAX_TEAMS: u32 = FIRST_TEAM.leading_zeros() + 1;

/// A component, a tag, a relation or a singleton.
#[derive(Clone)]
pub struct PartConfig {
    pub component: ComponentId,
    pub formats: Vec<Format>,
    /// Just one.
    pub audience: Audiences,
}

/// The position of a field that names an entity.
#[derive(Clone, Copy)]
pub enum Address {
    Everyone,
    Owner(usize),
    Seeing(usize),
}

pub struct ChannelConfig {
    pub component: ComponentId,
    pub formats: Vec<Format>,
    pub address: Address,
    pub subscription: u32,
}

pub struct Config {
    pub parts: Vec<PartConfig>,
    pub channels: Vec<ChannelConfig>,
    /// Those of the spatial index, and none without one.
    pub axes: Vec<FieldId>,
    pub owner: Option<FieldId>,
    /// Of the entities that have it, if an event goes to owners.
    pub deaths: Option<Deaths>,
    pub teams: Vec<FieldId>,
    /// The entities that have it are left out.
    pub disabled: ComponentId,
    /// Those who are told of a teleport.
    pub jump_audiences: Audiences,
    /// Lets a client check its definitions. JavaScript writes it, and reads it.
    pub manifest: Vec<u8>,
}
