//! Puts a graph's live nodes in the order in which an emitter of any width computes them.
//!
//! What is the same for every row is computed once. Any other node goes into the innermost region
//! that holds all its uses, but no deeper into loops than its arguments require. A region that one
//! side of a select needs becomes a guard, if it costs enough to be worth a branch.

use hashbrown::{HashMap, HashSet};

use super::ir::{Column, Graph, LoopId, Op, Program, Slot, Value};

/// Bounds the walk to a common region, as selects may be chained by the thousand.
const MAX_REGION_DEPTH: usize = 24;
/// The rounds that a loop is guessed to make.
const ASSUMED_ROUNDS: u32 = 8;

pub struct Plan<'a> {
    pub program: &'a Program,
    /// Constants, and what depends only on them, the pass and which parameters are present.
    pub uniforms: Vec<Value>,
    /// Followed by the program's stores.
    pub actions: Vec<Action>,
}

pub enum Action {
    Compute(Value),
    /// May be skipped unless `condition` is `wanted` in some row. Nothing then reads `outputs`
    /// to any effect, so they may be given any value.
    Guard {
        condition: Value,
        wanted: bool,
        actions: Vec<Action>,
        outputs: Vec<Value>,
    },
    /// Runs `body`; then, while `repeat` holds in some row, `advance` and `body` again.
    Loop {
        slots: Vec<Slot>,
        body: Vec<Action>,
        repeat: Value,
        advance: Vec<Action>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Entry {
    When(Value, bool),
    Loop(LoopId),
}

#[derive(Default)]
struct Region {
    parent: usize,
    depth: usize,
    innermost_loop: Option<LoopId>,
    /// Those yet to be ordered, last first.
    nodes: Vec<Value>,
}

struct Planner<'a> {
    graph: &'a Graph,
    live: Vec<bool>,
    regions: Vec<Region>,
    children: HashMap<(usize, Entry), usize>,
    /// The innermost region around the uses of each node seen so far.
    needed_in: Vec<Option<usize>>,
    worth_a_branch: u32,
}

impl<'a> Plan<'a> {
    /// Work that costs less than `worth_a_branch` is done whether or not a row needs it.
    pub fn new(program: &'a Program, worth_a_branch: u32) -> Self {
        let graph = &program.graph;
        let mut planner = Planner {
            graph,
            live: program.liveness(),
            regions: vec![Region::default()],
            children: HashMap::new(),
            needed_in: vec![None; graph.len()],
            worth_a_branch,
        };
        program.roots().for_each(|root| planner.need(root, 0));
        let uniforms = planner.place();
        let mut actions = planner.order(0, None);
        find_outputs(graph, &mut actions, &mut program.roots().collect());
        Self { program, uniforms, actions }
    }

    /// Of one row, in simple operations.
    pub fn cost(&self) -> u32 {
        cost(&self.program.graph, &self.actions).saturating_add(self.program.stores.len() as u32)
    }

    /// Those that are read or written, each once.
    pub fn columns(&self) -> Vec<Column> {
        let mut columns: Vec<Column> =
            self.program.stores.iter().map(|&(column, _)| column).collect();
        for op in self.program.live_ops() {
            if let Op::Load(column) | Op::Element(column, _) | Op::SetElement(column, _) = op
                && !columns.contains(&column)
            {
                columns.push(column);
            }
        }
        columns
    }

    /// The most numbers that it hands to its session at once, for one row.
    pub fn widest_call(&self) -> usize {
        let nodes = self.operations().into_iter().map(|value| &self.program.graph[value]);
        let calls = nodes.filter(|node| matches!(node.op, Op::Ask(_) | Op::Tell(_)));
        calls.map(|node| node.args().len() - 1).max().unwrap_or(0)
    }

    /// The nodes that are computed for each row, arguments first.
    pub fn operations(&self) -> Vec<Value> {
        let mut defined = Vec::new();
        collect_definitions(&self.actions, &mut defined, true);
        defined
    }
}

/// What a node's value changes with.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Variation {
    Uniform,
    Row,
    Round(LoopId),
}

