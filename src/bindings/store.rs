use napi::Env;
use napi::bindgen_prelude::Function;
use napi_derive::napi;

use super::buffers::{Doubles, SharedBlock, View};
use super::state::SharedState;
use crate::error::{Error, Result};
use crate::growth::{Collect, admit};
use crate::schema::FieldId;
use crate::store::record::Op;
use crate::store::{Limits, Store, Table};

#[napi(object)]
pub struct ColumnInfo {
    pub component: String,
    pub field: String,
    #[napi(js_name = "type")]
    pub scalar: String,
    pub width: u32,
    pub byte_offset: f64,
}

#[napi(object)]
pub struct TableInfo {
    pub id: u32,
    pub components: Vec<String>,
    pub archetype: bool,
    pub count: u32,
    pub capacity: u32,
    pub byte_length: f64,
    pub columns: Vec<ColumnInfo>,
}

#[napi(object)]
pub struct TableLayout {
    pub components: Vec<u32>,
    pub capacity: u32,
    pub fields: Vec<u32>,
    pub offsets: Vec<u32>,
}

pub(super) fn table_numbered(store: &Store, id: f64) -> Result<&Table> {
    let table = store.tables().all().get(id as usize).filter(|_| id == f64::from(id as u32));
    table.ok_or_else(|| Error::InvalidArgument(format!("there is no table {id}: see tables()")))
}

fn describe(store: &Store, table: &Table, id: u32) -> Result<TableInfo> {
    admit(table.bytes_of_description())?;
    let columns = table.layout().iter().map(|column| {
        let (component, field) = store.registry().field(column.field)?;
        Ok(ColumnInfo {
            component: component.name.to_string(),
            field: field.name.clone(),
            scalar: field.kind.clone(),
            width: column.width as u32,
            byte_offset: column.offset as f64,
        })
    });
    Ok(TableInfo {
        id,
        components: table.names().iter().map(ToString::to_string).collect(),
        archetype: table.is_archetype(),
        count: table.count() as u32,
        capacity: table.capacity() as u32,
        byte_length: table.block().len() as f64,
        columns: columns.collect::<Result<_>>()?,
    })
}

#[napi(js_name = "Store")]
pub struct JsStore {
    pub(super) state: SharedState,
}

#[napi]
impl JsStore {
    #[napi(constructor, catch_unwind)]
    pub fn new(max_entities: u32, max_bytes: f64, retention: u32) -> napi::Result<Self> {
        let limits = Limits {
            entities: max_entities as usize,
            bytes: max_bytes as usize,
            retention: retention as usize,
        };
        Ok(Self { state: SharedState::new(Store::new(limits)?) })
    }

    #[napi(catch_unwind)]
    pub fn tables(&self) -> napi::Result<Vec<TableInfo>> {
        self.state.reading(|state| {
            let tables = state.store.tables().all().iter().zip(0..);
            tables.map(|(table, id)| describe(&state.store, table, id)).try_listed()
        })
    }

    /// For users, whose writes nothing announces.
    #[napi(catch_unwind, ts_return_type = "ArrayBuffer")]
    pub fn buffer(&self, table: f64) -> napi::Result<SharedBlock> {
        self.state.drained(|state| {
            let table = table_numbered(&state.store, table)?;
            table.exposed.set(true);
            state.store.tables().any_exposed.set(true);
            Ok(table.block().into())
        })
    }

    #[napi(catch_unwind, ts_return_type = "ArrayBuffer")]
    pub fn table_buffer(&self, table: f64) -> napi::Result<SharedBlock> {
        self.state.drained(|state| Ok(table_numbered(&state.store, table)?.block().into()))
    }

    #[napi(getter, catch_unwind)]
    pub fn epoch(&self) -> napi::Result<f64> {
        self.state.drained(|state| Ok(state.store.tables().epoch() as f64))
    }

    #[napi(catch_unwind)]
    pub fn table_layout(&self, table: f64) -> napi::Result<TableLayout> {
        self.state.with(|state| {
            let table = table_numbered(&state.store, table)?;
            Ok(TableLayout {
                components: table.components().iter().map(|id| id.0).collect(),
                capacity: table.capacity() as u32,
                fields: table.layout().iter().map(|column| column.field.0).collect(),
                offsets: table.layout().iter().map(|column| column.offset as u32).collect(),
            })
        })
    }

    #[napi(catch_unwind)]
    pub fn take_replaced_tables(&self) -> napi::Result<Vec<u32>> {
        self.state
            .with(|state| Ok(state.store.take_replaced_tables().iter().map(|id| id.0).collect()))
    }

