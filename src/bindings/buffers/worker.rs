//! The buffers of a Node worker.
//!
//! When a worker ends, Node finalizes even a buffer that was detached and handed on to another
//! thread, which may still read it. By then Node has detached the others too, so a finalizer cannot
//! tell them apart. But Node goes from the newest buffer to the oldest. So the newest is always a
//! sentinel that only the end can finalize, and its finalizer looks at the rest while they are whole.

use std::cell::RefCell;
use std::ffi::c_void;
use std::mem;
use std::ptr::{NonNull, null_mut, without_provenance_mut};
use std::sync::Arc;

use hashbrown::HashMap;
use napi::{check_status, sys};

use super::external_buffer;
use crate::store::memory::Allocation;

#[derive(Default)]
struct Guard {
    /// By the number that is their finalizer's hint.
    buffers: HashMap<usize, (Reference, Arc<Allocation>)>,
    /// It has the number of the newest buffer.
    sentinel: Option<(usize, Reference)>,
    made: usize,
}

thread_local! {
    /// Node finalizes on the thread of a buffer's `env`, and keeps that `env` until it has.
    static GUARD: RefCell<Option<Guard>> = const { RefCell::new(None) };
}

/// For the buffers that this thread makes from here on.
pub fn guard_buffers() {
    GUARD.with_borrow_mut(|guard| _ = guard.get_or_insert_default());
}

pub fn is_guarded() -> bool {
    GUARD.with_borrow(Option::is_some)
}

fn with_guard<T>(change: impl FnOnce(&mut Guard) -> T) -> T {
    GUARD.with_borrow_mut(|guard| change(guard.get_or_insert_default()))
}

/// # Safety
/// `env` is this thread's, in a native call, and `allocation` holds `len` bytes at `data`.
pub unsafe fn guarded_buffer(
    env: sys::napi_env,
    data: *mut c_void,
    len: usize,
    allocation: Arc<Allocation>,
) -> napi::Result<sys::napi_value> {
    let number = with_guard(|guard| {
        guard.made += 1;
        guard.made
    });
    let (hint, nothing) = (without_provenance_mut(number), NonNull::<u64>::dangling().as_ptr());
    // SAFETY: the guard keeps the allocation until `release`, and JavaScript sees the buffer only
    // once it does. The sentinel has no bytes; at null, Node would finalize it at once.
    unsafe {
        let buffer = external_buffer(env, data, len, Some(release), hint)?;
        let sentinel = external_buffer(env, nothing.cast(), 0, Some(keep_those_handed_on), hint)?;
        let strong = Reference::new(env, sentinel, 1)?;
        let replaced = with_guard(|guard| guard.sentinel.replace((number, strong)));
        replaced.into_iter().for_each(|(_, reference)| reference.delete());
        let weak = Reference::new(env, buffer, 0)?;
        with_guard(|guard| guard.buffers.insert(number, (weak, allocation)));
        Ok(buffer)
    }
}

extern "C" fn release(_: sys::napi_env, _: *mut c_void, hint: *mut c_void) {
    if let Some((reference, _)) = with_guard(|guard| guard.buffers.remove(&hint.addr())) {
        reference.delete();
    }
}

/// The range of such a buffer stays for good, though a large one loses its pages with its world.
extern "C" fn keep_those_handed_on(_: sys::napi_env, _: *mut c_void, hint: *mut c_void) {
    with_guard(|guard| {
        // The collector finalizes the sentinels that were replaced.
        let Some((_, sentinel)) = guard.sentinel.take_if(|it| it.0 == hint.addr()) else { return };
        sentinel.delete();
        for (_, allocation) in guard.buffers.values().filter(|it| !it.0.has_its_memory()) {
            mem::forget(allocation.clone());
        }
    });
}

/// To an external buffer of this thread. It is deleted no later than by that buffer's finalizer.
struct Reference(sys::napi_env, sys::napi_ref);

impl Reference {
    /// With a `count` of 0 it is weak.
    ///
    /// # Safety
    /// `buffer` is an external buffer of `env`, which is this thread's.
    unsafe fn new(env: sys::napi_env, buffer: sys::napi_value, count: u32) -> napi::Result<Self> {
        let mut reference = null_mut();
        // SAFETY: the caller vouches for both.
        check_status!(unsafe { sys::napi_create_reference(env, buffer, count, &mut reference) })?;
        Ok(Self(env, reference))
    }

    /// One that has been collected may have been detached before that.
    fn has_its_memory(&self) -> bool {
        let Self(env, reference) = *self;
        let (mut scope, mut buffer, mut is_detached) = (null_mut(), null_mut(), true);
        // SAFETY: the buffer has not been finalized, so `env` is there. None of these calls runs
        // JavaScript, and one that fails leaves `is_detached` set.
        unsafe {
            if sys::napi_open_handle_scope(env, &mut scope) == sys::Status::napi_ok {
                sys::napi_get_reference_value(env, reference, &mut buffer);
                if !buffer.is_null() {
                    sys::napi_is_detached_arraybuffer(env, buffer, &mut is_detached);
                }
                sys::napi_close_handle_scope(env, scope);
            }
        }
        !is_detached
    }

    fn delete(self) {
        // SAFETY: the buffer's finalizer has not returned, so `env` is there.
        unsafe { sys::napi_delete_reference(self.0, self.1) };
    }
}
