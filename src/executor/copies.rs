//! A kernel wants adjacent rows. Picked ones are copied together for it, and copied back.

use hashbrown::HashMap;

use super::batch::BoundKernel;
use crate::error::Result;
use crate::kernel::Input;
use crate::query::{Argument, View};
use crate::store::Store;
use crate::store::column::{Access, Column, by_width};
use crate::store::entities::{Handle, index_of};
use crate::store::memory::{Block, Bytes, cast, copy};

/// The rows that have the same optional components.
pub struct Group {
    pub present: Box<[bool]>,
    /// Among the query's rows.
    pub places: Vec<u32>,
    /// A copy for each of the kernel's inputs, and its width.
    copies: Vec<Option<(Block, usize)>>,
}

impl Group {
    pub fn column(&self, input: usize) -> Option<Column<'_>> {
        self.copies[input]
            .as_ref()
            .map(|(block, width)| Column { bytes: block.bytes(), width: *width })
    }

    /// Calls `visit` with each row's stored value of a field and its copy.
    fn pair_up(
        &self,
        input: usize,
        field: FieldAt,
        view: &View,
        store: &Store,
        visit: impl Fn(&Bytes, &Bytes),
    ) {
        let Some(copied) = self.column(input) else { return };
        let rows = view.rows();
        let same_table = |&a: &u32, &b: &u32| rows[a as usize].table == rows[b as usize].table;
        let mut done = 0;
        for run in self.places.chunk_by(same_table) {
            let place = |at: u32| View::place(store, field.argument, &rows[at as usize]);
            let column = place(run[0])
                .and_then(|(table, _)| Some(table.column(table.position_of(field.id)?)));
            let Some(column) = column else { return };
            by_width!(column.width, |access| {
                for (&at, turn) in run.iter().zip(done..) {
                    let row = match field.argument {
                        Argument::InTable(_) => Some(rows[at as usize].row as usize),
                        _ => place(at).map(|it| it.1),
                    };
                    let Some(row) = row else { continue };
                    visit(access.at(column.bytes, row), access.at(copied.bytes, turn));
                }
            });
            done += run.len();
        }
    }
}

#[derive(Clone, Copy)]
struct FieldAt {
    argument: Argument,
    id: crate::schema::FieldId,
}

impl FieldAt {
    fn new(bound: &BoundKernel, view: &View, param: usize, field: usize) -> Self {
        Self { argument: view.arguments()[param], id: bound.components[param].field(field) }
    }
}

fn group_rows(bound: &BoundKernel, view: &View, store: &Store) -> Vec<(Box<[bool]>, Vec<u32>)> {
    let params = &bound.kernel.spec.params;
    let mut present = vec![true; params.len()];
    if !params.iter().any(|param| param.optional) {
        return vec![(present.into(), (0..view.rows().len() as u32).collect())];
    }
    let mut groups = HashMap::<Box<[bool]>, Vec<u32>>::new();
    for (row, place) in view.rows().iter().zip(0..) {
        for ((present, param), &argument) in present.iter_mut().zip(params).zip(view.arguments()) {
            *present = !param.optional || View::place(store, argument, row).is_some();
        }
        groups.entry_ref(&present[..]).or_default().push(place);
    }
    groups.into_iter().collect()
}

pub fn copy_in(bound: &BoundKernel, view: &View, store: &Store) -> Result<Vec<Group>> {
    let inputs = bound.kernel.code.inputs();
    let filled = group_rows(bound, view, store).into_iter().map(|(present, places)| {
        let copies = inputs.iter().map(|input| {
            let width = match *input {
                Input::Entities => size_of::<Handle>(),
                Input::Field { param, .. } if !present[param] => return Ok(None),
                Input::Field { param, field, .. } => {
                    store.registry().field(bound.components[param].field(field))?.1.width()
                }
            };
            Ok(Some((Block::zeroed(places.len() * width)?, width)))
        });
        let group = Group { copies: copies.collect::<Result<_>>()?, present, places };
        for (at, input) in inputs.iter().enumerate() {
            match (*input, group.column(at)) {
                (Input::Field { param, field, .. }, _) => {
                    group.pair_up(at, FieldAt::new(bound, view, param, field), view, store, copy);
                }
                (Input::Entities, column) => {
                    let handles = column.iter().flat_map(|column| cast(column.bytes));
                    handles
                        .zip(&group.places)
                        .for_each(|(it, &at)| it.set(view.rows()[at as usize].entity));
                }
            }
        }
        Ok(group)
    });
    filled.collect()
}

pub fn copy_back(bound: &BoundKernel, view: &View, store: &mut Store, groups: &[Group]) {
    for (at, input) in bound.kernel.code.inputs().iter().enumerate() {
        let Input::Field { param, field, written: true } = *input else { continue };
        for group in groups {
            let field = FieldAt::new(bound, view, param, field);
            group.pair_up(at, field, view, store, |stored, copied| copy(copied, stored));
        }
        store.touch(bound.components[param], view.rows().iter().map(|row| index_of(row.entity)));
    }
}
