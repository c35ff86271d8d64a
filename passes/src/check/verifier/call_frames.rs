//! Call frames: each set-up meets one tear-down of the same size on every path.

use rllc_mir::{Block, BlockId, Diagnostic, IdMap, Instr, MachineFunction, Opcode};

use super::{Faults, label};

/// The size of the frame that is open, if one is.
type Open = Option<i64>;

pub(super) struct CallFrameChecker<'f> {
    function: &'f MachineFunction,
    opcodes: [Opcode; 2],
    /// The set-ups and tear-downs, in the order of the text.
    found: Vec<Instr<'f>>,
}

impl<'f> CallFrameChecker<'f> {
    pub(super) fn new(function: &'f MachineFunction) -> Self {
        Self {
            function,
            opcodes: function.target().call_frame_opcodes(function.subtarget()),
            found: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn note(&mut self, instr: Instr<'f>) {
        if self.opcodes.contains(&instr.opcode()) {
            self.found.push(instr);
        }
    }

    pub(super) fn check(mut self, faults: &mut Faults) {
        let function = self.function;
        let (Some(first), Some(entry)) = (self.found.first(), function.entry()) else { return };
        if !function.is_ssa() && !function.frame.info.adjusts_stack {
            let fault = Diagnostic::error(
                first.span(),
                "the function has call frames, but does not state `adjustsStack`",
            );
            faults.add(|| fault.with_help("add `adjustsStack: true` below `frameInfo:`"));
        }
        self.found.sort_by_key(|marker| marker.block_id());
        let mut on_entry = IdMap::<BlockId, Option<Open>>::filled(function.block_count(), None);
        on_entry[entry.id()] = Some(None);
        let mut pending = vec![(entry, None)];
        while let Some((block, open)) = pending.pop() {
            let Some(open) = self.through(block, open, faults) else { return };
            for successor in block.successors().iter().map(|&id| function.block(id)) {
                match on_entry[successor.id()].replace(open) {
                    None => pending.push((successor, open)),
                    Some(other) if other == open => {}
                    Some(_) => {
                        let message = format!(
                            "the paths into `{}` disagree on whether a call frame is open, or on its size",
                            label(successor)
                        );
                        return faults.at(successor.span(), &message);
                    }
                }
            }
        }
    }

    /// The call frame that is open at the end of a block, or `None` after a fault.
    fn through(&self, block: Block<'_>, mut open: Open, faults: &mut Faults) -> Option<Open> {
        let mut fail = |span, message: String| {
            faults.at(span, &message);
            None
        };
        let (stated, actual) = (block.attributes().call_frame_size, open.unwrap_or(0));
        if i64::from(stated) != actual {
            return fail(
                block.span(),
                format!("the block has `call-frame-size {stated}`, but {actual} bytes are open on entry"),
            );
        }
        let start = self.found.partition_point(|marker| marker.block_id() < block.id());
        for marker in self.found[start..].iter().take_while(|marker| marker.block_id() == block.id()) {
            let size = marker.imm(0).unwrap_or(0);
            open = match (marker.opcode() == self.opcodes[0], open) {
                (true, None) => Some(size.saturating_add(marker.imm(1).unwrap_or(0))),
                (false, Some(opened)) if opened == size => None,
                (true, Some(_)) => {
                    return fail(marker.span(), "a call frame is set up while another is open".into());
                }
                (false, None) => {
                    return fail(marker.span(), "a call frame is torn down, but none is open".into());
                }
                (false, Some(opened)) => {
                    return fail(
                        marker.span(),
                        format!("a call frame of {opened} bytes is torn down as one of {size}"),
                    );
                }
            };
        }
        match block.last().filter(|_| open.is_some() && block.is_return_block()) {
            Some(exit) => fail(exit.span(), "the function returns while a call frame is open".into()),
            None => Some(open),
        }
    }
}
