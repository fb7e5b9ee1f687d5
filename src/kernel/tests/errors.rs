use super::{spec, with_body};
use crate::kernel::limits::{MAX_CALL_DEPTH, MAX_NESTING, MAX_SOURCE_BYTES};
use crate::kernel::{KernelSpec, compile};

fn refusal(spec: &KernelSpec) -> String {
    compile(spec).unwrap_err().to_string()
}

#[test]
fn reads_every_form_of_function() {
    for source in [
        "(a) => { a.u8++ }",
        "a=>a.u8++",
        "function (a) { 'use strict'; a.u8++ }",
        "function move(a) { a.u8++ } // done",
        "kernel(a) { a.u8++ }",
        "\"my kernel\"(a) { a.u8++ }",
        "[names.kernel](a) { a.u8++ }",
        "async(a) { a.u8++ }",
    ] {
        assert_eq!(compile(&spec(source)).unwrap().inputs().len(), 1, "{source}");
    }
    for (source, problem) in [
        ("async kernel(a) {}", "async"),
        ("async (a) => {}", "async"),
        ("*kernel(a) {}", "generator"),
        ("function () { [native code] }", "no source"),
        ("class A {}", "cannot be read"),
        ("", "cannot be read"),
    ] {
        assert!(refusal(&spec(source)).contains(problem), "{source}");
    }
}

/// `§` marks where the caret belongs.
#[test]
fn refusals_say_what_is_wrong_and_point_at_it() {
    for (marked, problem) in [
        ("a.f32 = §MAX", "`MAX` comes from outside the kernel: pass it in `uses`"),
        ("a.f32 = __vite_ssr_import_0__.§MAX", "`MAX` comes from outside the kernel"),
        ("a.f32 = (0, __vite_ssr_import_1__.§lerp)(1)", "`lerp` comes from outside the kernel"),
        ("§total += 1", "`total` comes from outside"),
        ("b.§f32 = 1", "B is read-only here: ask for `write(B)`"),
        ("a.§f23 = 1", "A has no field `f23`"),
        ("const { §speed } = ctx", "the context has no `speed`"),
        ("a.§f32 = b.bool", "A.f32 holds a number and is given a boolean"),
        ("a.§f32 = b.bool && 1", "A.f32 holds a number and is given a boolean"),
        ("a.§bool = 1", "A.bool holds a boolean and is given a number"),
        ("let x; a.§u8 = x", "is given undefined"),
        ("a.u8 = §x; let x = 1", "`x` is used before its declaration"),
        ("switch (b.u8) { case 0: let x = 1; case 1: §x = 2 }", "before its declaration"),
        ("const x = 1; §x++", "`x` is a constant"),
        ("const f = (n) => n && §f(n - 1); a.u8 = f(b.u8)", "`f` calls itself"),
        ("a.f32 = Math.§random()", "`Math.random`"),
        ("ctx.§world.despawn(ctx.entity)", "`world` is not available in a kernel"),
        ("a.u8 = ctx.§clock.now", "`clock` is a resource"),
        ("a.u8 = 1 + §'x'", "no strings"),
        ("ctx.§despawn()", "lacks an entity"),
        ("a.u8 = §parseInt(b.u8, 'x')", "cannot use `parseInt`"),
        ("a.f32 = §b + 1", "this is a component, where a number is needed"),
        ("const v = { x: 1 }; v.§x = 2", "keep `x` in a `let` variable"),
        ("§for (const x in [1]) a.u8 = x", "count with a plain `for`"),
        ("§for (;;) a.u8++", "never ends"),
        ("let f; §while (a.u8--) f = () => 1", "outlives its round"),
        ("((p, q) => q.§x)(a)", "always undefined"),
        ("§throw 1", "`throw`"),
        ("a.u8 = §this.x", "`this`"),
    ] {
        let message = refusal(&with_body(&marked.replace('§', "")));
        let excerpt = format!(
            "\n  2 | {}\n    | {}^",
            marked.replace('§', ""),
            " ".repeat(marked.find('§').unwrap())
        );
        assert!(message.contains(problem) && message.contains(&excerpt), "{message}");
    }
}

