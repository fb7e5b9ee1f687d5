//! What one client holds, as far as the server knows.

use smallvec::SmallVec;

use super::frame::Frame;
use super::shapes::{Shape, State};
use crate::growth::{Grow, demand};
use crate::replication::slot_set::SlotSet;
use crate::replication::wire::Kind;

const PAGE: usize = 256;

/// A slot's contents in one packet.
#[derive(Clone, Default)]
pub struct Version {
    /// 0 for none.
    pub generation: u32,
    pub shape: u32,
    /// The tick's lowest bits.
    pub tick: u32,
    /// How many ticks after its baseline it came.
    pub span: u32,
    /// Counts the changes across which nothing may be blended.
    pub jumps: u32,
    /// For each word, its value and by how much that differs from the baseline's.
    pub cells: SmallVec<[[u32; 2]; 4]>,
}

#[derive(Default)]
pub struct Held {
    /// The newest that the client is known to have.
    pub base: Version,
    /// That of the last entity that was sent.
    pub generation: u32,
    pub jumps: u32,
    /// The last tick at which `base` was true, once it no longer is.
    pub true_until: Option<u32>,
    /// There once that entity is no longer wanted: `Left` or `Despawned`.
    pub fate: Option<Kind>,
}

#[derive(Default)]
pub struct Holdings {
    pub all: Vec<Held>,
    vacant: Vec<u32>,
    /// By slot, a place in `all` plus one.
    pages: Vec<Option<Box<[u32; PAGE]>>>,
    /// The slots that the client may not have as they are.
    pub unsettled: SlotSet,
    /// Those whose versions in base packets are their baselines, and have their jumps.
    pub steady: SlotSet,
    /// Those that have gone from frame to frame since they were landed.
    pub carried: SlotSet,
    /// Those that have been hidden since the last capture.
    pub overlooked: SlotSet,
}

impl Version {
    #[inline(always)]
    pub fn holds(&self, state: State, jumps: u32) -> bool {
        (self.generation, self.shape, self.jumps) == (state.generation, state.shape, jumps)
            && self.cells.iter().zip(state.words).all(|(cell, &word)| cell[0] == word)
    }

    /// Becomes a state that was sent without a baseline.
    pub fn restart(&mut self, state: State, jumps: u32, tick: u32) {
        (self.generation, self.shape, self.jumps) = (state.generation, state.shape, jumps);
        (self.tick, self.span) = (tick, 0);
        self.cells.clear();
        if state.words.len() > self.cells.capacity() {
            demand(2 * size_of_val(state.words));
        }
        self.cells.extend(state.words.iter().map(|&word| [word, 0]));
    }

    /// Becomes a state of the same shape that was sent with this as its baseline.
    #[inline(always)]
    pub fn advance(&mut self, state: State, shape: &Shape, jumps: u32, tick: u32) {
        (self.span, self.tick, self.jumps) = (tick.wrapping_sub(self.tick), tick, jumps);
        let cells = &mut self.cells[..];
        cells
            .iter_mut()
            .zip(state.words)
            .for_each(|(cell, &word)| *cell = [word, word.wrapping_sub(cell[0])]);
        shape.digests.iter().for_each(|&at| cells[at][1] = 0);
    }

    /// Likewise for another shape. `numbers` gives how many words of a form are no digests.
    pub fn reshape(
        &mut self,
        state: State,
        shapes: &[Shape],
        numbers: impl Fn(u32) -> usize,
        jumps: u32,
        tick: u32,
    ) {
        let old = std::mem::take(self);
        self.restart(state, jumps, tick);
        self.span = tick.wrapping_sub(old.tick);
        for &(form, start) in &shapes[state.shape as usize].forms {
            let Some(from) = shapes[old.shape as usize].start_of(form) else { continue };
            for (cell, was) in
                self.cells[start..][..numbers(form)].iter_mut().zip(&old.cells[from..])
            {
                cell[1] = cell[0].wrapping_sub(was[0]);
            }
        }
    }
}

impl Shape {
    pub fn start_of(&self, form: u32) -> Option<usize> {
        self.forms.binary_search_by_key(&form, |it| it.0).ok().map(|at| self.forms[at].1)
    }
}

impl Holdings {
    /// A slot's place in `all`.
    #[inline(always)]
    pub fn find(&self, slot: usize) -> Option<usize> {
        let page = self.pages.get(slot / PAGE)?.as_ref()?;
        (page[slot % PAGE] as usize).checked_sub(1)
    }

    /// On a reliable connection.
    pub fn land(&mut self, frame: &Frame, place: usize) {
        let slot = frame.records[place].slot as usize;
        if let Some(at) = self.find(slot).filter(|_| self.carried.has(slot)) {
            self.carried.remove(slot);
            frame.copy_to(place, &mut self.all[at].base);
        }
    }

    /// Nothing is to be blended across the slot's next change.
    pub fn note_jump(&mut self, slot: usize) {
        self.get_mut(slot).into_iter().for_each(|held| held.jumps = held.jumps.wrapping_add(1));
        self.steady.remove(slot);
        self.unsettled.insert(slot);
    }

    pub fn get_mut(&mut self, slot: usize) -> Option<&mut Held> {
        self.find(slot).map(|at| &mut self.all[at])
    }

    pub fn insert(&mut self, slot: usize) -> usize {
        let at = self.vacant.pop().unwrap_or_else(|| {
            self.all.add(Held::default());
            self.all.len() as u32 - 1
        });
        self.pages.resize_to(self.pages.len().max(slot / PAGE + 1), None);
        let page = self.pages[slot / PAGE].get_or_insert_with(|| {
            demand(size_of::<[u32; PAGE]>());
            Box::new([0; _])
        });
        page[slot % PAGE] = at + 1;
        at as usize
    }

    pub fn remove(&mut self, slot: usize) {
        let Some(at) = self.find(slot) else { return };
        self.all[at] = Held::default();
        self.vacant.add(at as u32);
        self.pages[slot / PAGE].iter_mut().for_each(|page| page[slot % PAGE] = 0);
    }

    pub fn len(&self) -> usize {
        self.all.len() - self.vacant.len()
    }
}
