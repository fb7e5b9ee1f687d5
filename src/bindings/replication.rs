//! A replicator, with its peers by number.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::Function;
use napi_derive::napi;

use super::executor::JsExecutor;
use super::replication_config::ReplicationConfig;
use super::state::{SharedState, State};
use super::store::JsStore;
use super::values::{ArrayArgument, Doubles};
use crate::error::{Error, Result};
use crate::executor::Pool;
use crate::growth::{Collect, caught, fallible};
use crate::replication::{self, ACK_BYTES, Replicator, Request};

#[derive(Clone)]
struct Shared(Rc<RefCell<Option<Replicator>>>);

impl Shared {
    fn with<T>(&self, action: impl FnOnce(&mut Replicator) -> Result<T>) -> Result<T> {
        fallible(|| action(self.0.borrow_mut().as_mut().ok_or(Error::Disposed)?))
    }
}

fn copied<T: bytemuck::Pod>(array: &[Cell<T>]) -> Result<Vec<T>> {
    caught(|| array.iter().map(Cell::get).listed())
}

#[napi(js_name = "Replicator")]
pub struct JsReplicator {
    replicator: Shared,
    state: SharedState,
    pool: Arc<Pool>,
    /// Those of the next `encode`.
    views: RefCell<Vec<replication::SharedView>>,
}

#[napi]
impl JsReplicator {
    #[napi(constructor, catch_unwind)]
    pub fn new(
        store: &JsStore,
        executor: &JsExecutor,
        plan: ReplicationConfig,
        origin: f64,
    ) -> napi::Result<Self> {
        let replicator = store.state.drained(|State { store, .. }| {
            Replicator::new(plan.resolve(store.registry())?, store, origin as u64)
        })?;
        Ok(Self {
            replicator: Shared(Rc::new(RefCell::new(Some(replicator)))),
            state: store.state.clone(),
            pool: executor.0.clone(),
            views: RefCell::default(),
        })
    }

    /// A peer with a `stream` is unreliable.
    #[napi(catch_unwind)]
    pub fn connect(&self, stream: Option<u32>) -> napi::Result<u32> {
        Ok(self.replicator.with(|it| Ok(it.connect(stream)))?)
    }

    #[napi(catch_unwind)]
    pub fn configure(
        &self,
        id: u32,
        entity: f64,
        radius: f64,
        is_paused: bool,
        max_bytes: Option<u32>,
    ) -> napi::Result<()> {
        Ok(self.replicator.with(|it| {
            let peer = it.peer(id)?;
            (peer.eyes.entity, peer.eyes.radius) = (entity, radius);
            (peer.is_paused, peer.max_bytes) = (is_paused, max_bytes.map(|it| it as usize));
            Ok(())
        })?)
    }

    #[napi(catch_unwind)]
    pub fn set_override(&self, id: u32, entity: f64, is_shown: Option<bool>) -> napi::Result<()> {
        Ok(self.replicator.with(|it| it.peer(id).map(|it| it.set_override(entity, is_shown)))?)
    }

    #[napi(catch_unwind)]
    pub fn restart(&self, id: u32) -> napi::Result<()> {
        Ok(self.replicator.with(|it| it.peer(id).map(|peer| peer.restart()))?)
    }

    #[napi(catch_unwind, ts_args_type = "id: number, bytes: Uint8Array")]
    pub fn acknowledge<'env>(
        &self,
        env: &'env Env,
        id: u32,
        bytes: ArrayArgument<'env>,
    ) -> napi::Result<bool> {
        let Ok(cells) = <&[Cell<u8>; ACK_BYTES]>::try_from(bytes.bytes(env)) else {
            return Ok(false);
        };
        Ok(self
            .replicator
            .with(|it| Ok(it.peer(id)?.acknowledge(&cells.each_ref().map(Cell::get))))?)
    }

    #[napi(catch_unwind)]
    pub fn close(&self, id: u32) {
        self.replicator.0.borrow_mut().iter_mut().for_each(|it| it.close(id));
    }

    #[napi(catch_unwind)]
    pub fn restored(&self) -> napi::Result<()> {
        self.state.drained(|state| {
            self.replicator.0.borrow_mut().iter_mut().for_each(|it| it.restored(&state.store));
            Ok(())
        })
    }

    #[napi(
        catch_unwind,
        ts_args_type = "radius: number, sources: Float64Array, peers: Uint32Array"
    )]
    pub fn add_shared_view<'env>(
        &self,
        env: &'env Env,
        radius: f64,
        sources: ArrayArgument<'env>,
        peers: ArrayArgument<'env>,
    ) -> napi::Result<()> {
        // An allocation failure ends the capture, so the views before it must not wait for the next.
        let mut views = self.views.take();
        views.push(replication::SharedView {
            sources: copied(sources.cells(env))?,
            radius,
            peers: copied(peers.cells(env))?,
        });
        self.views.replace(views);
        Ok(())
    }

    /// Returns the length of each peer's packet, by its number. The index must have been built.
    #[napi(
        catch_unwind,
        ts_args_type = "tick: number, settled: number, indexes: number, index: number | undefined, teleported: Float64Array",
        ts_return_type = "Float64Array"
    )]
    pub fn encode<'env>(
        &self,
        env: &'env Env,
        tick: f64,
        settled: f64,
        indexes: u32,
        index: Option<u32>,
        teleported: ArrayArgument<'env>,
    ) -> napi::Result<Doubles> {
        let (views, teleported) = (self.views.take(), copied(teleported.cells(env))?);
        self.state.drained(|State { store, spatial, .. }| {
            let index = index.map(|id| super::spatial::index(spatial, id)).transpose()?;
            let grid = index.map(|index| index.grid());
            let request = Request {
                tick: tick as u64,
                settled: settled as u64,
                indexes: indexes as usize,
                grid,
                views: &views,
                teleported: &teleported,
            };
            self.replicator.with(|it| {
                it.encode(store, &self.pool, request)?;
                Ok(Doubles(it.packet_lengths().map(|length| length as f64).collect()))
            })
        })
    }

    /// A bare function that copies a peer's packet to an array of its length.
    #[napi(catch_unwind, ts_return_type = "(id: number, out: Uint8Array) => void")]
    pub fn copier<'env>(&self, env: &'env Env) -> napi::Result<Function<'env, (), ()>> {
        let replicator = self.replicator.clone();
        env.create_function_from_closure("copyPacket", move |call| {
            let (id, out): (u32, ArrayArgument) = (call.get(0)?, call.get(1)?);
            let env = &*call.env;
            Ok(replicator.with(|it| {
                out.bytes(env)
                    .iter()
                    .zip(&it.peer(id)?.packet)
                    .for_each(|(cell, &byte)| cell.set(byte));
                Ok(())
            })?)
        })
    }

    #[napi(catch_unwind)]
    pub fn dispose(&self) {
        self.replicator.0.take();
    }
}
