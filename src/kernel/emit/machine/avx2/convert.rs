//! Moves between lanes of 32 and of 64 bits, and between integers and floats.

use iced_x86::Code::{self, *};

use super::listing::{Listing, Vector};
use super::operations::number;
use super::walk::{Spread, Walk};
use crate::kernel::ir::{Node, Op, Type, Value};

impl Walk<'_> {
    pub fn convert(&mut self, node: &Node, from: Value) -> Vec<Vector> {
        let parts = self.vectors(from);
        match (node.op, self.graph[from].ty, node.ty) {
            (Op::LowBits, ..) => self.narrow(&parts, low_words),
            // Moved into the signed range and back, which is exact.
            (Op::ConvertUnsigned, ..) => {
                let top_bit = self.listing.words(i32::MIN);
                let offset = number(&mut self.listing, Type::F64, -f64::from(i32::MIN));
                let signed = self.each_with(VEX_Vpxor_ymm_ymm_ymmm256, parts, top_bit);
                let doubles = self.widen(&signed, VEX_Vcvtdq2pd_ymm_xmmm128);
                self.each_with(VEX_Vaddpd_ymm_ymm_ymmm256, doubles, offset)
            }
            (_, Type::F64, _) => self.narrow(&parts, |listing, low, high| {
                let [low, high] = [low, high].map(|doubles| singles(listing, doubles));
                listing.join_halves(low, high)
            }),
            (_, Type::F32, _) => self.widen(&parts, VEX_Vcvtps2pd_ymm_xmmm128),
            (_, _, Type::F64) => self.widen(&parts, VEX_Vcvtdq2pd_ymm_xmmm128),
            _ => parts
                .into_iter()
                .map(|words| self.listing.make(VEX_Vcvtdq2ps_ymm_ymmm256, &[words.anywhere()]))
                .collect(),
        }
    }

    /// A condition as a mask in this many vectors.
    pub fn mask(&mut self, condition: Value, parts: usize) -> Vec<Vector> {
        let own = match self.spread(condition) {
            Spread::Uniform(vector) => return vec![*vector; parts],
            Spread::Varying(own) if own.len() == parts => return own.clone(),
            Spread::Varying(own) => own.clone(),
        };
        if let Some((_, known)) = self.reshaped.iter().find(|(value, _)| *value == condition) {
            return known.clone();
        }
        let reshaped = if own.len() > parts {
            self.narrow(&own, low_words)
        } else {
            self.widen(&own, VEX_Vpmovsxdq_ymm_xmmm128)
        };
        self.reshaped.push((condition, reshaped.clone()));
        reshaped
    }

    pub fn each_with(&mut self, code: Code, parts: Vec<Vector>, other: Vector) -> Vec<Vector> {
        parts.into_iter().map(|part| self.listing.binary(code, part, other)).collect()
    }

    pub fn pairwise(&mut self, code: Code, a: &[Vector], b: &[Vector]) -> Vec<Vector> {
        a.iter().zip(b).map(|(&a, &b)| self.listing.binary(code, a, b)).collect()
    }

    /// `code` makes a vector out of a low half.
    pub fn widen(&mut self, parts: &[Vector], code: Code) -> Vec<Vector> {
        let mut wide = Vec::new();
        for &part in parts {
            wide.push(self.listing.make(code, &[part.low_anywhere()]));
            if self.rows.is_some() {
                let high = self.listing.high_half(part);
                wide.push(self.listing.make(code, &[high.low_anywhere()]));
            }
        }
        wide
    }

    /// A uniform's one vector is both of a pair.
    fn narrow(
        &mut self,
        parts: &[Vector],
        pack: fn(&mut Listing, Vector, Vector) -> Vector,
    ) -> Vec<Vector> {
        parts.chunks(2).map(|pair| pack(&mut self.listing, pair[0], pair[pair.len() - 1])).collect()
    }
}

/// Four doubles, rounded into a low half.
pub fn singles(listing: &mut Listing, doubles: Vector) -> Vector {
    listing.make_half(VEX_Vcvtpd2ps_xmm_ymmm256, &[doubles.anywhere()])
}

fn low_words(listing: &mut Listing, low: Vector, high: Vector) -> Vector {
    const EVEN_WORDS: u8 = 0b10_00_10_00;
    // A shuffle keeps to each half of the registers, which leaves the middle pairs swapped.
    const SWAP_MIDDLE: u8 = 0b11_01_10_00;
    let args = [low.whole(), high.anywhere(), EVEN_WORDS.into()];
    let pairs = listing.make(VEX_Vshufps_ymm_ymm_ymmm256_imm8, &args);
    listing.make(VEX_Vpermpd_ymm_ymmm256_imm8, &[pairs.anywhere(), SWAP_MIDDLE.into()])
}