#[test]
fn an_error_in_a_helper_shows_the_calls_that_led_there() {
    assert_eq!(
        refusal(&with_body("const scaled = (x) => ctx.leaky(x);\na.f32 = scaled(2);")),
        "`SCALE` comes from outside the helper `leaky`: pass it in `uses`, and hand it to the helper as an argument
  2 | return x * SCALE;
    |            ^
in `leaky`, called here:
  2 | const scaled = (x) => ctx.leaky(x);
    |                           ^
in `scaled`, called here:
  3 | a.f32 = scaled(2);
    |         ^"
    );
}

#[test]
fn the_caret_allows_for_tabs_line_endings_and_wide_text() {
    let message = refusal(&spec("(a) => {\r\n\r\n\t\tconst 速度 =\t/* é */ MAX;\r\n}"));
    assert!(
        message.ends_with("\n  3 | const 速度 = /* é */ MAX;\n    |                      ^"),
        "{message}"
    );
}

#[test]
fn a_minified_line_is_shown_around_the_caret() {
    let filler = "a.u8++,".repeat(500);
    let message = refusal(&spec(&format!("a=>{{{filler}a.u8=MAX,{filler}0}}")));
    let lines: Vec<&str> = message.lines().collect();
    assert!(lines[1].len() < 140);
    assert_eq!(lines[1].find("MAX"), lines[2].find('^'));
}

#[test]
fn limits_are_refused_without_overflowing_the_stack() {
    let room = MAX_SOURCE_BYTES - 100;
    assert!(refusal(&with_body(&" ".repeat(MAX_SOURCE_BYTES))).contains("bytes of source"));
    for opener in ["[", "{", "!", "a=>", "`${", "new ", "a?", "a**", "[...", "if(a)"] {
        let message = refusal(&with_body(&opener.repeat(room / opener.len())));
        assert!(message.contains("cannot be read"), "{message}");
    }
    for body in [
        "(".repeat(room),
        "({a:".repeat(room / 4),
        format!("{}1{}", "(x=".repeat(3000), ")".repeat(3000)),
        format!("{}1", "!".repeat(room)),
        format!("a{}", ".b".repeat(room / 2)),
        format!("1{}", "+1".repeat(room / 2)),
    ] {
        assert!(refusal(&with_body(&body)).contains("nested more than"));
    }
}

#[test]
fn the_deepest_code_that_is_allowed_compiles() {
    let chain = |depth: usize, wrap: &str| {
        let helpers = (1..depth).map(|n| format!("const f{n} = (x) => {wrap}f{}(x);", n - 1));
        with_body(&format!(
            "const f0 = (x) => x; {} a.bool = !f{}(b.bool)",
            helpers.collect::<String>(),
            depth - 1
        ))
    };
    assert!(compile(&chain(MAX_CALL_DEPTH, &"0?0:".repeat(MAX_NESTING - 10))).is_ok());
    assert!(refusal(&chain(MAX_CALL_DEPTH + 1, "")).contains("calls are nested"));
}

#[test]
fn exponential_growth_stops_early() {
    for base in ["x * 1.5", "x"] {
        let helpers: String =
            (1..30).map(|n| format!("const f{n} = (x) => f{0}(f{0}(x));", n - 1)).collect();
        let body = format!("const f0 = (x) => {base}; {helpers} a.f64 = f29(b.f64)");
        assert!(refusal(&with_body(&body)).contains("too large"));
    }
    let loops = "for (let i = 0; i < b.u8; i++) ".repeat(40);
    assert!(refusal(&with_body(&format!("{loops} a.u8++"))).contains("too large"));
    assert!(refusal(&with_body("let v = 1; while (a.u8--) v = [v, v]")).contains("more than"));
}

#[test]
fn nested_loops_are_not_charged_for_being_lowered_twice() {
    let loops = "for (let i = 0; i < b.u8; i++) ".repeat(6);
    let body = "a.f64 = a.f64 * b.f64 + 1;".repeat(300);
    assert!(compile(&with_body(&format!("{loops} {{ {body} }}"))).is_ok());
}

#[test]
fn a_very_large_kernel_is_scalar_and_says_why() {
    let explanation =
        compile(&with_body(&"a.f64 = a.f64 * b.f64 + 1;".repeat(2100))).unwrap().explain();
    assert_eq!((explanation.vectorized, explanation.lanes), (false, 1));
    assert!(explanation.reason.unwrap().contains("operations"));
}
