//! A grid over the entities of a query. Their positions are copied first and sorted only when asked
//! for, so that fixing a moment costs little if nobody searches. After a few changes only those entities
//! are copied, and if that keeps happening between searches, a forest answers in place of the grid.

use std::cell::Cell;

use super::forest::Forest;
use super::grid::Grid;
use super::points::Points;
use crate::error::{Error, Result};
use crate::growth::{Collect, Grow};
use crate::query::{Queries, QueryId, Row};
use crate::schema::{ComponentId, FieldId, Scalar};
use crate::store::entities::{Handle, index_of};
use crate::store::memory::{Bytes, cast};
use crate::store::{Store, Table, TableId};
use crate::workers::{Alone, Workers};

/// x, y, z and the radius.
type Fields = [Option<FieldId>; 4];

/// Copying one entity alone, and one search, cost about as much as copying and sorting so many points.
const POINTS_PER_PATCH: usize = 64;
const POINTS_PER_SEARCH: usize = 32;
/// A forest costs about as much as this many grids.
const BUILDS_PER_FOREST: u32 = 12;

#[derive(Default)]
pub struct Index {
    fields: Fields,
    points: Points,
    previous: Points,
    /// That of the last whole capture, and at the last `prepare` its tables that had rows.
    query: Option<QueryId>,
    tables: Vec<TableId>,
    /// Where the store's trail was at the last capture.
    mark: Option<u64>,
    /// Where in `points` each entity index is, if it is there. Only a patch needs them.
    places: Vec<u32>,
    has_places: bool,
    grid: Grid,
    is_built: bool,
    pub builds: u64,
    forest: Option<Forest>,
    /// Since the points last changed.
    searches: usize,
    /// Grids in a row that a patch outdated after a few searches.
    wasted_builds: u32,
    /// Changes to the forest since it was last searched.
    unasked_changes: usize,
}

impl Index {
    pub fn new(fields: Fields, cell_size: f64) -> Self {
        Self { fields, grid: Grid::new(cell_size), is_built: true, ..Self::default() }
    }

    /// Fixes the moment that searches will see. A query `picks_rows` if its tables do not settle it.
    pub fn capture(
        &mut self,
        store: &mut Store,
        queries: &mut Queries,
        query: QueryId,
        picks_rows: bool,
    ) -> Result<()> {
        let fields = self.fields;
        store.drain()?;
        (self.mark, self.query) = (None, Some(query));
        let next = &mut self.previous;
        next.clear();
        if picks_rows {
            let rows = queries.select(query, store, false)?.rows();
            for rows in rows.chunk_by(|left, right| left.table == right.table) {
                let table = &store.tables().all()[rows[0].table.index()];
                append(next, store, fields, table, Some(rows))?;
            }
        } else {
            for id in queries.get(query)?.tables(store, &[]) {
                append(next, store, fields, &store.tables().all()[id.index()], None)?;
            }
        }
        if !next.is_same(&self.points) {
            std::mem::swap(next, &mut self.points);
            self.start_over();
        }
        self.mark = Some(store.trail_mut().mark());
        Ok(())
    }

