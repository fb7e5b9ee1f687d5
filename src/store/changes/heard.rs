//! The events that a reader outside the simulation has had, so that a tick which runs again does not
//! give it the same ones twice.
//!
//! An event has no entity. In that column it has its _moment_: `2 * tick + 1` between two ticks, one
//! more in the tick that follows, and 0 if no rollback can undo it.

use std::cell::Cell;
use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::{Subscriber, Subscription};
use crate::error::Result;
use crate::growth::{Collect, Grow, Reserve, copy_of};
use crate::store::{Store, Table};

#[derive(Default)]
pub struct Heard {
    /// By moment: how many events, and their values one after another.
    by_moment: BTreeMap<u64, (usize, Vec<u8>)>,
    /// Those of undone ticks, and how many of each have not been sent again.
    spared: HashMap<(u64, Vec<u8>), usize>,
    /// There while the backlog's taken rows are not noted here: the last moment that needs no note.
    settled: Option<u64>,
}

fn values_of(events: &Table, row: usize) -> impl Iterator<Item = u8> {
    (0..events.column_count()).flat_map(move |at| events.column(at).value(row)).map(Cell::get)
}

impl Heard {
    fn note(&mut self, taken: &Table, count: usize) {
        let Some(settled) = self.settled.take() else { return };
        while let Some(oldest) = self.by_moment.first_entry().filter(|it| *it.key() <= settled) {
            oldest.remove();
        }
        for row in 0..count.min(taken.count()) {
            let moment = taken.handles()[row].get() as u64;
            // What is sent between ticks does not come again, and a like one is another event.
            if moment > settled && moment.is_multiple_of(2) {
                let (count, values) = self.by_moment.entry(moment).or_default();
                values.add_all(values_of(taken, row));
                *count += 1;
            }
        }
    }

    /// Takes the newest of these events back if it has been heard already.
    pub(super) fn spare(&mut self, events: &Table) {
        let newest = events.count().checked_sub(1).filter(|_| !self.spared.is_empty());
        let Some(row) = newest else { return };
        let key = (events.handles()[row].get() as u64, values_of(events, row).listed());
        let Some(left) = self.spared.get_mut(&key) else { return };
        events.set_count(row);
        *left -= 1;
        if *left == 0 {
            self.spared.remove(&key);
        }
    }
}

impl Subscriber {
    /// For a reader of events, when all after this moment is undone.
    pub(in crate::store) fn undo_events_after(&mut self, moment: u64) {
        let Self { backlog: Some(backlog), heard, .. } = self else { return };
        heard.note(backlog.rows(true), usize::MAX);
        backlog.retain(|it| it as u64 <= moment);
        heard.spared.clear();
        for (&moment, (count, values)) in heard.by_moment.range(moment + 1..) {
            let width = values.len() / count;
            for event in (0..*count).map(|at| copy_of(&values[at * width..][..width])) {
                *heard.spared.room_for(1).entry((moment, event)).or_default() += 1;
            }
        }
    }
}

impl Store {
    /// As `take_backlog`. No rollback reaches `settled`, or else the reader is rolled back too.
    pub fn take_events(&mut self, reader: Subscription, settled: u64) -> Result<()> {
        if let Subscriber { backlog: Some(backlog), heard, .. } =
            self.changes.subscriber_mut(reader)?
        {
            heard.note(backlog.rows(true), usize::MAX);
        }
        self.take_backlog(reader)?;
        self.changes.subscriber_mut(reader)?.heard.settled = Some(settled);
        Ok(())
    }

    /// All but the first `read` of the events that a reader has taken wait again.
    pub fn put_events_back(&mut self, reader: Subscription, read: usize) -> Result<()> {
        let subscriber = self.changes.subscriber_mut(reader)?;
        let Subscriber { backlog: Some(backlog), heard, .. } = subscriber else { return Ok(()) };
        heard.note(backlog.rows(true), read);
        let row = Cell::new(0);
        backlog.put_back(|_| row.replace(row.get() + 1) >= read)
    }
}
