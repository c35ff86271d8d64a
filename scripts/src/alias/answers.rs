//! What `opt -passes=aa-eval` and rllc each say of the pairs of accesses in a module of IR.

use std::collections::HashMap;
use std::fmt::{self, Write};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use rllc_mir::llvm_ir::{Module, Tokens};
use rllc_mir::subtarget::Triple;
use rllc_mir::{Instr, MirFile, Source, Span};
use rllc_passes::alias::{AliasAnalysis, AliasFacts, Disjoint};
use rllc_targets::Subtargets;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Access {
    /// The operand, as the IR spells it.
    pub pointer: String,
    address_space: u32,
    bytes: u64,
}

pub struct Pair {
    pub function: String,
    pub accesses: [Access; 2],
    pub is_disjoint_to_llvm: bool,
    pub our_cause: Option<Disjoint>,
    /// Whether the scheduler would not even ask, as it files the two under different objects.
    pub has_distinct_objects: bool,
}

impl fmt::Display for Pair {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b] = &self.accesses;
        let cause = self.our_cause.map_or("their underlying objects differ", Into::into);
        write!(
            out,
            "@{}: {} ({} bytes) and {} ({} bytes) ",
            self.function, a.pointer, a.bytes, b.pointer, b.bytes
        )?;
        write!(out, "are disjoint to rllc ({cause})")
    }
}

pub fn of_module(ir: &str, triple: &str, opt: &Path) -> Result<Vec<Pair>> {
    let subtargets = Subtargets::new(Triple::new(triple), "", "").context("unknown target")?;
    let (named_ir, report) = evaluate(ir, triple, opt)?;
    let whole = Span::within(&named_ir, &named_ir);
    let module = Module::new(Arc::new(Source::new("", named_ir.clone())), Some(whole));
    let mut pairs = read_report(&report, &module);

    // Each access becomes a store of a machine function.
    let mut text = String::from("--- |\n");
    for line in named_ir.lines() {
        writeln!(text, "  {line}")?;
    }
    let mut positions = Vec::new();
    for group in pairs.chunk_by(|a, b| a.function == b.function) {
        let name = group[0].function.replace('\'', "''");
        writeln!(text, "...\n---\nname: '{name}'\nbody: |\n  bb.0:\n    %0:_(p0) = G_IMPLICIT_DEF")?;
        let mut position_of = HashMap::<Access, usize>::new();
        for access in group.iter().flat_map(|pair| &pair.accesses) {
            if !position_of.contains_key(access) {
                position_of.insert(access.clone(), position_of.len());
                writeln!(text, "    G_STORE %0, %0 :: ({})", access.memory_operand())?;
            }
        }
        positions.push(position_of);
    }
    let file = MirFile::new(Source::new("", text))?;
    let functions = file.read_functions(&subtargets).map_err(|errors| anyhow!("{errors:?}"))?;

    let groups = pairs.chunk_by_mut(|a, b| a.function == b.function);
    for ((group, function), position_of) in groups.zip(&functions).zip(&positions) {
        let alias = AliasAnalysis::new(AliasFacts::Pointers);
        let stores: Vec<Instr> = function.instrs().skip(1).collect();
        for pair in group {
            let [a, b] = pair.accesses.each_ref().map(|access| stores[position_of[access]]);
            pair.our_cause = alias.compare(a, b, false).or_else(|_| alias.compare(b, a, false)).ok();
            let (first, second) = (alias.instr_objects(a), alias.instr_objects(b));
            pair.has_distinct_objects = !first.is_empty()
                && !second.is_empty()
                && !first.iter().any(|object| second.contains(object));
        }
    }
    Ok(pairs)
}

/// The IR with a name for every value, and aa-eval's report on it.
fn evaluate(ir: &str, triple: &str, opt: &Path) -> Result<(String, String)> {
    // Without a stated layout opt takes the target's, as llc always does.
    let lines: Vec<&str> =
        ir.lines().filter(|line| !line.trim_start().starts_with("target datalayout")).collect();
    let input = tempfile::NamedTempFile::new()?;
    std::fs::write(&input, lines.join("\n"))?;
    let output = Command::new(opt)
        .args(["-S", "-aa-pipeline=basic-aa", "-passes=instnamer,aa-eval", &format!("-mtriple={triple}")])
        .args(["no", "may", "partial", "must"].map(|answer| format!("-print-{answer}-aliases")))
        .arg(input.path())
        .output()
        .with_context(|| format!("cannot run {}", opt.display()))?;
    let report = String::from_utf8_lossy(&output.stderr).into_owned();
    ensure!(output.status.success(), "opt failed: {}", report.lines().next().unwrap_or_default());
    Ok((String::from_utf8_lossy(&output.stdout).into_owned(), report))
}

/// The pairs of a report, without our answers yet. Those of a size that is not fixed are left out.
fn read_report(report: &str, module: &Module) -> Vec<Pair> {
    let (mut pairs, mut function) = (Vec::new(), "");
    for line in report.lines() {
        if let Some(heading) = line.strip_prefix("Function: ") {
            function = heading.rsplit_once(": ").map_or("", |(name, _)| name);
        } else if let Some((answer, operands)) = line.split_once(":\t") {
            let mut accesses = Tokens::new(operands).items().map(|item| Access::read(item, module));
            if let (Some(Some(a)), Some(Some(b)), false) =
                (accesses.next(), accesses.next(), function.is_empty())
            {
                pairs.push(Pair {
                    function: function.to_owned(),
                    accesses: [a, b],
                    is_disjoint_to_llvm: answer.trim() == "NoAlias",
                    our_cause: None,
                    has_distinct_objects: false,
                });
            }
        }
    }
    pairs
}

impl Access {
    /// Reads `i32 addrspace(1)* %p`, whose type is that of the accessed value.
    fn read(text: &str, module: &Module) -> Option<Self> {
        let mut tokens = Tokens::new(text);
        let typed = tokens.take_type()?.strip_suffix('*')?;
        let (accessed, address_space) =
            match typed.strip_suffix(')').and_then(|it| it.rsplit_once(" addrspace(")) {
                // This may be the address space of the accessed pointer or of its address.
                Some(("ptr", _)) => return None,
                Some((accessed, space)) => (accessed, space.parse().ok()?),
                None => (typed, 0),
            };
        let layout = module.type_layout(accessed).filter(|layout| !layout.scalable && layout.bits != 0)?;
        Some(Self { pointer: tokens.rest().to_owned(), address_space, bytes: layout.bits.div_ceil(8) })
    }

    fn memory_operand(&self) -> String {
        let pointer = match self.pointer.strip_prefix('%') {
            Some(name) => format!("%ir.{name}"),
            None if self.pointer.starts_with('@') => self.pointer.clone(),
            None => format!("`ptr addrspace({}) {}`", self.address_space, self.pointer),
        };
        format!("store (s{}) into {pointer}, align 1", self.bytes * 8)
    }
}
