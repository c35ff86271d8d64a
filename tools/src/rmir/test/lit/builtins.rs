//! The small commands, and the changes to commands, that need no program.

use std::ffi::OsString;

use crate::support::process::Finished;

/// Takes `word` off the front of `words`, if it is there.
pub(super) fn take_word(words: &mut &[OsString], word: &str) -> bool {
    words.first().is_some_and(|first| first == word) && words.split_off_first().is_some()
}

/// Makes an llc command run no pass, and says whether it named one.
pub(super) fn drop_passes(args: &mut Vec<OsString>) -> bool {
    let (mut kept, mut passes, mut given) = (Vec::new(), Vec::new(), std::mem::take(args).into_iter());
    while let Some(arg) = given.next() {
        let flag =
            arg.to_str().and_then(|arg| arg.strip_prefix('-')).unwrap_or_default().trim_start_matches('-');
        match flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value.into()))) {
            ("run-pass" | "passes", value) => {
                if let Some(names) = value.or_else(|| given.next()) {
                    passes.push(names);
                }
            }
            _ => kept.push(arg),
        }
    }
    if !passes.is_empty() {
        kept.push("-run-pass=none".into());
    }
    *args = kept;
    passes.iter().any(|pass| pass != "none")
}

/// LLVM's `count N`, which passes when its input has N lines.
pub(super) fn count(args: &[OsString], input: &[u8]) -> Finished {
    let lines = memchr::memchr_iter(b'\n', input).count();
    if args == [lines.to_string().as_str()] {
        return Finished::default();
    }
    Finished { status: 1, stderr: format!("the input has {lines} lines\n").into(), ..Finished::default() }
}
