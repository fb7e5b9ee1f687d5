//! The instructions for each operation that works on whole vectors.

use std::mem::offset_of;

use iced_x86::Code::{self, *};
use iced_x86::Register::{EAX, RAX};

use super::listing::{Address, Listing, Vector, put};
use super::stack::{PASS, PRESENT};
use super::walk::Walk;
use crate::kernel::PassInfo;
use crate::kernel::ir::{Node, Op, Type, Value};

// Predicates of `vcmpps`, and modes of `vroundps` that raise no exception.
const EQUAL: u8 = 0;
const LESS: u8 = 1;
const LESS_OR_EQUAL: u8 = 2;
const UNORDERED: u8 = 3;
const DOWN: u8 = 9;
const UP: u8 = 10;
const TOWARDS_ZERO: u8 = 11;

impl Walk<'_> {
    pub fn operate(&mut self, node: &Node) -> Vec<Vector> {
        match (node.op, node.args()) {
            (Op::Const(bits), _) => vec![number(&mut self.listing, node.ty, f64::from_bits(bits))],
            (Op::Dt, _) => self.of_pass(offset_of!(PassInfo, dt)),
            (Op::Tick, _) => self.of_pass(offset_of!(PassInfo, tick)),
            (Op::Seed, _) => self.of_pass(offset_of!(PassInfo, seed)),
            (Op::Present(param), _) => self.is_present(param),
            (Op::Not | Op::And | Op::Or, args) => self.logic(node.op, args),
            (Op::Select, &[condition, a, b]) => {
                let masks = self.mask(condition, self.parts(node.ty));
                let sides = self.vectors(a).into_iter().zip(self.vectors(b));
                sides
                    .zip(masks)
                    .map(|((a, b), mask)| blend(&mut self.listing, mask, a, b))
                    .collect()
            }
            (Op::Convert | Op::ConvertUnsigned | Op::LowBits, &[from]) => self.convert(node, from),
            (Op::Shl | Op::Shr | Op::Ushr, &[a, count]) => self.shift(node.op, a, count),
            (op, args) => {
                let ty = self.graph[args[0]].ty;
                let mut args = args.to_vec();
                // Only the second may stay in memory, as a uniform often does.
                if matches!(op, Op::Add | Op::Mul | Op::Eq | Op::BitAnd | Op::BitOr | Op::BitXor) {
                    args.sort_by_key(|&arg| self.spread(arg).is_uniform());
                }
                let parts = (0..self.parts(ty)).map(|part| {
                    let args: Vec<_> =
                        args.iter().map(|&arg| self.spread(arg).part(part)).collect();
                    match ty {
                        Type::F32 | Type::F64 => on_floats(&mut self.listing, op, ty, &args),
                        Type::I32 | Type::Bool => on_words(&mut self.listing, op, &args),
                    }
                });
                parts.collect()
            }
        }
    }

    fn of_pass(&mut self, offset: usize) -> Vec<Vector> {
        put!(self.listing, Mov_r64_rm64, RAX, PASS);
        vec![self.listing.make(VEX_Vbroadcastsd_ymm_m64, &[Address::new(RAX, offset).into()])]
    }

    fn is_present(&mut self, param: usize) -> Vec<Vector> {
        put!(self.listing, Mov_r64_rm64, RAX, PRESENT);
        put!(self.listing, Movzx_r32_rm8, EAX, Address::new(RAX, param));
        put!(self.listing, Neg_rm32, EAX);
        vec![self.listing.broadcast_eax()]
    }

    fn logic(&mut self, op: Op, args: &[Value]) -> Vec<Vector> {
        let varying = args.iter().map(|&arg| self.spread(arg)).filter(|arg| !arg.is_uniform());
        let parts = varying.map(|arg| arg.parts().len()).min().unwrap_or(self.parts(Type::Bool));
        let masks: Vec<_> = args.iter().map(|&arg| self.mask(arg, parts)).collect();
        let results = (0..parts).map(|part| {
            let args: Vec<_> = masks.iter().map(|mask| mask[part]).collect();
            on_words(&mut self.listing, op, &args)
        });
        results.collect()
    }

    /// JavaScript takes a count modulo 32, where these instructions would shift everything out.
    fn shift(&mut self, op: Op, value: Value, count: Value) -> Vec<Vector> {
        let (by_constant, by_lanes) = match op {
            Op::Shl => (VEX_Vpslld_ymm_ymm_imm8, VEX_Vpsllvd_ymm_ymm_ymmm256),
            Op::Shr => (VEX_Vpsrad_ymm_ymm_imm8, VEX_Vpsravd_ymm_ymm_ymmm256),
            _ => (VEX_Vpsrld_ymm_ymm_imm8, VEX_Vpsrlvd_ymm_ymm_ymmm256),
        };
        let constant = self.graph.as_constant(count).map(|count| (count as i32 & 31) as u8);
        let parts = self.vectors(value).into_iter().zip(self.vectors(count));
        let listing = &mut self.listing;
        let results = parts.map(|(value, count)| match constant {
            Some(count) => listing.make(by_constant, &[value.whole(), count.into()]),
            None => {
                let low_bits = listing.words(31);
                let count = listing.binary(VEX_Vpand_ymm_ymm_ymmm256, count, low_bits);
                listing.binary(by_lanes, value, count)
            }
        });
        results.collect()
    }
}

