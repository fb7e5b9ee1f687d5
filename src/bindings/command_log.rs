//! Writing and reading command logs.

use std::cell::RefCell;

use napi::Env;
use napi::bindgen_prelude::BigInt;
use napi_derive::napi;

use super::values::{ArrayArgument, Output, Text};
use crate::commands::log::{Code, Log, Record, Writer};
use crate::error::Error;
use crate::growth::fallible;

/// Of records that one call hands over.
const BATCH: usize = 4096;

#[napi]
pub struct LogWriter(RefCell<Writer>);

#[napi]
impl LogWriter {
    #[napi(constructor, catch_unwind, ts_args_type = "tickSeconds: number, snapshot: Uint8Array")]
    pub fn new<'env>(
        env: &'env Env,
        tick_seconds: f64,
        snapshot: ArrayArgument<'env>,
    ) -> napi::Result<Self> {
        Ok(Self(RefCell::new(Writer::new(tick_seconds, snapshot.bytes(env))?)))
    }

    /// Returns about how long the log is now.
    #[napi(catch_unwind)]
    pub fn push(
        &self,
        code: u32,
        #[napi(ts_arg_type = "string | undefined | null")] text: Option<Text>,
        dt: Option<f64>,
        hash: Option<BigInt>,
    ) -> napi::Result<f64> {
        let code = *Code::ALL.get(code as usize).ok_or(Error::Corrupt("an unknown record"))?;
        let number = dt.map(f64::to_bits).or(hash.and_then(|it| it.words.first().copied()));
        let mut writer = self.0.borrow_mut();
        writer.push(
            code,
            &Record { number: number.unwrap_or(0), text: text.unwrap_or_default().0 },
        )?;
        Ok(writer.len() as f64)
    }

    /// Returns the log's length. If `out` reaches it, the writer's memory is given back.
    #[napi(catch_unwind, ts_args_type = "out: Uint8Array")]
    pub fn finish<'env>(&self, env: &'env Env, out: Output<'env>) -> f64 {
        let length = self.0.borrow().write(out.bytes(env));
        if length <= out.bytes(env).len() {
            self.0.take();
        }
        length as f64
    }
}

#[napi(object, object_from_js = false)]
pub struct LogHead {
    pub version: u32,
    pub tick_seconds: f64,
    pub snapshot_start: f64,
    pub snapshot_end: f64,
}

/// Checks the checksum and every record.
#[napi(catch_unwind, ts_args_type = "bytes: Uint8Array")]
pub fn open_log<'env>(env: &'env Env, bytes: ArrayArgument<'env>) -> napi::Result<LogHead> {
    let log = fallible(|| Log::open(bytes.bytes(env)))?;
    let (version, Log { tick_seconds, snapshot, .. }) = (log.version(), log);
    let start = snapshot.as_ptr().addr() - bytes.bytes(env).as_ptr().addr();
    let (snapshot_start, snapshot_end) = (start as f64, (start + snapshot.len()) as f64);
    Ok(LogHead { version, tick_seconds, snapshot_start, snapshot_end })
}

#[napi(object, object_from_js = false)]
#[derive(Default)]
pub struct LogRecords {
    pub codes: Vec<u32>,
    /// Each list has one for each record of its kind.
    pub commands: Vec<String>,
    pub frames: Vec<f64>,
    pub hashes: Vec<BigInt>,
    /// What to ask for next.
    pub position: f64,
}

/// Some records, from a position that starts at 0. There are none at the end.
#[napi(catch_unwind, ts_args_type = "position: number, bytes: Uint8Array")]
pub fn log_records<'env>(
    env: &'env Env,
    position: f64,
    bytes: ArrayArgument<'env>,
) -> napi::Result<LogRecords> {
    let (mut log, mut records) = (Log::reopen(bytes.bytes(env))?, LogRecords::default());
    let all = log.left();
    log.skip(position as usize)?;
    while records.codes.len() < BATCH
        && let Some((code, Record { number, text })) = fallible(|| log.next_record())?
    {
        records.codes.push(code as u32);
        match code {
            Code::Command => records.commands.push(text),
            Code::Frame => records.frames.push(f64::from_bits(number)),
            Code::Hash => records.hashes.push(number.into()),
            _ => {}
        }
    }
    Ok(LogRecords { position: (all - log.left()) as f64, ..records })
}
