//! The MachineVerifier. It accepts what llc's verifier accepts. It also accepts some forms that LLVM's back
//! ends emit although llc's verifier refuses them.

mod blocks;
mod call_frames;
mod generic;
mod instrs;
mod operands;
mod physical;
mod virtuals;

use rllc_mir::{Block, Diagnostic, Instr, InstrFault, MachineFunction, Operand, Properties, Reg, Span};

/// The verifier stops after this many faults in one function.
const MAX_FAULTS: usize = 20;

/// Checks that a function is well formed, and gives every independent fault, up to a cap.
/// One that states `failsVerification` or `failedISel` is not checked, nor is one with unknown registers.
#[doc(alias = "MachineVerifier")]
pub fn verify(function: &MachineFunction) -> Result<(), Vec<Diagnostic>> {
    let is_exempt =
        function.header.properties.intersects(Properties::FAILS_VERIFICATION | Properties::FAILED_ISEL);
    if is_exempt || function.obscurity().is_some() {
        return Ok(());
    }
    let mut faults = Faults(Vec::new());
    let tracks_liveness = function.has(Properties::TRACKS_REG_LIVENESS);
    let (mut physical, mut virtuals) =
        (physical::PhysRegChecker::new(function), virtuals::VirtRegChecker::new(function));
    let mut structure = blocks::BlockChecker::new(function);
    let mut frames = call_frames::CallFrameChecker::new(function);
    for block in function.blocks() {
        structure.check(block, &mut faults);
        physical.enter(block);
        for instr in block.instrs() {
            if let Err(fault) = instrs::check(instr) {
                faults.add(|| operands::explain(instr, fault));
            }
            frames.note(instr);
            if tracks_liveness && !instr.is_debug() {
                for (index, operand) in instr.operands().iter().enumerate() {
                    match *operand {
                        Operand::Reg(operand) => match operand.reg.virt() {
                            Some(reg) => virtuals.visit(instr, index, reg, operand, &mut faults),
                            None => physical.visit(instr, index, operand, &mut faults),
                        },
                        Operand::RegMask(mask) => physical.visit_mask(mask),
                        _ => {}
                    }
                }
            }
            if tracks_liveness && !instr.flags().contains(rllc_mir::InstrFlags::BUNDLED_SUCC) {
                physical.step();
                virtuals.step(block);
            }
        }
        physical.leave(block, &mut faults);
    }
    frames.check(&mut faults);
    // Liveness across blocks follows the edges, and wrong ones would only add noise.
    if faults.0.is_empty() {
        virtuals.check_across_blocks(&mut faults);
    }
    faults.0.sort_by_key(|fault| fault.span.start);
    if faults.0.is_empty() { Ok(()) } else { Err(faults.0) }
}

struct Faults(Vec<Diagnostic>);

impl Faults {
    #[cold]
    fn add(&mut self, make: impl FnOnce() -> Diagnostic) {
        if self.0.len() < MAX_FAULTS {
            self.0.push(make());
        }
    }

    #[cold]
    fn at(&mut self, span: Span, message: &str) {
        self.add(|| Diagnostic::error(span, message));
    }
}

type Checked = Result<(), InstrFault>;

/// Fails for the whole instruction unless `holds`.
#[inline]
fn require(holds: bool, message: &str) -> Checked {
    if holds { Ok(()) } else { InstrFault::whole(message) }
}

/// Fails at an operand unless `holds`.
#[inline]
fn require_at(index: usize, holds: bool, message: &str) -> Checked {
    if holds { Ok(()) } else { InstrFault::at(index, message) }
}

/// A block as the input labels it, since its number may have changed on reading.
fn label(block: Block<'_>) -> String {
    let written = block.function().source().slice(block.span());
    let is_own = written.starts_with("bb.") && block.prev().is_none_or(|prev| prev.span() != block.span());
    if is_own { written.to_owned() } else { format!("{block:?}") }
}

/// The register at a position as the input names it, since its number may have changed on reading.
fn written(instr: Instr<'_>, index: usize) -> String {
    let (function, span) = (instr.function(), instr.operand_span(index));
    let text = if span == instr.span() { "" } else { function.source().slice(span) };
    let name = text.split([' ', '.', ':', '(']).find(|word| word.starts_with(['%', '$']));
    name.map_or_else(|| function.reg_text(instr.reg(index).unwrap_or(Reg::NONE)), str::to_owned)
}
