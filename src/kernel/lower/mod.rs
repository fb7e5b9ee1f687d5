//! Runs a kernel's tree on symbolic values, and leaves the graph of what it computes.
//!
//! Calls are followed, so every helper is inlined. Both sides of a branch are run, each on a copy
//! of the variables, and the copies are merged with selects. Accessors, functions and literals
//! exist only here: the graph has just numbers and booleans.

mod assign;
mod builtin;
mod call;
mod dynamic;
mod expression;
mod flow;
mod loops;
mod member;
mod operator;
mod scope;
mod statement;

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::diagnostic::{CallSite, Diagnostic, Origin, Outcome, Position};
use super::ir::{Column, Graph, LoopId, Op, Program, Type, Value};
use super::limits::{MAX_GRAPH_NODES, MAX_LOWERING_STEPS, MAX_OPERATIONS};
use super::{KernelSpec, syntax};
use call::{Closure, ClosureId};
use dynamic::{Dynamic, Kind, Number};
use flow::{Jump, State, Target};
use scope::{Cell, ScopeId, Scopes};

pub struct Lowered {
    pub program: Program,
    /// What `Program::fault` counts.
    pub faults: Vec<Diagnostic>,
}

struct Lowering<'a> {
    spec: &'a KernelSpec,
    graph: Graph,
    state: State,
    /// Where a jump from here may land, outermost first.
    targets: Vec<Target>,
    scopes: Scopes,
    scope: Option<ScopeId>,
    innermost_loop: Option<LoopId>,
    closures: Vec<Closure>,
    /// The functions of `uses` that have been parsed, by index.
    helpers: HashMap<usize, ClosureId>,
    calls: Vec<(ClosureId, CallSite)>,
    /// The variable that stands for each writable field.
    fields: HashMap<Column, Cell>,
    faults: Vec<Diagnostic>,
    steps: usize,
    /// Nodes of loop bodies that had to be lowered again.
    discarded: usize,
}

pub fn lower(spec: &KernelSpec) -> Outcome<Lowered> {
    let kernel = syntax::parse(&spec.source, Origin::Kernel)?;
    let mut lowering = Lowering {
        spec,
        graph: Graph::new(),
        state: State { active: Value::TRUE, cells: BTreeMap::new() },
        targets: Vec::new(),
        scopes: Scopes::default(),
        scope: None,
        innermost_loop: None,
        closures: Vec::new(),
        helpers: HashMap::new(),
        calls: Vec::new(),
        fields: HashMap::new(),
        faults: Vec::new(),
        steps: 0,
        discarded: 0,
    };
    let columns = lowering.open_fields();
    let mut arguments: Vec<Dynamic> =
        (0..spec.params.len()).map(|param| lowering.accessor(param)).collect();
    arguments.push(Kind::Context.into());
    let kernel = lowering.close_over(kernel, None);
    let fault = lowering.enclose_with_result(Jump::Fault, |lowering| {
        lowering.inline(kernel, &arguments)?;
        Ok(lowering.literal(0.0).into())
    })?;
    Ok(lowering.finish(&columns, &fault))
}

impl Lowering<'_> {
    fn column(&self, param: usize, field: usize) -> Column {
        let term = &self.spec.params[param];
        Column::Field { param, field, scalar: term.fields[field].1, optional: term.optional }
    }

    fn load(&mut self, column: Column) -> Value {
        self.graph.add(Op::Load(column), Type::F64, &[])
    }

    fn open_fields(&mut self) -> Vec<Column> {
        let mut columns = Vec::new();
        for (index, param) in
            self.spec.params.iter().enumerate().filter(|(_, param)| param.writable)
        {
            for field in 0..param.fields.len() {
                let column = self.column(index, field);
                let initial = Number::float(self.load(column));
                let cell = self.new_cell(initial.into());
                self.fields.insert(column, cell);
                columns.push(column);
            }
        }
        columns
    }

    fn accessor(&mut self, param: usize) -> Dynamic {
        let accessor = Kind::Accessor(param).into();
        if !self.spec.params[param].optional {
            return accessor;
        }
        let present = self.graph.add(Op::Present(param), Type::Bool, &[]);
        self.merge(present, &accessor, &Kind::Null.into())
    }

    fn finish(mut self, columns: &[Column], fault: &Dynamic) -> Lowered {
        let mut stores = Vec::new();
        for &column in columns {
            let value = self.stored(column);
            if value != self.load(column) {
                stores.push((column, value));
            }
        }
        let fault = fault.as_number().filter(|&site| self.graph.as_constant(site) != Some(0.0));
        Lowered { program: Program { graph: self.graph, stores, fault }, faults: self.faults }
    }

    fn diagnostic(&self, at: Position, message: impl Into<String>) -> Box<Diagnostic> {
        let mut diagnostic = Diagnostic::new(at, message);
        diagnostic.calls = self.calls.iter().map(|(_, site)| site.clone()).collect();
        diagnostic
    }

    fn refuse<T>(&self, at: Position, message: impl Into<String>) -> Outcome<T> {
        Err(self.diagnostic(at, message))
    }

    /// Counts a step against the limits, which is what stops exponential inlining.
    fn step(&mut self, at: Position) -> Outcome<()> {
        self.steps += 1;
        let nodes = self.graph.len();
        if self.steps > MAX_LOWERING_STEPS
            || nodes > MAX_GRAPH_NODES
            || nodes - self.discarded > MAX_OPERATIONS
        {
            return self.refuse(at, format!(
                "the kernel is too large once its helpers are inlined (the limits are {MAX_OPERATIONS} operations and {MAX_LOWERING_STEPS} steps to compile): use loops for repeated calls, or split it into several systems"
            ));
        }
        Ok(())
    }
}
