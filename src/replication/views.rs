//! Vision: that of a peer's own entity, and that which peers share.

use super::scene::{Scene, Sphere};
use super::slot_set::SlotSet;
use crate::growth::Grow;
use crate::store::entities::Handle;

/// A shared view, in one capture.
pub struct ViewRequest {
    /// The same in each capture.
    pub id: u32,
    pub sources: Vec<Handle>,
    /// One for each source, or for all.
    pub radii: Vec<f64>,
    pub margin: f64,
    pub peers: Vec<u32>,
}

#[derive(Default)]
pub struct Vision {
    /// The slots that it reaches.
    pub near: SlotSet,
    /// Those of them that only its margin keeps.
    pub kept: SlotSet,
    /// Where it looks, in this capture and in the one before.
    pub balls: Vec<Sphere>,
    last_balls: Vec<Sphere>,
    margin: f64,
    before: SlotSet,
    outer: SlotSet,
    found: Vec<Handle>,
}

/// Around a slot's entity. An infinite radius needs no centre.
pub fn ball_around(scene: &Scene, slot: Option<usize>, radius: f64) -> Option<Sphere> {
    let centre =
        if radius == f64::INFINITY { [0.0; 3] } else { scene.space.as_ref()?.position(slot?) };
    Some(Sphere { centre, radius })
}

impl ViewRequest {
    pub fn balls(&self, scene: &Scene) -> impl Iterator<Item = Sphere> {
        let sources = self.sources.iter().zip(self.radii.iter().cycle());
        sources
            .filter_map(|(&source, &radius)| ball_around(scene, Some(scene.find(source)?), radius))
    }
}

impl Vision {
    pub fn look(&mut self, scene: &Scene, balls: impl Iterator<Item = Sphere>, margin: f64) {
        std::mem::swap(&mut self.balls, &mut self.last_balls);
        std::mem::swap(&mut self.near, &mut self.before);
        let Self { near, kept, before, outer, found, .. } = self;
        self.balls.clear();
        self.balls.add_all(balls);
        self.margin = margin;
        near.clear();
        kept.clear();
        let Some(space) = &scene.space else { return };
        self.balls.iter().for_each(|&ball| space.mark(ball, found, near));
        if margin > 0.0 {
            before.exclude(&scene.news.vacated);
            outer.clear();
            for ball in self.balls.iter().filter(|it| it.radius >= 0.0) {
                space.mark(Sphere { radius: ball.radius + margin, ..*ball }, found, outer);
            }
            for (index, word) in outer.words() {
                kept.add_word(index, word & before.word(index) & !near.word(index));
            }
            near.include(kept);
        }
    }

    /// For a capture in which nothing has moved.
    pub fn rest(&mut self) {
        self.last_balls.clear();
    }

    /// Whether it reached the entity of this slot where that was at some time since the capture before.
    pub fn reached(&self, scene: &Scene, slot: usize, place: Sphere, has_margin: bool) -> bool {
        let is_near = self.near.has(slot) && (has_margin || !self.kept.has(slot));
        if is_near && scene.space.as_ref().is_some_and(|it| it.sphere(slot) == place) {
            return true;
        }
        let margin = if has_margin && self.before.has(slot) { self.margin } else { 0.0 };
        let mut balls = self.balls.iter().chain(&self.last_balls).filter(|it| it.radius >= 0.0);
        balls.any(|ball| Sphere { radius: ball.radius + margin, ..*ball }.reaches(place))
    }
}
