//! An entity's change is encoded once, by the first thread that needs it, and copied from then on.

use std::ops::Range;
use std::sync::OnceLock;

use super::config::{Audiences, EVERYONE, PUBLIC};
use super::prefetch::Stride;
use super::record::{Need, Record};
use super::scene::Scene;
use super::wire::Kind;
use crate::growth::{Reserve, copy_of};

const INLINE: usize = 22;
/// Peers see all of an entity, or its public parts, or those for everyone.
const OUTLOOKS: [Audiences; 3] = [Audiences::MAX, PUBLIC, EVERYONE];

pub enum Payload {
    Inline(u8, [u8; INLINE]),
    Boxed(Box<[u8]>),
}

pub struct Piece {
    pub key: u64,
    pub payload: Payload,
    bases: Range<u64>,
}

impl Piece {
    fn of(record: &Record) -> Self {
        let (mut inline, values) = ([0; INLINE], &record.values[..]);
        let payload = match inline.get_mut(..values.len()) {
            Some(used) => {
                used.copy_from_slice(values);
                Payload::Inline(values.len() as u8, inline)
            }
            None => Payload::Boxed(copy_of(values).into()),
        };
        Self { key: record.key(), payload, bases: record.bases.clone() }
    }

    pub fn len(&self) -> usize {
        match &self.payload {
            Payload::Inline(length, _) => usize::from(*length),
            Payload::Boxed(bytes) => bytes.len(),
        }
    }
}

/// Has a cache line to itself.
#[derive(Default)]
#[repr(align(64))]
struct Cell(OnceLock<Piece>);

/// By whether they hold differences, by outlook, and by slot. Lists that no peer needs are empty.
#[derive(Default)]
pub struct Pieces([[Vec<Cell>; OUTLOOKS.len()]; 2]);

impl Pieces {
    /// To be called after each capture. `needed` is for whole values, and for differences.
    pub fn renew(&mut self, scene: &Scene, needed: [bool; 2]) {
        let used = scene.parts.iter().fold(0, |all, part| all | part.config.audience);
        for (lists, is_needed) in self.0.iter_mut().zip(needed) {
            for (list, outlook) in lists.iter_mut().zip(OUTLOOKS) {
                let occurs =
                    outlook == Audiences::MAX || used & outlook != 0 && used & !outlook != 0;
                if is_needed && occurs {
                    let slots = scene.ledger.heads.len();
                    list.room_for(slots - list.len()).resize_with(slots, Cell::default);
                    scene.ledger.changed.iter().for_each(|&slot| _ = list[slot as usize].0.take());
                } else {
                    *list = Vec::new();
                }
            }
        }
    }

    /// The list that most peers take most pieces from.
    pub fn usual(&self, has_differences: bool) -> Stride {
        Stride::of(&self.0[usize::from(has_differences)][0])
    }

    /// Makes the differences that anyone may see of these changed slots. In their order, that is
    /// several times as fast as when peers come upon them.
    pub fn prepare(&self, scene: &Scene, slots: &[u32]) {
        let (mut record, base) = (Record::default(), scene.ledger.capture - 1);
        for slot in slots.iter().map(|&slot| slot as usize) {
            let audiences = scene.ledger.heads[slot].audiences & PUBLIC;
            let need = Need {
                kind: Kind::Update,
                audiences,
                held: audiences,
                base,
                takes_differences: true,
            };
            self.find(scene, slot, need, &mut record);
        }
    }

    /// The piece that meets the need for an update, unless that is the peer's own.
    #[inline(always)]
    pub fn find(
        &self,
        scene: &Scene,
        slot: usize,
        need: Need,
        spare: &mut Record,
    ) -> Option<&Piece> {
        let carried = scene.ledger.heads[slot].audiences;
        let outlook = OUTLOOKS.iter().position(|outlook| carried & outlook == need.audiences)?;
        let Cell(cell) = self.0[usize::from(need.takes_differences)][outlook].get(slot)?;
        let piece = match cell.get() {
            Some(piece) => piece,
            None => make(cell, scene, slot, need, spare),
        };
        piece.bases.contains(&need.base).then_some(piece)
    }
}

#[inline(never)]
fn make<'a>(
    cell: &'a OnceLock<Piece>,
    scene: &Scene,
    slot: usize,
    need: Need,
    spare: &mut Record,
) -> &'a Piece {
    // Outside the lock, so that no thread sleeps on it.
    spare.encode(scene, slot, need);
    let piece = Piece::of(spare);
    cell.get_or_init(|| piece)
}