impl Variation {
    fn inside(innermost_loop: Option<LoopId>) -> Self {
        innermost_loop.map_or(Self::Row, Self::Round)
    }
}

fn variations(graph: &Graph) -> Vec<Variation> {
    let mut variations: Vec<Variation> = Vec::with_capacity(graph.len());
    for value in graph.values() {
        let of_args = graph[value].args().iter().map(|arg| variations[arg.index()]);
        variations.push(match graph[value].op {
            Op::Load(_) | Op::Lane => Variation::Row,
            Op::Carried(id, _) => Variation::Round(id),
            Op::Loop(id) => Variation::inside(graph[id].parent),
            op if op.is_masked() || matches!(op, Op::PeekRank(..)) => {
                of_args.fold(Variation::Row, Variation::max)
            }
            _ => of_args.max().unwrap_or(Variation::Uniform),
        });
    }
    variations
}

/// The condition under which a node needs its argument at `position`.
fn entry_for(op: Op, args: &[Value], position: usize) -> Option<Entry> {
    match (op, position) {
        (Op::Select | Op::And, 1) => Some(Entry::When(args[0], true)),
        (Op::Select, 2) | (Op::Or, 1) => Some(Entry::When(args[0], false)),
        (Op::Ask(_) | Op::Tell(_) | Op::SetElement(..), 1..) => Some(Entry::When(args[0], true)),
        _ => None,
    }
}

impl Planner<'_> {
    fn child(&mut self, parent: usize, entry: Entry) -> usize {
        let Region { depth, innermost_loop, .. } = self.regions[parent];
        let innermost_loop = match entry {
            Entry::Loop(id) => Some(id),
            Entry::When(..) if depth >= MAX_REGION_DEPTH => return parent,
            Entry::When(..) => innermost_loop,
        };
        *self.children.entry((parent, entry)).or_insert_with(|| {
            self.regions.push(Region {
                parent,
                depth: depth + 1,
                innermost_loop,
                nodes: Vec::new(),
            });
            self.regions.len() - 1
        })
    }

    fn need(&mut self, value: Value, mut region: usize) {
        let mut other = self.needed_in[value.index()].unwrap_or(region);
        while region != other {
            if self.regions[region].depth < self.regions[other].depth {
                std::mem::swap(&mut region, &mut other);
            }
            region = self.regions[region].parent;
        }
        self.needed_in[value.index()] = Some(region);
    }

    fn live_slots(&self, id: LoopId) -> Vec<Slot> {
        self.graph[id]
            .slots
            .iter()
            .copied()
            .filter(|slot| self.live[slot.current.index()])
            .collect()
    }

    /// Gives each node its region, uses before definitions, and returns the uniforms.
    fn place(&mut self) -> Vec<Value> {
        let graph = self.graph;
        let variations = variations(graph);
        let is_uniform = |value: &Value| variations[value.index()] == Variation::Uniform;
        for value in graph.values().rev().filter(|value| !is_uniform(value)) {
            let Some(mut region) = self.needed_in[value.index()] else {
                continue;
            };
            while Variation::inside(self.regions[region].innermost_loop)
                != variations[value.index()]
            {
                assert_ne!(region, 0, "a value is used outside its loop");
                region = self.regions[region].parent;
            }
            let (op, args) = (graph[value].op, graph[value].args());
            for (position, &arg) in args.iter().enumerate() {
                let inner =
                    entry_for(op, args, position).map_or(region, |entry| self.child(region, entry));
                self.need(arg, inner);
            }
            if let Op::Loop(id) = op {
                self.need_loop(id, region);
            }
            // A loop defines these itself.
            if !matches!(op, Op::Carried(..) | Op::Result(..)) {
                self.regions[region].nodes.push(value);
            }
        }
        graph.values().filter(|value| is_uniform(value) && self.live[value.index()]).collect()
    }

    fn loop_regions(&mut self, id: LoopId, region: usize) -> (usize, usize) {
        let body = self.child(region, Entry::Loop(id));
        (body, self.child(body, Entry::When(self.graph[id].repeat, true)))
    }

    fn need_loop(&mut self, id: LoopId, region: usize) {
        let (body, advance) = self.loop_regions(id, region);
        self.need(self.graph[id].repeat, body);
        for &effect in &self.graph[id].effects {
            self.need(effect, body);
        }
        for slot in self.live_slots(id) {
            self.need(slot.first, region);
            self.need(slot.next, if slot.result.is_some() { body } else { advance });
        }
    }

    /// Takes a region's nodes that come before `user`, or all that are left.
    fn order(&mut self, region: usize, user: Option<Value>) -> Vec<Action> {
        let graph = self.graph;
        let mut actions = Vec::new();
        while let Some(value) =
            self.regions[region].nodes.pop_if(|value| user.is_none_or(|user| *value < user))
        {
            let (op, args) = (graph[value].op, graph[value].args());
            if let Op::Loop(id) = op {
                let (body, advance) = self.loop_regions(id, region);
                let (body, advance) = (self.order(body, None), self.order(advance, None));
                actions.push(Action::Loop {
                    slots: self.live_slots(id),
                    body,
                    repeat: graph[id].repeat,
                    advance,
                });
                continue;
            }
            for entry in (0..args.len()).filter_map(|position| entry_for(op, args, position)) {
                let (Some(&child), Entry::When(condition, wanted)) =
                    (self.children.get(&(region, entry)), entry)
                else {
                    continue;
                };
                let guarded = self.order(child, Some(value));
                if cost(graph, &guarded) >= self.worth_a_branch {
                    actions.push(Action::Guard {
                        condition,
                        wanted,
                        actions: guarded,
                        outputs: Vec::new(),
                    });
                } else {
                    actions.extend(guarded);
                }
            }
            actions.push(Action::Compute(value));
        }
        actions
    }
}

