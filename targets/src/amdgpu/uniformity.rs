//! Which of AMDGPU's instructions and registers give each lane a value of its own.

use std::sync::LazyLock;

use rllc_mir::facts::{Names, OpcodeFlags, generic, has_bit};
use rllc_mir::{
    Instr, LaneBehaviour, LiteralKind, LowLevelType, MachineFunction, Operand, Reg, RegConstraint,
};

use super::address_spaces::{FLAT, PRIVATE};
use super::kinds::is_scalar_class;
use super::{BLOB, FACTS};

opcodes!(amdgpu: WWM_COPY);
banks!(amdgpu: SGPR);
features!(amdgpu: GLOBALLY_ADDRESSABLE_SCRATCH);

struct Sources {
    divergent: &'static [u64],
    uniform: &'static [u64],
    private_loads: &'static [u64],
    divergent_intrinsics: Names,
    uniform_intrinsics: Names,
}

static SOURCES: LazyLock<Sources> = LazyLock::new(|| Sources {
    divergent: BLOB.table("divergent-opcodes"),
    uniform: BLOB.table("uniform-opcodes"),
    private_loads: BLOB.table("private-opcodes"),
    divergent_intrinsics: BLOB.names("divergent-intrinsics"),
    uniform_intrinsics: BLOB.names("uniform-intrinsics"),
});

/// The intrinsic that a generic instruction calls, such as `llvm.amdgcn.if`.
pub fn intrinsic_of<'f>(instr: Instr<'f>) -> Option<&'f str> {
    instr.operands().iter().find_map(|operand| match *operand {
        Operand::Literal(LiteralKind::Intrinsic, text) => {
            instr.function().text(text).strip_prefix("intrinsic(@")?.strip_suffix(')')
        }
        _ => None,
    })
}

/// Whether a register holds a value or a bit for each lane; `None` if it has no bank or class yet.
pub(super) fn holds_lanes(function: &MachineFunction, reg: Reg) -> Option<bool> {
    let (constraint, ty) = match reg.virt() {
        Some(reg) => (function.vreg(reg).constraint, function.vreg(reg).ty),
        None => (RegConstraint::Class(FACTS.minimal_class(reg.phys()?)?), None),
    };
    match constraint {
        RegConstraint::Bank(bank) => Some(bank != SGPR),
        RegConstraint::Class(class) => Some(!is_scalar_class(class) || ty == Some(LowLevelType::scalar(1))),
        _ => None,
    }
}

/// Where scratch memory has global addresses, those of a private pointer depend on the lane.
fn exposes_lane_address(instr: Instr<'_>) -> bool {
    let mut spaces = instr
        .operands()
        .iter()
        .filter_map(|operand| instr.function().vreg(operand.vreg()?).ty?.address_space());
    instr.subtarget().has(GLOBALLY_ADDRESSABLE_SCRATCH)
        && (spaces.next(), spaces.next()) == (Some(FLAT), Some(PRIVATE))
}

pub(super) fn lane_behaviour(instr: Instr<'_>) -> LaneBehaviour {
    let (sources, opcode) = (&*SOURCES, instr.opcode());
    let intrinsic = intrinsic_of(instr);
    let is_among = |names: Names| intrinsic.is_some_and(|name| names.find(name).is_some());
    if has_bit(sources.uniform, opcode.index()) || is_among(sources.uniform_intrinsics) {
        return LaneBehaviour::Uniform;
    }
    let diverges = if has_bit(sources.divergent, opcode.index()) || is_among(sources.divergent_intrinsics) {
        true
    } else if matches!(opcode, generic::COPY | WWM_COPY) {
        let source = instr.reg(1).and_then(Reg::phys);
        if source.and_then(|reg| FACTS.minimal_class(reg)).is_some_and(is_scalar_class) {
            return LaneBehaviour::Uniform;
        }
        source.is_some()
    } else if has_bit(sources.private_loads, opcode.index()) {
        // One private address means other memory in each lane, and a flat one may be private.
        let accesses = instr.mem_operands();
        accesses.is_empty() || accesses.iter().any(|access| matches!(access.address_space, FLAT | PRIVATE))
    } else if opcode == generic::G_ADDRSPACE_CAST || intrinsic == Some("llvm.amdgcn.addrspacecast.nonnull") {
        exposes_lane_address(instr)
    } else {
        // Selection has already decided: what reads a vector register is taken to diverge.
        !instr.opcode_flags().contains(OpcodeFlags::PRE_ISEL)
            && instr
                .reg_operands()
                .any(|(_, used)| used.reads() && holds_lanes(instr.function(), used.reg) == Some(true))
    };
    if diverges { LaneBehaviour::Divergent } else { LaneBehaviour::FollowsOperands }
}
