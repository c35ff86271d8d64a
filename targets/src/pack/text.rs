//! Reads the text of a topic: `[sections]` of rows, each a line of fields with a space between them.

use super::Result;

/// Returns an error unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}
pub(super) use ensure;

#[derive(Clone, Copy)]
pub struct Text<'t>(&'t str);

impl<'t> Text<'t> {
    pub fn new(text: &'t str) -> Self {
        Self(text)
    }

    /// The rows of a section; none if it is absent.
    pub fn rows(&self, section: &str) -> impl Iterator<Item = Row<'t>> + Clone + use<'t> {
        let rest = self.0.find(&format!("[{section}]")).map_or("", |start| &self.0[start..]);
        let lines = rest.lines().skip(1).take_while(|line| !line.starts_with('['));
        lines
            .filter(|line| !line.trim_ascii().is_empty() && !line.starts_with('#'))
            .map(|line| Row { line, fields: line.split_ascii_whitespace() })
    }

    /// Reads each row of a section.
    pub fn read<T>(&self, section: &str, read: impl FnMut(Row<'t>) -> Result<T>) -> Result<Vec<T>> {
        self.rows(section).map(read).collect()
    }

    /// Reads each row of a section whose first field is the row's own number, without that field.
    pub fn read_numbered<T>(
        &self,
        section: &str,
        mut read: impl FnMut(Row<'t>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        for mut row in self.rows(section) {
            ensure!(row.number::<usize>()? == rows.len(), "the row `{}` is out of order", row.line);
            rows.push(read(row)?);
        }
        Ok(rows)
    }

    /// The first field of each row.
    pub fn names(&self, section: &str) -> impl Iterator<Item = &'t str> + use<'t> {
        self.rows(section).filter_map(|mut row| row.next())
    }

    /// The numbers of a section that holds only runs.
    pub fn runs(&self, section: &str) -> Result<Vec<u16>> {
        Ok(self.read(section, Row::runs)?.concat())
    }
}

/// The fields of a row that are still to be read.
#[derive(Clone)]
pub struct Row<'t> {
    line: &'t str,
    fields: std::str::SplitAsciiWhitespace<'t>,
}

impl<'t> Iterator for Row<'t> {
    type Item = &'t str;

    fn next(&mut self) -> Option<&'t str> {
        self.fields.next()
    }
}

impl<'t> Row<'t> {
    pub fn word(&mut self) -> Result<&'t str> {
        self.next().ok_or_else(|| format!("the row `{}` ends early", self.line))
    }

    /// The row without its first field, which is a name.
    pub fn after_name(mut self) -> Self {
        self.next();
        self
    }

    pub fn number<T: TryFrom<i128>>(&mut self) -> Result<T> {
        number(self.word()?).map_err(|cause| format!("{cause}, in the row `{}`", self.line))
    }

    /// A field of letters as bits: the first of `letters` is bit 0.
    pub fn flags(&mut self, letters: &str) -> Result<u16> {
        let mut bits = 0;
        for letter in self.word()?.chars().filter(|&letter| letter != '-') {
            bits |= 1 << letters.find(letter).ok_or_else(|| format!("`{letter}` is not a flag"))?;
        }
        Ok(bits)
    }

    /// The remaining fields, each a number, `first-last` or `first-last/stride`.
    pub fn runs<T: TryFrom<usize>>(self) -> Result<Vec<T>> {
        let mut numbers = Vec::new();
        for run in self {
            let (range, stride) = run.split_once('/').unwrap_or((run, "1"));
            let stride: usize = number(stride)?;
            ensure!(stride != 0, "the run `{run}` has no stride");
            for value in range_of(range)?.step_by(stride) {
                numbers.push(T::try_from(value).map_err(|_| format!("the run `{run}` is out of range"))?);
            }
            ensure!(numbers.len() <= LONGEST_RANGE, "a row lists too many numbers");
        }
        Ok(numbers)
    }

    /// The remaining fields, each `a:b`.
    pub fn pairs<A: TryFrom<i128>, B: TryFrom<i128>>(self) -> Result<Vec<(A, B)>> {
        self.map(pair).collect()
    }
}

/// No target has as many of anything. The cap keeps a short text from taking much time or memory.
const LONGEST_RANGE: usize = 1 << 18;

/// A number, or `first-last`.
pub fn range_of(text: &str) -> Result<std::ops::RangeInclusive<usize>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let (first, last) = (number(first)?, number(last)?);
    ensure!(first <= last && last < LONGEST_RANGE, "the range `{text}` is empty or too high");
    Ok(first..=last)
}

pub fn pair<A: TryFrom<i128>, B: TryFrom<i128>>(text: &str) -> Result<(A, B)> {
    let (a, b) = text.split_once(':').ok_or_else(|| format!("`{text}` is not a pair"))?;
    Ok((number(a)?, number(b)?))
}

/// A decimal number, or a hexadecimal one after `0x`.
pub fn number<T: TryFrom<i128>>(text: &str) -> Result<T> {
    let value = match text.strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16),
        None => text.parse(),
    };
    let fitting = value.ok().and_then(|value| T::try_from(value).ok());
    fitting.ok_or_else(|| format!("`{text}` is not a number of the type {}", std::any::type_name::<T>()))
}

/// The row of another section that a number refers to.
pub fn at<T>(rows: &[T], number: usize) -> Result<&T> {
    rows.get(number)
        .ok_or_else(|| format!("a row refers to row {number} of a section that has {}", rows.len()))
}
