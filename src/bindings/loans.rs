//! Lends a table's memory to worker threads. `postMessage` would copy the buffer, so a number is
//! sent instead, for which the worker's own instance of the addon makes a buffer.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use napi::bindgen_prelude::ArrayBuffer;
use napi_derive::napi;

use super::buffers::{SharedBlock, WeakBlock};
use super::store::JsStore;
use super::tables::table_numbered;
use crate::error::Error;

struct Loans {
    /// They keep no memory alive.
    blocks: BTreeMap<u64, WeakBlock>,
    /// No number is used twice, so a late borrower gets its own table's memory or none.
    next: u64,
    sweep_at: usize,
}

fn loans() -> MutexGuard<'static, Loans> {
    static LOANS: LazyLock<Mutex<Loans>> = LazyLock::new(|| {
        // Another copy of the addon in this process then takes none of these numbers for its own.
        let next = RandomState::new().hash_one(()) >> 12;
        Mutex::new(Loans { blocks: BTreeMap::new(), next, sweep_at: 0 })
    });
    LOANS.lock().unwrap_or_else(PoisonError::into_inner)
}

#[napi]
impl JsStore {
    #[napi(catch_unwind)]
    pub fn lend_table(&self, table: f64) -> napi::Result<f64> {
        let block = self.state.with(|it| Ok(table_numbered(&it.store, table)?.block().into()))?;
        let mut loans = loans();
        if loans.blocks.len() >= loans.sweep_at {
            loans.blocks.retain(|_, block| block.upgrade().is_some());
            loans.sweep_at = 2 * loans.blocks.len();
        }
        let loan = loans.next;
        loans.next += 1;
        loans.blocks.insert(loan, block);
        Ok(loan as f64)
    }

    /// Moves a table to new memory, out of the reach of a thread that could not be stopped.
    #[napi(catch_unwind)]
    pub fn relocate_table(&self, table: u32) -> napi::Result<()> {
        self.state.with(|state| {
            table_numbered(&state.store, table.into())?;
            state.store.relocate(crate::store::TableId(table))
        })
    }
}

#[napi(catch_unwind, ts_return_type = "ArrayBuffer")]
pub fn borrow_table(loan: f64) -> napi::Result<SharedBlock> {
    let block = loans().blocks.get(&(loan as u64)).and_then(WeakBlock::upgrade);
    let why = "a worker cannot reach the table: it must load the same addon file as its world";
    Ok(block.ok_or_else(|| Error::InvalidArgument(why.into()))?)
}

/// Detaches a borrowed buffer, so that its finalizer runs while its thread still can.
#[napi(catch_unwind)]
pub fn return_table(buffer: ArrayBuffer) -> napi::Result<()> {
    buffer.detach()
}
