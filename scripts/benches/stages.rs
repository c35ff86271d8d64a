//! Each stage of a run, in process and on one thread: `cargo bench -p xtask`.
//!
//! The input is `examples/sink.mir`, or the file that `RLLC_BENCH_FILE` names, whose IR gives the target.

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use rllc_mir::subtarget::Triple;
use rllc_mir::{MachineFunction, MirFile, Source};
use rllc_passes::{Pipeline, Report, find_pass, verify};
use rllc_targets::Subtargets;

fn stages(criterion: &mut Criterion) {
    let named = std::env::var_os("RLLC_BENCH_FILE")
        .map(|path| std::fs::read_to_string(path).expect("the file is readable"));
    let text = named.unwrap_or_else(|| include_str!("../../examples/sink.mir").to_owned());
    let file = MirFile::new(Source::new("bench.mir", text)).expect("the file is MIR");
    let triple = Triple::new(file.module().triple().unwrap_or("aarch64"));
    let subtargets = Subtargets::new(triple, "", "").expect("the target is known");
    let functions = file.read_functions(&subtargets).expect("the file reads");

    let mut group = criterion.benchmark_group("stages");
    group.throughput(Throughput::Bytes(file.source().text().len() as u64));
    group.bench_function("read", |timer| timer.iter(|| file.read_functions(&subtargets)));
    group.bench_function("verify", |timer| timer.iter(|| functions.iter().try_for_each(verify)));
    group.bench_function("print", |timer| {
        timer.iter(|| functions.iter().map(MachineFunction::to_string).collect::<Vec<_>>())
    });
    for name in ["machine-sink", "machine-cse", "machine-scheduler"] {
        let pipeline = Pipeline::new(find_pass(name).copied());
        let run = |functions: &mut Vec<MachineFunction>| {
            functions.iter_mut().try_for_each(|function| pipeline.run(function, &mut Report::default()))
        };
        if run(&mut functions.clone()).is_ok() {
            group.bench_function(name, |timer| {
                timer.iter_batched_ref(|| functions.clone(), run, BatchSize::LargeInput)
            });
        }
    }
    group.finish();
}

criterion_group!(benches, stages);
criterion_main!(benches);
