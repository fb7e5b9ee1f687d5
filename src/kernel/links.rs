//! What a kernel needs from beyond its own row. A `used` is a place in the spec's `uses`.

/// Memory that compiled code reads in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// The words of the entities' slots.
    Slots,
    /// The doubles of plain data.
    Data { used: usize },
    /// A byte for each table: whether it has the component.
    Presence { used: usize },
    /// A field's column in each table.
    Columns { used: usize, field: usize },
    /// The one column of a tilemap, or of a singleton's or a sparse component's field.
    Column { used: usize, field: usize },
    /// For each page of entity indexes, its number in a set's index plus one, or 0.
    Directory { used: usize },
    /// Those pages: for each index, its first row in the set's table plus one, or 0.
    Pages { used: usize },
    /// The target in each row of a relation's table.
    Targets { used: usize },
    /// A datum of a search's results, which the session keeps. See `Found`.
    Found { site: usize, datum: Datum },
    /// One that the code turned out not to need.
    Unread,
}

/// What a kernel reads of the entities that a search finds. Each is a double or a 32-bit word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Datum {
    Handle,
    /// Of a ray's hit.
    Distance,
    /// For a `within`: whether it has the component, which is in tables.
    Presence {
        used: usize,
    },
    /// A field of such a component that is a single scalar.
    Field {
        used: usize,
        field: usize,
    },
}

/// What one place in compiled code calls for. Its arguments are doubles.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// Takes two handles, which need not be alive, and gives 1 or 0.
    HasPair {
        used: usize,
    },
    /// Gives the number of results.
    Search(Search),
    /// Takes two ranks among the results of a `within`, and copies the first result to the second.
    Keep {
        site: usize,
    },
    Effect(Effect),
}

/// Takes a point of three coordinates, a distance, a handle to leave out, the most results to give, the
/// rank before which the last results stay as they are, and a ray's direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Search {
    pub site: usize,
    pub used: usize,
    pub kind: SearchKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SearchKind {
    Within,
    Count,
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
    /// Whether a parent's handle follows those, after a 1 if there is none and a 0 if there is.
    pub has_parent: bool,
    /// How many numbers that makes.
    pub length: usize,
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
