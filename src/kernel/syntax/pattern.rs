//! Declarations and assignments destructure alike, though oxc has a family of nodes for each.

use oxc_ast::ast as js;
use oxc_span::{GetSpan, Span};

use super::parse::Reader;
use super::{Element, Expr, ExprKind, Name, Pattern};
use crate::kernel::diagnostic::Outcome;

impl Reader {
    pub fn property_name(&self, key: &js::PropertyKey) -> Outcome<Name> {
        match key.static_name() {
            Some(name) => Ok(name.as_ref().into()),
            None => self.unsupported(key.span(), "a computed key", "write the name out"),
        }
    }

    fn variable(&self, name: &str, span: Span) -> Expr {
        Expr { at: self.at(span), kind: ExprKind::Variable(name.into()) }
    }

    fn require_no_rest(&self, rest: Option<Span>) -> Outcome<()> {
        rest.map_or(Ok(()), |span| self.no_spread(span))
    }

    pub fn binding(&mut self, binding: &js::BindingPattern) -> Outcome<Element> {
        self.nested(binding.span(), |reader| {
            let at = reader.at(binding.span());
            let pattern = match binding {
                js::BindingPattern::BindingIdentifier(it) => {
                    Pattern::Target(reader.variable(&it.name, it.span))
                }
                js::BindingPattern::AssignmentPattern(it) => {
                    let pattern = reader.binding(&it.left)?.pattern;
                    return Ok(Element { pattern, default: Some(reader.expression(&it.right)?) });
                }
                js::BindingPattern::ObjectPattern(it) => {
                    reader.require_no_rest(it.rest.as_ref().map(|rest| rest.span))?;
                    let properties = it.properties.iter().map(|it| {
                        Ok((
                            reader.property_name(&it.key)?,
                            reader.at(it.span),
                            reader.binding(&it.value)?,
                        ))
                    });
                    Pattern::Object(at, properties.collect::<Outcome<_>>()?)
                }
                js::BindingPattern::ArrayPattern(it) => {
                    reader.require_no_rest(it.rest.as_ref().map(|rest| rest.span))?;
                    let elements = it
                        .elements
                        .iter()
                        .map(|it| it.as_ref().map(|it| reader.binding(it)).transpose());
                    Pattern::Array(at, elements.collect::<Outcome<_>>()?)
                }
            };
            Ok(Element { pattern, default: None })
        })
    }

    pub fn target(&mut self, target: &js::SimpleAssignmentTarget) -> Outcome<Expr> {
        match (target, target.as_member_expression()) {
            (js::SimpleAssignmentTarget::AssignmentTargetIdentifier(it), _) => {
                Ok(self.variable(&it.name, it.span))
            }
            (_, Some(member)) => {
                Ok(Expr { at: self.at(target.span()), kind: self.member(member)? })
            }
            _ => self.needs_each(target.span(), "this assignment"),
        }
    }

    pub fn assignee(&mut self, target: &js::AssignmentTarget) -> Outcome<Pattern> {
        let at = self.at(target.span());
        self.nested(target.span(), |reader| match target {
            js::AssignmentTarget::ArrayAssignmentTarget(array) => {
                reader.require_no_rest(array.rest.as_ref().map(|rest| rest.span))?;
                let mut elements = Vec::new();
                for element in &array.elements {
                    elements
                        .push(element.as_ref().map(|it| reader.assigned_element(it)).transpose()?);
                }
                Ok(Pattern::Array(at, elements))
            }
            js::AssignmentTarget::ObjectAssignmentTarget(object) => {
                reader.require_no_rest(object.rest.as_ref().map(|rest| rest.span))?;
                let mut properties = Vec::new();
                for property in &object.properties {
                    let (name, element) = reader.assigned_property(property)?;
                    properties.push((name, reader.at(property.span()), element));
                }
                Ok(Pattern::Object(at, properties))
            }
            _ => reader.target(target.to_simple_assignment_target()).map(Pattern::Target),
        })
    }

    fn assigned_property(
        &mut self,
        property: &js::AssignmentTargetProperty,
    ) -> Outcome<(Name, Element)> {
        match property {
            js::AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(it) => {
                let pattern = Pattern::Target(self.variable(&it.binding.name, it.span));
                let default = self.optional_expression(it.init.as_ref())?;
                Ok((it.binding.name.as_str().into(), Element { pattern, default }))
            }
            js::AssignmentTargetProperty::AssignmentTargetPropertyProperty(it) => {
                Ok((self.property_name(&it.name)?, self.assigned_element(&it.binding)?))
            }
        }
    }

    fn assigned_element(&mut self, element: &js::AssignmentTargetMaybeDefault) -> Outcome<Element> {
        let (target, default) = match element {
            js::AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(it) => {
                (&it.binding, Some(&it.init))
            }
            _ => (element.to_assignment_target(), None),
        };
        Ok(Element { pattern: self.assignee(target)?, default: self.optional_expression(default)? })
    }
}
