//! The conventions of System V and of Windows on X86-64, for the translation from LLVM IR.

use rllc_mir::facts::generic::G_ANYEXT;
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
registers!(x86: R8W, R9W, R8B, R9B);
registers!(x86: XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7, YMM0, YMM1, YMM2, YMM3, YMM4, YMM5, YMM6, YMM7);
registers!(x86: ZMM0, ZMM1, ZMM2, ZMM3, ZMM4, ZMM5, ZMM6, ZMM7, FP0, FP1);
classes!(x86: GR64, GR8_NOREX2, GR16_NOREX2, GR32_NOREX2, GR64_NOREX2, FR32, FR64, VR128, VR256);
classes!(x86: GR8_ABCD_L, GR16_ABCD, GR32_ABCD, GR64_ABCD);
masks!(x86: CSR_64, CSR_WIN64);
features!(x86: SSE2, AVX, AVX512F, AVX512VL, PREFER_128_BIT, PREFER_256_BIT, SOFT_FLOAT, X87);
features!(x86: FMA, FMA4, AVX512FP16);

pub(super) const INTEGERS: &[PhysReg] = &[RDI, RSI, RDX, RCX, R8, R9];
pub(super) const VECTORS: &[PhysReg] = &[XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7];

/// Each of the first four arguments on Windows takes the register at its position, and has a home on the stack.
pub(super) const WINDOWS_INTEGERS: &[PhysReg] = &[RCX, RDX, R8, R9];
const HOME_BYTES: u64 = 32;

fn is_of_windows(function: &MachineFunction, convention: &str) -> bool {
    let triple = function.subtarget().triple();
    convention == "win64cc" || convention != "x86_64_sysvcc" && (triple.is_windows() || triple.os() == "uefi")
}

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
    // An odd number of lanes is rounded up only if that gives a legal type at once.
    if !matches!(lane_bits, 8 | 16 | 32 | 64) || !lanes.is_power_of_two() && !(128..=widest).contains(&bits) {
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

fn assign_windows_argument(
    function: &MachineFunction,
    assigner: &mut Assigner,
    ty: LowLevelType,
    parameter: &Parameter,
) -> Covered<Passing> {
    let mut next = |list| assigner.register_or_slot(Assigner::INTEGERS, list, 8);
    if let Role::ByValue { .. } = parameter.role {
        return Ok(Passing::CopyByAddress(next(WINDOWS_INTEGERS)));
    }
    if ty.holds_floats() || ty.is_vector() {
        return match vector_pieces(function, ty)? {
            pieces if pieces.ty.bits() <= 64 => Ok(Passing::Direct(pieces, vec![next(&VECTORS[..4])])),
            pieces if pieces.count == 1 && !is_x87(ty) => {
                Ok(Passing::Indirect(pieces, next(WINDOWS_INTEGERS)))
            }
            _ => cannot_pass(ty),
        };
    }
    let pieces = integer_pieces(ty, parameter.extension, 8, 64);
    let list: &[PhysReg] = match pieces.ty.bits() {
        8 => &[CL, DL, R8B, R9B],
        16 => &[CX, DX, R8W, R9W],
        32 => &[ECX, EDX, R8D, R9D],
        _ => WINDOWS_INTEGERS,
    };
    Ok(Passing::Direct(pieces, (0..pieces.count).map(|_| next(list)).collect()))
}

fn is_i128(ty: LowLevelType) -> bool {
    ty.is_scalar() && !ty.holds_floats() && ty.bits() == 128
}

impl CallLowering for X86 {
    fn assign_arguments(&self, function: &MachineFunction, signature: &Signature<'_>) -> Covered<Assignment> {
        require_convention(signature, &["ccc", "fastcc", "coldcc", "x86_64_sysvcc", "win64cc"])?;
        let (mut assigner, is_windows) = (Assigner::default(), is_of_windows(function, signature.convention));
        assigner.slot(if is_windows { HOME_BYTES } else { 0 }, 8);
        for parameter in &signature.parameters {
            if parameter.leaves.len() > 1 && parameter.leaves.iter().any(|leaf| is_i128(leaf.ty)) {
                return not_covered("an argument that is an aggregate with an `i128`");
            }
            for ty in parameter.leaves.iter().map(|leaf| scalarized(leaf.ty)) {
                let passing = match parameter.role {
                    _ if is_windows => assign_windows_argument(function, &mut assigner, ty, parameter)?,
                    Role::ByValue { size, alignment } => {
                        Passing::CopyOnStack(assigner.slot(size.max(8).next_multiple_of(8), alignment.max(8)))
                    }
                    _ => assign_argument(
                        function,
                        &mut assigner,
                        ty,
                        (parameter.extension, signature.is_variadic),
                    )?,
                };
                assigner.push(passing);
            }
        }
        Ok(assigner.0)
    }

    fn assign_result(&self, function: &MachineFunction, result: &Parameter) -> Covered<Option<Vec<Passing>>> {
        let (subtarget, mut assigner) = (function.subtarget(), Assigner::default());
        let has_x87 = subtarget.has(X87) && !subtarget.has(SOFT_FLOAT) && !subtarget.triple().is_windows();
        let mut x87_stack = [FP0, FP1].into_iter().filter(|_| has_x87);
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
        if is_of_windows(function, function.calling_convention()) {
            return Ok(VaList::Pointer {
                slot: 8,
                integers: WINDOWS_INTEGERS,
                stack_start: HOME_BYTES as i64,
            });
        }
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
        let is_windows = is_of_windows(&builder.function, site.signature.convention);
        if site.signature.is_variadic && is_windows {
            // The callee saves only the integer registers.
            for (reg, value) in inputs.clone() {
                if let Some(position) = VECTORS.iter().position(|&vector| vector == reg) {
                    inputs.push((WINDOWS_INTEGERS[position], builder.resize(value, 64, G_ANYEXT)));
                }
            }
        } else if site.signature.is_variadic {
            let vectors = site.assignment.registers_used[Assigner::FLOATS];
            inputs.push((AL, builder.constant(LowLevelType::scalar(8), vectors as i128)));
        }
        let call = match site.callee {
            Callee::Symbol(symbol) => NewInstr::new(CALL64pcrel32).operand(symbol),
            Callee::Pointer(pointer) => NewInstr::new(CALL64r).reg(in_class(builder, pointer, GR64)),
        };
        call.operand(Operand::RegMask(RegMask::Named(if is_windows { CSR_WIN64 } else { CSR_64 })))
    }

    fn return_instr(&self, _: &MachineFunction) -> NewInstr {
        NewInstr::new(RET).operand(0)
    }

    fn has_fast_fma(&self, subtarget: &Subtarget, bits: u64) -> bool {
        let has_width = matches!(bits, 32 | 64) || bits == 16 && subtarget.has(AVX512FP16);
        has_width && (subtarget.has(FMA) || subtarget.has(FMA4)) && !subtarget.has(SOFT_FLOAT)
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
