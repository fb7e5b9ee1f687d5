use std::sync::Arc;

use super::table::{ROWS, Table};
use super::with_body;
use crate::kernel::cache::Cache;
use crate::kernel::emit::Target;
use crate::kernel::{Constant, Input, Kernel, Precision, Use, compile};
use crate::schema::Scalar;

const SCALAR: Target = Target { lanes: 1, ..Target::HOST };
const WITHOUT_AVX2: Target = Target { lanes: 4, ..Target::HOST };
const BASELINE: Target = Target { extensions: Some(&[]), ..Target::HOST };
const WITHOUT_AVX: Target = Target {
    lanes: 4,
    extensions: Some(if cfg!(target_arch = "x86_64") {
        &["has_sse3", "has_ssse3", "has_sse41"]
    } else {
        &[]
    }),
};

const TARGETS: [Target; 5] = [SCALAR, Target::HOST, WITHOUT_AVX2, WITHOUT_AVX, BASELINE];

const BODIES: &[&str] = &[
    "a.f32 += b.f32 * ctx.dt; a.f64 -= b.f64 / a.f32;",
    "a.i32 *= 2; a.u32 += b.u32; a.i16 -= b.i8; a.u16 ^= b.i16; a.i8++; a.u8 = b.u16 >> 3;",
    "a.i32 = b.f64; a.u8 = b.f32; a.f64 = b.u32; a.f32 = b.i32; a.bool = !b.bool;",
    "a.f64 = Math.round(b.f64) + Math.floor(b.f32); a.f32 = Math.ceil(b.f32) * Math.trunc(a.f32);",
    "a.f64 = Math.min(a.f64, b.f64); a.f32 = ctx.clamp(a.f32, 0, ctx.limit); a.i32 = Math.max(a.i32, b.i8);",
    "a.i32 = (b.i32 << b.u8) ^ (b.u32 >>> ctx.tick) ^ Math.clz32(b.u16); a.f64 = b.i32 % b.i8;",
    "a.f64 = Math.sin(b.f32) ** b.f64 % a.f64; a.f32 = Math.hypot(a.f32, b.u8) + ctx.entity % 7;",
    "if (a.f64 < b.f64 && a.f32 > 0 || b.u32 > a.u32) { a.i32 = 1; a.f64 = Math.exp(b.i8); } else a.bool = true;",
    "if (b.bool) return; switch (b.u8 & 3) { case 0: a.i32++; default: a.f32++; break; case 1: a.u8--; }",
    "let sum = 0; for (let i = 0; i < b.u8; i++) { if (i % 3 == 0) continue; sum += i * b.f32; if (sum > 40) break; } a.f64 = sum;",
    "rows: for (let i = 0; i < 4; i++) { let j = 0; do { if (i + j == b.i8) continue rows; if (j == b.u16) return; a.i32 += j; } while (++j < 3); }",
    "if (c) { c.f64 += b.f64; c.u8++; } a.f32 = c?.f32 ?? ctx.dt;",
    "a.i32 = 5; if (b.f32 > 0) c.i16 = a.i16; a.u8 = 6;",
    "a.f64 = Math.max(a.f64, b.f64); a.f32 = Math.min(a.f32, b.f32); if (c) { c.f32 = Math.max(c.f32, b.f32); c.f64 = -Math.abs(b.f64) % 2; }",
    "a.u8 = Math.clz32(b.u32); a.i8 = Math.clz32(-1 >>> b.u8); a.i16 = Math.clz32(1 << a.i16); a.i32 = b.i32 >> b.i8; a.bool = b.i16 <= a.i32;",
    "a.f64 = Math.sin(ctx.dt) ** ctx.tick + (ctx.tick >>> 0) + (c ? Math.fround(ctx.dt) : ctx.tick | 0) * b.f64;",
    "if (b.f32 > 2) a.f64 = Math.atan2(b.f64, a.f64); else if (b.bool) a.f32 = Math.cos(b.i16); a.i32 += b.f32 > 2;",
    "let x = a.f64, y = b.f64, z = 1, odd = false; for (let i = 0; i < (b.u8 & 7); i++) { [x, y, z] = [y, z, x]; odd = !odd; } a.f64 = x; a.f32 = y - z; a.bool = odd;",
    "a.f32 = ctx.random() / Math.sqrt(b.f32);",
];

/// Touches every column, and keeps `count` doubles alive across `middle`.
fn crowded(count: usize, middle: &str) -> String {
    let field = |at: usize| Scalar::ALL[at % Scalar::ALL.len()].name();
    let each = |line: &dyn Fn(usize) -> String| (0..count).map(line).collect::<String>();
    let start =
        each(&|at| format!("let v{at} = b.{} * {at}.3 + (c?.{} ?? 1);", field(at), field(at + 1)));
    let mix = each(&|at| format!("v{at} += v{} / 8;", (at + 7) % count));
    let end = each(&|at| match field(at) {
        "bool" => format!("a.bool = a.bool !== v{at} > 9;"),
        name => format!("a.{name} = (a.{name} ^ v{at}) % 99991;"),
    });
    format!("{start} {} {end}", middle.replace("MIX", &mix))
}

