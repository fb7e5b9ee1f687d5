//! Operations on one row. A boolean is a byte that holds 0 or 1.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, AbiParam, InstBuilder, MemFlagsData, Signature, types};
use cranelift_frontend::FunctionBuilder;

use super::memory::{ACCESS, Address};
use super::walk::{Lanes, Operand, Registers};
use crate::kernel::ir::{Node, Op, Type};
use crate::kernel::math::HostFunction;
use crate::schema::Scalar;

pub struct OneRow;

impl Lanes for OneRow {
    fn count(&self) -> u32 {
        1
    }

    fn register_types(&self, ty: Type) -> Vec<clif::Type> {
        vec![match ty {
            Type::Bool => types::I8,
            Type::I32 => types::I32,
            Type::F32 => types::F32,
            Type::F64 => types::F64,
        }]
    }

    fn canonical(&mut self, _: &mut FunctionBuilder, _: Type, value: &Operand) -> Registers {
        value.registers.clone()
    }

    fn constant(&mut self, builder: &mut FunctionBuilder, ty: Type, value: f64) -> Registers {
        vec![constant(builder, ty, value)]
    }

    fn broadcast(&mut self, _: &mut FunctionBuilder, _: Type, scalar: clif::Value) -> Registers {
        vec![scalar]
    }

    fn load(
        &mut self,
        builder: &mut FunctionBuilder,
        scalar: Scalar,
        ty: Type,
        address: Address,
    ) -> Registers {
        let Address { base, offset } = address;
        let ins = builder.ins();
        let loaded = match scalar {
            Scalar::F64 => ins.load(types::F64, ACCESS, base, offset),
            Scalar::F32 => ins.load(types::F32, ACCESS, base, offset),
            Scalar::I32 | Scalar::U32 => ins.load(types::I32, ACCESS, base, offset),
            Scalar::I16 => ins.sload16(types::I32, ACCESS, base, offset),
            Scalar::U16 => ins.uload16(types::I32, ACCESS, base, offset),
            Scalar::I8 => ins.sload8(types::I32, ACCESS, base, offset),
            Scalar::U8 | Scalar::Bool => ins.uload8(types::I32, ACCESS, base, offset),
        };
        let widens = (scalar, ty) == (Scalar::F32, Type::F64);
        vec![if widens { builder.ins().fpromote(types::F64, loaded) } else { loaded }]
    }

    fn store(
        &mut self,
        builder: &mut FunctionBuilder,
        scalar: Scalar,
        value: &Operand,
        address: Address,
    ) {
        let Address { base, offset } = address;
        let mut value = value.registers[0];
        if scalar == Scalar::F32 && type_of(builder, value) == types::F64 {
            value = builder.ins().fdemote(types::F32, value);
        }
        match scalar.bytes() {
            1 => builder.ins().istore8(ACCESS, value, base, offset),
            2 => builder.ins().istore16(ACCESS, value, base, offset),
            _ => builder.ins().store(ACCESS, value, base, offset),
        };
    }

    fn compute(
        &mut self,
        builder: &mut FunctionBuilder,
        node: &Node,
        args: &[&Operand],
    ) -> Registers {
        let args: Vec<clif::Value> = args.iter().map(|arg| arg.registers[0]).collect();
        vec![compute(builder, node.op, node.ty, &args)]
    }

    fn any(
        &mut self,
        builder: &mut FunctionBuilder,
        condition: &Operand,
        wanted: bool,
    ) -> clif::Value {
        if wanted {
            condition.registers[0]
        } else {
            compute(builder, Op::Not, Type::Bool, &condition.registers)
        }
    }

    fn any_set(&mut self, _: &mut FunctionBuilder, words: &Operand) -> clif::Value {
        words.registers[0]
    }

    fn assemble(&mut self, _: &mut FunctionBuilder, _: Type, lanes: &[clif::Value]) -> Registers {
        lanes.to_vec()
    }

    fn lane(&mut self, _: &mut FunctionBuilder, value: &Operand, _: u32) -> clif::Value {
        value.registers[0]
    }
}

pub fn type_of(builder: &FunctionBuilder, value: clif::Value) -> clif::Type {
    builder.func.dfg.value_type(value)
}

fn constant(builder: &mut FunctionBuilder, ty: Type, value: f64) -> clif::Value {
    match ty {
        Type::Bool => builder.ins().iconst(types::I8, value as i64),
        Type::I32 => builder.ins().iconst(types::I32, i64::from(value as i32 as u32)),
        Type::F32 => builder.ins().f32const(value as f32),
        Type::F64 => builder.ins().f64const(value),
    }
}

