//! The function around a kernel's body: uniform values, then a loop for each width.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, AbiParam, Function, InstBuilder, types};
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use hashbrown::HashMap;

use super::interleave::Interleaved;
use super::memory::{ACCESS, Memory};
use super::outside::Outside;
use super::scalar::{self, OneRow};
use super::simd::Simd;
use super::walk::{Lanes, Rows, Walk};
use super::{NO_FAULT, copies_in_a_turn};
use crate::kernel::PassInfo;
use crate::kernel::ir::{Column, Op, Value};
use crate::kernel::lanes::MAX_LANES;
use crate::kernel::plan::Plan;
use crate::kernel::session::Extent;

/// A chain of dependent operations that costs this is too long for the CPU to overlap by itself.
const LONG_CHAIN: u32 = 20;
/// A larger body has work of its own to overlap, and no registers to spare.
const MAX_INTERLEAVED_OPERATIONS: usize = 200;

struct Shared<'a> {
    memory: Memory,
    uniforms: &'a HashMap<Value, clif::Value>,
    row: Variable,
    end: clif::Value,
    first_fault: Variable,
}

/// Code that is `only_for_tails` gets fewer rows than two vectors hold.
pub fn build(
    isa: &dyn TargetIsa,
    columns: &[Column],
    scalar: &Plan,
    vector: Option<&Plan>,
    only_for_tails: bool,
) -> Function {
    let mut function = Function::new();
    function.signature.call_conv = isa.default_call_conv();
    function.signature.params = vec![AbiParam::new(types::I64); 7];
    function.signature.returns = vec![AbiParam::new(types::I64)];
    let mut context = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(&mut function, &mut context);
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    let &[pointers, present, start, end, pass, spans, session] = builder.block_params(entry) else {
        unreachable!("the signature has seven parameters");
    };

    let largest = Extent::new(scalar.widest_call(), if vector.is_some() { MAX_LANES } else { 1 });
    let outside = Outside::new(&mut builder, largest, spans, session);
    let memory = Memory::new(&mut builder, columns, pointers, present, outside);
    let uniforms = uniforms(&mut builder, scalar, &memory, pass);
    let [row, first_fault] = [(); 2].map(|()| builder.declare_var(types::I64));
    let no_fault = builder.ins().iconst(types::I64, NO_FAULT as i64);
    builder.def_var(row, start);
    builder.def_var(first_fault, no_fault);
    let shared = Shared { memory, uniforms: &uniforms, row, end, first_fault };

    if let Some(plan) = vector {
        let mut unroll = if only_for_tails { 1 } else { copies_in_a_turn(plan) };
        if !only_for_tails && gains_by_interleaving(plan) {
            shared.loops(
                &mut builder,
                plan,
                Interleaved { simd: Simd::new(isa), vectors: 2 },
                &[1],
            );
            unroll = 1;
        }
        let unrolls = if unroll > 1 { &[unroll, 1][..] } else { &[1] };
        shared.loops(&mut builder, plan, Simd::new(isa), unrolls);
    }
    shared.loops(&mut builder, scalar, OneRow, &[1]);

    let result = builder.use_var(first_fault);
    builder.ins().return_(&[result]);
    builder.seal_all_blocks();
    builder.finalize(isa.frontend_config());
    function
}

pub fn gains_by_interleaving(plan: &Plan) -> bool {
    let graph = &plan.program.graph;
    let operations = plan.operations();
    // A call spills every register, and a search keeps the results of only one vector.
    let calls = operations.iter().any(|&value| matches!(graph[value].op, Op::Call(_) | Op::Ask(_)));
    if calls || operations.len() > MAX_INTERLEAVED_OPERATIONS {
        return false;
    }
    let mut chains = HashMap::new();
    operations.into_iter().any(|value| {
        let node = &graph[value];
        let before = node.args().iter().filter_map(|arg| chains.get(arg).copied()).max();
        let chain = before.unwrap_or(0) + node.op.cost();
        chains.insert(value, chain);
        chain >= LONG_CHAIN || matches!(node.op, Op::Result(..))
    })
}

fn uniforms(
    builder: &mut FunctionBuilder,
    plan: &Plan,
    memory: &Memory,
    pass: clif::Value,
) -> HashMap<Value, clif::Value> {
    let mut computed = HashMap::new();
    for &value in &plan.uniforms {
        let node = &plan.program.graph[value];
        let result = match node.op {
            Op::Dt => builder.ins().load(types::F64, ACCESS, pass, offset_of!(PassInfo, dt) as i32),
            Op::Tick => {
                builder.ins().load(types::F64, ACCESS, pass, offset_of!(PassInfo, tick) as i32)
            }
            Op::Seed => {
                builder.ins().load(types::F64, ACCESS, pass, offset_of!(PassInfo, seed) as i32)
            }
            Op::Present(param) => memory.is_present(builder, param),
            op => {
                let args: Vec<clif::Value> = node.args().iter().map(|arg| computed[arg]).collect();
                if op.is_by_lane() {
                    memory.outside.peek(builder, &mut OneRow, node, &args)[0]
                } else {
                    scalar::compute(builder, op, node.ty, &args)
                }
            }
        };
        computed.insert(value, result);
    }
    computed
}

impl Shared<'_> {
    /// One loop for each of `unrolls`, which runs while a whole turn's rows are left.
    fn loops<L: Lanes>(
        &self,
        builder: &mut FunctionBuilder,
        plan: &Plan,
        lanes: L,
        unrolls: &[u32],
    ) {
        let count = lanes.count();
        let mut walk =
            Walk::new(builder, lanes, plan, &self.memory, self.uniforms, self.first_fault);
        for &unroll in unrolls {
            let rows_in_a_turn = i64::from(unroll * count);
            let [turn, done] = [(); 2].map(|()| walk.builder.create_block());
            // Signed, since a short range puts this below zero.
            let last_start = walk.builder.ins().iadd_imm_s(self.end, -rows_in_a_turn);
            let enter_if_rows_are_left = |builder: &mut FunctionBuilder| {
                let row = builder.use_var(self.row);
                let fits = builder.ins().icmp(IntCC::SignedLessThanOrEqual, row, last_start);
                builder.ins().brif(fits, turn, &[], done, &[]);
            };
            enter_if_rows_are_left(walk.builder);

            walk.builder.switch_to_block(turn);
            let row = walk.builder.use_var(self.row);
            for copy in 0..unroll {
                walk.body(Rows { row, ahead: copy * count });
            }
            let next = walk.builder.ins().iadd_imm_s(row, rows_in_a_turn);
            walk.builder.def_var(self.row, next);
            enter_if_rows_are_left(walk.builder);
            walk.builder.switch_to_block(done);
        }
    }
}
