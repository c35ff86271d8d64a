//! The directives of `CFI_INSTRUCTION`.

use self::Argument::{Byte, Number, Register};
use super::{Read, Scope};
use crate::Name;
use crate::text::dialect::{Change, listed};

#[derive(Clone, Copy)]
enum Argument {
    Register,
    Number,
    Byte,
}

/// Each directive with its arguments. `escape` may repeat its one.
const DIRECTIVES: [(&str, &[Argument]); 18] = [
    ("escape", &[Byte]),
    ("same_value", &[Register]),
    ("offset", &[Register, Number]),
    ("rel_offset", &[Register, Number]),
    ("val_offset", &[Register, Number]),
    ("def_cfa_register", &[Register]),
    ("def_cfa_offset", &[Number]),
    ("adjust_cfa_offset", &[Number]),
    ("def_cfa", &[Register, Number]),
    ("llvm_def_aspace_cfa", &[Register, Number, Number]),
    ("remember_state", &[]),
    ("restore", &[Register]),
    ("restore_state", &[]),
    ("undefined", &[Register]),
    ("register", &[Register, Register]),
    ("window_save", &[]),
    ("negate_ra_sign_state", &[]),
    ("negate_ra_sign_state_with_pc", &[]),
];

impl Scope<'_> {
    /// The directive as llc prints it. One with a label, which llc prints but cannot read, stays as written.
    pub(super) fn cfi_directive(&mut self, text: &str) -> Read<Name> {
        let (word, list) = text.split_once([' ', '\t']).unwrap_or((text, ""));
        let arguments: Vec<&str> =
            list.split(',').map(str::trim_ascii).filter(|item| !item.is_empty()).collect();
        if word == "<unserializable" || list.starts_with("<mcsymbol ") {
            return Ok(self.function.intern(text));
        }
        let Some(&(_, signature)) = DIRECTIVES.iter().find(|(name, _)| *name == word) else {
            let listed = listed(|row| if let Change::CfiDirective(name) = row { Some(name) } else { None });
            self.carry_word(word, "CFI directive", DIRECTIVES.map(|(name, _)| name), listed)?;
            return Ok(self.function.intern(&format!("{word} {}", arguments.join(", "))));
        };
        let signature = signature.repeat(if word == "escape" { arguments.len().max(1) } else { 1 });
        if signature.len() != arguments.len() {
            return self.fail(
                text,
                format!("`{word}` takes {} arguments, not {}", signature.len(), arguments.len()),
            );
        }
        let printed = signature.into_iter().zip(arguments).map(|(kind, argument)| match kind {
            Register => self.cfi_register(argument),
            Number => Ok(self.number::<i32>(argument)?.to_string()),
            Byte => Ok(format!("0x{:02x}", self.unsigned::<u8>(argument)?)),
        });
        let printed = printed.collect::<Read<Vec<_>>>()?.join(", ");
        Ok(self.function.intern(&format!("{word} {printed}")))
    }

    /// Registers that share a DWARF number print as one of them.
    fn cfi_register(&self, written: &str) -> Read<String> {
        if written == "<badreg>" {
            return Ok(written.to_owned());
        }
        let subtarget = self.function.subtarget();
        let number = subtarget.dwarf_number(self.phys_reg(written)?);
        match number.and_then(|number| subtarget.reg_of_dwarf_number(number)) {
            Some(reg) => Ok(format!("${}", self.facts.reg_name(reg))),
            None => self.fail(written, format!("`{written}` has no DWARF number")),
        }
    }
}
