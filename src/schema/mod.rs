//! Field types and layouts.

mod scalar;

pub use scalar::Scalar;
