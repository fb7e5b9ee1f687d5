//! How much room each table gets, within `maxBytes`.
//!
//! `maxBytes` judges contents, not blocks. The blocks stay within the limit, so what fits in them
//! needs no check. When one cannot grow, the least size of everything decides, and the tables give
//! back spare capacity in proportion to their size. No table may move during an iteration, so slots
//! taken there overdraw the budget until the first queued spawn is applied.

use super::Tables;
use crate::compact_sort::CompactSort;
use crate::error::{Error, Result};
use crate::store::memory::MAX_BLOCK_BYTES;
use crate::store::table::{FIRST_CAPACITY, Reservation, Table, TableId};

/// The bytes of tables and entity slots, against `maxBytes`.
#[derive(Clone, Copy)]
pub struct Budget {
    pub used: usize,
    /// Those of transient components, which have the same limit to themselves: no snapshot has
    /// them, so they must not decide whether saved state fits.
    pub transient: usize,
    pub limit: usize,
    /// The bytes of singletons, by which both of those are higher than users see them. Whether a
    /// world has met a singleton is in no snapshot, so it must not decide what is refused.
    pub exempt: usize,
}

impl Budget {
    /// The budget after a table's block of `old` bytes gave way to one of `new`.
    fn exchange(mut self, table: &Table, old: usize, new: usize) -> Result<Self> {
        let used = self.used_by(table);
        *used = (*used - old).saturating_add(block(new)?);
        self.checked()
    }

    /// The same for the block of entity slots.
    pub fn exchange_slots(self, old: usize, new: usize) -> Result<Self> {
        Self { used: (self.used - old).saturating_add(block(new)?), ..self }.checked()
    }

    /// The count that this table's bytes are part of.
    pub(super) fn used_by(&mut self, table: &Table) -> &mut usize {
        if table.is_transient() { &mut self.transient } else { &mut self.used }
    }

    /// The bytes of that count, and how many more it may have.
    fn standing(self, table: &Table) -> (usize, usize) {
        match table.is_transient() {
            true => (self.transient, self.limit - self.exempt - self.transient),
            false => (self.used, self.limit - self.used),
        }
    }

    pub fn is_overdrawn(self) -> bool {
        self.used > self.limit
    }

    fn checked(self) -> Result<Self> {
        let (requested, limit) = (self.used.saturating_sub(self.exempt), self.limit - self.exempt);
        let requested = requested.max(self.transient);
        if requested > limit { Err(Error::ByteLimit { requested, limit }) } else { Ok(self) }
    }
}

fn block(bytes: usize) -> Result<usize> {
    if bytes > MAX_BLOCK_BYTES {
        return Err(Error::TableLimit { requested: bytes, limit: MAX_BLOCK_BYTES });
    }
    Ok(bytes)
}

/// The rows that are about to arrive, by table.
#[derive(Default)]
pub struct Needs(Vec<(TableId, usize)>);

impl Needs {
    /// A table may be listed many times.
    pub fn new(mut needs: Vec<(TableId, usize)>) -> Self {
        needs.sort_compact();
        needs.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
            next.0 == kept.0
        });
        Self(needs)
    }

    fn of(&self, id: TableId) -> usize {
        self.0.binary_search_by_key(&id, |need| need.0).map_or(0, |at| self.0[at].1)
    }
}

/// The greatest capacity from `rows` to `most` that takes at most `spare` bytes more than `rows` do.
fn capacity_within(table: &Table, mut rows: usize, mut most: usize, spare: usize) -> usize {
    let bytes = table.bytes_for(rows).saturating_add(spare).min(MAX_BLOCK_BYTES);
    let mut trial = most;
    while rows < most {
        if table.bytes_for(trial) <= bytes {
            rows = trial;
        } else {
            most = trial - 1;
        }
        trial = (rows + most).div_ceil(2);
    }
    rows
}

impl Tables {
    /// The tables that lack room, and the rows that they must hold.
    fn short(&self, needs: &Needs) -> impl Iterator<Item = (TableId, &Table, usize)> {
        needs.0.iter().filter_map(|&(id, extra)| {
            let table = &self.list[id.index()];
            (table.count() + extra > table.capacity()).then_some((id, table, table.count() + extra))
        })
    }

    /// The budget once those have just what they need.
    pub(in crate::store) fn grown_budget(&self, needs: &Needs, budget: Budget) -> Result<Budget> {
        self.short(needs).try_fold(budget, |budget, (_, table, rows)| {
            budget.exchange(table, table.block().len(), table.bytes_for(rows))
        })
    }

