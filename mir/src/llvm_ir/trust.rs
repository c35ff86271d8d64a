//! Checks that the line-based reader has found what LLVM's `LLParser` would. Unusual formatting can mislead
//! the reader. That is harmless for looking up names, but alias analysis must not conclude anything from such
//! IR.

use super::body::is_opcode;
use super::lexer::Tokens;
use super::operand::CONSTANT_FLAGS;
use super::{IrFunction, Module};
use crate::Span;

impl Module {
    /// Whether the globals, types, attribute groups and metadata are read as LLVM reads them.
    pub fn is_read_exactly(&self) -> bool {
        *self.is_read_exactly.get_or_init(|| {
            self.index.redefinition.is_none()
                && !has_block_comment(self.text())
                && !self.names_address_space()
        })
    }

    /// Whether an address space is given other than by its decimal number, as in `addrspace("A")`.
    fn names_address_space(&self) -> bool {
        let text = self.text();
        memchr::memmem::find_iter(text.as_bytes(), "addrspace").any(|at| {
            let mut tokens = Tokens::new(&text[at..]);
            tokens.eat("addrspace") && tokens.eat("(") && tokens.peek().parse::<u32>().is_err()
        })
    }
}

fn has_block_comment(text: &str) -> bool {
    if memchr::memmem::find(text.as_bytes(), b"/*").is_none() {
        return false;
    }
    let mut tokens = Tokens::new(text);
    // It may be in a string or a line comment, so only what lies between tokens counts.
    let mut previous_end = 0;
    loop {
        let skipped = &text[previous_end..text.len() - tokens.rest().len()];
        if skipped.lines().any(|line| line.trim_ascii_start().starts_with("/*")) {
            return true;
        }
        if tokens.next().is_none() {
            return false;
        }
        previous_end = tokens.since(text).len();
    }
}

/// Whether the opcode before these tokens is that of a constant expression.
fn opens_constant(mut tokens: Tokens) -> bool {
    tokens.find(|token| !CONSTANT_FLAGS.contains(token)) == Some("(")
}

impl IrFunction<'_> {
    /// Whether every instruction, name and label of the body has been found.
    pub fn is_read_exactly(self) -> bool {
        *self.body().is_read_exactly.get_or_init(|| {
            self.module.is_read_exactly() && !self.body().is_misnumbered && self.tokens_agree_with_lines()
        })
    }

    /// Finds the instructions and labels again, without regard to lines.
    fn tokens_agree_with_lines(self) -> bool {
        let (whole, body) = (self.module.source.text(), self.body());
        let mut instructions =
            body.values.iter().filter(|value| value.block.is_some()).map(|value| value.text);
        let mut tokens = Tokens::new(self.text(self.header().body));
        // The last tree and the one before it.
        let (mut previous, mut earlier) = ("", "");
        while let Some(tree) = tokens.inlined_tree() {
            match tree.as_bytes()[0] {
                b'}' => return Span::within(whole, tree).end == body.end && instructions.next().is_none(),
                b':' if self.operand_block(&format!("%{previous}")).is_none() => return false,
                b'a'..=b'z' if is_opcode(tree) => {
                    let follows_its_opcode = matches!(previous, "tail" | "musttail" | "notail" | "atomicrmw")
                        || (earlier, previous) == ("atomicrmw", "volatile");
                    if !follows_its_opcode && !tokens.rest().starts_with(':') && !opens_constant(tokens) {
                        let start = Span::within(whole, tree).start;
                        let name_is_on_its_line = || {
                            let name = Span::within(whole, earlier);
                            !self.text(Span { start: name.start, end: start }).as_bytes().contains(&b'\n')
                        };
                        if instructions.next().is_none_or(|text| text.start != start)
                            || previous == "=" && !name_is_on_its_line()
                        {
                            return false;
                        }
                    }
                }
                _ => {}
            }
            (earlier, previous) = (previous, tree);
        }
        false
    }
}
