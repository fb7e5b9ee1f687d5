//! The decoders, without N-API or the kernel compiler.
#![allow(dead_code, unused_imports)]

#[path = "../src/commands/mod.rs"]
mod commands;
#[path = "../src/compact_sort.rs"]
mod compact_sort;
#[path = "../src/encoding.rs"]
mod encoding;
#[path = "../src/error.rs"]
mod error;
#[path = "../src/growth.rs"]
pub mod growth;
#[path = "../src/host/mod.rs"]
mod host;
#[path = "../src/schema/mod.rs"]
mod schema;
#[path = "../src/snapshot/mod.rs"]
mod snapshot;
#[path = "../src/store/mod.rs"]
mod store;

#[path = "../src/snapshot/fuzzing.rs"]
pub mod saved;