    /// Adds all tables to a budget that has none, without any spare room.
    pub(in crate::store) fn least_budget(
        &self,
        needs: &Needs,
        mut budget: Budget,
    ) -> Result<Budget> {
        for (id, table) in (0..).map(TableId).zip(&self.list) {
            let bytes = block(table.bytes_for(table.count() + needs.of(id)))?;
            *budget.used_by(table) = budget.used_by(table).saturating_add(bytes);
        }
        budget.checked()
    }

    /// Makes room in all of the tables, or in none. Each takes at most half of what is left to spare,
    /// so that the next need not take it away again.
    pub(in crate::store) fn grow(&mut self, needs: &Needs, budget: &mut Budget) -> Result<()> {
        let mut planned = self.grown_budget(needs, *budget)?;
        let mut reservations = Vec::new();
        for (id, table, rows) in self.short(needs) {
            let mut doubled = table.capacity().max(FIRST_CAPACITY);
            while doubled < rows {
                doubled *= 2;
            }
            let capacity = capacity_within(table, rows, doubled, planned.standing(table).1 / 2);
            planned = planned.exchange(table, table.bytes_for(rows), table.bytes_for(capacity))?;
            reservations.push((id, table.allocate(capacity)?));
        }
        *budget = planned;
        for (id, reservation) in reservations {
            self.move_table(id, reservation);
        }
        Ok(())
    }

    /// Takes back spare room. Half of what the `least` budget leaves may stay, shared out by size, so
    /// that tables that grow side by side are trimmed only a logarithmic number of times.
    pub(in crate::store) fn trim(
        &mut self,
        needs: &Needs,
        least: Budget,
        budget: &mut Budget,
    ) -> Result<()> {
        for id in (0..self.list.len() as u32).map(TableId) {
            let table = &self.list[id.index()];
            let rows = (table.count() + needs.of(id)).min(table.capacity());
            let (used, left) = least.standing(table);
            let share = left as f64 / 2.0 / used as f64;
            let spare = (table.bytes_for(rows) as f64 * share) as usize;
            self.shrink_to(id, capacity_within(table, rows, table.capacity(), spare), budget)?;
        }
        Ok(())
    }

    /// Gives a singleton's table its one row's room.
    pub(in crate::store) fn grow_exempt(&mut self, id: TableId, budget: &mut Budget) -> Result<()> {
        let table = &self.list[id.index()];
        let bytes = block(table.bytes_for(1))?;
        self.move_table(id, table.allocate(1)?);
        let Budget { used, transient, limit, exempt } = *budget;
        *budget = Budget {
            used: used + bytes,
            transient,
            limit: limit.saturating_add(bytes),
            exempt: exempt + bytes,
        };
        Ok(())
    }

    /// Allocates what the tables need to hold these many rows in place of their own. Those that are
    /// large enough stay as they are, unless the budget only allows every table its exact size.
    pub(in crate::store) fn reservations_for(
        &self,
        rows: &[usize],
        budget: &mut Budget,
    ) -> Result<Vec<(TableId, Reservation)>> {
        let tables = || self.list.iter().zip(rows.iter().copied());
        let mut besides = *budget;
        self.list.iter().for_each(|table| *besides.used_by(table) -= table.block().len());
        let cost = |capacities: &[usize]| {
            let mut sized = self.list.iter().zip(capacities);
            sized.try_fold(besides, |sum, (it, &rows)| sum.exchange(it, 0, it.bytes_for(rows)))
        };
        let roomy = tables().map(|(table, rows)| match rows <= table.capacity() {
            true => table.capacity(),
            false => rows.next_power_of_two().max(FIRST_CAPACITY),
        });
        let roomy: Vec<_> = roomy.collect();
        let capacities = if cost(&roomy).is_ok() { &roomy } else { rows };
        *budget = cost(capacities)?;
        let resized = (0..).zip(self.list.iter().zip(capacities));
        let resized = resized.filter(|(_, (table, capacity))| table.capacity() != **capacity);
        resized.map(|(id, (table, &rows))| Ok((TableId(id), table.allocate(rows)?))).collect()
    }

    pub(in crate::store) fn shrink(&mut self, budget: &mut Budget) -> Result<()> {
        let mut ids = (0..self.list.len() as u32).map(TableId);
        ids.try_for_each(|id| self.shrink_to(id, self.list[id.index()].count(), budget))
    }

    fn shrink_to(&mut self, id: TableId, capacity: usize, budget: &mut Budget) -> Result<()> {
        let table = &self.list[id.index()];
        let freed = table.block().len() - table.bytes_for(capacity);
        if freed > 0 {
            self.move_table(id, table.allocate(capacity)?);
            *budget.used_by(&self.list[id.index()]) -= freed;
        }
        Ok(())
    }
}
