//! Most records are usual ones of slots that the base packet has too. They go from frame to frame.

use super::assembly::{Assembly, Namer};
use super::frame::{Frame, Record};
use super::records::{Guesser, Output};
use super::shapes::{Picked, State};
use crate::growth::{Grow, Reserve};
use crate::replication::bits::{MAX_PUT, code_of, zigzag};
use crate::replication::slot_set::bits_of;

impl Assembly<'_> {
    /// Writes the records of all that is unsettled. `words` is room to work in.
    pub fn write_all(
        &mut self,
        namer: &mut Namer,
        words: &mut Vec<(usize, u64)>,
        room: &mut Picked,
        out: &mut Output,
    ) {
        let (scene, sight) = (self.scene, self.sight);
        words.clear();
        words.add_all(self.holdings.unsettled.words());
        for &(index, word) in words.iter() {
            let steady = self.holdings.steady.word(index) & sight.wanted.word(index);
            let plain =
                sight.near.word(index) & !scene.guarded.word(index) & !scene.linked.word(index);
            let (mut carried, mut waiting) = (0u64, 0);
            for bit in bits_of(word) {
                let slot = index * 64 + bit;
                if steady >> bit & 1 == 1
                    && self.carry_on(slot, plain >> bit & 1 == 1, namer, room, out)
                {
                    carried |= 1 << bit;
                } else {
                    waiting |= u64::from(!self.write(slot, Some(namer), room, out)) << bit;
                }
            }
            if !self.is_trial {
                self.count += carried.count_ones() as usize;
                self.holdings.carried.add_word(index, carried);
                let unacknowledged = if self.flight.is_some() { carried } else { 0 };
                self.holdings.unsettled.remove_word(index, word & !waiting & !unacknowledged);
            }
        }
    }

    /// Does nothing unless the slot's record is a usual one. Of a slot that `is_plain`, the peer has all as it is.
    #[inline(always)]
    fn carry_on(
        &mut self,
        slot: usize,
        is_plain: bool,
        namer: &mut Namer,
        room: &mut Picked,
        out: &mut Output,
    ) -> bool {
        let Self { scene, sight, shapes, base, frame, .. } = self;
        let Some(record) = namer.upcoming().filter(|it| it.slot as usize == slot) else {
            return false;
        };
        let head = scene.heads[slot];
        let state = match shapes.whole_length(head.layout, record.shape).filter(|_| is_plain) {
            Some(length) => State {
                generation: head.generation,
                shape: record.shape,
                words: scene.words(head, length),
            },
            None => shapes.pick(scene, sight, slot, room),
        };
        if (state.generation, state.shape) != (record.generation, record.shape) {
            return false;
        }
        let (words, listed) = (state.words, &shapes.all[record.shape as usize].listed[..]);
        // With its length known, a short one needs no loops.
        let is_usual = match words.len() {
            2 => put_usual(&words[..2], (base, record), listed, frame, out),
            3 => put_usual(&words[..3], (base, record), listed, frame, out),
            4 => put_usual(&words[..4], (base, record), listed, frame, out),
            _ => put_usual(words, (base, record), listed, frame, out),
        };
        if is_usual {
            namer.pass(slot);
        }
        is_usual
    }
}

/// With its name, which is one set bit. Does nothing unless the words differ from the record's as usual.
#[inline(always)]
fn put_usual(
    words: &[u32],
    (base, record): (&Frame, &Record),
    listed: &[u32],
    frame: &mut Frame,
    out: &mut Output,
) -> bool {
    let (cells, listed) =
        (&base.cells[record.start as usize..][..words.len()], &listed[..words.len()]);
    let (mut any, mut unusual) = (0, 0);
    for at in 0..words.len() {
        any |= cells[at][0] ^ words[at];
        unusual |= if cells[at][1] == 0 { cells[at][0] ^ words[at] } else { 0 };
    }
    if any == 0 || unusual != 0 {
        return false;
    }
    let guesser = Guesser { gap: frame.tick.wrapping_sub(base.tick), span: record.span };
    frame.records.add(Record { span: guesser.gap, start: frame.cells.len() as u32, ..*record });
    let advanced = cells.iter().zip(words).map(|(cell, &word)| [word, word.wrapping_sub(cell[0])]);
    frame.cells.room_for(words.len()).extend(advanced);
    if out.samples(record.slot as usize) {
        let moving = cells.iter().zip(words).filter(|it| it.0[1] != 0);
        moving.for_each(|(&cell, &word)| {
            out.sizes.note(zigzag(word.wrapping_sub(guesser.guess(cell))))
        });
    }
    out.bits.reserve(1 + words.len());
    let (mut bits, mut filled, order) = (1, 1, out.order);
    for at in 0..words.len() {
        if cells[at][1] != 0 {
            let (code, length) =
                code_of(zigzag(words[at].wrapping_sub(guesser.guess(cells[at]))), order);
            if filled + length > MAX_PUT {
                out.bits.put(std::mem::take(&mut bits), std::mem::take(&mut filled));
            }
            (bits, filled) = (bits << length | code, filled + length);
            out.spent[listed[at] as usize] += u64::from(length);
        }
    }
    out.bits.put(bits, filled);
    true
}
