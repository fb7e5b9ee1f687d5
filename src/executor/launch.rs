//! One kernel with the addresses of its columns.
//!
//! A kernel wants adjacent rows. Where rows are listed instead, a tile of them at a time is copied
//! together for it, and what it writes is copied back while that is still in the cache.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr::{copy_nonoverlapping, null_mut};
use std::sync::Arc;

use super::bound::{BoundKernel, Compiled};
use super::listed::Listed;
use super::reach::Reach;
use crate::error::{Error, Result};
use crate::growth::Grow;
use crate::kernel::{Effects, Fault, Input, Kernel, PassInfo, Presence, Surroundings};
use crate::schema::FieldId;
use crate::store::column::{Access, Column, by_width};
use crate::store::entities::Handle;

/// What a tile's copies may take: half of a small first-level cache.
const TILE_BYTES: usize = 16 << 10;
/// Rows wider than this cost more to copy than to run one by one, where they are.
const WIDE_ROW_BYTES: usize = 512;
/// A tile is a whole number of the widest vectors.
const TILE_ALIGNMENT: usize = 8;

#[derive(Clone, Copy, Default)]
struct Shape {
    /// 0 for an absent optional component's.
    width: usize,
    written: bool,
}

/// Row 0 of each input's column.
struct Addresses(Box<[*mut u8]>);

// SAFETY: they are used only in `run` and `run_listed`, whose callers keep threads on different rows.
unsafe impl Sync for Addresses {}

pub struct Launch {
    pub kernel: Arc<Kernel>,
    /// The kernel's place in its wave.
    pub place: usize,
    columns: Addresses,
    shapes: Box<[Shape]>,
    present: Box<[bool]>,
    /// The fields that it touches, and whether it writes them.
    pub access: Box<[(FieldId, bool)]>,
}

/// What a run of a launch is given, and what it leaves.
pub struct Call<'a> {
    pub pass: PassInfo,
    pub reach: &'a Reach<'a>,
    pub effects: Effects,
    /// That of the first turn.
    pub fault: Option<Fault>,
}

