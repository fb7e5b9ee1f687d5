//! Branches and jumps, as changes to the set of rows that are running.

use std::collections::BTreeMap;

use super::Lowering;
use super::dynamic::{Dynamic, Kind, Number, Variant};
use super::scope::Cell;
use crate::kernel::diagnostic::{Outcome, Position};
use crate::kernel::ir::Value;
use crate::kernel::syntax::Name;

/// Copying or merging this many cells counts as one unit of work.
const CELLS_IN_A_UNIT: usize = 8;

/// The rows that have reached a point in the source, and their variables there.
#[derive(Clone)]
pub struct State {
    pub active: Value,
    pub cells: BTreeMap<Cell, Dynamic>,
}

impl State {
    pub fn unreachable() -> Self {
        Self { active: Value::FALSE, cells: BTreeMap::new() }
    }

    pub fn is_reachable(&self) -> bool {
        self.active != Value::FALSE
    }

    pub fn get(&self, cell: Cell) -> Dynamic {
        self.cells.get(&cell).cloned().unwrap_or_default()
    }
}

#[derive(Clone, PartialEq)]
pub enum Jump {
    Break(Option<Name>),
    Continue(Option<Name>),
    Return,
    /// Out of an optional chain.
    ShortCircuit,
    /// Out of the kernel.
    Fault,
}

impl Jump {
    /// Those that end a round of a loop with these labels.
    pub fn continues(labels: &[Name]) -> Vec<Self> {
        labels.iter().cloned().map(Some).chain([None]).map(Self::Continue).collect()
    }
}

/// The end of a construct, where the rows that jumped out of it wait for the others.
pub struct Target {
    accepts: Vec<Jump>,
    /// Holds the value that a jump brings.
    result: Option<Cell>,
    pub waiting: State,
}

