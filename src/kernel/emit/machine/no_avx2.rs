//! Stands in for `avx2` on other architectures, where it is never available.

use super::jit::Assembled;
use crate::kernel::ir::Column;
use crate::kernel::plan::Plan;
use crate::kernel::session::{Session, Span};
use crate::kernel::{CompileError, PassInfo};

pub const LANES: usize = 8;

pub type Entry = unsafe fn(
    *const *mut u8,
    *const bool,
    usize,
    usize,
    *const PassInfo,
    *const Span,
    *mut Session,
) -> u64;

pub fn is_available() -> bool {
    false
}

pub fn takes(_: &Plan) -> bool {
    false
}

pub fn emit(_: &Plan, _: &[Column]) -> Result<Option<Assembled>, CompileError> {
    Err(CompileError::internal("AVX2 code was asked for on another architecture"))
}
