//! Operations on one row, which leave their result on the stack.

use wasm_encoder::MemArg;

use super::body::{Body, Single};
use super::function::{BINARY, UNARY};
use crate::kernel::ir::{Op, Type};
use crate::schema::Scalar;

pub fn at(offset: u32) -> MemArg {
    MemArg { offset: offset.into(), align: 0, target: Default::default(), ordering: None }
}

/// From the address on the stack.
pub fn load(body: &mut Body, scalar: Scalar, ty: Type, offset: u32) {
    let (mut ins, place) = (body.ins(), at(offset));
    match scalar {
        Scalar::F64 => ins.f64_load(place),
        Scalar::F32 if ty == Type::F64 => ins.f32_load(place).f64_promote_f32(),
        Scalar::F32 => ins.f32_load(place),
        Scalar::I32 | Scalar::U32 => ins.i32_load(place),
        Scalar::I16 => ins.i32_load16_s(place),
        Scalar::U16 => ins.i32_load16_u(place),
        Scalar::I8 => ins.i32_load8_s(place),
        Scalar::U8 | Scalar::Bool => ins.i32_load8_u(place),
    };
}

/// To the address on the stack.
pub fn store(body: &mut Body, scalar: Scalar, value: Single, offset: u32) {
    body.push(value);
    let (mut ins, place) = (body.ins(), at(offset));
    match (scalar, scalar.bytes()) {
        (Scalar::F64, _) => ins.f64_store(place),
        (Scalar::F32, _) if value.ty == Type::F64 => ins.f32_demote_f64().f32_store(place),
        (Scalar::F32, _) => ins.f32_store(place),
        (_, 1) => ins.i32_store8(place),
        (_, 2) => ins.i32_store16(place),
        _ => ins.i32_store(place),
    };
}

pub fn compute(body: &mut Body, op: Op, ty: Type, args: &[Single]) {
    let select = |body: &mut Body, [then, otherwise]: [Single; 2], less: [Single; 2]| {
        [then, otherwise].into_iter().for_each(|it| body.push(it));
        compute(body, Op::Lt, Type::Bool, &less);
        body.ins().select();
    };
    match (op, ty, args) {
        (Op::Call(function) | Op::CallIf(function), ..) => {
            args[args.len() - function.arity()..].iter().for_each(|&it| body.push(it));
            let signature = if function.arity() == 1 { UNARY } else { BINARY };
            body.ins().i32_const(function.address() as i32).call_indirect(0, signature);
        }
        (Op::Select, _, &[condition, a, b]) => {
            [a, b, condition].into_iter().for_each(|it| body.push(it));
            body.ins().select();
        }
        (Op::PickLess, _, &[a, b]) | (Op::Min, Type::I32, &[a, b]) => select(body, [b, a], [b, a]),
        (Op::PickGreater, _, &[a, b]) | (Op::Max, Type::I32, &[a, b]) => {
            select(body, [b, a], [a, b])
        }
        (Op::Abs, Type::I32, &[a]) => {
            compute(body, Op::Neg, ty, args);
            [a, a].into_iter().for_each(|it| body.push(it));
            body.ins().i32_const(0).i32_lt_s().select();
        }
        _ => {
            args.iter().for_each(|&it| body.push(it));
            on_stack(body, op, args[0].ty, ty);
        }
    }
}

fn on_stack(body: &mut Body, op: Op, from: Type, to: Type) {
    let mut ins = body.ins();
    macro_rules! by_type {
        ($f64:ident, $f32:ident $(, $i32:ident)?) => {
            match from {
                Type::F64 => ins.$f64(),
                $(Type::I32 | Type::Bool => ins.$i32(),)?
                _ => ins.$f32(),
            }
        };
    }
    match op {
        Op::Eq => by_type!(f64_eq, f32_eq, i32_eq),
        Op::Lt => by_type!(f64_lt, f32_lt, i32_lt_s),
        Op::Le => by_type!(f64_le, f32_le, i32_le_s),
        Op::Add => by_type!(f64_add, f32_add, i32_add),
        Op::Sub => by_type!(f64_sub, f32_sub, i32_sub),
        Op::Mul => by_type!(f64_mul, f32_mul, i32_mul),
        Op::Div => by_type!(f64_div, f32_div),
        Op::Min => by_type!(f64_min, f32_min),
        Op::Max => by_type!(f64_max, f32_max),
        Op::Neg if from == Type::I32 => ins.i32_const(-1).i32_mul(),
        Op::Neg => by_type!(f64_neg, f32_neg),
        Op::Abs => by_type!(f64_abs, f32_abs),
        Op::Sqrt => by_type!(f64_sqrt, f32_sqrt),
        Op::Floor => by_type!(f64_floor, f32_floor),
        Op::Ceil => by_type!(f64_ceil, f32_ceil),
        Op::Trunc => by_type!(f64_trunc, f32_trunc),
        Op::CopySign => by_type!(f64_copysign, f32_copysign),
        Op::Not => ins.i32_eqz(),
        Op::And | Op::BitAnd => ins.i32_and(),
        Op::Or | Op::BitOr => ins.i32_or(),
        Op::BitXor => ins.i32_xor(),
        Op::Shl => ins.i32_shl(),
        Op::Shr => ins.i32_shr_s(),
        Op::Ushr => ins.i32_shr_u(),
        Op::Clz => ins.i32_clz(),
        Op::Convert if (from, to) == (Type::I32, Type::F32) => ins.f32_convert_i32_s(),
        Op::Convert => by_type!(f32_demote_f64, f64_promote_f32, f64_convert_i32_s),
        Op::ConvertUnsigned => ins.f64_convert_i32_u(),
        Op::LowBits => ins.i64_reinterpret_f64().i32_wrap_i64(),
        _ => unreachable!("narrowing leaves no such operation"),
    };
}
