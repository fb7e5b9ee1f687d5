//! Field types and layouts.

mod registry;
mod scalar;

pub use registry::{Component, ComponentId, Field, FieldId, Item, Registry};
pub use scalar::Scalar;
