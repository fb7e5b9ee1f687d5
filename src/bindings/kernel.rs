//! Compiling a kernel from JavaScript's description of it.

use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::Either;
use napi_derive::napi;

use super::definitions::scalar_named;
use super::kernel_data::DataShape;
use super::values::{ArrayArgument, ReadonlyArray};
use crate::error::{Error, Result};
use crate::executor::Compiled;
use crate::growth::{Grow, LARGE, admit, caught};
use crate::kernel::{
    self, Constant, Field, Form, KernelSpec, Meaning, Member, Param, Precision, Presence, Record,
    Subjects, Use,
};

#[napi(object, object_to_js = false)]
pub struct KernelField {
    pub name: String,
    pub scalar: String,
    /// Of a tuple or a buffer.
    pub length: Option<u32>,
    pub holds_entities: bool,
    pub members: Option<ReadonlyArray<Either<f64, String>>>,
    /// What it is, if kernels cannot use it.
    pub unsupported: Option<String>,
}

#[napi(object)]
pub struct KernelMethod {
    pub name: String,
    /// Where its source is among the uses.
    pub place: u32,
}

#[napi(object, object_to_js = false)]
pub struct KernelRecord {
    pub name: String,
    pub fields: ReadonlyArray<KernelField>,
    pub methods: ReadonlyArray<KernelMethod>,
}

#[napi(object, object_to_js = false)]
pub struct KernelParam {
    pub record: KernelRecord,
    pub writable: bool,
    pub optional: bool,
    /// Whether some rows of one run may have it and others not.
    pub by_row: bool,
}

#[napi(object, object_to_js = false)]
pub struct KernelUse {
    pub name: String,
    /// One that is not known says what kernels cannot use, such as "a resource".
    pub kind: String,
    /// A number, a boolean as 0 or 1, how many numbers plain data has, an index's dimensions, or what
    /// lies outside a tilemap. For an accumulator, whether it takes an entity.
    pub number: Option<f64>,
    /// Or the name of a function of `math`.
    pub source: Option<String>,
    pub shapes: Option<ReadonlyArray<DataShape>>,
    /// Of a tilemap.
    pub size: Option<(u32, u32)>,
    pub records: Option<ReadonlyArray<KernelRecord>>,
}

#[napi(object, object_to_js = false)]
pub struct KernelDescription {
    pub source: String,
    pub params: ReadonlyArray<KernelParam>,
    pub uses: ReadonlyArray<KernelUse>,
    #[napi(ts_type = "\"entities\" | \"selected\" | \"events\"")]
    pub subjects: String,
    pub hierarchy: Option<String>,
    pub single_precision: bool,
    pub stream: u32,
}

#[napi(object)]
pub struct KernelGiven {
    pub record: u32,
    pub field: u32,
    pub optional: bool,
}

#[napi(object)]
pub struct KernelEffect {
    pub site: u32,
    pub used: Option<u32>,
    pub method: String,
    pub entities: u32,
    pub fields: Vec<KernelGiven>,
    pub has_parent: bool,
}

#[napi(object)]
pub struct KernelExplanation {
    pub vectorized: bool,
    pub lanes: u32,
    pub reason: Option<String>,
    pub searches: bool,
}

fn convert_all<From, To: TryFrom<From, Error = Error>>(
    list: ReadonlyArray<From>,
) -> Result<Vec<To>> {
    list.into_iter().map(To::try_from).collect()
}

impl TryFrom<KernelField> for Field {
    type Error = Error;

    fn try_from(field: KernelField) -> Result<Self> {
        let member = |member| match member {
            Either::A(number) => Member::Number(Constant(number)),
            Either::B(text) => Member::Text(text),
        };
        let meaning = match (field.unsupported, field.members) {
            (Some(what), _) => Meaning::Unsupported(what),
            (_, Some(members)) => Meaning::Member(members.into_iter().map(member).collect()),
            _ if field.holds_entities => Meaning::Reference,
            _ => Meaning::Itself,
        };
        let form =
            field.length.map_or(Form::Single, |length| Form::Several(length.max(1) as usize));
        Ok(Self { name: field.name, scalar: scalar_named(&field.scalar)?, meaning, form })
    }
}

impl TryFrom<KernelRecord> for Record {
    type Error = Error;

    fn try_from(KernelRecord { name, fields, methods }: KernelRecord) -> Result<Self> {
        let methods = methods.into_iter().map(|it| (it.name, it.place as usize)).collect();
        Ok(Self { name, fields: convert_all(fields)?, methods })
    }
}

impl TryFrom<KernelParam> for Param {
    type Error = Error;

