//! Follows a plan's actions, for one row or for a vector's.

use hashbrown::HashMap;
use wasm_encoder::{BlockType, ValType};

use super::body::{Body, Locals, Operand, Place, ROW, SESSION, Single, value_type};
use super::function::SERVE;
use super::lifetimes::Lifetimes;
use super::memory::Memory;
use super::{scalar, simd};
use crate::kernel::emit::FAULT_SITE_BITS;
use crate::kernel::ir::{Node, Op, Slot, Type, Value};
use crate::kernel::plan::{Action, Plan};
use crate::kernel::session::{self, Extent};
use crate::schema::Scalar;

pub struct Walk<'a> {
    pub body: &'a mut Body,
    lanes: u32,
    plan: &'a Plan<'a>,
    memory: &'a Memory,
    first_fault: u32,
    values: HashMap<Value, Operand>,
    lifetimes: Lifetimes,
    /// How far after the turn's first row this copy of the body starts.
    ahead: u32,
}

fn locals_of(operand: &Operand) -> Locals {
    match operand.single {
        Some(Single { place: Place::Local(local), .. }) => Locals::from_elem(local, 1),
        _ => operand.vectors.clone(),
    }
}

impl<'a> Walk<'a> {
    /// Spreads the uniforms over the lanes, where the code is now.
    pub fn new(
        body: &'a mut Body,
        lanes: u32,
        plan: &'a Plan<'a>,
        memory: &'a Memory,
        uniforms: &HashMap<Value, Single>,
        first_fault: u32,
    ) -> Self {
        let mut spread = |it: Single| if lanes > 1 { simd::broadcast(body, it) } else { it.into() };
        let values = plan.uniforms.iter().map(|&it| (it, spread(uniforms[&it]))).collect();
        let lifetimes = Lifetimes::new(plan);
        Self { body, lanes, plan, memory, first_fault, values, lifetimes, ahead: 0 }
    }

    pub fn rows(&mut self, ahead: u32) {
        let Plan { program, actions, .. } = self.plan;
        (self.ahead, self.lifetimes) = (ahead, Lifetimes::new(self.plan));
        self.actions(actions);
        for &(column, value) in &program.stores {
            self.memory.first_row(self.body, column);
            let (scalar, operand) = (column.scalar(), self.values[&value].clone());
            self.store(scalar, &operand, ahead * scalar.bytes() as u32);
            self.used(value);
        }
        if let Some(sites) = program.fault {
            self.record_faults(&self.values[&sites].clone());
            self.used(sites);
        }
    }