pub fn compute(
    builder: &mut FunctionBuilder,
    op: Op,
    ty: Type,
    args: &[clif::Value],
) -> clif::Value {
    let result = OneRow.register_types(ty)[0];
    match (op, args) {
        (Op::Const(bits), _) => constant(builder, ty, f64::from_bits(bits)),
        (Op::Call(function), _) => call(builder, function, args),
        (Op::CallIf(function), _) => call(builder, function, &args[1..]),
        (Op::Not, &[a]) => builder.ins().bxor_imm_u(a, 1),
        // Cranelift would branch to select a float, and what decides it is often unpredictable.
        (Op::Select, &[condition, a, b]) if result.is_float() => {
            let [a, b] = [a, b]
                .map(|side| builder.ins().bitcast(result.as_int(), MemFlagsData::new(), side));
            let bits = builder.ins().select(condition, a, b);
            builder.ins().bitcast(result, MemFlagsData::new(), bits)
        }
        (Op::Select, &[condition, a, b]) => builder.ins().select(condition, a, b),
        (Op::Clz, &[a]) => builder.ins().clz(a),
        (Op::CopySign, &[a, b]) => builder.ins().fcopysign(a, b),
        (Op::PickLess | Op::PickGreater, &[a, b]) => {
            let second_wins = second_wins(builder, op, a, b);
            builder.ins().select(second_wins, b, a)
        }
        (Op::Convert, &[a]) => match type_of(builder, a) {
            types::F32 => builder.ins().fpromote(result, a),
            types::F64 => builder.ins().fdemote(result, a),
            _ => builder.ins().fcvt_from_sint(result, a),
        },
        (Op::ConvertUnsigned, &[a]) => builder.ins().fcvt_from_uint(result, a),
        (Op::LowBits, &[a]) => {
            let bits = builder.ins().bitcast(types::I64, MemFlagsData::new(), a);
            builder.ins().ireduce(result, bits)
        }
        _ => elementwise(builder, op, args),
    }
}

pub fn second_wins(
    builder: &mut FunctionBuilder,
    pick: Op,
    a: clif::Value,
    b: clif::Value,
) -> clif::Value {
    elementwise(builder, Op::Lt, &if pick == Op::PickLess { [b, a] } else { [a, b] })
}

fn call(
    builder: &mut FunctionBuilder,
    function: HostFunction,
    args: &[clif::Value],
) -> clif::Value {
    let mut signature = Signature::new(builder.func.signature.call_conv);
    signature.params = vec![AbiParam::new(types::F64); args.len()];
    signature.returns = vec![AbiParam::new(types::F64)];
    let signature = builder.import_signature(signature);
    let address = builder.ins().iconst(types::I64, function.address() as i64);
    let call = builder.ins().call_indirect(signature, address, args);
    builder.inst_results(call)[0]
}

/// The operations that are one Cranelift instruction for a scalar and a vector alike.
pub fn elementwise(builder: &mut FunctionBuilder, op: Op, args: &[clif::Value]) -> clif::Value {
    let is_float = type_of(builder, args[0]).lane_type().is_float();
    let ins = builder.ins();
    match (op, is_float, args) {
        (Op::Eq, true, &[a, b]) => ins.fcmp(FloatCC::Equal, a, b),
        (Op::Lt, true, &[a, b]) => ins.fcmp(FloatCC::LessThan, a, b),
        (Op::Le, true, &[a, b]) => ins.fcmp(FloatCC::LessThanOrEqual, a, b),
        (Op::Add, true, &[a, b]) => ins.fadd(a, b),
        (Op::Sub, true, &[a, b]) => ins.fsub(a, b),
        (Op::Mul, true, &[a, b]) => ins.fmul(a, b),
        (Op::Div, true, &[a, b]) => ins.fdiv(a, b),
        (Op::Min, true, &[a, b]) => ins.fmin(a, b),
        (Op::Max, true, &[a, b]) => ins.fmax(a, b),
        (Op::Neg, true, &[a]) => ins.fneg(a),
        (Op::Abs, true, &[a]) => ins.fabs(a),
        (Op::Sqrt, true, &[a]) => ins.sqrt(a),
        (Op::Floor, true, &[a]) => ins.floor(a),
        (Op::Ceil, true, &[a]) => ins.ceil(a),
        (Op::Trunc, true, &[a]) => ins.trunc(a),
        (Op::Eq, false, &[a, b]) => ins.icmp(IntCC::Equal, a, b),
        (Op::Lt, false, &[a, b]) => ins.icmp(IntCC::SignedLessThan, a, b),
        (Op::Le, false, &[a, b]) => ins.icmp(IntCC::SignedLessThanOrEqual, a, b),
        (Op::Add, false, &[a, b]) => ins.iadd(a, b),
        (Op::Sub, false, &[a, b]) => ins.isub(a, b),
        (Op::Mul, false, &[a, b]) => ins.imul(a, b),
        (Op::Min, false, &[a, b]) => ins.smin(a, b),
        (Op::Max, false, &[a, b]) => ins.smax(a, b),
        (Op::Neg, false, &[a]) => ins.ineg(a),
        (Op::Abs, false, &[a]) => ins.iabs(a),
        (Op::And | Op::BitAnd, false, &[a, b]) => ins.band(a, b),
        (Op::Or | Op::BitOr, false, &[a, b]) => ins.bor(a, b),
        (Op::BitXor, false, &[a, b]) => ins.bxor(a, b),
        (Op::Shl, false, &[a, b]) => ins.ishl(a, b),
        (Op::Shr, false, &[a, b]) => ins.sshr(a, b),
        (Op::Ushr, false, &[a, b]) => ins.ushr(a, b),
        _ => unreachable!("narrowing leaves no {op:?} of this type"),
    }
}
