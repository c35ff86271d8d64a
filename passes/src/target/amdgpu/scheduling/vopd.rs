//! The DAG mutation that puts VALU instructions next to each other if a later pass can make one VOPD
//! instruction of them. That pass checks each pair again, so a wrong one costs only time.

use rllc_mir::{Instr, MachineFunction, Operand, Reg};
use rllc_targets::amdgpu::inline_constants::{
    is_inline_double_word, is_inline_word, is_packed_inline_constant,
};
use rllc_targets::amdgpu::kinds::{DOT, VOP3, is};
use rllc_targets::amdgpu::limits::generation;
use rllc_targets::{features, opcodes, operand_names, registers};
use smallvec::SmallVec;

use super::operands::*;
use crate::transform::sched::{Dag, DepKind, NodeId, fuse};

features!(amdgpu: VOPD, WAVEFRONTSIZE32, GFX1250_INSTS);
opcodes!(amdgpu: V_MOV_B32_e32, V_FMAAK_F32, V_FMAMK_F32, V_FMA_F32_e64, V_FMA_F64_e64, V_BITOP3_B32_e64);
opcodes!(amdgpu: V_ADD_F32_e32, V_SUB_F32_e32, V_SUBREV_F32_e32, V_MUL_F32_e32, V_MUL_LEGACY_F32_e32, V_FMAC_F32_e32);
opcodes!(amdgpu: V_ADD_F32_e64, V_SUB_F32_e64, V_SUBREV_F32_e64, V_MUL_F32_e64, V_MUL_LEGACY_F32_e64, V_FMAC_F32_e64);
opcodes!(amdgpu: V_MAX_F32_e32, V_MIN_F32_e32, V_CNDMASK_B32_e32, V_DOT2C_F32_F16_e32, V_DOT2C_F32_BF16_e32);
opcodes!(amdgpu: V_MAX_F32_e64, V_MIN_F32_e64, V_CNDMASK_B32_e64);
opcodes!(amdgpu: V_ADD_U32_e32, V_SUB_U32_e32, V_LSHLREV_B32_e32, V_LSHRREV_B32_e32, V_ASHRREV_I32_e32);
opcodes!(amdgpu: V_ADD_U32_e64, V_SUB_U32_e64, V_LSHLREV_B32_e64, V_LSHRREV_B32_e64, V_ASHRREV_I32_e64);
opcodes!(amdgpu: V_AND_B32_e32, V_AND_B32_e64, V_OR_B32_e32, V_XOR_B32_e32, V_XNOR_B32_e32);
opcodes!(amdgpu: V_MAX_I32_e32, V_MAX_I32_e64, V_MIN_I32_e32, V_MIN_I32_e64);
opcodes!(amdgpu: V_ADD_F64_pseudo_e32, V_MUL_F64_pseudo_e32, V_MAX_NUM_F64_e32, V_MIN_NUM_F64_e32);
opcodes!(amdgpu: V_ADD_F64_pseudo_e64, V_MUL_F64_pseudo_e64, V_MAX_NUM_F64_e64, V_MIN_NUM_F64_e64);
registers!(amdgpu: VCC_LO);
operand_names!(amdgpu: VDST, SRC0, SRC1, SRC2, SRC0_MODIFIERS, SRC1_MODIFIERS, SRC2_MODIFIERS, IMM, CLAMP, OMOD, OP_SEL);

/// An instruction tries this many later candidates as its partner.
const MAX_PARTNERS: usize = 512;
/// The scalar registers and literals that a pair may read.
const CONSTANT_BUS: usize = 2;
/// The one source modifier that VOPD3 encodes.
const NEG: i64 = 1;
/// The bits of a VGPR's encoding that are its number, and those of them that an instruction has no room for.
const VGPR_NUMBER: u16 = 0x3ff;
const VGPR_MSBS: u16 = 0x300;

