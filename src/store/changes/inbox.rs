//! The entities that one reader has not seen yet.

use crate::growth::Grow;

/// It holds indexes, so it never outgrows the world. If a slot changes hands meanwhile, its new
/// owner either lacks the component or has gained it, and so belongs here too.
#[derive(Default)]
pub struct Inbox {
    /// Until the first read, every entity counts.
    pub was_read: bool,
    pub indexes: Indexes,
}

/// A set of entity indexes with constant-time removal, which costs nothing until it is used.
#[derive(Default)]
pub struct Indexes {
    bits: Vec<u64>,
    members: Vec<u32>,
    /// By index, where each of the first `located` members is.
    positions: Vec<u32>,
    located: usize,
}

impl Indexes {
    #[inline]
    pub fn insert(&mut self, index: usize) {
        if self.contains(index) {
            return;
        }
        if index / 64 >= self.bits.len() {
            self.bits.resize_to(index / 64 + 1, 0);
        }
        self.members.add(index as u32);
        self.bits[index / 64] |= 1 << (index % 64);
    }

    /// Returns whether it was there.
    pub fn remove(&mut self, index: usize) -> bool {
        if !self.contains(index) {
            return false;
        }
        self.positions.resize_to(self.bits.len() * 64, 0);
        for (position, &member) in self.members.iter().enumerate().skip(self.located) {
            self.positions[member as usize] = position as u32;
        }
        let position = self.positions[index];
        self.members.swap_remove(position as usize);
        if let Some(&moved) = self.members.get(position as usize) {
            self.positions[moved as usize] = position;
        }
        self.located = self.members.len();
        self.bits[index / 64] &= !(1 << (index % 64));
        true
    }

    #[inline]
    pub fn contains(&self, index: usize) -> bool {
        self.bits.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 == 1)
    }

    /// In no order.
    pub fn members(&self) -> &[u32] {
        &self.members
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> + Clone {
        self.members.iter().map(|&index| index as usize)
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub fn clear(&mut self) {
        self.located = 0;
        for index in self.members.drain(..) {
            self.bits[index as usize / 64] = 0;
        }
    }
}
