//! The pairs of files that a command line names.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::language::Language;
use super::{git, io};
use crate::Streams;
use crate::support::failure::Failure;

/// The name that a report gives to a file that one side lacks.
const ABSENT: &str = "/dev/null";
pub(crate) const USAGE: &str = "give two files, two folders, or a git range such as main..HEAD";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Files,
    Folders,
    GitRange,
    /// git runs this command as its external diff, for one file.
    ExternalDiff,
}

pub(super) enum Content {
    Absent,
    Bytes(Vec<u8>),
    File(PathBuf),
    /// The id of a git object.
    Blob(String),
}

/// The old file and the new, each with its name.
pub(crate) struct FilePair(pub(super) [(String, Content); 2]);

impl FilePair {
    /// The sides that are files on disk.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().filter_map(|(_, content)| match content {
            Content::File(path) => Some(path.as_path()),
            _ => None,
        })
    }

    pub(crate) fn exist(&self) -> [bool; 2] {
        self.0.each_ref().map(|(_, content)| !matches!(content, Content::Absent))
    }

    /// The ids of the sides that are git objects.
    pub(crate) fn blobs(&self) -> [Option<String>; 2] {
        self.0
            .each_ref()
            .map(|(_, content)| if let Content::Blob(id) = content { Some(id.clone()) } else { None })
    }

    /// Whether a side's name is that of a wanted language. If so, a side that has another name counts as absent, as
    /// when a test is renamed so that it no longer runs.
    pub(crate) fn keep_languages(&mut self, is_wanted: fn(Language) -> bool) -> bool {
        let wanted =
            self.0.each_ref().map(|(name, _)| Language::of_path(Path::new(name)).is_some_and(is_wanted));
        if let [true, false] | [false, true] = wanted {
            self.0[usize::from(wanted[0])].1 = Content::Absent;
        }
        wanted.contains(&true)
    }

    /// The name of a pair that is not compared, unless its sides are the same.
    pub(crate) fn name_if_changed(self) -> Option<String> {
        let name = self.0[usize::from(self.exist()[1])].0.clone();
        let is_same = self.paths().count() == 2 && self.load().is_ok_and(|(_, [old, new])| old == new);
        (!is_same).then_some(name)
    }

    pub(crate) fn load(self) -> Result<([String; 2], [Vec<u8>; 2]), Failure> {
        let [old, new] = self.0.map(|(name, content)| match content {
            Content::Absent => Ok((ABSENT.to_owned(), Vec::new())),
            Content::Bytes(bytes) => Ok((name, bytes)),
            Content::File(path) => io::read_bytes(&path).map(|bytes| (name, bytes)),
            Content::Blob(id) => git::blob(&id).map(|bytes| (name, bytes)),
        });
        let ((old_name, old), (new_name, new)) = (old?, new?);
        Ok(([old_name, new_name], [old, new]))
    }
}

/// Of folders and git ranges, only the `.mir` files.
pub(crate) fn find(
    paths: &[OsString],
    revisions: Option<&str>,
    streams: &mut Streams,
) -> Result<(Origin, Vec<FilePair>), Failure> {
    let (origin, mut pairs) = find_all(paths, revisions, streams)?;
    if matches!(origin, Origin::Folders | Origin::GitRange) {
        pairs.retain_mut(|pair| pair.keep_languages(|language| language == Language::Mir));
    }
    if origin == Origin::Folders && pairs.is_empty() {
        return Err(Failure::message("neither folder holds a .mir file"));
    }
    Ok((origin, pairs))
}

pub(crate) fn find_all(
    paths: &[OsString],
    revisions: Option<&str>,
    streams: &mut Streams,
) -> Result<(Origin, Vec<FilePair>), Failure> {
    let paths: Vec<&Path> = paths.iter().map(Path::new).collect();
    match (revisions, &paths[..]) {
        (Some(revisions), _) => Ok((Origin::GitRange, git::changed_files(revisions, &paths)?)),
        (_, [old, new]) if old.is_dir() && new.is_dir() => Ok((Origin::Folders, folders([old, new])?)),
        (_, [old, new]) if io::is_standard(old) && io::is_standard(new) => {
            Err(Failure::message("only one of the two files can be standard input"))
        }
        (_, [old, new]) => Ok((Origin::Files, vec![FilePair([file(old, streams)?, file(new, streams)?])])),
        // git gives the name, then the file, id and mode of each side; for a rename, the new name and a note.
        (_, [name, old, _, _, new, _, _, renamed @ ..]) if matches!(renamed.len(), 0 | 2) => {
            let named = |name: &Path, path: &Path| {
                let content =
                    if path == Path::new(ABSENT) { Content::Absent } else { Content::File(path.to_owned()) };
                (name.display().to_string(), content)
            };
            Ok((
                Origin::ExternalDiff,
                vec![FilePair([named(name, old), named(renamed.first().unwrap_or(name), new)])],
            ))
        }
        (_, [unmerged]) if git::has_started_us() => {
            streams.say(&format!("rmir: {} is unmerged\n", unmerged.display()));
            Ok((Origin::ExternalDiff, Vec::new()))
        }
        (_, [range]) if !range.exists() && range.to_string_lossy().contains("..") => {
            Ok((Origin::GitRange, git::changed_files(&range.to_string_lossy(), &[])?))
        }
        _ => Err(Failure::message(USAGE)),
    }
}

fn file(path: &Path, streams: &mut Streams) -> Result<(String, Content), Failure> {
    if io::is_standard(path) {
        return io::read_input(path, streams).map(|(name, bytes)| (name, Content::Bytes(bytes)));
    }
    Ok((path.display().to_string(), Content::File(path.to_owned())))
}

/// The files below two folders, paired by their paths in them.
fn folders(roots: [&Path; 2]) -> Result<Vec<FilePair>, Failure> {
    let mut pairs = BTreeMap::new();
    for (side, root) in roots.into_iter().enumerate() {
        for entry in walkdir::WalkDir::new(root).into_iter().filter_entry(|entry| entry.file_name() != ".git")
        {
            let path = entry.map_err(Failure::message)?.into_path();
            if let Some(inner) = path.strip_prefix(root).ok().filter(|_| path.is_file()) {
                let pair = pairs
                    .entry(inner.to_owned())
                    .or_insert_with(|| FilePair([0, 1].map(|_| (String::new(), Content::Absent))));
                pair.0[side] = (path.display().to_string(), Content::File(path));
            }
        }
    }
    Ok(pairs.into_values().collect())
}
