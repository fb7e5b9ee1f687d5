//! The globals that a kernel may use.

use std::f64::consts;

use super::Lowering;
use super::dynamic::{Dynamic, Kind, Number};
use crate::kernel::diagnostic::{Outcome, Position};
use crate::kernel::ir::{Op, Value};
use crate::kernel::math::HostFunction;

const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Namespace {
    Math,
    Number,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Builtin {
    /// Gives an integer, from this many arguments.
    Integer(Op, usize),
    /// `min` or `max`.
    Extreme(Op),
    Abs,
    Sign,
    Fround,
    Sqrt,
    Power,
    Hypot,
    Host(HostFunction),
    /// False for anything but a number, as the tests on `Number` are.
    StrictTest(Test),
    /// Converts its argument first, as the global tests do.
    LooseTest(Test),
    ToNumber,
    ToBoolean,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Test {
    NaN,
    Finite,
    Integer,
    SafeInteger,
}

fn constant(namespace: Namespace, name: &str) -> Option<f64> {
    Some(match (namespace, name) {
        (Namespace::Math, "E") => consts::E,
        (Namespace::Math, "LN10") => consts::LN_10,
        (Namespace::Math, "LN2") => consts::LN_2,
        (Namespace::Math, "LOG10E") => consts::LOG10_E,
        (Namespace::Math, "LOG2E") => consts::LOG2_E,
        (Namespace::Math, "PI") => consts::PI,
        (Namespace::Math, "SQRT1_2") => consts::FRAC_1_SQRT_2,
        (Namespace::Math, "SQRT2") => consts::SQRT_2,
        (Namespace::Number, "EPSILON") => f64::EPSILON,
        (Namespace::Number, "MAX_SAFE_INTEGER") => MAX_SAFE_INTEGER,
        (Namespace::Number, "MIN_SAFE_INTEGER") => -MAX_SAFE_INTEGER,
        (Namespace::Number, "MAX_VALUE") => f64::MAX,
        (Namespace::Number, "MIN_VALUE") => f64::from_bits(1),
        (Namespace::Number, "NaN") => f64::NAN,
        (Namespace::Number, "POSITIVE_INFINITY") => f64::INFINITY,
        (Namespace::Number, "NEGATIVE_INFINITY") => f64::NEG_INFINITY,
        _ => return None,
    })
}

fn function(namespace: Namespace, name: &str) -> Option<Builtin> {
    Some(match (namespace, name) {
        (Namespace::Math, "floor") => Builtin::Integer(Op::Floor, 1),
        (Namespace::Math, "ceil") => Builtin::Integer(Op::Ceil, 1),
        (Namespace::Math, "trunc") => Builtin::Integer(Op::Trunc, 1),
        (Namespace::Math, "round") => Builtin::Integer(Op::Round, 1),
        (Namespace::Math, "clz32") => Builtin::Integer(Op::Clz, 1),
        (Namespace::Math, "imul") => Builtin::Integer(Op::Imul, 2),
        (Namespace::Math, "min") => Builtin::Extreme(Op::Min),
        (Namespace::Math, "max") => Builtin::Extreme(Op::Max),
        (Namespace::Math, "abs") => Builtin::Abs,
        (Namespace::Math, "sign") => Builtin::Sign,
        (Namespace::Math, "fround") => Builtin::Fround,
        (Namespace::Math, "sqrt") => Builtin::Sqrt,
        (Namespace::Math, "pow") => Builtin::Power,
        (Namespace::Math, "hypot") => Builtin::Hypot,
        (Namespace::Math, _) => Builtin::Host(HostFunction::named(name)?),
        (Namespace::Number, "isNaN") => Builtin::StrictTest(Test::NaN),
        (Namespace::Number, "isFinite") => Builtin::StrictTest(Test::Finite),
        (Namespace::Number, "isInteger") => Builtin::StrictTest(Test::Integer),
        (Namespace::Number, "isSafeInteger") => Builtin::StrictTest(Test::SafeInteger),
        (Namespace::Number, _) => return None,
    })
}

impl Lowering<'_> {
    pub fn global(&mut self, name: &str) -> Option<Dynamic> {
        Some(Dynamic::from(match name {
            "undefined" => Kind::Undefined,
            "NaN" => Kind::Number(self.literal(f64::NAN)),
            "Infinity" => Kind::Number(self.literal(f64::INFINITY)),
            "Math" => Kind::Namespace(Namespace::Math),
            "Number" => Kind::Namespace(Namespace::Number),
            "Boolean" => Kind::Builtin(Builtin::ToBoolean),
            "isNaN" => Kind::Builtin(Builtin::LooseTest(Test::NaN)),
            "isFinite" => Kind::Builtin(Builtin::LooseTest(Test::Finite)),
            _ => return None,
        }))
    }

    pub fn read_namespace(
        &mut self,
        namespace: Namespace,
        name: &str,
        at: Position,
    ) -> Outcome<Dynamic> {
        if let Some(constant) = constant(namespace, name) {
            return Ok(self.literal(constant).into());
        }
        match function(namespace, name) {
            Some(builtin) => Ok(Kind::Builtin(builtin).into()),
            None if name == "random" => self.refuse(at, "a kernel cannot use `Math.random`, which differs from run to run: use the context's `random()`"),
            None => self.refuse(at, format!("a kernel has no `{namespace:?}.{name}`: check the spelling, or write it as a helper")),
        }
    }

    pub fn call_builtin(
        &mut self,
        builtin: Builtin,
        arguments: &[Dynamic],
        at: Position,
    ) -> Outcome<Dynamic> {
        let first = arguments.first().cloned().unwrap_or_else(|| Kind::Undefined.into());
        let holds = match builtin {
            Builtin::ToBoolean => self.truthy(&first),
            Builtin::LooseTest(test) => {
                let number = self.number_of(&first, at)?;
                self.test(test, number.value)
            }
            Builtin::StrictTest(test) => {
                first.variants().iter().fold(Value::FALSE, |rest, variant| match variant.kind {
                    Kind::Number(number) => {
                        let passes = self.test(test, number.value);
                        self.graph.and(variant.when, passes)
                    }
                    _ => rest,
                })
            }
            _ => {
                let numbers = arguments.iter().map(|argument| self.number_of(argument, at));
                let numbers = numbers.collect::<Outcome<Vec<_>>>()?;
                return Ok(self.compute(builtin, &numbers).into());
            }
        };
        Ok(Kind::Bool(holds).into())
    }

    pub fn test(&mut self, test: Test, x: Value) -> Value {
        let graph = &mut self.graph;
        if test == Test::NaN {
            let ordered = graph.apply(Op::Eq, &[x, x]);
            return graph.not(ordered);
        }
        let size = graph.apply(Op::Abs, &[x]);
        let bound = if test == Test::SafeInteger { MAX_SAFE_INTEGER + 1.0 } else { f64::INFINITY };
        let bounded = graph.apply_constant(Op::Lt, size, bound);
        if test == Test::Finite {
            return bounded;
        }
        let truncated = graph.apply(Op::Trunc, &[x]);
        let whole = graph.apply(Op::Eq, &[truncated, x]);
        graph.and(bounded, whole)
    }

    fn compute(&mut self, builtin: Builtin, numbers: &[Number]) -> Number {
        let missing = self.literal(f64::NAN);
        let padded = [0, 1].map(|index| numbers.get(index).copied().unwrap_or(missing));
        let [x, y] = padded;
        match builtin {
            Builtin::Integer(op, arity) => {
                Number::integer(self.graph.apply(op, &[x.value, y.value][..arity]))
            }
            Builtin::Extreme(op) => {
                let extreme = numbers.iter().copied().reduce(|a, b| Number {
                    value: self.graph.apply(op, &[a.value, b.value]),
                    integer: a.integer && b.integer,
                });
                extreme.unwrap_or_else(|| {
                    self.literal(if op == Op::Min { f64::INFINITY } else { f64::NEG_INFINITY })
                })
            }
            Builtin::Abs => Number { value: self.graph.apply(Op::Abs, &[x.value]), ..x },
            Builtin::Sign => Number::integer(self.sign(x.value)),
            Builtin::Fround => Number::float(self.graph.apply(Op::Fround, &[x.value])),
            Builtin::Sqrt => {
                Number::float(self.rounding(&[x], |this, x| this.graph.apply(Op::Sqrt, x)))
            }
            Builtin::Power => self.power(x, y),
            Builtin::Hypot => Number::float(self.rounding(numbers, |this, sides| {
                let graph = &mut this.graph;
                match sides {
                    [] => graph.number(0.0),
                    [only] => graph.apply(Op::Abs, &[*only]),
                    [first, rest @ ..] => rest.iter().fold(*first, |length, &side| {
                        graph.apply(Op::Call(HostFunction::HYPOT), &[length, side])
                    }),
                }
            })),
            Builtin::Host(function) => {
                Number::float(self.rounding(&padded[..function.arity()], |this, operands| {
                    this.graph.apply(Op::Call(function), operands)
                }))
            }
            Builtin::ToNumber if numbers.is_empty() => self.literal(0.0),
            Builtin::ToNumber => x,
            Builtin::StrictTest(_) | Builtin::LooseTest(_) | Builtin::ToBoolean => {
                unreachable!("these give booleans")
            }
        }
    }

    fn sign(&mut self, x: Value) -> Value {
        let graph = &mut self.graph;
        let [zero, one, minus_one] = [0.0, 1.0, -1.0].map(|number| graph.number(number));
        let (positive, negative) =
            (graph.apply(Op::Lt, &[zero, x]), graph.apply(Op::Lt, &[x, zero]));
        let unless_positive = graph.select(negative, minus_one, x);
        graph.select(positive, one, unless_positive)
    }
}
