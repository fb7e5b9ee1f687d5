//! Everything that decides a kernel's code, and so its key in the cache.

use std::hash::{Hash, Hasher};

use super::Shape;
use crate::schema::Scalar;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KernelSpec {
    /// What `Function.prototype.toString` gave.
    pub source: String,
    /// One for each accessor argument, in order; `ctx` follows them. No component appears twice.
    pub params: Vec<Param>,
    pub uses: Vec<(String, Use)>,
    pub subjects: Subjects,
    /// The name of the relation under which its query puts parents first.
    pub hierarchy: Option<String>,
    pub precision: Precision,
    /// Tells this system's random numbers from those of the others.
    pub stream: u32,
}

/// What the rows are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subjects {
    Entities,
    /// Entities, of which only those run that have their byte in a column of its own.
    Selected,
    /// Events, which have their ordinals in the place of handles.
    Events,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    pub record: Record,
    pub writable: bool,
    pub presence: Presence,
}

/// Which rows have a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Presence {
    Always,
    /// All rows of a run, or none.
    ByRun,
    /// Those that have their byte in a column of its own. The others have room for its fields too.
    ByRow,
}

/// A definition that has fields.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Record {
    pub name: String,
    pub fields: Vec<Field>,
    /// Each method's name, and the place of its source in `uses`.
    pub methods: Vec<(String, usize)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: String,
    pub scalar: Scalar,
    pub meaning: Meaning,
    pub form: Form,
}

/// What a stored scalar stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    Itself,
    /// A handle, which reads as null unless it is alive.
    Reference,
    /// A place in this list.
    Member(Vec<Member>),
    /// What it is, such as "a string". An error only if the kernel touches it.
    Unsupported(String),
}

/// How many scalars a row holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Single,
    /// A tuple or a buffer.
    Several(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Member {
    Number(Constant),
    Text(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Use {
    Number(Constant),
    Bool(bool),
    /// A helper's source.
    Function(String),
    /// `math`, or its function of this name.
    Math(Option<String>),
    Data(Vec<Shape>),
    Accumulator {
        takes_entity: bool,
    },
    /// Its record has one field, for a cell.
    Tilemap {
        record: Record,
        width: usize,
        height: usize,
        outside: Constant,
    },
    Singleton(Record),
    Component {
        record: Record,
        sparse: bool,
    },
    Relation(Record),
    Event(Record),
    Template(Vec<Record>),
    Spatial {
        dimensions: usize,
    },
    /// What it is, such as "a resource". An error only if the kernel touches it.
    Unsupported(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    Exact,
    F32,
}

/// A number that goes by its bits: 0 and -0 compile differently, and NaN must find itself.
#[derive(Clone, Copy, Debug)]
pub struct Constant(pub f64);

impl PartialEq for Constant {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for Constant {}

impl Hash for Constant {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

impl Field {
    /// The scalars in one row.
    pub fn length(&self) -> usize {
        match self.form {
            Form::Single => 1,
            Form::Several(length) => length,
        }
    }

    /// The bytes in one row.
    pub fn width(&self) -> usize {
        self.length() * self.scalar.bytes()
    }
}

impl Use {
    /// The definitions whose fields it reads or sets.
    pub fn records(&self) -> &[Record] {
        match self {
            Self::Singleton(record)
            | Self::Component { record, .. }
            | Self::Tilemap { record, .. }
            | Self::Relation(record)
            | Self::Event(record) => std::slice::from_ref(record),
            Self::Template(records) => records,
            _ => &[],
        }
    }
}
