//! Operations on four rows. A boolean is a mask of all ones or zeros in each lane. It keeps the shape
//! of the comparison that made it, one vector or two, until it meets a value of the other shape.

use wasm_encoder::ValType::V128;

use super::body::{Body, Locals, Operand, Place, Single};
use super::scalar::{self, at};
use crate::kernel::emit::LANES;
use crate::kernel::ir::{Node, Op, Type};
use crate::schema::Scalar;

/// The vectors in which a value passes round a loop.
pub fn vectors_in(ty: Type) -> usize {
    if ty == Type::F64 { 2 } else { 1 }
}

/// `push` leaves each vector in turn on the stack.
fn made(body: &mut Body, count: usize, mut push: impl FnMut(&mut Body, usize)) -> Locals {
    let keep = |half| {
        push(body, half);
        body.keep(V128)
    };
    (0..count).map(keep).collect()
}

fn splat(body: &mut Body, ty: Type) {
    let mut ins = body.ins();
    match ty {
        Type::Bool => ins.i32_const(-1).i32_mul().i32x4_splat(),
        Type::I32 => ins.i32x4_splat(),
        Type::F32 => ins.f32x4_splat(),
        Type::F64 => ins.f64x2_splat(),
    };
}

pub fn broadcast(body: &mut Body, single: Single) -> Operand {
    body.push(single);
    splat(body, single.ty);
    let vectors = Locals::from_elem(body.keep(V128), vectors_in(single.ty));
    Operand { ty: single.ty, vectors, single: Some(single) }
}

/// Makes a number out of its value in each lane, which `push` leaves on the stack.
pub fn assemble(body: &mut Body, ty: Type, mut push: impl FnMut(&mut Body, u32)) -> Locals {
    let in_each = LANES / vectors_in(ty) as u32;
    made(body, vectors_in(ty), |body, half| {
        push(body, half as u32 * in_each);
        splat(body, ty);
        for lane in 1..in_each {
            push(body, half as u32 * in_each + lane);
            let (mut ins, lane) = (body.ins(), lane as u8);
            match ty {
                Type::F32 => ins.f32x4_replace_lane(lane),
                Type::F64 => ins.f64x2_replace_lane(lane),
                _ => ins.i32x4_replace_lane(lane),
            };
        }
    })
}

/// Picks 32-bit words out of the two vectors on the stack.
fn shuffle(body: &mut Body, words: [u8; 4]) {
    body.ins().i8x16_shuffle(std::array::from_fn(|at| words[at / 4] * 4 + at as u8 % 4));
}

fn pick(body: &mut Body, from: &[u32], words: [u8; 4]) {
    body.ins().local_get(from[0]).local_get(from[from.len() - 1]);
    shuffle(body, words);
}

/// One of so many vectors. Only a mask can have another number of its own.
pub fn push(body: &mut Body, value: &Operand, half: usize, count: usize) {
    match (value.vectors.len(), count) {
        _ if value.single.is_some() => _ = body.ins().local_get(value.vectors[0]),
        (1, 2) => pick(body, &value.vectors, [[0, 0, 1, 1], [2, 2, 3, 3]][half]),
        (2, 1) => pick(body, &value.vectors, [0, 2, 4, 6]),
        _ => _ = body.ins().local_get(value.vectors[half]),
    }
}

/// Leaves a number that is not zero if the condition is `wanted` in some lane.
pub fn any(body: &mut Body, condition: &Operand, wanted: bool) {
    let mut ins = body.ins();
    ins.local_get(condition.vectors[0]);
    if let Some(&second) = condition.vectors.get(1) {
        ins.local_get(second);
        if wanted {
            ins.v128_or()
        } else {
            ins.v128_and()
        };
    }
    if wanted {
        ins.v128_any_true()
    } else {
        ins.i32x4_all_true().i32_eqz()
    };
}

pub fn load(body: &mut Body, scalar: Scalar, ty: Type, address: u32, offset: u32) -> Locals {
    made(body, vectors_in(ty), |body, half| {
        let place = at(offset + (half * 2 * scalar.bytes()) as u32);
        let mut ins = body.ins();
        ins.local_get(address);
        match scalar {
            Scalar::F32 if ty == Type::F64 => ins.v128_load64_zero(place).f64x2_promote_low_f32x4(),
            Scalar::F64 | Scalar::F32 | Scalar::I32 | Scalar::U32 => ins.v128_load(place),
            Scalar::I16 => ins.v128_load16x4_s(place),
            Scalar::U16 => ins.v128_load16x4_u(place),
            Scalar::I8 => {
                ins.v128_load32_zero(place).i16x8_extend_low_i8x16_s().i32x4_extend_low_i16x8_s()
            }
            Scalar::U8 | Scalar::Bool => {
                ins.v128_load32_zero(place).i16x8_extend_low_i8x16_u().i32x4_extend_low_i16x8_u()
            }
        };
    })
}

pub fn store(body: &mut Body, scalar: Scalar, value: &Operand, address: u32, offset: u32) {
    let (width, count) = (scalar.bytes(), value.vectors.len());
    for (half, &vector) in value.vectors.iter().enumerate() {
        let place = at(offset + (half * 2 * width) as u32);
        let low_bytes = std::array::from_fn(|at| (at / width % 4 * 4 + at % width) as u8);
        let mut ins = body.ins();
        ins.local_get(address).local_get(vector);
        match (width, count) {
            (4, 2) => ins.f32x4_demote_f64x2_zero().v128_store64_lane(place, 0),
            (2, _) => ins.local_get(vector).i8x16_shuffle(low_bytes).v128_store64_lane(place, 0),
            (1, _) => ins.local_get(vector).i8x16_shuffle(low_bytes).v128_store32_lane(place, 0),
            _ => ins.v128_store(place),
        };
    }
}

