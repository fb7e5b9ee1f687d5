//! A copy of one definition's values. Changes are found against it and not through the store's
//! comparisons, which readers and observers would notice.

mod capture;

use super::coding::Coding;
use super::config::PartConfig;
use super::imprint::Imprint;
use super::ledger::Ledger;
use crate::error::Result;
use crate::growth::Grow;
use crate::schema::Storage;
use crate::store::Store;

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
    pub config: PartConfig,
    pub fields: Vec<Values>,
    storage: Storage,
    by_slot: Vec<u32>,
    rows: Vec<Row>,
    /// One for each table that has it, in their order.
    imprints: Vec<Imprint>,
    /// For the run being read: each of its rows' row here, or none, and slot.
    places: Vec<(u32, u32)>,
    spare: Vec<u8>,
}

impl Part {
    pub fn new(config: PartConfig, store: &Store) -> Result<Self> {
        let storage = store.registry().component(config.component)?.storage;
        let fields = config.formats.iter().map(|format| match format.is_single {
            true => Values::Words(format.coding, Vec::new()),
            false => Values::Blobs(Vec::new()),
        });
        let fields = match storage {
            Storage::Relation { .. } => vec![Values::Blobs(Vec::new())],
            _ => fields.collect(),
        };
        let (by_slot, rows, imprints, places, spare) = Default::default();
        Ok(Self { config, fields, storage, by_slot, rows, imprints, places, spare })
    }

    /// The row of a slot that carries this part, and the capture since which it does.
    #[inline]
    pub fn row(&self, slot: usize) -> (usize, u64) {
        let row = self.by_slot[slot] as usize;
        (row, self.rows[row].added_at)
    }

    /// Gives a slot's row the first time in a capture, and none after that.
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
        let seen_at = std::mem::replace(&mut self.rows[row as usize].seen_at, ledger.capture);
        (if seen_at == ledger.capture { NONE } else { row }, slot as u32)
    }

    fn add_row(&mut self, slot: usize, number: usize, ledger: &mut Ledger) {
        let changed_at = ledger.capture;
        self.by_slot.resize_to(self.by_slot.len().max(slot + 1), NONE);
        self.by_slot[slot] = self.rows.len() as u32;
        self.rows.add(Row { slot: slot as u32, seen_at: 0, added_at: changed_at });
        for values in &mut self.fields {
            match values {
                Values::Words(_, words) => words.add(Word { changed_at, ..Word::default() }),
                Values::Blobs(blobs) => blobs.add(Blob { changed_at, ..Blob::default() }),
            }
        }
        ledger.toggle_part(slot, number);
    }

    fn drop_unless_seen(&mut self, slot: usize, number: usize, ledger: &mut Ledger) {
        let row = self.by_slot.get(slot).map_or(NONE, |&row| row) as usize;
        if self.rows.get(row).is_none_or(|it| it.seen_at == ledger.capture) {
            return;
        }
        self.rows.swap_remove(row);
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
