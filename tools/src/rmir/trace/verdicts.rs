//! `rmir trace --check`: the verdict on each step.

use rllc_passes::semantic_check::Judgement;

use super::{Author, Output};
use crate::Streams;
use crate::input::dump::{Context, DumpTarget, Excerpt, Snapshot};
use crate::input::target_args::TargetArgs;
use crate::rmir::check::{CheckArgs, Totals, compare_dumps, runner, text};
use crate::support::failure::{Failure, Outcome};

pub(super) struct Checker<'a> {
    log: &'a str,
    check: &'a CheckArgs,
    target_args: &'a TargetArgs,
    /// With the triple that the log gave when it was chosen.
    target: Option<(DumpTarget, Option<String>)>,
    totals: Totals,
    steps: usize,
    /// The first function and pass that are refuted.
    first_refuted: Option<String>,
}

impl<'a> Checker<'a> {
    pub(super) fn new(log: &'a str, check: &'a CheckArgs, target_args: &'a TargetArgs) -> Self {
        Self {
            log,
            check,
            target_args,
            target: None,
            totals: Totals::default(),
            steps: 0,
            first_refuted: None,
        }
    }

    pub(super) fn step(
        &mut self,
        author: &Author,
        dumps: [&Snapshot; 2],
        context: &Context,
        output: &mut Output<'_>,
        streams: &mut Streams,
    ) -> Result<(), Failure> {
        let excerpts = dumps.map(|dump| Excerpt::new(self.log, context, [dump]));
        let stated = context.triple().map(str::to_owned);
        let (target, _) = match self.target.take().filter(|(_, then)| *then == stated) {
            Some(known) => self.target.insert(known),
            None => {
                self.target.insert((DumpTarget::of(&excerpts.each_ref(), self.target_args, streams)?, stated))
            }
        };
        let title = author.to_string();
        self.steps += 1;
        let compared = compare_dumps(excerpts, target, &self.check.settings(self.target_args), streams);
        let (mut report, failures) = match compared {
            Ok((report, failures)) => (Some(report), failures),
            Err(failure) => (None, vec![failure]),
        };
        if let Some(report) = &mut report {
            report.runners = dumps.map(|dump| {
                let flags = [format!("--dump-at={}", dump.first_line)];
                runner(self.log, None, &[&flags[..], &self.target_args.words()].concat())
            });
            self.totals.add(report);
            for function in &report.functions {
                let (reason, details) = match &function.judgement {
                    Judgement::Proven | Judgement::Tested { .. } => (String::new(), String::new()),
                    Judgement::Undecided { unproven, untested, .. } => {
                        (format!(": {}", untested.as_ref().unwrap_or(unproven).message), String::new())
                    }
                    Judgement::Refuted(..) => {
                        self.first_refuted.get_or_insert_with(|| format!("{title} in `{}`", function.name));
                        (String::new(), text::file(report, output.takes_color()))
                    }
                };
                output.remark(&title, &format!("{}{reason}", function.verdict()), &details)?;
            }
        }
        for failure in failures {
            self.totals.is_partial = true;
            output.remark(&title, "cannot be read", "")?;
            streams.show_failure(&failure);
        }
        Ok(())
    }

    pub(super) fn finish(self, output: &mut Output<'_>) -> Outcome {
        if self.steps == 0 {
            let advice = "a check needs the dumps before and after a pass that changes a function";
            return Err(Failure::Message(format!("{} has no step to check; {advice}", self.log)));
        }
        if let Some(step) = &self.first_refuted {
            output.summary(&format!("the first refuted pass is {step}"))?;
        }
        output.summary(&text::counts(&self.totals, "step"))?;
        Ok(self.check.status(&self.totals))
    }
}
