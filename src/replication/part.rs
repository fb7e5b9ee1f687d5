//! A copy of one definition's values. Changes are found against it and not through the store's
//! comparisons, which readers and observers would notice.

use super::coding::{Coding, each_number};
use super::format::put_row;
use super::ledger::Ledger;
use super::plan::PartPlan;
use super::slots::{SINGLETONS, generation_of, slot_of};
use super::wire::put_varint;
use crate::error::Result;
use crate::schema::{ComponentId, Storage};
use crate::store::entities::{Handle, Slots, index_of};
use crate::store::sets::Set;
use crate::store::{Store, Table};

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
pub struct Word {
    pub now: i64,
    pub before: i64,
    pub changed_at: u64,
}

/// A value as it travels.
#[derive(Default)]
pub struct Blob {
    pub bytes: Vec<u8>,
    pub changed_at: u64,
}

/// One field, by row. A relation has a single one, which holds all of a source's pairs.
pub enum Values {
    Words(Coding, Vec<Word>),
    Blobs(Vec<Blob>),
}

struct Row {
    slot: u32,
    seen_at: u64,
    added_at: u64,
}

pub struct Part {
    pub plan: PartPlan,
    pub fields: Vec<Values>,
    storage: Storage,
    by_slot: Vec<u32>,
    rows: Vec<Row>,
    /// For the table being read: each of its rows' row here, or none, and slot.
    places: Vec<(u32, u32)>,
    spare: Vec<u8>,
}

impl Part {
    pub fn new(plan: PartPlan, store: &Store) -> Result<Self> {
        let storage = store.registry().component(plan.component)?.storage;
        let fields = plan.formats.iter().map(|format| match format.is_single {
            true => Values::Words(format.coding, Vec::new()),
            false => Values::Blobs(Vec::new()),
        });
        let fields = match storage {
            Storage::Relation { .. } => vec![Values::Blobs(Vec::new())],
            _ => fields.collect(),
        };
        let (by_slot, rows, places, spare) = Default::default();
        Ok(Self { plan, fields, storage, by_slot, rows, places, spare })
    }

    /// The row of a slot that carries this part, and the frame since which it does.
    #[inline]
    pub fn row(&self, slot: usize) -> (usize, u64) {
        let row = self.by_slot[slot] as usize;
        (row, self.rows[row].added_at)
    }

    pub fn capture(&mut self, number: usize, store: &Store, off: ComponentId, ledger: &mut Ledger) {
        let (slots, tables, mut seen) = (store.entities().slots(), store.tables(), 0);
        let pairs = store.sets().get(self.plan.component).filter(|set| set.is_relation());
        for (_, table) in tables.holding(self.plan.component).filter(|it| !it.1.has(off)) {
            let is_shown = |entity: Handle| {
                slots.alive(entity).is_some_and(|slot| {
                    table.is_archetype() || tables.get(slot.table()).is_some_and(|it| !it.has(off))
                })
            };
            self.places.clear();
            for entity in table.handles()[..table.count()].iter().map(|cell| cell.get()) {
                let place = match self.storage {
                    Storage::Singleton => self.meet(SINGLETONS, 1, number, ledger),
                    _ if !is_shown(entity) => (NONE, 0),
                    _ => self.meet(slot_of(entity), generation_of(entity), number, ledger),
                };
                seen += usize::from(place.0 != NONE);
                self.places.push(place);
            }
            match pairs {
                Some(set) => self.read_pairs(set, table, slots, ledger),
                None => self.read_fields(table, slots, ledger),
            }
        }
        if seen < self.rows.len() {
            self.drop_unseen(number, ledger);
        }
    }

