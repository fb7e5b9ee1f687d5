//! Calls from compiled code into `callees`. Each takes the lanes of one vector, laid out on the stack.

use iced_x86::Code::*;
use iced_x86::Register::{EAX, EDX, R8, R9D, RAX, RCX, RDI, RDX, RSI};

use super::listing::{Address, Arg, Item, Vector, put};
use super::stack::{FIRST_FAULT, ROW, SESSION};
use super::walk::Walk;
use super::{LANES, callees};
use crate::kernel::ir::{Node, Op, Value};
use crate::kernel::math::HostFunction;
use crate::kernel::session::Extent;
use crate::schema::Scalar;

impl Walk<'_> {
    /// Leaves out the lanes in which the `needed` condition is not as wanted.
    pub fn call_function(
        &mut self,
        function: HostFunction,
        args: &[Value],
        needed: Option<(Value, bool)>,
    ) -> Vec<Vector> {
        let args: Vec<_> = args.iter().map(|&arg| self.vectors(arg)).collect();
        assert_eq!(args.len(), function.arity());
        let callee = match function.arity() {
            1 => callees::unary as *const (),
            _ => callees::binary as *const (),
        };
        let call = |walk: &mut Self, lanes: Address| {
            walk.call(callee, |walk| {
                put!(walk.listing, Mov_r64_imm64, RDI, Arg::quad(function.address() as usize));
                put!(walk.listing, Lea_r64_m, RSI, lanes);
                put!(walk.listing, Mov_r32_rm32, EDX, EAX);
            });
        };
        let Some(rows) = self.rows else {
            let doubled: Vec<_> = args.iter().map(|arg| arg.repeat(2)).collect();
            let lanes = self.lay_out(&doubled)[0];
            put!(self.listing, Mov_r64_imm64, RAX, Arg::quad(1));
            call(self, lanes);
            return vec![self.listing.make(VEX_Vbroadcastsd_ymm_m64, &[lanes.into()])];
        };
        let (condition, wanted) = needed.unzip();
        let needed = condition.map(|condition| self.vectors(condition)).zip(wanted);
        let results = (0..rows.vectors).flat_map(|vector| {
            let lanes = self.lay_out_doubles(&args, vector);
            match &needed {
                Some((masks, wanted)) => self.lanes_where(masks[vector], *wanted),
                None => put!(self.listing, Mov_r64_imm64, RAX, Arg::quad((1 << LANES) - 1)),
            }
            call(self, lanes);
            self.load_doubles(lanes)
        });
        results.collect()
    }

    /// An `Ask` or a `Tell`. Only the first has a value.
    pub fn call_session(&mut self, site: usize, node: &Node) -> Vec<Vector> {
        let running = self.vectors(node.args()[0]);
        let args: Vec<_> = node.args()[1..].iter().map(|&arg| self.vectors(arg)).collect();
        let extent = Extent::new(args.len(), LANES);
        let results = running.into_iter().enumerate().flat_map(|(vector, running)| {
            self.lanes_where(running, true);
            self.unless(Je_rel32_64, |walk| {
                let lanes = walk.lay_out_doubles(&args, vector);
                walk.stack.lanes(extent.room_bytes());
                walk.call(callees::serve as *const (), |walk| {
                    put!(walk.listing, Mov_r64_rm64, RDI, SESSION);
                    put!(walk.listing, Mov_r64_imm64, RSI, Arg::quad(site));
                    put!(walk.listing, Lea_r64_m, RDX, walk.first_row(vector));
                    put!(walk.listing, Lea_r64_m, RCX, lanes);
                    put!(walk.listing, Mov_r64_imm64, R8, Arg::quad(extent.0));
                    put!(walk.listing, Mov_r32_rm32, R9D, EAX);
                });
                match node.op {
                    Op::Ask(_) => {
                        walk.load_doubles(lanes.plus(extent.doubles() * size_of::<f64>()))
                    }
                    _ => Vec::new(),
                }
            })
        });
        results.collect()
    }

    pub fn record_faults(&mut self, sites: Value) {
        for (vector, sites) in self.vectors(sites).into_iter().enumerate() {
            put!(self.listing, VEX_Vptest_ymm_ymmm256, sites.whole(), sites.whole());
            self.unless(Je_rel32_64, |walk| {
                let lanes = walk.lay_out(&[vec![sites]])[0];
                walk.call(callees::record_faults as *const (), |walk| {
                    put!(walk.listing, Lea_r64_m, RDI, FIRST_FAULT);
                    put!(walk.listing, Lea_r64_m, RSI, lanes);
                    put!(walk.listing, Lea_r64_m, RDX, walk.first_row(vector));
                });
            });
        }
    }

    /// The number of a vector's first row, as an address for `lea`.
    fn first_row(&self, vector: usize) -> Address {
        Address::new(ROW, self.rows().ahead + vector * LANES)
    }

    fn call(&mut self, callee: *const (), pass_arguments: impl FnOnce(&mut Self)) {
        self.stack.before_call(&mut self.listing);
        pass_arguments(self);
        put!(self.listing, Mov_r64_imm64, RAX, Arg::quad(callee as usize));
        self.listing.items.push(Item::Call);
        self.stack.after_call(&mut self.listing);
    }

    fn lay_out_doubles(&mut self, args: &[Vec<Vector>], vector: usize) -> Address {
        let parts = args.iter().flat_map(|arg| &arg[2 * vector..][..2]).copied().collect();
        self.lay_out(&[parts])[0]
    }

    /// One at a time, as they were stored: a wider load would wait until all had reached the cache.
    fn load_doubles(&mut self, lanes: Address) -> Vec<Vector> {
        self.gather_parts(Scalar::F64, 2, |_, lane| lanes.plus(lane * size_of::<f64>()))
    }
}
