//! Follows a plan's actions, for any number of lanes.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, Block, BlockArg, InstBuilder, types};
use cranelift_frontend::{FunctionBuilder, Variable};
use hashbrown::HashMap;

use super::memory::{Address, Memory};
use super::{FAULT_SITE_BITS, by_lane};
use crate::kernel::ir::{Node, Op, Slot, Type, Value};
use crate::kernel::plan::{Action, Plan};
use crate::schema::Scalar;

/// A value in every lane, in as many registers as that takes.
pub type Registers = Vec<clif::Value>;

#[derive(Clone)]
pub struct Operand {
    pub registers: Registers,
    /// The one value of all lanes, if the node is uniform.
    pub uniform: Option<clif::Value>,
}

/// How operations are done on some number of rows at once.
pub trait Lanes {
    fn count(&self) -> u32;

    /// The registers in which a value passes from one block to another.
    fn register_types(&self, ty: Type) -> Vec<clif::Type>;
    /// Brings a value into those registers.
    fn canonical(&mut self, builder: &mut FunctionBuilder, ty: Type, value: &Operand) -> Registers;
    /// Forgets registers that may not have been set on the way to the block that now begins.
    fn paths_joined(&mut self) {}

    fn constant(&mut self, builder: &mut FunctionBuilder, ty: Type, value: f64) -> Registers;
    fn broadcast(
        &mut self,
        builder: &mut FunctionBuilder,
        ty: Type,
        scalar: clif::Value,
    ) -> Registers;
    fn load(
        &mut self,
        builder: &mut FunctionBuilder,
        scalar: Scalar,
        ty: Type,
        address: Address,
    ) -> Registers;
    fn store(
        &mut self,
        builder: &mut FunctionBuilder,
        scalar: Scalar,
        value: &Operand,
        address: Address,
    );
    fn compute(
        &mut self,
        builder: &mut FunctionBuilder,
        node: &Node,
        args: &[&Operand],
    ) -> Registers;
    /// Non-zero if the condition is `wanted` in some lane.
    fn any(
        &mut self,
        builder: &mut FunctionBuilder,
        condition: &Operand,
        wanted: bool,
    ) -> clif::Value;
    /// Non-zero if an `I32` is in some lane.
    fn any_set(&mut self, builder: &mut FunctionBuilder, words: &Operand) -> clif::Value;
    fn lane(&mut self, builder: &mut FunctionBuilder, value: &Operand, lane: u32) -> clif::Value;
    /// Makes a number out of its value in each lane.
    fn assemble(
        &mut self,
        builder: &mut FunctionBuilder,
        ty: Type,
        lanes: &[clif::Value],
    ) -> Registers;
}

/// The rows that one copy of the body works on start `ahead` after `row`.
#[derive(Clone, Copy)]
pub struct Rows {
    pub row: clif::Value,
    pub ahead: u32,
}

pub struct Walk<'a, 'f, L> {
    pub builder: &'a mut FunctionBuilder<'f>,
    lanes: L,
    plan: &'a Plan<'a>,
    memory: &'a Memory,
    first_fault: Variable,
    values: HashMap<Value, Operand>,
}

impl<'a, 'f, L: Lanes> Walk<'a, 'f, L> {
    /// Spreads the uniforms over the lanes, in the current block.
    pub fn new(
        builder: &'a mut FunctionBuilder<'f>,
        mut lanes: L,
        plan: &'a Plan<'a>,
        memory: &'a Memory,
        uniforms: &HashMap<Value, clif::Value>,
        first_fault: Variable,
    ) -> Self {
        let graph = &plan.program.graph;
        let mut values = HashMap::new();
        for &value in &plan.uniforms {
            let (ty, scalar) = (graph[value].ty, uniforms[&value]);
            let registers = match graph.as_constant(value) {
                Some(constant) => lanes.constant(builder, ty, constant),
                None => lanes.broadcast(builder, ty, scalar),
            };
            values.insert(value, Operand { registers, uniform: Some(scalar) });
        }
        Self { builder, lanes, plan, memory, first_fault, values }
    }

    pub fn body(&mut self, rows: Rows) {
        self.lanes.paths_joined();
        self.actions(&self.plan.actions, rows);
        for (column, value) in &self.plan.program.stores {
            let address = self.memory.address(self.builder, *column, rows.row, rows.ahead);
            self.lanes.store(self.builder, column.scalar(), &self.values[value], address);
        }
        if let Some(sites) = self.plan.program.fault {
            self.record_faults(sites, rows);
        }
    }

