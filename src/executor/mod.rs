//! Runs kernels over tables, on the calling thread or on a pool.

mod batch;
mod lane;
mod nearby;
mod order;
mod outcome;
mod picked;
mod plan;
mod pool;
mod reach;
mod step;
mod timing;

pub use batch::{Batch, BoundKernel, Compiled};
pub use pool::{MAX_THREADS, Pool};
