//! Finds the loops that need a count of their rounds: all but those that provably end in time.
//!
//! A row counts its own rounds. The count is one more variable in the graph, so no emitter knows of
//! it, and no result depends on which rows share a vector or a thread. Loops that provably end in
//! time have none. Machine code cannot be interrupted, so a kernel with long loops takes 64 rows at
//! a time, and between them looks whether its runtime is ending.

use hashbrown::{HashMap, HashSet};

use super::diagnostic::Position;
use super::ir::{Graph, Loop, LoopId, Op, Slot, Value};
use super::limits::MAX_ROUNDS;
use super::narrow::{Facts, analyze};

/// The results that a search is taken to have: a loop over them is free, but not one inside another.
const ASSUMED_RESULTS: f64 = 4096.0;
/// A row that makes no more rounds than this is over in microseconds.
const FEW_ROUNDS: f64 = 256.0;
/// An increment that is this much smaller than its counter still moves it by nearly all of its size.
const LEAST_RELATIVE_INCREMENT: f64 = 1.0 / (1u64 << 40) as f64;

/// What lowering knows of a graph's loops.
#[derive(Default)]
pub struct Loops {
    /// Inner ones come before the loop around them. Inlining may make many of one position.
    pub sites: Vec<(LoopId, Position)>,
    /// The values that say how many results a search has.
    pub result_counts: HashSet<Value>,
}

#[derive(Default)]
pub struct Verdict {
    pub counted: HashSet<Position>,
    /// Whether a row may make more than a few rounds.
    pub may_run_long: bool,
}

pub fn judge(graph: &Graph, loops: &Loops) -> Verdict {
    let mut verdict = Verdict::default();
    if loops.sites.is_empty() {
        return verdict;
    }
    // A loop that nothing depends on is judged too, since its fault would be a result.
    let deciders = loops.sites.iter().flat_map(|&(id, _)| [graph[id].repeat, graph[id].test]);
    let live = graph.needed_by(deciders.collect());
    let bounds = Bounds { graph, facts: analyze(graph, &live), live, loops };
    let mut uncounted_inside: HashMap<Option<LoopId>, f64> = HashMap::new();
    for &(id, at) in &loops.sites {
        let inner = uncounted_inside.get(&Some(id)).unwrap_or(&0.0);
        let rounds = bounds.of_loop(&graph[id]) * (1.0 + inner);
        verdict.may_run_long |= rounds > FEW_ROUNDS;
        if rounds <= MAX_ROUNDS {
            *uncounted_inside.entry(graph[id].parent).or_default() += rounds;
        } else {
            verdict.counted.insert(at);
        }
    }
    verdict
}

struct Bounds<'a> {
    graph: &'a Graph,
    live: Vec<bool>,
    facts: Vec<Facts>,
    loops: &'a Loops,
}

impl Bounds<'_> {
    /// The most rounds that it makes each time it is entered, which may be infinite.
    fn of_loop(&self, body: &Loop) -> f64 {
        if body.repeat == Value::FALSE {
            return 1.0;
        }
        let conditions = [body.repeat, body.test].map(|it| self.graph.consequences(it));
        let mut least = f64::INFINITY;
        for (smaller, larger) in conditions.into_iter().flatten().filter_map(|it| self.order(it)) {
            for slot in body.slots.iter().filter(|slot| self.live[slot.current.index()]) {
                if [slot.current, slot.next].contains(&smaller) {
                    least = least.min(self.of_counter(slot, larger, true));
                } else if [slot.current, slot.next].contains(&larger) {
                    least = least.min(self.of_counter(slot, smaller, false));
                }
            }
        }
        least
    }

    /// Two numbers of which the first is at most the second, if the condition says so.
    fn order(&self, (condition, holds): (Value, bool)) -> Option<(Value, Value)> {
        let node = &self.graph[condition];
        let (Op::Lt | Op::Le, &[left, right]) = (node.op, node.args()) else { return None };
        let may_be_nan = [left, right].iter().any(|it| self.facts[it.index()].nan);
        if holds { Some((left, right)) } else { (!may_be_nan).then_some((right, left)) }
    }

    /// The rounds until a counter that `rises`, or else falls, has passed `limit`.
    fn of_counter(&self, slot: &Slot, limit: Value, rises: bool) -> f64 {
        let next = &self.graph[slot.next];
        let increment = match (next.op, next.args()) {
            (Op::Add | Op::Sub, &[counter, increment]) if counter == slot.current => increment,
            _ => return f64::INFINITY,
        };
        // Mirrored, a counter that falls is one that rises.
        let range = |value: Value, upright: bool| {
            let Facts { low, high, .. } = self.facts[value.index()];
            if upright { (low, high) } else { (-high, -low) }
        };
        let (start, _) = range(slot.first, rises);
        let (increment, _) = range(increment, rises == (next.op == Op::Add));
        let is_result_count = rises && self.loops.result_counts.contains(&limit);
        let end = if is_result_count { ASSUMED_RESULTS } else { range(limit, rises).1 };
        if increment > start.abs().max(end.abs()) * LEAST_RELATIVE_INCREMENT {
            ((end - start) / increment).max(0.0) + 1.0
        } else {
            f64::INFINITY
        }
    }
}
