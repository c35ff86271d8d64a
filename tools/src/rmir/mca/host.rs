//! `-mcpu=native`: LLVM's name for the processor that this runs on.
//!
//! A processor that is not listed gets no name, since a guess would count cycles on the wrong model.

use crate::support::failure::Failure;

const NATIVE: &str = "native";

/// A list of CPUs with commas between them, with the host's name in place of `native`.
pub(super) fn resolve_native(cpus: &str) -> Result<String, Failure> {
    let mut names = Vec::new();
    for cpu in cpus.split(',').map(str::trim) {
        let unknown =
            || Failure::message("cannot tell which of LLVM's CPUs this machine has; name one with -mcpu");
        names.push(if cpu == NATIVE { host_cpu().ok_or_else(unknown)? } else { cpu });
    }
    Ok(names.join(","))
}

#[cfg(target_arch = "x86_64")]
fn host_cpu() -> Option<&'static str> {
    use std::arch::x86_64::__cpuid;
    let (identity, signature) = (__cpuid(0), __cpuid(1).eax);
    let vendor = [identity.ebx, identity.edx, identity.ecx].map(u32::to_le_bytes).concat();
    x86_cpu(&vendor, signature)
}

#[cfg(not(target_arch = "x86_64"))]
fn host_cpu() -> Option<&'static str> {
    arm_cpu(&std::fs::read_to_string("/proc/cpuinfo").ok()?)
}

/// From the vendor and the signature that `cpuid` gives.
#[cfg(any(target_arch = "x86_64", test))]
fn x86_cpu(vendor: &[u8], signature: u32) -> Option<&'static str> {
    let nibble = |position: u32| signature >> (4 * position) & 0xf;
    let family = nibble(2) + if nibble(2) == 0xf { signature >> 20 & 0xff } else { 0 };
    let model = nibble(4) << 4 | nibble(1);
    match (vendor, family) {
        (b"GenuineIntel", 6) => intel_cpu(model, nibble(0)),
        (b"GenuineIntel", 0x13) => (model == 1).then_some("diamondrapids"),
        (b"AuthenticAMD", _) => amd_cpu(family, model),
        _ => None,
    }
}

#[cfg(any(target_arch = "x86_64", test))]
fn intel_cpu(model: u32, stepping: u32) -> Option<&'static str> {
    Some(match model {
        0x0f | 0x16 => "core2",
        0x17 | 0x1d => "penryn",
        0x1a | 0x1e | 0x1f | 0x2e => "nehalem",
        0x25 | 0x2c | 0x2f => "westmere",
        0x2a | 0x2d => "sandybridge",
        0x3a | 0x3e => "ivybridge",
        0x3c | 0x3f | 0x45 | 0x46 => "haswell",
        0x3d | 0x47 | 0x4f | 0x56 => "broadwell",
        0x4e | 0x5e | 0x8e | 0x9e | 0xa5 | 0xa6 => "skylake",
        0x55 if stepping >= 10 => "cooperlake",
        0x55 if stepping >= 5 => "cascadelake",
        0x55 => "skylake-avx512",
        0x66 => "cannonlake",
        0x7d | 0x7e => "icelake-client",
        0x6a | 0x6c => "icelake-server",
        0x8c | 0x8d => "tigerlake",
        0xa7 => "rocketlake",
        0x97 | 0x9a => "alderlake",
        0xbe => "gracemont",
        0xb7 | 0xba | 0xbf => "raptorlake",
        0xaa | 0xac => "meteorlake",
        0xb5 | 0xc5 => "arrowlake",
        0xc6 => "arrowlake-s",
        0xbd => "lunarlake",
        0xcc => "pantherlake",
        0xd5 => "wildcatlake",
        0x8f => "sapphirerapids",
        0xcf => "emeraldrapids",
        0xad => "graniterapids",
        0xae => "graniterapids-d",
        0x1c | 0x26 | 0x27 | 0x35 | 0x36 => "bonnell",
        0x37 | 0x4a | 0x4c | 0x4d | 0x5a | 0x5d => "silvermont",
        0x5c | 0x5f => "goldmont",
        0x7a => "goldmont-plus",
        0x86 | 0x8a | 0x96 | 0x9c => "tremont",
        0xaf => "sierraforest",
        0xb6 => "grandridge",
        0xdd => "clearwaterforest",
        0x57 => "knl",
        0x85 => "knm",
        _ => return None,
    })
}

