//! The shell language of RUN lines: words, quotes, pipes, redirections, `;`, `&&` and `||`.
//!
//! lit substitutions are made inside words, after the line is split, so a path stays one word whatever it holds.

use std::ffi::OsString;

use nom::branch::alt;
use nom::bytes::complete::{is_not, tag, take, take_till};
use nom::character::complete::{char, space0};
use nom::combinator::{eof, not, opt, value};
use nom::multi::{fold_many0, fold_many1, many0, many1, separated_list1};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use super::substitutions::Places;

/// When a pipeline runs, given how the one before came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum When {
    Always,
    AfterSuccess,
    AfterFailure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub(super) enum Redirect {
    #[strum(to_string = "<")]
    Input,
    #[strum(to_string = ">")]
    Output,
    #[strum(to_string = ">>")]
    AppendOutput,
    #[strum(to_string = "2>")]
    Errors,
    #[strum(to_string = "2>>")]
    AppendErrors,
    #[strum(to_string = "&>")]
    Both,
    #[strum(to_string = "2>&1")]
    ErrorsToOutput,
    #[strum(to_string = ">&2")]
    OutputToErrors,
}

#[derive(Debug, Default)]
pub(super) struct Command {
    pub(super) words: Vec<OsString>,
    /// Each with its file, if it has one.
    pub(super) redirects: Vec<(Redirect, Option<OsString>)>,
}

pub(super) type Pipeline = Vec<Command>;

/// Splits a RUN line, or gives the text from where it stops making sense.
pub(super) fn parse<'t>(line: &'t str, places: &Places) -> Result<Vec<(When, Pipeline)>, &'t str> {
    let pipeline = || separated_list1(terminated(char('|'), not(char('|'))), |text| command(text, places));
    let when = alt((
        value(When::AfterSuccess, tag("&&")),
        value(When::AfterFailure, tag("||")),
        value(When::Always, tag(";")),
    ));
    let comment = (char('#'), take_till(|_| false));
    let parsed =
        (pipeline(), many0((when, pipeline())), opt(char(';')), space0, opt(comment), eof).parse(line);
    match parsed {
        Ok((_, (first, rest, ..))) => Ok([(When::Always, first)].into_iter().chain(rest).collect()),
        Err(nom::Err::Error(error)) => Err(error.input),
        Err(_) => Err(line),
    }
}

enum Item {
    Word(OsString),
    Redirect(Redirect, Option<OsString>),
}

fn command<'t>(text: &'t str, places: &Places) -> IResult<&'t str, Command> {
    let substituted = |text| word(text).map(|(rest, word)| (rest, places.substitute(&word)));
    let copy = alt((
        value(Redirect::ErrorsToOutput, tag("2>&1")),
        value(Redirect::OutputToErrors, (opt(char('1')), tag(">&2"))),
    ));
    let to_file = alt((
        value(Redirect::AppendErrors, tag("2>>")),
        value(Redirect::Errors, tag("2>")),
        value(Redirect::AppendOutput, (opt(char('1')), tag(">>"))),
        value(Redirect::Both, alt((tag("&>"), tag(">&")))),
        value(Redirect::Output, (opt(char('1')), tag(">"))),
        value(Redirect::Input, tag("<")),
    ));
    let item = alt((
        copy.map(|redirect| Item::Redirect(redirect, None)),
        (to_file, preceded(space0, substituted)).map(|(redirect, file)| Item::Redirect(redirect, Some(file))),
        preceded(not(char('#')), substituted).map(Item::Word),
    ));
    let (rest, items) = preceded(space0, many1(terminated(item, space0))).parse(text)?;
    let mut command = Command::default();
    for item in items {
        match item {
            Item::Word(word) => command.words.push(word),
            Item::Redirect(redirect, file) => command.redirects.push((redirect, file)),
        }
    }
    Ok((rest, command))
}

fn word(text: &str) -> IResult<&str, String> {
    let join = |word: String, part: &str| word + part;
    let escape = preceded(char('\\'), alt((tag("\""), tag("\\"), tag("$"), tag("`"))));
    let in_double_quotes = fold_many0(alt((escape, is_not("\"\\"), tag("\\"))), String::new, join);
    let part = alt((
        delimited(char('"'), in_double_quotes, char('"')),
        delimited(char('\''), take_till(|c| c == '\''), char('\'')).map(str::to_owned),
        preceded(char('\\'), take(1_usize)).map(str::to_owned),
        is_not(" \t|&;<>'\"\\`").map(str::to_owned),
    ));
    fold_many1(part, String::new, |word, part| word + &part).parse(text)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    const PLACES: fn() -> Places<'static> =
        || Places { test: Path::new("/a b/it's;.mir"), scratch: Path::new("/t") };

    #[rstest::rstest]
    #[case("x %s '%S'/i %t.o %%s %0", &["x", "/a b/it's;.mir", "/a b/i", "/t/it's;.mir.tmp.o", "%s", "%0"])]
    #[case(r#"x a"b \"c\" \d"'|\' e\ f "" # note"#, &["x", r#"ab "c" \d|\"#, "e f", ""])]
    #[case("x 2>&1 -j2 >f y<g", &["x", "-j2", "y"])]
    fn splits_words(#[case] line: &str, #[case] expected: &[&str]) {
        assert_eq!(parse(line, &PLACES()).unwrap()[0].1[0].words, expected);
    }

    #[test]
    fn splits_pipelines() {
        let parsed = parse("a|b | c || d&&e; f;", &PLACES()).unwrap();
        let shape: Vec<_> = parsed.iter().map(|(when, pipeline)| (*when, pipeline.len())).collect();
        assert_eq!(
            shape,
            [(When::Always, 3), (When::AfterFailure, 1), (When::AfterSuccess, 1), (When::Always, 1)]
        );
    }

    #[rstest::rstest]
    #[case("a 'b", "'b")]
    #[case("a | ", "| ")]
    #[case("a `b`", "`b`")]
    fn points_at_what_it_cannot_read(#[case] line: &str, #[case] rest: &str) {
        assert_eq!(parse(line, &PLACES()).unwrap_err(), rest);
    }
}
