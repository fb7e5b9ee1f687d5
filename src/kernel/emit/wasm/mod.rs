//! A WebAssembly module with 128-bit SIMD for each kernel. It imports the core's memory and table of
//! functions, and its one function goes into that table, so Rust calls it as it would machine code.

mod body;
mod function;
mod installed;
mod lifetimes;
mod memory;
mod scalar;
mod simd;
mod walk;

pub use installed::Code;

use super::LANES;
use crate::kernel::CompileError;
use crate::kernel::ir::Column;
use crate::kernel::plan::Plan;

/// Tests ask for less than WebAssembly has.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// The most rows that one instruction may take.
    lanes: u32,
}

impl Target {
    pub const HOST: Self = Self { lanes: LANES };

    pub fn limited_to(lanes: u32) -> Self {
        Self { lanes }
    }

    pub fn has_vectors(self) -> Result<bool, CompileError> {
        Ok(!self.is_scalar())
    }

    pub fn is_scalar(self) -> bool {
        self.lanes < LANES
    }
}

/// With the rows of its widest vector.
pub fn emit(
    _: Target,
    columns: &[Column],
    scalar: &Plan,
    vector: Option<&Plan>,
) -> Result<(Code, u32), CompileError> {
    let room = memory::Room::new(scalar.widest_call());
    let module = function::build(columns, scalar, vector, room.address());
    Ok((Code::new(&module, room)?, LANES))
}
