//! Gives vectors their registers, in one pass over the listing.
//!
//! When none is free, the vector that is needed last gives up its own. A vector that ever does so is
//! *spilled*: it is stored after each write, so its home is current on every path. Nothing else
//! makes a vector change registers, so where paths meet, loads alone bring one into line with the other.

use hashbrown::HashMap;
use iced_x86::Code::{self, *};
use iced_x86::Register;

use super::lifetimes::Lifetimes;
use super::listing::{Arg, Item, Listing, Operand, Size, VECTOR_BYTES, Vector};
use super::stack::{SAVED_VECTORS, VECTOR_REGISTERS};

/// Left free by what a loop inherits, for the rest of it to pass through.
const SPARE_REGISTERS: usize = 2;

pub enum Line {
    Instruction(Code, Vec<Operand>),
    /// A store to the vector's home, if it turns out to have one.
    Written(Vector, Register),
    Jump(Code, usize),
    Label(usize),
    Align,
}

pub struct Allocation {
    pub lines: Vec<Line>,
    /// Reached only by jumps.
    pub detours: Vec<Line>,
    pub slots: HashMap<Vector, usize>,
    pub slot_count: usize,
}

/// What each register holds.
type Held = [Option<Vector>; VECTOR_REGISTERS];

struct Skip {
    start: usize,
    held: Held,
    /// Places in `lines` and `written`.
    jump: usize,
    first_written: usize,
}

struct Loop {
    start: usize,
    at_start: Held,
    at_exit: Held,
}

/// The label of an item is its position, and a skip's detour has that of its start.
struct Allocator<'a> {
    listing: &'a Listing,
    lifetimes: Lifetimes,
    position: usize,
    held: Held,
    spilled: Vec<Vector>,
    written: Vec<Vector>,
    skips: Vec<Skip>,
    loops: Vec<Loop>,
    lines: Vec<Line>,
    detours: Vec<Line>,
}

pub fn allocate(listing: &Listing) -> Allocation {
    let mut allocator = Allocator {
        listing,
        lifetimes: Lifetimes::of(listing),
        position: 0,
        held: Held::default(),
        spilled: Vec::new(),
        written: Vec::new(),
        skips: Vec::new(),
        loops: Vec::new(),
        lines: Vec::new(),
        detours: Vec::new(),
    };
    for (position, item) in listing.items.iter().enumerate() {
        allocator.position = position;
        allocator.place(item);
        allocator.release_dead();
    }
    let Allocator { lifetimes, mut spilled, lines, detours, .. } = allocator;
    spilled.retain(|&vector| lifetimes.get(vector).born.is_some());
    spilled.sort_unstable();
    spilled.dedup();
    let (slots, slot_count) = lifetimes.share_slots(spilled);
    Allocation { lines, detours, slots, slot_count }
}

fn register(number: usize, size: Size) -> Register {
    number as u32
        + match size {
            Size::Whole => Register::YMM0,
            Size::LowHalf => Register::XMM0,
        }
}

fn whole(number: usize) -> Operand {
    Operand::Register(register(number, Size::Whole))
}

fn load(number: usize, from: Operand) -> Line {
    Line::Instruction(VEX_Vmovups_ymm_ymmm256, vec![whole(number), from])
}

pub fn store(to: Operand, from: Operand) -> Line {
    Line::Instruction(VEX_Vmovups_ymmm256_ymm, vec![to, from])
}

fn saved(number: usize) -> Operand {
    Operand::Memory(SAVED_VECTORS.plus(number * VECTOR_BYTES))
}

/// Writes zeros to a vector, in this register.
fn zero(number: usize, vector: Vector) -> [Line; 2] {
    let clear = Line::Instruction(VEX_Vxorps_ymm_ymm_ymmm256, vec![whole(number); 3]);
    [clear, Line::Written(vector, register(number, Size::Whole))]
}

/// The registers whose contents must change, each with what it is to hold.
fn differences(from: Held, to: Held) -> impl Iterator<Item = (usize, Vector)> {
    (0..VECTOR_REGISTERS)
        .filter(move |&number| from[number] != to[number])
        .filter_map(move |number| Some((number, to[number]?)))
}

