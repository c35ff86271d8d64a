//! Comparing physical registers as text first, and then by the values in them if that leaves fewer changes.

use super::changes::Changes;
use super::matching::Matching;
use super::{NEW, OLD, Options};
use crate::rmir::diff::read::Listing;
use crate::rmir::diff::report::{Aspect, Change, ChangeKind, Section};

/// `by_value` reads a side again with its [webs](crate::rmir::diff::registers), if they can be found.
pub(super) fn with_fewest_changes<'a>(
    plain: [Listing<'a>; 2],
    by_value: impl Fn(usize) -> Option<Listing<'a>>,
    options: &Options,
    finish: impl FnOnce(Changes<'_, '_>) -> Option<Section>,
) -> Option<Section> {
    let matching = Matching::new(plain.each_ref(), options);
    let changes = Changes::new(&matching, options);
    let may_be_of_registers = |change: &Change| {
        let names_one = change.old.iter().any(|place| plain[OLD].is_assembly || place.text.contains('$'));
        change.kind != ChangeKind::Moved && change.aspect == Aspect::Code && names_one
    };
    if changes.changes.iter().any(may_be_of_registers)
        && let Some(old) = by_value(OLD)
        && let Some(new) = by_value(NEW)
    {
        let matching = Matching::new([&old, &new], options);
        let others = Changes::new(&matching, options);
        let to_read =
            |found: &Changes<'_, '_>| found.changes.iter().filter(|it| !it.aspect.is_minor()).count();
        if to_read(&others) < to_read(&changes) {
            return finish(others);
        }
    }
    finish(changes)
}
