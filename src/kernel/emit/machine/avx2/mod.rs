//! Machine code for whole vectors of eight rows, in the 256-bit registers of AVX2. Cranelift stops
//! at 128 bits, so this back end chooses its own instructions and registers.
//!
//! | Stage | Modules | Result |
//! |---|---|---|
//! | select | `function`, `walk`, `operations`, `convert`, `fields`, `by_lane`, `calls` | a `listing` over any number of vectors |
//! | allocate | `lifetimes`, `allocate` | the same in 16 registers, with spills |
//! | assemble | `assemble` | bytes, through iced-x86 |
//!
//! # Calling convention
//!
//! ```text
//! extern "sysv64" fn(columns: *const *mut u8, present: *const bool,   // rdi, rsi
//!                    start: usize, end: usize, pass: *const PassInfo,   // rdx, rcx, r8
//!                    spans: *const Span, session: *mut Session)       // r9, the stack
//!                    -> u64                                           // rax
//! ```
//!
//! The arguments and the result mean what they do in `emit`, and `end - start` is a multiple of
//! `LANES`. The convention is System V's on every system, both into this code and from it into
//! `callees`, so one sequence of instructions serves all. On Windows, Rust does the translating: it
//! keeps `rsi`, `rdi` and `xmm6` to `xmm15` around the call, and makes the shadow space for its own
//! calls. What Windows asks of the stack is done everywhere: nothing lies below `rsp`, and the stack's
//! pages are touched in order.
//!
//! | Registers | Hold |
//! |---|---|
//! | `rdx` | the first row of this turn of the loop |
//! | `r8` to `r11`, `rbx`, `r12` to `r15` | the addresses of the first nine columns; the last five are pushed if used |
//! | `rax`, `rcx`, `rsi`, `rdi` | nothing from one operation to the next |
//! | `rbp`, `rsp` | the caller's stack, and this function's, aligned to 32 bytes: see `stack` |
//! | `ymm0` to `ymm15` | values. Their upper halves are cleared before a call and before returning |

mod allocate;
mod assemble;
mod by_lane;
mod callees;
mod calls;
mod convert;
mod fields;
mod function;
mod lifetimes;
mod listing;
mod operations;
mod stack;
mod walk;

use super::jit::Assembled;
use crate::kernel::ir::{Column, Op};
use crate::kernel::lanes::MAX_LANES;
use crate::kernel::plan::Plan;
use crate::kernel::session::{Session, Span};
use crate::kernel::{CompileError, PassInfo};

pub const LANES: usize = MAX_LANES;
/// Its variables lie on JavaScript's stack, of which a Node worker keeps only 192 KiB beyond V8's limit.
const MAX_STACK_BYTES: usize = 64 * 1024;

pub type Entry = unsafe extern "sysv64" fn(
    *const *mut u8,
    *const bool,
    usize,
    usize,
    *const PassInfo,
    *const Span,
    *mut Session,
) -> u64;

/// Also asks whether the system saves the wide registers.
pub fn is_available() -> bool {
    std::arch::is_x86_feature_detected!("avx2")
}

/// Not a plan with both loops and calls that most rows make. A loop would call for all eight lanes until the last has
/// left, which is slower than for four, and a lane that a call left out could keep it going for ever.
pub fn takes(plan: &Plan) -> bool {
    let graph = &plan.program.graph;
    let calls = plan.operations().into_iter().any(|value| matches!(graph[value].op, Op::Call(_)));
    !(calls && has_loops(plan))
}

fn has_loops(plan: &Plan) -> bool {
    plan.program.live_ops().any(|op| matches!(op, Op::Loop(_)))
}

/// `None` if it would take too much stack.
pub fn emit(plan: &Plan, columns: &[Column]) -> Result<Option<Assembled>, CompileError> {
    let (listing, stack) = function::build(plan, columns);
    let allocation = allocate::allocate(&listing);
    if stack.spill(allocation.slot_count).offset > MAX_STACK_BYTES {
        return Ok(None);
    }
    assemble::assemble(&listing, &allocation, &stack).map(Some).map_err(CompileError::internal)
}