#[cfg(any(target_arch = "x86_64", test))]
fn amd_cpu(family: u32, model: u32) -> Option<&'static str> {
    Some(match (family, model) {
        (0x10 | 0x12, _) => "amdfam10",
        (0x14, _) => "btver1",
        (0x15, 0x02 | 0x10..=0x1f) => "bdver2",
        (0x15, ..=0x0f) => "bdver1",
        (0x15, 0x30..=0x3f) => "bdver3",
        (0x15, 0x60..=0x7f) => "bdver4",
        (0x16, _) => "btver2",
        (0x17, ..=0x2f) => "znver1",
        (0x17, 0x30..=0x3f | 0x47 | 0x60..=0x7f | 0x84..=0x87 | 0x90..=0xaf) => "znver2",
        (0x19, 0x10..=0x1f | 0x60..=0x7f | 0xa0..=0xaf) => "znver4",
        (0x19, ..=0x5f) => "znver3",
        (0x1a, ..=0x4f | 0x60..=0x77) => "znver5",
        _ => return None,
    })
}

/// From Linux's `/proc/cpuinfo`. Where the cores differ, the last one listed is taken, which is a fast one.
#[cfg(any(not(target_arch = "x86_64"), test))]
fn arm_cpu(cpu_info: &str) -> Option<&'static str> {
    let last = |key: &str| {
        let line = cpu_info.lines().rfind(|line| line.starts_with(key))?;
        u32::from_str_radix(line.split_once("0x")?.1.trim(), 16).ok()
    };
    Some(match (last("CPU implementer")?, last("CPU part")?) {
        (0x41, 0xd03) => "cortex-a53",
        (0x41, 0xd05) => "cortex-a55",
        (0x41, 0xd07) => "cortex-a57",
        (0x41, 0xd08) => "cortex-a72",
        (0x41, 0xd0b) => "cortex-a76",
        (0x41, 0xd41) => "cortex-a78",
        (0x41, 0xd0c) => "neoverse-n1",
        (0x41, 0xd49) => "neoverse-n2",
        (0x41, 0xd8e) => "neoverse-n3",
        (0x41, 0xd40) => "neoverse-v1",
        (0x41, 0xd4f) => "neoverse-v2",
        (0x41, 0xd84) => "neoverse-v3",
        (0x46, 0x001) => "a64fx",
        (0xc0, 0xac3) => "ampere1",
        (0xc0, 0xac4) => "ampere1a",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(b"GenuineIntel", 0x000306c3, Some("haswell"))]
    #[case(b"GenuineIntel", 0x00050654, Some("skylake-avx512"))]
    #[case(b"GenuineIntel", 0x00050657, Some("cascadelake"))]
    #[case(b"GenuineIntel", 0x000f06f0, None)]
    #[case(b"AuthenticAMD", 0x00830f10, Some("znver2"))]
    #[case(b"AuthenticAMD", 0x00a00f11, Some("znver3"))]
    #[case(b"AuthenticAMD", 0x00a10f11, Some("znver4"))]
    #[case(b"CentaurHauls", 0x000006f2, None)]
    fn x86_signatures(#[case] vendor: &[u8], #[case] signature: u32, #[case] expected: Option<&str>) {
        assert_eq!(x86_cpu(vendor, signature), expected);
    }

    #[test]
    fn the_last_core_names_an_arm_processor() {
        let core = |part: &str| format!("CPU implementer\t: 0x41\nCPU part\t: {part}\n\n");
        assert_eq!(arm_cpu(&(core("0xd05") + &core("0xd0b"))), Some("cortex-a76"));
        assert_eq!(arm_cpu(&core("0x123")), None);
    }

    #[test]
    fn every_name_is_one_of_llvms() {
        let facts = |name: &str| {
            let mut all = rllc_targets::TARGETS.iter().map(|(target, _)| target.built_in_facts());
            all.find(|facts| facts.name() == name).unwrap()
        };
        let intel = (0..256).flat_map(|model| [0, 5, 10].map(|stepping| intel_cpu(model, stepping)));
        let amd = (0..32).flat_map(|family| (0..256).map(move |model| amd_cpu(family, model)));
        for cpu in intel.chain(amd).flatten() {
            assert!(facts("x86").has_cpu(cpu), "{cpu}");
        }
        let parts =
            [0x41, 0x46, 0xc0].into_iter().flat_map(|maker| (0..0x1000).map(move |part| (maker, part)));
        let infos = parts.map(|(maker, part)| format!("CPU implementer: {maker:#x}\nCPU part: {part:#x}"));
        for cpu in infos.filter_map(|info| arm_cpu(&info)) {
            assert!(facts("aarch64").has_cpu(cpu), "{cpu}");
        }
    }
}
