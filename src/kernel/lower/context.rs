//! The context, and the methods of what `uses` puts on it.

use super::Lowering;
use super::dynamic::{Dynamic, Kind, Location, Number, Owner};
use super::expression::boolean;
use super::member::list;
use crate::kernel::diagnostic::{Outcome, Position};
use crate::kernel::ir::{Column, Op, Type, Value};
use crate::kernel::links::{Given, Request};
use crate::kernel::{Constant, Effect, Use};

const FUNCTIONS: [&str; 5] = ["random", "isAlive", "despawn", "enable", "disable"];
/// What `ctx` has in a JavaScript body and not in a kernel.
const ONLY_IN_JAVASCRIPT: [&str; 2] = ["world", "query"];

/// A function of the context or, with `used`, of one of its entries.
#[derive(Clone, Copy, PartialEq)]
pub struct Intrinsic {
    used: Option<usize>,
    name: &'static str,
}

fn methods_of(entry: &Use) -> &'static [&'static str] {
    match entry {
        Use::Component { .. } => &["has", "at", "add", "remove"],
        Use::Relation(_) => &["target", "has", "add", "remove"],
        Use::Event(_) => &["emit"],
        Use::Template(_) => &["spawn"],
        Use::Spatial { .. } => &["within", "count", "nearest", "raycast"],
        _ => &[],
    }
}

pub fn argument(arguments: &[Dynamic], place: usize) -> Dynamic {
    arguments.get(place).cloned().unwrap_or_else(|| Kind::Undefined.into())
}

/// An effect, and the numbers that are recorded for it.
struct Call {
    effect: Effect,
    numbers: Vec<Value>,
}

