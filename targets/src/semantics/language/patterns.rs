//! The patterns that name a family of opcodes, such as `{f: ADD=add, SUB=sub}{W,X}rr`.

use std::collections::HashMap;

/// One name that a pattern stands for.
#[derive(Clone, Default)]
pub(super) struct Member<'p> {
    pub name: String,
    /// Each variable with the text of its value.
    pub bindings: Vec<(&'p str, &'p str)>,
    /// Whether the pattern ends in `?`, so that the target need not have this opcode.
    pub is_optional: bool,
}

/// Replaces each `<NAME>` by the text of that set.
pub(super) fn with_sets(mut text: &str, sets: &HashMap<&'static str, String>) -> Result<String, String> {
    let mut whole = String::new();
    while let Some((before, rest)) = text.split_once('<') {
        let (name, after) = rest.split_once('>').ok_or("a `<` is not closed")?;
        whole += before;
        whole += sets.get(name).ok_or_else(|| format!("there is no set `{name}`"))?;
        text = after;
    }
    Ok(whole + text)
}

/// The members of each pattern of a list.
pub(super) fn families(mut text: &str) -> Result<Vec<Vec<Member<'_>>>, String> {
    let mut families = Vec::new();
    loop {
        text = text.trim_start();
        if text.is_empty() {
            return Ok(families);
        }
        let mut members = vec![Member::default()];
        while let Some(first) = text.chars().next().filter(|c| !c.is_whitespace()) {
            text = &text[first.len_utf8()..];
            if first == '{' {
                let (group, rest) = text.split_once('}').ok_or("a `{` is not closed")?;
                (members, text) = (with_alternatives(&members, group)?, rest);
                continue;
            }
            for member in &mut members {
                if first == '?' {
                    member.is_optional = true;
                } else {
                    member.name.push(first);
                }
            }
        }
        families.push(members);
    }
}

/// Continues each member with each alternative of `A,B` or of `x/y: A=1/2, B=3/4`.
fn with_alternatives<'p>(members: &[Member<'p>], group: &'p str) -> Result<Vec<Member<'p>>, String> {
    let (variables, alternatives) = group.split_once(':').unwrap_or(("", group));
    let variables: Vec<&str> = variables.split_terminator('/').map(str::trim).collect();
    let mut longer = Vec::new();
    for alternative in alternatives.split(',').map(str::trim) {
        let (text, values) = alternative.split_once('=').unwrap_or((alternative, alternative));
        if !variables.is_empty() && values.split('/').count() != variables.len() {
            return Err(format!("`{alternative}` does not have a value for each variable"));
        }
        for member in members {
            let mut member = member.clone();
            member.name += text;
            member.bindings.extend(variables.iter().copied().zip(values.split('/')));
            longer.push(member);
        }
    }
    Ok(longer)
}
