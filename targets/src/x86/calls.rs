//! The System V convention of X86-64, for the translation from LLVM IR.

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{
    Builder, LowLevelType, MachineFunction, NewInstr, Operand, PhysReg, Reg, RegClassId, RegMask, VReg,
};

use super::X86;
use crate::lowering::{
    Assigner, Assignment, CallLowering, CallSite, Callee, Covered, Extension, Location, Parameter, Passing,
    Pieces, Role, Signature, VaList, cannot_pass, in_class, integer_pieces, not_covered, require_convention,
};

opcodes!(x86: ADJCALLSTACKDOWN64, ADJCALLSTACKUP64, CALL64pcrel32, CALL64r, RET);
registers!(x86: RAX, RCX, RDX, RSI, RDI, R8, R9, EAX, ECX, EDX, ESI, EDI, R8D, R9D, AX, CX, DX, AL, CL, DL, RSP);
registers!(x86: XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7, YMM0, YMM1, YMM2, YMM3, YMM4, YMM5, YMM6, YMM7);
registers!(x86: ZMM0, ZMM1, ZMM2, ZMM3, ZMM4, ZMM5, ZMM6, ZMM7, FP0, FP1);
classes!(x86: GR64, GR8_NOREX2, GR16_NOREX2, GR32_NOREX2, GR64_NOREX2, FR32, FR64, VR128, VR256);
classes!(x86: GR8_ABCD_L, GR16_ABCD, GR32_ABCD, GR64_ABCD);
masks!(x86: CSR_64);
features!(x86: SSE2, AVX, AVX512F, AVX512VL, PREFER_128_BIT, PREFER_256_BIT, SOFT_FLOAT, X87);

pub(super) const INTEGERS: &[PhysReg] = &[RDI, RSI, RDX, RCX, R8, R9];
pub(super) const VECTORS: &[PhysReg] = &[XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7];

fn has_vectors(subtarget: &Subtarget) -> bool {
    subtarget.has(SSE2) && !subtarget.has(SOFT_FLOAT)
}

fn vector_registers(bits: u64) -> &'static [PhysReg] {
    match bits {
        256 => &[YMM0, YMM1, YMM2, YMM3, YMM4, YMM5, YMM6, YMM7],
        512 => &[ZMM0, ZMM1, ZMM2, ZMM3, ZMM4, ZMM5, ZMM6, ZMM7],
        _ => VECTORS,
    }
}

/// The widest vector that is legal in a function.
#[doc(alias = "useAVX512Regs")]
fn widest_vector(function: &MachineFunction) -> u64 {
    let subtarget = function.subtarget();
    let stated = |name| function.attribute(name).and_then(|bits| bits.parse::<u64>().ok());
    let prefers_less = subtarget.has(PREFER_128_BIT) || subtarget.has(PREFER_256_BIT);
    let prefers_all = stated("prefer-vector-width").map_or(!prefers_less, |bits| bits >= 512);
    let needs_all = stated("min-legal-vector-width").is_none_or(|bits| bits > 256);
    if subtarget.has(AVX512F) && (!subtarget.has(AVX512VL) || prefers_all || needs_all) {
        512
    } else if subtarget.has(AVX) {
        256
    } else {
        128
    }
}

/// A float or a vector in vector registers. A short vector gets more lanes.
fn vector_pieces(function: &MachineFunction, ty: LowLevelType) -> Covered<Pieces> {
    let (lanes, lane_bits) = (u64::from(ty.elements().unwrap_or(1)), ty.element().bits());
    let (bits, widest) = (lanes.next_power_of_two() * lane_bits, widest_vector(function));
    if !has_vectors(function.subtarget()) {
        return cannot_pass(ty);
    }
    if lanes == 1 {
        return Ok(Pieces::whole(ty));
    }
    let is_short_half = ty.holds_floats() && lane_bits == 16 && !lanes.is_power_of_two();
    if !matches!(lane_bits, 8 | 16 | 32 | 64) || !lanes.is_power_of_two() && bits > widest || is_short_half {
        return cannot_pass(ty);
    }
    let piece_bits = bits.clamp(128, widest);
    let piece = LowLevelType::scalar(lane_bits as u32).vector((piece_bits / lane_bits) as u16, false);
    Ok(Pieces::new(piece, bits.div_ceil(piece_bits) as usize, Extension::Any))
}

