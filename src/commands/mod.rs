//! Commands from outside a world: the queue that they wait in, and the log that keeps them.
//!
//! A command is text that only JavaScript looks inside.

pub mod log;
mod queue;

pub use queue::{Connection, Queue};
