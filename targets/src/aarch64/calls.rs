//! AAPCS64 and Darwin's variant of it, for the translation from LLVM IR.

use rllc_mir::facts::generic::*;
use rllc_mir::subtarget::Subtarget;
use rllc_mir::{
    Builder, LowLevelType, MachineFunction, NewInstr, Opcode, Operand, PhysReg, RegClassId, RegMask, VReg,
};

use super::AArch64;
use crate::lowering::{
    Assigner, Assignment, CallLowering, CallSite, Callee, Covered, Extension, Location, Parameter, Passing,
    Pieces, Role, Signature, VaList, cannot_pass, in_class, integer_pieces, not_covered, require_convention,
};

opcodes!(aarch64: BL, BLR, RET_ReallyLR);
registers!(aarch64: W0, W1, W2, W3, W4, W5, W6, W7, X0, X1, X2, X3, X4, X5, X6, X7, X8, SP);
registers!(aarch64: H0, H1, H2, H3, H4, H5, H6, H7, S0, S1, S2, S3, S4, S5, S6, S7);
registers!(aarch64: D0, D1, D2, D3, D4, D5, D6, D7, Q0, Q1, Q2, Q3, Q4, Q5, Q6, Q7);
classes!(aarch64: GPR32COMMON, GPR64COMMON, GPR64, FPR16, FPR32, FPR64, FPR128, FPR128_LO);
masks!(aarch64: CSR_AARCH64_AAPCS, CSR_DARWIN_AARCH64_AAPCS);
features!(aarch64: FP_ARMV8, FULLFP16, NEON, LSE, OUTLINE_ATOMICS);

pub(super) const INTEGERS: &[PhysReg] = &[X0, X1, X2, X3, X4, X5, X6, X7];
pub(super) const VECTORS: &[PhysReg] = &[Q0, Q1, Q2, Q3, Q4, Q5, Q6, Q7];

/// The kind and the list of the registers for pieces of a leaf.
fn registers_for(leaf: LowLevelType, piece: LowLevelType) -> (usize, &'static [PhysReg]) {
    match (leaf.is_vector() || leaf.holds_floats(), piece.bits()) {
        (false, 32) => (Assigner::INTEGERS, &[W0, W1, W2, W3, W4, W5, W6, W7]),
        (false, _) => (Assigner::INTEGERS, INTEGERS),
        (true, 16) => (Assigner::FLOATS, &[H0, H1, H2, H3, H4, H5, H6, H7]),
        (true, 32) => (Assigner::FLOATS, &[S0, S1, S2, S3, S4, S5, S6, S7]),
        (true, 64) => (Assigner::FLOATS, &[D0, D1, D2, D3, D4, D5, D6, D7]),
        (true, _) => (Assigner::FLOATS, VECTORS),
    }
}

fn pieces_of(subtarget: &Subtarget, ty: LowLevelType, extension: Extension) -> Covered<Pieces> {
    match ty.elements() {
        Some(_) if !subtarget.has(NEON) || subtarget.triple().is_big_endian() => cannot_pass(ty),
        Some(lanes) => vector_pieces(ty, lanes.into()),
        None if ty.holds_floats() && (!subtarget.has(FP_ARMV8) || ty.bits() == 80) => cannot_pass(ty),
        None if ty.holds_floats() => Ok(Pieces::whole(ty)),
        // A `bool` fills a byte.
        None if ty.bits() == 1 && extension == Extension::Any => {
            Ok(Pieces { extension: (Extension::Zero, 8), ..integer_pieces(ty, extension, 32, 64) })
        }
        None => Ok(integer_pieces(ty, extension, 32, 64)),
    }
}

/// A short vector of integers gets wider lanes, and any other gets more lanes, until it fills a D or a Q register.
fn vector_pieces(ty: LowLevelType, lanes: u64) -> Covered<Pieces> {
    let mut lane_bits = ty.element().bits();
    if lanes.is_power_of_two() && (2..=16).contains(&lanes) && !ty.holds_floats() {
        lane_bits = lane_bits.next_power_of_two().max(64 / lanes).max(8);
    }
    let is_single_half = lanes == 1 && ty.holds_floats() && lane_bits == 16;
    let bits = lanes.next_power_of_two() * lane_bits;
    let fits = if lanes.is_power_of_two() { !is_single_half } else { matches!(bits, 64 | 128) };
    if !matches!(lane_bits, 8 | 16 | 32 | 64) || !fits {
        return cannot_pass(ty);
    }
    let piece_bits = bits.clamp(64, 128);
    let piece = LowLevelType::scalar(lane_bits as u32).vector((piece_bits / lane_bits) as u16, false);
    Ok(Pieces::new(piece.in_register(), bits.div_ceil(piece_bits) as usize, Extension::Any))
}

