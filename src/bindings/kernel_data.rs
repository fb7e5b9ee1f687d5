//! JavaScript's description of plain data. `js/systems/data-shapes.ts` makes it.

use napi_derive::napi;

use super::values::ReadonlyArray;
use crate::error::{Error, Result};
use crate::kernel::{Case, Constant, Series, Shape};

/// It has one of these.
#[napi(object, object_to_js = false)]
pub struct DataSeries {
    pub same: Option<f64>,
    pub step: Option<u32>,
    pub start: Option<u32>,
}

#[napi(object, object_to_js = false)]
pub struct DataCase {
    pub kind: String,
    /// Booleans, numbers, or the starts of arrays.
    pub values: Option<DataSeries>,
    pub lengths: Option<DataSeries>,
    /// The place of a template among the uses, or the length of the longest array.
    pub number: Option<u32>,
    /// A string, or what cannot be read.
    pub text: Option<String>,
    pub keys: Option<ReadonlyArray<String>>,
    /// Those of an object's properties, or the one of an array's elements.
    pub shapes: Option<ReadonlyArray<u32>>,
}

#[napi(object, object_to_js = false)]
pub struct DataShape {
    pub tags: DataSeries,
    pub cases: ReadonlyArray<DataCase>,
}

fn series(given: Option<DataSeries>) -> Series {
    match given {
        Some(DataSeries { step: Some(step), .. }) => Series::Multiples(step as usize),
        Some(DataSeries { start: Some(start), .. }) => Series::Stored(start as usize),
        _ => Series::Same(Constant(given.and_then(|it| it.same).unwrap_or_default())),
    }
}

impl TryFrom<DataShape> for Shape {
    type Error = Error;

    fn try_from(DataShape { tags, cases }: DataShape) -> Result<Self> {
        let cases = cases.into_iter().map(|case| {
            let (values, number) = (series(case.values), case.number.unwrap_or_default() as usize);
            let mut shapes = case.shapes.unwrap_or_default().into_iter().map(|it| it as usize);
            match case.kind.as_str() {
                "undefined" => Case::Undefined,
                "null" => Case::Null,
                "boolean" => Case::Bool(values),
                kind @ ("number" | "integer") => {
                    Case::Number { values, integers: kind == "integer" }
                }
                "string" => Case::Text(case.text.unwrap_or_default()),
                "template" => Case::Used(number),
                "array" => Case::Array {
                    starts: values,
                    lengths: series(case.lengths),
                    longest: number,
                    elements: shapes.next().unwrap_or_default(),
                },
                "object" => {
                    Case::Object(case.keys.unwrap_or_default().into_iter().zip(shapes).collect())
                }
                _ => Case::Unsupported(case.text.unwrap_or_default()),
            }
        });
        Ok(Self { tags: series(Some(tags)), cases: cases.collect() })
    }
}
