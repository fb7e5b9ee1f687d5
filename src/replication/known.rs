//! What one peer has of one slot, as far as the server can tell.

use super::ack::{Packets, Window, packet_bit};
use super::config::Audiences;
use super::ledger::Head;
use super::record::Need;
use super::scene::Scene;
use super::wire::Kind;

/// How the server learns that a record has arrived.
pub trait Receipts: Copy + Default {
    const IS_RELIABLE: bool;

    /// The capture of the newest record that has arrived. To be called once before each packet.
    fn confirmed(&mut self, window: &Window) -> Option<u64>;
    fn sent(&mut self, window: &Window);
}

/// Whatever is sent arrives.
#[derive(Clone, Copy, Default)]
pub struct Certain;

impl Receipts for Certain {
    const IS_RELIABLE: bool = true;

    fn confirmed(&mut self, _: &Window) -> Option<u64> {
        None
    }

    fn sent(&mut self, _: &Window) {}
}

/// The packets that held a record of the slot, so no packet needs a log of its contents.
#[derive(Clone, Copy, Default)]
pub struct InFlight {
    packets: Packets,
}

impl Receipts for InFlight {
    const IS_RELIABLE: bool = false;

    #[inline]
    fn confirmed(&mut self, window: &Window) -> Option<u64> {
        let capture = window.confirmed(self.packets);
        self.packets &= !packet_bit(window.next());
        capture
    }

    #[inline]
    fn sent(&mut self, window: &Window) {
        self.packets |= packet_bit(window.next());
    }
}

/// How it stands with the entity that a peer has. A removal may be sent long after it fell due, and
/// must not tell of a death out of view.
#[derive(Clone, Copy, Default, PartialEq)]
enum Fate {
    #[default]
    InView,
    Left,
    Died,
}

#[derive(Clone, Copy, Default)]
pub struct Known<R> {
    pub slot: u32,
    generation: u32,
    /// The parts that the last record gave it, that it has for certain, and that it may have.
    told: Audiences,
    sure: Audiences,
    maybe: Audiences,
    fate: Fate,
    /// It has the parts in `sure` as they were in this capture, or later.
    base: u64,
    /// The last capture in which it was sent a record, or needed none.
    pub served_at: u64,
    receipts: R,
}

impl<R: Receipts> Known<R> {
    pub fn new(slot: usize, capture: u64) -> Self {
        Self { slot: slot as u32, served_at: capture - 1, ..Self::default() }
    }

    #[inline]
    pub fn take_receipts(&mut self, window: &Window) {
        if let Some(capture) = self.receipts.confirmed(window) {
            self.confirm(capture);
        }
    }

    /// To be called in every capture, with the parts of the slot that the peer may see.
    pub fn follow(&mut self, scene: &Scene, audiences: Audiences) {
        let is_alive = scene.lives(self.slot as usize, self.generation);
        self.fate = match self.fate {
            _ if is_alive && audiences != 0 => Fate::InView,
            Fate::InView if is_alive => Fate::Left,
            Fate::InView => Fate::Died,
            settled => settled,
        };
    }

    /// As `follow`, if it `has_just` the right parts.
    #[inline(always)]
    pub fn is_in_view(&mut self) {
        self.fate = Fate::InView;
    }

    /// It has been hidden, and may die before the next capture.
    pub fn overlook(&mut self, generation: u32) {
        if generation == self.generation {
            self.fate = Fate::Left;
        }
    }

    /// Whether the peer has nothing in this slot.
    pub fn is_vacant(&self) -> bool {
        self.maybe == 0
    }

    /// Whether it has these parts of the slot's present entity, and no others.
    #[inline(always)]
    pub fn has_just(&self, head: &Head, audiences: Audiences) -> bool {
        let is_sure = (self.sure == audiences) & (self.maybe == audiences);
        is_sure & (head.generation == self.generation) & (audiences != 0)
    }

    /// What is to be sent, if it `has_just` the right parts.
    #[inline(always)]
    pub fn update(&self, capture: u64) -> Need {
        let Self { sure, base, .. } = *self;
        let takes_differences = R::IS_RELIABLE && base + 1 == capture;
        Need { kind: Kind::Update, audiences: sure, held: sure, base, takes_differences }
    }

    /// What is to be sent, if it should have these parts.
    pub fn need(&self, scene: &Scene, audiences: Audiences) -> Need {
        let (head, capture) = (&scene.ledger.heads[self.slot as usize], scene.ledger.capture);
        let is_same = head.generation == self.generation;
        let need = Need { audiences, held: self.sure & audiences, ..self.update(capture) };
        if audiences == 0 {
            Need {
                kind: if self.fate == Fate::Died { Kind::Despawned } else { Kind::Left },
                ..need
            }
        } else if !is_same || need.held == 0 {
            // Only a teleport since it came into view is news.
            let base = if is_same && self.told & audiences != 0 { self.base } else { capture };
            Need { kind: Kind::Enter, held: 0, base, ..need }
        } else if self.has_just(head, audiences) {
            need
        } else {
            Need { kind: Kind::Reshape, ..need }
        }
    }

    /// Nothing that the peer may see has changed since `base`.
    #[inline]
    pub fn is_current(&mut self, capture: u64) {
        (self.base, self.served_at) = (capture, capture);
    }

    #[inline(always)]
    pub fn sent(&mut self, scene: &Scene, need: Need, window: &Window) {
        if !matches!(need.kind, Kind::Update) {
            let generation = scene.ledger.heads[self.slot as usize].generation;
            let is_other = need.audiences != 0 && generation != self.generation;
            // An earlier record would leave the peer with other parts than this one does.
            if is_other || need.audiences != self.told {
                self.receipts = R::default();
            }
            if is_other {
                (self.generation, self.fate) = (generation, Fate::InView);
            }
            (self.told, self.sure, self.base) = (need.audiences, need.held, need.base);
            self.maybe |= need.audiences;
        }
        self.served_at = scene.ledger.capture;
        self.receipts.sent(window);
        if R::IS_RELIABLE {
            self.confirm(scene.ledger.capture);
        }
    }

    #[inline]
    fn confirm(&mut self, capture: u64) {
        (self.sure, self.maybe, self.base) = (self.told, self.told, self.base.max(capture));
    }
}
