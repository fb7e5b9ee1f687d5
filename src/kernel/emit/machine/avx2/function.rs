//! The function around a kernel's body: uniform values, a loop over several vectors, and one over one.

use iced_x86::Code::*;
use iced_x86::Register::RAX;

use super::lifetimes::Lifetimes;
use super::listing::{Address, Arg, Item, Listing, put};
use super::stack::{END, FIRST_FAULT, MAX_VECTORS_IN_A_TURN, ROW, Stack, VECTOR_REGISTERS};
use super::walk::Walk;
use super::{LANES, has_loops};
use crate::kernel::emit::back_end::function::gains_by_interleaving;
use crate::kernel::emit::copies_in_a_turn;
use crate::kernel::ir::Column;
use crate::kernel::plan::Plan;

/// More than the registers hold, since a few spills cost less than waiting on one chain does.
const LIVE_IN_LOCKSTEP: usize = 2 * VECTOR_REGISTERS;

pub fn build(plan: &Plan, columns: &[Column]) -> (Listing, Stack) {
    let vectors = vectors_in_lockstep(plan, columns);
    let copies = (copies_in_a_turn(plan) as usize / vectors).max(1);
    let mut walk = Walk::new(plan, columns);
    if vectors * copies > 1 {
        turns(&mut walk, vectors, copies);
    }
    turns(&mut walk, 1, 1);
    put!(walk.listing, Mov_r64_rm64, RAX, FIRST_FAULT);
    (walk.listing, walk.stack)
}

/// For a long chain of dependent operations, as many as there is room for. A loop takes only one,
/// since it goes round until the last of its rows has left.
fn vectors_in_lockstep(plan: &Plan, columns: &[Column]) -> usize {
    if has_loops(plan) || !gains_by_interleaving(plan) {
        return 1;
    }
    let mut trial = Walk::new(plan, columns);
    let start = trial.listing.items.len();
    trial.body(1, 0);
    let body = start..trial.listing.items.len();
    let each = Lifetimes::of(&trial.listing).pressure(&trial.listing, body).max(1);
    1 << (LIVE_IN_LOCKSTEP / each).clamp(1, MAX_VECTORS_IN_A_TURN).ilog2()
}

/// Goes round while a whole turn's rows are left. Each copy of the body takes `vectors` in lockstep.
fn turns(walk: &mut Walk, vectors: usize, copies: usize) {
    assert!(vectors * copies <= MAX_VECTORS_IN_A_TURN, "a turn must fit the scratch space");
    let rows = vectors * copies * LANES;
    walk.listing.items.push(Item::Loop);
    put!(walk.listing, Lea_r64_m, RAX, Address::new(ROW, rows));
    put!(walk.listing, Cmp_r64_rm64, RAX, END);
    walk.listing.items.push(Item::LeaveIf(Ja_rel32_64));
    for copy in 0..copies {
        walk.body(vectors, copy * vectors * LANES);
    }
    put!(walk.listing, Add_rm64_imm32, ROW, Arg::extended(rows as i64));
    walk.listing.items.push(Item::Repeat);
}
