//! One query: its tables and, where it needs them, its rows in order, kept until an input changes.

use super::filter::{Filter, Subject, Test};
use super::hierarchy::{depths, parents_first};
use super::removals::Removals;
use super::rows::{Picker, Row};
use super::sort::Sorter;
use super::tables::Matches;
use crate::error::{Error, Result};
use crate::growth::{Grow, fallible};
use crate::schema::ComponentId;
use crate::store::changes::Subscription;
use crate::store::entities::Handle;
use crate::store::sets::Set;
use crate::store::{Store, Table, TableId};

/// Where the values of one of a query's arguments are.
#[derive(Clone, Copy)]
pub enum Argument {
    InTable(ComponentId),
    /// A sparse component or a pair.
    InSet(ComponentId, Option<Handle>),
    Removed(Subscription),
}

pub struct Definition {
    pub filter: Filter,
    pub functions: usize,
    pub arguments: Vec<Argument>,
    pub removals: Removals,
    pub sorter: Option<Sorter>,
    /// A relation, and the greatest depth.
    pub hierarchy: Option<(ComponentId, u32)>,
}

#[derive(PartialEq)]
enum Staleness {
    Current,
    /// Only where the rows' values are, in a set that does not decide which rows match.
    Places,
    Rows,
}

pub struct Selection {
    definition: Definition,
    matches: Matches,
    /// In the order of an iteration without `sortBy` or `hierarchy`, and then in the order asked for.
    rows: Vec<Row>,
    ordered: Option<Vec<Row>>,
    depths: Vec<u32>,
    layer_ends: Vec<usize>,
    /// Moves whenever the rows, their order or the places of their values are new.
    revision: u64,
    /// The tables' numbering and `moves` when the rows were picked.
    picked_at: Option<(u64, u64)>,
    /// Whether JavaScript has the rows as they are.
    pub was_copied: bool,
}

impl Selection {
    pub fn new(definition: Definition) -> Self {
        let matches = Matches::new(definition.functions);
        let (rows, depths, layer_ends) = Default::default();
        Self {
            definition,
            matches,
            rows,
            ordered: None,
            depths,
            layer_ends,
            revision: 0,
            picked_at: None,
            was_copied: false,
        }
    }

    pub fn arguments(&self) -> &[Argument] {
        &self.definition.arguments
    }

    pub fn filter(&self) -> &Filter {
        &self.definition.filter
    }

    pub fn may_match(&self, table: TableId, store: &Store) -> bool {
        self.definition.filter.may_match(self.matches.subject(table, store.tables()))
    }

    /// The tables that can hold matches, empty ones included.
    pub fn tables(&mut self, store: &Store, verdicts: &[bool]) -> &[TableId] {
        self.matches.update(&self.definition.filter, store.tables(), verdicts);
        self.matches.list()
    }

