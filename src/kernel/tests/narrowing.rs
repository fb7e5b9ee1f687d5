use super::with_body;
use crate::kernel::Precision;
use crate::kernel::ir::{Op, Type};
use crate::kernel::lower::lower;
use crate::kernel::narrow::narrow;

/// The operations that are left to do for each row or run.
fn operations(body: &str, precision: Precision) -> Vec<(Op, Type)> {
    let mut spec = with_body(body);
    spec.precision = precision;
    let program = narrow(&lower(&spec, false, &Default::default()).unwrap().program, false);
    let live = program.liveness();
    let nodes = program
        .graph
        .values()
        .filter(|value| live[value.index()])
        .map(|value| &program.graph[value]);
    nodes.map(|node| (node.op, node.ty)).filter(|(op, _)| *op != Op::Dt).collect()
}

fn uses_doubles(body: &str, precision: Precision) -> bool {
    operations(body, precision).iter().any(|&(_, ty)| ty == Type::F64)
}

#[test]
fn stays_narrow_where_the_bits_are_the_same() {
    for body in [
        "a.i32 *= 2",
        "[a.i32, a.u32] = [a.u32, a.i32]",
        "if (a.u32 > b.u32) a.u32 -= b.u8 * 3; else a.i8++",
        "a.u32 = Math.imul(a.u32 ^ (a.u32 >>> 15), 0x2c1b3c6d) + b.u16 % 8",
        "let sum = 0; for (let i = 0; i < b.i32; i++) sum = (sum + i) | 0; a.i32 = sum",
        "for (let i = b.u8; i > 0; i--) a.i32 ^= i",
        "a.f32 += b.f32",
        "a.f32 = b.bool ? Math.sqrt(b.f32) : Math.max(a.f32, 0)",
        "a.f32 = Math.fround(a.f32 * b.i16) / 3",
    ] {
        assert!(!uses_doubles(body, Precision::Exact), "{body}");
    }
}

#[test]
fn keeps_doubles_where_they_matter() {
    for body in [
        "a.i32 *= b.i32",
        "a.f32 = a.f32 * b.f32 + 1",
        "a.f32 *= 0.1",
        "a.f32 += b.i32",
        "a.bool = a.i32 + 1 > b.i32",
    ] {
        assert!(uses_doubles(body, Precision::Exact), "{body}");
    }
}

#[test]
fn single_precision_needs_no_doubles() {
    let body = "const speed = Math.sqrt(a.f32 ** 2 + b.f32 ** 2); let sum = 0;
        for (let i = 0; i < b.u8; i++) sum += speed * 0.1 * i;
        if (speed > ctx.limit) a.f32 += sum / speed * ctx.dt";
    assert!(!uses_doubles(body, Precision::F32));
}

#[test]
fn common_remainders_and_powers_make_no_call() {
    let body =
        "a.f64 = b.f64 % 1 + b.i32 % b.u8 + (ctx.tick + b.u32) % 60 + ctx.entity % 3 + b.f64 ** 2";
    assert!(!operations(body, Precision::Exact).iter().any(|(op, _)| matches!(op, Op::Call(_))));
}