    fn node(&self, value: Value) -> &'a Node {
        &self.plan.program.graph[value]
    }

    fn define(&mut self, value: Value, locals: Locals) {
        let ty = self.node(value).ty;
        let operand = match locals[..] {
            [local] if self.lanes == 1 => Single { ty, place: Place::Local(local) }.into(),
            _ => Operand { ty, vectors: locals.clone(), single: None },
        };
        self.values.insert(value, operand);
        self.lifetimes.define(value, locals);
    }

    fn used(&mut self, value: Value) {
        self.lifetimes.used(self.body, value);
    }

    fn actions(&mut self, actions: &[Action]) {
        for action in actions {
            match action {
                Action::Compute(value) => {
                    let locals = self.compute(self.node(*value));
                    self.define(*value, locals);
                    self.node(*value).args().iter().for_each(|&arg| self.used(arg));
                }
                Action::Guard { condition, wanted, actions, outputs } => {
                    self.only_if(&self.values[condition].clone(), *wanted);
                    self.used(*condition);
                    self.actions(actions);
                    self.body.ins().else_();
                    outputs.iter().for_each(|&output| self.clear(output));
                    self.body.ins().end();
                }
                Action::Loop { slots, body, repeat, advance } => {
                    self.repeat(slots, body, *repeat, advance)
                }
            }
        }
    }

    /// Opens a block for when some row has the wanted condition.
    fn only_if(&mut self, condition: &Operand, wanted: bool) {
        match condition.single {
            Some(single) if wanted => self.body.push(single),
            Some(single) => scalar::compute(self.body, Op::Not, Type::Bool, &[single]),
            None => simd::any(self.body, condition, wanted),
        }
        self.body.ins().if_(BlockType::Empty);
    }

    fn clear(&mut self, value: Value) {
        let operand = &self.values[&value];
        for local in locals_of(operand) {
            match self.lanes {
                1 => self.body.push(Single { ty: operand.ty, place: Place::Constant(0.0) }),
                _ => _ = self.body.ins().v128_const(0),
            }
            self.body.ins().local_set(local);
        }
    }

    /// Takes a value from the stack's top, in each row.
    fn in_each_lane(&mut self, ty: Type, mut push: impl FnMut(&mut Body, u32)) -> Locals {
        if self.lanes > 1 {
            return simd::assemble(self.body, ty, push);
        }
        push(self.body, 0);
        Locals::from_elem(self.body.keep(value_type(ty)), 1)
    }

    /// From the address on the stack.
    fn load(&mut self, scalar: Scalar, ty: Type, offset: u32) -> Locals {
        if self.lanes == 1 {
            return self.in_each_lane(ty, |body, _| scalar::load(body, scalar, ty, offset));
        }
        let address = self.body.keep(ValType::I32);
        self.body.vacate(address);
        simd::load(self.body, scalar, ty, address, offset)
    }

    /// To the address on the stack.
    fn store(&mut self, scalar: Scalar, value: &Operand, offset: u32) {
        if self.lanes == 1 {
            return scalar::store(self.body, scalar, value.lane(0), offset);
        }
        let address = self.body.keep(ValType::I32);
        simd::store(self.body, scalar, value, address, offset);
        self.body.vacate(address);
    }

    fn compute(&mut self, node: &Node) -> Locals {
        let args: Vec<Operand> = node.args().iter().map(|arg| self.values[arg].clone()).collect();
        let in_lane = |lane| args.iter().map(|arg| arg.lane(lane)).collect::<Vec<_>>();
        let (memory, ahead) = (self.memory, self.ahead);
        let access =
            |body: &mut Body, lane| memory.access(body, node, &in_lane(lane), ahead + lane);
        match node.op {
            Op::Load(column) => {
                memory.first_row(self.body, column);
                self.load(column.scalar(), node.ty, ahead * column.scalar().bytes() as u32)
            }
            Op::Lane => {
                self.in_each_lane(node.ty, |body, lane| _ = body.ins().i32_const(lane as i32))
            }
            Op::PeekRank(_, scalar) => {
                memory.peeked(self.body, node.op, &[args[0].lane(0)]);
                self.load(scalar, node.ty, 0)
            }
            Op::Ask(site) | Op::Tell(site) => self.call_session(site, node, &args),
            Op::SetElement(..) => {
                (0..self.lanes).for_each(|lane| access(self.body, lane));
                Locals::new()
            }
            op if op.is_by_lane() => self.in_each_lane(node.ty, access),
            _ if self.lanes > 1 => simd::compute(self.body, node, &args.iter().collect::<Vec<_>>()),
            op => self
                .in_each_lane(node.ty, |body, _| scalar::compute(body, op, node.ty, &in_lane(0))),
        }
    }

    fn call_session(&mut self, site: usize, node: &Node, args: &[Operand]) -> Locals {
        let (running, numbers, room) = (&args[0], &args[1..], self.memory.call_room());
        let extent = Extent::new(numbers.len(), self.lanes as usize);
        let place_of = |number: usize| (number * size_of::<f64>()) as u32 * self.lanes;
        let places: Vec<u32> = (0..=numbers.len()).map(place_of).collect();
        self.only_if(running, true);
        for (number, &place) in numbers.iter().zip(&places) {
            self.body.ins().i32_const(room);
            self.store(Scalar::F64, number, place);
        }
        let mut ins = self.body.ins();
        ins.local_get(SESSION).i32_const(site as i32);
        ins.local_get(ROW).i32_const(self.ahead as i32).i32_add();
        ins.i32_const(room).i32_const(extent.0 as i32);
        if self.lanes > 1 {
            simd::push(self.body, running, 0, 1);
            self.body.ins().i32x4_bitmask();
        } else {
            self.body.ins().i32_const(1);
        }
        self.body.ins().i32_const(session::serve as *const () as i32).call_indirect(0, SERVE);
        if matches!(node.op, Op::Tell(_)) {
            self.body.ins().end();
            return Locals::new();
        }
        let answers = places[numbers.len()];
        self.body.ins().else_();
        for offset in (0..self.lanes).map(|lane| answers + lane * size_of::<f64>() as u32) {
            self.body.ins().i32_const(room).i64_const(0).i64_store(scalar::at(offset));
        }
        self.body.ins().end().i32_const(room);
        self.load(Scalar::F64, node.ty, answers)
    }

    /// Leaves a value on the stack, in the shape in which it passes round a loop.
    fn push_carried(&mut self, value: Value) -> usize {
        let operand = &self.values[&value];
        if self.lanes == 1 {
            self.body.push(operand.lane(0));
            return 1;
        }
        let count = simd::vectors_in(operand.ty);
        (0..count).for_each(|half| simd::push(self.body, operand, half, count));
        count
    }

    fn copy(&mut self, value: Value) -> Locals {
        let ty = if self.lanes > 1 { ValType::V128 } else { value_type(self.node(value).ty) };
        let count = self.push_carried(value);
        let mut locals: Locals = (0..count).map(|_| self.body.keep(ty)).collect();
        locals.reverse();
        locals
    }

    fn repeat(&mut self, slots: &[Slot], body: &[Action], repeat: Value, advance: &[Action]) {
        for slot in slots {
            let locals = self.copy(slot.first);
            self.define(slot.current, locals);
            self.used(slot.first);
        }
        self.lifetimes.enter_loop();
        self.body.ins().loop_(BlockType::Empty);
        self.actions(body);
        self.only_if(&self.values[&repeat].clone(), true);
        self.used(repeat);
        self.actions(advance);
        // All are read before any is written.
        slots.iter().for_each(|slot| _ = self.push_carried(slot.next));
        for slot in slots.iter().rev() {
            for local in locals_of(&self.values[&slot.current]).into_iter().rev() {
                self.body.ins().local_set(local);
            }
        }
        self.body.ins().br(1).end().end();
        self.lifetimes.leave_loop(self.body);
        for (result, next) in slots.iter().filter_map(|slot| Some((slot.result?, slot.next))) {
            let locals = self.copy(next);
            self.define(result, locals);
        }
        slots.iter().flat_map(|slot| [slot.next, slot.current]).for_each(|it| self.used(it));
    }

    /// A fault is packed with its row on top, so the least is the first.
    fn record_faults(&mut self, sites: &Operand) {
        let (first, packed) = (self.first_fault, self.body.local(ValType::I64));
        self.only_if(sites, true);
        for lane in 0..self.lanes {
            self.body.push(sites.lane(lane));
            let mut ins = self.body.ins();
            ins.if_(BlockType::Empty)
                .local_get(ROW)
                .i32_const((self.ahead + lane) as i32)
                .i32_add();
            ins.i64_extend_i32_u().i64_const(FAULT_SITE_BITS.into()).i64_shl();
            self.body.push(sites.lane(lane));
            let mut ins = self.body.ins();
            ins.i64_extend_i32_u().i64_or().local_tee(packed).local_get(first);
            ins.local_get(packed).local_get(first).i64_lt_u().select().local_set(first).end();
        }
        self.body.ins().end();
        self.body.vacate(packed);
    }
}
