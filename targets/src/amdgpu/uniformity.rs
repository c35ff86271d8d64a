//! AMDGPU's sources of divergence, and the instructions and registers that are always uniform.

use rllc_mir::facts::{Blob, Names, OpcodeFlags, generic, has_bit};
use rllc_mir::{
    Instr, LaneBehaviour, LiteralKind, LowLevelType, MachineFunction, Operand, Reg, RegConstraint,
};

use super::address_spaces::{FLAT, PRIVATE};
use super::addressing::is_swizzled;
use super::kinds::{self, is_scalar_class};
use crate::common::views::Views;

opcodes!(amdgpu: WWM_COPY);
registers!(amdgpu: EXEC, EXEC_LO, SCC);
classes!(amdgpu: VREG_1);
banks!(amdgpu: SGPR);
features!(amdgpu: GLOBALLY_ADDRESSABLE_SCRATCH);

pub(crate) struct Sources {
    divergent: &'static [u64],
    uniform: &'static [u64],
    private_loads: &'static [u64],
    divergent_intrinsics: Names,
    uniform_intrinsics: Names,
}

impl Sources {
    pub fn new(blob: Blob) -> Self {
        Self {
            divergent: blob.table("divergent-opcodes"),
            uniform: blob.table("uniform-opcodes"),
            private_loads: blob.table("private-opcodes"),
            divergent_intrinsics: blob.names("divergent-intrinsics"),
            uniform_intrinsics: blob.names("uniform-intrinsics"),
        }
    }
}

/// The intrinsic that a generic instruction calls, such as `llvm.amdgcn.if`.
pub fn intrinsic_of<'f>(instr: Instr<'f>) -> Option<&'f str> {
    instr.operands().iter().find_map(|operand| match *operand {
        Operand::Literal(LiteralKind::Intrinsic, text) => {
            instr.function().text(text).strip_prefix("intrinsic(@")?.strip_suffix(')')
        }
        _ => None,
    })
}

/// Whether a register is a VGPR, an AGPR or a lane mask; `None` if it has no bank or class yet.
pub(super) fn holds_lanes(function: &MachineFunction, reg: Reg) -> Option<bool> {
    let (constraint, ty) = match reg.virt() {
        Some(reg) => (function.vreg(reg).constraint, function.vreg(reg).ty.map(LowLevelType::twin)),
        None => (RegConstraint::Class(function.facts().minimal_class(reg.phys()?)?), None),
    };
    match constraint {
        RegConstraint::Bank(bank) => Some(bank != SGPR),
        RegConstraint::Class(class) => {
            Some(!is_scalar_class(function.facts(), class) || ty == Some(LowLevelType::scalar(1)))
        }
        _ => None,
    }
}

/// Whether a cast from private to flat is divergent, as it is where scratch is globally addressable.
fn exposes_lane_address(instr: Instr<'_>) -> bool {
    let mut spaces = instr
        .operands()
        .iter()
        .filter_map(|operand| instr.function().vreg(operand.vreg()?).ty?.address_space());
    instr.subtarget().has(GLOBALLY_ADDRESSABLE_SCRATCH)
        && (spaces.next(), spaces.next()) == (Some(FLAT), Some(PRIVATE))
}

/// Whether a register holds a divergent `i1`, with a bit for each lane.
fn is_lane_condition(function: &MachineFunction, reg: Reg) -> bool {
    let Some(info) = reg.virt().map(|reg| function.vreg(reg)) else { return false };
    info.constraint == RegConstraint::Class(VREG_1)
        || info.ty.map(LowLevelType::twin) == Some(LowLevelType::scalar(1))
            && info.constraint != RegConstraint::Bank(SGPR)
}

/// Whether a copy, a PHI or a SALU instruction turns the bits of an SGPR into a divergent `i1`. `$exec` does
/// not count, since every active lane has its bit set there, and nor does `$scc`, which is one bit for the
/// whole wave.
fn unpacks_mask(instr: Instr<'_>) -> bool {
    let function = instr.function();
    let is_mask = |reg: Reg| match reg.virt() {
        Some(virt) => {
            function.vreg(virt).ty.map(LowLevelType::twin) != Some(LowLevelType::scalar(1))
                && holds_lanes(function, reg) == Some(false)
        }
        None => !matches!(reg.phys(), None | Some(EXEC | EXEC_LO | SCC)),
    };
    !is_generic(instr)
        && !kinds::is(instr, kinds::VALU)
        && instr.defs().any(|def| is_lane_condition(function, def.reg))
        && reads(instr, is_mask)
}

fn is_generic(instr: Instr<'_>) -> bool {
    instr.opcode_flags().contains(OpcodeFlags::PRE_ISEL)
}

fn reads(instr: Instr<'_>, is_wanted: impl Fn(Reg) -> bool) -> bool {
    instr.reg_operands().any(|(_, used)| used.reads() && is_wanted(used.reg))
}

/// Whether a load may read private memory, where one address holds a different value in each lane. A flat
/// address may be private, and a swizzled buffer's descriptor may add the lane's number in the same way.
fn may_load_private(instr: Instr<'_>) -> bool {
    let accesses = instr.mem_operands();
    let states_private = accesses.iter().any(|access| matches!(access.address_space, FLAT | PRIVATE));
    if has_bit(Views::of(instr.facts()).divergence.private_loads, instr.opcode().index()) {
        accesses.is_empty() || states_private || is_swizzled(instr)
    } else {
        states_private && intrinsic_of(instr).is_some()
    }
}

pub(super) fn lane_behaviour(instr: Instr<'_>) -> LaneBehaviour {
    let (sources, opcode, function) =
        (&Views::of(instr.facts()).divergence, instr.opcode(), instr.function());
    let intrinsic = intrinsic_of(instr);
    let is_among = |names: Names| intrinsic.is_some_and(|name| names.find(name).is_some());
    let is_vector = |reg: Reg| holds_lanes(function, reg) == Some(true);
    if has_bit(sources.uniform, opcode.index()) || is_among(sources.uniform_intrinsics) {
        return LaneBehaviour::Uniform;
    }
    let is_source = has_bit(sources.divergent, opcode.index())
        || is_among(sources.divergent_intrinsics)
        || may_load_private(instr)
        || unpacks_mask(instr)
        // Nothing is known of a physical VGPR's value, or of what inline assembly writes to a VGPR.
        || reads(instr, |reg| reg.phys().is_some() && is_vector(reg))
        || instr.is_inline_asm() && instr.defs().any(|def| holds_lanes(function, def.reg) != Some(false));
    let diverges = if is_source {
        true
    } else if matches!(opcode, generic::COPY | WWM_COPY) {
        let source = instr.reg(1).and_then(Reg::phys);
        if source
            .and_then(|reg| function.facts().minimal_class(reg))
            .is_some_and(|class| is_scalar_class(function.facts(), class))
        {
            return LaneBehaviour::Uniform;
        }
        source.is_some()
    } else if opcode == generic::G_ADDRSPACE_CAST || intrinsic == Some("llvm.amdgcn.addrspacecast.nonnull") {
        exposes_lane_address(instr)
    } else {
        // After instruction selection, whatever reads a VGPR is taken to be divergent. As in LLVM, a FLAT
        // load is divergent only if its address is.
        let is_flat_load = kinds::is(instr, kinds::FLAT) && instr.may_load();
        !is_generic(instr) && !is_flat_load && reads(instr, is_vector)
    };
    if diverges { LaneBehaviour::Divergent } else { LaneBehaviour::FollowsOperands }
}
