use std::cell::RefCell;
use std::rc::{Rc, Weak};

use crate::error::{Error, Result};
use crate::growth::{caught, fallible};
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
pub struct SharedState(Rc<RefCell<Life>>);

struct Life {
    state: Option<State>,
    /// A lost world's state stays until JavaScript has let go of its views, which would turn to zeros.
    lost: Option<Error>,
}

thread_local! {
    static LIVES: RefCell<Vec<Weak<RefCell<Life>>>> = const { RefCell::new(Vec::new()) };
}

impl SharedState {
    pub fn new(store: Store) -> Self {
        let (queries, spatial, surroundings) = Default::default();
        let state = Some(State { store, queries, spatial, surroundings });
        let life = Rc::new(RefCell::new(Life { state, lost: None }));
        LIVES.with_borrow_mut(|lives| {
            if lives.len() == lives.capacity() {
                lives.retain(|it| it.strong_count() > 0);
                lives.reserve(lives.len());
            }
            lives.push(Rc::downgrade(&life));
        });
        Self(life)
    }

    /// `use_state` must not call into JavaScript. If an allocation failure unwinds out of it, the world is lost.
    #[inline]
    pub fn with<T>(&self, use_state: impl FnOnce(&mut State) -> Result<T>) -> napi::Result<T> {
        let Ok(mut life) = self.0.try_borrow_mut() else {
            let panic = Error::Unsupported("WebAssembly could not get over a failure".into());
            return Err(Error::WorldLost(panic.into()).into());
        };
        let Life { state, lost } = &mut *life;
        if let Some(why) = lost {
            return Err(why.clone().into());
        }
        let Some(state) = state else { return Err(Error::Disposed.into()) };
        let lose = |failure: Error| Err(lost.insert(Error::WorldLost(failure.into())).clone());
        Ok(caught(|| use_state(state)).unwrap_or_else(lose)?)
    }

    /// As `with`, once the journal is applied.
    pub fn drained<T>(&self, use_state: impl FnOnce(&mut State) -> Result<T>) -> napi::Result<T> {
        self.with(|state| {
            state.store.drain()?;
            use_state(state)
        })
    }

    /// As `drained`, for work that changes nothing in the store, so that an allocation failure is only an error.
    #[inline]
    pub fn reading<T>(&self, read: impl FnOnce(&mut State) -> Result<T>) -> napi::Result<T> {
        self.drained(|state| fallible(|| read(state)))
    }

    pub fn dispose(&self) {
        // Under WebAssembly a panic leaves it borrowed, and then its memory is beyond reach.
        if let Ok(mut life) = self.0.try_borrow_mut() {
            life.state = None;
        }
    }

    pub fn dispose_all_of_this_thread() {
        LIVES.take().iter().filter_map(Weak::upgrade).for_each(|life| Self(life).dispose());
    }
}
