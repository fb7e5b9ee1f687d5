//! The N-API classes: the only folder that names `napi`.

mod buffers;
mod executor;
pub mod layout;
mod state;
mod store;

use crate::error::Error;

/// The code travels in front of the message, where JavaScript finds it to make an `EcsError`.
impl From<Error> for napi::Error {
    fn from(error: Error) -> Self {
        Self::from_reason(format!("[{}] {error}", error.code()))
    }
}
