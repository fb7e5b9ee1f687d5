//! Executable memory.
#![allow(unsafe_code)]

use std::sync::{Mutex, PoisonError};

use cranelift_codegen::Context;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

use super::avx2;
use crate::kernel::CompileError;
use crate::kernel::emit::{Arguments, Entry, LANES, NO_FAULT};

/// What of this CPU the code may use. Tests ask for less than it has.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// The most rows that one instruction may take.
    pub lanes: u32,
    /// Cranelift's flags for what to use beyond the architecture's baseline; None for all there is.
    pub extensions: Option<&'static [&'static str]>,
}

impl Target {
    pub const HOST: Self = Self { lanes: u32::MAX, extensions: None };

    pub fn limited_to(lanes: u32) -> Self {
        Self { lanes, ..Self::HOST }
    }

    pub fn has_vectors(self) -> Result<bool, CompileError> {
        Ok(!self.is_scalar() && self.isa()?.has_round())
    }

    pub fn is_scalar(self) -> bool {
        self.lanes < LANES
    }

    pub(super) fn is_wide(self) -> bool {
        self.lanes >= avx2::LANES as u32 && self.extensions.is_none() && avx2::is_available()
    }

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

/// Code that runs wherever it is put.
pub struct Assembled {
    pub bytes: Vec<u8>,
    pub alignment: u64,
    /// The place of the first instruction.
    pub entry: usize,
}

/// A kernel's functions, and the pages that they are in. Those are written, and only then made
/// executable and read-only.
pub struct Code {
    entry: Entry,
    wide: Option<avx2::Entry>,
    _pages: Pages,
}

/// The mutex is never contended: it only makes a module, which is not `Sync`, shareable.
struct Pages(Mutex<Option<JITModule>>);

impl Code {
    pub(super) fn new(
        isa: OwnedTargetIsa,
        function: Function,
        wide: Option<Assembled>,
    ) -> Result<Self, CompileError> {
        let mut builder = JITBuilder::with_isa(isa, default_libcall_names());
        builder.symbols(rounding_symbols());
        let mut pages = Pages(Mutex::new(None));
        let module = pages.module().insert(JITModule::new(builder));
        let signature = function.signature.clone();
        let declare = |module: &mut JITModule| {
            module.declare_anonymous_function(&signature).map_err(CompileError::internal)
        };
        let id = declare(module)?;
        module
            .define_function(id, &mut Context::for_function(function))
            .map_err(CompileError::internal)?;
        let wide = wide.map(|Assembled { bytes, alignment, entry }| {
            let id = declare(module)?;
            module
                .define_function_bytes(id, alignment, &bytes, &[])
                .map_err(CompileError::internal)?;
            Ok((id, entry))
        });
        let wide = wide.transpose()?;
        module.finalize_definitions().map_err(CompileError::internal)?;
        let address = module.get_finalized_function(id);
        // SAFETY: the address is that of finalised code, built by `function::build` with `Entry`'s
        // parameters in the platform's C convention.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(address) };
        let wide = wide.map(|(id, entry)| {
            let address = module.get_finalized_function(id).wrapping_add(entry);
            // SAFETY: the same, of code that `avx2` built to its own convention.
            unsafe { std::mem::transmute::<*const u8, avx2::Entry>(address) }
        });
        Ok(Self { entry, wide, _pages: pages })
    }

    /// # Safety
    ///
    /// The arguments keep to the calling convention, for the columns that the code was made for.
    #[inline]
    pub unsafe fn call(&self, arguments: Arguments) -> u64 {
        let Arguments { columns, present, rows, pass, session } = arguments;
        let (columns, present, spans) = (columns.as_ptr(), present.as_ptr(), session.open_spans());
        let (mut start, mut outcome) = (rows.start, NO_FAULT);
        if let (Some(wide), whole @ 1..) = (self.wide, rows.len() / avx2::LANES * avx2::LANES) {
            start += whole;
            // SAFETY: `self` keeps the code mapped, which was made only because this CPU has AVX2.
            // The rows are whole vectors, and the caller vouches for the rest.
            outcome = unsafe { wide(columns, present, rows.start, start, pass, spans, session) };
        }
        if start < rows.end {
            // SAFETY: the same, and these rows are the ones that have not run.
            let rest =
                unsafe { (self.entry)(columns, present, start, rows.end, pass, spans, session) };
            outcome = outcome.min(rest);
        }
        outcome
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
            // SAFETY: the only pointers into the module are `Code`'s, which are called through a
            // borrow of the `Code` that is being dropped, so no call is running or can follow.
            unsafe { module.free_memory() };
        }
    }
}

/// What Cranelift calls, by C's names, on a CPU that has no rounding instructions.
fn rounding_symbols() -> [(&'static str, *const u8); 6] {
    macro_rules! symbol {
        ($name:ident, $float:ty) => {{
            extern "C" fn call(x: $float) -> $float {
                libm::$name(x)
            }
            (stringify!($name), call as *const u8)
        }};
    }
    [
        symbol!(floor, f64),
        symbol!(ceil, f64),
        symbol!(trunc, f64),
        symbol!(floorf, f32),
        symbol!(ceilf, f32),
        symbol!(truncf, f32),
    ]
}
