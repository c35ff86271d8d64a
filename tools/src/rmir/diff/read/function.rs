//! The listing of a function, from its document or from llc's dump of it.

use rllc_mir::Source;
use rllc_mir::syntax::{Body, Dump, Function, HeaderDefaults, respell_numbers};

use super::Ignored;

use super::listing::{Kind, Listing};
use super::writer::{Holes, MetadataIds, Text, Writer};

use crate::input::syntax_input::checked_header;
use crate::rmir::diff::registers::Webs;
use crate::rmir::diff::report::Aspect;
use crate::support::failure::Failure;

pub(crate) fn function<'a>(
    source: &'a Source,
    function: &Function<'a>,
    metadata: Option<&MetadataIds>,
    webs: Option<&Webs>,
    ignored: Ignored,
) -> Result<Listing<'a>, Failure> {
    let mut header = checked_header(source, function)?;
    respell_numbers(&mut header, "");
    let mut writer = Writer::new(source, ignored);
    (writer.metadata, writer.webs) = (metadata, webs);
    writer.header(&header, &HeaderDefaults::of(function));
    writer.body(&function.body, false);
    Ok(writer.listing)
}

/// A dump does not declare its stack objects and metadata, so their numbers must match exactly.
pub(crate) fn dump<'a>(
    source: &'a Source,
    dump: &Dump<'a>,
    body: &Body<'a>,
    webs: Option<&Webs>,
    ignored: Ignored,
) -> Listing<'a> {
    let mut writer = Writer::new(source, ignored);
    let offset = writer.offset(dump.name);
    let properties = dump.properties.split(", ").filter(|property| !property.is_empty());
    for (key, value) in properties.map(|property| ("property", property)).chain([("name", dump.name)]) {
        let text = format!("{key}: {value}");
        writer.field(Text::plain(&text), &text, Holes::Variables, Aspect::Code);
        let aspect =
            if key == "property" && value.contains("Debug") { Aspect::Debug } else { Aspect::Header };
        let head = if key == "name" { key } else { value };
        writer.end_line((Kind::Header, aspect), head, text, offset);
    }
    let is_heading =
        |line: &str| line.is_empty() || line.ends_with(':') || line.ends_with("points are empty");
    for line in dump.header.lines().map(str::trim_ascii).filter(|line| !is_heading(line)) {
        let holes = if line.starts_with("cp#") { Holes::Variables } else { Holes::All };
        writer.comma_separated(Text::plain(line), line, holes);
        let key = line.split(':').next().unwrap_or(line);
        writer.end_line((Kind::Header, Aspect::Header), key, line, writer.offset(line));
    }
    writer.webs = webs;
    writer.body(body, true);
    writer.listing
}
