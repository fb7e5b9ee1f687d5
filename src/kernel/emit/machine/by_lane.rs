//! Operations that take a vector apart: gathers, scatters and calls into the session.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use cranelift_frontend::FunctionBuilder;

use super::memory::Memory;
use super::outside::only_if;
use super::scalar::OneRow;
use super::walk::{Lanes, Operand, Registers, Rows};
use crate::kernel::ir::{Node, Op};
use crate::kernel::session::Extent;
use crate::schema::Scalar;

/// Gives no registers for an operation that has no value.
pub fn emit(
    builder: &mut FunctionBuilder,
    lanes: &mut impl Lanes,
    memory: &Memory,
    node: &Node,
    args: &[&Operand],
    rows: Rows,
) -> Registers {
    if let Op::Ask(site) | Op::Tell(site) = node.op {
        return call_session(builder, lanes, memory, site, node, args, rows);
    }
    let results = (0..lanes.count()).filter_map(|lane| {
        let args: Vec<_> = args.iter().map(|arg| lanes.lane(builder, arg, lane)).collect();
        let row = builder.ins().iadd_imm_s(rows.row, i64::from(rows.ahead + lane));
        one_row(builder, memory, node, &args, row)
    });
    let results: Vec<_> = results.collect();
    if results.is_empty() { results } else { lanes.assemble(builder, node.ty, &results) }
}

fn one_row(
    builder: &mut FunctionBuilder,
    memory: &Memory,
    node: &Node,
    args: &[clif::Value],
    row: clif::Value,
) -> Option<clif::Value> {
    match node.op {
        Op::Element(column, _) => {
            let address = memory.element(builder, column, row, args[1]);
            OneRow.load(builder, column.scalar(), node.ty, address).pop()
        }
        Op::SetElement(column, _) => {
            only_if(builder, args[0], |builder| {
                let address = memory.element(builder, column, row, args[1]);
                let value = Operand { registers: vec![args[2]], uniform: None };
                OneRow.store(builder, column.scalar(), &value, address);
            });
            None
        }
        _ => memory.outside.peek(builder, &mut OneRow, node, args).pop(),
    }
}

fn call_session(
    builder: &mut FunctionBuilder,
    lanes: &mut impl Lanes,
    memory: &Memory,
    site: usize,
    node: &Node,
    args: &[&Operand],
    rows: Rows,
) -> Registers {
    let (running, numbers, count) = (args[0], &args[1..], lanes.count() as usize);
    let extent = Extent::new(numbers.len(), count);
    let answers = memory.outside.room(builder, extent.doubles());
    let has_answers = matches!(node.op, Op::Ask(_));
    if has_answers {
        let zeros = Operand { registers: lanes.constant(builder, node.ty, 0.0), uniform: None };
        lanes.store(builder, Scalar::F64, &zeros, answers);
    }
    let any = lanes.any(builder, running, true);
    only_if(builder, any, |builder| {
        for (place, number) in numbers.iter().enumerate() {
            let address = memory.outside.room(builder, place * count);
            lanes.store(builder, Scalar::F64, number, address);
        }
        let mut bits = builder.ins().iconst(types::I32, 0);
        for lane in 0..lanes.count() {
            let mask = lanes.lane(builder, running, lane);
            let is_running = builder.ins().icmp_imm_u(IntCC::NotEqual, mask, 0);
            let bit = builder.ins().uextend(types::I32, is_running);
            let bit = builder.ins().ishl_imm_u(bit, i64::from(lane));
            bits = builder.ins().bor(bits, bit);
        }
        let first_row = builder.ins().iadd_imm_s(rows.row, i64::from(rows.ahead));
        memory.outside.call(builder, site, first_row, extent, bits);
    });
    if has_answers { lanes.load(builder, Scalar::F64, node.ty, answers) } else { Vec::new() }
}
