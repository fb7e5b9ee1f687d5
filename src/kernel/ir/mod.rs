//! A kernel as a graph of operations on one row.
//!
//! There are no branches: both sides are computed and a `Select` picks one, so the graph means the
//! same for one row as for a vector of any width. No operation traps, whatever it is given. Fields
//! are read as they were when the row began and stored when it ends. What cannot wait
//! for that is an *effect*: a node that is masked by the rows that are running, is never dropped,
//! and keeps its order among the other effects.
//!
//! Lowering makes a graph whose numbers are all `F64`; narrowing makes one in machine types.

mod logic;
mod op;
mod simplify;

use std::ops::Index;

use hashbrown::HashMap;

pub use op::{Column, Op, Type};

/// A node of a graph. Its arguments all have smaller numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);

impl Value {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A loop has a larger number than those around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoopId(usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    args: Box<[Value]>,
}

impl Node {
    pub fn args(&self) -> &[Value] {
        &self.args
    }
}

/// Goes round at least once, and again while `repeat` holds for any row. A row that has left keeps
/// computing, so whatever it takes out of the loop is put aside in a slot at the time.
#[derive(Clone, Debug)]
pub struct Loop {
    pub parent: Option<LoopId>,
    pub slots: Vec<Slot>,
    pub repeat: Value,
    /// Holds for every row that repeats. It bounds counters, and is not computed for its own sake.
    pub test: Value,
    /// Those of one round. An inner loop that has any is one itself.
    pub effects: Vec<Value>,
}

/// A value that is carried from one round of a loop to the next.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// The `Carried` node that reads it.
    pub current: Value,
    pub first: Value,
    pub next: Value,
    /// The `Result` node that gives `next` of the last round.
    pub result: Option<Value>,
}

pub struct Graph {
    nodes: Vec<Node>,
    known: HashMap<Node, Value>,
    loops: Vec<Loop>,
    /// Those outside every loop.
    effects: Vec<Value>,
}

pub struct Program {
    pub graph: Graph,
    pub stores: Vec<(Column, Value)>,
    /// The number, from 1, of the place where the row faulted; 0 if it did not.
    pub fault: Option<Value>,
}

