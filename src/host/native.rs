use std::panic::{self, AssertUnwindSafe};
use std::thread;
pub use std::time::Instant;

use memmap2::MmapMut;

use crate::error::{Error, Result};

pub fn has_room(bytes: usize) -> bool {
    // No page of it is touched.
    MmapMut::map_anon(bytes).is_ok()
}

/// Unwinds, without the message that a panic would print.
#[cold]
pub fn unwind(failure: Error) -> ! {
    panic::resume_unwind(Box::new(failure))
}

/// Stops what `unwind` has begun, and lets a panic pass.
#[inline]
pub fn caught<T>(work: impl FnOnce() -> T) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast() {
        Ok(failure) => *failure,
        Err(panic) => panic::resume_unwind(panic),
    })
}

/// For deep recursion, since the caller's stack may be small or nearly used up. Says why it failed.
pub fn with_stack<T: Send>(
    bytes: usize,
    work: impl FnOnce() -> T + Send,
) -> std::result::Result<T, String> {
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("colonnade-compiler".into()).stack_size(bytes);
        let thread = builder.spawn_scoped(scope, work).map_err(|it| it.to_string())?;
        thread.join().map_err(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            text.or(panic.downcast_ref().copied()).unwrap_or("it panicked").into()
        })
    })
}
