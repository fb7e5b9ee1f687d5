//! JavaScript's operations as instructions that every back end has, and has cheaply.

use super::facts::Facts;
use crate::kernel::ir::{Graph, Op, Type, Value};
use crate::kernel::math::{HostFunction, TWO_TO_32, is_power_of_two};
use crate::store::entities::MAX_SLOTS;

/// Adding this to an integer of smaller magnitude than `SHIFTABLE` leaves it, in two's complement,
/// in the low bits of the sum.
const INTEGER_SHIFTER: f64 = (3u64 << 51) as f64;
const SHIFTABLE: f64 = (1u64 << 51) as f64;

/// `args` are all of the type to compute in, and `facts` are theirs.
pub fn arithmetic(graph: &mut Graph, op: Op, args: &[Value], facts: &[Facts]) -> Value {
    let x = args[0];
    match op {
        Op::Floor | Op::Ceil | Op::Trunc | Op::Round if !facts[0].fractional => x,
        Op::Round => round(graph, x),
        Op::Rem => remainder(graph, x, args[1], facts),
        Op::Min | Op::Max if graph[x].ty != Type::I32 => extreme(graph, op, args, facts),
        _ => graph.apply(op, args),
    }
}

fn round(graph: &mut Graph, x: Value) -> Value {
    let above = graph.apply(Op::Ceil, &[x]);
    let midpoint = graph.apply_constant(Op::Sub, above, 0.5);
    let nearer_below = graph.apply(Op::Lt, &[x, midpoint]);
    let below = graph.apply_constant(Op::Sub, above, 1.0);
    graph.select(nearer_below, below, above)
}

fn remainder(graph: &mut Graph, x: Value, y: Value, facts: &[Facts]) -> Value {
    let power_of_two = graph.as_constant(y).filter(|&y| y >= 1.0 && is_power_of_two(y));
    if graph[x].ty == Type::I32 {
        return graph.apply_constant(Op::BitAnd, x, facts[1].high - 1.0);
    }
    if power_of_two.is_none() && !facts.iter().all(|operand| operand.is_safe_integer()) {
        return graph.apply(Op::Call(HostFunction::REMAINDER), &[x, y]);
    }
    let rest = truncated_remainder(graph, x, y);
    if facts[0].may_have_sign() { graph.apply(Op::CopySign, &[rest, x]) } else { rest }
}

/// Exact, but for the sign of zero, when the quotient cannot round across an integer: between safe
/// integers, or by a power of two.
fn truncated_remainder(graph: &mut Graph, x: Value, y: Value) -> Value {
    let quotient = graph.apply(Op::Div, &[x, y]);
    let whole = graph.apply(Op::Trunc, &[quotient]);
    let multiple = graph.apply(Op::Mul, &[whole, y]);
    graph.apply(Op::Sub, &[x, multiple])
}

/// A pick gives its first operand on a tie and on NaN. That is right unless the second is the NaN,
/// or is the zero that should win.
fn extreme(graph: &mut Graph, op: Op, args: &[Value], facts: &[Facts]) -> Value {
    for (first, second) in [(0, 1), (1, 0)] {
        let (a, b) = (facts[first], facts[second]);
        let operands = [args[first], args[second]];
        match op {
            _ if b.nan => {}
            Op::Min if !(b.negative_zero && a.may_be_zero()) => {
                return graph.apply(Op::PickLess, &operands);
            }
            Op::Max if !(a.negative_zero && b.may_be_zero()) => {
                return graph.apply(Op::PickGreater, &operands);
            }
            Op::Max if !b.may_have_sign() => {
                // The result cannot be -0, and adding 0 mends it where the pick gave that.
                let picked = graph.apply(Op::PickGreater, &operands);
                return graph.apply_constant(Op::Add, picked, 0.0);
            }
            _ => {}
        }
    }
    graph.apply(op, args)
}

/// As the store finds it: one addition leaves a handle's integer in the low bits.
pub fn index_of(graph: &mut Graph, handle: Value) -> Value {
    let shifted = graph.apply_constant(Op::Add, handle, 2.0 * SHIFTABLE);
    let bits = graph.add(Op::LowBits, Type::I32, &[shifted]);
    graph.apply_constant(Op::BitAnd, bits, (MAX_SLOTS - 1) as f64)
}

/// JavaScript's ToInt32 without a branch. Conversion instructions saturate or trap, where this
/// must wrap.
pub fn to_int32(graph: &mut Graph, x: Value, facts: Facts) -> Value {
    let mut whole = if facts.fractional { graph.apply(Op::Trunc, &[x]) } else { x };
    if facts.magnitude() >= SHIFTABLE {
        let modulus = graph.number(TWO_TO_32);
        whole = truncated_remainder(graph, whole, modulus);
    }
    let shifted = graph.apply_constant(Op::Add, whole, INTEGER_SHIFTER);
    let bits = graph.add(Op::LowBits, Type::I32, &[shifted]);
    if !facts.nan && facts.magnitude().is_finite() {
        return bits;
    }
    let (is_number, zero) = (graph.apply(Op::Eq, &[whole, whole]), graph.constant(Type::I32, 0.0));
    graph.select(is_number, bits, zero)
}
