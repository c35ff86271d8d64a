//! Variadic functions. MIR has no place for the state from which llc lowers `G_VASTART`, so `va_start` and `va_arg`
//! become the loads and stores that they stand for.

use rllc_mir::facts::generic::*;
use rllc_mir::llvm_ir::{IrInstruction, Leaf};
use rllc_mir::{FrameIndex, InstrFlags, LowLevelType, MemFlags, MemOperand, MemPointer, PhysReg, VReg};
use rllc_targets::lowering::{Assignment, VaList};

use super::{Done, Regs, Translator, invalid, not_covered, one};

const WORD: LowLevelType = LowLevelType::scalar(64);
const OFFSET: LowLevelType = LowLevelType::scalar(32);
const VECTOR: LowLevelType = WORD.vector(2, false);

/// A field of a new `va_list`.
#[derive(Clone, Copy)]
enum Field {
    Address(VReg),
    Offset(i128),
}

/// What `va_start` stores, at each offset.
#[derive(Clone)]
pub(super) struct SavedArguments(Vec<(u64, Field)>);

impl<'m> Translator<'m> {
    /// Stores registers in a row, from an offset in an object.
    fn save_registers(
        &mut self,
        (pointer, access): (VReg, MemOperand),
        start: u64,
        registers: &[PhysReg],
        ty: LowLevelType,
    ) {
        let values: Vec<VReg> = registers.iter().map(|&reg| self.builder.live_in(reg, ty)).collect();
        self.store_leaves((0..).map(|index| start + index * ty.bits() / 8).zip(values), pointer, access);
    }

    /// The first of the arguments on the stack that no parameter names.
    fn unnamed_on_stack(&mut self, assignment: &Assignment, slot: u64) -> FrameIndex {
        self.builder.function.new_fixed_object(
            assignment.stack_bytes.next_multiple_of(slot) as i64,
            slot,
            false,
        )
    }

    /// Saves the argument registers that no parameter has taken.
    pub(super) fn save_arguments(&mut self, assignment: &Assignment) -> Done<SavedArguments> {
        let [used_integers, used_vectors] = assignment.registers_used;
        let rest = |registers: &'static [PhysReg], used| registers.get(used..).unwrap_or_default();
        Ok(SavedArguments(match self.lowering.va_list(&self.builder.function)? {
            VaList::Pointer { slot, integers, stack_start } => {
                let (saved, word) = (rest(integers, used_integers), LowLevelType::scalar(8 * slot as u32));
                let bytes = slot * saved.len() as u64;
                let first = match bytes {
                    0 => self.unnamed_on_stack(assignment, slot),
                    _ => self.builder.function.new_fixed_object(stack_start - bytes as i64, bytes, false),
                };
                let area = self.object_access(first);
                self.save_registers(area, 0, saved, word);
                vec![(0, Field::Address(area.0))]
            }
            VaList::Aapcs { integers, vectors } => {
                let stack = self.unnamed_on_stack(assignment, 8);
                let mut fields = vec![(0, Field::Address(self.builder.frame_index(stack)))];
                for (saved, ty, top, offset) in [
                    (rest(integers, used_integers), WORD, 8, 24),
                    (rest(vectors, used_vectors), VECTOR, 16, 28),
                ] {
                    let bytes = saved.len() as u64 * ty.bits() / 8;
                    // With no register left, nothing reads the end of the area.
                    if bytes > 0 {
                        let area = self.temporary(bytes, ty.bits() / 8);
                        self.save_registers(area, 0, saved, ty);
                        fields.push((top, Field::Address(self.builder.offset(area.0, bytes))));
                    }
                    fields.push((offset, Field::Offset(-i128::from(bytes))));
                }
                fields
            }
            VaList::SystemV { integers, vectors } => {
                let (stack, vectors_start) =
                    (self.unnamed_on_stack(assignment, 8), 8 * integers.len() as u64);
                let area = self.temporary(vectors_start + 16 * vectors.len() as u64, 16);
                let (next_integer, next_vector) =
                    (8 * used_integers as u64, vectors_start + 16 * used_vectors as u64);
                self.save_registers(area, next_integer, rest(integers, used_integers), WORD);
                self.save_registers(area, next_vector, rest(vectors, used_vectors), VECTOR);
                let offsets =
                    [(0, Field::Offset(next_integer.into())), (4, Field::Offset(next_vector.into()))];
                [
                    offsets,
                    [(8, Field::Address(self.builder.frame_index(stack))), (16, Field::Address(area.0))],
                ]
                .concat()
            }
        }))
    }

    fn list_access(&mut self, instruction: &IrInstruction<'m>, position: usize) -> MemOperand {
        let alignment = self.builder.pointer_type(0).bits() / 8;
        self.access(instruction, instruction.operands[position], alignment)
    }

