//! Follows a plan's actions.

use hashbrown::HashMap;
use iced_x86::Code::{self, *};
use iced_x86::Register::{AL, EAX};

use super::LANES;
use super::listing::{Item, Listing, Vector, put};
use super::stack::Stack;
use crate::kernel::ir::{Column, Graph, Op, Slot, Type, Value};
use crate::kernel::plan::{Action, Plan};

/// A value in every lane. Eight rows of `I32` or `F32` take one vector, and of `F64` two. A boolean
/// is a mask in either shape, that of the comparison that made it.
#[derive(Clone)]
pub enum Spread {
    /// The same in all lanes, so one vector stands for any number.
    Uniform(Vector),
    Varying(Vec<Vector>),
}

impl Spread {
    pub fn is_uniform(&self) -> bool {
        matches!(self, Self::Uniform(_))
    }

    pub fn part(&self, part: usize) -> Vector {
        match self {
            Self::Uniform(vector) => *vector,
            Self::Varying(vectors) => vectors[part],
        }
    }

    pub fn parts(&self) -> &[Vector] {
        match self {
            Self::Uniform(vector) => std::slice::from_ref(vector),
            Self::Varying(vectors) => vectors,
        }
    }
}

/// The rows that one copy of the body works on.
#[derive(Clone, Copy)]
pub struct Rows {
    /// Of eight rows each.
    pub vectors: usize,
    /// How far the first is after the turn's first.
    pub ahead: usize,
}

pub struct Walk<'a> {
    pub listing: Listing,
    pub stack: Stack,
    pub graph: &'a Graph,
    plan: &'a Plan<'a>,
    /// None while the uniforms are computed.
    pub rows: Option<Rows>,
    values: HashMap<Value, Spread>,
    /// Masks in their other shape, made on every path to here.
    pub reshaped: Vec<(Value, Vec<Vector>)>,
    /// The innermost guard's condition, and what it wants. A call leaves out the other lanes.
    needed: Option<(Value, bool)>,
}

impl<'a> Walk<'a> {
    /// Starts the function, and computes the uniforms.
    pub fn new(plan: &'a Plan<'a>, columns: &[Column]) -> Self {
        let mut listing = Listing::default();
        let mut walk = Self {
            stack: Stack::enter(&mut listing, columns),
            listing,
            graph: &plan.program.graph,
            plan,
            rows: None,
            values: HashMap::new(),
            reshaped: Vec::new(),
            needed: None,
        };
        for &value in &plan.uniforms {
            let vector = walk.compute(value)[0];
            walk.values.insert(value, Spread::Uniform(vector));
        }
        walk
    }

    pub fn body(&mut self, vectors: usize, ahead: usize) {
        self.rows = Some(Rows { vectors, ahead });
        self.reshaped.clear();
        self.actions(&self.plan.actions);
        for &(column, value) in &self.plan.program.stores {
            self.store(column, value);
        }
        if let Some(sites) = self.plan.program.fault {
            self.record_faults(sites);
        }
    }

    pub fn rows(&self) -> Rows {
        self.rows.expect("a uniform depends on no row")
    }

    /// The vectors that a value of this type is computed in.
    pub fn parts(&self, ty: Type) -> usize {
        self.rows.map_or(1, |rows| rows.vectors * if ty == Type::F64 { 2 } else { 1 })
    }

    pub fn spread(&self, value: Value) -> &Spread {
        &self.values[&value]
    }

    /// In as many vectors as its type takes.
    pub fn vectors(&mut self, value: Value) -> Vec<Vector> {
        let ty = self.graph[value].ty;
        let parts = self.parts(ty);
        if ty == Type::Bool {
            return self.mask(value, parts);
        }
        (0..parts).map(|part| self.spread(value).part(part)).collect()
    }

    /// Emits code that is jumped over if `jump` is taken.
    pub fn unless<T>(&mut self, jump: Code, emit: impl FnOnce(&mut Self) -> T) -> T {
        let known = self.reshaped.len();
        self.listing.items.push(Item::SkipIf(jump));
        let result = emit(self);
        self.listing.items.push(Item::Join);
        self.reshaped.truncate(known);
        result
    }

