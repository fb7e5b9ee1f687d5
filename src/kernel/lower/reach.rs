//! Reading beyond the row: entities' slots, their components, and the session's answers.

use hashbrown::HashSet;

use super::Lowering;
use super::builtin::Test;
use super::dynamic::{Dynamic, Kind, Number, Owner};
use crate::kernel::ir::{Column, Op, Type, Value};
use crate::kernel::links::Request;
use crate::kernel::{Datum, Source, Use};
use crate::schema::Scalar;
use crate::store::entities::{GENERATION, MAX_SLOTS, ROW, SLOT_WORDS, TABLE};
use crate::store::sets::pages::PAGE_BITS;

/// The place of `item` in `list`, to which it is added if need be.
fn intern<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

impl Lowering<'_> {
    pub fn source(&mut self, source: Source) -> usize {
        intern(&mut self.links.sources, source)
    }

    pub fn peek(&mut self, source: Source, scalar: Scalar, index: Value) -> Value {
        let source = self.source(source);
        self.graph.add(Op::Peek(source, scalar), Type::F64, &[index])
    }

    /// Adds an operation that the running rows do now, and in this order.
    pub fn effect(&mut self, op: Op, arguments: &[Value]) -> Value {
        let effect = self.graph.add(op, Type::F64, &[&[self.state.active], arguments].concat());
        if self.state.is_reachable() {
            self.graph.mark_effect(self.innermost_loop, effect);
        }
        effect
    }

    pub fn tell(&mut self, request: Request, arguments: &[Value]) {
        self.links.requests.push(request);
        self.effect(Op::Tell(self.links.requests.len() - 1), arguments);
    }

    /// It is not masked, so that equal questions share one call.
    pub fn has_pair(&mut self, used: usize, source: Value, target: Value) -> Value {
        let site = intern(&mut self.links.requests, Request::HasPair { used });
        let answer = self.graph.add(Op::Ask(site), Type::F64, &[Value::TRUE, source, target]);
        self.graph.apply(Op::Truthy, &[answer])
    }

    fn slot_word(&mut self, handle: Value, word: usize) -> Value {
        let index = self.graph.apply(Op::IndexOf, &[handle]);
        let slot = self.graph.apply_constant(Op::Mul, index, SLOT_WORDS as f64);
        let position = self.graph.apply_constant(Op::Add, slot, word as f64);
        self.peek(Source::Slots, Scalar::I32, position)
    }

    pub fn is_alive(&mut self, handle: Value) -> Value {
        if self.found.contains_key(&handle) {
            return Value::TRUE;
        }
        let generation = self.slot_word(handle, GENERATION);
        let graph = &mut self.graph;
        let (index, zero) = (graph.apply(Op::IndexOf, &[handle]), graph.number(0.0));
        let raised = graph.apply_constant(Op::Mul, generation, MAX_SLOTS as f64);
        let occupant = graph.apply(Op::Add, &[raised, index]);
        let (taken, same) =
            (graph.apply(Op::Lt, &[zero, generation]), graph.apply(Op::Eq, &[occupant, handle]));
        graph.and(taken, same)
    }

    /// Whether a number could be an entity's, dead or alive.
    pub fn is_handle(&mut self, number: Value) -> Value {
        if self.found.contains_key(&number) || self.graph[number].op == Op::Load(Column::Entities) {
            return Value::TRUE;
        }
        let least = self.graph.number(MAX_SLOTS as f64);
        let (whole, large) =
            (self.test(Test::SafeInteger, number), self.graph.apply(Op::Le, &[least, number]));
        self.graph.and(whole, large)
    }

    pub fn entity_or_null(&mut self, handle: Value) -> Dynamic {
        let alive = self.is_alive(handle);
        self.merge(alive, &Number::integer(handle).into(), &Kind::Null.into())
    }

    /// The first row in a sparse component's or a relation's table, or -1. A page that is missing
    /// gives a negative position, and what lies outside a source reads as zero.
    fn row_in_set(&mut self, used: usize, handle: Value) -> Value {
        let index = self.graph.apply(Op::IndexOf, &[handle]);
        let entry = self.graph.apply_constant(Op::Shr, index, PAGE_BITS.into());
        let page = self.peek(Source::Directory { used }, Scalar::I32, entry);
        let graph = &mut self.graph;
        let page = graph.apply_constant(Op::Sub, page, 1.0);
        let start = graph.apply_constant(Op::Shl, page, PAGE_BITS.into());
        let offset = graph.apply_constant(Op::BitAnd, index, f64::from((1 << PAGE_BITS) - 1));
        let position = graph.apply(Op::BitOr, &[start, offset]);
        let row = self.peek(Source::Pages { used }, Scalar::I32, position);
        let row = self.graph.apply_constant(Op::Sub, row, 1.0);
        self.graph.apply_constant(Op::BitOr, row, 0.0)
    }

    /// The first target of the entity with this handle's index, or 0.
    pub fn target(&mut self, used: usize, handle: Value) -> Value {
        let row = self.row_in_set(used, handle);
        let target = self.peek(Source::Targets { used }, Scalar::F64, row);
        let is_hierarchy =
            self.spec.hierarchy.as_ref() == Some(&self.record(Owner::Used(used)).name);
        if is_hierarchy
            && (self.graph[handle].op == Op::Load(Column::Entities) || self.is_ancestor(handle))
        {
            self.ancestors.insert(target);
        }
        target
    }

    /// Whether, on every path, it is above the row's entity in the hierarchy or is never alive.
    pub fn is_ancestor(&self, handle: Value) -> bool {
        let (mut pending, mut seen) = (vec![handle], HashSet::new());
        while let Some(value) = pending.pop() {
            let node = &self.graph[value];
            let is_nothing =
                self.graph.as_constant(value).is_some_and(|it| it == 0.0 || it.is_nan());
            if is_nothing || self.ancestors.contains(&value) || !seen.insert(value) {
                continue;
            }
            if node.op != Op::Select {
                return false;
            }
            pending.extend(&node.args()[1..]);
        }
        self.spec.hierarchy.is_some()
    }

    /// Whether a live entity has a component of `uses`.
    pub fn has(&mut self, used: usize, handle: Value) -> Value {
        if let Use::Component { sparse: true, .. } = self.spec.uses[used].1 {
            let (zero, row) = (self.graph.number(0.0), self.row_in_set(used, handle));
            return self.graph.apply(Op::Le, &[zero, row]);
        }
        let present = match self.found.get(&handle) {
            Some(&Some(nearby)) => self.peek_found(nearby, Datum::Presence { used }, Scalar::I32),
            _ => {
                let table = self.slot_word(handle, TABLE);
                self.peek(Source::Presence { used }, Scalar::U8, table)
            }
        };
        self.graph.apply(Op::Truthy, &[present])
    }

    /// A scalar of a singleton, or of the component that `handle` has.
    pub fn peek_field(
        &mut self,
        used: usize,
        field: usize,
        handle: Value,
        element: Option<Value>,
    ) -> Value {
        let entry = &self.spec.uses[used].1;
        let own = &entry.records()[0].fields[field];
        if let (Use::Component { sparse: false, .. }, Some(&Some(nearby)), None) =
            (entry, self.found.get(&handle), element)
        {
            let widened =
                if own.scalar.bytes() < size_of::<i32>() { Scalar::I32 } else { own.scalar };
            return self.peek_found(nearby, Datum::Field { used, field }, widened);
        }
        let (mut index, table) = match entry {
            Use::Component { sparse: true, .. } => (self.row_in_set(used, handle), None),
            Use::Component { .. } => {
                (self.slot_word(handle, ROW), Some(self.slot_word(handle, TABLE)))
            }
            _ => (self.graph.number(0.0), None),
        };
        if let Some(element) = element {
            let first = self.graph.apply_constant(Op::Mul, index, own.length() as f64);
            index = self.graph.apply(Op::Add, &[first, element]);
        }
        let Some(table) = table else {
            return self.peek(Source::Column { used, field }, own.scalar, index);
        };
        let source = self.source(Source::Columns { used, field });
        self.graph.add(Op::PeekTable(source, own.scalar), Type::F64, &[index, table])
    }
}
