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
use super::values::{ArrayArgument, Doubles, Output};
use crate::error::{Error, Result};
use crate::executor::Pool;
use crate::growth::{Collect, caught, fallible};
use crate::query::QueryId;
use crate::replication::{ACK_BYTES, Replicator, Request, Settings, Stats, ViewRequest, Writes};
use crate::schema::ComponentId;

#[derive(Clone)]
struct Shared(Rc<RefCell<Option<Replicator>>>);

impl Shared {
    fn with<T>(&self, action: impl FnOnce(&mut Replicator) -> Result<T>) -> Result<T> {
        let replicator = &mut *self.0.borrow_mut();
        fallible(|| action(replicator.as_mut().ok_or(Error::Disposed)?))
    }
}

fn copied<T: bytemuck::Pod>(array: &[Cell<T>]) -> Result<Vec<T>> {
    caught(|| array.iter().map(Cell::get).listed())
}

fn writes_of(mut numbers: &[Cell<f64>]) -> Option<Writes> {
    let mut list = || {
        let length = numbers.split_off_first()?.get() as usize;
        numbers.split_off(..length)
    };
    let scan = |[component, query]: &[Cell<f64>; 2]| {
        (
            ComponentId(component.get() as u32),
            Some(QueryId(query.get() as u32)).filter(|it| it.0 != 0),
        )
    };
    Some(Writes {
        scans: list()?.as_chunks().0.iter().map(scan).listed(),
        indexes: list()?.iter().map(|it| it.get() as u32).listed(),
        teleported: list()?.iter().map(Cell::get).listed(),
    })
}

#[napi(js_name = "Replicator")]
pub struct JsReplicator {
    replicator: Shared,
    state: SharedState,
    pool: Arc<Pool>,
    /// Those of the next `encode`.
    views: RefCell<Vec<ViewRequest>>,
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
        let replicator = store.state.drained(|State { store, queries, .. }| {
            Replicator::new(plan.resolve(store.registry())?, store, queries, origin as u64)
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
        radius: f64,
        margin: f64,
        mask: u32,
        is_paused: bool,
        max_bytes: Option<u32>,
    ) -> napi::Result<()> {
        let settings = Settings {
            radius,
            margin,
            mask,
            is_paused,
            max_bytes: max_bytes.map(|it| it as usize),
        };
        Ok(self.replicator.with(|it| it.peer(id).map(|peer| peer.configure(settings)))?)
    }

    #[napi(catch_unwind)]
    pub fn set_entity(&self, id: u32, entity: Option<f64>) -> napi::Result<()> {
        Ok(self.replicator.with(|it| it.set_entity(id, entity))?)
    }

    /// None while a rollback has undone it.
    #[napi(catch_unwind)]
    pub fn entity_of(&self, id: u32) -> napi::Result<Option<f64>> {
        Ok(self.replicator.with(|it| Ok(it.peer(id)?.eyes.entity()))?)
    }

    #[napi(catch_unwind)]
    pub fn set_override(&self, id: u32, entity: f64, is_shown: Option<bool>) -> napi::Result<()> {
        Ok(self.replicator.with(|it| it.set_override(id, entity, is_shown))?)
    }

    /// Of one peer or of all: the packets, the bytes, the entities in view and waiting, and then
    /// the bits of each definition.
    #[napi(catch_unwind, ts_return_type = "Float64Array")]
    pub fn stats(&self, id: Option<u32>) -> napi::Result<Doubles> {
        let (Stats { packets, bytes, bits }, (in_view, waiting)) =
            self.replicator.with(|it| it.stats(id))?;
        let all = [packets, bytes, in_view as u64, waiting as u64].into_iter().chain(bits);
        Ok(Doubles(all.map(|it| it as f64).collect()))
    }

    #[napi(catch_unwind)]
    pub fn end_tick(&self, tick: f64, settled: f64) -> napi::Result<()> {
        self.state.drained(|state| {
            self.replicator.with(|it| {
                it.end_tick(&state.store, tick as u64, settled as u64);
                Ok(())
            })
        })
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
        ts_args_type = "id: number, sources: Float64Array, radii: Float64Array, margin: number, peers: Uint32Array"
    )]
    pub fn add_shared_view<'env>(
        &self,
        env: &'env Env,
        id: u32,
        sources: ArrayArgument<'env>,
        radii: ArrayArgument<'env>,
        margin: f64,
        peers: ArrayArgument<'env>,
    ) -> napi::Result<()> {
        // An allocation failure ends the capture, so the views before it must not wait for the next.
        let mut views = self.views.take();
        let (sources, radii) = (copied(sources.cells(env))?, copied(radii.cells(env))?);
        views.push(ViewRequest { id, sources, radii, margin, peers: copied(peers.cells(env))? });
        self.views.replace(views);
        Ok(())
    }

    /// Returns the length of each peer's packet, by its number. `writes` has three lists, each after
    /// its length: components, each with a query or 0; entity indexes; and teleported entities.
    #[napi(
        catch_unwind,
        ts_args_type = "tick: number, settled: number, indexes: number, interest: number | undefined, writes: Float64Array",
        ts_return_type = "Float64Array"
    )]
    pub fn encode<'env>(
        &self,
        env: &'env Env,
        tick: f64,
        settled: f64,
        indexes: u32,
        interest: Option<u32>,
        writes: ArrayArgument<'env>,
    ) -> napi::Result<Doubles> {
        let views = self.views.take();
        self.state.drained(|State { store, queries, .. }| {
            self.replicator.with(|it| {
                let request = Request {
                    tick: tick as u64,
                    settled: settled as u64,
                    indexes: indexes as usize,
                    interest: interest.map(QueryId),
                    writes: &writes_of(writes.cells(env)).ok_or(Error::Corrupt("a bad length"))?,
                    views: &views,
                };
                it.encode(store, queries, &self.pool, request)?;
                Ok(Doubles(it.packet_lengths().map(|length| length as f64).collect()))
            })
        })
    }

    /// A bare function that copies a peer's packet to an array of its length.
    #[napi(catch_unwind, ts_return_type = "(id: number, out: Uint8Array) => void")]
    pub fn copier<'env>(&self, env: &'env Env) -> napi::Result<Function<'env, (), ()>> {
        let replicator = self.replicator.clone();
        env.create_function_from_closure("copyPacket", move |call| {
            let (id, out): (u32, Output) = (call.get(0)?, call.get(1)?);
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