    fn compute(&mut self, value: Value) -> Vec<Vector> {
        let node = &self.graph[value];
        match node.op {
            Op::Load(column) => self.load(column, node.ty),
            Op::Call(function) => self.call_function(function, node.args(), self.needed),
            Op::CallIf(function) => {
                self.call_function(function, &node.args()[1..], Some((node.args()[0], true)))
            }
            Op::PeekRank(source, scalar) => self.peek_rank(source, scalar, node.args()[0]),
            Op::Lane => {
                let numbers: Vec<u32> = (0..LANES as u32).collect();
                vec![self.listing.constant(bytemuck::cast_slice(&numbers)); self.parts(node.ty)]
            }
            Op::Ask(site) | Op::Tell(site) => self.call_session(site, node),
            op if op.is_by_lane() => self.by_lane(node),
            _ => self.operate(node),
        }
    }

    fn actions(&mut self, actions: &[Action]) {
        for action in actions {
            match action {
                Action::Compute(value) => {
                    let vectors = self.compute(*value);
                    self.values.insert(*value, Spread::Varying(vectors));
                }
                Action::Guard { condition, wanted, actions, .. } => {
                    let outer = self.needed.replace((*condition, *wanted));
                    self.test(*condition, *wanted);
                    self.unless(Je_rel32_64, |walk| walk.actions(actions));
                    self.needed = outer;
                }
                Action::Loop { slots, body, repeat, advance } => {
                    self.repeat(slots, body, *repeat, advance);
                }
            }
        }
    }

    /// Sets the zero flag if the condition is `wanted` in no lane.
    fn test(&mut self, condition: Value, wanted: bool) {
        let code = if wanted { VEX_Vorps_ymm_ymm_ymmm256 } else { VEX_Vandps_ymm_ymm_ymmm256 };
        let parts = self.values[&condition].parts().iter().copied();
        let mask = parts.reduce(|a, b| self.listing.binary(code, a, b)).expect("a mask has a part");
        self.lanes_where(mask, wanted);
    }

    /// Leaves a bit in `eax` for each lane of `mask` that is `wanted`, and the zero flag if none is.
    pub fn lanes_where(&mut self, mask: Vector, wanted: bool) {
        put!(self.listing, VEX_Vmovmskps_r32_ymm, EAX, mask.whole());
        if wanted {
            put!(self.listing, Test_rm32_r32, EAX, EAX);
        } else {
            put!(self.listing, Xor_rm8_imm8, AL, u8::MAX);
        }
    }

    fn repeat(&mut self, slots: &[Slot], body: &[Action], repeat: Value, advance: &[Action]) {
        let mut carried = Vec::new();
        for slot in slots {
            let first = self.vectors(slot.first);
            let current: Vec<_> = first.into_iter().map(|part| self.listing.copy(part)).collect();
            carried.extend_from_slice(&current);
            self.values.insert(slot.current, Spread::Varying(current));
        }
        let known = self.reshaped.len();
        self.listing.items.push(Item::Loop);
        self.actions(body);
        self.test(repeat, true);
        self.listing.items.push(Item::LeaveIf(Je_rel32_64));
        self.actions(advance);

        let mut next: Vec<Vector> = slots.iter().flat_map(|slot| self.vectors(slot.next)).collect();
        // Slots change all at once, so one that takes another's value takes it before any does.
        for (next, current) in next.iter_mut().zip(&carried) {
            if next != current && carried.contains(next) {
                *next = self.listing.copy(*next);
            }
        }
        for (&current, next) in carried.iter().zip(next) {
            self.listing.overwrite(current, next);
        }
        self.listing.items.push(Item::Repeat);
        self.reshaped.truncate(known);
        for slot in slots {
            if let Some(result) = slot.result {
                self.values.insert(result, self.spread(slot.next).clone());
            }
        }
    }
}
