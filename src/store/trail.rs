//! The entity indexes of the latest structural changes, for copies that follow the store.

/// With more changes than this between two looks, copying everything again costs little more.
const MOST: usize = 8192;

#[derive(Default)]
pub struct Trail {
    indexes: Vec<u32>,
    /// The mark of the first of them.
    start: u64,
    /// It is kept only from a `mark` until it is full.
    is_kept: bool,
}

impl Trail {
    /// What `since` takes to list the changes from here on.
    pub fn mark(&mut self) -> u64 {
        if self.indexes.len() > MOST / 2 {
            self.start += self.indexes.drain(..MOST / 4).len() as u64;
        }
        self.is_kept = true;
        self.start + self.indexes.len() as u64
    }

    /// None if they are no longer all known. A restore leaves no trail.
    pub fn since(&self, mark: u64) -> Option<&[u32]> {
        self.indexes.get(mark.checked_sub(self.start)? as usize..)
    }

    #[inline]
    pub(super) fn note(&mut self, indexes: impl Iterator<Item = usize>) {
        if self.is_kept {
            self.keep(indexes);
        }
    }

    #[inline(never)]
    fn keep(&mut self, indexes: impl Iterator<Item = usize>) {
        let room = MOST - self.indexes.len();
        self.indexes.extend(indexes.take(room).map(|index| index as u32));
        if self.indexes.len() == MOST {
            *self = Self { start: self.start + MOST as u64 + 1, ..Self::default() };
        }
    }
}
