//! Runs kernels over tables, on the calling thread or on a pool.

mod batch;
mod bound;
mod chain;
mod chain_cache;
mod dependencies;
mod launch;
mod listed;
mod nearby;
mod order;
mod outcome;
mod pace;
mod picked;
mod pool;
mod reach;
mod readers;
mod tasks;
mod timing;
mod wave;

pub use batch::{Batch, Failure};
pub use bound::{BoundKernel, Compiled};
pub use pool::{MAX_THREADS, Pool};
