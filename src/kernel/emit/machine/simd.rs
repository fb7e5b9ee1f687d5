//! Operations on four rows in 128-bit registers.
//!
//! An `I32` or `F32` takes one register and an `F64` two. A boolean is a mask of all ones or zeros
//! in each lane. It keeps the shape of the comparison that made it, one register or two, until it
//! meets a value of the other shape.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{self, F32X4, F64X2, I8X16, I16X8, I32X4, I64X2};
use cranelift_codegen::ir::{self as clif, ConstantData, Endianness, InstBuilder, MemFlagsData};
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::FunctionBuilder;
use hashbrown::HashMap;

use super::LANES;
use super::memory::{ACCESS, Address};
use super::scalar::{self, elementwise, type_of};
use super::walk::{Lanes, Operand, Registers};
use crate::kernel::ir::{Node, Op, Type};
use crate::schema::Scalar;

pub struct Simd {
    has_blend: bool,
    /// Masks in their other shape, by their first register.
    reshaped: HashMap<clif::Value, Registers>,
}

impl Lanes for Simd {
    fn count(&self) -> u32 {
        LANES
    }

    fn register_types(&self, ty: Type) -> Vec<clif::Type> {
        match ty {
            Type::Bool | Type::I32 => vec![I32X4],
            Type::F32 => vec![F32X4],
            Type::F64 => vec![F64X2, F64X2],
        }
    }

    fn canonical(&mut self, builder: &mut FunctionBuilder, ty: Type, value: &Operand) -> Registers {
        if ty == Type::Bool { self.mask(builder, value, 1) } else { value.registers.clone() }
    }

    fn paths_joined(&mut self) {
        self.reshaped.clear();
    }

    fn constant(&mut self, builder: &mut FunctionBuilder, ty: Type, value: f64) -> Registers {
        let lane = match ty {
            Type::Bool => (-(value as i32)).to_le_bytes().to_vec(),
            Type::I32 => (value as i32).to_le_bytes().to_vec(),
            Type::F32 => (value as f32).to_le_bytes().to_vec(),
            Type::F64 => value.to_le_bytes().to_vec(),
        };
        let types = self.register_types(ty);
        let bytes =
            builder.func.dfg.constants.insert(ConstantData::from(lane.repeat(16 / lane.len())));
        vec![builder.ins().vconst(types[0], bytes); types.len()]
    }

    fn broadcast(
        &mut self,
        builder: &mut FunctionBuilder,
        ty: Type,
        scalar: clif::Value,
    ) -> Registers {
        let lane = if ty == Type::Bool { builder.ins().bmask(types::I32, scalar) } else { scalar };
        let types = self.register_types(ty);
        vec![builder.ins().splat(types[0], lane); types.len()]
    }

    fn load(
        &mut self,
        builder: &mut FunctionBuilder,
        scalar: Scalar,
        ty: Type,
        address: Address,
    ) -> Registers {
        let Address { base, offset } = address;
        match (scalar, ty) {
            (Scalar::F64, _) => {
                [0, 16].map(|half| builder.ins().load(F64X2, ACCESS, base, offset + half)).into()
            }
            // Two half loads leave the shuffle units free.
            (Scalar::F32, Type::F64) => [0, 8]
                .map(|half| {
                    let pair =
                        load_low(builder, I64X2, F32X4, Address { base, offset: offset + half });
                    builder.ins().fvpromote_low(pair)
                })
                .into(),
            (Scalar::F32, _) => vec![builder.ins().load(F32X4, ACCESS, base, offset)],
            (Scalar::I32 | Scalar::U32, _) => vec![builder.ins().load(I32X4, ACCESS, base, offset)],
            (Scalar::I16, _) => vec![builder.ins().sload16x4(ACCESS, base, offset)],
            (Scalar::U16, _) => vec![builder.ins().uload16x4(ACCESS, base, offset)],
            (Scalar::I8 | Scalar::U8 | Scalar::Bool, _) => {
                let mut lanes = load_low(builder, I32X4, I8X16, address);
                for _ in [I16X8, I32X4] {
                    lanes = if scalar == Scalar::I8 {
                        builder.ins().swiden_low(lanes)
                    } else {
                        builder.ins().uwiden_low(lanes)
                    };
                }
                vec![lanes]
            }
        }
    }

    fn store(
        &mut self,
        builder: &mut FunctionBuilder,
        scalar: Scalar,
        value: &Operand,
        address: Address,
    ) {
        let Address { base, offset } = address;
        let bytes_each = scalar.bytes() * LANES as usize / value.registers.len();
        for (index, &register) in value.registers.iter().enumerate() {
            let part = match (scalar.bytes(), bytes_each) {
                (_, 16) => register,
                (4, _) => {
                    let pair = builder.ins().fvdemote(register);
                    low_lane(builder, F64X2, pair)
                }
                (width, _) => {
                    let low_bytes =
                        std::array::from_fn(|at| (at / width % 4 * 4 + at % width) as u8);
                    let packed = shuffle_bytes(builder, register, register, low_bytes);
                    low_lane(builder, if width == 2 { F64X2 } else { F32X4 }, packed)
                }
            };
            builder.ins().store(ACCESS, part, base, offset + (index * bytes_each) as i32);
        }
    }

