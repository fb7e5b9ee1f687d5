use std::cell::Cell;
use std::rc::Rc;

use super::Scalar;

/// One row's value is `header` bytes of its own, such as a length, and then values of `scalar`.
#[derive(Debug)]
pub struct Field {
    pub name: String,
    /// The name of its constructor on `t`.
    pub kind: String,
    /// Its whole type, as snapshots spell it. Only JavaScript looks inside.
    pub type_text: String,
    pub scalar: Scalar,
    pub header: usize,
    /// Whether the scalars are handles, with 0 for none.
    pub holds_entities: bool,
    /// The bytes of the default value: a tilemap's, of each of its cells.
    pub initial: Rc<[Cell<u8>]>,
    /// How often those fill a row.
    pub repeats: usize,
}

impl Field {
    pub fn width(&self) -> usize {
        self.initial.len() * self.repeats
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnTargetDespawn {
    Clear,
    Despawn,
    Orphan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Table,
    Sparse,
    /// Its last field is the pair's target.
    Relation {
        exclusive: bool,
        on_target_despawn: OnTargetDespawn,
    },
    Singleton,
    Event,
}

/// What only snapshots need to know of a definition.
#[derive(Clone, Copy, Debug, Default)]
pub struct Saving {
    pub version: u32,
    pub transient: bool,
    pub acyclic: bool,
    /// Its values are JavaScript objects.
    pub holds_objects: bool,
}

/// Any definition that has a name and fields.
#[derive(Debug)]
pub struct Component {
    pub name: Rc<str>,
    pub storage: Storage,
    pub saving: Saving,
    pub fields: Vec<Field>,
}

impl Component {
    pub fn target_position(&self) -> Option<usize> {
        self.fields
            .len()
            .checked_sub(1)
            .filter(|_| matches!(self.storage, Storage::Relation { .. }))
    }
}
