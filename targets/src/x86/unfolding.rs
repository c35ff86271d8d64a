//! Splitting an instruction with a folded load into that load and its register form, by `facts/x86/folding.txt`.

use rllc_mir::facts::{Blob, generic};
use rllc_mir::{
    Instr, InstrFlags, InstrId, MachineFunction, NewInstr, Opcode, Operand, Place, RegClassId, RegConstraint,
};
use zerocopy::{FromBytes, Immutable};

use super::folding::ADDRESS_OPERANDS;
use crate::common::views::Views;

classes!(x86: GR8, GR16, GR32, GR64, VR64, FR16X, FR32X, FR64X, VR128X, VR256X, VR512, VK16, VK32, VK64);
features!(x86: AVX, AVX512F, AVX512VL, AVX512FP16, EGPR);
opcodes!(x86: MOV8rm, MOV16rm, MOV32rm, MOV64rm, MMX_MOVQ64rm, VMOVSHZrm_alt);
opcodes!(x86: KMOVWkm, KMOVDkm, KMOVQkm, KMOVWkm_EVEX, KMOVDkm_EVEX, KMOVQkm_EVEX);
opcodes!(x86: MOVSSrm_alt, VMOVSSrm_alt, VMOVSSZrm_alt, MOVSDrm_alt, VMOVSDrm_alt, VMOVSDZrm_alt);
opcodes!(x86: MOVAPSrm, VMOVAPSrm, VMOVAPSZ128rm_NOVLX, VMOVAPSZ128rm, VMOVAPSZrm);
opcodes!(x86: MOVUPSrm, VMOVUPSrm, VMOVUPSZ128rm_NOVLX, VMOVUPSZ128rm, VMOVUPSZrm);
opcodes!(x86: VMOVAPSYrm, VMOVAPSZ256rm_NOVLX, VMOVAPSZ256rm, VMOVUPSYrm, VMOVUPSZ256rm_NOVLX, VMOVUPSZ256rm);

/// `pack/folding.rs` writes the fields in this order.
#[derive(FromBytes, Immutable)]
#[repr(C)]
struct UnfoldedLoad {
    opcode: Opcode,
    register_form: Opcode,
    /// Where the address starts.
    position: u32,
    /// The load of an embedded broadcast, or [`NO_BROADCAST`].
    broadcast: Opcode,
}

const NO_BROADCAST: Opcode = generic::PHI;

/// Sorted by opcode.
pub(crate) struct UnfoldedLoads(&'static [UnfoldedLoad]);

impl UnfoldedLoads {
    pub fn new(blob: Blob) -> Self {
        Self(blob.table("unfolded-loads"))
    }
}

pub(super) fn insert_unfolded_load(function: &mut MachineFunction, id: InstrId) -> Option<[InstrId; 2]> {
    let instr = function.instr(id);
    let rows = Views::of(instr.facts()).unfolded_loads.0;
    let row = &rows[rows.binary_search_by_key(&instr.opcode(), |row| row.opcode).ok()?];
    let position = row.position as usize;
    let class = instr.subtarget().operand_class(row.register_form, position)?;
    let opcode = if row.broadcast == NO_BROADCAST { whole_load(instr, class)? } else { row.broadcast };
    if instr.facts().lacks_opcode(opcode) {
        return None;
    }
    let address = instr.operands().get(position..position + ADDRESS_OPERANDS)?.to_vec();
    let load = NewInstr::new(opcode).written_at(instr.span()).mem_operands(instr.mem_operands());
    // LLC-QUIRK: the register form loses flags such as `nofpexcept`.
    let rest = NewInstr::copy_of(instr).mem_operands(&[]).flags(instr.flags() - InstrFlags::PROMISES);

    let loaded = function.new_vreg(RegConstraint::Class(class), None);
    let load = function.insert(Place::Before(id), load.def(loaded).operands(address));
    let rest = function.insert(Place::Before(id), rest);
    for _ in 1..ADDRESS_OPERANDS {
        function.remove_operand(rest, position);
    }
    function.set_operand(rest, position, Operand::use_of(loaded));
    match test_for(row.register_form).filter(|_| function.instr(rest).imm(1) == Some(0)) {
        Some(test) => {
            function.set_operand(rest, 1, Operand::use_of(loaded));
            function.set_opcode(rest, test);
        }
        None => function.set_opcode(rest, row.register_form),
    }
    Some([load, rest])
}

/// The shorter way to compare a register with 0.
fn test_for(compare: Opcode) -> Option<Opcode> {
    super::values::TESTS.iter().find(|pair| pair.1 == compare).map(|pair| pair.0)
}

/// The opcode that loads a whole register of a class from the memory that `instr` reads. In LLVM this is
/// `getLoadRegOpcode`.
fn whole_load(instr: Instr<'_>, class: RegClassId) -> Option<Opcode> {
    let subtarget = instr.subtarget();
    let bytes = u64::from(subtarget.class_spill_bytes(class).0);
    let is_aligned = instr.mem_operands().iter().all(|access| access.align() >= bytes);
    // The lists below have a load for SSE, for AVX, for AVX-512 and for AVX-512 with the short vectors.
    let level = [AVX, AVX512F, AVX512VL].iter().rposition(|&feature| subtarget.has(feature));
    let by_level = |loads: [Opcode; 4]| loads[level.map_or(0, |level| level + 1)];
    let by_encoding = |vex, evex| if subtarget.has(EGPR) { evex } else { vex };
    let register_files = [GR8, GR16, GR32, GR64, VR64, FR32X, FR64X, FR16X, VR128X, VR256X, VR512];
    let holds_class = |&file: &RegClassId| {
        instr.facts().is_subclass(class, file) && u64::from(subtarget.class_spill_bytes(file).0) == bytes
    };
    Some(match register_files.into_iter().chain([VK16, VK32, VK64]).find(holds_class)? {
        GR8 => MOV8rm,
        GR16 => MOV16rm,
        GR32 => MOV32rm,
        GR64 => MOV64rm,
        VR64 => MMX_MOVQ64rm,
        VK16 => by_encoding(KMOVWkm, KMOVWkm_EVEX),
        VK32 => by_encoding(KMOVDkm, KMOVDkm_EVEX),
        VK64 => by_encoding(KMOVQkm, KMOVQkm_EVEX),
        FR16X if subtarget.has(AVX512FP16) => VMOVSHZrm_alt,
        FR32X => by_level([MOVSSrm_alt, VMOVSSrm_alt, VMOVSSZrm_alt, VMOVSSZrm_alt]),
        FR64X => by_level([MOVSDrm_alt, VMOVSDrm_alt, VMOVSDZrm_alt, VMOVSDZrm_alt]),
        VR128X if is_aligned => by_level([MOVAPSrm, VMOVAPSrm, VMOVAPSZ128rm_NOVLX, VMOVAPSZ128rm]),
        VR128X => by_level([MOVUPSrm, VMOVUPSrm, VMOVUPSZ128rm_NOVLX, VMOVUPSZ128rm]),
        VR256X if is_aligned => by_level([VMOVAPSYrm, VMOVAPSYrm, VMOVAPSZ256rm_NOVLX, VMOVAPSZ256rm]),
        VR256X => by_level([VMOVUPSYrm, VMOVUPSYrm, VMOVUPSZ256rm_NOVLX, VMOVUPSZ256rm]),
        VR512 if is_aligned => VMOVAPSZrm,
        VR512 => VMOVUPSZrm,
        _ => return None,
    })
}
