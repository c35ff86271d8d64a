//! The regions that `LLVM-MCA-BEGIN` and `LLVM-MCA-END` mark.

use std::ops::Range;

use rllc_mir::{Diagnostic, Span};

/// A run of a file's instructions that is simulated by itself.
pub struct MarkedRegion {
    /// Empty if it has none.
    pub name: String,
    /// Positions in [`Program::instrs`](super::Program::instrs).
    pub instrs: Range<usize>,
}

/// Each region is simulated, so this keeps the work linear in the file.
const MOST_OPEN: usize = 64;

#[derive(Default)]
pub(super) struct Markers {
    regions: Vec<MarkedRegion>,
    /// Each open region's position in `regions`, and its marker.
    open: Vec<(usize, Span)>,
}

impl Markers {
    /// Follows a comment that stands after `count` instructions.
    pub fn follow(&mut self, comment: &str, span: Span, count: usize) -> Result<(), Diagnostic> {
        let named = |name: &str| self.open.iter().position(|&(index, _)| self.regions[index].name == name);
        let described = |name: &str| {
            if name.is_empty() { "without a name".to_owned() } else { format!("named `{name}`") }
        };
        if let Some(name) = comment.strip_prefix("LLVM-MCA-BEGIN").map(str::trim) {
            if let Some(position) = named(name) {
                let error = Diagnostic::error(span, format!("a region {} is already open", described(name)));
                return Err(error
                    .with_help("regions that overlap need different names")
                    .with_related(self.open[position].1, "it begins here"));
            }
            if self.open.len() == MOST_OPEN {
                return Err(Diagnostic::error(span, format!("more than {MOST_OPEN} regions overlap here")));
            }
            self.open.push((self.regions.len(), span));
            self.regions.push(MarkedRegion { name: name.to_owned(), instrs: count..count });
        } else if let Some(name) = comment.strip_prefix("LLVM-MCA-END").map(str::trim) {
            let only = (name.is_empty() && self.open.len() == 1).then_some(0);
            if let Some(position) = only.or_else(|| named(name)) {
                let (index, _) = self.open.remove(position);
                self.regions[index].instrs.end = count;
            } else if name.is_empty() && self.regions.is_empty() {
                self.regions.push(MarkedRegion { name: String::new(), instrs: 0..count });
            } else {
                return Err(Diagnostic::error(span, format!("no region {} is open here", described(name))));
            }
        }
        Ok(())
    }

    /// A region that is still open runs to the end of the file.
    pub fn finish(mut self, count: usize) -> Vec<MarkedRegion> {
        for (index, _) in self.open {
            self.regions[index].instrs.end = count;
        }
        self.regions
    }
}
