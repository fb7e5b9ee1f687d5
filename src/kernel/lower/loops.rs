//! Loops. Which variables a round changes, and to what types, is found by lowering it: the body is
//! lowered again, with those variables carried, until a round teaches nothing new.

use std::collections::BTreeMap;
use std::mem;

use super::Lowering;
use super::dynamic::{Dynamic, Kind, Location, Number, Variant};
use super::flow::{Jump, State};
use super::scope::Cell;
use crate::kernel::diagnostic::{Outcome, Position};
use crate::kernel::ir::{LoopId, Op, Value};
use crate::kernel::syntax::{Expr, Loop};

/// For each carried variable, a value with every variant that it may have.
type Shapes = BTreeMap<Cell, Dynamic>;

/// One lowering of a loop's body.
struct Round {
    id: LoopId,
    /// The slot of the rows that are still in the loop.
    running: Value,
    test: Value,
    start: State,
    end: State,
    /// The rows that left, by target.
    exits: Vec<(usize, State)>,
}

/// Lowers one round, and gives the test that every row which goes round again has passed.
type Body<'b, L> = &'b dyn Fn(&mut L) -> Outcome<Value>;

impl Lowering<'_> {
    pub fn loop_round(&mut self, source: &Loop, at: Position) -> Outcome<Value> {
        let test = self.passes(source.test_before.as_ref())?;
        self.begin_round(test, at)?;
        self.enclose(Jump::continues(&source.labels), |this| this.block(&source.body))?;
        if let Some(update) = source.update.as_ref().filter(|_| self.state.is_reachable()) {
            self.expression(update)?;
        }
        let goes_on = self.passes(source.test_after.as_ref())?;
        self.leave_unless(goes_on, at)?;
        Ok(test)
    }

    /// Runs `body` for each index below `length`. All lanes have the same one, even those that have left.
    pub fn count_to(
        &mut self,
        length: Value,
        at: Position,
        body: &dyn Fn(&mut Self, Value) -> Outcome<()>,
    ) -> Outcome<()> {
        let counter = self.new_counter();
        self.repeat(at, &|this| {
            let index = this.counter(counter);
            let test = this.graph.apply(Op::Lt, &[index, length]);
            this.begin_round(test, at)?;
            if this.state.is_reachable() {
                body(this, index)?;
                this.advance(counter);
            }
            Ok(test)
        })?;
        self.retire(counter);
        Ok(())
    }

    /// `body` must call `begin_round`.
    pub fn repeat(&mut self, at: Position, body: Body<Self>) -> Outcome<()> {
        if !self.state.is_reachable() {
            return Ok(());
        }
        self.within_budget(at, |this| this.lower_until_settled(at, body))
    }

    fn lower_until_settled(&mut self, at: Position, body: Body<Self>) -> Outcome<()> {
        self.enclose(vec![Jump::Break(None)], |this| {
            let entry = this.take_state();
            let (first_closure, first_site) = (this.closures.len(), this.links.requests.len());
            let kept_nodes = this.graph.len() - this.discarded;
            let kept_loops = this.loops.sites.len();
            let mut shapes = Shapes::new();
            loop {
                this.discarded = this.graph.len() - kept_nodes;
                this.loops.sites.truncate(kept_loops);
                this.count_work(at)?;
                let round = this.round(body, &entry, &shapes)?;
                let states = round.exits.iter().map(|(_, exit)| exit).chain([&round.end]);
                let is_new = |kind: &Kind| matches!(kind, Kind::Closure(id) if id.0 >= first_closure);
                let is_overwritten = |kind: &Kind| matches!(kind, Kind::Location(Location::Found(site), _) if *site >= first_site);
                for (_, value) in states.flat_map(|state| changes(&entry, state)) {
                    if value.contains(is_new) {
                        return this.refuse(at, "a function made in this loop outlives its round: declare it before the loop, or with `const` inside it");
                    }
                    if value.contains(is_overwritten) {
                        return this.refuse(at, "the result of a `within` in this loop outlives its round: keep the entities that are wanted instead");
                    }
                }
                if !this.widen(&mut shapes, &entry, &round) {
                    if round.exits.is_empty() {
                        return this.refuse(at, "this loop never ends: give it a condition or a `break`");
                    }
                    this.close(&entry, &shapes, &round);
                    this.loops.sites.push((round.id, at));
                    return Ok(());
                }
            }
        })
    }

    fn round(&mut self, body: Body<Self>, entry: &State, shapes: &Shapes) -> Outcome<Round> {
        let parent = self.innermost_loop;
        let id = self.graph.open_loop(parent);
        let running = self.graph.carry(id, Value::TRUE);
        let mut start =
            State { active: self.graph.and(entry.active, running), cells: entry.cells.clone() };
        for (&cell, shape) in shapes {
            let carried = self.map_parts(shape, &entry.get(cell), &mut |this, _, first| {
                this.graph.carry(id, first)
            });
            start.cells.insert(cell, carried);
        }

        let outside = self.swap_waiting(Vec::new());
        self.state = start.clone();
        self.innermost_loop = Some(id);
        let test = body(self)?;
        self.spend(1.0);
        self.innermost_loop = parent;
        let exits = self.swap_waiting(outside);
        Ok(Round { id, running, test, start, end: self.take_state(), exits })
    }

    fn passes(&mut self, test: Option<&Expr>) -> Outcome<Value> {
        let test = test.filter(|_| self.state.is_reachable());
        test.map_or(Ok(Value::TRUE), |test| self.condition(test))
    }

    pub fn leave_unless(&mut self, holds: Value, at: Position) -> Outcome<()> {
        let fails = self.graph.not(holds);
        self.jump_if(fails, &Jump::Break(None), Dynamic::default(), at)
    }

    /// Replaces the rows that wait at the targets, and gives those that did.
    fn swap_waiting(&mut self, replacements: Vec<(usize, State)>) -> Vec<(usize, State)> {
        let taken = self
            .targets
            .iter_mut()
            .map(|target| mem::replace(&mut target.waiting, State::unreachable()));
        let taken = taken.enumerate().filter(|(_, rows)| rows.is_reachable()).collect();
        for (target, rows) in replacements {
            self.targets[target].waiting = rows;
        }
        taken
    }

    /// Makes room in `shapes` for what the round left in each variable; false if there was room.
    fn widen(&mut self, shapes: &mut Shapes, entry: &State, round: &Round) -> bool {
        let mut widened = false;
        for (cell, value) in changes(entry, &round.end) {
            let shape = self.merge(round.running, &round.start.get(cell), value);
            if !shapes.get(&cell).is_some_and(|known| same_shape(known, &shape)) {
                shapes.insert(cell, shape);
                widened = true;
            }
        }
        widened
    }

    fn close(&mut self, entry: &State, shapes: &Shapes, round: &Round) {
        let id = round.id;
        self.graph.set_next(round.running, round.end.active);
        for &cell in shapes.keys() {
            self.map_parts(
                &round.start.get(cell),
                &round.end.get(cell),
                &mut |this, current, next| {
                    this.graph.set_next(current, next);
                    current
                },
            );
        }

        let mut kept = Vec::new();
        for (target, exit) in &round.exits {
            let left =
                self.keep(id, exit.active, if self.one_row { exit.active } else { Value::TRUE });
            let mut cells = Vec::new();
            for (cell, value) in changes(entry, exit) {
                cells.push((
                    cell,
                    self.map_parts(value, value, &mut |this, part, _| {
                        this.keep(id, exit.active, part)
                    }),
                ));
            }
            kept.push((*target, left, cells));
        }
        self.graph.close_loop(id, round.end.active, round.test);

        for (target, left, cells) in kept {
            let mut rows = entry.clone();
            if round.exits.len() > 1 {
                let left = self.graph.result(left);
                rows.active = self.graph.and(entry.active, left);
            }
            for (cell, slots) in cells {
                let value =
                    self.map_parts(&slots, &slots, &mut |this, slot, _| this.graph.result(slot));
                rows.cells.insert(cell, value);
            }
            self.wait_at(target, rows);
        }
    }

    /// A slot that takes `value` in the round in which a row is `leaving`, and then holds it.
    fn keep(&mut self, id: LoopId, leaving: Value, value: Value) -> Value {
        let nothing = self.graph.constant(self.graph[value].ty, 0.0);
        let slot = self.graph.carry(id, nothing);
        // A row on its own ends the loop by leaving, so there are no later rounds to hold it through.
        let next = if self.one_row { value } else { self.graph.select(leaving, value, slot) };
        self.graph.set_next(slot, next);
        slot
    }

    /// Rebuilds `shape` with each of its nodes replaced. `replace` is given that node and the one
    /// in the same place of `value`, which may lack some of the shape's variants.
    fn map_parts(
        &mut self,
        shape: &Dynamic,
        value: &Dynamic,
        replace: &mut impl FnMut(&mut Self, Value, Value) -> Value,
    ) -> Dynamic {
        let mut variants = Vec::new();
        for variant in shape.variants() {
            let own = value.variant_like(&variant.kind);
            let when = match shape.variants() {
                [_] => Value::TRUE,
                _ => replace(self, variant.when, own.map_or(Value::FALSE, |own| own.when)),
            };
            let kind = match (&variant.kind, own.map(|own| &own.kind)) {
                (Kind::Bool(part), Some(Kind::Bool(own))) => Kind::Bool(replace(self, *part, *own)),
                (Kind::Bool(part), _) => Kind::Bool(replace(self, *part, Value::FALSE)),
                (Kind::Number(part), own) => {
                    let own = match own {
                        Some(Kind::Number(own)) => own.value,
                        _ => self.graph.number(0.0),
                    };
                    Kind::Number(Number { value: replace(self, part.value, own), ..*part })
                }
                (Kind::Location(location, part), own) => {
                    let own = match own {
                        Some(Kind::Location(_, own)) => *own,
                        _ => self.graph.number(0.0),
                    };
                    Kind::Location(*location, replace(self, *part, own))
                }
                (Kind::Literal(literal), own) => {
                    let values = literal.values.iter().enumerate().map(|(index, part)| match own {
                        Some(Kind::Literal(own)) => {
                            self.map_parts(part, &own.values[index], replace)
                        }
                        _ => self.map_parts(part, &Dynamic::default(), replace),
                    });
                    literal.with_values(values.collect())
                }
                (other, _) => other.clone(),
            };
            variants.push(Variant { when, kind });
        }
        Dynamic::new(variants)
    }
}

/// The variables from before the loop that have another value in `later`.
fn changes<'a>(entry: &'a State, later: &'a State) -> impl Iterator<Item = (Cell, &'a Dynamic)> {
    let changed = later.cells.iter().filter(|(cell, value)| {
        later.is_reachable() && entry.cells.get(cell).is_some_and(|before| before != *value)
    });
    changed.map(|(&cell, value)| (cell, value))
}

fn same_shape(a: &Dynamic, b: &Dynamic) -> bool {
    let same_variant = |a: &Variant| match (&a.kind, b.variant_like(&a.kind).map(|b| &b.kind)) {
        (Kind::Number(a), Some(Kind::Number(b))) => a.integer == b.integer,
        (Kind::Literal(a), Some(Kind::Literal(b))) => {
            a.values.iter().zip(&b.values).all(|(a, b)| same_shape(a, b))
        }
        (_, other) => other.is_some(),
    };
    a.variants().len() == b.variants().len() && a.variants().iter().all(same_variant)
}