/// A vector of one lane is passed as that lane.
fn scalarized(ty: LowLevelType) -> LowLevelType {
    if ty.elements() == Some(1) { ty.element() } else { ty }
}

fn is_x87(ty: LowLevelType) -> bool {
    ty.holds_floats() && ty.is_scalar() && ty.bits() == 80
}

fn assign_argument(
    function: &MachineFunction,
    assigner: &mut Assigner,
    ty: LowLevelType,
    (extension, is_variadic): (Extension, bool),
) -> Covered<Passing> {
    if is_x87(ty) {
        return Ok(Passing::Direct(Pieces::whole(ty), vec![Location::Stack(assigner.slot(16, 16))]));
    }
    if ty.holds_floats() || ty.is_vector() {
        let pieces = vector_pieces(function, ty)?;
        let bits = pieces.ty.bits();
        let list = if is_variadic && bits > 128 { &[] } else { vector_registers(bits) };
        let place = |_| assigner.register_or_slot(Assigner::FLOATS, list, (bits / 8).max(8));
        return Ok(Passing::Direct(pieces, (0..pieces.count).map(place).collect()));
    }
    let pieces = integer_pieces(ty, extension, 32, 64);
    let list = if pieces.ty.bits() == 32 { &[EDI, ESI, EDX, ECX, R8D, R9D] } else { INTEGERS };
    let locations = if ty.bits() == 128 {
        assigner.registers(Assigner::INTEGERS, list, 2).unwrap_or_else(|| {
            let offset = assigner.slot(16, 16);
            vec![Location::Stack(offset), Location::Stack(offset + 8)]
        })
    } else {
        (0..pieces.count).map(|_| assigner.register_or_slot(Assigner::INTEGERS, list, 8)).collect()
    };
    Ok(Passing::Direct(pieces, locations))
}

impl CallLowering for X86 {
    fn assign_arguments(&self, function: &MachineFunction, signature: &Signature<'_>) -> Covered<Assignment> {
        let triple = function.subtarget().triple();
        if triple.is_windows() || triple.os() == "uefi" {
            return not_covered("the calling convention of Windows");
        }
        require_convention(signature, &["ccc", "fastcc", "coldcc", "x86_64_sysvcc"])?;
        let mut assigner = Assigner::default();
        for parameter in &signature.parameters {
            if parameter.leaves.len() > 1
                && parameter
                    .leaves
                    .iter()
                    .any(|leaf| leaf.ty.bits() == 128 && leaf.ty.is_scalar() && !leaf.ty.holds_floats())
            {
                return not_covered("an argument that is an aggregate with an `i128`");
            }
            for leaf in &parameter.leaves {
                let passing = match parameter.role {
                    Role::ByValue { size, alignment } => {
                        Passing::CopyOnStack(assigner.slot(size.max(8).next_multiple_of(8), alignment.max(8)))
                    }
                    _ => {
                        let traits = (parameter.extension, signature.is_variadic);
                        assign_argument(function, &mut assigner, scalarized(leaf.ty), traits)?
                    }
                };
                assigner.push(passing);
            }
        }
        Ok(assigner.0)
    }

