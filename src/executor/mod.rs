//! Runs kernels over tables, on the calling thread or on a pool.

mod batch;
mod bound;
mod chains;
mod lane;
mod listed;
mod nearby;
mod order;
mod outcome;
mod pace;
mod picked;
mod plan;
mod pool;
mod reach;
mod readers;
mod step;
mod tasks;
mod timing;
mod wave;

pub use batch::{Batch, Failure};
pub use bound::{BoundKernel, Compiled};
pub use pool::{MAX_THREADS, Pool};
