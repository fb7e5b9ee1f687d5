//! The rows of all entities that have one set of components, in one block.
//!
//! ```text
//! | handles: f64 × capacity | first field × capacity | second field × capacity | … |
//! ```

use std::cell::Cell;
use std::cmp::Ordering;
use std::ops::Range;
use std::rc::Rc;

use super::column::Column;
use super::entities::Handle;
use super::memory::{Block, CACHE_LINE, MAX_BLOCK_BYTES, cast, copy};
use crate::compact_sort::CompactSort;
use crate::error::Result;
use crate::schema::{ComponentId, Field, FieldId, Registry, Storage};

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

/// The room that a column takes, padding included. It saturates, for a 32-bit `usize`.
pub fn column_bytes(width: usize, capacity: usize) -> usize {
    match width.saturating_mul(capacity) {
        bytes if bytes < CACHE_LINE => bytes.next_multiple_of(16),
        bytes if bytes < 4 * PAGE => bytes.next_multiple_of(CACHE_LINE),
        bytes if bytes > MAX_BLOCK_BYTES => bytes,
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
    /// The last compared values of watched fields: a column's position, and its copy. They follow the
    /// other columns in `column`, and JavaScript never sees them.
    shadows: Vec<(usize, Block)>,
    /// Otherwise it holds one sparse component, relation, singleton or backlog, and no query iterates it.
    is_archetype: bool,
    /// Whether it holds a component that no snapshot has.
    is_transient: bool,
    /// Whether a user has taken its block, and so may have written to it unannounced.
    pub exposed: Cell<bool>,
    /// The tables' `moves` when a row last came or went.
    pub(super) moved_at: Cell<u64>,
    block: Block,
    capacity: usize,
    count: Cell<usize>,
}

impl Table {
    pub fn new(components: Box<[ComponentId]>, registry: &Registry) -> Result<Self> {
        let (mut names, mut columns, mut is_archetype) = (Vec::new(), Vec::new(), true);
        let mut is_transient = false;
        for &id in &components {
            let component = registry.component(id)?;
            is_transient |= component.saving.transient && component.storage != Storage::Singleton;
            is_archetype &= component.storage == Storage::Table;
            names.push(component.name.clone());
            columns.extend(component.fields.iter().enumerate().map(|(position, field)| {
                ColumnLayout { field: id.field(position), width: field.width(), offset: 0 }
            }));
        }
        names.sort_compact();
        Ok(Self {
            components,
            names: names.into(),
            columns: columns.into(),
            shadows: Vec::new(),
            is_archetype,
            is_transient,
            exposed: Cell::new(false),
            moved_at: Cell::new(0),
            block: Block::default(),
            capacity: 0,
            count: Cell::new(0),
        })
    }

    pub fn components(&self) -> &[ComponentId] {
        &self.components
    }

    pub fn is_archetype(&self) -> bool {
        self.is_archetype
    }

    pub fn is_transient(&self) -> bool {
        self.is_transient
    }

    pub fn moved_at(&self) -> u64 {
        self.moved_at.get()
    }

    pub fn names(&self) -> &[Rc<str>] {
        &self.names
    }

    pub fn has(&self, component: ComponentId) -> bool {
        self.components.binary_search(&component).is_ok()
    }

    /// The order of iterations, which must not depend on when tables were made.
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

    /// A field's column or a shadow, up to the capacity.
    #[inline]
    pub fn column(&self, position: usize) -> Column<'_> {
        if let Some(&ColumnLayout { width, offset, .. }) = self.columns.get(position) {
            return Column { bytes: &self.block.bytes()[offset..][..width * self.capacity], width };
        }
        let (of, block) = &self.shadows[position - self.columns.len()];
        Column { bytes: block.bytes(), width: self.columns[*of].width }
    }

    /// Shadows included.
    pub fn column_count(&self) -> usize {
        self.columns.len() + self.shadows.len()
    }

    /// The positions of a component's columns, which are adjacent.
    pub fn positions_of(&self, component: ComponentId) -> Range<usize> {
        let from = |id: u32| self.columns.partition_point(|column| column.field.0 < id);
        let next = self.components.iter().find(|&&other| other > component);
        from(component.0)..next.map_or(self.columns.len(), |next| from(next.0))
    }

    pub fn shadow_of(&self, position: usize) -> Option<usize> {
        let found = self.shadows.iter().position(|shadow| shadow.0 == position);
        found.map(|at| self.columns.len() + at)
    }

    /// The position in `other` of the column, or the shadow, that is at `position` here.
    pub fn counterpart(&self, position: usize, other: &Self) -> Option<usize> {
        match position.checked_sub(self.columns.len()) {
            None => other.position_of(self.columns[position].field),
            Some(shadow) => other.shadow_of(self.counterpart(self.shadows[shadow].0, other)?),
        }
    }

    /// For a table of one component, which has these fields.
    pub(super) fn write_defaults(&self, fields: &[Field], row: usize) {
        for (position, field) in fields.iter().enumerate() {
            self.column(position).range(row, 1).fill_with_default(field);
        }
    }

    pub(super) fn start_shadowing(&mut self, component: ComponentId) -> Result<()> {
        for position in self.positions_of(component) {
            let block = Block::zeroed(self.columns[position].width * self.capacity)?;
            let used = self.column(position).range(0, self.count()).bytes;
            copy(used, &block.bytes()[..used.len()]);
            self.shadows.push((position, block));
        }
        Ok(())
    }

    pub(super) fn stop_shadowing(&mut self, component: ComponentId) {
        let positions = self.positions_of(component);
        self.shadows.retain(|shadow| !positions.contains(&shadow.0));
    }

    /// Roughly what it and a transition to it take besides its rows.
    pub fn bytes_of_description(&self) -> usize {
        512 + 128 * (self.components.len() + self.columns.len())
    }

    pub fn bytes_for(&self, capacity: usize) -> usize {
        let fields = self.columns.iter().map(|column| column_bytes(column.width, capacity));
        fields.fold(column_bytes(size_of::<Handle>(), capacity), usize::saturating_add)
    }

    pub(super) fn allocate(&self, capacity: usize) -> Result<Reservation> {
        let shadows =
            self.shadows.iter().map(|it| Block::zeroed(self.columns[it.0].width * capacity));
        let shadows = shadows.collect::<Result<_>>()?;
        Ok(Reservation { block: Block::zeroed(self.bytes_for(capacity))?, shadows, capacity })
    }

    pub(super) fn move_to(&mut self, Reservation { block, shadows, capacity }: Reservation) {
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
        for ((position, old), new) in self.shadows.iter_mut().zip(shadows) {
            let used = self.columns[*position].width * count;
            copy(&old.bytes()[..used], &new.bytes()[..used]);
            *old = new;
        }
        (self.block, self.capacity) = (block, capacity);
    }
}

/// Memory that a table has asked for and not moved into yet.
pub struct Reservation {
    block: Block,
    shadows: Vec<Block>,
    capacity: usize,
}
