use std::cell::RefCell;
use std::rc::Rc;

use crate::error::{Error, Result};
use crate::query::Queries;
use crate::spatial::Index;
use crate::store::Store;
use crate::store::image::Surroundings;

pub struct State {
    pub store: Store,
    pub queries: Queries,
    /// By id.
    pub spatial: Vec<Index>,
    pub surroundings: Surroundings,
}

/// A world's native side, shared by its `Store` object and the bare functions made from it.
#[derive(Clone)]
pub struct SharedState(Rc<RefCell<Option<State>>>);

impl SharedState {
    pub fn new(store: Store) -> Self {
        Self(Rc::new(RefCell::new(Some(State {
            store,
            queries: Queries::default(),
            spatial: Vec::new(),
            surroundings: Surroundings::default(),
        }))))
    }

    /// `use_state` must not call into JavaScript.
    #[inline]
    pub fn with<T>(&self, use_state: impl FnOnce(&mut State) -> Result<T>) -> napi::Result<T> {
        Ok(use_state(self.0.borrow_mut().as_mut().ok_or(Error::Disposed)?)?)
    }

    /// As `with`, once the journal is applied.
    pub fn drained<T>(&self, use_state: impl FnOnce(&mut State) -> Result<T>) -> napi::Result<T> {
        self.with(|state| {
            state.store.drain()?;
            use_state(state)
        })
    }

    pub fn dispose(&self) {
        self.0.take();
    }
}
