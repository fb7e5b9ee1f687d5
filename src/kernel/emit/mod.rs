//! Code for a plan: machine code in the addon, and a module of its own under WebAssembly.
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

#[cfg_attr(not(target_family = "wasm"), path = "machine/mod.rs")]
#[cfg_attr(target_family = "wasm", path = "wasm/mod.rs")]
mod back_end;

use std::ops::Range;

pub use back_end::{Code, Target};

use super::ir::{Column, Program};
use super::limits::{MAX_VECTORIZED_ARGUMENTS, MAX_VECTORIZED_OPERATIONS};
use super::plan::Plan;
use super::session::{Session, Span};
use super::{CompileError, Explanation, PassInfo};

type Entry = unsafe extern "C" fn(
    *const *mut u8,
    *const bool,
    usize,
    usize,
    *const PassInfo,
    *const Span,
    *mut Session,
) -> u64;

/// What a kernel's functions are called with.
pub struct Arguments<'a, 's> {
    pub columns: &'a [*mut u8],
    pub present: &'a [bool],
    pub rows: Range<usize>,
    pub pass: &'a PassInfo,
    pub session: &'a mut Session<'s>,
}

/// The rows of a vector of 128-bit registers.
const LANES: u32 = 4;
const MAX_UNROLL: u32 = 4;
const MAX_ROWS_IN_A_TURN: u32 = MAX_UNROLL * LANES;
/// Copies of the body are added until a turn costs this, next to which counting rows is nothing.
const COST_OF_A_TURN: u32 = 64;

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

fn copies_in_a_turn(plan: &Plan) -> u32 {
    1 << (COST_OF_A_TURN / plan.cost().max(1)).clamp(1, MAX_UNROLL).ilog2()
}

pub fn emit(program: &Program, target: Target) -> Result<Emitted, CompileError> {
    let scalar = Plan::new(program, WORTH_A_SCALAR_BRANCH);
    let operations = scalar.operations().len();
    let reason = if !target.has_vectors()? {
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
    let (code, widest) = back_end::emit(target, &columns, &scalar, vector.as_ref())?;
    let lanes = if vector.is_some() { widest } else { 1 };
    Ok(Emitted {
        code,
        columns,
        cost: scalar.cost(),
        explanation: Explanation { vectorized: vector.is_some(), lanes, reason },
    })
}
