//! Stack objects, loads, stores and atomics, with their memory operands.

use rllc_mir::facts::generic::*;
use rllc_mir::llvm_ir::{IrInstruction, IrOperand, Leaf};
use rllc_mir::text::spelling;
use rllc_mir::{
    AtomicOrdering, FrameIndex, IrBlockId, IrValueId, LowLevelType, MemFlags, MemOperand, MemPointer,
    NewInstr, Opcode, StackObjectKind, VReg,
};

use super::constants::integer;
use super::{Done, Purpose, Regs, Translator, invalid, not_covered, one};

fn atomic_opcode(operation: &str) -> Option<Opcode> {
    Some(match operation {
        "xchg" => G_ATOMICRMW_XCHG,
        "add" => G_ATOMICRMW_ADD,
        "sub" => G_ATOMICRMW_SUB,
        "and" => G_ATOMICRMW_AND,
        "nand" => G_ATOMICRMW_NAND,
        "or" => G_ATOMICRMW_OR,
        "xor" => G_ATOMICRMW_XOR,
        "max" => G_ATOMICRMW_MAX,
        "min" => G_ATOMICRMW_MIN,
        "umax" => G_ATOMICRMW_UMAX,
        "umin" => G_ATOMICRMW_UMIN,
        "fadd" => G_ATOMICRMW_FADD,
        "fsub" => G_ATOMICRMW_FSUB,
        "fmax" => G_ATOMICRMW_FMAX,
        "fmin" => G_ATOMICRMW_FMIN,
        "fmaximum" => G_ATOMICRMW_FMAXIMUM,
        "fminimum" => G_ATOMICRMW_FMINIMUM,
        "uinc_wrap" => G_ATOMICRMW_UINC_WRAP,
        "udec_wrap" => G_ATOMICRMW_UDEC_WRAP,
        "usub_cond" => G_ATOMICRMW_USUB_COND,
        "usub_sat" => G_ATOMICRMW_USUB_SAT,
        _ => return None,
    })
}

impl<'m> Translator<'m> {
    pub(super) fn alloca(&mut self, id: IrValueId, instruction: &IrInstruction<'m>) -> Done<Regs> {
        let Some(layout) = self.module.type_layout(instruction.ty).filter(|layout| !layout.scalable) else {
            return not_covered(format!("an `alloca` of `{}`, which has no fixed size", instruction.ty));
        };
        let stack_space = self.builder.function.target().pseudo_address_space(MemPointer::Stack);
        if instruction.address_space.unwrap_or(0) != stack_space {
            return invalid(format!("on this target, an `alloca` is in the address space {stack_space}"));
        }
        if let Some(word) = instruction.words.first() {
            return not_covered(format!("an `alloca` with `{word}`"));
        }
        let alignment = instruction.alignment.unwrap_or(layout.preferred_alignment);
        let count = instruction.operands.first().copied();
        let known =
            count.map_or(Some(1), integer).and_then(|count| layout.size.checked_mul(count.try_into().ok()?));
        let name = self.value_names[id].map(|name| self.builder.function.intern(name));
        let (object, pointer) = match (known.filter(|_| self.current == IrBlockId(0)), count) {
            (Some(size), _) => {
                let object =
                    self.builder.function.new_stack_object(StackObjectKind::Default, size.max(1), alignment);
                self.allocas[id] = Some(object);
                (object, self.builder.frame_index(object))
            }
            (None, count) => self.dynamic_alloca(count, layout.size, alignment, stack_space)?,
        };
        self.builder.function.frame.objects[object.0 as usize].name = name;
        one(pointer)
    }

    fn dynamic_alloca(
        &mut self,
        count: Option<IrOperand<'m>>,
        element_bytes: u64,
        alignment: u64,
        address_space: u32,
    ) -> Done<(FrameIndex, VReg)> {
        let count = self.single(count.unwrap_or(IrOperand { ty: "i32", value: "1" }))?;
        let builder = &mut self.builder;
        let (ty, stack_alignment) = (
            builder.pointer_type(address_space),
            builder.function.target().stack_alignment(&builder.function),
        );
        let mut bytes = builder.resize(count, ty.bits(), G_ZEXT);
        // The stack pointer stays aligned.
        let steps = [
            (G_MUL, element_bytes.into()),
            (G_ADD, i128::from(stack_alignment) - 1),
            (G_AND, -i128::from(stack_alignment)),
        ];
        for (opcode, number) in steps {
            let number = builder.constant(ty.without_pointers(), number);
            bytes = builder.binary(opcode, bytes, number);
        }
        let alignment = if alignment > stack_alignment { alignment } else { 1 };
        let object = builder.function.new_stack_object(StackObjectKind::VariableSized, 0, alignment);
        Ok((object, builder.define(ty, NewInstr::new(G_DYN_STACKALLOC).reg(bytes).operand(alignment as i64))))
    }

