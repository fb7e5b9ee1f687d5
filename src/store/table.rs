//! The rows of all entities that have one set of components, in one block.
//!
//! ```text
//! | handles: f64 × capacity | first field × capacity | second field × capacity | … |
//! ```

use std::cell::Cell;
use std::cmp::Ordering;
use std::rc::Rc;

use super::column::Column;
use super::entities::Handle;
use super::memory::{Block, CACHE_LINE, cast, copy};
use crate::error::Result;
use crate::schema::{ComponentId, FieldId, Registry};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableId(pub u32);

impl TableId {
    /// Where an entity is before its spawn is applied and after its despawn.
    pub const NOWHERE: Self = Self(u32::MAX);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub const FIRST_CAPACITY: usize = 4;
const PAGE: usize = 4096;
/// Keeps a row's values from all competing for one cache set.
const STAGGER: usize = 9 * CACHE_LINE;

/// The room that a column takes, padding included.
pub fn column_bytes(width: usize, capacity: usize) -> usize {
    match width * capacity {
        bytes if bytes < CACHE_LINE => bytes.next_multiple_of(16),
        bytes if bytes < 4 * PAGE => bytes.next_multiple_of(CACHE_LINE),
        bytes => bytes.next_multiple_of(CACHE_LINE) + STAGGER,
    }
}

#[derive(Clone, Copy)]
pub struct ColumnLayout {
    pub field: FieldId,
    pub width: usize,
    pub offset: usize,
}

pub struct Table {
    /// Ascending, and so are the columns' fields.
    components: Box<[ComponentId]>,
    /// The components' names, sorted: the same in every world and process.
    names: Box<[Rc<str>]>,
    columns: Box<[ColumnLayout]>,
    block: Block,
    capacity: usize,
    count: Cell<usize>,
}

impl Table {
    pub fn new(components: Box<[ComponentId]>, registry: &Registry) -> Result<Self> {
        let (mut names, mut columns) = (Vec::new(), Vec::new());
        for &id in &components {
            let component = registry.component(id)?;
            names.push(component.name.clone());
            columns.extend(component.fields.iter().enumerate().map(|(position, field)| {
                ColumnLayout { field: id.field(position), width: field.width(), offset: 0 }
            }));
        }
        names.sort_unstable();
        Ok(Self {
            components,
            names: names.into(),
            columns: columns.into(),
            block: Block::default(),
            capacity: 0,
            count: Cell::new(0),
        })
    }

    pub fn components(&self) -> &[ComponentId] {
        &self.components
    }

    pub fn names(&self) -> &[Rc<str>] {
        &self.names
    }

    pub fn has(&self, component: ComponentId) -> bool {
        self.components.binary_search(&component).is_ok()
    }

    /// The order of walks, which must not depend on when tables were made.
    pub fn canonical_order(&self, other: &Self) -> Ordering {
        self.names.cmp(&other.names)
    }

    pub fn block(&self) -> &Block {
        &self.block
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn count(&self) -> usize {
        self.count.get()
    }

    pub(super) fn set_count(&self, count: usize) {
        assert!(count <= self.capacity);
        self.count.set(count);
    }

    pub fn layout(&self) -> &[ColumnLayout] {
        &self.columns
    }

    pub fn position_of(&self, field: FieldId) -> Option<usize> {
        self.columns.binary_search_by_key(&field, |column| column.field).ok()
    }

    /// The handle column, up to the capacity.
    #[inline]
    pub fn handles(&self) -> &[Cell<Handle>] {
        &cast(self.block.bytes())[..self.capacity]
    }

    /// A field's column, up to the capacity.
    #[inline]
    pub fn column(&self, position: usize) -> Column<'_> {
        let ColumnLayout { width, offset, .. } = self.columns[position];
        Column { bytes: &self.block.bytes()[offset..][..width * self.capacity], width }
    }

    pub fn bytes_for(&self, capacity: usize) -> usize {
        let fields = self.columns.iter().map(|column| column_bytes(column.width, capacity));
        column_bytes(size_of::<Handle>(), capacity) + fields.sum::<usize>()
    }

    /// Moves the rows to `block`, which has `bytes_for(capacity)` bytes.
    pub(super) fn move_to(&mut self, block: Block, capacity: usize) {
        let count = self.count();
        assert!(count <= capacity && block.len() == self.bytes_for(capacity));
        copy(&self.handles()[..count], &cast(block.bytes())[..count]);
        let mut offset = column_bytes(size_of::<Handle>(), capacity);
        for column in &mut self.columns {
            let used = column.width * count;
            copy(&self.block.bytes()[column.offset..][..used], &block.bytes()[offset..][..used]);
            column.offset = offset;
            offset += column_bytes(column.width, capacity);
        }
        (self.block, self.capacity) = (block, capacity);
    }
}
