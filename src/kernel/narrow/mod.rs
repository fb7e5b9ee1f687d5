//! Chooses machine types.
//!
//! A number can be wanted in three forms: as it is, rounded to `f32`, and wrapped to 32 bits. Each
//! node is given whichever of them can be computed directly from its arguments' forms with the
//! same bits as JavaScript's; the others are converted from those on demand. Forms that nothing
//! asks for are dead code, which planning leaves out.

mod analysis;
mod approximate;
mod expand;
mod facts;

use hashbrown::HashMap;

use super::ir::{Column, Graph, LoopId, Node, Op, Program, Type, Value};
use super::limits::MAX_EXPANDED_CALLS;
use super::math::{fround, is_power_of_two, to_int32};
use crate::schema::Scalar;
pub use analysis::analyze;
pub use facts::Facts;

/// A node's values in the new graph that needed no conversion.
#[derive(Clone, Copy, Default)]
struct Forms {
    /// The number or boolean itself. None if a narrower form is exact.
    plain: Option<Value>,
    /// `Math.fround` of it.
    single: Option<Value>,
    /// ToInt32 of it.
    word: Option<Value>,
}

struct Narrowing<'a> {
    old: &'a Graph,
    new: Graph,
    live: Vec<bool>,
    facts: Vec<Facts>,
    forms: Vec<Forms>,
    loops: HashMap<LoopId, LoopId>,
    expands_calls: bool,
}

/// For `one_row` at a time, calling an approximate function is as quick as spelling it out.
pub fn narrow(program: &Program, one_row: bool) -> Program {
    let calls = program.live_ops().filter(|op| matches!(op, Op::Call(_) | Op::Rem)).count();
    let (old, live) = (&program.graph, program.liveness());
    let mut narrowing = Narrowing {
        old,
        new: Graph::new(),
        facts: analyze(old, &live),
        live,
        forms: vec![Forms::default(); old.len()],
        loops: HashMap::new(),
        expands_calls: !one_row && calls <= MAX_EXPANDED_CALLS,
    };
    for value in old.values() {
        if narrowing.live[value.index()] {
            narrowing.forms[value.index()] = narrowing.translate(value);
        }
    }
    narrowing.mark_effects(None);
    let stores = program
        .stores
        .iter()
        .map(|&(column, value)| (column, narrowing.stored(column, value)))
        .collect();
    let fault = program.fault.map(|site| narrowing.form(site, Type::I32));
    Program { graph: narrowing.new, stores, fault }
}

impl Forms {
    fn only(value: Value, ty: Type) -> Self {
        match ty {
            Type::I32 => Self { word: Some(value), ..Self::default() },
            Type::F32 => Self { single: Some(value), ..Self::default() },
            Type::F64 | Type::Bool => Self { plain: Some(value), ..Self::default() },
        }
    }

    fn get(self, ty: Type) -> Option<Value> {
        match ty {
            Type::I32 => self.word,
            Type::F32 => self.single,
            Type::F64 | Type::Bool => self.plain,
        }
    }
}

