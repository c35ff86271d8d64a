//! Lowers the pseudos that ask the allocator for a Zilsd register pair: to `ld` or `sd` if they got one, and
//! otherwise back to two accesses of a word.

use rllc_mir::{
    Instr, InstrId, MachineFunction, NewInstr, Operand, PhysReg, Place, RegFlags, RegOperand, SymbolKind,
    SymbolOperand,
};
use rllc_targets::{opcodes, registers, sub_regs};
use smallvec::{SmallVec, smallvec};

use crate::PassContext;
use crate::transform::load_store::{Change, Reason, check_unpinned};

opcodes!(riscv: PseudoLD_RV32_OPT, PseudoSD_RV32_OPT, LD_RV32, SD_RV32, LW, SW);
registers!(riscv: X0, X0_Pair);
sub_regs!(riscv: SUB_GPR_EVEN, SUB_GPR_ODD);

const KEPT: Change = Change {
    name: "RegisterPair",
    outcome: "has an even register and the next",
    other: "",
    statistic: "Zilsd pairs kept",
};
const SPLIT: Change = Change {
    name: "Split",
    outcome: "is split in two, since its registers are no pair",
    other: "",
    statistic: "Zilsd pairs split",
};

const OFFSETS: std::ops::RangeInclusive<i64> = -2048..=2047;
/// The flags that the new operands inherit.
const INHERITED: RegFlags = RegFlags::DEF.union(RegFlags::DEAD).union(RegFlags::KILL).union(RegFlags::UNDEF);

pub(super) fn lower_pseudos(function: &mut MachineFunction, context: &mut PassContext<'_>) {
    let is_pseudo = |instr: &Instr<'_>| matches!(instr.opcode(), PseudoLD_RV32_OPT | PseudoSD_RV32_OPT);
    let pseudos: Vec<InstrId> = function.instrs().filter(is_pseudo).map(Instr::id).collect();
    for id in pseudos {
        let pseudo = function.instr(id);
        match check_unpinned(pseudo).and_then(|()| lower(pseudo)) {
            Ok(instrs) => {
                tracing::debug!(target: "riscv-load-store-opt", "lowered {} in {:?}", pseudo.name(), pseudo.block());
                let change = if instrs.len() == 1 { KEPT } else { SPLIT };
                let mut last = None;
                for instr in instrs {
                    last = Some(function.insert(Place::Before(id), instr));
                }
                function.erase(id);
                change.report(context, function, [id, id], last);
            }
            Err(reason) => reason.report(context, pseudo, "is not lowered"),
        }
    }
}

fn lower(pseudo: Instr<'_>) -> Result<SmallVec<[NewInstr; 2]>, Reason> {
    let &[Operand::Reg(low), Operand::Reg(high), Operand::Reg(base), offset, ..] = pseudo.operands() else {
        return Err(Reason::NotBasePlusOffset);
    };
    let [low, high, base] =
        [low, high, base].map(|operand| RegOperand::new(operand.reg, operand.flags & INHERITED));
    let loads = pseudo.opcode() == PseudoLD_RV32_OPT;
    let access = |opcode, data: RegOperand, base: RegOperand, offset: Operand| {
        let new = NewInstr::new(opcode).origin(pseudo).mem_operands(pseudo.mem_operands());
        new.operand(data).operand(base).operand(offset)
    };
    if let Some(pair) = register_pair(pseudo, low, high) {
        // If only one half is undefined, the pair still has a value that matters.
        let data = RegOperand::new(pair, low.flags & high.flags);
        return Ok(smallvec![access(if loads { LD_RV32 } else { SD_RV32 }, data, base, offset)]);
    }
    let mut halves = [(low, offset), (high, next_word(offset).ok_or(Reason::Offset(pseudo.id()))?)];
    // The load that overwrites the base must come last.
    if loads && low.reg == base.reg {
        halves.reverse();
    }
    let [(mut first, first_offset), (second, second_offset)] = halves;
    if first.reg == base.reg || first.reg == second.reg {
        first.flags -= RegFlags::KILL;
    }
    let (opcode, live_base) =
        (if loads { LW } else { SW }, RegOperand::new(base.reg, base.flags - RegFlags::KILL));
    Ok(smallvec![access(opcode, first, live_base, first_offset), access(opcode, second, base, second_offset)])
}

/// As a pair, `$x0` stands for two words of zero, and never for `$x0` and `$x1`.
fn register_pair(pseudo: Instr<'_>, low: RegOperand, high: RegOperand) -> Option<PhysReg> {
    let (facts, low, high) = (pseudo.facts(), low.reg.phys()?, high.reg.phys()?);
    if low == X0 {
        return (high == X0).then_some(X0_Pair);
    }
    let half = |pair, index| facts.sub_reg(pair, index);
    facts
        .super_regs(low)
        .find(|&pair| half(pair, SUB_GPR_EVEN) == Some(low) && half(pair, SUB_GPR_ODD) == Some(high))
}

fn next_word(offset: Operand) -> Option<Operand> {
    use SymbolKind::{BlockAddress, ConstantPool, Global};
    match offset {
        Operand::Imm(bytes, _) => {
            bytes.checked_add(4).filter(|next| OFFSETS.contains(next)).map(Operand::from)
        }
        Operand::Symbol(symbol) if matches!(symbol.kind, Global | ConstantPool | BlockAddress) => {
            Some(Operand::Symbol(SymbolOperand { offset: symbol.offset.checked_add(4)?, ..symbol }))
        }
        _ => None,
    }
}
