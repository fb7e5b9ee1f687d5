//! What a kernel reads beyond its own row, looked up for one run.

use super::bound::BoundKernel;
use super::nearby::GridCopies;
use super::pool::Pool;
use super::readers::PairReader;
use super::searcher::Searcher;
use crate::error::{Error, Result};
use crate::kernel::{Arguments, Found, Oracle, Search, Source, Span, Use};
use crate::schema::ComponentId;
use crate::spatial::Index;
use crate::store::{Store, Table};

/// What a run of so many `rows` can reach.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub store: &'a Store,
    pub indexes: &'a [Index],
    pub pool: &'a Pool,
    pub rows: usize,
}

/// The store stays borrowed, and so unmoved, for as long as the spans are used.
pub struct Reach<'a> {
    pub spans: Vec<Span>,
    /// What the spans of `Source::Columns` and `Source::Presence` point at.
    columns: Vec<Vec<Span>>,
    presence: Vec<Vec<u8>>,
    /// By the place of a relation in `uses`.
    pairs: Vec<Option<PairReader<'a>>>,
    /// By site.
    searchers: Vec<Option<Searcher<'a>>>,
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
        pairs: Vec::new(),
        searchers: Vec::new(),
    };

    pub fn new(
        bound: &'a BoundKernel,
        scene: Scene<'a>,
        copies: &'a mut Vec<GridCopies>,
    ) -> Result<Self> {
        let (mut reach, code) = (Self::NONE, &bound.kernel.code);
        for (used, ((_, entry), &id)) in bound.kernel.spec.uses.iter().zip(&bound.uses).enumerate()
        {
            if let Use::Relation(_) = entry {
                let set = scene.store.sets().get(ComponentId(id)).ok_or_else(mismatch)?;
                put(&mut reach.pairs, used, PairReader::new(set));
            }
        }
        for &source in code.sources() {
            let span = reach.span(source, bound, scene.store)?;
            reach.spans.push(span);
        }
        copies.resize_with(code.searches().count(), GridCopies::default);
        for (search, copies) in code.searches().zip(copies) {
            let index = scene.indexes.get(bound.uses[search.used] as usize).ok_or_else(mismatch)?;
            put(
                &mut reach.searchers,
                search.site,
                Searcher::new(search, index, bound, scene, copies),
            );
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
            Source::Data { used } => Span::of(&bound.kernel.data[used]),
            Source::Found { .. } | Source::Unread => Span::EMPTY,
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

fn put<T>(list: &mut Vec<Option<T>>, at: usize, item: T) {
    list.resize_with(list.len().max(at + 1), || None);
    list[at] = Some(item);
}

impl Oracle for Reach<'_> {
    fn has_pair(&self, used: usize, source: f64, target: f64) -> bool {
        self.pairs[used].as_ref().expect("only a relation has pairs").has(source, target)
    }

    fn search(&self, search: Search, arguments: Arguments, found: &mut Found, counts: &mut [f64]) {
        let searcher = self.searchers[search.site].as_ref().expect("each search has one");
        searcher.answer(arguments, found, counts);
    }
}
