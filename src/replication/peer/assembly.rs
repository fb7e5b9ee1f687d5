//! Decides what a slot's record is, writes it, and notes what the client then holds.

use super::flight::{Flight, InFlight};
use super::frame::Frame;
use super::holdings::{Holdings, Version};
use super::names::Namer;
use super::records::Output;
use super::shapes::{BLOCK, Picked, Shapes, State};
use super::sight::Sight;
use crate::growth::Grow;
use crate::replication::bits::zigzag;
use crate::replication::scene::Scene;
use crate::replication::wire::Kind;

/// More than a record has, beside its forms and their words.
const HEAD_NUMBERS: usize = 8;

pub struct Assembly<'a> {
    pub scene: &'a Scene,
    pub sight: &'a Sight,
    pub shapes: &'a mut Shapes,
    pub holdings: &'a mut Holdings,
    /// There for an unreliable connection.
    pub flight: Option<&'a mut Flight>,
    pub sequence: u64,
    /// Whether records say since when their baselines have been untrue.
    pub is_lagging: bool,
    /// The tick of the peer's last packet.
    pub last_tick: u32,
    pub base: &'a Frame,
    pub frame: &'a mut Frame,
    /// Whether records are only written to be measured.
    pub is_trial: bool,
    pub count: usize,
}

