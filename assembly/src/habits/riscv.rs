//! RISC-V's `li`, the directives that turn compression on and off, and the vector type that is in force.

use rllc_mir::Opcode;

use super::State;
use crate::forms::Value;
use crate::syntax::Syntax;

/// `li` with a number of up to 32 bits is `lui` and an addition.
pub(super) fn load_immediate(
    statement: &str,
    state: &State,
    number: impl Fn(&str) -> Option<i64>,
) -> Option<Vec<String>> {
    let (_, operands) = statement.split_once([' ', '\t']).filter(|(it, _)| it.eq_ignore_ascii_case("li"))?;
    let (register, value) = operands.split_once(',')?;
    let value = number(value)?;
    let unsigned = u32::try_from(value).ok().filter(|_| !state.is_64_bit).map(|value| value as i32);
    let value = i32::try_from(value).ok().or(unsigned)?;
    let (low, high) = (value << 20 >> 20, value.wrapping_add(0x800) as u32 >> 12);
    // Just below 2^31 the upper part is negative, and only a 32-bit addition wraps it back.
    let add = if state.is_64_bit && value.checked_add(0x800).is_none() { "addiw" } else { "addi" };
    let upper = format!("lui {register}, {high}");
    Some(match (high, low) {
        (0, _) => vec![format!("li {register}, {low}")],
        (_, 0) => vec![upper],
        _ => vec![upper, format!("{add} {register}, {register}, {low}")],
    })
}

/// Follows `.option` and `.attribute arch`.
pub(crate) fn follow_directive(name: &str, arguments: &str, state: &mut State, saved: &mut Vec<State>) {
    let mut words = arguments.split(',').map(|word| word.trim().trim_matches('"'));
    match (name, words.next()) {
        (".option", Some("rvc")) => state.compresses = true,
        (".option", Some("norvc" | "exact")) => state.compresses = false,
        (".option", Some("push")) => saved.push(*state),
        (".option", Some("pop")) => *state = saved.pop().unwrap_or(*state),
        (".option", Some("arch")) | (".attribute", Some("arch" | "5")) => {
            for word in words {
                change_extensions(word, state);
            }
        }
        _ => {}
    }
}

/// Takes `+c`, `-zcb` or a whole architecture such as `rv64i2p1_c2p0`.
fn change_extensions(word: &str, state: &mut State) {
    if let Some(extensions) = word.strip_prefix("rv") {
        let has = |name| extensions.split('_').any(|part| part.starts_with(name));
        let is_letters = |part: &&str| !part.starts_with(['z', 's', 'x']);
        state.has_zcb = has("zcb");
        state.compresses =
            has("zc") || extensions.split('_').filter(is_letters).any(|part| part.contains('c'));
    }
    match word {
        "+c" | "+zca" | "-c" | "-zca" => state.compresses = word.starts_with('+'),
        "+zcb" => (state.compresses, state.has_zcb) = (true, true),
        "-zcb" => state.has_zcb = false,
        _ => {}
    }
}

/// In the order of the section `vector`.
const LMULS: [&str; 7] = ["M1", "M2", "M4", "M8", "MF8", "MF4", "MF2"];
const SEWS: [&str; 4] = ["E8", "E16", "E32", "E64"];

/// The LMUL and the SEW that the last `vsetvli` or comment gave, by their positions in those lists.
#[derive(Default)]
pub(crate) struct VectorType {
    lmul: Option<usize>,
    sew: Option<usize>,
}

impl VectorType {
    /// Follows a comment such as `LLVM-MCA-RISCV-LMUL M2`. The error says what the value may be.
    pub fn follow_comment(&mut self, comment: &str) -> Result<(), String> {
        let (field, names, value) = if let Some(value) = comment.strip_prefix("LLVM-MCA-RISCV-LMUL") {
            (&mut self.lmul, &LMULS[..], value)
        } else if let Some(value) = comment.strip_prefix("LLVM-MCA-RISCV-SEW") {
            (&mut self.sew, &SEWS[..], value)
        } else {
            return Ok(());
        };
        let position = names.iter().position(|&name| name == value.trim());
        *field =
            Some(position.ok_or_else(|| format!("expected one of {} after this marker", names.join(", ")))?);
        Ok(())
    }

    /// Follows an instruction, and gives the pseudo-instruction that has its timing under this type.
    pub fn follow(&mut self, syntax: &Syntax, opcode: Opcode, operands: &[Value]) -> Option<Opcode> {
        let name = syntax.facts.opcode_name(opcode);
        if let ("VSETVLI" | "VSETIVLI", Some(&Value::Imm(vtype))) = (name, operands.get(2)) {
            // The encoding of LMUL leaves out 4.
            let (lmul, sew) = (vtype as usize & 7, vtype as usize >> 3 & 3);
            (self.lmul, self.sew) = ((lmul != 4).then(|| lmul - usize::from(lmul > 4)), Some(sew));
        }
        let column = self.lmul? * (SEWS.len() + 1) + self.sew.map_or(0, |sew| sew + 1);
        let row = syntax.text.vector.named(name)?.split(' ').take(column + 1);
        syntax.facts.find_opcode(row.filter(|&word| word != "=").last()?)
    }
}
