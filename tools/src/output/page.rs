//! One self-contained HTML page, with a list of its sections down the side. It has no script.
//!
//! Text from the input only ever reaches the page through a template, which escapes it.

use std::io::{Seek, Write};

use askama::Template;
use tempfile::SpooledTempFile;

use crate::support::failure::Failure;

/// How much of the list is kept in memory, since a log may have any number of steps.
const LIST_IN_MEMORY: usize = 1 << 20;

#[derive(Template)]
#[template(path = "head.html")]
struct Head<'t> {
    title: &'t str,
    subtitle: &'t str,
}

#[derive(Template)]
#[template(
    ext = "html",
    source = r##"<a class="{{ class }}" href="#s{{ number }}">{{ title }}<small>{{ detail }}</small></a>"##
)]
struct ListEntry<'t> {
    class: &'t str,
    number: usize,
    title: &'t str,
    detail: &'t str,
}

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<h{{ level }} id="s{{ number }}">{{ title }} <small>{{ detail }}</small></h{{ level }}>"#
)]
struct Heading<'t> {
    level: u8,
    number: usize,
    title: &'t str,
    detail: &'t str,
}

#[derive(Template)]
#[template(ext = "html", source = r#"<p class="notice">{{ text }}</p>"#)]
struct Notice<'t> {
    text: &'t str,
}

/// A page that is written as it goes. The list comes last in the file.
pub(crate) struct Page<'o> {
    out: &'o mut dyn Write,
    list: SpooledTempFile,
    headings: usize,
}

impl<'o> Page<'o> {
    pub(crate) fn start(out: &'o mut dyn Write, title: &str, subtitle: &str) -> Result<Self, Failure> {
        let mut page = Self { out, list: SpooledTempFile::new(LIST_IN_MEMORY), headings: 0 };
        page.write(&Head { title, subtitle })?;
        Ok(page)
    }

    /// Starts a group of sections.
    pub(crate) fn group(&mut self, title: &str) -> Result<(), Failure> {
        self.heading(2, "group", title, "").map(drop)
    }

    /// Starts a section, and returns a number that no other has.
    pub(crate) fn section(&mut self, title: &str, detail: &str) -> Result<usize, Failure> {
        self.heading(3, "entry", title, detail)
    }

    pub(crate) fn notice(&mut self, text: &str) -> Result<(), Failure> {
        self.write(&Notice { text })
    }

    fn heading(&mut self, level: u8, class: &str, title: &str, detail: &str) -> Result<usize, Failure> {
        self.headings += 1;
        let number = self.headings;
        writeln!(self.list, "{}", ListEntry { class, number, title, detail })?;
        self.write(&Heading { level, number, title, detail })?;
        Ok(number)
    }

    pub(crate) fn write(&mut self, template: &impl Template) -> Result<(), Failure> {
        Ok(writeln!(self.out, "{template}")?)
    }

    pub(crate) fn finish(mut self) -> Result<(), Failure> {
        self.out.write_all(b"</main>\n<nav>\n")?;
        self.list.rewind()?;
        std::io::copy(&mut self.list, self.out)?;
        Ok(self.out.write_all(b"</nav>\n</body>\n</html>\n")?)
    }
}