    /// What is left of its filter for the rows of one table.
    pub fn test_in<'a>(&self, table: usize, store: &'a Store) -> Test<'a> {
        let subject = self.matches.subject(TableId(table as u32), store.tables());
        self.definition.filter.test(subject, Some(store))
    }

    /// The sets that its filter asks about.
    pub fn sets_tested<'a>(&self, store: &'a Store) -> Vec<&'a Set> {
        let mut sets = Vec::new();
        self.definition.filter.visit_leaves(&mut |leaf| match leaf {
            Filter::Member(id, _) | Filter::Target(id, _) => sets.extend(store.sets().get(*id)),
            Filter::Related(_) => {
                sets.extend(store.sets().all().iter().filter(|it| it.is_relation()))
            }
            _ => {}
        });
        sets
    }

    /// As of the last `select`.
    pub fn rows(&self) -> &[Row] {
        self.ordered.as_ref().unwrap_or(&self.rows)
    }

    /// Where the rows of each depth end, in a hierarchy.
    pub fn layer_ends(&self) -> &[usize] {
        &self.layer_ends
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The table and row of an argument's values, if the entity has it.
    pub fn place<'a>(
        &self,
        store: &'a Store,
        argument: Argument,
        row: &Row,
    ) -> Option<(&'a Table, usize)> {
        let Argument::Removed(subscription) = argument else {
            return Self::locate(store, argument, row);
        };
        let backlog_row = self.definition.removals.row_in(subscription, row)?;
        Self::locate(store, argument, &Row { backlog_row, ..*row })
    }

    /// As `place`, with a removed value taken to be at the row's own `backlog_row`.
    pub fn locate<'a>(
        store: &'a Store,
        argument: Argument,
        row: &Row,
    ) -> Option<(&'a Table, usize)> {
        match argument {
            Argument::InTable(id) => Some((
                store.tables().get(row.table).filter(|table| table.has(id))?,
                row.row as usize,
            )),
            Argument::InSet(id, target) => {
                let set = store.sets().get(id).filter(|_| row.table != TableId::NOWHERE)?;
                Some((store.tables().get(set.table)?, set.find(row.entity, target)?))
            }
            Argument::Removed(subscription) => Some((
                store.changes().backlog(subscription).ok()?.rows(true),
                row.backlog_row as usize,
            )),
        }
    }

    /// Brings the rows up to date. An iteration `consumes` the changes that it selects by; a count does not.
    /// Returns whether anything had to be computed.
    pub fn select(&mut self, store: &mut Store, consumes: bool) -> Result<bool> {
        store.drain()?;
        fallible(|| self.update(store, consumes)).inspect_err(|_| {
            (self.picked_at, self.rows, self.ordered, self.was_copied) = Default::default();
        })
    }

    fn update(&mut self, store: &mut Store, consumes: bool) -> Result<bool> {
        self.tables(store, &[]);
        let mut inboxes = Vec::new();
        self.definition.filter.visit_leaves(&mut |leaf| {
            if let Filter::Unseen(subscription) = leaf
                && !inboxes.contains(subscription)
            {
                inboxes.push(*subscription);
            }
        });
        if consumes {
            self.definition.removals.take(store)?;
        }
        let is_reader = !self.definition.removals.is_empty() || !inboxes.is_empty();
        let staleness = if is_reader { Staleness::Rows } else { self.staleness(store) };
        let picks = staleness == Staleness::Rows;
        if picks {
            self.picked_at = None;
            self.rows.clear();
            let picker = Picker { store, filter: &self.definition.filter, matches: &self.matches };
            match &mut self.definition.removals {
                none if none.is_empty() => picker.all(&mut self.rows),
                removals => removals.pick(&picker, consumes, &mut self.rows)?,
            }
        }
        let computed = self.order(store, picks)?;
        self.picked_at = Some((store.tables().numbering(), store.tables().moves()));
        if computed || staleness == Staleness::Places {
            (self.was_copied, self.revision) = (false, self.revision + 1);
        }
        for subscription in inboxes.into_iter().filter(|_| consumes) {
            store.take_inbox(subscription)?;
        }
        Ok(computed)
    }

    fn staleness(&self, store: &Store) -> Staleness {
        let tables = store.tables();
        let Some((_, moves)) = self.picked_at.filter(|at| at.0 == tables.numbering()) else {
            return Staleness::Rows;
        };
        if moves == tables.moves() {
            return Staleness::Current;
        }
        let has_moved = |id: TableId| tables.all()[id.index()].moved_at() > moves;
        let set_has_moved = |id| store.sets().get(id).is_some_and(|set| has_moved(set.table));
        let is_displaced =
            |it: &Argument| matches!(*it, Argument::InSet(id, _) if set_has_moved(id));
        if self.matches.list().iter().any(|&id| has_moved(id))
            || self.definition.hierarchy.is_some_and(|(relation, _)| set_has_moved(relation))
            || self.sets_tested(store).iter().any(|set| has_moved(set.table))
            || self.have_targets_moved(store, moves)
        {
            Staleness::Rows
        } else if self.arguments().iter().any(is_displaced) {
            Staleness::Places
        } else {
            Staleness::Current
        }
    }

    /// A target comes to match, or ceases to, by entering or leaving a table that can hold matches.
    fn have_targets_moved(&self, store: &Store, moves: u64) -> bool {
        let mut have_moved = false;
        self.definition.filter.visit_leaves(&mut |leaf| {
            let Filter::Target(_, terms) = leaf else { return };
            have_moved |= store.tables().all().iter().any(|table| {
                table.moved_at() > moves
                    && table.is_archetype()
                    && terms.may_match(Subject { table: Some(table), verdicts: &[] })
            });
        });
        have_moved
    }

    /// Returns whether the rows or their order are new.
    fn order(&mut self, store: &Store, rows_are_new: bool) -> Result<bool> {
        let Definition { sorter, hierarchy, .. } = &mut self.definition;
        let resorted =
            sorter.as_mut().map(|it| it.update(store, &self.rows, rows_are_new)).transpose()?;
        if !resorted.unwrap_or(rows_are_new) {
            return Ok(false);
        }
        let mut ordered = self.ordered.take().unwrap_or_default();
        ordered.clear();
        let row = |place: u32| self.rows[place as usize];
        match (*hierarchy, &sorter) {
            (None, None) => return Ok(true),
            (None, Some(sorter)) => ordered.add_all(sorter.order().map(row)),
            (Some((relation, max_depth)), _) => {
                let set =
                    store.sets().get(relation).ok_or(Error::Corrupt("an unknown relation"))?;
                if rows_are_new {
                    let pairs = store.tables().all()[set.table.index()].count();
                    self.depths = depths(&self.rows, set, pairs, store.entities().slots());
                }
                let order;
                (order, self.layer_ends) = match sorter {
                    Some(sorter) => parents_first(sorter.order(), &self.depths, max_depth),
                    None => parents_first(0..self.rows.len() as u32, &self.depths, max_depth),
                };
                ordered.add_all(order.into_iter().map(row));
            }
        }
        self.ordered = Some(ordered);
        Ok(true)
    }
}
