//! What one kind of change does to the entities of one table, worked out once.

use std::cell::Cell;
use std::rc::Rc;

use hashbrown::HashMap;

use super::record::{Op, Words};
use super::table::{Table, TableId};
use super::tables::Tables;
use crate::error::{Error, Result};
use crate::schema::{Item, Registry};

/// The cache starts afresh at this size, so that ever new mixes of fields cannot fill memory.
const MAX_CACHED: usize = 1 << 16;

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
}

impl Transition {
    fn serves(&self, op: Op, from: TableId, items: &Words) -> bool {
        let same = |(&at, &number): (&u32, &u32)| items[at as usize].get() == number;
        (self.op, self.from, self.item_words) == (op, from, items.len())
            && self.item_offsets.iter().zip(&self.numbers).all(same)
    }

    fn new(
        op: Op,
        from: TableId,
        items: &Words,
        tables: &mut Tables,
        registry: &Registry,
    ) -> Result<Self> {
        let mut components = tables.get(from).map_or(&[][..], Table::components).to_vec();
        let (mut offsets, mut named, mut values) = (Vec::new(), Vec::new(), Vec::new());
        walk_items(items, registry, |at, item| {
            offsets.push(at as u32);
            match item {
                Item::Component(id) => named.push(id),
                Item::Field(id, _) => values.push((id, (at + 1) * size_of::<u32>())),
            }
        })?;
        named.sort_unstable();
        if op == Op::Remove {
            components.retain(|id| named.binary_search(id).is_err());
        } else {
            components.extend(named);
            components.sort_unstable();
            components.dedup();
        }
        let to = match op {
            Op::Despawn => TableId::NOWHERE,
            _ => tables.find_or_make(&components, registry)?,
        };

        let position = |table, field| tables.get(table)?.position_of(field);
        let layout = |table| tables.get(table).map_or(&[][..], Table::layout);
        let written = values.iter().map(|&(field, at)| Some((position(to, field)?, at)));
        let written: Option<Vec<_>> = written.collect();
        values.sort_unstable();
        let mut defaulted = Vec::new();
        for (column, layout) in layout(to).iter().enumerate() {
            let is_written = values.binary_search_by_key(&layout.field, |value| value.0).is_ok();
            if !is_written && position(from, layout.field).is_none() {
                defaulted.push((column, registry.field(layout.field)?.1.initial.clone()));
            }
        }
        Ok(Self {
            op,
            from,
            to,
            numbers: offsets.iter().map(|&at| items[at as usize].get()).collect(),
            item_offsets: offsets.into(),
            item_words: items.len(),
            carried: layout(from).iter().map(|column| position(to, column.field)).collect(),
            defaulted,
            written: written.ok_or(Error::Corrupt("a value without its component"))?,
        })
    }
}

fn walk_items<'a>(
    items: &Words,
    registry: &'a Registry,
    mut visit: impl FnMut(usize, Item<'a>),
) -> Result<()> {
    let mut at = 0;
    while let Some(number) = items.get(at) {
        let item = registry.item(number.get())?;
        let value_words = match item {
            Item::Component(_) => 0,
            Item::Field(_, field) => field.width().div_ceil(size_of::<u32>()),
        };
        visit(at, item);
        at += 1 + value_words;
    }
    if at == items.len() { Ok(()) } else { Err(Error::Corrupt("a value that is cut short")) }
}

const RECENT: usize = 32;

#[derive(Default)]
pub struct Transitions {
    /// Found without looking any item up. Most programs repeat a handful of changes.
    recent: [Option<Rc<Transition>>; RECENT],
    /// By operation, table and item numbers.
    known: HashMap<Box<[u32]>, Rc<Transition>>,
    key: Vec<u32>,
}

impl Transitions {
    /// May make a table.
    #[inline]
    pub fn find(
        &mut self,
        op: Op,
        from: TableId,
        items: &Words,
        tables: &mut Tables,
        registry: &Registry,
    ) -> Result<Rc<Transition>> {
        let first = items.first().map_or(0, Cell::get);
        let mixed = [from.0, op as u32, first, items.len() as u32]
            .into_iter()
            .fold(0u32, |mixed, part| (mixed ^ part).wrapping_mul(0x9e37_79b9));
        let place = (mixed >> (u32::BITS - RECENT.ilog2())) as usize;
        if let Some(recent) = &self.recent[place]
            && recent.serves(op, from, items)
        {
            return Ok(recent.clone());
        }

        self.key.clear();
        self.key.extend([op as u32, from.0]);
        walk_items(items, registry, |at, _| self.key.push(items[at].get()))?;
        let transition = match self.known.get(self.key.as_slice()) {
            Some(known) => known.clone(),
            None => {
                if self.known.len() == MAX_CACHED {
                    self.known.clear();
                }
                let made = Rc::new(Transition::new(op, from, items, tables, registry)?);
                self.known.insert(self.key.as_slice().into(), made.clone());
                made
            }
        };
        self.recent[place] = Some(transition.clone());
        Ok(transition)
    }
}
