//! Finds the facts of every number in a graph. They hold for the rows that are running; a row that
//! has left a loop may compute anything, and nothing reads it.

use hashbrown::HashMap;

use super::facts::Facts;
use crate::kernel::ir::{Graph, Loop, Op, Slot, Type, Value};

/// After this many passes over the graph, nothing is assumed of what loops carry.
const MAX_PASSES: usize = 24;

pub fn analyze(graph: &Graph, live: &[bool]) -> Vec<Facts> {
    let mut carried = HashMap::new();
    for _ in 0..MAX_PASSES {
        let facts = pass(graph, live, |slot, first| {
            carried.get(&slot).map_or(first, |&known| first.union(known))
        });
        let mut settled = true;
        for value in
            graph.values().filter(|&value| live[value.index()] && graph[value].ty == Type::F64)
        {
            if let Op::Carried(id, slot) = graph[value].op {
                let next = next_round(graph, &graph[id], graph[id].slots[slot], &facts);
                if let Some(wider) = facts[value.index()].widen(next) {
                    carried.insert(value, wider);
                    settled = false;
                }
            }
        }
        if settled {
            return facts;
        }
    }
    pass(graph, live, |_, _| Facts::ANY)
}

/// `carried` gives the facts of a slot from those of its first value.
fn pass(graph: &Graph, live: &[bool], carried: impl Fn(Value, Facts) -> Facts) -> Vec<Facts> {
    let mut facts: Vec<Facts> = Vec::with_capacity(graph.len());
    for value in graph.values() {
        let node = &graph[value];
        let args: Vec<Facts> = node.args().iter().map(|arg| facts[arg.index()]).collect();
        facts.push(match node.op {
            _ if node.ty == Type::Bool || !live[value.index()] => Facts::ANY,
            Op::Select => args[1].union(args[2]),
            Op::Carried(id, slot) => carried(value, facts[graph[id].slots[slot].first.index()]),
            Op::Result(id, slot) => facts[graph[id].slots[slot].current.index()],
            op => Facts::of(op, &args),
        });
    }
    facts
}

/// The facts of what a slot holds in the next round. A counter has passed the loop's test by then,
/// which is what keeps `i` of `for (let i = 0; i < n; i++)` in 32 bits.
fn next_round(graph: &Graph, body: &Loop, slot: Slot, facts: &[Facts]) -> Facts {
    let next = &graph[slot.next];
    if !matches!(next.op, Op::Add | Op::Sub) || next.args()[0] != slot.current {
        return facts[slot.next.index()];
    }
    let mut counter = facts[slot.current.index()];
    for (test, holds) in graph.consequences(body.test) {
        let (true, Op::Lt | Op::Le, &[smaller, larger]) =
            (holds, graph[test].op, graph[test].args())
        else {
            continue;
        };
        let (below, above) = (facts[smaller.index()], facts[larger.index()]);
        let strict_integers =
            graph[test].op == Op::Lt && below.is_safe_integer() && above.is_safe_integer();
        let gap = f64::from(strict_integers);
        if smaller == slot.current {
            counter.high = counter.high.min(above.high - gap).max(counter.low);
        } else if larger == slot.current {
            counter.low = counter.low.max(below.low + gap).min(counter.high);
        }
    }
    Facts::of(next.op, &[counter, facts[next.args()[1].index()]])
}
