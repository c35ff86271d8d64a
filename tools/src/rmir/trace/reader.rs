//! The whole dumps of a log, read as they come, with a warning for what is left out.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use rllc_mir::Source;

use crate::Streams;
use crate::input::dump::{Log, Snapshot};
use crate::input::io;
use crate::input::language::Language;
use crate::output::message::Message;
use crate::support::failure::Failure;

/// A log that is being read.
pub(super) struct Reader<'r> {
    pub(super) name: String,
    pub(super) log: Log<Box<dyn BufRead + 'r>>,
    first: Option<Snapshot>,
    pub(super) has_wanted_function: bool,
}

impl<'r> Reader<'r> {
    pub(super) fn open(path: &Path, stdin: &'r mut dyn Read, keeps_context: bool) -> Result<Self, Failure> {
        let is_piped = io::is_standard(path);
        let name = if is_piped { io::STANDARD_INPUT.to_owned() } else { path.display().to_string() };
        let reader: Box<dyn BufRead> = match is_piped {
            true => Box::new(BufReader::new(stdin)),
            false => Box::new(BufReader::new(File::open(path).map_err(|error| unreadable(&name, &error))?)),
        };
        let mut log = Log::new(reader, keeps_context);
        let Some(first) = log.next().transpose().map_err(|error| unreadable(&name, &error))? else {
            // A log may be huge, so none of it is kept. Only this failure needs the text, to name its language.
            if path.is_file()
                && let Ok(source) = std::fs::read_to_string(path)
            {
                Language::Log.require(&Source::new(&name, source))?;
            }
            let advice =
                "make the log with `llc -print-after-all FILE 2> LOG`, as UTF-8 with LF or CRLF line ends";
            return Err(Failure::Message(format!("{name} holds no dump of a machine function; {advice}")));
        };
        Ok(Self { name, log, first: Some(first), has_wanted_function: false })
    }

    /// The next whole dump of the function that is wanted.
    pub(super) fn next(
        &mut self,
        function: Option<&String>,
        streams: &mut Streams,
    ) -> Result<Option<Snapshot>, Failure> {
        while let Some(snapshot) = self.first.take().map(Ok).or_else(|| self.log.next()) {
            let snapshot = snapshot.map_err(|error| unreadable(&self.name, &error))?;
            if function.is_some_and(|wanted| *wanted != snapshot.function) {
                continue;
            }
            self.has_wanted_function = true;
            if snapshot.is_whole {
                return Ok(Some(snapshot));
            }
            let cause = "this dump is cut off, and is left out";
            streams.show(&Message::file_warning(&self.name, Some(snapshot.first_line), cause));
        }
        if let Some(function) = function.filter(|_| !self.has_wanted_function) {
            let cause = format!("no dump is of a function `{function}`");
            streams.show(&Message::file_warning(&self.name, None, &cause));
        }
        Ok(None)
    }
}

fn unreadable(name: &str, error: &std::io::Error) -> Failure {
    Failure::Message(format!("cannot read {name}: {error}"))
}
