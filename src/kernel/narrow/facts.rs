//! What can be said of a number without running the kernel.

use crate::kernel::ir::{Column, Op};
use crate::kernel::lanes::MAX_LANES;
use crate::kernel::math::{fround, round};
use crate::schema::Scalar;
use crate::store::entities::MAX_SLOTS;

const I32_MIN: f64 = i32::MIN as f64;
const I32_MAX: f64 = i32::MAX as f64;
const U32_MAX: f64 = u32::MAX as f64;
/// Up to these, a double and a single hold every integer.
const SAFE_IN_DOUBLE: f64 = ((1u64 << f64::MANTISSA_DIGITS) - 1) as f64;
const SAFE_IN_SINGLE: f64 = (1u32 << f32::MANTISSA_DIGITS) as f64;
/// More ticks than a world can live, and few enough that sums with them stay exact.
const MAX_TICK: f64 = (1u64 << 48) as f64;

/// Each flag says that the number *may* be so.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Facts {
    /// Bounds on every value but NaN.
    pub low: f64,
    pub high: f64,
    pub nan: bool,
    pub negative_zero: bool,
    pub fractional: bool,
    /// Changed by rounding to `f32`.
    wide: bool,
}

impl Facts {
    pub const ANY: Self = Self {
        low: f64::NEG_INFINITY,
        high: f64::INFINITY,
        nan: true,
        negative_zero: true,
        fractional: true,
        wide: true,
    };

    fn integers(low: f64, high: f64) -> Self {
        Self { low, high, nan: false, negative_zero: false, fractional: false, wide: true }
    }

    fn constant(value: f64) -> Self {
        if value.is_nan() {
            return Self { nan: true, ..Self::integers(0.0, 0.0) };
        }
        Self {
            negative_zero: value == 0.0 && value.is_sign_negative(),
            fractional: value.trunc() != value,
            wide: fround(value) != value,
            ..Self::integers(value, value)
        }
    }

    fn column(column: Column) -> Self {
        match column {
            Column::Entities => Self::integers(0.0, SAFE_IN_DOUBLE),
            _ => Self::stored(column.scalar()),
        }
    }

    fn stored(scalar: Scalar) -> Self {
        match scalar {
            Scalar::F64 => Self::ANY,
            Scalar::F32 => Self { wide: false, ..Self::ANY },
            Scalar::I8 => Self::integers(i8::MIN.into(), i8::MAX.into()),
            Scalar::I16 => Self::integers(i16::MIN.into(), i16::MAX.into()),
            Scalar::I32 => Self::integers(I32_MIN, I32_MAX),
            Scalar::U8 | Scalar::Bool => Self::integers(0.0, u8::MAX.into()),
            Scalar::U16 => Self::integers(0.0, u16::MAX.into()),
            Scalar::U32 => Self::integers(0.0, U32_MAX),
        }
    }

    pub fn magnitude(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    fn is_integer_within(self, low: f64, high: f64) -> bool {
        !self.nan && !self.fractional && low <= self.low && self.high <= high
    }

    /// An integer so small that no rounding can have gone into it.
    pub fn is_safe_integer(self) -> bool {
        self.is_integer_within(-SAFE_IN_DOUBLE, SAFE_IN_DOUBLE)
    }

    /// True of -0 too, which compares as 0 does.
    pub fn fits_i32(self) -> bool {
        self.is_integer_within(I32_MIN, I32_MAX)
    }

    pub fn fits_u32(self) -> bool {
        self.is_integer_within(0.0, U32_MAX)
    }

    /// Whether its 32 bits give it back exactly.
    pub fn is_word(self) -> bool {
        (self.fits_i32() || self.fits_u32()) && !self.negative_zero
    }

    pub fn is_single(self) -> bool {
        !self.wide || (!self.fractional && self.magnitude() <= SAFE_IN_SINGLE)
    }

    pub fn may_be_zero(self) -> bool {
        self.low <= 0.0 && 0.0 <= self.high
    }

    pub fn may_have_sign(self) -> bool {
        self.low < 0.0 || self.negative_zero
    }

    fn may_be_infinite(self) -> bool {
        self.magnitude().is_infinite()
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            nan: self.nan || other.nan,
            negative_zero: self.negative_zero || other.negative_zero,
            fractional: self.fractional || other.fractional,
            wide: !self.is_single() || !other.is_single(),
        }
    }

