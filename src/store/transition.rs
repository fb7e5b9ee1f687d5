//! What one kind of change does to the entities of one table, worked out once.

use std::cell::Cell;
use std::rc::Rc;

use super::changes::Changes;
use super::memory::{Bytes, copy};
use super::record::{Op, Words};
use super::sets::Sets;
use super::table::{Table, TableId};
use super::tables::Tables;
use crate::compact_sort::CompactSort;
use crate::error::{Error, Result};
use crate::schema::{ComponentId, FieldId, Item, Registry, Storage};

pub struct Transition {
    pub op: Op,
    pub from: TableId,
    pub to: TableId,
    /// The items' numbers, and the word at which each starts.
    numbers: Box<[u32]>,
    pub item_offsets: Box<[u32]>,
    item_words: usize,
    /// For each column of `from`, the column of `to` that takes its values over.
    pub carried: Vec<Option<usize>>,
    /// New columns of `to` that no item writes, with their defaults.
    pub defaulted: Vec<(usize, Rc<[Cell<u8>]>)>,
    /// Columns of `to`, and the byte among the items at which their value lies. The last one wins.
    pub written: Vec<(usize, usize)>,
    /// What the items ask of sparse components, relations and events, in order.
    pub asides: Vec<Aside>,
    /// What happens to components that someone watches.
    pub watched: Vec<(ComponentId, Fate)>,
    /// Whether moving rows is all that there is to do.
    pub is_plain: bool,
}

/// An item whose rows are not in the entity's table.
pub struct Aside {
    pub component: ComponentId,
    /// Its fields' positions, and the byte among the items at which their value lies.
    pub written: Vec<(usize, usize)>,
    /// The same for a pair's target.
    pub target: Option<usize>,
}

impl Aside {
    /// Copies its values from among the items, to a table of its component.
    #[inline]
    pub fn write(&self, items: &Bytes, table: &Table, row: usize) {
        for &(position, at) in &self.written {
            let value = table.column(position).value(row);
            copy(&items[at..][..value.len()], value);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Gained,
    Lost,
    Kept,
    Written,
}

/// The parts of a store that a transition depends on.
pub struct Sources<'a> {
    pub tables: &'a mut Tables,
    pub registry: &'a Registry,
    pub sets: &'a Sets,
    pub changes: &'a Changes,
}

impl Transition {
    pub fn serves(&self, op: Op, from: TableId, items: &Words) -> bool {
        let same = |(&at, &number): (&u32, &u32)| items[at as usize].get() == number;
        (self.op, self.from, self.item_words) == (op, from, items.len())
            && self.item_offsets.iter().zip(&self.numbers).all(same)
    }

    pub fn new(op: Op, from: TableId, items: &Words, sources: Sources) -> Result<Self> {
        let Sources { tables, registry, sets, changes } = sources;
        let before = tables.get(from).map_or(&[][..], Table::components).to_vec();
        let Parsed { offsets, mut named, mut values, asides } = Parsed::new(items, registry)?;
        let mut components = before.clone();
        named.sort_compact();
        if op == Op::Remove {
            components.retain(|id| named.binary_search(id).is_err());
        } else {
            components.extend(named);
            components.sort_compact();
            components.dedup();
        }
        let to = match op {
            Op::Despawn | Op::Emit => TableId::NOWHERE,
            _ => tables.find_or_make(&components, registry)?,
        };

        let position = |table, field| tables.get(table)?.position_of(field);
        let layout = |table| tables.get(table).map_or(&[][..], Table::layout);
        let written = values.iter().map(|&(field, at)| Some((position(to, field)?, at)));
        let written: Option<Vec<_>> = written.collect();
        values.sort_compact();
        let mut defaulted = Vec::new();
        for (column, layout) in layout(to).iter().enumerate() {
            let is_written = values.binary_search_by_key(&layout.field, |value| value.0).is_ok();
            if !is_written && position(from, layout.field).is_none() {
                defaulted.push((column, registry.field(layout.field)?.1.initial.clone()));
            }
        }
        let fate = |id: ComponentId| {
            let is_written = || values.iter().any(|value| registry.owner(value.0) == Ok(id));
            match (before.contains(&id), tables.get(to).is_some_and(|to| to.has(id))) {
                (false, true) => Some(Fate::Gained),
                (true, false) => Some(Fate::Lost),
                (true, true) if is_written() => Some(Fate::Written),
                (true, true) if from != to => Some(Fate::Kept),
                _ => None,
            }
        };
        let watched: Vec<_> = changes.watched().filter_map(|id| Some((id, fate(id)?))).collect();
        let empties_sets = op == Op::Despawn && !sets.is_empty();
        let carried = tables.get(from).map(|from| {
            let counterpart = |position| from.counterpart(position, tables.get(to)?);
            (0..from.column_count()).map(counterpart).collect()
        });
        Ok(Self {
            is_plain: watched.is_empty() && asides.is_empty() && !empties_sets,
            watched,
            asides,
            op,
            from,
            to,
            numbers: offsets.iter().map(|&at| items[at as usize].get()).collect(),
            item_offsets: offsets.into(),
            item_words: items.len(),
            carried: carried.unwrap_or_default(),
            defaulted,
            written: written.ok_or(Error::Corrupt("a value without its component"))?,
        })
    }
}

#[derive(Default)]
struct Parsed {
    offsets: Vec<u32>,
    /// The components that are kept in the entity's table, and their fields' values.
    named: Vec<ComponentId>,
    values: Vec<(FieldId, usize)>,
    asides: Vec<Aside>,
}

impl Parsed {
    fn new(items: &Words, registry: &Registry) -> Result<Self> {
        let mut parsed = Self::default();
        walk_items(items, registry, |at, item| {
            parsed.offsets.push(at as u32);
            let value = (at + 1) * size_of::<u32>();
            match item {
                Item::Component(id) if registry.component(id)?.storage == Storage::Table => {
                    parsed.named.push(id);
                }
                Item::Component(component) => {
                    parsed.asides.push(Aside { component, written: Vec::new(), target: None });
                }
                Item::Field(id, _) => {
                    let owner = registry.owner(id)?;
                    let position = (id.0 - owner.field(0).0) as usize;
                    match parsed.asides.last_mut().filter(|aside| aside.component == owner) {
                        None => parsed.values.push((id, value)),
                        Some(aside) => {
                            aside.written.push((position, value));
                            if registry.component(owner)?.target_position() == Some(position) {
                                aside.target = Some(value);
                            }
                        }
                    }
                }
            }
            Ok(())
        })?;
        Ok(parsed)
    }
}

pub fn walk_items<'a>(
    items: &Words,
    registry: &'a Registry,
    mut visit: impl FnMut(usize, Item<'a>) -> Result<()>,
) -> Result<()> {
    let mut at = 0;
    while let Some(number) = items.get(at) {
        let item = registry.item(number.get())?;
        let value_words = match item {
            Item::Component(_) => 0,
            Item::Field(_, field) => field.width().div_ceil(size_of::<u32>()),
        };
        visit(at, item)?;
        at += 1 + value_words;
    }
    if at == items.len() { Ok(()) } else { Err(Error::Corrupt("a value that is cut short")) }
}