/// Whether it is an approximate function's way out.
fn is_rare(graph: &Graph, guarded: &[Action]) -> bool {
    matches!(guarded.last(), Some(Action::Compute(it)) if matches!(graph[*it].op, Op::CallIf(_)))
}

fn cost(graph: &Graph, actions: &[Action]) -> u32 {
    let costs = actions.iter().map(|action| match action {
        Action::Compute(value) => graph[*value].op.cost(),
        Action::Guard { actions, .. } if is_rare(graph, actions) => 1,
        Action::Guard { actions, .. } => cost(graph, actions),
        Action::Loop { body, advance, .. } => {
            cost(graph, body).saturating_add(cost(graph, advance)).saturating_mul(ASSUMED_ROUNDS)
        }
    });
    costs.fold(0, u32::saturating_add)
}

fn collect_definitions(actions: &[Action], defined: &mut Vec<Value>, inside_loops: bool) {
    for action in actions {
        match action {
            Action::Compute(value) => defined.push(*value),
            Action::Guard { actions, .. } => collect_definitions(actions, defined, inside_loops),
            Action::Loop { slots, body, advance, .. } => {
                defined.extend(slots.iter().filter_map(|slot| slot.result));
                if inside_loops {
                    collect_definitions(body, defined, true);
                    collect_definitions(advance, defined, true);
                }
            }
        }
    }
}

/// Walks backwards, so that `used` holds what later actions read.
fn find_outputs(graph: &Graph, actions: &mut [Action], used: &mut HashSet<Value>) {
    for action in actions.iter_mut().rev() {
        match action {
            Action::Compute(value) => used.extend(graph[*value].args()),
            Action::Guard { condition, actions, outputs, .. } => {
                collect_definitions(actions, outputs, false);
                outputs.retain(|value| used.contains(value));
                find_outputs(graph, actions, used);
                used.insert(*condition);
            }
            Action::Loop { slots, body, repeat, advance } => {
                used.extend(slots.iter().flat_map(|slot| [slot.first, slot.next]).chain([*repeat]));
                find_outputs(graph, advance, used);
                find_outputs(graph, body, used);
            }
        }
    }
}
