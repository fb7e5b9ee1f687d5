//! What a kernel needs from beyond its own row. A `used` is a place in the spec's `uses`.

/// Memory that compiled code reads in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// The words of the entities' slots.
    Slots,
    /// The doubles of a list.
    List { used: usize },
    /// A byte for each table: whether it has the component.
    Presence { used: usize },
    /// A field's column in each table.
    Columns { used: usize, field: usize },
    /// The one column of a singleton's or a sparse component's field.
    Column { used: usize, field: usize },
    /// The doubles that a search has left. The session keeps them.
    Found { site: usize },
}

/// What one place in compiled code calls for. Its arguments are doubles.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    Question(Question),
    /// Gives the number of results, which it leaves in `source`.
    Search {
        search: Search,
        source: usize,
    },
    /// Takes a position and a value, and overwrites that result of a search.
    Overwrite {
        source: usize,
    },
    Effect(Effect),
}

/// Takes a handle first, which need not be alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    /// The entity's row in a sparse component's table, or -1.
    Row { used: usize },
    /// Its target, or 0.
    Target { used: usize },
    /// Also takes a target, and gives 1 or 0.
    HasPair { used: usize },
}

/// Takes a point of three coordinates, a ray's direction, a distance, a handle to leave out, and
/// the most results that a search which ranks them is to give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Search {
    pub used: usize,
    pub kind: SearchKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SearchKind {
    Within,
    Count,
    /// Each result of this and the next is a handle and a distance.
    Nearest,
    Raycast,
}

/// A call that is recorded, and made once the kernel has run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effect {
    /// Whose method it is; None for the context's own.
    pub used: Option<usize>,
    pub method: &'static str,
    /// The handles that its arguments start with.
    pub entities: usize,
    /// Those whose scalars follow, as they would be stored.
    pub fields: Vec<Given>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Given {
    /// Among the use's records.
    pub record: usize,
    pub field: usize,
    /// Whether it may be undefined. Its scalars then come after a 1 if it is, and a 0 if not.
    pub optional: bool,
}

#[derive(Default)]
pub struct Links {
    pub sources: Vec<Source>,
    /// By site.
    pub requests: Vec<Request>,
}
