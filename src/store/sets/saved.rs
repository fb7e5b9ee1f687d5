//! A set without its values, as a snapshot has it.

use super::Set;
use super::rings::Rings;
use crate::error::Result;
use crate::growth::{Collect, Reserve};
use crate::schema::{ComponentId, Storage};
use crate::store::entities::{Handle, index_of};
use crate::store::{TableId, Tables};

#[derive(Clone, Default, PartialEq)]
pub struct Membership {
    /// Each row's entity index.
    pub entities: Vec<u32>,
    /// For a relation: all rows, with each source's in the order of their insertion.
    pub by_source: Vec<u32>,
    /// Likewise for each target, without the rows whose target has died.
    pub by_target: Vec<u32>,
}

impl Set {
    pub fn membership(&self, tables: &Tables) -> Membership {
        let entities = self.members(tables).map(|index| index as u32).listed();
        let orders = self.pairs.as_ref().map(|it| (self.by_entity.order(), it.by_target.order()));
        let (by_source, by_target) = orders.unwrap_or_default();
        Membership { entities, by_source, by_target }
    }

    /// `membership` has been checked, and a relation has a target for each of its rows.
    pub(in crate::store) fn of(
        (component, table, storage): (ComponentId, TableId, Storage),
        Membership { entities, by_source, by_target }: &Membership,
        targets: Vec<Handle>,
    ) -> Result<Self> {
        let (mut set, count) = (Self::new(component, table, storage), entities.len());
        let source = |row: usize| (row, entities[row] as usize);
        let Some(pairs) = &mut set.pairs else {
            set.by_entity = Rings::of(count, (0..count).map(source))?;
            return Ok(set);
        };
        let target = |&row: &u32| (row as usize, index_of(targets[row as usize]));
        set.by_entity = Rings::of(count, by_source.iter().map(|&row| source(row as usize)))?;
        pairs.by_target = Rings::of(count, by_target.iter().map(target))?;
        if !pairs.exclusive {
            let key = |row: usize| ((entities[row] as usize, targets[row].to_bits()), row);
            pairs.rows.room_for(count).extend((0..count).map(key));
        }
        pairs.targets = targets;
        Ok(set)
    }
}
