//! Reads of what lies beyond the rows, and calls into the session.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{
    self as clif, AbiParam, Block, BlockArg, InstBuilder, Signature, StackSlot, StackSlotData,
    StackSlotKind, types,
};
use cranelift_frontend::FunctionBuilder;

use super::memory::{ACCESS, Address};
use super::walk::{Lanes, Registers};
use crate::kernel::ir::{Node, Op};
use crate::kernel::lanes::MAX_LANES;
use crate::kernel::session::{self, Extent, Span};

pub struct Outside {
    spans: clif::Value,
    session: clif::Value,
    /// For the arguments and the answers of any one call.
    room: StackSlot,
}

impl Outside {
    pub fn new(
        builder: &mut FunctionBuilder,
        largest: Extent,
        spans: clif::Value,
        session: clif::Value,
    ) -> Self {
        let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, largest.room_bytes() as u32, 3);
        Self { spans, session, room: builder.create_sized_stack_slot(slot) }
    }

    /// One row's `Peek` or `PeekTable`, or all lanes' `PeekRank`. It is safe whatever its arguments hold.
    pub fn peek(
        &self,
        builder: &mut FunctionBuilder,
        lanes: &mut impl Lanes,
        node: &Node,
        args: &[clif::Value],
    ) -> Registers {
        let (Op::Peek(source, scalar)
        | Op::PeekTable(source, scalar)
        | Op::PeekRank(source, scalar)) = node.op
        else {
            unreachable!("not a read of a source");
        };
        let [outside, after] = [(); 2].map(|()| builder.create_block());
        let mut span = Address { base: self.spans, offset: (source * size_of::<Span>()) as i32 };
        let mut index = args[0];
        match node.op {
            Op::PeekTable(..) => span = element(builder, span, args[1], size_of::<Span>(), outside),
            // The span has whole ranks, so one that has the first lane's has them all.
            Op::PeekRank(..) => {
                index = builder.ins().ishl_imm_u(index, i64::from(MAX_LANES.ilog2()))
            }
            _ => {}
        }
        let leave = |builder: &mut FunctionBuilder, registers: Registers| {
            let args: Vec<_> = registers.into_iter().map(BlockArg::Value).collect();
            builder.ins().jump(after, &args);
        };
        let address = element(builder, span, index, scalar.bytes(), outside);
        let value = lanes.load(builder, scalar, node.ty, address);
        leave(builder, value);

        builder.set_cold_block(outside);
        builder.switch_to_block(outside);
        let zero = lanes.constant(builder, node.ty, 0.0);
        leave(builder, zero);
        builder.switch_to_block(after);
        let types = lanes.register_types(node.ty);
        types.into_iter().map(|ty| builder.append_block_param(after, ty)).collect()
    }

    /// The address of one of a call's doubles.
    pub fn room(&self, builder: &mut FunctionBuilder, place: usize) -> Address {
        let base = builder.ins().stack_addr(types::I64, self.room, 0);
        Address { base, offset: (place * size_of::<f64>()) as i32 }
    }

    pub fn call(
        &self,
        builder: &mut FunctionBuilder,
        site: usize,
        first_row: clif::Value,
        extent: Extent,
        running: clif::Value,
    ) {
        let mut signature = Signature::new(builder.func.signature.call_conv);
        signature.params = vec![AbiParam::new(types::I64); 5];
        signature.params.push(AbiParam::new(types::I32));
        let signature = builder.import_signature(signature);
        let [serve, site, extent] = [session::serve as *const () as usize, site, extent.0]
            .map(|constant| builder.ins().iconst(types::I64, constant as i64));
        let args = [self.session, site, first_row, self.room(builder, 0).base, extent, running];
        builder.ins().call_indirect(signature, serve, &args);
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

/// Runs `emit`'s code if `condition` is not zero.
pub fn only_if(
    builder: &mut FunctionBuilder,
    condition: clif::Value,
    emit: impl FnOnce(&mut FunctionBuilder),
) {
    let [taken, after] = [(); 2].map(|()| builder.create_block());
    builder.ins().brif(condition, taken, &[], after, &[]);
    builder.switch_to_block(taken);
    emit(builder);
    builder.ins().jump(after, &[]);
    builder.switch_to_block(after);
}
