//! Fields, of the row's own components and of what is in `uses`.

use super::Lowering;
use super::dynamic::{Dynamic, Kind, Location, Number, Owner};
use super::member::list;
use crate::kernel::diagnostic::{Outcome, Position};
use crate::kernel::ir::{Column, Op, Value};
use crate::kernel::{Field, Form, Meaning, Record};
use crate::schema::Scalar;

impl<'a> Lowering<'a> {
    pub fn record(&self, owner: Owner) -> &'a Record {
        match owner {
            Owner::Param(param) => &self.spec.params[param].record,
            Owner::Used(used) => &self.spec.uses[used].1.records()[0],
        }
    }

    pub fn field_named(
        &self,
        record: &'a Record,
        name: &str,
        at: Position,
    ) -> Outcome<(usize, &'a Field)> {
        let owner = &record.name;
        let Some(place) = record.fields.iter().position(|field| field.name == name) else {
            let known = list(record.fields.iter().map(|field| field.name.as_str()));
            let remedy =
                if known.is_empty() { "it has none".into() } else { format!("use one of {known}") };
            let hint = match name {
                "dt" | "tick" | "entity" => {
                    " (the context comes after one parameter for each term with data)"
                }
                _ => "",
            };
            return self.refuse(at, format!("{owner} has no field `{name}`: {remedy}{hint}"));
        };
        match &record.fields[place].meaning {
            Meaning::Unsupported(what) => self.refuse(at, format!(
                "{owner}.{name} is {what}, which a kernel cannot use: run the system as `each` instead"
            )),
            _ => Ok((place, &record.fields[place])),
        }
    }

    /// A field or a method. `handle` is the entity, if the owner is a component in `uses`.
    pub fn read_member(
        &mut self,
        owner: Owner,
        handle: Value,
        name: &str,
        at: Position,
    ) -> Outcome<Dynamic> {
        let record = self.record(owner);
        if let Some(&(_, helper)) = record.methods.iter().find(|(method, _)| method == name) {
            return Ok(Kind::Location(Location::Method(owner, helper), handle).into());
        }
        let (place, field) = self.field_named(record, name, at)?;
        let stored = match owner {
            _ if field.form != Form::Single => {
                return Ok(Kind::Location(Location::Elements(owner, place), handle).into());
            }
            Owner::Param(param) => self.stored(self.column(param, place)),
            Owner::Used(used) => self.peek_field(used, place, handle, None),
        };
        Ok(self.decode(field, stored))
    }

    /// What the row's field holds by now. For a boolean that is its byte, so that a row which
    /// leaves the field alone keeps it bit for bit.
    pub fn stored(&mut self, column: Column) -> Value {
        let written = self.fields.get(&column).and_then(|&cell| self.state.get(cell).as_number());
        written.unwrap_or_else(|| self.load(column))
    }

    /// The parameter, if it may be written to.
    pub fn writable(&self, owner: Owner, at: Position) -> Outcome<usize> {
        let name = &self.record(owner).name;
        match owner {
            Owner::Param(param) if self.spec.params[param].writable => Ok(param),
            Owner::Param(_) => self.refuse(at, format!("{name} is read-only here: ask for `write({name})` in the query")),
            Owner::Used(_) => self.refuse(at, format!(
                "a kernel can only read {name} through `uses`: change it with `accumulate`, emit an event, or run the system as `each` instead"
            )),
        }
    }

    pub fn write_property(
        &mut self,
        object: &Dynamic,
        name: &str,
        value: &Dynamic,
        at: Position,
    ) -> Outcome<()> {
        let object = self.require_present(object, at)?;
        self.dispatch(object.variants(), &|this, kind| {
            match *kind {
                Kind::Location(Location::Record(owner), _) => this.write_field(owner, name, value, at)?,
                _ => this.refuse(at, format!(
                    "a kernel can assign only to variables and components' fields, and this is {}: keep `{name}` in a `let` variable",
                    kind.describe()
                ))?,
            }
            Ok(Dynamic::default())
        })
        .map(drop)
    }

    fn write_field(
        &mut self,
        owner: Owner,
        name: &str,
        value: &Dynamic,
        at: Position,
    ) -> Outcome<()> {
        let record = self.record(owner);
        let (place, field) = self.field_named(record, name, at)?;
        let column = self.column(self.writable(owner, at)?, place);
        let scalars = self.encode_whole(record, field, value, at)?;
        if field.form == Form::Single {
            let stored = Number::float(self.wrap(scalars[0], field.scalar));
            self.state.cells.insert(self.fields[&column], stored.into());
            return Ok(());
        }
        for (index, scalar) in scalars.into_iter().enumerate() {
            let index = self.graph.number(index as f64);
            self.effect(Op::SetElement(column, self.graph.len()), &[index, scalar]);
        }
        Ok(())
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