    /// The indexes of the entities that structural changes have touched since the last capture, if
    /// they are known, and few enough to be worth a `patch` along with `more`.
    pub fn touched<'a>(&self, store: &'a Store, more: usize) -> Option<&'a [u32]> {
        let touched = store.trail().since(self.mark?)?;
        ((touched.len() + more) * POINTS_PER_PATCH <= self.points.len()).then_some(touched)
    }

    /// As `capture`, where only these entities may differ. The index of one that does not belong
    /// stands for it: a handle is never that small.
    pub fn patch(&mut self, store: &mut Store, entities: &[Cell<Handle>]) -> Result<()> {
        // If an allocation fails on the way, the next capture is a whole one.
        let mut forest = self.forest.take();
        self.mark = None;
        if !self.has_places && !entities.is_empty() {
            (0..self.points.len()).for_each(|at| self.note_place(at));
            self.has_places = true;
        }
        for entity in entities.iter().map(Cell::get) {
            self.previous.clear();
            if let Some(slot) = store.entities().slots().alive(entity)
                && let Some(table) = store.tables().get(slot.table())
            {
                let row =
                    Row { entity, table: slot.table(), row: slot.row() as u32, backlog_row: 0 };
                append(&mut self.previous, store, self.fields, table, Some(&[row]))?;
            }
            self.replace(index_of(entity), forest.as_mut());
        }
        self.forest = forest;
        if self.unasked_changes * POINTS_PER_SEARCH > self.points.len() {
            (self.forest, self.wasted_builds, self.unasked_changes) = (None, 0, 0);
        }
        self.mark = Some(store.trail_mut().mark());
        Ok(())
    }

    /// Puts `previous`, which is one point or none, in place of the point of an entity index.
    fn replace(&mut self, index: usize, mut forest: Option<&mut Forest>) {
        let place = self.places.get(index).map(|&at| at as usize);
        let place = place
            .filter(|&at| self.points.entities.get(at).is_some_and(|&it| index_of(it) == index));
        let comes = self.previous.len() > 0;
        if place.map_or(!comes, |at| self.points.is_same_at(at, &self.previous, 0)) {
            return;
        }
        (self.is_built, self.searches) = (false, 0);
        self.unasked_changes += usize::from(forest.is_some());
        if let Some(at) = place {
            forest.iter_mut().for_each(|forest| forest.remove(self.points.sphere(at)));
            self.points.swap_remove(at);
            self.note_place(at);
        }
        if comes {
            forest.iter_mut().for_each(|forest| forest.insert(self.previous.sphere(0)));
            self.places.resize_to(self.places.len().max(index + 1), 0);
            self.places[index] = self.points.len() as u32;
            self.points.append(&self.previous);
        }
    }

    fn note_place(&mut self, at: usize) {
        let Some(index) = self.points.entities.get(at).map(|&it| index_of(it)) else { return };
        self.places.resize_to(self.places.len().max(index + 1), 0);
        self.places[index] = at as u32;
    }

    /// For when any of the points may be new.
    fn start_over(&mut self) {
        self.has_places = false;
        (self.is_built, self.mark, self.forest) = (false, None, None);
        (self.searches, self.wasted_builds, self.unasked_changes) = (0, 0, 0);
    }

    /// Moves each captured point part of the way to where its entity is in `later`, if it is there.
    /// `blends` says which of x, y, z and the radius do. Those that `jumped`, in ascending order, stay
    /// where they are, as do those that get another parent.
    pub fn blend(
        &mut self,
        [earlier, later]: [&Store; 2],
        fraction: f64,
        blends: [bool; 4],
        (child_of, jumped): (ComponentId, &[Handle]),
    ) -> Result<()> {
        let [entities, lists @ ..] = self.points.lists_mut();
        let has_jumped = |entity: Handle| {
            let [was, is] =
                [earlier, later].map(|it| it.sets().get(child_of)?.first_target(index_of(entity)));
            was != is || jumped.binary_search_by(|it| it.total_cmp(&entity)).is_ok()
        };
        for ((list, field), blends) in lists.into_iter().zip(self.fields).zip(blends) {
            let Some(field) = field.filter(|_| blends) else { continue };
            let (owner, scalar) =
                (later.registry().owner(field)?, later.registry().field(field)?.1.scalar);
            for (value, &entity) in list.iter_mut().zip(entities.iter()) {
                let place = later
                    .entities()
                    .slots()
                    .alive(entity)
                    .and(later.place_of(owner, index_of(entity)));
                let Some((table, row)) = place.filter(|_| !has_jumped(entity)) else { continue };
                let Some(bytes) = table.position_of(field).map(|at| table.column(at).bytes) else {
                    continue;
                };
                let towards = |next| between(*value, next, fraction);
                *value = match scalar {
                    Scalar::F32 => (towards(cast::<f32>(bytes)[row].get().into()) as f32).into(),
                    _ => towards(cast::<f64>(bytes)[row].get()),
                };
            }
        }
        self.start_over();
        Ok(())
    }

    /// Readies the grid for a kernel. No row has moved since the last capture.
    pub fn prepare(
        &mut self,
        store: &Store,
        queries: &mut Queries,
        workers: &dyn Workers,
    ) -> Result<()> {
        self.build_on(workers);
        self.tables.clear();
        let Some(query) = self.query else { return Ok(()) };
        let has_rows = |id: &&TableId| store.tables().all()[id.index()].count() > 0;
        self.tables
            .add_all(queries.get(query)?.tables(store, &[]).iter().filter(has_rows).copied());
        Ok(())
    }

    /// As of the last `prepare`: every entity in the grid is in one of these.
    pub fn tables(&self) -> &[TableId] {
        &self.tables
    }

    pub fn build(&mut self) {
        self.build_on(&Alone);
    }

    fn build_on(&mut self, workers: &dyn Workers) {
        if !self.is_built {
            self.grid.rebuild(&self.points, workers);
            self.is_built = true;
            self.builds += 1;
        }
    }

    /// Readies one search: of the forest, if this gives one, and otherwise of the grid.
    pub fn prepare_search(&mut self) -> Option<&mut Forest> {
        let is_worth_a_grid = self.searches * POINTS_PER_SEARCH >= self.points.len();
        self.searches += 1;
        if is_worth_a_grid {
            self.wasted_builds = 0;
            self.build();
        } else if !self.is_built && self.forest.is_none() {
            self.wasted_builds += 1;
            if self.wasted_builds > BUILDS_PER_FOREST {
                self.forest = Some(Forest::new(&self.points, self.grid.cell_size));
            } else {
                self.build();
            }
        }
        let forest = self.forest.as_mut().filter(|_| !self.is_built)?;
        self.unasked_changes = 0;
        Some(forest)
    }

    /// As of the last `build`.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }
}

