//! Makes one peer's packet: holds what it sees against what it has, and writes the difference.

use super::ack::Window;
use super::budget::{Ranking, Rivals};
use super::events::Outbox;
use super::known::{Known, Receipts};
use super::pieces::Pieces;
use super::plan::Audiences;
use super::record::Record;
use super::scene::Scene;
use super::sight::Sight;
use super::slots::members;
use super::wire::{CHECKSUM_BYTES, Kind, checksum};
use super::writer::{Due, Writer};

/// What one thread uses for peer after peer.
#[derive(Default)]
pub struct Scratch<'a> {
    pub sight: Sight,
    due: Vec<Due<'a>>,
    writer: Writer,
    ranking: Ranking,
}

pub struct Assembly<'a, 'p> {
    pub scene: &'a Scene,
    pub pieces: &'a Pieces,
    pub window: &'p Window,
    pub outbox: &'p mut Outbox,
    /// Holds the header.
    pub packet: &'p mut Vec<u8>,
    pub is_opening: bool,
    pub max_bytes: Option<usize>,
    pub radius: f64,
}

impl<'a> Assembly<'a, '_> {
    /// `known` ascends by slot. `spare` is room for its next state.
    pub fn run<R: Receipts>(
        &mut self,
        known: &mut Vec<Known<R>>,
        spare: &mut Vec<Known<R>>,
        scratch: &mut Scratch<'a>,
    ) {
        std::mem::swap(known, spare);
        self.compare(spare, known, scratch);
        let events = match self.max_bytes {
            Some(max_bytes) => self.write_within(max_bytes, known, scratch),
            None => {
                let events = self.outbox.waiting.len();
                self.write(events, scratch.due.iter(), &mut scratch.writer);
                events
            }
        };
        self.packet.extend(checksum(self.packet));
        self.outbox.sent(events);
        for due in &scratch.due {
            known[due.place as usize].sent(self.scene, due.need, self.window);
        }
    }

    fn compare<R: Receipts>(
        &self,
        old: &[Known<R>],
        new: &mut Vec<Known<R>>,
        scratch: &mut Scratch<'a>,
    ) {
        let Scratch { sight, due, writer, .. } = scratch;
        let (scene, mut old) = (self.scene, old.iter().copied().peekable());
        new.clear();
        due.clear();
        for slot in members(&sight.all.0) {
            while let Some(gone) = old.next_if(|it| (it.slot as usize) < slot) {
                self.judge(gone, 0, new, due, &mut writer.record);
            }
            let known = old.next_if(|it| it.slot as usize == slot);
            let known = known.unwrap_or_else(|| Known::new(slot, scene.ledger.frame));
            self.judge(known, sight.audiences(scene, slot), new, due, &mut writer.record);
        }
        old.for_each(|gone| self.judge(gone, 0, new, due, &mut writer.record));
    }

    #[inline(always)]
    fn judge<R: Receipts>(
        &self,
        mut known: Known<R>,
        audiences: Audiences,
        kept: &mut Vec<Known<R>>,
        due: &mut Vec<Due<'a>>,
        spare: &mut Record,
    ) {
        let (scene, slot) = (self.scene, known.slot as usize);
        known.take_receipts(self.window);
        if audiences == 0 && known.is_vacant() {
            return;
        }
        let record = known.need(scene, audiences).and_then(|need| {
            let piece = self.pieces.find(scene, slot, need, spare);
            // What has changed may be nothing that this peer sees.
            let is_empty = match piece {
                Some(piece) => piece.key.is_none(),
                None if matches!(need.kind, Kind::Update) => {
                    spare.encode(scene, slot, need);
                    spare.layout.is_empty()
                }
                None => false,
            };
            (!is_empty).then_some(Due { slot: known.slot, place: kept.len() as u32, need, piece })
        });
        match record {
            Some(record) => due.push(record),
            None => known.is_current(scene.ledger.frame),
        }
        kept.push(known);
    }

    fn write<'d>(
        &mut self,
        events: usize,
        due: impl Iterator<Item = &'d Due<'d>>,
        writer: &mut Writer,
    ) {
        self.outbox.put(events, self.packet);
        writer.begin();
        due.for_each(|due| writer.put(self.scene, due, self.packet));
    }

    /// Leaves in `due` what was written, and returns how many events were. What a record takes depends
    /// on its neighbours, so a choice is tried, and cut down until it fits.
    fn write_within<R>(
        &mut self,
        max_bytes: usize,
        known: &[Known<R>],
        scratch: &mut Scratch<'a>,
    ) -> usize {
        let Scratch { sight, due, writer, ranking } = scratch;
        let (header, limit) = (self.packet.len(), max_bytes.saturating_sub(CHECKSUM_BYTES));
        let rivals = Rivals { scene: self.scene, sight, outbox: self.outbox, due };
        let served_at = |due: &Due| known[due.place as usize].served_at;
        let room = limit.saturating_sub(header);
        ranking.choose(&rivals, (room, self.radius), served_at, &mut writer.record);
        loop {
            let (events, chosen) = ranking.chosen();
            self.packet.truncate(header);
            self.write(events, due.iter().zip(chosen).filter(|it| *it.1).map(|it| it.0), writer);
            // Whatever is too large for any packet goes alone, and the manifest counts as such a thing.
            if !ranking.shed(self.packet.len().saturating_sub(limit), usize::from(!self.is_opening))
            {
                let mut chosen = ranking.chosen().1.iter();
                due.retain(|_| chosen.next() == Some(&true));
                return events;
            }
        }
    }
}