fn expect_same_bits(body: &str) {
    for precision in [Precision::Exact, Precision::F32] {
        let mut spec = with_body(body);
        spec.precision = precision;
        let [reference, others @ ..] = TARGETS.map(|target| Kernel::build(&spec, target).unwrap());
        for has_optional in [true, false] {
            let mut expected = Table::awkward();
            let fault = expected.run(&reference, 0..ROWS, has_optional);
            assert_ne!(expected, Table::awkward(), "{body}");
            for (kernel, target) in others.iter().zip(&TARGETS[1..]) {
                let mut table = Table::awkward();
                assert_eq!(table.run(kernel, 0..ROWS, has_optional), fault, "{body}");
                assert!(table == expected, "{body} in {precision:?} for {target:?}");
            }
        }
    }
}

#[test]
fn every_back_end_gives_the_same_bits() {
    BODIES.iter().for_each(|body| expect_same_bits(body));
}

#[test]
fn every_back_end_keeps_more_values_than_it_has_registers() {
    for middle in [
        "if (b.u8 == 3 && b.bool) { MIX }",
        "if (b.u8 == 3) v0 = Math.sin(v1); else MIX",
        "for (let i = 0; i < (b.u8 & 3); i++) { if (b.i8 == 7) { MIX } v1 += i; }",
        "for (let i = 0; i < (b.u8 & 3); i++) for (let j = 0; j < i; j++) { MIX }",
        "if (b.u8 == 3) c.u8++; MIX",
    ] {
        [9, 24].into_iter().for_each(|count| expect_same_bits(&crowded(count, middle)));
    }
    // Its stack takes several pages.
    expect_same_bits(&crowded(160, "MIX"));
}

#[test]
fn takes_eight_rows_where_the_cpu_can_unless_it_both_loops_and_calls() {
    #[cfg(target_arch = "x86_64")]
    let widest = if std::arch::is_x86_feature_detected!("avx2") { 8 } else { 4 };
    #[cfg(not(target_arch = "x86_64"))]
    let widest = 4;
    let lanes = |body, target| Kernel::build(&with_body(body), target).unwrap().explain().lanes;
    for body in BODIES {
        let widths = [Target::HOST, WITHOUT_AVX2, SCALAR].map(|target| lanes(body, target));
        assert_eq!(widths, [widest, 4, 1], "{body}");
    }
    assert_eq!(lanes("for (let i = 0; i < b.u8; i++) a.f64 = Math.tan(a.f64)", Target::HOST), 4);
}

#[test]
fn runs_each_row_of_a_range_once_and_no_other() {
    let before = Table::awkward();
    for target in TARGETS {
        for scalar in [Scalar::U8, Scalar::I16, Scalar::I32] {
            let spec = with_body(&format!("a.{}++", scalar.name()));
            let kernel = Kernel::build(&spec, target).unwrap();
            for rows in (0..9).flat_map(|start| (start..ROWS).map(move |end| start..end)) {
                let mut table = before.clone();
                table.run(&kernel, rows.clone(), true);
                for row in 0..ROWS {
                    let gain = table.element(0, scalar, row)[0]
                        .wrapping_sub(before.element(0, scalar, row)[0]);
                    assert_eq!(gain, u8::from(rows.contains(&row)), "{rows:?} for {target:?}");
                }
            }
        }
    }
}

#[test]
fn touches_nothing_past_the_end_of_a_column() {
    let in_their_own_types = Scalar::ALL.map(|it| format!("a.{0} = b.{0};", it.name())).concat();
    for body in [&in_their_own_types, "a.f32 = Math.sqrt(b.f32 + 0.1) / a.f32 / b.f64"] {
        let kernels = TARGETS.map(|target| Kernel::build(&with_body(body), target).unwrap());
        for count in 0..ROWS {
            let mut expected = Table::awkward();
            expected.run(&kernels[0], 0..count, true);
            for kernel in &kernels {
                let mut table = Table::awkward();
                table.run_fenced(kernel, count);
                assert!(table == expected, "{count} rows of {body}");
            }
        }
    }
}

