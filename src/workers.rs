//! Sharing work among threads, for code that knows nothing of pools.

use std::sync::{Mutex, PoisonError};

pub trait Workers {
    /// The calling thread is one.
    fn threads(&self) -> usize;
    /// Calls `task` once with each number below `count`, and returns when all calls have.
    fn run(&self, count: u32, task: &(dyn Fn(usize) + Sync));
}

/// The calling thread.
pub struct Alone;

impl Workers for Alone {
    fn threads(&self) -> usize {
        1
    }

    fn run(&self, count: u32, task: &(dyn Fn(usize) + Sync)) {
        (0..count as usize).for_each(task);
    }
}

/// Hands each item to `work`, on any thread. A single one stays on this.
pub fn share<T: Send>(
    workers: &dyn Workers,
    items: impl ExactSizeIterator<Item = T>,
    work: impl Fn(T) + Sync,
) {
    if items.len() < 2 {
        return items.for_each(work);
    }
    let items: Vec<_> = items.map(|item| Mutex::new(Some(item))).collect();
    workers.run(items.len() as u32, &|at| {
        let item = items[at].lock().unwrap_or_else(PoisonError::into_inner).take();
        item.into_iter().for_each(&work);
    });
}
