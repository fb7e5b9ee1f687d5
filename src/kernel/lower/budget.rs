//! Counts a row's rounds of the loops that may not end in time. The count is one more variable of
//! the row, so it is the same on every back end, whichever rows share a vector or a thread.

use hashbrown::HashSet;

use super::Lowering;
use super::dynamic::Number;
use super::flow::Jump;
use super::scope::Cell;
use crate::kernel::diagnostic::{Outcome, Position};
use crate::kernel::ir::{Op, Value};
use crate::kernel::limits::{MAX_ROUNDS, ROUNDS_OF_A_CALL};

pub struct Budget<'a> {
    counted: &'a HashSet<Position>,
    spent: Cell,
    /// Inside a counted loop, the fault site of the outermost. An inner one may be blameless.
    site: Option<Number>,
}

impl<'a> Budget<'a> {
    pub fn new(counted: &'a HashSet<Position>, spent: Cell) -> Self {
        Self { counted, spent, site: None }
    }
}

impl Lowering<'_> {
    /// Lowers the loop at `at`, and then faults the rows that left it for lack of rounds.
    pub fn within_budget(
        &mut self,
        at: Position,
        lower: impl FnOnce(&mut Self) -> Outcome<()>,
    ) -> Outcome<()> {
        let outer = self.budget.site;
        if outer.is_none() && self.budget.counted.contains(&at) {
            let message = format!(
                "this loop, with those inside and before it, passed the {MAX_ROUNDS} rounds that one entity may make: look for a value that keeps it from ending"
            );
            self.budget.site = Some(self.fault_site(at, message));
        }
        lower(self)?;
        self.fault_if_overspent(at)?;
        self.budget.site = outer;
        Ok(())
    }

    /// Lets the rows that pass `test`, and have rounds left, into the body of a loop.
    pub fn begin_round(&mut self, test: Value, at: Position) -> Outcome<()> {
        // Leaving with those that fail the test is cheaper than an exit of its own. But a loop
        // without a test has no such exit, and what follows it may count on that.
        if test == Value::TRUE {
            return self.fault_if_overspent(at);
        }
        let overspent = self.is_overspent();
        let has_rounds = self.graph.not(overspent);
        let enters = self.graph.and(test, has_rounds);
        self.leave_unless(enters, at)
    }

    pub fn spend(&mut self, rounds: f64) {
        if self.budget.site.is_some() && self.state.is_reachable() {
            let spent = self.counter(self.budget.spent);
            let sum = self.graph.apply_constant(Op::Add, spent, rounds);
            // It never wraps, but this tells narrowing that 32 bits hold it.
            let word = self.graph.apply_constant(Op::BitOr, sum, 0.0);
            self.set_counter(self.budget.spent, word);
        }
    }

    pub fn spend_on_call(&mut self) {
        self.spend(ROUNDS_OF_A_CALL);
    }

    fn is_overspent(&mut self) -> Value {
        if self.budget.site.is_none() {
            return Value::FALSE;
        }
        let (most, spent) = (self.graph.number(MAX_ROUNDS), self.counter(self.budget.spent));
        self.graph.apply(Op::Lt, &[most, spent])
    }

    fn fault_if_overspent(&mut self, at: Position) -> Outcome<()> {
        let Some(site) = self.budget.site else { return Ok(()) };
        let overspent = self.is_overspent();
        self.jump_if(overspent, &Jump::Fault, site.into(), at)
    }
}
