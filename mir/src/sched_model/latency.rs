//! The latencies that a scheduler asks for, from whichever data the model has.

use super::SchedModel;
use crate::Opcode;
use crate::ir::{Instr, RegOperand};

/// An instruction, and the position of one of its operands.
pub type OperandAt<'f> = (Instr<'f>, usize);

impl SchedModel {
    /// Whether the target counts an opcode's result as slow to arrive. In LLVM this is
    /// `TargetInstrInfo::isHighLatencyDef`.
    #[doc(alias = "isHighLatencyDef")]
    pub fn is_high_latency(&self, opcode: Opcode) -> bool {
        let ranges = self.tables.slow_opcodes;
        ranges
            .get(ranges.partition_point(|range| range[1] < opcode.0))
            .is_some_and(|range| range[0] <= opcode.0)
    }

    /// The latency of a result for which the model has no data. In LLVM this is
    /// `TargetInstrInfo::defaultDefLatency`.
    #[doc(alias = "defaultDefLatency")]
    pub fn default_latency(&self, instr: Instr<'_>) -> u32 {
        if instr.is_transient() {
            0
        } else if instr.may_load() {
            self.machine.load_latency
        } else if self.is_high_latency(instr.opcode()) {
            self.machine.high_latency
        } else {
            1
        }
    }

    /// The cycles until all of an instruction's results are ready. In LLVM this is
    /// `TargetSchedModel::computeInstrLatency`.
    #[doc(alias = "computeInstrLatency")]
    pub fn instr_latency(&self, instr: Instr<'_>) -> u32 {
        if self.has_itineraries() || instr.is_bundle() {
            return instr.function().target().instr_latency(self, instr);
        }
        self.timing(instr).map_or_else(|| self.default_latency(instr), |timing| timing.latency())
    }

    /// The cycles until an instruction's last stage ends; 1 without itineraries.
    pub fn stage_latency(&self, instr: Instr<'_>) -> u32 {
        self.itinerary(instr).map_or(1, |itinerary| itinerary.stage_latency())
    }

    /// The cycles from a definition to a use, as their itineraries give them.
    pub fn itinerary_latency(&self, def: OperandAt<'_>, user: OperandAt<'_>) -> Option<u32> {
        self.itinerary(def.0)?.latency_to(def.1, &self.itinerary(user.0)?, user.1)
    }

    /// The cycles from a definition to a use, or to any use if none is given. The scheduling DAG then lets
    /// the target adjust it. In LLVM this is `TargetSchedModel::computeOperandLatency`.
    #[doc(alias = "computeOperandLatency")]
    pub fn operand_latency(&self, def: OperandAt<'_>, user: Option<OperandAt<'_>>) -> u32 {
        let (instr, index) = def;
        if let Some(itinerary) = self.itinerary(instr) {
            let stated = match user {
                Some(user) => instr.function().target().itinerary_latency(self, def, user),
                None => itinerary.operand_cycle(index),
            };
            return stated.unwrap_or_else(|| self.instr_latency(instr).max(self.default_latency(instr)));
        }
        let def_number = rank(def, RegOperand::is_def);
        let Some(write) = self.timing(instr).and_then(|timing| timing.writes.get(def_number)) else {
            return self.default_latency(instr);
        };
        let advance = user.and_then(|user| {
            let timing = self.timing(user.0).filter(|timing| !timing.reads.is_empty())?;
            Some(timing.read_advance(rank(user, |operand| operand.is_use() && operand.reads()), write.writer))
        });
        write.latency().saturating_add_signed(-advance.unwrap_or(0))
    }

    /// The latency of an output dependence, from an instruction to a later one that writes the same register.
    /// It is 0 on an out-of-order processor, unless the first instruction uses an unbuffered resource. In
    /// LLVM this is `TargetSchedModel::computeOutputLatency`.
    #[doc(alias = "computeOutputLatency")]
    pub fn output_latency(&self, instr: Instr<'_>) -> u32 {
        let is_unbuffered = |resource: u16| {
            self.resources.get(usize::from(resource)).is_some_and(|resource| resource.buffer_size() == 0)
        };
        let in_order = !self.is_out_of_order()
            || self
                .timing(instr)
                .is_some_and(|timing| timing.uses.iter().any(|it| is_unbuffered(it.resource)));
        in_order.into()
    }
}

/// Counts the earlier register operands that pass `is_counted`, since `SchedWrite`s are numbered among the
/// definitions and `SchedRead`s among the uses. No model describes an operand past the cap, which keeps
/// instructions with very many operands linear.
fn rank((instr, index): OperandAt<'_>, is_counted: impl Fn(RegOperand) -> bool) -> usize {
    const CAP: usize = 256;
    if index > CAP {
        return index;
    }
    instr
        .operands()
        .iter()
        .take(index)
        .filter_map(|operand| operand.as_reg())
        .filter(|&it| is_counted(it))
        .count()
}
