//! What llc needs in order to read code that it has itself printed.

use rllc_mir::Opcode;
use rllc_mir::facts::{OpcodeFlags, TargetFacts};

use super::text::pattern;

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

/// Whether PowerPC code reads `$x2` as the TOC pointer, and not as a register that was allocated.
pub(super) fn uses_toc_pointer(body: &str) -> bool {
    pattern!(r"\$x2\b").is_match(body) && !pattern!(r"renamable \$[xr]2\b|liveins:.*\$[xr]2\b").is_match(body)
}

/// LLC-QUIRK: MIR cannot say that a function uses the TOC, so llc does not reserve `$x2`, and refuses to read it.
pub(super) fn with_undefined_toc_pointer(code: &str) -> String {
    let used = pattern!(r"(, implicit|,|[A-Z]\w*) (?:killed )?\$x2(,|$)");
    used.replace_all(code, "$1 undef $$x2$2").into_owned()
}
