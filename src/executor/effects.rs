//! Makes the calls that a kernel has recorded, when nothing observes them. The result is that of
//! `js/systems/effects.ts`, which makes them otherwise.

use std::cell::Cell;

use super::outcome::Calls;
use crate::error::{Error, Result};
use crate::growth::Reserve;
use crate::kernel::{Effects, Recorded};
use crate::schema::Scalar;
use crate::store::Store;
use crate::store::accumulate::Accumulator;
use crate::store::entities::{Handle, index_of};
use crate::store::record::{HEAD_WORDS, OP_BITS, Op, REPEAT};

/// What the calls of one site do.
pub enum Recipe {
    /// By its place among the kernel's accumulators.
    Accumulate(usize),
    /// All but a spawn and an event take their entity first.
    Record { op: Op, pieces: Vec<Piece> },
}

/// Some words of a record's items, and perhaps a value that follows them.
pub struct Piece {
    pub words: Vec<u32>,
    pub value: Option<Value>,
}

/// It takes the call's next numbers.
pub struct Value {
    pub scalar: Scalar,
    pub length: usize,
    /// Whether a number comes first that is 1 if the whole piece is left out.
    pub optional: bool,
}

/// What a kernel's effects mean in one world.
#[derive(Default)]
pub struct Recipes {
    pub by_site: Vec<Option<Recipe>>,
    pub accumulators: Vec<Accumulator>,
}

/// Why a call was not made.
pub enum Refusal {
    /// A number is out of range. These are the call's words, with which JavaScript can word the error.
    Range(Vec<f64>),
    Store(Error),
}

impl Recipes {
    pub fn get(&self, site: usize) -> Option<&Recipe> {
        self.by_site.get(site)?.as_ref()
    }

    pub fn emits_at(&self, site: usize) -> bool {
        matches!(self.get(site), Some(Recipe::Record { op: Op::Emit, .. }))
    }

    /// Whether any call is a structural change.
    pub fn moves_rows(&self) -> bool {
        let mut recipes = self.by_site.iter().flatten();
        recipes.any(|it| matches!(it, Recipe::Record { op, .. } if *op != Op::Emit))
    }

    pub fn accumulate(&self, calls: &Calls, store: &mut Store) -> Result<()> {
        if self.accumulators.is_empty() {
            return Ok(());
        }
        let values = calls.iter().filter_map(|call| match self.get(call.site)? {
            // A singleton's has no entity, and reads its value for one.
            &Recipe::Accumulate(place) => {
                Some((place, *call.numbers.first()?, *call.numbers.last()?))
            }
            Recipe::Record { .. } => None,
        });
        store.accumulate(&self.accumulators, values)
    }

    /// Sends the events, at this moment, and applies the structural changes. A refused call stops its
    /// row's later ones. Gives the first, with the entity of that row. `records` is room to work in.
    pub fn make_calls(
        &self,
        calls: &Calls,
        store: &mut Store,
        moment: f64,
        records: &mut Vec<u32>,
    ) -> Option<(Refusal, Option<Handle>)> {
        let mut writer = Writer { records, repeatable: usize::MAX, moment };
        let mut first = None;
        writer.records.clear();
        for (visit, effects) in calls.effects {
            let mut stopped = None;
            let mut rest = &effects.calls[..];
            while let Some(&call) = rest.split_off_first() {
                let (site, numbers) = effects.get(call);
                let Some(&Recipe::Record { op, ref pieces }) = self.get(site) else { continue };
                if stopped == Some(call.row) {
                    continue;
                }
                if let Err(error) = writer.write(site, op, pieces, numbers, store) {
                    stopped = Some(call.row);
                    let numbers = &numbers[..calls.kernel.arguments_at(site)];
                    let words = || [&[site as f64], numbers].concat();
                    let refusal =
                        error.map_or_else(|| Refusal::Range(words()), |it| Refusal::Store(*it));
                    let entity = calls.entity_at((visit.origin, call.row as usize), store);
                    first = first.or(Some((refusal, entity)));
                } else if writer.repeatable == site && op != Op::Spawn {
                    rest = writer.repeat_all(rest, effects, store);
                }
            }
        }
        let words = Cell::from_mut(&mut writer.records[..]).as_slice_of_cells();
        let refused = store.apply_buffered(words).err();
        first.or(refused.map(|error| (Refusal::Store(error), None)))
    }
}

struct Writer<'a> {
    records: &'a mut Vec<u32>,
    /// The site of the last record, if that has no values.
    repeatable: usize,
    moment: f64,
}

/// The error is None for a number out of range.
type Written = std::result::Result<(), Option<Box<Error>>>;