struct Arguments<'a> {
    subtarget: &'a Subtarget,
    assigner: Assigner,
}

impl Arguments<'_> {
    fn add(&mut self, parameter: &Parameter) -> Covered<()> {
        let triple = self.subtarget.triple();
        match parameter.role {
            Role::ByValue { size, alignment } => {
                let offset = self.assigner.slot(size.max(8).next_multiple_of(8), alignment.max(8));
                self.assigner.push(Passing::CopyOnStack(offset));
                return Ok(());
            }
            Role::StructReturn => {
                let pointer = Pieces::whole(LowLevelType::pointer(0, 64));
                self.assigner.push(Passing::Direct(pointer, vec![Location::Register(X8)]));
                return Ok(());
            }
            _ => {}
        }
        let Some(first) = parameter.leaves.first().map(|leaf| leaf.ty) else { return Ok(()) };
        let pieces = pieces_of(self.subtarget, first, parameter.extension)?;
        let (kind, list) = registers_for(first, pieces.ty);
        let is_consecutive = parameter.is_array && parameter.leaves.iter().all(|leaf| leaf.ty == first);
        if is_consecutive && (kind == Assigner::FLOATS || pieces.ty.bits() == 64) {
            // An array lies wholly in registers, or wholly on the stack.
            let (count, bytes) = (pieces.count * parameter.leaves.len(), pieces.ty.bits() / 8);
            let is_on_stack = parameter.is_variadic && triple.is_darwin();
            let in_registers = if is_on_stack { None } else { self.assigner.registers(kind, list, count) };
            let locations = in_registers.unwrap_or_else(|| {
                self.assigner.0.registers_used[kind] = list.len();
                let alignment = parameter.stack_alignment.unwrap_or(parameter.alignment).min(16);
                let is_packed = triple.is_darwin() && !parameter.is_variadic;
                let start =
                    self.assigner.slot(count as u64 * bytes, alignment.max(if is_packed { 1 } else { 8 }));
                (0..count as u64).map(|index| Location::Stack(start + index * bytes)).collect()
            });
            for locations in locations.chunks(pieces.count) {
                self.assigner.push(Passing::Direct(pieces, locations.to_vec()));
            }
            return Ok(());
        }
        parameter.leaves.iter().try_for_each(|leaf| self.add_leaf(leaf.ty, parameter, is_consecutive))
    }

    fn add_leaf(&mut self, ty: LowLevelType, parameter: &Parameter, is_consecutive: bool) -> Covered<()> {
        let triple = self.subtarget.triple();
        let mut pieces = pieces_of(self.subtarget, ty, parameter.extension)?;
        let (kind, mut list) = registers_for(ty, pieces.ty);
        let is_split = kind == Assigner::INTEGERS && pieces.count > 1;
        if parameter.is_variadic && triple.is_darwin() {
            if ty.holds_floats() && ty.bits() < 64 {
                return not_covered("a variadic argument that is a float narrower than `double`");
            }
            list = &[];
        } else if is_split && !triple.is_darwin() {
            self.assigner.align_integers();
        }
        let mut locations = Vec::new();
        for position in 0..pieces.count {
            if is_split && position == 0 && self.assigner.0.registers_used[kind] + 2 > list.len() {
                self.assigner.0.registers_used[kind] = INTEGERS.len();
                self.assigner.slot(0, 16);
            }
            if let Some(register) = self.assigner.register(kind, list) {
                locations.push(register);
                continue;
            }
            let is_packed = triple.is_darwin() && !parameter.is_variadic;
            if kind == Assigner::INTEGERS
                && matches!(ty.bits(), 1 | 8 | 16)
                && (is_packed || !triple.is_darwin())
                && !(parameter.is_array || parameter.is_struct)
            {
                // In memory a narrow integer keeps its size, unless it is a member of an aggregate.
                pieces = integer_pieces(ty, pieces.extension.0, 8, 64);
            }
            let bytes = pieces.ty.bits() / 8;
            let slot = if is_packed { bytes } else { bytes.max(8) };
            let offset = self.assigner.slot(slot, slot);
            let lies_at_end = triple.is_big_endian() && !is_consecutive;
            locations.push(Location::Stack(if lies_at_end { offset + slot - bytes } else { offset }));
        }
        self.assigner.push(Passing::Direct(pieces, locations));
        Ok(())
    }
}

