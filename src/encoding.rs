//! What snapshots and command logs share: little-endian numbers, lists and text, in an envelope.
//!
//! ```text
//! | magic: 8 bytes | version: u32 | length of all this: u64 | body | XXH3-64 of all before: u64 |
//! ```

use bytemuck::Pod;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::error::{Error, Result};
use crate::growth::{Grow, zeroed};
use crate::store::memory::{Bytes, cells_of, copy, with_plain};

const _: () = assert!(cfg!(target_endian = "little"), "columns are stored as they lie in memory");

const HEAD_BYTES: usize = 20;
const ENVELOPE_BYTES: usize = HEAD_BYTES + size_of::<u64>();

pub trait Sink {
    fn plain(&mut self, bytes: &[u8]);
    fn cells(&mut self, bytes: &Bytes);

    /// Says what the next items belong to. It adds no byte.
    fn begin<'name>(&mut self, _names: impl IntoIterator<Item = &'name str>) {}

    fn number(&mut self, number: impl Pod) {
        self.plain(bytemuck::bytes_of(&number));
    }

    fn count(&mut self, count: usize) {
        self.number(count as u32);
    }

    fn list<T: Pod>(&mut self, items: &[T]) {
        self.count(items.len());
        self.plain(bytemuck::cast_slice(items));
    }

    fn text(&mut self, text: &str) {
        self.list(text.as_bytes());
    }
}

impl Sink for Vec<u8> {
    fn plain(&mut self, bytes: &[u8]) {
        self.add_slice(bytes);
    }

    fn cells(&mut self, bytes: &Bytes) {
        with_plain(bytes, |bytes| self.plain(bytes));
    }
}

impl Sink for Xxh3Default {
    fn plain(&mut self, bytes: &[u8]) {
        self.update(bytes);
    }

    fn cells(&mut self, bytes: &Bytes) {
        with_plain(bytes, |bytes| self.update(bytes));
    }
}

/// Writes for as long as there is room, and counts on.
pub struct Filler<'a> {
    out: &'a Bytes,
    length: usize,
}

impl<'a> Filler<'a> {
    pub fn new(out: &'a Bytes) -> Self {
        Self { out, length: 0 }
    }

    fn next(&mut self, length: usize) -> Option<&Bytes> {
        self.length += length;
        self.out.get(self.length - length..self.length)
    }
}

impl Sink for Filler<'_> {
    fn plain(&mut self, bytes: &[u8]) {
        let room = self.next(bytes.len()).unwrap_or_default();
        room.iter().zip(bytes).for_each(|(cell, &byte)| cell.set(byte));
    }

    fn cells(&mut self, bytes: &Bytes) {
        self.next(bytes.len()).into_iter().for_each(|room| copy(bytes, room));
    }
}

pub struct Format {
    pub name: &'static str,
    pub magic: [u8; 8],
    pub version: u32,
}

impl Format {
    /// Returns the length of the whole. If `out` is shorter, what it then holds is of no use.
    pub fn seal(&self, out: &Bytes, body: impl FnOnce(&mut Filler)) -> usize {
        let mut filler = Filler { out, length: HEAD_BYTES };
        body(&mut filler);
        let (end, length) = (filler.length, filler.length + size_of::<u64>());
        if length <= out.len() {
            let mut head = Filler::new(out);
            head.plain(&self.magic);
            head.number(self.version);
            head.number(length as u64);
            filler.number(with_plain(&out[..end], xxh3_64));
        }
        length
    }

    /// For bytes that are part of a body.
    pub fn source<'a>(&'static self, rest: &'a Bytes) -> Source<'a> {
        Source { rest, format: self, version: self.version }
    }

