//! Groups a table's rows by an entity index, each group in the order of insertion.

use super::pages::Pages;
use crate::error::Result;
use crate::growth::{Collect, Grow, repeated};

#[derive(Clone, Copy)]
struct Link {
    /// `None` for a row that is in no group.
    key: Option<u32>,
    previous: u32,
    next: u32,
}

const UNLINKED: Link = Link { key: None, previous: 0, next: 0 };

/// Each group is a circular list through its rows, so every change takes constant time.
#[derive(Default)]
pub struct Rings {
    /// Each group's first row.
    pub heads: Pages,
    links: Vec<Link>,
}

impl Rings {
    /// The pages are shared memory, so what they say is held against the links.
    #[inline]
    pub fn head(&self, key: usize) -> Option<usize> {
        self.heads
            .get(key)
            .filter(|&row| self.links.get(row).is_some_and(|it| it.key == Some(key as u32)))
    }

    pub fn rows(&self, key: usize) -> impl Iterator<Item = usize> {
        let head = self.head(key);
        let next =
            move |&row: &usize| Some(self.links[row].next as usize).filter(|&it| Some(it) != head);
        std::iter::successors(head, next)
    }

    pub fn key_of(&self, row: usize) -> Option<usize> {
        self.links[row].key.map(|key| key as usize)
    }

    /// Puts the table's new last row at the end of a group, whose page exists.
    pub fn push(&mut self, key: usize) {
        self.links.add(UNLINKED);
        self.link(self.links.len() - 1, key);
    }

    /// For `count` rows. `order` has rows and their keys, and each row at most once.
    pub fn of(count: usize, order: impl Iterator<Item = (usize, usize)>) -> Result<Self> {
        let mut rings = Self { heads: Pages::default(), links: repeated(UNLINKED, count) };
        for (row, key) in order {
            rings.heads.reserve(key)?;
            rings.link(row, key);
        }
        Ok(rings)
    }

    /// The rows of one group after another, which `of` turns into these groups again.
    pub fn order(&self) -> Vec<u32> {
        let groups = (0..self.links.len()).filter_map(|row| {
            self.key_of(row).filter(|&key| self.head(key) == Some(row)).map(|key| self.rows(key))
        });
        groups.flatten().map(|row| row as u32).listed()
    }

    #[inline]
    fn link(&mut self, row: usize, key: usize) {
        let row = row as u32;
        let mut link = Link { key: Some(key as u32), previous: row, next: row };
        match self.head(key) {
            None => self.heads.set(key, Some(row as usize)),
            Some(head) => {
                (link.previous, link.next) = (self.links[head].previous, head as u32);
                self.links[link.previous as usize].next = row;
                self.links[head].previous = row;
            }
        }
        self.links[row as usize] = link;
    }

    pub fn unlink(&mut self, row: usize) {
        let Link { key: Some(key), previous, next } = self.links[row] else { return };
        self.links[row].key = None;
        self.links[previous as usize].next = next;
        self.links[next as usize].previous = previous;
        if self.heads.get(key as usize) == Some(row) {
            self.heads.set(key as usize, Some(next as usize).filter(|&next| next != row));
        }
    }

    /// Follows the table, whose last row takes this one's place.
    pub fn swap_remove(&mut self, row: usize) {
        self.unlink(row);
        let last = self.links.len() - 1;
        self.links.swap_remove(row);
        let Some(&Link { key: Some(key), previous, next }) = self.links.get(row) else { return };
        let renamed = |other: u32| if other as usize == last { row } else { other as usize };
        self.links[renamed(previous)].next = row as u32;
        self.links[renamed(next)].previous = row as u32;
        if self.heads.get(key as usize) == Some(last) {
            self.heads.set(key as usize, Some(row));
        }
    }
}
