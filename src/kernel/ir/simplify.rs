//! Rewrites made as nodes are added. Each keeps every bit of the result, NaN payloads aside.

use super::{Graph, Op, Type, Value};
use crate::kernel::math::{self, to_int32};

impl Graph {
    pub(super) fn simplify(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        if let Some(folded) = self.fold(op, args) {
            return Some(self.constant(ty, folded));
        }
        match (op, args) {
            (Op::Not, &[Value::TRUE]) => Some(Value::FALSE),
            (Op::Not, &[Value::FALSE]) => Some(Value::TRUE),
            (Op::Not | Op::Neg, &[x]) if self[x].op == op => Some(self[x].args[0]),
            (Op::Fround, &[x]) if self[x].op == op => Some(x),
            (Op::And, &[a, b]) => self.simplify_junction(a, b, Value::TRUE, Value::FALSE),
            (Op::Or, &[a, b]) => self.simplify_junction(a, b, Value::FALSE, Value::TRUE),
            (Op::Select, &[condition, then, otherwise]) => {
                self.simplify_select(condition, then, otherwise)
            }
            (Op::Truthy, &[x]) if self[x].op == Op::Select => {
                let [condition, then, otherwise] = [0, 1, 2].map(|place| self[x].args[place]);
                self.as_constant(then).and(self.as_constant(otherwise))?;
                let [then, otherwise] = [then, otherwise].map(|side| self.apply(op, &[side]));
                Some(self.select(condition, then, otherwise))
            }
            (Op::Mul, &[a, b])
                if self.as_constant(a).is_some() && self.as_constant(b).is_none() =>
            {
                Some(self.apply(op, &[b, a]))
            }
            (_, &[a, b]) => self.simplify_with_constant(op, ty, a, self.as_constant(b)?),
            _ => None,
        }
    }

    fn fold(&self, op: Op, args: &[Value]) -> Option<f64> {
        let double = |&arg: &Value| self.as_constant(arg).filter(|_| self[arg].ty == Type::F64);
        let a = double(args.first()?)?;
        let b = args.get(1).map_or(Some(f64::NAN), double)?;
        let (i, j) = (to_int32(a), to_int32(b));
        Some(match op {
            Op::Eq => (a == b).into(),
            Op::Lt => (a < b).into(),
            Op::Le => (a <= b).into(),
            Op::Truthy => (a.abs() > 0.0).into(),
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            Op::Div => a / b,
            Op::Rem => math::remainder(a, b),
            Op::Neg => -a,
            Op::Abs => a.abs(),
            Op::Sqrt => a.sqrt(),
            Op::Floor => a.floor(),
            Op::Ceil => a.ceil(),
            Op::Trunc => a.trunc(),
            Op::Round => math::round(a),
            Op::Fround => math::fround(a),
            Op::Min => math::min(a, b),
            Op::Max => math::max(a, b),
            Op::BitAnd => (i & j).into(),
            Op::BitOr => (i | j).into(),
            Op::BitXor => (i ^ j).into(),
            Op::Shl => i.wrapping_shl(j as u32).into(),
            Op::Shr => i.wrapping_shr(j as u32).into(),
            Op::Ushr => (i as u32).wrapping_shr(j as u32).into(),
            Op::Imul => i.wrapping_mul(j).into(),
            Op::Clz => i.leading_zeros().into(),
            Op::Call(function) => function.call(&[a, b]),
            _ => return None,
        })
    }

    fn simplify_with_constant(
        &mut self,
        op: Op,
        ty: Type,
        x: Value,
        constant: f64,
    ) -> Option<Value> {
        match (op, ty) {
            (Op::Mul, _) if constant == 1.0 => Some(x),
            (Op::Mul, _) if constant == 2.0 => Some(self.apply(Op::Add, &[x, x])),
            (Op::Mul, Type::I32) if math::is_power_of_two(constant) => {
                Some(self.apply_constant(Op::Shl, x, f64::from((constant as u32).ilog2())))
            }
            (Op::Div, Type::F64) if math::is_power_of_two(constant.abs()) => {
                Some(self.apply_constant(Op::Mul, x, constant.recip()))
            }
            (
                Op::Add | Op::Sub | Op::BitOr | Op::BitXor | Op::Shl | Op::Shr | Op::Ushr,
                Type::I32,
            ) if constant == 0.0 => Some(x),
            _ => None,
        }
    }

    fn are_opposite(&self, a: Value, b: Value) -> bool {
        let negates = |x: Value, y: Value| self[x].op == Op::Not && self[x].args[0] == y;
        negates(a, b) || negates(b, a)
    }

    /// `And` and `Or` differ only in which constant changes nothing and which decides.
    fn simplify_junction(
        &self,
        a: Value,
        b: Value,
        neutral: Value,
        decisive: Value,
    ) -> Option<Value> {
        if a == decisive || b == decisive || self.are_opposite(a, b) {
            Some(decisive)
        } else if a == neutral || a == b {
            Some(b)
        } else {
            (b == neutral).then_some(a)
        }
    }

    fn simplify_select(
        &mut self,
        condition: Value,
        then: Value,
        otherwise: Value,
    ) -> Option<Value> {
        if condition == Value::TRUE || then == otherwise {
            return Some(then);
        }
        if condition == Value::FALSE {
            return Some(otherwise);
        }
        if self[condition].op == Op::Not {
            return Some(self.select(self[condition].args[0], otherwise, then));
        }
        if self[then].ty == Type::Bool {
            return Some(self.select_booleans(condition, then, otherwise));
        }
        let decided = |side: Value, arm: usize| match &self[side] {
            node if node.op == Op::Select && node.args[0] == condition => node.args[arm],
            _ => side,
        };
        let sides = (decided(then, 1), decided(otherwise, 2));
        (sides != (then, otherwise)).then(|| self.select(condition, sides.0, sides.1))
    }

    /// Booleans are never selected, so that reasoning about them needs only three operations.
    fn select_booleans(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        let unless = self.not(condition);
        if then == Value::TRUE || then == condition {
            return self.or(condition, otherwise);
        }
        if otherwise == Value::TRUE || otherwise == unless {
            return self.or(unless, then);
        }
        let (then, otherwise) = (self.and(condition, then), self.and(unless, otherwise));
        self.or(then, otherwise)
    }
}
