//! The smallest parts of the wire format, which `docs/wire-format.md` describes.

use crate::growth::Grow;
use xxhash_rust::xxh32::xxh32;

pub const VERSION: u8 = 1;
pub const CHECKSUM_BYTES: usize = 4;

/// A packet's flags.
pub const UNRELIABLE: u8 = 1;
pub const OPENING: u8 = 2;

/// What a record does to its slot.
#[derive(Clone, Copy)]
pub enum Kind {
    Left,
    Despawned,
    Enter,
    Update,
    /// An update that also drops every part that it does not list.
    Reshape,
}

/// Added to the kind of a record whose entity was teleported.
pub const JUMP: u8 = 8;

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
