//! What a run leaves besides its writes, and the order that does not depend on who ran which rows.

use std::cmp::Ordering;

use super::timing::Stint;
use crate::compact_sort::CompactSort;
use crate::growth::{Grow, Reserve};
use crate::kernel::{Effects, Fault, Kernel};
use crate::query::Row;
use crate::store::Store;
use crate::store::entities::Handle;

/// Where a kernel was run.
#[derive(Clone, Copy, PartialEq)]
pub struct Visit {
    /// The kernel's place in its wave.
    pub kernel: usize,
    /// The table's number, or 0 if rows are not numbered by table.
    pub origin: usize,
}

/// How a run numbers its rows.
#[derive(Clone, Copy)]
pub enum Numbering<'a> {
    Tables,
    Picked(&'a [Row]),
    Events,
}

impl Numbering<'_> {
    pub fn entity_at(self, (origin, row): (usize, usize), store: &Store) -> Option<Handle> {
        match self {
            Self::Tables => Some(store.tables().all()[origin].handles()[row].get()),
            Self::Picked(rows) => Some(rows[row].entity),
            Self::Events => None,
        }
    }
}

#[derive(Default)]
pub struct Outcome {
    pub faults: Vec<(Visit, Fault)>,
    pub effects: Vec<(Visit, Effects)>,
    /// Empty unless the run is timed.
    pub stints: Vec<Stint>,
}

/// One kernel's calls, by row and then by call.
pub struct Calls<'a> {
    pub kernel: &'a Kernel,
    pub effects: &'a [(Visit, Effects)],
    pub numbering: Numbering<'a>,
}

pub struct Call<'a> {
    pub site: usize,
    pub numbers: &'a [f64],
    /// Its origin, and its number there.
    pub row: (usize, usize),
}

impl<'a> Calls<'a> {
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Call<'a>> {
        let kernel = self.kernel;
        self.effects.iter().flat_map(move |(visit, effects)| {
            effects.calls.iter().map(move |&call| {
                let (site, numbers) = effects.get(call);
                let numbers = &numbers[..kernel.arguments_at(site)];
                Call { site, numbers, row: (visit.origin, call.row as usize) }
            })
        })
    }

    /// No row may have moved since the run.
    pub fn entity_at(&self, row: (usize, usize), store: &Store) -> Option<Handle> {
        self.numbering.entity_at(row, store)
    }
}

impl Outcome {
    pub fn is_empty(&self) -> bool {
        self.faults.is_empty() && self.effects.is_empty() && self.stints.is_empty()
    }

    pub fn append(&mut self, mut other: Self) {
        self.faults.room_for(other.faults.len()).append(&mut other.faults);
        self.effects.room_for(other.effects.len()).append(&mut other.effects);
        self.stints.room_for(other.stints.len()).append(&mut other.stints);
    }

    /// Puts the effects in order, and keeps only each kernel's first fault.
    pub fn settle(&mut self, store: &Store) {
        let tables = store.tables().all();
        let order = |a: &Visit, b: &Visit| {
            a.kernel.cmp(&b.kernel).then_with(|| match a.origin == b.origin {
                true => Ordering::Equal,
                false => tables[a.origin].canonical_order(&tables[b.origin]),
            })
        };
        self.faults.sort_compact_by(|a, b| order(&a.0, &b.0).then(a.1.row.cmp(&b.1.row)));
        self.faults.dedup_by_key(|(visit, _)| visit.kernel);

        let mut parts = std::mem::take(&mut self.effects);
        parts.sort_compact_by(|a, b| {
            order(&a.0, &b.0).then(a.1.calls[0].row.cmp(&b.1.calls[0].row))
        });
        for visits in parts.chunk_by_mut(|a, b| a.0 == b.0) {
            let rows = visits.iter().flat_map(|(_, it)| &it.calls).map(|call| call.row);
            let is_sorted = rows.is_sorted();
            let (kept, merged) = visits.split_at_mut(if is_sorted { visits.len() } else { 1 });
            if !is_sorted {
                merged.iter().for_each(|(_, effects)| kept[0].1.append(effects));
                kept[0].1.sort();
            }
            self.effects.add_all(kept.iter_mut().map(|(visit, it)| (*visit, std::mem::take(it))));
        }
    }

    /// Once it is settled.
    pub fn effects_of(&self, kernel: usize) -> &[(Visit, Effects)] {
        let start_of = |kernel| self.effects.partition_point(|(visit, _)| visit.kernel < kernel);
        &self.effects[start_of(kernel)..start_of(kernel + 1)]
    }
}
