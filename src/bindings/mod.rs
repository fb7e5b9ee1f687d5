//! The N-API classes: the only folder that names `napi`.

// First, because `napi` must have seen a class before the modules that add methods to it.
mod executor;
mod store;

mod batch;
mod buffered;
mod buffers;
mod changes;
pub mod command_log;
mod commands;
mod definitions;
mod history;
mod kernel;
mod kernel_data;
pub mod layout;
pub mod loans;
mod matches;
pub mod math;
mod queries;
mod replication;
mod replication_config;
pub mod runtime;
pub mod saved;
mod sets;
mod snapshots;
mod spatial;
mod state;
mod tables;
mod values;

use crate::error::Error;

/// The code travels in front of the message, where JavaScript finds it to make an `EcsError`.
impl From<Error> for napi::Error {
    fn from(error: Error) -> Self {
        Self::from_reason(format!("[{}] {error}", error.code()))
    }
}
