//! The ticks that a world's history holds, and the patches as which a snapshot has them.

use std::cell::RefCell;

use napi::Env;
use napi_derive::napi;

use super::snapshots::clock;
use super::state::State;
use super::store::JsStore;
use super::values::{ArrayArgument, Output, Text};
use crate::encoding::{Filler, Sink};
use crate::error::Error;
use crate::growth::fallible;
use crate::snapshot::{self, History, patch};
use crate::store::image::Purpose;
use crate::store::memory::{Bytes, with_plain};

/// After any error it must be cleared.
#[napi(js_name = "History")]
#[derive(Default)]
pub struct JsHistory(RefCell<History>);

#[napi]
impl JsHistory {
    #[napi(constructor, catch_unwind)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a store's present, and forgets the ticks before `oldest`.
    #[napi(catch_unwind)]
    pub fn capture(
        &self,
        store: &JsStore,
        tick: f64,
        seed: f64,
        draws: f64,
        oldest: f64,
    ) -> napi::Result<()> {
        let history = &mut *self.0.borrow_mut();
        store.state.reading(|State { store, surroundings, .. }| {
            let image = store.image(clock(tick, seed, draws), surroundings, Purpose::Snapshot)?;
            history.push(&image, oldest as u64);
            Ok(())
        })
    }

    /// Adds a snapshot that has been checked.
    #[napi(catch_unwind, ts_args_type = "bytes: Uint8Array")]
    pub fn load<'env>(&self, env: &'env Env, bytes: ArrayArgument<'env>) -> napi::Result<()> {
        let history = &mut *self.0.borrow_mut();
        Ok(fallible(|| {
            history.push(&snapshot::reopen(bytes.bytes(env))?.image, 0);
            Ok(())
        })?)
    }

    /// Returns the length of a tick's snapshot. If `out` is shorter, it is of no use.
    #[napi(catch_unwind, ts_args_type = "tick: number, commands: string, out: Uint8Array")]
    pub fn write<'env>(
        &self,
        env: &'env Env,
        tick: f64,
        commands: Text,
        out: Output<'env>,
    ) -> napi::Result<f64> {
        let history = &*self.0.borrow();
        Ok(fallible(|| history.write(tick as u64, &commands.0, out.bytes(env)))? as f64)
    }

    #[napi(catch_unwind)]
    pub fn forget_after(&self, tick: f64) -> napi::Result<()> {
        let history = &mut *self.0.borrow_mut();
        Ok(fallible(|| history.forget_after(tick as u64))?)
    }

    #[napi(catch_unwind)]
    pub fn clear(&self) {
        self.0.take();
    }
}

/// Goes through snapshots one after another, each of which is a patch of the one before.
#[napi]
#[derive(Default)]
pub struct SnapshotChain {
    last: RefCell<Vec<u8>>,
    /// The patches of all that were appended, each behind its length.
    patches: RefCell<Vec<u8>>,
}

fn copy_out(bytes: &[u8], out: &Bytes) -> f64 {
    Filler::new(out).plain(bytes);
    bytes.len() as f64
}

#[napi]
impl SnapshotChain {
    #[napi(constructor, catch_unwind)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi(catch_unwind, ts_args_type = "snapshot: Uint8Array")]
    pub fn append<'env>(&self, env: &'env Env, snapshot: ArrayArgument<'env>) -> napi::Result<()> {
        let (last, patches) = (&mut *self.last.borrow_mut(), &mut *self.patches.borrow_mut());
        Ok(fallible(|| {
            with_plain(snapshot.bytes(env), |next| {
                let patch = patch::between(last, next, patch::Search::Anywhere, usize::MAX);
                patches.list(&patch.unwrap_or_default());
                last.clear();
                last.plain(next);
            });
            Ok(())
        })?)
    }

    /// Returns their length. If `out` is shorter, it is of no use.
    #[napi(catch_unwind, ts_args_type = "out: Uint8Array")]
    pub fn write_patches<'env>(&self, env: &'env Env, out: Output<'env>) -> f64 {
        copy_out(&self.patches.borrow(), out.bytes(env))
    }

    /// Moves on to the next snapshot.
    #[napi(catch_unwind, ts_args_type = "patch: Uint8Array")]
    pub fn advance<'env>(&self, env: &'env Env, patch: ArrayArgument<'env>) -> napi::Result<()> {
        let last = &mut *self.last.borrow_mut();
        let why = "the snapshot is damaged: a tick of its history does not fit the one before";
        Ok(fallible(|| {
            let applied = with_plain(patch.bytes(env), |patch| patch::apply(patch, last));
            applied.ok_or_else(|| Error::Damaged(why.into()))
        })?)
    }

    /// As `write_patches`, for the last snapshot.
    #[napi(catch_unwind, ts_args_type = "out: Uint8Array")]
    pub fn write_last<'env>(&self, env: &'env Env, out: Output<'env>) -> f64 {
        copy_out(&self.last.borrow(), out.bytes(env))
    }

    /// Gives its memory back, for which the collector would take its time.
    #[napi(catch_unwind)]
    pub fn dispose(&self) {
        self.last.take();
        self.patches.take();
    }
}