    fn node(&self, value: Value) -> &'a Node {
        &self.plan.program.graph[value]
    }

    fn define(&mut self, value: Value, registers: Registers) {
        self.values.insert(value, Operand { registers, uniform: None });
    }

    fn actions(&mut self, actions: &[Action], rows: Rows) {
        for action in actions {
            match action {
                Action::Compute(value) => self.compute(*value, rows),
                Action::Guard { condition, wanted, actions, outputs } => {
                    self.guard(*condition, *wanted, actions, outputs, rows)
                }
                Action::Loop { slots, body, repeat, advance } => {
                    self.repeat(slots, body, *repeat, advance, rows)
                }
            }
        }
    }

    fn compute(&mut self, value: Value, rows: Rows) {
        let node = self.node(value);
        let Self { builder, lanes, memory, .. } = self;
        let args: Vec<&Operand> = node.args().iter().map(|arg| &self.values[arg]).collect();
        let registers = match node.op {
            Op::Load(column) => {
                let address = memory.address(builder, column, rows.row, rows.ahead);
                lanes.load(builder, column.scalar(), node.ty, address)
            }
            Op::Lane => {
                let numbers = (0..lanes.count()).map(i64::from);
                let numbers: Vec<_> =
                    numbers.map(|it| builder.ins().iconst(types::I32, it)).collect();
                lanes.assemble(builder, node.ty, &numbers)
            }
            Op::PeekRank(..) => {
                let rank = lanes.lane(builder, args[0], 0);
                memory.outside.peek(builder, lanes, node, &[rank])
            }
            op if op.is_by_lane() => by_lane::emit(builder, lanes, memory, node, &args, rows),
            _ => lanes.compute(builder, node, &args),
        };
        self.define(value, registers);
    }

    fn jump(&mut self, block: Block, values: impl IntoIterator<Item = Value>) {
        let mut args = Vec::new();
        for value in values {
            let registers =
                self.lanes.canonical(self.builder, self.node(value).ty, &self.values[&value]);
            args.extend(registers.into_iter().map(BlockArg::Value));
        }
        self.builder.ins().jump(block, &args);
    }

    /// Continues in `block`, whose parameters become `values`.
    fn enter(&mut self, block: Block, values: impl IntoIterator<Item = Value>) {
        for value in values {
            let types = self.lanes.register_types(self.node(value).ty);
            let registers =
                types.iter().map(|&ty| self.builder.append_block_param(block, ty)).collect();
            self.define(value, registers);
        }
        self.builder.switch_to_block(block);
        self.lanes.paths_joined();
    }

    /// Ends the block, and gives those for when some lane has the wanted condition and none has.
    fn fork(&mut self, condition: Value, wanted: bool) -> (Block, Block) {
        let any = self.lanes.any(self.builder, &self.values[&condition], wanted);
        let [some, none] = [(); 2].map(|()| self.builder.create_block());
        self.builder.ins().brif(any, some, &[], none, &[]);
        (some, none)
    }

    fn guard(
        &mut self,
        condition: Value,
        wanted: bool,
        actions: &[Action],
        outputs: &[Value],
        rows: Rows,
    ) {
        let (needed, skipped) = self.fork(condition, wanted);
        let after = self.builder.create_block();
        self.builder.switch_to_block(needed);
        self.actions(actions, rows);
        self.jump(after, outputs.iter().copied());

        self.enter(skipped, []);
        for &output in outputs {
            let zero = self.lanes.constant(self.builder, self.node(output).ty, 0.0);
            self.define(output, zero);
        }
        self.jump(after, outputs.iter().copied());
        self.enter(after, outputs.iter().copied());
    }

    fn repeat(
        &mut self,
        slots: &[Slot],
        body: &[Action],
        repeat: Value,
        advance: &[Action],
        rows: Rows,
    ) {
        let header = self.builder.create_block();
        self.jump(header, slots.iter().map(|slot| slot.first));
        self.enter(header, slots.iter().map(|slot| slot.current));
        self.actions(body, rows);
        let results: Vec<_> = slots
            .iter()
            .filter_map(|slot| Some((slot.result?, self.values[&slot.next].registers.clone())))
            .collect();
        let (again, done) = self.fork(repeat, true);

        self.builder.switch_to_block(again);
        self.actions(advance, rows);
        self.jump(header, slots.iter().map(|slot| slot.next));

        self.enter(done, []);
        for (result, registers) in results {
            self.define(result, registers);
        }
    }

    /// A fault is packed with its row on top, so the least is the first.
    fn record_faults(&mut self, sites: Value, rows: Rows) {
        let (builder, sites) = (&mut *self.builder, &self.values[&sites]);
        let [faulted, after] = [(); 2].map(|()| builder.create_block());
        let any = self.lanes.any_set(builder, sites);
        builder.ins().brif(any, faulted, &[], after, &[]);
        builder.set_cold_block(faulted);
        builder.switch_to_block(faulted);
        let mut first = builder.use_var(self.first_fault);
        for lane in 0..self.lanes.count() {
            let site = self.lanes.lane(builder, sites, lane);
            let site = builder.ins().uextend(types::I64, site);
            let row = builder.ins().iadd_imm_s(rows.row, i64::from(rows.ahead + lane));
            let row = builder.ins().ishl_imm_u(row, i64::from(FAULT_SITE_BITS));
            let packed = builder.ins().bor(row, site);
            let earlier = builder.ins().umin(first, packed);
            let has_faulted = builder.ins().icmp_imm_u(IntCC::NotEqual, site, 0);
            first = builder.ins().select(has_faulted, earlier, first);
        }
        builder.def_var(self.first_fault, first);
        builder.ins().jump(after, &[]);
        builder.switch_to_block(after);
    }
}
