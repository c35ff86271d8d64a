//! What a pass is, and what it is given.

use rllc_mir::{Diagnostic, MachineFunction, Properties};

use super::analyses::Analyses;
use crate::{Options, PassOption, Remark, RemarkKind, Report};

/// The work of a pass. An error stops the run, and no output is written.
pub type PassFn = fn(&mut MachineFunction, &mut PassContext<'_>) -> Result<(), Diagnostic>;

/// A named transformation or analysis of one function at a time.
#[derive(Clone, Copy, Debug)]
#[doc(alias = "MachineFunctionPass")]
pub struct Pass {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) run: PassFn,
    pub(crate) requires: Properties,
    pub(crate) sets: Properties,
    pub(crate) clears: Properties,
    pub(crate) target: Option<&'static str>,
    pub(crate) options: &'static [PassOption],
    pub(crate) optimizes: bool,
}

impl Pass {
    /// An optimisation for any target. Like llc's, it leaves `optnone` functions alone.
    pub const fn new(name: &'static str, summary: &'static str, run: PassFn) -> Self {
        Self {
            name,
            summary,
            run,
            requires: Properties::empty(),
            sets: Properties::empty(),
            clears: Properties::empty(),
            target: None,
            options: &[],
            optimizes: true,
        }
    }

    /// Refuses a function that lacks these properties, such as SSA form.
    #[doc(alias = "getRequiredProperties")]
    pub const fn requires(self, requires: Properties) -> Self {
        Self { requires, ..self }
    }

    /// Declares the properties that a function has once the pass has run on it.
    #[doc(alias = "getSetProperties")]
    pub const fn sets(self, sets: Properties) -> Self {
        Self { sets, ..self }
    }

    /// Declares the properties that a function no longer has once the pass has run on it.
    #[doc(alias = "getClearedProperties")]
    pub const fn clears(self, clears: Properties) -> Self {
        Self { clears, ..self }
    }

    /// Refuses the functions of any other target, which is named as its module is: `amdgpu`.
    pub const fn only_for(self, target: &'static str) -> Self {
        Self { target: Some(target), ..self }
    }

    /// Declares the command-line options that the pass reads.
    pub const fn with_options(self, options: &'static [PassOption]) -> Self {
        Self { options, ..self }
    }

    /// Runs on `optnone` functions too.
    pub const fn mandatory(self) -> Self {
        Self { optimizes: false, ..self }
    }

    /// The name after `-run-pass`.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// What it does, in a line.
    pub const fn summary(&self) -> &'static str {
        self.summary
    }

    /// The options that it reads.
    pub const fn options(&self) -> &'static [PassOption] {
        self.options
    }
}

/// What a pass is given for one function: its options, the analyses, and the means to report.
pub struct PassContext<'a> {
    pub(crate) pass: &'static str,
    pub(crate) options: &'a Options,
    pub(crate) wanted: [bool; 3],
    pub(crate) report: &'a mut Report,
    pub(crate) analyses: &'a Analyses,
}

impl<'a> PassContext<'a> {
    /// The options that were given.
    #[inline]
    pub fn options(&self) -> &'a Options {
        self.options
    }

    /// Whether the user asked for this kind of remark.
    #[inline]
    pub fn wants(&self, kind: RemarkKind) -> bool {
        self.wanted[kind as usize]
    }

    /// Reports a decision. `make` runs only if the user asked for this kind of remark.
    #[inline]
    pub fn remark(&mut self, kind: RemarkKind, make: impl FnOnce() -> Remark) {
        if self.wants(kind) {
            self.report.remarks.push(Remark { kind, pass: self.pass, ..make() });
        }
    }

    /// Tells `-pass-remarks-analysis` what the pass did on reaching a cap.
    pub(crate) fn report_cap(&mut self, function: &MachineFunction, consequence: &str) {
        self.remark(RemarkKind::Analysis, || {
            Remark::new("CapReached", function.span(), format!("in `{}`, {consequence}", function.name()))
        });
    }

    /// Adds to a figure of `-stats`, which is named by a plural phrase: "instructions sunk".
    #[inline]
    pub fn count(&mut self, what: &'static str, amount: usize) {
        if amount != 0 {
            *self.report.statistics.entry((self.pass, what)).or_default() += amount as u64;
        }
    }

    /// Warns, without stopping the run.
    pub fn warn(&mut self, warning: Diagnostic) {
        self.report.warnings.push(warning);
    }

    /// Writes text for standard error, which comes out in the order of the functions.
    pub fn print(&mut self, text: &str) {
        self.report.printed.push_str(text);
    }
}
