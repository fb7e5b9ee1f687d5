//! What the fuzzer does with a body, past the checksum. Each returns whether it was accepted, and
//! panics if an accepted one breaks anything.

use std::cell::Cell;

use crate::commands::log::{self, Log};
use crate::encoding::{Format, Sink};
use crate::error::Result;
use crate::schema::{Component, ComponentId, Field, OnTargetDespawn, Saving, Scalar, Storage};
use crate::snapshot::{self, Edits, patch};
use crate::store::changes::{Interest, Subscription};
use crate::store::image::{Head, Image, Kind, NamedReader, Purpose, Surroundings};
use crate::store::memory::{Bytes, cells_of, with_plain};
use crate::store::record::Op;
use crate::store::{Limits, Store};

/// A world's definitions are its user's, so their sizes are no part of the input.
const MAX_WIDTH: usize = 2048;

fn written(write: impl Fn(&Bytes) -> usize) -> Vec<Cell<u8>> {
    let out = vec![Cell::new(0); write(&[])];
    write(&out);
    out
}

/// Under the head of each version, the newest last.
fn sealed(format: &Format, body: &[u8]) -> Vec<Vec<Cell<u8>>> {
    let seal =
        |version| written(|out| Format { version, ..*format }.seal(out, |it| it.plain(body)));
    (1..=format.version).map(seal).collect()
}

/// The low bits of its version choose a relation's rules.
fn component_like(Head { name, kind, holds_objects, version, fields }: Head) -> Component {
    let fields = fields.into_iter().map(|field| Field {
        initial: vec![Cell::new(0); field.width.min(MAX_WIDTH)].into(),
        repeats: 1,
        name: field.name,
        kind: String::new(),
        type_text: field.type_text,
        scalar: Scalar::U8,
        header: 0,
        holds_entities: false,
    });
    let on_target_despawn =
        if version & 1 == 0 { OnTargetDespawn::Orphan } else { OnTargetDespawn::Clear };
    let storage = match kind {
        Kind::Table => Storage::Table,
        Kind::Sparse => Storage::Sparse,
        Kind::Relation => Storage::Relation { exclusive: version & 2 != 0, on_target_despawn },
        Kind::Singleton => Storage::Singleton,
        Kind::Event => Storage::Event,
    };
    let saving = Saving { version, transient: false, acyclic: version & 4 != 0, holds_objects };
    Component { name: name.into(), storage, saving, fields: fields.collect() }
}

/// Restores an image into a store that has its definitions and readers, and plays on.
fn restore(image: &Image) -> Result<()> {
    let mut store = Store::new(Limits { entities: usize::MAX, bytes: usize::MAX, retention: 64 })?;
    let ids: Vec<_> = (0..image.definitions.len()).map(|at| ComponentId(300 * at as u32)).collect();
    let mut around = Surroundings::default();
    for (definition, &id) in image.definitions.iter().zip(&ids).rev() {
        store.register(id, component_like(definition.head.clone()))?;
        store.subscribe(id, Interest::Compared)?;
        around.objects.insert(id, definition.objects.clone());
    }
    for reader in &image.readers {
        let component = ids[reader.definition];
        around.readers.push(NamedReader {
            system: reader.system.clone(),
            ordinal: reader.ordinal,
            subscription: Subscription {
                component,
                id: store.subscribe(component, reader.interest)?,
            },
            is_fixed: true,
            is_guest: reader.is_guest,
            is_rewound: true,
            unread_from: None,
            objects: reader.objects.clone(),
        });
    }
    store.spawn_many(&[], &[Cell::new(0.0), Cell::new(0.0)])?;
    let hash =
        |store: &Store| snapshot::hash(&store.image(image.clock, &around, Purpose::Hash).unwrap());
    let before = hash(&store);
    let installed = store.install(image, &around.readers);
    store.check_invariants();
    installed.inspect_err(|_| assert_eq!(hash(&store), before, "a refusal changed the store"))?;

    let again = store.image(image.clock, &around, Purpose::Snapshot).unwrap();
    let (bytes, restored) = (written(|out| snapshot::write(&again, &[], out)), hash(&store));
    let again = snapshot::open(&bytes).unwrap().image;
    snapshot::diff([image, &again]);

    let spawned = vec![Cell::new(0.0); image.free.len() + 1];
    store.spawn_many(&[], &spawned).unwrap();
    store.check_invariants();
    ids.iter().for_each(|&id| _ = store.compare(id, true).unwrap());
    let some = (0..image.generations.len() as u32).step_by(2).filter_map(|it| image.handle_at(it));
    store.change_many(Op::Despawn, &[], &some.map(Cell::new).collect::<Vec<_>>()).unwrap();
    store.check_invariants();
    store.install(&again, &around.readers).expect("a store refused its own snapshot");
    assert_eq!(hash(&store), restored, "a snapshot lost something");
    Ok(())
}

/// Drops every third definition, and swaps the storage of the others.
fn rewrite(image: Image) {
    let definitions = image.definitions.iter().enumerate().map(|(at, definition)| {
        let kind = match definition.head.kind {
            Kind::Table => Kind::Sparse,
            Kind::Sparse => Kind::Table,
            other => other,
        };
        (at % 3 > 0).then(|| (Head { kind, ..definition.head.clone() }, None))
    });
    let edits = Edits {
        definitions: definitions.collect(),
        readers: image.readers.iter().map(|it| Some(it.system.clone())).collect(),
        startup: image.startup.iter().map(|it| Some(it.0.clone())).collect(),
    };
    let image = snapshot::rewrite(image, edits).unwrap();
    let bytes = written(|out| snapshot::write(&image, &[], out));
    snapshot::open(&bytes).unwrap().image.check().expect("a rewrite spoilt a snapshot");
}

fn try_snapshot(bytes: &Bytes) -> Result<()> {
    let opened = snapshot::open(bytes)?;
    let mut last = Vec::new();
    for past in opened.earlier()? {
        let is_whole = !opened.has_patches;
        if is_whole || with_plain(past, |past| patch::apply(past, &mut last)).is_some() {
            snapshot::reopen(if is_whole { past } else { cells_of(&mut last) })?.image.check()?;
        }
    }
    opened.image.check()?;
    let outcome = restore(&opened.image);
    rewrite(opened.image);
    outcome
}

pub fn snapshot(body: &[u8]) -> bool {
    sealed(&snapshot::FORMAT, body).iter().any(|bytes| try_snapshot(bytes).is_ok())
}

pub fn command_log(body: &[u8]) -> bool {
    let bytes = sealed(&log::FORMAT, body).pop().unwrap();
    let Ok(mut log) = Log::open(&bytes) else { return false };
    let mut writer = log::Writer::new(log.tick_seconds, log.snapshot).unwrap();
    while let Some((code, record)) = log.next_record().unwrap() {
        writer.push(code, &record).unwrap();
    }
    assert!(written(|out| writer.write(out)) == bytes, "a log was not read as it was written");
    try_snapshot(log.snapshot).is_ok()
}
