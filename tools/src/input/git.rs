//! Asking git which files differ, and for their contents.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use super::pairs::{Content, FilePair};
use crate::support::failure::Failure;

/// The mode that git gives a file on the side that lacks it.
const ABSENT_MODE: &str = "000000";

pub(super) fn has_started_us() -> bool {
    std::env::var_os("GIT_DIFF_PATH_TOTAL").is_some()
}

pub(crate) fn pager_takes_color() -> bool {
    std::env::var_os("GIT_PAGER_IN_USE").is_some()
        && std::env::var_os("NO_COLOR").is_none_or(|set| set.is_empty())
}

/// The files that differ in a range, or between one revision and the working tree.
pub(super) fn changed_files(revisions: &str, paths: &[&Path]) -> Result<Vec<FilePair>, Failure> {
    if revisions.starts_with('-') {
        return Err(Failure::Message(format!("`{revisions}` is not a revision or a range")));
    }
    let top = git(["rev-parse", "--show-cdup"])?;
    let top = Path::new(String::from_utf8_lossy(&top).trim_end()).to_owned();
    // git may give a file of the working tree an id that is not in the repository.
    let is_range = git(["rev-parse", "--revs-only", revisions])?.trim_ascii().contains(&b'\n');
    let options = ["diff", "--raw", "-z", "--no-abbrev", "--no-relative", "--find-renames", revisions, "--"];
    let listing = git(options.map(OsStr::new).into_iter().chain(paths.iter().map(|path| path.as_os_str())))?;
    let listing = String::from_utf8_lossy(&listing);
    let (mut records, mut pairs) = (listing.split('\0'), Vec::new());
    // Each change is `:OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS`, then its path, or two for a rename.
    while let (Some(record), Some(old_path)) = (records.next(), records.next()) {
        let [old_mode, new_mode, old_id, new_id, status] =
            record.split([':', ' ']).skip(1).collect::<Vec<_>>()[..]
        else {
            return Err(Failure::Message(format!("cannot read this line of git's output: {record}")));
        };
        let new_path = if status.starts_with(['R', 'C']) {
            records.next().ok_or_else(|| Failure::Message(format!("git gave no new name for {old_path}")))?
        } else {
            old_path
        };
        let side = |path: &str, mode: &str, id: Option<&str>| {
            let content = match (mode, id) {
                (ABSENT_MODE, _) => Content::Absent,
                (_, None) => Content::File(top.join(path)),
                (_, Some(id)) => Content::Blob(id.to_owned()),
            };
            (path.to_owned(), content)
        };
        pairs.push(FilePair([
            side(old_path, old_mode, Some(old_id)),
            side(new_path, new_mode, is_range.then_some(new_id)),
        ]));
    }
    Ok(pairs)
}

pub(super) fn blob(id: &str) -> Result<Vec<u8>, Failure> {
    git(["cat-file", "blob", id])
}

fn git(args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Vec<u8>, Failure> {
    let output = Command::new("git").args(args).output();
    let output = output.map_err(|error| Failure::Message(format!("cannot run git: {error}")))?;
    if !output.status.success() {
        let cause = String::from_utf8_lossy(&output.stderr);
        return Err(Failure::Message(format!("git: {}", cause.lines().next().unwrap_or("failed"))));
    }
    Ok(output.stdout)
}
