//! Sends a world's state to peers. A *capture* is one copy of that state, and a *part* is a listed
//! component, tag, relation or singleton.

mod ack;
mod assembly;
mod budget;
mod coding;
pub mod config;
mod events;
mod format;
mod had;
mod imprint;
mod keys;
mod known;
mod last_owners;
mod ledger;
mod part;
mod peer;
mod pieces;
mod prefetch;
mod record;
mod replicator;
mod scene;
mod sight;
mod slots;
mod wire;
mod writer;

pub use ack::ACK_BYTES;
pub use format::Format;
pub use replicator::{Replicator, Request, SharedView};
