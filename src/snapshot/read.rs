//! Checks sizes and places. Whether the contents make sense is for `Image::check`.

use bytemuck::cast_vec;

use super::{FORMAT, INTERESTS, runs};
use crate::encoding::Source;
use crate::error::Result;
use crate::growth::{Collect, Grow};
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
    past: &'a Bytes,
    /// Whether each earlier tick is a patch of the one before. In format 1 it is a whole snapshot.
    pub has_patches: bool,
}

impl<'a> Snapshot<'a> {
    /// The ticks of its past, oldest first and unopened.
    pub fn earlier(&self) -> Result<Vec<&'a Bytes>> {
        if !self.has_patches {
            return FORMAT.split(self.past);
        }
        let (mut source, mut patches) = (FORMAT.source(self.past), Vec::new());
        while !source.is_empty() {
            patches.add(source.count().and_then(|length| source.take(length))?);
        }
        Ok(patches)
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
    let is_first_format = source.version == 1;
    let (first_generation, generations, free) = match is_first_format {
        true => (1, source.list()?, source.list()?),
        false => (source.number()?, cast_vec(runs::read(source, 0)?), runs::read(source, 1)?),
    };
    let definitions = source.many(definition)?;
    let tables = source.many(|source| table(source, &definitions))?;
    let readers = source.many(|source| reader(source, &definitions))?;
    let commands = if is_first_format { String::new() } else { source.text()? };
    let past = source.count().and_then(|length| source.take(length))?;
    if !source.is_empty() {
        return Err(source.damaged("it goes on past its last part"));
    }
    let image = Image {
        clock,
        startup,
        first_generation,
        generations,
        free,
        definitions,
        tables,
        readers,
        commands,
    };
    Ok(Snapshot { image, past, has_patches: !is_first_format })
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
    let (backlog, dropped, objects) = (loose(source, head)?, source.number()?, source.text()?);
    let roles = [(false, false), (true, false), (true, true)];
    let (is_guest, is_lot) = if source.version > 1 { source.choice(&roles)? } else { roles[0] };
    Ok(Reader {
        system,
        definition,
        interest,
        ordinal,
        inbox,
        backlog,
        dropped,
        objects,
        is_guest,
        is_lot,
    })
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
