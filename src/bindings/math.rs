//! The approximate functions that kernels call, for JavaScript.

use napi::Env;
use napi::bindgen_prelude::Function;
use napi_derive::napi;

use crate::error::Error;
use crate::kernel::HostFunction;

/// A bare function, by its name on `Math`. It takes exactly as many numbers as that.
#[napi(catch_unwind, ts_return_type = "(x: number, y?: number) => number")]
pub fn math_function<'env>(env: &'env Env, name: String) -> napi::Result<Function<'env, (), f64>> {
    let function = HostFunction::named(&name).ok_or(Error::Corrupt("an unknown function"))?;
    env.create_function_from_closure(&name, move |call| {
        let second = if function.arity() > 1 { call.get(1)? } else { 0.0 };
        Ok(function.call(&[call.get(0)?, second]))
    })
}
