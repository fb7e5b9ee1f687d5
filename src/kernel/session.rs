//! What compiled code reads and calls while it runs on one thread.
#![allow(unsafe_code)]

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use super::links::{Links, Question, Request, Search, Source};

/// `length` elements. Compiled code checks every index against it, and reads zero beyond.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Span {
    pub(super) address: *const u8,
    pub(super) length: usize,
}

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
    fn answer(&self, question: Question, arguments: &[f64]) -> f64;
    /// Told of the row for which a search is about to be made.
    fn approach(&self, _row: usize) {}
    /// Gives the number of results, and appends them to `found` unless it only counts.
    fn search(&self, search: Search, arguments: &[f64], found: &mut Vec<f64>) -> usize;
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
    /// For a kernel that searches, a copy of those, and the results by source.
    spans: Vec<Cell<Span>>,
    found: Vec<Vec<f64>>,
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

    /// Called once. The spans stay valid, and are kept current, for as long as the session lives.
    #[inline]
    pub(super) fn open_spans(&mut self) -> *const Span {
        if !self.links.sources.iter().any(|source| matches!(source, Source::Found { .. })) {
            return self.given.as_ptr();
        }
        self.spans.extend(self.given.iter().copied().map(Cell::new));
        self.found.resize(self.given.len(), Vec::new());
        self.spans.as_ptr().cast()
    }

    pub(super) fn finish(self) {
        if let Some(payload) = self.panic {
            panic::resume_unwind(payload);
        }
    }

    fn serve(&mut self, site: usize, row: usize, arguments: &[f64]) -> f64 {
        match self.links.requests[site] {
            Request::Question(question) => return self.oracle.answer(question, arguments),
            Request::Search { search, source } => {
                self.oracle.approach(row);
                // The old results may be freed by a search that then panics.
                self.spans[source].set(Span::EMPTY);
                let found = &mut self.found[source];
                found.clear();
                let count = self.oracle.search(search, arguments, found);
                self.spans[source].set(Span::of(found));
                return count as f64;
            }
            Request::Overwrite { source } => {
                self.found[source][arguments[0] as usize] = arguments[1];
            }
            Request::Effect(_) => {
                self.effects.words.push(site as f64);
                self.effects.words.extend_from_slice(arguments);
                self.effects.calls.push((row, 1 + arguments.len()));
            }
        }
        0.0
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
    // just written the arguments to its own stack frame.
    let (session, arguments) =
        unsafe { (&mut *session, std::slice::from_raw_parts(arguments, count)) };
    panic::catch_unwind(AssertUnwindSafe(|| session.serve(site, row, arguments))).unwrap_or_else(
        |payload| {
            session.panic = Some(payload);
            0.0
        },
    )
}
