//! An entity's change is encoded once, by the first thread that needs it, and copied from then on.

use std::ops::Range;
use std::sync::OnceLock;

use super::plan::{Audiences, EVERYONE, PUBLIC};
use super::record::{Need, Record};
use super::scene::Scene;
use super::wire::Kind;

pub const INLINE: usize = 22;
/// Peers see all of an entity, or its public parts, or those for everyone.
const OUTLOOKS: [Audiences; 3] = [Audiences::MAX, PUBLIC, EVERYONE];

pub enum Payload {
    Inline(u8, [u8; INLINE]),
    Boxed(Box<[u8]>),
}

pub struct Piece {
    pub key: Option<u64>,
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
            None => Payload::Boxed(values.into()),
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

/// By whether they hold differences, by outlook, and by slot. Lists that no peer needs are empty.
#[derive(Default)]
pub struct Pieces([[Vec<OnceLock<Piece>>; OUTLOOKS.len()]; 2]);

impl Pieces {
    /// To be called after each capture. `needed` is for whole values, and for differences.
    pub fn renew(&mut self, scene: &Scene, needed: [bool; 2]) {
        let used = scene.parts.iter().fold(0, |all, part| all | part.plan.audience);
        for (lists, is_needed) in self.0.iter_mut().zip(needed) {
            for (list, outlook) in lists.iter_mut().zip(OUTLOOKS) {
                let occurs =
                    outlook == Audiences::MAX || used & outlook != 0 && used & !outlook != 0;
                if is_needed && occurs {
                    list.resize_with(scene.ledger.heads.len(), OnceLock::new);
                    scene.ledger.changed.iter().for_each(|&slot| _ = list[slot as usize].take());
                } else {
                    *list = Vec::new();
                }
            }
        }
    }

    /// The piece that meets a need, unless that is the peer's own.
    #[inline]
    pub fn find(
        &self,
        scene: &Scene,
        slot: usize,
        need: Need,
        spare: &mut Record,
    ) -> Option<&Piece> {
        if !matches!(need.kind, Kind::Update) {
            return None;
        }
        let carried = scene.ledger.heads[slot].audiences;
        let outlook = OUTLOOKS.iter().position(|outlook| carried & outlook == need.audiences)?;
        let piece =
            self.0[usize::from(need.takes_differences)][outlook].get(slot)?.get_or_init(|| {
                spare.encode(scene, slot, need);
                Piece::of(spare)
            });
        piece.bases.contains(&need.base).then_some(piece)
    }
}
