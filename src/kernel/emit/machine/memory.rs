//! Where a row's fields are.

use cranelift_codegen::ir::{
    self as clif, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind, types,
};
use cranelift_frontend::FunctionBuilder;
use hashbrown::HashMap;

use super::outside::Outside;
use crate::kernel::ir::Column;

/// Every address is valid, and none is aligned to a vector.
pub const ACCESS: MemFlagsData = MemFlagsData::new().with_notrap();

/// Holds the doubles of as many rows as one turn of a loop takes.
const SCRATCH_BYTES: u32 = crate::kernel::emit::MAX_ROWS_IN_A_TURN * size_of::<f64>() as u32;

#[derive(Clone, Copy)]
pub struct Address {
    pub base: clif::Value,
    pub offset: i32,
}

struct Base {
    address: clif::Value,
    /// For an optional parameter: all ones if it is present, else zero.
    row_mask: Option<clif::Value>,
}

/// The columns of an absent parameter are pointed at scratch space, with the row number masked to
/// zero. Loads and stores then need no branch, and what they move is never used.
pub struct Memory {
    bases: HashMap<Column, Base>,
    present: clif::Value,
    pub outside: Outside,
}

impl Memory {
    pub fn new(
        builder: &mut FunctionBuilder,
        columns: &[Column],
        pointers: clif::Value,
        present: clif::Value,
        outside: Outside,
    ) -> Self {
        let mut memory = Self { bases: HashMap::new(), present, outside };
        let mut scratch = None;
        let mut row_masks = HashMap::new();
        for (index, &column) in columns.iter().enumerate() {
            let address = builder.ins().load(
                types::I64,
                ACCESS,
                pointers,
                (index * size_of::<*mut u8>()) as i32,
            );
            let mut base = Base { address, row_mask: None };
            if let Column::Field { param, optional: true, .. } = column {
                let scratch = *scratch.get_or_insert_with(|| zeroed_scratch(builder));
                let row_mask = *row_masks.entry(param).or_insert_with(|| {
                    let present = memory.is_present(builder, param);
                    builder.ins().bmask(types::I64, present)
                });
                base = Base {
                    address: builder.ins().select(row_mask, address, scratch),
                    row_mask: Some(row_mask),
                };
            }
            memory.bases.insert(column, base);
        }
        memory
    }

    pub fn is_present(&self, builder: &mut FunctionBuilder, param: usize) -> clif::Value {
        builder.ins().load(types::I8, ACCESS, self.present, param as i32)
    }

    /// Of one of a row's several scalars. An index out of range gives the last.
    pub fn element(
        &self,
        builder: &mut FunctionBuilder,
        column: Column,
        row: clif::Value,
        index: clif::Value,
    ) -> Address {
        let Column::Field { length, .. } = column else { unreachable!("a handle has no elements") };
        let [length, last] =
            [length, length - 1].map(|it| builder.ins().iconst(types::I64, it as i64));
        let index = builder.ins().uextend(types::I64, index);
        let (first, index) = (builder.ins().imul(row, length), builder.ins().umin(index, last));
        let position = builder.ins().iadd(first, index);
        self.address(builder, column, position, 0)
    }

    /// Of the row that is `ahead` after `row`.
    pub fn address(
        &self,
        builder: &mut FunctionBuilder,
        column: Column,
        row: clif::Value,
        ahead: u32,
    ) -> Address {
        let base = &self.bases[&column];
        let bytes = column.scalar().bytes() as u32;
        let row = base.row_mask.map_or(row, |mask| builder.ins().band(row, mask));
        let distance = builder.ins().ishl_imm_u(row, i64::from(bytes.ilog2()));
        Address { base: builder.ins().iadd(base.address, distance), offset: (ahead * bytes) as i32 }
    }
}

/// Stale bytes would do, except that as floats they may be subnormal, which is slow.
fn zeroed_scratch(builder: &mut FunctionBuilder) -> clif::Value {
    let slot = builder.create_sized_stack_slot(StackSlotData::new(
        StackSlotKind::ExplicitSlot,
        SCRATCH_BYTES,
        4,
    ));
    let address = builder.ins().stack_addr(types::I64, slot, 0);
    let zero = builder.ins().iconst(types::I64, 0);
    for offset in (0..SCRATCH_BYTES as i32).step_by(size_of::<i64>()) {
        builder.ins().store(ACCESS, zero, address, offset);
    }
    address
}
