//! Printing blocks.

use std::fmt::Write;

use super::Printer;
use super::patchwork::{self, Gaps};
use crate::text::grammar::lexemes::is_identifier;
use crate::text::{keys, spelling};
use crate::{Block, Instr, InstrFlags, LaneMask, Probability, Span};

impl Printer<'_> {
    pub(super) fn body(&mut self, mut gaps: Option<&mut Gaps>) {
        self.separated("  \n", self.function.blocks(), |printer, block| {
            printer.label(block);
            let has_successors = printer.successors(block);
            printer.live_ins(block);
            if (has_successors || !block.live_ins().is_empty()) && block.first().is_some() {
                printer.put("  \n");
            }
            printer.instrs(block, gaps.as_deref_mut());
        });
    }

    fn label(&mut self, block: Block<'_>) {
        let (function, attributes) = (self.function, block.attributes());
        self.put("  bb.");
        self.short_number(block.id().0);
        let mut opener = " (";
        let mut attribute = |printer: &mut Self, key: &str, value: &str| {
            printer.put(opener);
            printer.put(key);
            printer.put(value);
            opener = ", ";
        };
        if let Some(name) = attributes.ir_block.map(|name| function.text(name)) {
            let bare = spelling::unquoted(name);
            if !spelling::is_slot(name) && is_identifier(&bare) {
                self.put(".");
                self.put(&bare);
            } else if !spelling::is_slot(name)
                && function.carried().is_some_and(|carried| carried.quotes_block_names)
            {
                self.put(".");
                self.put(name);
            } else {
                attribute(self, "%ir-block.", name);
            }
        }
        if attributes.machine_address_taken {
            attribute(self, "machine-block-address-taken", "");
        }
        if let Some(name) = attributes.ir_address_taken {
            attribute(self, "ir-block-address-taken %ir-block.", function.text(name));
        }
        for (key, _) in keys::block_flags(&mut attributes.clone()).into_iter().filter(|(_, set)| **set) {
            attribute(self, key, "");
        }
        if attributes.align_log2 != 0 {
            attribute(self, "align ", &(1u64 << attributes.align_log2.min(63)).to_string());
        }
        if let Some(section) = attributes.section {
            attribute(self, "bbsections ", function.text(section));
        }
        match attributes.id {
            Some((base, 0)) => attribute(self, "bb_id ", &base.to_string()),
            Some((base, clone)) => attribute(self, "bb_id ", &format!("{base} {clone}")),
            None => {}
        }
        if attributes.call_frame_size != 0 {
            attribute(self, "call-frame-size ", &attributes.call_frame_size.to_string());
        }
        if let Some(carried) = attributes.carried {
            attribute(self, function.text(carried), "");
        }
        self.put(if opener == ", " { "):\n" } else { ":\n" });
    }

    /// Prints the line, unless the reader would fill it in, and says whether it did.
    fn successors(&mut self, block: Block<'_>) -> bool {
        let weighted = !self.options.simplify || !is_even(block.probabilities());
        // Only the user's own llc knows whether control passes an opaque instruction.
        let opaque_end =
            self.function.carried().filter(|_| block.last_non_debug().is_some_and(Instr::is_opaque));
        let stated = match opaque_end {
            Some(carried) if carried.guessed_successors.contains(&block.id()) => false,
            Some(_) if block.next().is_some() && !block.last_non_debug().is_some_and(Instr::is_barrier) => {
                true
            }
            _ => {
                weighted && !block.successors().is_empty() || block.successors() != block.implied_successors()
            }
        };
        if stated {
            self.put(if block.successors().is_empty() { "    successors:" } else { "    successors: " });
            self.separated(
                ", ",
                block.successors().iter().zip(block.probabilities()),
                |printer, (successor, probability)| {
                    printer.put("%bb.");
                    printer.short_number(successor.0);
                    if weighted {
                        printer.put("(0x");
                        let digit = |shift: u32| {
                            char::from(b"0123456789abcdef"[(probability.0 >> (4 * shift)) as usize & 15])
                        };
                        printer.out.extend((0..8).rev().map(digit));
                        printer.put(")");
                    }
                },
            );
            self.put("\n");
        }
        stated
    }

    fn live_ins(&mut self, block: Block<'_>) {
        if !block.live_ins().is_empty() {
            self.put("    liveins: ");
            self.separated(", ", block.live_ins(), |printer, live| {
                printer.reg(live.reg.into());
                if live.lanes != LaneMask::ALL {
                    let _ = write!(printer.out, ":0x{:016X}", live.lanes.0);
                }
            });
            self.put("\n");
        }
    }

    fn instrs(&mut self, block: Block<'_>, mut gaps: Option<&mut Gaps>) {
        let mut next = block.first();
        while let Some(mut instr) = next {
            self.put("    ");
            if instr.is_inside_bundle() {
                self.put("  ");
            }
            if self.may_copy(instr) {
                let start = instr.span().start;
                while let Some(below) = instr.next().filter(|&below| self.continues_copy(instr, below)) {
                    instr = below;
                }
                let lines = Span { start, end: instr.span().end };
                patchwork::copy(self.function.source(), lines, self.out, gaps.as_deref_mut());
            } else {
                self.instr(instr);
            }
            next = instr.next();
            if instr.heads_bundle() {
                self.put(" {");
            }
            self.put("\n");
            if instr.is_inside_bundle() && !instr.next().is_some_and(|next| next.is_inside_bundle()) {
                self.put("    }\n");
            }
        }
    }

    /// Whether an instruction can be copied together with the one above it, and with what stands between them.
    #[inline]
    fn continues_copy(&self, above: Instr<'_>, below: Instr<'_>) -> bool {
        let between = above.span().end as usize..below.span().start as usize;
        self.function.source().text().as_bytes().get(between) == Some(b"\n    ")
            && !(above.flags() | below.flags()).intersects(InstrFlags::BUNDLED)
            && self.may_copy(below)
    }
}

/// Whether the reader would give the edges these probabilities if none were written.
fn is_even(probabilities: &[Probability]) -> bool {
    let mut normalized = probabilities.to_vec();
    Probability::normalize(&mut normalized);
    let mut even = vec![Probability::UNKNOWN; probabilities.len()];
    Probability::normalize(&mut even);
    normalized == even
}
