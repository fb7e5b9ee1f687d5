//! What compiled code reads and calls while it runs on one thread.
#![allow(unsafe_code)]

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use super::effects::Effects;
use super::found::{Found, Results};
use super::lanes::Arguments;
use super::links::{Links, Request, Search, Source};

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
    /// Gives each running lane's number of results, and leaves those in `found`.
    fn search(&self, search: Search, arguments: Arguments, found: &mut Found, counts: &mut [f64]);
}

pub struct Session<'a> {
    links: &'a Links,
    oracle: &'a dyn Oracle,
    /// One for each source.
    given: &'a [Span],
    /// For a kernel that searches, a copy of those, and by site its results and their sources.
    spans: Vec<Cell<Span>>,
    found: Vec<(Found, Vec<usize>)>,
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
            self.found.resize_with(self.links.requests.len(), Default::default);
            for (at, source) in self.links.sources.iter().enumerate() {
                if let Source::Found { site, .. } = *source {
                    self.found[site].0.data.push(Results::default());
                    self.found[site].1.push(at);
                }
            }
        }
        self.spans.as_ptr().cast()
    }

    pub(super) fn finish(self) {
        if let Some(payload) = self.panic {
            panic::resume_unwind(payload);
        }
    }

    #[inline]
    fn serve(&mut self, site: usize, first_row: usize, arguments: Arguments, answers: &mut [f64]) {
        match self.links.requests[site] {
            Request::HasPair { used } => {
                for lane in arguments.running() {
                    let [source, target] = arguments.of(lane);
                    answers[lane] = self.oracle.has_pair(used, source, target).into();
                }
            }
            Request::Search(search) => self.search(search, arguments, answers),
            Request::Keep { site } => {
                for lane in arguments.running() {
                    let [from, to] = arguments.of(lane).map(|rank: f64| rank as usize);
                    let (found, sources) = &mut self.found[site];
                    found.data[..sources.len()].iter_mut().for_each(|it| it.copy(lane, from, to));
                }
            }
            Request::Effect(_) => self.effects.record(site, first_row, arguments),
        }
    }

    /// A search may move its old results, so their spans are renewed even if it panics.
    fn search(&mut self, search: Search, arguments: Arguments, counts: &mut [f64]) {
        let (found, sources) = &mut self.found[search.site];
        let searched = panic::catch_unwind(AssertUnwindSafe(|| {
            self.oracle.search(search, arguments, found, counts)
        }));
        if let Err(payload) = searched {
            self.panic = Some(payload);
            counts.fill(0.0);
        }
        for (&source, results) in sources.iter().zip(&found.data) {
            self.spans[source].set(results.span());
        }
    }
}

/// How many arguments a call has, and for how many lanes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Extent(pub usize);

impl Extent {
    pub fn new(arguments: usize, lanes: usize) -> Self {
        Self(arguments << u8::BITS | lanes)
    }

    fn lanes(self) -> usize {
        usize::from(self.0 as u8)
    }

    /// Of the arguments, which is where the answers start.
    pub fn doubles(self) -> usize {
        (self.0 >> u8::BITS) * self.lanes()
    }

    pub fn room_bytes(self) -> usize {
        (self.doubles() + self.lanes()) * size_of::<f64>()
    }
}

/// The one way from compiled code into its session. It takes a vector's rows at once, of which those
/// whose bits are in `running` count. The answer for any other is zero.
///
/// # Safety
///
/// `session` is the one that the code was called with. `room` has the extent's bytes, and starts with
/// the first argument's value in each lane, then the second's, and so on.
pub(super) unsafe extern "C" fn serve(
    session: *mut Session,
    site: usize,
    first_row: usize,
    room: *mut f64,
    extent: Extent,
    running: u32,
) {
    // SAFETY: `Kernel::run` lends its session to the code alone, which waits for this call and has
    // just written the arguments to its own stack. The answers are written before they are borrowed.
    let (session, numbers, answers) = unsafe {
        let answers = room.add(extent.doubles());
        answers.write_bytes(0, extent.lanes());
        (
            &mut *session,
            std::slice::from_raw_parts(room, extent.doubles()),
            std::slice::from_raw_parts_mut(answers, extent.lanes()),
        )
    };
    // The run has failed, and every later row would only fail again, slowly.
    if session.panic.is_some() {
        return;
    }
    let arguments = Arguments::new(numbers, extent.lanes(), running);
    let served = AssertUnwindSafe(|| session.serve(site, first_row, arguments, answers));
    if let Err(payload) = panic::catch_unwind(served) {
        session.panic = Some(payload);
    }
}
