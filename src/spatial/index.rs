//! A grid over the entities of a query. Their positions are copied first and sorted only when asked
//! for, so that fixing a moment costs little if nobody searches.

use std::cell::Cell;

use super::grid::Grid;
use super::points::Points;
use crate::error::{Error, Result};
use crate::growth::{Collect, Grow};
use crate::query::{Queries, QueryId, Row};
use crate::schema::{FieldId, Scalar};
use crate::store::entities::index_of;
use crate::store::memory::{Bytes, cast};
use crate::store::{Store, Table};

/// x, y, z and the radius.
type Fields = [Option<FieldId>; 4];

pub struct Index {
    fields: Fields,
    points: Points,
    previous: Points,
    grid: Grid,
    is_built: bool,
    pub builds: u64,
}

impl Index {
    pub fn new(fields: Fields, cell_size: f64) -> Self {
        let (grid, (points, previous)) = (Grid::new(cell_size), Default::default());
        Self { fields, points, previous, grid, is_built: true, builds: 0 }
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
        self.is_built &= next.is_same(&self.points);
        std::mem::swap(next, &mut self.points);
        Ok(())
    }

    /// Moves each captured point part of the way to where its entity is in `later`, if it is there.
    /// `blends` says which of x, y, z and the radius do.
    pub fn blend(&mut self, later: &Store, fraction: f64, blends: [bool; 4]) -> Result<()> {
        let [entities, lists @ ..] = self.points.lists_mut();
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
                let Some((table, row)) = place else { continue };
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
        self.is_built = false;
        Ok(())
    }

    pub fn build(&mut self) {
        if !self.is_built {
            self.grid.rebuild(&self.points);
            self.is_built = true;
            self.builds += 1;
        }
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
