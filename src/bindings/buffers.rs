//! Blocks that JavaScript sees as external `ArrayBuffer`s.
//!
//! A buffer lives as long as either side holds it. Growth makes a new block; the old one is never
//! detached, which would slow every typed array in Node 20. Finalizers run only when the event loop
//! turns, so a retired block of 64 KiB or more gives its pages back at once and keeps its address
//! range. When a worker ends, Node finalizes its buffers from the newest to the oldest, even one
//! that was detached and handed to another thread. So a worker's newest buffer is always a
//! sentinel, whose finalizer keeps the range of each buffer that is already detached or gone.
#![allow(unsafe_code)]

mod worker;

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, Weak};

use napi::bindgen_prelude::ToNapiValue;
use napi::{check_status, sys};

use crate::error::Error;
use crate::store::memory::{Allocation, Block};
pub use worker::guard_buffers;

/// Becomes an external `ArrayBuffer` that keeps its block's range valid.
pub struct SharedBlock {
    base: *const Cell<u8>,
    len: usize,
    allocation: Option<Arc<Allocation>>,
}

impl From<&Block> for SharedBlock {
    fn from(block: &Block) -> Self {
        Self { base: block.bytes().as_ptr(), len: block.len(), allocation: block.keep_alive() }
    }
}

/// A block as any thread may remember it, without keeping it.
pub struct WeakBlock {
    address: usize,
    len: usize,
    allocation: Weak<Allocation>,
}

impl From<&Block> for WeakBlock {
    fn from(block: &Block) -> Self {
        let allocation = block.keep_alive().as_ref().map(Arc::downgrade);
        let address = block.bytes().as_ptr().expose_provenance();
        Self { address, len: block.len(), allocation: allocation.unwrap_or_default() }
    }
}

impl WeakBlock {
    /// Nothing once the range has been freed.
    pub fn upgrade(&self) -> Option<SharedBlock> {
        let base = ptr::with_exposed_provenance(self.address);
        Some(SharedBlock { base, len: self.len, allocation: Some(self.allocation.upgrade()?) })
    }
}

/// Deno finalizes a buffer only when nobody has it, and on any thread. So does Node's main thread
/// in effect, which ends after all workers.
unsafe extern "C" fn release(_: sys::napi_env, _: *mut c_void, hint: *mut c_void) {
    // SAFETY: `hint` came from `Arc::into_raw` below, and a finalizer runs once.
    drop(unsafe { Arc::from_raw(hint.cast::<Allocation>()) });
}

impl ToNapiValue for SharedBlock {
    /// `ArrayBuffer::from_external` would fall back to a copy, which JavaScript would write in vain.
    unsafe fn to_napi_value(env: sys::napi_env, block: Self) -> napi::Result<sys::napi_value> {
        let Some(allocation) = block.allocation else {
            let mut buffer = ptr::null_mut();
            // SAFETY: `env` is the caller's, and the data pointer is optional.
            check_status!(unsafe {
                sys::napi_create_arraybuffer(env, 0, ptr::null_mut(), &mut buffer)
            })?;
            return Ok(buffer);
        };
        let data = block.base.cast_mut().cast();
        // SAFETY: `env` is the caller's, and the range stays valid until the finalizer drops the
        // allocation. On a failure that is leaked, since runtimes differ in whether they finalize.
        unsafe {
            if worker::is_guarded() {
                return worker::guarded_buffer(env, data, block.len, allocation);
            }
            let hint = Arc::into_raw(allocation).cast_mut().cast();
            external_buffer(env, data, block.len, Some(release), hint)
        }
    }
}

/// # Safety
/// `env` is this thread's, and `len` bytes at `data` stay valid until `finalizer` is called.
unsafe fn external_buffer(
    env: sys::napi_env,
    data: *mut c_void,
    len: usize,
    finalizer: sys::napi_finalize,
    hint: *mut c_void,
) -> napi::Result<sys::napi_value> {
    let mut buffer = ptr::null_mut();
    // SAFETY: the caller vouches for all of it.
    let status = unsafe {
        sys::napi_create_external_arraybuffer(env, data, len, finalizer, hint, &mut buffer)
    };
    if status == sys::Status::napi_no_external_buffers_allowed {
        let why = "this runtime forbids external ArrayBuffers, as Electron does: run the world in Node or Deno";
        return Err(Error::Unsupported(why.into()).into());
    }
    check_status!(status)?;
    Ok(buffer)
}
