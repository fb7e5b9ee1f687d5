//! Loads and stores of a field in adjacent rows. Each touches exactly the bytes of its rows.

use iced_x86::Code::*;

use super::LANES;
use super::convert::singles;
use super::listing::{Address, Listing, Vector, put};
use super::stack::ROW;
use super::walk::Walk;
use crate::kernel::ir::{Column, Type, Value};
use crate::schema::Scalar;

impl Walk<'_> {
    pub fn load(&mut self, column: Column, ty: Type) -> Vec<Vector> {
        let code = match (column.scalar(), ty) {
            (Scalar::F32, Type::F64) => VEX_Vcvtps2pd_ymm_xmmm128,
            (Scalar::F64 | Scalar::F32 | Scalar::I32 | Scalar::U32, _) => VEX_Vmovups_ymm_ymmm256,
            (Scalar::I16, _) => VEX_Vpmovsxwd_ymm_xmmm128,
            (Scalar::U16, _) => VEX_Vpmovzxwd_ymm_xmmm128,
            (Scalar::I8, _) => VEX_Vpmovsxbd_ymm_xmmm64,
            (Scalar::U8 | Scalar::Bool, _) => VEX_Vpmovzxbd_ymm_xmmm64,
        };
        let addresses = self.addresses(column, ty);
        addresses.into_iter().map(|address| self.listing.make(code, &[address.into()])).collect()
    }

    pub fn store(&mut self, column: Column, value: Value) {
        let (ty, parts) = (self.graph[value].ty, self.vectors(value));
        for (part, address) in parts.into_iter().zip(self.addresses(column, ty)) {
            let listing = &mut self.listing;
            let (code, packed) = match (column.scalar().bytes(), ty) {
                (1, _) => (VEX_Vmovq_xmmm64_xmm, low_bytes(listing, part, 1)),
                (2, _) => (VEX_Vmovups_xmmm128_xmm, low_bytes(listing, part, 2)),
                (4, Type::F64) => (VEX_Vmovups_xmmm128_xmm, singles(listing, part)),
                _ => {
                    listing.store(address, part);
                    continue;
                }
            };
            put!(listing, code, address, packed.low());
        }
    }

    /// One for each vector of a value of this type.
    fn addresses(&mut self, column: Column, ty: Type) -> Vec<Address> {
        let (rows, parts, bytes) = (self.rows(), self.parts(ty), column.scalar().bytes());
        let first = self.stack.address(&mut self.listing, column, ROW);
        let rows_in_a_part = rows.vectors * LANES / parts;
        (0..parts).map(|part| first.plus((rows.ahead + part * rows_in_a_part) * bytes)).collect()
    }
}

/// The low `width` bytes of each word, side by side.
fn low_bytes(listing: &mut Listing, words: Vector, width: u8) -> Vector {
    let order: Vec<u8> = (0..4 * width).map(|at| at / width * 4 + at % width).collect();
    let order = listing.constant(&order);
    let halves = listing.binary(VEX_Vpshufb_ymm_ymm_ymmm256, words, order);
    let high = listing.high_half(halves);
    let code =
        if width == 1 { VEX_Vpunpckldq_xmm_xmm_xmmm128 } else { VEX_Vpunpcklqdq_xmm_xmm_xmmm128 };
    listing.make_half(code, &[halves.low(), high.low_anywhere()])
}
