//! The header's lists of registers, and the classes of virtual registers.

use super::scope::Mention;
use super::{Read, Scope};
use crate::text::grammar::lexemes::{consumed, printed_number, register_name, want};
use crate::text::yaml::{Fields, Node, RegisterRow, Value};
use crate::{Diagnostic, Reg, RegConstraint, Span, VReg};

pub fn read(scope: &mut Scope<'_>, fields: &mut Fields<'_, '_>) -> Result<(), Diagnostic> {
    let mut plain_rows: &[RegisterRow<'_>] = &[];
    match fields.get("registers") {
        Some(Node { value: Value::Registers(rows), .. }) => {
            scope.reserve_vregs(rows.len());
            plain_rows =
                &rows[..rows.iter().take_while(|row| scope.declare_plain_row(row).is_some()).count()];
            for row in &rows[plain_rows.len()..] {
                let outcome =
                    scope.number(row.id).and_then(|id| scope.declare_vreg(id, row.id, row.class, row.hint));
                scope.record(outcome);
            }
        }
        list => {
            for item in list.map_or(Ok(&[][..]), Node::items)? {
                let outcome = fields.nested(item, |fields| read_entry(scope, fields));
                scope.record(outcome.map_err(Box::new));
            }
        }
    }
    mark_as_written(scope, plain_rows);
    for item in fields.list("liveins")? {
        let live_in = fields.nested(item, |fields| {
            let reg = scope.header_reg(fields.required("reg")?)?;
            let Some(node) = fields.filled("virtual-reg") else { return Ok((reg, None)) };
            let copy = scope.in_scalar(node, Scope::whole_reg)?.virt();
            Ok((reg, Some(copy.ok_or_else(|| node.error("expected a virtual register"))?)))
        })?;
        scope.function.header.live_ins.push(live_in);
    }
    if let Some(list) = fields.get("calleeSavedRegisters") {
        let registers = list.items()?.iter().map(|item| scope.header_reg(item));
        let registers = registers.collect::<Result<_, _>>()?;
        scope.function.header.callee_saved = Some(registers);
    }
    Ok(())
}

/// Marks the registers that keep their numbers, up to the first that does not or that has no class.
fn mark_as_written(scope: &mut Scope<'_>, plain_rows: &[RegisterRow<'_>]) {
    let is_kept = |&reg: &VReg| scope.vregs.get(reg.0) == Some(reg) && scope.function.class_of(reg).is_some();
    let count = scope.function.vregs().take_while(is_kept).count();
    let rows = plain_rows.first().zip(plain_rows.last()).map(|(first, last)| {
        let start = scope.span(first.id).start - RegisterRow::START.len() as u32;
        let end = scope.span(last.class).end + RegisterRow::END.len() as u32;
        (Span { start, end }, plain_rows.len())
    });
    scope.function.mark_vregs_as_written(count, rows);
}

fn read_entry(scope: &mut Scope<'_>, fields: &mut Fields<'_, '_>) -> Result<(), Diagnostic> {
    let (id, class) = (fields.required("id")?, fields.required("class")?);
    let (number, hint) = (id.int()?, fields.get("preferred-register").map_or(Ok(""), Node::text)?);
    let reg = scope.in_scalar(class, |scope, class| scope.declare_vreg(number, id.text()?, class, hint))?;
    let known = scope.function.target().vreg_flags();
    for flag in fields.list("flags")? {
        let name = flag.text()?;
        let unknown = || flag.error(format!("unknown register flag `{name}`")).with_nearest(name, known);
        scope.function.vreg_mut(reg).flags |=
            1 << known.iter().position(|known| *known == name).ok_or_else(unknown)?;
    }
    Ok(())
}

