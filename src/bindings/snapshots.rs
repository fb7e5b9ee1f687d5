//! Taking a store's snapshot or hash, and restoring one.

use napi::Env;
use napi::bindgen_prelude::BigInt;
use napi_derive::napi;

use super::changes::subscription;
use super::state::State;
use super::store::JsStore;
use super::values::{ArrayArgument, Doubles, Output, ReadonlyArray, Text};
use crate::error::{Error, Result};
use crate::growth::fallible;
use crate::schema::ComponentId;
use crate::snapshot::{self, Edits};
use crate::store::image::{Clock, Head, Image, NamedReader, Purpose, Surroundings};

#[napi(object, object_to_js = false)]
pub struct ReaderDescription {
    pub system: String,
    pub ordinal: u32,
    pub component: u32,
    pub id: u32,
    pub is_fixed: bool,
    pub is_guest: bool,
    pub is_rewound: bool,
    pub unread_from: Option<u32>,
    #[napi(ts_type = "string")]
    pub objects: Text,
}

#[napi(object, object_to_js = false)]
pub struct SurroundingsDescription {
    pub startup: ReadonlyArray<(String, bool)>,
    pub readers: ReadonlyArray<ReaderDescription>,
    #[napi(ts_type = "ReadonlyArray<[number, string]>")]
    pub objects: ReadonlyArray<(u32, Text)>,
}

#[napi(object, object_to_js = false)]
pub struct DefinitionEdit {
    /// The definition here that it becomes. Without one it is dropped.
    pub component: Option<u32>,
    /// How many of the next bytes are its new values, if it has any.
    pub length: Option<f64>,
    #[napi(ts_type = "string")]
    pub objects: Text,
}

#[napi(object, object_to_js = false)]
pub struct ReaderEdit {
    pub system: Option<String>,
    #[napi(ts_type = "string")]
    pub objects: Text,
}

#[napi(object, object_to_js = false)]
pub struct EditsDescription {
    pub definitions: ReadonlyArray<DefinitionEdit>,
    pub readers: ReadonlyArray<ReaderEdit>,
    /// An empty name drops one.
    pub startup: ReadonlyArray<String>,
}

pub(super) fn clock(tick: f64, seed: f64, draws: f64) -> Clock {
    Clock { tick: tick as u64, seed: seed as i64, draws: draws as u64 }
}

#[napi]
impl JsStore {
    /// Holds for every snapshot, hash and restore until the next call.
    #[napi(catch_unwind)]
    pub fn set_surroundings(&self, description: SurroundingsDescription) -> napi::Result<()> {
        let readers = description.readers.into_iter().map(|it| NamedReader {
            system: it.system,
            ordinal: it.ordinal,
            subscription: subscription(it.component, it.id),
            is_fixed: it.is_fixed,
            is_guest: it.is_guest,
            is_rewound: it.is_rewound,
            unread_from: it.unread_from.map(|from| from as usize),
            objects: it.objects.0,
        });
        let objects = description.objects.into_iter().map(|(id, text)| (ComponentId(id), text.0));
        let (readers, objects) = (readers.collect(), objects.collect());
        self.state.with(|state| {
            state.surroundings = Surroundings { startup: description.startup.0, readers, objects };
            Ok(())
        })
    }

