//! The tables in which a query can have entities.

use std::cmp::Ordering;

use super::filter::{Filter, Subject};
use crate::compact_sort::CompactSort;
use crate::store::{TableId, Tables};

#[derive(Default)]
pub struct Matches {
    /// In canonical order.
    list: Vec<TableId>,
    /// How many tables have been tried, and under which numbering.
    tried: usize,
    numbering: u64,
    /// How many `where` functions the filter has, and their answers for one table after another.
    functions: usize,
    verdicts: Vec<bool>,
}

impl Matches {
    pub fn new(functions: usize) -> Self {
        Self { functions, ..Self::default() }
    }

    pub fn list(&self) -> &[TableId] {
        &self.list
    }

    pub fn subject<'a>(&'a self, id: TableId, tables: &'a Tables) -> Subject<'a> {
        let verdicts = self.verdicts.chunks(self.functions.max(1)).nth(id.index());
        Subject { table: tables.get(id), verdicts: verdicts.unwrap_or_default() }
    }

    /// Tries each new table once. `verdicts` are for the tables that follow those judged before.
    pub fn update(&mut self, filter: &Filter, tables: &Tables, verdicts: &[bool]) {
        if self.numbering != tables.numbering() {
            *self = Self { numbering: tables.numbering(), ..Self::new(self.functions) };
        }
        self.verdicts.extend(verdicts);
        let judged = self.verdicts.len().checked_div(self.functions).unwrap_or(usize::MAX);
        let (all, known) = (tables.all(), self.list.len());
        for id in (self.tried..all.len().min(judged)).map(|id| TableId(id as u32)) {
            if all[id.index()].is_archetype() && filter.may_match(self.subject(id, tables)) {
                self.list.push(id);
            }
            self.tried += 1;
        }
        if self.list.len() > known {
            self.merge_from(known, |a, b| all[a.index()].canonical_order(&all[b.index()]));
        }
    }

    /// Sorts the tables from `known` on in among the others, comparing few of those.
    fn merge_from(&mut self, known: usize, order: impl Fn(&TableId, &TableId) -> Ordering) {
        let mut new = self.list[known..].to_vec();
        new.sort_compact_by(&order);
        let mut end = known;
        for (earlier, id) in new.into_iter().enumerate().rev() {
            let place = self.list[..end].partition_point(|other| order(other, &id).is_lt());
            self.list.copy_within(place..end, place + earlier + 1);
            self.list[place + earlier] = id;
            end = place;
        }
    }
}
