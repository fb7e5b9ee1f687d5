//! What can be checked without a JavaScript engine. `__test__/systems/kernel` checks results against V8.

mod back_ends;
mod errors;
mod narrowing;
mod table;

use super::{
    Constant, Field, Form, KernelSpec, Meaning, Param, Precision, Presence, Record, Subjects, Use,
};
use crate::schema::Scalar;

/// A kernel over `A`, writable, `B`, read-only, and `C`, optional and writable. Each has a field
/// of every type, named after it.
fn spec(source: &str) -> KernelSpec {
    let field = |scalar: Scalar| Field {
        name: scalar.name().into(),
        scalar,
        meaning: Meaning::Itself,
        form: Form::Single,
    };
    let param = |component: &str, writable, optional| Param {
        record: Record {
            name: component.into(),
            fields: Scalar::ALL.map(field).into(),
            methods: Vec::new(),
        },
        writable,
        presence: if optional { Presence::ByRun } else { Presence::Always },
    };
    KernelSpec {
        source: source.into(),
        subjects: Subjects::Entities,
        hierarchy: None,
        params: vec![param("A", true, false), param("B", false, false), param("C", true, true)],
        uses: vec![
            ("limit".into(), Use::Number(Constant(2.5))),
            (
                "clamp".into(),
                Use::Function("(x, low, high) => Math.min(Math.max(x, low), high)".into()),
            ),
            ("leaky".into(), Use::Function("function leaky(x) {\n  return x * SCALE;\n}".into())),
            ("clock".into(), Use::Unsupported("a resource".into())),
        ],
        precision: Precision::Exact,
        stream: 0,
    }
}

fn with_body(body: &str) -> KernelSpec {
    spec(&format!("kernel(a, b, c, ctx) {{\n{body}\n}}"))
}
