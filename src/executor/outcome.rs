//! What a run leaves besides its writes, and the order that does not depend on who ran which rows.

use std::cmp::Ordering;

use super::timing::Stint;
use crate::growth::{Grow, Reserve, demand};
use crate::kernel::{Effects, Fault};
use crate::store::entities::Handle;

/// Where a kernel was run.
#[derive(Clone, Copy)]
pub struct Visit {
    /// The kernel's place in its wave.
    pub kernel: usize,
    /// The table's number.
    pub origin: usize,
}

/// The calls that a run has recorded, in the order in which JavaScript is to make them.
#[derive(Default)]
pub struct Calls {
    /// For each call, its site and its arguments.
    pub words: Vec<f64>,
    /// For each call, the entity whose row made it.
    pub callers: Vec<Handle>,
}

#[derive(Default)]
pub struct Outcome {
    pub faults: Vec<(Visit, Fault)>,
    pub effects: Vec<(Visit, Effects)>,
    /// Empty unless the run is timed.
    pub stints: Vec<Stint>,
}

impl Outcome {
    pub fn is_empty(&self) -> bool {
        self.faults.is_empty() && self.effects.is_empty() && self.stints.is_empty()
    }

    pub fn append(&mut self, mut other: Self) {
        self.faults.room_for(other.faults.len()).append(&mut other.faults);
        self.effects.room_for(other.effects.len()).append(&mut other.effects);
        self.stints.room_for(other.stints.len()).append(&mut other.stints);
    }

    /// Puts the effects in `calls`, by row and then by call, and gives each kernel's first fault.
    /// An iteration comes to tables in `table_order`, and to those that tie in the order of their rows.
    pub fn settle(
        mut self,
        calls: &mut Calls,
        table_order: impl Fn(usize, usize) -> Ordering,
        entity_at: impl Fn(usize, usize) -> Handle,
    ) -> impl Iterator<Item = (usize, Handle, String)> {
        let order = |a: &Visit, b: &Visit| {
            a.kernel.cmp(&b.kernel).then_with(|| table_order(a.origin, b.origin))
        };
        calls.words.room_for(self.effects.iter().map(|(_, effects)| effects.words.len()).sum());
        // For JavaScript's copy, without which the kernel would be half done.
        demand(size_of::<f64>() * calls.words.capacity());
        calls.callers.clear();
        self.effects.sort_unstable_by(|a, b| order(&a.0, &b.0));
        let mut by_row = Vec::new();
        for visits in self.effects.chunk_by(|a, b| order(&a.0, &b.0).is_eq()) {
            by_row.clear();
            for (_, effects) in visits {
                let mut rest = &effects.words[..];
                for &(row, length) in &effects.calls {
                    let (call, later) = rest.split_at(length);
                    by_row.add(((row, by_row.len()), call));
                    rest = later;
                }
            }
            // A row's calls are in order already, which the key's last part keeps.
            by_row.sort_unstable_by_key(|&(key, _)| key);
            calls.words.extend(by_row.iter().flat_map(|&(_, call)| call));
            let origin = visits[0].0.origin;
            calls.callers.add_all(by_row.iter().map(|&((row, _), _)| entity_at(origin, row)));
        }
        self.faults.sort_unstable_by(|a, b| order(&a.0, &b.0).then(a.1.row.cmp(&b.1.row)));
        self.faults.dedup_by_key(|(visit, _)| visit.kernel);
        self.faults.into_iter().map(move |(visit, Fault { row, message })| {
            (visit.kernel, entity_at(visit.origin, row), message)
        })
    }
}
