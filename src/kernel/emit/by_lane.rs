//! Operations that are done for one lane after another: gathers, scatters and calls.

use cranelift_codegen::ir::{self as clif, InstBuilder};
use cranelift_frontend::FunctionBuilder;

use super::memory::Memory;
use super::outside::only_if;
use super::scalar::OneRow;
use super::walk::{Lanes, Operand, Registers, Rows};
use crate::kernel::ir::{Node, Op};

/// Gives no registers for an operation that has no value.
pub fn emit(
    builder: &mut FunctionBuilder,
    lanes: &mut impl Lanes,
    memory: &Memory,
    node: &Node,
    args: &[&Operand],
    rows: Rows,
) -> Registers {
    let count = lanes.count();
    let skippable = matches!(node.op, Op::Tell(_)) && count > 1;
    let any = skippable.then(|| lanes.any(builder, args[0], true));
    let mut each_lane = |builder: &mut FunctionBuilder| -> Vec<clif::Value> {
        let results = (0..count).map(|lane| {
            let args: Vec<_> = args.iter().map(|arg| lanes.lane(builder, arg, lane)).collect();
            let row = builder.ins().iadd_imm_s(rows.row, i64::from(rows.ahead + lane));
            one_row(builder, memory, node, &args, row, skippable)
        });
        results.collect()
    };
    if let Some(any) = any {
        only_if(builder, any, true, |builder| each_lane(builder).pop());
        return Vec::new();
    }
    let results = each_lane(builder);
    match node.op {
        Op::Tell(_) | Op::SetElement(..) => Vec::new(),
        _ => lanes.assemble(builder, node.ty, &results),
    }
}

fn one_row(
    builder: &mut FunctionBuilder,
    memory: &Memory,
    node: &Node,
    args: &[clif::Value],
    row: clif::Value,
    rare: bool,
) -> clif::Value {
    match node.op {
        Op::Ask(site) | Op::Tell(site) => only_if(builder, args[0], rare, |builder| {
            Some(memory.outside.call(builder, site, row, &args[1..]))
        }),
        Op::Element(column, _) => {
            let address = memory.element(builder, column, row, args[1]);
            OneRow.load(builder, column.scalar(), node.ty, address)[0]
        }
        Op::SetElement(column, _) => only_if(builder, args[0], rare, |builder| {
            let address = memory.element(builder, column, row, args[1]);
            let value = Operand { registers: vec![args[2]], uniform: None };
            OneRow.store(builder, column.scalar(), &value, address);
            None
        }),
        _ => memory.outside.peek(builder, node, args),
    }
}
