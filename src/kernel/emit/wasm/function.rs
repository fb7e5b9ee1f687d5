//! The module around a kernel's body: uniform values, then a loop for each width.

use std::mem::offset_of;

use hashbrown::HashMap;
use wasm_encoder::ValType::{F64, I32, I64};
use wasm_encoder::{
    BlockType, CodeSection, ExportKind, ExportSection, Function, FunctionSection, ImportSection,
    MemoryType, Module, RefType, TableType, TypeSection,
};

use super::body::{Body, END, PARAMETERS, PASS, PRESENT, Place, ROW, Single};
use super::memory::Memory;
use super::scalar::{self, at};
use super::walk::Walk;
use crate::kernel::PassInfo;
use crate::kernel::emit::{LANES, NO_FAULT, copies_in_a_turn};
use crate::kernel::ir::{Column, Op, Value};
use crate::kernel::plan::Plan;

/// The module's types of functions.
const KERNEL: u32 = 0;
pub const UNARY: u32 = 1;
pub const BINARY: u32 = 2;
pub const SERVE: u32 = 3;

const MAX_PAGES: u64 = 1 << 16;

pub fn build(columns: &[Column], scalar: &Plan, vector: Option<&Plan>, room: u32) -> Vec<u8> {
    let mut body = Body::default();
    let memory = Memory::new(&mut body, columns, room);
    let uniforms = uniforms(&mut body, scalar, &memory);
    body.ins().i64_const(NO_FAULT as i64);
    let first_fault = body.keep(I64);
    for (plan, lanes) in vector.map(|it| (it, LANES)).into_iter().chain([(scalar, 1)]) {
        let mut walk = Walk::new(&mut body, lanes, plan, &memory, &uniforms, first_fault);
        let most = if lanes > 1 { copies_in_a_turn(plan) } else { 1 };
        for &copies in &[most, 1][usize::from(most == 1)..] {
            let rows = (copies * lanes) as i32;
            let mut ins = walk.body.ins();
            ins.block(BlockType::Empty).loop_(BlockType::Empty);
            ins.local_get(END).local_get(ROW).i32_sub().i32_const(rows).i32_lt_u().br_if(1);
            (0..copies).for_each(|copy| walk.rows(copy * lanes));
            walk.body.ins().local_get(ROW).i32_const(rows).i32_add().local_set(ROW);
            walk.body.ins().br(0).end().end();
        }
    }
    body.ins().local_get(first_fault);
    module_of(&body.finish())
}

fn uniforms(body: &mut Body, plan: &Plan, memory: &Memory) -> HashMap<Value, Single> {
    let (graph, mut computed) = (&plan.program.graph, HashMap::new());
    for &value in &plan.uniforms {
        let node = &graph[value];
        if let Some(constant) = graph.as_constant(value) {
            computed.insert(value, Single { ty: node.ty, place: Place::Constant(constant) });
            continue;
        }
        let args: Vec<Single> = node.args().iter().map(|arg| computed[arg]).collect();
        let mut of_pass =
            |offset: usize| _ = body.ins().local_get(PASS).f64_load(at(offset as u32));
        match node.op {
            Op::Dt => of_pass(offset_of!(PassInfo, dt)),
            Op::Tick => of_pass(offset_of!(PassInfo, tick)),
            Op::Seed => of_pass(offset_of!(PassInfo, seed)),
            Op::Present(param) => _ = body.ins().local_get(PRESENT).i32_load8_u(at(param as u32)),
            op if op.is_by_lane() => memory.access(body, node, &args, 0),
            op => scalar::compute(body, op, node.ty, &args),
        }
        computed.insert(value, body.keep_single(node.ty));
    }
    computed
}

fn module_of(function: &Function) -> Vec<u8> {
    let mut types = TypeSection::new();
    let signatures: [(&[_], &[_]); 4] =
        [(&[I32; PARAMETERS], &[I64]), (&[F64], &[F64]), (&[F64; 2], &[F64]), (&[I32; 6], &[])];
    for (parameters, results) in signatures {
        types.ty().function(parameters.iter().copied(), results.iter().copied());
    }
    let memory = MemoryType {
        minimum: 0,
        maximum: Some(MAX_PAGES),
        memory64: false,
        shared: true,
        page_size_log2: None,
    };
    let table = TableType {
        element_type: RefType::FUNCREF,
        table64: false,
        minimum: 0,
        maximum: None,
        shared: false,
    };
    let mut module = Module::new();
    module
        .section(&types)
        .section(ImportSection::new().import("env", "memory", memory).import("env", "table", table))
        .section(FunctionSection::new().function(KERNEL))
        .section(ExportSection::new().export("kernel", ExportKind::Func, 0))
        .section(CodeSection::new().function(function));
    module.finish()
}
