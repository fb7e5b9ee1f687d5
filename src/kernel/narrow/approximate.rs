//! The commonest approximate functions as operations on whole vectors.
//!
//! Each does the arithmetic of `libm`'s algorithm in the same order, with selects for its branches, and
//! so gives the same bits. The rows whose arguments take one of its rare paths call `libm` itself.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LOG2_E, PI};

use crate::kernel::ir::{Graph, Op, Type, Value};
use crate::kernel::math::HostFunction;

/// The constants of the algorithms, by their bits.
const fn doubles<const COUNT: usize>(bits: [u64; COUNT]) -> [f64; COUNT] {
    let mut numbers = [0.0; COUNT];
    let mut at = 0;
    while at < COUNT {
        numbers[at] = f64::from_bits(bits[at]);
        at += 1;
    }
    numbers
}

/// The least magnitude whose high 32 bits are these.
const fn from_high_word(word: u64) -> f64 {
    f64::from_bits(word << 32)
}

const fn two_to(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// Each of these two is a head whose small multiples are exact, and the rest.
const QUARTER_TURN: [f64; 2] = doubles([0x3ff9_21fb_5440_0000, 0x3dd0_b461_1a62_6331]);
const LOG_OF_TWO: [f64; 2] = doubles([0x3fe6_2e42_fee0_0000, 0x3dea_39ef_3579_3c76]);
/// What `PI` lacks.
const HALF_TURN_TAIL: f64 = f64::from_bits(0x3ca1_a626_3314_5c07);
/// Of the slopes 0, 0.5, 1, 1.5 and infinity.
const SLOPE_ANGLES: [f64; 5] = doubles([
    0,
    0x3fdd_ac67_0561_bb4f,
    0x3fe9_21fb_5444_2d18,
    0x3fef_730b_d281_f69b,
    0x3ff9_21fb_5444_2d18,
]);
const SLOPE_ANGLE_TAILS: [f64; 5] = doubles([
    0,
    0x3c7a_2b7f_222f_65e2,
    0x3c81_a626_3314_5c07,
    0x3c70_0788_7af0_cbbd,
    0x3c91_a626_3314_5c07,
]);

// The coefficients of the minimax polynomials.
const SINE: [f64; 6] = doubles([
    0xbfc5_5555_5555_5549,
    0x3f81_1111_1110_f8a6,
    0xbf2a_01a0_19c1_61d5,
    0x3ec7_1de3_57b1_fe7d,
    0xbe5a_e5e6_8a2b_9ceb,
    0x3de5_d93a_5acf_d57c,
]);
const COSINE: [f64; 6] = doubles([
    0x3fa5_5555_5555_554c,
    0xbf56_c16c_16c1_5177,
    0x3efa_01a0_19cb_1590,
    0xbe92_7e4f_809c_52ad,
    0x3e21_ee9e_bdb4_b1c4,
    0xbda8_fae9_be88_38d4,
]);
const ARCTANGENT_ODD: [f64; 6] = doubles([
    0x3fd5_5555_5555_550d,
    0x3fc2_4924_9200_83ff,
    0x3fb7_45cd_c54c_206e,
    0x3fb1_0d66_a0d0_3d51,
    0x3fa9_7b4b_2476_0deb,
    0x3f90_ad3a_e322_da11,
]);
const ARCTANGENT_EVEN: [f64; 5] = doubles([
    0xbfc9_9999_9998_ebc4,
    0xbfbc_71c6_fe23_1671,
    0xbfb3_b0f2_af74_9a6d,
    0xbfad_de2d_52de_fd9a,
    0xbfa2_b444_2c6a_6c2f,
]);
const EXPONENTIAL: [f64; 5] = doubles([
    0x3fc5_5555_5555_553e,
    0xbf66_c16c_16be_bd93,
    0x3f11_566a_af25_de2c,
    0xbebb_bd41_c5d2_6bf1,
    0x3e66_3769_72be_a4d0,
]);

/// Adding this rounds to an integer, and leaves that in the low bits.
const ROUNDER: f64 = 1.5 * two_to(52);

/// None for a function that is always called.
pub fn expand(graph: &mut Graph, function: HostFunction, args: &[Value]) -> Option<Value> {
    let mut arithmetic = Arithmetic(graph);
    let Expansion { value, is_common } = match (function.name(), args) {
        ("sin", &[x]) => arithmetic.sine(x, 0),
        ("cos", &[x]) => arithmetic.sine(x, 1),
        ("atan", &[x]) => arithmetic.arctangent(x),
        ("atan2", &[y, x]) => arithmetic.angle(y, x),
        ("exp", &[x]) => arithmetic.exponential(x),
        ("hypot", &[x, y]) => arithmetic.hypotenuse(x, y),
        ("%", &[x, y]) => arithmetic.remainder(x, y),
        _ => return None,
    };
    let is_rare = graph.not(is_common);
    let called = graph.add(Op::CallIf(function), Type::F64, &[&[is_rare], args].concat());
    Some(graph.select(is_common, value, called))
}

struct Expansion {
    value: Value,
    /// The rows for which `value` is right. It never holds for NaN.
    is_common: Value,
}

/// A node or a constant.
trait Operand: Copy {
    fn node(self, graph: &mut Graph) -> Value;
}

impl Operand for Value {
    fn node(self, _: &mut Graph) -> Value {
        self
    }
}

impl Operand for f64 {
    fn node(self, graph: &mut Graph) -> Value {
        graph.number(self)
    }
}

struct Arithmetic<'a>(&'a mut Graph);

