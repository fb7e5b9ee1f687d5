//! The context, and the methods of what `uses` puts on it.

use super::Lowering;
use super::builtin::Namespace;
use super::dynamic::{Dynamic, Kind, Location, Number, Owner};
use super::expression::boolean;
use super::member::list;
use crate::kernel::diagnostic::{Outcome, Position};
use crate::kernel::ir::{Column, Op, Type, Value};
use crate::kernel::{Constant, Subjects, Use};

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
        Use::Tilemap { .. } => &["get"],
        Use::Spatial { .. } => &["within", "count", "nearest", "raycast"],
        _ => &[],
    }
}

pub fn argument(arguments: &[Dynamic], place: usize) -> Dynamic {
    arguments.get(place).cloned().unwrap_or_else(|| Kind::Undefined.into())
}

impl Lowering<'_> {
    pub fn read_context(&mut self, name: &str, at: Position) -> Outcome<Dynamic> {
        if let Some(index) = self.spec.uses.iter().position(|(key, _)| key == name) {
            return match &self.spec.uses[index].1 {
                Use::Number(Constant(number)) => Ok(self.literal(*number).into()),
                Use::Bool(flag) => Ok(boolean(*flag)),
                Use::Function(_) => Ok(Kind::Helper(index).into()),
                Use::Math(None) => Ok(Kind::Namespace(Namespace::Math).into()),
                Use::Math(Some(function)) => self.read_namespace(Namespace::Math, function, at),
                Use::Data(_) => self.data(index, at),
                Use::Accumulator { .. } => {
                    Ok(Kind::Intrinsic(Intrinsic { used: Some(index), name: "accumulate" }).into())
                }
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
            "entity" if self.spec.subjects == Subjects::Events => {
                return self.refuse(at, "a system over events has no `entity`: put one in a `t.ref()` field of the event");
            }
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
        match (entry, name) {
            (&Use::Tilemap { width, .. }, "width") => return Ok(self.literal(width as f64).into()),
            (&Use::Tilemap { height, .. }, "height") => {
                return Ok(self.literal(height as f64).into());
            }
            _ => {}
        }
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
            (Some((used, Use::Tilemap { .. })), _) => Ok(self.tile(used, arguments, at)?.into()),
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
                self.record_effect(used, name, arguments, at)?;
                Ok(Kind::Undefined.into())
            }
        }
    }

    /// Null and undefined become numbers that are never alive.
    pub fn handle(&mut self, arguments: &[Dynamic], place: usize, at: Position) -> Outcome<Value> {
        match arguments.get(place) {
            Some(entity) => Ok(self.number_of(entity, at)?.value),
            None => self.refuse(
                at,
                "this call lacks an entity: give it one, such as the context's `entity`",
            ),
        }
    }

    pub fn live_handle(
        &mut self,
        arguments: &[Dynamic],
        place: usize,
        at: Position,
    ) -> Outcome<Value> {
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
}
