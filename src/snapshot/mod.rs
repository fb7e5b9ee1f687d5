//! An image as bytes. `docs/reference/formats.md` describes them.

mod diff;
#[cfg(test)]
mod fuzzing;
mod history;
pub mod patch;
mod read;
mod rewrite;
mod runs;
#[cfg(test)]
mod tests;
mod write;

pub use diff::diff;
pub use history::History;
pub use read::{open, reopen};
pub use rewrite::{Edits, rewrite};
pub use write::{hash, write};

use crate::encoding::Format;
use crate::store::changes::Interest;

pub static FORMAT: Format = Format { name: "snapshot", magic: *b"CLNDSNAP", version: 2 };

/// By their codes.
const INTERESTS: [Interest; 3] = [Interest::Added, Interest::Changed, Interest::Backlog];
