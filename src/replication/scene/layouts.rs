//! The lists of forms that slots have, and the memory for their words.

use hashbrown::HashMap;

use crate::error::Error;
use crate::growth::{Grow, Reserve, copy_of, unwind};
use crate::replication::config::Audiences;
use crate::replication::form::Form;

#[derive(Default)]
pub struct Layout {
    /// Ascending, each with the place of its first word and of its first blob.
    pub forms: Vec<(u32, usize, usize)>,
    pub words: usize,
    pub audiences: Audiences,
}

pub struct Layouts {
    /// The first is empty.
    all: Vec<Layout>,
    numbers: HashMap<Vec<u32>, u32>,
    words: Vec<u32>,
    /// By their length, the runs of words that no slot has.
    spare: Vec<Vec<u32>>,
}

impl Default for Layouts {
    fn default() -> Self {
        let (words, spare) = Default::default();
        Self { all: vec![Layout::default()], numbers: [(Vec::new(), 0)].into(), words, spare }
    }
}

impl Layouts {
    #[inline(always)]
    pub fn get(&self, number: u32) -> &Layout {
        &self.all[number as usize]
    }

    /// `likely` is tried first.
    pub fn number_of(&mut self, listed: &[u32], likely: u32, forms: &[Form]) -> u32 {
        if self.get(likely).forms.iter().map(|it| &it.0).eq(listed) {
            return likely;
        }
        if let Some(&number) = self.numbers.get(listed) {
            return number;
        }
        let (mut layout, mut blobs) = (Layout::default(), 0);
        for &number in listed {
            let form = &forms[number as usize];
            layout.forms.add((number, layout.words, blobs));
            layout.words += form.words();
            layout.audiences |= form.audience;
            blobs += form.blobs;
        }
        self.all.add(layout);
        self.numbers.room_for(1).insert(copy_of(listed), self.all.len() as u32 - 1);
        self.all.len() as u32 - 1
    }

    #[inline(always)]
    pub(super) fn words(&self, at: u32, length: usize) -> &[u32] {
        &self.words[at as usize..][..length]
    }

    #[inline(always)]
    pub(super) fn words_mut(&mut self, at: u32, length: usize) -> &mut [u32] {
        &mut self.words[at as usize..][..length]
    }

    pub(super) fn all_words(&mut self) -> &mut [u32] {
        &mut self.words
    }

    /// Takes back the words at `at`, and gives the place of so many others.
    pub(super) fn exchange(&mut self, at: u32, old_length: usize, length: usize) -> u32 {
        if length == old_length {
            return at;
        }
        if old_length > 0 {
            self.spare.resize_to(self.spare.len().max(old_length + 1), Vec::new());
            self.spare[old_length].add(at);
        }
        self.spare.get_mut(length).and_then(Vec::pop).unwrap_or_else(|| {
            let start = self.words.len();
            if u32::try_from(start + length).is_err() {
                unwind(Error::OutOfMemory((start + length) * size_of::<u32>()));
            }
            self.words.resize_to(start + length, 0);
            start as u32
        })
    }
}
