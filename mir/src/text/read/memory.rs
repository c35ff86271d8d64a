//! Resolving one `MachineMemOperand`.

use super::scope::IrKind;
use super::{Read, Scope};
use crate::text::dialect::{Change, listed};
use crate::text::grammar::memory::{MEMORY_METADATA, MemSyntax, PointerSyntax, SizeSyntax, other_metadata};
use crate::text::spelling;
use crate::{LowLevelType, MemFlags, MemMetadata, MemOperand, MemPointer, Name};

impl Scope<'_> {
    pub(super) fn mem_operand(&mut self, text: &str, syntax: &MemSyntax<'_>) -> Read<MemOperand> {
        let mut access = MemOperand { flags: syntax.flags, ..MemOperand::default() };
        [access.ordering, access.failure_ordering] = syntax.orderings;
        for name in syntax.target_flags.into_iter().flat_map(|words| words.split('"').skip(1).step_by(2)) {
            let known = self.facts.mem_flags();
            let (bit, _) = known.clone().find(|(_, known)| *known == name).ok_or_else(|| {
                let message = format!("{} has no memory flag `{name}`", self.facts.name());
                self.unknown(name, message, known.map(|(_, name)| name))
            })?;
            access.flags |= MemFlags::from_bits_truncate(bit as u16);
        }
        let scope_name =
            syntax.sync_scope.map(|quoted| quoted.trim_matches('"')).filter(|name| !name.is_empty());
        access.sync_scope = scope_name.map(|name| self.function.intern(name));
        access.ty = match syntax.size {
            SizeSyntax::Unknown => None,
            SizeSyntax::Type(ty) => Some(self.low_level_type(ty)?),
            SizeSyntax::Bytes(digits) => {
                Some(LowLevelType::scalar(self.number::<u32>(digits)?.saturating_mul(8)))
            }
        };
        access.pointer = syntax.pointer.map_or(Ok(MemPointer::Unknown), |pointer| self.pointer(pointer))?;
        access.offset = self.offset(syntax.offset)?;
        // LLC-QUIRK: an access is aligned to its size by default, and llc gives an empty one an alignment
        // beyond the largest, which it prints as the largest.
        let natural = |bytes: u64| if bytes == 0 { 64 } else { bytes.next_power_of_two().ilog2() as u8 };
        access.base_align_log2 = access.size().map_or(0, |size| natural(size.bytes));
        if let Some(digits) = syntax.align {
            access.base_align_log2 = self.alignment_log2(digits)?;
            if access.align() != access.base_align() {
                return self.fail(
                    digits,
                    format!(
                        "an access at offset {} cannot have this alignment; `basealign` gives the pointer's",
                        access.offset
                    ),
                );
            }
        }
        if let Some(digits) = syntax.base_align {
            access.base_align_log2 = self.alignment_log2(digits)?;
        }
        access.address_space = match syntax.address_space {
            Some(digits) => self.number(digits)?,
            None => self.address_space_of(access.pointer),
        };
        let mut node = |index: usize| {
            syntax.metadata[index].map(|node| self.ir_name(IrKind::Metadata, node)).transpose()
        };
        access.metadata = MemMetadata {
            tbaa: node(0)?,
            alias_scope: node(1)?,
            noalias: node(2)?,
            noalias_addrspace: node(3)?,
            range: node(4)?,
            carried: if syntax.has_other_metadata { Some(self.carried_metadata(text)?) } else { None },
        };
        if syntax.leads_with_elementwise {
            self.function.carried_mut().leads_with_elementwise = true;
        }
        Ok(access)
    }

    #[cold]
    fn carried_metadata(&mut self, access: &str) -> Read<Name> {
        let mut text = String::new();
        for (key, node) in other_metadata(access) {
            let listed = listed(|row| if let Change::AccessMetadata(key) = row { Some(key) } else { None });
            self.carry_word(key, "metadata", MEMORY_METADATA, listed)?;
            self.ir_name(IrKind::Metadata, node)?;
            text.extend([", ", key, " ", node]);
        }
        Ok(self.function.intern(&text))
    }

    fn pointer(&mut self, pointer: PointerSyntax<'_>) -> Read<MemPointer> {
        Ok(match pointer {
            PointerSyntax::Local(name) => MemPointer::Local(self.ir_name(IrKind::Value, name)?),
            PointerSyntax::Global(name) => MemPointer::Global(self.ir_name(IrKind::Global, name)?),
            PointerSyntax::Constant(text) => match bare_global(text) {
                Some(name) => MemPointer::Global(self.ir_name(IrKind::Global, name)?),
                None => MemPointer::Constant(self.function.intern(text)),
            },
            PointerSyntax::Stack(object) => MemPointer::FrameIndex(self.stack_object(object)?),
            PointerSyntax::FixedStack(id) => {
                MemPointer::FrameIndex(self.listed(&self.fixed_stack, id, "fixedStack")?)
            }
            PointerSyntax::CallEntry(callee) => {
                let (sigil, name) = callee.split_at(1);
                if sigil == "@" {
                    self.ir_name(IrKind::Global, name)?;
                }
                MemPointer::CallEntry(self.function.intern(&format!("{sigil}{}", spelling::name(name))))
            }
            PointerSyntax::Custom(quoted) => {
                MemPointer::Custom(self.function.intern(quoted.trim_matches('"')))
            }
            PointerSyntax::Keyword("stack") => MemPointer::Stack,
            PointerSyntax::Keyword("got") => MemPointer::Got,
            PointerSyntax::Keyword("jump-table") => MemPointer::JumpTable,
            PointerSyntax::Keyword("constant-pool") => MemPointer::ConstantPool,
            PointerSyntax::Keyword(_) => MemPointer::Unknown,
        })
    }

    /// The address space of an access that states none.
    #[inline]
    pub(super) fn address_space_of(&self, pointer: MemPointer) -> u32 {
        let (function, module) = (&self.function, self.function.module());
        let found = match pointer {
            _ if pointer.is_pseudo() => Some(function.target().pseudo_address_space(pointer)),
            MemPointer::Local(name) if module.uses_address_spaces() => {
                function.ir().and_then(|ir| ir.value_address_space(function.text(name)))
            }
            MemPointer::Global(name) if module.uses_address_spaces() => {
                module.global_address_space(function.text(name))
            }
            MemPointer::Constant(text) => {
                let ty = crate::llvm_ir::Tokens::new(function.text(text)).take_type();
                ty.and_then(|ty| ty.rsplit_once("addrspace(")?.1.split_once(')')?.0.parse().ok())
            }
            _ => None,
        };
        found.unwrap_or(0)
    }
}

/// The global that a constant is, if it only casts one or adds zeros to it, as the IR of typed pointers did.
fn bare_global(constant: &str) -> Option<&str> {
    let (before, rest) = constant.split_once('@')?;
    let (after, name) = crate::text::grammar::lexemes::name(rest).ok()?;
    let adds_nothing = match after.trim_ascii_start().strip_prefix("to ") {
        Some(_) => before.contains("bitcast"),
        None => after.trim_end_matches(')').split(',').skip(1).all(|index| index.ends_with(" 0")),
    };
    (adds_nothing
        && before.matches("cast").count() + before.matches("getelementptr").count() == 1
        && !before.contains("addrspacecast"))
    .then_some(name)
}
