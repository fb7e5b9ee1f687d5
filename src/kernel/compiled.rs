//! A compiled kernel, and running it.
#![allow(unsafe_code)]

use std::fmt;
use std::ops::Range;

use hashbrown::HashSet;

use super::diagnostic::Diagnostic;
use super::effects::Effects;
use super::emit::{self, Arguments, Code, FAULT_SITE_BITS, NO_FAULT, Target};
use super::ir::{Column, Op};
use super::links::{Effect, Links, Request, Search, Source};
use super::session::{Oracle, Session, Span};
use super::{CompileError, KernelSpec, Use, limits, lower, narrow, rounds, runtime_is_ending};
use crate::host::with_stack;

/// The rows that a kernel with long loops runs before it looks whether anybody still waits for it.
const ROWS_BETWEEN_LOOKS: usize = 64;

/// A column that a kernel touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Field {
        param: usize,
        field: usize,
        written: bool,
    },
    /// Handles, as doubles.
    Entities,
    /// A byte for whether the row has a parameter that is there `ByRow`.
    Present(usize),
    /// A byte for whether the row is one of `Subjects::Selected`.
    Selected,
}

/// What is the same for every row of a run.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct PassInfo {
    pub dt: f64,
    /// A whole number from 0 to 2^48.
    pub tick: f64,
    /// A safe integer.
    pub seed: f64,
}

/// What lies beyond the rows of a run.
pub struct Surroundings<'a> {
    /// One for each of the kernel's sources.
    pub spans: &'a [Span],
    pub oracle: &'a dyn Oracle,
    pub effects: &'a mut Effects,
}

/// A row that stopped where JavaScript would have thrown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub row: usize,
    /// With the line and a caret.
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explanation {
    pub vectorized: bool,
    /// The rows that run at once.
    pub lanes: u32,
    /// Why it was not vectorised.
    pub reason: Option<String>,
}

pub struct Kernel {
    code: Code,
    inputs: Vec<Input>,
    links: Links,
    /// The sites that the code really calls.
    sites: Vec<usize>,
    cost: u32,
    may_run_long: bool,
    explanation: Explanation,
    /// The places where a row can fault, and the sources to show them in.
    faults: Option<(Vec<Diagnostic>, KernelSpec)>,
}

impl Kernel {
    pub(super) fn build(spec: &KernelSpec, target: Target) -> Result<Self, CompileError> {
        let helpers = spec.uses.iter().filter_map(|(_, used)| match used {
            Use::Function(source) => Some(source.len()),
            _ => None,
        });
        let stack = limits::stack_bytes(helpers.fold(spec.source.len(), usize::max));
        with_stack(stack, || Self::run_stages(spec, target)).map_err(CompileError::internal)?
    }

    fn run_stages(spec: &KernelSpec, target: Target) -> Result<Self, CompileError> {
        let lower = |one_row, counted: &HashSet<_>| {
            lower::lower(spec, one_row, counted).map_err(|problem| problem.to_error(spec))
        };
        // Every target judges the same graph, so that all count the same loops.
        let mut lowered = lower(false, &HashSet::new())?;
        let rounds::Verdict { counted, may_run_long } =
            rounds::judge(&lowered.program.graph, &lowered.loops);
        if !counted.is_empty() {
            lowered = lower(false, &counted)?;
        }
        if target.is_scalar() {
            lowered = lower(true, &counted)?;
        }
        let program = narrow::narrow(&lowered.program, target.is_scalar());
        let (mut sites, mut written) = (Vec::new(), Vec::new());
        written.extend(program.stores.iter().map(|&(column, _)| column));
        let mut sources = vec![Source::Unread; lowered.links.sources.len()];
        for op in program.live_ops() {
            match op {
                Op::Peek(at, _) | Op::PeekTable(at, _) | Op::PeekRank(at, _) => {
                    sources[at] = lowered.links.sources[at]
                }
                Op::Ask(site) | Op::Tell(site) => sites.push(site),
                Op::SetElement(column, _) => written.push(column),
                _ => {}
            }
        }
        let emitted = emit::emit(&program, target)?;
        let inputs = emitted.columns.iter().map(|&column| match column {
            Column::Field { param, field, .. } => {
                Input::Field { param, field, written: written.contains(&column) }
            }
            Column::Entities => Input::Entities,
            Column::Present(param) => Input::Present(param),
            Column::Selected => Input::Selected,
        });
        Ok(Self {
            inputs: inputs.collect(),
            links: Links { sources, ..lowered.links },
            sites,
            code: emitted.code,
            cost: emitted.cost,
            may_run_long,
            explanation: emitted.explanation,
            faults: program.fault.map(|_| (lowered.faults, spec.clone())),
        })
    }

