//! Which entities a peer sees, and which of their parts.

use super::eyes::Eyes;
use super::{Capture, Settings};
use crate::growth::Grow;
use crate::replication::config::{Audiences, EVERYONE, FIRST_TEAM, OWNER, PUBLIC};
use crate::replication::events::{Facts, Place, Recipients};
use crate::replication::scene::Scene;
use crate::replication::slot_set::SlotSet;
use crate::replication::views::{Vision, ball_around};
use crate::store::entities::Handle;

#[derive(Default)]
pub struct Sight {
    /// Its own entity, and that one's slot while it lives.
    entity: Option<Handle>,
    pub viewer: Option<usize>,
    /// The slots in its view.
    pub near: SlotSet,
    /// Those of which it may have anything.
    pub wanted: SlotSet,
    /// Its entity's descendants, if it owns those.
    owned: SlotSet,
    /// Those that it predicts; and those with the ones that it did, while its client may hold them so.
    pub exact: SlotSet,
    pub urgent: SlotSet,
    vision: Vision,
    /// Those that a margin would keep, if they had been in its view.
    unkept: SlotSet,
}

/// Room to work in, which is left with what a peer saw before.
#[derive(Default)]
pub struct Before {
    pub near: SlotSet,
    pub wanted: SlotSet,
    barred: SlotSet,
    /// The slots whose masks have been judged, and those of them that failed.
    judged: SlotSet,
    failed: SlotSet,
    path: Vec<usize>,
}

fn passes(mask: f64, settings: &Settings) -> bool {
    mask.is_nan() || mask as i64 as u32 & settings.mask != 0
}

impl Sight {
    /// For a capture in which it cannot have changed.
    pub fn rest(&mut self) {
        self.vision.rest();
    }

    pub fn aim(
        &mut self,
        capture: &Capture,
        eyes: &Eyes,
        settings: &Settings,
        views: &[usize],
        room: &mut Before,
    ) {
        let Capture { scene, births, .. } = *capture;
        let family = &scene.family;
        self.entity = eyes.entity();
        self.viewer = self.entity.and_then(|it| scene.find(it));
        let Self { viewer, near, wanted, owned, vision, unkept, .. } = self;
        std::mem::swap(near, &mut room.near);
        std::mem::swap(wanted, &mut room.wanted);
        [&mut *near, wanted, owned, unkept, &mut room.barred, &mut room.judged, &mut room.failed]
            .into_iter()
            .for_each(SlotSet::clear);

        vision.look(
            scene,
            ball_around(scene, *viewer, settings.radius).into_iter(),
            settings.margin,
        );
        for vision in [&*vision].into_iter().chain(views.iter().map(|&it| &capture.views[it].1)) {
            for (index, word) in vision.near.words() {
                let unseen = vision.kept.word(index) & !room.near.word(index);
                unkept.add_word(index, unseen);
                near.add_word(index, word & !unseen);
            }
        }
        near.include(&scene.unplaced);
        // These are in view whatever their masks are.
        viewer.iter().for_each(|&slot| room.judged.insert(slot));
        self.exact.clear();
        self.exact.insert_all(scene.claims.of(*viewer).iter().copied());
        self.urgent.include(&self.exact);
        room.judged.include(&self.exact);
        for (entity, is_shown) in eyes.overrides(births) {
            let Some(slot) = scene.find(entity) else { continue };
            if is_shown {
                room.judged.insert(slot);
            } else {
                family.add_descendants(slot, &mut room.barred);
                room.barred.insert(slot);
            }
        }
        near.include(&room.judged);
        if !scene.attached.is_empty() {
            room.path.clear();
            room.path.add_all(near.common(&family.parents));
            for &slot in &room.path {
                family.descend(slot, |child| {
                    let comes_along = scene.attached.has(child) && !near.has(child);
                    near.add_word(child / 64, u64::from(comes_along) << (child % 64));
                    comes_along
                });
            }
        }
        if !scene.masked.is_empty() {
            room.judge_masks(near, scene, settings);
            near.exclude(&room.failed);
        }
        room.barred.include(&scene.suppressed);
        near.exclude(&room.barred);
        for (index, word) in near.words().chain(scene.broadcast.words()) {
            wanted.add_word(index, word & scene.carrying.word(index) & !room.barred.word(index));
        }
        viewer
            .filter(|_| scene.are_ancestors_owners)
            .into_iter()
            .for_each(|it| family.add_descendants(it, owned));
        if !scene.private.is_empty() {
            room.path.clear();
            room.path.add_all(
                self.wanted.common(&scene.private).filter(|&it| self.audiences(scene, it) == 0),
            );
            room.path.iter().for_each(|&slot| self.wanted.remove(slot));
        }
    }

