//! A short cut through the lines that most of a compiler's IR consists of.

use super::{Local, Reader, is_statement_word, is_terminator};
use crate::text::documents::after_spaces;
use crate::text::grammar::lexemes::{identifier, printed_number};

impl<'a> Reader<'a> {
    /// Reads a line with one label or one instruction, whose name, if any, is a
    /// number. It takes the rest of the body, and gives what follows the line.
    #[inline]
    pub(super) fn plain_line(&mut self, lines: &'a str) -> Option<&'a str> {
        let line = after_spaces(lines);
        let (number, text) = match line.as_bytes().first()? {
            b'\n' => return line.get(1..),
            b'0'..=b'9' => {
                let (rest, number) = self.free_number(line)?;
                let rest = after_spaces(rest.strip_prefix(':')?);
                let end = memchr::memchr(b'\n', rest.as_bytes())
                    .filter(|&end| end == 0 || rest.starts_with(';'))?;
                let block = self.new_block();
                self.body.slots.push((number, Local::Block(block)));
                return rest.get(end + 1..);
            }
            b'%' => {
                let (rest, number) = self.free_number(&line[1..])?;
                (Some(number), rest.strip_prefix(" = ")?)
            }
            _ => (None, line),
        };
        let (operands, opcode) = identifier(text).ok()?;
        // Either of the other two may show that the line holds more.
        let end = memchr::memchr3(b'\n', b'=', b'}', operands.as_bytes())?;
        let (text, rest) = text.split_at(opcode.len() + end);
        let rest = rest.strip_prefix('\n')?;
        match number.zip(self.open_block) {
            Some((number, block)) if !is_terminator(opcode) => {
                let value = self.push_value(text, Some(block));
                self.body.slots.push((number, Local::Value(value)));
            }
            _ if number.is_none()
                && is_statement_word(opcode)
                && matches!(operands.as_bytes(), [b' ', b'a'..=b'z', ..]) =>
            {
                self.instruction(None, opcode, text)
            }
            _ => return None,
        }
        Some(rest)
    }

    /// The number that a text starts with, if it is above all that are taken.
    #[inline(always)]
    fn free_number(&self, text: &'a str) -> Option<(&'a str, u32)> {
        let (rest, number) = printed_number(text)?;
        let is_free = |number: &u32| self.body.slots.last().is_none_or(|(last, _)| last < number);
        Some((rest, u32::try_from(number).ok().filter(is_free)?))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;

    use crate::llvm_ir::Module;
    use crate::{Source, Span};

    const LINES: [&str; 16] = [
        "",
        "#:",
        "#:       ; preds = %0",
        "#: ret void",
        "%# = load ptr, ptr %0",
        "%0# = add i8 1, 2",
        "%# = add i8 1, 2 %x = add i8 1, 2",
        "%# = invoke i8 @g() to label %1 unwind label %2",
        "%name = add i8 1, 2",
        "call void @g()",
        "tail call i8 @g()",
        "call void ()* @g()",
        "store i8 0, ptr %0",
        "br label %1",
        "ret void }",
        "i8 1, label %2",
    ];

    fn body(lines: &[(&str, u32)], indentation: &str) -> String {
        let mut text = String::from("define void @f(ptr %0) {\n");
        for (line, number) in lines {
            text += &format!("{indentation}{}\n", line.replace('#', &number.to_string()));
        }
        text += "}\n";
        let span = Span::within(&text, &text);
        let module = Module::new(Arc::new(Source::new("test", text)), Some(span));
        format!("{:?}", module.functions().next().unwrap().body())
    }

    proptest! {
        /// The short cut declines a line that starts with a tab.
        #[test]
        fn the_short_cut_reads_a_body_as_the_general_path_does(
            lines in prop::collection::vec((prop::sample::select(&LINES[..]), 0..3u32), 0..12)
        ) {
            let numbered = Vec::from_iter(lines.iter().zip(0..).map(|(&(line, skip), at)| (line, at + skip)));
            prop_assert_eq!(body(&numbered, "  "), body(&numbered, " \t"));
        }
    }
}
