//! Makes the image of a store. It changes nothing, and compares nothing.

use hashbrown::HashMap;

use super::{Clock, Data, Definition, Head, Image, Kind, Rows, Table};
use crate::compact_sort::CompactSort;
use crate::error::{Error, Result};
use crate::growth::{Collect, Grow, copy_of_text, zeroed};
use crate::schema::{Component, ComponentId};
use crate::store::changes::Subscription;
use crate::store::entities::Handle;
use crate::store::header::Word;
use crate::store::memory::same;
use crate::store::{self, Store};

/// One of a system's readers.
#[derive(Clone)]
pub struct NamedReader {
    pub system: String,
    pub ordinal: u32,
    pub subscription: Subscription,
    /// Whether its system runs once a tick. What waits for any other depends on the wall clock.
    pub is_fixed: bool,
    pub is_guest: bool,
    /// Whether a rollback takes it back.
    pub is_rewound: bool,
    /// The first of the events that it has taken and not been given, if a callback threw.
    pub unread_from: Option<usize>,
    pub objects: String,
}

/// The part of a world's state that JavaScript keeps.
#[derive(Default)]
pub struct Surroundings {
    pub startup: Vec<(String, bool)>,
    pub readers: Vec<NamedReader>,
    pub objects: HashMap<ComponentId, String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Snapshot,
    /// As long as a snapshot, without the cost of getting its contents right.
    Measure,
    /// Leaves out all that depends on who has looked at the world.
    Hash,
}

fn rows_in<'a>(
    table: &'a store::Table,
    id: ComponentId,
    it: &Component,
    purpose: Purpose,
) -> Rows<'a> {
    let count = table.count();
    let columns = table.positions_of(id).zip(&it.fields).map(|(position, field)| {
        let values = Data::Borrowed(table.column(position).range(0, count).bytes);
        if purpose == Purpose::Measure { values } else { values.canonical(field) }
    });
    Rows { count, columns: columns.listed() }
}

impl Store {
    /// The entities that have a component, by index.
    pub fn holders(&self, id: ComponentId) -> Vec<Handle> {
        let holders = (0..self.used_slots()).filter(|&index| self.place_of(id, index).is_some());
        holders.filter_map(|index| self.entities.slots().handle_at(index)).listed()
    }

    /// The journal has been drained.
    pub fn image(
        &self,
        clock: Clock,
        around: &Surroundings,
        purpose: Purpose,
    ) -> Result<Image<'_>> {
        self.image_with(clock, around, purpose, false)
    }

    /// One that `has_history` can be rolled back, and so has the moments of events.
    pub fn image_with(
        &self,
        clock: Clock,
        around: &Surroundings,
        purpose: Purpose,
        has_history: bool,
    ) -> Result<Image<'_>> {
        let is_saved = |id| self.registry.component(id).is_ok_and(|it| !it.saving.transient);
        let mut readers = Vec::new();
        for named in around.readers.iter().filter(|it| is_saved(it.subscription.component)) {
            let component = named.subscription.component;
            let reader = self.reader_image(named, purpose, has_history)?;
            readers.extend(reader.map(|reader| (component, reader)));
        }
        let mut tables = (0..).zip(self.tables.all()).listed();
        tables.retain(|(_, table)| table.is_archetype() && table.count() > 0);
        tables.sort_compact_by(|left, right| left.1.canonical_order(right.1));

        let mut image = Image { clock, ..Image::default() };
        let mut places = HashMap::new();
        places.extend(readers.iter().map(|it| (it.0, 0)));
        places.extend(tables.iter().flat_map(|it| it.1.components()).map(|&id| (id, 0)));
        for (id, component) in self.registry.by_name().into_iter().filter(|it| is_saved(it.0)) {
            let definition = self.definition_image(id, component, around, purpose)?;
            let is_skipped = definition.is_untouched && purpose == Purpose::Hash;
            if places.contains_key(&id) || (definition.own.count > 0 && !is_skipped) {
                places.insert(id, image.definitions.len());
                image.definitions.push(definition);
            }
        }

        let mut entities = self.list_slots(&mut image, purpose)?;
        for (id, table) in tables {
            let parts = table.components().iter().map(|&component| {
                let rows = rows_in(table, component, self.registry.component(component)?, purpose);
                Ok((places[&component], rows))
            });
            let mut parts = parts.try_listed()?;
            parts.sort_compact_by_key(|part| part.0);
            image.tables.add(Table { entities: std::mem::take(&mut entities[id]), parts });
        }
        for (component, mut reader) in readers {
            reader.definition = places[&component];
            image.readers.push(reader);
        }
        image.readers.sort_compact_by(|left, right| left.key().cmp(&right.key()));
        if purpose != Purpose::Hash {
            image.startup = around.startup.clone();
            image.startup.sort_compact();
        }
        Ok(image)
    }

    /// Returns each table's entities. They come from the slots, since a user can write to its column.
    fn list_slots(&self, image: &mut Image, purpose: Purpose) -> Result<Vec<Vec<u32>>> {
        let rows = |table: &store::Table| if table.is_archetype() { table.count() } else { 0 };
        let mut entities = self.tables.all().iter().map(|it| zeroed(rows(it))).listed();
        image.free = self.entities.free_slots(&self.header).map(|index| index as u32).listed();
        image.first_generation = self.header.get(Word::FirstGeneration) as i32;
        let slots = self.entities.slots();
        let mut is_whole = true;
        let generations = slots.iter().take(self.used_slots()).zip(0..).map(|(slot, index)| {
            if slot.generation() > 0 && purpose != Purpose::Measure {
                let table = entities.get_mut(slot.table().index());
                match table.and_then(|table| table.get_mut(slot.row())) {
                    Some(row) => *row = index,
                    None => is_whole = false,
                }
            }
            slot.generation()
        });
        image.generations = generations.listed();
        is_whole.then_some(entities).ok_or(Error::Corrupt("an entity without a row"))
    }

    fn definition_image(
        &self,
        id: ComponentId,
        component: &Component,
        around: &Surroundings,
        purpose: Purpose,
    ) -> Result<Definition<'_>> {
        let head = Head::of(component);
        let home = self.tables.find(&[id]).and_then(|it| self.tables.get(it));
        let home = home.filter(|table| !table.is_archetype());
        let own = home.map(|table| rows_in(table, id, component, purpose)).unwrap_or_default();
        let is_untouched = head.kind == Kind::Singleton
            && own.columns.iter().zip(&component.fields).all(|(column, field)| {
                let (first, rest) = column.split_at(field.initial.len());
                same::<u8>(first, &Data::Borrowed(&field.initial).canonical(field))
                    && same::<u8>(rest, &column[..rest.len()])
            });
        let (compared, marked) = match purpose {
            Purpose::Snapshot | Purpose::Measure => self.last_compared(id, component)?,
            Purpose::Hash => Default::default(),
        };
        Ok(Definition {
            membership: self.sets.get(id).map(|it| it.membership(&self.tables)).unwrap_or_default(),
            objects: around.objects.get(&id).map(|text| copy_of_text(text)).unwrap_or_default(),
            head,
            own,
            is_untouched,
            compared,
            marked,
        })
    }
}
