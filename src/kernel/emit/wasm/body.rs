//! A function's instructions and locals, and the values that lie in those.

use smallvec::SmallVec;
use wasm_encoder::{Function, InstructionSink, ValType};

use crate::kernel::emit::LANES;
use crate::kernel::ir::Type;

/// The function's parameters. See the calling convention in `emit`.
pub const COLUMNS: u32 = 0;
pub const PRESENT: u32 = 1;
pub const ROW: u32 = 2;
pub const END: u32 = 3;
pub const PASS: u32 = 4;
pub const SPANS: u32 = 5;
pub const SESSION: u32 = 6;
pub const PARAMETERS: usize = 7;

/// One row's value. A boolean is 0 or 1, but one from a lane is 0 or all ones.
#[derive(Clone, Copy)]
pub struct Single {
    pub ty: Type,
    pub place: Place,
}

#[derive(Clone, Copy)]
pub enum Place {
    Constant(f64),
    Local(u32),
    Lane(u32, u8),
}

pub type Locals = SmallVec<[u32; 2]>;

/// A value in every row of a turn.
#[derive(Clone)]
pub struct Operand {
    pub ty: Type,
    /// None in code for one row. An `F64` takes two, and a mask as many as the comparison that made it.
    pub vectors: Locals,
    /// The one value of all rows, if there is one.
    pub single: Option<Single>,
}

impl Operand {
    pub fn lane(&self, lane: u32) -> Single {
        self.single.unwrap_or_else(|| {
            let in_each = LANES / self.vectors.len() as u32;
            // A mask is read by words, whatever its shape.
            let stride = if self.ty == Type::Bool { LANES / in_each } else { 1 };
            let vector = self.vectors[(lane / in_each) as usize];
            Single { ty: self.ty, place: Place::Lane(vector, (lane % in_each * stride) as u8) }
        })
    }
}

impl From<Single> for Operand {
    fn from(single: Single) -> Self {
        Self { ty: single.ty, vectors: Locals::new(), single: Some(single) }
    }
}

pub fn value_type(ty: Type) -> ValType {
    match ty {
        Type::Bool | Type::I32 => ValType::I32,
        Type::F32 => ValType::F32,
        Type::F64 => ValType::F64,
    }
}

#[derive(Default)]
pub struct Body {
    code: Vec<u8>,
    locals: Vec<ValType>,
    vacant: Vec<u32>,
}

impl Body {
    pub fn ins(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.code)
    }

    /// Locals are used again, since runtimes limit their number and compile slowly with many.
    pub fn local(&mut self, ty: ValType) -> u32 {
        let locals = &self.locals;
        match self.vacant.iter().rposition(|&it| locals[it as usize - PARAMETERS] == ty) {
            Some(at) => self.vacant.swap_remove(at),
            None => {
                self.locals.push(ty);
                (PARAMETERS + self.locals.len() - 1) as u32
            }
        }
    }

    pub fn vacate(&mut self, local: u32) {
        self.vacant.push(local);
    }

    /// Pops the stack's top into a new local.
    pub fn keep(&mut self, ty: ValType) -> u32 {
        let local = self.local(ty);
        self.ins().local_set(local);
        local
    }

    pub fn keep_single(&mut self, ty: Type) -> Single {
        Single { ty, place: Place::Local(self.keep(value_type(ty))) }
    }

    pub fn push(&mut self, Single { ty, place }: Single) {
        let mut ins = self.ins();
        match (place, ty) {
            (Place::Local(local), _) => ins.local_get(local),
            (Place::Constant(it), Type::Bool | Type::I32) => ins.i32_const(it as i32),
            (Place::Constant(it), Type::F32) => ins.f32_const((it as f32).into()),
            (Place::Constant(it), Type::F64) => ins.f64_const(it.into()),
            (Place::Lane(it, at), Type::F32) => ins.local_get(it).f32x4_extract_lane(at),
            (Place::Lane(it, at), Type::F64) => ins.local_get(it).f64x2_extract_lane(at),
            (Place::Lane(it, at), _) => ins.local_get(it).i32x4_extract_lane(at),
        };
    }

    pub fn finish(mut self) -> Function {
        self.ins().end();
        let mut function = Function::new_with_locals_types(self.locals);
        function.raw(self.code);
        function
    }
}
