//! Watching components and reading events.

use napi::Env;
use napi_derive::napi;

use super::state::State;
use super::store::JsStore;
use super::values::{ArrayArgument, Doubles, Output};
use crate::error::Error;
use crate::growth::{LARGE, demand, fallible};
use crate::schema::ComponentId;
use crate::store::TableId;
use crate::store::changes::{Interest, Parking, Subscription};
use crate::store::memory::copy;

pub fn subscription(component: u32, id: u32) -> Subscription {
    Subscription { component: ComponentId(component), id }
}

#[napi]
impl JsStore {
    #[napi(catch_unwind)]
    pub fn subscribe(&self, component: u32, interest: u32) -> napi::Result<u32> {
        let all = [Interest::Added, Interest::Changed, Interest::Backlog, Interest::Compared];
        let interest = *all.get(interest as usize).ok_or(Error::Corrupt("an unknown interest"))?;
        self.state.with(|state| state.store.subscribe(ComponentId(component), interest))
    }

    #[napi(catch_unwind)]
    pub fn unsubscribe(&self, component: u32, id: u32) -> napi::Result<()> {
        self.state.with(|state| state.store.unsubscribe(subscription(component, id)))
    }

    /// The subscription `lot` will keep the changes of entities with the tag `disabled` for `id`.
    #[napi(catch_unwind)]
    pub fn park_in(&self, component: u32, id: u32, lot: u32, disabled: u32) -> napi::Result<()> {
        let parking =
            Parking { lot: subscription(component, lot), disabled: ComponentId(disabled) };
        self.state
            .with(|state| state.store.changes_mut().park_in(subscription(component, id), parking))
    }

    #[napi(catch_unwind)]
    pub fn set_parking(&self, parks: bool) -> napi::Result<()> {
        self.state.with(|state| {
            state.store.changes_mut().parks = parks;
            Ok(())
        })
    }

    /// What a reader's last iteration took of these entities waits again.
    #[napi(catch_unwind, ts_args_type = "component: number, id: number, entities: Float64Array")]
    pub fn put_back<'env>(
        &self,
        env: &'env Env,
        component: u32,
        id: u32,
        entities: ArrayArgument<'env>,
    ) -> napi::Result<()> {
        self.state.with(|state| {
            fallible(|| state.store.put_back(subscription(component, id), entities.cells(env)))
        })
    }

    /// The entities whose removals a reader has just taken, and not parked.
    #[napi(catch_unwind, ts_return_type = "Float64Array | null")]
    pub fn consumed_removals(&self, component: u32, id: u32) -> napi::Result<Option<Doubles>> {
        self.state.with(|State { store, .. }| {
            let reader = store.changes().subscriber(subscription(component, id))?;
            let mut losers = fallible(|| store.losers(subscription(component, id), true))?;
            losers.retain(|&entity| !store.is_parked(reader, entity));
            Ok((!losers.is_empty()).then_some(Doubles(losers)))
        })
    }

    /// `indexes` are entities that were written to. Returns entities and targets in turn.
    #[napi(
        catch_unwind,
        ts_args_type = "component: number, listing: boolean, indexes: Int32Array, marked: Float64Array",
        ts_return_type = "Float64Array | null"
    )]
    pub fn compare<'env>(
        &self,
        env: &'env Env,
        component: u32,
        listing: bool,
        indexes: ArrayArgument<'env>,
        marked: ArrayArgument<'env>,
    ) -> napi::Result<Option<Doubles>> {
        self.state.with(|state| {
            let (component, indexes) = (ComponentId(component), indexes.cells::<u32>(env).iter());
            state.store.touch(component, indexes.map(|index| index.get() as usize));
            state.store.mark(component, marked.cells(env));
            let found = state.store.compare(component, listing)?;
            // Observers would never hear of these if allocating their array failed later.
            if size_of_val(&found[..]) >= LARGE {
                demand(size_of_val(&found[..]));
            }
            Ok((!found.is_empty()).then(|| Doubles(found.into_flattened())))
        })
    }

    #[napi(
        catch_unwind,
        ts_args_type = "component: number, indexes: Int32Array, marked: Float64Array"
    )]
    pub fn touch<'env>(
        &self,
        env: &'env Env,
        component: u32,
        indexes: ArrayArgument<'env>,
        marked: ArrayArgument<'env>,
    ) -> napi::Result<()> {
        let indexes = indexes.cells::<u32>(env).iter().map(|index| index.get() as usize);
        self.state.with(|state| {
            state.store.touch(ComponentId(component), indexes);
            state.store.mark(ComponentId(component), marked.cells(env));
            Ok(())
        })
    }

    /// Opens a query's tables for writing or, without a query, all that hold the component.
    #[napi(catch_unwind)]
    pub fn open_tables(&self, component: u32, query: Option<u32>) -> napi::Result<()> {
        self.state.with(|state| {
            let (store, component) = (&mut state.store, ComponentId(component));
            let tables: Vec<TableId> = match query {
                Some(id) => state.queries.get(crate::query::QueryId(id))?.tables(store, &[]).into(),
                None => store.tables().holding(component).map(|it| it.0).collect(),
            };
            store.open_tables(component, &tables);
            Ok(())
        })
    }

    /// Hands a reader the events that wait.
    #[napi(catch_unwind)]
    pub fn take_events(&self, component: u32, id: u32, settled: f64) -> napi::Result<()> {
        self.state
            .with(|state| state.store.take_events(subscription(component, id), settled as u64))
    }

    #[napi(catch_unwind)]
    pub fn put_events_back(&self, component: u32, id: u32, read: u32) -> napi::Result<()> {
        self.state
            .with(|state| state.store.put_events_back(subscription(component, id), read as usize))
    }

    #[napi(catch_unwind)]
    pub fn hand_over(&self, component: u32, from: u32, to: u32) -> napi::Result<()> {
        let [from, to] = [from, to].map(|id| subscription(component, id));
        self.state.with(|state| state.store.changes_mut().hand_over(from, to))
    }

    #[napi(catch_unwind)]
    pub fn backlog_count(&self, component: u32, id: u32, taken: bool) -> napi::Result<u32> {
        self.state.drained(|state| {
            Ok(state.store.changes().backlog(subscription(component, id))?.rows(taken).count()
                as u32)
        })
    }

    /// Fills `out` from one column of what was taken.
    #[napi(
        catch_unwind,
        ts_args_type = "component: number, id: number, position: number, out: Uint8Array"
    )]
    pub fn copy_backlog<'env>(
        &self,
        env: &'env Env,
        component: u32,
        id: u32,
        position: u32,
        out: Output<'env>,
    ) -> napi::Result<()> {
        self.state.with(|state| {
            let taken = state.store.changes().backlog(subscription(component, id))?.rows(true);
            copy(&taken.column(position as usize).bytes[..out.bytes(env).len()], out.bytes(env));
            Ok(())
        })
    }
}