impl CallLowering for AArch64 {
    fn assign_arguments(&self, function: &MachineFunction, signature: &Signature<'_>) -> Covered<Assignment> {
        require_convention(signature, &["ccc", "fastcc", "coldcc"])?;
        if signature.is_variadic && function.subtarget().triple().is_windows() {
            return not_covered("a variadic function of Windows");
        }
        let mut arguments = Arguments { subtarget: function.subtarget(), assigner: Assigner::default() };
        signature.parameters.iter().try_for_each(|parameter| arguments.add(parameter))?;
        Ok(arguments.assigner.0)
    }

    fn assign_result(&self, function: &MachineFunction, result: &Parameter) -> Covered<Option<Vec<Passing>>> {
        let mut assigner = Assigner::default();
        for leaf in &result.leaves {
            let pieces = pieces_of(function.subtarget(), leaf.ty, result.extension)?;
            let (kind, list) = registers_for(leaf.ty, pieces.ty);
            let Some(locations) = assigner.registers(kind, list, pieces.count) else { return Ok(None) };
            assigner.push(Passing::Direct(pieces, locations));
        }
        Ok(assigner.in_registers())
    }

    fn va_list(&self, function: &MachineFunction) -> Covered<VaList> {
        let subtarget = function.subtarget();
        if subtarget.triple().is_windows() || subtarget.triple().is_big_endian() {
            return not_covered("the `va_list` of this triple");
        }
        Ok(if subtarget.triple().is_darwin() {
            VaList::Pointer { slot: 8, integers: &[], stack_start: 0 }
        } else {
            VaList::Aapcs { integers: INTEGERS, vectors: if subtarget.has(FP_ARMV8) { VECTORS } else { &[] } }
        })
    }

    fn outgoing_arguments(&self, builder: &mut Builder) -> VReg {
        builder.copy_from(SP, builder.pointer_type(0))
    }

    fn call(&self, builder: &mut Builder, site: &CallSite<'_>, _: &mut Vec<(PhysReg, VReg)>) -> NewInstr {
        let is_darwin = builder.function.subtarget().triple().is_darwin();
        let call = match site.callee {
            Callee::Symbol(symbol) => NewInstr::new(BL).operand(symbol),
            Callee::Pointer(pointer) => NewInstr::new(BLR).reg(in_class(builder, pointer, GPR64)),
        };
        let mask = if is_darwin { CSR_DARWIN_AARCH64_AAPCS } else { CSR_AARCH64_AAPCS };
        call.operand(Operand::RegMask(RegMask::Named(mask)))
    }

    fn return_instr(&self, _: &MachineFunction) -> NewInstr {
        NewInstr::new(RET_ReallyLR)
    }

    fn has_fast_fma(&self, subtarget: &Subtarget, bits: u64) -> bool {
        matches!(bits, 32 | 64) || bits == 16 && subtarget.has(FULLFP16)
    }

    fn needs_memory_operand(&self, intrinsic: &str, _: bool) -> bool {
        ["aarch64.ldx", "aarch64.ldax", "aarch64.stx", "aarch64.stlx"]
            .iter()
            .any(|start| intrinsic.starts_with(start))
    }

    fn has_reductions(&self) -> bool {
        true
    }

    fn has_atomic_rmw(&self, function: &MachineFunction, opcode: Opcode, ty: LowLevelType) -> bool {
        let (has_lse, is_outlined) =
            (function.subtarget().has(LSE), function.subtarget().has(OUTLINE_ATOMICS));
        ty.bits() <= 64
            && match opcode {
                G_ATOMICRMW_XCHG | G_ATOMICRMW_ADD | G_ATOMICRMW_SUB | G_ATOMICRMW_AND | G_ATOMICRMW_OR
                | G_ATOMICRMW_XOR => has_lse || is_outlined,
                G_ATOMICRMW_MAX | G_ATOMICRMW_MIN | G_ATOMICRMW_UMAX | G_ATOMICRMW_UMIN => has_lse,
                _ => false,
            }
    }

    fn constraint_class(&self, _: &Subtarget, constraint: &str, bits: u64) -> Option<RegClassId> {
        Some(match (constraint, bits) {
            ("r", ..=32) => GPR32COMMON,
            ("r", 64) => GPR64COMMON,
            ("w", 16) => FPR16,
            ("w", 32) => FPR32,
            ("w", 64) => FPR64,
            ("w", 128) => FPR128,
            ("x", 128) => FPR128_LO,
            _ => return None,
        })
    }

    fn constraint_register(&self, name: &str) -> String {
        match name {
            "cc" => "nzcv".into(),
            "x29" => "fp".into(),
            "x30" => "lr".into(),
            _ => name
                .strip_prefix('v')
                .filter(|_| name != "vg")
                .map_or(name.into(), |number| format!("q{number}")),
        }
    }
}
