//! What the code calls. Each does one vector's lanes, so the registers are saved once for eight rows.
#![allow(unsafe_code)]

use super::LANES;
use crate::kernel::emit::FAULT_SITE_BITS;
use crate::kernel::lanes::lanes_in;
use crate::kernel::session::{self, Extent, Session};

type Doubles = [f64; LANES];

/// Replaces the argument with the result, in the lanes that are `needed`.
pub extern "sysv64" fn unary(function: extern "C" fn(f64) -> f64, x: &mut Doubles, needed: u32) {
    lanes_in(needed).for_each(|lane| x[lane] = function(x[lane]));
}

/// The same, of the first argument.
pub extern "sysv64" fn binary(
    function: extern "C" fn(f64, f64) -> f64,
    [x, y]: &mut [Doubles; 2],
    needed: u32,
) {
    lanes_in(needed).for_each(|lane| x[lane] = function(x[lane], y[lane]));
}

/// # Safety
///
/// As for `session::serve`.
pub unsafe extern "sysv64" fn serve(
    session: *mut Session,
    site: usize,
    first_row: usize,
    room: *mut f64,
    extent: Extent,
    running: u32,
) {
    // SAFETY: the caller vouches for the same.
    unsafe { session::serve(session, site, first_row, room, extent, running) }
}

pub extern "sysv64" fn record_faults(first: &mut u64, sites: &[u32; LANES], first_row: usize) {
    if let Some(lane) = sites.iter().position(|&site| site != 0) {
        let packed = ((first_row + lane) as u64) << FAULT_SITE_BITS | u64::from(sites[lane]);
        *first = packed.min(*first);
    }
}
