//! Names, and the cells that hold their values.

use hashbrown::HashMap;

use super::Lowering;
use super::dynamic::{Dynamic, Kind, Number};
use crate::kernel::diagnostic::{Outcome, Position};
use crate::kernel::ir::{Op, Value};
use crate::kernel::syntax::{Declaration, Name, THIS};

/// A variable of one inlined call. Its value is in the `State`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell(usize);

#[derive(Clone, Copy)]
pub struct ScopeId(usize);

#[derive(Clone, Copy)]
pub struct Binding {
    pub cell: Cell,
    pub constant: bool,
}

struct Scope {
    parent: Option<ScopeId>,
    bindings: HashMap<Name, Binding>,
    /// A closure may read its cells after it has ended.
    captured: bool,
}

#[derive(Default)]
pub struct Scopes {
    scopes: Vec<Scope>,
    retired: Vec<bool>,
}

impl Scopes {
    pub fn new_cell(&mut self) -> Cell {
        self.retired.push(false);
        Cell(self.retired.len() - 1)
    }

    pub fn capture(&mut self, mut scope: Option<ScopeId>) {
        while let Some(ScopeId(index)) = scope {
            self.scopes[index].captured = true;
            scope = self.scopes[index].parent;
        }
    }

    /// Whether nothing can read the cell any more.
    pub fn is_retired(&self, cell: Cell) -> bool {
        self.retired[cell.0]
    }
}

impl Lowering<'_> {
    pub fn new_cell(&mut self, value: Dynamic) -> Cell {
        let cell = self.scopes.new_cell();
        self.state.cells.insert(cell, value);
        self.work += 1;
        cell
    }

    /// A variable that the source does not name, for a whole number that starts at zero.
    pub fn new_counter(&mut self) -> Cell {
        let zero = self.literal(0.0);
        self.new_cell(zero.into())
    }

    pub fn counter(&mut self, cell: Cell) -> Value {
        self.state.get(cell).as_number().unwrap_or_else(|| self.graph.number(0.0))
    }

    pub fn set_counter(&mut self, cell: Cell, value: Value) {
        self.state.cells.insert(cell, Number::integer(value).into());
    }

    pub fn advance(&mut self, cell: Cell) {
        let count = self.counter(cell);
        let next = self.graph.apply_constant(Op::Add, count, 1.0);
        self.set_counter(cell, next);
    }

    pub fn retire(&mut self, cell: Cell) -> Dynamic {
        self.scopes.retired[cell.0] = true;
        self.state.cells.remove(&cell).unwrap_or_default()
    }

    pub fn in_scope<T>(
        &mut self,
        parent: Option<ScopeId>,
        run: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        let index = self.scopes.scopes.len();
        self.scopes.scopes.push(Scope { parent, bindings: HashMap::new(), captured: false });
        let outer = self.scope.replace(ScopeId(index));
        let result = run(self)?;
        self.scope = outer;
        if !self.scopes.scopes[index].captured {
            for binding in std::mem::take(&mut self.scopes.scopes[index].bindings).into_values() {
                self.retire(binding.cell);
            }
        }
        Ok(result)
    }

    pub fn bind(&mut self, name: &Name, value: Dynamic, constant: bool) {
        let cell = self.new_cell(value);
        let ScopeId(index) = self.scope.expect("names are bound inside a function");
        self.scopes.scopes[index].bindings.insert(name.clone(), Binding { cell, constant });
    }

    pub fn hoist(&mut self, declarations: &[Declaration]) {
        for declaration in declarations {
            match declaration {
                Declaration::Let(name) => self.bind(name, Kind::Uninitialized.into(), false),
                Declaration::Const(name) => self.bind(name, Kind::Uninitialized.into(), true),
                Declaration::Function(name, function) => {
                    let closure = self.close_over(function.clone(), self.scope);
                    self.bind(name, Kind::Closure(closure).into(), false);
                }
            }
        }
    }

    pub fn lookup(&self, name: &str) -> Option<Binding> {
        let scope_at = |id: Option<ScopeId>| id.map(|ScopeId(index)| &self.scopes.scopes[index]);
        std::iter::successors(scope_at(self.scope), |scope| scope_at(scope.parent))
            .find_map(|scope| scope.bindings.get(name).copied())
    }

    pub fn read_variable(&mut self, name: &str, at: Position) -> Outcome<Dynamic> {
        let Some(binding) = self.lookup(name) else {
            return self.global(name).map_or_else(|| self.refuse_outsider(name, at), Ok);
        };
        let value = self.refine(&self.state.get(binding.cell));
        if value.variant_like(&Kind::Uninitialized).is_some() {
            return self.refuse(
                at,
                format!("`{name}` is used before its declaration: move the declaration up"),
            );
        }
        Ok(value)
    }

    pub fn write_variable(&mut self, name: &str, at: Position, value: Dynamic) -> Outcome<()> {
        let Some(binding) = self.lookup(name) else {
            return self.refuse(at, format!(
                "`{name}` comes from outside the kernel, which cannot change it: keep the value in a component"
            ));
        };
        self.read_variable(name, at)?;
        if binding.constant {
            return self.refuse(at, format!("`{name}` is a constant: declare it with `let`"));
        }
        self.state.cells.insert(binding.cell, value);
        Ok(())
    }

    pub fn refuse_outsider<T>(&self, name: &str, at: Position) -> Outcome<T> {
        use crate::kernel::diagnostic::Origin;
        self.refuse(at, match (name, at.origin) {
            ("arguments", _) => "a kernel cannot use `arguments`: name each parameter".to_owned(),
            (THIS, _) => "a kernel cannot use `this`, but in a component's methods: pass what it needs in `uses`".to_owned(),
            ("console", _) => "a kernel cannot use `console`: run the system as `each` to debug it".to_owned(),
            ("Date" | "performance" | "parseInt" | "parseFloat" | "JSON" | "Object" | "Array" | "String", _) => format!(
                "a kernel cannot use `{name}`: work the value out in a JavaScript system, and keep it in a singleton"
            ),
            (_, Origin::Kernel) => format!("`{name}` comes from outside the kernel: pass it in `uses`"),
            (_, Origin::Helper(index)) => format!(
                "`{name}` comes from outside the helper `{}`: pass it in `uses`, and hand it to the helper as an argument",
                self.spec.uses[index].0
            ),
        })
    }
}
