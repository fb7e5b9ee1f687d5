//! Runs a kernel's tree on symbolic values, and leaves the graph of what it computes.
//!
//! Calls are followed, so every helper is inlined. Both sides of a branch are run, each on a copy
//! of the variables, and the copies are merged with selects. Accessors, functions and literals
//! exist only here: the graph has just numbers and booleans.

mod assign;
mod budget;
mod builtin;
mod call;
mod codec;
mod context;
mod data;
mod dynamic;
mod effect;
mod element;
mod expression;
mod field;
mod flow;
mod loops;
mod member;
mod operator;
mod random;
mod reach;
mod scope;
mod search;
mod statement;
mod tilemap;

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::diagnostic::{CallSite, Diagnostic, Origin, Outcome, Position};
use super::ir::{Column, Graph, LoopId, Op, Program, Type, Value};
use super::limits::{MAX_GRAPH_NODES, MAX_LOWERING_WORK, MAX_OPERATIONS};
use super::links::Links;
use super::rounds::Loops;
use super::{Form, KernelSpec, Presence, Subjects, syntax};
use budget::Budget;
use call::{Closure, ClosureId};
use dynamic::{Dynamic, Kind, Location, Number, Owner};
use flow::{Jump, State, Target};
use scope::{Cell, ScopeId, Scopes};
use search::Nearby;

pub struct Lowered {
    pub program: Program,
    /// What `Program::fault` counts.
    pub faults: Vec<Diagnostic>,
    pub links: Links,
    pub loops: Loops,
}

struct Lowering<'a> {
    spec: &'a KernelSpec,
    one_row: bool,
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
    links: Links,
    /// Handles that a search gave, and that are therefore alive.
    found: HashMap<Value, Option<Nearby>>,
    /// The row's parent and its ancestors, in a query that puts parents first.
    ancestors: HashSet<Value>,
    /// How often the row has called `random`.
    random_calls: Cell,
    loops: Loops,
    budget: Budget<'a>,
    work: usize,
    /// Nodes of loop bodies that had to be lowered again.
    discarded: usize,
}

/// With `one_row`, the graph is right only for code that runs one row at a time, and its loops are cheaper.
/// The loops at `counted`, and those inside them, fault a row that goes round too often.
pub fn lower(spec: &KernelSpec, one_row: bool, counted: &HashSet<Position>) -> Outcome<Lowered> {
    let kernel = syntax::parse(&spec.source, Origin::Kernel)?;
    let mut scopes = Scopes::default();
    let [random_calls, rounds] = [(); 2].map(|()| scopes.new_cell());
    let mut lowering = Lowering {
        spec,
        one_row,
        graph: Graph::new(),
        state: State { active: Value::TRUE, cells: BTreeMap::new() },
        targets: Vec::new(),
        scopes,
        scope: None,
        innermost_loop: None,
        closures: Vec::new(),
        helpers: HashMap::new(),
        calls: Vec::new(),
        fields: HashMap::new(),
        faults: Vec::new(),
        links: Links::default(),
        found: HashMap::new(),
        ancestors: HashSet::new(),
        random_calls,
        loops: Loops::default(),
        budget: Budget::new(counted, rounds),
        work: 0,
        discarded: 0,
    };
    let zero = lowering.graph.number(0.0);
    lowering.set_counter(random_calls, zero);
    lowering.set_counter(rounds, zero);
    let columns = lowering.open_fields();
    let mut arguments: Vec<Dynamic> =
        (0..spec.params.len()).map(|param| lowering.accessor(param)).collect();
    arguments.push(Kind::Context.into());
    let kernel = lowering.close_over(kernel, None);
    let fault = lowering.enclose_with_result(Jump::Fault, |lowering| {
        let runs = match spec.subjects {
            Subjects::Selected => lowering.is_set(Column::Selected),
            Subjects::Entities | Subjects::Events => Value::TRUE,
        };
        lowering.when(runs, |lowering| lowering.inline(kernel, None, &arguments).map(drop))?;
        Ok(lowering.literal(0.0).into())
    })?;
    Ok(lowering.finish(&columns, &fault))
}

impl Lowering<'_> {
    fn column(&self, param: usize, field: usize) -> Column {
        let term = &self.spec.params[param];
        let own = &term.record.fields[field];
        Column::Field {
            param,
            field,
            scalar: own.scalar,
            length: own.length(),
            optional: term.presence == Presence::ByRun,
        }
    }

    fn load(&mut self, column: Column) -> Value {
        self.graph.add(Op::Load(column), Type::F64, &[])
    }

    fn is_set(&mut self, flags: Column) -> Value {
        let byte = self.load(flags);
        self.graph.apply(Op::Truthy, &[byte])
    }

    fn open_fields(&mut self) -> Vec<Column> {
        let mut columns = Vec::new();
        for (index, param) in
            self.spec.params.iter().enumerate().filter(|(_, param)| param.writable)
        {
            let fields = param.record.fields.iter().enumerate();
            for (field, _) in fields.filter(|(_, field)| field.form == Form::Single) {
                let column = self.column(index, field);
                let initial = Number::float(self.load(column));
                let cell = self.new_cell(initial.into());
                self.fields.insert(column, cell);
                columns.push(column);
            }
        }
        columns
    }

    /// One that needs no entity to tell it from others.
    fn accessor_of(&mut self, owner: Owner) -> Dynamic {
        Kind::Location(Location::Record(owner), self.graph.number(0.0)).into()
    }

    fn accessor(&mut self, param: usize) -> Dynamic {
        let accessor = self.accessor_of(Owner::Param(param));
        let present = match self.spec.params[param].presence {
            Presence::Always => Value::TRUE,
            Presence::ByRun => self.graph.add(Op::Present(param), Type::Bool, &[]),
            Presence::ByRow => self.is_set(Column::Present(param)),
        };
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
        Lowered {
            program: Program { graph: self.graph, stores, fault },
            faults: self.faults,
            links: self.links,
            loops: self.loops,
        }
    }

    fn diagnostic(&self, at: Position, message: impl Into<String>) -> Box<Diagnostic> {
        let mut diagnostic = Diagnostic::new(at, message);
        diagnostic.calls = self.calls.iter().map(|(_, site)| site.clone()).collect();
        diagnostic
    }

    fn refuse<T>(&self, at: Position, message: impl Into<String>) -> Outcome<T> {
        Err(self.diagnostic(at, message))
    }

    /// Counts a unit of work against the limits, which is what stops exponential inlining.
    fn count_work(&mut self, at: Position) -> Outcome<()> {
        self.work += 1;
        let nodes = self.graph.len();
        if self.work > MAX_LOWERING_WORK
            || nodes > MAX_GRAPH_NODES
            || nodes - self.discarded > MAX_OPERATIONS
        {
            return self.refuse(at, format!(
                "the kernel is too large once its helpers are inlined (the limits are {MAX_OPERATIONS} operations and {MAX_LOWERING_WORK} steps to compile): use loops for repeated calls, or split it into several systems"
            ));
        }
        Ok(())
    }
}
