//! JavaScript's arithmetic where no instruction gives it. Constant folding and compiled code call
//! the same functions, so the two cannot disagree.

#[derive(Clone, Copy)]
pub enum Routine {
    Unary(extern "C" fn(f64) -> f64),
    Binary(extern "C" fn(f64, f64) -> f64),
}

/// A pure function of doubles that compiled code calls, one lane at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HostFunction(usize);

macro_rules! routine {
    ($kind:ident, $function:path, $($argument:ident),+) => {{
        extern "C" fn call($($argument: f64),+) -> f64 {
            $function($($argument),+)
        }
        Routine::$kind(call)
    }};
}

const ROUTINES: [(&str, Routine); 23] = [
    ("%", routine!(Binary, remainder, x, y)),
    ("pow", routine!(Binary, power, x, y)),
    ("hypot", routine!(Binary, libm::hypot, x, y)),
    ("atan2", routine!(Binary, libm::atan2, y, x)),
    ("acos", routine!(Unary, libm::acos, x)),
    ("acosh", routine!(Unary, acosh, x)),
    ("asin", routine!(Unary, libm::asin, x)),
    ("asinh", routine!(Unary, libm::asinh, x)),
    ("atan", routine!(Unary, libm::atan, x)),
    ("atanh", routine!(Unary, libm::atanh, x)),
    ("cbrt", routine!(Unary, libm::cbrt, x)),
    ("cos", routine!(Unary, libm::cos, x)),
    ("cosh", routine!(Unary, libm::cosh, x)),
    ("exp", routine!(Unary, libm::exp, x)),
    ("expm1", routine!(Unary, libm::expm1, x)),
    ("log", routine!(Unary, libm::log, x)),
    ("log10", routine!(Unary, libm::log10, x)),
    ("log1p", routine!(Unary, libm::log1p, x)),
    ("log2", routine!(Unary, libm::log2, x)),
    ("sin", routine!(Unary, libm::sin, x)),
    ("sinh", routine!(Unary, libm::sinh, x)),
    ("tan", routine!(Unary, libm::tan, x)),
    ("tanh", routine!(Unary, libm::tanh, x)),
];

impl HostFunction {
    pub const REMAINDER: Self = Self(0);
    pub const POWER: Self = Self(1);
    pub const HYPOT: Self = Self(2);

    /// The function that has this name on `Math`.
    pub fn named(name: &str) -> Option<Self> {
        let index = ROUTINES.iter().position(|(known, _)| *known == name)?;
        Some(Self(index)).filter(|function| *function != Self::REMAINDER)
    }

    pub fn name(self) -> &'static str {
        ROUTINES[self.0].0
    }

    pub fn arity(self) -> usize {
        match ROUTINES[self.0].1 {
            Routine::Unary(_) => 1,
            Routine::Binary(_) => 2,
        }
    }

    pub fn address(self) -> *const u8 {
        ROUTINES[self.0].1.address()
    }

    pub fn call(self, arguments: &[f64]) -> f64 {
        match ROUTINES[self.0].1 {
            Routine::Unary(function) => function(arguments[0]),
            Routine::Binary(function) => function(arguments[0], arguments[1]),
        }
    }
}

impl Routine {
    fn address(self) -> *const u8 {
        match self {
            Self::Unary(function) => function as *const u8,
            Self::Binary(function) => function as *const u8,
        }
    }
}

pub const TWO_TO_32: f64 = 4_294_967_296.0;

pub fn to_int32(x: f64) -> i32 {
    // NaN, which the infinities become here, casts to 0.
    remainder(x, TWO_TO_32) as i64 as i32
}

pub fn remainder(x: f64, y: f64) -> f64 {
    libm::fmod(x, y)
}

/// Unlike C's `pow`, gives NaN for `1 ** NaN` and `(±1) ** ±Infinity`.
fn power(x: f64, y: f64) -> f64 {
    if x.abs() == 1.0 && !y.is_finite() { f64::NAN } else { libm::pow(x, y) }
}

/// `libm` looks only at the magnitude of a large argument, and misses that it is out of range.
fn acosh(x: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}

/// Halves go up, and what rounds to zero keeps its sign.
pub fn round(x: f64) -> f64 {
    let above = x.ceil();
    if above - 0.5 > x { above - 1.0 } else { above }
}

pub fn min(x: f64, y: f64) -> f64 {
    if x.is_nan() || y.is_nan() { f64::NAN } else { std::cmp::min_by(x, y, f64::total_cmp) }
}

pub fn max(x: f64, y: f64) -> f64 {
    -min(-x, -y)
}

pub fn fround(x: f64) -> f64 {
    f64::from(x as f32)
}

/// Whether `x` is 2 to a whole power, with a reciprocal that is exact.
pub fn is_power_of_two(x: f64) -> bool {
    x > 0.0 && x.is_normal() && x.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1
}
