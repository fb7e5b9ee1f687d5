//! The stack, and the addresses of columns.
//!
//! ```text
//! rsp  | arguments, row, first fault | saved vectors | scratch | bases | lanes | spills |  rbp
//! ```

use hashbrown::HashMap;
use iced_x86::Code::*;
use iced_x86::Register::{
    self, EAX, R8, R9, R10, R11, R12, R13, R14, R15, RAX, RBP, RBX, RCX, RDI, RDX, RSI, RSP,
};

use super::LANES;
use super::listing::{Address, Arg, Listing, VECTOR_BYTES, put};
use crate::kernel::emit::NO_FAULT;
use crate::kernel::ir::Column;

pub const VECTOR_REGISTERS: usize = 16;
pub const MAX_VECTORS_IN_A_TURN: usize = 4;

pub const ROW: Register = RDX;
/// Those that a callee may change come first, as they need no pushing.
const BASE_REGISTERS: [Register; 9] = [R8, R9, R10, R11, RBX, R12, R13, R14, R15];
const CHANGED_BY_CALLS: usize = 4;

pub const PRESENT: Address = Address::new(RSP, 0);
pub const END: Address = Address::new(RSP, 8);
pub const PASS: Address = Address::new(RSP, 16);
pub const SPANS: Address = Address::new(RSP, 24);
pub const FIRST_FAULT: Address = Address::new(RSP, 32);
const SAVED_ROW: Address = Address::new(RSP, 40);
/// Takes the stores of lanes that are not running.
pub const DISCARDED: Address = Address::new(RSP, 48);
/// Above the pushed `rbp` and the return address.
pub const SESSION: Address = Address::new(RBP, 16);
pub const SAVED_VECTORS: Address = Address::new(RSP, 64);
/// Stands in for the columns of an absent parameter, as in `machine::memory`.
const SCRATCH: Address = SAVED_VECTORS.plus(VECTOR_REGISTERS * VECTOR_BYTES);
const SCRATCH_BYTES: usize = MAX_VECTORS_IN_A_TURN * LANES * size_of::<f64>();
/// For each column its address, and a mask for row numbers if it is optional.
const BASES: Address = SCRATCH.plus(SCRATCH_BYTES);
const BASE_BYTES: usize = 16;

pub struct Stack {
    places: HashMap<Column, usize>,
    lane_bytes: usize,
}

fn base(place: usize) -> Address {
    BASES.plus(place * BASE_BYTES)
}

fn row_mask(place: usize) -> Address {
    base(place).plus(size_of::<usize>())
}

fn optional_param(column: Column) -> Option<usize> {
    match column {
        Column::Field { param, optional: true, .. } => Some(param),
        _ => None,
    }
}

impl Stack {
    /// Moves the function's arguments to where they stay.
    pub fn enter(listing: &mut Listing, columns: &[Column]) -> Self {
        for (address, argument) in [(PRESENT, RSI), (END, RCX), (PASS, R8), (SPANS, R9)] {
            put!(listing, Mov_rm64_r64, address, argument);
        }
        put!(listing, Mov_rm64_imm32, FIRST_FAULT, Arg::extended(NO_FAULT as i64));
        if columns.iter().any(|&column| optional_param(column).is_some()) {
            let zero = listing.words(0);
            for offset in (0..SCRATCH_BYTES).step_by(VECTOR_BYTES) {
                listing.store(SCRATCH.plus(offset), zero);
            }
        }
        for (place, &column) in columns.iter().enumerate() {
            let register = BASE_REGISTERS.get(place).copied().unwrap_or(RCX);
            let given = Address::new(RDI, place * size_of::<*mut u8>());
            if let Some(param) = optional_param(column) {
                put!(listing, Lea_r64_m, register, SCRATCH);
                put!(listing, Movzx_r32_rm8, EAX, Address::new(RSI, param));
                put!(listing, Neg_rm64, RAX);
                put!(listing, Cmovne_r64_rm64, register, given);
                put!(listing, Mov_rm64_r64, row_mask(place), RAX);
            } else {
                put!(listing, Mov_r64_rm64, register, given);
            }
            put!(listing, Mov_rm64_r64, base(place), register);
        }
        Self { places: columns.iter().copied().zip(0..).collect(), lane_bytes: 0 }
    }

    /// Those that the caller expects back, and that this code changes.
    pub fn pushed(&self) -> &'static [Register] {
        let used = self.places.len().clamp(CHANGED_BY_CALLS, BASE_REGISTERS.len());
        &BASE_REGISTERS[CHANGED_BY_CALLS..used]
    }

    /// Room in which one operation can take its vectors apart. The next one reuses it.
    pub fn lanes(&mut self, bytes: usize) -> Address {
        self.lane_bytes = self.lane_bytes.max(bytes);
        Address::new(RSP, self.lanes_offset())
    }

    fn lanes_offset(&self) -> usize {
        base(self.places.len()).offset.next_multiple_of(VECTOR_BYTES)
    }

    pub fn spill(&self, slot: usize) -> Address {
        let first = self.lanes_offset() + self.lane_bytes.next_multiple_of(VECTOR_BYTES);
        Address::new(RSP, first + slot * VECTOR_BYTES)
    }

    /// Of the scalar whose number is in `position`. It may take `rax` and `rcx`.
    pub fn address(&self, listing: &mut Listing, column: Column, position: Register) -> Address {
        let place = self.places[&column];
        let mut index = position;
        if optional_param(column).is_some() {
            if position != RAX {
                put!(listing, Mov_r64_rm64, RAX, position);
            }
            put!(listing, And_r64_rm64, RAX, row_mask(place));
            index = RAX;
        }
        let register = BASE_REGISTERS.get(place).copied().unwrap_or_else(|| {
            put!(listing, Mov_r64_rm64, RCX, base(place));
            RCX
        });
        Address::indexed(register, index, column.scalar().bytes())
    }

    pub fn before_call(&self, listing: &mut Listing) {
        put!(listing, Mov_rm64_r64, SAVED_ROW, ROW);
    }

    pub fn after_call(&self, listing: &mut Listing) {
        put!(listing, Mov_r64_rm64, ROW, SAVED_ROW);
        for (place, &register) in (0..self.places.len()).zip(&BASE_REGISTERS[..CHANGED_BY_CALLS]) {
            put!(listing, Mov_r64_rm64, register, base(place));
        }
    }
}
