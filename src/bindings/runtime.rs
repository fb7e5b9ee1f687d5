//! What must happen when the JavaScript runtime of a thread ends.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ptr::null_mut;

use napi::{Env, sys};
use napi_derive::napi;

use super::buffers::guard_buffers;
use super::state::SharedState;
use crate::kernel::watch_runtime;

/// Called by each thread when it has loaded the addon.
#[napi(catch_unwind)]
pub fn attach_runtime(env: &Env, is_worker: bool) -> napi::Result<()> {
    thread_local!(static IS_ATTACHED: Cell<bool> = const { Cell::new(false) });
    if IS_ATTACHED.replace(true) {
        return Ok(());
    }
    // A worker's exit would otherwise unload the code under a pool's threads.
    #[cfg(not(target_family = "wasm"))]
    napi::bindgen_prelude::retain_current_module_for_unload_safety();
    env.add_env_cleanup_hook((), |()| {
        IS_ATTACHED.set(false);
        watch_runtime(None);
        // Deno finalizes none of a worker's objects.
        SharedState::dispose_all_of_this_thread();
    })?;
    if is_worker && env.get_node_version()?.release == "node" {
        guard_buffers();
        let env = env.raw();
        // SAFETY: kernels run only inside native calls, and the hook removes this before `env` goes.
        watch_runtime(Some(Box::new(move || unsafe { has_stopped(env) })));
    }
    Ok(())
}

/// # Safety
/// `env` is Node's and this thread's, and has no exception pending.
unsafe fn has_stopped(env: sys::napi_env) -> bool {
    // SAFETY: the call does nothing. It is refused for its null arguments or, before that, because
    // JavaScript has stopped for good.
    let status = unsafe { sys::napi_strict_equals(env, null_mut(), null_mut(), null_mut()) };
    status != sys::Status::napi_invalid_arg
}
