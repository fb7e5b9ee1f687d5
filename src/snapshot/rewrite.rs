//! Brings an image into line with a world whose definitions have changed. JavaScript has matched the
//! names and converted the values; here rows find their new tables.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use crate::compact_sort::CompactSort;
use crate::error::{Error, Result};
use crate::growth::{Collect, Grow, Reserve};
use crate::store::image::{Data, Definition, Head, Image, Kind, Rows, Table};
use crate::store::memory::Bytes;
use crate::store::sets::Membership;

/// What becomes of each of an image's definitions and readers. `None` drops one.
pub struct Edits<'a> {
    /// A head, and for each of its fields the values of all rows, in the order of `Image::rows_mut`.
    pub definitions: Vec<Option<(Head, Option<&'a Bytes>)>>,
    /// The name of its system.
    pub readers: Vec<Option<String>>,
    pub startup: Vec<Option<String>>,
}

/// Where one entity's values of one definition are: a list of rows, and the row there.
type Place<'r, 'a> = (&'r Rows<'a>, usize);

fn wrong_edits() -> Error {
    Error::InvalidArgument("the snapshot's bytes changed while it was being restored".into())
}

fn replace_values<'a>(
    lists: &mut [&mut Rows<'a>],
    head: &Head,
    mut values: &'a Bytes,
) -> Result<()> {
    lists.iter_mut().for_each(|rows| rows.columns.clear());
    for field in &head.fields {
        for rows in lists.iter_mut() {
            let column;
            (column, values) =
                values.split_at_checked(rows.count * field.width).ok_or_else(wrong_edits)?;
            rows.columns.push(Data::Borrowed(column));
        }
    }
    Ok(())
}

fn gather<'a>(places: &[Place], head: &Head) -> Rows<'a> {
    let columns = head.fields.iter().enumerate().map(|(at, field)| {
        Data::joined(places.iter().map(|(rows, row)| rows.columns[at].value(*row, field.width)))
    });
    Rows { count: places.len(), columns: columns.collect() }
}

/// The image has been checked.
pub fn rewrite<'a>(mut image: Image<'a>, edits: Edits<'a>) -> Result<Image<'a>> {
    let counts = [edits.definitions.len(), edits.readers.len(), edits.startup.len()];
    if counts != [image.definitions.len(), image.readers.len(), image.startup.len()] {
        return Err(wrong_edits());
    }
    let heads: Vec<_> = image.definitions.iter().map(|it| it.head.clone()).collect();
    for ((mut lists, edit), old) in image.rows_mut().into_iter().zip(&edits.definitions).zip(heads)
    {
        let Some((head, values)) = edit else { continue };
        let is_plain = |kind| matches!(kind, Kind::Table | Kind::Sparse);
        let is_akin = head.kind == old.kind || (is_plain(head.kind) && is_plain(old.kind));
        match values {
            Some(values) if is_akin => replace_values(&mut lists, head, values)?,
            None if is_akin && head.fields == old.fields => {}
            _ => return Err(wrong_edits()),
        }
    }

    let mut kept: Vec<_> =
        (0..).zip(edits.definitions).filter_map(|(at, it)| Some((at, it?.0))).collect();
    kept.sort_compact_by(|left, right| left.1.name.cmp(&right.1.name));
    let (tables, sets) = regroup(&image, &kept);

    let places: HashMap<usize, usize> = kept.iter().map(|it| it.0).zip(0..).collect();
    let readers =
        image.readers.into_iter().zip(edits.readers).filter_map(|(mut reader, system)| {
            (reader.system, reader.definition) = (system?, *places.get(&reader.definition)?);
            Some(reader)
        });
    image.readers = readers.collect();
    image.readers.sort_compact_by(|left, right| left.key().cmp(&right.key()));
    let startup = image.startup.into_iter().zip(edits.startup);
    image.startup = startup.filter_map(|((_, has_run), name)| Some((name?, has_run))).collect();
    image.startup.sort_compact();

    let mut old: Vec<_> = image.definitions.into_iter().map(Some).collect();
    let definitions = kept.into_iter().zip(sets).filter_map(|((at, head), set)| {
        let definition = old[at].take()?;
        let (membership, own) = set.unwrap_or((definition.membership, definition.own));
        Some(Definition { head, membership, own, ..definition })
    });
    (image.definitions, image.tables) = (definitions.collect(), tables);
    Ok(image)
}

/// The new tables, and the new set of each kept definition that changes its storage. Tables that
/// become one keep the order that they had.
#[expect(clippy::type_complexity)]
fn regroup<'a>(
    image: &Image,
    kept: &[(usize, Head)],
) -> (Vec<Table<'a>>, Vec<Option<(Membership, Rows<'a>)>>) {
    let carried = image.carried();
    let places_of = |at: usize| {
        carried[at].iter().flat_map(|&(entities, rows)| {
            entities.iter().enumerate().map(move |(row, &index)| (index, (rows, row)))
        })
    };
    let mut parts: HashMap<u32, Vec<(usize, Place)>> = HashMap::new();
    let sets = kept.iter().enumerate().map(|(new, (at, head))| {
        if head.kind == Kind::Table {
            places_of(*at).for_each(|(index, place)| {
                parts.room_for(1).entry(index).or_default().add((new, place))
            });
        }
        (head.kind != image.definitions[*at].head.kind).then(|| {
            let moving = places_of(*at).filter(|_| head.kind == Kind::Sparse);
            let entities = moving.clone().map(|it| it.0).listed();
            let places = moving.map(|it| it.1).listed();
            (Membership { entities, ..Membership::default() }, gather(&places, head))
        })
    });
    let sets = sets.collect();

    let mut groups: BTreeMap<Vec<usize>, (Vec<u32>, Vec<Vec<Place>>)> = BTreeMap::new();
    for &index in image.tables.iter().flat_map(|table| &table.entities) {
        let (definitions, own): (Vec<_>, Vec<_>) =
            parts.remove(&index).into_iter().flatten().unzip();
        let (entities, places) = groups.entry(definitions).or_default();
        entities.add(index);
        places.resize_to(own.len(), Vec::new());
        places.iter_mut().zip(own).for_each(|(list, place)| list.add(place));
    }
    let tables = groups.into_iter().map(|(definitions, (entities, places))| {
        let parts = definitions.into_iter().zip(places);
        Table { entities, parts: parts.map(|(at, it)| (at, gather(&it, &kept[at].1))).collect() }
    });
    (tables.listed(), sets)
}