    fn assign_result(&self, function: &MachineFunction, result: &Parameter) -> Covered<Option<Vec<Passing>>> {
        let (subtarget, mut assigner) = (function.subtarget(), Assigner::default());
        let mut x87_stack =
            [FP0, FP1].into_iter().filter(|_| subtarget.has(X87) && !subtarget.has(SOFT_FLOAT));
        for ty in result.leaves.iter().map(|leaf| scalarized(leaf.ty)) {
            let (pieces, kind, list): (Pieces, usize, &[PhysReg]) = if is_x87(ty) {
                let Some(reg) = x87_stack.next() else { return cannot_pass(ty) };
                assigner.push(Passing::Direct(Pieces::whole(ty), vec![Location::Register(reg)]));
                continue;
            } else if ty.holds_floats() || ty.is_vector() {
                let pieces = vector_pieces(function, ty)?;
                if !ty.is_vector() && assigner.0.registers_used[Assigner::FLOATS] >= 2 {
                    return not_covered("a result with a float after two others");
                }
                (pieces, Assigner::FLOATS, &vector_registers(pieces.ty.bits())[..4])
            } else {
                // Only Darwin extends a `char` or a `short` that is returned.
                let keeps_size =
                    ty.bits() == 1 || matches!(ty.bits(), 8 | 16) && !subtarget.triple().is_darwin();
                let least = if result.extension == Extension::Any || keeps_size { 8 } else { 32 };
                let pieces = integer_pieces(ty, result.extension, least, 64);
                let list: &[PhysReg] = match pieces.ty.bits() {
                    8 => &[AL, DL, CL],
                    16 => &[AX, DX, CX],
                    32 => &[EAX, EDX, ECX],
                    _ => &[RAX, RDX, RCX],
                };
                (pieces, Assigner::INTEGERS, list)
            };
            let Some(locations) = assigner.registers(kind, list, pieces.count) else { return Ok(None) };
            assigner.push(Passing::Direct(pieces, locations));
        }
        Ok(assigner.in_registers())
    }

    fn struct_return_register(&self) -> Option<PhysReg> {
        Some(RAX)
    }

    fn va_list(&self, function: &MachineFunction) -> Covered<VaList> {
        let saves_vectors = has_vectors(function.subtarget()) && !function.has_attribute("noimplicitfloat");
        Ok(VaList::SystemV { integers: INTEGERS, vectors: if saves_vectors { VECTORS } else { &[] } })
    }

    fn outgoing_arguments(&self, builder: &mut Builder) -> VReg {
        builder.copy_from(RSP, builder.pointer_type(0))
    }

    fn call_frame(&self, _: &MachineFunction, bytes: u64) -> [NewInstr; 2] {
        let marker = |opcode| NewInstr::new(opcode).operand(bytes as i64).operand(0);
        [marker(ADJCALLSTACKDOWN64).operand(0), marker(ADJCALLSTACKUP64)]
    }

    fn call(
        &self,
        builder: &mut Builder,
        site: &CallSite<'_>,
        inputs: &mut Vec<(PhysReg, VReg)>,
    ) -> NewInstr {
        if site.signature.is_variadic {
            let vectors = site.assignment.registers_used[Assigner::FLOATS];
            inputs.push((AL, builder.constant(LowLevelType::scalar(8), vectors as i128)));
        }
        let call = match site.callee {
            Callee::Symbol(symbol) => NewInstr::new(CALL64pcrel32).operand(symbol),
            Callee::Pointer(pointer) => NewInstr::new(CALL64r).reg(in_class(builder, pointer, GR64)),
        };
        call.operand(Operand::RegMask(RegMask::Named(CSR_64)))
    }

    fn return_instr(&self, _: &MachineFunction) -> NewInstr {
        NewInstr::new(RET).operand(0)
    }

    fn constraint_class(&self, _: &Subtarget, constraint: &str, bits: u64) -> Option<RegClassId> {
        let by_width = |classes: [RegClassId; 4]| {
            classes.get(bits.max(8).next_power_of_two().ilog2() as usize - 3).copied()
        };
        match (constraint, bits) {
            ("r" | "q" | "l", _) => by_width([GR8_NOREX2, GR16_NOREX2, GR32_NOREX2, GR64_NOREX2]),
            ("Q", _) => by_width([GR8_ABCD_L, GR16_ABCD, GR32_ABCD, GR64_ABCD]),
            ("x" | "v", 32) => Some(FR32),
            ("x" | "v", 64) => Some(FR64),
            ("x" | "v", 128) => Some(VR128),
            ("x" | "v", 256) => Some(VR256),
            _ => None,
        }
    }

    fn constraint_register(&self, name: &str) -> String {
        match name {
            "flags" | "cc" => "eflags".into(),
            "dirflag" => "df".into(),
            "fpsr" => "fpsw".into(),
            _ => name.into(),
        }
    }

    fn constraint_address(&self, builder: &mut Builder, pointer: VReg) -> Vec<Operand> {
        let absent = Operand::use_of(Reg::NONE);
        vec![Operand::use_of(in_class(builder, pointer, GR64)), 1.into(), absent, 0.into(), absent]
    }
}
