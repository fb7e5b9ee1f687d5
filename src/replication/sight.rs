//! Which entities a peer sees.

use std::collections::VecDeque;

use hashbrown::HashMap;

use super::config::{Audiences, EVERYONE, PUBLIC};
use super::scene::Scene;
use super::slots::{Bits, slot_of};
use crate::growth::Reserve;
use crate::spatial::Grid;
use crate::store::entities::{Handle, Slots};

/// How many hidden entities that have died are remembered, since a rollback can bring them back.
const MAX_BURIED: usize = 4096;

/// Marks the entities within `radius` of a slot's entity. An infinite radius needs no centre.
pub fn look(
    (scene, grid): (&Scene, &Grid),
    from: Option<usize>,
    radius: f64,
    found: &mut Vec<Handle>,
    near: &mut Bits,
) {
    let centre =
        if radius == f64::INFINITY { Some([0.0; 3]) } else { from.map(|it| scene.position(it)) };
    found.clear();
    centre.into_iter().for_each(|centre| grid.within(centre, radius, None, usize::MAX, found));
    near.add_entities(found);
    // The grid took its handles from a column that a user can overwrite.
    near.keep_below(scene.ledger.heads.len());
}

#[derive(Default)]
pub struct Eyes {
    /// 0 for none.
    pub entity: Handle,
    pub radius: f64,
    /// Places among this capture's shared views.
    pub views: Vec<usize>,
    /// Whether an entity is shown or hidden, by the bits of its handle.
    overrides: HashMap<u64, bool>,
    buried: VecDeque<Handle>,
}

impl Eyes {
    pub fn set_override(&mut self, entity: Handle, is_shown: Option<bool>) {
        match is_shown {
            // With room for what `restored` brings back, which must not fail.
            Some(is_shown) => {
                self.overrides.room_for(1 + self.buried.len()).insert(entity.to_bits(), is_shown)
            }
            None => self.overrides.remove(&entity.to_bits()),
        };
    }

    fn forget_dead(&mut self, scene: &Scene) {
        let dead = self.overrides.extract_if(|&it, _| scene.find(f64::from_bits(it)).is_none());
        for (entity, _) in dead.filter(|it| !it.1) {
            if self.buried.len() == MAX_BURIED {
                self.buried.pop_front();
            }
            self.buried.push_back(f64::from_bits(entity));
        }
    }

    /// After a restore, a handle that is not alive may be given to any entity.
    pub fn restored(&mut self, slots: Slots) {
        self.overrides.extend(self.buried.drain(..).map(|entity| (entity.to_bits(), false)));
        self.overrides.retain(|&entity, _| slots.alive(f64::from_bits(entity)).is_some());
    }
}

/// One peer's sight in one capture.
#[derive(Default)]
pub struct Sight {
    /// The slot of its own entity.
    pub viewer: Option<usize>,
    /// The slots in its view, and with them those of which it sees only what is for everyone.
    pub near: Bits,
    pub all: Bits,
    found: Vec<Handle>,
}

impl Sight {
    pub fn aim(&mut self, eyes: &mut Eyes, scene: &Scene, grid: Option<&Grid>, views: &[Bits]) {
        let Self { viewer, near, all, found } = self;
        *viewer = scene.find(eyes.entity);
        near.assign(&scene.unplaced);
        all.assign(&scene.broadcast);
        grid.into_iter().for_each(|grid| look((scene, grid), *viewer, eyes.radius, found, near));
        viewer.iter().for_each(|&slot| near.set(slot, true));
        eyes.views.iter().for_each(|&view| near.include(&views[view]));
        eyes.forget_dead(scene);
        for (&entity, &is_shown) in &eyes.overrides {
            near.set(slot_of(f64::from_bits(entity)), is_shown);
            all.set(slot_of(f64::from_bits(entity)), is_shown);
        }
        all.include(near);
    }

    /// The parts that it sees, of a slot in `all`.
    #[inline]
    pub fn audiences(&self, scene: &Scene, slot: usize) -> Audiences {
        match scene.ledger.heads[slot].audiences {
            carried if !self.near.has(slot) => carried & EVERYONE,
            carried if carried & !PUBLIC == 0 => carried,
            carried => carried & scene.audiences(slot, self.viewer),
        }
    }

    /// Whether a slot is in view, and has anything that the peer may see.
    pub fn sees(&self, scene: &Scene, slot: usize) -> bool {
        self.near.has(slot) && self.audiences(scene, slot) != 0
    }
}
