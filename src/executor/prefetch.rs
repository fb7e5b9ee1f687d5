//! Asks the CPU for the rows that a searching kernel is about to need. In the grid's order they lie
//! all over their columns, and the kernel would otherwise wait for each in turn.
#![allow(unsafe_code)]

use std::cell::Cell;

use super::batch::BoundKernel;
use super::reach::Reach;
use crate::kernel::{Input, Oracle, Question, Search, Source};
use crate::schema::{ComponentId, FieldId};
use crate::store::entities::SLOT_WORDS;
use crate::store::{Store, Table};

/// How many rows ahead a row's own fields are asked for.
const OWN_LEAD: usize = 4;

/// An array's address, which is only ever a hint, and the bytes of an element.
#[derive(Clone, Copy, Default)]
pub struct Stride(usize, usize);

impl Stride {
    pub fn of<T>(list: &[T]) -> Self {
        Self(list.as_ptr() as usize, size_of::<T>())
    }

    #[inline]
    pub fn prefetch(self, element: u32) {
        let address = self.0.wrapping_add(self.1 * element as usize) as *const i8;
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch reads nothing and cannot fault, whatever the address.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address);
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = address;
    }
}

/// What one kernel reads in one table.
#[derive(Default)]
pub struct Targets {
    /// Read only in the row that runs.
    own: Vec<Stride>,
    /// Read in its neighbours.
    shared: Vec<Stride>,
    slots: Stride,
}

impl Targets {
    pub fn new(bound: &BoundKernel, store: &Store, table: &Table) -> Self {
        let stride = |id: FieldId| {
            let column = table.column(table.position_of(id)?);
            Some(Stride(column.bytes.as_ptr().addr(), column.width))
        };
        let code = &bound.kernel.code;
        let shared = code.sources().iter().filter_map(|source| match *source {
            Source::Columns { used, field } => stride(ComponentId(bound.uses[used]).field(field)),
            _ => None,
        });
        let shared: Vec<_> = shared.collect();
        let own = code.inputs().iter().filter_map(|input| match *input {
            Input::Field { param, field, .. } => stride(bound.components[param].field(field)),
            Input::Entities => Some(Stride(table.handles().as_ptr().addr(), size_of::<f64>())),
        });
        let own = own.filter(|own| shared.iter().all(|it| it.0 != own.0)).collect();
        let slots = store.entities().slots().words().as_ptr().addr();
        Self { own, shared, slots: Stride(slots, SLOT_WORDS * size_of::<i32>()) }
    }
}

/// Answers as its reach does, and keeps ahead of the rows that ask.
pub struct Prefetcher<'a> {
    pub reach: &'a Reach<'a>,
    pub targets: &'a Targets,
    pub rows: &'a [u32],
    /// The entity index that each of `rows` had when they were ordered.
    pub indexes: &'a [u32],
    /// How far along `rows` a row's neighbours may lie.
    pub lead: usize,
    /// The first of `rows` that has not searched yet.
    pub turn: Cell<usize>,
}

impl Oracle for Prefetcher<'_> {
    fn approach(&self, row: usize) {
        let Self { targets, rows, .. } = self;
        let mut turn = self.turn.get();
        while turn < rows.len() && (turn == 0 || rows[turn - 1] as usize != row) {
            if let Some(&row) = rows.get(turn + OWN_LEAD) {
                targets.own.iter().for_each(|column| column.prefetch(row));
            }
            if let Some((&row, &index)) =
                rows.get(turn + self.lead).zip(self.indexes.get(turn + self.lead))
            {
                targets.shared.iter().for_each(|column| column.prefetch(row));
                targets.slots.prefetch(index);
            }
            turn += 1;
        }
        self.turn.set(turn);
    }

    fn answer(&self, question: Question, arguments: &[f64]) -> f64 {
        self.reach.answer(question, arguments)
    }

    fn search(&self, search: Search, arguments: &[f64], found: &mut Vec<f64>) -> usize {
        self.reach.search(search, arguments, found)
    }
}
