//! Arguments and results that `napi`'s own conversions would copy, or could end the process on.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr;

use napi::bindgen_prelude::{Array, FromNapiValue, ToNapiValue, TypeName, ValidateNapiValue};
use napi::{Env, ValueType, check_status, sys};

use crate::error::Error;
use crate::growth::{Grow, LARGE, admit, caught};
use crate::store::memory::{Bytes, bytes_of, cast};

/// A JavaScript array as an argument, under the name that the declarations should give it. A `Vec`
/// would reserve the array's length at once, and so abort on a vast, empty one.
pub struct ReadonlyArray<T>(pub Vec<T>);

impl<T> TypeName for ReadonlyArray<T> {
    fn type_name() -> &'static str {
        "Array"
    }

    fn value_type() -> ValueType {
        ValueType::Object
    }
}

impl<T: FromNapiValue> ValidateNapiValue for ReadonlyArray<T> {}

impl<T: FromNapiValue> FromNapiValue for ReadonlyArray<T> {
    unsafe fn from_napi_value(env: sys::napi_env, value: sys::napi_value) -> napi::Result<Self> {
        // SAFETY: `env` and `value` are the caller's.
        let array = unsafe { Array::from_napi_value(env, value) }?;
        let mut items = Vec::new();
        for index in 0..array.len() {
            let item = array.get(index)?;
            caught(|| items.add_all(item))?;
        }
        Ok(Self(items))
    }
}

impl<T> std::ops::Deref for ReadonlyArray<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> IntoIterator for ReadonlyArray<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<T> Default for ReadonlyArray<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// A string that may be long. `napi` converts a `String` with allocations that must not fail.
#[derive(Default)]
pub struct Text(pub String);

impl TypeName for Text {
    fn type_name() -> &'static str {
        "String"
    }

    fn value_type() -> ValueType {
        ValueType::String
    }
}

impl ValidateNapiValue for Text {}

impl FromNapiValue for Text {
    unsafe fn from_napi_value(env: sys::napi_env, value: sys::napi_value) -> napi::Result<Self> {
        let mut units = 0;
        // SAFETY: `env` and `value` are the caller's. Without a buffer, only the length is written.
        unsafe {
            check_status!(sys::napi_get_value_string_utf16(
                env,
                value,
                ptr::null_mut(),
                0,
                &mut units
            ))?;
            // No unit takes more bytes of UTF-8.
            admit(3 * units)?;
            String::from_napi_value(env, value).map(Self)
        }
    }
}

impl ToNapiValue for Text {
    unsafe fn to_napi_value(env: sys::napi_env, Self(text): Self) -> napi::Result<sys::napi_value> {
        // As UTF-16, once in `napi` and once in V8.
        admit(4 * text.len())?;
        // SAFETY: `env` is the caller's.
        unsafe { String::to_napi_value(env, text) }
    }
}

/// Becomes an ordinary `Float64Array`, which needs no finalizer.
pub struct Doubles(pub Vec<f64>);

impl ToNapiValue for Doubles {
    unsafe fn to_napi_value(
        env: sys::napi_env,
        Self(values): Self,
    ) -> napi::Result<sys::napi_value> {
        let (mut data, mut buffer, mut array) = (ptr::null_mut(), ptr::null_mut(), ptr::null_mut());
        let (bytes, kind) = (size_of_val(&values[..]), sys::TypedarrayType::float64_array);
        // V8 ends the process if this allocation fails. The margin has room for a small one.
        if bytes >= LARGE {
            admit(bytes)?;
        }
        // SAFETY: `env` is the caller's. Unless it is empty, the new buffer has `bytes` bytes at `data`.
        unsafe {
            check_status!(sys::napi_create_arraybuffer(env, bytes, &mut data, &mut buffer))?;
            if bytes > 0 {
                ptr::copy_nonoverlapping(values.as_ptr().cast::<u8>(), data.cast(), bytes);
            }
            check_status!(sys::napi_create_typedarray(
                env,
                kind,
                values.len(),
                buffer,
                0,
                &mut array
            ))?;
        }
        Ok(array)
    }
}

/// The bytes of any typed array, for the length of one call. It may overlap a table or another
/// argument. Take it after every argument whose conversion can run JavaScript, which could detach it.
///
/// `napi` lets a signature choose any lifetime for an argument, but lends `&Env` only for the call.
/// So reading takes that loan, for exactly `'env`: an argument that could be kept cannot be read.
pub struct ArrayArgument<'env, const IS_WRITTEN: bool = false> {
    data: *const Cell<u8>,
    len: usize,
    invariant: PhantomData<Cell<&'env Env>>,
}

/// One that Rust writes to. WebAssembly is given copies, and only these are copied back.
pub type Output<'env> = ArrayArgument<'env, true>;

impl<'env, const IS_WRITTEN: bool> ArrayArgument<'env, IS_WRITTEN> {
    pub fn bytes(&self, _: &'env Env) -> &'env Bytes {
        if self.len == 0 {
            return bytes_of::<u64>(&[]);
        }
        // SAFETY: the array is an argument of the running call, in which no JavaScript runs, so it is
        // neither collected, detached nor shrunk. Only a table's buffer can also be another thread's,
        // and `store::memory` says what that means.
        unsafe { std::slice::from_raw_parts(self.data, self.len) }
    }

    pub fn cells<T: bytemuck::Pod>(&self, env: &'env Env) -> &'env [Cell<T>] {
        cast(self.bytes(env))
    }
}

impl<const IS_WRITTEN: bool> TypeName for ArrayArgument<'_, IS_WRITTEN> {
    fn type_name() -> &'static str {
        "TypedArray"
    }

    fn value_type() -> ValueType {
        ValueType::Object
    }
}

impl<const IS_WRITTEN: bool> ValidateNapiValue for ArrayArgument<'_, IS_WRITTEN> {}

impl<const IS_WRITTEN: bool> FromNapiValue for ArrayArgument<'_, IS_WRITTEN> {
    unsafe fn from_napi_value(env: sys::napi_env, value: sys::napi_value) -> napi::Result<Self> {
        use sys::TypedarrayType as Kind;
        let (mut kind, mut length, mut offset) = (0, 0, 0);
        let (mut data, mut buffer, mut is_unshared) = (ptr::null_mut(), ptr::null_mut(), false);
        // SAFETY: `env` and `value` are the caller's, and every other pointer is to a local.
        unsafe {
            check_status!(sys::napi_get_typedarray_info(
                env,
                value,
                &mut kind,
                &mut length,
                &mut data,
                &mut buffer,
                &mut offset
            ))?;
            check_status!(sys::napi_is_arraybuffer(env, buffer, &mut is_unshared))?;
        }
        let element = match kind {
            Kind::int8_array | Kind::uint8_array => 1,
            Kind::int16_array | Kind::uint16_array => 2,
            Kind::int32_array | Kind::uint32_array | Kind::float32_array => 4,
            Kind::float64_array => 8,
            _ => 0,
        };
        if element == 0 || !is_unshared {
            let why = "expected a typed array of numbers that is not over a SharedArrayBuffer";
            return Err(Error::InvalidArgument(why.into()).into());
        }
        #[cfg(target_family = "wasm")]
        if IS_WRITTEN {
            crate::host::will_write(data.addr());
        }
        let len = if data.is_null() { 0 } else { length * element };
        Ok(Self { data: data.cast(), len, invariant: PhantomData })
    }
}
