//! Gathers and scatters, one lane after another and without a branch. AVX2's own gathers are slow
//! on many CPUs, and cannot read a single byte.

use std::mem::offset_of;

use iced_x86::Code::*;
use iced_x86::Register::{AL, AX, EAX, RAX, RCX, RDI, RSI};

use super::LANES;
use super::listing::{Address, Arg, Listing, Operand, VECTOR_BYTES, Vector, put};
use super::stack::{DISCARDED, ROW, SPANS};
use super::walk::Walk;
use crate::kernel::ir::{Column, Node, Op, Type, Value};
use crate::kernel::session::Span;
use crate::schema::Scalar;

const WORD: usize = size_of::<u32>();
const MAX_SCALE: usize = 8;

impl Walk<'_> {
    /// Gives no vectors for an operation that has no value.
    pub fn by_lane(&mut self, node: &Node) -> Vec<Vector> {
        match (node.op, node.args()) {
            (Op::Peek(source, scalar), &[index, ..]) => self.peek(source, scalar, index),
            (Op::PeekTable(source, scalar), &[index, table, ..]) => {
                self.peek_table(source, scalar, table, index)
            }
            (Op::Element(column, _), &[_, index, ..]) => {
                let indexes = self.indexes_in_row(column, index);
                let indexes = self.lay_out(&[indexes])[0];
                self.gather(column.scalar(), |walk, lane| walk.element(column, indexes, lane))
            }
            (Op::SetElement(column, _), &[running, index, value, ..]) => {
                self.scatter(column, running, index, value);
                Vec::new()
            }
            (op, _) => unreachable!("{op:?} is no gather or scatter"),
        }
    }

    /// Writes values to the stack, one after another, and gives the address of each.
    pub fn lay_out(&mut self, values: &[Vec<Vector>]) -> Vec<Address> {
        let mut next = self.stack.lanes(values.iter().map(Vec::len).sum::<usize>() * VECTOR_BYTES);
        let addresses = values.iter().map(|parts| {
            let first = next;
            for &part in parts {
                self.listing.store(next, part);
                next = next.plus(VECTOR_BYTES);
            }
            first
        });
        addresses.collect()
    }

    /// Leaves the address of some zeros in `rdi`, and gives that of a source's span, through `rsi`.
    fn span(&mut self, source: usize) -> Address {
        let zeros = self.listing.words(0);
        put!(self.listing, Lea_r64_m, RDI, Arg::Fixed(Operand::Home(zeros)));
        put!(self.listing, Mov_r64_rm64, RSI, SPANS);
        Address::new(RSI, source * size_of::<Span>())
    }

    /// A lane that is out of range reads the last element, and is then cleared. An empty span is
    /// taken for one zero.
    fn peek(&mut self, source: usize, scalar: Scalar, index: Value) -> Vec<Vector> {
        let (indexes, span) = (self.vectors(index), self.span(source));
        put!(self.listing, Mov_r64_rm64, RAX, span.plus(offset_of!(Span, length)));
        put!(self.listing, Sub_rm64_imm32, RAX, Arg::extended(1));
        put!(self.listing, Cmovae_r64_rm64, RDI, span.plus(offset_of!(Span, address)));
        put!(self.listing, Adc_rm64_imm32, RAX, Arg::extended(0));
        let last = self.listing.broadcast_eax();
        let clamped = self.each_with(VEX_Vpminud_ymm_ymm_ymmm256, indexes.clone(), last);
        let mut inside = self.pairwise(VEX_Vpcmpeqd_ymm_ymm_ymmm256, &clamped, &indexes);
        if scalar == Scalar::F64 {
            inside = self.widen(&inside, VEX_Vpmovsxdq_ymm_xmmm128);
        }
        let clamped = self.lay_out(&[clamped])[0];
        let read = self.gather(scalar, |walk, lane| {
            put!(walk.listing, Mov_r32_rm32, EAX, clamped.plus(lane * WORD));
            Address::indexed(RDI, RAX, scalar.bytes())
        });
        self.pairwise(VEX_Vpand_ymm_ymm_ymmm256, &read, &inside)
    }

    /// The span has whole ranks. Past them, every part is read from the zeros.
    pub fn peek_rank(&mut self, source: usize, scalar: Scalar, rank: Value) -> Vec<Vector> {
        assert_eq!(self.rows().vectors, 1, "a search keeps the results of one vector");
        let (rank, span) = (self.vectors(rank)[0], self.span(source));
        put!(self.listing, VEX_Vmovd_rm32_xmm, EAX, rank.low());
        put!(self.listing, Shl_rm32_imm8, EAX, LANES.ilog2() as u8);
        put!(self.listing, Cmp_r64_rm64, RAX, span.plus(offset_of!(Span, length)));
        put!(self.listing, Mov_r64_rm64, RSI, span.plus(offset_of!(Span, address)));
        let parts = (0..scalar.bytes() / WORD).map(|part| {
            let start = Address::indexed(RSI, RAX, scalar.bytes()).plus(part * VECTOR_BYTES);
            put!(self.listing, Lea_r64_m, RCX, start);
            put!(self.listing, Cmovae_r64_rm64, RCX, RDI);
            self.listing.make(VEX_Vmovups_ymm_ymmm256, &[Address::new(RCX, 0).into()])
        });
        parts.collect()
    }

    /// An index out of range leads to zeros, which are both an empty span and the value to give.
    fn peek_table(
        &mut self,
        source: usize,
        scalar: Scalar,
        table: Value,
        index: Value,
    ) -> Vec<Vector> {
        let path = [table, index].map(|index| self.vectors(index));
        let (path, tables) = (self.lay_out(&path), self.span(source));
        self.gather(scalar, |walk, lane| {
            let levels = path.iter().zip([size_of::<Span>(), scalar.bytes()]);
            levels.fold(tables, |span, (indexes, bytes)| {
                let (listing, scale) = (&mut walk.listing, bytes.min(MAX_SCALE));
                put!(listing, Mov_r32_rm32, EAX, indexes.plus(lane * WORD));
                put!(listing, Cmp_r64_rm64, RAX, span.plus(offset_of!(Span, length)));
                put!(listing, Mov_r64_rm64, RCX, span.plus(offset_of!(Span, address)));
                for _ in 0..bytes / scale {
                    put!(listing, Lea_r64_m, RCX, Address::indexed(RCX, RAX, scale));
                }
                put!(listing, Cmovae_r64_rm64, RCX, RDI);
                Address::new(RCX, 0)
            })
        })
    }

    /// An index out of range gives the last. Leaves the number of the turn's first scalar in `rsi`.
    fn indexes_in_row(&mut self, column: Column, index: Value) -> Vec<Vector> {
        let (indexes, last) = (self.vectors(index), self.listing.words(length(column) as i32 - 1));
        put!(self.listing, Imul_r64_rm64_imm32, RSI, ROW, Arg::extended(length(column) as i64));
        self.each_with(VEX_Vpminud_ymm_ymm_ymmm256, indexes, last)
    }

    fn element(&mut self, column: Column, indexes: Address, lane: usize) -> Address {
        let before = (self.rows().ahead + lane) * length(column);
        put!(self.listing, Mov_r32_rm32, EAX, indexes.plus(lane * WORD));
        put!(self.listing, Lea_r64_m, RAX, Address::indexed(RSI, RAX, 1).plus(before));
        self.stack.address(&mut self.listing, column, RAX)
    }

    fn scatter(&mut self, column: Column, running: Value, index: Value, value: Value) {
        let values =
            [self.vectors(running), self.indexes_in_row(column, index), self.vectors(value)];
        let &[running, indexes, values] = &self.lay_out(&values)[..] else { unreachable!() };
        let bytes = column.scalar().bytes();
        let (store, register) = match bytes {
            1 => (Mov_rm8_r8, AL),
            2 => (Mov_rm16_r16, AX),
            4 => (Mov_rm32_r32, EAX),
            _ => (Mov_rm64_r64, RAX),
        };
        let (load, loaded) = if bytes > WORD { (Mov_r64_rm64, RAX) } else { (Mov_r32_rm32, EAX) };
        put!(self.listing, Lea_r64_m, RDI, DISCARDED);
        for lane in 0..self.rows().vectors * LANES {
            let element = self.element(column, indexes, lane);
            put!(self.listing, Lea_r64_m, RCX, element);
            put!(self.listing, Test_rm8_imm8, running.plus(lane * WORD), 1);
            put!(self.listing, Cmove_r64_rm64, RCX, RDI);
            put!(self.listing, load, loaded, values.plus(lane * bytes.max(WORD)));
            put!(self.listing, store, Address::new(RCX, 0), register);
        }
    }

    /// Makes a value out of the scalar at each lane's address.
    fn gather(
        &mut self,
        scalar: Scalar,
        mut address: impl FnMut(&mut Self, usize) -> Address,
    ) -> Vec<Vector> {
        let (ty, broadcast) = match scalar {
            Scalar::F64 => (Type::F64, VEX_Vpbroadcastq_ymm_xmmm64),
            _ => (Type::I32, VEX_Vpbroadcastd_ymm_xmmm32),
        };
        if self.rows.is_some() {
            return self.gather_parts(scalar, self.parts(ty), address);
        }
        let address = address(self, 0);
        let lane = insert(&mut self.listing, None, 0, scalar, address);
        vec![self.listing.make(broadcast, &[lane.low_anywhere()])]
    }

    pub fn gather_parts(
        &mut self,
        scalar: Scalar,
        parts: usize,
        mut address: impl FnMut(&mut Self, usize) -> Address,
    ) -> Vec<Vector> {
        let in_a_half = VECTOR_BYTES / 2 / scalar.bytes().max(WORD);
        let parts = (0..parts).map(|part| {
            let [low, high] = [2 * part, 2 * part + 1].map(|half| {
                let filled = (0..in_a_half).fold(None, |filled, place| {
                    let address = address(self, half * in_a_half + place);
                    Some(insert(&mut self.listing, filled, place as u8, scalar, address))
                });
                filled.expect("a half has a lane")
            });
            self.listing.join_halves(low, high)
        });
        parts.collect()
    }
}