/// As `js/schema/blend.ts` has it.
fn between(from: f64, to: f64, fraction: f64) -> f64 {
    let apart = to - from;
    if apart == 0.0 || !apart.is_finite() { from } else { from + fraction * apart }
}

/// Appends these rows of a table, or all.
fn append(
    points: &mut Points,
    store: &Store,
    fields: Fields,
    table: &Table,
    rows: Option<&[Row]>,
) -> Result<()> {
    let missing = || Error::Corrupt("an entity without its position");
    let [entities, lists @ ..] = points.lists_mut();
    let first = entities.len();
    match rows {
        Some(rows) => entities.add_all(rows.iter().map(|row| row.entity)),
        None => entities.add_all(table.handles()[..table.count()].iter().map(Cell::get)),
    }
    for (list, field) in lists.into_iter().zip(fields) {
        let Some(field) = field.filter(|_| entities.len() > first) else { continue };
        let set = store.sets().get(store.registry().owner(field)?);
        let holder = set.map_or(table, |set| &store.tables().all()[set.table.index()]);
        let bytes = holder.column(holder.position_of(field).ok_or_else(missing)?).bytes;
        let places: Option<Vec<_>> = match set {
            Some(set) => {
                let places = entities[first..]
                    .iter()
                    .map(|&entity| set.first_row(entity).ok_or_else(missing));
                Some(places.try_listed()?)
            }
            None => rows.map(|rows| rows.iter().map(|row| row.row as usize).listed()),
        };
        let read = match store.registry().field(field)?.1.scalar {
            Scalar::F32 => read::<f32>,
            Scalar::F64 => read::<f64>,
            Scalar::I8 => read::<i8>,
            Scalar::I16 => read::<i16>,
            Scalar::I32 => read::<i32>,
            Scalar::U8 | Scalar::Bool => read::<u8>,
            Scalar::U16 => read::<u16>,
            Scalar::U32 => read::<u32>,
        };
        read(bytes, holder.count(), places.as_deref(), list);
    }
    Ok(())
}

fn read<T: bytemuck::Pod + Into<f64>>(
    bytes: &Bytes,
    count: usize,
    places: Option<&[usize]>,
    out: &mut Vec<f64>,
) {
    let column: &[Cell<T>] = &cast(bytes)[..count];
    match places {
        Some(places) => out.add_all(places.iter().map(|&place| column[place].get().into())),
        None => out.add_all(column.iter().map(|cell| cell.get().into())),
    }
}
