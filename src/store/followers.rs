//! Copies that follow the store: each learns which entities have had structural changes, and can
//! witness events and deaths while the world is still as it was then.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use super::changes::{Backlog, Subscription};
use super::entities::Handle;
use super::index_set::IndexSet;
use super::transition::Transition;
use super::{Store, Table};
use crate::growth::caught;

pub trait Witness {
    /// Of the channels that it hears.
    fn subscriptions(&self) -> &[Subscription];
    /// With the channel's place among those, and a table whose first row is the event. That is
    /// empty if there was no room for it.
    fn emitted(&self, store: &Store, channel: usize, event: &Table);
    /// Called when changes that waited have been applied.
    fn caught_up(&self, store: &Store);
    fn minds_deaths(&self) -> bool;
    /// Called before the entity loses its row, and maybe more than once.
    fn dying(&self, store: &Store, entity: Handle);
}

/// It follows for as long as it is held.
pub struct Follower {
    /// None if there was no memory for them.
    touched: RefCell<Option<IndexSet>>,
    witness: Option<Rc<dyn Witness>>,
}

impl Follower {
    /// Lends the indexes that have had a change since the last call, or None if any may have.
    pub fn take<T>(&self, read: impl FnOnce(Option<&[u32]>) -> T) -> T {
        let touched = self.touched.take();
        let outcome = read(touched.as_ref().map(IndexSet::members));
        self.touched.borrow_mut().insert(touched.unwrap_or_default()).clear();
        outcome
    }
}

#[derive(Default)]
pub(super) struct Followers(Vec<Weak<Follower>>);

impl Followers {
    #[inline]
    pub fn note<I: Iterator<Item = usize>>(&mut self, indexes: impl Fn() -> I) {
        if !self.0.is_empty() {
            self.tell(indexes);
        }
    }

    #[inline(never)]
    fn tell<I: Iterator<Item = usize>>(&mut self, indexes: impl Fn() -> I) {
        self.0.retain(|it| it.strong_count() > 0);
        for follower in self.0.iter().filter_map(Weak::upgrade) {
            follower.touched.borrow_mut().take_if(|set| {
                caught(|| indexes().for_each(|index| _ = set.insert(index))).is_err()
            });
        }
    }

    fn witnesses(&self) -> impl Iterator<Item = Rc<dyn Witness>> {
        self.0.iter().filter_map(|it| it.upgrade()?.witness.clone())
    }
}

impl Store {
    pub fn follow(&mut self, witness: Option<Rc<dyn Witness>>) -> Rc<Follower> {
        let follower = Rc::new(Follower { touched: Some(IndexSet::default()).into(), witness });
        self.followers.0.retain(|it| it.strong_count() > 0);
        self.followers.0.push(Rc::downgrade(&follower));
        follower
    }

    /// For all copies that follow the store.
    #[inline]
    pub(super) fn note_changed(&mut self, indexes: impl Iterator<Item = usize> + Clone) {
        self.trail.note(indexes.clone());
        self.followers.note(|| indexes.clone());
    }

    #[inline]
    pub(super) fn tell_of_deaths(&self, entities: impl Iterator<Item = Handle> + Clone) {
        for witness in self.followers.witnesses().filter(|it| it.minds_deaths()) {
            entities.clone().for_each(|entity| witness.dying(self, entity));
        }
    }

    #[inline]
    pub(super) fn tell_of_catching_up(&self) {
        self.followers.witnesses().for_each(|witness| witness.caught_up(self));
    }

    /// To be called when an event has reached the backlogs.
    pub(super) fn tell_of_event(&mut self, event: &Transition) {
        for at in 0..self.followers.0.len() {
            let witness = self.followers.0[at].upgrade().and_then(|it| it.witness.clone());
            let Some(witness) = witness else { continue };
            for (channel, &subscription) in witness.subscriptions().iter().enumerate() {
                if event.asides.iter().any(|it| it.component == subscription.component)
                    && let Ok(backlog) = self.changes.backlog(subscription)
                {
                    witness.emitted(self, channel, backlog.rows(false));
                    let subscriber = self.changes.subscriber_mut(subscription);
                    subscriber.into_iter().flat_map(|it| &mut it.backlog).for_each(Backlog::clear);
                }
            }
        }
    }
}
