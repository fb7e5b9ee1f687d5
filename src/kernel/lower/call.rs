//! Calls, all of which are inlined.

use std::rc::Rc;

use super::Lowering;
use super::assign::Mode;
use super::builtin::{Builtin, Namespace};
use super::context::argument;
use super::dynamic::{Dynamic, Kind, Location};
use super::flow::Jump;
use super::scope::ScopeId;
use crate::kernel::diagnostic::{CallSite, Origin, Outcome};
use crate::kernel::limits::MAX_CALL_DEPTH;
use crate::kernel::syntax::{self, Expr, ExprKind, Function, Key, THIS};

#[derive(Clone, Copy, PartialEq)]
pub struct ClosureId(pub usize);

#[derive(Clone)]
pub struct Closure {
    function: Rc<Function>,
    /// None for the kernel and the functions in `uses`, which see only their parameters.
    scope: Option<ScopeId>,
}

impl Lowering<'_> {
    pub fn close_over(&mut self, function: Rc<Function>, scope: Option<ScopeId>) -> ClosureId {
        self.scopes.capture(scope);
        self.closures.push(Closure { function, scope });
        ClosureId(self.closures.len() - 1)
    }

    pub fn call(&mut self, callee: &Expr, arguments: &[Expr]) -> Outcome<Dynamic> {
        // esbuild's `__name(function, "name")`, however it was renamed.
        if let (ExprKind::Variable(name), [named, Expr { kind: ExprKind::Text(_), .. }]) =
            (&callee.kind, arguments)
            && self.lookup(name).is_none()
            && self.global(name).is_none()
        {
            let named = self.expression(named)?;
            return if named.contains(Kind::is_function) {
                Ok(named)
            } else {
                self.refuse_outsider(name, callee.at)
            };
        }
        let function = self.expression(callee)?;
        let arguments = self.expressions(arguments)?;
        let (name, at) = match &callee.kind {
            ExprKind::Variable(name) => (&**name, callee.at),
            ExprKind::Member(_, Key::Named(name, at)) => (&**name, *at),
            _ => ("(anonymous)", callee.at),
        };
        self.call_value(&function, &arguments, &CallSite { callee: name.to_owned(), at })
    }

    /// Each row calls the function that it holds.
    pub fn call_value(
        &mut self,
        function: &Dynamic,
        arguments: &[Dynamic],
        site: &CallSite,
    ) -> Outcome<Dynamic> {
        let function = self.require_present(function, site.at)?;
        self.dispatch(function.variants(), &|this, kind| this.call_one(kind, arguments, site))
    }

    fn call_one(
        &mut self,
        function: &Kind,
        arguments: &[Dynamic],
        site: &CallSite,
    ) -> Outcome<Dynamic> {
        let name = &site.callee;
        let closure = match function {
            Kind::Builtin(builtin) => return self.call_builtin(*builtin, arguments, site.at),
            Kind::Namespace(Namespace::Number) => {
                return self.call_builtin(Builtin::ToNumber, arguments, site.at);
            }
            Kind::Closure(closure) => *closure,
            Kind::Intrinsic(intrinsic) => {
                return self.call_intrinsic(*intrinsic, arguments, site.at);
            }
            Kind::Helper(index) | Kind::Location(Location::Method(_, index), _) => {
                self.helper(*index, site)?
            }
            other => {
                return self.refuse(
                    site.at,
                    format!("`{name}` is {}, where a function is needed: give a function, or call one of its methods", other.describe()),
                );
            }
        };
        // `twice((x) => twice(f, x), y)` enters a function again without recursing. Where such a
        // call does recurse, the limit on depth ends it.
        let takes_function = arguments.iter().any(|argument| argument.contains(Kind::is_function));
        if !takes_function && self.calls.iter().any(|(running, _)| *running == closure) {
            return self.refuse(
                site.at,
                format!(
                    "`{name}` calls itself, and a kernel cannot use recursion: write it as a loop"
                ),
            );
        }
        if self.calls.len() == MAX_CALL_DEPTH {
            return self.refuse(site.at, format!(
                "calls are nested more than {MAX_CALL_DEPTH} deep: flatten the helpers, and write any recursion as a loop"
            ));
        }
        self.calls.push((closure, site.clone()));
        let receiver = match *function {
            Kind::Location(Location::Method(owner, _), handle) => {
                Some(Kind::Location(Location::Record(owner), handle))
            }
            _ => None,
        };
        let result = self.inline(closure, receiver, arguments)?;
        self.calls.pop();
        Ok(result)
    }

    /// Parsed when first called, so `uses` may hold functions that only other bodies can run.
    fn helper(&mut self, index: usize, site: &CallSite) -> Outcome<ClosureId> {
        if let Some(&closure) = self.helpers.get(&index) {
            return Ok(closure);
        }
        let origin = Origin::Helper(index);
        let function = syntax::parse(origin.source(self.spec), origin).map_err(|problem| {
            let mut problem = self.diagnostic(problem.at, problem.message);
            problem.calls.push(site.clone());
            problem
        })?;
        let closure = self.close_over(function, None);
        self.helpers.insert(index, closure);
        Ok(closure)
    }

    pub fn inline(
        &mut self,
        id: ClosureId,
        receiver: Option<Kind>,
        arguments: &[Dynamic],
    ) -> Outcome<Dynamic> {
        let Closure { function, scope } = self.closures[id.0].clone();
        self.enclose_with_result(Jump::Return, |this| {
            this.in_scope(scope, |this| {
                if let Some(receiver) = receiver {
                    this.bind(&THIS.into(), receiver.into(), true);
                }
                if let Some(name) = &function.own_name {
                    this.bind(name, Kind::Closure(id).into(), true);
                }
                for name in &function.var_names {
                    this.bind(name, Kind::Undefined.into(), false);
                }
                for name in &function.param_names {
                    this.bind(name, Kind::Uninitialized.into(), false);
                }
                for (index, param) in function.params.iter().enumerate() {
                    this.fill_element(param, Mode::Initialize, &|_| {
                        Ok(argument(arguments, index))
                    })?;
                }
                this.block(&function.body)
            })?;
            Ok(Kind::Undefined.into())
        })
    }
}