impl Narrowing<'_> {
    fn facts(&self, value: Value) -> Facts {
        self.facts[value.index()]
    }

    fn all(&self, values: &[Value], test: impl Fn(Facts) -> bool) -> bool {
        values.iter().all(|&value| test(self.facts(value)))
    }

    /// Whether a form can be had without going through a double.
    fn has(&self, value: Value, ty: Type) -> bool {
        let facts = self.facts(value);
        self.forms[value.index()].get(ty).is_some()
            || match (self.old[value].op, ty) {
                (Op::Const(_), _) => true,
                (Op::Load(column), _) if register_type(column.scalar()) == ty => true,
                (_, Type::F32) => facts.fits_i32() && facts.is_word() && self.has(value, Type::I32),
                _ => false,
            }
    }

    fn all_have(&self, values: &[Value], ty: Type) -> bool {
        values.iter().all(|&value| self.has(value, ty))
    }

    fn form(&mut self, value: Value, ty: Type) -> Value {
        if let Some(direct) = self.forms[value.index()].get(ty) {
            return direct;
        }
        let facts = self.facts(value);
        let (op, source) = match (self.old[value].op, ty) {
            (Op::Const(bits), _) => {
                let number = f64::from_bits(bits);
                return self.new.constant(
                    ty,
                    match ty {
                        Type::I32 => to_int32(number).into(),
                        Type::F32 => fround(number),
                        Type::F64 | Type::Bool => number,
                    },
                );
            }
            (load @ Op::Load(column), _)
                if register_type(column.scalar()) == ty
                    || (column.scalar(), ty) == (Scalar::F32, Type::F64) =>
            {
                return self.new.add(load, ty, &[]);
            }
            (_, Type::I32) => {
                let double = self.form(value, Type::F64);
                return expand::to_int32(&mut self.new, double, facts);
            }
            (_, Type::F32) if self.has(value, Type::F32) => (Op::Convert, Type::I32),
            (_, Type::F32) => (Op::Convert, Type::F64),
            _ if facts.is_word() && self.has(value, Type::I32) => {
                (if facts.fits_i32() { Op::Convert } else { Op::ConvertUnsigned }, Type::I32)
            }
            _ => (Op::Convert, Type::F32),
        };
        let source = self.form(value, source);
        self.new.add(op, ty, &[source])
    }

    fn forms_of(&mut self, values: &[Value], ty: Type) -> Vec<Value> {
        values.iter().map(|&value| self.form(value, ty)).collect()
    }

    /// An `f32` column takes a double that is yet to be rounded, since a vector of them can be
    /// stored in halves without being packed first.
    fn stored(&mut self, column: Column, value: Value) -> Value {
        let stored = self.form(value, register_type(column.scalar()));
        match self.new[stored].args() {
            &[double] if self.new[stored].op == Op::Convert && self.new[double].ty == Type::F64 => {
                double
            }
            _ => stored,
        }
    }

    fn translate(&mut self, value: Value) -> Forms {
        let node = &self.old[value];
        let args = node.args();
        let translated = match node.op {
            Op::Const(_) | Op::Load(_) => return Forms::default(),
            Op::Dt | Op::Tick | Op::Seed | Op::Present(_) => self.new.add(node.op, node.ty, &[]),
            Op::Lane => self.new.add(node.op, Type::I32, &[]),
            op if op.is_by_lane() || matches!(op, Op::PeekRank(..)) => self.by_lane(op, args),
            Op::IndexOf => {
                let handle = self.form(args[0], Type::F64);
                expand::index_of(&mut self.new, handle)
            }
            Op::Not | Op::And | Op::Or => {
                let args = self.forms_of(args, Type::Bool);
                self.new.apply(node.op, &args)
            }
            Op::Eq | Op::Lt | Op::Le => self.compare(node.op, args),
            Op::Truthy => self.truthy(args[0]),
            Op::Fround => self.form(args[0], Type::F32),
            Op::BitAnd
            | Op::BitOr
            | Op::BitXor
            | Op::Shl
            | Op::Shr
            | Op::Ushr
            | Op::Clz
            | Op::Imul => {
                let args = self.forms_of(args, Type::I32);
                self.new.apply(if node.op == Op::Imul { Op::Mul } else { node.op }, &args)
            }
            Op::Carried(id, slot) => {
                let first = self.form(self.old[id].slots[slot].first, self.slot_type(value));
                let id = self.new_loop(id);
                self.new.carry(id, first)
            }
            Op::Loop(id) => {
                self.close_loop(id);
                return Forms::default();
            }
            Op::Result(id, slot) => {
                let current = self.old[id].slots[slot].current;
                let current = self.form(current, self.slot_type(current));
                self.new.result(current)
            }
            _ => return self.arithmetic(value, node),
        };
        Forms::only(translated, self.new[translated].ty)
    }

    fn by_lane(&mut self, op: Op, args: &[Value]) -> Value {
        let ty = match op {
            Op::Peek(_, scalar) | Op::PeekTable(_, scalar) | Op::PeekRank(_, scalar) => {
                register_type(scalar)
            }
            Op::Element(column, _) | Op::SetElement(column, _) => register_type(column.scalar()),
            _ => Type::F64,
        };
        let forms = args.iter().enumerate().map(|(place, &arg)| {
            let wanted = match (op, place) {
                (_, 0) if op.is_masked() => Type::Bool,
                (Op::Ask(_) | Op::Tell(_), _) | (Op::SetElement(..), 2) => ty,
                _ => Type::I32,
            };
            self.form(arg, wanted)
        });
        let forms: Vec<Value> = forms.collect();
        self.new.add(op, ty, &forms)
    }

    /// Loops have no form, and mark themselves when they are closed.
    fn mark_effects(&mut self, inside: Option<LoopId>) {
        let new_loop = inside.map(|id| self.new_loop(id));
        for effect in self.old.effects(inside) {
            let Forms { plain, single, word } = self.forms[effect.index()];
            if let Some(effect) = plain.or(single).or(word) {
                self.new.mark_effect(new_loop, effect);
            }
        }
    }

    fn arithmetic(&mut self, value: Value, node: &Node) -> Forms {
        let facts = self.facts(value);
        let word = self.works_on_words(node, facts).then(|| self.compute(node, Type::I32));
        let single = self.works_on_singles(node).then(|| self.compute(node, Type::F32));
        let exact = (word.is_some() && facts.is_word()) || (single.is_some() && facts.is_single());
        Forms { plain: (!exact).then(|| self.compute(node, Type::F64)), single, word }
    }

    fn works_on_words(&self, node: &Node, result: Facts) -> bool {
        let args = numeric_args(node);
        self.all_have(args, Type::I32)
            && match node.op {
                Op::Select => true,
                // Wrapping commutes with these as long as the double did not round.
                Op::Add | Op::Sub | Op::Mul | Op::Neg => {
                    result.is_safe_integer() && self.all(args, Facts::is_safe_integer)
                }
                Op::Abs | Op::Min | Op::Max => self.all(args, Facts::fits_i32),
                Op::Floor | Op::Ceil | Op::Trunc | Op::Round => !self.facts(args[0]).fractional,
                Op::Rem => {
                    let (dividend, divisor) = (self.facts(args[0]), self.old.as_constant(args[1]));
                    dividend.is_safe_integer()
                        && dividend.low >= 0.0
                        && divisor.is_some_and(|it| {
                            it >= 1.0 && is_power_of_two(it) && it <= u32::MAX.into()
                        })
                }
                _ => false,
            }
    }

    fn works_on_singles(&self, node: &Node) -> bool {
        let args = numeric_args(node);
        self.all_have(args, Type::F32)
            && match node.op {
                Op::Select | Op::Neg | Op::Abs => true,
                Op::Rem | Op::Call(_) => false,
                // A double has over twice a single's digits, so rounding the result of one
                // + - * / or square root twice gives the same as rounding it once.
                _ => self.all(args, Facts::is_single),
            }
    }

    fn compute(&mut self, node: &Node, ty: Type) -> Value {
        let operands = numeric_args(node);
        let args = self.forms_of(operands, ty);
        if node.op == Op::Select {
            let condition = self.form(node.args()[0], Type::Bool);
            return self.new.select(condition, args[0], args[1]);
        }
        let facts: Vec<Facts> = operands.iter().map(|&operand| self.facts(operand)).collect();
        let computed = expand::arithmetic(&mut self.new, node.op, &args, &facts);
        match self.new[computed].op {
            Op::Call(function) if self.expands_calls => {
                approximate::expand(&mut self.new, function, &args).unwrap_or(computed)
            }
            _ => computed,
        }
    }

    /// The narrowest type in which all of `values` compare as they do in JavaScript.
    fn comparison_type(&self, values: &[Value]) -> Type {
        if self.all_have(values, Type::I32)
            && (self.all(values, Facts::fits_i32) || self.all(values, Facts::fits_u32))
        {
            Type::I32
        } else if self.all_have(values, Type::F32) && self.all(values, Facts::is_single) {
            Type::F32
        } else {
            Type::F64
        }
    }

    fn compare(&mut self, op: Op, operands: &[Value]) -> Value {
        let ty = self.comparison_type(operands);
        let mut args = self.forms_of(operands, ty);
        if ty == Type::I32 && op != Op::Eq && !self.all(operands, Facts::fits_i32) {
            // Flipping the top bit turns an unsigned order into a signed one.
            for arg in &mut args {
                *arg = self.new.apply_constant(Op::BitXor, *arg, i32::MIN.into());
            }
        }
        self.new.apply(op, &args)
    }

    fn truthy(&mut self, value: Value) -> Value {
        let ty = self.comparison_type(&[value]);
        let (number, zero) = (self.form(value, ty), self.new.constant(ty, 0.0));
        if self.facts(value).nan {
            let size = self.new.apply(Op::Abs, &[number]);
            return self.new.apply(Op::Lt, &[zero, size]);
        }
        let is_zero = self.new.apply(Op::Eq, &[number, zero]);
        self.new.not(is_zero)
    }

    fn slot_type(&self, current: Value) -> Type {
        match self.facts(current) {
            _ if self.old[current].ty == Type::Bool => Type::Bool,
            facts if facts.is_word() => Type::I32,
            facts if facts.is_single() => Type::F32,
            _ => Type::F64,
        }
    }

    fn new_loop(&mut self, old: LoopId) -> LoopId {
        if let Some(&id) = self.loops.get(&old) {
            return id;
        }
        let parent = self.old[old].parent.map(|parent| self.new_loop(parent));
        let id = self.new.open_loop(parent);
        self.loops.insert(old, id);
        id
    }

    fn close_loop(&mut self, old: LoopId) {
        let body = &self.old[old];
        for slot in &body.slots {
            if self.live[slot.current.index()] {
                let ty = self.slot_type(slot.current);
                let (current, next) = (self.form(slot.current, ty), self.form(slot.next, ty));
                self.new.set_next(current, next);
            }
        }
        self.mark_effects(Some(old));
        let (id, repeat) = (self.new_loop(old), self.form(body.repeat, Type::Bool));
        self.new.close_loop(id, repeat, Value::TRUE);
    }
}

fn numeric_args(node: &Node) -> &[Value] {
    &node.args()[usize::from(node.op == Op::Select)..]
}

fn register_type(scalar: Scalar) -> Type {
    match scalar {
        Scalar::F64 => Type::F64,
        Scalar::F32 => Type::F32,
        _ => Type::I32,
    }
}
