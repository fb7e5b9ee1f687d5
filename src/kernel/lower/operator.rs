//! JavaScript's operators and conversions, and the rule of `precision: "f32"`.

use super::Lowering;
use super::dynamic::{Dynamic, Kind, Location, Number, Owner};
use crate::kernel::Precision;
use crate::kernel::diagnostic::{Outcome, Position};
use crate::kernel::ir::{Op, Value};
use crate::kernel::math::HostFunction;
use crate::kernel::syntax::{BinaryOperator, Expr, NO_STRINGS, UnaryOperator};

impl Lowering<'_> {
    pub fn round_to_precision(&mut self, value: Value) -> Value {
        match self.spec.precision {
            Precision::Exact => value,
            Precision::F32 => self.graph.apply(Op::Fround, &[value]),
        }
    }

    pub fn literal(&mut self, number: f64) -> Number {
        let value = self.graph.number(number);
        if number.fract() == 0.0 {
            Number::integer(value)
        } else {
            Number::float(self.round_to_precision(value))
        }
    }

    /// Runs an operation that can round: in the kernel's precision, unless it has only integers.
    pub fn rounding(
        &mut self,
        operands: &[Number],
        compute: impl FnOnce(&mut Self, &[Value]) -> Value,
    ) -> Value {
        let exact = operands.iter().all(|operand| operand.integer);
        let round = |this: &mut Self, value| {
            if exact { value } else { this.round_to_precision(value) }
        };
        let operands: Vec<Value> =
            operands.iter().map(|operand| round(self, operand.value)).collect();
        let result = compute(self, &operands);
        round(self, result)
    }

    pub fn number_of(&mut self, value: &Dynamic, at: Position) -> Outcome<Number> {
        let mut result: Option<Number> = None;
        for variant in self.require_in_range(value, at)?.variants() {
            let number = match &variant.kind {
                Kind::Number(number) => *number,
                Kind::Bool(flag) => {
                    let (one, zero) = (self.graph.number(1.0), self.graph.number(0.0));
                    Number::integer(self.graph.select(*flag, one, zero))
                }
                Kind::Null => self.literal(0.0),
                Kind::Undefined => Number::integer(self.graph.number(f64::NAN)),
                Kind::Text(_) => return self.refuse(at, NO_STRINGS),
                other => return self.refuse(at, format!("this is {}, where a number is needed: use a field, an element or a call's result", other.describe())),
            };
            result = Some(result.map_or(number, |rest| Number {
                value: self.graph.select(variant.when, number.value, rest.value),
                integer: number.integer && rest.integer,
            }));
        }
        Ok(result.unwrap_or_else(|| self.literal(0.0)))
    }

    /// Faults the rows in which it is no number, where a call would throw in JavaScript.
    pub fn strict_number(&mut self, given: &Dynamic, callee: &str, at: Position) -> Outcome<Value> {
        let given = self.require_in_range(given, at)?;
        let number = self.number_of(&given, at)?.value;
        let other = self.is(&given, |kind| !matches!(kind, Kind::Number(_)));
        self.fault_if(other, at, format!("`{callee}` is given something other than a number"))?;
        Ok(number)
    }

    pub fn truthy(&mut self, value: &Dynamic) -> Value {
        value.variants().iter().fold(Value::FALSE, |any, variant| {
            let truthy = match &variant.kind {
                Kind::Bool(flag) => *flag,
                Kind::Number(number) => self.graph.apply(Op::Truthy, &[number.value]),
                Kind::Text(text) if text.is_empty() => Value::FALSE,
                kind if kind.is_nullish() => Value::FALSE,
                _ => Value::TRUE,
            };
            let holds = self.graph.and(variant.when, truthy);
            self.graph.or(any, holds)
        })
    }

    pub fn unary(
        &mut self,
        operator: UnaryOperator,
        operand: &Dynamic,
        at: Position,
    ) -> Outcome<Dynamic> {
        match operator {
            UnaryOperator::Void => return Ok(Kind::Undefined.into()),
            UnaryOperator::LogicalNot => {
                let truthy = self.truthy(operand);
                return Ok(Kind::Bool(self.graph.not(truthy)).into());
            }
            _ => {}
        }
        let number = self.number_of(operand, at)?;
        Ok(Dynamic::from(match operator {
            UnaryOperator::UnaryNegation => {
                Number { value: self.graph.apply(Op::Neg, &[number.value]), ..number }
            }
            UnaryOperator::BitwiseNot => {
                Number::integer(self.graph.apply_constant(Op::BitXor, number.value, -1.0))
            }
            _ => number,
        }))
    }

    pub fn binary(
        &mut self,
        operator: BinaryOperator,
        left: &Dynamic,
        left_at: Position,
        right: &Expr,
    ) -> Outcome<Dynamic> {
        use BinaryOperator as B;
        if operator.is_equality() {
            let right = self.expression(right)?;
            let strict = matches!(operator, B::StrictEquality | B::StrictInequality);
            let equal = self.equals(left, &right, strict, left_at)?;
            let negated = matches!(operator, B::Inequality | B::StrictInequality);
            return Ok(Kind::Bool(if negated { self.graph.not(equal) } else { equal }).into());
        }
        let left = self.require_in_range(left, left_at)?;
        let (right_at, right) = (right.at, self.expression(right)?);
        let (left, right) = (self.number_of(&left, left_at)?, self.number_of(&right, right_at)?);
        Ok(self.numeric(operator, left, right))
    }

    pub fn numeric(&mut self, operator: BinaryOperator, left: Number, right: Number) -> Dynamic {
        use BinaryOperator as B;
        let op = match operator {
            B::Exponential => return self.power(left, right).into(),
            B::LessThan | B::GreaterThan => Op::Lt,
            B::LessEqualThan | B::GreaterEqualThan => Op::Le,
            B::Addition => Op::Add,
            B::Subtraction => Op::Sub,
            B::Multiplication => Op::Mul,
            B::Division => Op::Div,
            B::Remainder => Op::Rem,
            B::ShiftLeft => Op::Shl,
            B::ShiftRight => Op::Shr,
            B::ShiftRightZeroFill => Op::Ushr,
            B::BitwiseOR => Op::BitOr,
            B::BitwiseXOR => Op::BitXor,
            B::BitwiseAnd => Op::BitAnd,
            _ => unreachable!("`{}` does not take numbers", operator.as_str()),
        };
        if operator.is_arithmetic() {
            let value =
                self.rounding(&[left, right], |this, operands| this.graph.apply(op, operands));
            return Number { value, integer: left.integer && right.integer && op != Op::Div }
                .into();
        }
        let operands = match operator {
            B::GreaterThan | B::GreaterEqualThan => [right.value, left.value],
            _ => [left.value, right.value],
        };
        let value = self.graph.apply(op, &operands);
        if operator.is_compare() { Kind::Bool(value).into() } else { Number::integer(value).into() }
    }

    /// The exponents that V8 and `libm` both treat exactly are done without a call.
    pub fn power(&mut self, base: Number, exponent: Number) -> Number {
        let value = self.rounding(&[base, exponent], |this, operands| {
            let (graph, base) = (&mut this.graph, operands[0]);
            match graph.as_constant(operands[1]) {
                Some(1.0) => base,
                Some(2.0) => graph.apply(Op::Mul, &[base, base]),
                Some(0.5) => {
                    // Unlike a square root, it gives +0 for -0 and Infinity for -Infinity.
                    let unbounded = graph.apply_constant(Op::Eq, base, f64::NEG_INFINITY);
                    let root = graph.apply(Op::Sqrt, &[base]);
                    let (infinity, root) =
                        (graph.number(f64::INFINITY), graph.apply(Op::Abs, &[root]));
                    graph.select(unbounded, infinity, root)
                }
                _ => graph.apply(Op::Call(HostFunction::POWER), operands),
            }
        });
        Number { value, integer: base.integer && exponent.integer }
    }

    pub fn equals(
        &mut self,
        left: &Dynamic,
        right: &Dynamic,
        strict: bool,
        at: Position,
    ) -> Outcome<Value> {
        let (left, right) = (self.refine(left), self.refine(right));
        let mut any = Value::FALSE;
        for a in left.variants() {
            for b in right.variants() {
                let equal = self.kinds_equal(&a.kind, &b.kind, strict, at)?;
                if equal == Value::FALSE {
                    continue;
                }
                let both = self.graph.and(a.when, b.when);
                let holds = self.graph.and(both, equal);
                any = self.graph.or(any, holds);
            }
            self.work += right.variants().len();
        }
        Ok(any)
    }

    fn kinds_equal(&mut self, a: &Kind, b: &Kind, strict: bool, at: Position) -> Outcome<Value> {
        let is_primitive = |kind: &Kind| matches!(kind, Kind::Bool(_) | Kind::Number(_));
        let is_parameter =
            |kind: &Kind| matches!(kind, Kind::Location(Location::Record(Owner::Param(_)), _));
        let equal = match (a, b) {
            (Kind::Number(a), Kind::Number(b)) => {
                return Ok(self.graph.apply(Op::Eq, &[a.value, b.value]));
            }
            (Kind::Bool(a), Kind::Bool(b)) => {
                let opposite = self.graph.not(*b);
                return Ok(self.graph.select(*a, *b, opposite));
            }
            _ if a.is_undefined() && b.is_undefined() => true,
            _ if a.is_nullish() || b.is_nullish() => {
                a == b || (!strict && a.is_nullish() && b.is_nullish())
            }
            (Kind::Literal(_), Kind::Literal(_)) | (Kind::Location(..), Kind::Location(..))
                if !(is_parameter(a) && is_parameter(b)) =>
            {
                return self.refuse(
                    at,
                    "a kernel cannot compare arrays or objects: compare what they hold",
                );
            }
            _ if strict => a == b,
            _ if is_primitive(a) || is_primitive(b) => {
                let (a, b) = (
                    self.number_of(&a.clone().into(), at)?,
                    self.number_of(&b.clone().into(), at)?,
                );
                return Ok(self.graph.apply(Op::Eq, &[a.value, b.value]));
            }
            _ => a == b,
        };
        Ok(if equal { Value::TRUE } else { Value::FALSE })
    }
}
