//! Blocks that JavaScript sees as external `ArrayBuffer`s.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, Weak};

use napi::bindgen_prelude::ToNapiValue;
use napi::{check_status, sys};

use crate::error::Error;
use crate::store::memory::{Allocation, Block};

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

unsafe extern "C" fn release(_: sys::napi_env, _: *mut c_void, hint: *mut c_void) {
    // SAFETY: `hint` came from `Arc::into_raw` below, and a finalizer runs once.
    drop(unsafe { Arc::from_raw(hint.cast::<Allocation>()) });
}

/// When a worker ends, Node finalizes even a buffer that was detached and handed on to another
/// thread, which may still read it. So the range then stays, though a large one loses its pages.
unsafe extern "C" fn release_in_node(env: sys::napi_env, data: *mut c_void, hint: *mut c_void) {
    let null = ptr::null_mut();
    // SAFETY: Node finalizes on the thread of `env`, outside the collector. The call does nothing:
    // it is refused for its null arguments or, before that, because JavaScript has stopped for good.
    unsafe {
        if sys::napi_strict_equals(env, null, null, ptr::null_mut())
            == sys::Status::napi_invalid_arg
        {
            release(env, data, hint);
        }
    }
}

/// Deno finalizes a buffer only when nobody has it, but on any thread.
fn finalizer(env: sys::napi_env) -> napi::Result<sys::napi_finalize> {
    let is_node = napi::Env::from_raw(env).get_node_version()?.release == "node";
    Ok(Some(if is_node { release_in_node } else { release }))
}

impl ToNapiValue for SharedBlock {
    /// `ArrayBuffer::from_external` would fall back to a copy, which JavaScript would write in vain.
    unsafe fn to_napi_value(env: sys::napi_env, block: Self) -> napi::Result<sys::napi_value> {
        let mut buffer = ptr::null_mut();
        let Some(allocation) = block.allocation else {
            // SAFETY: `env` is the caller's, and the data pointer is optional.
            check_status!(unsafe {
                sys::napi_create_arraybuffer(env, 0, ptr::null_mut(), &mut buffer)
            })?;
            return Ok(buffer);
        };
        let finalizer = finalizer(env)?;
        let (data, hint) = (block.base.cast_mut().cast(), Arc::into_raw(allocation));
        // SAFETY: the range stays valid until `release` drops the reference in `hint`. On a failure
        // that reference is leaked, since runtimes differ in whether they still finalize.
        let status = unsafe {
            let hint = hint.cast_mut().cast();
            sys::napi_create_external_arraybuffer(
                env,
                data,
                block.len,
                finalizer,
                hint,
                &mut buffer,
            )
        };
        if status == sys::Status::napi_no_external_buffers_allowed {
            let why = "this runtime forbids external ArrayBuffers, as Electron does: run the world in Node or Deno";
            return Err(Error::Unsupported(why.into()).into());
        }
        check_status!(status)?;
        Ok(buffer)
    }
}
