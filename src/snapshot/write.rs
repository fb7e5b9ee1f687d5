use xxhash_rust::xxh3::Xxh3Default;

use super::{FORMAT, runs};
use crate::encoding::{Filler, Sink};
use crate::store::image::{Definition, Head, Image, Loose, Reader, Rows};
use crate::store::memory::Bytes;

/// Returns the snapshot's length, which `out` must reach. `past` is the patches of earlier ticks.
pub fn write(image: &Image, past: &Bytes, out: &Bytes) -> usize {
    seal(out, &image.commands, past, |sink| put_image(sink, image))
}

pub(super) fn seal(
    out: &Bytes,
    commands: &str,
    past: &Bytes,
    put_image: impl FnOnce(&mut Filler),
) -> usize {
    FORMAT.seal(out, |sink| {
        put_image(sink);
        sink.text(commands);
        sink.count(past.len());
        sink.cells(past);
    })
}

/// Command logs store these, so what goes into it is part of their format.
pub fn hash(image: &Image) -> u64 {
    let mut hasher = Xxh3Default::new();
    put_clock(&mut hasher, image);
    hasher.list(&image.generations);
    hasher.list(&image.free);
    put_contents(&mut hasher, image, |_, _| ());
    if image.first_generation > 1 {
        hasher.number(image.first_generation);
    }
    hasher.digest()
}

/// All but its commands.
pub(super) fn put_image(sink: &mut impl Sink, image: &Image) {
    put_clock(sink, image);
    sink.begin(["slots"]);
    sink.number(image.first_generation);
    runs::put(sink, bytemuck::cast_slice(&image.generations), 0);
    runs::put(sink, &image.free, 1);
    put_contents(sink, image, |sink, reader| {
        sink.number(u8::from(reader.is_guest) + u8::from(reader.is_lot))
    });
}

fn put_clock(sink: &mut impl Sink, image: &Image) {
    sink.number(image.clock.tick);
    sink.number(image.clock.seed);
    sink.number(image.clock.draws);
    sink.count(image.startup.len());
    for (system, has_run) in &image.startup {
        sink.text(system);
        sink.number(u8::from(*has_run));
    }
}

fn put_contents<S: Sink>(sink: &mut S, image: &Image, end_reader: impl Fn(&mut S, &Reader)) {
    let name = |place: usize| image.definitions[place].head.name.as_str();
    sink.count(image.definitions.len());
    for definition in &image.definitions {
        sink.begin(["definition", &definition.head.name]);
        put_definition(sink, definition);
    }
    sink.count(image.tables.len());
    for table in &image.tables {
        sink.begin(["table"].into_iter().chain(table.definitions().map(name)));
        sink.list(&table.entities);
        sink.count(table.parts.len());
        for (definition, rows) in &table.parts {
            sink.count(*definition);
            put_rows(sink, rows);
        }
    }
    sink.count(image.readers.len());
    for reader in &image.readers {
        sink.begin([
            "reader",
            &reader.system,
            name(reader.definition),
            &reader.ordinal.to_string(),
        ]);
        put_reader(sink, reader);
        end_reader(sink, reader);
    }
}

fn put_head(sink: &mut impl Sink, head: &Head) {
    sink.text(&head.name);
    sink.number(head.kind as u8);
    sink.number(u8::from(head.holds_objects));
    sink.number(head.version);
    sink.count(head.fields.len());
    for field in &head.fields {
        sink.text(&field.name);
        sink.text(&field.type_text);
        sink.count(field.width);
    }
}

fn put_definition(sink: &mut impl Sink, definition: &Definition) {
    let Definition { head, own, membership, is_untouched, objects, compared, marked } = definition;
    put_head(sink, head);
    sink.number(u8::from(*is_untouched));
    sink.list(&membership.entities);
    sink.list(&membership.by_source);
    sink.list(&membership.by_target);
    put_rows(sink, own);
    sink.text(objects);
    put_loose(sink, compared);
    sink.list(marked);
}

fn put_reader(sink: &mut impl Sink, reader: &Reader) {
    sink.text(&reader.system);
    sink.count(reader.definition);
    sink.number(reader.interest as u8);
    sink.number(reader.ordinal);
    sink.number(u8::from(reader.inbox.is_some()));
    reader.inbox.iter().for_each(|inbox| sink.list(inbox));
    put_loose(sink, &reader.backlog);
    sink.number(reader.dropped);
    sink.text(&reader.objects);
}

fn put_loose(sink: &mut impl Sink, loose: &Loose) {
    sink.list(&loose.entities);
    put_rows(sink, &loose.rows);
}

fn put_rows(sink: &mut impl Sink, rows: &Rows) {
    rows.columns.iter().for_each(|column| sink.cells(column));
}
