//! A tilemap's `get`. `js/store/tilemaps.ts` must match it.

use super::Lowering;
use super::dynamic::{Dynamic, Number};
use crate::kernel::diagnostic::{Outcome, Position};
use crate::kernel::ir::{Op, Value};
use crate::kernel::{Constant, Source, Use};
use crate::schema::Scalar;

impl Lowering<'_> {
    pub fn tile(&mut self, used: usize, arguments: &[Dynamic], at: Position) -> Outcome<Number> {
        let (name, entry) = &self.spec.uses[used];
        let &Use::Tilemap { ref record, width, height, outside: Constant(outside) } = entry else {
            unreachable!("only a tilemap has tiles");
        };
        let [x, y] = arguments else {
            return self.refuse(at, format!("`{name}.get` takes two numbers, x and y"));
        };
        let (x, y) = (self.strict_number(x, "get", at)?, self.strict_number(y, "get", at)?);
        let ((column, has_column), (row, has_row)) = (self.cell(x, width), self.cell(y, height));
        let start = self.graph.apply_constant(Op::Imul, row, width as f64);
        let index = self.graph.apply(Op::Add, &[start, column]);
        let scalar = record.fields[0].scalar;
        let stored = self.peek(Source::Column { used, field: 0 }, scalar, index);
        let (inside, outside) = (self.graph.and(has_column, has_row), self.graph.number(outside));
        let value = self.graph.select(inside, stored, outside);
        Ok(Number { value, integer: !matches!(scalar, Scalar::F32 | Scalar::F64) })
    }

    /// The cell along one axis, and the rows for which there is one.
    fn cell(&mut self, coordinate: Value, cells: usize) -> (Value, Value) {
        let graph = &mut self.graph;
        let (zero, floor) = (graph.number(0.0), graph.apply(Op::Floor, &[coordinate]));
        let is_past_start = graph.apply(Op::Le, &[zero, coordinate]);
        let is_before_end = graph.apply_constant(Op::Lt, coordinate, cells as f64);
        (graph.apply(Op::IndexOf, &[floor]), graph.and(is_past_start, is_before_end))
    }
}
