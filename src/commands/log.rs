//! A snapshot and all that happened after it. `docs/reference/formats.md` describes the bytes.

use crate::encoding::{Format, Sink, Source};
use crate::error::Result;
use crate::growth::{Reserve, caught};
use crate::store::memory::Bytes;

pub static FORMAT: Format = Format { name: "command log", magic: *b"CLNDCLOG", version: 2 };

#[derive(Clone, Copy, PartialEq)]
pub enum Code {
    /// With its text.
    Command,
    Startup,
    Tick,
    /// With its `dt`.
    Frame,
    /// The startup, tick or frame before it threw.
    Threw,
    /// With the world's hash.
    Hash,
    /// A call of `world.random()`.
    Draw,
    /// A comparison of values that no tick or frame began with.
    Flush,
    /// A tick that counted although none of its systems ran, because startup threw.
    Skip,
}

impl Code {
    pub const ALL: [Self; 9] = [
        Self::Command,
        Self::Startup,
        Self::Tick,
        Self::Frame,
        Self::Threw,
        Self::Hash,
        Self::Draw,
        Self::Flush,
        Self::Skip,
    ];
}

#[derive(Default)]
pub struct Record {
    pub number: u64,
    pub text: String,
}

#[derive(Default)]
pub struct Writer {
    body: Vec<u8>,
}

impl Writer {
    pub fn new(tick_seconds: f64, snapshot: &Bytes) -> Result<Self> {
        let mut writer = Self { body: Vec::new() };
        writer.reserve(snapshot.len())?;
        writer.body.number(tick_seconds);
        writer.body.count(snapshot.len());
        writer.body.cells(snapshot);
        Ok(writer)
    }

    pub fn len(&self) -> usize {
        self.body.len()
    }

    pub fn push(&mut self, code: Code, Record { number, text }: &Record) -> Result<()> {
        self.reserve(text.len())?;
        self.body.push(code as u8);
        match code {
            Code::Command => self.body.text(text),
            Code::Frame | Code::Hash => self.body.number(*number),
            _ => {}
        }
        Ok(())
    }

    /// Returns the log's length, which `out` must reach.
    pub fn write(&self, out: &Bytes) -> usize {
        FORMAT.seal(out, |sink| sink.plain(&self.body))
    }

    /// For a whole record, so that none is ever cut.
    fn reserve(&mut self, payload: usize) -> Result<()> {
        caught(|| _ = self.body.room_for(payload + 16))
    }
}

pub struct Log<'a> {
    pub tick_seconds: f64,
    pub snapshot: &'a Bytes,
    records: Source<'a>,
}

impl<'a> Log<'a> {
    /// Checks every record.
    pub fn open(bytes: &'a Bytes) -> Result<Self> {
        FORMAT.open(bytes)?;
        let (mut log, mut last) = (Self::reopen(bytes)?, None);
        while let Some((code, Record { number, .. })) = log.next_record()? {
            let dt = f64::from_bits(number);
            let is_sound = match code {
                Code::Frame => dt.is_finite() && dt >= 0.0,
                Code::Threw => {
                    matches!(last, Some(Code::Startup | Code::Tick | Code::Frame | Code::Skip))
                }
                _ => true,
            };
            if !is_sound {
                return Err(log.records.damaged("it has a record that cannot be"));
            }
            last = Some(code);
        }
        Self::reopen(bytes)
    }

    pub fn reopen(bytes: &'a Bytes) -> Result<Self> {
        let mut records = FORMAT.body(bytes)?;
        let tick_seconds = records.number()?;
        let snapshot = records.count().and_then(|length| records.take(length))?;
        Ok(Self { tick_seconds, snapshot, records })
    }

    pub fn version(&self) -> u32 {
        self.records.version
    }

    pub fn skip(&mut self, bytes: usize) -> Result<()> {
        self.records.take(bytes).map(|_| ())
    }

    /// The bytes of the records that have not been read.
    pub fn left(&self) -> usize {
        self.records.left()
    }

    pub fn next_record(&mut self) -> Result<Option<(Code, Record)>> {
        if self.records.is_empty() {
            return Ok(None);
        }
        let (code, mut record) = (self.records.choice(&Code::ALL)?, Record::default());
        match code {
            Code::Command => record.text = self.records.text()?,
            Code::Frame | Code::Hash => record.number = self.records.number()?,
            _ => {}
        }
        Ok(Some((code, record)))
    }
}
