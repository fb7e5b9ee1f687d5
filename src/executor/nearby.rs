//! Copies what a kernel reads of the entities that a `within` finds.
//!
//! Neighbours' fields lie all over their columns, and a kernel that fetched them by handle would
//! mostly wait for memory. If many rows search, the fields of the whole grid are copied once, in its
//! order, where neighbours are adjacent. Otherwise each search copies those of its own results.

use std::array::from_fn;

use super::bound::BoundKernel;
use super::reach::Scene;
use super::readers::{FieldReader, Home, SlotReader};
use crate::growth::{Grow, Reserve};
use crate::kernel::{Datum, Found, Results};
use crate::schema::{ComponentId, Scalar};
use crate::spatial::{Balls, Grid, Index};
use crate::store::entities::Handle;
use crate::workers::{Workers, share};

/// The grid is copied if it has at most this many points for each row that searches.
const POINTS_PER_ROW: usize = 3;
/// With fewer points for each, threads cost more than they save.
const POINTS_PER_THREAD: usize = 4096;
/// The points whose homes are looked up at once.
const BLOCK: usize = 256;

/// Where a datum is.
enum Origin<'a> {
    Handle,
    /// By table.
    Presence(Vec<bool>),
    Field(Scalar, FieldReader<'a>),
}

/// One site's copies of the whole grid. They are kept, since new pages would cost as much as copying.
#[derive(Default)]
pub struct GridCopies {
    doubles: Vec<Vec<u64>>,
    /// Four words to a record.
    words: Vec<Vec<[u32; 4]>>,
}

/// Some of the grid's entities, and their part of each copy.
type Share<'a> = (&'a [Handle], Vec<&'a mut [u64]>, Vec<&'a mut [[u32; 4]]>);

/// The data that are read of one site's results, each with its place among those.
pub struct Nearby<'a> {
    grid: &'a Grid,
    slots: SlotReader<'a>,
    doubles: Vec<(usize, Origin<'a>)>,
    words: Vec<(usize, Origin<'a>)>,
    /// The presence of components that everything in the grid has.
    certain: Vec<usize>,
    whole_grid: Option<&'a GridCopies>,
}

impl Origin<'_> {
    /// Gives each entity's datum to `put`. One that lacks it gets any value.
    #[inline(always)]
    fn read(&self, entities: &[Handle], homes: &[Home], mut put: impl FnMut(usize, u64)) {
        let homes = homes.iter().copied().enumerate();
        macro_rules! each {
            ($values:expr, $type:ty) => {
                homes.for_each(|(at, home)| {
                    put(at, <$type>::from_ne_bytes($values.get(home)) as u64)
                })
            };
        }
        match self {
            Self::Handle => entities.iter().enumerate().for_each(|(at, it)| put(at, it.to_bits())),
            Self::Presence(tables) => homes.for_each(|(at, (table, _))| {
                put(at, (tables.get(table as usize) == Some(&true)).into())
            }),
            Self::Field(Scalar::F64, values) => each!(values, u64),
            Self::Field(Scalar::F32 | Scalar::I32 | Scalar::U32, values) => each!(values, u32),
            Self::Field(Scalar::I16, values) => each!(values, i16),
            Self::Field(Scalar::U16, values) => each!(values, u16),
            Self::Field(Scalar::I8, values) => each!(values, i8),
            Self::Field(Scalar::U8 | Scalar::Bool, values) => each!(values, u8),
        }
    }
}

impl<'a> Nearby<'a> {
    pub fn new(
        data: impl Iterator<Item = Datum>,
        index: &'a Index,
        bound: &BoundKernel,
        Scene { store, pool, rows, .. }: Scene<'a>,
        copies: &'a mut GridCopies,
    ) -> Self {
        let (grid, slots) = (index.grid(), SlotReader::new(store));
        let (doubles, words, certain) = Default::default();
        let mut nearby = Self { grid, slots, doubles, words, certain, whole_grid: None };
        let tables = store.tables().all();
        for (at, datum) in data.enumerate() {
            match datum {
                Datum::Handle | Datum::Distance => nearby.doubles.push((at, Origin::Handle)),
                Datum::Presence { used } => {
                    let component = ComponentId(bound.uses[used]);
                    if index.tables().iter().all(|id| tables[id.index()].has(component)) {
                        nearby.certain.push(at);
                    } else {
                        let holders = tables.iter().map(|it| it.has(component)).collect();
                        nearby.words.push((at, Origin::Presence(holders)));
                    }
                }
                Datum::Field { used, field } => {
                    let scalar = bound.kernel.spec.uses[used].1.records()[0].fields[field].scalar;
                    let id = ComponentId(bound.uses[used]).field(field);
                    let list =
                        if scalar == Scalar::F64 { &mut nearby.doubles } else { &mut nearby.words };
                    list.push((at, Origin::Field(scalar, FieldReader::new(id, bound, store))));
                }
            }
        }
        if grid.size() <= rows * POINTS_PER_ROW {
            nearby.copy_grid(copies, pool);
            nearby.whole_grid = Some(copies);
        }
        nearby
    }

