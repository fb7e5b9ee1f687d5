//! The first thing in which two checked images differ.

use std::cell::Cell;
use std::collections::BTreeMap;

use crate::compact_sort::CompactSort;
use crate::growth::{Collect, Grow, copy_of};
use crate::store::entities::{Handle, index_of};
use crate::store::image::{Definition, Image, Kind, Reader, Rows};
use crate::store::memory::{Bytes, same};

#[derive(Default)]
pub struct Difference {
    /// One of the kinds of the public `Difference`.
    pub kind: &'static str,
    pub entity: Option<Handle>,
    pub component: Option<String>,
    pub target: Option<Handle>,
    pub field: Option<String>,
    pub system: Option<String>,
    /// What each side has: a type as snapshots spell it, and a value's bytes. An object has no type.
    pub values: [Option<(String, Vec<u8>)>; 2],
}

/// An entity's index, and the bits of a target or 0.
type Key = (u32, u64);

/// One definition in one image.
struct Side<'i> {
    definition: &'i Definition<'i>,
    /// Sorted.
    rows: Vec<(Key, &'i Rows<'i>, usize)>,
    /// In the order of `rows`.
    objects: Vec<&'i str>,
}

fn sides<'i>(image: &'i Image) -> impl Iterator<Item = Side<'i>> {
    image.definitions.iter().zip(image.carried()).map(|(definition, carried)| {
        let mut rows = Vec::new();
        for (entities, list) in carried {
            let mut targets = list.targets().filter(|_| definition.head.kind == Kind::Relation);
            let entities = if definition.head.kind == Kind::Singleton { &[0] } else { entities };
            for (row, &index) in entities.iter().enumerate() {
                rows.add(((index, targets.next().map_or(0, f64::to_bits)), list, row));
            }
        }
        rows.sort_compact_by_key(|row| row.0);
        Side { definition, rows, objects: definition.objects.lines().listed() }
    })
}

impl Side<'_> {
    fn place_of(&self, key: Key) -> Option<usize> {
        self.rows.binary_search_by_key(&key, |row| row.0).ok()
    }

    fn field_names(&self) -> impl Iterator<Item = &str> {
        let head = &self.definition.head;
        let count = head.fields.len() - usize::from(head.kind == Kind::Relation);
        head.fields[..count].iter().map(|field| field.name.as_str())
    }

    fn value(&self, key: Key, name: &str) -> Option<(String, Vec<u8>)> {
        let at = self.field_names().position(|other| other == name)?;
        let (field, (_, rows, row)) =
            (&self.definition.head.fields[at], &self.rows[self.place_of(key)?]);
        let bytes = rows.columns[at].value(*row, field.width).iter().map(Cell::get);
        Some((field.type_text.clone(), bytes.listed()))
    }

    fn object(&self, key: Key) -> Option<(String, Vec<u8>)> {
        Some((String::new(), copy_of(self.objects.get(self.place_of(key)?)?.as_bytes())))
    }
}

fn present([left, right]: [bool; 2]) -> [Option<(String, Vec<u8>)>; 2] {
    [left, right].map(|is_there| Some(("\"bool\"".into(), vec![is_there.into()])))
}

/// The lowest entity index at which one definition differs, and how.
fn first_in(sides: &[Option<Side>; 2]) -> Option<(u32, Difference)> {
    let mut keys = sides.iter().flatten().flat_map(|it| &it.rows).map(|row| row.0).listed();
    keys.sort_compact();
    keys.dedup();
    keys.into_iter().find_map(|key| {
        let target = Some(f64::from_bits(key.1)).filter(|_| key.1 != 0);
        let found = |kind, field, values| {
            Some((key.0, Difference { kind, target, field, values, ..Difference::default() }))
        };
        let has = sides.each_ref().map(|it| it.as_ref().filter(|it| it.place_of(key).is_some()));
        let [Some(left), Some(right)] = has else {
            let is_untouched = has.iter().flatten().any(|it| it.definition.is_untouched);
            return found("component", None, present(has.map(|it| it.is_some())))
                .filter(|_| !is_untouched);
        };
        let objects = [left, right].map(|side| side.object(key));
        if objects[0] != objects[1] {
            return found("value", None, objects);
        }
        left.field_names().chain(right.field_names()).find_map(|name| {
            let values = [left, right].map(|side| side.value(key, name));
            let types = values.each_ref().map(|value| value.as_ref().map(|it| &it.0));
            let kind = if types[0] == types[1] { "value" } else { "definition" };
            if values[0] == values[1] { None } else { found(kind, Some(name.into()), values) }
        })
    })
}

