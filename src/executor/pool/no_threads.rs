//! Stands in for `threads` under WebAssembly, where they would need a page to be isolated.

use crate::error::{Error, Result};

pub struct Threads;

pub enum Helpers {}

pub fn this_thread() -> usize {
    0
}

impl Threads {
    pub fn new(count: usize) -> Result<Self> {
        let why = "WebAssembly runs kernels on one thread: leave `threads` out, which gives the same results";
        if count == 0 { Ok(Self) } else { Err(Error::Unsupported(why.into())) }
    }

    pub fn running(&self) -> Option<Helpers> {
        None
    }

    pub fn stop(&self) {}
}

impl Helpers {
    pub fn spawn(&self, _: impl FnOnce()) {
        match *self {}
    }
}
