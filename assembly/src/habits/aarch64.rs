//! AArch64's other names for conditions, and its ranges of registers.

use crate::forms::register_after;

/// The second half are SVE's.
const CONDITIONS: [(&str, &str); 12] = [
    ("cs", "hs"),
    ("cc", "lo"),
    ("none", "eq"),
    ("any", "ne"),
    ("nlast", "hs"),
    ("last", "lo"),
    ("first", "mi"),
    ("nfrst", "pl"),
    ("pmore", "hi"),
    ("plast", "ls"),
    ("tcont", "ge"),
    ("tstop", "lt"),
];

fn usual_condition(word: &str) -> Option<&'static str> {
    CONDITIONS.iter().find(|(other, _)| other.eq_ignore_ascii_case(word)).map(|&(_, usual)| usual)
}

pub(super) fn respell(statement: &str) -> Option<String> {
    let (mnemonic, operands) = statement.split_once([' ', '\t'])?;
    let condition = mnemonic.strip_prefix(['b', 'B']).map(|rest| rest.trim_start_matches('.'));
    if let Some(usual) = condition.and_then(usual_condition) {
        return Some(format!("b.{usual} {operands}"));
    }
    if let Some((before, last)) = statement.rsplit_once(',')
        && let Some(usual) = usual_condition(last.trim())
    {
        return Some(format!("{before}, {usual}"));
    }
    // GCC leaves out the braces of a list of one.
    if !statement.contains('{') {
        let (list, others) = operands.split_once(',')?;
        return Some(format!("{mnemonic} {{{list}}},{others}"));
    }
    let (before, rest) = statement.split_once('{')?;
    let (list, after) = rest.split_once('}')?;
    Some(format!("{before}{{{}}}{after}", other_list(&list.to_ascii_lowercase())?))
}

/// `v0.4s - v2.4s` as `v0.4s, v1.4s, v2.4s`, or the reverse.
fn other_list(list: &str) -> Option<String> {
    let names: Vec<&str> = list.split([',', '-']).map(str::trim).collect();
    let (first, last) = (names.first()?, names.last()?);
    let (register, lanes) = first.split_at(first.find('.').unwrap_or(first.len()));
    let mut run = Vec::new();
    while run.last().is_none_or(|name| name != last) {
        run.push(register_after(register, run.len() as u32).filter(|_| run.len() < 4)? + lanes);
    }
    if list.contains('-') {
        Some(run.join(", "))
    } else {
        (run == names).then(|| format!("{first} - {last}"))
    }
}
