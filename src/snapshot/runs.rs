//! Lists of words in which long stretches rise by a fixed increment, as the entity slots of a world do.

use crate::encoding::{Sink, Source};
use crate::error::Result;
use crate::growth::{Grow, Reserve};
use crate::store::entities::MAX_SLOTS;

/// A shorter one stays among its neighbours, where a change to it moves no later byte.
const SHORTEST_RUN: usize = 16;

pub fn put(sink: &mut impl Sink, words: &[u32], increment: u32) {
    fn put_literals(packed: &mut Vec<u32>, literals: &[u32]) {
        if !literals.is_empty() {
            packed.add((literals.len() as u32) << 1);
            packed.add_slice(literals);
        }
    }
    let (mut packed, mut written, mut at) = (Vec::new(), 0, 0);
    for run in words.chunk_by(|last, next| *next == last.wrapping_add(increment)) {
        if run.len() >= SHORTEST_RUN {
            put_literals(&mut packed, &words[written..at]);
            packed.add_slice(&[(run.len() as u32) << 1 | 1, run[0]]);
            written = at + run.len();
        }
        at += run.len();
    }
    put_literals(&mut packed, &words[written..]);
    sink.count(words.len());
    sink.list(&packed);
}

pub fn read(source: &mut Source, increment: u32) -> Result<Vec<u32>> {
    let (count, packed) = (source.count()?, source.list::<u32>()?);
    let (mut stretches, mut rest, mut total) = (Vec::new(), &packed[..], 0u64);
    while let Some(&head) = rest.split_off_first() {
        let (length, is_run) = (head >> 1, head & 1 == 1);
        let words = rest.split_off(..if is_run { 1 } else { length as usize });
        stretches.add((length, is_run, words.ok_or_else(|| source.damaged("a run is cut"))?));
        total += u64::from(length);
    }
    if total != count as u64 || count > MAX_SLOTS {
        return Err(source.damaged("its entity slots do not add up"));
    }
    let mut all = Vec::new();
    all.room_for(count);
    for (length, is_run, words) in stretches {
        match is_run {
            true => all.extend((0..length).map(|at| words[0].wrapping_add(at * increment))),
            false => all.extend_from_slice(words),
        }
    }
    Ok(all)
}