/// VOPD3 is the longer encoding of gfx1250, which has more opcodes and no literal.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Vopd,
    Vopd3,
}

/// The halves of a pair in which an opcode may stand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Slot {
    X,
    Y,
    Either,
}

#[doc(alias = "getCanBeVOPD")]
fn vopd_slot(instr: Instr<'_>, is_gfx1250: bool) -> Option<Slot> {
    match instr.opcode() {
        V_MOV_B32_e32 | V_CNDMASK_B32_e32 | V_FMAC_F32_e32 | V_FMAAK_F32 | V_FMAMK_F32 | V_ADD_F32_e32
        | V_SUB_F32_e32 | V_SUBREV_F32_e32 | V_MUL_F32_e32 | V_MUL_LEGACY_F32_e32 | V_MAX_F32_e32
        | V_MIN_F32_e32 | V_DOT2C_F32_F16_e32 => Some(Slot::Either),
        V_ADD_U32_e32 | V_LSHLREV_B32_e32 | V_DOT2C_F32_BF16_e32 => Some(Slot::Y),
        V_AND_B32_e32 if !is_gfx1250 => Some(Slot::Y),
        V_SUB_U32_e32 | V_LSHRREV_B32_e32 | V_ASHRREV_I32_e32 | V_MAX_I32_e32 | V_MIN_I32_e32
            if is_gfx1250 =>
        {
            Some(Slot::Y)
        }
        _ => None,
    }
}

fn vopd3_slot(instr: Instr<'_>) -> Option<Slot> {
    match instr.opcode() {
        V_MOV_B32_e32 | V_CNDMASK_B32_e32 | V_CNDMASK_B32_e64 | V_FMAC_F32_e32 | V_FMAC_F32_e64
        | V_FMA_F32_e64 | V_ADD_F32_e32 | V_ADD_F32_e64 | V_SUB_F32_e32 | V_SUB_F32_e64
        | V_SUBREV_F32_e32 | V_SUBREV_F32_e64 | V_MUL_F32_e32 | V_MUL_F32_e64 | V_MUL_LEGACY_F32_e32
        | V_MUL_LEGACY_F32_e64 | V_MAX_F32_e32 | V_MAX_F32_e64 | V_MIN_F32_e32 | V_MIN_F32_e64
        | V_ADD_U32_e32 | V_ADD_U32_e64 | V_SUB_U32_e32 | V_SUB_U32_e64 | V_LSHLREV_B32_e32
        | V_LSHLREV_B32_e64 | V_LSHRREV_B32_e32 | V_LSHRREV_B32_e64 | V_ASHRREV_I32_e32
        | V_ASHRREV_I32_e64 | V_AND_B32_e64 => Some(Slot::Either),
        V_FMA_F64_e64 | V_ADD_F64_pseudo_e32 | V_ADD_F64_pseudo_e64 | V_MUL_F64_pseudo_e32
        | V_MUL_F64_pseudo_e64 | V_MAX_NUM_F64_e32 | V_MAX_NUM_F64_e64 | V_MIN_NUM_F64_e32
        | V_MIN_NUM_F64_e64 => Some(Slot::X),
        V_AND_B32_e32 | V_OR_B32_e32 | V_XOR_B32_e32 | V_XNOR_B32_e32 | V_MAX_I32_e32 | V_MAX_I32_e64
        | V_MIN_I32_e32 | V_MIN_I32_e64 => Some(Slot::Y),
        V_BITOP3_B32_e64 if named_imm(instr, SRC2) == Some(0) => Some(Slot::Y),
        _ => None,
    }
}

/// A VGPR or a pair of them.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Vgprs {
    first: u16,
    count: u16,
}

impl Vgprs {
    fn of(instr: Instr<'_>, reg: Reg) -> Option<Self> {
        let number = instr.facts().reg_encoding(reg.phys().filter(|_| is_vgpr(instr, reg))?) & VGPR_NUMBER;
        Some(Self { first: number, count: if bits_of(instr, reg) > 32 { 2 } else { 1 } })
    }

