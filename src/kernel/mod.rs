//! The kernel compiler: a JavaScript function's source in, machine code over columns out.
//!
//! | Stage | Result |
//! |---|---|
//! | `syntax` | a small tree without what bundlers and coverage tools left |
//! | `lower` | a graph of JavaScript's operations, helpers inlined and branches made selects |
//! | `rounds` | the loops that may not end in time, which are lowered again with a count |
//! | `narrow` | the same graph in machine types, as narrow as gives the same bits |
//! | `plan` | an order for it: what is hoisted, and what is skipped when no row needs it |
//! | `emit` | a SIMD loop and a scalar tail, in machine code or WebAssembly |

mod cache;
mod compiled;
mod data;
mod diagnostic;
mod effects;
mod emit;
mod found;
mod ir;
mod lanes;
mod limits;
mod links;
mod lower;
mod math;
mod narrow;
mod plan;
mod rounds;
mod runtime;
mod session;
mod spec;
mod syntax;
#[cfg(test)]
mod tests;

pub use cache::{compile, limit_lanes};
pub use compiled::{Explanation, Fault, Input, Kernel, PassInfo, Surroundings};
pub use data::{Case, Series, Shape};
pub use diagnostic::CompileError;
pub use effects::{Effects, Recorded};
pub use found::{Found, Results};
pub use lanes::Arguments;
pub use links::{Datum, Effect, Search, SearchKind, Source};
pub use math::HostFunction;
pub use runtime::{RuntimeWatch, runtime_is_ending, watch_runtime};
pub use session::{Oracle, Span};
pub use spec::{
    Constant, Field, Form, KernelSpec, Meaning, Member, Param, Precision, Presence, Record,
    Subjects, Use,
};
