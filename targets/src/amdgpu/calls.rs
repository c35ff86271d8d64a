//! AMDGPU's kernels and callable functions, for the translation from LLVM IR.

use std::sync::Arc;

use rllc_mir::facts::generic::*;
use rllc_mir::subtarget::Subtarget;
use rllc_mir::{
    Builder, InstrFlags, LowLevelType, MachineFunction, MemFlags, MemOperand, MemPointer, NewInstr, Opcode,
    Operand, PhysReg, RegClassId, RegMask, VReg,
};

use super::address_spaces::{CONSTANT, FLAT, PRIVATE};
use super::convention::Convention;
use super::function_info::Info;
use super::limits::{generation, uses_flat_scratch};
use super::{Amdgpu, arguments};
use crate::lowering::{
    Assigner, Assignment, CallLowering, CallSite, Callee, Covered, Extension, Parameter, Passing, Pieces,
    Role, Signature, VaList, cannot_pass, integer_pieces, not_covered, require_convention,
};

opcodes!(amdgpu: ADJCALLSTACKUP, ADJCALLSTACKDOWN, G_AMDGPU_WAVE_ADDRESS, G_SI_CALL, SI_RETURN, S_ENDPGM);
registers!(amdgpu: SGPR0_SGPR1_SGPR2_SGPR3, SGPR4_SGPR5, SGPR6_SGPR7, SGPR8_SGPR9, SGPR10_SGPR11, SGPR30_SGPR31);
registers!(amdgpu: SGPR12, SGPR13, SGPR14, SGPR15, VGPR31);
classes!(amdgpu: VGPR_32, AGPR_32, SREG_32);
masks!(amdgpu: CSR_AMDGPU, CSR_AMDGPU_GFX90AINSTS);
features!(amdgpu: GFX90A_INSTS, VGPR_ALIGN2);

const WORD: LowLevelType = LowLevelType::scalar(32);
const CONSTANT_POINTER: LowLevelType = LowLevelType::pointer(CONSTANT, 64);

/// The inputs that a callee gets in SGPRs unless it has `amdgpu-no-NAME`, each with the intrinsic that reads it.
const HIDDEN_INPUTS: [(&str, &str, PhysReg, LowLevelType); 8] = [
    ("dispatch-ptr", "dispatch.ptr", SGPR4_SGPR5, CONSTANT_POINTER),
    ("queue-ptr", "queue.ptr", SGPR6_SGPR7, CONSTANT_POINTER),
    ("implicitarg-ptr", "implicitarg.ptr", SGPR8_SGPR9, CONSTANT_POINTER),
    ("dispatch-id", "dispatch.id", SGPR10_SGPR11, LowLevelType::scalar(64)),
    ("workgroup-id-x", "workgroup.id.x", SGPR12, WORD),
    ("workgroup-id-y", "workgroup.id.y", SGPR13, WORD),
    ("workgroup-id-z", "workgroup.id.z", SGPR14, WORD),
    ("lds-kernel-id", "lds.kernel.id", SGPR15, WORD),
];

fn read_input(builder: &mut Builder, intrinsic: &str, ty: LowLevelType) -> VReg {
    let value = builder.new_reg(ty);
    let instr = builder.intrinsic(G_INTRINSIC, &format!("llvm.amdgcn.{intrinsic}"), &[value]);
    builder.add(instr);
    value
}

fn pieces_of(subtarget: &Subtarget, ty: LowLevelType, extension: Extension) -> Covered<Pieces> {
    let (lanes, lane_bits) = (usize::from(ty.elements().unwrap_or(1)), ty.element().bits());
    let has_16_bit_instrs = generation(subtarget) >= 8;
    if ty.holds_floats() && lane_bits == 16 && !has_16_bit_instrs {
        return cannot_pass(ty);
    }
    if ty.is_vector() && lane_bits == 16 && has_16_bit_instrs {
        return Ok(Pieces::new(LowLevelType::scalar(16).vector(2, false), lanes.div_ceil(2), Extension::Any));
    }
    let lane = integer_pieces(ty.element(), extension, 32, 32);
    Ok(if ty.is_vector() { Pieces::new(lane.ty, lane.count * lanes, Extension::Any) } else { lane })
}

fn assign(function: &MachineFunction, parameters: &[Parameter], vgprs: usize) -> Covered<Assigner> {
    let (mut assigner, list) = (Assigner::default(), &function.facts().class_members(VGPR_32)[..vgprs]);
    for parameter in parameters {
        for leaf in &parameter.leaves {
            let passing = match parameter.role {
                Role::ByValue { size, alignment } => {
                    Passing::CopyOnStack(assigner.slot(size.max(4).next_multiple_of(4), alignment.max(4)))
                }
                _ => {
                    let pieces = pieces_of(function.subtarget(), leaf.ty, parameter.extension)?;
                    let place = |_| assigner.register_or_slot(Assigner::INTEGERS, list, 4);
                    Passing::Direct(pieces, (0..pieces.count).map(place).collect())
                }
            };
            assigner.push(passing);
        }
    }
    Ok(assigner)
}