    /// The address of a stack object, and an access of it that still needs its type.
    pub(super) fn object_access(&mut self, object: FrameIndex) -> (VReg, MemOperand) {
        let alignment = self.builder.function.stack_object(object).map_or(1, |object| object.alignment);
        let access = MemOperand::untyped(MemPointer::FrameIndex(object), alignment);
        (self.builder.frame_index(object), access)
    }

    pub(super) fn temporary(&mut self, size: u64, alignment: u64) -> (VReg, MemOperand) {
        let object = self.builder.function.new_stack_object(StackObjectKind::Default, size.max(1), alignment);
        self.object_access(object)
    }

    /// What a memory operand says of an address.
    pub(super) fn pointer_info(&mut self, address: IrOperand<'m>) -> MemPointer {
        let function = &mut self.builder.function;
        if let Some(name) = self.ir.name_in_mir(address.value) {
            MemPointer::Local(function.intern(&name))
        } else if let Some(name) = address.value.strip_prefix('@') {
            MemPointer::Global(function.intern(&spelling::name(name)))
        } else if address.value.ends_with(')') && !address.value.contains(['`', '\n', ';', '%']) {
            // llc reads a constant in backquotes without the names of types.
            MemPointer::Constant(function.intern(&format!("{} {}", address.ty, address.value)))
        } else {
            MemPointer::Unknown
        }
    }

    /// An access of an instruction through an address, with all that its flags and its metadata promise.
    pub(super) fn access(
        &mut self,
        instruction: &IrInstruction<'m>,
        address: IrOperand<'m>,
        alignment: u64,
    ) -> MemOperand {
        let mut access = MemOperand::untyped(self.pointer_info(address), alignment);
        access.flags.set(MemFlags::VOLATILE, instruction.has("volatile"));
        access.flags.set(MemFlags::NON_TEMPORAL, instruction.attachment("!nontemporal").is_some());
        for (bit, name) in self.builder.function.facts().mem_flags() {
            // AMDGPU's "amdgpu-noclobber" comes from `!amdgpu.noclobber`.
            if instruction.attachment(&format!("!{}", name.replace('-', "."))).is_some() {
                access.flags |= MemFlags::from_bits_truncate(bit as u16);
            }
        }
        [access.ordering, access.failure_ordering] = instruction.orderings;
        let function = &mut self.builder.function;
        access.sync_scope = instruction.sync_scope.map(|scope| function.intern(scope));
        let mut node = |name| instruction.numbered_attachment(name).map(|node| function.intern(node));
        let metadata = &mut access.metadata;
        (metadata.tbaa, metadata.alias_scope) = (node("!tbaa"), node("!alias.scope"));
        (metadata.noalias, metadata.noalias_addrspace) = (node("!noalias"), node("!noalias.addrspace"));
        access
    }

    fn access_of_type(
        &mut self,
        instruction: &IrInstruction<'m>,
        address: IrOperand<'m>,
        ty: &str,
    ) -> MemOperand {
        let layout = self.module.type_layout(ty);
        let is_plain = matches!(instruction.opcode, "load" | "store");
        let natural =
            layout.map_or(
                1,
                |layout| if is_plain { layout.abi_alignment } else { layout.size.next_power_of_two() },
            );
        self.access(instruction, address, instruction.alignment.unwrap_or(natural))
    }

    /// Runs `emit` on an access, between the fences that the target wants in place of its ordering.
    fn fenced<T>(
        &mut self,
        is_store: bool,
        mut access: MemOperand,
        scope: Option<&str>,
        emit: impl FnOnce(&mut Self, MemOperand) -> T,
    ) -> Done<T> {
        let fences = self.lowering.fences(&self.builder.function, is_store, access.ordering);
        let Some([before, after]) = fences.filter(|_| self.purpose == Purpose::Selection) else {
            return Ok(emit(self, access));
        };
        access.ordering = AtomicOrdering::Monotonic;
        before.map(|ordering| self.fence(ordering, scope)).transpose()?;
        let result = emit(self, access);
        after.map(|ordering| self.fence(ordering, scope)).transpose()?;
        Ok(result)
    }

    pub(super) fn load(&mut self, instruction: &IrInstruction<'m>) -> Done<Regs> {
        let ([pointer], leaves) = (self.singles(instruction)?, self.leaves(instruction.ty)?);
        let mut access = self.access_of_type(instruction, instruction.operands[0], instruction.ty);
        access.flags.set(MemFlags::INVARIANT, instruction.attachment("!invariant.load").is_some());
        let range = instruction.numbered_attachment("!range").filter(|_| leaves.len() == 1);
        access.metadata.range = range.map(|node| self.builder.function.intern(node));
        self.fenced(false, access, instruction.sync_scope, |translator, access| {
            translator.load_leaves(&leaves, pointer, access)
        })
    }

