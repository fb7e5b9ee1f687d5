//! Sends a world's state to peers. `docs/reference/wire-format.md` has the packets and most of the terms.
//!
//! A *capture* brings the *scene*, a copy of that state, up to date. Each peer then compares what it
//! may see of the scene with what its client holds, so nothing else can show in its packet.

mod ack;
mod births;
mod bits;
mod blob;
pub mod config;
mod events;
mod form;
mod format;
mod peer;
mod replicator;
mod scene;
mod slot_set;
mod views;
mod wire;

pub use ack::ACK_BYTES;
pub use format::Format;
pub use peer::{Settings, Stats};
pub use replicator::{Replicator, Request};
pub use scene::Writes;
pub use views::ViewRequest;
