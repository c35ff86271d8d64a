//! The conditions of REQUIRES, UNSUPPORTED and XFAIL lines: features joined by `!`, `&&`, `||` and parentheses.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_until, take_while1};
use nom::character::complete::space0;
use nom::combinator::{all_consuming, fail, recognize};
use nom::multi::{many1_count, separated_list1};
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

const DEEPEST: usize = 32;

/// Whether a condition holds, or `None` if it is not one.
pub(super) fn holds(condition: &str, features: &[String]) -> Option<bool> {
    all_consuming(|text| any(text, features, 0)).parse(condition).ok().map(|(_, holds)| holds)
}

fn any<'t>(text: &'t str, features: &[String], depth: usize) -> IResult<&'t str, bool> {
    let all =
        separated_list1(tag("&&"), |text| single(text, features, depth)).map(|all| !all.contains(&false));
    separated_list1(tag("||"), all).map(|any| any.contains(&true)).parse(text)
}

fn single<'t>(text: &'t str, features: &[String], depth: usize) -> IResult<&'t str, bool> {
    if depth > DEEPEST {
        return fail().parse(text);
    }
    let letters = take_while1(|c: char| c.is_ascii_alphanumeric() || "-+=._".contains(c));
    let name = recognize(many1_count(alt((letters, delimited(tag("{{"), take_until("}}"), tag("}}"))))));
    let choice = alt((
        preceded(tag("!"), |text| single(text, features, depth + 1)).map(|holds| !holds),
        delimited(tag("("), |text| any(text, features, depth + 1), tag(")")),
        name.map_opt(|name| has_feature(name, features)),
    ));
    delimited(space0, choice, space0).parse(text)
}

/// A name may hold `{{regular expressions}}`.
fn has_feature(name: &str, features: &[String]) -> Option<bool> {
    if !name.contains("{{") {
        return Some(name == "true" || features.iter().any(|feature| feature == name));
    }
    let parts = name.split("{{").map(|part| match part.split_once("}}") {
        Some((regex, text)) => format!("(?:{regex}){}", regex::escape(text)),
        None => regex::escape(part),
    });
    let regex = regex::Regex::new(&format!("^{}$", parts.collect::<String>())).ok()?;
    Some(features.iter().any(|feature| regex.is_match(feature)))
}

#[cfg(test)]
#[rstest::rstest]
#[case("a", Some(true))]
#[case(" b || a && !b ", Some(true))]
#[case("!(b || a) && true", Some(false))]
#[case("target={{x86|arm}}-{{.*}}", Some(true))]
#[case("target={{x86}}", Some(false))]
#[case("a b", None)]
#[case(&"(".repeat(100_000), None)]
fn evaluates(#[case] condition: &str, #[case] expected: Option<bool>) {
    assert_eq!(holds(condition, &["a".into(), "target=arm-eabi".into()]), expected);
}
