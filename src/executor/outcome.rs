//! What a run leaves besides its writes, and the order that does not depend on who ran which rows.

use super::timing::Stint;
use crate::growth::{Grow, Reserve, demand};
use crate::kernel::{Effects, Fault};

/// Where a kernel was run.
#[derive(Clone, Copy)]
pub struct Visit {
    /// The kernel's place in its wave.
    pub kernel: usize,
    /// The table's place in the kernel's query.
    pub rank: usize,
    /// The table's number.
    pub origin: usize,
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

    /// Appends the effects to `words`, by row and then by call, and gives the first fault.
    /// `turn` tells when a walk would have come to a row.
    pub fn settle<Turn: Ord>(
        self,
        words: &mut Vec<f64>,
        turn: impl Fn(Visit, usize) -> Turn,
    ) -> Option<(Visit, Fault)> {
        let mut calls = Vec::new();
        for (visit, effects) in &self.effects {
            let mut rest = &effects.words[..];
            for &(row, length) in &effects.calls {
                let (call, later) = rest.split_at(length);
                calls.add(((visit.kernel, turn(*visit, row), calls.len()), call));
                rest = later;
            }
        }
        // A row's calls are in order already, which the key's last part keeps.
        calls.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        words.room_for(self.effects.iter().map(|(_, effects)| effects.words.len()).sum());
        // For JavaScript's copy, without which the kernel would be half done.
        demand(size_of::<f64>() * words.capacity());
        words.extend(calls.into_iter().flat_map(|(_, call)| call));
        self.faults.into_iter().min_by_key(|(visit, fault)| (visit.kernel, turn(*visit, fault.row)))
    }
}