    fn compute(
        &mut self,
        builder: &mut FunctionBuilder,
        node: &Node,
        args: &[&Operand],
    ) -> Registers {
        let op = node.op;
        match (op, args) {
            (Op::Not, [a]) => a.registers.iter().map(|&mask| builder.ins().bnot(mask)).collect(),
            (Op::And | Op::Or, _) => {
                let varying = args.iter().filter(|arg| arg.uniform.is_none());
                let shape = varying.map(|arg| arg.registers.len()).min().unwrap_or(1);
                let [a, b] = [0, 1].map(|side| self.mask(builder, args[side], shape));
                a.into_iter().zip(b).map(|(a, b)| elementwise(builder, op, &[a, b])).collect()
            }
            (Op::Select, [condition, a, b]) => {
                let masks =
                    self.mask(builder, condition, a.registers.len()).into_iter().enumerate();
                masks
                    .map(|(half, mask)| {
                        self.blend(builder, mask, a.registers[half], b.registers[half])
                    })
                    .collect()
            }
            (Op::Shl | Op::Shr | Op::Ushr, [a, Operand { uniform: Some(count), .. }]) => {
                vec![elementwise(builder, op, &[a.registers[0], *count])]
            }
            (Op::Shl | Op::Shr | Op::Ushr | Op::Clz | Op::Call(_) | Op::CallIf(_), _) => {
                self.lane_by_lane(builder, node, args)
            }
            (Op::Convert | Op::ConvertUnsigned, [a]) => convert(builder, node, &a.registers),
            (Op::LowBits, [a]) => vec![shuffle_words(builder, I32X4, &a.registers, [0, 2, 4, 6])],
            _ => (0..args[0].registers.len())
                .map(|half| {
                    let args: Vec<clif::Value> =
                        args.iter().map(|arg| arg.registers[half]).collect();
                    self.on_registers(builder, op, &args)
                })
                .collect(),
        }
    }

    fn any(
        &mut self,
        builder: &mut FunctionBuilder,
        condition: &Operand,
        wanted: bool,
    ) -> clif::Value {
        let mask = combine(builder, if wanted { Op::Or } else { Op::And }, condition);
        let bits = builder.ins().vhigh_bits(types::I32, mask);
        let all = (1 << type_of(builder, mask).lane_count()) - 1;
        if wanted { bits } else { builder.ins().icmp_imm_u(IntCC::NotEqual, bits, all) }
    }

    fn any_set(&mut self, builder: &mut FunctionBuilder, words: &Operand) -> clif::Value {
        let all = combine(builder, Op::BitOr, words);
        builder.ins().vany_true(all)
    }

    fn assemble(
        &mut self,
        builder: &mut FunctionBuilder,
        ty: Type,
        lanes: &[clif::Value],
    ) -> Registers {
        let shape = self.register_types(ty)[0];
        let registers = lanes.chunks(shape.lane_count() as usize).map(|lanes| {
            let first = builder.ins().scalar_to_vector(shape, lanes[0]);
            let rest = lanes.iter().zip(0u8..).skip(1);
            rest.fold(first, |register, (&lane, place)| {
                builder.ins().insertlane(register, lane, place)
            })
        });
        registers.collect()
    }

    fn lane(&mut self, builder: &mut FunctionBuilder, value: &Operand, lane: u32) -> clif::Value {
        let in_each = LANES / value.registers.len() as u32;
        let register = value.registers[(lane / in_each) as usize];
        value.uniform.unwrap_or_else(|| builder.ins().extractlane(register, (lane % in_each) as u8))
    }
}

impl Simd {
    pub fn new(isa: &dyn TargetIsa) -> Self {
        Self { has_blend: isa.has_blendv_lowering(I32X4), reshaped: HashMap::new() }
    }

    /// A condition as a mask in this many registers.
    fn mask(
        &mut self,
        builder: &mut FunctionBuilder,
        condition: &Operand,
        registers: usize,
    ) -> Registers {
        let own = &condition.registers;
        if own.len() == registers {
            return own.clone();
        }
        if condition.uniform.is_some() {
            return vec![cast(builder, I64X2, own[0]); registers];
        }
        let reshaped = self.reshaped.entry(own[0]).or_insert_with(|| match registers {
            1 => vec![shuffle_words(builder, I32X4, own, [0, 2, 4, 6])],
            _ => [[0, 0, 1, 1], [2, 2, 3, 3]]
                .map(|words| shuffle_words(builder, I64X2, own, words))
                .into(),
        });
        reshaped.clone()
    }

