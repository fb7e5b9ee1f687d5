//! One client, as the server sees it.

use super::ack::Window;
use super::assembly::{Assembly, Budget};
use super::budget::{Due, Ranking};
use super::events::{Events, Outbox};
use super::known::{Certain, InFlight, Known, Receipts};
use super::pieces::Pieces;
use super::scene::Scene;
use super::sight::{Eyes, Sight};
use super::slots::{Bits, generation_of, slot_of};
use super::wire::{OPENING, UNRELIABLE, VERSION, put_varint};
use super::writer::Writer;
use crate::spatial::Grid;
use crate::store::entities::Handle;

/// What all peers' packets of one capture are made from.
pub struct Capture<'a> {
    pub scene: &'a Scene,
    pub pieces: &'a Pieces,
    pub events: &'a Events,
    pub grid: Option<&'a Grid>,
    pub views: &'a [Bits],
}

/// What one thread uses for peer after peer, and so keeps in its cache.
#[derive(Default)]
pub struct Scratch<'a> {
    sight: Sight,
    due: Vec<Due<'a>>,
    writer: Writer,
    ranking: Ranking,
    reliable: Vec<Known<Certain>>,
    unreliable: Vec<Known<InFlight>>,
}

enum Holdings {
    Reliable(Vec<Known<Certain>>),
    Unreliable(Vec<Known<InFlight>>),
}

pub struct Peer {
    pub eyes: Eyes,
    pub is_paused: bool,
    pub max_bytes: Option<usize>,
    /// That of the last capture. It is empty if there was none.
    pub packet: Vec<u8>,
    holdings: Holdings,
    window: Window,
    outbox: Outbox,
}

impl Peer {
    /// An unreliable peer has a `stream`, which tells its packets from those of other connections.
    pub fn new(stream: Option<u32>, sequence: u64) -> Self {
        Self {
            eyes: Eyes::default(),
            is_paused: false,
            max_bytes: None,
            packet: Vec::new(),
            holdings: match stream {
                Some(_) => Holdings::Unreliable(Vec::new()),
                None => Holdings::Reliable(Vec::new()),
            },
            window: Window::new(stream.unwrap_or(0), sequence),
            outbox: Outbox::default(),
        }
    }

    pub fn is_reliable(&self) -> bool {
        matches!(self.holdings, Holdings::Reliable(_))
    }

    /// How many slots its last packet had to consider.
    pub fn load(&self) -> usize {
        match &self.holdings {
            Holdings::Reliable(known) => known.len(),
            Holdings::Unreliable(known) => known.len(),
        }
    }

    pub fn set_override(&mut self, entity: Handle, is_shown: Option<bool>) {
        self.eyes.set_override(entity, is_shown);
        if is_shown == Some(false) {
            self.outbox.overlook(entity);
            match &mut self.holdings {
                Holdings::Reliable(known) => overlook(known, entity),
                Holdings::Unreliable(known) => overlook(known, entity),
            }
        }
    }

    pub fn acknowledge(&mut self, bytes: &[u8]) -> bool {
        !self.is_reliable() && self.window.take(bytes)
    }

    /// Its next packet starts from nothing.
    pub fn restart(&mut self) {
        self.window.restart();
        match &mut self.holdings {
            Holdings::Reliable(known) => *known = Vec::new(),
            Holdings::Unreliable(known) => *known = Vec::new(),
        }
    }

    /// As `restart`, without the events that wait.
    pub fn start_afresh(&mut self) {
        self.restart();
        self.outbox.drop_waiting();
    }

    /// As `restart`, with only the events up to the moment that a rollback has left standing.
    pub fn restored(&mut self, rolled_back_to: Option<u64>) {
        self.restart();
        match rolled_back_to {
            Some(moment) => self.outbox.undo_after(moment),
            None => self.outbox = Outbox::default(),
        }
    }

    /// As `start_afresh`, and the packet that was being made is never sent.
    pub fn abandon_capture(&mut self) {
        self.start_afresh();
        self.packet = Vec::new();
    }

    pub fn serve<'a>(&mut self, capture: &Capture<'a>, scratch: &mut Scratch<'a>) {
        let Capture { scene, events, .. } = *capture;
        self.packet.clear();
        scratch.sight.aim(&mut self.eyes, scene, capture.grid, capture.views);
        self.outbox.collect(events, scene, self.eyes.entity, &scratch.sight);
        match &mut self.holdings {
            _ if !self.is_paused => self.assemble(capture, scratch),
            Holdings::Reliable(known) => follow(known, scene, &scratch.sight),
            Holdings::Unreliable(known) => follow(known, scene, &scratch.sight),
        }
        if self.outbox.is_overfull() {
            self.start_afresh();
        }
    }

    fn assemble<'a>(&mut self, capture: &Capture<'a>, scratch: &mut Scratch<'a>) {
        if !self.is_reliable() && self.window.is_exhausted() {
            self.restart();
        }
        let (has_manifest, radius) = (self.put_header(capture.scene), self.eyes.radius);
        let Scratch { sight, due, writer, ranking, reliable, unreliable } = scratch;
        let Self { window, outbox, packet, holdings, max_bytes, .. } = self;
        let Capture { scene, pieces, .. } = *capture;
        let budget =
            max_bytes.map(|max_bytes| (Budget { max_bytes, radius, has_manifest }, ranking));
        let mut assembly = Assembly { scene, pieces, sight, window, outbox, packet, writer, due };
        match holdings {
            Holdings::Reliable(known) => assembly.run([known, reliable], budget),
            Holdings::Unreliable(known) => assembly.run([known, unreliable], budget),
        }
        self.window.sent(capture.scene.ledger.capture);
    }

    /// Returns whether the packet may be the first that the client applies.
    fn put_header(&mut self, scene: &Scene) -> bool {
        let is_reliable = self.is_reliable();
        let age = self.window.opening_age().filter(|&age| age == 0 || !is_reliable);
        let out = &mut self.packet;
        let flags = if is_reliable { 0 } else { UNRELIABLE } | age.map_or(0, |_| OPENING);
        out.extend([VERSION, flags]);
        if !is_reliable {
            out.extend(self.window.stream().to_le_bytes());
        }
        put_varint(out, self.window.next());
        put_varint(out, scene.tick);
        if let Some(age) = age {
            put_varint(out, age);
            out.extend(&scene.manifest);
        }
        age.is_some()
    }
}

/// Keeps track, for a paused peer, of what leaves its view and what dies in it.
fn follow<R: Receipts>(holdings: &mut [Known<R>], scene: &Scene, sight: &Sight) {
    for known in holdings {
        let slot = known.slot as usize;
        known.follow(scene, if sight.all.has(slot) { sight.audiences(scene, slot) } else { 0 });
    }
}

fn overlook<R: Receipts>(holdings: &mut [Known<R>], entity: Handle) {
    if let Ok(place) = holdings.binary_search_by_key(&slot_of(entity), |it| it.slot as usize) {
        holdings[place].overlook(generation_of(entity));
    }
}
