//! One client, as the server sees it.

mod assembly;
mod budget;
mod eyes;
mod flight;
mod frame;
mod holdings;
mod names;
mod packet;
mod records;
mod shapes;
mod sight;
mod usual;

use budget::Queues;
use eyes::Eyes;
use flight::Flight;
use frame::Frame;
use holdings::Holdings;
use names::Roster;
use records::Output;
use shapes::{Picked, Shapes};
use sight::{Before, Sight};
use usual::Agenda;

use super::ack::Window;
use super::births::Births;
use super::events::{Log, Outbox};
use super::scene::Scene;
use super::slot_set::{SlotSet, bits_of};
use super::views::Vision;
use super::wire::Kind;
use crate::growth::Collect;
use crate::store::entities::Handle;

/// What all peers' packets of one capture are made from.
pub struct Capture<'a> {
    pub scene: &'a Scene,
    pub log: &'a Log,
    pub births: &'a Births,
    /// Each with its id.
    pub views: &'a [(u32, Vision)],
    pub manifest: &'a [u8],
    /// The last moment that no rollback reaches.
    pub settled: u64,
}

/// What one thread uses for peer after peer, and so keeps in its cache.
#[derive(Default)]
pub struct Scratch {
    before: Before,
    picked: Picked,
    out: Output,
    trial: Output,
    frame: Frame,
    chosen: SlotSet,
    roster: Roster,
    agenda: Agenda,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Settings {
    pub radius: f64,
    pub margin: f64,
    pub mask: u32,
    pub is_paused: bool,
    pub max_bytes: Option<usize>,
}

#[derive(Clone, Default)]
pub struct Stats {
    pub packets: u64,
    pub bytes: u64,
    /// For each definition that is listed.
    pub bits: Vec<u64>,
}

impl Stats {
    pub fn add(&mut self, other: &Self) {
        self.packets += other.packets;
        self.bytes += other.bytes;
        self.bits.resize(self.bits.len().max(other.bits.len()), 0);
        self.bits.iter_mut().zip(&other.bits).for_each(|(sum, more)| *sum += more);
    }
}

/// All that starts from nothing with a full state.
#[derive(Default)]
struct Session {
    holdings: Holdings,
    queues: Queues,
    /// There for an unreliable connection.
    flight: Option<Flight>,
    base: Frame,
    /// That of the code for errors.
    order: u32,
    last_tick: u32,
    has_begun: bool,
}

pub struct Peer {
    pub eyes: Eyes,
    settings: Settings,
    /// Places among this capture's shared views, and whether there were any in the last.
    pub views: Vec<usize>,
    had_views: bool,
    /// That of the last capture. It is empty if there was none.
    pub packet: Vec<u8>,
    pub stats: Stats,
    sight: Sight,
    shapes: Shapes,
    session: Session,
    window: Window,
    outbox: Outbox,
}

impl Peer {
    /// An unreliable peer has a `stream`, which tells its packets from those of other connections.
    pub fn new(stream: Option<u32>, sequence: u64, listed: usize) -> Self {
        let (eyes, settings, views, packet, sight, shapes, outbox) = Default::default();
        let session = Session { flight: stream.map(|_| Flight::default()), ..Session::default() };
        let (window, stats) = (
            Window::new(stream.unwrap_or(0), sequence),
            Stats { bits: vec![0; listed], ..Stats::default() },
        );
        let mut peer = Self {
            eyes,
            settings,
            views,
            had_views: false,
            packet,
            stats,
            sight,
            shapes,
            session,
            window,
            outbox,
        };
        peer.eyes.have_changed = true;
        peer
    }

    pub fn is_reliable(&self) -> bool {
        self.session.flight.is_none()
    }

    pub fn configure(&mut self, settings: Settings) {
        self.eyes.have_changed |=
            Settings { is_paused: self.settings.is_paused, ..settings } != self.settings;
        if settings.max_bytes.is_none() && self.settings.max_bytes.is_some() {
            self.session.queues.hand_back(&mut self.session.holdings.unsettled);
        }
        self.settings = settings;
    }

    /// How many searches a capture makes for it.
    pub fn searches(&self) -> usize {
        1 + usize::from(self.settings.margin > 0.0)
    }

    /// How many slots its client holds, or None before its first packet.
    pub fn load(&self) -> Option<usize> {
        self.session.has_begun.then(|| self.session.holdings.len())
    }

    /// How many entities it may see, and how many slots wait behind its budget or its pause.
    pub fn counts(&self, scene: &Scene) -> (usize, usize) {
        let others = self.sight.wanted.iter().take_while(|&it| it < scene.first_entity).count();
        let paused =
            if self.settings.is_paused { self.session.holdings.unsettled.len() } else { 0 };
        (self.sight.wanted.len() - others, self.session.queues.len().max(paused))
    }

    pub fn set_override(
        &mut self,
        scene: &Scene,
        entity: Handle,
        is_shown: Option<bool>,
        births: &Births,
    ) {
        self.eyes.set_override(entity, is_shown, births);
        let Some(slot) = scene.find(entity).filter(|_| is_shown == Some(false)) else { return };
        // If they die before the next capture, they have only left.
        let holdings = &mut self.session.holdings;
        let mut overlook = |slot| {
            holdings
                .get_mut(slot)
                .into_iter()
                .for_each(|held| _ = held.fate.get_or_insert(Kind::Left));
            holdings.overlooked.insert(slot);
            true
        };
        overlook(slot);
        scene.family.descend(slot, overlook);
    }