pub fn compute(body: &mut Body, node: &Node, args: &[&Operand]) -> Locals {
    let (op, ty) = (node.op, node.ty);
    match (op, args) {
        (Op::Select, [condition, a, b]) => made(body, vectors_in(ty), |body, half| {
            [a, b, condition].into_iter().for_each(|it| push(body, it, half, vectors_in(ty)));
            body.ins().v128_bitselect();
        }),
        (Op::Shl | Op::Shr | Op::Ushr, [a, Operand { single: Some(count), .. }]) => {
            made(body, 1, |body, _| {
                push(body, a, 0, 1);
                body.push(*count);
                on_stack(body, op, ty);
            })
        }
        (Op::Shl | Op::Shr | Op::Ushr | Op::Clz | Op::Call(_) | Op::CallIf(_), _) => {
            assemble(body, ty, |body, lane| {
                let args: Vec<_> = args.iter().map(|arg| arg.lane(lane)).collect();
                scalar::compute(body, op, ty, &args);
            })
        }
        (Op::Convert | Op::ConvertUnsigned, [a]) => convert(body, node, a),
        (Op::LowBits, [a]) => made(body, 1, |body, _| pick(body, &a.vectors, [0, 2, 4, 6])),
        (Op::CopySign, [a, b]) => made(body, vectors_in(ty), |body, half| {
            body.ins().local_get(b.vectors[half]).local_get(a.vectors[half]);
            body.push(Single { ty, place: Place::Constant(-0.0) });
            splat(body, ty);
            body.ins().v128_bitselect();
        }),
        _ => {
            let varying = args.iter().filter(|arg| arg.single.is_none());
            let count =
                varying.map(|arg| arg.vectors.len()).min().unwrap_or(vectors_in(args[0].ty));
            made(body, count, |body, half| {
                args.iter().for_each(|arg| push(body, arg, half, count));
                on_stack(body, op, args[0].ty);
            })
        }
    }
}

fn convert(body: &mut Body, node: &Node, from: &Operand) -> Locals {
    made(body, vectors_in(node.ty), |body, half| {
        if from.ty == Type::F64 {
            for &vector in &from.vectors {
                body.ins().local_get(vector).f32x4_demote_f64x2_zero();
            }
            return shuffle(body, [0, 1, 4, 5]);
        }
        match half {
            0 => push(body, from, 0, 1),
            _ => pick(body, &from.vectors, [2, 3, 2, 3]),
        }
        let mut ins = body.ins();
        match (from.ty, node.ty, node.op) {
            (Type::F32, ..) => ins.f64x2_promote_low_f32x4(),
            (_, Type::F32, _) => ins.f32x4_convert_i32x4_s(),
            (.., Op::ConvertUnsigned) => ins.f64x2_convert_low_i32x4_u(),
            _ => ins.f64x2_convert_low_i32x4_s(),
        };
    })
}

fn on_stack(body: &mut Body, op: Op, from: Type) {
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
        Op::Eq => by_type!(f64x2_eq, f32x4_eq, i32x4_eq),
        Op::Lt => by_type!(f64x2_lt, f32x4_lt, i32x4_lt_s),
        Op::Le => by_type!(f64x2_le, f32x4_le, i32x4_le_s),
        Op::Add => by_type!(f64x2_add, f32x4_add, i32x4_add),
        Op::Sub => by_type!(f64x2_sub, f32x4_sub, i32x4_sub),
        Op::Mul => by_type!(f64x2_mul, f32x4_mul, i32x4_mul),
        Op::Div => by_type!(f64x2_div, f32x4_div),
        Op::Min => by_type!(f64x2_min, f32x4_min, i32x4_min_s),
        Op::Max => by_type!(f64x2_max, f32x4_max, i32x4_max_s),
        Op::PickLess => by_type!(f64x2_pmin, f32x4_pmin, i32x4_min_s),
        Op::PickGreater => by_type!(f64x2_pmax, f32x4_pmax, i32x4_max_s),
        Op::Neg => by_type!(f64x2_neg, f32x4_neg, i32x4_neg),
        Op::Abs => by_type!(f64x2_abs, f32x4_abs, i32x4_abs),
        Op::Sqrt => by_type!(f64x2_sqrt, f32x4_sqrt),
        Op::Floor => by_type!(f64x2_floor, f32x4_floor),
        Op::Ceil => by_type!(f64x2_ceil, f32x4_ceil),
        Op::Trunc => by_type!(f64x2_trunc, f32x4_trunc),
        Op::Not => ins.v128_not(),
        Op::And | Op::BitAnd => ins.v128_and(),
        Op::Or | Op::BitOr => ins.v128_or(),
        Op::BitXor => ins.v128_xor(),
        Op::Shl => ins.i32x4_shl(),
        Op::Shr => ins.i32x4_shr_s(),
        Op::Ushr => ins.i32x4_shr_u(),
        _ => unreachable!("narrowing leaves no such operation"),
    };
}