macro_rules! binary_operations {
    ($($name:ident: $op:ident),*) => {$(
        fn $name(&mut self, a: impl Operand, b: impl Operand) -> Value {
            let args = [a.node(self.0), b.node(self.0)];
            self.0.apply(Op::$op, &args)
        }
    )*};
}

impl Arithmetic<'_> {
    binary_operations!(add: Add, sub: Sub, mul: Mul, div: Div, equal: Eq, less: Lt, copy_sign: CopySign);

    fn abs(&mut self, x: Value) -> Value {
        self.0.apply(Op::Abs, &[x])
    }

    fn pick(&mut self, condition: Value, a: impl Operand, b: impl Operand) -> Value {
        let (a, b) = (a.node(self.0), b.node(self.0));
        self.0.select(condition, a, b)
    }

    /// By Horner's rule, the constant term first.
    fn polynomial(&mut self, x: Value, coefficients: impl AsRef<[f64]>) -> Value {
        let (highest, rest) = coefficients.as_ref().split_last().expect("it has a term");
        rest.iter().rfold(highest.node(self.0), |sum, &coefficient| {
            let product = self.mul(x, sum);
            self.add(coefficient, product)
        })
    }

    fn has_bit(&mut self, word: Value, bit: f64) -> Value {
        let masked = self.0.apply_constant(Op::BitAnd, word, bit);
        self.0.apply_constant(Op::Eq, masked, bit)
    }

    /// Of `x` plus `ahead` quarter turns. A sine and a cosine of one angle share all but their ends.
    fn sine(&mut self, x: Value, ahead: u8) -> Expansion {
        let scaled = self.mul(x, FRAC_2_PI);
        let shifted = self.add(scaled, ROUNDER);
        let quarters = self.sub(shifted, ROUNDER);
        let [coarse, fine] = QUARTER_TURN.map(|part| self.mul(quarters, part));
        let rest = self.sub(x, coarse);
        let head = self.sub(rest, fine);
        let rounded_off = self.sub(rest, head);
        let tail = self.sub(rounded_off, fine);

        // Near an eighth of a turn `libm` may count another quarter, and near a quarter it takes more
        // digits of π.
        let (size, reduced_size) = (self.abs(x), self.abs(head));
        let least = self.mul(size, two_to(-15));
        let (is_clear, is_precise) =
            (self.less(reduced_size, FRAC_PI_4 - two_to(-17)), self.less(least, reduced_size));
        let is_zero = self.equal(x, 0.0);
        let is_precise = self.0.or(is_precise, is_zero);

        let is_unreduced = self.equal(quarters, 0.0);
        let (sine, cosine) = self.near_zero(head, tail, is_unreduced);
        let is_tiny = self.less(size, two_to(-26));
        let sine = self.pick(is_tiny, x, sine);

        let quadrant = self.0.add(Op::LowBits, Type::I32, &[shifted]);
        let is_odd = self.has_bit(quadrant, 1.0);
        let (even, odd) = if ahead == 0 { (sine, cosine) } else { (cosine, sine) };
        let upright = self.pick(is_odd, odd, even);
        let quadrant = self.0.apply_constant(Op::Add, quadrant, ahead.into());
        let (is_below, flipped) = (self.has_bit(quadrant, 2.0), self.0.apply(Op::Neg, &[upright]));
        Expansion {
            value: self.pick(is_below, flipped, upright),
            is_common: self.0.and(is_clear, is_precise),
        }
    }

    /// The sine and the cosine of `x + tail`, within an eighth of a turn.
    fn near_zero(&mut self, x: Value, tail: Value, has_no_tail: Value) -> (Value, Value) {
        let square = self.mul(x, x);
        let (cube, fourth) = (self.mul(square, x), self.mul(square, square));

        let (low, high) =
            (self.polynomial(square, &SINE[1..4]), self.polynomial(square, &SINE[4..]));
        let sixth = self.mul(square, fourth);
        let high = self.mul(sixth, high);
        let series = self.add(low, high);
        let plain = {
            let higher = self.mul(square, series);
            let factor = self.add(SINE[0], higher);
            let correction = self.mul(cube, factor);
            self.add(x, correction)
        };
        let with_tail = {
            let (half_tail, higher) = (self.mul(tail, 0.5), self.mul(cube, series));
            let inner = self.sub(half_tail, higher);
            let inner = self.mul(square, inner);
            let (inner, first_term) = (self.sub(inner, tail), self.mul(cube, SINE[0]));
            let correction = self.sub(inner, first_term);
            self.sub(x, correction)
        };

        let (low, high) =
            (self.polynomial(square, &COSINE[..3]), self.polynomial(square, &COSINE[3..]));
        let eighth = self.mul(fourth, fourth);
        let (low, high) = (self.mul(square, low), self.mul(eighth, high));
        let series = self.add(low, high);
        let half_square = self.mul(square, 0.5);
        let leading = self.sub(1.0, half_square);
        let taken = self.sub(1.0, leading);
        let rounded_off = self.sub(taken, half_square);
        let (higher, cross) = (self.mul(square, series), self.mul(x, tail));
        let higher = self.sub(higher, cross);
        let correction = self.add(rounded_off, higher);
        (self.pick(has_no_tail, plain, with_tail), self.add(leading, correction))
    }

    /// Of a number from 0 up to 2^66, as that of a nearby slope plus that of a small difference.
    fn arctangent_of_size(&mut self, x: Value) -> Value {
        let [is_small, is_near_half, is_near_one, is_near_three_halves] =
            [0.4375, 0.6875, 1.1875, 2.4375].map(|end| self.less(x, end));
        let by_range = |this: &mut Self, [small, half, one, three_halves, large]: [f64; 5]| {
            let ranges = [
                (is_near_three_halves, three_halves),
                (is_near_one, one),
                (is_near_half, half),
                (is_small, small),
            ];
            let last = large.node(this.0);
            ranges.into_iter().fold(last, |rest, (holds, value)| this.pick(holds, value, rest))
        };
        // The difference is (x - slope) / (1 + slope x), and -1 / x for an infinite slope.
        let slope = by_range(self, [0.0, 0.5, 1.0, 1.5, 1.0]);
        let (above, product) = (self.sub(x, slope), self.mul(slope, x));
        let below = self.add(1.0, product);
        let (above, below) = (
            self.pick(is_near_three_halves, above, -1.0),
            self.pick(is_near_three_halves, below, x),
        );
        let difference = self.div(above, below);

        let square = self.mul(difference, difference);
        let fourth = self.mul(square, square);
        let (odd, even) =
            (self.polynomial(fourth, ARCTANGENT_ODD), self.polynomial(fourth, ARCTANGENT_EVEN));
        let (odd, even) = (self.mul(square, odd), self.mul(fourth, even));
        let series = self.add(odd, even);
        let correction = self.mul(difference, series);
        let [head, tail] = [SLOPE_ANGLES, SLOPE_ANGLE_TAILS].map(|angles| by_range(self, angles));
        let correction = self.sub(correction, tail);
        let correction = self.sub(correction, difference);
        self.sub(head, correction)
    }

    fn arctangent(&mut self, x: Value) -> Expansion {
        let size = self.abs(x);
        let angle = self.arctangent_of_size(size);
        Expansion { value: self.copy_sign(angle, x), is_common: self.less(size, two_to(60)) }
    }

    fn angle(&mut self, y: Value, x: Value) -> Expansion {
        let slope = self.div(y, x);
        let slope = self.abs(slope);
        // Along an axis, and at rest, are too common in a game to leave to a call.
        let (is_level, is_upright) = (self.equal(y, 0.0), self.equal(x, 0.0));
        let acute = self.arctangent_of_size(slope);
        let less_tail = self.sub(acute, HALF_TURN_TAIL);
        let obtuse = self.sub(PI, less_tail);
        let sign = self.copy_sign(1.0, x);
        let is_left = self.less(sign, 0.0);
        let size = self.pick(is_left, obtuse, acute);
        let size = self.pick(is_upright, FRAC_PI_2, size);
        let level = self.pick(is_left, PI, 0.0);
        let size = self.pick(is_level, level, size);

        let (is_not_flat, is_not_steep) =
            (self.less(two_to(-60), slope), self.less(slope, two_to(60)));
        let is_slanted = self.0.and(is_not_flat, is_not_steep);
        let product = self.mul(x, y);
        let (is_on_axis, has_no_nan) = (self.0.or(is_level, is_upright), self.equal(product, 0.0));
        let is_on_axis = self.0.and(is_on_axis, has_no_nan);
        Expansion { value: self.copy_sign(size, y), is_common: self.0.or(is_slanted, is_on_axis) }
    }

    fn exponential(&mut self, x: Value) -> Expansion {
        let size = self.abs(x);
        let (scaled, half) = (self.mul(x, LOG2_E), self.copy_sign(0.5, x));
        let nearest = self.add(scaled, half);
        let (nearest, one) = (self.0.apply(Op::Trunc, &[nearest]), self.copy_sign(1.0, x));
        let [takes_none, takes_one] =
            [0x3fd6_2e43, 0x3ff0_a2b2].map(|word| self.less(size, from_high_word(word)));
        let doublings = self.pick(takes_one, one, nearest);
        let doublings = self.pick(takes_none, 0.0, doublings);
        let [coarse, fine] = LOG_OF_TWO.map(|part| self.mul(doublings, part));
        let head = self.sub(x, coarse);
        let rest = self.sub(head, fine);

        let square = self.mul(rest, rest);
        let series = self.polynomial(square, EXPONENTIAL);
        let series = self.mul(square, series);
        let reduced = self.sub(rest, series);
        let (above, below) = (self.mul(rest, reduced), self.sub(2.0, reduced));
        let quotient = self.div(above, below);
        let excess = self.sub(quotient, fine);
        let excess = self.add(excess, head);
        let is_tiny = self.less(size, from_high_word(0x3e30_0001));
        let excess = self.pick(is_tiny, x, excess);
        let unscaled = self.add(1.0, excess);

        // 2 to the power of -60 to 60, as a product of shifted words.
        let shifted = self.add(doublings, ROUNDER + 60.0);
        let exponent = self.0.add(Op::LowBits, Type::I32, &[shifted]);
        let quarter = self.0.apply_constant(Op::Ushr, exponent, 2.0);
        let spare = self.0.apply_constant(Op::BitAnd, exponent, 3.0);
        let [root, odd] = [quarter, spare].map(|count| {
            let one = self.0.constant(Type::I32, 1.0);
            let word = self.0.apply(Op::Shl, &[one, count]);
            self.0.add(Op::Convert, Type::F64, &[word])
        });
        let (root, odd) = (self.mul(root, root), self.mul(odd, two_to(-60)));
        let power = self.mul(root, root);
        let power = self.mul(power, odd);
        Expansion { value: self.mul(unscaled, power), is_common: self.less(size, 41.0) }
    }

    /// A square, and what rounding took from it.
    fn exact_square(&mut self, x: Value) -> (Value, Value) {
        let spread = self.mul(x, two_to(27) + 1.0);
        let high = self.sub(x, spread);
        let high = self.add(high, spread);
        let low = self.sub(x, high);
        let (square, high_square) = (self.mul(x, x), self.mul(high, high));
        let (error, twice) = (self.sub(high_square, square), self.mul(high, 2.0));
        let (cross, low_square) = (self.mul(twice, low), self.mul(low, low));
        let error = self.add(error, cross);
        (square, self.add(error, low_square))
    }

    fn hypotenuse(&mut self, x: Value, y: Value) -> Expansion {
        let (x, y) = (self.abs(x), self.abs(y));
        let is_second_longer = self.less(x, y);
        let (long, short) = (self.pick(is_second_longer, y, x), self.pick(is_second_longer, x, y));
        let ((long_square, long_error), (short_square, short_error)) =
            (self.exact_square(long), self.exact_square(short));
        let terms = [long_error, short_square, long_square];
        let sum = terms.into_iter().fold(short_error, |sum, term| self.add(sum, term));
        let (root, is_one_side) = (self.0.apply(Op::Sqrt, &[sum]), self.equal(short, 0.0));

        let least = self.mul(long, two_to(-60));
        let least = self.add(least, two_to(-400));
        let (are_alike, is_moderate) = (self.less(least, short), self.less(long, two_to(400)));
        let are_alike = self.0.or(are_alike, is_one_side);
        Expansion {
            value: self.pick(is_one_side, long, root),
            is_common: self.0.and(are_alike, is_moderate),
        }
    }

    /// Most remainders wrap a number that has only just passed its end, and that subtraction is exact.
    fn remainder(&mut self, x: Value, y: Value) -> Expansion {
        let (size, period) = (self.abs(x), self.abs(y));
        let (is_inside, wrapped) = (self.less(size, period), self.sub(size, period));
        let signed = self.copy_sign(wrapped, x);
        Expansion { value: self.pick(is_inside, x, signed), is_common: self.less(wrapped, period) }
    }
}
