//! Where a row's fields are, and what lies beyond the rows. Addresses are left on the stack.

use std::mem::offset_of;
use std::sync::atomic::AtomicU64;

use hashbrown::HashMap;
use wasm_encoder::{BlockType, ValType};

use super::body::{Body, COLUMNS, PRESENT, ROW, SPANS, Single};
use super::scalar::{self, at};
use crate::kernel::emit::{LANES, MAX_ROWS_IN_A_TURN};
use crate::kernel::ir::{Column, Node, Op};
use crate::kernel::lanes::MAX_LANES;
use crate::kernel::session::{Extent, Span};

/// The parts of a room: what is read beyond a span, what stands in for the columns of an absent
/// parameter, and the arguments and answers of any one call.
const ZEROS: u32 = 0;
const SCRATCH: u32 = ZEROS + LANES * size_of::<f64>() as u32;
const CALL: u32 = SCRATCH + MAX_ROWS_IN_A_TURN * size_of::<f64>() as u32;

/// What machine code would keep on its stack. The code writes to it through a shared `Kernel`.
pub struct Room(Vec<AtomicU64>);

impl Room {
    pub fn new(widest_call: usize) -> Self {
        let bytes = CALL as usize + Extent::new(widest_call, LANES as usize).room_bytes();
        Self((0..bytes / size_of::<u64>()).map(|_| AtomicU64::new(0)).collect())
    }

    pub fn address(&self) -> u32 {
        self.0.as_ptr().expose_provenance() as u32
    }
}

/// Locals.
struct Base {
    address: u32,
    /// For an optional parameter: all ones if it is present, else zero.
    row_mask: Option<u32>,
}

pub struct Memory {
    bases: HashMap<Column, Base>,
    room: u32,
}

impl Memory {
    pub fn new(body: &mut Body, columns: &[Column], room: u32) -> Self {
        let (mut bases, mut row_masks) = (HashMap::new(), HashMap::new());
        for (index, &column) in columns.iter().enumerate() {
            let mut row_mask = None;
            body.ins().local_get(COLUMNS).i32_load(at((index * size_of::<*mut u8>()) as u32));
            if let Column::Field { param, optional: true, .. } = column {
                let mask = *row_masks.entry(param).or_insert_with(|| {
                    body.ins().i32_const(0).local_get(PRESENT).i32_load8_u(at(param as u32));
                    body.ins().i32_sub();
                    body.keep(ValType::I32)
                });
                body.ins().i32_const((room + SCRATCH) as i32).local_get(mask).select();
                row_mask = Some(mask);
            }
            bases.insert(column, Base { address: body.keep(ValType::I32), row_mask });
        }
        Self { bases, room }
    }

    pub fn call_room(&self) -> i32 {
        (self.room + CALL) as i32
    }

    /// Of the turn's first row.
    pub fn first_row(&self, body: &mut Body, column: Column) {
        body.ins().local_get(ROW);
        self.locate(body, column);
    }

    /// Of the position on the stack.
    fn locate(&self, body: &mut Body, column: Column) {
        let (base, mut ins) = (&self.bases[&column], body.ins());
        if let Some(mask) = base.row_mask {
            ins.local_get(mask).i32_and();
        }
        ins.i32_const(column.scalar().bytes().ilog2() as i32).i32_shl();
        ins.local_get(base.address).i32_add();
    }

    /// Of one of a row's several scalars. An index out of range gives the last.
    fn element(&self, body: &mut Body, column: Column, ahead: u32, index: Single) {
        let Column::Field { length, .. } = column else { unreachable!("a handle has no elements") };
        let length = length as i32;
        body.ins().local_get(ROW).i32_const(ahead as i32).i32_add().i32_const(length).i32_mul();
        body.push(index);
        body.ins().i32_const(length - 1);
        body.push(index);
        body.ins().i32_const(length).i32_lt_u().select().i32_add();
        self.locate(body, column);
    }

    /// Of what a `Peek` of any kind reads. It is safe whatever its arguments hold.
    pub fn peeked(&self, body: &mut Body, op: Op, args: &[Single]) {
        let (Op::Peek(source, scalar)
        | Op::PeekTable(source, scalar)
        | Op::PeekRank(source, scalar)) = op
        else {
            unreachable!("not a read of a source");
        };
        let span = (SPANS, (source * size_of::<Span>()) as u32);
        match op {
            Op::PeekTable(..) => {
                self.in_span(body, span, args[1], 0, size_of::<Span>());
                let table = body.keep(ValType::I32);
                self.in_span(body, (table, 0), args[0], 0, scalar.bytes());
                body.vacate(table);
            }
            // The span has whole ranks, so one that has the first lane's has them all.
            Op::PeekRank(..) => {
                self.in_span(body, span, args[0], MAX_LANES.ilog2(), scalar.bytes())
            }
            _ => self.in_span(body, span, args[0], 0, scalar.bytes()),
        }
    }

    fn in_span(&self, body: &mut Body, span: (u32, u32), index: Single, shift: u32, bytes: usize) {
        let word = |offset: usize| at(span.1 + offset as u32);
        body.push(index);
        body.ins().i32_const((shift + bytes.ilog2()) as i32).i32_shl();
        body.ins().local_get(span.0).i32_load(word(offset_of!(Span, address))).i32_add();
        body.ins().i32_const((self.room + ZEROS) as i32);
        body.push(index);
        body.ins().local_get(span.0).i32_load(word(offset_of!(Span, length)));
        body.ins().i32_const(shift as i32).i32_shr_u().i32_lt_u().select();
    }

    /// One row's part of a gather or a scatter. A value is left on the stack.
    pub fn access(&self, body: &mut Body, node: &Node, args: &[Single], ahead: u32) {
        match node.op {
            Op::Element(column, _) => {
                self.element(body, column, ahead, args[1]);
                scalar::load(body, column.scalar(), node.ty, 0);
            }
            Op::SetElement(column, _) => {
                body.push(args[0]);
                body.ins().if_(BlockType::Empty);
                self.element(body, column, ahead, args[1]);
                scalar::store(body, column.scalar(), args[2], 0);
                body.ins().end();
            }
            Op::Peek(_, scalar) | Op::PeekTable(_, scalar) => {
                self.peeked(body, node.op, args);
                scalar::load(body, scalar, node.ty, 0);
            }
            _ => unreachable!("not a gather or a scatter"),
        }
    }
}
