//! What a kernel reads beyond its own row, looked up for one run.

use super::bound::BoundKernel;
use super::nearby::{GridCopies, Nearby};
use super::readers::PairReader;
use crate::error::{Error, Result};
use crate::growth::Grow;
use crate::kernel::{Found, Oracle, Search, SearchKind, Source, Span, Use};
use crate::schema::ComponentId;
use crate::spatial::{Grid, Hit, Index};
use crate::store::{Store, Table};

/// What answers for one entry of `uses`.
enum Answerer<'a> {
    Nothing,
    Set(PairReader<'a>),
    Grid(&'a Grid),
}

/// The store stays borrowed, and so unmoved, for as long as the spans are used.
pub struct Reach<'a> {
    pub spans: Vec<Span>,
    /// What the spans of `Source::Columns` and `Source::Presence` point at.
    columns: Vec<Vec<Span>>,
    presence: Vec<Vec<u8>>,
    answerers: Vec<Answerer<'a>>,
    /// By the site of a `within`.
    nearby: Vec<Option<Nearby<'a>>>,
}

fn mismatch() -> Error {
    Error::InvalidArgument("a kernel does not fit its uses".into())
}

impl<'a> Reach<'a> {
    /// For a kernel that keeps to its row.
    pub const NONE: Self = Self {
        spans: Vec::new(),
        columns: Vec::new(),
        presence: Vec::new(),
        answerers: Vec::new(),
        nearby: Vec::new(),
    };

    /// For a run over this many `rows`.
    pub fn new(
        bound: &'a BoundKernel,
        store: &'a Store,
        indexes: &'a [Index],
        rows: usize,
        copies: &'a mut Vec<GridCopies>,
    ) -> Result<Self> {
        let answerers =
            bound.kernel.spec.uses.iter().zip(&bound.uses).map(|((_, entry), &id)| match entry {
                Use::Relation(_) | Use::Component { sparse: true, .. } => {
                    store.sets().get(ComponentId(id)).map(PairReader::new).map(Answerer::Set)
                }
                Use::Spatial { .. } => indexes.get(id as usize).map(|it| Answerer::Grid(it.grid())),
                _ => Some(Answerer::Nothing),
            });
        let mut reach = Self {
            answerers: answerers.collect::<Option<_>>().ok_or_else(mismatch)?,
            ..Self::NONE
        };
        for &source in bound.kernel.code.sources() {
            let span = reach.span(source, bound, store)?;
            reach.spans.push(span);
        }
        let searches = || bound.kernel.code.searches();
        copies.resize_with(searches().count(), GridCopies::default);
        for (Search { site, used, kind, .. }, copies) in searches().zip(copies) {
            let (SearchKind::Within, &Answerer::Grid(grid)) = (kind, &reach.answerers[used]) else {
                continue;
            };
            let nearby = Nearby::new(site, grid, rows, bound, store, copies);
            nearby.spans().for_each(|(source, span)| reach.spans[source] = span);
            reach.nearby.resize_with(reach.nearby.len().max(site + 1), || None);
            reach.nearby[site] = Some(nearby);
        }
        Ok(reach)
    }

    fn span(&mut self, source: Source, bound: &BoundKernel, store: &Store) -> Result<Span> {
        let tables = store.tables().all();
        let component = |used: usize| ComponentId(bound.uses[used]);
        let column = |table: &Table, used: usize, field: usize| {
            let scalar = bound.kernel.spec.uses[used].1.records()[0].fields[field].scalar;
            let position = table.position_of(component(used).field(field));
            position
                .map_or(Span::EMPTY, |it| Span::of(table.column(it).bytes).grouped(scalar.bytes()))
        };
        let set = |used: usize| store.sets().get(component(used)).ok_or_else(mismatch);
        let index = |used: usize| Result::Ok(set(used)?.index(false).ok_or_else(mismatch)?.parts());
        Ok(match source {
            Source::Slots => Span::of(store.entities().slots().words()),
            Source::List { used } => Span::of(&bound.kernel.lists[used]),
            Source::Found { .. } | Source::Nearby { .. } | Source::Unread => Span::EMPTY,
            Source::Directory { used } => Span::of(index(used)?.0),
            Source::Pages { used } => Span::of(index(used)?.1),
            Source::Targets { used } => Span::of(set(used)?.all_targets()),
            Source::Presence { used } => {
                keep(&mut self.presence, tables.iter().map(|it| it.has(component(used)).into()))
            }
            Source::Columns { used, field } => {
                keep(&mut self.columns, tables.iter().map(|it| column(it, used, field)))
            }
            Source::Column { used, field } => {
                let home = store.tables().find(&[component(used)]).ok_or_else(mismatch)?;
                column(&tables[home.index()], used, field)
            }
        })
    }
}

fn keep<T>(lists: &mut Vec<Vec<T>>, list: impl Iterator<Item = T>) -> Span {
    lists.push(list.collect());
    Span::of(&lists[lists.len() - 1])
}

impl Oracle for Reach<'_> {
    fn has_pair(&self, used: usize, source: f64, target: f64) -> bool {
        let Answerer::Set(pairs) = &self.answerers[used] else {
            unreachable!("only sets have pairs")
        };
        pairs.has(source, target)
    }

    fn search(
        &self,
        Search { site, used, kind, .. }: Search,
        arguments: &[f64],
        found: &mut Found,
    ) -> usize {
        let (Answerer::Grid(grid), &[x, y, z, ref direction @ .., distance, except, limit]) =
            (&self.answerers[used], arguments)
        else {
            unreachable!("only grids are searched, and from a point");
        };
        let (point, except, limit) = ([x, y, z], (except != 0.0).then_some(except), limit as usize);
        let mut list = |hits: &[Hit]| {
            found.numbers.clear();
            found.numbers.add_all(hits.iter().flat_map(|hit| [hit.entity, hit.distance]));
            hits.len()
        };
        match (kind, direction) {
            (SearchKind::Within, _) => {
                let nearby = self.nearby[site].as_ref().expect("each `within` has one");
                nearby.within(point, distance, except, found);
                found.places.len()
            }
            (SearchKind::Count, _) => grid.count(point, distance, except),
            (SearchKind::Nearest, _) if limit == 1 => {
                list(grid.nearest(point, distance, except).as_slice())
            }
            (SearchKind::Nearest, _) => list(&grid.nearest_hits(point, distance, except, limit)),
            (SearchKind::Raycast, &[x, y, z]) if limit == 1 => {
                list(grid.raycast(point, [x, y, z], distance, except).as_slice())
            }
            (SearchKind::Raycast, &[x, y, z]) => {
                list(&grid.raycast_hits(point, [x, y, z], distance, except, limit))
            }
            (SearchKind::Raycast, _) => unreachable!("a ray has a direction"),
        }
    }
}