    /// Takes in `other`, moving a bound straight to the next one that matters so that loops settle.
    /// None if `other` is covered already.
    pub fn widen(self, other: Self) -> Option<Self> {
        let mut wider = self.union(other);
        if wider == self.union(self) {
            return None;
        }
        if wider.low < self.low {
            wider.low = [0.0, I32_MIN]
                .into_iter()
                .find(|&stop| stop <= wider.low)
                .unwrap_or(f64::NEG_INFINITY);
        }
        if wider.high > self.high {
            wider.high = [I32_MAX, U32_MAX]
                .into_iter()
                .find(|&stop| stop >= wider.high)
                .unwrap_or(f64::INFINITY);
        }
        Some(wider)
    }

    /// Of a node that is not a `Select` and has nothing to do with a loop.
    pub fn of(op: Op, args: &[Self]) -> Self {
        match (op, args) {
            (Op::Const(bits), _) => Self::constant(f64::from_bits(bits)),
            (Op::Tick, _) => Self::integers(0.0, MAX_TICK),
            (Op::Seed, _) => Self::integers(-SAFE_IN_DOUBLE, SAFE_IN_DOUBLE),
            (Op::Load(column) | Op::Element(column, _), _) => Self::column(column),
            (Op::Peek(_, scalar) | Op::PeekTable(_, scalar) | Op::PeekRank(_, scalar), _) => {
                Self::stored(scalar)
            }
            (Op::Lane, _) => Self::integers(0.0, (MAX_LANES - 1) as f64),
            (Op::IndexOf, _) => Self::integers(0.0, (MAX_SLOTS - 1) as f64),
            (Op::Ask(_), _) => Self::integers(0.0, MAX_SLOTS as f64),
            (Op::Clz, _) => Self::integers(0.0, 32.0),
            (Op::Imul, _) => Self::integers(I32_MIN, I32_MAX),
            (Op::BitAnd | Op::BitOr | Op::BitXor, [a, b]) => {
                Self::bitwise(op, a.wrapped(), b.wrapped())
            }
            (Op::Shl | Op::Shr | Op::Ushr, [a, b]) => Self::shift(op, a.wrapped(), b.wrapped()),
            (_, &[a]) => Self::unary(op, a),
            (_, &[a, b]) => Self::binary(op, a, b),
            _ => Self::ANY,
        }
    }

    /// `function` must never decrease.
    fn map_bounds(self, function: impl Fn(f64) -> f64) -> Self {
        // A small negative number may round to -0.
        let negative_zero = self.negative_zero || (self.fractional && self.low < 0.0);
        Self { low: function(self.low), high: function(self.high), negative_zero, ..self }
    }

    fn unary(op: Op, a: Self) -> Self {
        let whole = |rounding: fn(f64) -> f64| Self { fractional: false, ..a.map_bounds(rounding) };
        match op {
            Op::Neg => Self { low: -a.high, high: -a.low, negative_zero: a.may_be_zero(), ..a },
            Op::Abs => Self {
                low: a.low.max(-a.high).max(0.0),
                high: a.magnitude(),
                negative_zero: false,
                ..a
            },
            Op::Sqrt => Self {
                low: 0.0,
                high: a.high.max(0.0).sqrt(),
                nan: a.nan || a.low < 0.0,
                negative_zero: a.negative_zero,
                ..Self::ANY
            },
            Op::Floor => Self { negative_zero: a.negative_zero, ..whole(f64::floor) },
            Op::Ceil => whole(f64::ceil),
            Op::Trunc => whole(f64::trunc),
            Op::Round => whole(round),
            Op::Fround => Self { wide: false, ..a.map_bounds(fround) },
            _ => Self::ANY,
        }
    }