impl Launch {
    /// `source` is asked about each of the kernel's inputs, by its place among them. Also gives how
    /// many rows each column has.
    pub fn new<'a>(
        bound: &BoundKernel,
        place: usize,
        present: Box<[bool]>,
        source: impl Fn(usize, &Input) -> Option<Column<'a>>,
    ) -> Result<(Self, Vec<usize>)> {
        let Compiled { code, spec, .. } = &*bound.kernel;
        let params = &spec.params;
        let mismatch = || Error::InvalidArgument("a kernel does not fit its query".into());
        if present.len() != params.len() {
            return Err(mismatch());
        }
        let count = code.inputs().len();
        let (mut columns, mut shapes) = (vec![null_mut(); count], vec![Shape::default(); count]);
        let (mut access, mut capacities) = (Vec::new(), vec![usize::MAX; count]);
        for (at, input) in code.inputs().iter().enumerate() {
            shapes[at] = match *input {
                Input::Entities => Shape { width: size_of::<Handle>(), written: false },
                Input::Present(_) | Input::Selected => Shape { width: 1, written: false },
                Input::Field { param, .. }
                    if !present[param] && params[param].presence == Presence::ByRun =>
                {
                    continue;
                }
                Input::Field { param, field, written } => {
                    access.push((bound.components[param].field(field), written));
                    Shape { width: params[param].record.fields[field].width(), written }
                }
            };
            let column =
                source(at, input).filter(|it| it.width == shapes[at].width).ok_or_else(mismatch)?;
            capacities[at] = column.bytes.len() / column.width;
            columns[at] = column.bytes.as_ptr().cast_mut().cast();
        }
        let (columns, shapes, access) = (Addresses(columns.into()), shapes.into(), access.into());
        Ok((Self { kernel: code.clone(), place, columns, shapes, present, access }, capacities))
    }

    /// # Safety
    /// The columns are alive and have these rows. No other thread writes those, or runs a launch on
    /// what this one writes in them. The reach was made for this kernel.
    #[inline]
    pub unsafe fn run(&self, rows: Range<usize>, call: &mut Call) {
        // SAFETY: the caller vouches for the launch's own columns.
        call.fault = unsafe { self.run_on(&self.columns.0, rows, call) };
    }

    /// # Safety
    /// As for `run`, of the rows that are listed at the positions in `range`. A written column's
    /// are all different.
    pub unsafe fn run_listed(&self, listed: &impl Listed, range: Range<usize>, call: &mut Call) {
        let row_bytes = self.shapes.iter().map(|shape| shape.width).sum::<usize>().max(1);
        let tile = (TILE_BYTES / row_bytes).clamp(1, range.len().max(1));
        let tile = tile.next_multiple_of(TILE_ALIGNMENT);
        let (mut copies, mut columns) = (Vec::<u64>::new(), self.columns.0.clone());
        let (is_wide, mut start) = (row_bytes > WIDE_ROW_BYTES, range.start);
        while start < range.end {
            let length = if is_wide { self.adjacent(listed, start..range.end) } else { tile };
            let part = start..range.end.min(start + length);
            start = part.end;
            let inputs = self.shapes.iter().enumerate().filter(|(_, shape)| shape.width > 0);
            let inputs = inputs.map(|(at, shape)| (at, shape, &listed.rows(at)[part.clone()]));
            let turns = &listed.turns()[part.clone()];
            // A kernel tells only of the first row that faults, which may not have the first turn.
            // So it is run again, row by row, and nothing may have been written in place before.
            let may_repeat =
                self.kernel.can_fault() && !is_wide && turns.len() > 1 && !listed.turns_rise();
            let is_in_place = |rows: &[u32]| !may_repeat && are_adjacent(rows);
            let mut used = 0;
            for (at, shape, rows) in inputs.clone() {
                if is_in_place(rows) {
                    columns[at] = self.columns.0[at].wrapping_add(rows[0] as usize * shape.width);
                    continue;
                }
                copies.resize_to(tile * row_bytes / size_of::<u64>(), 0);
                columns[at] = copies.as_mut_ptr().cast::<u8>().wrapping_add(used);
                used += tile * shape.width;
                // SAFETY: the caller vouches for the rows. `copies` has a tile's room for each
                // input, and is never resized to another length.
                unsafe { shuttle::<false>(self.columns.0[at], rows, columns[at], shape.width) };
            }
            let effects = (call.effects.calls.len(), call.effects.words.len());
            // SAFETY: each column now starts at the tile's rows, or at a copy of them.
            let fault = unsafe { self.run_on(&columns, 0..turns.len(), call) };
            if fault.is_some() && may_repeat {
                call.effects.calls.truncate(effects.0);
                call.effects.words.truncate(effects.1);
                // SAFETY: these rows are among the caller's. One row is in order, so this ends.
                part.for_each(|at| unsafe { self.run_listed(listed, at..at + 1, call) });
                continue;
            }
            let fault = fault.map(|it| Fault { row: turns[it.row] as usize, ..it });
            call.fault = call.fault.take().into_iter().chain(fault).min_by_key(|it| it.row);
            for recorded in &mut call.effects.calls[effects.0..] {
                recorded.row = turns[recorded.row as usize];
            }
            for (at, shape, rows) in inputs.filter(|it| it.1.written && !is_in_place(it.2)) {
                // SAFETY: as for the copy that this takes back.
                unsafe { shuttle::<true>(self.columns.0[at], rows, columns[at], shape.width) };
            }
        }
    }

    /// How many of the first rows in `range` follow each other in every column, and in their turns.
    fn adjacent(&self, listed: &impl Listed, range: Range<usize>) -> usize {
        let follows = |&at: &usize| {
            let mut inputs = (0..self.shapes.len()).filter(|&input| self.shapes[input].width > 0);
            listed.turns()[at] > listed.turns()[at - 1]
                && inputs.all(|input| listed.rows(input)[at] == listed.rows(input)[at - 1] + 1)
        };
        1 + range.skip(1).take_while(follows).count()
    }

    /// # Safety
    /// As for `run`, with these columns in the place of the launch's own.
    #[inline]
    unsafe fn run_on(
        &self,
        columns: &[*mut u8],
        rows: Range<usize>,
        call: &mut Call,
    ) -> Option<Fault> {
        let Call { pass, reach, effects, .. } = call;
        let around = Surroundings { spans: &reach.spans, oracle: *reach, effects };
        // SAFETY: `new` checked each column's width against the kernel's, and left only absent
        // optional ones null. The caller vouches for the rest.
        unsafe { self.kernel.run(columns, &self.present, rows, pass, around) }
    }
}

fn are_adjacent(rows: &[u32]) -> bool {
    let first = rows[0];
    // Without an early exit, the loop is vectorised.
    rows[rows.len() - 1].wrapping_sub(first) as usize == rows.len() - 1
        && (0..rows.len()).fold(true, |all, at| all & (rows[at] == first + at as u32))
}

/// Copies the values of `rows` to adjacent places, or `BACK` from there.
///
/// # Safety
/// `column` has those rows, which no other thread writes, and `copy` has room for them.
unsafe fn shuttle<const BACK: bool>(column: *mut u8, rows: &[u32], copy: *mut u8, width: usize) {
    by_width!(width, |access| {
        for (turn, &row) in rows.iter().enumerate() {
            let width = access.width();
            // SAFETY: the caller vouches for both places, which are in different allocations.
            unsafe {
                let (stored, copied) = (column.add(row as usize * width), copy.add(turn * width));
                let (from, to) = if BACK { (copied, stored) } else { (stored, copied) };
                copy_nonoverlapping(from, to, width);
            }
        }
    })
}