    /// Gives a slot's row the first time in a frame, and none after that.
    #[inline]
    fn meet(
        &mut self,
        slot: usize,
        generation: u32,
        number: usize,
        ledger: &mut Ledger,
    ) -> (u32, u32) {
        if slot >= ledger.heads.len() {
            return (NONE, 0);
        }
        ledger.occupy(slot, generation);
        if self.by_slot.get(slot).is_none_or(|&row| row == NONE) {
            self.add_row(slot, number, ledger);
        }
        let row = self.by_slot[slot];
        let seen_at = std::mem::replace(&mut self.rows[row as usize].seen_at, ledger.frame);
        (if seen_at == ledger.frame { NONE } else { row }, slot as u32)
    }

    fn add_row(&mut self, slot: usize, number: usize, ledger: &mut Ledger) {
        let changed_at = ledger.frame;
        self.by_slot.resize(self.by_slot.len().max(slot + 1), NONE);
        self.by_slot[slot] = self.rows.len() as u32;
        self.rows.push(Row { slot: slot as u32, seen_at: 0, added_at: changed_at });
        for values in &mut self.fields {
            match values {
                Values::Words(_, words) => words.push(Word { changed_at, ..Word::default() }),
                Values::Blobs(blobs) => blobs.push(Blob { changed_at, ..Blob::default() }),
            }
        }
        ledger.toggle_part(slot, number);
    }

    fn drop_unseen(&mut self, number: usize, ledger: &mut Ledger) {
        for row in (0..self.rows.len()).rev() {
            if self.rows[row].seen_at == ledger.frame {
                continue;
            }
            let slot = self.rows.swap_remove(row).slot as usize;
            self.by_slot[slot] = NONE;
            if let Some(moved) = self.rows.get(row) {
                self.by_slot[moved.slot as usize] = row as u32;
            }
            for values in &mut self.fields {
                match values {
                    Values::Words(_, words) => _ = words.swap_remove(row),
                    Values::Blobs(blobs) => _ = blobs.swap_remove(row),
                }
            }
            ledger.toggle_part(slot, number);
        }
    }

    fn read_fields(&mut self, table: &Table, slots: Slots, ledger: &mut Ledger) {
        let Self { plan, fields, places, spare, .. } = self;
        let positions = table.positions_of(plan.component);
        for ((values, format), position) in fields.iter_mut().zip(&plan.formats).zip(positions) {
            let column = table.column(position).range(0, places.len());
            match values {
                Values::Words(coding, words) => each_number(
                    column.bytes,
                    format.scalar,
                    #[inline(always)]
                    |at, number| {
                        let ((row, slot), now) = (places[at], coding.word(number, slots));
                        if let Some(word) = words.get_mut(row as usize).filter(|it| it.now != now) {
                            *word = Word { now, before: word.now, changed_at: ledger.frame };
                            ledger.touch(slot as usize);
                        }
                    },
                ),
                Values::Blobs(blobs) => refill(blobs, places, spare, ledger, |at, out| {
                    format.put(column.value(at), slots, out)
                }),
            }
        }
    }

    fn read_pairs(&mut self, set: &Set, table: &Table, slots: Slots, ledger: &mut Ledger) {
        let Self { plan, fields, places, spare, .. } = self;
        let [Values::Blobs(blobs)] = &mut fields[..] else { return };
        refill(blobs, places, spare, ledger, |at, out| {
            for row in set.rows(index_of(table.handles()[at].get())) {
                if let Some(target) = set.target_at(row).filter(|&it| slots.alive(it).is_some()) {
                    put_varint(out, target as u64);
                    put_row(&plan.formats, table, row, slots, out);
                }
            }
            out.push(0);
        });
    }
}

fn refill(
    blobs: &mut [Blob],
    places: &[(u32, u32)],
    spare: &mut Vec<u8>,
    ledger: &mut Ledger,
    put: impl Fn(usize, &mut Vec<u8>),
) {
    for (at, &(row, slot)) in places.iter().enumerate() {
        let Some(blob) = blobs.get_mut(row as usize) else { continue };
        spare.clear();
        put(at, spare);
        if blob.bytes != *spare {
            blob.bytes.clone_from(spare);
            blob.changed_at = ledger.frame;
            ledger.touch(slot as usize);
        }
    }
}
