//! Applies the records that JavaScript has written since the last drain.

use std::iter;

use super::Store;
use super::entities::index_of;
use super::header::Word;
use super::memory::{Block, bytes_of, cast};
use super::mover::Values;
use super::record::{HEAD_WORDS, Op, Record, Words};
use super::table::TableId;
use crate::error::{Error, Result};

impl Store {
    /// A record that is refused changes nothing. The others are applied all the same, and then the
    /// first refusal is returned.
    #[inline]
    pub fn drain(&mut self) -> Result<()> {
        match self.header.get(Word::JournalLength) {
            0 => Ok(()),
            length => self.drain_words(length),
        }
    }

    fn drain_words(&mut self, length: usize) -> Result<()> {
        self.header.set(Word::JournalLength, 0);
        let journal = self.journal.clone();
        let mut words =
            cast(journal.bytes()).get(..length).ok_or(Error::Corrupt("a bad length"))?;
        let mut outcome = Ok(());
        while !words.is_empty() {
            let record = Record::first(words)?;
            let applied = self.apply_run(record, words).unwrap_or_else(|refusal| {
                if record.op() == Ok(Op::Spawn) {
                    self.leave_sets(record.entity());
                    self.entities.release(&self.header, iter::once(record.entity()));
                }
                if outcome.is_ok() {
                    outcome = Err(refusal);
                }
                1
            });
            words = &words[applied * record.len()..];
        }
        self.publish();
        outcome
    }

    /// Applies `first` and the records like it that follow in `words`. Returns how many.
    fn apply_run(&mut self, first: Record, words: &Words) -> Result<usize> {
        let op = first.op()?;
        let stride = first.len() * size_of::<u32>();
        let values = Values { items: bytes_of(&words[HEAD_WORDS..]), stride };
        if op == Op::Emit {
            let transition = self.transition(op, TableId::NOWHERE, first.items())?;
            return self.changes.emit(&transition, values.items, &self.registry).map(|()| 1);
        }
        let slot = self.entities.slots().get(index_of(first.entity()));
        let from = slot.ok_or(Error::Corrupt("an entity out of range"))?.table();
        match (op, self.tables.get(from)) {
            (Op::Spawn, _) if from == TableId::NOWHERE => {}
            (Op::Spawn, _) => return Err(Error::Corrupt("a spawn into a taken slot")),
            // Its spawn was refused or dropped, but it may be the target of pairs.
            (Op::Despawn, None) => {
                self.leave_sets(first.entity());
                return Ok(1);
            }
            (_, None) => return Ok(1),
            (_, Some(_)) => {}
        }
        self.or_unmake_tables(|store| {
            let transition = store.transition(op, from, first.items())?;
            let offsets = &transition.item_offsets;
            store.apply(
                &transition,
                |turn| Some(first.like_at(turn, words, offsets)?.entity()),
                values,
            )
        })
    }

    /// Replaces the journal with an empty one of `words` words.
    pub fn resize_journal(&mut self, words: usize) -> Result<()> {
        self.drain()?;
        self.journal = Block::zeroed(words * size_of::<u32>())?.into();
        self.publish_eager();
        Ok(())
    }
}
