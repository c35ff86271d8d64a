//! The directives of `CFI_INSTRUCTION`.

use super::{Read, Scope};
use crate::Name;

/// Each directive with its arguments: `r` for a register and `n` for a number.
const DIRECTIVES: [(&str, &str); 16] = [
    ("same_value", "r"),
    ("offset", "rn"),
    ("rel_offset", "rn"),
    ("val_offset", "rn"),
    ("def_cfa_register", "r"),
    ("def_cfa_offset", "n"),
    ("adjust_cfa_offset", "n"),
    ("def_cfa", "rn"),
    ("llvm_def_aspace_cfa", "rnn"),
    ("remember_state", ""),
    ("restore", "r"),
    ("restore_state", ""),
    ("undefined", "r"),
    ("register", "rr"),
    ("window_save", ""),
    ("negate_ra_sign_state", ""),
];

impl Scope<'_> {
    /// The directive as llc prints it. One with a label, which llc prints but cannot read, stays as written.
    pub(super) fn cfi_directive(&mut self, text: &str) -> Read<Name> {
        let (word, list) = text.split_once([' ', '\t']).unwrap_or((text, ""));
        let arguments: Vec<&str> =
            list.split(',').map(str::trim_ascii).filter(|item| !item.is_empty()).collect();
        let shape = match word {
            _ if word == "<unserializable" || list.starts_with("<mcsymbol ") => {
                return Ok(self.function.intern(text));
            }
            "escape" => &"b".repeat(arguments.len().max(1)),
            "negate_ra_sign_state_with_pc" => "",
            _ => DIRECTIVES.iter().find(|(name, _)| *name == word).map(|(_, shape)| *shape).ok_or_else(
                || {
                    self.error(word, format!("unknown CFI directive `{word}`"))
                        .with_nearest(word, DIRECTIVES.map(|(name, _)| name))
                },
            )?,
        };
        if shape.len() != arguments.len() {
            return self
                .fail(text, format!("`{word}` takes {} arguments, not {}", shape.len(), arguments.len()));
        }
        let printed = shape.chars().zip(arguments).map(|(kind, argument)| match kind {
            'r' => self.cfi_register(argument),
            'n' => Ok(self.number::<i32>(argument)?.to_string()),
            _ => Ok(format!("0x{:02x}", self.unsigned::<u8>(argument)?)),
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
