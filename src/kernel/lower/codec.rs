//! Between the scalars that a field stores and the values that they stand for.

use super::Lowering;
use super::dynamic::{Dynamic, Kind, Number, Variant};
use crate::kernel::diagnostic::{Outcome, Position};
use crate::kernel::ir::{Op, Value};
use crate::kernel::limits::MAX_LITERAL_VALUES;
use crate::kernel::{Constant, Field, Form, Meaning, Member, Record};
use crate::schema::Scalar;

/// A value as a field would store it, and the rows in which the field refuses it.
struct Encoded {
    scalar: Value,
    refused: Value,
}

fn counts_from_zero(members: &[Member]) -> bool {
    members.iter().zip(0..).all(|(member, place)| *member == Member::Number(Constant(place.into())))
}

impl Lowering<'_> {
    pub fn decode(&mut self, field: &Field, stored: Value) -> Dynamic {
        match (&field.meaning, field.scalar) {
            (Meaning::Reference, _) => self.entity_or_null(stored),
            (Meaning::Member(members), _) => self.member_at(members, stored),
            (_, Scalar::Bool) => Kind::Bool(self.graph.apply(Op::Truthy, &[stored])).into(),
            (_, Scalar::F32 | Scalar::F64) => Number::float(stored).into(),
            _ => Number::integer(stored).into(),
        }
    }

    /// A place that is out of range gives the first member.
    fn member_at(&mut self, members: &[Member], place: Value) -> Dynamic {
        self.work += members.len();
        let zero = self.graph.number(0.0);
        let known = self.graph.apply_constant(Op::Lt, place, members.len() as f64);
        let place = self.graph.select(known, place, zero);
        if counts_from_zero(members) {
            return Number::integer(place).into();
        }
        let mut variants = Vec::new();
        let mut numbers: Option<(Value, Number)> = None;
        for (member, own) in members.iter().zip(0..) {
            let when = self.graph.apply_constant(Op::Eq, place, own.into());
            match member {
                Member::Text(text) => {
                    variants.push(Variant { when, kind: Kind::Text(text.as_str().into()) })
                }
                Member::Number(Constant(number)) => {
                    let (value, integer) = (self.graph.number(*number), number.fract() == 0.0);
                    numbers =
                        Some(numbers.map_or((when, Number { value, integer }), |(any, rest)| {
                            let value = self.graph.select(when, value, rest.value);
                            (
                                self.graph.or(any, when),
                                Number { value, integer: integer && rest.integer },
                            )
                        }));
                }
            }
        }
        variants.extend(numbers.map(|(when, number)| Variant { when, kind: Kind::Number(number) }));
        Dynamic::new(variants)
    }

    /// Every scalar of a field, from the value that is assigned to it.
    pub fn encode_whole(
        &mut self,
        record: &Record,
        field: &Field,
        value: &Dynamic,
        at: Position,
    ) -> Outcome<Vec<Value>> {
        if field.form == Form::Single {
            return Ok(vec![self.encode(record, field, value, at)?]);
        }
        let (name, length) = (format!("{}.{}", record.name, field.name), field.length());
        if length > MAX_LITERAL_VALUES {
            return self.refuse(at, format!(
                "{name} has more than {MAX_LITERAL_VALUES} elements, and so cannot be given whole: assign them in a loop"
            ));
        }
        for variant in self.require_present(value, at)?.variants() {
            let message = format!("{name} holds {length} elements: give it an array of as many");
            let given = self.length(&variant.kind);
            let fits = given.map(|it| self.graph.apply_constant(Op::Eq, it, length as f64));
            let Some(fits) = fits.filter(|&fits| fits != Value::FALSE) else {
                return self.refuse(at, message);
            };
            let misfits = self.graph.not(fits);
            let misfits = self.graph.and(variant.when, misfits);
            self.fault_if(misfits, at, message)?;
        }
        let scalars = (0..length).map(|index| {
            let index = self.literal(index as f64).into();
            let element = self.read_element(value, &index, at)?;
            self.encode(record, field, &element, at)
        });
        scalars.collect()
    }

    /// One scalar. Accessors throw on a value of another type, so this refuses or faults.
    pub fn encode(
        &mut self,
        record: &Record,
        field: &Field,
        value: &Dynamic,
        at: Position,
    ) -> Outcome<Value> {
        let value = self.require_in_range(value, at)?;
        let encoded: Vec<_> =
            value.variants().iter().map(|it| self.encode_kind(field, &it.kind)).collect();
        let mut result = None;
        for (variant, own) in value.variants().iter().zip(&encoded) {
            let refused = own.as_ref().map_or(Value::TRUE, |own| own.refused);
            if refused != Value::FALSE {
                let message = misfit(record, field, &variant.kind);
                let hopeless = encoded.iter().flatten().all(|it| it.refused == Value::TRUE);
                // Whether a variable was assigned, or an index is in range, often shows only at run time.
                if hopeless || (own.is_none() && !variant.kind.is_nullish()) {
                    return self.refuse(at, message);
                }
                let refused = self.graph.and(variant.when, refused);
                self.fault_if(refused, at, message)?;
            }
            if let Some(Encoded { scalar, .. }) = *own {
                result = Some(
                    result.map_or(scalar, |rest| self.graph.select(variant.when, scalar, rest)),
                );
            }
        }
        Ok(result.unwrap_or_else(|| self.graph.number(0.0)))
    }

    /// None if the field never holds this type.
    fn encode_kind(&mut self, field: &Field, kind: &Kind) -> Option<Encoded> {
        let [zero, one] = [0.0, 1.0].map(|number| self.graph.number(number));
        let accepted = |scalar| Encoded { scalar, refused: Value::FALSE };
        Some(match (&field.meaning, kind) {
            (Meaning::Itself, Kind::Bool(flag)) if field.scalar == Scalar::Bool => {
                accepted(self.graph.select(*flag, one, zero))
            }
            (Meaning::Itself, Kind::Number(number)) if field.scalar != Scalar::Bool => {
                accepted(number.value)
            }
            (Meaning::Reference, Kind::Null) => accepted(zero),
            (Meaning::Reference, Kind::Number(number)) => {
                let is_handle = self.is_handle(number.value);
                Encoded { scalar: number.value, refused: self.graph.not(is_handle) }
            }
            (Meaning::Member(members), Kind::Text(text)) => {
                self.work += members.len();
                match members
                    .iter()
                    .position(|it| matches!(it, Member::Text(own) if **own == **text))
                {
                    Some(place) => accepted(self.graph.number(place as f64)),
                    None => Encoded { scalar: zero, refused: Value::TRUE },
                }
            }
            (Meaning::Member(members), Kind::Number(number)) => {
                let mut encoded = Encoded { scalar: zero, refused: Value::TRUE };
                for (member, place) in members.iter().zip(0..) {
                    let Member::Number(Constant(member)) = *member else { continue };
                    let same = self.graph.apply_constant(Op::Eq, number.value, member);
                    let (place, other) = (self.graph.number(place.into()), self.graph.not(same));
                    encoded.scalar = self.graph.select(same, place, encoded.scalar);
                    encoded.refused = self.graph.and(encoded.refused, other);
                }
                encoded
            }
            _ => return None,
        })
    }
}

fn misfit(record: &Record, field: &Field, given: &Kind) -> String {
    let (wanted, remedy) = match (&field.meaning, field.scalar) {
        (Meaning::Reference, _) => ("an entity or null", "give it a handle".to_owned()),
        (Meaning::Member(members), _) => {
            let shown = members.iter().map(|member| match member {
                Member::Number(Constant(number)) => number.to_string(),
                Member::Text(text) => format!("{text:?}"),
            });
            ("a member of its enum", format!("use one of {}", shown.collect::<Vec<_>>().join(", ")))
        }
        (_, Scalar::Bool) => ("a boolean", "compare it, as in `x !== 0`".to_owned()),
        _ => {
            ("a number", "convert it, as in `x ? 1 : 0`, or call it if it is a function".to_owned())
        }
    };
    let remedy = if given.is_nullish() {
        "give it a value on every path, or a default with `??`"
    } else {
        &remedy
    };
    let given = match given {
        Kind::Text(text) => format!("{text:?}"),
        Kind::Number(_) if field.meaning != Meaning::Itself => "another number".to_owned(),
        other => other.describe().to_owned(),
    };
    format!("{}.{} holds {wanted} and is given {given}: {remedy}", record.name, field.name)
}
