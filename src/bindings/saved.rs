//! Looking into snapshots, without a store.

use napi::Env;
use napi_derive::napi;

use super::values::{ArrayArgument, Output, ReadonlyArray, Text};
use crate::error::{Error, Result};
use crate::growth::{Collect, caught, fallible};
use crate::snapshot;
use crate::store::image::Kind;
use crate::store::memory::{Bytes, copy};

const MAX_FIELD_BYTES: usize = 256 * 1024;

#[napi(object, object_from_js = false)]
pub struct SavedField {
    pub name: String,
    pub type_text: String,
    pub width: u32,
}

#[napi(object, object_from_js = false)]
pub struct SavedDefinition {
    pub name: String,
    pub storage: &'static str,
    pub holds_objects: bool,
    pub version: u32,
    /// A relation's last one is the pair's target.
    pub fields: Vec<SavedField>,
    /// All of them, those that only wait for a reader too.
    pub rows: f64,
    /// Whether dropping it would lose anything.
    pub has_data: bool,
    #[napi(ts_type = "string")]
    pub objects: Text,
}

#[napi(object, object_from_js = false)]
pub struct SavedReader {
    pub system: String,
    pub definition: u32,
    pub interest: u32,
    pub ordinal: u32,
    pub has_backlog: bool,
    pub is_guest: bool,
    #[napi(ts_type = "string")]
    pub objects: Text,
    /// The entities whose objects were removed.
    pub losers: Vec<f64>,
}

#[napi(object, object_from_js = false)]
pub struct Contents {
    pub tick: f64,
    pub seed: f64,
    pub draws: f64,
    pub startup: Vec<(String, bool)>,
    pub definitions: Vec<SavedDefinition>,
    pub readers: Vec<SavedReader>,
    #[napi(ts_type = "string")]
    pub commands: Text,
    /// Where each tick of its past starts and ends: a patch of the one before, or a whole snapshot.
    pub past: Vec<(f64, f64)>,
    pub has_patches: bool,
}

/// Checks the checksum, which later calls with the same bytes do not.
#[napi(catch_unwind, ts_args_type = "bytes: Uint8Array")]
pub fn snapshot_contents<'env>(
    env: &'env Env,
    bytes: ArrayArgument<'env>,
) -> napi::Result<Contents> {
    Ok(fallible(|| contents_of(bytes.bytes(env)))?)
}

fn contents_of(bytes: &Bytes) -> Result<Contents> {
    let opened = snapshot::open(bytes)?;
    let past = opened.earlier()?.into_iter().map(|part| {
        let start = part.as_ptr().addr() - bytes.as_ptr().addr();
        (start as f64, (start + part.len()) as f64)
    });
    let (past, has_patches, mut image) = (past.listed(), opened.has_patches, opened.image);
    let rows = image.rows_mut().into_iter().map(|lists| lists.iter().map(|it| it.count).sum());
    let rows: Vec<usize> = rows.collect();
    let readers = image.readers.into_iter().map(|reader| {
        let holds_objects = image.definitions[reader.definition].head.holds_objects;
        SavedReader {
            definition: reader.definition as u32,
            interest: reader.interest as u32,
            ordinal: reader.ordinal,
            has_backlog: reader.has_backlog(),
            is_guest: reader.is_guest,
            losers: if holds_objects { reader.backlog.entities } else { Vec::new() },
            system: reader.system,
            objects: Text(reader.objects),
        }
    });
    let readers = readers.listed();
    let definitions = image.definitions.into_iter().zip(rows).map(|(definition, rows)| {
        let head = definition.head;
        let fields = head.fields.into_iter();
        SavedDefinition {
            name: head.name,
            storage: Kind::name(head.kind),
            holds_objects: head.holds_objects,
            version: head.version,
            fields: fields
                .map(|it| SavedField {
                    name: it.name,
                    type_text: it.type_text,
                    width: it.width as u32,
                })
                .collect(),
            rows: rows as f64,
            has_data: rows > 0 && !definition.is_untouched,
            objects: Text(definition.objects),
        }
    });
    let (clock, startup, definitions) = (image.clock, image.startup, definitions.listed());
    let (tick, seed, draws) = (clock.tick as f64, clock.seed as f64, clock.draws as f64);
    let commands = Text(image.commands);
    Ok(Contents { tick, seed, draws, startup, definitions, readers, commands, past, has_patches })
}

/// Fills `out` with these definitions' values: all rows of one field, then of the next.
#[napi(catch_unwind, ts_args_type = "definitions: number[], bytes: Uint8Array, out: Uint8Array")]
pub fn saved_values<'env>(
    env: &'env Env,
    definitions: ReadonlyArray<u32>,
    bytes: ArrayArgument<'env>,
    out: Output<'env>,
) -> napi::Result<()> {
    let mut image = fallible(|| snapshot::reopen(bytes.bytes(env)))?.image;
    fallible(|| image.check())?;
    let (all, mut out) = (caught(|| image.rows_mut())?, out.bytes(env));
    for lists in definitions.iter().filter_map(|&at| all.get(at as usize)) {
        for field in 0..lists.iter().map(|rows| rows.columns.len()).max().unwrap_or(0) {
            for column in lists.iter().filter_map(|rows| rows.columns.get(field)) {
                let room = out.split_off(..column.len());
                copy(
                    column,
                    room.ok_or(Error::InvalidArgument("there is too little room".into()))?,
                );
            }
        }
    }
    Ok(())
}

#[napi(object, object_from_js = false)]
pub struct SavedValue {
    /// Empty for an object, which may be too large for an array of bytes.
    pub type_text: String,
    pub bytes: Vec<u8>,
    #[napi(ts_type = "string")]
    pub object: Text,
}

impl From<(String, Vec<u8>)> for SavedValue {
    fn from((type_text, mut bytes): (String, Vec<u8>)) -> Self {
        let text = if type_text.is_empty() { std::mem::take(&mut bytes) } else { Vec::new() };
        // A field that is wider than any can be is cut, and then fits no type.
        bytes.truncate(MAX_FIELD_BYTES);
        Self { type_text, bytes, object: Text(String::from_utf8(text).unwrap_or_default()) }
    }
}

#[napi(object, object_from_js = false)]
pub struct SavedDifference {
    pub kind: &'static str,
    pub entity: Option<f64>,
    pub component: Option<String>,
    pub target: Option<f64>,
    pub field: Option<String>,
    pub system: Option<String>,
    pub a: Option<SavedValue>,
    pub b: Option<SavedValue>,
}

#[napi(catch_unwind, ts_args_type = "a: Uint8Array, b: Uint8Array")]
pub fn diff_snapshots<'env>(
    env: &'env Env,
    a: ArrayArgument<'env>,
    b: ArrayArgument<'env>,
) -> napi::Result<Option<SavedDifference>> {
    let difference = fallible(|| {
        let (a, b) = (snapshot::open(a.bytes(env))?.image, snapshot::open(b.bytes(env))?.image);
        a.check().and(b.check())?;
        Ok(snapshot::diff([&a, &b]))
    })?;
    Ok(difference.map(|it| {
        let [a, b] = it.values.map(|it| it.map(SavedValue::from));
        let (kind, entity, target) = (it.kind, it.entity, it.target);
        let (component, field, system) = (it.component, it.field, it.system);
        SavedDifference { kind, entity, component, target, field, system, a, b }
    }))
}
