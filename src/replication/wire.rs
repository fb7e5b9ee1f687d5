//! The smallest parts of the wire format, which `docs/reference/wire-format.md` describes.

use xxhash_rust::xxh32::xxh32;

use crate::growth::Grow;

pub const VERSION: u8 = 2;
pub const CHECKSUM_BYTES: usize = 4;

/// A packet's flags. The order of its errors' code follows them, in the same byte.
pub const UNRELIABLE: u8 = 1;
pub const OPENING: u8 = 2;
pub const LAGGING: u8 = 4;
pub const FLAG_BITS: u32 = 4;

/// For how many packets a client of an unreliable connection keeps a version that it has replaced.
pub const KEPT_PACKETS: u64 = 32;

/// What a record does to its slot.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Only the words that changed last time can have changed.
    Usual,
    Changed,
    Whole,
    Left,
    Despawned,
    Reshaped,
}

#[inline]
pub fn put_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.add(value as u8 | 0x80);
        value >>= 7;
    }
    out.add(value as u8);
}

#[inline]
pub fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

pub fn checksum(bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    xxh32(bytes, 0).to_le_bytes()
}