    /// Whether the two meet, if VGPRs are dealt out in turn to so many banks.
    fn share_bank(self, other: Self, banks: u16) -> bool {
        let banks_of = |regs: Self| (regs.first..regs.first + regs.count).map(move |number| number % banks);
        banks_of(self).any(|bank| banks_of(other).any(|it| it == bank))
    }
}

/// What an instruction would bring to a pair of one encoding.
struct Half<'f> {
    slot: Slot,
    /// The result, and then the three sources.
    vgprs: [Option<Vgprs>; 4],
    scalars: SmallVec<[Reg; 2]>,
    literals: SmallVec<[&'f Operand; 2]>,
    /// The condition of a select.
    mask: Option<Reg>,
}

fn is_inline(instr: Instr<'_>, source: &Operand) -> bool {
    source.imm().is_some_and(|value| match named_reg(instr, VDST).map(|reg| bits_of(instr, reg)) {
        Some(64) => is_inline_double_word(value),
        _ if is(instr, DOT) => is_packed_inline_constant(value),
        _ => is_inline_word(value),
    })
}

/// Whether VOPD3 has room for the modifiers and the later sources of an instruction.
fn fits_vopd3(instr: Instr<'_>) -> bool {
    let has_only = |name, bits: i64| named_imm(instr, name).is_none_or(|value| value & !bits == 0);
    let is_in_vgpr =
        |name| named(instr, name).is_none_or(|it| it.reg().is_some_and(|reg| is_vgpr(instr, reg)));
    [CLAMP, OMOD, OP_SEL].into_iter().all(|name| has_only(name, 0))
        && [SRC0_MODIFIERS, SRC1_MODIFIERS, SRC2_MODIFIERS].into_iter().all(|name| has_only(name, NEG))
        && is_in_vgpr(SRC1)
        && (is_in_vgpr(SRC2) || matches!(instr.opcode(), V_CNDMASK_B32_e64 | V_BITOP3_B32_e64))
}

impl<'f> Half<'f> {
    fn of(instr: Instr<'f>, encoding: Encoding, is_gfx1250: bool) -> Option<Self> {
        let slot = match encoding {
            Encoding::Vopd => vopd_slot(instr, is_gfx1250)?,
            Encoding::Vopd3 => vopd3_slot(instr).filter(|_| is_gfx1250 && fits_vopd3(instr))?,
        };
        // By position, since the addend of `V_FMAMK_F32` is named `src1` and is read as the third source.
        let regs = match is(instr, VOP3) {
            true => [VDST, SRC0, SRC1, SRC2].map(|name| named_reg(instr, name)),
            false => [0, 1, 2, 3].map(|index| instr.explicit_operands().get(index)?.reg()),
        };
        let first = named(instr, SRC0)?;
        let own_literal = Some(first).filter(|it| it.reg().is_none() && !is_inline(instr, it));
        let literals: SmallVec<_> = own_literal.into_iter().chain(named(instr, IMM)).collect();
        let mask = match instr.opcode() {
            V_CNDMASK_B32_e32 => Some(VCC_LO.into()),
            V_CNDMASK_B32_e64 => named_reg(instr, SRC2),
            _ => None,
        };
        (encoding == Encoding::Vopd || literals.is_empty()).then(|| Self {
            slot,
            vgprs: regs.map(|reg| Vgprs::of(instr, reg?)),
            scalars: first.reg().filter(|&reg| !is_vector_register(instr, reg)).into_iter().collect(),
            literals,
            mask,
        })
    }

