use oxc_ast::ast as js;
use oxc_span::GetSpan;
use oxc_syntax::operator::UpdateOperator;

use super::parse::Reader;
use super::{BinaryOperator, Expr, ExprKind, Key, Modification, NO_STRINGS, THIS, UnaryOperator};
use crate::kernel::diagnostic::Outcome;

impl Reader {
    pub fn expression(&mut self, expression: &js::Expression) -> Outcome<Expr> {
        let span = expression.span();
        let kind = self.nested(span, |reader| reader.expression_kind(expression))?;
        Ok(Expr { at: self.at(span), kind })
    }

    pub fn optional_expression(
        &mut self,
        expression: Option<&js::Expression>,
    ) -> Outcome<Option<Expr>> {
        expression.map(|expression| self.expression(expression)).transpose()
    }

    fn boxed(&mut self, expression: &js::Expression) -> Outcome<Box<Expr>> {
        self.expression(expression).map(Box::new)
    }

    fn expression_kind(&mut self, expression: &js::Expression) -> Outcome<ExprKind> {
        use js::Expression as E;
        let span = expression.span();
        if let Some(member) = expression.as_member_expression() {
            return self.member(member);
        }
        Ok(match expression {
            E::NullLiteral(_) => ExprKind::Null,
            E::BooleanLiteral(it) => ExprKind::Bool(it.value),
            E::NumericLiteral(it) => ExprKind::Number(it.value),
            E::Identifier(it) => ExprKind::Variable(it.name.as_str().into()),
            E::CallExpression(it) => self.call(it)?,
            E::ChainExpression(it) => {
                let kind = match (&it.expression, it.expression.as_member_expression()) {
                    (js::ChainElement::CallExpression(call), _) => self.call(call)?,
                    (_, Some(member)) => self.member(member)?,
                    _ => return self.needs_each(span, "this expression"),
                };
                ExprKind::Chain(Box::new(Expr { at: self.at(span), kind }))
            }
            E::UnaryExpression(it) => {
                if matches!(it.operator, UnaryOperator::Typeof | UnaryOperator::Delete) {
                    return self.needs_each(span, &format!("`{}`", it.operator.as_str()));
                }
                ExprKind::Unary(it.operator, self.boxed(&it.argument)?)
            }
            E::BinaryExpression(it) => {
                if it.operator.is_relational() {
                    return self.needs_each(span, &format!("`{}`", it.operator.as_str()));
                }
                ExprKind::Binary(it.operator, self.boxed(&it.left)?, self.boxed(&it.right)?)
            }
            E::LogicalExpression(it) => {
                ExprKind::Logical(it.operator, self.boxed(&it.left)?, self.boxed(&it.right)?)
            }
            E::ConditionalExpression(it) => ExprKind::Conditional(
                self.boxed(&it.test)?,
                self.boxed(&it.consequent)?,
                self.boxed(&it.alternate)?,
            ),
            E::SequenceExpression(it) => ExprKind::Sequence(
                it.expressions.iter().map(|it| self.expression(it)).collect::<Outcome<_>>()?,
            ),
            E::AssignmentExpression(it) => self.assignment(it)?,
            E::UpdateExpression(it) => self.update(it)?,
            E::ArrayExpression(it) => self.array(it)?,
            E::ObjectExpression(it) => self.object(it)?,
            E::FunctionExpression(it) => ExprKind::Function(self.function(it)?),
            E::ArrowFunctionExpression(it) => ExprKind::Function(self.arrow(it)?),
            E::StringLiteral(it) => ExprKind::Text(it.value.as_str().into()),
            E::TemplateLiteral(it) => match it.single_quasi() {
                Some(text) => ExprKind::Text(text.as_str().into()),
                None => return self.refuse(span, NO_STRINGS),
            },
            E::TaggedTemplateExpression(_) => return self.refuse(span, NO_STRINGS),
            E::ThisExpression(_) => ExprKind::Variable(THIS.into()),
            E::BigIntLiteral(_) => return self.unsupported(span, "a BigInt", "use a number"),
            E::NewExpression(_) => return self.needs_each(span, "`new`"),
            E::RegExpLiteral(_) => return self.needs_each(span, "a regular expression"),
            E::ClassExpression(_) => return self.needs_each(span, "a class"),
            _ => return self.needs_each(span, "this expression"),
        })
    }

