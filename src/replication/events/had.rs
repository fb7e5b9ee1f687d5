//! The events that a peer has been sent, so that a tick which runs again does not send them twice.
//! Each peer has its own, as that tick may address an equal event to other peers.

use std::collections::VecDeque;

use hashbrown::HashMap;

use crate::growth::Reserve;

/// When an event was emitted and, if it may come again, a hash of its kind and values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub moment: u64,
    pub hash: Option<u64>,
}

#[derive(Default)]
pub struct Had {
    /// In the order in which they were sent.
    standing: VecDeque<Stamp>,
    /// Those of undone ticks, and how many of each have not come again.
    spared: HashMap<Stamp, usize>,
    /// A rollback must not fail, so it leaves what allocates to `settle`.
    undone_after: Option<u64>,
}

impl Had {
    pub fn note(&mut self, stamp: Stamp) {
        if stamp.hash.is_some() {
            self.standing.room_for(1).push_back(stamp);
        }
    }

    pub fn undo_after(&mut self, moment: u64) {
        self.undone_after = Some(self.undone_after.map_or(moment, |it| it.min(moment)));
    }

    /// To be called before a capture's events. No rollback reaches `settled`.
    pub fn settle(&mut self, settled: u64) {
        if let Some(moment) = self.undone_after.take() {
            for &stamp in self.standing.iter().filter(|it| it.moment > moment) {
                *self.spared.room_for(1).entry(stamp).or_default() += 1;
            }
            self.standing.retain(|it| it.moment <= moment);
        }
        while self.standing.front().is_some_and(|it| it.moment <= settled) {
            self.standing.pop_front();
        }
    }

    /// Whether the peer has had this event from a tick that was undone. It then stands again.
    pub fn spares(&mut self, stamp: Stamp) -> bool {
        let Some(left @ 1..) = self.spared.get_mut(&stamp) else { return false };
        *left -= 1;
        self.note(stamp);
        true
    }

    /// To be called after a capture's events, which may be older than the history.
    pub fn forget_spared(&mut self, settled: u64) {
        self.spared.retain(|stamp, left| *left > 0 && stamp.moment > settled);
    }
}
