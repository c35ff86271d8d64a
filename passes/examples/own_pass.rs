//! A pass from outside the toolkit, for any target: it removes a load that repeats the one just before it.
//!
//!     cargo run -p rllc-passes --example own_pass

use rllc_mir::subtarget::Triple;
use rllc_mir::{Diagnostic, Instr, MachineFunction, MirFile, Properties, Source};
use rllc_passes::{Pass, PassContext, Pipeline, Report};
use rllc_targets::Subtargets;

const INPUT: &str = "
name: twice
body: |
  bb.0:
    %0:gpr = COPY $x10
    %1:gpr = LD %0, 8 :: (load (s64))
    %2:gpr = LD %0, 8 :: (load (s64))
    $x10 = ADD %1, %2
    PseudoRET implicit $x10
";

fn repeats(earlier: Instr<'_>, later: Instr<'_>) -> bool {
    let is_plain_load =
        |instr: Instr<'_>| instr.may_load() && instr.is_movable() && instr.defs().count() == 1;
    is_plain_load(earlier)
        && is_plain_load(later)
        && earlier.opcode() == later.opcode()
        && earlier.operands().get(1..) == later.operands().get(1..)
}

fn run(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
    let pairs = function.instrs().filter_map(|later| {
        let earlier = later.prev().filter(|&earlier| repeats(earlier, later))?;
        Some((later.id(), later.reg(0)?.virt()?, earlier.reg(0)?.virt()?))
    });
    // From the end, so that the third of three loads follows the second into the first.
    for (load, old, new) in pairs.collect::<Vec<_>>().into_iter().rev() {
        if function.replace_all_uses(old, new).is_ok() {
            function.erase(load);
            context.count("loads removed", 1);
        }
    }
    Ok(())
}

fn main() -> Result<(), Vec<Diagnostic>> {
    let file = MirFile::new(Source::new("twice.mir", INPUT)).map_err(|error| vec![error])?;
    let subtargets = Subtargets::new(Triple::new("riscv64"), "", "").expect("RISC-V is a target");
    let mut pipeline =
        Pipeline::new([Pass::new("twin-loads", "Remove repeated loads", run).requires(Properties::IS_SSA)]);
    pipeline.verify_each = true;
    for mut function in file.read_functions(&subtargets)? {
        rllc_passes::verify(&function)?;
        let mut report = Report::default();
        pipeline.run(&mut function, &mut report)?;
        println!("{function}{:?}", report.statistics);
    }
    Ok(())
}
