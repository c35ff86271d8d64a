//! Printing functions as llc's `MIRPrinter` does.

mod body;
mod header;
mod instr;
mod memory;
mod module;
mod operand;
mod patchwork;

use std::fmt;

pub use operand::constraint_name;
use patchwork::Gaps;
pub use patchwork::Patchwork;

use crate::syntax::{DUMP_END, DUMP_START};
use crate::{Instr, MachineFunction, Properties};

/// How to print.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PrintOptions {
    /// Leave out what the reader would fill in, as `-simplify-mir` does.
    pub simplify: bool,
    /// Leave out `debug-location`, as `-mir-debug-loc=false` does.
    pub hide_locations: bool,
    /// Give every register its class and its tie, for an instruction that is shown alone.
    standalone: bool,
    /// Copy nothing from the input.
    anew: bool,
}

/// Appends the text of one function's parts.
struct Printer<'p> {
    function: &'p MachineFunction,
    out: &'p mut String,
    options: PrintOptions,
}

impl Printer<'_> {
    #[inline(always)]
    fn put(&mut self, text: &str) {
        self.out.push_str(text);
    }

    #[inline]
    fn number(&mut self, number: impl itoa::Integer) {
        self.out.push_str(itoa::Buffer::new().format(number));
    }

    /// A number that is mostly of a few digits, which are not worth a call of `memcpy`.
    #[inline(always)]
    fn short_number(&mut self, number: impl Into<i64>) {
        let number = number.into();
        let Ok(short @ 0..1000) = u16::try_from(number) else { return self.number(number) };
        let digit = |value: u16| char::from(b'0' + (value % 10) as u8);
        for place in [100, 10].into_iter().filter(|&place| short >= place) {
            self.out.push(digit(short / place));
        }
        self.out.push(digit(short));
    }

    #[inline]
    fn name(&mut self, name: crate::Name) {
        self.out.push_str(self.function.text(name));
    }

    /// Prints each item, with `separator` between two.
    #[inline(always)]
    fn separated<T>(
        &mut self,
        separator: &str,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index != 0 {
                self.put(separator);
            }
            print(self, item);
        }
    }
}

/// The text that `print` makes.
fn text_of(function: &MachineFunction, print: impl FnOnce(&mut Printer<'_>)) -> String {
    const USUAL_BYTES: usize = 64;
    let mut text = String::with_capacity(USUAL_BYTES);
    print(&mut Printer { function, out: &mut text, options: PrintOptions::default() });
    text
}

impl MachineFunction {
    /// Appends the function's document, from `---` to `...`. In LLVM this is `MIRPrinter` and `printMIR`.
    #[doc(alias("MIRPrinter", "printMIR"))]
    pub fn print(&self, out: &mut String, options: PrintOptions) {
        let start = out.len();
        self.print_document(out, None, options);
        self.check_copying([&out.as_bytes()[start..]], options);
    }

    /// The same text, for which little memory is needed where the function is as it was written.
    #[doc(hidden)]
    pub fn patchwork(&self, options: PrintOptions) -> Patchwork {
        let mut printed = Patchwork::default();
        self.print_document(&mut printed.text, Some(&mut printed.gaps), options);
        printed.text.shrink_to_fit();
        self.check_copying(printed.pieces(self.source()), options);
        printed
    }

    fn check_copying<'a>(&self, pieces: impl IntoIterator<Item = &'a [u8]>, options: PrintOptions) {
        if cfg!(debug_assertions) {
            let (copied, mut anew) = (Vec::from_iter(pieces).concat(), String::new());
            self.print_document(&mut anew, None, PrintOptions { anew: true, ..options });
            assert_eq!(str::from_utf8(&copied), Ok(&*anew), "what is copied is what would be printed");
        }
    }

    fn print_document(&self, out: &mut String, mut gaps: Option<&mut Gaps>, options: PrintOptions) {
        // Enough for most functions, so that the text is not copied as it grows.
        let row_bytes = if gaps.is_some() { 0 } else { 80 * self.vreg_count() };
        out.reserve(2048 + 64 * (self.instr_count() + self.block_count()) + row_bytes);
        out.push_str("---");
        header::print(self, out, gaps.as_deref_mut(), options);
        out.push_str("\nbody:             |\n");
        Printer { function: self, out, options }.body(gaps);
        out.push_str("...\n");
    }

    /// Appends the function's body between the lines that open and close one of llc's dumps.
    #[doc(hidden)]
    pub fn dump(&self, out: &mut String, options: PrintOptions) {
        let forms = [
            (Properties::IS_SSA, "IsSSA"),
            (Properties::NO_PHIS, "NoPHIs"),
            (Properties::TRACKS_REG_LIVENESS, "TracksLiveness"),
            (Properties::NO_VREGS, "NoVRegs"),
        ];
        let held: Vec<&str> =
            forms.iter().filter(|(form, _)| self.has(*form)).map(|(_, word)| *word).collect();
        *out += &format!("{DUMP_START}{}: {}\n\n", self.name(), held.join(", "));
        Printer { function: self, out, options }.body(None);
        *out += &format!("\n{DUMP_END}{}.\n\n", self.name());
    }

    /// A register as an operand spells it: `$x0`, `%3` or `%sum`.
    pub fn reg_text(&self, reg: impl Into<crate::Reg>) -> String {
        text_of(self, |printer| printer.reg(reg.into()))
    }

    /// An operand's text, as it prints after an opcode, without class, type or tie.
    pub fn operand_text(&self, operand: &crate::Operand) -> String {
        text_of(self, |printer| printer.operand(operand))
    }

    /// Whether [`Self::operand_text`] is `text`. `scratch` saves an allocation.
    pub(crate) fn prints_as(&self, operand: &crate::Operand, text: &str, scratch: &mut String) -> bool {
        scratch.clear();
        Printer { function: self, out: scratch, options: PrintOptions::default() }.operand(operand);
        scratch == text
    }

    /// A memory operand's text, with its brackets.
    pub fn mem_operand_text(&self, access: &crate::MemOperand) -> String {
        text_of(self, |printer| printer.mem_operand(access))
    }
}

impl fmt::Display for MachineFunction {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.print(&mut text, PrintOptions::default());
        out.write_str(&text)
    }
}

impl Instr<'_> {
    /// The text that llc's listings show for an instruction outside its function.
    #[doc(hidden)]
    pub fn standalone_text(self) -> String {
        text_of(self.function(), |printer| {
            printer.options.standalone = true;
            printer.instr(self);
        })
    }
}

impl fmt::Display for Instr<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&text_of(self.function(), |printer| printer.instr(*self)))
    }
}
