//! Picks single rows, for the terms that a table alone cannot settle.

use std::cell::Cell;

use hashbrown::HashSet;

use super::filter::{Filter, Test};
use super::tables::Matches;
use crate::compact_sort::CompactSort;
use crate::growth::{Grow, Reserve};
use crate::store::entities::{Handle, Slot};
use crate::store::{Store, TableId};

/// Listing and sorting a candidate costs about as much as testing this many rows.
const ROWS_PER_CANDIDATE: usize = 4;

#[derive(Clone, Copy)]
pub struct Row {
    pub entity: Handle,
    /// `NOWHERE` for an entity that has died.
    pub table: TableId,
    pub row: u32,
    /// Where its removed component's last value is, if the query is about that.
    pub backlog_row: u32,
}

pub struct Picker<'a> {
    pub store: &'a Store,
    pub filter: &'a Filter,
    pub matches: &'a Matches,
}

impl<'a> Picker<'a> {
    fn test_in(&self, table: TableId) -> Test<'a> {
        self.filter.test(self.matches.subject(table, self.store.tables()), Some(self.store))
    }

    /// Every match, in the order of an iteration.
    pub fn all(&self, out: &mut Vec<Row>) {
        let tables = self.store.tables().all();
        let total: usize = self.matches.list().iter().map(|id| tables[id.index()].count()).sum();
        if let Some(indexes) = self.filter.candidates(self.store, total / ROWS_PER_CANDIDATE + 1) {
            let slots = self.store.entities().slots();
            out.add_all(
                indexes
                    .into_iter()
                    .filter_map(|index| Some(self.locate(slots.handle_at(index)?, 0))),
            );
            self.keep_matches(out);
            out.dedup_by_key(|row| (row.table, row.row));
            return;
        }
        for &id in self.matches.list().iter().filter(|id| tables[id.index()].count() > 0) {
            let (table, test) = (&tables[id.index()], self.test_in(id));
            let rows = table.handles()[..table.count()].iter().map(Cell::get).zip(0..);
            let rows = rows.map(|(entity, row)| Row { entity, table: id, row, backlog_row: 0 });
            match test {
                Test::Known(true) => out.add_all(rows),
                test => out.add_all(rows.filter(|row| test.passes(row.entity))),
            }
        }
    }

    /// The matches among entities that lost a component, each once, with its last value. Those that
    /// have died come last, in the order of their removal.
    pub fn removed(&self, losers: &[Handle], out: &mut Vec<Row>) {
        let mut seen = HashSet::new();
        let newest_first = losers.iter().copied().enumerate().rev();
        let distinct = newest_first.filter(|(_, entity)| seen.room_for(1).insert(entity.to_bits()));
        out.add_all(distinct.map(|(at, entity)| self.locate(entity, at as u32)));
        self.keep_matches(out);
    }

    fn locate(&self, entity: Handle, backlog_row: u32) -> Row {
        let has_row = |slot: &Slot| {
            self.store.tables().get(slot.table()).is_some_and(|it| slot.row() < it.count())
        };
        let slot = self.store.entities().slots().alive(entity).filter(has_row);
        let (table, row) =
            slot.map_or((TableId::NOWHERE, 0), |slot| (slot.table(), slot.row() as u32));
        Row { entity, table, row, backlog_row }
    }

    fn keep_matches(&self, rows: &mut Vec<Row>) {
        let tables = self.store.tables();
        // Within a table, rows are put in order first: that needs no comparison of names.
        rows.sort_compact_by_key(|row| {
            let place = if row.table == TableId::NOWHERE { row.backlog_row } else { row.row };
            u64::from(row.table.0) << 32 | u64::from(place)
        });
        let mut groups: Vec<_> = rows.chunk_by(|left, right| left.table == right.table).collect();
        groups.sort_by(|left, right| {
            match (tables.get(left[0].table), tables.get(right[0].table)) {
                (Some(left), Some(right)) => left.canonical_order(right),
                (left, right) => left.is_none().cmp(&right.is_none()),
            }
        });
        let mut kept = Vec::new();
        kept.room_for(rows.len());
        for group in groups {
            let test = self.test_in(group[0].table);
            kept.extend(group.iter().filter(|row| test.passes(row.entity)));
        }
        *rows = kept;
    }
}
