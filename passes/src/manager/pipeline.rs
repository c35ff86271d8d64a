//! Running passes, in order, on one function.

use std::time::Instant;

use rllc_mir::{Diagnostic, MachineFunction, PrintOptions, Properties};

use super::analyses::Analyses;
use crate::check::equivalence::verify_motion;
use crate::check::verdict::verify_semantics;
use crate::{Options, Pass, PassContext, RemarkKind, Report};

/// One pass of a [`Pipeline`], and what to show of its work.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The pass.
    pub pass: Pass,
    /// Whether to dump the function before it.
    pub print_before: bool,
    /// Whether to dump the function after it.
    pub print_after: bool,
    remarks: [bool; 3],
}

impl Step {
    /// Asks for one kind of remark.
    pub fn want_remarks(&mut self, kind: RemarkKind) {
        self.remarks[kind as usize] = true;
    }
}

/// Passes with their options. One pipeline may run on many functions at once.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[doc(alias = "MachineFunctionPassManager")]
pub struct Pipeline {
    /// The passes, in order.
    pub steps: Vec<Step>,
    /// Their options.
    pub options: Options,
    /// Whether to verify the function after each pass.
    pub verify_each: bool,
    /// Whether to prove after each pass that it has only moved code, and safely.
    pub verify_motion: bool,
    /// Whether to check after each pass that the function does what it did, by a proof or else by running both.
    pub verify_semantics: bool,
    /// The functions whose dumps are wanted; all, if this is empty.
    pub printed_functions: Vec<String>,
    /// How dumps are printed.
    pub print_options: PrintOptions,
}

impl Pipeline {
    /// A pipeline that only runs the passes.
    pub fn new(passes: impl IntoIterator<Item = Pass>) -> Self {
        let step = |pass| Step { pass, print_before: false, print_after: false, remarks: [false; 3] };
        Self { steps: passes.into_iter().map(step).collect(), ..Self::default() }
    }

    /// Runs the passes on a function that [`verify`](crate::verify) accepts. What they say goes to `report`.
    pub fn run(&self, function: &mut MachineFunction, report: &mut Report) -> Result<(), Vec<Diagnostic>> {
        let analyses = &Analyses::default();
        for step in &self.steps {
            let pass = &step.pass;
            check_applies(pass, function).map_err(|error| vec![error])?;
            self.dump(step.print_before, "Before", pass, function, report);
            let original = (self.verify_motion || self.verify_semantics).then(|| function.clone());
            let started = Instant::now();
            if let Some((span, cause)) = function.obscurity() {
                let name = function.name();
                if !pass.optimizes {
                    return Err(vec![Diagnostic::error(
                        span,
                        format!("{} cannot run on `{name}`: {cause}", pass.name),
                    )]);
                }
                report.warnings.push(Diagnostic::warning(
                    span,
                    format!("{} leaves `{name}` as it is: {cause}", pass.name),
                ));
            } else if function.entry().is_some() && !(pass.optimizes && function.has_attribute("optnone")) {
                let mut context = PassContext {
                    pass: pass.name,
                    options: &self.options,
                    wanted: step.remarks,
                    report,
                    analyses,
                };
                (pass.run)(function, &mut context).map_err(|error| vec![error])?;
                check_opcodes_exist(pass, function).map_err(|error| vec![error])?;
                function.set_properties(pass.sets, true);
                function.set_properties(pass.clears, false);
                if cfg!(debug_assertions) {
                    function.assert_links_are_consistent();
                }
            }
            report.times.push((pass.name, started.elapsed()));
            self.dump(step.print_after, "After", pass, function, report);
            if let Some(original) = original {
                let verify = if self.verify_semantics { verify_semantics } else { verify_motion };
                report.warnings.extend(verify(pass.name, &original, function).map_err(|error| vec![error])?);
            }
            if self.verify_each {
                let blame = |mut error: Diagnostic| {
                    error.message = format!("after {}: {}", pass.name, error.message);
                    error
                };
                crate::verify(function)
                    .map_err(|errors| errors.into_iter().map(blame).collect::<Vec<_>>())?;
            }
        }
        Ok(())
    }

    fn dump(&self, wanted: bool, when: &str, pass: &Pass, function: &MachineFunction, report: &mut Report) {
        let names = &self.printed_functions;
        if wanted && (names.is_empty() || names.iter().any(|name| name == function.name())) {
            report.printed += &format!("# *** IR Dump {when} {0} ({0}) ***:\n", pass.name);
            function.dump(&mut report.printed, self.print_options);
        }
    }
}

/// A pass makes instructions as LLVM 22 defines them, which the LLVM of a facts file might not read.
fn check_opcodes_exist(pass: &Pass, function: &MachineFunction) -> Result<(), Diagnostic> {
    let facts = function.facts();
    if let Some(version) = facts.other_llvm()
        && let Some(instr) = function.instrs().find(|instr| facts.lacks_opcode(instr.opcode()))
    {
        let message = format!(
            "{} needs `{}` as LLVM 22 defines it, which this LLVM {version} does not",
            pass.name,
            instr.name()
        );
        return Err(Diagnostic::error(function.span(), message));
    }
    Ok(())
}

fn check_applies(pass: &Pass, function: &MachineFunction) -> Result<(), Diagnostic> {
    const FORMS: [(Properties, &str, &str); 4] = [
        (
            Properties::IS_SSA,
            "SSA form",
            "it belongs before register allocation, where each virtual register has one whole definition",
        ),
        (
            Properties::NO_VREGS,
            "a function without virtual registers",
            "it belongs after register allocation",
        ),
        (Properties::NO_PHIS, "a function without PHIs", "it belongs after PHI elimination"),
        (
            Properties::TRACKS_REG_LIVENESS,
            "live-in lists",
            "state `tracksRegLiveness: true`, and give each block its `liveins`",
        ),
    ];
    let (name, target) = (function.name(), function.facts().name());
    if let Some(owner) = pass.target.filter(|&owner| owner != target) {
        let owner = owner.to_uppercase();
        return Err(Diagnostic::error(
            function.span(),
            format!("{} is {owner}'s pass, and `{name}` is for {target}", pass.name),
        ));
    }
    let missing = pass.requires - function.header.properties;
    if missing.is_empty() || function.entry().is_none() {
        return Ok(());
    }
    Err(match FORMS.iter().find(|(property, ..)| missing.contains(*property)) {
        Some((_, form, advice)) => Diagnostic::error(
            function.span(),
            format!("{} needs {form}, which `{name}` does not have", pass.name),
        )
        .with_help(*advice),
        None => Diagnostic::error(
            function.span(),
            format!("{} needs {missing:?}, which `{name}` does not have", pass.name),
        ),
    })
}
