//! The flags that say what a comparison leaves out and how it is shown.

use clap::ColorChoice;

use super::compare::Options;
use super::read::Ignored;
use super::show::terminal::{Layout, Terminal};

// `diff` and `trace` share these.
#[derive(clap::Args)]
pub(crate) struct View {
    #[command(flatten)]
    ignored: Ignored,
    /// Show the old and the new text in two columns
    #[arg(long, short = 'y', group = "format")]
    side_by_side: bool,
    /// Only count the changes
    #[arg(long, group = "format")]
    pub(super) stat: bool,
    /// Print one self-contained page, with moves linked and control flow drawn
    #[arg(long, group = "format")]
    pub(crate) html: bool,
    /// How many equal lines to show around a change
    #[arg(long, short = 'U', value_name = "LINES", default_value_t = 2)]
    context: usize,
    /// The width of the two columns together
    #[arg(long, value_name = "CHARACTERS", default_value_t = 160)]
    width: u16,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value_t = ColorChoice::Auto)]
    color: ColorChoice,
}

impl View {
    pub(crate) fn options(&self) -> Options {
        Options { ignored: self.ignored, context: self.context, graphs: self.html, ..Options::default() }
    }

    pub(crate) fn terminal(&self, takes_color: bool) -> Terminal {
        let layout = match (self.stat, self.side_by_side) {
            (true, _) => Layout::Stat,
            (_, true) => Layout::SideBySide(self.width.into()),
            _ => Layout::Unified,
        };
        Terminal {
            layout,
            color: self.color == ColorChoice::Always || (self.color == ColorChoice::Auto && takes_color),
        }
    }
}