impl CallLowering for Amdgpu {
    fn assign_arguments(&self, function: &MachineFunction, signature: &Signature<'_>) -> Covered<Assignment> {
        require_convention(signature, &["ccc", "fastcc", "coldcc"])?;
        if signature.is_variadic {
            return not_covered("a variadic function on AMDGPU");
        }
        // `$vgpr31` holds the work-item ids.
        Ok(assign(function, &signature.parameters, 31)?.0)
    }

    fn assign_result(&self, function: &MachineFunction, result: &Parameter) -> Covered<Option<Vec<Passing>>> {
        Ok(assign(function, std::slice::from_ref(result), 32)?.in_registers())
    }

    fn kernel_arguments(
        &self,
        builder: &mut Builder,
        signature: &Signature<'_>,
    ) -> Covered<Option<Vec<Vec<VReg>>>> {
        if Convention::of(&builder.function) != Convention::Kernel {
            return Ok(None);
        }
        // Without one of these systems, the arguments follow the sizes of the grid and of the work group.
        let is_known = matches!(builder.function.subtarget().triple().os(), "amdhsa" | "amdpal" | "mesa3d");
        let first_offset = if is_known { 0 } else { 36 };
        let (mut assigner, mut largest_alignment) = (Assigner::default(), 4);
        let (mut segment, mut arguments) = (None, Vec::new());
        for parameter in &signature.parameters {
            let (size, alignment) = match parameter.role {
                Role::ByReference { size, alignment } => (size, alignment),
                Role::Plain => (parameter.size, parameter.alignment),
                _ => return not_covered("a kernel's parameter with `byval` or `sret`"),
            };
            largest_alignment = largest_alignment.max(alignment);
            let offset = assigner.slot(size, alignment).saturating_add(first_offset);
            let segment =
                *segment.get_or_insert_with(|| read_input(builder, "kernarg.segment.ptr", CONSTANT_POINTER));
            let mut leaves = Vec::new();
            for leaf in &parameter.leaves {
                let offset = offset.saturating_add(leaf.offset);
                let (address, ty) = (builder.offset(segment, offset), leaf.ty.in_register());
                leaves.push(match parameter.role {
                    Role::Plain => {
                        let flags = MemFlags::DEREFERENCEABLE | MemFlags::INVARIANT;
                        builder.load(
                            address,
                            MemOperand::new(flags, ty, MemPointer::Unknown, 16).displaced(offset),
                        )
                    }
                    _ if ty == CONSTANT_POINTER => address,
                    _ => builder.op(G_ADDRSPACE_CAST, ty, &[address]),
                });
            }
            arguments.push(leaves);
        }
        let info = Info::of_kernel(&builder.function, assigner.0.stack_bytes, largest_alignment);
        builder.function.set_info(Arc::new(info));
        Ok(Some(arguments))
    }

    fn describe(&self, function: &mut MachineFunction, _: &Signature<'_>, assignment: &Assignment) {
        let info = Info::of_callable(function, assignment.stack_bytes);
        function.set_info(Arc::new(info));
    }

    fn va_list(&self, _: &MachineFunction) -> Covered<VaList> {
        not_covered("a `va_list` on AMDGPU")
    }

    fn outgoing_arguments(&self, builder: &mut Builder) -> VReg {
        let (ty, [_, stack_pointer]) =
            (builder.pointer_type(PRIVATE), Info::stack_registers(&builder.function));
        if uses_flat_scratch(builder.function.subtarget()) {
            return builder.copy_from(stack_pointer, ty);
        }
        // The stack pointer counts the bytes of all lanes.
        builder.define(ty, NewInstr::new(G_AMDGPU_WAVE_ADDRESS).reg(stack_pointer))
    }

    fn call_frame(&self, _: &MachineFunction, bytes: u64) -> [NewInstr; 2] {
        [(ADJCALLSTACKUP, 0), (ADJCALLSTACKDOWN, bytes as i64)]
            .map(|(opcode, size)| NewInstr::new(opcode).operand(0).operand(size))
    }