    /// Equal sources take one place on the constant bus, but each select's mask takes its own.
    fn fits_constant_bus(&self, second: &Self) -> bool {
        let mut literals = self.literals.iter().chain(&second.literals);
        let literal = literals.next();
        let is_new = |reg: &&Reg| !self.scalars.contains(reg) && self.mask != Some(**reg);
        let scalars = self.scalars.len() + second.scalars.iter().filter(is_new).count();
        let masks = self.mask.iter().chain(&second.mask).count();
        literals.all(|other| Some(other) == literal)
            && usize::from(literal.is_some()) + scalars + masks <= CONSTANT_BUS
    }
}

struct Candidate<'f> {
    node: NodeId,
    instr: Instr<'f>,
    /// For VOPD and for VOPD3.
    halves: [Option<Half<'f>>; 2],
}

const ENCODINGS: [Encoding; 2] = [Encoding::Vopd, Encoding::Vopd3];

#[derive(Clone, Copy)]
struct Rules {
    is_gfx1250: bool,
    /// From gfx12, the second of two moves reads its source through another port.
    moves_read_apart: bool,
}

impl Rules {
    #[doc(alias = "checkVOPDRegConstraints")]
    fn may_pair<'f>(self, first: &Candidate<'f>, second: &Candidate<'f>) -> bool {
        let are_moves = [first.instr.opcode(), second.instr.opcode()] == [V_MOV_B32_e32; 2];
        let fits = |at: usize| {
            let (Some(a), Some(b)) = (&first.halves[at], &second.halves[at]) else { return false };
            (a.slot != b.slot || a.slot == Slot::Either)
                && a.fits_constant_bus(b)
                && self.ports_suffice(a, b, ENCODINGS[at], are_moves)
        };
        (fits(0) || fits(1)) && !second.instr.uses().any(|used| first.instr.modifies_reg(used.reg))
    }

    /// Each operand of the two halves must come from another bank of the register file.
    fn ports_suffice(self, first: &Half<'_>, second: &Half<'_>, encoding: Encoding, are_moves: bool) -> bool {
        (0..4).all(|operand| {
            let (Some(a), Some(b)) = (first.vgprs[operand], second.vgprs[operand]) else { return true };
            let clashes = match (operand, encoding) {
                (0, Encoding::Vopd) => a.share_bank(b, 2),
                (0, Encoding::Vopd3) => a.share_bank(b, VGPR_NUMBER + 1),
                _ if are_moves && self.moves_read_apart || self.is_gfx1250 && a == b => false,
                (3, Encoding::Vopd) => a.share_bank(b, 2),
                _ => a.share_bank(b, 4),
            };
            !clashes && (a.first ^ b.first) & VGPR_MSBS == 0
        })
    }
}

pub(super) fn is_available(function: &MachineFunction) -> bool {
    function.subtarget().has(VOPD) && function.subtarget().has(WAVEFRONTSIZE32)
}

/// Fuses each instruction, from the top, with the first later one that suits it.
#[doc(alias = "VOPDPairingMutation")]
pub(super) fn pair(dag: &mut Dag<'_>) {
    let subtarget = dag.function.subtarget();
    let rules =
        Rules { is_gfx1250: subtarget.has(GFX1250_INSTS), moves_read_apart: generation(subtarget) >= 12 };
    let mut candidates = Vec::new();
    for (node, instr) in dag.instrs() {
        let halves = ENCODINGS.map(|encoding| Half::of(instr, encoding, rules.is_gfx1250));
        if halves.iter().any(Option::is_some) {
            candidates.push(Candidate { node, instr, halves });
        }
    }
    for (at, first) in candidates.iter().enumerate() {
        if dag.graph.preds(first.node).iter().any(|edge| edge.kind == DepKind::Cluster) {
            continue;
        }
        let later = &candidates[at + 1..];
        let mut partners = later.iter().take(MAX_PARTNERS).filter(|second| rules.may_pair(first, second));
        if !partners.any(|second| fuse(dag.graph, first.node, second.node)) && later.len() > MAX_PARTNERS {
            dag.graph.met_caps.insert("VopdCap", "an instruction has given up its search for a VOPD partner");
        }
    }
}
