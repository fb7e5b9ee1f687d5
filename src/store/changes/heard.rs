//! The events that a reader outside the simulation has had, so that a tick which runs again does not
//! give it the same ones twice.
//!
//! An event has no entity. In that column it has its _moment_: `2 * tick + 1` between two ticks, one
//! more in the tick that follows and for the commands that it would apply, and 0 if no rollback can
//! undo it.

use std::cell::Cell;
use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::{Subscriber, Subscription};
use crate::error::Result;
use crate::growth::{Collect, Grow, Reserve, copy_of};
use crate::schema::Field;
use crate::store::image::{Data, Loose, Rows};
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

/// What is sent between ticks does not come again, and a like one is another event.
pub fn may_come_again(moment: u64, settled: u64) -> bool {
    moment > settled && moment.is_multiple_of(2)
}

/// Equal events give equal bytes.
fn put_values(events: &Table, fields: &[Field], row: usize, out: &mut Vec<u8>) {
    for (at, field) in fields.iter().enumerate() {
        let value = Data::Borrowed(events.column(at).value(row)).canonical(field);
        out.add_all(value.iter().map(Cell::get));
    }
}

impl Heard {
    fn add(&mut self, moment: u64, events: &Table, fields: &[Field], row: usize) {
        let (count, values) = self.by_moment.entry(moment).or_default();
        put_values(events, fields, row, values);
        *count += 1;
    }

    fn note(&mut self, taken: &Table, fields: &[Field], count: usize) {
        let Some(settled) = self.settled.take() else { return };
        while let Some(oldest) = self.by_moment.first_entry().filter(|it| *it.key() <= settled) {
            oldest.remove();
        }
        for row in 0..count.min(taken.count()) {
            let moment = taken.handles()[row].get() as u64;
            if may_come_again(moment, settled) {
                self.add(moment, taken, fields, row);
            }
        }
    }

    fn after(&self, moment: u64) -> impl Iterator<Item = (u64, &[u8])> {
        self.by_moment.range(moment + 1..).flat_map(|(&moment, (count, values))| {
            let width = values.len() / count;
            (0..*count).map(move |at| (moment, &values[at * width..][..width]))
        })
    }

    fn spare_all_after(&mut self, moment: u64) {
        let mut spared = HashMap::new();
        for (moment, event) in self.after(moment) {
            *spared.room_for(1).entry((moment, copy_of(event))).or_default() += 1;
        }
        self.spared = spared;
    }

    /// Takes the newest of these events back if it has been heard already.
    pub(super) fn spare(&mut self, events: &Table, fields: &[Field]) {
        let newest = events.count().checked_sub(1).filter(|_| !self.spared.is_empty());
        let Some(row) = newest else { return };
        let mut key = (events.handles()[row].get() as u64, Vec::new());
        put_values(events, fields, row, &mut key.1);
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
    pub(in crate::store) fn undo_events_after(&mut self, moment: u64, fields: &[Field]) {
        let Self { backlog: Some(backlog), heard, .. } = self else { return };
        heard.note(backlog.rows(true), fields, usize::MAX);
        backlog.retain(|it| it as u64 <= moment);
        heard.spare_all_after(moment);
    }

    /// For an image, with their moments negated. It has had the first `read` of those that it took.
    pub(in crate::store) fn heard_events(&self, fields: &[Field], read: usize) -> Loose<'static> {
        let Self { backlog: Some(backlog), heard, .. } = self else { return Loose::default() };
        let by_moment = heard.by_moment.iter().map(|(&at, it)| (at, (it.0, copy_of(&it.1))));
        let mut all =
            Heard { by_moment: by_moment.collect(), settled: heard.settled, ..Heard::default() };
        all.note(backlog.rows(true), fields, read);
        let entities = all.after(0).map(|it| -(it.0 as f64)).listed();
        let mut end = 0;
        let columns = fields.iter().map(|field| {
            end += field.width();
            let bytes = all.after(0).flat_map(|it| &it.1[end - field.width()..end]);
            Data::Owned(bytes.copied().map(Cell::new).listed())
        });
        Loose { rows: Rows { count: entities.len(), columns: columns.collect() }, entities }
    }

    /// Takes the first `count` rows of a restored backlog as heard. All after `moment` is to come.
    pub(in crate::store) fn resume_events(&mut self, count: usize, moment: u64, fields: &[Field]) {
        let Self { backlog: Some(backlog), heard, .. } = self else { return };
        for (row, negated) in backlog.entities(false).take(count).enumerate() {
            heard.add(-negated as u64, backlog.rows(false), fields, row);
        }
        backlog.retain(|it| it >= 0.0);
        heard.spare_all_after(moment);
    }
}

impl Store {
    /// As `take_backlog`. No rollback reaches `settled`, or else the reader is rolled back too.
    pub fn take_events(&mut self, reader: Subscription, settled: u64) -> Result<()> {
        let fields = &self.registry.component(reader.component)?.fields;
        if let Subscriber { backlog: Some(backlog), heard, .. } =
            self.changes.subscriber_mut(reader)?
        {
            heard.note(backlog.rows(true), fields, usize::MAX);
        }
        self.take_backlog(reader)?;
        self.changes.subscriber_mut(reader)?.heard.settled = Some(settled);
        Ok(())
    }

    /// All but the first `read` of the events that a reader has taken wait again.
    pub fn put_events_back(&mut self, reader: Subscription, read: usize) -> Result<()> {
        let fields = &self.registry.component(reader.component)?.fields;
        let subscriber = self.changes.subscriber_mut(reader)?;
        let Subscriber { backlog: Some(backlog), heard, .. } = subscriber else { return Ok(()) };
        heard.note(backlog.rows(true), fields, read);
        let row = Cell::new(0);
        backlog.put_back(|_| row.replace(row.get() + 1) >= read)
    }
}
