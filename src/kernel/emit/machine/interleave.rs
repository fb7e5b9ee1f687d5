//! Several vectors in lockstep.
//!
//! A square root, a division or a loop makes one long chain of dependent instructions, more than
//! the CPU can look past to find the next vector's. Emitting each operation for several vectors
//! before the next keeps it busy, and gains more than the spilled registers cost.

use cranelift_codegen::ir as clif;
use cranelift_frontend::FunctionBuilder;

use super::LANES;
use super::memory::Address;
use super::simd::Simd;
use super::walk::{Lanes, Operand, Registers};
use crate::kernel::ir::{Node, Type};
use crate::schema::Scalar;

/// An operand has the registers of the first vector, then those of the second, and so on.
pub struct Interleaved {
    pub simd: Simd,
    pub vectors: usize,
}

impl Interleaved {
    fn part(&self, operand: &Operand, vector: usize) -> Operand {
        let each = operand.registers.len() / self.vectors;
        Operand { registers: operand.registers[vector * each..][..each].to_vec(), ..*operand }
    }

    fn each(&mut self, mut emit: impl FnMut(&mut Self, usize) -> Registers) -> Registers {
        (0..self.vectors).flat_map(|vector| emit(self, vector)).collect()
    }
}

fn advance(address: Address, scalar: Scalar, vector: usize) -> Address {
    Address {
        offset: address.offset + (vector * LANES as usize * scalar.bytes()) as i32,
        ..address
    }
}

impl Lanes for Interleaved {
    fn count(&self) -> u32 {
        LANES * self.vectors as u32
    }

    fn register_types(&self, ty: Type) -> Vec<clif::Type> {
        self.simd.register_types(ty).repeat(self.vectors)
    }

    fn canonical(&mut self, builder: &mut FunctionBuilder, ty: Type, value: &Operand) -> Registers {
        self.each(|this, vector| this.simd.canonical(builder, ty, &this.part(value, vector)))
    }

    fn paths_joined(&mut self) {
        self.simd.paths_joined();
    }

    fn constant(&mut self, builder: &mut FunctionBuilder, ty: Type, value: f64) -> Registers {
        self.simd.constant(builder, ty, value).repeat(self.vectors)
    }

    fn broadcast(
        &mut self,
        builder: &mut FunctionBuilder,
        ty: Type,
        scalar: clif::Value,
    ) -> Registers {
        self.simd.broadcast(builder, ty, scalar).repeat(self.vectors)
    }

    fn load(
        &mut self,
        builder: &mut FunctionBuilder,
        scalar: Scalar,
        ty: Type,
        address: Address,
    ) -> Registers {
        self.each(|this, vector| {
            this.simd.load(builder, scalar, ty, advance(address, scalar, vector))
        })
    }

    fn store(
        &mut self,
        builder: &mut FunctionBuilder,
        scalar: Scalar,
        value: &Operand,
        address: Address,
    ) {
        for vector in 0..self.vectors {
            self.simd.store(
                builder,
                scalar,
                &self.part(value, vector),
                advance(address, scalar, vector),
            );
        }
    }

    fn compute(
        &mut self,
        builder: &mut FunctionBuilder,
        node: &Node,
        args: &[&Operand],
    ) -> Registers {
        self.each(|this, vector| {
            let parts: Vec<Operand> = args.iter().map(|arg| this.part(arg, vector)).collect();
            this.simd.compute(builder, node, &parts.iter().collect::<Vec<_>>())
        })
    }

    /// `Simd` combines however many registers it is given.
    fn any(
        &mut self,
        builder: &mut FunctionBuilder,
        condition: &Operand,
        wanted: bool,
    ) -> clif::Value {
        self.simd.any(builder, condition, wanted)
    }

    fn any_set(&mut self, builder: &mut FunctionBuilder, words: &Operand) -> clif::Value {
        self.simd.any_set(builder, words)
    }

    fn assemble(
        &mut self,
        builder: &mut FunctionBuilder,
        ty: Type,
        lanes: &[clif::Value],
    ) -> Registers {
        lanes
            .chunks(LANES as usize)
            .flat_map(|vector| self.simd.assemble(builder, ty, vector))
            .collect()
    }

    fn lane(&mut self, builder: &mut FunctionBuilder, value: &Operand, lane: u32) -> clif::Value {
        self.simd.lane(builder, &self.part(value, (lane / LANES) as usize), lane % LANES)
    }
}
