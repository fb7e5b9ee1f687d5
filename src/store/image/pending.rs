//! The part of an image that says what has not been compared or read yet.

use std::cell::Cell;

use super::{Data, Loose, NamedReader, Purpose, Reader, Rows};
use crate::compact_sort::CompactSort;
use crate::error::Result;
use crate::growth::{Collect, Grow, copy_of, copy_of_text};
use crate::schema::{Component, ComponentId, Storage};
use crate::store::changes::{Interest, mean_the_same};
use crate::store::entities::{Handle, index_of};
use crate::store::memory::same;
use crate::store::{Store, Table};

impl Reader<'_> {
    /// Readers stand in this order.
    pub fn key(&self) -> (&str, usize, u8, u32) {
        (&self.system, self.definition, self.interest as u8, self.ordinal)
    }

    /// Whether it holds removals or events, which no later reader could find out about.
    pub fn has_backlog(&self) -> bool {
        self.backlog.rows.count > self.heard() || self.dropped > 0
    }

    /// How many rows, at the top of its backlog, are events that it has had.
    pub fn heard(&self) -> usize {
        self.backlog.entities.iter().take_while(|&&moment| moment < 0.0).count()
    }
}

/// A row that has been written since the last comparison.
struct Written<'a> {
    entity: Handle,
    table: &'a Table,
    row: usize,
}

fn ascending(indexes: impl Iterator<Item = usize>) -> Vec<u32> {
    let mut indexes = indexes.map(|index| index as u32).listed();
    indexes.sort_compact();
    indexes.dedup();
    indexes
}

impl Store {
    /// What the next comparison would find, by index, and the entities that are marked.
    fn written(&self, id: ComponentId, it: &Component) -> Result<(Vec<Written<'_>>, Vec<u32>)> {
        let Some(watch) = self.changes.watch(id).filter(|watch| watch.comparing > 0) else {
            return Ok(Default::default());
        };
        let mut found = Vec::new();
        self.visit_opened(watch, |table, rows| {
            let differs = |&row: &usize| {
                table.positions_of(id).zip(&it.fields).any(|(position, field)| {
                    let now = table.column(position).value(row);
                    let before = table.shadow_of(position).map(|it| table.column(it).value(row));
                    before.is_some_and(|old| !same(now, old) && !mean_the_same(field, now, old))
                })
            };
            let entity = |row: usize| table.handles()[row].get();
            found.add_all(rows.filter(differs).map(|row| Written {
                entity: entity(row),
                table,
                row,
            }));
        })?;
        found.sort_compact_by_key(|it| (index_of(it.entity), it.row));
        Ok((found, ascending(self.marked(watch).map(index_of))))
    }

    /// The indexes that the next comparison would find.
    pub(super) fn uncompared(&self, id: ComponentId, it: &Component) -> Result<Vec<usize>> {
        let (written, marked) = self.written(id, it)?;
        let marked = marked.into_iter().map(|index| index as usize);
        Ok(written.iter().map(|it| index_of(it.entity)).chain(marked).listed())
    }

    pub(super) fn last_compared(
        &self,
        id: ComponentId,
        component: &Component,
    ) -> Result<(Loose<'_>, Vec<u32>)> {
        let (written, marked) = self.written(id, component)?;
        let columns = component.fields.iter().enumerate().map(|(at, field)| {
            let values = written.iter().filter_map(|Written { table, row, .. }| {
                let shadow = table.shadow_of(table.position_of(id.field(at))?)?;
                Some(table.column(shadow).value(*row))
            });
            Data::joined(values).canonical(field)
        });
        let rows = Rows { count: written.len(), columns: columns.collect() };
        Ok((Loose { entities: written.iter().map(|it| it.entity).listed(), rows }, marked))
    }

    /// `None` if it says no more than its absence would. Its `definition` is the caller's to set.
    pub(super) fn reader_image(
        &self,
        named: &NamedReader,
        purpose: Purpose,
        has_history: bool,
    ) -> Result<Option<Reader<'_>>> {
        if purpose == Purpose::Hash && !named.is_fixed {
            return Ok(None);
        }
        let id = named.subscription.component;
        let component = self.registry.component(id)?;
        let subscriber = self.changes.subscriber(named.subscription)?;
        // Logs of format 1 have hashes that leave out what waits for disabled entities.
        if purpose == Purpose::Hash && subscriber.is_lot {
            return Ok(None);
        }
        let mut reader = Reader {
            system: named.system.clone(),
            definition: 0,
            interest: subscriber.interest,
            ordinal: named.ordinal,
            inbox: None,
            backlog: Loose::default(),
            dropped: 0,
            objects: copy_of_text(&named.objects),
            is_guest: named.is_guest,
            is_lot: named.is_guest && subscriber.is_lot,
        };
        if let Some(backlog) = &subscriber.backlog {
            let (taken, filling) = (backlog.rows(true), backlog.rows(false));
            let unread = named.unread_from.unwrap_or(usize::MAX).min(taken.count());
            let parts = [(taken, unread..taken.count()), (filling, 0..filling.count())];
            let entities = parts.iter().flat_map(|(table, rows)| &table.handles()[rows.clone()]);
            let is_event = component.storage == Storage::Event;
            let is_dated = is_event && has_history && !named.is_rewound;
            let heard = is_dated.then(|| subscriber.heard_events(&component.fields, unread));
            let heard = heard.unwrap_or_default();
            reader.backlog.entities = heard.entities;
            reader.backlog.entities.add_all(entities.map(Cell::get));
            if is_event && !is_dated {
                reader.backlog.entities.fill(0.0);
            }
            reader.backlog.rows.count = reader.backlog.entities.len();
            for (at, field) in component.fields.iter().enumerate() {
                let values =
                    parts.iter().map(|it| it.0.column(at).range(it.1.start, it.1.len()).bytes);
                let values = heard.rows.columns.get(at).map(|it| &**it).into_iter().chain(values);
                reader.backlog.rows.columns.push(Data::joined(values).canonical(field));
            }
            reader.dropped = backlog.dropped() as u64;
            let is_listed = reader.has_backlog() || reader.heard() > 0 || named.is_guest;
            return Ok(is_listed.then_some(reader));
        }
        if !subscriber.inbox.was_read {
            return Ok((purpose == Purpose::Hash || named.is_guest).then_some(reader));
        }
        let mut waiting = copy_of(subscriber.inbox.indexes.members());
        // When a write gets compared depends on who looks, so the hash counts it as waiting already.
        if purpose == Purpose::Hash && subscriber.interest == Interest::Changed {
            waiting.add_all(self.uncompared(id, component)?.into_iter().map(|it| it as u32));
        }
        let is_singleton = component.storage == Storage::Singleton;
        let counts = |&index: &usize| is_singleton || self.place_of(id, index).is_some();
        let waiting = ascending(waiting.into_iter().map(|index| index as usize).filter(counts));
        let is_listed = !waiting.is_empty() || (purpose != Purpose::Hash && !subscriber.is_lot);
        reader.inbox = Some(waiting);
        Ok(is_listed.then_some(reader))
    }
}