fn length(column: Column) -> usize {
    let Column::Field { length, .. } = column else { unreachable!("a handle has no elements") };
    length
}

/// Loads a scalar into a place in a low half, which starts as None.
fn insert(
    listing: &mut Listing,
    half: Option<Vector>,
    place: u8,
    scalar: Scalar,
    address: Address,
) -> Vector {
    let mut extend = |code| {
        put!(listing, code, EAX, address);
        Arg::from(EAX)
    };
    let source = match scalar {
        Scalar::I8 => extend(Movsx_r32_rm8),
        Scalar::U8 | Scalar::Bool => extend(Movzx_r32_rm8),
        Scalar::I16 => extend(Movsx_r32_rm16),
        Scalar::U16 => extend(Movzx_r32_rm16),
        Scalar::I32 | Scalar::U32 | Scalar::F32 | Scalar::F64 => address.into(),
    };
    let (start, add) = match scalar {
        Scalar::F64 => (VEX_Vmovq_xmm_rm64, VEX_Vpinsrq_xmm_xmm_rm64_imm8),
        _ => (VEX_Vmovd_xmm_rm32, VEX_Vpinsrd_xmm_xmm_rm32_imm8),
    };
    match half {
        None => listing.make_half(start, &[source]),
        Some(half) => listing.make_half(add, &[half.low(), source, place.into()]),
    }
}