impl Lowering<'_> {
    pub fn read_context(&mut self, name: &str, at: Position) -> Outcome<Dynamic> {
        if let Some(index) = self.spec.uses.iter().position(|(key, _)| key == name) {
            return match &self.spec.uses[index].1 {
                Use::Number(Constant(number)) => Ok(self.literal(*number).into()),
                Use::Bool(flag) => Ok(boolean(*flag)),
                Use::Function(_) => Ok(Kind::Helper(index).into()),
                Use::Singleton(_) => Ok(self.accessor_of(Owner::Used(index))),
                Use::Unsupported(what) => self.refuse(at, format!(
                    "`{name}` is {what}, which a kernel cannot use: run the system as `each` instead"
                )),
                _ => Ok(Kind::Used(index).into()),
            };
        }
        if let Some(name) = FUNCTIONS.into_iter().find(|&known| known == name) {
            return Ok(Kind::Intrinsic(Intrinsic { used: None, name }).into());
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
                let known = list(["dt", "tick", "entity"].into_iter().chain(FUNCTIONS).chain(keys));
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

    pub fn read_used(&mut self, used: usize, name: &str, at: Position) -> Outcome<Dynamic> {
        let (key, entry) = &self.spec.uses[used];
        let methods = methods_of(entry).iter().copied();
        match methods.clone().find(|&method| method == name) {
            Some(name) => Ok(Kind::Intrinsic(Intrinsic { used: Some(used), name }).into()),
            None => self.refuse(
                at,
                format!("`{key}` has no `{name}` in a kernel: use one of {}", list(methods)),
            ),
        }
    }

    pub fn call_intrinsic(
        &mut self,
        Intrinsic { used, name }: Intrinsic,
        arguments: &[Dynamic],
        at: Position,
    ) -> Outcome<Dynamic> {
        let entry = used.map(|used| (used, &self.spec.uses[used].1));
        match (entry, name) {
            (Some((used, &Use::Spatial { dimensions })), _) => {
                self.search(used, dimensions, name, arguments, at)
            }
            (_, "random") if arguments.len() > 1 => self.refuse(
                at,
                "`random` has no use for a range: scale its result, which is from 0 up to 1",
            ),
            (_, "random") => Ok(self.random().into()),
            (_, "isAlive") => {
                let entity = self.handle(arguments, 0, at)?;
                Ok(Kind::Bool(self.is_alive(entity)).into())
            }
            (Some((used, entry)), "has") => {
                let entity = self.handle(arguments, 0, at)?;
                let has = if let Use::Relation(_) = entry {
                    let target = self.handle(arguments, 1, at)?;
                    self.has_pair(used, entity, target)
                } else {
                    self.has(used, entity)
                };
                let alive = self.is_alive(entity);
                Ok(Kind::Bool(self.graph.and(alive, has)).into())
            }
            (Some((used, _)), "at") => self.at(used, arguments, at),
            (Some((used, _)), "target") => {
                let entity = self.handle(arguments, 0, at)?;
                let target = self.target(used, entity);
                let (alive, any) = (self.is_alive(entity), self.graph.apply(Op::Truthy, &[target]));
                let found = self.graph.and(alive, any);
                Ok(self.merge(found, &Number::integer(target).into(), &Kind::Null.into()))
            }
            _ => {
                let effect = Effect { used, method: name, entities: 0, fields: Vec::new() };
                let mut call = Call { effect, numbers: Vec::new() };
                self.gather(&mut call, arguments, at)?;
                self.tell(Request::Effect(call.effect), &call.numbers);
                self.spend_on_call();
                Ok(Kind::Undefined.into())
            }
        }
    }

    /// Null and undefined become numbers that are never alive.
    fn handle(&mut self, arguments: &[Dynamic], place: usize, at: Position) -> Outcome<Value> {
        match arguments.get(place) {
            Some(entity) => Ok(self.number_of(entity, at)?.value),
            None => self.refuse(
                at,
                "this call lacks an entity: give it one, such as the context's `entity`",
            ),
        }
    }

    fn live_handle(&mut self, arguments: &[Dynamic], place: usize, at: Position) -> Outcome<Value> {
        let entity = self.handle(arguments, place, at)?;
        let alive = self.is_alive(entity);
        self.fault_unless(
            alive,
            at,
            "the entity given here is not alive: test it with `isAlive`, or against null".into(),
        )?;
        Ok(entity)
    }

    fn at(&mut self, used: usize, arguments: &[Dynamic], at: Position) -> Outcome<Dynamic> {
        let name = &self.record(Owner::Used(used)).name;
        let entity = self.live_handle(arguments, 0, at)?;
        let is_written =
            self.spec.params.iter().any(|param| param.writable && param.record.name == *name);
        if is_written && !self.is_ancestor(entity) {
            let remedy = match &self.spec.hierarchy {
                Some(relation) => {
                    format!("read only the `target` of `entity` under {relation}, or")
                }
                None => "to read a parent's, put `hierarchy` in the query; otherwise".to_owned(),
            };
            return self.refuse(at, format!(
                "this kernel writes {name}, so what it read of other entities' would depend on which rows had run: {remedy} write to another component, and copy that in a second system"
            ));
        }
        let has = self.has(used, entity);
        self.fault_unless(
            has,
            at,
            format!("the entity given here has no {name}: test it with `has`"),
        )?;
        Ok(Kind::Location(Location::Record(Owner::Used(used)), entity).into())
    }

    /// Checks an effect's arguments as the call would in JavaScript.
    fn gather(&mut self, call: &mut Call, arguments: &[Dynamic], at: Position) -> Outcome<()> {
        let entry = call.effect.used.map(|used| &self.spec.uses[used].1);
        let method = call.effect.method;
        call.effect.entities = match (entry, method) {
            (_, "emit" | "spawn") => 0,
            (Some(Use::Relation(_)), "remove") => arguments.len().clamp(1, 2),
            (Some(Use::Relation(_)), _) => 2,
            _ => 1,
        };
        let may_be_dead = matches!(method, "despawn" | "remove");
        for place in 0..call.effect.entities {
            let read = if may_be_dead { Self::handle } else { Self::live_handle };
            call.numbers.push(read(self, arguments, place, at)?);
        }
        let values = argument(arguments, call.effect.entities);
        let Some(entry) = entry.filter(|_| method != "remove") else { return Ok(()) };
        let Use::Template(records) = entry else {
            return self.gather_fields(call, entry, 0, &values, at);
        };
        for (name, values) in self.properties(&values, at)? {
            let Some(record) = records.iter().position(|record| record.name == *name) else {
                let known = list(records.iter().map(|record| record.name.as_str()));
                return self
                    .refuse(at, format!("the template has no `{name}`: use one of {known}"));
            };
            self.gather_fields(call, entry, record, &values, at)?;
        }
        Ok(())
    }

    fn gather_fields(
        &mut self,
        call: &mut Call,
        entry: &Use,
        place: usize,
        values: &Dynamic,
        at: Position,
    ) -> Outcome<()> {
        let record = &entry.records()[place];
        for (name, value) in self.properties(values, at)? {
            let (position, field) = self.field_named(record, &name, at)?;
            let value = self.refine(&value);
            let missing = self.is(&value, |kind| *kind == Kind::Undefined);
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
