//! Applies the structural changes that an iteration or a kernel has put off, when nothing observes them.
//!
//! They are records as in the journal, but nothing of them has happened yet except that a spawn has its
//! handle. So at its turn a change to an entity that has died is dropped, as is a pair whose target has,
//! and a despawn frees its handle and takes along all that cascades from it.

use std::cell::Cell;

use super::Store;
use super::entities::{Handle, index_of};
use super::header::Word;
use super::memory::{Bytes, bytes_of};
use super::mover::Values;
use super::record::{HEAD_WORDS, Op, REPEAT_WORDS, Record, Words, repeated_at};
use super::table::TableId;
use super::tables::Needs;
use super::transition::{Transition, walk_items};
use crate::error::{Error, Result};
use crate::growth::{Collect, Grow};
use crate::schema::{Item, Storage};

/// Kept between uses, since new pages would cost more than the changes do.
#[derive(Default)]
pub struct Buffered {
    /// The entities of like records.
    run: Vec<Cell<Handle>>,
    /// Those that have been despawned, while JavaScript wants to know.
    pub despawned: Option<Vec<Handle>>,
}

/// Like changes to several entities.
#[derive(Clone, Copy)]
struct Run<'a> {
    op: Op,
    items: &'a Words,
    entities: &'a [Cell<Handle>],
    /// The first one's items and all that follows, and the words from one's to the next one's.
    values: &'a Words,
    stride: usize,
}

impl Run<'_> {
    fn after(self, count: usize) -> Self {
        let values = self.values.get(count * self.stride..).unwrap_or_default();
        Self { entities: &self.entities[count..], values, ..self }
    }

    fn values(&self) -> Values<'_> {
        Values { items: bytes_of(self.values), stride: self.stride * size_of::<u32>() }
    }
}

impl Store {
    pub fn buffered(&mut self) -> &mut Buffered {
        &mut self.buffered
    }

    /// The index and the generation of a handle for a spawn that is put off.
    #[inline(always)]
    pub fn take_handle(&mut self) -> Result<(u32, u32)> {
        let is_full = self.header.get(Word::FreeCount) == 0
            && self.header.get(Word::Slots) >= self.entities.capacity();
        if is_full || self.header.get(Word::Alive) >= self.max_entities {
            self.reserve_entities(1)?;
        }
        Ok(self.entities.allocate_without_row(&self.header))
    }

    /// Sends an event now.
    pub fn emit(&mut self, items: &Words, moment: f64) -> Result<()> {
        self.emit_from(items, bytes_of(items), moment)
    }

    pub(super) fn emit_from(&mut self, items: &Words, values: &Bytes, moment: f64) -> Result<()> {
        let transition = self.transition(Op::Emit, TableId::NOWHERE, items)?;
        self.changes.emit(&transition, values, moment, &self.registry)?;
        self.tell_of_event(&transition);
        Ok(())
    }

    /// A change that is refused changes nothing. The others are applied all the same, and then the
    /// first refusal is returned.
    pub fn apply_buffered(&mut self, words: &Words) -> Result<()> {
        let outcome = self.apply_words(words);
        self.tell_of_catching_up();
        outcome
    }

    fn apply_words(&mut self, mut words: &Words) -> Result<()> {
        self.drain()?;
        self.promised = Needs::default();
        let (mut entities, mut offsets) = (std::mem::take(&mut self.buffered.run), Vec::new());
        let mut outcome = Ok(());
        while !words.is_empty() {
            let record = Record::first(words)?;
            let rest = &words[record.len()..];
            entities.clear();
            entities.add(Cell::new(record.entity()));
            entities.add_all((0..).map_while(|turn| repeated_at(turn, rest)).map(Cell::new));
            let (mut stride, mut length) = (0, record.len() + (entities.len() - 1) * REPEAT_WORDS);
            if entities.len() == 1 && rest.first() == words.first() {
                offsets.clear();
                walk_items(record.items(), &self.registry, |at, _| {
                    offsets.push(at as u32);
                    Ok(())
                })?;
                let alike = (1..).map_while(|turn| record.like_at(turn, words, &offsets));
                entities.add_all(alike.map(|other| Cell::new(other.entity())));
                // Repeats need the record before them.
                if repeated_at(0, &words[entities.len() * record.len()..]).is_some() {
                    entities.pop();
                }
                (stride, length) = (record.len(), entities.len() * record.len());
            }
            let (op, items, values) = (record.op()?, record.items(), &words[HEAD_WORDS..]);
            let mut run = Run { op, items, entities: &entities, values, stride };
            if op == Op::Despawn {
                self.tell_of_deaths(entities.iter().map(Cell::get));
            }
            while !run.entities.is_empty() {
                let applied = self.or_unmake_tables(|store| store.apply_front(run));
                run = run.after(applied.unwrap_or_else(|refusal| {
                    if op == Op::Spawn {
                        self.bury(&run.entities[..1]);
                        self.leave_sets(run.entities[0].get());
                    }
                    if outcome.is_ok() {
                        outcome = Err(refusal);
                    }
                    1
                }));
            }
            words = &words[length..];
        }
        self.buffered.run = entities;
        self.publish();
        outcome
    }

