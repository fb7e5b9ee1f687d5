//! Keeps rows sorted by a field, doing no more than the keys' changes call for.

use std::cell::Cell;

use super::rows::Row;
use crate::error::{Error, Result};
use crate::growth::{Grow, Reserve, zeroed};
use crate::schema::{FieldId, Scalar};
use crate::store::Store;
use crate::store::entities::index_of;
use crate::store::memory::{Bytes, cast};

/// A key that orders as the number does, with −0 equal to 0 and NaN after everything.
#[inline]
fn key_of(number: f64, descending: bool) -> u64 {
    let bits = (if descending { -number } else { number } + 0.0).to_bits();
    let ordered = bits ^ ((bits as i64 >> 63) as u64 | 1 << 63);
    if number.is_nan() { u64::MAX } else { ordered }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    key: u64,
    index: u32,
    /// Among the unsorted rows.
    place: u32,
}

pub struct Sorter {
    field: FieldId,
    descending: bool,
    /// For each unsorted row.
    keys: Vec<u64>,
    entries: Vec<Entry>,
    spare: Vec<Entry>,
}

impl Sorter {
    pub fn new(field: FieldId, descending: bool) -> Self {
        Self { field, descending, keys: Vec::new(), entries: Vec::new(), spare: Vec::new() }
    }

    /// Places among the unsorted rows.
    pub fn order(&self) -> impl Iterator<Item = u32> + Clone {
        self.entries.iter().map(|entry| entry.place)
    }

    /// Returns whether the order had to be worked out again.
    pub fn update(&mut self, store: &Store, rows: &[Row], rows_are_new: bool) -> Result<bool> {
        self.keys.resize_to(rows.len(), 0);
        let mut moved = Vec::new();
        self.read_keys(
            store,
            rows,
            &mut |place, key| {
                moved.add(Entry {
                    key,
                    index: index_of(rows[place].entity) as u32,
                    place: place as u32,
                });
            },
            rows_are_new,
        )?;
        moved.sort_unstable();
        if rows_are_new {
            self.entries = moved;
            return Ok(true);
        }
        if moved.is_empty() {
            return Ok(false);
        }
        let mut has_moved = zeroed::<bool>(rows.len());
        moved.iter().for_each(|entry| has_moved[entry.place as usize] = true);
        let mut moved = &moved[..];
        self.spare.clear();
        self.spare.room_for(rows.len());
        for entry in self.entries.iter().filter(|entry| !has_moved[entry.place as usize]) {
            while let Some((first, rest)) = moved.split_first().filter(|it| it.0 < entry) {
                self.spare.push(*first);
                moved = rest;
            }
            self.spare.push(*entry);
        }
        self.spare.extend(moved);
        std::mem::swap(&mut self.entries, &mut self.spare);
        Ok(true)
    }

    /// Reports each key that differs from the last time, or `all`.
    fn read_keys(
        &mut self,
        store: &Store,
        rows: &[Row],
        report: &mut dyn FnMut(usize, u64),
        all: bool,
    ) -> Result<()> {
        let scalar = store.registry().field(self.field)?.1.scalar;
        let set = store.sets().get(store.registry().owner(self.field)?);
        let mut start = 0;
        while let Some(first) = rows.get(start) {
            let table = store.tables().get(set.map_or(first.table, |set| set.table));
            let column = table.and_then(|table| Some(table.column(table.position_of(self.field)?)));
            let bytes = column.ok_or(Error::Corrupt("a row without its sort key"))?.bytes;
            let places = rows[start..].iter().map_while(|row| match set {
                Some(set) => set.first_row(row.entity),
                None => (row.table == first.table).then_some(row.row as usize),
            });
            let mut run = Run {
                keys: &mut self.keys[start..],
                descending: self.descending,
                all,
                report: |at, key| report(start + at, key),
            };
            let read = match scalar {
                Scalar::F32 => run.read::<f32>(bytes, places),
                Scalar::F64 => run.read::<f64>(bytes, places),
                Scalar::I8 => run.read::<i8>(bytes, places),
                Scalar::I16 => run.read::<i16>(bytes, places),
                Scalar::I32 => run.read::<i32>(bytes, places),
                Scalar::U8 | Scalar::Bool => run.read::<u8>(bytes, places),
                Scalar::U16 => run.read::<u16>(bytes, places),
                Scalar::U32 => run.read::<u32>(bytes, places),
            };
            start += read.max(1);
        }
        Ok(())
    }
}

/// The keys of consecutive rows that lie in one column.
struct Run<'a, Report> {
    keys: &'a mut [u64],
    descending: bool,
    all: bool,
    report: Report,
}

impl<Report: FnMut(usize, u64)> Run<'_, Report> {
    fn read<T: bytemuck::Pod + Into<f64>>(
        &mut self,
        bytes: &Bytes,
        places: impl Iterator<Item = usize>,
    ) -> usize {
        let (column, mut read): (&[Cell<T>], _) = (cast(bytes), 0);
        for (old, place) in self.keys.iter_mut().zip(places) {
            let key = key_of(column[place].get().into(), self.descending);
            if key != *old || self.all {
                *old = key;
                (self.report)(read, key);
            }
            read += 1;
        }
        read
    }
}