impl Lowering<'_> {
    /// Takes the rows for which `condition` holds out of the current state.
    pub fn split_off(&mut self, condition: Value) -> State {
        self.work += self.state.cells.len() / CELLS_IN_A_UNIT;
        let taken = State {
            active: self.graph.and(self.state.active, condition),
            cells: self.state.cells.clone(),
        };
        let rest = self.graph.not(condition);
        self.state.active = self.graph.and(self.state.active, rest);
        taken
    }

    pub fn take_state(&mut self) -> State {
        std::mem::replace(&mut self.state, State::unreachable())
    }

    /// `condition` must tell the rows of `then` from those of `otherwise`.
    pub fn join(&mut self, condition: Value, then: State, mut otherwise: State) -> State {
        if !then.is_reachable() {
            return otherwise;
        }
        if !otherwise.is_reachable() {
            return then;
        }
        self.work += then.cells.len() / CELLS_IN_A_UNIT;
        otherwise.cells.retain(|&cell, _| !self.scopes.is_retired(cell));
        for (cell, value) in then.cells {
            if !self.scopes.is_retired(cell) {
                let merged = self.merge(condition, &value, &otherwise.get(cell));
                otherwise.cells.insert(cell, merged);
            }
        }
        otherwise.active = self.graph.or(then.active, otherwise.active);
        otherwise
    }

    /// Adds rows to the current state.
    pub fn rejoin(&mut self, rows: State) {
        let current = self.take_state();
        self.state = self.join(rows.active, rows, current);
    }

    /// Runs a construct. If no row jumps out of it, the rows after it are those before it, which
    /// is simpler than the union of its paths.
    fn reconverging<T>(&mut self, run: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let waiting = |targets: &[Target]| {
            targets.iter().map(|target| target.waiting.active).collect::<Vec<_>>()
        };
        let (entered, waiting_before) = (self.state.active, waiting(&self.targets));
        let result = run(self)?;
        if self.state.is_reachable() && waiting(&self.targets) == waiting_before {
            self.state.active = entered;
        }
        Ok(result)
    }

    /// A side that no row can take is not looked at.
    pub fn branch(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Outcome<Dynamic>,
        otherwise: impl FnOnce(&mut Self) -> Outcome<Dynamic>,
    ) -> Outcome<Dynamic> {
        self.reconverging(|this| {
            let taken = this.split_off(condition);
            let not_taken = this.take_state();
            let (then_state, then_value) = this.run_side(taken, then)?;
            let (other_state, other_value) = this.run_side(not_taken, otherwise)?;
            this.state = this.join(condition, then_state, other_state);
            Ok(this.merge(condition, &then_value, &other_value))
        })
    }

    pub fn when(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Outcome<()>,
    ) -> Outcome<()> {
        let then = |this: &mut Self| then(this).map(|()| Dynamic::default());
        self.branch(condition, then, |_| Ok(Dynamic::default())).map(drop)
    }

    /// Runs `run` for each variant, on the rows in which it holds.
    pub fn dispatch(
        &mut self,
        variants: &[Variant],
        run: &dyn Fn(&mut Self, &Kind) -> Outcome<Dynamic>,
    ) -> Outcome<Dynamic> {
        match variants {
            [] => Ok(Dynamic::default()),
            [only] => run(self, &only.kind),
            [first, rest @ ..] => self.branch(
                first.when,
                |this| run(this, &first.kind),
                |this| this.dispatch(rest, run),
            ),
        }
    }

    fn run_side(
        &mut self,
        state: State,
        side: impl FnOnce(&mut Self) -> Outcome<Dynamic>,
    ) -> Outcome<(State, Dynamic)> {
        self.state = state;
        let value = if self.state.is_reachable() { side(self)? } else { Dynamic::default() };
        let value = self.refine(&value);
        Ok((self.take_state(), value))
    }

    /// Runs `body`, at whose end the given jumps land.
    pub fn enclose(
        &mut self,
        accepts: Vec<Jump>,
        body: impl FnOnce(&mut Self) -> Outcome<()>,
    ) -> Outcome<()> {
        self.with_target(Target { accepts, result: None, waiting: State::unreachable() }, body)
    }

    /// As `enclose`, giving the value of `body` or the one that the jump brought.
    pub fn enclose_with_result(
        &mut self,
        jump: Jump,
        body: impl FnOnce(&mut Self) -> Outcome<Dynamic>,
    ) -> Outcome<Dynamic> {
        let cell = self.new_cell(Dynamic::default());
        let target =
            Target { accepts: vec![jump], result: Some(cell), waiting: State::unreachable() };
        self.with_target(target, |this| {
            let value = body(this)?;
            this.state.cells.insert(cell, value);
            Ok(())
        })?;
        Ok(self.retire(cell))
    }

    fn with_target(
        &mut self,
        target: Target,
        body: impl FnOnce(&mut Self) -> Outcome<()>,
    ) -> Outcome<()> {
        self.reconverging(|this| {
            this.targets.push(target);
            body(this)?;
            let target = this.targets.pop().expect("pushed above");
            this.rejoin(target.waiting);
            Ok(())
        })
    }

    /// Sends the rows for which `condition` holds to the nearest target of `jump`.
    pub fn jump_if(
        &mut self,
        condition: Value,
        jump: &Jump,
        value: Dynamic,
        at: Position,
    ) -> Outcome<()> {
        let Some(index) = self.targets.iter().rposition(|target| target.accepts.contains(jump))
        else {
            return self
                .refuse(at, "this jump has nowhere to go: put it inside a loop or its label");
        };
        let mut leaving = self.split_off(condition);
        if let Some(cell) = self.targets[index].result {
            leaving.cells.insert(cell, value);
        }
        self.wait_at(index, leaving);
        Ok(())
    }

    pub fn wait_at(&mut self, target: usize, rows: State) {
        let waiting = std::mem::replace(&mut self.targets[target].waiting, State::unreachable());
        self.targets[target].waiting = self.join(rows.active, rows, waiting);
    }

    /// As `fault_if`, but leaves no fault behind where the branches taken show that `holds` does.
    pub fn fault_unless(&mut self, holds: Value, at: Position, message: String) -> Outcome<()> {
        let fails = self.graph.not(holds);
        if self.graph.excludes(self.state.active, fails, &mut self.work) {
            return Ok(());
        }
        self.fault_if(fails, at, message)
    }

    /// Stops the rows for which `condition` holds, where JavaScript would throw.
    pub fn fault_if(&mut self, condition: Value, at: Position, message: String) -> Outcome<()> {
        if condition == Value::FALSE {
            return Ok(());
        }
        let site = self.fault_site(at, message);
        self.jump_if(condition, &Jump::Fault, site.into(), at)
    }

    /// What a jump out of the kernel brings, to be told as this message.
    pub fn fault_site(&mut self, at: Position, message: String) -> Number {
        self.faults.push(*self.diagnostic(at, message));
        Number::integer(self.graph.number(self.faults.len() as f64))
    }
}
