//! Machine code, through Cranelift. Where the CPU has AVX2, `avx2` makes a second function that takes
//! the whole vectors of eight rows, and leaves this one the rest.

#[cfg_attr(not(target_arch = "x86_64"), path = "no_avx2.rs")]
mod avx2;
mod by_lane;
mod function;
mod interleave;
mod jit;
mod memory;
mod outside;
mod scalar;
mod simd;
mod walk;

pub use jit::{Code, Target};

use super::{FAULT_SITE_BITS, LANES, NO_FAULT, copies_in_a_turn};
use crate::kernel::CompileError;
use crate::kernel::ir::Column;
use crate::kernel::plan::Plan;

/// With the rows of its widest vector.
pub fn emit(
    target: Target,
    columns: &[Column],
    scalar: &Plan,
    vector: Option<&Plan>,
) -> Result<(Code, u32), CompileError> {
    let isa = target.isa()?;
    let wide = vector.filter(|plan| target.is_wide() && avx2::takes(plan));
    let wide = wide.map(|plan| avx2::emit(plan, columns)).transpose()?.flatten();
    let body = function::build(&*isa, columns, scalar, vector, wide.is_some());
    let lanes = if wide.is_some() { avx2::LANES as u32 } else { LANES };
    Ok((Code::new(isa, body, wide)?, lanes))
}
