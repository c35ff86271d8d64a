//! Links `rllc` to start quickly. On a small file, relocating its pointers and loading the unwinder as a
//! shared library would each take a tenth of the run.

const LINK_ARGS: [&str; 2] = ["-no-pie", "-Wl,--whole-archive,-lgcc_eh,--no-whole-archive"];

fn main() {
    let setting = |name: &str| std::env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    if setting("OS") == "linux" && setting("ENV") == "gnu" && !setting("FEATURE").contains("crt-static") {
        for arg in LINK_ARGS {
            println!("cargo::rustc-link-arg-bin=rllc={arg}");
        }
    }
    println!("cargo::rerun-if-changed=build.rs");
}
