//! Machine code, through Cranelift. Where the CPU has AVX2, `avx2` makes a second function that takes
//! the whole vectors of eight rows, and leaves this one the rest.
//!
//! # Calling convention
//!
//! ```text
//! extern "C" fn(columns: *const *mut u8, present: *const bool,
//!               start: usize, end: usize, pass: *const PassInfo,
//!               spans: *const Span, session: *mut Session) -> u64
//! ```
//!
//! - `columns[i]` is the address of row 0 of the `i`th column given to `emit`, aligned only to its
//!   element. It is not followed if its parameter is absent.
//! - `present[param]` is read only for optional parameters.
//! - `spans[i]` is the `i`th source, and `session` is only handed on to `session::serve`.
//! - Rows `start..end` each run once: several vectors a turn while they fit, then one, then
//!   single rows. No byte of another row is read or written.
//! - The result is `NO_FAULT`, or the first faulting row shifted left by `FAULT_SITE_BITS`, over
//!   the number of the place where it faulted.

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

pub use jit::{Arguments, Code, Target};

use super::ir::{Column, Program};
use super::limits::{MAX_VECTORIZED_ARGUMENTS, MAX_VECTORIZED_OPERATIONS};
use super::plan::Plan;
use super::{CompileError, Explanation};

pub const NO_FAULT: u64 = u64::MAX;
pub const FAULT_SITE_BITS: u32 = 24;

/// The cost of work that is better skipped than done for nothing. A vector is skipped only when
/// all its rows agree, so its branch is taken less often and guessed wrong more often.
const WORTH_A_SCALAR_BRANCH: u32 = 8;
const WORTH_A_VECTOR_BRANCH: u32 = 32;

pub struct Emitted {
    pub code: Code,
    pub columns: Vec<Column>,
    pub cost: u32,
    pub explanation: Explanation,
}

pub fn emit(program: &Program, target: Target) -> Result<Emitted, CompileError> {
    let isa = target.isa()?;
    let scalar = Plan::new(program, WORTH_A_SCALAR_BRANCH);
    let operations = scalar.operations().len();
    let reason = if target.is_scalar() || !isa.has_round() {
        Some("this CPU lacks the vector instructions that kernels need (SSE4.1 or NEON)".to_owned())
    } else if scalar.widest_call() > MAX_VECTORIZED_ARGUMENTS {
        Some(format!("one of its calls is given more than {MAX_VECTORIZED_ARGUMENTS} numbers"))
    } else if operations > MAX_VECTORIZED_OPERATIONS {
        Some(format!(
            "it has {operations} operations once its helpers are inlined, and only kernels of up to {MAX_VECTORIZED_OPERATIONS} are vectorised"
        ))
    } else {
        None
    };
    let vector = reason.is_none().then(|| Plan::new(program, WORTH_A_VECTOR_BRANCH));
    let columns = scalar.columns();
    let wide = vector.as_ref().filter(|plan| target.is_wide() && avx2::takes(plan));
    let wide = wide.map(|plan| avx2::emit(plan, &columns)).transpose()?.flatten();
    let body = function::build(&*isa, &columns, &scalar, vector.as_ref(), wide.is_some());
    let lanes = match (&wide, &vector) {
        (Some(_), _) => avx2::LANES as u32,
        (None, Some(_)) => simd::LANES,
        (None, None) => 1,
    };
    Ok(Emitted {
        code: Code::new(isa, body, wide)?,
        columns,
        cost: scalar.cost(),
        explanation: Explanation { vectorized: vector.is_some(), lanes, reason },
    })
}
