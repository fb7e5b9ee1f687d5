//! JavaScript values whose type may differ from row to row.

use std::rc::Rc;

use super::Lowering;
use super::builtin::{Builtin, Namespace};
use super::call::ClosureId;
use super::context::Intrinsic;
use super::data::DataCase;
use crate::kernel::ir::Value;
use crate::kernel::syntax::Name;

#[derive(Clone, Copy, PartialEq)]
pub struct Number {
    pub value: Value,
    /// Whether `precision: "f32"` leaves it exact. This is a type, not a fact about the value.
    pub integer: bool,
}

impl Number {
    pub fn float(value: Value) -> Self {
        Self { value, integer: false }
    }

    pub fn integer(value: Value) -> Self {
        Self { value, integer: true }
    }
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    /// A `let` or `const` before its declaration.
    Uninitialized,
    Undefined,
    Null,
    Bool(Value),
    Number(Number),
    /// A string, which is always known when compiling.
    Text(Name),
    /// With the number that tells which one a row holds: a handle, a count, an ordinal, or else zero.
    Location(Location, Value),
    Context,
    /// An entry of `uses` that has methods, by index.
    Used(usize),
    Intrinsic(Intrinsic),
    Namespace(Namespace),
    Builtin(Builtin),
    Closure(ClosureId),
    /// A function in `uses`, by index.
    Helper(usize),
    Literal(Rc<Literal>),
}

/// Whose fields: a parameter's, or those of a singleton or a component in `uses`.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Param(usize),
    Used(usize),
}

/// Something that lies in memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Location {
    /// An accessor.
    Record(Owner),
    /// A tuple or a buffer, by field.
    Elements(Owner, usize),
    /// An accessor's method, by its place in `uses`.
    Method(Owner, usize),
    /// What `within` gave, by site.
    Found(usize),
    /// An array or an object of plain data.
    Data(DataCase),
    /// What an index out of range gives, with the site of its fault. It can be tested, as undefined can,
    /// but any other use is that fault.
    Beyond,
}

/// An array or an object. It cannot be changed, so it needs no identity.
#[derive(PartialEq)]
pub struct Literal {
    /// None for an array.
    pub keys: Option<Vec<Name>>,
    pub values: Vec<Dynamic>,
}

/// One of the things a value may be, and the rows in which it is that.
#[derive(Clone, PartialEq)]
pub struct Variant {
    pub when: Value,
    pub kind: Kind,
}

/// For a row that is running, exactly one variant holds. With none, no row has the value.
#[derive(Clone, Default, PartialEq)]
pub struct Dynamic(Rc<[Variant]>);

impl Kind {
    pub fn is_undefined(&self) -> bool {
        matches!(self, Self::Undefined | Self::Location(Location::Beyond, _))
    }

    pub fn is_nullish(&self) -> bool {
        self.is_undefined() || *self == Self::Null
    }

    pub fn is_function(&self) -> bool {
        matches!(
            self,
            Self::Builtin(_)
                | Self::Closure(_)
                | Self::Helper(_)
                | Self::Intrinsic(_)
                | Self::Location(Location::Method(..), _)
        )
    }

    /// Whether one variant can stand for both.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bool(_), Self::Bool(_)) | (Self::Number(_), Self::Number(_)) => true,
            (Self::Literal(a), Self::Literal(b)) => {
                a.keys == b.keys && a.values.len() == b.values.len()
            }
            (Self::Location(a, _), Self::Location(b, _)) => a == b,
            _ => self == other,
        }
    }

    pub fn describe(&self) -> &'static str {
        match self {
            Self::Uninitialized | Self::Undefined | Self::Location(Location::Beyond, _) => {
                "undefined"
            }
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Number(_) => "a number",
            Self::Text(_) => "a string",
            Self::Location(Location::Record(_), _) => "a component",
            Self::Location(Location::Elements(..) | Location::Found(_), _) => "an array",
            Self::Location(Location::Data(case), _) if case.is_array => "an array",
            Self::Location(Location::Data(_), _) => "an object",
            Self::Used(_) => "an entry of `uses`",
            Self::Context => "the context",
            Self::Builtin(_)
            | Self::Closure(_)
            | Self::Helper(_)
            | Self::Intrinsic(_)
            | Self::Location(Location::Method(..), _) => "a function",
            Self::Literal(literal) if literal.keys.is_none() => "an array",
            Self::Literal(_) | Self::Namespace(_) => "an object",
        }
    }
}