    fn try_from(KernelParam { record, writable, optional, by_row }: KernelParam) -> Result<Self> {
        let presence = match (optional, by_row) {
            (_, true) => Presence::ByRow,
            (true, false) => Presence::ByRun,
            (false, false) => Presence::Always,
        };
        Ok(Self { record: record.try_into()?, writable, presence })
    }
}

/// Moves plain data's numbers from the front of `numbers` to `list`.
fn convert_use(
    entry: KernelUse,
    numbers: &mut impl Iterator<Item = f64>,
    list: &mut Vec<f64>,
) -> Result<(String, Use)> {
    let number = entry.number.unwrap_or_default();
    let mut records: Vec<Record> = convert_all(entry.records.unwrap_or_default())?;
    let mut record =
        || records.pop().ok_or_else(|| Error::InvalidArgument("a use lacks its fields".into()));
    let converted = match entry.kind.as_str() {
        "number" => Use::Number(Constant(number)),
        "boolean" => Use::Bool(number != 0.0),
        "function" => Use::Function(entry.source.unwrap_or_default()),
        "math" => Use::Math(entry.source),
        "data" => {
            caught(|| list.add_all(numbers.take(number as usize)))?;
            Use::Data(convert_all(entry.shapes.unwrap_or_default())?)
        }
        "accumulator" => Use::Accumulator { takes_entity: number != 0.0 },
        "tilemap" => {
            let (width, height) = entry.size.map_or((0, 0), |(x, y)| (x as usize, y as usize));
            Use::Tilemap { record: record()?, width, height, outside: Constant(number) }
        }
        "singleton" => Use::Singleton(record()?),
        storage @ ("table" | "sparse") => {
            Use::Component { record: record()?, sparse: storage == "sparse" }
        }
        "relation" => Use::Relation(record()?),
        "event" => Use::Event(record()?),
        "template" => Use::Template(records),
        "spatial" => Use::Spatial { dimensions: (number as usize).clamp(2, 3) },
        _ => Use::Unsupported(entry.kind),
    };
    Ok((entry.name, converted))
}

#[napi(js_name = "Kernel")]
pub struct JsKernel(pub(super) Arc<Compiled>);

#[napi]
impl JsKernel {
    /// `numbers` are those of all plain data, one entry after another.
    #[napi(
        constructor,
        catch_unwind,
        ts_args_type = "description: KernelDescription, numbers: Float64Array"
    )]
    pub fn new<'env>(
        env: &'env Env,
        description: KernelDescription,
        numbers: ArrayArgument<'env>,
    ) -> napi::Result<Self> {
        let KernelDescription {
            source,
            params,
            uses,
            subjects,
            hierarchy,
            single_precision,
            stream,
        } = description;
        let mut numbers = numbers.cells::<f64>(env).iter().map(|cell| cell.get());
        let mut data = vec![Vec::new(); uses.len()];
        let uses = uses
            .into_iter()
            .zip(&mut data)
            .map(|(entry, list)| convert_use(entry, &mut numbers, list));
        let uses = uses.collect::<Result<_>>()?;
        let precision = if single_precision { Precision::F32 } else { Precision::Exact };
        let subjects = match subjects.as_str() {
            "selected" => Subjects::Selected,
            "events" => Subjects::Events,
            _ => Subjects::Entities,
        };
        let spec = KernelSpec {
            source,
            params: convert_all(params)?,
            uses,
            subjects,
            hierarchy,
            precision,
            stream,
        };
        // The compiler's own allocations must not fail, so it starts only with the margin free.
        admit(LARGE)?;
        let code =
            kernel::compile(&spec).map_err(|error| Error::KernelCompile(error.to_string()))?;
        Ok(Self(Arc::new(Compiled { code, spec, data })))
    }

    /// Lets tests reach the back ends that this CPU would not choose.
    #[napi(catch_unwind)]
    pub fn limit_lanes(lanes: Option<u32>) {
        kernel::limit_lanes(lanes);
    }

    #[napi(catch_unwind)]
    pub fn effects(&self) -> Vec<KernelEffect> {
        let effects = self.0.code.effects().map(|(site, effect)| {
            let fields = effect.fields.iter().map(|it| KernelGiven {
                record: it.record as u32,
                field: it.field as u32,
                optional: it.optional,
            });
            KernelEffect {
                site: site as u32,
                used: effect.used.map(|used| used as u32),
                method: effect.method.to_owned(),
                entities: effect.entities as u32,
                fields: fields.collect(),
                has_parent: effect.has_parent,
            }
        });
        effects.collect()
    }

    #[napi(catch_unwind)]
    pub fn explain(&self) -> KernelExplanation {
        let it = self.0.code.explain();
        KernelExplanation {
            vectorized: it.vectorized,
            lanes: it.lanes,
            reason: it.reason,
            searches: self.0.code.searches().next().is_some(),
        }
    }
}
