//! How much room each table gets, within `maxBytes`.

use super::Tables;
use crate::error::{Error, Result};
use crate::store::memory::MAX_BLOCK_BYTES;
use crate::store::table::{FIRST_CAPACITY, Room, TableId};

/// The bytes of tables and entity slots, against `maxBytes`.
#[derive(Clone, Copy)]
pub struct Budget {
    pub used: usize,
    pub limit: usize,
}

impl Budget {
    /// The budget after a block of `old` bytes gave way to one of `new`.
    pub fn exchange(self, old: usize, new: usize) -> Result<Self> {
        let requested = self.used - old + new;
        if new > MAX_BLOCK_BYTES {
            return Err(Error::TableLimit { requested: new, limit: MAX_BLOCK_BYTES });
        }
        if requested > self.limit {
            return Err(Error::ByteLimit { requested, limit: self.limit });
        }
        Ok(Self { used: requested, ..self })
    }
}

impl Tables {
    /// Makes room for more rows in all of the tables, or in none. A table may be listed many times.
    pub(in crate::store) fn reserve(
        &mut self,
        mut needs: Vec<(TableId, usize)>,
        budget: &mut Budget,
    ) -> Result<()> {
        needs.sort_unstable();
        needs.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
            next.0 == kept.0
        });
        let short = needs.iter().filter_map(|&(id, extra)| {
            let table = &self.list[id.index()];
            (table.count() + extra > table.capacity()).then_some((id, table, table.count() + extra))
        });
        // All get what they need before any gets room to spare.
        let mut planned = *budget;
        for (_, table, rows) in short.clone() {
            planned = planned.exchange(table.block().len(), table.bytes_for(rows))?;
        }
        let mut rooms = Vec::new();
        for (id, table, rows) in short {
            let mut capacity = table.capacity().max(FIRST_CAPACITY);
            while capacity < rows {
                capacity *= 2;
            }
            planned = loop {
                match planned.exchange(table.bytes_for(rows), table.bytes_for(capacity)) {
                    Ok(fits) => break fits,
                    Err(_) => capacity = rows.midpoint(capacity),
                }
            };
            rooms.push((id, table.allocate(capacity)?));
        }
        *budget = planned;
        for (id, room) in rooms {
            self.move_table(id, room);
        }
        Ok(())
    }

    /// Allocates what the tables need to hold these many rows in place of their own. Those that are
    /// large enough stay as they are, unless the budget only allows every table its exact size.
    pub(in crate::store) fn rooms_for(
        &self,
        rows: &[usize],
        budget: &mut Budget,
    ) -> Result<Vec<(TableId, Room)>> {
        let tables = || self.list.iter().zip(rows.iter().copied());
        let besides = budget.used - self.list.iter().map(|it| it.block().len()).sum::<usize>();
        let cost = |capacities: &[usize]| {
            let mut sizes = self.list.iter().zip(capacities).map(|(it, &rows)| it.bytes_for(rows));
            sizes.try_fold(Budget { used: besides, ..*budget }, |sum, size| sum.exchange(0, size))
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
        for index in 0..self.list.len() {
            let table = &self.list[index];
            let (old, rows) = (table.block().len(), table.count());
            if table.bytes_for(rows) < old {
                let room = table.allocate(rows)?;
                budget.used -= old - table.bytes_for(rows);
                self.move_table(TableId(index as u32), room);
            }
        }
        Ok(())
    }
}