impl Literal {
    pub fn with_values(&self, values: Vec<Dynamic>) -> Kind {
        Kind::Literal(Rc::new(Self { keys: self.keys.clone(), values }))
    }
}

impl Dynamic {
    pub fn new(mut variants: Vec<Variant>) -> Self {
        if let [only] = variants.as_mut_slice() {
            only.when = Value::TRUE;
        }
        Self(variants.into())
    }

    pub fn variants(&self) -> &[Variant] {
        &self.0
    }

    pub fn variant_like(&self, kind: &Kind) -> Option<&Variant> {
        self.0.iter().find(|variant| variant.kind.is_like(kind))
    }

    pub fn as_number(&self) -> Option<Value> {
        match self.variants() {
            [Variant { kind: Kind::Number(number), .. }] => Some(number.value),
            _ => None,
        }
    }

    /// Visits everything that it may be or hold.
    pub fn visit(&self, visitor: &mut impl FnMut(&Kind)) {
        for variant in self.variants() {
            visitor(&variant.kind);
            if let Kind::Literal(literal) = &variant.kind {
                literal.values.iter().for_each(|value| value.visit(visitor));
            }
        }
    }

    pub fn contains(&self, test: impl Fn(&Kind) -> bool) -> bool {
        let mut found = false;
        self.visit(&mut |kind| found |= test(kind));
        found
    }
}

impl From<Kind> for Dynamic {
    fn from(kind: Kind) -> Self {
        Self(Rc::new([Variant { when: Value::TRUE, kind }]))
    }
}

impl From<Number> for Dynamic {
    fn from(number: Number) -> Self {
        Kind::Number(number).into()
    }
}

impl Lowering<'_> {
    /// `condition ? then : otherwise`.
    pub fn merge(&mut self, condition: Value, then: &Dynamic, otherwise: &Dynamic) -> Dynamic {
        if then.0.is_empty() || condition == Value::FALSE {
            return otherwise.clone();
        }
        if otherwise.0.is_empty() || condition == Value::TRUE || then == otherwise {
            return then.clone();
        }
        self.work += then.0.len() * otherwise.0.len();
        let mut variants = Vec::new();
        for a in then.variants() {
            let (when, kind) = match otherwise.variant_like(&a.kind) {
                Some(b) => (b.when, self.merge_alike(condition, &a.kind, &b.kind)),
                None => (Value::FALSE, a.kind.clone()),
            };
            variants.push(Variant { when: self.graph.select(condition, a.when, when), kind });
        }
        for b in otherwise.variants().iter().filter(|b| then.variant_like(&b.kind).is_none()) {
            let when = self.graph.select(condition, Value::FALSE, b.when);
            variants.push(Variant { when, kind: b.kind.clone() });
        }
        variants.retain(|variant| variant.when != Value::FALSE);
        Dynamic::new(variants)
    }

    fn merge_alike(&mut self, condition: Value, then: &Kind, otherwise: &Kind) -> Kind {
        match (then, otherwise) {
            (Kind::Bool(a), Kind::Bool(b)) => Kind::Bool(self.graph.select(condition, *a, *b)),
            (Kind::Number(a), Kind::Number(b)) => Kind::Number(Number {
                value: self.graph.select(condition, a.value, b.value),
                integer: a.integer && b.integer,
            }),
            (Kind::Literal(a), Kind::Literal(b)) => {
                let pairs = a.values.iter().zip(&b.values);
                a.with_values(pairs.map(|(a, b)| self.merge(condition, a, b)).collect())
            }
            (Kind::Location(location, a), Kind::Location(_, b)) => {
                Kind::Location(*location, self.graph.select(condition, *a, *b))
            }
            _ => then.clone(),
        }
    }

    /// Drops the variants that the branches taken to get here rule out.
    pub fn refine(&mut self, value: &Dynamic) -> Dynamic {
        if !self.state.is_reachable() {
            return Dynamic::default();
        }
        if value.0.len() < 2 {
            return value.clone();
        }
        let mut variants = value.0.to_vec();
        variants.retain(|variant| {
            !self.graph.excludes(self.state.active, variant.when, &mut self.work)
        });
        Dynamic::new(variants)
    }

    /// The rows in which the value is of a kind that passes `test`.
    pub fn is(&mut self, value: &Dynamic, test: impl Fn(&Kind) -> bool) -> Value {
        let matching = value.variants().iter().filter(|variant| test(&variant.kind));
        matching.fold(Value::FALSE, |any, variant| self.graph.or(any, variant.when))
    }
}
