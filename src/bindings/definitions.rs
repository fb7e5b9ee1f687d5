//! Making definitions known to a store.

use std::cell::Cell;

use napi_derive::napi;

use super::store::JsStore;
use super::values::ReadonlyArray;
use crate::error::{Error, Result};
use crate::schema::{Component, ComponentId, Field, OnTargetDespawn, Saving, Scalar, Storage};

#[napi(object, object_to_js = false)]
pub struct FieldDescription {
    pub name: String,
    pub kind: String,
    pub type_text: String,
    pub scalar: String,
    pub header: u32,
    pub holds_entities: bool,
    /// The bytes of the default value.
    pub initial: ReadonlyArray<u8>,
    /// How often those fill a row. Only a singleton's may be repeated.
    pub repeats: u32,
}

#[napi(object, object_to_js = false)]
pub struct Description {
    pub id: u32,
    pub name: String,
    pub storage: String,
    pub exclusive: bool,
    pub on_target_despawn: String,
    pub version: u32,
    pub transient: bool,
    pub acyclic: bool,
    pub holds_objects: bool,
    pub fields: ReadonlyArray<FieldDescription>,
}

pub fn scalar_named(name: &str) -> Result<Scalar> {
    Scalar::from_name(name)
        .ok_or_else(|| Error::InvalidArgument(format!("{name} is no field type")))
}

impl TryFrom<FieldDescription> for Field {
    type Error = Error;

    fn try_from(field: FieldDescription) -> Result<Self> {
        let FieldDescription { name, kind, type_text, holds_entities, initial, .. } = field;
        let (scalar, header) = (scalar_named(&field.scalar)?, field.header as usize);
        let is_whole = |bytes: usize| bytes.is_multiple_of(scalar.bytes());
        let repeats = field.repeats as usize;
        if repeats == 0 || initial.len() <= header || !is_whole(header) || !is_whole(initial.len())
        {
            return Err(Error::InvalidArgument(format!("{name} has a bad layout")));
        }
        let initial = initial.into_iter().map(Cell::new).collect();
        Ok(Self { name, kind, type_text, scalar, header, holds_entities, initial, repeats })
    }
}

#[napi]
impl JsStore {
    #[napi(catch_unwind)]
    pub fn register(&self, description: Description) -> napi::Result<()> {
        let Description { version, transient, acyclic, holds_objects, .. } = description;
        let saving = Saving { version, transient, acyclic, holds_objects };
        let Description { id, name, exclusive, fields, .. } = description;
        let on_target_despawn = match description.on_target_despawn.as_str() {
            "despawn" => OnTargetDespawn::Despawn,
            "orphan" => OnTargetDespawn::Orphan,
            _ => OnTargetDespawn::Clear,
        };
        let storage = match description.storage.as_str() {
            "sparse" => Storage::Sparse,
            "relation" => Storage::Relation { exclusive, on_target_despawn },
            "singleton" => Storage::Singleton,
            "event" => Storage::Event,
            _ => Storage::Table,
        };
        let fields = fields.into_iter().map(Field::try_from).collect::<Result<_>>()?;
        let component = Component { name: name.into(), storage, saving, fields };
        self.state.with(|state| state.store.register(ComponentId(id), component))
    }

    /// The table of a sparse component, a relation or a singleton.
    #[napi(catch_unwind)]
    pub fn home_of(&self, component: u32) -> napi::Result<u32> {
        self.state.with(|state| {
            let table = state.store.tables().find(&[ComponentId(component)]);
            table.map(|table| table.0).ok_or(Error::Corrupt("an unknown component"))
        })
    }
}
