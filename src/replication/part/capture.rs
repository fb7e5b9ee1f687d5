//! Brings a part's copy up to date.

use std::ops::Range;

use super::{Blob, NONE, Part, Values, Word};
use crate::growth::Grow;
use crate::replication::coding::{Coding, each_number};
use crate::replication::format::put_row;
use crate::replication::imprint::Imprint;
use crate::replication::ledger::Ledger;
use crate::replication::slots::{SINGLETONS, generation_of, slot_of};
use crate::replication::wire::put_varint;
use crate::schema::{ComponentId, Storage};
use crate::store::entities::{Handle, Slots, index_of};
use crate::store::sets::Set;
use crate::store::{Store, Table};

impl Part {
    /// `number` is its place among the parts. Entities with the tag `off` are left out.
    pub fn capture(&mut self, number: usize, store: &Store, off: ComponentId, ledger: &mut Ledger) {
        let component = self.config.component;
        // A reference can die, and a set's member be disabled, without a trace in the table.
        let has_references = self.config.formats.iter().any(|it| it.coding == Coding::Reference);
        let is_plain = self.storage == Storage::Table && !has_references;
        let (mut imprints, mut displaced) = (std::mem::take(&mut self.imprints), Vec::new());
        let mut count = 0;
        for (_, table) in store.tables().holding(component).filter(|it| !it.1.has(off)) {
            imprints.resize_with(imprints.len().max(count + 1), Imprint::default);
            let columns = is_plain.then(|| table.positions_of(component));
            imprints[count].update(table, columns, &mut displaced, |rows| {
                self.read(number, (store, off), table, rows, ledger)
            });
            count += 1;
        }
        imprints.drain(count..).for_each(|gone| displaced.add_slice(gone.handles()));
        self.imprints = imprints;
        for entity in displaced {
            self.drop_unless_seen(slot_of(entity), number, ledger);
        }
    }

    fn read(
        &mut self,
        number: usize,
        (store, off): (&Store, ComponentId),
        table: &Table,
        rows: Range<usize>,
        ledger: &mut Ledger,
    ) {
        let (slots, tables) = (store.entities().slots(), store.tables());
        let is_shown = |entity: Handle| {
            slots.alive(entity).is_some_and(|slot| {
                table.is_archetype() || tables.get(slot.table()).is_some_and(|it| !it.has(off))
            })
        };
        self.places.clear();
        for entity in table.handles()[rows.clone()].iter().map(|cell| cell.get()) {
            let place = match self.storage {
                Storage::Singleton => self.meet(SINGLETONS, 1, number, ledger),
                _ if !is_shown(entity) => (NONE, 0),
                _ => self.meet(slot_of(entity), generation_of(entity), number, ledger),
            };
            self.places.add(place);
        }
        match store.sets().get(self.config.component).filter(|set| set.is_relation()) {
            Some(set) => self.read_pairs(set, table, rows.start, slots, ledger),
            None => self.read_fields(table, rows.start, slots, ledger),
        }
    }

    fn read_fields(&mut self, table: &Table, first: usize, slots: Slots, ledger: &mut Ledger) {
        let Self { config, fields, places, spare, .. } = self;
        let positions = table.positions_of(config.component);
        for ((values, format), position) in fields.iter_mut().zip(&config.formats).zip(positions) {
            let column = table.column(position).range(first, places.len());
            match values {
                Values::Words(coding, words) => each_number(
                    column.bytes,
                    format.scalar,
                    #[inline(always)]
                    |at, number| {
                        let ((row, slot), now) = (places[at], coding.word(number, slots));
                        if let Some(word) = words.get_mut(row as usize).filter(|it| it.now != now) {
                            *word = Word { now, before: word.now, changed_at: ledger.capture };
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

    fn read_pairs(
        &mut self,
        set: &Set,
        table: &Table,
        first: usize,
        slots: Slots,
        ledger: &mut Ledger,
    ) {
        let Self { config, fields, places, spare, .. } = self;
        let [Values::Blobs(blobs)] = &mut fields[..] else { return };
        refill(blobs, places, spare, ledger, |at, out| {
            for row in set.rows(index_of(table.handles()[first + at].get())) {
                if let Some(target) = set.target_at(row).filter(|&it| slots.alive(it).is_some()) {
                    put_varint(out, target as u64);
                    put_row(&config.formats, table, row, slots, out);
                }
            }
            out.add(0);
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
            blob.bytes.clear();
            blob.bytes.add_slice(spare);
            blob.changed_at = ledger.capture;
            ledger.touch(slot as usize);
        }
    }
}
