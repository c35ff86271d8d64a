//! Any text is read and printed, or refused at a place inside it.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((file, subtargets)) = rllc_fuzz::open(text) else { return };
    match file.read_functions(&subtargets) {
        Ok(functions) => {
            for function in functions {
                let _ = rllc_passes::verify(&function);
                assert!(function.to_string().ends_with("...\n"));
            }
        }
        Err(errors) => assert!(errors.iter().all(|error| text.get(error.span.range()).is_some())),
    }
    assert!(file.ir_document().map(str::len).sum::<usize>() <= text.len() + "--- |\n\n...\n".len());
});
