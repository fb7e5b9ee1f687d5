//! The other side of these imports and exports is `js/host/wasm/instance.ts`.
//!
//! Rust cannot unwind here, so a JavaScript exception does it. No destructor runs on the way: what
//! the abandoned frames owned is leaked, and a `RefCell` must be borrowed outside `caught`.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ffi::c_void;
use std::ops::Sub;
use std::time::Duration;

use crate::error::{Error, Result};

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn now() -> f64;
    safe fn throw() -> !;
    /// To the copy of an argument, which lies here.
    pub safe fn will_write(address: usize);
    /// Calls `colonnade_resume(work)`, and returns also if that comes to `throw`.
    fn attempt(work: *mut c_void);
    /// Likewise, if the stack overflows.
    fn attempt_deep(work: *mut c_void);
    fn panicked(message: *const u8, length: usize);
}

thread_local! {
    static FAILURE: Cell<Option<Error>> = const { Cell::new(None) };
}

/// In milliseconds.
#[derive(Clone, Copy)]
pub struct Instant(f64);

impl Instant {
    pub fn now() -> Self {
        Self(now())
    }

    pub fn elapsed(self) -> Duration {
        Self::now() - self
    }

    pub fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }
}

impl Sub for Instant {
    type Output = Duration;

    /// A browser's clock is coarse, and what has taken no time would be left out of a trace.
    fn sub(self, earlier: Self) -> Duration {
        Duration::from_nanos((((self.0 - earlier.0) * 1e6) as u64).max(1))
    }
}

pub fn has_room(bytes: usize) -> bool {
    // No page of it is touched, and the allocator keeps it for what comes next.
    let mut trial = Vec::<u8>::new();
    let has_room = trial.try_reserve_exact(bytes).is_ok();
    std::hint::black_box(trial);
    has_room
}

#[cold]
pub fn unwind(failure: Error) -> ! {
    FAILURE.set(Some(failure));
    throw()
}

/// Stops what `unwind` has begun, and lets a panic pass.
#[inline]
pub fn caught<T>(work: impl FnOnce() -> T) -> Result<T> {
    through(attempt, work).ok_or_else(|| FAILURE.take().unwrap_or(Error::OutOfMemory(0)))
}

/// There is only the one stack, whose size the runtime decides.
pub fn with_stack<T>(_: usize, work: impl FnOnce() -> T) -> std::result::Result<T, String> {
    through(attempt_deep, work).ok_or_else(|| "it is nested too deeply for this runtime".into())
}

/// None if the import has stopped an exception.
#[inline(always)]
fn through<T>(import: unsafe extern "C" fn(*mut c_void), work: impl FnOnce() -> T) -> Option<T> {
    let (mut work, mut outcome) = (Some(work), None);
    let mut once = || outcome = work.take().map(|work| work());
    // SAFETY: the pointer is used only during the call. Frames that an exception leaves are never
    // returned to, and none of them relies on a destructor for safety: there are no threads to wait for.
    unsafe { import(std::ptr::from_mut::<&mut dyn FnMut()>(&mut (&mut once as _)).cast()) };
    outcome
}

/// # Safety
/// `work` is what an import has just been given.
#[unsafe(no_mangle)]
unsafe extern "C" fn colonnade_resume(work: *mut c_void) {
    // SAFETY: `through` is waiting, and has lent it.
    unsafe { (*work.cast::<&mut dyn FnMut()>())() }
}

#[unsafe(no_mangle)]
extern "C" fn colonnade_start() {
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.to_string();
        // SAFETY: JavaScript copies these bytes before it returns.
        unsafe { panicked(message.as_ptr(), message.len()) }
    }));
}

fn layout_of(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes.max(1), size_of::<f64>()).ok()
}

/// For JavaScript's arrays. Null if there is no room.
#[unsafe(no_mangle)]
extern "C" fn colonnade_allocate(bytes: usize) -> *mut u8 {
    // SAFETY: the size is not zero.
    layout_of(bytes).map_or(std::ptr::null_mut(), |layout| unsafe { alloc::alloc(layout) })
}

/// # Safety
/// `address` came from `colonnade_allocate(bytes)`, and is not used again.
#[unsafe(no_mangle)]
unsafe extern "C" fn colonnade_free(address: *mut u8, bytes: usize) {
    // SAFETY: it was allocated with this layout.
    layout_of(bytes).into_iter().for_each(|layout| unsafe { alloc::dealloc(address, layout) });
}

/// In place of the toolchain's, which takes a byte at a time. Changes are found by comparing.
///
/// # Safety
/// Both have `length` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, length: usize) -> i32 {
    // SAFETY: each read is within `length`, and needs no alignment.
    unsafe {
        let word = |bytes: *const u8, at: usize| bytes.add(at).cast::<u64>().read_unaligned();
        let mut at = 0;
        while length - at >= size_of::<u64>() && word(left, at) == word(right, at) {
            at += size_of::<u64>();
        }
        while at < length && *left.add(at) == *right.add(at) {
            at += 1;
        }
        if at == length { 0 } else { i32::from(*left.add(at)) - i32::from(*right.add(at)) }
    }
}
