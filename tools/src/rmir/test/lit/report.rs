//! What a test says of a pipeline that failed.

use super::NamedLlc;
use super::builtins::take_word;
use super::shell::Command;
use crate::support::process::shell_quoted;

/// How many bytes of a failed pipeline's messages are shown.
const LONGEST_REPORT: usize = 16_000;

pub(super) struct FailedPipeline<'a> {
    pub(super) pipeline: &'a [Command],
    /// The first stage that failed.
    pub(super) command: &'a Command,
    pub(super) status: i32,
    pub(super) messages: &'a [u8],
    pub(super) llc: Option<&'a NamedLlc>,
}

impl FailedPipeline<'_> {
    pub(super) fn headline(&self) -> String {
        let words = &self.command.words;
        let length = if words.starts_with(&["not".into()]) { 2 } else { 1 };
        let program: Vec<String> = words.iter().take(length).map(shell_quoted).collect();
        format!("`{}` exited with status {}", program.join(" "), self.status)
    }

    /// The pipeline as it can be pasted into a shell, and what it said.
    pub(super) fn details(&self) -> String {
        let stages: Vec<String> = self.pipeline.iter().map(|stage| self.for_a_shell(stage)).collect();
        let messages = String::from_utf8_lossy(&self.messages[..self.messages.len().min(LONGEST_REPORT)]);
        let mut text = format!("$ {}\n{messages}", stages.join(" | ")).trim_end().to_owned() + "\n";
        let expects_error = |stage: &Command| stage.words.starts_with(&["not".into(), "llc".into()]);
        if self.llc.is_none() && self.pipeline.iter().any(expects_error) && !expects_error(self.command) {
            text += "note: rllc refuses the input too, but in its own words; --llc runs an llc\n";
        }
        text
    }

    fn for_a_shell(&self, command: &Command) -> String {
        let mut words = &command.words[..];
        let is_negated = take_word(&mut words, "not");
        take_word(&mut words, "--crash");
        let mut text: Vec<String> = words.iter().map(shell_quoted).collect();
        if let Some(program) = text.first_mut() {
            match (program.as_str(), self.llc) {
                ("llc", Some(llc)) => *program = shell_quoted(&llc.program),
                ("llc", None) => *program = "rllc".to_owned(),
                ("FileCheck", _) => *program = "rmir filecheck".to_owned(),
                _ => {}
            }
        }
        for (redirect, file) in &command.redirects {
            text.push(format!("{redirect}{}", file.as_ref().map(shell_quoted).unwrap_or_default()));
        }
        if is_negated { format!("(! {})", text.join(" ")) } else { text.join(" ") }
    }
}
