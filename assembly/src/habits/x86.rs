//! X86's addresses in AT&T's and Intel's syntax, and its prefixes.

use std::fmt::Write;

use rllc_mir::PhysReg;
use rllc_mir::facts::TargetFacts;

use super::State;
use crate::expression::{Cursor, Expression};
use crate::forms::Value;

/// The prefixes that LLVM keeps as flags of the next instruction, each with the way that it prints them.
const FLAG_PREFIXES: [(&str, &str); 9] = [
    ("lock", "lock\t\t"),
    ("rep", "rep\t\t"),
    ("repe", "rep\t\t"),
    ("repz", "rep\t\t"),
    ("repne", "repne\t\t"),
    ("repnz", "repne\t\t"),
    ("notrack", "notrack\t\t"),
    ("{vex3}", "{vex3}\t"),
    ("{disp32}", "{disp32}\t"),
];

/// The prefixes that LLVM reads as instructions of their own.
const OWN_PREFIXES: [&str; 12] =
    ["data16", "data32", "addr32", "rex64", "xacquire", "xrelease", "cs", "ds", "es", "fs", "gs", "ss"];

pub(super) fn split_prefixes(mut statement: &str) -> (String, &str) {
    let mut printed = String::new();
    while let Some((first, rest)) = statement.split_once([' ', '\t'])
        && let Some((_, text)) = FLAG_PREFIXES.iter().find(|(name, _)| name.eq_ignore_ascii_case(first))
    {
        printed += text;
        statement = rest.trim_ascii_start();
    }
    (printed, statement)
}

pub(super) fn respell(statement: &str, state: &State) -> Option<Vec<String>> {
    let (first, rest) = statement.split_once([' ', '\t'])?;
    if OWN_PREFIXES.iter().any(|prefix| prefix.eq_ignore_ascii_case(first)) {
        return Some(vec![first.to_owned(), rest.trim_ascii_start().to_owned()]);
    }
    // Where the forms do not mention it, VEX is the usual encoding.
    if first.eq_ignore_ascii_case("{vex}") {
        return Some(vec![rest.trim_ascii_start().to_owned()]);
    }
    // Zeroing may be written before the mask.
    if let Some((before, after)) = statement.split_once("{z}")
        && let Some((mask, after)) = after.split_once('}')
    {
        return Some(vec![format!("{before}{mask}}}{{z}}{after}")]);
    }
    // GCC has one name for all sign extensions.
    if state.variant == 1 && first.eq_ignore_ascii_case("movsx") {
        return Some(vec![format!("movsxd {rest}")]);
    }
    // GCC writes `OFFSET FLAT:x` and `[QWORD PTR [rax]]`, and some people write `short`.
    let folded = statement.to_ascii_lowercase();
    for noise in ["flat:", "short "].into_iter().filter(|_| state.variant == 1) {
        if let Some(at) = folded.find(noise) {
            return Some(vec![[&statement[..at], &statement[at + noise.len()..]].concat()]);
        }
    }
    let inner = rest.trim().strip_prefix('[')?.strip_suffix(']').filter(|_| folded.contains(" ptr "))?;
    Some(vec![format!("{first} {inner}")])
}

/// The `dword` of a pattern that has `dword ptr`.
pub(crate) fn size_word(pattern: &str) -> Option<&str> {
    pattern.split_once("~ptr")?.0.rsplit(['~', '^']).next()
}

#[derive(Default)]
struct Address {
    segment: Option<PhysReg>,
    base: Option<PhysReg>,
    index: Option<PhysReg>,
    scale: Option<i64>,
    number: i64,
    /// The symbolic terms of the displacement.
    symbols: String,
}

fn is_vector(name: &str) -> bool {
    name.get(1..3) == Some("mm")
}

/// Reads an address into its five operands: base, scale, index, displacement and segment.
pub(crate) fn address(cursor: &mut Cursor<'_>, index_kind: u8, is_sized: bool) -> Option<[Value; 5]> {
    let facts = cursor.syntax.facts;
    let mut address = if cursor.is_intel { intel_address(cursor, is_sized) } else { att_address(cursor) }?;
    let name = |reg: Option<PhysReg>| reg.map_or("", |reg| facts.reg_name(reg));
    // The stack pointer cannot be an index, and a vector cannot be a base.
    if cursor.is_intel
        && address.scale.is_none()
        && (name(address.index).ends_with("sp") || is_vector(name(address.base)))
    {
        std::mem::swap(&mut address.base, &mut address.index);
    }
    let Address { segment, base, index, scale, number, mut symbols } = address;
    let is_general = |reg: Option<PhysReg>| {
        let has = |class| {
            facts.find_class(class).zip(reg).is_some_and(|(class, reg)| facts.class_contains(class, reg))
        };
        reg.is_none()
            || ["gr64", "gr32", "gr16"].into_iter().any(has)
            || matches!(name(reg), "eip" | "riz" | "eiz")
    };
    let has_right_index = match index_kind {
        b'g' => is_general(index) && !matches!(name(index), "rsp" | "esp" | "rip"),
        _ => is_vector(name(index)) && name(index).as_bytes()[0] == index_kind,
    };
    let scale = scale.unwrap_or(1);
    if !has_right_index || !is_general(base) || !matches!(scale, 1 | 2 | 4 | 8) {
        return None;
    }
    if !symbols.is_empty() && number != 0 {
        write!(symbols, "{number:+}").ok()?;
    }
    let displacement = if symbols.is_empty() { Value::Imm(number) } else { Value::Symbol(symbols.into()) };
    Some([Value::Reg(base), Value::Imm(scale), Value::Reg(index), displacement, Value::Reg(segment)])
}