    /// Only the columns that it really touches.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    pub fn sources(&self) -> &[Source] {
        &self.links.sources
    }

    /// The searches that it may make.
    pub fn searches(&self) -> impl Iterator<Item = Search> {
        self.sites.iter().filter_map(|&site| match self.links.requests[site] {
            Request::Search(search) => Some(search),
            _ => None,
        })
    }

    /// The effects that it may record, each with its site.
    pub fn effects(&self) -> impl Iterator<Item = (usize, &Effect)> {
        self.sites.iter().filter_map(|&site| match &self.links.requests[site] {
            Request::Effect(effect) => Some((site, effect)),
            _ => None,
        })
    }

    /// How many numbers the effect at this site records.
    #[inline]
    pub fn arguments_at(&self, site: usize) -> usize {
        match &self.links.requests[site] {
            Request::Effect(effect) => effect.length,
            _ => 0,
        }
    }

    /// Whether it needs an oracle.
    pub fn asks(&self) -> bool {
        self.sites.len() > self.effects().count()
    }

    /// A rough static cost of a row, in simple operations.
    pub fn cost(&self) -> u32 {
        self.cost.max(1)
    }

    pub fn can_fault(&self) -> bool {
        self.faults.is_some()
    }

    pub fn explain(&self) -> Explanation {
        self.explanation.clone()
    }

    /// Runs each of `rows` once, and gives the first that faulted. A fault stops only its own row,
    /// whose earlier writes stay. The rest are left out only if the runtime is ending.
    ///
    /// # Safety
    ///
    /// - `present` has an entry for each parameter, and `columns` one for each of `inputs()`.
    /// - Each column but those of an absent parameter points at row 0 of at least
    ///   `rows.end` rows of its width. Those may be null.
    /// - During the call nothing else writes these rows of the inputs, and no Rust reads these rows
    ///   of the written ones. Other rows are not touched.
    /// - Each span is alive and holds what its source says. Only machine code reads one, checking each
    ///   index, so another thread's write to it can spoil no more than a value. That happens only in
    ///   a hierarchy: to loads that are then discarded, or if JavaScript has overwritten handles.
    #[inline]
    pub unsafe fn run(
        &self,
        columns: &[*mut u8],
        present: &[bool],
        rows: Range<usize>,
        pass: &PassInfo,
        Surroundings { spans, oracle, effects }: Surroundings,
    ) -> Option<Fault> {
        assert_eq!(columns.len(), self.inputs.len(), "a kernel needs a column for each input");
        let mut session = Session::new(&self.links, spans, oracle, effects);
        let at_once = if self.may_run_long { ROWS_BETWEEN_LOOKS } else { rows.len() };
        let (mut start, mut outcome) = (rows.start, NO_FAULT);
        while start < rows.end {
            if self.may_run_long && runtime_is_ending() {
                return Some(Fault { row: start, message: "its thread is ending".into() });
            }
            let rows = start..rows.end.min(start + at_once);
            start = rows.end;
            let arguments = Arguments { columns, present, rows, pass, session: &mut session };
            // SAFETY: the code reads only the entries of `columns` and `present` that the caller
            // vouches for, and only `rows` of the columns they point at. It checks each index into
            // a span.
            outcome = outcome.min(unsafe { self.code.call(arguments) });
        }
        session.finish();
        if outcome == NO_FAULT { None } else { self.fault(outcome) }
    }

    #[cold]
    fn fault(&self, packed: u64) -> Option<Fault> {
        let (sites, spec) = self.faults.as_ref()?;
        let site = packed as usize & ((1 << FAULT_SITE_BITS) - 1);
        Some(Fault {
            row: (packed >> FAULT_SITE_BITS) as usize,
            message: sites[site - 1].render(spec),
        })
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Kernel").field("inputs", &self.inputs).finish_non_exhaustive()
    }
}
