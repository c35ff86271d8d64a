//! Any text is translated as LLVM IR, or refused at a place inside it.
#![no_main]

use rllc_mir::{MirFile, Source};
use rllc_passes::translate::{Purpose, translate_for};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some(subtargets) = rllc_fuzz::subtargets(text) else { return };
    let Ok(file) = MirFile::of_ir(Source::new("fuzz.ll", text).into()) else { return };
    let purpose = if text.len().is_multiple_of(2) { Purpose::Meaning } else { Purpose::Selection };
    for ir in file.module().functions().filter(|ir| ir.is_compiled()) {
        match translate_for(purpose, file.module(), ir.id(), &subtargets) {
            Ok(function) => assert!(function.to_string().ends_with("...\n")),
            Err(error) => assert!(text.get(error.span.range()).is_some()),
        }
    }
});
