//! Reading and writing what is in accessors, the context and literals.

use super::Lowering;
use super::dynamic::{Dynamic, Kind, Literal, Number};
use super::expression::boolean;
use crate::kernel::Use;
use crate::kernel::diagnostic::{Outcome, Position};
use crate::kernel::ir::{Column, Op, Type, Value};
use crate::schema::Scalar;

/// What `ctx` has in a JavaScript body and not in a kernel.
const ONLY_IN_JAVASCRIPT: [&str; 7] =
    ["random", "isAlive", "despawn", "enable", "disable", "world", "query"];

impl Lowering<'_> {
    /// Faults the rows in which `object` is null or undefined, and gives it without them.
    pub fn require_present(&mut self, object: &Dynamic, at: Position) -> Outcome<Dynamic> {
        let object = self.refine(object);
        let Some(missing) = object.variants().iter().find(|variant| variant.kind.is_nullish())
        else {
            return Ok(object);
        };
        let missing = missing.kind.describe();
        let mut present = object.variants().to_vec();
        present.retain(|variant| !variant.kind.is_nullish());
        let message = match present.first().map(|variant| &variant.kind) {
            // A parameter that was never given. Null comes from optional components, and may be guarded
            // by something that shows only at run time.
            None if object.variant_like(&Kind::Null).is_none() => {
                return self.refuse(at, "the value used here is always undefined: check its name, and the order of the parameters");
            }
            Some(Kind::Accessor(param)) => format!(
                "the optional component {} is {missing} here: test it before using it",
                self.spec.params[*param].component
            ),
            _ => format!("the value used here is {missing}: test it before using it"),
        };
        let absent = self.is(&object, Kind::is_nullish);
        self.fault_if(absent, at, message)?;
        Ok(Dynamic::new(present))
    }

    /// Merges what `read` gives for each thing that `object` may be.
    fn read_each(
        &mut self,
        object: &Dynamic,
        at: Position,
        mut read: impl FnMut(&mut Self, &Kind) -> Outcome<Dynamic>,
    ) -> Outcome<Dynamic> {
        let mut result = Dynamic::default();
        for variant in self.require_present(object, at)?.variants() {
            let value = read(self, &variant.kind)?;
            result = self.merge(variant.when, &value, &result);
        }
        Ok(result)
    }

    pub fn read_property(
        &mut self,
        object: &Dynamic,
        name: &str,
        at: Position,
    ) -> Outcome<Dynamic> {
        self.read_each(object, at, |this, kind| match kind {
            Kind::Accessor(param) => {
                let column = this.field_named(*param, name, at)?;
                Ok(this.read_field(column))
            }
            Kind::Context => this.read_context(name, at),
            Kind::Namespace(namespace) => this.read_namespace(*namespace, name, at),
            Kind::Literal(literal) => this.read_literal(literal, name, at),
            other => this.refuse(
                at,
                format!(
                    "{} has no `{name}` in a kernel: use operators and `Math`",
                    other.describe()
                ),
            ),
        })
    }

    fn read_literal(&mut self, literal: &Literal, name: &str, at: Position) -> Outcome<Dynamic> {
        match &literal.keys {
            Some(keys) => Ok(match keys.iter().rposition(|key| &**key == name) {
                Some(index) => literal.values[index].clone(),
                None => Kind::Undefined.into(),
            }),
            None if name == "length" => Ok(self.literal(literal.values.len() as f64).into()),
            None => self.refuse(
                at,
                format!("an array has no `{name}` in a kernel: index it in a `for` loop"),
            ),
        }
    }

    pub fn read_element(
        &mut self,
        array: &Dynamic,
        index: &Dynamic,
        at: Position,
    ) -> Outcome<Dynamic> {
        self.read_each(array, at, |this, kind| {
            let elements =
                match kind {
                    Kind::Literal(literal) if literal.keys.is_none() => &literal.values,
                    other => return this.refuse(
                        at,
                        format!(
                            "{} cannot be indexed in a kernel: name what is wanted, as in `p.x`",
                            other.describe()
                        ),
                    ),
                };
            let mut result = Kind::Undefined.into();
            for (position, element) in elements.iter().enumerate().rev() {
                let position = this.literal(position as f64).into();
                let chosen = this.equals(index, &position, true, at)?;
                result = this.merge(chosen, element, &result);
            }
            Ok(result)
        })
    }

    fn read_context(&mut self, name: &str, at: Position) -> Outcome<Dynamic> {
        if let Some(index) = self.spec.uses.iter().position(|(key, _)| key == name) {
            return match &self.spec.uses[index].1 {
                Use::Number(number) => Ok(self.literal(*number).into()),
                Use::Bool(flag) => Ok(boolean(*flag)),
                Use::Function(_) => Ok(Kind::Helper(index).into()),
                Use::Unsupported(what) => self.refuse(at, format!(
                    "`{name}` is {what}, which a kernel cannot use: pass numbers, booleans and functions in `uses`, or run the system as `each` instead"
                )),
            };
        }
        let number = match name {
            "dt" => {
                let dt = self.graph.add(Op::Dt, Type::F64, &[]);
                Number::float(self.round_to_precision(dt))
            }
            "tick" => Number::integer(self.graph.add(Op::Tick, Type::F64, &[])),
            "entity" => Number::integer(self.load(Column::Entities)),
            _ if ONLY_IN_JAVASCRIPT.contains(&name) => {
                return self.refuse(
                    at,
                    format!(
                        "`{name}` is not available in a kernel: run the system as `each` instead"
                    ),
                );
            }
            _ => {
                let keys = self.spec.uses.iter().map(|(key, _)| key.as_str());
                let known = list(["dt", "tick", "entity"].into_iter().chain(keys));
                return self.refuse(
                    at,
                    format!(
                        "the context has no `{name}`: pass it in `uses`, or use one of {known}"
                    ),
                );
            }
        };
        Ok(number.into())
    }

    fn field_named(&self, param: usize, name: &str, at: Position) -> Outcome<Column> {
        let term = &self.spec.params[param];
        match term.fields.iter().position(|(field, _)| field == name) {
            Some(field) => Ok(self.column(param, field)),
            None => self.refuse(
                at,
                format!(
                    "{} has no field `{name}`: use one of {}",
                    term.component,
                    list(term.fields.iter().map(|(field, _)| field.as_str()))
                ),
            ),
        }
    }

    /// What the row's field holds by now. For a boolean that is its byte, so that a row which
    /// leaves the field alone keeps it bit for bit.
    pub fn stored(&mut self, column: Column) -> Value {
        let written = self.fields.get(&column).and_then(|&cell| self.state.get(cell).as_number());
        written.unwrap_or_else(|| self.load(column))
    }

    fn read_field(&mut self, column: Column) -> Dynamic {
        let value = self.stored(column);
        match column.scalar() {
            Scalar::Bool => Kind::Bool(self.graph.apply(Op::Truthy, &[value])).into(),
            Scalar::F32 | Scalar::F64 => Number::float(value).into(),
            _ => Number::integer(value).into(),
        }
    }

    pub fn write_property(
        &mut self,
        object: &Dynamic,
        name: &str,
        value: &Dynamic,
        at: Position,
    ) -> Outcome<()> {
        for variant in self.require_present(object, at)?.variants() {
            let Kind::Accessor(param) = variant.kind else {
                return self.refuse(at, format!(
                    "a kernel can assign only to variables and components' fields, and this is {}: keep `{name}` in a `let` variable",
                    variant.kind.describe()
                ));
            };
            let column = self.field_named(param, name, at)?;
            let component = &self.spec.params[param].component;
            let Some(&cell) = self.fields.get(&column) else {
                return self.refuse(
                    at,
                    format!(
                        "{component} is read-only here: ask for `write({component})` in the query"
                    ),
                );
            };
            let new = self.storable(
                value,
                column.scalar(),
                variant.when,
                &format!("{component}.{name}"),
                at,
            )?;
            let new = self.wrap(new, column.scalar());
            let old = self.stored(column);
            let value = Number::float(self.graph.select(variant.when, new, old));
            self.state.cells.insert(cell, value.into());
        }
        Ok(())
    }

    /// `value` as a number, if it has the field's type. Accessors throw on any other.
    fn storable(
        &mut self,
        value: &Dynamic,
        scalar: Scalar,
        when: Value,
        field: &str,
        at: Position,
    ) -> Outcome<Value> {
        let (wanted, remedy) = match scalar {
            Scalar::Bool => (Kind::Bool(Value::TRUE), "compare it, as in `x !== 0`"),
            _ => (Kind::Number(Number::float(Value::TRUE)), "convert it, as in `x ? 1 : 0`"),
        };
        let value = self.refine(value);
        let fits = value.variant_like(&wanted);
        for misfit in value.variants().iter().filter(|variant| !variant.kind.is_like(&wanted)) {
            let remedy = if misfit.kind.is_nullish() {
                "give it a value on every path, or a default with `??`"
            } else {
                remedy
            };
            let message = format!(
                "{field} holds {} and is given {}: {remedy}",
                wanted.describe(),
                misfit.kind.describe()
            );
            // Whether a variable was assigned, or an index is in range, often shows only at run time.
            if fits.is_none() || !misfit.kind.is_nullish() {
                return self.refuse(at, message);
            }
            let missing = self.graph.and(when, misfit.when);
            self.fault_if(missing, at, message)?;
        }
        let value = fits.map(|variant| variant.kind.clone().into()).unwrap_or_default();
        Ok(self.number_of(&value, at)?.value)
    }

    /// What a typed array would give back after storing `value`.
    fn wrap(&mut self, value: Value, scalar: Scalar) -> Value {
        let spare_bits = 32.0 - 8.0 * scalar.bytes() as f64;
        let graph = &mut self.graph;
        match scalar {
            Scalar::F64 | Scalar::Bool => value,
            Scalar::F32 => graph.apply(Op::Fround, &[value]),
            Scalar::I32 => graph.apply_constant(Op::BitOr, value, 0.0),
            Scalar::U32 => graph.apply_constant(Op::Ushr, value, 0.0),
            Scalar::U8 => graph.apply_constant(Op::BitAnd, value, u8::MAX.into()),
            Scalar::U16 => graph.apply_constant(Op::BitAnd, value, u16::MAX.into()),
            Scalar::I8 | Scalar::I16 => {
                let raised = graph.apply_constant(Op::Shl, value, spare_bits);
                graph.apply_constant(Op::Shr, raised, spare_bits)
            }
        }
    }
}

fn list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