    fn binary(op: Op, a: Self, b: Self) -> Self {
        let either = a.union(b);
        let both_infinite = a.may_be_infinite() && b.may_be_infinite();
        let any_sign = a.may_have_sign() || b.may_have_sign();
        // Rounding never reverses an order, so the results at the corners bound all the others.
        let spanning = |compute: fn(f64, f64) -> f64| {
            let corners = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)]
                .map(|(x, y)| compute(x, y));
            if corners.iter().any(|corner| corner.is_nan()) {
                return Self { fractional: either.fractional, ..Self::ANY };
            }
            Self {
                low: corners.into_iter().fold(f64::INFINITY, f64::min),
                high: corners.into_iter().fold(f64::NEG_INFINITY, f64::max),
                nan: either.nan || both_infinite,
                wide: true,
                ..either
            }
        };
        match op {
            Op::Add => {
                Self { negative_zero: a.negative_zero && b.negative_zero, ..spanning(|x, y| x + y) }
            }
            Op::Sub => Self { negative_zero: a.negative_zero, ..spanning(|x, y| x - y) },
            Op::Mul => {
                let product = spanning(|x, y| x * y);
                let may_vanish = either.fractional || a.may_be_zero() || b.may_be_zero();
                let zero_times = |test: fn(Self) -> bool| {
                    (a.may_be_zero() && test(b)) || (b.may_be_zero() && test(a))
                };
                let signed_zero =
                    either.negative_zero || either.fractional || zero_times(Self::may_have_sign);
                Self {
                    nan: product.nan || zero_times(Self::may_be_infinite),
                    negative_zero: any_sign && may_vanish && signed_zero,
                    ..product
                }
            }
            Op::Div if !b.may_be_zero() => {
                Self { negative_zero: any_sign, fractional: true, ..spanning(|x, y| x / y) }
            }
            Op::Rem => Self {
                low: a.low.min(0.0).max(-b.magnitude()),
                high: a.high.max(0.0).min(b.magnitude()),
                nan: either.nan || a.may_be_infinite() || b.may_be_zero(),
                negative_zero: a.may_have_sign(),
                ..either
            },
            Op::Min => Self { high: a.high.min(b.high), ..either },
            Op::Max => Self { low: a.low.max(b.low), ..either },
            _ => Self::ANY,
        }
    }

    /// After JavaScript's ToInt32.
    fn wrapped(self) -> Self {
        if self.low < I32_MIN || I32_MAX < self.high {
            return Self::integers(I32_MIN, I32_MAX);
        }
        let truncated = Self::integers(self.low.trunc(), self.high.trunc());
        if self.nan { truncated.union(Self::constant(0.0)) } else { truncated }
    }

    fn bitwise(op: Op, a: Self, b: Self) -> Self {
        let unsigned_bound = [a, b]
            .into_iter()
            .filter(|side| side.low >= 0.0)
            .map(|side| side.high)
            .reduce(f64::min);
        match (op, unsigned_bound) {
            (Op::BitAnd, Some(bound)) => Self::integers(0.0, bound),
            (Op::BitOr | Op::BitXor, _) if b.magnitude() == 0.0 => a,
            _ => {
                // Above the highest bit in use, every bit is a copy of the sign.
                let both = a.union(b);
                let span = (both.high.max(-both.low - 1.0) as u64 + 1).next_power_of_two() as f64;
                Self::integers(if both.low < 0.0 { -span } else { 0.0 }, span - 1.0)
            }
        }
    }

    fn shift(op: Op, a: Self, count: Self) -> Self {
        let a = if op == Op::Ushr && a.low < 0.0 { Self::integers(0.0, U32_MAX) } else { a };
        let factor = (count.low == count.high).then(|| f64::from(1u32 << (count.low as i32 & 31)));
        match (op, factor) {
            (Op::Shl, Some(factor)) => a.map_bounds(|bound| bound * factor).wrapped(),
            (Op::Shl, None) => Self::integers(I32_MIN, I32_MAX),
            (_, Some(factor)) => {
                Self::integers((a.low / factor).floor(), (a.high / factor).floor())
            }
            (_, None) => Self::integers(a.low.min(0.0), a.high.max(0.0)),
        }
    }
}
