//! What compiled code reads and calls while it runs on one thread.
#![allow(unsafe_code)]

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use super::links::{Links, Request, Search, SearchKind, Source};
use crate::growth::Grow;

/// `length` elements. Compiled code checks every index against it, and reads zero beyond.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Span {
    pub(super) address: *const u8,
    pub(super) length: usize,
}

// SAFETY: it gives Rust no access. Whoever hands it to `Kernel::run` vouches for the memory.
unsafe impl Sync for Span {}

impl Span {
    pub const EMPTY: Self = Self { address: std::ptr::null(), length: 0 };

    pub fn of<T>(elements: &[T]) -> Self {
        Self { address: elements.as_ptr().cast(), length: elements.len() }
    }

    /// The same memory, as elements of `width` of the present ones.
    pub fn grouped(self, width: usize) -> Self {
        Self { length: self.length / width, ..self }
    }
}

/// Answers what compiled code cannot read in place. Arguments may be any doubles.
pub trait Oracle {
    fn has_pair(&self, used: usize, source: f64, target: f64) -> bool;
    /// Gives the number of results, and leaves them in `found` unless it only counts.
    fn search(&self, search: Search, arguments: &[f64], found: &mut Found) -> usize;
}

/// The results of the last search at one site.
#[derive(Default)]
pub struct Found {
    /// Of a search that ranks them: a handle and a distance for each.
    pub numbers: Vec<f64>,
    /// Of a `within`: where each is in the site's `Source::Nearby` spans.
    pub places: Vec<u32>,
    /// Those spans, in the order of their sources, unless the run was given them for the whole grid.
    pub nearby: Vec<Scalars>,
    /// Room for the table and row of each, while those are copied.
    pub homes: Vec<(u32, u32)>,
}

/// A list of scalars of any one type.
#[derive(Default)]
pub struct Scalars {
    words: Vec<u64>,
    count: usize,
}

impl Scalars {
    /// Gives the bytes of the new list, to be filled.
    pub fn resize(&mut self, count: usize, width: usize) -> &mut [u8] {
        self.count = 0;
        self.words.resize_to((count * width).div_ceil(size_of::<u64>()), 0);
        self.count = count;
        &mut bytemuck::cast_slice_mut(&mut self.words)[..count * width]
    }

    pub fn span(&self) -> Span {
        Span { address: self.words.as_ptr().cast(), length: self.count }
    }
}

/// Recorded effects. Those of one row are in the order of their calls.
#[derive(Default)]
pub struct Effects {
    /// For each, its site and then its arguments.
    pub words: Vec<f64>,
    /// For each, its row and the number of its words.
    pub calls: Vec<(usize, usize)>,
}

pub struct Session<'a> {
    links: &'a Links,
    oracle: &'a dyn Oracle,
    /// One for each source.
    given: &'a [Span],
    /// For a kernel that searches, a copy of those, and the results by site.
    spans: Vec<Cell<Span>>,
    found: Vec<Found>,
    effects: &'a mut Effects,
    /// A panic cannot unwind through compiled code, so it waits here.
    panic: Option<Box<dyn Any + Send>>,
}

impl<'a> Session<'a> {
    /// Allocates nothing, since a small table takes less time to run than that would.
    pub(super) fn new(
        links: &'a Links,
        given: &'a [Span],
        oracle: &'a dyn Oracle,
        effects: &'a mut Effects,
    ) -> Self {
        assert_eq!(given.len(), links.sources.len(), "a kernel needs a span for each source");
        Self { links, oracle, given, spans: Vec::new(), found: Vec::new(), effects, panic: None }
    }

    /// The spans stay valid, and are kept current, for as long as the session lives.
    #[inline]
    pub(super) fn open_spans(&mut self) -> *const Span {
        if !self.links.requests.iter().any(|request| matches!(request, Request::Search(_))) {
            return self.given.as_ptr();
        }
        if self.found.is_empty() {
            self.spans.extend(self.given.iter().copied().map(Cell::new));
            self.found.resize_with(self.links.requests.len(), Found::default);
        }
        self.spans.as_ptr().cast()
    }

    pub(super) fn finish(self) {
        if let Some(payload) = self.panic {
            panic::resume_unwind(payload);
        }
    }

    fn serve(&mut self, site: usize, row: usize, arguments: &[f64]) -> f64 {
        match self.links.requests[site] {
            Request::HasPair { used } => {
                return self.oracle.has_pair(used, arguments[0], arguments[1]).into();
            }
            Request::Search(search) => return self.search(search, arguments) as f64,
            Request::Overwrite { site } => {
                self.found[site].places[arguments[0] as usize] = arguments[1] as u32;
            }
            Request::Effect(_) => {
                self.effects.words.add(site as f64);
                self.effects.words.add_slice(arguments);
                self.effects.calls.add((row, 1 + arguments.len()));
            }
        }
        0.0
    }

    /// A search may move its old results, so their spans are renewed even if it panics.
    fn search(&mut self, search: Search, arguments: &[f64]) -> usize {
        let found = &mut self.found[search.site];
        let searched =
            panic::catch_unwind(AssertUnwindSafe(|| self.oracle.search(search, arguments, found)));
        let count = searched.unwrap_or_else(|payload| {
            self.panic = Some(payload);
            0
        });
        self.spans[search.source].set(match search.kind {
            SearchKind::Within => Span::of(&found.places),
            _ => Span::of(&found.numbers),
        });
        if !found.nearby.is_empty() {
            let is_own = |source: &Source| matches!(*source, Source::Nearby { site, .. } if site == search.site);
            let spans = self.links.sources.iter().zip(&self.spans).filter(|it| is_own(it.0));
            spans.zip(&found.nearby).for_each(|((_, span), copy)| span.set(copy.span()));
        }
        count
    }
}

/// The one way from compiled code into its session.
///
/// # Safety
///
/// `session` is the one that the code was called with, and `arguments` points at `count` doubles.
pub(super) unsafe extern "C" fn serve(
    session: *mut Session,
    site: usize,
    row: usize,
    arguments: *const f64,
    count: usize,
) -> f64 {
    // SAFETY: `Kernel::run` lends its session to the code alone, which waits for this call and has
    // just written the arguments to its own stack.
    let (session, arguments) =
        unsafe { (&mut *session, std::slice::from_raw_parts(arguments, count)) };
    // The run has failed, and every later row would only fail again, slowly.
    if session.panic.is_some() {
        return 0.0;
    }
    panic::catch_unwind(AssertUnwindSafe(|| session.serve(site, row, arguments))).unwrap_or_else(
        |payload| {
            session.panic = Some(payload);
            0.0
        },
    )
}
