//! Runs kernels over tables, on the calling thread or on a pool.

mod batch;
mod copies;
mod lane;
mod order;
mod outcome;
mod pool;
mod prefetch;
mod reach;
mod timing;

pub use batch::{Batch, BoundKernel, Compiled};
pub use pool::{MAX_THREADS, Pool};
pub use prefetch::Stride;
