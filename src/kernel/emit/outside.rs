//! One row's reads of what lies beyond it, and its calls into the session.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{
    self as clif, AbiParam, Block, BlockArg, InstBuilder, Signature, StackSlot, StackSlotData,
    StackSlotKind, types,
};
use cranelift_frontend::FunctionBuilder;

use super::memory::{ACCESS, Address};
use super::scalar::{OneRow, type_of};
use super::walk::Lanes;
use crate::kernel::ir::{Graph, Node, Op};
use crate::kernel::session::{self, Span};

pub struct Outside {
    spans: clif::Value,
    session: clif::Value,
    /// Room for the arguments of any one call.
    arguments: StackSlot,
}

impl Outside {
    pub fn new(
        builder: &mut FunctionBuilder,
        graph: &Graph,
        spans: clif::Value,
        session: clif::Value,
    ) -> Self {
        let most = graph.values().map(|value| graph[value].args().len()).max().unwrap_or(0);
        let bytes = (most * size_of::<f64>()) as u32;
        let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, bytes, 3);
        Self { spans, session, arguments: builder.create_sized_stack_slot(slot) }
    }

    /// A `Peek` or a `PeekTable`. It is safe whatever its arguments hold.
    pub fn peek(
        &self,
        builder: &mut FunctionBuilder,
        node: &Node,
        args: &[clif::Value],
    ) -> clif::Value {
        let (Op::Peek(source, scalar) | Op::PeekTable(source, scalar)) = node.op else {
            unreachable!("not a read of a source");
        };
        let [outside, after] = [(); 2].map(|()| builder.create_block());
        let mut span = Address { base: self.spans, offset: (source * size_of::<Span>()) as i32 };
        if let Op::PeekTable(..) = node.op {
            span = element(builder, span, args[1], size_of::<Span>(), outside);
        }
        let address = element(builder, span, args[0], scalar.bytes(), outside);
        let value = OneRow.load(builder, scalar, node.ty, address)[0];
        builder.ins().jump(after, &[BlockArg::Value(value)]);

        builder.set_cold_block(outside);
        builder.switch_to_block(outside);
        let zero = OneRow.constant(builder, node.ty, 0.0)[0];
        builder.ins().jump(after, &[BlockArg::Value(zero)]);
        builder.switch_to_block(after);
        builder.append_block_param(after, type_of(builder, value))
    }

    pub fn call(
        &self,
        builder: &mut FunctionBuilder,
        site: usize,
        row: clif::Value,
        args: &[clif::Value],
    ) -> clif::Value {
        let arguments = builder.ins().stack_addr(types::I64, self.arguments, 0);
        for (place, &arg) in args.iter().enumerate() {
            builder.ins().store(ACCESS, arg, arguments, (place * size_of::<f64>()) as i32);
        }
        let mut signature = Signature::new(builder.func.signature.call_conv);
        signature.params = vec![AbiParam::new(types::I64); 5];
        signature.returns = vec![AbiParam::new(types::F64)];
        let signature = builder.import_signature(signature);
        let [serve, site, count] = [session::serve as *const () as usize, site, args.len()]
            .map(|constant| builder.ins().iconst(types::I64, constant as i64));
        let args = [self.session, site, row, arguments, count];
        let call = builder.ins().call_indirect(signature, serve, &args);
        builder.inst_results(call)[0]
    }
}

/// The address of a span's element. A branch keeps the check out of the chain of dependent loads.
fn element(
    builder: &mut FunctionBuilder,
    span: Address,
    index: clif::Value,
    bytes: usize,
    outside: Block,
) -> Address {
    let word = |builder: &mut FunctionBuilder, at: usize| {
        builder.ins().load(types::I64, ACCESS, span.base, span.offset + at as i32)
    };
    let index = builder.ins().uextend(types::I64, index);
    let length = word(builder, offset_of!(Span, length));
    let (fits, inside) =
        (builder.ins().icmp(IntCC::UnsignedLessThan, index, length), builder.create_block());
    builder.ins().brif(fits, inside, &[], outside, &[]);
    builder.switch_to_block(inside);
    let start = word(builder, offset_of!(Span, address));
    let distance = builder.ins().ishl_imm_u(index, i64::from(bytes.ilog2()));
    Address { base: builder.ins().iadd(start, distance), offset: 0 }
}

/// Runs `emit`'s code if `condition` is not zero. Gives its double, or else zero.
pub fn only_if(
    builder: &mut FunctionBuilder,
    condition: clif::Value,
    rare: bool,
    emit: impl FnOnce(&mut FunctionBuilder) -> Option<clif::Value>,
) -> clif::Value {
    let [taken, after] = [(); 2].map(|()| builder.create_block());
    let result = builder.append_block_param(after, types::F64);
    let zero = builder.ins().f64const(0.0);
    builder.ins().brif(condition, taken, &[], after, &[BlockArg::Value(zero)]);
    if rare {
        builder.set_cold_block(taken);
    }
    builder.switch_to_block(taken);
    let value = emit(builder).unwrap_or_else(|| builder.ins().f64const(0.0));
    builder.ins().jump(after, &[BlockArg::Value(value)]);
    builder.switch_to_block(after);
    result
}
