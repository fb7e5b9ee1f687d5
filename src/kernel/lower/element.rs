//! What can be indexed: array literals, tuples, buffers, lists in `uses` and a search's results.

use super::Lowering;
use super::assign::Mode;
use super::dynamic::{Dynamic, Kind, Location, Number, Owner};
use super::flow::Jump;
use crate::kernel::diagnostic::{Outcome, Position};
use crate::kernel::ir::{Op, Type, Value};
use crate::kernel::syntax::ForOf;
use crate::kernel::{Source, Use};
use crate::schema::Scalar;

impl Lowering<'_> {
    /// None if it has no elements.
    pub fn length(&mut self, kind: &Kind) -> Option<Value> {
        let length = match *kind {
            Kind::Literal(ref literal) if literal.keys.is_none() => literal.values.len(),
            Kind::Location(Location::Elements(owner, field), _) => {
                self.record(owner).fields[field].length()
            }
            Kind::Location(Location::Found(_), count) => return Some(count),
            Kind::Used(used) => match self.spec.uses[used].1 {
                Use::List { length, .. } => length,
                _ => return None,
            },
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
            _ => {
                let index = this.checked_index(kind, index, at)?;
                this.element(kind, index, at)
            }
        })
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
            let index = this.checked_index(kind, index, at)?;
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

    /// Faults the rows in which `index` names no element.
    fn checked_index(&mut self, kind: &Kind, index: &Dynamic, at: Position) -> Outcome<Value> {
        let length = self.require_length(kind, at)?;
        let index = self.refine(index);
        let no_number = self.is(&index, |kind| !matches!(kind, Kind::Number(_)));
        let index = self.number_of(&index, at)?.value;
        let graph = &mut self.graph;
        let word = graph.apply_constant(Op::Ushr, index, 0.0);
        let (whole, below) =
            (graph.apply(Op::Eq, &[word, index]), graph.apply(Op::Lt, &[word, length]));
        let inside = graph.and(whole, below);
        let outside = graph.not(inside);
        let outside = graph.or(no_number, outside);
        let message = match graph.as_constant(length) {
            Some(length) => {
                format!("this index is out of range: keep it a whole number below {length}")
            }
            None => "this index is out of range: keep it a whole number below `length`".to_owned(),
        };
        self.fault_if(outside, at, message)?;
        Ok(word)
    }

    /// `index` is in range for the rows that are running.
    fn element(&mut self, kind: &Kind, index: Value, at: Position) -> Outcome<Dynamic> {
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
            Kind::Location(Location::Found(source), count) => {
                self.found_entity(source, index, count).into()
            }
            Kind::Used(used) => {
                let integer = matches!(self.spec.uses[used].1, Use::List { integers: true, .. });
                Number { value: self.peek(Source::List { used }, Scalar::F64, index), integer }
                    .into()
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
                    let element = this.element(kind, index, at)?;
                    this.destructure(&source.pattern, element, mode)?;
                    this.enclose(Jump::continues(&source.labels), |this| this.block(&source.body))
                })
            })?;
            Ok(Dynamic::default())
        })
        .map(drop)
    }
}