    /// Returns the snapshot's length. If `out` is shorter, it is of no use; if empty, that is quick.
    #[napi(
        catch_unwind,
        ts_args_type = "tick: number, seed: number, draws: number, commands: string, past: Uint8Array, out: Uint8Array"
    )]
    #[allow(clippy::too_many_arguments)]
    pub fn write_snapshot<'env>(
        &self,
        env: &'env Env,
        tick: f64,
        seed: f64,
        draws: f64,
        commands: Text,
        past: ArrayArgument<'env>,
        out: Output<'env>,
    ) -> napi::Result<f64> {
        let purpose = if out.bytes(env).is_empty() { Purpose::Measure } else { Purpose::Snapshot };
        self.state.reading(|State { store, surroundings, .. }| {
            let (clock, has_history) = (clock(tick, seed, draws), !past.bytes(env).is_empty());
            let image = store.image_with(clock, surroundings, purpose, has_history)?;
            let image = Image { commands: commands.0, ..image };
            Ok(snapshot::write(&image, past.bytes(env), out.bytes(env)) as f64)
        })
    }

    #[napi(catch_unwind)]
    pub fn hash(&self, tick: f64, seed: f64, draws: f64) -> napi::Result<BigInt> {
        self.state.reading(|State { store, surroundings, .. }| {
            let image = store.image(clock(tick, seed, draws), surroundings, Purpose::Hash)?;
            Ok(snapshot::hash(&image).into())
        })
    }

    /// Refuses what `restore` would, and sets to 0 the entities that are not alive in the snapshot.
    #[napi(catch_unwind, ts_args_type = "bytes: Uint8Array, entities: Float64Array")]
    pub fn try_restore<'env>(
        &self,
        env: &'env Env,
        bytes: ArrayArgument<'env>,
        entities: Output<'env>,
    ) -> napi::Result<()> {
        self.state.with(|State { store, surroundings, .. }| {
            let image = fallible(|| snapshot::reopen(bytes.bytes(env)))?.image;
            store.try_install(&image, &surroundings.readers)?;
            let dead = entities.cells::<f64>(env).iter().filter(|it| !image.is_alive(it.get()));
            dead.for_each(|it| it.set(0.0));
            Ok(())
        })
    }

    /// Refuses a snapshot that does not keep to the rules of this store's definitions.
    #[napi(catch_unwind, ts_args_type = "bytes: Uint8Array")]
    pub fn check_fit<'env>(&self, env: &'env Env, bytes: ArrayArgument<'env>) -> napi::Result<()> {
        self.state
            .reading(|state| state.store.fit(&snapshot::reopen(bytes.bytes(env))?.image).map(drop))
    }

    #[napi(catch_unwind, ts_args_type = "isRollback: boolean, bytes: Uint8Array")]
    pub fn restore<'env>(
        &self,
        env: &'env Env,
        is_rollback: bool,
        bytes: ArrayArgument<'env>,
    ) -> napi::Result<()> {
        self.state.with(|State { store, surroundings, .. }| {
            let image = fallible(|| snapshot::reopen(bytes.bytes(env)))?.image;
            match is_rollback {
                true => store.roll_back(&image, &surroundings.readers),
                false => store.install(&image, &surroundings.readers),
            }
        })
    }

    /// Writes a snapshot anew for this store's definitions, and without its past. Returns its length.
    #[napi(
        catch_unwind,
        ts_args_type = "edits: EditsDescription, bytes: Uint8Array, values: Uint8Array, out: Uint8Array"
    )]
    pub fn rewrite_snapshot<'env>(
        &self,
        env: &'env Env,
        edits: EditsDescription,
        bytes: ArrayArgument<'env>,
        values: ArrayArgument<'env>,
        out: Output<'env>,
    ) -> napi::Result<f64> {
        self.state.reading(|State { store, .. }| {
            let mut image = snapshot::reopen(bytes.bytes(env))?.image;
            image.check()?;
            let (mut values, mut definitions, mut readers) = (values.bytes(env), vec![], vec![]);
            let mut take = |length: f64| -> Result<_> {
                let taken = values.split_off(..length as usize);
                taken.ok_or(Error::InvalidArgument("there are too few values".into()))
            };
            for (definition, edit) in image.definitions.iter_mut().zip(edits.definitions) {
                let component =
                    edit.component.map(|id| store.registry().component(ComponentId(id)));
                let values = edit.length.map(&mut take).transpose()?;
                definitions.push(component.transpose()?.map(|it| (Head::of(it), values)));
                definition.objects = edit.objects.0;
            }
            for (reader, edit) in image.readers.iter_mut().zip(edits.readers) {
                readers.push(edit.system);
                reader.objects = edit.objects.0;
            }
            let startup = edits.startup.into_iter().map(|it| Some(it).filter(|it| !it.is_empty()));
            let edits = Edits { definitions, readers, startup: startup.collect() };
            Ok(snapshot::write(&snapshot::rewrite(image, edits)?, &[], out.bytes(env)) as f64)
        })
    }

    #[napi(catch_unwind, ts_return_type = "Float64Array")]
    pub fn holders(&self, component: u32) -> napi::Result<Doubles> {
        self.state.reading(|state| Ok(Doubles(state.store.holders(ComponentId(component)))))
    }
}
