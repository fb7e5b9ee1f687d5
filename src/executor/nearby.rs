//! Copies what a kernel reads of the entities that a `within` finds.
//!
//! Neighbours' fields lie all over their columns, and a kernel that fetched them by handle would
//! mostly wait for memory. If many rows search, the fields of the whole grid are copied once, in its
//! order, where neighbours are adjacent. Otherwise each search copies those of its own results.

use super::bound::BoundKernel;
use super::readers::{FieldReader, SlotReader};
use crate::growth::{Grow, Reserve};
use crate::kernel::{Datum, Found, Scalars, Source, Span};
use crate::schema::ComponentId;
use crate::spatial::{Grid, Point};
use crate::store::Store;
use crate::store::entities::Handle;

/// The grid is copied if it has at most this many points for each row that searches.
const POINTS_PER_ROW: usize = 8;

/// Where a datum is, by table.
enum Origin<'a> {
    Handle,
    Presence(Vec<bool>),
    Field { width: usize, values: FieldReader<'a> },
}

/// Room for one site's copies of the whole grid. New pages in each run would cost as much as copying.
#[derive(Default)]
pub struct GridCopies {
    entities: Vec<Handle>,
    homes: Vec<(u32, u32)>,
    copies: Vec<Scalars>,
}

/// The data that are read of one site's results.
pub struct Nearby<'a> {
    grid: &'a Grid,
    slots: SlotReader<'a>,
    /// In the order of their sources.
    origins: Vec<(usize, Origin<'a>)>,
    whole_grid: Option<&'a [Scalars]>,
}

impl<'a> Origin<'a> {
    fn new(datum: Datum, bound: &BoundKernel, store: &'a Store) -> Self {
        let tables = store.tables().all().iter();
        match datum {
            Datum::Handle => Self::Handle,
            Datum::Presence { used } => {
                Self::Presence(tables.map(|it| it.has(ComponentId(bound.uses[used]))).collect())
            }
            Datum::Field { used, field } => {
                let width = bound.kernel.spec.uses[used].1.records()[0].fields[field].width();
                let id = ComponentId(bound.uses[used]).field(field);
                Self::Field { width, values: FieldReader::new(id, bound, store) }
            }
        }
    }

    /// `homes` has each entity's table and row. An entity that lacks the datum gets any value.
    fn copy(&self, entities: &[Handle], homes: &[(u32, u32)], out: &mut Scalars) {
        match self {
            Self::Handle => {
                let bytes = out.resize(entities.len(), size_of::<Handle>());
                bytes.copy_from_slice(bytemuck::cast_slice(entities));
            }
            Self::Presence(tables) => {
                for (byte, &(table, _)) in out.resize(homes.len(), 1).iter_mut().zip(homes) {
                    *byte = (tables.get(table as usize) == Some(&true)).into();
                }
            }
            Self::Field { width, values } => {
                values.gather(homes, *width, out.resize(homes.len(), *width))
            }
        }
    }
}

impl<'a> Nearby<'a> {
    /// For a run over this many `rows`.
    pub fn new(
        site: usize,
        grid: &'a Grid,
        rows: usize,
        bound: &BoundKernel,
        store: &'a Store,
        GridCopies { entities, homes, copies }: &'a mut GridCopies,
    ) -> Self {
        let sources = bound.kernel.code.sources().iter().enumerate();
        let origins = sources.filter_map(|(at, source)| match *source {
            Source::Nearby { site: own, datum } if own == site => {
                Some((at, Origin::new(datum, bound, store)))
            }
            _ => None,
        });
        let slots = SlotReader::new(store);
        let mut nearby = Self { grid, slots, origins: origins.collect(), whole_grid: None };
        if grid.size() <= rows * POINTS_PER_ROW {
            entities.clear();
            entities.room_for(grid.size());
            grid.entities().for_each(|entity| entities.push(entity));
            nearby.copy(entities, homes, copies);
            nearby.whole_grid = Some(copies);
        }
        nearby
    }

    /// Those that hold for the whole run, each with the place of its source.
    pub fn spans(&self) -> impl Iterator<Item = (usize, Span)> {
        let copies = self.whole_grid.unwrap_or_default();
        self.origins.iter().zip(copies).map(|(&(at, _), copy)| (at, copy.span()))
    }

    pub fn within(&self, point: Point, distance: f64, except: Option<Handle>, found: &mut Found) {
        found.places.clear();
        if self.whole_grid.is_some() {
            return self.grid.places_within(point, distance, except, &mut found.places);
        }
        found.numbers.clear();
        self.grid.within(point, distance, except, &mut found.numbers);
        found.places.add_all(0..found.numbers.len() as u32);
        self.copy(&found.numbers, &mut found.homes, &mut found.nearby);
    }

    fn copy(&self, entities: &[Handle], homes: &mut Vec<(u32, u32)>, out: &mut Vec<Scalars>) {
        let is_handle = |(_, origin): &(usize, Origin)| matches!(origin, Origin::Handle);
        let looked_up = if self.origins.iter().all(is_handle) { &[] } else { entities };
        homes.clear();
        homes.add_all(looked_up.iter().map(|&entity| self.slots.home_of(entity)));
        out.resize_with(self.origins.len(), Scalars::default);
        for ((_, origin), out) in self.origins.iter().zip(out) {
            origin.copy(entities, homes, out);
        }
    }
}