    #[napi(catch_unwind, ts_return_type = "ArrayBuffer")]
    pub fn header_buffer(&self) -> napi::Result<SharedBlock> {
        self.state.with(|state| Ok(state.store.header().block().into()))
    }

    #[napi(catch_unwind, ts_return_type = "ArrayBuffer")]
    pub fn counts_buffer(&self) -> napi::Result<SharedBlock> {
        self.state.with(|state| Ok(state.store.tables().counts().into()))
    }

    #[napi(catch_unwind, ts_return_type = "ArrayBuffer")]
    pub fn entities_buffer(&self) -> napi::Result<SharedBlock> {
        self.state.with(|state| Ok(state.store.entities().block().into()))
    }

    #[napi(catch_unwind, ts_return_type = "ArrayBuffer")]
    pub fn resize_journal(&self, words: u32) -> napi::Result<SharedBlock> {
        self.state.with(|state| {
            state.store.resize_journal(words as usize)?;
            Ok(state.store.journal().into())
        })
    }

    /// A bare function, because calling one costs a fraction of calling a method.
    #[napi(catch_unwind, ts_return_type = "() => void")]
    pub fn drainer<'env>(&self, env: &'env Env) -> napi::Result<Function<'env, (), ()>> {
        let state = self.state.clone();
        env.create_function_from_closure("drain", move |_| state.with(|state| state.store.drain()))
    }

    #[napi(catch_unwind)]
    pub fn reserve_entities(&self, count: u32) -> napi::Result<()> {
        self.state.with(|state| state.store.reserve_entities(count as usize))
    }

    #[napi(catch_unwind, ts_args_type = "items: Int32Array, out: Float64Array")]
    pub fn spawn_many(&self, items: View, out: View) -> napi::Result<()> {
        self.state.with(|state| state.store.spawn_many(items.cells(), out.cells()))
    }

    #[napi(catch_unwind, ts_args_type = "op: number, items: Int32Array, entities: Float64Array")]
    pub fn change_many(&self, op: u32, items: View, entities: View) -> napi::Result<()> {
        self.state.with(|state| {
            state.store.change_many(Op::try_from(op)?, items.cells(), entities.cells())
        })
    }

    #[napi(
        catch_unwind,
        ts_args_type = "field: number, entities: Float64Array, out: ArrayBufferView"
    )]
    pub fn gather(&self, field: u32, entities: View, out: View) -> napi::Result<()> {
        self.state.with(|state| state.store.gather(FieldId(field), entities.cells(), out.bytes()))
    }

    #[napi(
        catch_unwind,
        ts_args_type = "field: number, entities: Float64Array, values: ArrayBufferView"
    )]
    pub fn scatter(&self, field: u32, entities: View, values: View) -> napi::Result<()> {
        self.state
            .with(|state| state.store.scatter(FieldId(field), entities.cells(), values.bytes()))
    }

    #[napi(catch_unwind, ts_args_type = "op: number, items: Int32Array, entities: Float64Array")]
    pub fn reserve_many(&self, op: u32, items: View, entities: View) -> napi::Result<()> {
        self.state.with(|state| {
            state.store.reserve_many(Op::try_from(op)?, items.cells(), entities.cells())
        })
    }

    #[napi(catch_unwind, ts_args_type = "out: Float64Array")]
    pub fn list_alive(&self, out: View) -> napi::Result<()> {
        self.state.with(|state| state.store.list_alive(out.cells()))
    }

    #[napi(catch_unwind, ts_return_type = "Float64Array")]
    pub fn backrefs(&self, field: u32, target: f64) -> napi::Result<Doubles> {
        self.state.reading(|state| state.store.backrefs(FieldId(field), target).map(Doubles))
    }

    #[napi(catch_unwind)]
    pub fn clear_dead_references(&self) -> napi::Result<()> {
        self.state.with(|state| state.store.clear_dead_references())
    }

    #[napi(catch_unwind)]
    pub fn compact(&self) -> napi::Result<()> {
        self.state.with(|state| state.store.compact())
    }

    #[napi(catch_unwind)]
    pub fn used_bytes(&self) -> napi::Result<f64> {
        self.state.drained(|state| Ok(state.store.bytes() as f64))
    }

    #[napi(catch_unwind)]
    pub fn check_invariants(&self) -> napi::Result<()> {
        self.state.reading(|state| {
            state.store.check_invariants();
            Ok(())
        })
    }

    #[napi(catch_unwind)]
    pub fn dispose(&self) {
        self.state.dispose();
    }
}