    pub(super) fn load_leaves(&mut self, leaves: &[Leaf], pointer: VReg, mut access: MemOperand) -> Regs {
        let load = |leaf: &Leaf| {
            let address = self.builder.offset(pointer, leaf.offset);
            access.ty = Some(leaf.ty.in_register());
            self.builder.load(address, access.displaced(leaf.offset))
        };
        leaves.iter().map(load).collect()
    }

    pub(super) fn store(&mut self, instruction: &IrInstruction<'m>) -> Done {
        let (value, address) = (instruction.operands[0], instruction.operands[1]);
        let (regs, pointer, leaves) = (self.value(value)?, self.single(address)?, self.leaves(value.ty)?);
        let access = self.access_of_type(instruction, address, value.ty);
        let offsets = leaves.iter().map(|leaf| leaf.offset);
        self.fenced(true, access, instruction.sync_scope, |translator, access| {
            translator.store_leaves(offsets.zip(regs), pointer, access)
        })
    }

    pub(super) fn store_leaves(
        &mut self,
        leaves: impl Iterator<Item = (u64, VReg)>,
        pointer: VReg,
        access: MemOperand,
    ) {
        for (offset, value) in leaves {
            let address = self.builder.offset(pointer, offset);
            self.builder.store(value, address, access.displaced(offset));
        }
    }

    /// The access of an instruction that reads and writes its first operand, with a value like its second.
    fn update_access(&mut self, instruction: &IrInstruction<'m>, pointer: VReg, value: VReg) -> MemOperand {
        let mut access =
            self.access_of_type(instruction, instruction.operands[0], instruction.operands[1].ty);
        access.flags |= MemFlags::LOAD | MemFlags::STORE;
        access.ty = Some(self.builder.ty(value));
        self.builder.through(pointer, access)
    }

    pub(super) fn compare_exchange(&mut self, instruction: &IrInstruction<'m>) -> Done<Regs> {
        let sources @ [pointer, expected, _] = self.singles(instruction)?;
        let access = self.update_access(instruction, pointer, expected);
        Ok(Regs::from_buf(self.compare_and_swap(sources, access)))
    }

    /// The value that was found, and whether it was the expected one.
    pub(super) fn compare_and_swap(
        &mut self,
        [pointer, expected, new]: [VReg; 3],
        access: MemOperand,
    ) -> [VReg; 2] {
        if self.builder.ty(expected).bits() < 32
            && self.purpose == Purpose::Selection
            && !self.lowering.has_narrow_swaps()
        {
            return self.swap_within_word([pointer, expected, new], access);
        }
        let (ty, succeeded) = (self.builder.ty(expected), self.builder.new_reg(LowLevelType::scalar(1)));
        let swap =
            NewInstr::new(G_ATOMIC_CMPXCHG_WITH_SUCCESS).def(succeeded).reg(pointer).reg(expected).reg(new);
        [self.builder.define(ty, swap.mem_operands(&[access])), succeeded]
    }

    pub(super) fn atomic_rmw(&mut self, instruction: &IrInstruction<'m>) -> Done<Regs> {
        let operation = instruction.words.last().copied().unwrap_or_default();
        let Some(opcode) = atomic_opcode(operation) else {
            return invalid(format!("`atomicrmw` has no operation `{operation}`"));
        };
        let [pointer, value] = self.singles(instruction)?;
        let (access, ty) = (self.update_access(instruction, pointer, value), self.builder.ty(value));
        if self.purpose == Purpose::Selection
            && !self.lowering.has_atomic_rmw(&self.builder.function, opcode, ty)
        {
            return one(self.atomic_loop(opcode, [pointer, value], access));
        }
        one(self.builder.define(ty, NewInstr::new(opcode).reg(pointer).reg(value).mem_operands(&[access])))
    }

    pub(super) fn fence(&mut self, ordering: AtomicOrdering, scope: Option<&str>) -> Done {
        // The operands are LLVM's numbers. Other scopes than these two get theirs in the order in which llc meets them.
        let ordering = match ordering {
            AtomicOrdering::Acquire => 4,
            AtomicOrdering::Release => 5,
            AtomicOrdering::AcqRel => 6,
            AtomicOrdering::SeqCst => 7,
            _ => return invalid("a fence acquires, releases or does both"),
        };
        let scope = match scope {
            Some("singlethread") => 0,
            None => 1,
            Some(name) => 2 + self.module.sync_scope_position(name) as i64,
        };
        self.builder.add(NewInstr::new(G_FENCE).operand(ordering).operand(scope));
        Ok(())
    }
}