    /// The object of a member or the callee of a call.
    fn link(&mut self, base: &js::Expression, optional: bool) -> Outcome<Box<Expr>> {
        let base = self.boxed(base)?;
        Ok(if optional {
            Box::new(Expr { at: base.at, kind: ExprKind::Optional(base) })
        } else {
            base
        })
    }

    pub fn member(&mut self, member: &js::MemberExpression) -> Outcome<ExprKind> {
        let object = self.link(member.object(), member.optional())?;
        let key = match (member.static_property_info(), member) {
            (Some((span, name)), _) => Key::Named(name.into(), self.at(span)),
            (None, js::MemberExpression::ComputedMemberExpression(it)) => {
                Key::Index(self.boxed(&it.expression)?)
            }
            _ => return self.needs_each(member.span(), "a private field"),
        };
        Ok(ExprKind::Member(object, key))
    }

    fn call(&mut self, call: &js::CallExpression) -> Outcome<ExprKind> {
        let callee = self.link(&call.callee, call.optional)?;
        let arguments = call.arguments.iter().map(|argument| match argument.as_expression() {
            Some(argument) => self.expression(argument),
            None => self.no_spread(argument.span()),
        });
        Ok(ExprKind::Call(callee, arguments.collect::<Outcome<_>>()?))
    }

    fn assignment(&mut self, it: &js::AssignmentExpression) -> Outcome<ExprKind> {
        let Some(target) =
            it.left.as_simple_assignment_target().filter(|_| !it.operator.is_assign())
        else {
            return Ok(ExprKind::Assign(self.assignee(&it.left)?.into(), self.boxed(&it.right)?));
        };
        let target = self.target(target)?;
        let operand = self.boxed(&it.right)?;
        let modification =
            match (it.operator.to_binary_operator(), it.operator.to_logical_operator()) {
                (Some(operator), _) => Modification::Binary(operator, operand),
                (_, Some(operator)) => Modification::Logical(operator, operand),
                (None, None) => unreachable!("`=` was handled above"),
            };
        Ok(ExprKind::Modify(target.into(), modification))
    }

    fn update(&mut self, it: &js::UpdateExpression) -> Outcome<ExprKind> {
        if it.argument.as_member_expression().is_some_and(is_coverage_counter) {
            return Ok(ExprKind::Undefined);
        }
        let operator = match it.operator {
            UpdateOperator::Increment => BinaryOperator::Addition,
            UpdateOperator::Decrement => BinaryOperator::Subtraction,
        };
        let update = Modification::Update { operator, prefix: it.prefix };
        Ok(ExprKind::Modify(self.target(&it.argument)?.into(), update))
    }

    fn array(&mut self, array: &js::ArrayExpression) -> Outcome<ExprKind> {
        let elements = array.elements.iter().map(|element| match element.as_expression() {
            Some(element) => self.expression(element),
            None if element.is_elision() => {
                Ok(Expr { at: self.at(element.span()), kind: ExprKind::Undefined })
            }
            None => self.no_spread(element.span()),
        });
        Ok(ExprKind::Array(elements.collect::<Outcome<_>>()?))
    }

    fn object(&mut self, object: &js::ObjectExpression) -> Outcome<ExprKind> {
        let properties = object.properties.iter().map(|property| {
            let js::ObjectPropertyKind::ObjectProperty(property) = property else {
                return self.no_spread(property.span());
            };
            let name = self.property_name(&property.key)?;
            if property.kind != js::PropertyKind::Init || &*name == "__proto__" {
                return self.unsupported(
                    property.span,
                    "a getter, setter or prototype",
                    "use a plain property",
                );
            }
            Ok((name, self.expression(&property.value)?))
        });
        Ok(ExprKind::Object(properties.collect::<Outcome<_>>()?))
    }
}

/// Istanbul counts with `cov_1a2b().s[0]++` and `cov_1a2b().b[0][1]++`.
fn is_coverage_counter(mut member: &js::MemberExpression) -> bool {
    while let Some(inner) = member.object().as_member_expression() {
        member = inner;
    }
    matches!(member.object(), js::Expression::CallExpression(call)
        if call.arguments.is_empty()
            && matches!(&call.callee, js::Expression::Identifier(it) if it.name.starts_with("cov_")))
}
