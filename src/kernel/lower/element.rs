//! What can be indexed: array literals, tuples, buffers, plain data in `uses` and a search's results.

use super::Lowering;
use super::assign::Mode;
use super::dynamic::{Dynamic, Kind, Location, Number, Owner};
use super::flow::Jump;
use super::search::Rank;
use crate::kernel::diagnostic::{Outcome, Position};
use crate::kernel::ir::{Op, Type, Value};
use crate::kernel::syntax::{ForOf, Name};

/// As JavaScript's `String` gives it.
fn spelling_of(number: f64) -> String {
    match number.abs() {
        0.0 => "0".into(),
        f64::INFINITY => number.to_string().replace("inf", "Infinity"),
        ..1e-6 => format!("{number:e}"),
        1e21.. => format!("{number:e}").replace('e', "e+"),
        _ => number.to_string(),
    }
}

impl Lowering<'_> {
    /// None if it has no elements.
    pub fn length(&mut self, kind: &Kind) -> Option<Value> {
        let length = match *kind {
            Kind::Literal(ref literal) if literal.keys.is_none() => literal.values.len(),
            Kind::Location(Location::Elements(owner, field), _) => {
                self.record(owner).fields[field].length()
            }
            Kind::Location(Location::Found(_), count) => return Some(count),
            Kind::Location(Location::Data(case), ordinal) => {
                return self.data_length(case, ordinal);
            }
            _ => return None,
        };
        Some(self.graph.number(length as f64))
    }

    fn require_length(&mut self, kind: &Kind, at: Position) -> Outcome<Value> {
        self.length(kind).ok_or_else(|| {
            let what = kind.describe();
            self.diagnostic(
                at,
                format!("{what} cannot be indexed in a kernel: name what is wanted, as in `p.x`"),
            )
        })
    }

    pub fn read_element(
        &mut self,
        array: &Dynamic,
        index: &Dynamic,
        at: Position,
    ) -> Outcome<Dynamic> {
        let array = self.require_present(array, at)?;
        self.dispatch(array.variants(), &|this, kind| match kind {
            Kind::Literal(literal) if literal.keys.is_none() => {
                this.choose(&literal.values, index, Kind::Undefined.into(), at)
            }
            Kind::Literal(literal) => {
                let keys: Vec<_> = literal.properties().map(|(key, _)| key.clone()).collect();
                this.look_up(kind, &keys, index, at)
            }
            &Kind::Location(Location::Data(case), _) if !case.is_array => {
                this.look_up(kind, &this.data_keys(case), index, at)
            }
            _ => {
                let (word, inside, message) = this.try_index(kind, index, at)?;
                let site = this.fault_site(at, message).value;
                let element = this.element(kind, Rank { index: word, is_shared: false }, at)?;
                Ok(this.merge(inside, &element, &Kind::Location(Location::Beyond, site).into()))
            }
        })
    }

    /// An object's property, by any value that JavaScript spells as its key.
    fn look_up(
        &mut self,
        object: &Kind,
        keys: &[Name],
        index: &Dynamic,
        at: Position,
    ) -> Outcome<Dynamic> {
        let mut result = Dynamic::default();
        for variant in self.require_in_range(index, at)?.variants() {
            let mut found = Kind::Undefined.into();
            if let Kind::Text(key) = &variant.kind {
                found = self.property_of(object, key, at)?;
            }
            for key in keys {
                let Some(chosen) = self.is_spelt(&variant.kind, key) else { continue };
                self.count_work(at)?;
                let value = self.property_of(object, key, at)?;
                found = self.merge(chosen, &value, &found);
            }
            result = self.merge(variant.when, &found, &result);
        }
        Ok(result)
    }

    /// The rows in which a value that is no string is spelt as `key`. None if it never is.
    fn is_spelt(&mut self, kind: &Kind, key: &str) -> Option<Value> {
        match (kind, key) {
            (Kind::Number(number), "NaN") => {
                let is_number = self.graph.apply(Op::Eq, &[number.value, number.value]);
                Some(self.graph.not(is_number))
            }
            (Kind::Number(number), _) => {
                let spelt = key.parse().ok().filter(|&it| spelling_of(it) == key)?;
                Some(self.graph.apply_constant(Op::Eq, number.value, spelt))
            }
            (&Kind::Bool(flag), "true") => Some(flag),
            (&Kind::Bool(flag), "false") => Some(self.graph.not(flag)),
            (Kind::Null, "null") | (Kind::Undefined, "undefined") => Some(Value::TRUE),
            _ => None,
        }
    }

    /// Faults the rows in which `value` came of an index out of range, and gives it without them.
    pub fn require_in_range(&mut self, value: &Dynamic, at: Position) -> Outcome<Dynamic> {
        let mut variants = self.refine(value).variants().to_vec();
        for variant in &variants {
            if let Kind::Location(Location::Beyond, site) = variant.kind {
                self.jump_if(variant.when, &Jump::Fault, Number::integer(site).into(), at)?;
            }
        }
        variants.retain(|variant| !matches!(variant.kind, Kind::Location(Location::Beyond, _)));
        Ok(Dynamic::new(variants))
    }

    pub fn write_element(
        &mut self,
        array: &Dynamic,
        index: &Dynamic,
        value: &Dynamic,
        at: Position,
    ) -> Outcome<()> {
        let array = self.require_present(array, at)?;
        self.dispatch(array.variants(), &|this, kind| {
            let Kind::Location(Location::Elements(owner, field), _) = *kind else {
                return this.refuse(at, "a kernel can assign by index only to a tuple or a buffer: name the field, or keep the values in `let` variables");
            };
            let (column, record) = (this.column(this.writable(owner, at)?, field), this.record(owner));
            let (index, inside, message) = this.try_index(kind, index, at)?;
            this.fault_unless(inside, at, message)?;
            let scalar = this.encode(record, &record.fields[field], value, at)?;
            this.effect(Op::SetElement(column, this.graph.len()), &[index, scalar]);
            Ok(Dynamic::default())
        })
        .map(drop)
    }

    fn choose(
        &mut self,
        values: &[Dynamic],
        index: &Dynamic,
        otherwise: Dynamic,
        at: Position,
    ) -> Outcome<Dynamic> {
        let mut result = otherwise;
        for (position, element) in values.iter().enumerate().rev() {
            let position = self.literal(position as f64).into();
            let chosen = self.equals(index, &position, true, at)?;
            result = self.merge(chosen, element, &result);
        }
        Ok(result)
    }

    /// The index as a word, the rows in which it names an element, and what to tell the others.
    fn try_index(
        &mut self,
        kind: &Kind,
        index: &Dynamic,
        at: Position,
    ) -> Outcome<(Value, Value, String)> {
        let length = self.require_length(kind, at)?;
        let index = self.require_in_range(index, at)?;
        let is_number = self.is(&index, |kind| matches!(kind, Kind::Number(_)));
        let index = self.number_of(&index, at)?.value;
        let graph = &mut self.graph;
        let word = graph.apply_constant(Op::Ushr, index, 0.0);
        let (whole, below) =
            (graph.apply(Op::Eq, &[word, index]), graph.apply(Op::Lt, &[word, length]));
        let inside = graph.and(whole, below);
        let end = graph.as_constant(length).map_or("`length`".to_owned(), |it| it.to_string());
        let message = format!(
            "this index is out of range: keep it a whole number below {end}, or give a fallback with `??`"
        );
        Ok((word, graph.and(is_number, inside), message))
    }

    /// An index out of range gives any value.
    fn element(&mut self, kind: &Kind, rank: Rank, at: Position) -> Outcome<Dynamic> {
        let index = rank.index;
        Ok(match *kind {
            Kind::Literal(ref literal) => self.choose(
                &literal.values,
                &Number::integer(index).into(),
                Dynamic::default(),
                at,
            )?,
            Kind::Location(Location::Elements(owner, field), handle) => {
                let stored = match owner {
                    Owner::Param(param) => self.own_element(param, field, index),
                    Owner::Used(used) => self.peek_field(used, field, handle, Some(index)),
                };
                self.decode(&self.record(owner).fields[field], stored)
            }
            Kind::Location(Location::Found(site), count) => {
                self.found_entity(site, rank, count).into()
            }
            Kind::Location(Location::Data(case), ordinal) => {
                self.data_element(case, ordinal, index, at)?
            }
            _ => unreachable!("only what has a length has elements"),
        })
    }

    /// Elements stay in memory, so a read of those that can be written keeps its place among the writes.
    fn own_element(&mut self, param: usize, field: usize, index: Value) -> Value {
        let column = self.column(param, field);
        if self.spec.params[param].writable {
            return self.effect(Op::Element(column, self.graph.len()), &[index]);
        }
        self.graph.add(Op::Element(column, 0), Type::F64, &[Value::TRUE, index])
    }

    pub fn for_of(&mut self, source: &ForOf, at: Position) -> Outcome<()> {
        let list = self.expression(&source.list)?;
        let list = self.require_present(&list, source.list.at)?;
        let mode = if source.declarations.is_empty() { Mode::Assign } else { Mode::Initialize };
        self.dispatch(list.variants(), &|this, kind| {
            let length = this.require_length(kind, source.list.at)?;
            this.count_to(length, at, &|this, index| {
                this.in_scope(this.scope, |this| {
                    this.hoist(&source.declarations);
                    let element = this.element(kind, Rank { index, is_shared: true }, at)?;
                    this.destructure(&source.pattern, element, mode)?;
                    this.enclose(Jump::continues(&source.labels), |this| this.block(&source.body))
                })
            })?;
            Ok(Dynamic::default())
        })
        .map(drop)
    }
}