impl Scope<'_> {
    /// Reads the text of a header's scalar, with errors pointing at it.
    pub(super) fn in_scalar<T>(
        &mut self,
        node: &Node<'_>,
        read: impl FnOnce(&mut Self, &str) -> Read<T>,
    ) -> Result<T, Diagnostic> {
        self.scalar_span = node.span;
        read(self, node.text()?).map_err(|error| *error)
    }

    fn whole_reg(&mut self, text: &str) -> Read<Reg> {
        let name = self.parse_all(text, |input| {
            let (rest, _) =
                want("a register", register_name)(input.strip_prefix(['%', '$']).unwrap_or(input))?;
            Ok((rest, consumed(input, rest)))
        })?;
        if name.starts_with('$') { self.listed_reg(name).map(Reg::from) } else { self.reg(name) }
    }

    /// Declares the next register, if its row is just what the printer writes for one with only a class.
    #[inline]
    fn declare_plain_row(&mut self, row: &RegisterRow<'_>) -> Option<()> {
        let number = self.function.vreg_count();
        let after_class = self.text.get(self.span(row.class).end as usize..)?;
        let is_plain = printed_number(row.id) == Some(("", number as u64))
            && RegisterRow::after_end(after_class).is_some()
            && RegisterRow::fits_one_line(row.id, row.class);
        let class = self
            .facts
            .find_class(row.class)
            .filter(|&class| is_plain && self.facts.class_is_allocatable(class))?;
        self.mentions.push(Mention { first: self.span(row.id), constrained: true });
        self.vregs.insert(number as u32, self.function.new_vreg(RegConstraint::Class(class), None));
        Some(())
    }

    #[inline]
    fn declare_vreg(&mut self, number: u32, id: &str, class: &str, hint: &str) -> Read<VReg> {
        let reg = self.numbered_vreg(number, id);
        if self.mentions[reg.index()].constrained {
            return self.fail(id, format!("the register %{number} is listed twice"));
        }
        self.constrain(reg, class)?;
        if !hint.is_empty() {
            if matches!(self.function.vreg(reg).constraint, RegConstraint::None | RegConstraint::Bank(_)) {
                return self.fail(hint, "only a register with a class can have a preferred register");
            }
            self.function.vreg_mut(reg).hint = Some(self.whole_reg(hint)?);
        }
        Ok(reg)
    }

    /// Gives a register the class, the bank or the `_` that is written. All mentions must agree.
    #[inline(always)]
    pub(super) fn constrain(&mut self, reg: VReg, written: &str) -> Read<()> {
        let before = self.function.vreg(reg).constraint;
        if matches!(before, RegConstraint::Class(class) if self.facts.class_is_named(class, written)) {
            return Ok(());
        }
        self.constrain_anew(reg, before, written)
    }

    fn constrain_anew(&mut self, reg: VReg, before: RegConstraint, written: &str) -> Read<()> {
        // Marked first, so that a mistyped class is not also reported as a missing one.
        let was_constrained = std::mem::replace(&mut self.mentions[reg.index()].constrained, true);
        let constraint = match self.constraint(written) {
            Err(error) if self.excuses(&error) => RegConstraint::Unknown(self.function.intern(written)),
            found => found?,
        };
        if was_constrained && constraint != before {
            let earlier = crate::text::print::constraint_name(&self.function, before);
            let error =
                self.error(written, format!("the register is `{written}` here, but `{earlier}` before"));
            return Err(error.with_related(self.mentions[reg.index()].first, "its first mention").into());
        }
        self.function.vreg_mut(reg).constraint = constraint;
        Ok(())
    }

    fn constraint(&self, written: &str) -> Read<RegConstraint> {
        let facts = self.facts;
        match (facts.find_class(written), written) {
            (Some(class), _) if facts.class_is_allocatable(class) => Ok(RegConstraint::Class(class)),
            (Some(_), _) => self.fail(
                written,
                format!("no virtual register can have the class `{written}`, which is never allocated"),
            ),
            (None, "_") => Ok(RegConstraint::None),
            (None, _) => facts.find_bank(written).map(RegConstraint::Bank).ok_or_else(|| {
                let banks = facts.banks().map(|bank| facts.bank_name(bank));
                let names = facts.classes().map(|class| facts.class_name(class)).chain(banks);
                let message = format!("{} has no register class or bank `{written}`", facts.name());
                self.unknown(written, message, names)
            }),
        }
    }
}

/// Reports the virtual registers that no mention gives a class.
pub fn check_classes(scope: &mut Scope<'_>) {
    let written = |scope: &Scope<'_>, reg: VReg| {
        scope.file.source().slice(scope.mentions[reg.index()].first).to_owned()
    };
    // An operand that is carried as text may hold a register's class.
    if scope.function.obscurity().is_some() {
        return;
    }
    for reg in scope.function.vregs() {
        if scope.mentions[reg.index()].constrained || scope.is_full() {
            continue;
        }
        let name = written(scope, reg);
        let error = Diagnostic::error(
            scope.mentions[reg.index()].first,
            format!("the register `{name}` has no class or bank"),
        );
        let bare = name.trim_start_matches('%');
        scope.errors.push(if scope.facts.find_reg(bare).is_some() {
            error.with_help(format!(
                "this is the syntax of LLVM 6 and older; a physical register is now written `${bare}`"
            ))
        } else if scope.function.def_of(reg).is_some() {
            error.with_help(format!("give it one where it is defined: `{name}:CLASS`"))
        } else {
            let defined = scope.function.vregs().filter(|&other| scope.function.def_of(other).is_some());
            let names = defined.map(|other| format!("%{}", written(scope, other).trim_start_matches('%')));
            error.with_help("nothing defines it").with_nearest(&name, names)
        });
    }
}
