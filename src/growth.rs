//! Collections whose size follows the user's data grow through here, since a `Vec` that fails
//! to allocate ends the process.
//!
//! An allocation failure unwinds, so that hot loops carry no `Result`. `fallible` makes it an error
//! where the world is known to be whole. Anywhere else it reaches the world's entry, and that world
//! is lost.

use std::cell::Cell;
use std::collections::{BinaryHeap, VecDeque};
use std::hash::Hash;

use bytemuck::Zeroable;
use hashbrown::{HashMap, HashSet};

use crate::error::{Error, Result};
use crate::host::has_room;
pub use crate::host::{caught, unwind};

/// What growth leaves free, for allocations that must not fail: V8's, and small ones here.
const MARGIN: usize = 16 << 20;
/// The margin is looked at whenever a thread has asked for this much, at once or bit by bit.
pub const LARGE: usize = 1 << 20;
/// What an allocation costs besides its bytes.
const OVERHEAD: usize = 64;

/// Whether `bytes` may be allocated next. Alone, it guards an allocation that cannot report failure.
pub fn admit(bytes: usize) -> Result<()> {
    thread_local! {
        static UNCHECKED: Cell<usize> = const { Cell::new(0) };
    }
    let asked = bytes.saturating_add(UNCHECKED.replace(0) + OVERHEAD);
    if asked < LARGE {
        UNCHECKED.set(asked);
        return Ok(());
    }
    // Large requests stop earlier, so that a greedy world leaves room for modest ones.
    let margin = if bytes < LARGE { MARGIN } else { 2 * MARGIN };
    has_room(bytes.saturating_add(margin)).then_some(()).ok_or(Error::OutOfMemory(bytes))
}

/// As `admit`, but it unwinds.
pub fn demand(bytes: usize) {
    admit(bytes).unwrap_or_else(|failure| unwind(failure));
}

/// For work that can stop anywhere and leave the world whole. So it has no journal to drain.
#[inline]
pub fn fallible<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    caught(work)?
}

pub trait Reserve {
    /// After this, so many items can be added without allocating.
    fn room_for(&mut self, more: usize) -> &mut Self;
}

#[cold]
#[inline(never)]
fn enlarge(capacity: usize, more: usize, item_bytes: usize, reserve: &mut dyn FnMut() -> bool) {
    let bytes = more.max(capacity).saturating_mul(item_bytes);
    demand(bytes);
    if !reserve() {
        unwind(Error::OutOfMemory(bytes));
    }
}

macro_rules! reserve {
    ([$($generics:tt)*] $collection:ty, $item:ty) => {
        impl<$($generics)*> Reserve for $collection {
            #[inline(always)]
            fn room_for(&mut self, more: usize) -> &mut Self {
                if more > self.capacity() - self.len() {
                    let capacity = self.capacity();
                    enlarge(capacity, more, size_of::<$item>(), &mut || self.try_reserve(more).is_ok());
                }
                self
            }
        }
    };
}

reserve!([T: Ord] BinaryHeap<T>, T);
reserve!([T] Vec<T>, T);
reserve!([T] VecDeque<T>, T);
reserve!([] String, u8);
reserve!([T: Eq + Hash] HashSet<T>, T);
reserve!([K: Eq + Hash, V] HashMap<K, V>, (K, V));

/// `push`, `extend`, `extend_from_slice` and `resize`.
pub trait Grow<T> {
    fn add(&mut self, item: T);
    fn add_all(&mut self, items: impl IntoIterator<Item = T>);
    fn add_slice(&mut self, items: &[T])
    where
        T: Clone;
    fn resize_to(&mut self, length: usize, filler: T)
    where
        T: Clone;
}

impl<T> Grow<T> for Vec<T> {
    #[inline(always)]
    fn add(&mut self, item: T) {
        self.room_for(1).push(item);
    }

    #[inline(always)]
    fn add_all(&mut self, items: impl IntoIterator<Item = T>) {
        let items = items.into_iter();
        match items.size_hint() {
            (least, Some(most)) if least == most => self.room_for(most).extend(items),
            _ => items.for_each(|item| self.add(item)),
        }
    }

    #[inline(always)]
    fn add_slice(&mut self, items: &[T])
    where
        T: Clone,
    {
        self.room_for(items.len()).extend_from_slice(items);
    }

    #[inline]
    fn resize_to(&mut self, length: usize, filler: T)
    where
        T: Clone,
    {
        self.room_for(length.saturating_sub(self.len())).resize(length, filler);
    }
}

pub trait Collect: Iterator + Sized {
    /// `collect`, into a `Vec`.
    #[inline]
    fn listed(self) -> Vec<Self::Item> {
        let mut list = Vec::new();
        list.add_all(self);
        list
    }

    /// The same, up to the first error.
    fn try_listed<T>(self) -> Result<Vec<T>>
    where
        Self: Iterator<Item = Result<T>>,
    {
        let mut list = Vec::new();
        list.room_for(self.size_hint().0);
        for item in self {
            list.add(item?);
        }
        Ok(list)
    }
}

impl<I: Iterator> Collect for I {}

pub fn repeated<T: Clone>(item: T, count: usize) -> Vec<T> {
    std::iter::repeat_n(item, count).listed()
}

/// Pages that are never written cost nothing.
pub fn zeroed<T: Zeroable>(count: usize) -> Vec<T> {
    let bytes = count.saturating_mul(size_of::<T>());
    demand(bytes);
    bytemuck::try_zeroed_vec(count).unwrap_or_else(|()| unwind(Error::OutOfMemory(bytes)))
}

pub fn copy_of<T: Clone>(items: &[T]) -> Vec<T> {
    let mut copy = Vec::new();
    copy.add_slice(items);
    copy
}

pub fn copy_of_text(text: &str) -> String {
    let mut copy = String::new();
    copy.room_for(text.len()).push_str(text);
    copy
}

#[cfg(test)]
mod tests {
    use super::*;

    const VAST: usize = 1 << 60;

    #[test]
    fn an_allocation_failure_is_an_error_and_leaves_the_list_as_it_was() {
        let mut list = vec![1u8, 2];
        assert_eq!(caught(|| list.resize_to(VAST + 2, 0)), Err(Error::OutOfMemory(VAST)));
        assert_eq!(list, [1, 2]);
        assert_eq!(caught(|| zeroed::<u8>(VAST)), Err(Error::OutOfMemory(VAST)));
    }

    #[test]
    fn a_panic_is_no_allocation_failure() {
        assert!(std::panic::catch_unwind(|| caught(|| panic!("a fault"))).is_err());
    }
}
