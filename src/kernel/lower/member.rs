//! Properties, of whatever has them.

use super::Lowering;
use super::dynamic::{Dynamic, Kind, Literal, Location, Number, Owner};
use crate::kernel::diagnostic::{Outcome, Position};
use crate::kernel::syntax::Name;

impl Lowering<'_> {
    /// Faults the rows in which `object` is null or undefined, and gives it without them.
    pub fn require_present(&mut self, object: &Dynamic, at: Position) -> Outcome<Dynamic> {
        let object = self.require_in_range(object, at)?;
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
            Some(Kind::Location(Location::Record(owner @ Owner::Param(_)), _)) => format!(
                "the optional component {} is {missing} here: test it before using it",
                self.record(*owner).name
            ),
            _ => format!("the value used here is {missing}: test it before using it"),
        };
        let absent = self.is(&object, Kind::is_nullish);
        self.fault_if(absent, at, message)?;
        Ok(Dynamic::new(present))
    }

    pub fn read_property(
        &mut self,
        object: &Dynamic,
        name: &str,
        at: Position,
    ) -> Outcome<Dynamic> {
        let mut result = Dynamic::default();
        for variant in self.require_present(object, at)?.variants() {
            let value = self.property_of(&variant.kind, name, at)?;
            result = self.merge(variant.when, &value, &result);
        }
        Ok(result)
    }

    pub fn property_of(&mut self, kind: &Kind, name: &str, at: Position) -> Outcome<Dynamic> {
        match (kind, self.length(kind)) {
            (_, Some(length)) if name == "length" => Ok(Number::integer(length).into()),
            (_, Some(_)) => self.refuse(
                at,
                format!("an array has no `{name}` in a kernel, where it has no methods and cannot change: go through it in a `for` loop"),
            ),
            (&Kind::Location(Location::Record(owner), handle), _) => {
                self.read_member(owner, handle, name, at)
            }
            (&Kind::Location(Location::Data(case), ordinal), _) => {
                self.data_property(case, ordinal, name, at)
            }
            (Kind::Context, _) => self.read_context(name, at),
            (Kind::Used(used), _) => self.read_used(*used, name, at),
            (Kind::Namespace(namespace), _) => self.read_namespace(*namespace, name, at),
            (Kind::Literal(literal), _) => {
                let found = literal.properties().filter(|(key, _)| &***key == name).last();
                Ok(found.map_or_else(|| Kind::Undefined.into(), |(_, value)| value.clone()))
            }
            (other, _) => self.refuse(
                at,
                format!(
                    "{} has no `{name}` in a kernel: use operators and `Math`",
                    other.describe()
                ),
            ),
        }
    }

    /// Those of an object that is given as values or options. Undefined has none.
    pub fn properties(&mut self, object: &Dynamic, at: Position) -> Outcome<Vec<(Name, Dynamic)>> {
        let object = self.require_in_range(object, at)?;
        let kinds: Vec<&Kind> = object.variants().iter().map(|variant| &variant.kind).collect();
        match kinds[..] {
            [] | [Kind::Undefined] => Ok(Vec::new()),
            [&Kind::Location(Location::Data(case), ordinal)] if !case.is_array => {
                self.data_properties(case, ordinal, at)
            }
            [Kind::Literal(literal)] if literal.keys.is_some() => {
                let all: Vec<_> = literal.properties().collect();
                let last = all.iter().enumerate().filter(|&(place, (key, _))| all[place + 1..].iter().all(|later| later.0 != *key));
                Ok(last.map(|(_, &(key, value))| (key.clone(), value.clone())).collect())
            }
            _ => self.refuse(at, "this call needs an object literal with the same keys on every path, as in `{ x: p.x }`"),
        }
    }
}

impl Literal {
    pub fn properties(&self) -> impl Iterator<Item = (&Name, &Dynamic)> {
        self.keys.iter().flatten().zip(&self.values)
    }
}

pub fn list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
