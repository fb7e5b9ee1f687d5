//! Reads a function's source with oxc, in whichever form `toString` gave it.

use std::rc::Rc;

use oxc_allocator::Allocator;
use oxc_ast::ast as js;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType, Span};

use super::{Block, Element, Function, Name, Statement, StatementKind};
use crate::kernel::diagnostic::{Diagnostic, Origin, Outcome, Position};
use crate::kernel::limits::{MAX_NESTING, MAX_SOURCE_BYTES};

/// A function or an arrow is an expression by itself; a method is one only inside an object.
const WRAPPERS: [(&str, &str); 2] = [("(", "\n)"), ("({", "\n})")];

pub fn parse(source: &str, origin: Origin) -> Outcome<Rc<Function>> {
    let refuse =
        |offset, message: String| Err(Diagnostic::new(Position { origin, offset }, message));
    if source.len() > MAX_SOURCE_BYTES {
        return refuse(
            0,
            format!(
                "this function has {} bytes of source and the limit is {MAX_SOURCE_BYTES}: split it into several systems or helpers",
                source.len()
            ),
        );
    }
    if source.trim_end_matches(['}', ' ', '\n']).ends_with("[native code]") {
        return refuse(0, "a built-in or bound function has no source to compile: write it out, as in `(x) => Math.abs(x)`".into());
    }

    if let Some(offset) = too_many_parentheses(source) {
        return refuse(offset, too_deep());
    }

    let mut furthest = (0, "it is not a function".to_owned());
    for (open, close) in WRAPPERS {
        let allocator = Allocator::default();
        let text = format!("{open}{source}{close}");
        let options = ParseOptions { preserve_parens: false, ..ParseOptions::default() };
        let parser = Parser::new(&allocator, &text, SourceType::cjs()).with_options(options);
        match parser.parse_expression() {
            Ok(expression) => {
                let mut reader =
                    Reader { origin, shift: open.len(), depth: 0, var_names: Vec::new() };
                if let Some(function) = reader.outermost(&expression) {
                    return function;
                }
            }
            Err(errors) => {
                for error in errors.iter().take(1) {
                    let label = error.labels.iter().flatten().next();
                    let offset = label.map_or(0, |label| label.offset().saturating_sub(open.len()));
                    furthest = furthest.max((offset, error.message.to_string()));
                }
            }
        }
    }
    let (offset, problem) = furthest;
    refuse(
        offset,
        format!("this source cannot be read ({problem}): give a plain function, arrow or method"),
    )
}

fn too_deep() -> String {
    format!(
        "this code is nested more than {MAX_NESTING} deep: break it up with variables or helpers"
    )
}

/// oxc tries each `(` as the start of an arrow, in time that grows with the square of their depth.
fn too_many_parentheses(source: &str) -> Option<usize> {
    let mut depth = 0usize;
    source.bytes().position(|byte| {
        depth = (depth + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
        depth > MAX_NESTING
    })
}

/// Turns oxc's tree into ours.
pub(super) struct Reader {
    origin: Origin,
    /// The length of the wrapper before the source.
    shift: usize,
    depth: usize,
    /// Of the function being read.
    pub var_names: Vec<Name>,
}

impl Reader {
    pub fn at(&self, span: Span) -> Position {
        Position { origin: self.origin, offset: (span.start as usize).saturating_sub(self.shift) }
    }

    pub fn refuse<T>(&self, span: Span, message: impl Into<String>) -> Outcome<T> {
        Err(Diagnostic::new(self.at(span), message))
    }

    pub fn unsupported<T>(&self, span: Span, what: &str, remedy: &str) -> Outcome<T> {
        self.refuse(span, format!("a kernel cannot use {what}: {remedy}"))
    }

    pub fn needs_each<T>(&self, span: Span, what: &str) -> Outcome<T> {
        self.unsupported(span, what, "remove it, or run the system as `each` instead")
    }

    pub fn no_spread<T>(&self, span: Span) -> Outcome<T> {
        self.unsupported(span, "`...`", "write each value out")
    }

    pub fn nested<T>(
        &mut self,
        span: Span,
        read: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        if self.depth == MAX_NESTING {
            return self.refuse(span, too_deep());
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn outermost(&mut self, expression: &js::Expression) -> Option<Outcome<Rc<Function>>> {
        match expression {
            js::Expression::FunctionExpression(function) => Some(self.function(function)),
            js::Expression::ArrowFunctionExpression(arrow) => Some(self.arrow(arrow)),
            js::Expression::ObjectExpression(object) => match object.properties.as_slice() {
                [js::ObjectPropertyKind::ObjectProperty(property)] if property.method => {
                    self.outermost(&property.value)
                }
                _ => None,
            },
            _ => None,
        }
    }

    pub fn function(&mut self, function: &js::Function) -> Outcome<Rc<Function>> {
        if function.generator {
            return self.unsupported(function.span, "a generator", "make it a plain function");
        }
        self.require_synchronous(function.r#async, function.span)?;
        let own_name = function.id.as_ref().filter(|_| function.is_expression());
        let statements = function.body.as_ref().map_or(&[][..], |body| &body.statements);
        self.callable(own_name.map(|id| id.name.as_str().into()), &function.params, |reader| {
            reader.block(statements)
        })
    }

    pub fn arrow(&mut self, arrow: &js::ArrowFunctionExpression) -> Outcome<Rc<Function>> {
        self.require_synchronous(arrow.r#async, arrow.span)?;
        self.callable(None, &arrow.params, |reader| match arrow.get_expression() {
            Some(result) => {
                let kind = StatementKind::Return(reader.expression(result)?);
                let statements = vec![Statement { at: reader.at(result.span()), kind }];
                Ok(Block { declarations: Vec::new(), statements })
            }
            None => reader.block(&arrow.body.statements),
        })
    }

    fn require_synchronous(&self, is_async: bool, span: Span) -> Outcome<()> {
        if is_async {
            return self.unsupported(span, "an async function", "remove `async`");
        }
        Ok(())
    }

    fn callable(
        &mut self,
        own_name: Option<Name>,
        formals: &js::FormalParameters,
        read_body: impl FnOnce(&mut Self) -> Outcome<Block>,
    ) -> Outcome<Rc<Function>> {
        if let Some(rest) = &formals.rest {
            return self.no_spread(rest.span);
        }
        let mut params = Vec::new();
        let mut param_names = Vec::new();
        for formal in &formals.items {
            let pattern = self.binding(&formal.pattern)?.pattern;
            pattern.collect_names(&mut param_names);
            let default = self.optional_expression(formal.initializer.as_deref())?;
            params.push(Element { pattern, default });
        }
        let outer_names = std::mem::take(&mut self.var_names);
        let body = read_body(self)?;
        let var_names = std::mem::replace(&mut self.var_names, outer_names);
        Ok(Rc::new(Function { own_name, params, param_names, var_names, body }))
    }
}