    fn blend(
        &self,
        builder: &mut FunctionBuilder,
        mask: clif::Value,
        a: clif::Value,
        b: clif::Value,
    ) -> clif::Value {
        let (ty, mask_type) = (type_of(builder, a), type_of(builder, mask));
        let [a, b] = [a, b].map(|side| cast(builder, mask_type, side));
        let blended = if self.has_blend {
            builder.ins().blendv(mask, a, b)
        } else {
            builder.ins().bitselect(mask, a, b)
        };
        cast(builder, ty, blended)
    }

    fn on_registers(
        &mut self,
        builder: &mut FunctionBuilder,
        op: Op,
        args: &[clif::Value],
    ) -> clif::Value {
        match (op, args) {
            // In this shape Cranelift makes them x86's `minps` and `maxps`.
            (Op::PickLess | Op::PickGreater, &[a, b]) => {
                let second_wins = scalar::second_wins(builder, op, a, b);
                let second_wins = cast(builder, type_of(builder, a), second_wins);
                builder.ins().bitselect(second_wins, b, a)
            }
            (Op::CopySign, &[a, b]) => {
                let sign_bit = self.constant(builder, Type::F64, -0.0)[0];
                builder.ins().bitselect(sign_bit, b, a)
            }
            _ => elementwise(builder, op, args),
        }
    }

    fn lane_by_lane(
        &mut self,
        builder: &mut FunctionBuilder,
        node: &Node,
        args: &[&Operand],
    ) -> Registers {
        let results = [0, 1, 2, 3].map(|lane| {
            let args: Vec<clif::Value> =
                args.iter().map(|arg| self.lane(builder, arg, lane)).collect();
            scalar::compute(builder, node.op, node.ty, &args)
        });
        self.assemble(builder, node.ty, &results)
    }
}

fn convert(builder: &mut FunctionBuilder, node: &Node, from: &[clif::Value]) -> Registers {
    match (type_of(builder, from[0]), node.ty) {
        (I32X4, Type::F32) => vec![builder.ins().fcvt_from_sint(F32X4, from[0])],
        (F64X2, _) => {
            let halves = [0, 1].map(|half| builder.ins().fvdemote(from[half]));
            vec![shuffle_words(builder, F32X4, &halves, [0, 1, 4, 5])]
        }
        (source, _) => [from[0], shuffle_words(builder, source, from, [2, 3, 2, 3])]
            .map(|pair| match (source, node.op) {
                (F32X4, _) => builder.ins().fvpromote_low(pair),
                (_, Op::ConvertUnsigned) => {
                    let wide = builder.ins().uwiden_low(pair);
                    builder.ins().fcvt_from_uint(F64X2, wide)
                }
                _ => {
                    let wide = builder.ins().swiden_low(pair);
                    builder.ins().fcvt_from_sint(F64X2, wide)
                }
            })
            .into(),
    }
}

fn combine(builder: &mut FunctionBuilder, op: Op, operand: &Operand) -> clif::Value {
    let registers = operand.registers.iter().copied();
    registers.reduce(|a, b| elementwise(builder, op, &[a, b])).expect("an operand has a register")
}

fn cast(builder: &mut FunctionBuilder, ty: clif::Type, value: clif::Value) -> clif::Value {
    if type_of(builder, value) == ty {
        return value;
    }
    builder.ins().bitcast(ty, MemFlagsData::new().with_endianness(Endianness::Little), value)
}

/// Loads one lane of `shape`, and reads the register as `ty`.
fn load_low(
    builder: &mut FunctionBuilder,
    shape: clif::Type,
    ty: clif::Type,
    address: Address,
) -> clif::Value {
    let bits = builder.ins().load(shape.lane_type(), ACCESS, address.base, address.offset);
    let register = builder.ins().scalar_to_vector(shape, bits);
    cast(builder, ty, register)
}

fn low_lane(
    builder: &mut FunctionBuilder,
    shape: clif::Type,
    register: clif::Value,
) -> clif::Value {
    let register = cast(builder, shape, register);
    builder.ins().extractlane(register, 0)
}

fn shuffle_bytes(
    builder: &mut FunctionBuilder,
    a: clif::Value,
    b: clif::Value,
    bytes: [u8; 16],
) -> clif::Value {
    let first = cast(builder, I8X16, a);
    let second = if a == b { first } else { cast(builder, I8X16, b) };
    let bytes = builder.func.dfg.immediates.push(ConstantData::from(&bytes[..]));
    builder.ins().shuffle(first, second, bytes)
}

/// Picks 32-bit words out of one register or two.
fn shuffle_words(
    builder: &mut FunctionBuilder,
    ty: clif::Type,
    from: &[clif::Value],
    words: [u8; 4],
) -> clif::Value {
    let bytes = std::array::from_fn(|at| words[at / 4] * 4 + at as u8 % 4);
    let shuffled = shuffle_bytes(builder, from[0], from[from.len() - 1], bytes);
    cast(builder, ty, shuffled)
}
