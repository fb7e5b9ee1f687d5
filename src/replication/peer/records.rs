//! The bits of one record's values.

use super::holdings::Version;
use super::shapes::{Shape, State};
use super::sight::Sight;
use crate::replication::bits::{BitWriter, Sizes, zigzag};
use crate::replication::form::{BLOB_WORDS, Form};
use crate::replication::scene::Scene;

/// A slope is not followed for more than this many times the ticks that it was measured over.
const MAX_REACH: u32 = 4;

/// The errors of one slot in so many are enough to choose the next packet's order.
const SAMPLE: usize = 7;

/// Where a packet's records go.
#[derive(Default)]
pub struct Output {
    pub bits: BitWriter,
    pub blobs: Vec<u8>,
    pub order: u32,
    /// What the next whole record's is likely to be.
    pub generation: u32,
    pub sizes: Sizes,
    /// Whether only some slots count in `sizes`, and whether the present one does.
    pub is_sampling: bool,
    pub is_sampled: bool,
    /// The bits for each definition.
    pub spent: Vec<u64>,
}

/// Carries a baseline's differences on to a later tick.
#[derive(Clone, Copy)]
pub struct Guesser {
    pub gap: u32,
    pub span: u32,
}

impl Guesser {
    #[inline(always)]
    fn new(base: &Version, tick: u32) -> Self {
        Self { gap: tick.wrapping_sub(base.tick), span: base.span }
    }

    #[inline(always)]
    pub fn guess(self, [word, difference]: [u32; 2]) -> u32 {
        let Self { gap, span } = self;
        word.wrapping_add(if gap == span { difference } else { self.scale(difference) })
    }

    #[inline(never)]
    fn scale(self, difference: u32) -> u32 {
        let Self { gap, span } = self;
        let is_near = (1..=0xffff).contains(&gap) && span <= 0xffff && gap <= MAX_REACH * span;
        let scaled = || i64::from(difference as i32) * i64::from(gap) / i64::from(span);
        if is_near { scaled() as u32 } else { 0 }
    }
}

impl Version {
    /// Whether, of a state of its shape, all words are the same whose differences are 0.
    #[inline(always)]
    pub fn goes_on_as(&self, words: &[u32]) -> bool {
        self.cells.iter().zip(words).all(|(cell, &word)| (cell[1] != 0) | (cell[0] == word))
    }
}

impl Output {
    pub fn clear(&mut self) {
        self.bits.clear();
        self.blobs.clear();
        self.generation = 1;
    }

    #[inline(always)]
    pub fn samples(&self, slot: usize) -> bool {
        !self.is_sampling | slot.is_multiple_of(SAMPLE)
    }

    /// In bits.
    pub fn len(&self) -> usize {
        self.bits.len() + 8 * self.blobs.len()
    }

    #[inline(always)]
    fn error(&mut self, word: u32, guess: u32) -> u32 {
        let error = zigzag(word.wrapping_sub(guess));
        if self.is_sampled {
            self.sizes.note(error);
        }
        self.bits.number(error, self.order)
    }

    #[inline(always)]
    pub fn put_usual(&mut self, words: &[u32], base: &Version, shape: &Shape, tick: u32) {
        let guesser = Guesser::new(base, tick);
        for ((&cell, &word), &listed) in base.cells.iter().zip(words).zip(&shape.listed) {
            if cell[1] != 0 {
                let length = self.error(word, guesser.guess(cell));
                self.spent[listed as usize] += u64::from(length);
            }
        }
    }

    /// Each form as its changes if the baseline has it, and otherwise whole.
    pub fn put_forms(
        &mut self,
        (scene, sight, slot): (&Scene, &Sight, usize),
        state: State,
        base: Option<&Version>,
        shapes: &[Shape],
    ) {
        for &(number, start) in &shapes[state.shape as usize].forms {
            let (form, before) = (&scene.forms[number as usize], self.len());
            let (numbers, digests) = state.words[start..][..form.words()].split_at(form.numbers());
            let old = base.and_then(|it| {
                Some((it, &it.cells[shapes[it.shape as usize].start_of(number)?..]))
            });
            match old {
                None => self.put_whole(form, numbers),
                Some((base, cells)) if !numbers.is_empty() => {
                    if self
                        .bits
                        .flag(cells.iter().zip(numbers).any(|(cell, &word)| cell[0] != word))
                    {
                        let guesser = Guesser::new(base, scene.tick as u32);
                        cells
                            .iter()
                            .zip(numbers)
                            .for_each(|(&cell, &word)| _ = self.error(word, guesser.guess(cell)));
                    }
                }
                Some(_) => {}
            }
            for (blob, digest) in digests.chunks(BLOB_WORDS).enumerate() {
                let was = old.map(|it| &it.1[form.numbers() + BLOB_WORDS * blob..][..BLOB_WORDS]);
                if was.is_none_or(|was| self.bits.flag(!was.iter().map(|it| &it[0]).eq(digest))) {
                    let layout = scene.layouts.get(scene.heads[slot].layout);
                    let first =
                        layout.forms.iter().find(|it| it.0 / 2 == number / 2).map_or(0, |it| it.2);
                    scene.blobs(slot).put_for(
                        first + blob,
                        |it| sight.sees(scene, it),
                        &mut self.blobs,
                    );
                }
            }
            let length = self.len() - before;
            self.spent[form.listed] += length as u64;
        }
    }

    fn put_whole(&mut self, form: &Form, numbers: &[u32]) {
        for (&word, &is_bits) in numbers.iter().zip(&form.are_bits) {
            if !is_bits {
                self.bits.sized(zigzag(word));
            } else if self.bits.flag(word != 0) {
                self.bits.put(word.into(), u32::BITS);
            }
        }
    }
}
