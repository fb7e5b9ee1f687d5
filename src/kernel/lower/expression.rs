use std::rc::Rc;

use super::Lowering;
use super::dynamic::{Dynamic, Kind, Literal};
use super::flow::Jump;
use crate::kernel::diagnostic::{Outcome, Position};
use crate::kernel::ir::Value;
use crate::kernel::limits::MAX_LITERAL_VALUES;
use crate::kernel::syntax::{Expr, ExprKind, LogicalOperator, Name};

impl Lowering<'_> {
    pub fn expression(&mut self, expression: &Expr) -> Outcome<Dynamic> {
        let at = expression.at;
        self.count_work(at)?;
        if !self.state.is_reachable() {
            return Ok(Dynamic::default());
        }
        match &expression.kind {
            ExprKind::Undefined => Ok(Kind::Undefined.into()),
            ExprKind::Null => Ok(Kind::Null.into()),
            ExprKind::Bool(flag) => Ok(boolean(*flag)),
            ExprKind::Number(number) => Ok(self.literal(*number).into()),
            ExprKind::Text(text) => Ok(Kind::Text(text.clone()).into()),
            ExprKind::Variable(name) => self.read_variable(name, at),
            ExprKind::Member(..) => {
                let place = self.place(expression)?;
                self.read(&place)
            }
            ExprKind::Call(callee, arguments) => self.call(callee, arguments),
            ExprKind::Chain(chain) => {
                self.enclose_with_result(Jump::ShortCircuit, |this| this.expression(chain))
            }
            ExprKind::Optional(base) => {
                let base = self.expression(base)?;
                let missing = self.is(&base, Kind::is_nullish);
                self.jump_if(missing, &Jump::ShortCircuit, Kind::Undefined.into(), at)?;
                Ok(self.refine(&base))
            }
            ExprKind::Unary(operator, operand) => {
                let value = self.expression(operand)?;
                self.unary(*operator, &value, operand.at)
            }
            ExprKind::Binary(operator, left, right) => {
                let value = self.expression(left)?;
                self.binary(*operator, &value, left.at, right)
            }
            ExprKind::Logical(operator, left, right) => {
                let left = self.expression(left)?;
                self.logical(*operator, left, |this| this.expression(right))
            }
            ExprKind::Conditional(test, then, otherwise) => {
                let condition = self.condition(test)?;
                self.branch(
                    condition,
                    |this| this.expression(then),
                    |this| this.expression(otherwise),
                )
            }
            ExprKind::Sequence(expressions) => {
                Ok(self.expressions(expressions)?.pop().unwrap_or_default())
            }
            ExprKind::Assign(pattern, value) => self.assign(pattern, value),
            ExprKind::Modify(target, modification) => self.modify(target, modification),
            ExprKind::Array(elements) => {
                let values = self.expressions(elements)?;
                self.aggregate(None, values, at)
            }
            ExprKind::Object(properties) => {
                let keys = properties.iter().map(|(key, _)| key.clone()).collect();
                let values = self.expressions(properties.iter().map(|(_, value)| value))?;
                self.aggregate(Some(keys), values, at)
            }
            ExprKind::Function(function) => {
                Ok(Kind::Closure(self.close_over(function.clone(), self.scope)).into())
            }
        }
    }

    pub fn expressions<'e>(
        &mut self,
        expressions: impl IntoIterator<Item = &'e Expr>,
    ) -> Outcome<Vec<Dynamic>> {
        expressions.into_iter().map(|expression| self.expression(expression)).collect()
    }

    pub fn condition(&mut self, test: &Expr) -> Outcome<Value> {
        let value = self.expression(test)?;
        Ok(self.truthy(&value))
    }

    pub fn logical(
        &mut self,
        operator: LogicalOperator,
        left: Dynamic,
        right: impl FnOnce(&mut Self) -> Outcome<Dynamic>,
    ) -> Outcome<Dynamic> {
        let condition = match operator {
            LogicalOperator::Coalesce => self.is(&left, Kind::is_nullish),
            LogicalOperator::And | LogicalOperator::Or => self.truthy(&left),
        };
        match operator {
            LogicalOperator::Or => self.branch(condition, |_| Ok(left), right),
            _ => self.branch(condition, right, |_| Ok(left)),
        }
    }

    fn aggregate(
        &mut self,
        keys: Option<Vec<Name>>,
        values: Vec<Dynamic>,
        at: Position,
    ) -> Outcome<Dynamic> {
        let mut size = 0;
        values.iter().for_each(|value| value.visit(&mut |_| size += 1));
        self.work += size;
        if size > MAX_LITERAL_VALUES {
            return self.refuse(at, format!(
                "this literal holds more than {MAX_LITERAL_VALUES} values: compute them, or split it up"
            ));
        }
        Ok(Kind::Literal(Rc::new(Literal { keys, values })).into())
    }
}

pub fn boolean(flag: bool) -> Dynamic {
    Kind::Bool(if flag { Value::TRUE } else { Value::FALSE }).into()
}
