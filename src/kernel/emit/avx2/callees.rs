//! What the code calls. Each does one vector's lanes, so the registers are saved once for eight rows.
#![allow(unsafe_code)]

use super::LANES;
use crate::kernel::emit::FAULT_SITE_BITS;
use crate::kernel::session::{self, Session};

type Doubles = [f64; LANES];

pub const BYTES: usize = size_of::<Doubles>();

fn lanes_in(bits: u32) -> impl Iterator<Item = usize> {
    let without_lowest = |bits: &u32| Some(bits & bits.wrapping_sub(1));
    std::iter::successors(Some(bits), without_lowest)
        .take_while(|&bits| bits != 0)
        .map(|bits| bits.trailing_zeros() as usize)
}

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

/// The arguments of all lanes, then the answers, then the arguments of one lane.
pub fn room_to_serve(count: usize) -> usize {
    (count + 1) * BYTES + count * size_of::<f64>()
}

/// Calls the session for each lane that is `running`. The answer of any other is zero.
///
/// # Safety
///
/// `session` is the one that the code was called with, and `room` is `room_to_serve(count)` bytes
/// that start with `count` arguments.
pub unsafe extern "sysv64" fn serve(
    session: *mut Session,
    site: usize,
    first_row: usize,
    room: *mut Doubles,
    count: usize,
    running: u32,
) {
    // SAFETY: every offset is within the room, which is on the stack of code that waits for this
    // call, and only the arguments are read before they are written.
    unsafe {
        let (answers, arguments) = (room.add(count), room.add(count + 1).cast::<f64>());
        answers.write([0.0; LANES]);
        for lane in lanes_in(running) {
            for place in 0..count {
                arguments.add(place).write((*room.add(place))[lane]);
            }
            (*answers)[lane] = session::serve(session, site, first_row + lane, arguments, count);
        }
    }
}

pub extern "sysv64" fn record_faults(first: &mut u64, sites: &[u32; LANES], first_row: usize) {
    if let Some(lane) = sites.iter().position(|&site| site != 0) {
        let packed = ((first_row + lane) as u64) << FAULT_SITE_BITS | u64::from(sites[lane]);
        *first = packed.min(*first);
    }
}