fn register(cursor: &mut Cursor<'_>) -> Option<PhysReg> {
    cursor.attempt(|cursor| {
        if !cursor.eat("%") && !cursor.is_intel {
            return None;
        }
        let name = cursor.word();
        let reg =
            cursor.syntax.facts.find_reg(name).filter(|_| !cursor.rest().starts_with(['.', '@', '$']))?;
        // The facts also have registers that assembly cannot name, and those names are free for symbols.
        (!cursor.is_intel || cursor.syntax.is_register(name) || name.ends_with("iz")).then_some(reg)
    })
}

fn segment(cursor: &mut Cursor<'_>) -> Option<PhysReg> {
    let is_segment = |name| matches!(name, "cs" | "ds" | "es" | "fs" | "gs" | "ss");
    cursor.attempt(|it| register(it).filter(|&reg| is_segment(it.syntax.facts.reg_name(reg)) && it.eat(":")))
}

/// `segment:displacement(base,index,scale)`
fn att_address(cursor: &mut Cursor<'_>) -> Option<Address> {
    let mut address = Address { segment: segment(cursor), ..Address::default() };
    let start = cursor.at;
    let displacement = cursor.expression();
    match displacement {
        Some(Expression::Number(number)) => address.number = number,
        Some(_) => address.symbols = cursor.text_since(start).to_string(),
        None => {}
    }
    if !cursor.eat("(") {
        return displacement.map(|_| address);
    }
    address.base = register(cursor);
    if cursor.eat(",") {
        address.index = register(cursor);
        if (address.index.is_none() || cursor.eat(","))
            && let Some(Expression::Number(scale)) = cursor.expression()
        {
            address.scale = Some(scale);
        }
    }
    cursor.eat(")").then_some(address)
}

/// A sum of registers, scaled registers and displacements, in any order and any number of square brackets.
fn intel_address(cursor: &mut Cursor<'_>, is_sized: bool) -> Option<Address> {
    let mut address = Address { segment: segment(cursor), ..Address::default() };
    let (mut is_open, mut is_memory) = (false, is_sized || address.segment.is_some());
    loop {
        if !is_open && cursor.eat("[") {
            (is_open, is_memory) = (true, true);
            address.segment = address.segment.or_else(|| segment(cursor));
        }
        let is_negative = cursor.eat("-");
        cursor.eat("+");
        intel_term(cursor, &mut address, is_negative, is_open)?;
        if is_open && cursor.eat("]") {
            is_open = false;
        }
        if !matches!(cursor.peek(), Some(b'+' | b'-' | b'[')) {
            // A bare symbol means what is stored there, unless the instruction can take the symbol itself.
            let is_bare_symbol = cursor.is_last_resort && !address.symbols.is_empty();
            return (!is_open && (is_memory || is_bare_symbol)).then_some(address);
        }
    }
}

fn intel_term(
    cursor: &mut Cursor<'_>,
    address: &mut Address,
    is_negative: bool,
    is_open: bool,
) -> Option<()> {
    let factor = |cursor: &mut Cursor<'_>| match cursor.product()? {
        Expression::Number(scale) => Some(scale),
        _ => None,
    };
    let scale_first = cursor.attempt(|it| Some((Some(factor(it)?), it.eat("*").then(|| register(it))??)));
    let scaled = scale_first.or_else(|| {
        let reg = register(cursor)?;
        Some((cursor.attempt(|it| it.eat("*").then(|| factor(it))?), reg))
    });
    match scaled {
        Some(_) if is_negative || !is_open => return None,
        Some((None, reg)) if address.base.is_none() => address.base = Some(reg),
        Some((scale, reg)) if address.index.is_none() => (address.index, address.scale) = (Some(reg), scale),
        Some(_) => return None,
        None => {
            let start = cursor.at;
            if let Expression::Number(number) = cursor.product()? {
                address.number =
                    address.number.wrapping_add(if is_negative { number.wrapping_neg() } else { number });
            } else {
                address.symbols += if is_negative {
                    "-"
                } else if address.symbols.is_empty() {
                    ""
                } else {
                    "+"
                };
                address.symbols += &cursor.text_since(start);
            }
        }
    }
    Some(())
}

pub(crate) fn print_address(facts: &TargetFacts, parts: &[Value], variant: u8) -> Option<String> {
    let &[Value::Reg(base), Value::Imm(scale), Value::Reg(index), ref displacement, Value::Reg(segment)] =
        parts
    else {
        return None;
    };
    let [base, index, segment] = [base, index, segment].map(|reg| reg.map(|reg| facts.reg_name(reg)));
    let has_registers = base.is_some() || index.is_some();
    let displacement = match displacement {
        Value::Imm(0) if has_registers => String::new(),
        Value::Imm(number) => number.to_string(),
        Value::Symbol(text) => text.to_string(),
        Value::Reg(_) => return None,
    };
    if variant == 1 {
        let index = index.map(|index| {
            if scale == 1 && base.is_some() { index.to_owned() } else { format!("{scale}*{index}") }
        });
        let terms = [base.map(str::to_owned), index, Some(displacement).filter(|text| !text.is_empty())];
        let sum = terms.into_iter().flatten().collect::<Vec<_>>().join(" + ").replace("+ -", "- ");
        return Some(format!("{}[{sum}]", segment.map_or(String::new(), |segment| format!("{segment}:"))));
    }
    let mut text = segment.map_or(String::new(), |segment| format!("%{segment}:")) + &displacement;
    if has_registers {
        text.push('(');
        text.extend(base.into_iter().flat_map(|base| ["%", base]));
        text.extend(index.into_iter().flat_map(|index| [",%", index]));
        if index.is_some() && scale != 1 {
            write!(text, ",{scale}").ok()?;
        }
        text.push(')');
    }
    Some(text)
}
