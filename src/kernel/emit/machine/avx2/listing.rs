//! Instructions whose vector registers are yet to be chosen.

use hashbrown::HashMap;
use iced_x86::{Code, OpKind, Register};

pub const VECTOR_BYTES: usize = 32;

/// The contents of one register. It is written once, unless a loop carries it: it is then written
/// just before the loop, and again just before the loop's end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Vector(pub usize);

#[derive(Clone, Copy)]
pub enum Size {
    Whole,
    LowHalf,
}

#[derive(Clone, Copy)]
pub struct Address {
    pub base: Register,
    /// With its scale.
    pub index: Option<(Register, usize)>,
    pub offset: usize,
}

impl Address {
    pub const fn new(base: Register, offset: usize) -> Self {
        Self { base, index: None, offset }
    }

    pub const fn indexed(base: Register, index: Register, scale: usize) -> Self {
        Self { base, index: Some((index, scale)), offset: 0 }
    }

    pub const fn plus(self, bytes: usize) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

#[derive(Clone, Copy)]
pub enum Operand {
    Register(Register),
    Memory(Address),
    /// Where a constant or a spilled vector is kept.
    Home(Vector),
    Immediate(OpKind, u64),
}

#[derive(Clone, Copy)]
pub enum Arg {
    Write(Vector, Size),
    Read(Vector, Size),
    /// From a register or from memory, which one argument of an instruction may be.
    ReadAnywhere(Vector, Size),
    Fixed(Operand),
}

impl From<Register> for Arg {
    fn from(register: Register) -> Self {
        Self::Fixed(Operand::Register(register))
    }
}

impl From<Address> for Arg {
    fn from(address: Address) -> Self {
        Self::Fixed(Operand::Memory(address))
    }
}

impl From<u8> for Arg {
    fn from(byte: u8) -> Self {
        Self::Fixed(Operand::Immediate(OpKind::Immediate8, byte.into()))
    }
}

impl Arg {
    /// For an instruction that takes 32 bits and extends them to 64.
    pub fn extended(number: i64) -> Self {
        Self::Fixed(Operand::Immediate(OpKind::Immediate32to64, number as u64))
    }

    pub fn quad(number: usize) -> Self {
        Self::Fixed(Operand::Immediate(OpKind::Immediate64, number as u64))
    }
}

impl Vector {
    pub fn whole(self) -> Arg {
        Arg::Read(self, Size::Whole)
    }

    pub fn low(self) -> Arg {
        Arg::Read(self, Size::LowHalf)
    }

    pub fn anywhere(self) -> Arg {
        Arg::ReadAnywhere(self, Size::Whole)
    }

    pub fn low_anywhere(self) -> Arg {
        Arg::ReadAnywhere(self, Size::LowHalf)
    }
}

/// Skips and loops nest. What the allocator adds between items leaves the flags alone.
pub enum Item {
    Instruction(Code, Vec<Arg>),
    /// A conditional jump to the matching `Join`. What it leaves unwritten is zero.
    SkipIf(Code),
    Join,
    Loop,
    /// A conditional jump past the matching `Repeat`. A loop has exactly one.
    LeaveIf(Code),
    Repeat,
    /// Calls the address in `rax`, and keeps every vector.
    Call,
}

#[derive(Default)]
pub struct Listing {
    pub items: Vec<Item>,
    pub vectors: usize,
    /// No instruction writes these.
    pub constants: Vec<(Vector, [u8; VECTOR_BYTES])>,
    known: HashMap<[u8; VECTOR_BYTES], Vector>,
}

/// Appends an instruction whose arguments are of mixed types.
macro_rules! put {
    ($listing:expr, $code:expr $(, $arg:expr)*) => {{
        let args = vec![$($arg.into()),*];
        $listing.items.push($crate::kernel::emit::back_end::avx2::listing::Item::Instruction($code, args))
    }};
}
pub(super) use put;

impl Listing {
    fn fresh(&mut self) -> Vector {
        self.vectors += 1;
        Vector(self.vectors - 1)
    }

    /// `pattern`, over and over.
    pub fn constant(&mut self, pattern: &[u8]) -> Vector {
        let bytes = std::array::from_fn(|at| pattern[at % pattern.len()]);
        if let Some(&vector) = self.known.get(&bytes) {
            return vector;
        }
        let vector = self.fresh();
        self.known.insert(bytes, vector);
        self.constants.push((vector, bytes));
        vector
    }

    pub fn words(&mut self, word: i32) -> Vector {
        self.constant(&word.to_le_bytes())
    }

    fn write(&mut self, size: Size, code: Code, args: &[Arg]) -> Vector {
        let result = self.fresh();
        self.items.push(Item::Instruction(code, [&[Arg::Write(result, size)], args].concat()));
        result
    }

    pub fn make(&mut self, code: Code, args: &[Arg]) -> Vector {
        self.write(Size::Whole, code, args)
    }

    pub fn make_half(&mut self, code: Code, args: &[Arg]) -> Vector {
        self.write(Size::LowHalf, code, args)
    }

    pub fn binary(&mut self, code: Code, a: Vector, b: Vector) -> Vector {
        self.make(code, &[a.whole(), b.anywhere()])
    }

    pub fn store(&mut self, address: Address, vector: Vector) {
        put!(self, Code::VEX_Vmovups_ymmm256_ymm, address, vector.whole());
    }

    pub fn copy(&mut self, from: Vector) -> Vector {
        let to = self.fresh();
        self.overwrite(to, from);
        to
    }

    pub fn overwrite(&mut self, to: Vector, from: Vector) {
        put!(self, Code::VEX_Vmovups_ymm_ymmm256, Arg::Write(to, Size::Whole), from.anywhere());
    }

    pub fn broadcast_eax(&mut self) -> Vector {
        let lane = self.make_half(Code::VEX_Vmovd_xmm_rm32, &[Register::EAX.into()]);
        self.make(Code::VEX_Vpbroadcastd_ymm_xmmm32, &[lane.low_anywhere()])
    }

    pub fn high_half(&mut self, vector: Vector) -> Vector {
        self.make_half(Code::VEX_Vextractf128_xmmm128_ymm_imm8, &[vector.whole(), 1.into()])
    }

    pub fn join_halves(&mut self, low: Vector, high: Vector) -> Vector {
        let args = [low.whole(), high.low_anywhere(), 1.into()];
        self.make(Code::VEX_Vinsertf128_ymm_ymm_xmmm128_imm8, &args)
    }
}
