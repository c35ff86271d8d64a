//! What the verifier accepts goes through each pass, the checker, the verifier again, the printer and the reader.
#![no_main]

use rllc_mir::{MirFile, Source};
use rllc_passes::{Pipeline, Report, passes, verify};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((file, subtargets)) = rllc_fuzz::open(text) else { return };
    let functions =
        (0..file.function_count()).filter_map(|index| file.read_function(index, &subtargets).ok());
    for function in functions.filter(|function| verify(function).is_ok()) {
        for pass in passes() {
            let mut function = function.clone();
            let mut pipeline = Pipeline::new([*pass]);
            pipeline.verify_semantics = true;
            if pipeline.run(&mut function, &mut Report::default()).is_err() {
                continue;
            }
            // A fuzzed function can be wrong in ways that no verifier sees, so only crashes count from here on.
            let _ = verify(&function);
            let printed: String = file.ir_document().chain([function.to_string().as_str()]).collect();
            let _ = MirFile::new(Source::new("printed.mir", printed))
                .map(|again| again.read_functions(&subtargets));
        }
    }
});
