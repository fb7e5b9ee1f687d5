//! Acknowledgements, which come from strangers. Taking one costs constant time and no memory.
//!
//! ```text
//! | version: u8 | stream: u32 | newest: u64 | earlier: u32 | checksum: u32 |
//! ```

use super::wire::{CHECKSUM_BYTES, VERSION, checksum};

pub const ACK_BYTES: usize = 21;
/// How many of the latest packets can still be acknowledged.
pub const WINDOW: u64 = Packets::BITS as u64;

/// A set of packets in the window, each at its sequence number modulo the window.
type Packets = u128;

fn packet_bit(sequence: u64) -> Packets {
    1 << (sequence % WINDOW)
}

/// The packets that were sent to one peer, and those of them that it has applied.
pub struct Window {
    stream: u32,
    /// The first packet since the peer last started from nothing, and the one to be sent next.
    first: u64,
    next: u64,
    /// The newest packet that was acknowledged.
    newest: Option<u64>,
    acknowledged: Packets,
}

impl Window {
    pub fn new(stream: u32, first: u64) -> Self {
        Self { stream, first, next: first, newest: None, acknowledged: 0 }
    }

    pub fn stream(&self) -> u32 {
        self.stream
    }

    pub fn next(&self) -> u64 {
        self.next
    }

    /// While none of them is acknowledged, how many packets were sent since the start.
    pub fn opening_age(&self) -> Option<u64> {
        self.newest.is_none().then_some(self.next - self.first)
    }

    pub fn is_exhausted(&self) -> bool {
        self.next - self.newest.unwrap_or(self.first) > WINDOW
    }

    pub fn restart(&mut self) {
        *self = Self::new(self.stream, self.next);
    }

    pub fn sent(&mut self) {
        self.acknowledged &= !packet_bit(self.next);
        self.next += 1;
    }

    pub fn is_acknowledged(&self, sequence: u64) -> bool {
        self.next.wrapping_sub(sequence + 1) < WINDOW
            && self.acknowledged & packet_bit(sequence) != 0
    }

    /// Returns whether the bytes acknowledge a packet of this window. Anything else changes nothing.
    pub fn take(&mut self, bytes: &[u8]) -> bool {
        let open = self.first.max(self.next.saturating_sub(WINDOW))..self.next;
        let Some((stream, newest, earlier)) = decode(bytes) else { return false };
        if stream != self.stream || !open.contains(&newest) {
            return false;
        }
        let applied = u64::from(earlier) << 1 | 1;
        for back in 0..=(newest - open.start).min(u32::BITS.into()) {
            if applied >> back & 1 == 1 {
                self.acknowledged |= packet_bit(newest - back);
            }
        }
        self.newest = self.newest.max(Some(newest));
        true
    }
}

fn decode(bytes: &[u8]) -> Option<(u32, u64, u32)> {
    let (body, sum) = bytes.split_last_chunk::<CHECKSUM_BYTES>()?;
    let (&version, rest) = body.split_first()?;
    let (&stream, rest) = rest.split_first_chunk()?;
    let (&newest, rest) = rest.split_first_chunk()?;
    let earlier = rest.try_into().ok()?;
    (version == VERSION && *sum == checksum(body)).then(|| {
        (u32::from_le_bytes(stream), u64::from_le_bytes(newest), u32::from_le_bytes(earlier))
    })
}
