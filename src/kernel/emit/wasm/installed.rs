//! A kernel's function in the core's table.
#![allow(unsafe_code)]

use super::memory::Room;
use crate::kernel::CompileError;
use crate::kernel::emit::{Arguments, Entry};

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// Gives the place in the table of the module's function, or 0 if the runtime has refused it.
    fn install(module: *const u8, length: usize) -> usize;
    fn uninstall(place: usize);
}

pub struct Code {
    entry: Entry,
    _room: Room,
}

impl Code {
    pub(super) fn new(module: &[u8], room: Room) -> Result<Self, CompileError> {
        // SAFETY: JavaScript copies these bytes before it returns.
        let place = unsafe { install(module.as_ptr(), module.len()) };
        if place == 0 {
            return Err(CompileError::internal("this runtime has refused its WebAssembly"));
        }
        // SAFETY: a function pointer is a place in the table, and `function::build` gave this one
        // `Entry`'s parameters. A call checks them, too.
        let entry = unsafe { std::mem::transmute::<*const (), Entry>(place as *const ()) };
        Ok(Self { entry, _room: room })
    }

    /// # Safety
    ///
    /// The arguments keep to the calling convention, for the columns that the code was made for.
    #[inline]
    pub unsafe fn call(&self, arguments: Arguments) -> u64 {
        let Arguments { columns, present, rows, pass, session } = arguments;
        let (columns, present, spans) = (columns.as_ptr(), present.as_ptr(), session.open_spans());
        // SAFETY: `self` keeps the function in the table, and its room. There is one thread, and a
        // session runs no kernel, so nothing else uses that room. The caller vouches for the rest.
        unsafe { (self.entry)(columns, present, rows.start, rows.end, pass, spans, session) }
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: the place is called only through a borrow of this `Code`.
        unsafe { uninstall(self.entry as usize) }
    }
}