/// In every lane. `value` must be one that `ty` can hold.
pub fn number(listing: &mut Listing, ty: Type, value: f64) -> Vector {
    match ty {
        Type::Bool => listing.words(-(value as i32)),
        Type::I32 => listing.words(value as i32),
        Type::F32 => listing.constant(&(value as f32).to_le_bytes()),
        Type::F64 => listing.constant(&value.to_le_bytes()),
    }
}

/// A mask has both halves of a double's lane alike, so one instruction serves every type.
fn blend(listing: &mut Listing, mask: Vector, then: Vector, otherwise: Vector) -> Vector {
    let args = [otherwise.whole(), then.anywhere(), mask.whole()];
    listing.make(VEX_Vblendvps_ymm_ymm_ymmm256_ymm, &args)
}

fn on_floats(listing: &mut Listing, op: Op, ty: Type, args: &[Vector]) -> Vector {
    let pick = |single: Code, double: Code| if ty == Type::F32 { single } else { double };
    let compare = |listing: &mut Listing, a: Vector, b: Vector, predicate: u8| {
        let code = pick(VEX_Vcmpps_ymm_ymm_ymmm256_imm8, VEX_Vcmppd_ymm_ymm_ymmm256_imm8);
        listing.make(code, &[a.whole(), b.anywhere(), predicate.into()])
    };
    let round = |listing: &mut Listing, a: Vector, mode: u8| {
        let code = pick(VEX_Vroundps_ymm_ymmm256_imm8, VEX_Vroundpd_ymm_ymmm256_imm8);
        listing.make(code, &[a.anywhere(), mode.into()])
    };
    let binary = |listing: &mut Listing, single: Code, double: Code| {
        listing.binary(pick(single, double), args[0], args[1])
    };
    match (op, args) {
        (Op::Add, _) => binary(listing, VEX_Vaddps_ymm_ymm_ymmm256, VEX_Vaddpd_ymm_ymm_ymmm256),
        (Op::Sub, _) => binary(listing, VEX_Vsubps_ymm_ymm_ymmm256, VEX_Vsubpd_ymm_ymm_ymmm256),
        (Op::Mul, _) => binary(listing, VEX_Vmulps_ymm_ymm_ymmm256, VEX_Vmulpd_ymm_ymm_ymmm256),
        (Op::Div, _) => binary(listing, VEX_Vdivps_ymm_ymm_ymmm256, VEX_Vdivpd_ymm_ymm_ymmm256),
        (Op::Sqrt, &[a]) => {
            listing.make(pick(VEX_Vsqrtps_ymm_ymmm256, VEX_Vsqrtpd_ymm_ymmm256), &[a.anywhere()])
        }
        (Op::Eq, &[a, b]) => compare(listing, a, b, EQUAL),
        (Op::Lt, &[a, b]) => compare(listing, a, b, LESS),
        (Op::Le, &[a, b]) => compare(listing, a, b, LESS_OR_EQUAL),
        (Op::Floor, &[a]) => round(listing, a, DOWN),
        (Op::Ceil, &[a]) => round(listing, a, UP),
        (Op::Trunc, &[a]) => round(listing, a, TOWARDS_ZERO),
        // These instructions give their second operand on a tie and on NaN.
        (Op::PickLess, &[a, b]) => {
            listing.binary(pick(VEX_Vminps_ymm_ymm_ymmm256, VEX_Vminpd_ymm_ymm_ymmm256), b, a)
        }
        (Op::PickGreater, &[a, b]) => {
            listing.binary(pick(VEX_Vmaxps_ymm_ymm_ymmm256, VEX_Vmaxpd_ymm_ymm_ymmm256), b, a)
        }
        // So the two orders differ only for zeros, whose signs are merged, and for NaN.
        (Op::Min | Op::Max, &[a, b]) => {
            let (pick, merge) = if op == Op::Min {
                (Op::PickLess, Op::BitOr)
            } else {
                (Op::PickGreater, Op::BitAnd)
            };
            let picked = [[a, b], [b, a]].map(|order| on_floats(listing, pick, ty, &order));
            let merged = on_words(listing, merge, &picked);
            let has_nan = compare(listing, a, b, UNORDERED);
            let nan = on_floats(listing, Op::Add, ty, args);
            blend(listing, has_nan, nan, merged)
        }
        (Op::Neg, &[a]) => {
            let sign = number(listing, ty, -0.0);
            on_words(listing, Op::BitXor, &[a, sign])
        }
        (Op::Abs, &[a]) => {
            let all_but_sign = match ty {
                Type::F32 => listing.words(i32::MAX),
                _ => listing.constant(&i64::MAX.to_le_bytes()),
            };
            on_words(listing, Op::BitAnd, &[a, all_but_sign])
        }
        (Op::CopySign, &[a, b]) => {
            let (size, sign) = (on_floats(listing, Op::Abs, ty, &[a]), number(listing, ty, -0.0));
            let sign = on_words(listing, Op::BitAnd, &[b, sign]);
            on_words(listing, Op::BitOr, &[size, sign])
        }
        _ => unreachable!("narrowing leaves no {op:?} of floats"),
    }
}

