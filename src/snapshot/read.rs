//! Checks sizes and places. Whether the contents make sense is for `Image::check`.

use super::{FORMAT, INTERESTS};
use crate::encoding::Source;
use crate::error::Result;
use crate::growth::Collect;
use crate::store::changes::Interest;
use crate::store::image::{
    Clock, Data, Definition, FieldHead, Head, Image, Kind, Loose, Reader, Rows, Table,
};
use crate::store::memory::Bytes;
use crate::store::sets::Membership;

/// A definition's 256, and a pair's target.
const MAX_FIELDS: usize = 257;

pub struct Snapshot<'a> {
    pub image: Image<'a>,
    /// Snapshots of earlier ticks, one after another.
    pub past: &'a Bytes,
}

impl<'a> Snapshot<'a> {
    /// The snapshots of its past, unopened.
    pub fn earlier(&self) -> Result<Vec<&'a Bytes>> {
        FORMAT.split(self.past)
    }
}

pub fn open(bytes: &Bytes) -> Result<Snapshot<'_>> {
    read(FORMAT.open(bytes)?)
}

/// For bytes whose checksum has been found right. It is as safe with any others.
pub fn reopen(bytes: &Bytes) -> Result<Snapshot<'_>> {
    read(FORMAT.body(bytes)?)
}

fn read(mut source: Source) -> Result<Snapshot> {
    let source = &mut source;
    let clock = Clock { tick: source.number()?, seed: source.number()?, draws: source.number()? };
    let startup = source.many(|source| Ok((source.text()?, source.flag()?)))?;
    let (generations, free) = (source.list()?, source.list()?);
    let definitions = source.many(definition)?;
    let tables = source.many(|source| table(source, &definitions))?;
    let readers = source.many(|source| reader(source, &definitions))?;
    let past = source.count().and_then(|length| source.take(length))?;
    if !source.is_empty() {
        return Err(source.damaged("it goes on past its last part"));
    }
    let image = Image { clock, startup, generations, free, definitions, tables, readers };
    Ok(Snapshot { image, past })
}

fn head(source: &mut Source) -> Result<Head> {
    let (name, kind) = (source.text()?, source.choice(&Kind::ALL)?);
    let (holds_objects, version) = (source.flag()?, source.number()?);
    let fields = source.many(|source| {
        Ok(FieldHead { name: source.text()?, type_text: source.text()?, width: source.count()? })
    })?;
    if fields.len() > MAX_FIELDS || fields.iter().any(|field| field.width == 0) {
        return Err(source.damaged("it has fields that cannot be"));
    }
    Ok(Head { name, kind, holds_objects, version, fields })
}

fn definition<'a>(source: &mut Source<'a>) -> Result<Definition<'a>> {
    let (head, is_untouched) = (head(source)?, source.flag()?);
    let membership = Membership {
        entities: source.list()?,
        by_source: source.list()?,
        by_target: source.list()?,
    };
    let count = if head.kind == Kind::Singleton { 1 } else { membership.entities.len() };
    let (own, objects) = (rows(source, &head, count)?, source.text()?);
    let (compared, marked) = (loose(source, &head)?, source.list()?);
    Ok(Definition { head, own, membership, is_untouched, objects, compared, marked })
}

fn place<'h>(source: &mut Source, definitions: &'h [Definition]) -> Result<(usize, &'h Head)> {
    let place = source.count()?;
    let definition =
        definitions.get(place).ok_or_else(|| source.damaged("it lacks a definition"))?;
    Ok((place, &definition.head))
}

fn table<'a>(source: &mut Source<'a>, definitions: &[Definition]) -> Result<Table<'a>> {
    let entities: Vec<u32> = source.list()?;
    let parts = source.many(|source| {
        let (place, head) = place(source, definitions)?;
        Ok((place, rows(source, head, entities.len())?))
    })?;
    Ok(Table { entities, parts })
}

fn reader<'a>(source: &mut Source<'a>, definitions: &[Definition]) -> Result<Reader<'a>> {
    let (system, (definition, head)) = (source.text()?, place(source, definitions)?);
    let (interest, ordinal): (Interest, _) = (source.choice(&INTERESTS)?, source.number()?);
    let inbox = source.flag()?.then(|| source.list()).transpose()?;
    let (spool, dropped, objects) = (loose(source, head)?, source.number()?, source.text()?);
    Ok(Reader { system, definition, interest, ordinal, inbox, spool, dropped, objects })
}

fn loose<'a>(source: &mut Source<'a>, head: &Head) -> Result<Loose<'a>> {
    let entities = source.list()?;
    Ok(Loose { rows: rows(source, head, entities.len())?, entities })
}

fn rows<'a>(source: &mut Source<'a>, head: &Head, count: usize) -> Result<Rows<'a>> {
    if count == 0 {
        return Ok(Rows::default());
    }
    let columns = head.fields.iter().map(|it| source.take(it.width.saturating_mul(count)));
    Ok(Rows { count, columns: columns.map(|it| it.map(Data::Borrowed)).try_listed()? })
}
