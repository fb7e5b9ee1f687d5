//! Field types and layouts.

mod component;
mod registry;
mod scalar;

pub use component::{Component, Field, OnTargetDespawn, Saving, Storage};
pub use registry::{ComponentId, FieldId, Item, Registry};
pub use scalar::Scalar;