#[test]
fn a_fault_stops_only_its_row_and_the_first_is_reported() {
    let kernel = compile(&with_body("a.u8 = 1;\nif (b.bool) c.u8 = 9;\na.u8 = 2;")).unwrap();
    let mut table = Table::awkward();
    let fault = table.run(&kernel, 3..ROWS, false).unwrap();
    let faults = |row| table.element(1, Scalar::Bool, row) != [0];
    assert_eq!(Some(fault.row), (3..ROWS).find(|&row| faults(row)));
    assert_eq!(
        fault.message,
        "the optional component C is null here: test it before using it\n  3 | if (b.bool) c.u8 = 9;\n    |               ^"
    );
    for row in 3..ROWS {
        assert_eq!(table.element(0, Scalar::U8, row), [if faults(row) { 1 } else { 2 }]);
    }
}

#[test]
fn a_null_check_removes_the_fault() {
    let can_fault = |body| compile(&with_body(body)).unwrap().can_fault();
    for guarded in [
        "if (c) c.u8++",
        "if (c == null || b.bool) return; c.u8++",
        "b.bool && c !== null && c.u8++",
        "const ready = c && c.f32 > 0; if (ready) c.u8++",
        "if (b.bool) { if (!c) return; } else if (c === null) return; c.u8++",
        "if (c) for (let i = 0; i < b.u8; i++) c.u8++",
        "for (let i = 0; i < b.u8; i++) { if (!c) continue; c.u8++ }",
        "a.u8 = c?.u8 ?? (c ?? b).u8",
    ] {
        assert!(!can_fault(guarded), "{guarded}");
    }
    for unguarded in
        ["c.u8++", "if (c || b.bool) c.u8++", "const { u8 } = c", "if (!c) a.u8 = c.u8 + 1"]
    {
        assert!(can_fault(unguarded), "{unguarded}");
    }
}

#[test]
fn only_a_loop_that_may_not_end_in_time_can_fault() {
    let can_fault = |body| compile(&with_body(body)).unwrap().can_fault();
    for bounded in [
        "for (let i = 0; i < 1e6; i++) a.f64 += i",
        "for (let i = 10; i >= 0; i -= 2) for (let j = 0; j < b.u16; j++) a.f64 += j",
        "for (let at = 0; at < 6.28; at += 0.1) { if (at > a.f32) continue; a.f64 += at }",
        "for (let i = 0; a.f64 > 1 && i < 100; i++) a.f64 /= 2",
        "for (let i = 0; ; i++) { if (i >= 9) break; a.f64 += i }",
        "let i = 0; do a.f64 += i; while (++i < 9)",
        "for (const it of [1, 2, 3]) a.f64 *= it",
    ] {
        assert!(!can_fault(bounded), "{bounded}");
    }
    for open in [
        "while (a.f64 > 1) a.f64 /= 2",
        "for (let i = 0; i < b.i32; i++) a.f64 += i",
        "for (let i = 0; i < b.u16; i++) for (let j = 0; j < b.u16; j++) a.f64 += j",
        "for (let i = 0; i < 9; i += b.u8) a.f64 += i",
    ] {
        assert!(can_fault(open), "{open}");
    }
}

#[test]
fn lists_only_the_columns_that_it_touches() {
    let kernel = compile(&with_body(
        "const unused = b.i8 + ctx.entity; a.f32 = a.f64 + b.f32; a.u8++; if (false) a.i32 = 1",
    ))
    .unwrap();
    let field = |param, field, written| Input::Field { param, field, written };
    assert_eq!(
        kernel.inputs(),
        [field(0, 0, true), field(0, 5, true), field(0, 1, false), field(1, 0, false)]
    );
}

#[test]
fn a_boolean_that_is_not_assigned_keeps_its_byte() {
    let mut table = Table::awkward();
    table.run(&compile(&with_body("if (b.u8 > 255) a.bool = true")).unwrap(), 0..ROWS, true);
    assert!(table == Table::awkward());
}

#[test]
fn the_cache_shares_kernels_and_tells_zeros_apart() {
    let with_limit = |limit| {
        let mut spec = with_body("a.f64 = ctx.limit");
        spec.uses[0].1 = Use::Number(Constant(limit));
        compile(&spec).unwrap()
    };
    assert!(Arc::ptr_eq(&with_limit(f64::NAN), &with_limit(f64::NAN)));
    assert!(!Arc::ptr_eq(&with_limit(0.0), &with_limit(-0.0)));
}

#[test]
fn the_cache_lets_go_of_the_least_recently_used() {
    let specs = ["a.u8 = 1", "a.u8 = 2", "a.u8 = 3"].map(with_body);
    let kernels = specs.each_ref().map(|spec| Arc::new(Kernel::build(spec, Target::HOST).unwrap()));
    let mut cache = Cache::new(2);
    cache.insert(&specs[0], &kernels[0]);
    cache.insert(&specs[1], &kernels[1]);
    cache.get(&specs[0]);
    cache.insert(&specs[2], &kernels[2]);
    assert_eq!(kernels.each_ref().map(Arc::strong_count), [2, 1, 2]);
}
