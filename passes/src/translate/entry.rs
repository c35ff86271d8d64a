//! A function's own side of its calling convention: receiving its arguments, and returning.

use rllc_mir::llvm_ir::IrInstruction;
use rllc_mir::{LowLevelType, MemFlags, MemOperand, MemPointer, VReg};
use rllc_targets::lowering::{Location, Parameter, Passing, Role, Signature};

use super::pieces::{join, split};
use super::signatures::{in_a_row, result_registers};
use super::variadic::SavedArguments;
use super::{Done, Regs, Translator, invalid};

/// What the entry block has received that later instructions need.
#[derive(Default)]
pub(super) struct Entry {
    /// The places of the result's leaves, unless it is returned in memory.
    result: Option<Vec<Passing>>,
    struct_return: Option<VReg>,
    pub saved_arguments: Option<SavedArguments>,
}

impl<'m> Translator<'m> {
    pub(super) fn receive_arguments(&mut self) -> Done {
        let ir = self.ir;
        let result = self.parameter(ir.return_type(), &|name| ir.has_prefix_word(name).then_some(""))?;
        self.entry.result = self.lowering.assign_result(&self.builder.function, &result)?;
        let is_demoted = self.entry.result.is_none();
        let mut parameters = Vec::from_iter(is_demoted.then(|| self.hidden_result_pointer()));
        for written in ir.parameters() {
            let attribute =
                |name: &str| written.has_attribute(name).then(|| written.attribute(name).unwrap_or_default());
            parameters.push(self.parameter(written.type_text, &attribute)?);
        }
        let signature =
            Signature { convention: ir.calling_convention(), parameters, is_variadic: ir.is_variadic() };
        let received = match self.lowering.kernel_arguments(&mut self.builder, &signature)? {
            Some(received) => received,
            None => self.receive_from_caller(&signature)?,
        };
        let mut values = ir.values();
        for (position, (parameter, regs)) in signature.parameters.iter().zip(received).enumerate() {
            if parameter.role == Role::StructReturn {
                self.entry.struct_return = regs.first().copied();
            }
            if let Some(value) = (position > 0 || !is_demoted).then(|| values.next()).flatten() {
                self.values[value] = Some(regs.into());
            }
        }
        Ok(())
    }

    fn receive_from_caller(&mut self, signature: &Signature<'_>) -> Done<Vec<Vec<VReg>>> {
        let assignment = self.assign(signature)?;
        self.lowering.describe(&mut self.builder.function, signature, &assignment);
        let (mut places, mut received) = (assignment.leaves.iter(), Vec::new());
        for parameter in &signature.parameters {
            let leaves = parameter.leaves.iter().zip(&mut places);
            received.push(
                leaves
                    .map(|(leaf, passing)| self.receive_leaf(parameter, leaf.ty.in_register(), passing))
                    .collect(),
            );
        }
        if signature.is_variadic {
            self.entry.saved_arguments = Some(self.save_arguments(&assignment)?);
        }
        Ok(received)
    }

    fn receive_leaf(&mut self, parameter: &Parameter, ty: LowLevelType, passing: &Passing) -> VReg {
        match *passing {
            Passing::Direct(pieces, ref locations) => {
                let parts =
                    locations.iter().map(|&location| self.receive_piece(location, pieces.ty)).collect();
                join(&mut self.builder, parts, pieces, ty)
            }
            Passing::Indirect(pieces, location) => {
                let pointer = self.receive_piece(location, self.stack_pointer_type());
                let access =
                    MemOperand::new(MemFlags::empty(), pieces.ty, MemPointer::Unknown, pieces.ty.bits() / 8);
                let parts = self.load_leaves(&in_a_row(pieces), pointer, access);
                join(&mut self.builder, parts.into_vec(), pieces, ty)
            }
            Passing::CopyOnStack(offset) => {
                let size = if let Role::ByValue { size, .. } = parameter.role { size } else { 0 };
                let object = self.builder.function.new_fixed_object(offset as i64, size.max(1), false);
                self.builder.frame_index(object)
            }
            Passing::CopyByAddress(location) => self.receive_piece(location, ty),
        }
    }

    fn receive_piece(&mut self, location: Location, ty: LowLevelType) -> VReg {
        match location {
            Location::Register(reg) => self.builder.live_in(reg, ty),
            Location::Stack(offset) => {
                let object =
                    self.builder.function.new_fixed_object(offset as i64, ty.bits().div_ceil(8), true);
                let (pointer, mut access) = self.object_access(object);
                (access.flags, access.ty) = (MemFlags::INVARIANT, Some(ty));
                self.builder.load(pointer, access)
            }
        }
    }

    pub(super) fn ret(&mut self, instruction: &IrInstruction<'m>) -> Done {
        let ty = instruction.operands.first().map_or("void", |operand| operand.ty);
        let leaves = self.leaves(ty)?;
        if leaves != self.leaves(self.ir.return_type())? {
            return invalid(format!("the function returns `{}`, not `{ty}`", self.ir.return_type()));
        }
        let regs = instruction.operands.first().map_or(Ok(Regs::new()), |&operand| self.value(operand))?;
        let mut outputs = Vec::new();
        if let (None, Some(pointer)) = (&self.entry.result, self.entry.struct_return) {
            let alignment = self.module.type_layout(ty).map_or(1, |layout| layout.abi_alignment);
            let access = MemOperand::untyped(MemPointer::Unknown, alignment);
            self.store_leaves(leaves.iter().map(|leaf| leaf.offset).zip(regs), pointer, access);
        } else {
            for (value, (pieces, registers)) in
                regs.into_iter().zip(self.entry.result.iter().flatten().filter_map(result_registers))
            {
                outputs.extend(registers.zip(split(&mut self.builder, value, pieces)));
            }
        }
        outputs.extend(self.lowering.struct_return_register().zip(self.entry.struct_return));
        let uses = self.copy_to_registers(outputs);
        self.builder.add(self.lowering.return_instr(&self.builder.function).operands(uses));
        Ok(())
    }
}
