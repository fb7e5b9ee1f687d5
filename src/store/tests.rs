use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::entities::{GENERATION, MAX_GENERATION, SLOT_WORDS, handle};
use super::memory::cast;
use super::record::OP_BITS;
use super::*;
use crate::error::Error;
use crate::schema::{Field, Scalar};

const COUNTER: u32 = 0;
const VALUE: u32 = 1;
const MARK: u32 = 2;

fn store() -> Store {
    let mut store =
        Store::new(Limits { entities: MAX_SLOTS, bytes: usize::MAX, retention: 16 }).unwrap();
    let initial = 7u32.to_le_bytes().map(Cell::new).into();
    let [name, kind, type_text] = ["value", "u32", "\"u32\""].map(String::from);
    let value = Field {
        repeats: 1,
        name,
        kind,
        type_text,
        scalar: Scalar::U32,
        header: 0,
        holds_entities: false,
        initial,
    };
    for (id, name, fields) in [(COUNTER, "Counter", vec![value]), (MARK, "Mark", vec![])] {
        let component = Component {
            name: name.into(),
            storage: Storage::Table,
            saving: Default::default(),
            fields,
        };
        store.register(ComponentId(id), component).unwrap();
    }
    store.resize_journal(1 << 14).unwrap();
    store
}

fn spawn(store: &mut Store, count: usize) -> Vec<Cell<Handle>> {
    let entities = vec![Cell::new(0.0); count];
    store.spawn_many(&[Cell::new(COUNTER)], &entities).unwrap();
    entities
}

fn append(store: &Store, words: &[u32]) {
    let length = store.header.get(Word::JournalLength);
    let journal = &cast(store.journal.bytes())[length..];
    journal.iter().zip(words).for_each(|(cell, &word)| cell.set(word));
    store.header.set(Word::JournalLength, length + words.len());
}

fn record(op: Op, index: u32, items: &[u32]) -> Vec<u32> {
    [&[((HEAD_WORDS + items.len()) as u32) << OP_BITS | op as u32, index, 1], items].concat()
}

fn contents(store: &Store) -> Vec<Vec<Cell<u8>>> {
    let tables = store.tables.all().iter().map(|table| {
        let columns = (0..table.layout().len()).map(|at| table.column(at).range(0, table.count()));
        let handles = memory::bytes_of(&table.handles()[..table.count()]);
        columns.flat_map(|column| column.bytes).chain(handles).cloned().collect()
    });
    tables.collect()
}

#[test]
fn a_slot_that_runs_out_of_generations_is_never_used_again() {
    let mut store = store();
    let first = spawn(&mut store, 1);
    store.change_many(Op::Despawn, &[], &first).unwrap();
    cast(store.entities.block().bytes())[..SLOT_WORDS][GENERATION].set(-MAX_GENERATION);

    let last = spawn(&mut store, 1);
    assert_eq!(last[0].get(), handle(0, MAX_GENERATION));
    store.change_many(Op::Despawn, &[], &last).unwrap();
    assert_eq!(spawn(&mut store, 1)[0].get(), handle(1, 1));
    store.check_invariants();
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// The runs are longer than the mover's, and cross the destination's doublings.
    #[test]
    fn long_runs_end_as_single_records_do(
        runs in prop::collection::vec((0..4usize, prop::collection::vec(0..600u32, 0..400)), 0..6),
    ) {
        let (mut lazy, mut eager) = (store(), store());
        spawn(&mut lazy, 600);
        spawn(&mut eager, 600);
        for (kind, indexes) in runs {
            for index in indexes {
                let words = match kind {
                    0 => record(Op::Add, index, &[MARK]),
                    1 => record(Op::Add, index, &[COUNTER, VALUE, index]),
                    2 => record(Op::Remove, index, &[MARK]),
                    _ => record(Op::Remove, index, &[COUNTER]),
                };
                append(&lazy, &words);
                append(&eager, &words);
                eager.drain().unwrap();
            }
        }
        lazy.drain().unwrap();
        lazy.check_invariants();
        prop_assert_eq!(contents(&lazy), contents(&eager));
    }

    #[test]
    fn a_journal_of_garbage_is_refused_or_applied_without_a_panic(
        records in prop::collection::vec((0..6u32, 0..9u32, prop::collection::vec(0..40u32, 0..7)), 0..12),
    ) {
        let mut store = store();
        spawn(&mut store, 20);
        for (op, length, rest) in records {
            append(&store, &[&[length << OP_BITS | op], &rest[..]].concat());
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| store.drain()));
        prop_assert!(matches!(outcome, Ok(Ok(()) | Err(Error::Corrupt(_)))));
        prop_assert_eq!(store.header.get(Word::JournalLength), 0);
    }
}
