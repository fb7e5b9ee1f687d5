use xxhash_rust::xxh3::Xxh3Default;

use super::FORMAT;
use crate::encoding::Sink;
use crate::store::image::{Definition, Head, Image, Loose, Reader, Rows};
use crate::store::memory::Bytes;

/// Returns the snapshot's length, which `out` must reach. `past` is snapshots of earlier ticks.
pub fn write(image: &Image, past: &Bytes, out: &Bytes) -> usize {
    FORMAT.seal(out, |sink| {
        put_image(sink, image);
        sink.count(past.len());
        sink.cells(past);
    })
}

/// Command logs store these, so what goes into it is part of their format.
pub fn hash(image: &Image) -> u64 {
    let mut hasher = Xxh3Default::new();
    put_image(&mut hasher, image);
    hasher.digest()
}

fn put_image(sink: &mut impl Sink, image: &Image) {
    sink.number(image.clock.tick);
    sink.number(image.clock.seed);
    sink.number(image.clock.draws);
    sink.count(image.startup.len());
    for (system, has_run) in &image.startup {
        sink.text(system);
        sink.number(u8::from(*has_run));
    }
    sink.list(&image.generations);
    sink.list(&image.free);
    sink.count(image.definitions.len());
    image.definitions.iter().for_each(|definition| put_definition(sink, definition));
    sink.count(image.tables.len());
    for table in &image.tables {
        sink.list(&table.entities);
        sink.count(table.parts.len());
        for (definition, rows) in &table.parts {
            sink.count(*definition);
            put_rows(sink, rows);
        }
    }
    sink.count(image.readers.len());
    image.readers.iter().for_each(|reader| put_reader(sink, reader));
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
    put_loose(sink, &reader.spool);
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