    /// The audiences of a wanted slot's parts that the peer is in.
    #[inline(always)]
    pub fn audiences(&self, scene: &Scene, slot: usize) -> Audiences {
        match scene.layouts.get(scene.heads[slot].layout).audiences {
            carried if !self.near.has(slot) => carried & EVERYONE,
            carried if carried & !PUBLIC == 0 => carried,
            carried => carried & self.private_audiences(scene, slot),
        }
    }

    fn private_audiences(&self, scene: &Scene, slot: usize) -> Audiences {
        let is_owner = self.owned.has(slot)
            || Some(scene.find(scene.owners.at(slot)).unwrap_or(slot)) == self.viewer;
        self.audiences_for(scene, is_owner, scene.teams.iter().map(|it| it.at(slot)))
    }

    fn audiences_for(
        &self,
        scene: &Scene,
        is_owner: bool,
        teams: impl Iterator<Item = f64>,
    ) -> Audiences {
        let shared = teams.enumerate().filter(|&(team, value)| self.is_in_team(scene, team, value));
        shared.fold(PUBLIC | if is_owner { OWNER } else { 0 }, |all, (team, _)| {
            all | FIRST_TEAM << team
        })
    }

    fn is_in_team(&self, scene: &Scene, team: usize, value: f64) -> bool {
        let is_there = || !scene.team_names_entity[team] || scene.find(value).is_some();
        self.viewer.is_some_and(|viewer| scene.teams[team].at(viewer) == value) && is_there()
    }

    /// Whether the peer may know of an entity.
    #[inline]
    pub fn sees(&self, scene: &Scene, entity: Handle) -> bool {
        scene.find(entity).is_some_and(|slot| self.wanted.has(slot))
    }

    pub fn is_among(
        &self,
        recipients: Recipients,
        capture: &Capture,
        peer: (&Eyes, &Settings, &[usize]),
    ) -> bool {
        let Capture { scene, log, .. } = *capture;
        match recipients {
            Recipients::Everyone => true,
            Recipients::Owners(entity, facts) => {
                self.entity == Some(entity)
                    || facts.is_some_and(|it| self.owned_then(scene, &log.facts[it]))
            }
            Recipients::Seeing(facts) => self.saw(&log.facts[facts], capture, peer),
            Recipients::SameAs { team, value, roster } => self
                .entity
                .and_then(|it| log.value_in(roster, it))
                .map_or_else(|| self.is_in_team(scene, team, value), |own| own == value),
            Recipients::Nobody => false,
        }
    }

    fn owned_then(&self, scene: &Scene, facts: &Facts) -> bool {
        let is_ancestor = || facts.ancestors.iter().any(|it| Some(it.0) == self.entity);
        Some(facts.owner.unwrap_or(facts.entity)) == self.entity
            || scene.are_ancestors_owners && is_ancestor()
    }

    fn saw(
        &self,
        facts: &Facts,
        capture: &Capture,
        (eyes, settings, views): (&Eyes, &Settings, &[usize]),
    ) -> bool {
        let Capture { scene, births, .. } = *capture;
        if facts.line().any(|it| eyes.was_shown(it.0, births) == Some(false)) {
            return false;
        }
        let is_given =
            |entity| Some(entity) == self.entity || eyes.was_shown(entity, births) == Some(true);
        let given = facts.line().position(|it| is_given(it.0)).unwrap_or(usize::MAX);
        let was_in_range = || match facts.place {
            Place::Anywhere => true,
            Place::At(sphere) => {
                let slot = scene.slot_of(facts.line().nth(facts.anchor).map_or(0.0, |it| it.0));
                let mut visions =
                    [&self.vision].into_iter().chain(views.iter().map(|&it| &capture.views[it].1));
                visions.any(|it| it.reached(scene, slot, sphere, !self.unkept.has(slot)))
            }
            Place::Nowhere | Place::Unknown => false,
        };
        let audiences =
            self.audiences_for(scene, self.owned_then(scene, facts), facts.teams.iter().copied());
        facts.audiences & audiences != 0
            && facts.line().take(given).all(|it| passes(it.1, settings))
            && (given <= facts.anchor || was_in_range())
    }
}

impl Before {
    /// A slot fails if its own mask does, or its parent has failed.
    fn judge_masks(&mut self, near: &SlotSet, scene: &Scene, settings: &Settings) {
        let Self { judged, failed, path, .. } = self;
        let family = &scene.family;
        let is_inherited = family.parents.common(&scene.masked).next().is_some();
        for slot in near
            .common(&scene.masked)
            .chain(near.common(&family.children).take_while(|_| is_inherited))
        {
            path.clear();
            let mut at = Some(slot);
            while let Some(next) = at.filter(|&it| !judged.has(it)) {
                path.add(next);
                judged.insert(next);
                at = family.parent(next).filter(|_| is_inherited);
            }
            let mut has_failed = at.is_some_and(|it| failed.has(it));
            for &slot in path.iter().rev() {
                has_failed |= !passes(scene.masks.at(slot), settings);
                failed.add_word(slot / 64, u64::from(has_failed) << (slot % 64));
            }
        }
    }
}
