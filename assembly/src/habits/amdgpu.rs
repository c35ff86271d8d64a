//! AMDGPU's ranges of registers, the modifiers around a source, and the options after the operands.

use std::borrow::Cow;
use std::fmt::Write;

use smallvec::SmallVec;

use crate::expression::{Constants, Cursor, Expression, is_symbol_byte};
use crate::forms::{Form, OptionKind, Pattern, Value, Values};
use crate::syntax::Syntax;

/// The extractor's name for gfx12's `th:` with a value that makes an atomic return the old value.
const RETURN_HINT: &str = "th-return";

/// Such as `glc`, `offset:16` or `vmcnt(0)`.
pub(crate) struct WrittenOption {
    pub name: &'static str,
    pub number: Option<i64>,
}

/// Finds the words that are options of some form, and blanks them out of the statement.
pub(crate) fn take_options(
    syntax: &Syntax,
    constants: &Constants,
    written: &str,
    folded: &mut String,
    start: usize,
    forms: &[Form],
) -> Vec<WrittenOption> {
    let (mut options, mut places) = (Vec::new(), Vec::new());
    let mut cursor = Cursor::new(syntax, constants, written, folded);
    cursor.at = start;
    while cursor.peek().is_some() {
        let (from, word) = (cursor.at, cursor.take_while(is_symbol_byte));
        let returns =
            word == "th" && cursor.rest().split(' ').next().is_some_and(|value| value.contains("return"));
        let word = if returns { RETURN_HINT } else { word };
        let may_be_option = word.starts_with(|first: char| first.is_ascii_alphabetic())
            && !cursor.rest().starts_with('[')
            && !(word.starts_with(['v', 's']) && word[1..].parse::<u16>().is_ok());
        let rules = forms.iter().filter_map(|form| syntax.pattern(form)).flat_map(Pattern::option_rules);
        let Some(name) =
            may_be_option.then(|| rules.map(|rule| rule.name).find(|&name| name == word)).flatten()
        else {
            cursor.at += usize::from(word.is_empty());
            continue;
        };
        options.push(WrittenOption { name, number: option_value(&mut cursor) });
        let _ = cursor.eat("&") || cursor.eat("|");
        places.push(from..cursor.at);
    }
    for place in places {
        folded.replace_range(place.clone(), &" ".repeat(place.len()));
    }
    options
}

/// Passes over an option's value, and gives it if it is a number.
fn option_value(cursor: &mut Cursor<'_>) -> Option<i64> {
    if !cursor.eat(":") && cursor.peek() != Some(b'(') {
        return None;
    }
    let mut ahead = *cursor;
    let is_bracketed = ahead.eat("(");
    if let Some(Expression::Number(number)) = ahead.expression()
        && (!is_bracketed || ahead.eat(")"))
    {
        *cursor = ahead;
        return Some(number);
    }
    cursor.word();
    let mut depth = 0;
    for byte in cursor.rest().bytes() {
        if depth == 0 && !matches!(byte, b'(' | b'[') {
            break;
        }
        depth += i32::from(matches!(byte, b'(' | b'[')) - i32::from(matches!(byte, b')' | b']'));
        cursor.at += 1;
    }
    None
}

/// Puts the low bits of a number into the bits of a mask.
pub(crate) fn deposit(bits: i64, mask: u64, number: i64) -> i64 {
    let places = (0..u64::BITS).filter(|place| mask >> place & 1 != 0);
    places.enumerate().fold(bits & !(mask as i64), |bits, (from, to)| bits | (number >> from & 1) << to)
}

fn extract(bits: i64, mask: u64) -> i64 {
    let places = (0..u64::BITS).filter(|place| mask >> place & 1 != 0);
    places.enumerate().fold(0, |number, (to, from)| number | (bits >> from & 1) << to)
}

/// The options that turn `read` into `operands`, as far as they can. `None` if the pattern has one that it needs,
/// but whose value is not decoded.
pub(crate) fn print_options(pattern: &Pattern, operands: &[Value], read: &mut Values) -> Option<String> {
    let mut text = String::new();
    for rule in pattern.option_rules() {
        let name = if rule.name == RETURN_HINT { "th:TH_ATOMIC_RETURN" } else { rule.name };
        if rule.is_required {
            write!(text, " {name}").ok()?;
        }
        let (Some(&Value::Imm(wanted)), Some(Value::Imm(bits))) =
            (operands.get(rule.operand), read.get_mut(rule.operand))
        else {
            continue;
        };
        let (differing, number) = ((wanted ^ *bits) as u64 & rule.mask, extract(wanted, rule.mask));
        match rule.kind {
            _ if differing == 0 => continue,
            OptionKind::Flag if differing == rule.mask => write!(text, " {name}"),
            OptionKind::Number if pattern.slots.is_empty() => write!(text, " {}({number})", rule.name),
            OptionKind::Number => write!(text, " {}:{number}", rule.name),
            _ => continue,
        }
        .ok()?;
        *bits = deposit(*bits, rule.mask, number);
    }
    (!text.is_empty() || !pattern.needs_option).then_some(text)
}

/// A register as the printer spells it: `v1`, `v1.l` or `s[4:5]`.
pub(crate) fn register_name<'a>(cursor: &mut Cursor<'a>) -> Option<Cow<'a, str>> {
    let stem = cursor.take_while(is_symbol_byte);
    if !cursor.rest().starts_with('[') {
        return Some(stem.into());
    }
    cursor.at += 1;
    let first = cursor.expression()?;
    let last = if cursor.eat(":") { cursor.expression()? } else { first };
    let (Expression::Number(first), Expression::Number(last), true) = (first, last, cursor.eat("]")) else {
        return None;
    };
    Some(if first == last { format!("{stem}{first}") } else { format!("{stem}[{first}:{last}]") }.into())
}

/// Passes over the `-|` of `-|v0|` and the like, and gives what must close them, outermost first.
pub(crate) fn open_modifiers(cursor: &mut Cursor<'_>) -> SmallVec<[&'static str; 2]> {
    let marks = [("-", ""), ("neg(", ")"), ("sext(", ")"), ("|", "|"), ("abs(", ")")];
    marks.into_iter().filter(|(opening, _)| cursor.eat(opening)).map(|(_, closing)| closing).collect()
}

/// Whether an opcode or a register is one generation's encoding of the code generator's: `V_MOV_B32_e32_vi` of
/// `V_MOV_B32_e32`.
pub(crate) fn encodes(encoded: &str, pseudo: &str) -> bool {
    let suffix = encoded.strip_prefix(pseudo).and_then(|rest| rest.strip_prefix('_'));
    suffix.is_some_and(|suffix| ["si", "ci", "vi"].contains(&suffix) || suffix.starts_with("gfx"))
}
