//! Links `rllc` at a fixed address. Relocating its pointers would take an eighth of a run on a small file.

fn main() {
    let setting = |name: &str| std::env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    if setting("OS") == "linux" && setting("ENV") == "gnu" && !setting("FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bin=rllc=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
