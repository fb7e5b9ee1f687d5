//! Runs kernels over tables, on the calling thread or on a pool.

mod batch;
mod chains;
mod lane;
mod nearby;
mod order;
mod outcome;
mod pace;
mod picked;
mod plan;
mod pool;
mod reach;
mod step;
mod timing;
mod wave;

pub use batch::{Batch, BoundKernel, Compiled, Failure};
pub use pool::{MAX_THREADS, Pool};