impl Graph {
    pub fn new() -> Self {
        let mut graph = Self {
            nodes: Vec::new(),
            known: HashMap::new(),
            loops: Vec::new(),
            effects: Vec::new(),
        };
        graph.constant(Type::Bool, 0.0);
        graph.constant(Type::Bool, 1.0);
        graph
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + use<> {
        (0..self.nodes.len() as u32).map(Value)
    }

    /// The node, or a simpler or earlier one with the same value.
    pub fn add(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if let Some(simpler) = self.simplify(op, ty, args) {
            return simpler;
        }
        *self.known.entry(Node { op, ty, args: args.into() }).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            Value(self.nodes.len() as u32 - 1)
        })
    }

    /// Adds an operation whose type follows from its arguments.
    pub fn apply(&mut self, op: Op, args: &[Value]) -> Value {
        let ty = match op {
            Op::Eq | Op::Lt | Op::Le | Op::Truthy => Type::Bool,
            Op::Select => self[args[1]].ty,
            _ => self[args[0]].ty,
        };
        self.add(op, ty, args)
    }

    /// `value` must be one that `ty` can hold.
    pub fn constant(&mut self, ty: Type, value: f64) -> Value {
        self.add(Op::Const(value.to_bits()), ty, &[])
    }

    pub fn number(&mut self, value: f64) -> Value {
        self.constant(Type::F64, value)
    }

    /// Applies a binary operation to `left` and a constant of its type.
    pub fn apply_constant(&mut self, op: Op, left: Value, right: f64) -> Value {
        let right = self.constant(self[left].ty, right);
        self.apply(op, &[left, right])
    }

    pub fn as_constant(&self, value: Value) -> Option<f64> {
        match self[value].op {
            Op::Const(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.apply(Op::Not, &[value])
    }

    pub fn and(&mut self, left: Value, right: Value) -> Value {
        self.apply(Op::And, &[left, right])
    }

    pub fn or(&mut self, left: Value, right: Value) -> Value {
        self.apply(Op::Or, &[left, right])
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.apply(Op::Select, &[condition, then, otherwise])
    }

    pub fn open_loop(&mut self, parent: Option<LoopId>) -> LoopId {
        self.loops.push(Loop {
            parent,
            slots: Vec::new(),
            repeat: Value::FALSE,
            test: Value::TRUE,
            effects: Vec::new(),
        });
        LoopId(self.loops.len() - 1)
    }

    /// Adds a slot to a loop, and gives the node that reads it.
    pub fn carry(&mut self, id: LoopId, first: Value) -> Value {
        let current = self.add(Op::Carried(id, self[id].slots.len()), self[first].ty, &[]);
        self.loops[id.0].slots.push(Slot { current, first, next: current, result: None });
        current
    }

    fn slot_mut(&mut self, current: Value) -> &mut Slot {
        let Op::Carried(id, slot) = self[current].op else { unreachable!("not a slot") };
        &mut self.loops[id.0].slots[slot]
    }

    pub fn set_next(&mut self, current: Value, next: Value) {
        self.slot_mut(current).next = next;
    }

    /// Every slot must have its `next` by now, so that the `Loop` node comes after its body.
    pub fn close_loop(&mut self, id: LoopId, repeat: Value, test: Value) {
        self.loops[id.0].repeat = repeat;
        self.loops[id.0].test = test;
        let whole_loop = self.add(Op::Loop(id), Type::Bool, &[]);
        if !self[id].effects.is_empty() {
            self.mark_effect(self[id].parent, whole_loop);
        }
    }

    pub fn mark_effect(&mut self, inside: Option<LoopId>, effect: Value) {
        inside.map_or(&mut self.effects, |id| &mut self.loops[id.0].effects).push(effect);
    }

    pub fn effects(&self, inside: Option<LoopId>) -> &[Value] {
        inside.map_or(&self.effects, |id| &self[id].effects)
    }

    /// What a slot holds once its loop has ended.
    pub fn result(&mut self, current: Value) -> Value {
        let Op::Carried(id, slot) = self[current].op else { unreachable!("not a slot") };
        let whole_loop = self.add(Op::Loop(id), Type::Bool, &[]);
        let result = self.add(Op::Result(id, slot), self[current].ty, &[whole_loop]);
        self.slot_mut(current).result = Some(result);
        result
    }

    /// For each node, whether one of `pending` depends on it.
    pub fn needed_by(&self, mut pending: Vec<Value>) -> Vec<bool> {
        let mut live = vec![false; self.len()];
        while let Some(value) = pending.pop() {
            if std::mem::replace(&mut live[value.index()], true) {
                continue;
            }
            pending.extend(self[value].args());
            match self[value].op {
                Op::Loop(id) => pending.extend(self[id].effects.iter().chain([&self[id].repeat])),
                Op::Result(id, slot) => pending.push(self[id].slots[slot].current),
                Op::Carried(id, slot) => {
                    let slot = self[id].slots[slot];
                    pending.extend([slot.first, slot.next]);
                }
                _ => {}
            }
        }
        live
    }
}

impl Index<Value> for Graph {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.index()]
    }
}

impl Index<LoopId> for Graph {
    type Output = Loop;

    fn index(&self, id: LoopId) -> &Loop {
        &self.loops[id.0]
    }
}

impl Program {
    /// The values that leave the row.
    pub fn roots(&self) -> impl Iterator<Item = Value> {
        let effects = self.graph.effects.iter().copied();
        self.stores.iter().map(|&(_, value)| value).chain(self.fault).chain(effects)
    }

    /// The operations that a root depends on.
    pub fn live_ops(&self) -> impl Iterator<Item = Op> {
        let live = self.liveness();
        self.graph
            .values()
            .filter(move |value| live[value.index()])
            .map(|value| self.graph[value].op)
    }

    /// For each node, whether a root depends on it.
    pub fn liveness(&self) -> Vec<bool> {
        self.graph.needed_by(self.roots().collect())
    }
}
