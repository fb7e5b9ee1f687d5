//! Applies the records that JavaScript has written since the last drain.

use std::iter;

use super::Store;
use super::entities::{Handle, index_of};
use super::header::Word;
use super::memory::{Block, bytes_of, cast};
use super::mover::{MAX_RUN, Values};
use super::record::{HEAD_WORDS, Op, REPEAT_WORDS, Record, repeated_at};
use super::table::TableId;
use super::tables::Needs;
use crate::error::{Error, Result};

impl Store {
    /// A record that is refused changes nothing. The others are applied all the same, and then the
    /// first refusal is returned.
    #[inline]
    pub fn drain(&mut self) -> Result<()> {
        match self.header.get(Word::JournalLength) {
            0 => Ok(()),
            length => {
                let outcome = self.drain_words(length);
                self.tell_of_catching_up();
                outcome
            }
        }
    }

    fn drain_words(&mut self, length: usize) -> Result<()> {
        self.header.set(Word::JournalLength, 0);
        let journal = self.journal.clone();
        let mut words =
            cast(journal.bytes()).get(..length).ok_or(Error::Corrupt("a bad length"))?;
        let mut outcome = Ok(());
        let mut pattern = None;
        while !words.is_empty() {
            let (record, length, first, applied) = if let Some(first) = repeated_at(0, words) {
                let record: Record = pattern.ok_or(Error::Corrupt("a repeat of nothing"))?;
                let values = Values { items: bytes_of(record.items()), stride: 0 };
                let run = self.apply_run(record, first, values, |turn, _| repeated_at(turn, words));
                (record, REPEAT_WORDS, first, run)
            } else {
                let record = Record::first(words)?;
                let stride = record.len() * size_of::<u32>();
                let values = Values { items: bytes_of(&words[HEAD_WORDS..]), stride };
                let like = |turn, offsets: &_| Some(record.like_at(turn, words, offsets)?.entity());
                (
                    record,
                    record.len(),
                    record.entity(),
                    self.apply_run(record, record.entity(), values, like),
                )
            };
            let applied = applied.unwrap_or_else(|refusal| {
                if record.op() == Ok(Op::Spawn) {
                    self.leave_sets(first);
                    self.entities.release(&self.header, iter::once(first));
                }
                if outcome.is_ok() {
                    outcome = Err(refusal);
                }
                1
            });
            if length == record.len() {
                // What follows may repeat the last record of the run, with its values.
                pattern = Some(Record::first(&words[(applied - 1) * length..])?);
            }
            words = &words[applied * length..];
        }
        self.publish();
        outcome
    }

    /// Applies a record to `first` and to as many as make a run with it. Returns how many.
    /// `entity` gives them by their turn, and is told where the record's items start.
    #[inline]
    fn apply_run(
        &mut self,
        record: Record,
        first: Handle,
        values: Values,
        entity: impl Fn(usize, &[u32]) -> Option<Handle>,
    ) -> Result<usize> {
        let op = record.op()?;
        if op == Op::Emit {
            return self.emit_from(record.items(), values.items, first).map(|()| 1);
        }
        self.promised = Needs::default();
        let slot = self.entities.slots().get(index_of(first));
        let from = slot.ok_or(Error::Corrupt("an entity out of range"))?.table();
        match (op, self.tables.get(from)) {
            (Op::Spawn, _) if from == TableId::NOWHERE => {}
            (Op::Spawn, _) => return Err(Error::Corrupt("a spawn into a taken slot")),
            // Its spawn was refused or dropped, but it may be the target of pairs.
            (Op::Despawn, None) => {
                self.leave_sets(first);
                return Ok(1);
            }
            (_, None) => return Ok(1),
            (_, Some(_)) => {}
        }
        self.or_unmake_tables(|store| {
            let transition = store.transition(op, from, record.items())?;
            let entity = |turn| entity(turn, &transition.item_offsets);
            if op == Op::Despawn {
                store.tell_of_deaths((0..MAX_RUN).map_while(&entity));
            }
            let applied = store.apply(&transition, entity, values)?;
            store.note_changed((0..applied).filter_map(&entity).map(index_of));
            Ok(applied)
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