    /// The body, without looking at the checksum.
    pub fn body<'a>(&'static self, bytes: &'a Bytes) -> Result<Source<'a>> {
        let name = self.name;
        let mut source = self.source(bytes);
        if !bytes.iter().zip(self.magic).all(|(cell, byte)| cell.get() == byte) {
            return Err(Error::Damaged(format!("these bytes are not a {name}")));
        }
        let cut = |of: String| {
            Error::Damaged(format!("the {name} is cut: it has {} bytes{of}", bytes.len()))
        };
        if bytes.len() < ENVELOPE_BYTES {
            return Err(cut(String::new()));
        }
        source.take(self.magic.len())?;
        let (version, length): (u32, u64) = (source.number()?, source.number()?);
        if version > self.version {
            return Err(Error::NewerFormat(format!(
                "the {name} has format {version}, and this Colonnade reads up to {}: upgrade it",
                self.version
            )));
        }
        if length > bytes.len() as u64 {
            return Err(cut(format!(" of {length}")));
        }
        if length < bytes.len() as u64 || version == 0 {
            return Err(source.damaged("its head does not fit it, or more bytes follow it"));
        }
        Ok(Source { rest: &source.rest[..bytes.len() - ENVELOPE_BYTES], version, ..source })
    }

    /// Tells apart some of these that stand one after another.
    pub fn split<'a>(&'static self, bytes: &'a Bytes) -> Result<Vec<&'a Bytes>> {
        let (mut source, mut parts) = (self.source(bytes), Vec::new());
        while !source.is_empty() {
            let mut head = Source { ..source };
            head.take(HEAD_BYTES - size_of::<u64>())?;
            parts.add(source.take((head.number::<u64>()? as usize).max(ENVELOPE_BYTES))?);
        }
        Ok(parts)
    }

    pub fn open<'a>(&'static self, bytes: &'a Bytes) -> Result<Source<'a>> {
        let source = self.body(bytes)?;
        let (covered, rest) = bytes.split_at(bytes.len() - size_of::<u64>());
        if with_plain(covered, xxh3_64) != self.source(rest).number::<u64>()? {
            return Err(source.damaged("its checksum is wrong"));
        }
        Ok(source)
    }
}

/// Reads a body. It allocates only for what it has found to be there.
pub struct Source<'a> {
    rest: &'a Bytes,
    format: &'static Format,
    /// Of the format, as these bytes have it.
    pub version: u32,
}

impl<'a> Source<'a> {
    pub fn damaged(&self, why: &str) -> Error {
        Error::Damaged(format!("the {} is damaged: {why}", self.format.name))
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn left(&self) -> usize {
        self.rest.len()
    }

    pub fn take(&mut self, length: usize) -> Result<&'a Bytes> {
        let parts = self.rest.split_at_checked(length);
        let taken;
        (taken, self.rest) = parts.ok_or_else(|| self.damaged("a length reaches past its end"))?;
        Ok(taken)
    }

    pub fn number<T: Pod>(&mut self) -> Result<T> {
        let mut number = [T::zeroed()];
        copy(self.take(size_of::<T>())?, cells_of(&mut number));
        Ok(number[0])
    }

    pub fn count(&mut self) -> Result<usize> {
        Ok(self.number::<u32>()? as usize)
    }

    /// One of `all`, by its place there.
    pub fn choice<T: Copy>(&mut self, all: &[T]) -> Result<T> {
        let place = self.number::<u8>()?;
        all.get(usize::from(place)).copied().ok_or_else(|| self.damaged("it has an unknown code"))
    }

    pub fn flag(&mut self) -> Result<bool> {
        self.choice(&[false, true])
    }

    pub fn list<T: Pod>(&mut self) -> Result<Vec<T>> {
        let count = self.count()?;
        let bytes = self.take(count.saturating_mul(size_of::<T>()))?;
        let mut items = zeroed::<T>(count);
        copy(bytes, cells_of(&mut items));
        Ok(items)
    }

    pub fn text(&mut self) -> Result<String> {
        String::from_utf8(self.list()?).map_err(|_| self.damaged("it has text that is not UTF-8"))
    }

    /// A count, and so many items, each of which takes some bytes.
    pub fn many<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for _ in 0..self.count()? {
            items.add(item(self)?);
        }
        Ok(items)
    }
}
