//! Test results as JUnit XML.

use askama::Template;

use super::{Tally, TestResult, tally};
use crate::rmir::test::lit::Verdict;
use crate::support::failure::Failure;

#[derive(Template)]
#[template(
    ext = "xml",
    source = r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
<testsuite name="rmir" tests="{{ results.len() }}" failures="{{ failed }}" errors="0" skipped="{{ skipped }}">
{%- for result in results %}
<testcase classname="{{ Self::folder(result) }}" name="{{ result.path.display() }}" time="{{ "{:.3}"|format(result.time.as_secs_f64()) }}">
{%- match result.verdict %}
{%- when Verdict::Failed(report) %}<failure>{{ anstream::adapter::strip_str(report) }}</failure>
{%- when Verdict::Unsupported(cause) %}<skipped message="{{ cause }}"/>
{%- else %}
{%- endmatch -%}
</testcase>
{%- endfor %}
</testsuite>
</testsuites>

"#
)]
struct Suite<'a> {
    results: &'a [TestResult],
    failed: usize,
    skipped: usize,
}

impl Suite<'_> {
    fn folder(result: &TestResult) -> std::path::Display<'_> {
        result.path.parent().unwrap_or(&result.path).display()
    }
}

pub(super) fn render(results: &[TestResult]) -> Result<String, Failure> {
    let Tally { failed, skipped, .. } = tally(results);
    let xml = Suite { results, failed, skipped }.render().map_err(Failure::message)?;
    // XML has no way to write these characters.
    Ok(xml.replace(
        |c| matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}'),
        "\u{fffd}",
    ))
}
