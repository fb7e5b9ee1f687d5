//! `ctx.random()`: a hash, in operations that vectorise. `js/systems/random.ts` must match it.

use super::Lowering;
use super::dynamic::Number;
use crate::kernel::ir::{Column, Graph, Op, Type, Value};
use crate::kernel::math::TWO_TO_32;

fn scramble(graph: &mut Graph, mut word: Value) -> Value {
    for (shift, factor) in [(16, 0x21f0_aaad), (15, 0x735a_2d97), (15, 1)] {
        let high = graph.apply_constant(Op::Ushr, word, shift.into());
        let folded = graph.apply(Op::BitXor, &[word, high]);
        word = graph.apply_constant(Op::Imul, folded, factor.into());
    }
    word
}

/// Takes the low 32 bits of `word` into a state of two words.
fn absorb(graph: &mut Graph, [left, right]: [Value; 2], word: Value) -> [Value; 2] {
    let mixed = graph.apply(Op::BitXor, &[left, word]);
    let left = scramble(graph, mixed);
    let sum = graph.apply(Op::Add, &[right, left]);
    [scramble(graph, sum), left]
}

impl Lowering<'_> {
    pub fn random(&mut self) -> Number {
        let call = self.counter(self.random_calls);
        self.advance(self.random_calls);
        let entity = self.load(Column::Entities);
        let graph = &mut self.graph;
        let mut state = [self.spec.stream, 0x9e37_79b9].map(|word| graph.number(word.into()));
        let [seed, tick] = [Op::Seed, Op::Tick].map(|op| graph.add(op, Type::F64, &[]));
        for integer in [seed, tick, entity] {
            let high = graph.apply_constant(Op::Div, integer, TWO_TO_32);
            state =
                [integer, high].into_iter().fold(state, |state, word| absorb(graph, state, word));
        }
        let [high, low] = absorb(graph, state, call);
        let [high, low] = [(high, 5.0), (low, 6.0)]
            .map(|(word, spare)| graph.apply_constant(Op::Ushr, word, spare));
        let high = graph.apply_constant(Op::Mul, high, (1u64 << 26) as f64);
        let bits = graph.apply(Op::Add, &[high, low]);
        Number::float(graph.apply_constant(Op::Div, bits, (1u64 << 53) as f64))
    }
}
