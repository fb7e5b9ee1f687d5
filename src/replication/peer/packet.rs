//! Puts a peer's packet together.

use super::assembly::Assembly;
use super::names::Namer;
use super::{Capture, Peer, Scratch, Session};
use crate::growth::Grow;
use crate::replication::bits::Sizes;
use crate::replication::wire::{
    CHECKSUM_BYTES, FLAG_BITS, KEPT_PACKETS, LAGGING, OPENING, UNRELIABLE, VERSION, checksum,
    put_varint,
};

/// The shapes, the events, the records and the bytes of their bits.
const COUNTS: usize = 4;
/// The records of a base packet.
const SAMPLED_FROM: usize = 32;

impl Peer {
    pub(super) fn assemble(&mut self, capture: &Capture, scratch: &mut Scratch) {
        if !self.is_reliable() && self.window.is_exhausted() {
            self.restart();
        }
        let sequence = self.window.next();
        let Scratch { picked, out, trial, frame, agenda, chosen, roster, .. } = scratch;
        let Session { holdings, flight, base, has_begun, .. } = &mut self.session;
        if !std::mem::replace(has_begun, true) {
            holdings.unsettled.include(&self.sight.wanted);
        }
        flight.iter_mut().for_each(|it| it.confirm(&self.window, holdings, base, frame));
        let has_base = !base.records.is_empty() && sequence - base.sequence < KEPT_PACKETS;
        let has_manifest = self.put_header(capture, has_base);

        let Self { settings, packet, stats, sight, shapes, session, outbox, .. } = self;
        let Session { holdings, queues, flight, base, order, last_tick, .. } = session;
        let (listed, tick) =
            (if has_base { &base.records[..] } else { &[] }, capture.scene.tick as u32);
        for output in [&mut *out, trial] {
            output.clear();
            (output.order, output.sizes) = (*order, Sizes::default());
            output.is_sampling = listed.len() >= SAMPLED_FROM;
        }
        std::mem::swap(&mut out.spent, &mut stats.bits);
        shapes.begin_packet();
        frame.begin(sequence, tick);
        let mut assembly = Assembly {
            scene: capture.scene,
            sight,
            shapes,
            holdings,
            flight: flight.as_mut(),
            sequence,
            is_lagging: false,
            last_tick: *last_tick,
            base,
            frame,
            is_trial: true,
            count: 0,
        };
        let space = settings.max_bytes.map(|max_bytes| {
            // The last byte is for the bits that fill none.
            let counts = COUNTS * (max_bytes.ilog2() as usize).saturating_add(3).div_ceil(7);
            trial.spent.resize(out.spent.len(), 0);
            max_bytes as isize - (packet.len() + counts + CHECKSUM_BYTES + 1) as isize
        });
        let space = space.filter(|&bytes| {
            !(queues.is_idle()
                && assembly.all_fit(
                    listed,
                    bytes - outbox.bytes() as isize,
                    (agenda, picked, trial),
                ))
        });
        let (mut namer, mut events) = (Namer::new(listed), outbox.len());
        if let Some(bytes) = space {
            assembly.is_lagging = true;
            packet[1] |= LAGGING;
            queues.admit(&mut assembly, settings.radius, picked);
            events = queues.choose(
                &mut assembly,
                (outbox, listed),
                (bytes, !has_manifest),
                (picked, trial, chosen, roster),
            );
            assembly.is_trial = false;
            for slot in chosen.iter() {
                let is_settled = assembly.write(slot, &mut namer, picked, out);
                assembly.holdings.unsettled.set(slot, !is_settled);
            }
        } else {
            assembly.is_trial = false;
            assembly.write_all(&mut namer, agenda, picked, out);
        }

        let count = assembly.count;
        put_varint(packet, shapes.extent().0 as u64);
        packet.add_slice(&shapes.descriptions);
        put_varint(packet, events as u64);
        outbox.send(events, packet, &mut out.spent);
        put_varint(packet, count as u64);
        put_varint(packet, out.bits.bytes().len() as u64);
        packet.add_slice(out.bits.bytes());
        packet.add_slice(&out.blobs);
        packet.add_slice(&checksum(packet));

        if let Some(flight) = flight {
            flight.record(frame, holdings.len());
        } else {
            base.dropped_by(frame, |place| holdings.land(base, place));
            std::mem::swap(base, frame);
        }
        std::mem::swap(&mut out.spent, &mut stats.bits);
        (*order, *last_tick) = (out.sizes.better_order(*order), capture.scene.tick as u32);
        stats.packets += 1;
        stats.bytes += packet.len() as u64;
        self.window.sent();
    }

    /// Returns whether the packet may be the first that the client applies.
    fn put_header(&mut self, capture: &Capture, has_base: bool) -> bool {
        let Self { window, session, packet: out, .. } = self;
        let age = window.opening_age().filter(|&age| age == 0 || session.flight.is_some());
        let flags = session.flight.as_ref().map_or(0, |_| UNRELIABLE) | age.map_or(0, |_| OPENING);
        out.extend([VERSION, flags | (session.order as u8) << FLAG_BITS]);
        if session.flight.is_some() {
            out.extend(window.stream().to_le_bytes());
        }
        put_varint(out, window.next());
        put_varint(out, capture.scene.tick);
        if session.flight.is_some() {
            put_varint(out, if has_base { window.next() - session.base.sequence } else { 0 });
        }
        if let Some(age) = age {
            put_varint(out, age);
            out.add_slice(capture.manifest);
        }
        age.is_some()
    }
}
