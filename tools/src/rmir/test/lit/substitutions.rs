//! lit's stock substitutions: paths, and `%if`.

use std::ffi::{OsStr, OsString};
use std::path::{Component, MAIN_SEPARATOR_STR, Path};

use super::condition;

/// What `%s` and `%t` are made from.
pub(super) struct Places<'a> {
    pub(super) test: &'a Path,
    pub(super) scratch: &'a Path,
}

impl Places<'_> {
    pub(super) fn substitute(&self, word: &str) -> OsString {
        if !word.contains('%') {
            return word.into();
        }
        let meanings = self.meanings();
        let (mut out, mut rest) = (OsString::new(), word);
        while let Some((before, after)) = rest.split_once('%') {
            let found =
                meanings.iter().find_map(|(name, meaning)| Some((&**meaning, after.strip_prefix(name)?)));
            let (meaning, tail) = found.unwrap_or(("%".as_ref(), after));
            out.extend([before.as_ref(), meaning]);
            rest = tail;
        }
        out.push(rest);
        out
    }

    /// Each name, without its `%`. No name starts another.
    fn meanings(&self) -> Vec<(String, OsString)> {
        let name = self.test.file_name().unwrap_or_default();
        let folder = self.test.parent().unwrap_or(self.test);
        let temporary = self.scratch.join(name).with_added_extension("tmp");
        let fixed: [(&str, &OsStr); 9] = [
            ("%", "%".as_ref()),
            ("basename_t", name),
            ("{s:basename}", name),
            ("{t:stem}", name),
            ("{pathsep}", if cfg!(windows) { ";" } else { ":" }.as_ref()),
            ("{fs-sep}", MAIN_SEPARATOR_STR.as_ref()),
            ("{fs-src-root}", root(self.test)),
            ("{fs-tmp-root}", root(self.scratch)),
            ("/et", temporary.as_os_str()),
        ];
        let mut meanings = Vec::from(fixed.map(|(name, meaning)| (name.to_owned(), meaning.to_owned())));
        let paths = [('s', self.test), ('S', folder), ('p', folder), ('t', &temporary), ('T', self.scratch)];
        for (letter, path) in paths {
            let real = real_path(path);
            let slashed = with_slashes(path.as_os_str());
            let escaped = slashed.to_string_lossy().replace('@', r"\@").replace('&', r"\&");
            let relative = slashed.to_string_lossy().trim_start_matches('/').into();
            meanings.extend([
                (format!("{letter}"), path.into()),
                (format!("/{letter}"), slashed),
                (format!(":{letter}"), relative),
                (format!("{{/{letter}:regex_replacement}}"), escaped.into()),
                (format!("{{/{letter}:real}}"), with_slashes(&real)),
                (format!("{{{letter}:real}}"), real),
            ]);
        }
        meanings
    }
}

fn root(path: &Path) -> &OsStr {
    path.ancestors().last().unwrap_or(Component::RootDir.as_ref()).as_os_str()
}

/// Without symbolic links. The file itself need not exist yet.
fn real_path(path: &Path) -> OsString {
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.to_owned()).into()
}

fn with_slashes(path: &OsStr) -> OsString {
    if cfg!(windows) { path.to_string_lossy().replace('\\', "/").into() } else { path.to_owned() }
}

/// A command with each `%if CONDITION %{ … %} %else %{ … %}` replaced by one of its branches.
pub(super) fn choose_branches(command: &str, features: &[String]) -> Result<String, String> {
    struct Branch {
        is_taken: bool,
        is_else: bool,
        /// Where its text starts in the result.
        start: usize,
    }
    let (mut out, mut rest, mut open) = (String::new(), command, Vec::<Branch>::new());
    while let Some((before, after)) = rest.split_once('%') {
        out += before;
        rest = after;
        if let Some(after) = rest.strip_prefix("if ") {
            let (condition, branch) = after.split_once("%{").ok_or("this `%if` has no `%{`")?;
            let is_taken = condition::holds(condition.trim(), features)
                .ok_or_else(|| format!("cannot read the condition `{}`", condition.trim()))?;
            open.push(Branch { is_taken, is_else: false, start: out.len() });
            rest = branch;
        } else if let Some(after) = rest.strip_prefix('}')
            && let Some(Branch { is_taken, is_else, start }) = open.pop()
        {
            if !is_taken {
                out.truncate(start);
            }
            rest = after;
            if let Some(after) = rest.trim_start().strip_prefix("%else").filter(|_| !is_else) {
                rest = after.trim_start().strip_prefix("%{").ok_or("this `%else` has no `%{`")?;
                open.push(Branch { is_taken: !is_taken, is_else: true, start: out.len() });
            }
        } else if let Some(after) = rest.strip_prefix('%') {
            out += "%%";
            rest = after;
        } else {
            out.push('%');
        }
    }
    if open.is_empty() {
        Ok((out + rest).trim().to_owned())
    } else {
        Err("this `%if` has no `%}`".to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[rstest::rstest]
    #[case("%/s %/S %/p %/t %/T %/et", "/a@&/x.mir /a@& /a@& /no/x.mir.tmp /no /no/x.mir.tmp")]
    #[case("%:s %:t", "a@&/x.mir no/x.mir.tmp")]
    #[case("%{/S:regex_replacement}", r"/a\@\&")]
    #[case("%{s:real} %{/t:real}", "/a@&/x.mir /no/x.mir.tmp")]
    #[case("%basename_t %{s:basename} %{t:stem}", "x.mir x.mir x.mir")]
    #[case("%{pathsep}%{fs-sep}%{fs-src-root}%{fs-tmp-root}", ":///")]
    #[case("%%s %/% %{other} %0", "%s %/% %{other} %0")]
    fn substitutes_paths(#[case] word: &str, #[case] expected: &str) {
        let places = Places { test: Path::new("/a@&/x.mir"), scratch: Path::new("/no") };
        assert_eq!(places.substitute(word), expected);
    }

    #[rstest::rstest]
    #[case("x %if a %{%s%} y", Ok("x %s y"))]
    #[case("%if !a %{ 1 %}", Ok(""))]
    #[case("%if b %{1%} %else %{%if a && !b %{2%}%else%{3%}%{c}%}", Ok("2%{c}"))]
    #[case("%%if a %{1%}", Ok("%%if a %{1%}"))]
    #[case("%if a", Err("this `%if` has no `%{`"))]
    #[case("%if a %{ 1", Err("this `%if` has no `%}`"))]
    #[case("%if a %{1%} %else 2", Err("this `%else` has no `%{`"))]
    fn chooses_branches(#[case] command: &str, #[case] expected: Result<&str, &str>) {
        let chosen = choose_branches(command, &["a".to_owned()]);
        assert_eq!(chosen.as_deref().map_err(String::as_str), expected);
    }
}
