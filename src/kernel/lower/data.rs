//! Plain data in `uses`. What all values of a path have in common is known here, and costs nothing.

use super::Lowering;
use super::dynamic::{Dynamic, Kind, Location, Number, Variant};
use crate::kernel::diagnostic::{Outcome, Position};
use crate::kernel::ir::{Op, Value};
use crate::kernel::syntax::Name;
use crate::kernel::{Case, Constant, Series, Shape, Source, Use};
use crate::schema::Scalar;

/// One case of one shape of one entry.
#[derive(Clone, Copy, PartialEq)]
pub struct DataCase {
    used: usize,
    shape: usize,
    case: usize,
    pub is_array: bool,
}

impl<'a> Lowering<'a> {
    /// The whole entry.
    pub fn data(&mut self, used: usize, at: Position) -> Outcome<Dynamic> {
        let zero = self.graph.number(0.0);
        self.datum(used, 0, zero, at)
    }

    /// None for an object.
    pub fn data_length(&mut self, array: DataCase, ordinal: Value) -> Option<Value> {
        let &Case::Array { lengths, longest, .. } = self.case(array) else { return None };
        let length = self.whole_in_series(array.used, lengths, ordinal);
        // It changes nothing, but shows that a loop over the elements ends.
        Some(self.graph.apply_constant(Op::Min, length, longest as f64))
    }

    pub fn data_element(
        &mut self,
        array: DataCase,
        ordinal: Value,
        index: Value,
        at: Position,
    ) -> Outcome<Dynamic> {
        let &Case::Array { starts, elements, .. } = self.case(array) else {
            unreachable!("only an array has elements");
        };
        let start = self.whole_in_series(array.used, starts, ordinal);
        let ordinal = self.offset(start, index);
        self.datum(array.used, elements, ordinal, at)
    }

    pub fn data_keys(&self, object: DataCase) -> Vec<Name> {
        self.fields_of(object).iter().map(|(key, _)| key.as_str().into()).collect()
    }

    pub fn data_property(
        &mut self,
        object: DataCase,
        ordinal: Value,
        name: &str,
        at: Position,
    ) -> Outcome<Dynamic> {
        let fields = self.fields_of(object);
        self.work += fields.len() / 16;
        match fields.iter().find(|(key, _)| key == name) {
            Some(&(_, shape)) => self.datum(object.used, shape, ordinal, at),
            None => Ok(Kind::Undefined.into()),
        }
    }

    pub fn data_properties(
        &mut self,
        object: DataCase,
        ordinal: Value,
        at: Position,
    ) -> Outcome<Vec<(Name, Dynamic)>> {
        let properties = self.fields_of(object).iter().map(|(key, shape)| {
            Ok((key.as_str().into(), self.datum(object.used, *shape, ordinal, at)?))
        });
        properties.collect()
    }

    fn shape(&self, used: usize, shape: usize) -> &'a Shape {
        let Use::Data(shapes) = &self.spec.uses[used].1 else { unreachable!("it is no data") };
        &shapes[shape]
    }

    fn case(&self, DataCase { used, shape, case, .. }: DataCase) -> &'a Case {
        &self.shape(used, shape).cases[case]
    }

    fn fields_of(&self, object: DataCase) -> &'a [(String, usize)] {
        let Case::Object(fields) = self.case(object) else { unreachable!("it is no object") };
        fields
    }

    fn datum(
        &mut self,
        used: usize,
        shape: usize,
        ordinal: Value,
        at: Position,
    ) -> Outcome<Dynamic> {
        let Shape { tags, cases } = self.shape(used, shape);
        let tag = self.in_series(used, *tags, ordinal);
        let mut variants = Vec::new();
        for (place, case) in cases.iter().enumerate() {
            self.count_work(at)?;
            let kind = match *case {
                Case::Undefined => Kind::Undefined,
                Case::Null => Kind::Null,
                Case::Bool(values) => {
                    let number = self.in_series(used, values, ordinal);
                    Kind::Bool(self.graph.apply(Op::Truthy, &[number]))
                }
                Case::Number { values, integers } => {
                    let value = self.in_series(used, values, ordinal);
                    Kind::Number(Number { value, integer: integers })
                }
                Case::Text(ref text) => Kind::Text(text.as_str().into()),
                Case::Used(template) => Kind::Used(template),
                Case::Array { .. } | Case::Object(_) => {
                    let is_array = matches!(case, Case::Array { .. });
                    let case = DataCase { used, shape, case: place, is_array };
                    Kind::Location(Location::Data(case), ordinal)
                }
                Case::Unsupported(ref what) => {
                    let name = &self.spec.uses[used].0;
                    return self.refuse(
                        at,
                        format!("a kernel cannot read this part of `{name}`, which has {what}"),
                    );
                }
            };
            let when = self.graph.apply_constant(Op::Eq, tag, place as f64);
            variants.push(Variant { when, kind });
        }
        Ok(Dynamic::new(variants))
    }

    fn in_series(&mut self, used: usize, series: Series, ordinal: Value) -> Value {
        match series {
            Series::Same(Constant(number)) => self.graph.number(number),
            Series::Multiples(step) => self.graph.apply_constant(Op::Imul, ordinal, step as f64),
            Series::Stored(start) => {
                let start = self.graph.number(start as f64);
                let index = self.offset(start, ordinal);
                self.peek(Source::Data { used }, Scalar::F64, index)
            }
        }
    }

    /// For a series of ordinals or lengths, which are as small as an entity's index.
    fn whole_in_series(&mut self, used: usize, series: Series, ordinal: Value) -> Value {
        let number = self.in_series(used, series, ordinal);
        match series {
            Series::Stored(_) => self.graph.apply(Op::IndexOf, &[number]),
            Series::Same(_) | Series::Multiples(_) => number,
        }
    }

    fn offset(&mut self, start: Value, index: Value) -> Value {
        if self.graph.as_constant(start) == Some(0.0) {
            return index;
        }
        self.graph.apply(Op::Add, &[start, index])
    }
}