    /// Applies the change to the first entity and to as many as can go with it. Returns how many.
    fn apply_front(&mut self, run: Run) -> Result<usize> {
        let Some(from) = self.entities.slots().alive(run.entities[0].get()).map(|it| it.table())
        else {
            return Ok(1);
        };
        if (run.op == Op::Spawn) != self.tables.get(from).is_none() {
            // JavaScript has overwritten a handle, or a slot.
            return Err(Error::Corrupt("a change to an entity without a row"));
        }
        let transition = self.transition(run.op, from, run.items)?;
        let count = match self.whole_table(&transition, run) {
            Some(count) => count,
            None => match self.usual_count(&transition, run) {
                0 if run.op == Op::Despawn => return self.despawn_tree(run.entities[0].get()),
                0 => return self.apply_without_dead_pairs(run),
                count => {
                    let entity = |turn: usize| run.entities[..count].get(turn).map(Cell::get);
                    self.apply(&transition, entity, run.values())?
                }
            },
        };
        let changed = &run.entities[..count];
        self.note_changed(changed.iter().map(|it| index_of(it.get())));
        if run.op == Op::Despawn {
            self.bury(changed);
        }
        Ok(count)
    }

    /// Moves a table at once, if the run starts with all its rows in order.
    fn whole_table(&mut self, transition: &Transition, run: Run) -> Option<usize> {
        let count = self.whole_table_in(transition, run.entities)?;
        if run.op != Op::Despawn {
            self.make_room(0, &Needs::new(vec![(transition.to, count)])).ok()?;
        }
        self.move_whole_table(transition, run.values());
        Some(count)
    }

    /// How many of the first entities are alive, take nobody along and get no pair with the dead.
    fn usual_count(&self, transition: &Transition, run: Run) -> usize {
        let (slots, sets) = (self.entities.slots(), self.sets.all());
        let entities = run.entities.iter().map(Cell::get).take(super::MAX_RUN);
        let there = entities
            .take_while(|&it| slots.alive(it).is_some_and(|slot| slot.table() == transition.from));
        match run.op {
            _ if transition.is_plain => there.count(),
            Op::Despawn => {
                let cascading = || sets.iter().filter(|set| set.despawns_sources());
                there
                    .take_while(|&it| cascading().all(|set| set.sources(it).next().is_none()))
                    .count()
            }
            Op::Spawn | Op::Add => {
                let targets = || transition.asides.iter().filter_map(|aside| aside.target);
                let has_live_targets = |&(turn, _): &(usize, Handle)| {
                    let items = &run.values[turn * run.stride..];
                    targets()
                        .all(|at| slots.alive(double_at(items, at / size_of::<u32>())).is_some())
                };
                there.enumerate().take_while(has_live_targets).count()
            }
            Op::Remove | Op::Emit => there.count(),
        }
    }

    fn despawn_tree(&mut self, root: Handle) -> Result<usize> {
        let doomed = self.sets.doomed(self.entities.slots(), &[Cell::new(root)]);
        let doomed = doomed.into_iter().map(Cell::new).listed();
        self.change_many(Op::Despawn, &[], &doomed)?;
        self.buffered.despawned.iter_mut().for_each(|it| it.add_all(doomed.iter().map(Cell::get)));
        Ok(1)
    }

    fn apply_without_dead_pairs(&mut self, run: Run) -> Result<usize> {
        let items = &run.values[..run.items.len()];
        let mut starts = Vec::new();
        walk_items(items, &self.registry, |at, item| {
            if let Item::Component(id) = item {
                let storage = self.registry.component(id)?.storage;
                starts.push((at, matches!(storage, Storage::Relation { .. })));
            }
            Ok(())
        })?;
        let ends = starts.iter().skip(1).map(|&(at, _)| at).chain([items.len()]);
        // A pair is its relation, its target's field, and then that handle.
        let stays = |&(&(start, is_pair), _): &(&(usize, bool), usize)| {
            !is_pair || self.entities.slots().alive(double_at(items, start + 2)).is_some()
        };
        let parts = starts.iter().zip(ends).filter(stays);
        let left = parts.flat_map(|(&(start, _), end)| &items[start..end]).cloned().listed();
        if left.len() == items.len() {
            return Err(Error::Corrupt("a misplaced target"));
        }
        let entities = &run.entities[..1];
        self.apply_front(Run { op: run.op, items: &left, entities, values: &left, stride: 0 })
    }

    fn bury(&mut self, entities: &[Cell<Handle>]) {
        self.entities.release(&self.header, entities.iter().map(Cell::get));
        self.buffered
            .despawned
            .iter_mut()
            .for_each(|it| it.add_all(entities.iter().map(Cell::get)));
    }
}

fn double_at(words: &Words, at: usize) -> f64 {
    bytemuck::cast([words[at].get(), words[at + 1].get()])
}
