//! Most records are usual ones of slots that the base packet has too. They go from frame to frame.

use super::assembly::Assembly;
use super::frame::{Frame, Record};
use super::names::Namer;
use super::records::{Guesser, Output};
use super::shapes::Picked;
use crate::growth::{Grow, Reserve};
use crate::replication::bits::{MAX_PUT, code_of, zigzag};
use crate::replication::slot_set::{SlotSet, bits_of};

/// Marks a slot of which the peer has all as it is, and whose baseline is in the base packet if it is there.
const PLAIN: u32 = 1 << 31;

/// Room to work in.
#[derive(Default)]
pub struct Agenda {
    words: Vec<(usize, u64)>,
    slots: Vec<u32>,
    /// Those that were not carried on, and those of them that are not settled by their record.
    written: SlotSet,
    waiting: SlotSet,
}

impl Assembly<'_> {
    /// Writes the records of all that is unsettled.
    pub fn write_all(
        &mut self,
        namer: &mut Namer,
        agenda: &mut Agenda,
        room: &mut Picked,
        out: &mut Output,
    ) {
        let Agenda { words, slots, written, waiting } = agenda;
        let (scene, sight) = (self.scene, self.sight);
        words.clear();
        words.add_all(self.holdings.unsettled.words());
        slots.clear();
        for &(index, word) in words.iter() {
            let steady = self.holdings.steady.word(index) & sight.wanted.word(index);
            let is_special =
                scene.guarded.word(index) | scene.linked.word(index) | sight.exact.word(index);
            let plain = steady & sight.near.word(index) & !is_special;
            slots.room_for(64);
            for bit in bits_of(word) {
                slots.push(
                    (index * 64 + bit) as u32 | if plain >> bit & 1 == 1 { PLAIN } else { 0 },
                );
            }
        }
        written.clear();
        waiting.clear();
        let mut rest = &slots[..];
        while let Some(&first) = rest.first() {
            let (slot, carried) =
                ((first & !PLAIN) as usize, self.carry_on(rest, namer, room, out));
            if carried == 0 {
                written.insert(slot);
                if !self.write(slot, namer, room, out) {
                    waiting.insert(slot);
                }
            }
            rest = &rest[carried.max(1)..];
        }
        for &(index, word) in words.iter().filter(|_| !self.is_trial) {
            let carried = word & !written.word(index);
            self.count += carried.count_ones() as usize;
            self.holdings.carried.add_word(index, carried);
            let unacknowledged = if self.flight.is_some() { carried } else { 0 };
            let settled = word & !waiting.word(index) & !unacknowledged;
            self.holdings.unsettled.remove_word(index, settled);
        }
    }

    /// Writes the first slots, while they are alike and their records usual. Gives how many.
    #[inline(always)]
    fn carry_on(
        &mut self,
        slots: &[u32],
        namer: &mut Namer,
        room: &mut Picked,
        out: &mut Output,
    ) -> usize {
        let Self { scene, sight, shapes, base, frame, holdings, .. } = self;
        let (slot, records) = ((slots[0] & !PLAIN) as usize, namer.upcoming());
        let Some(first) = records.first().filter(|it| it.slot as usize == slot) else { return 0 };
        let layout = scene.heads[slot].layout;
        let length = shapes.whole_length(layout, first.shape).filter(|_| slots[0] & PLAIN != 0);
        let count = if let Some(length) = length {
            let listed = &shapes.all[first.shape as usize].listed[..];
            let (heads, shape) = (&scene.heads[..], first.shape);
            let alike = slots.iter().zip(records).map_while(|(&slot, record)| {
                let head = heads[record.slot as usize];
                let is_alike = (slot == record.slot | PLAIN)
                    & (head.generation == record.generation)
                    & (head.layout == layout)
                    & (record.shape == shape);
                is_alike.then_some((record, head))
            });
            let of_length =
                |length| alike.map(move |(record, head)| (record, scene.words(head, length)));
            // With its length known, a short one needs no loops.
            match length {
                2 => put_usual(of_length(2), base, &listed[..2], frame, out),
                3 => put_usual(of_length(3), base, &listed[..3], frame, out),
                4 => put_usual(of_length(4), base, &listed[..4], frame, out),
                _ => put_usual(of_length(length), base, listed, frame, out),
            }
        } else if holdings.steady.has(slot) && sight.wanted.has(slot) {
            let state = shapes.pick(scene, sight, slot, room);
            let is_alike = (state.generation, state.shape) == (first.generation, first.shape);
            let listed = &shapes.all[first.shape as usize].listed;
            put_usual(
                is_alike.then_some((first, state.words)).into_iter(),
                base,
                listed,
                frame,
                out,
            )
        } else {
            0
        };
        namer.pass(count);
        count
    }
}

/// Each with its name, which is one set bit, while the words differ from the records' as usual.
#[inline(always)]
fn put_usual<'a>(
    states: impl Iterator<Item = (&'a Record, &'a [u32])>,
    base: &Frame,
    listed: &[u32],
    frame: &mut Frame,
    out: &mut Output,
) -> usize {
    let (length, before) = (listed.len(), frame.records.len());
    let (gap, order, old_cells) = (frame.tick.wrapping_sub(base.tick), out.order, &base.cells[..]);
    // As locals, these stay in registers.
    let mut writer = std::mem::take(&mut out.bits);
    let (mut records, mut new_cells) =
        (std::mem::take(&mut frame.records), std::mem::take(&mut frame.cells));
    let mut spent = [0; 4];
    for (record, words) in states {
        let (cells, words) = (&old_cells[record.start as usize..][..length], &words[..length]);
        let (mut any, mut unusual) = (0, 0);
        for at in 0..length {
            any |= cells[at][0] ^ words[at];
            unusual |= if cells[at][1] == 0 { cells[at][0] ^ words[at] } else { 0 };
        }
        if any == 0 || unusual != 0 {
            break;
        }
        let (guesser, is_sampled) =
            (Guesser { gap, span: record.span }, out.samples(record.slot as usize));
        records.add(Record { span: gap, start: new_cells.len() as u32, ..*record });
        let advanced = (0..length).map(|at| [words[at], words[at].wrapping_sub(cells[at][0])]);
        new_cells.room_for(length).extend(advanced);
        let error = |at: usize| zigzag(words[at].wrapping_sub(guesser.guess(cells[at])));
        if is_sampled {
            (0..length).filter(|&at| cells[at][1] != 0).for_each(|at| out.sizes.note(error(at)));
        }
        writer.reserve(1 + length);
        let (mut bits, mut filled) = (1, 1);
        for at in 0..length {
            let (code, count) = if cells[at][1] == 0 { (0, 0) } else { code_of(error(at), order) };
            if filled + count > MAX_PUT {
                writer.put(std::mem::take(&mut bits), std::mem::take(&mut filled));
            }
            (bits, filled) = (bits << count | code, filled + count);
            *spent.get_mut(at).unwrap_or_else(|| &mut out.spent[listed[at] as usize]) +=
                u64::from(count);
        }
        writer.put(bits, filled);
    }
    listed.iter().zip(spent).for_each(|(&listed, count)| out.spent[listed as usize] += count);
    (out.bits, frame.records, frame.cells) = (writer, records, new_cells);
    frame.records.len() - before
}