    pub(super) fn va_start(&mut self, instruction: &IrInstruction<'m>) -> Done {
        let Some(SavedArguments(fields)) = self.entry.saved_arguments.clone() else {
            return invalid("only a variadic function can start a `va_list`");
        };
        let ([list], mut values) = (self.singles(instruction)?, Vec::new());
        for (offset, field) in fields {
            values.push(match field {
                Field::Address(address) => (offset, address),
                Field::Offset(number) => (offset, self.builder.constant(OFFSET, number)),
            });
        }
        let access = self.list_access(instruction, 0);
        self.store_leaves(values.into_iter(), list, access);
        Ok(())
    }

    pub(super) fn va_copy(&mut self, instruction: &IrInstruction<'m>) -> Done {
        let bytes = match self.lowering.va_list(&self.builder.function)? {
            VaList::Pointer { slot, .. } => slot,
            VaList::Aapcs { .. } => 32,
            VaList::SystemV { .. } => 24,
        };
        let lists: [VReg; 2] = self.singles(instruction)?;
        let places = [0, 1].map(|position| {
            let access = self.list_access(instruction, position);
            (lists[position], access.pointer, access.align())
        });
        self.builder.copy_memory(places, bytes);
        Ok(())
    }

    pub(super) fn va_arg(&mut self, instruction: &IrInstruction<'m>) -> Done<Regs> {
        let ([list], leaf) = (self.singles(instruction)?, self.leaf(instruction.ty)?);
        let (layout, access) =
            (self.lowering.va_list(&self.builder.function)?, self.list_access(instruction, 0));
        let (size, alignment) = self
            .module
            .type_layout(instruction.ty)
            .map_or((1, 1), |layout| (layout.size, layout.abi_alignment));
        let in_vector = leaf.holds_floats() || leaf.is_vector();
        let pointer_type = self.builder.pointer_type(0);
        let field = |translator: &mut Self, offset: u64, ty| {
            translator.load_leaves(&[Leaf { ty, offset }], list, access)[0]
        };
        // The field with the stack's pointer, and for a class of registers: the fields with its base and its offset, and
        // the offset at which it is used up.
        let (slot, stack_field, registers) = match layout {
            VaList::Pointer { slot, .. } if size <= 2 * slot => (slot, 0, None),
            _ if size > if in_vector { 16 } else { 8 } || leaf.bits() == 80 => {
                return not_covered(format!("`va_arg` of `{}`", instruction.ty));
            }
            VaList::Pointer { slot, .. } => (slot, 0, None),
            VaList::Aapcs { .. } => (8, 0, Some(if in_vector { (16, 28, 0) } else { (8, 24, 0) })),
            VaList::SystemV { integers, vectors } => {
                let integers_end = 8 * integers.len() as i128;
                (
                    8,
                    8,
                    Some(if in_vector {
                        (16, 4, integers_end + 16 * vectors.len() as i128)
                    } else {
                        (16, 0, integers_end)
                    }),
                )
            }
        };
        let stack = field(self, stack_field, pointer_type);
        let mut address = stack;
        if alignment > slot {
            let (past, mask) = (
                self.builder.offset(stack, alignment - 1),
                self.builder.constant(pointer_type.without_pointers(), -i128::from(alignment)),
            );
            address = self.builder.binary(G_PTRMASK, past, mask);
        }
        let mut next_stack = self.builder.offset(address, size.next_multiple_of(slot));
        if let Some((base_field, offset_field, end)) = registers {
            let (base, offset) = (field(self, base_field, pointer_type), field(self, offset_field, OFFSET));
            let builder = &mut self.builder;
            let (end, step) =
                (builder.constant(OFFSET, end), builder.constant(OFFSET, if in_vector { 16 } else { 8 }));
            let is_saved = builder.compare(G_ICMP, "slt", [offset, end], InstrFlags::empty());
            let (wide, advanced) = (builder.resize(offset, 64, G_SEXT), builder.binary(G_ADD, offset, step));
            let saved = builder.binary(G_PTR_ADD, base, wide);
            let mut choose = |a, b| builder.op(G_SELECT, builder.ty(a), &[is_saved, a, b]);
            let next_offset = choose(advanced, offset);
            (address, next_stack) = (choose(saved, address), choose(stack, next_stack));
            self.store_leaves([(offset_field, next_offset)].into_iter(), list, access);
        }
        self.store_leaves([(stack_field, next_stack)].into_iter(), list, access);
        let access =
            MemOperand::new(MemFlags::empty(), leaf.in_register(), MemPointer::Unknown, alignment.min(slot));
        one(self.builder.load(address, access))
    }
}