impl Writer<'_> {
    /// `numbers` start with the call's.
    #[inline(always)]
    fn write(
        &mut self,
        site: usize,
        op: Op,
        pieces: &[Piece],
        numbers: &[f64],
        store: &mut Store,
    ) -> Written {
        if matches!(op, Op::Spawn | Op::Emit) {
            return self.write_without_entity(site, op, pieces, numbers, store);
        }
        let Some((&entity, numbers)) = numbers.split_first() else { return Ok(()) };
        let Some(slot) = store.entities().slots().alive(entity) else { return Ok(()) };
        let place = (index_of(entity) as u32, slot.generation() as u32);
        if self.repeatable == site {
            self.repeat(place);
        } else {
            let start = self.write_items(pieces, numbers).ok_or(None)?;
            self.close(start, site, op, pieces, place);
        }
        Ok(())
    }

    #[inline(never)]
    fn write_without_entity(
        &mut self,
        site: usize,
        op: Op,
        pieces: &[Piece],
        numbers: &[f64],
        store: &mut Store,
    ) -> Written {
        let repeats = self.repeatable == site;
        let start = if repeats {
            self.records.len()
        } else {
            self.write_items(pieces, numbers).ok_or(None)?
        };
        if op == Op::Emit {
            let items = Cell::from_mut(&mut self.records[start + HEAD_WORDS..]).as_slice_of_cells();
            let sent = store.emit(items, self.moment);
            self.records.truncate(start);
            return sent.map_err(|error| Some(Box::new(error)));
        }
        let place = store.take_handle().map_err(|error| {
            self.records.truncate(start);
            Some(Box::new(error))
        })?;
        if repeats {
            self.repeat(place)
        } else {
            self.close(start, site, op, pieces, place)
        }
        Ok(())
    }

    /// Takes the calls of the last record's site that come next, and gives the others.
    #[inline(never)]
    fn repeat_all<'c>(
        &mut self,
        calls: &'c [Recorded],
        effects: &Effects,
        store: &Store,
    ) -> &'c [Recorded] {
        let (slots, site) = (store.entities().slots(), self.repeatable as f64);
        for (at, call) in calls.iter().enumerate() {
            let Some(&[its_site, entity]) = effects.words[call.at as usize..].first_chunk() else {
                return &calls[at..];
            };
            if its_site.to_bits() != site.to_bits() {
                return &calls[at..];
            }
            if let Some(slot) = slots.alive(entity) {
                self.repeat((index_of(entity) as u32, slot.generation() as u32));
            }
        }
        &[]
    }

    #[inline(always)]
    fn repeat(&mut self, (index, generation): (u32, u32)) {
        self.records.room_for(2).extend_from_slice(&[index << OP_BITS | REPEAT, generation]);
    }

    #[inline(always)]
    fn close(
        &mut self,
        start: usize,
        site: usize,
        op: Op,
        pieces: &[Piece],
        (index, generation): (u32, u32),
    ) {
        let head = ((self.records.len() - start) as u32) << OP_BITS | op as u32;
        self.records[start..][..HEAD_WORDS].copy_from_slice(&[head, index, generation]);
        let has_values = pieces.iter().rev().any(|piece| piece.value.is_some());
        self.repeatable = if has_values { usize::MAX } else { site };
    }

    /// Leaves room for a head before them, and gives its place. Out of range, it writes nothing.
    #[inline(always)]
    fn write_items(&mut self, pieces: &[Piece], mut numbers: &[f64]) -> Option<usize> {
        let start = self.records.len();
        self.records.room_for(HEAD_WORDS).extend_from_slice(&[0; HEAD_WORDS]);
        for piece in pieces {
            if piece.write(&mut numbers, self.records).is_none() {
                self.records.truncate(start);
                return None;
            }
        }
        Some(start)
    }
}

impl Piece {
    #[inline(always)]
    fn write(&self, numbers: &mut &[f64], records: &mut Vec<u32>) -> Option<()> {
        let mut values: &[f64] = &[];
        if let Some(Value { length, optional, .. }) = self.value {
            let is_left_out = optional && *numbers.split_off_first()? != 0.0;
            values = numbers.split_off(..length)?;
            if is_left_out {
                return Some(());
            }
        }
        records.room_for(self.words.len() + 2 * values.len());
        // Most are too short for a call of `memcpy` to pay.
        self.words.iter().for_each(|&word| records.push(word));
        let Some(Value { scalar, .. }) = self.value else { return Some(()) };
        if let (Scalar::F32, &[number]) = (scalar, values) {
            records.push((number as f32).to_bits());
            return Some(());
        }
        let (mut word, mut filled) = (0, 0);
        for &number in values {
            word |= bits_of(scalar, number)? << filled;
            filled += 8 * scalar.bytes() as u32;
            while filled >= u32::BITS {
                records.push(word as u32);
                (word, filled) = (word >> u32::BITS, filled - u32::BITS);
            }
        }
        if filled > 0 {
            records.push(word as u32);
        }
        Some(())
    }
}

/// As a call stores it: an integer loses its fraction, and must be in range.
#[inline(always)]
fn bits_of(scalar: Scalar, number: f64) -> Option<u64> {
    macro_rules! integer {
        ($type:ty, $unsigned:ty) => {{
            let fits =
                f64::from(<$type>::MIN) - 1.0 < number && number < f64::from(<$type>::MAX) + 1.0;
            fits.then(|| u64::from(number as $type as $unsigned))
        }};
    }
    match scalar {
        Scalar::F64 => Some(number.to_bits()),
        Scalar::F32 => Some((number as f32).to_bits().into()),
        Scalar::I8 => integer!(i8, u8),
        Scalar::I16 => integer!(i16, u16),
        Scalar::I32 => integer!(i32, u32),
        Scalar::U8 | Scalar::Bool => integer!(u8, u8),
        Scalar::U16 => integer!(u16, u16),
        Scalar::U32 => integer!(u32, u32),
    }
}
