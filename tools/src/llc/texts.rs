//! The printed functions, until all are ready to be written.
//!
//! Most of a function usually prints as it was read, and fresh memory is costly. So only what lies between the
//! first and the last difference is kept, and the rest is written from the input.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rllc_mir::{MachineFunction, MirFile, PrintOptions};

use super::memory;

/// Texts are compared in steps of so many bytes.
const STEP: usize = 256;

pub(super) struct Texts<'i> {
    file: &'i MirFile,
    options: PrintOptions,
    /// The changed parts, in the order in which their functions were finished.
    changed: Mutex<Vec<u8>>,
}

/// One function's text: a range of the input, one of the changed parts, and another of the input.
pub(super) struct Text([Range<usize>; 3]);

impl<'i> Texts<'i> {
    pub(super) fn new(file: &'i MirFile, options: PrintOptions) -> Self {
        Self { file, options, changed: Mutex::new(memory::huge_buffer(file.source().text().len())) }
    }

    pub(super) fn add(&self, function: &MachineFunction) -> Text {
        let mut printed = String::new();
        function.print(&mut printed, self.options);
        let input = self.file.source().text().as_bytes();
        let document = self.file.document_at(function.span()).unwrap_or_default().range();
        let (start, end) =
            (document.start.saturating_sub("---\n".len()), input.len().min(document.end + "...\n".len()));
        let (head, middle, tail) = cut_at_differences(printed.as_bytes(), &input[start..end]);
        let mut changed = self.changed.lock().unwrap_or_else(PoisonError::into_inner);
        changed.extend_from_slice(middle);
        Text([start..start + head, changed.len() - middle.len()..changed.len(), end - tail..end])
    }

    /// The bytes of some texts, in order.
    pub(super) fn pieces<'t>(
        &'t mut self,
        texts: impl Iterator<Item = &'t Text>,
    ) -> impl Iterator<Item = &'t [u8]> {
        let input = self.file.source().text().as_bytes();
        let changed = &self.changed.get_mut().unwrap_or_else(PoisonError::into_inner)[..];
        texts.flat_map(move |Text([head, middle, tail])| {
            [&input[head.clone()], &changed[middle.clone()], &input[tail.clone()]]
        })
    }
}

/// How many bytes `new` starts with that `old` does too, what follows them, and how many both then end with.
fn cut_at_differences<'n>(new: &'n [u8], old: &[u8]) -> (usize, &'n [u8], usize) {
    fn shared<'a>(steps: impl Iterator<Item = (&'a [u8], &'a [u8])>) -> usize {
        steps.take_while(|(new, old)| new == old).map(|(new, _)| new.len()).sum()
    }
    let head = shared(new.chunks(STEP).zip(old.chunks(STEP)));
    let tail = shared(new[head..].rchunks(STEP).zip(old.rchunks(STEP)));
    (head, &new[head..new.len() - tail], tail)
}

#[cfg(test)]
#[rstest::rstest]
#[case::same(0..0, "", 0)]
#[case::first_byte(0..1, "-", STEP)]
#[case::longer(700..700, "new", STEP + 3)]
#[case::shorter(700..710, "", STEP - 10)]
#[case::nothing_shared(0..8 * STEP, "new", 3)]
fn only_the_steps_that_differ_are_kept(
    #[case] replaced: Range<usize>,
    #[case] with: &str,
    #[case] kept: usize,
) {
    let old = String::from_iter((0..2 * STEP).map(|number| format!("{number:4}")));
    let mut new = old.clone();
    new.replace_range(replaced, with);
    let (head, middle, tail) = cut_at_differences(new.as_bytes(), old.as_bytes());
    let old = old.as_bytes();
    assert_eq!([&old[..head], middle, &old[old.len() - tail..]].concat(), new.as_bytes());
    assert_eq!(middle.len(), kept);
}