    fn copy_grid(&self, GridCopies { doubles, words }: &mut GridCopies, workers: &dyn Workers) {
        let size = self.grid.size();
        doubles.resize_with(self.doubles.len(), Vec::new);
        words.resize_with(self.words.len().div_ceil(4), Vec::new);
        doubles.iter_mut().for_each(|list| list.resize_to(size, 0));
        words.iter_mut().for_each(|list| list.resize_to(size, [0; 4]));
        let mut doubles: Vec<_> = doubles.iter_mut().map(Vec::as_mut_slice).collect();
        let mut words: Vec<_> = words.iter_mut().map(Vec::as_mut_slice).collect();
        let mut parts = Vec::new();
        for entities in self.grid.entity_lists() {
            let threads = (entities.len() / POINTS_PER_THREAD).clamp(1, workers.threads());
            for part in entities.chunks(entities.len().div_ceil(threads)) {
                parts.room_for(1).push((
                    part,
                    fronts(&mut doubles, part.len()),
                    fronts(&mut words, part.len()),
                ));
            }
        }
        let copy = |(entities, mut doubles, mut words): Share| {
            for (entities, start) in entities.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
                let mut homes = [(0, 0); BLOCK];
                let homes = self.homes_of(entities, &mut homes);
                for ((_, origin), out) in self.doubles.iter().zip(&mut doubles) {
                    let out = &mut out[start..][..entities.len()];
                    origin.read(entities, homes, |at, bits| out[at] = bits);
                }
                for (place, (_, origin)) in self.words.iter().enumerate() {
                    let out = &mut words[place / 4][start..][..entities.len()];
                    origin.read(entities, homes, |at, bits| out[at][place % 4] = bits as u32);
                }
            }
        };
        if size < 2 * POINTS_PER_THREAD {
            parts.into_iter().for_each(copy);
        } else {
            share(workers, parts.into_iter(), copy);
        }
    }

    /// Looks none up if only handles are read.
    #[inline]
    fn homes_of<'h>(&self, entities: &[Handle], room: &'h mut [Home]) -> &'h [Home] {
        if self.words.is_empty() && self.doubles.iter().all(|it| matches!(it.1, Origin::Handle)) {
            return &[];
        }
        room.iter_mut()
            .zip(entities)
            .for_each(|(home, &entity)| *home = self.slots.home_of(entity));
        &room[..entities.len()]
    }

    /// Searches for these lanes. All lanes' results before `first` stay as they are.
    pub fn within(
        &self,
        balls: &Balls,
        lanes: impl Iterator<Item = usize> + Clone,
        first: usize,
        Found { data, places }: &mut Found,
    ) {
        if first == 0 {
            places.clear();
        }
        self.grid.places_within(balls, lanes.clone(), places);
        let ranks = places.ranks();
        if ranks <= first {
            return;
        }
        self.certain.iter().for_each(|&at| data[at].ranks(ranks)[first..].fill([1u32; _]));
        let Some(copies) = self.whole_grid else {
            return lanes.for_each(|lane| self.copy_lane(lane, places.of(lane), first, data));
        };
        for (&(at, _), values) in self.doubles.iter().zip(&copies.doubles) {
            places.spread(values, first, data[at].ranks(ranks));
        }
        // The words that a last record lacks go to spare lists, which follow the site's own.
        let own = self.doubles.len() + self.words.len() + self.certain.len();
        data.resize_with(own + 3, Results::default);
        for (group, records) in self.words.chunks(4).zip(&copies.words) {
            let lists = from_fn(|word| group.get(word).map_or_else(|| own + word - 1, |it| it.0));
            let lists = data.get_disjoint_mut(lists).expect("each datum has a list of its own");
            places.spread_words(records, first, lists.map(|list| list.ranks(ranks)));
        }
    }

    fn copy_lane(&self, lane: usize, places: &[u32], first: usize, data: &mut [Results]) {
        const FEW: usize = 8;
        let later = places.get(first..).unwrap_or_default();
        for (some, start) in later.chunks(FEW).zip((first..).step_by(FEW)) {
            let (mut entities, mut homes) = ([0.0; FEW], [(0, 0); FEW]);
            entities
                .iter_mut()
                .zip(some)
                .for_each(|(it, &place)| *it = self.grid.entity_at(place as usize));
            let entities = &entities[..some.len()];
            let homes = self.homes_of(entities, &mut homes);
            for (at, origin) in &self.doubles {
                let out = &mut data[*at].ranks(places.len())[start..];
                origin.read(entities, homes, |at, bits| out[at][lane] = bits);
            }
            for (at, origin) in &self.words {
                let out = &mut data[*at].ranks(places.len())[start..];
                origin.read(entities, homes, |at, bits| out[at][lane] = bits as u32);
            }
        }
    }
}

/// Takes the first `count` elements off each list.
fn fronts<'a, T>(lists: &mut [&'a mut [T]], count: usize) -> Vec<&'a mut [T]> {
    lists
        .iter_mut()
        .map(|list| list.split_off_mut(..count).expect("it is as long as the grid"))
        .collect()
}
