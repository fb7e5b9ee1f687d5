//! Bounds that keep compiling quick, its stack finite and a row's loops from hanging.
//! `docs/reference/limits.md` lists them for users.

/// The source of a kernel, and of each helper.
pub const MAX_SOURCE_BYTES: usize = 64 * 1024;
/// Statements and expressions inside one another, in one source.
pub const MAX_NESTING: usize = 400;
/// Calls inside one another.
pub const MAX_CALL_DEPTH: usize = 32;
/// Operations made while inlining.
pub const MAX_OPERATIONS: usize = 30_000;
/// The same, counting the lowerings of loop bodies that were thrown away.
pub const MAX_GRAPH_NODES: usize = 10 * MAX_OPERATIONS;
/// Work done while inlining, which also counts code that folds to nothing.
pub const MAX_LOWERING_WORK: usize = 1_000_000;
/// Values in an array or object literal, nested ones included.
pub const MAX_LITERAL_VALUES: usize = 256;
/// A kernel with more operations than this gets scalar code only.
pub const MAX_VECTORIZED_OPERATIONS: usize = 4_000;
/// Nor may one of its calls have more numbers than this, since each lane's lie on the stack.
pub const MAX_VECTORIZED_ARGUMENTS: usize = 512;
/// With more approximate functions than this, all are called, since each is a hundred operations.
pub const MAX_EXPANDED_CALLS: usize = 16;
/// The times that one row may go round its loops, in one run.
pub const MAX_ROUNDS: f64 = 10_000_000.0;
/// What a search or an effect inside a loop counts as, since it takes far more time or memory.
pub const ROUNDS_OF_A_CALL: f64 = 64.0;
/// Compiled kernels that the process keeps for worlds to come.
pub const MAX_CACHED_KERNELS: usize = 1_024;

/// The compiler's stack, given its longest source. The parser recurses as deep as the source is
/// long, before any limit of ours applies. Only the pages that are touched cost memory.
pub fn stack_bytes(longest_source: usize) -> usize {
    const FOR_LATER_STAGES: usize = 64 << 20;
    const FOR_EACH_SOURCE_BYTE: usize = 4 << 10;
    FOR_LATER_STAGES + longest_source.min(MAX_SOURCE_BYTES) * FOR_EACH_SOURCE_BYTE
}
