//! Everything that decides a kernel's code, and so its key in the cache.

use std::hash::{Hash, Hasher};

use crate::schema::Scalar;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KernelSpec {
    /// What `Function.prototype.toString` gave.
    pub source: String,
    /// One for each accessor argument, in order; `ctx` follows them. No component appears twice.
    pub params: Vec<Param>,
    pub uses: Vec<(String, Use)>,
    pub precision: Precision,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    pub component: String,
    pub fields: Vec<(String, Scalar)>,
    pub writable: bool,
    pub optional: bool,
}

#[derive(Clone, Debug)]
pub enum Use {
    Number(f64),
    Bool(bool),
    /// A helper's source.
    Function(String),
    /// What it is, such as "a resource". An error only if the kernel touches it.
    Unsupported(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    Exact,
    F32,
}

impl Use {
    /// Numbers go by their bits: 0 and -0 compile differently, and NaN must find itself.
    fn identity(&self) -> (u8, u64, &str) {
        match self {
            Self::Number(number) => (0, number.to_bits(), ""),
            Self::Bool(flag) => (1, u64::from(*flag), ""),
            Self::Function(source) => (2, 0, source),
            Self::Unsupported(what) => (3, 0, what),
        }
    }
}

impl PartialEq for Use {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Use {}

impl Hash for Use {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}