impl Assembly<'_> {
    /// Brings what is known of a slot up to date, and gives its place.
    fn land(&mut self, slot: usize) -> Option<usize> {
        let at = self.holdings.find(slot)?;
        let is_behind = match &mut self.flight {
            Some(flight) => {
                flight.catch_up(self.holdings, slot, at);
                flight.beside[at].acknowledged < flight.base
            }
            None => self.holdings.carried.has(slot),
        };
        match (is_behind.then(|| self.base.find(slot)).flatten(), &mut self.flight) {
            (Some(place), Some(flight)) => flight.land(self.holdings, self.base, place),
            (Some(place), None) => self.holdings.land(self.base, place),
            (None, _) => {}
        }
        Some(at)
    }

    /// Whether a wanted slot differs from what was sent last, or that has not been acknowledged.
    #[inline(always)]
    fn differs(&self, at: Option<usize>, state: State) -> bool {
        let Some(at) = at else { return true };
        let held = &self.holdings.all[at];
        match &self.flight {
            None => !held.base.holds(state, held.jumps),
            Some(flight) => {
                !(flight.beside[at].is_settled() && flight.beside[at].sent.holds(state, held.jumps))
            }
        }
    }

    /// For a budget: whether a slot needs a record, and whether that would only repeat one that may yet arrive.
    pub fn examine(&mut self, slot: usize, room: &mut Picked) -> (bool, bool) {
        let at = self.land(slot);
        let flight = at.zip(self.flight.as_ref()).map(|(at, it)| (&it.beside[at], it.base));
        let awaited = flight.filter(|(it, base)| Some(it.last) > *base).map(|it| &it.0.sent);
        if !self.sight.wanted.has(slot) {
            return (at.is_some(), awaited.is_some_and(|it| it.generation == 0));
        }
        let state = self.shapes.state_of(self.scene, self.sight, slot, room);
        let is_repeat = at
            .zip(awaited)
            .is_some_and(|(at, sent)| sent.holds(state, self.holdings.all[at].jumps));
        let differs = self.differs(at, state);
        if let Some(at) = at {
            let until = &mut self.holdings.all[at].true_until;
            *until = until.or(Some(self.last_tick)).filter(|_| differs);
        }
        (differs, is_repeat)
    }

    /// Writes a slot's record, if it needs one.
    /// Returns whether the slot is settled afterwards.
    #[inline(never)]
    pub fn write(
        &mut self,
        slot: usize,
        namer: &mut Namer,
        room: &mut Picked,
        out: &mut Output,
    ) -> bool {
        let at = self.land(slot);
        if !self.sight.wanted.has(slot) {
            return at.is_none_or(|at| self.write_removal(slot, at, namer, out));
        }
        let state = self.shapes.state_of(self.scene, self.sight, slot, room);
        if !self.differs(at, state) {
            at.into_iter().for_each(|at| self.holdings.all[at].true_until = None);
            return true;
        }
        out.bits.reserve(HEAD_NUMBERS + 2 * state.words.len());
        self.write_state(slot, at, state, namer, out)
    }

    fn write_removal(
        &mut self,
        slot: usize,
        at: usize,
        namer: &mut Namer,
        out: &mut Output,
    ) -> bool {
        let kind = self.holdings.all[at].fate.unwrap_or(Kind::Left);
        out.bits.reserve(HEAD_NUMBERS);
        namer.name(slot, kind, true, out);
        if self.is_trial {
            return false;
        }
        self.count += 1;
        self.holdings.steady.remove(slot);
        let Some(flight) = &mut self.flight else {
            self.holdings.remove(slot);
            return true;
        };
        if flight.beside[at].sent.generation != 0 {
            flight.beside[at] =
                InFlight { since: self.sequence, epoch: self.sequence, ..InFlight::default() };
            self.holdings.all[at].base = Version::default();
        }
        flight.beside[at].last = self.sequence;
        self.frame.others.add((slot as u32, Version::default()));
        false
    }

    fn write_state(
        &mut self,
        slot: usize,
        at: Option<usize>,
        state: State,
        namer: &mut Namer,
        out: &mut Output,
    ) -> bool {
        let (scene, sequence, tick) = (self.scene, self.sequence, self.scene.tick as u32);
        let held =
            at.map(|at| &self.holdings.all[at]).filter(|it| it.generation == state.generation);
        let flight = at.zip(self.flight.as_deref()).map(|(at, it)| (&it.beside[at], it.base));
        let is_kept = |it: &InFlight| state.shape == BLOCK || it.has_base(sequence);
        let base = held.map(|it| &it.base).filter(|it| {
            it.generation == state.generation && flight.is_none_or(|it| is_kept(it.0))
        });
        let jumps = held.map_or(0, |it| it.jumps);
        let kind = match base {
            Some(base) if base.shape != state.shape => Kind::Reshaped,
            Some(_) if state.shape == BLOCK => Kind::Whole,
            Some(base) if base.jumps == jumps && base.goes_on_as(state.words) => Kind::Usual,
            Some(_) => Kind::Changed,
            None => Kind::Whole,
        };
        let acknowledged = flight.and_then(|it| it.0.acknowledged);
        let is_of_base = kind == Kind::Whole || flight.is_none_or(|it| it.1 == acknowledged);
        out.is_sampled = out.samples(slot);
        let is_named = namer.name(slot, kind, is_of_base, out);
        if let Some(tiles) = scene.tiles_at(slot) {
            let before = out.blobs.len();
            tiles.put(slot, base.map_or(0, |it| it.cells[0][0]), &mut out.blobs);
            out.spent[tiles.listed] += 8 * (out.blobs.len() - before) as u64;
        } else {
            if let Some(acknowledged) = acknowledged.filter(|_| kind != Kind::Whole && !is_named) {
                out.bits.number((sequence - acknowledged - 1) as u32, 1);
            }
            if self.is_lagging {
                let until = held
                    .and_then(|it| it.true_until)
                    .filter(|&it| base.is_none_or(|base| it != base.tick));
                out.bits.number(
                    until.map_or(0, |it| (tick.wrapping_sub(it) as i32).max(0) as u32 + 1),
                    0,
                );
            }
            if kind == Kind::Whole {
                out.bits.number(zigzag(state.generation.wrapping_sub(out.generation)), 0);
                // A budget must know a record's cost before it knows what precedes it.
                out.generation = if self.is_lagging { 1 } else { state.generation };
            }
            if matches!(kind, Kind::Whole | Kind::Reshaped) {
                out.bits.number(self.shapes.describe(state.shape), 0);
            }
            match base {
                Some(base) if kind == Kind::Usual => {
                    out.put_usual(state.words, base, &self.shapes.all[state.shape as usize], tick)
                }
                _ => {
                    out.bits.number(jumps.wrapping_sub(base.map_or(0, |it| it.jumps)), 0);
                    out.put_forms((scene, self.sight, slot), state, base, &self.shapes.all);
                }
            }
        }
        !self.is_trial && self.note_sent(slot, at, state, (kind, jumps))
    }

    fn note_sent(
        &mut self,
        slot: usize,
        found: Option<usize>,
        state: State,
        (kind, jumps): (Kind, u32),
    ) -> bool {
        let (scene, sequence, tick) = (self.scene, self.sequence, self.scene.tick as u32);
        let at = found.unwrap_or_else(|| self.holdings.insert(slot));
        let (held, shapes) = (&mut self.holdings.all[at], &self.shapes.all);
        let is_newcomer =
            std::mem::replace(&mut held.generation, state.generation) != state.generation;
        (held.jumps, held.fate) = (jumps, None);
        self.count += 1;
        let update = |version: &mut Version| match kind {
            Kind::Whole => version.restart(state, jumps, tick),
            Kind::Reshaped => {
                version.reshape(state, shapes, |it| scene.forms[it as usize].numbers(), jumps, tick)
            }
            _ => version.advance(state, &shapes[state.shape as usize], jumps, tick),
        };
        let Some(flight) = &mut self.flight else {
            update(&mut held.base);
            held.true_until = None;
            if state.shape != BLOCK {
                self.frame.add(slot, &held.base);
                self.holdings.steady.insert(slot);
            }
            return true;
        };
        flight.beside.resize_to(flight.beside.len().max(at + 1), InFlight::default());
        let own = &mut flight.beside[at];
        if is_newcomer || own.sent.generation == 0 {
            *own = InFlight { epoch: sequence, ..InFlight::default() };
            (held.base, held.true_until) = (Version::default(), None);
        } else if own.is_at_rest() {
            own.replaced = sequence;
        }
        let mut version = if kind == Kind::Whole { Version::default() } else { held.base.clone() };
        update(&mut version);
        if !own.sent.holds(state, jumps) {
            own.sent.restart(state, jumps, tick);
            own.since = sequence;
        }
        own.last = sequence;
        self.holdings.steady.set(slot, kind != Kind::Whole && held.base.jumps == jumps);
        if state.shape == BLOCK {
            self.frame.others.add((slot as u32, version));
        } else {
            self.frame.add(slot, &version);
        }
        false
    }
}
