//! What differs between the native addon and WebAssembly, beside threads and the kernels' code.

#[cfg_attr(not(target_family = "wasm"), path = "native.rs")]
#[cfg_attr(target_family = "wasm", path = "wasm.rs")]
mod this;

pub use this::*;
