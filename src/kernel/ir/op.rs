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
    /// A row holds `length` scalars.
    Field {
        param: usize,
        field: usize,
        scalar: Scalar,
        length: usize,
        optional: bool,
    },
    Entities,
    /// A byte for whether the row has this parameter.
    Present(usize),
    /// A byte for whether the row runs.
    Selected,
}

impl Column {
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Field { scalar, .. } => scalar,
            Self::Entities => Scalar::F64,
            Self::Present(_) | Self::Selected => Scalar::U8,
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
    Seed,
    /// Whether an optional parameter is there.
    Present(usize),
    /// Extends a small integer to `I32`, and may extend an `f32` to `F64`. A boolean is its byte.
    Load(Column),
    /// A source's element at an index, or zero. A second argument only makes it wait for that value.
    Peek(usize, Scalar),
    /// The same of a source that has a span for each table. It takes the index, then the table.
    PeekTable(usize, Scalar),
    /// Each lane's result of a search, at a rank that is the same in all lanes. It waits as `Peek` does.
    PeekRank(usize, Scalar),
    /// The row's place in its vector.
    Lane,

    // These take the rows that are running first. The number keeps effects from being shared.
    /// The row's element at an index.
    Element(Column, usize),
    /// Stores, at an index, a value.
    SetElement(Column, usize),
    /// Calls a site of the session for its answer.
    Ask(usize),
    /// Calls a site of the session for its effect.
    Tell(usize),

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
    /// The slot that a handle names, if it is one.
    IndexOf,

    // Only after narrowing.
    /// To the node's float type, from the other or from a signed `I32`.
    Convert,
    /// To `F64`, from an `I32` read as unsigned.
    ConvertUnsigned,
    /// The low half of a double's bits.
    LowBits,
    CopySign,
    /// As `Call`, after a first argument that says which rows need it. The others get any value.
    CallIf(HostFunction),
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
    /// Whether its first argument is the rows that are running.
    pub fn is_masked(self) -> bool {
        matches!(self, Self::Element(..) | Self::SetElement(..) | Self::Ask(_) | Self::Tell(_))
    }

    /// Whether no instruction does it for a whole vector.
    pub fn is_by_lane(self) -> bool {
        self.is_masked() || matches!(self, Self::Peek(..) | Self::PeekTable(..))
    }

    /// Roughly how many additions it is worth.
    pub fn cost(self) -> u32 {
        match self {
            Self::Call(_) | Self::CallIf(_) | Self::Ask(_) => 60,
            Self::PeekTable(..) | Self::Tell(_) => 8,
            Self::Peek(..) | Self::Element(..) | Self::SetElement(..) => 4,
            Self::Div | Self::Sqrt => 6,
            Self::Min | Self::Max | Self::Clz => 3,
            _ => 1,
        }
    }
}
