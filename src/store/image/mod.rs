//! All that decides a world's future, by name and in canonical order: what a snapshot encodes.
//!
//! Values are borrowed, from a store or from a snapshot's bytes, wherever they can be.

mod capture;
mod check;
mod data;
mod fit;
mod install;
mod onlookers;
mod pending;

pub use capture::{NamedReader, Purpose, Surroundings};
pub use data::Data;

use super::changes::Interest;
use super::entities::{Handle, handle};
use super::memory::cast;
use super::sets::Membership;
use crate::growth::Grow;
use crate::schema::{Component, Storage};

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Clock {
    pub tick: u64,
    pub seed: i64,
    /// The calls of `world.random()` since the last tick ended.
    pub draws: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Table,
    Sparse,
    Relation,
    Singleton,
    Event,
}

impl Kind {
    pub const ALL: [Self; 5] =
        [Self::Table, Self::Sparse, Self::Relation, Self::Singleton, Self::Event];

    pub fn of(storage: Storage) -> Self {
        match storage {
            Storage::Table => Self::Table,
            Storage::Sparse => Self::Sparse,
            Storage::Relation { .. } => Self::Relation,
            Storage::Singleton => Self::Singleton,
            Storage::Event => Self::Event,
        }
    }

    pub fn name(self) -> &'static str {
        ["table", "sparse", "relation", "singleton", "event"][self as usize]
    }
}

#[derive(Clone, PartialEq)]
pub struct FieldHead {
    pub name: String,
    pub type_text: String,
    pub width: usize,
}

/// What a snapshot says of a definition, apart from its values.
#[derive(Clone, PartialEq)]
pub struct Head {
    pub name: String,
    pub kind: Kind,
    pub holds_objects: bool,
    pub version: u32,
    /// A relation's last one is the pair's target.
    pub fields: Vec<FieldHead>,
}

impl Head {
    pub fn of(component: &Component) -> Self {
        let fields = component.fields.iter().map(|field| FieldHead {
            name: field.name.clone(),
            type_text: field.type_text.clone(),
            width: field.width(),
        });
        Self {
            name: component.name.to_string(),
            kind: Kind::of(component.storage),
            holds_objects: component.saving.holds_objects,
            version: component.saving.version,
            fields: fields.collect(),
        }
    }
}

/// Some rows of one definition: a column for each of its fields. No rows need no columns.
#[derive(Default)]
pub struct Rows<'a> {
    pub count: usize,
    pub columns: Vec<Data<'a>>,
}

impl Rows<'_> {
    /// Of a relation's rows.
    pub fn targets(&self) -> impl Iterator<Item = Handle> {
        let column = self.columns.last().map_or(&[][..], |column| cast::<[u8; 8]>(column));
        column.iter().map(|bytes| f64::from_le_bytes(bytes.get()))
    }
}

/// Rows that lie in no table or set, each with its entity, or 0.
#[derive(Default)]
pub struct Loose<'a> {
    pub entities: Vec<Handle>,
    pub rows: Rows<'a>,
}

pub struct Definition<'a> {
    pub head: Head,
    /// The rows of a sparse component, a relation or a singleton.
    pub own: Rows<'a>,
    pub membership: Membership,
    /// Whether it is a singleton that holds its defaults, as one that was never met does.
    pub is_untouched: bool,
    /// One line of text for each entity that has an object, by index.
    pub objects: String,
    /// The values at the last comparison, of the rows that have been written since.
    pub compared: Loose<'a>,
    /// The indexes of the entities that will count as changed at the next one.
    pub marked: Vec<u32>,
}

pub struct Table<'a> {
    /// Each row's entity index.
    pub entities: Vec<u32>,
    /// Ascending by the definition's place in the image.
    pub parts: Vec<(usize, Rows<'a>)>,
}

/// What waits for one of a system's readers.
pub struct Reader<'a> {
    pub system: String,
    pub definition: usize,
    pub interest: Interest,
    /// Tells apart a system's readers of one definition and interest.
    pub ordinal: u32,
    /// Entity indexes, ascending. `None` before the first read, when every entity counts.
    pub inbox: Option<Vec<u32>>,
    pub backlog: Loose<'a>,
    pub dropped: u64,
    /// The last values of removed objects, as text.
    pub objects: String,
    /// Whether its system is not added, but run by another. No restore finds it waiting, then.
    pub is_guest: bool,
    /// Whether it is a guest's, and only keeps what another of its readers has parked.
    pub is_lot: bool,
}

#[derive(Default)]
pub struct Image<'a> {
    pub clock: Clock,
    /// The systems of startup phases by name, and whether each has run.
    pub startup: Vec<(String, bool)>,
    /// That of the slots which have not been used.
    pub first_generation: i32,
    /// As in the slots that have been used.
    pub generations: Vec<i32>,
    /// Oldest first.
    pub free: Vec<u32>,
    /// By name.
    pub definitions: Vec<Definition<'a>>,
    pub tables: Vec<Table<'a>>,
    pub readers: Vec<Reader<'a>>,
    /// A line for each that the world has given itself. Only JavaScript reads them.
    pub commands: String,
}

impl<'a> Image<'a> {
    /// The live entity that has this index.
    pub fn handle_at(&self, index: u32) -> Option<Handle> {
        let generation = *self.generations.get(index as usize)?;
        (generation > 0).then(|| handle(index as usize, generation))
    }

    pub fn is_alive(&self, entity: Handle) -> bool {
        self.handle_at(super::entities::index_of(entity) as u32) == Some(entity)
    }

    /// For each definition, the rows that entities carry, with those entities' indexes.
    pub fn carried(&self) -> Vec<Vec<(&[u32], &Rows<'a>)>> {
        let own = self.definitions.iter().map(|it| vec![(&it.membership.entities[..], &it.own)]);
        let mut carried: Vec<_> = own.collect();
        for table in &self.tables {
            table.parts.iter().for_each(|(at, rows)| carried[*at].add((&table.entities, rows)));
        }
        carried
    }

    /// For each definition, every list of its rows, wherever that is.
    pub fn rows_mut(&mut self) -> Vec<Vec<&mut Rows<'a>>> {
        let own = self.definitions.iter_mut().map(|it| vec![&mut it.own, &mut it.compared.rows]);
        let mut all: Vec<_> = own.collect();
        for (at, rows) in self.tables.iter_mut().flat_map(|table| &mut table.parts) {
            all[*at].add(rows);
        }
        self.readers.iter_mut().for_each(|it| all[it.definition].push(&mut it.backlog.rows));
        all
    }
}
