//! The interpreter's speed, in instructions a second: `cargo bench -p xtask --bench run`.
//!
//! It runs `checksum()` of each file that `RLLC_BENCH_FILE` lists, separated as in `PATH`. Without that variable
//! it runs `examples/gcd.mir`, which measures the cost of starting a run more than that of its instructions.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rllc_mir::subtarget::Triple;
use rllc_mir::{MirFile, Source};
use rllc_passes::run::{Argument, Bits, Isolated, Machine, Run, Settings, Value};
use rllc_targets::Subtargets;
use rllc_targets::semantics::RegisterRef;

fn run(criterion: &mut Criterion) {
    let Some(paths) = std::env::var_os("RLLC_BENCH_FILE") else {
        // Consecutive Fibonacci numbers take the most turns.
        let text = include_str!("../../examples/gcd.mir").to_owned();
        return measure(criterion, "gcd", text, "gcd", &[("w0", 1_836_311_903), ("w1", 1_134_903_170)]);
    };
    for path in std::env::split_paths(&paths) {
        let text = std::fs::read_to_string(&path).expect("the file is readable");
        measure(criterion, &path.display().to_string(), text, "checksum", &[]);
    }
}

fn measure(criterion: &mut Criterion, title: &str, text: String, name: &str, registers: &[(&str, u32)]) {
    let file = MirFile::new(Source::new(title, text)).expect("the file is MIR");
    let triple = Triple::new(file.module().triple().expect("the IR has a triple"));
    let subtargets = Subtargets::new(triple, "", "").expect("the target is known");
    let functions = file.read_functions(&subtargets).expect("the file reads");
    let first_run = || {
        let set = |run, &(register, value): &(&str, u32)| {
            Run::register(run, register, Argument::Integer(value.into()))
        };
        registers.iter().fold(Run::new(&functions, name), set).execute().expect("the function is there")
    };
    let outcome = first_run();
    assert!(outcome.stop.is_none(), "{:?}", outcome.stop);

    let mut group = criterion.benchmark_group(title);
    group.throughput(Throughput::Elements(outcome.steps)).sample_size(10);
    group.bench_function("with lowering", |timer| timer.iter(first_run));
    let index = functions.iter().position(|function| function.name() == name).expect("it has run");
    let mut machine = Machine::new(&functions, Settings::default());
    group.bench_function("again", |timer| {
        timer.iter(|| {
            machine.reset();
            for &(register, value) in registers {
                let register = functions[index].facts().find_reg(register).expect("it has been set");
                machine.write(RegisterRef::whole(register), &Value::new(32, Bits::defined(value.into())));
            }
            machine.run(index, &mut Isolated).expect("it has returned before")
        })
    });
    group.finish();
}

criterion_group!(benches, run);
criterion_main!(benches);
