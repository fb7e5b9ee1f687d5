//! Encodes the constants, and then the allocated lines between a prologue and an epilogue.

use hashbrown::HashMap;
use iced_x86::Code::{self, *};
use iced_x86::Register::{EAX, RBP, RIP, RSP};
use iced_x86::{Encoder, IcedError, Instruction, OpKind, Register};

use super::allocate::{Allocation, Line, store};
use super::listing::{Address, Listing, Operand, VECTOR_BYTES, Vector};
use super::stack::Stack;
use crate::kernel::emit::back_end::jit::Assembled;

/// Of constants and of loops.
const ALIGNMENT: usize = 32;
/// Under a page, so that no guard page is skipped.
const PROBE_STRIDE: usize = 2048;
/// The instructions that do nothing, by their length from 1.
const NOPS: [&[u8]; 8] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0],
    &[0x0f, 0x1f, 0x40, 0],
    &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
    &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
    &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];

struct Assembler {
    encoder: Encoder,
    bytes: Vec<u8>,
    homes: HashMap<Vector, Address>,
    labels: HashMap<usize, usize>,
    /// Where each jump ends, and its label.
    jumps: Vec<(usize, usize)>,
}

pub fn assemble(
    listing: &Listing,
    allocation: &Allocation,
    stack: &Stack,
) -> Result<Assembled, IcedError> {
    let spills = allocation.slots.iter().map(|(&vector, &slot)| (vector, stack.spill(slot)));
    let constants = listing.constants.iter().enumerate();
    let constants =
        constants.map(|(at, &(vector, _))| (vector, Address::new(RIP, at * VECTOR_BYTES)));
    let mut assembler = Assembler {
        encoder: Encoder::try_new(64)?,
        bytes: listing.constants.iter().flat_map(|&(_, bytes)| bytes).collect(),
        homes: spills.chain(constants).collect(),
        labels: HashMap::new(),
        jumps: Vec::new(),
    };
    let entry = assembler.bytes.len();
    let prologue = prologue(stack.pushed(), stack.spill(allocation.slot_count).offset);
    for lines in [&prologue, &allocation.lines, &epilogue(stack.pushed()), &allocation.detours] {
        lines.iter().try_for_each(|line| assembler.line(line))?;
    }
    let Assembler { mut bytes, labels, jumps, .. } = assembler;
    for (end, label) in jumps {
        let distance = (labels[&label] as i32 - end as i32).to_le_bytes();
        bytes[end - distance.len()..end].copy_from_slice(&distance);
    }
    Ok(Assembled { bytes, alignment: ALIGNMENT as u64, entry })
}

fn on_registers(code: Code, registers: &[Register]) -> Line {
    Line::Instruction(code, registers.iter().copied().map(Operand::Register).collect())
}

fn on_stack_pointer(code: Code, number: i64) -> Line {
    let number = Operand::Immediate(OpKind::Immediate32to64, number as u64);
    Line::Instruction(code, vec![Operand::Register(RSP), number])
}

fn prologue(pushed: &[Register], stack_bytes: usize) -> Vec<Line> {
    let mut lines = vec![on_registers(Push_r64, &[RBP]), on_registers(Mov_r64_rm64, &[RBP, RSP])];
    lines.extend(pushed.iter().map(|&register| on_registers(Push_r64, &[register])));
    lines.push(on_stack_pointer(And_rm64_imm32, -(VECTOR_BYTES as i64)));
    for made in (0..stack_bytes).step_by(PROBE_STRIDE) {
        lines.push(on_stack_pointer(Sub_rm64_imm32, (stack_bytes - made).min(PROBE_STRIDE) as i64));
        let top = Operand::Memory(Address::new(RSP, 0));
        lines.push(Line::Instruction(Mov_rm32_r32, vec![top, Operand::Register(EAX)]));
    }
    lines
}

fn epilogue(pushed: &[Register]) -> Vec<Line> {
    let last_pushed = Address::new(RBP, (pushed.len() * size_of::<u64>()).wrapping_neg());
    let mut lines = vec![
        on_registers(VEX_Vzeroupper, &[]),
        Line::Instruction(Lea_r64_m, vec![Operand::Register(RSP), Operand::Memory(last_pushed)]),
    ];
    lines.extend(pushed.iter().rev().chain(&[RBP]).map(|&it| on_registers(Pop_r64, &[it])));
    lines.push(on_registers(Retnq, &[]));
    lines
}

impl Assembler {
    fn line(&mut self, line: &Line) -> Result<(), IcedError> {
        match *line {
            Line::Instruction(code, ref operands) => self.encode(&self.build(code, operands)?)?,
            Line::Written(vector, register) if self.homes.contains_key(&vector) => {
                self.line(&store(Operand::Home(vector), Operand::Register(register)))?;
            }
            Line::Written(..) => {}
            Line::Jump(code, label) => {
                self.encode(&Instruction::with_branch(code, 0)?)?;
                self.jumps.push((self.bytes.len(), label));
            }
            Line::Label(label) => drop(self.labels.insert(label, self.bytes.len())),
            Line::Align => {
                while let gap @ 1.. = self.bytes.len().wrapping_neg() % ALIGNMENT {
                    self.bytes.extend_from_slice(NOPS[gap.min(NOPS.len()) - 1]);
                }
            }
        }
        Ok(())
    }

    fn build(&self, code: Code, operands: &[Operand]) -> Result<Instruction, IcedError> {
        let mut instruction = Instruction::default();
        instruction.set_code(code);
        assert_eq!(instruction.op_count() as usize, operands.len(), "operands of {code:?}");
        for (place, &operand) in (0..).zip(operands) {
            let Address { base, index, offset } = match operand {
                Operand::Register(register) => {
                    instruction.try_set_op_kind(place, OpKind::Register)?;
                    instruction.try_set_op_register(place, register)?;
                    continue;
                }
                Operand::Immediate(kind, number) => {
                    instruction.try_set_op_kind(place, kind)?;
                    instruction.try_set_immediate_u64(place, number)?;
                    continue;
                }
                Operand::Memory(address) => address,
                Operand::Home(vector) => self.homes[&vector],
            };
            let (index, scale) = index.unwrap_or((Register::None, 1));
            instruction.try_set_op_kind(place, OpKind::Memory)?;
            instruction.set_memory_base(base);
            instruction.set_memory_index(index);
            instruction.set_memory_index_scale(scale as u32);
            instruction.set_memory_displacement64(offset as u64);
            // A size of 1 asks for the shortest that holds it.
            instruction.set_memory_displ_size(if base == RIP { 8 } else { u32::from(offset != 0) });
        }
        Ok(instruction)
    }

    /// The bytes are encoded as if they started at address 0, and hold no absolute address of their own.
    fn encode(&mut self, instruction: &Instruction) -> Result<(), IcedError> {
        let at = self.bytes.len() as u64;
        self.encoder.set_buffer(std::mem::take(&mut self.bytes));
        let encoded = self.encoder.encode(instruction, at);
        self.bytes = self.encoder.take_buffer();
        encoded.map(drop)
    }
}