fn on_words(listing: &mut Listing, op: Op, args: &[Vector]) -> Vector {
    let (code, a, b) = match (op, args) {
        (Op::Add, &[a, b]) => (VEX_Vpaddd_ymm_ymm_ymmm256, a, b),
        (Op::Sub, &[a, b]) => (VEX_Vpsubd_ymm_ymm_ymmm256, a, b),
        (Op::Mul, &[a, b]) => (VEX_Vpmulld_ymm_ymm_ymmm256, a, b),
        (Op::Min, &[a, b]) => (VEX_Vpminsd_ymm_ymm_ymmm256, a, b),
        (Op::Max, &[a, b]) => (VEX_Vpmaxsd_ymm_ymm_ymmm256, a, b),
        (Op::And | Op::BitAnd, &[a, b]) => (VEX_Vpand_ymm_ymm_ymmm256, a, b),
        (Op::Or | Op::BitOr, &[a, b]) => (VEX_Vpor_ymm_ymm_ymmm256, a, b),
        (Op::BitXor, &[a, b]) => (VEX_Vpxor_ymm_ymm_ymmm256, a, b),
        (Op::Eq, &[a, b]) => (VEX_Vpcmpeqd_ymm_ymm_ymmm256, a, b),
        (Op::Lt, &[a, b]) => (VEX_Vpcmpgtd_ymm_ymm_ymmm256, b, a),
        (Op::Le, &[a, _]) => (VEX_Vpcmpeqd_ymm_ymm_ymmm256, on_words(listing, Op::Min, args), a),
        (Op::Not, &[a]) => (VEX_Vpxor_ymm_ymm_ymmm256, a, listing.words(-1)),
        (Op::Neg, &[a]) => (VEX_Vpsubd_ymm_ymm_ymmm256, listing.words(0), a),
        (Op::Abs, &[a]) => return listing.make(VEX_Vpabsd_ymm_ymmm256, &[a.anywhere()]),
        (Op::Clz, &[a]) => return leading_zeros(listing, a),
        _ => unreachable!("narrowing leaves no {op:?} of integers"),
    };
    listing.binary(code, a, b)
}

/// Read off the exponent of the word as a single.
fn leading_zeros(listing: &mut Listing, word: Vector) -> Vector {
    const EXPONENT_OF_TOP_BIT: i32 = 127 + 31;
    // With the eighth bit below the highest cleared, rounding cannot carry into the exponent.
    let shifted = listing.make(VEX_Vpsrld_ymm_ymm_imm8, &[word.whole(), 8.into()]);
    let thinned = listing.binary(VEX_Vpandn_ymm_ymm_ymmm256, shifted, word);
    let single = listing.make(VEX_Vcvtdq2ps_ymm_ymmm256, &[thinned.anywhere()]);
    let exponent = listing.make(VEX_Vpsrld_ymm_ymm_imm8, &[single.whole(), 23.into()]);
    // A negative word brings its sign along, and the difference saturates at 0.
    let (top, most) = (listing.words(EXPONENT_OF_TOP_BIT), listing.words(32));
    let zeros = listing.binary(VEX_Vpsubusw_ymm_ymm_ymmm256, top, exponent);
    on_words(listing, Op::Min, &[zeros, most])
}
