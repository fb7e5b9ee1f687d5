//! Executable memory.
#![allow(unsafe_code)]

use std::sync::{Mutex, PoisonError};

use cranelift_codegen::Context;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

use crate::kernel::session::{Session, Span};
use crate::kernel::{CompileError, Frame, math};

/// See the calling convention in `emit`.
pub type Entry = unsafe extern "C" fn(
    *const *mut u8,
    *const bool,
    usize,
    usize,
    *const Frame,
    *const Span,
    *mut Session,
    *const u32,
) -> u64;

/// What of this CPU the code may use. Tests ask for less than it has.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub vectors: bool,
    /// Cranelift's flags for what to use beyond the architecture's baseline; None for all there is.
    pub extensions: Option<&'static [&'static str]>,
}

impl Target {
    pub const HOST: Self = Self { vectors: true, extensions: None };

    pub(super) fn isa(self) -> Result<OwnedTargetIsa, CompileError> {
        let mut flags = settings::builder();
        for (name, value) in [
            // The plan has already shared, hoisted and ordered everything. Cranelift's optimiser
            // would sink it all to the stores, and run out of registers.
            ("opt_level", "none"),
            ("enable_verifier", if cfg!(test) { "true" } else { "false" }),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
            ("use_colocated_libcalls", "false"),
            ("is_pic", "false"),
        ] {
            flags.set(name, value).map_err(CompileError::internal)?;
        }
        let mut builder = cranelift_native::builder_with_options(self.extensions.is_none())
            .map_err(CompileError::internal)?;
        for extension in self.extensions.unwrap_or_default() {
            builder.enable(extension).map_err(CompileError::internal)?;
        }
        builder.finish(settings::Flags::new(flags)).map_err(CompileError::internal)
    }
}

/// One function, and the pages that it is in.
pub struct Code {
    entry: Entry,
    _pages: Pages,
}

/// The mutex is never contended: it only makes a module, which is not `Sync`, shareable.
struct Pages(Mutex<Option<JITModule>>);

impl Code {
    pub(super) fn new(isa: OwnedTargetIsa, function: Function) -> Result<Self, CompileError> {
        let mut builder = JITBuilder::with_isa(isa, default_libcall_names());
        builder.symbols(math::rounding_symbols());
        let mut pages = Pages(Mutex::new(None));
        let module = pages.module().insert(JITModule::new(builder));
        let id = module
            .declare_anonymous_function(&function.signature)
            .map_err(CompileError::internal)?;
        module
            .define_function(id, &mut Context::for_function(function))
            .map_err(CompileError::internal)?;
        module.finalize_definitions().map_err(CompileError::internal)?;
        let address = module.get_finalized_function(id);
        // SAFETY: the address is that of finalised code, built by `function::build` with `Entry`'s
        // parameters in the platform's C convention.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(address) };
        Ok(Self { entry, _pages: pages })
    }

    /// Valid for as long as `self` is.
    pub fn entry(&self) -> &Entry {
        &self.entry
    }
}

impl Pages {
    fn module(&mut self) -> &mut Option<JITModule> {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        if let Some(module) = self.module().take() {
            // SAFETY: the only pointer into the module is `Code::entry`, which is called through a
            // borrow of the `Code` that is being dropped, so no call is running or can follow.
            unsafe { module.free_memory() };
        }
    }
}