fn in_data(images: [&Image; 2]) -> Option<Difference> {
    let mut by_name = BTreeMap::<&str, [Option<Side>; 2]>::new();
    for (which, image) in images.into_iter().enumerate() {
        for side in sides(image) {
            let pair = by_name.entry(&side.definition.head.name).or_default();
            pair[which] = Some(side);
        }
    }
    let slots = images[0].generations.len().max(images[1].generations.len()) as u32;
    let in_lives = (0..slots).find_map(|index| {
        let [left, right] = images.map(|image| image.handle_at(index));
        let (entity, values) = (left.or(right), present([left.is_some(), left.is_none()]));
        (left != right).then(|| Difference { kind: "entity", entity, values, ..Default::default() })
    });
    let in_values = by_name.iter().filter_map(|(name, sides)| {
        let (index, difference) = first_in(sides)?;
        let is_singleton =
            sides.iter().flatten().any(|it| it.definition.head.kind == Kind::Singleton);
        let entity = images.iter().find_map(|it| it.handle_at(index)).filter(|_| !is_singleton);
        Some(Difference { entity, component: Some(name.to_string()), ..difference })
    });
    in_lives.into_iter().chain(in_values).min_by_key(|it| it.entity.map_or(usize::MAX, index_of))
}

fn in_definitions([left, right]: [&Image; 2]) -> Option<Difference> {
    let differs = |ours: &&Definition| {
        let at = right.definitions.binary_search_by_key(&&ours.head.name, |it| &it.head.name);
        at.is_ok_and(|at| right.definitions[at].head != ours.head)
    };
    let component = Some(left.definitions.iter().find(differs)?.head.name.clone());
    Some(Difference { kind: "definition", component, ..Default::default() })
}

fn in_order([left, right]: [&Image; 2]) -> Option<Difference> {
    let [ours, theirs] = [left, right].map(|image| image.tables.iter().flat_map(|it| &it.entities));
    let moved = ours.zip(theirs).find(|(ours, theirs)| ours != theirs);
    if let Some((&index, _)) = moved {
        return Some(Difference {
            kind: "order",
            entity: left.handle_at(index),
            ..Default::default()
        });
    }
    let [ours, theirs] = [left, right]
        .map(|image| image.definitions.iter().filter(|it| !it.membership.entities.is_empty()));
    let (set, _) = ours.zip(theirs).find(|(ours, theirs)| {
        let targets =
            [ours, theirs].map(|it| it.own.targets().filter(|_| it.head.kind == Kind::Relation));
        let [our_targets, their_targets] = targets;
        ours.membership != theirs.membership || our_targets.ne(their_targets)
    })?;
    Some(Difference { kind: "order", component: Some(set.head.name.clone()), ..Default::default() })
}

/// The columns of the rows that wait for a reader.
fn waiting<'a>(reader: &'a Reader) -> impl Iterator<Item = &'a Bytes> {
    let Rows { count, columns } = &reader.backlog.rows;
    columns.iter().map(|it| &it[it.len() / (*count).max(1) * reader.heard()..])
}

fn in_readers(images: [&Image; 2]) -> Option<Difference> {
    let mut by_key = BTreeMap::<_, [Option<&Reader>; 2]>::new();
    for (which, image) in images.into_iter().enumerate() {
        // What a reader has had, and when events were sent, belongs to the history.
        let counts = |it: &&Reader| it.heard() == 0 || it.has_backlog();
        for reader in image.readers.iter().filter(counts) {
            let (system, at, interest, ordinal) = reader.key();
            let key = (system, &image.definitions[at].head.name, interest, ordinal);
            by_key.entry(key).or_default()[which] = Some(reader);
        }
    }
    let are_alike = |left: &Reader, right: &Reader| {
        let [ours, theirs] = [left, right].map(|it| &it.backlog.entities[it.heard()..]);
        let is_event = images[0].definitions[left.definition].head.kind == Kind::Event;
        (&left.inbox, ours.len(), left.dropped, &left.objects)
            == (&right.inbox, theirs.len(), right.dropped, &right.objects)
            && (is_event || ours == theirs)
            && waiting(left).zip(waiting(right)).all(|(left, right)| same::<u8>(left, right))
    };
    let ((system, name, ..), _) = by_key
        .into_iter()
        .find(|(_, [left, right])| !left.zip(*right).is_some_and(|it| are_alike(it.0, it.1)))?;
    let (system, component) = (Some(system.to_string()), Some(name.clone()));
    Some(Difference { kind: "pending", system, component, ..Default::default() })
}

pub fn diff(images: [&Image; 2]) -> Option<Difference> {
    let numbers = |kind, number: fn(&Image) -> f64| {
        let values = images.map(|it| Some(("\"f64\"".into(), number(it).to_le_bytes().to_vec())));
        (values[0] != values[1]).then(|| Difference { kind, values, ..Default::default() })
    };
    let allocator = || {
        let [left, right] = images.map(|it| (it.first_generation, &it.generations, &it.free));
        let differs = left != right;
        differs.then(|| Difference { kind: "allocator", ..Default::default() })
    };
    let commands = || {
        let differs = images[0].commands != images[1].commands;
        differs.then(|| Difference { kind: "commands", ..Default::default() })
    };
    in_data(images)
        .or_else(|| in_definitions(images))
        .or_else(|| numbers("tick", |it| it.clock.tick as f64))
        .or_else(|| numbers("seed", |it| it.clock.seed as f64))
        .or_else(|| numbers("random", |it| it.clock.draws as f64))
        .or_else(allocator)
        .or_else(|| in_order(images))
        .or_else(|| in_readers(images))
        .or_else(commands)
}
