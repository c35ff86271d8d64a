//! What llc needs in order to read code that it has itself printed.

use rllc_mir::Opcode;
use rllc_mir::facts::{OpcodeFlags, TargetFacts};

use super::text::{Lines, pattern};

/// LLC-QUIRK: the reader wants every implicit operand of the opcode, though some passes leave one out or narrow it.
pub(super) fn with_implicit_operands(mut code: String, opcode: Opcode, facts: &TargetFacts) -> String {
    if facts.opcode(opcode).flags().contains(OpcodeFlags::CALL) {
        return code;
    }
    for (keyword, regs) in
        [("implicit", facts.implicit_uses(opcode)), ("implicit-def", facts.implicit_defs(opcode))]
    {
        for name in regs.iter().map(|&reg| facts.reg_name(reg)) {
            let position = |code: &str, name: &str| {
                let mut operands = pattern!(r"(implicit(?:-def)?) [a-z -]*\$(\w+)").captures_iter(code);
                operands.find(|found| &found[1] == keyword && &found[2] == name)?.get(2).map(|it| it.range())
            };
            match (position(&code, name), position(&code, &format!("{name}_lo"))) {
                (Some(_), _) => {}
                // With 32 lanes, AMDGPU narrows `$vcc` again once it has read the function.
                (None, Some(narrowed)) => code.replace_range(narrowed, name),
                // The operands end before a symbol or the like, and an instruction may have none.
                (None, None) if keyword == "implicit" && pattern!(r"implicit[^,]*$").is_match(&code) => {
                    code += &format!(", implicit undef ${name}");
                }
                (None, None) => {}
            }
        }
    }
    code
}

/// LLC-QUIRK: MIR cannot say that a PowerPC function uses the TOC, so the reader takes `$x2` for undefined. Inline
/// assembly reserves it too, even where nothing reaches it.
pub(super) fn reserve_toc_pointer(body: &mut Lines, log_line: usize) {
    if !pattern!(r"\$x2\b").is_match(body.text()) || body.text().contains("INLINEASM") {
        return;
    }
    let labels = pattern!(r"(?m)^  bb\.(\d{1,9})").captures_iter(body.text());
    let last = labels.filter_map(|found| found[1].parse::<u32>().ok()).max().unwrap_or(0);
    body.add(log_line, "");
    body.add(log_line, "  ; This block is not in the dump. It only makes llc reserve $x2.");
    body.add(log_line, &format!("  bb.{}:", last + 1));
    body.add(log_line, "    INLINEASM &\"\", 0");
}
