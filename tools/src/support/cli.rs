//! Parsing a command line on which long flags may have one dash, as LLVM's tools allow.

use std::ffi::OsString;

use clap::{Arg, ArgMatches, Command};

use crate::Streams;
use crate::output::message::{ErrorFormat, Message};
use crate::output::render::Heading;
use crate::support::failure::finish;

// This only declares the flag. `with_error_format` reads it.
#[derive(clap::Args)]
pub(crate) struct ErrorFormatArgs {
    /// How to write errors, warnings and all else on standard error; json gives an object a line
    #[arg(long, value_name = "FORMAT", global = true, overrides_with = "error_format")]
    error_format: Option<ErrorFormat>,
}

/// Runs a command under its `--error-format`. The flag is looked for before the command line is parsed, so that
/// it covers the mistakes in that too.
pub(crate) fn with_error_format(
    args: &[OsString],
    streams: &mut Streams,
    command: impl FnOnce(&mut Streams) -> u8,
) -> u8 {
    let outer_format = streams.error_format;
    for (at, arg) in args.iter().enumerate().take_while(|(_, arg)| *arg != "--") {
        let flag = arg.to_str().and_then(|arg| arg.strip_prefix('-')).unwrap_or_default();
        let value = match flag.trim_start_matches('-').strip_prefix("error-format") {
            Some("") => args.get(at + 1).and_then(|value| value.to_str()),
            rest => rest.and_then(|rest| rest.strip_prefix('=')),
        };
        if let Some(value) = value {
            streams.error_format = if value == "json" { ErrorFormat::Json } else { ErrorFormat::Human };
        }
    }
    let status = command(streams);
    streams.error_format = outer_format;
    status
}

/// Prints help or the mistake on a command line, and gives the exit status: 0 for help, else `trouble`.
pub(crate) fn report(error: &clap::Error, trouble: u8, streams: &mut Streams) -> u8 {
    if error.kind() == clap::error::ErrorKind::UnknownArgument {
        let flag = error.get(clap::error::ContextKind::InvalidArg);
        streams.lacked = flag.map(|flag| format!("there is no flag `{flag}`"));
    }
    let rendered = |color| if color { error.render().ansi().to_string() } else { error.render().to_string() };
    if error.use_stderr() && streams.error_format == ErrorFormat::Json {
        let text = rendered(false);
        let cause = text.split("\n\nUsage:").next().unwrap_or_default().split("\n\nFor more").next();
        let cause = cause.unwrap_or_default().trim_start_matches("error: ").trim_end();
        streams.show(&Message::new(streams.program, Heading::Error, cause));
        return trouble;
    }
    if error.use_stderr() {
        streams.say(&rendered(streams.color_stderr));
        return trouble;
    }
    let printed = streams.print_verdict(&rendered(streams.color_stdout));
    finish(streams.program, printed.map(|()| 0), trouble, streams)
}

pub(crate) fn try_parse<T: clap::Parser>(args: &[OsString]) -> Result<T, clap::Error> {
    T::from_arg_matches_mut(&mut matches(T::command(), args)?)
}

pub(crate) fn matches(command: Command, args: &[OsString]) -> Result<ArgMatches, clap::Error> {
    let rewritten = with_double_dashes(&command, args);
    command.try_get_matches_from(rewritten)
}

/// Whether some word could be the long flag with this name.
pub(crate) fn mentions(args: &[OsString], name: &str) -> bool {
    args.iter().any(|arg| {
        let word = arg.as_encoded_bytes();
        let dashes = word.iter().take_while(|&&byte| byte == b'-').count();
        dashes > 0 && matches!(word[dashes..].strip_prefix(name.as_bytes()), Some([] | [b'=', ..]))
    })
}

/// The command line as clap wants it: the program's name first, long flags with two dashes, and each
/// value joined to its flag, so that it may start with a dash (`-mattr -sse`).
fn with_double_dashes(mut command: &Command, args: &[OsString]) -> Vec<OsString> {
    let mut rewritten = vec![OsString::from(command.get_name())];
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        let text = arg.to_string_lossy();
        if text == "--" {
            rewritten.push(arg.clone());
            break;
        }
        let Some(flag) = text.strip_prefix('-').filter(|flag| !flag.is_empty()) else {
            command = command.find_subcommand(arg).unwrap_or(command);
            rewritten.push(arg.clone());
            continue;
        };
        let name = flag.trim_start_matches('-').split('=').next().unwrap_or_default();
        let long = command.get_arguments().find(|known| has_long_name(known, name));
        let is_long = long.is_some() || !is_short(command, name);
        let mut word = OsString::from(if is_long && !flag.starts_with('-') { "-" } else { "" });
        word.push(arg);
        if long.is_some_and(needs_value)
            && !flag.contains('=')
            && let Some(value) = args.next()
        {
            word.push("=");
            word.push(value);
        }
        rewritten.push(word);
    }
    rewritten.extend(args.cloned());
    rewritten
}

fn has_long_name(arg: &Arg, name: &str) -> bool {
    arg.get_long() == Some(name) || arg.get_all_aliases().is_some_and(|aliases| aliases.contains(&name))
}

fn needs_value(arg: &Arg) -> bool {
    arg.get_action().takes_values() && arg.get_num_args().is_none_or(|count| count.min_values() > 0)
}

/// Whether `-name` is short flags (`-o`, `-vv`, `-j4`, `-DX`). `-optimize` is not `-o ptimize`.
fn is_short(command: &Command, name: &str) -> bool {
    let short = |letter| command.get_arguments().find(|arg| arg.get_short() == Some(letter));
    let mut letters = name.chars();
    let Some(first) = letters.next() else { return true };
    match short(first) {
        Some(arg) if arg.get_action().takes_values() => {
            first.is_ascii_uppercase() || letters.all(|letter| letter.is_ascii_digit())
        }
        _ => letters.all(|letter| short(letter).is_some_and(|arg| !arg.get_action().takes_values())),
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[derive(clap::Parser)]
    #[command(name = "p")]
    struct Sample {
        #[arg(long)]
        mattr: Option<String>,
        #[arg(long, num_args = 0..=1, require_equals = true)]
        verify: Option<bool>,
        #[arg(short)]
        output: Option<String>,
        #[arg(short = 'D')]
        define: Option<String>,
        #[arg(short)]
        quiet: bool,
    }

    #[rstest::rstest]
    #[case("f -mattr", true)]
    #[case("--mattr=+a f", true)]
    #[case("mattr -mattrs -x=mattr -", false)]
    fn finds_a_flag(#[case] typed: &str, #[case] expected: bool) {
        let args: Vec<OsString> = typed.split(' ').map(OsString::from).collect();
        assert_eq!(mentions(&args, "mattr"), expected);
    }

    #[rstest::rstest]
    #[case("-mattr=+a,-b f -o -", "p --mattr=+a,-b f -o -")]
    #[case("-mattr -sse --mattr x", "p --mattr=-sse --mattr=x")]
    #[case("-verify f -help -h", "p --verify f --help -h")]
    #[case("-optimize -o=x -DA=1 -qq", "p --optimize -o=x -DA=1 -qq")]
    #[case("-- -mattr", "p -- -mattr")]
    fn rewrites(#[case] typed: &str, #[case] expected: &str) {
        let args: Vec<OsString> = typed.split(' ').map(OsString::from).collect();
        assert_eq!(with_double_dashes(&Sample::command(), &args).join(" ".as_ref()), expected);
    }
}
