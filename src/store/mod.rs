//! A world's data: entities, tables, and the journal through which they change.

pub mod accumulate;
mod apply;
mod buffered;
mod bulk;
mod by_handle;
mod capacity;
pub mod changes;
pub mod column;
pub mod entities;
pub mod followers;
pub mod header;
pub mod image;
pub mod index_set;
mod invariants;
mod journal;
pub mod memory;
mod mover;
pub mod record;
mod references;
pub mod sets;
mod table;
mod tables;
#[cfg(test)]
mod tests;
mod trail;
mod transition;
mod transitions;

use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use buffered::Buffered;
use by_handle::Located;
use changes::Changes;
use entities::{Entities, Handle, MAX_SLOTS};
use followers::Followers;
use header::{Header, Word};
use index_set::IndexSet;
use memory::{Block, MAX_BLOCK_BYTES};
use mover::MAX_RUN;
use record::{HEAD_WORDS, Op, Words};
use sets::Sets;
use table::{FIRST_CAPACITY, column_bytes};
pub use table::{Table, TableId};
pub use tables::Tables;
use tables::{Budget, Needs};
use trail::Trail;
use transition::{Sources, Transition};
use transitions::Transitions;

use crate::error::Result;
use crate::growth::admit;
use crate::schema::{Component, ComponentId, Field, Registry, Storage};

const FIRST_SLOTS: usize = 16;

#[derive(Clone, Copy)]
pub struct Limits {
    pub entities: usize,
    pub bytes: usize,
    /// The removals or events that one reader may have waiting.
    pub retention: usize,
}

pub struct Store {
    id: u64,
    header: Header,
    registry: Registry,
    entities: Entities,
    tables: Tables,
    sets: Sets,
    changes: Changes,
    trail: Trail,
    followers: Followers,
    transitions: Transitions,
    journal: Rc<Block>,
    budget: Budget,
    /// The rows of a change that observers are being told of, which can no longer be refused.
    promised: Needs,
    max_entities: usize,
    /// The first block of a table that has every component: the most that one record can add.
    largest_new_table: usize,
    /// The revision of the tables and the number of slots that the header tells of.
    published: (u64, usize),
    run_rows: Box<[u32; MAX_RUN]>,
    located: Located,
    buffered: Buffered,
    run_members: IndexSet,
}

impl Store {
    pub fn new(limits: Limits) -> Result<Self> {
        static MADE: AtomicU64 = AtomicU64::new(0);
        Ok(Self {
            id: MADE.fetch_add(1, Ordering::Relaxed),
            header: Header::new()?,
            registry: Registry::default(),
            entities: Entities::default(),
            tables: Tables::default(),
            sets: Sets::default(),
            changes: Changes::new(limits.retention),
            trail: Trail::default(),
            followers: Followers::default(),
            transitions: Transitions::default(),
            journal: Rc::default(),
            budget: Budget { used: 0, transient: 0, limit: limits.bytes, exempt: 0 },
            promised: Needs::default(),
            max_entities: limits.entities.min(MAX_SLOTS),
            largest_new_table: column_bytes(size_of::<Handle>(), FIRST_CAPACITY),
            published: (0, 0),
            located: Located::default(),
            buffered: Buffered::default(),
            run_members: IndexSet::default(),
            run_rows: Box::new([0; MAX_RUN]),
        })
    }

    /// Unique in the process.
    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    pub fn entities(&self) -> &Entities {
        &self.entities
    }

    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    pub fn sets(&self) -> &Sets {
        &self.sets
    }

    pub fn changes(&self) -> &Changes {
        &self.changes
    }

    pub fn changes_mut(&mut self) -> &mut Changes {
        &mut self.changes
    }

    pub fn trail(&self) -> &Trail {
        &self.trail
    }

    pub fn trail_mut(&mut self) -> &mut Trail {
        &mut self.trail
    }

    pub fn journal(&self) -> &Block {
        &self.journal
    }

    pub fn bytes(&self) -> usize {
        self.budget.used + self.budget.transient - self.budget.exempt
    }

    pub fn take_replaced_tables(&mut self) -> Vec<TableId> {
        self.tables.take_replaced()
    }

    pub fn register(&mut self, id: ComponentId, component: Component) -> Result<()> {
        let columns = component.fields.iter().map(|it| column_bytes(it.width(), FIRST_CAPACITY));
        let (mut bytes, storage) = (columns.sum(), component.storage);
        if storage == Storage::Singleton {
            // Its one row is allocated now, and a tilemap's is large.
            admit(component.fields.iter().map(Field::width).sum())?;
            bytes = 0;
        }
        self.registry.insert(id, component)?;
        self.largest_new_table += bytes;
        if !matches!(storage, Storage::Table | Storage::Event) {
            let table = self.tables.find_or_make(&[id], &self.registry)?;
            if storage == Storage::Singleton {
                self.tables.grow_exempt(table, &mut self.budget)?;
                let fields = &self.registry.component(id)?.fields;
                self.tables.all()[table.index()].write_defaults(fields, 0);
                self.tables.set_count(table, 1);
            } else {
                self.sets.add(id, table, storage, &self.tables);
                self.largest_new_table += column_bytes(size_of::<Handle>(), FIRST_CAPACITY);
                self.transitions = Transitions::default();
            }
        }
        self.publish();
        self.publish_eager();
        Ok(())
    }

    fn used_slots(&self) -> usize {
        self.header.get(Word::Slots).min(self.entities.capacity())
    }

    #[inline]
    fn transition(&mut self, op: Op, from: TableId, items: &Words) -> Result<Rc<Transition>> {
        let Self { tables, registry, sets, changes, .. } = self;
        self.transitions.find(op, from, items, Sources { tables, registry, sets, changes })
    }

    /// Runs `prepare`; if that is refused, no table that it made is left behind.
    #[inline]
    fn or_unmake_tables<T>(&mut self, prepare: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let before = self.tables.all().len();
        prepare(self).inspect_err(|_| {
            if self.tables.all().len() > before {
                self.tables.unmake_from(before);
                self.transitions = Transitions::default();
            }
            self.publish();
        })
    }

    /// Tells JavaScript if it has to fetch any view again.
    #[inline]
    fn publish(&mut self) {
        let now = (self.tables.revision(), self.entities.capacity());
        if self.published != now {
            self.published = now;
            self.header.set(Word::Layout, self.header.get(Word::Layout) + 1);
            self.header.set(Word::SlotCapacity, self.entities.capacity());
            self.header.set(Word::TableCapacity, self.tables.counts().len() / size_of::<u32>());
            self.header.set(Word::Tables, self.tables.all().len());
            self.publish_eager();
        }
    }

    /// A limit is in reach if a full journal might pass it: by doubling every table, and by making
    /// a new one for each record.
    fn publish_eager(&self) {
        let records = self.journal.len() / size_of::<u32>() / HEAD_WORDS;
        let used = self.budget.used.max(self.budget.transient + self.budget.exempt);
        let worst =
            records.saturating_mul(self.largest_new_table).saturating_add(used).saturating_mul(2);
        let in_reach = worst > self.budget.limit.min(MAX_BLOCK_BYTES);
        self.header.set(Word::Eager, in_reach.into());
    }
}
