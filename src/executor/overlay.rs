//! Lets a kernel take whole tables although its query has sparse components or pairs.
//!
//! Each table gets columns that say which rows run and which have an optional parameter, and columns
//! for that parameter's fields. Only the members of the sets are written there, so the cost follows
//! those and not the rows.

use std::cell::Cell;

use super::bound::BoundKernel;
use crate::error::{Error, Result};
use crate::growth::{Collect, Grow};
use crate::kernel::{Input, Presence, Subjects};
use crate::query::{Argument, Selection};
use crate::store::column::{Access, Column, by_width};
use crate::store::entities::{Handle, index_of};
use crate::store::memory::{Block, copy};
use crate::store::sets::Set;
use crate::store::{Store, Table};

/// One table's.
pub struct Overlay {
    /// For each of the kernel's inputs that is not in the table, its column and that column's width.
    columns: Vec<Option<(Block, usize)>>,
    /// For each parameter, the rows that have it and their rows in its set.
    members: Vec<Vec<[u32; 2]>>,
}

/// By table.
#[derive(Default)]
pub struct Overlays(pub Vec<Option<Overlay>>);

impl Overlay {
    /// None for a kernel that needs none.
    pub fn new(bound: &BoundKernel, table: &Table) -> Result<Option<Self>> {
        if !bound.has_overlay() {
            return Ok(None);
        }
        let params = &bound.kernel.spec.params;
        let columns = bound.kernel.code.inputs().iter().map(|input| {
            let width = match *input {
                Input::Field { param, field, .. } if params[param].presence == Presence::ByRow => {
                    params[param].record.fields[field].width()
                }
                Input::Present(_) | Input::Selected => 1,
                Input::Field { .. } | Input::Entities => return Ok(None),
            };
            Ok(Some((Block::zeroed(width * table.capacity())?, width)))
        });
        Ok(Some(Self { columns: columns.try_listed()?, members: vec![Vec::new(); params.len()] }))
    }

    pub fn column(&self, input: usize) -> Option<Column<'_>> {
        self.columns[input]
            .as_ref()
            .map(|(block, width)| Column { bytes: block.bytes(), width: *width })
    }
}

impl Overlays {
    fn each(&self) -> impl Iterator<Item = (usize, &Overlay)> {
        self.0.iter().enumerate().filter_map(|(table, overlay)| Some((table, overlay.as_ref()?)))
    }

    /// Visits at least every row of these tables whose entity is in the set: by going through the set or
    /// through the tables, whichever is shorter.
    fn visit_candidates(
        tables: &[usize],
        set: &Set,
        store: &Store,
        mut visit: impl FnMut(usize, usize, Handle),
    ) {
        let (all, slots) = (store.tables().all(), store.entities().slots());
        let handles =
            |table: usize| all[table].handles()[..all[table].count()].iter().map(Cell::get);
        if all[set.table.index()].count() > tables.iter().map(|&it| all[it].count()).sum::<usize>()
        {
            for &table in tables {
                handles(table).enumerate().for_each(|(row, entity)| visit(table, row, entity));
            }
            return;
        }
        for entity in handles(set.table.index()) {
            let Some(slot) = slots.get(index_of(entity)) else { continue };
            if store.tables().get(slot.table()).is_some_and(|table| slot.row() < table.count()) {
                visit(slot.table().index(), slot.row(), entity);
            }
        }
    }

    pub fn fill(
        &mut self,
        bound: &BoundKernel,
        selection: &Selection,
        store: &Store,
    ) -> Result<()> {
        let all = store.tables().all();
        let tables = self.each().map(|(table, _)| table).filter(|&it| all[it].count() > 0).listed();
        for (param, &argument) in selection.arguments().iter().enumerate() {
            let Argument::InSet(component, target) = argument else { continue };
            let set = store.sets().get(component).ok_or(Error::Corrupt("an unknown set"))?;
            self.0.iter_mut().flatten().for_each(|overlay| overlay.members[param].clear());
            Self::visit_candidates(&tables, set, store, |table, row, entity| {
                if let (Some(Some(overlay)), Some(home)) =
                    (self.0.get_mut(table), set.find(entity, target))
                {
                    overlay.members[param].add([row as u32, home as u32]);
                }
            });
        }
        for (at, &input) in bound.kernel.code.inputs().iter().enumerate() {
            match input {
                Input::Selected => self.select(at, &tables, selection, store),
                Input::Present(param) => {
                    for (table, overlay) in self.each() {
                        let Some(flags) = overlay.column(at) else { continue };
                        flags.range(0, all[table].count()).fill(&[Cell::new(0)]);
                        overlay.members[param]
                            .iter()
                            .for_each(|it| flags.bytes[it[0] as usize].set(1));
                    }
                }
                _ => self.shuttle::<false>(at, input, bound, store),
            }
        }
        Ok(())
    }

    fn select(&self, input: usize, tables: &[usize], selection: &Selection, store: &Store) {
        let mut tests: Vec<_> = self.0.iter().map(|_| None).collect();
        for &table in tables {
            let Some(flags) = self.0[table].as_ref().and_then(|it| it.column(input)) else {
                continue;
            };
            let test = selection.test_in(table, store);
            let rows = flags.range(0, store.tables().all()[table].count());
            rows.fill(&[Cell::new(test.passes_outsiders().into())]);
            tests[table] = Some((test, rows));
        }
        for set in selection.sets_tested(store) {
            Self::visit_candidates(tables, set, store, |table, row, entity| {
                if let Some(Some((test, flags))) = tests.get(table) {
                    flags.bytes[row].set(test.passes(entity).into());
                }
            });
        }
    }

    /// Copies one field of the members from their set, or `BACK` there.
    fn shuttle<const BACK: bool>(
        &self,
        at: usize,
        input: Input,
        bound: &BoundKernel,
        store: &Store,
    ) {
        let Input::Field { param, field, .. } = input else { return };
        let Some(set) = store.sets().get(bound.components[param]) else { return };
        let home = store.tables().all()[set.table.index()].column(field);
        for (_, overlay) in self.each() {
            let Some(column) = overlay.column(at) else { continue };
            by_width!(column.width, |access| for &[row, place] in &overlay.members[param] {
                let (own, stored) =
                    (access.at(column.bytes, row as usize), access.at(home.bytes, place as usize));
                if BACK { copy(own, stored) } else { copy(stored, own) }
            })
        }
    }

    pub fn write_back(&self, bound: &BoundKernel, store: &mut Store) {
        if !bound.has_overlay() {
            return;
        }
        for (at, &input) in bound.kernel.code.inputs().iter().enumerate() {
            if let Input::Field { written: true, .. } = input {
                self.shuttle::<true>(at, input, bound, store);
            }
        }
        for (param, &component) in bound.components.iter().enumerate() {
            if !bound.kernel.spec.params[param].writable || !store.changes().is_watched(component) {
                continue;
            }
            let written = self.each().flat_map(|(table, overlay)| {
                let handles = store.tables().all()[table].handles();
                overlay.members[param].iter().map(move |it| index_of(handles[it[0] as usize].get()))
            });
            let written = written.listed();
            store.touch(component, written.into_iter());
        }
    }
}

impl BoundKernel {
    pub fn has_overlay(&self) -> bool {
        let spec = &self.kernel.spec;
        spec.subjects == Subjects::Selected
            || spec.params.iter().any(|it| it.presence == Presence::ByRow)
    }
}
