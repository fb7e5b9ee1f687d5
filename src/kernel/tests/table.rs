//! Columns to run kernels on.
#![allow(unsafe_code)]

use std::ops::Range;

use region::Protection;

use crate::kernel::{
    Arguments, Effects, Fault, Found, Input, Kernel, Oracle, PassInfo, Search, Surroundings,
};
use crate::schema::Scalar;

pub const ROWS: usize = 79;

const AWKWARD: [f64; 18] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    -2.5,
    3.0,
    7.0,
    255.0,
    1e-40,
    -1e-310,
    16_777_215.0,
    2_147_483_648.0,
    -4_294_967_297.5,
    1e300,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

/// For kernels that keep to their own row.
struct Alone;

impl Oracle for Alone {
    fn has_pair(&self, _: usize, _: f64, _: f64) -> bool {
        panic!("the kernel asked for a pair")
    }

    fn search(&self, search: Search, _: Arguments, _: &mut Found, _: &mut [f64]) {
        panic!("the kernel made {search:?}")
    }
}

/// The columns of `spec`'s three parameters, as the bits of each element.
#[derive(Clone, Debug, PartialEq)]
pub struct Table(Vec<Vec<u8>>);

impl Table {
    pub fn awkward() -> Self {
        let mut seed = 1u32;
        let mut pick = || {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            AWKWARD[(seed >> 20) as usize % AWKWARD.len()]
        };
        let columns = Scalar::ALL.repeat(3).into_iter().map(|scalar| {
            let elements = (0..ROWS).flat_map(|_| match scalar {
                Scalar::F64 => pick().to_le_bytes().to_vec(),
                Scalar::F32 => (pick() as f32).to_le_bytes().to_vec(),
                _ => (pick() as i64).to_le_bytes()[..scalar.bytes()].to_vec(),
            });
            elements.collect()
        });
        Self(columns.collect())
    }

    pub fn element(&self, param: usize, scalar: Scalar, row: usize) -> &[u8] {
        let field = Scalar::ALL.iter().position(|&other| other == scalar).unwrap();
        &self.0[param * Scalar::ALL.len() + field][row * scalar.bytes()..][..scalar.bytes()]
    }

    pub fn run(
        &mut self,
        kernel: &Kernel,
        rows: Range<usize>,
        has_optional: bool,
    ) -> Option<Fault> {
        let mut columns: Vec<_> = self.0.iter_mut().map(Vec::as_mut_slice).collect();
        let fault = run(kernel, &mut columns, rows, has_optional);
        self.unify_nans();
        fault
    }

    /// Runs the first `count` rows, in columns that end there, at a page that cannot be touched.
    pub fn run_fenced(&mut self, kernel: &Kernel, count: usize) {
        let page = region::page::size();
        let mut pages = region::alloc(2 * page * self.0.len(), Protection::READ_WRITE).unwrap();
        let start = pages.as_mut_ptr::<u8>();
        let fenced = self.0.iter().enumerate().map(|(place, column)| {
            let rows = &column[..column.len() / ROWS * count];
            // SAFETY: each column has two pages of the allocation to itself, and fits in the first.
            let copy = unsafe {
                let fence = start.add((2 * place + 1) * page);
                region::protect(fence, page, Protection::NONE).unwrap();
                std::slice::from_raw_parts_mut(fence.sub(rows.len()), rows.len())
            };
            copy.copy_from_slice(rows);
            copy
        });
        let mut fenced: Vec<_> = fenced.collect();
        run(kernel, &mut fenced, 0..count, true);
        for (column, copy) in self.0.iter_mut().zip(fenced) {
            column[..copy.len()].copy_from_slice(copy);
        }
        self.unify_nans();
    }

    fn unify_nans(&mut self) {
        for (column, scalar) in self.0.iter_mut().zip(Scalar::ALL.repeat(3)) {
            for element in column.chunks_mut(scalar.bytes()) {
                match scalar {
                    Scalar::F64 if bytemuck::pod_read_unaligned::<f64>(element).is_nan() => {
                        element.copy_from_slice(&f64::NAN.to_le_bytes());
                    }
                    Scalar::F32 if bytemuck::pod_read_unaligned::<f32>(element).is_nan() => {
                        element.copy_from_slice(&f32::NAN.to_le_bytes());
                    }
                    _ => {}
                }
            }
        }
    }
}

fn run(
    kernel: &Kernel,
    fields: &mut [&mut [u8]],
    rows: Range<usize>,
    has_optional: bool,
) -> Option<Fault> {
    let mut scalars = fields.iter().zip(Scalar::ALL.repeat(3));
    assert!(scalars.all(|(column, scalar)| rows.end * scalar.bytes() <= column.len()));
    let present = [true, true, has_optional];
    let mut entities: Vec<f64> = (0..rows.end).map(|row| ((row as u64) << 30 | 5) as f64).collect();
    let columns = kernel.inputs().iter().map(|input| match *input {
        Input::Field { param, .. } if !present[param] => std::ptr::null_mut(),
        Input::Field { param, field, .. } => fields[param * Scalar::ALL.len() + field].as_mut_ptr(),
        Input::Entities => entities.as_mut_ptr().cast(),
        Input::Present(_) | Input::Selected => unreachable!("these kernels have no overlay"),
    });
    let columns: Vec<*mut u8> = columns.collect();
    let pass = PassInfo { dt: 1.0 / 60.0, tick: 77.0, seed: 5.0 };
    let surroundings =
        Surroundings { spans: &[], oracle: &Alone, effects: &mut Effects::default() };
    // SAFETY: every column has `rows.end` elements and is borrowed mutably; only those of the
    // absent parameter are null.
    unsafe { kernel.run(&columns, &present, rows, &pass, surroundings) }
}