    pub fn acknowledge(&mut self, bytes: &[u8]) -> bool {
        !self.is_reliable() && self.window.take(bytes)
    }

    /// Its next packet starts from nothing.
    pub fn restart(&mut self) {
        self.window.restart();
        self.session = Session {
            flight: self.session.flight.as_ref().map(|_| Flight::default()),
            ..Session::default()
        };
    }

    /// As `restart`, without the events that wait.
    pub fn start_afresh(&mut self) {
        self.restart();
        self.outbox.drop_waiting();
    }

    /// A rollback leaves the events up to a moment standing. After any other restore, nothing holds.
    pub fn restored(&mut self, rolled_back_to: Option<u64>) {
        match rolled_back_to {
            Some(moment) => self.outbox.undo_after(moment),
            None => {
                self.restart();
                self.outbox = Outbox::default();
            }
        }
    }

    /// For a new scene, when the packet that was being made is never sent.
    pub fn abandon_capture(&mut self) {
        self.start_afresh();
        self.shapes.forget_layouts();
        (self.packet, self.sight) = Default::default();
        self.eyes.have_changed = true;
    }

    pub fn serve(&mut self, capture: &Capture, scratch: &mut Scratch) {
        self.packet.clear();
        self.look(capture, &mut scratch.before);
        let Self { eyes, settings, views, sight, outbox, .. } = self;
        let is_among = |recipients| sight.is_among(recipients, capture, (eyes, settings, views));
        outbox.collect(
            capture.log,
            capture.settled,
            is_among,
            |it| sight.sees(capture.scene, it),
            &mut scratch.out.blobs,
        );
        self.eyes.settle(capture.scene, capture.settled / 2);
        if !self.settings.is_paused {
            self.assemble(capture, scratch);
        }
        if self.outbox.is_overfull() {
            self.start_afresh();
        }
    }

    /// Finds what it sees, and unsettles the slots that may have to be sent.
    fn look(&mut self, capture: &Capture, before: &mut Before) {
        let Self { eyes, settings, views, sight, session: Session { holdings, .. }, .. } = self;
        let (scene, news) = (capture.scene, &capture.scene.news);
        let has_views =
            std::mem::replace(&mut self.had_views, !views.is_empty()) || !views.is_empty();
        let may_differ = news.may_alter_sight
            || eyes.have_changed
            || has_views
            || !sight.urgent.is_empty()
            || !scene.claims.of(sight.viewer).is_empty();
        if may_differ {
            sight.aim(capture, eyes, settings, views, before);
            follow(holdings, sight, before, scene, news.may_alter_audiences || eyes.have_changed);
        } else {
            sight.rest();
        }
        // The scene does not see a change that is smaller than a step.
        holdings.unsettled.include(&sight.urgent);
        let is_over = |&slot: &usize| sight.wanted.has(slot) || holdings.find(slot).is_none();
        for slot in sight.urgent.iter().filter(|&it| !sight.exact.has(it)).filter(is_over).listed()
        {
            sight.urgent.remove(slot);
        }
        let (few, many) = if news.changed.word_count() < sight.wanted.word_count() {
            (&news.changed, &sight.wanted)
        } else {
            (&sight.wanted, &news.changed)
        };
        few.words()
            .for_each(|(index, word)| holdings.unsettled.add_word(index, word & many.word(index)));
        for slot in news.jumped.common(&sight.wanted) {
            let is_told = sight.audiences(scene, slot) & scene.jump_audiences != 0;
            if is_told {
                holdings.note_jump(slot);
            }
        }
    }
}

/// Notes what has left a view or died in it, also for a paused peer, and what has come into it.
fn follow(
    holdings: &mut Holdings,
    sight: &Sight,
    before: &Before,
    scene: &Scene,
    may_alter_audiences: bool,
) {
    let mut has_turnover = false;
    for (index, was) in before.wanted.words() {
        let gone = was & (!sight.wanted.word(index) | scene.news.vacated.word(index));
        has_turnover |= gone != 0;
        holdings.unsettled.add_word(index, gone);
        for slot in bits_of(gone).map(|bit| index * 64 + bit) {
            let Some(held) = holdings.get_mut(slot) else { continue };
            let has_died = scene.heads[slot].generation != held.generation;
            held.fate.get_or_insert(if has_died { Kind::Despawned } else { Kind::Left });
        }
    }
    for (index, is) in sight.wanted.words() {
        let come = is & !before.wanted.word(index);
        let doubtful = if may_alter_audiences { scene.guarded.word(index) } else { 0 };
        has_turnover |= come != 0;
        holdings.unsettled.add_word(
            index,
            come | is & (doubtful | sight.near.word(index) ^ before.near.word(index)),
        );
        for slot in bits_of(come | is & holdings.overlooked.word(index)).map(|bit| index * 64 + bit)
        {
            let Some(held) =
                holdings.get_mut(slot).filter(|it| it.generation == scene.heads[slot].generation)
            else {
                continue;
            };
            held.fate = None;
            if come >> (slot % 64) & 1 == 1 {
                // Its client may never hear that it was away.
                holdings.note_jump(slot);
            }
        }
    }
    holdings.overlooked.clear();
    if has_turnover {
        sight.wanted.words().for_each(|(index, is)| {
            holdings.unsettled.add_word(index, is & scene.linked.word(index))
        });
    }
}
