//! Colonnade's native side. Each module uses only those listed before it.

mod error;

mod host;

mod compact_sort;
mod growth;

mod schema;

mod store;
mod workers;

mod query;

mod spatial;

mod kernel;

mod executor;

mod encoding;

mod commands;

mod snapshot;

mod replication;

pub mod bindings;
