//! A store's tables, as JavaScript sees them.

use napi_derive::napi;

use super::buffers::SharedBlock;
use super::store::JsStore;
use crate::error::{Error, Result};
use crate::growth::{Collect, admit};
use crate::store::{Store, Table};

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

#[napi]
impl JsStore {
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
}
