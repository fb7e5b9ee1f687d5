use super::LoopId;
use crate::kernel::math::HostFunction;
use crate::schema::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    I32,
    F32,
    F64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Column {
    Field { param: usize, field: usize, scalar: Scalar, optional: bool },
    Entities,
}

impl Column {
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Field { scalar, .. } => scalar,
            Self::Entities => Scalar::F64,
        }
    }
}

/// On `F64`, each operation means what it does in JavaScript. On `I32`, arithmetic wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The bits of the value as a double, whatever the node's type.
    Const(u64),
    Dt,
    Tick,
    /// Whether an optional parameter is there.
    Present(usize),
    /// Extends a small integer to `I32`, and may extend an `f32` to `F64`. A boolean is its byte.
    Load(Column),

    Not,
    And,
    Or,
    Select,
    Eq,
    Lt,
    Le,

    Add,
    Sub,
    Mul,
    Div,
    Neg,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    Min,
    Max,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Ushr,
    Clz,
    Call(HostFunction),

    // Only before narrowing.
    Truthy,
    Rem,
    Round,
    Fround,
    Imul,

    // Only after narrowing.
    /// To the node's float type, from the other or from a signed `I32`.
    Convert,
    /// To `F64`, from an `I32` read as unsigned.
    ConvertUnsigned,
    /// The low half of a double's bits.
    LowBits,
    CopySign,
    /// `b < a ? b : a`, which is one instruction where `Min` is several.
    PickLess,
    /// `a < b ? b : a`.
    PickGreater,

    /// A slot's value in this round.
    Carried(LoopId, usize),
    /// Runs the loop. It has no value, but is the argument of each `Result`.
    Loop(LoopId),
    Result(LoopId, usize),
}

impl Op {
    /// Roughly how many additions it is worth.
    pub fn cost(self) -> u32 {
        match self {
            Self::Call(_) => 60,
            Self::Div | Self::Sqrt => 6,
            Self::Min | Self::Max | Self::Clz => 3,
            _ => 1,
        }
    }
}