impl Allocator<'_> {
    fn place(&mut self, item: &Item) {
        let position = self.position;
        match *item {
            Item::Instruction(code, ref args) => self.instruction(code, args),
            Item::SkipIf(code) => {
                let (jump, first_written) = (self.lines.len(), self.written.len());
                self.skips.push(Skip { start: position, held: self.held, jump, first_written });
                self.lines.push(Line::Jump(code, position));
            }
            Item::Join => self.join(),
            Item::Loop => self.enter_loop(),
            Item::LeaveIf(code) => {
                let open = self.loops.last_mut().expect("only a loop is left");
                open.at_exit = self.held;
                self.lines.push(Line::Jump(code, self.lifetimes.loop_at(open.start).end));
            }
            Item::Repeat => {
                let Loop { start, at_start, at_exit } = self.loops.pop().expect("loops nest");
                for (number, vector) in differences(self.held, at_start) {
                    self.lines.push(load(number, Operand::Home(vector)));
                }
                self.lines.extend([Line::Jump(Jmp_rel32_64, start), Line::Label(position)]);
                self.held = at_exit;
            }
            Item::Call => {
                let busy = || (0..VECTOR_REGISTERS).filter(|&number| self.held[number].is_some());
                self.lines.extend(busy().map(|number| store(saved(number), whole(number))));
                self.lines.push(Line::Instruction(VEX_Vzeroupper, Vec::new()));
                self.lines
                    .push(Line::Instruction(Call_rm64, vec![Operand::Register(Register::RAX)]));
                self.lines.extend(busy().map(|number| load(number, saved(number))));
            }
        }
    }

    fn instruction(&mut self, code: Code, args: &[Arg]) {
        let in_registers: Vec<Vector> = args
            .iter()
            .filter_map(|arg| if let Arg::Read(vector, _) = *arg { Some(vector) } else { None })
            .collect();
        for &vector in &in_registers {
            self.fetch(vector, &in_registers);
        }
        let read = args.iter().filter_map(|arg| match *arg {
            Arg::Read(vector, size) | Arg::ReadAnywhere(vector, size) => {
                let found = self.find(vector).map(|number| register(number, size));
                Some(found.map_or(Operand::Home(vector), Operand::Register))
            }
            Arg::Fixed(operand) => Some(operand),
            Arg::Write(..) => None,
        });
        let mut operands: Vec<Operand> = read.collect();
        let Some(&Arg::Write(vector, size)) = args.first() else {
            return self.lines.push(Line::Instruction(code, operands));
        };
        // An instruction reads before it writes, so it may write to any register of its own.
        self.release_dead();
        let number = self.find(vector).unwrap_or_else(|| self.take(vector, &[]));
        operands.insert(0, Operand::Register(register(number, size)));
        self.lines.push(Line::Instruction(code, operands));
        self.lines.push(Line::Written(vector, register(number, Size::Whole)));
        self.written.push(vector);
    }

    fn find(&self, vector: Vector) -> Option<usize> {
        self.held.iter().position(|&held| held == Some(vector))
    }

    fn fetch(&mut self, vector: Vector, locked: &[Vector]) {
        if self.find(vector).is_none() {
            let number = self.take(vector, locked);
            self.lines.push(load(number, Operand::Home(vector)));
        }
    }

    fn take(&mut self, vector: Vector, locked: &[Vector]) -> usize {
        let free = self.held.iter().position(Option::is_none);
        let number = free.unwrap_or_else(|| {
            let candidates = self.held.iter().flatten().enumerate();
            let unlocked = candidates.filter(|(_, held)| !locked.contains(held));
            unlocked.max_by_key(|&(_, &held)| self.dispensability(held)).expect("few are locked").0
        });
        self.spilled.extend(self.held[number].replace(vector));
        number
    }

    /// What is older than the loop goes first, since it costs no store within the loop, unless the
    /// next round would have to load it back.
    fn dispensability(&self, vector: Vector) -> (bool, usize) {
        let life = self.lifetimes.get(vector);
        let is_passing = self.loops.last().map_or(life.born.is_none(), |open| {
            life.is_older_than(open.start) && !open.at_start.contains(&Some(vector))
        });
        (is_passing, life.next_read(self.position).unwrap_or(usize::MAX))
    }

    fn release_dead(&mut self) {
        for held in &mut self.held {
            held.take_if(|&mut vector| self.lifetimes.get(vector).dies <= self.position);
        }
    }

    /// The path that was not skipped decides what the registers hold, and the other makes a detour.
    fn join(&mut self) {
        let Skip { start, held, jump, first_written } = self.skips.pop().expect("skips nest");
        let is_output = |vector: Vector| {
            let life = self.lifetimes.get(vector);
            !life.is_older_than(start) && life.dies > self.position
        };
        let mut detour = Vec::new();
        for &vector in &self.written[first_written..] {
            if is_output(vector) && self.find(vector).is_none() {
                detour.extend(zero(0, vector));
            }
        }
        if !detour.is_empty() {
            detour.insert(0, store(saved(0), whole(0)));
            detour.push(load(0, saved(0)));
        }
        for (number, vector) in differences(held, self.held) {
            if is_output(vector) {
                detour.extend(zero(number, vector));
            } else {
                detour.push(load(number, Operand::Home(vector)));
            }
        }
        if let (true, Line::Jump(_, label)) = (detour.is_empty(), &mut self.lines[jump]) {
            *label = self.position;
        } else {
            self.detours.push(Line::Label(start));
            self.detours.append(&mut detour);
            self.detours.push(Line::Jump(Jmp_rel32_64, self.position));
        }
        self.lines.push(Line::Label(self.position));
    }

    /// Keeps in registers what the loop carries, and as much else as leaves room for its own vectors.
    fn enter_loop(&mut self) {
        let (start, body) = (self.position, self.lifetimes.loop_at(self.position));
        let mut kept = self.lifetimes.inherited(self.listing, body.clone());
        let carried = kept.iter().filter(|&&it| self.lifetimes.get(it).carried_by == Some(start));
        let room = (VECTOR_REGISTERS - SPARE_REGISTERS)
            .saturating_sub(self.lifetimes.pressure(self.listing, body))
            .max(carried.count().min(VECTOR_REGISTERS / 2));
        let idle: Vec<_> =
            self.held.into_iter().flatten().filter(|it| !kept.contains(it)).collect();
        kept.extend(idle);
        kept.truncate(room);
        for held in &mut self.held {
            self.spilled.extend(held.take_if(|vector| !kept.contains(vector)));
        }
        for &vector in &kept {
            self.fetch(vector, &kept);
        }
        self.lines.extend([Line::Align, Line::Label(start)]);
        self.loops.push(Loop { start, at_start: self.held, at_exit: self.held });
    }
}
