//! Makes one peer's packet: holds what it sees against what it has, and writes the difference.

use super::ack::Window;
use super::budget::{Due, Ranking, Rivals};
use super::config::Audiences;
use super::events::Outbox;
use super::known::{Known, Receipts};
use super::pieces::{Piece, Pieces};
use super::prefetch::Stride;
use super::record::Need;
use super::scene::Scene;
use super::sight::Sight;
use super::slots::members;
use super::wire::{CHECKSUM_BYTES, Kind, checksum};
use super::writer::Writer;
use crate::growth::Grow;

/// How many slots ahead their pieces are asked for. They lie far apart, and each would be waited for.
const LEAD: usize = 12;

pub struct Assembly<'a, 'p> {
    pub scene: &'a Scene,
    pub pieces: &'a Pieces,
    pub sight: &'p Sight,
    pub window: &'p Window,
    pub outbox: &'p mut Outbox,
    /// Holds the header.
    pub packet: &'p mut Vec<u8>,
    pub writer: &'p mut Writer,
    /// Under a budget, the records that compete for it.
    pub due: &'p mut Vec<Due<'a>>,
}

pub struct Budget {
    pub max_bytes: usize,
    pub radius: f64,
    pub has_manifest: bool,
}

impl<'a> Assembly<'a, '_> {
    /// `known` ascends by slot. `spare` is room for its next state, which is why they change places.
    pub fn run<R: Receipts>(
        &mut self,
        [known, spare]: [&mut Vec<Known<R>>; 2],
        budget: Option<(Budget, &mut Ranking)>,
    ) {
        std::mem::swap(known, spare);
        let mut events = self.outbox.waiting.len();
        if let Some((budget, ranking)) = budget {
            self.compare::<R, true>(spare, known);
            events = self.write_within(budget, known, ranking);
        } else {
            self.outbox.put(events, self.packet);
            self.writer.begin();
            self.compare::<R, false>(spare, known);
        }
        self.packet.add_slice(&checksum(self.packet));
        self.outbox.sent(events);
        // Lists pass from peer to peer, and would all end up with the largest one's room.
        known.shrink_to(4 * known.len() + 64);
    }

    /// With `RATIONED` it lists the records that are due, and otherwise it writes them.
    fn compare<R: Receipts, const RATIONED: bool>(
        &mut self,
        mut old: &[Known<R>],
        new: &mut Vec<Known<R>>,
    ) {
        let (scene, sight) = (self.scene, self.sight);
        let ahead =
            [Stride::of(&scene.ledger.heads), self.pieces.usual(R::IS_RELIABLE && !RATIONED)];
        new.clear();
        self.due.clear();
        for slot in members(&sight.all.0) {
            let audiences = sight.audiences(scene, slot);
            while let [gone, rest @ ..] = old
                && (gone.slot as usize) < slot
            {
                self.judge::<R, RATIONED>(*gone, 0, new);
                old = rest;
            }
            match old {
                [known, rest @ ..] if known.slot as usize == slot => {
                    if let Some(next) = rest.get(LEAD) {
                        ahead.iter().for_each(|list| list.prefetch(next.slot));
                    }
                    self.judge_usual::<R, RATIONED>(known, audiences, new);
                    old = rest;
                }
                _ if audiences == 0 => {}
                _ => self.judge::<R, RATIONED>(
                    Known::new(slot, scene.ledger.capture),
                    audiences,
                    new,
                ),
            }
        }
        old.iter().for_each(|gone| self.judge::<R, RATIONED>(*gone, 0, new));
    }

    /// As `judge`, and quick where the peer has the right parts and a piece has their changes.
    #[inline(always)]
    fn judge_usual<R: Receipts, const RATIONED: bool>(
        &mut self,
        old: &Known<R>,
        audiences: Audiences,
        kept: &mut Vec<Known<R>>,
    ) {
        let (scene, slot, mut known) = (self.scene, old.slot as usize, *old);
        let head = &scene.ledger.heads[slot];
        known.take_receipts(self.window);
        if known.has_just(head, audiences) {
            known.is_in_view();
            let need = known.update(scene.ledger.capture);
            if head.changed_at <= need.base {
                return self.settle::<R, RATIONED>(known, None, kept);
            }
            if let Some(piece) = self.pieces.find(scene, slot, need, &mut self.writer.record) {
                let record = (piece.key != 0).then_some((need, Some(piece)));
                return self.settle::<R, RATIONED>(known, record, kept);
            }
        }
        self.judge::<R, RATIONED>(*old, audiences, kept);
    }

    #[inline(never)]
    fn judge<R: Receipts, const RATIONED: bool>(
        &mut self,
        mut known: Known<R>,
        audiences: Audiences,
        kept: &mut Vec<Known<R>>,
    ) {
        known.take_receipts(self.window);
        if audiences == 0 && known.is_vacant() {
            return;
        }
        known.follow(self.scene, audiences);
        let need = known.need(self.scene, audiences);
        // What has changed may be nothing that this peer sees.
        let is_news = !matches!(need.kind, Kind::Update) || {
            self.writer.record.encode(self.scene, known.slot as usize, need);
            !self.writer.record.layout.is_empty()
        };
        self.settle::<R, RATIONED>(known, is_news.then_some((need, None)), kept);
    }

    #[inline(always)]
    fn settle<R: Receipts, const RATIONED: bool>(
        &mut self,
        mut known: Known<R>,
        record: Option<(Need, Option<&'a Piece>)>,
        kept: &mut Vec<Known<R>>,
    ) {
        let (slot, place) = (known.slot, kept.len() as u32);
        match record {
            None => known.is_current(self.scene.ledger.capture),
            Some((need, piece)) if RATIONED => self.due.add(Due { slot, place, need, piece }),
            Some((need, piece)) => {
                self.writer.put(self.scene, slot, need, piece, self.packet);
                known.sent(self.scene, need, self.window);
            }
        }
        kept.add(known);
    }

    /// Returns how many events it wrote. What a record takes depends on its neighbours, so a choice
    /// is tried, and cut down until it fits.
    fn write_within<R: Receipts>(
        &mut self,
        Budget { max_bytes, radius, has_manifest }: Budget,
        known: &mut [Known<R>],
        ranking: &mut Ranking,
    ) -> usize {
        let Self { scene, sight, window, outbox, packet, writer, due, .. } = self;
        let (header, limit) = (packet.len(), max_bytes.saturating_sub(CHECKSUM_BYTES));
        let rivals = Rivals { scene, sight, outbox, due, radius, sequence: window.next() };
        let served_at = |due: &Due| known[due.place as usize].served_at;
        ranking.choose(&rivals, limit.saturating_sub(header), served_at, &mut writer.record);
        loop {
            packet.truncate(header);
            outbox.put(ranking.events(), packet);
            writer.begin();
            for due in ranking.records().map(|place| &due[place]) {
                writer.put(scene, due.slot, due.need, due.piece, packet);
            }
            // Whatever is too large for any packet goes alone, and the manifest counts as such a thing.
            if !ranking.shed(packet.len().saturating_sub(limit), usize::from(!has_manifest)) {
                break;
            }
        }
        for due in ranking.records().map(|place| &due[place]) {
            known[due.place as usize].sent(scene, due.need, window);
        }
        ranking.events()
    }
}
