//! Runs kernels over tables, on the calling thread or on a pool.

mod batch;
mod bound;
mod chain;
mod chain_cache;
mod dependencies;
mod effects;
mod launch;
mod listed;
mod nearby;
mod order;
mod outcome;
mod overlay;
mod pace;
mod picked;
mod pool;
mod reach;
mod readers;
mod searcher;
mod tasks;
mod timing;
mod wave;

pub use batch::{Batch, Cause, Failure, Turn};
pub use bound::{BoundKernel, Compiled};
pub use effects::{Piece, Recipe, Recipes, Refusal, Value};
pub use pool::{MAX_THREADS, Pool};
pub use timing::Timings;
