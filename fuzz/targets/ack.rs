//! Plays sends, restarts and acknowledgements on a window, beside a list of what was acknowledged.
#![no_main]
#![allow(dead_code)]

#[path = "../../src/replication/ack.rs"]
mod ack;
#[path = "../../src/replication/wire.rs"]
mod wire;

use std::collections::BTreeSet;

use ack::{ACK_BYTES, WINDOW, Window};
use colonnade_fuzz::growth;

const STREAM: u32 = 0;
const BODY: usize = ACK_BYTES - wire::CHECKSUM_BYTES;

struct Model {
    first: u64,
    next: u64,
    acknowledged: BTreeSet<u64>,
}

impl Model {
    fn is_open(&self, packet: u64) -> bool {
        (self.first..self.next).contains(&packet) && self.next - packet <= WINDOW
    }

    fn take(&mut self, bytes: &[u8]) -> bool {
        let is_whole = bytes.len() == ACK_BYTES && bytes[BODY..] == wire::checksum(&bytes[..BODY]);
        if !is_whole || bytes[0] != wire::VERSION || bytes[1..5] != STREAM.to_le_bytes() {
            return false;
        }
        let newest = u64::from_le_bytes(bytes[5..13].try_into().unwrap());
        let is_set = |bit: &u64| bytes[13 + *bit as usize / 8] >> (bit % 8) & 1 == 1;
        let earlier = (0..32).filter(is_set).filter_map(|bit| newest.checked_sub(bit + 1));
        if self.is_open(newest) {
            self.acknowledged.extend(earlier.chain([newest]));
        }
        self.is_open(newest)
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&start, mut rest)) = data.split_first() else { return };
    let first = [0, (1 << 32) - 5, (1 << 53) - 5][usize::from(start % 3)];
    let mut window = Window::new(STREAM, first);
    let mut model = Model { first, next: first, acknowledged: BTreeSet::new() };
    while let [action, amount, more @ ..] = rest {
        let length = if action % 4 == 2 { usize::from(*amount) } else { BODY };
        let (given, more) = more.split_at(length.min(more.len()));
        let mut message = given.to_vec();
        match action % 4 {
            0 => (0..*amount).for_each(|_| {
                window.sent();
                model.next += 1;
            }),
            1 => {
                window.restart();
                model.first = model.next;
            }
            _ => {
                if action & 4 != 0 && message.len() >= 13 {
                    let near = (model.next + 2).wrapping_sub(message[5].into());
                    message[5..13].copy_from_slice(&near.to_le_bytes());
                }
                if action & 8 != 0 {
                    message.extend(wire::checksum(&message));
                }
                assert_eq!(window.take(&message), model.take(&message));
            }
        }
        let open =
            || (model.next.saturating_sub(WINDOW)..model.next).filter(|&it| model.is_open(it));
        let confirmed = |packet: &u64| model.acknowledged.contains(packet);
        for packet in open() {
            assert_eq!(window.is_acknowledged(packet), confirmed(&packet));
        }
        let newest = model.acknowledged.last().filter(|&&it| it >= model.first);
        assert_eq!(window.is_exhausted(), model.next - newest.unwrap_or(&model.first) > WINDOW);
        rest = more;
    }
});