    fn call(
        &self,
        builder: &mut Builder,
        site: &CallSite<'_>,
        inputs: &mut Vec<(PhysReg, VReg)>,
    ) -> NewInstr {
        let (pointer, symbol) = match site.callee {
            Callee::Pointer(pointer) => (pointer, Operand::from(0)),
            Callee::Symbol(symbol) => (
                builder.define(builder.pointer_type(FLAT), NewInstr::new(G_GLOBAL_VALUE).operand(symbol)),
                symbol,
            ),
        };
        if !uses_flat_scratch(builder.function.subtarget()) {
            let [descriptor, _] = Info::stack_registers(&builder.function);
            inputs.push((SGPR0_SGPR1_SGPR2_SGPR3, builder.copy_from(descriptor, WORD.vector(4, false))));
        }
        let is_passed = |builder: &Builder, name: &str| {
            !(site.has_attribute)(&format!("amdgpu-no-{name}"))
                && arguments::has_input(&builder.function, name)
        };
        for (name, intrinsic, reg, ty) in HIDDEN_INPUTS {
            if is_passed(builder, name) {
                inputs.push((reg, read_input(builder, intrinsic, ty)));
            }
        }
        let mut ids = None;
        for (dimension, shift) in [("x", 0), ("y", 10), ("z", 20)] {
            if is_passed(builder, &format!("workitem-id-{dimension}")) {
                let (id, shift) = (
                    read_input(builder, &format!("workitem.id.{dimension}"), WORD),
                    builder.constant(WORD, shift),
                );
                let field = builder.binary(G_SHL, id, shift);
                ids = Some(ids.map_or(field, |ids| builder.binary(G_OR, ids, field)));
            }
        }
        inputs.extend(ids.map(|ids| (VGPR31, ids)));
        let mask =
            if builder.function.subtarget().has(GFX90A_INSTS) { CSR_AMDGPU_GFX90AINSTS } else { CSR_AMDGPU };
        let flags =
            if (site.has_attribute)("convergent") { InstrFlags::empty() } else { InstrFlags::NO_CONVERGENT };
        let call = NewInstr::new(G_SI_CALL).flags(flags).def(SGPR30_SGPR31).reg(pointer).operand(symbol);
        call.operand(Operand::RegMask(RegMask::Named(mask)))
    }

    fn return_instr(&self, function: &MachineFunction) -> NewInstr {
        if Convention::of(function).is_entry() {
            NewInstr::new(S_ENDPGM).operand(0)
        } else {
            NewInstr::new(SI_RETURN)
        }
    }

    /// For the other widths, llc's combiner decides from the `contract` flags.
    fn has_fast_fma(&self, _: &Subtarget, bits: u64) -> bool {
        bits == 64
    }

    fn has_narrow_swaps(&self) -> bool {
        false
    }

    fn has_atomic_rmw(&self, _: &MachineFunction, opcode: Opcode, ty: LowLevelType) -> bool {
        let is_integer =
            (G_ATOMICRMW_XCHG..=G_ATOMICRMW_UMIN).contains(&opcode) && opcode != G_ATOMICRMW_NAND;
        (is_integer || matches!(opcode, G_ATOMICRMW_UINC_WRAP | G_ATOMICRMW_UDEC_WRAP)) && ty.bits() >= 32
    }

    fn lane_index_bits(&self, _: &MachineFunction) -> u32 {
        32
    }

    fn has_library(&self) -> bool {
        false
    }

    fn needs_memory_operand(&self, intrinsic: &str, takes_pointer: bool) -> bool {
        takes_pointer
            || [".buffer.", ".tbuffer.", ".image.", ".ds.gws."]
                .iter()
                .any(|family| intrinsic.contains(family))
    }

    fn constraint_class(&self, subtarget: &Subtarget, constraint: &str, bits: u64) -> Option<RegClassId> {
        let alignment = if subtarget.has(VGPR_ALIGN2) { "_align2" } else { "" };
        match (constraint, bits) {
            ("v", 16 | 32) => Some(VGPR_32),
            ("a", 16 | 32) => Some(AGPR_32),
            ("s", 16 | 32) => Some(SREG_32),
            ("v" | "a", 64..) => subtarget.find_class(&format!("{constraint}reg_{bits}{alignment}")),
            ("s", 64..) => subtarget.find_class(&format!("sgpr_{bits}")),
            _ => None,
        }
    }

    fn constraint_register(&self, name: &str) -> String {
        let Some((file @ ("v" | "s" | "a"), numbers)) = name.split_at_checked(1) else { return name.into() };
        let range = numbers.trim_matches(['[', ']']);
        let (first, last) = range.split_once(':').unwrap_or((range, range));
        let (Ok(first), Ok(last)) = (first.parse::<u16>(), last.parse::<u16>()) else { return name.into() };
        (first..=last).map(|number| format!("{file}gpr{number}")).collect::<Vec<_>>().join("_")
    }
}
