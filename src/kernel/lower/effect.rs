//! Calls that are recorded, with their arguments checked as they would be in JavaScript.

use super::Lowering;
use super::context::argument;
use super::dynamic::{Dynamic, Kind};
use super::member::list;
use crate::kernel::diagnostic::{Outcome, Position};
use crate::kernel::ir::Value;
use crate::kernel::links::{Given, Request};
use crate::kernel::{Effect, Record, Use};

/// An effect, and the numbers that are recorded for it.
struct Call {
    effect: Effect,
    numbers: Vec<Value>,
}

impl<'a> Lowering<'a> {
    pub fn record_effect(
        &mut self,
        used: Option<usize>,
        method: &'static str,
        arguments: &[Dynamic],
        at: Position,
    ) -> Outcome<()> {
        let entry = used.map(|used| &self.spec.uses[used]);
        let entities = match (entry.map(|(_, entry)| entry), method) {
            (Some(&Use::Accumulator { takes_entity }), _) => takes_entity.into(),
            (_, "emit" | "spawn") => 0,
            (Some(Use::Relation(_)), "remove") => arguments.len().clamp(1, 2),
            (Some(Use::Relation(_)), _) => 2,
            _ => 1,
        };
        let effect =
            Effect { used, method, entities, fields: Vec::new(), has_parent: false, length: 0 };
        let mut call = Call { effect, numbers: Vec::new() };
        let may_be_dead = matches!(method, "despawn" | "remove" | "accumulate");
        for place in 0..entities {
            let read = if may_be_dead { Self::handle } else { Self::live_handle };
            call.numbers.push(read(self, arguments, place, at)?);
        }
        let values = argument(arguments, entities);
        match entry.filter(|_| method != "remove") {
            None if matches!(method, "enable" | "disable") => {
                self.gather_descendants(&mut call, &values, at)?
            }
            None => {}
            Some((name, Use::Accumulator { .. })) if arguments.len() != entities + 1 => {
                let wanted =
                    ["only a number, since its field is a singleton's", "an entity and a number"];
                return self.refuse(at, format!("`{name}` takes {}", wanted[entities]));
            }
            Some((name, Use::Accumulator { .. })) => {
                call.numbers.push(self.strict_number(&values, name, at)?)
            }
            Some((_, Use::Template(records))) => {
                self.gather_components(&mut call, records, &values, at)?;
                self.gather_parent(&mut call, &argument(arguments, 1), at)?;
            }
            Some((_, entry)) => self.gather_fields(&mut call, entry.records(), 0, &values, at)?,
        }
        call.effect.length = call.numbers.len();
        self.tell(Request::Effect(call.effect), &call.numbers);
        self.spend_on_call();
        Ok(())
    }

    fn gather_components(
        &mut self,
        call: &mut Call,
        records: &'a [Record],
        values: &Dynamic,
        at: Position,
    ) -> Outcome<()> {
        for (name, values) in self.properties(values, at)? {
            let Some(record) = records.iter().position(|record| record.name == *name) else {
                let known = list(records.iter().map(|record| record.name.as_str()));
                return self
                    .refuse(at, format!("the template has no `{name}`: use one of {known}"));
            };
            self.gather_fields(call, records, record, &values, at)?;
        }
        Ok(())
    }

    fn gather_parent(&mut self, call: &mut Call, options: &Dynamic, at: Position) -> Outcome<()> {
        for (name, parent) in self.properties(options, at)? {
            if &*name != "parent" {
                return self.refuse(at, format!("`spawn` has no option `{name}`: use `parent`"));
            }
            let parent = self.require_in_range(&parent, at)?;
            let missing = self.is(&parent, Kind::is_nullish);
            let (mut handle, given) = (self.graph.number(0.0), self.graph.not(missing));
            self.when(given, |this| this.live_handle(&[parent], 0, at).map(|it| handle = it))?;
            call.numbers.extend([self.number_of(&Kind::Bool(missing).into(), at)?.value, handle]);
            call.effect.has_parent = true;
        }
        Ok(())
    }

    fn gather_descendants(
        &mut self,
        call: &mut Call,
        options: &Dynamic,
        at: Position,
    ) -> Outcome<()> {
        let method = call.effect.method;
        for (name, value) in self.properties(options, at)? {
            if &*name != "descendants" {
                return self
                    .refuse(at, format!("`{method}` has no option `{name}`: use `descendants`"));
            }
            let value = self.require_in_range(&value, at)?;
            if self.is(&value, |kind| !matches!(kind, Kind::Bool(_) | Kind::Undefined))
                != Value::FALSE
            {
                return self.refuse(at, "`descendants` must be true or false");
            }
            call.numbers.push(self.number_of(&value, at)?.value);
            call.effect.method = if method == "enable" { "enableTree" } else { "disableTree" };
        }
        Ok(())
    }

    fn gather_fields(
        &mut self,
        call: &mut Call,
        records: &'a [Record],
        place: usize,
        values: &Dynamic,
        at: Position,
    ) -> Outcome<()> {
        let record = &records[place];
        for (name, value) in self.properties(values, at)? {
            let (position, field) = self.field_named(record, &name, at)?;
            let value = self.require_in_range(&value, at)?;
            let missing = self.is(&value, Kind::is_undefined);
            if missing == Value::TRUE {
                continue;
            }
            let optional = missing != Value::FALSE;
            if optional {
                call.numbers.push(self.number_of(&Kind::Bool(missing).into(), at)?.value);
            }
            let (mut scalars, given) = (Vec::new(), self.graph.not(missing));
            self.when(given, |this| {
                this.encode_whole(record, field, &value, at).map(|it| scalars = it)
            })?;
            scalars.resize(field.length(), self.graph.number(0.0));
            call.numbers.extend(scalars);
            call.effect.fields.push(Given { record: place, field: position, optional });
        }
        Ok(())
    }
}
