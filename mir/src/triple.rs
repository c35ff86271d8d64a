//! Target triples, read as loosely as llc reads them.

use std::fmt;

/// The architecture that a triple names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Arch {
    /// 64-bit Arm, of either byte order and pointer size.
    AArch64,
    /// AMD's GCN and later GPUs.
    Amdgcn,
    /// 32-bit x86.
    X86,
    /// 64-bit x86.
    X86_64,
    /// 32-bit RISC-V.
    Riscv32,
    /// 64-bit RISC-V.
    Riscv64,
    /// 32-bit PowerPC.
    Ppc32,
    /// 64-bit PowerPC.
    Ppc64,
    /// Hexagon.
    Hexagon,
    /// Lanai.
    Lanai,
    /// Any other.
    Unknown,
}

impl Arch {
    fn parse(name: &str) -> Self {
        match name {
            "aarch64" | "aarch64_be" | "aarch64_32" | "aarch64_lfi" => Self::AArch64,
            "arm64" | "arm64e" | "arm64eb" | "arm64ec" | "arm64_32" => Self::AArch64,
            "amdgcn" | "amdgpu" => Self::Amdgcn,
            _ if gpu_version(name).is_some() => Self::Amdgcn,
            "x86" | "i386" | "i486" | "i586" | "i686" | "i786" | "i886" | "i986" => Self::X86,
            "x86_64" | "x86_64h" | "amd64" => Self::X86_64,
            "riscv32" | "riscv32be" => Self::Riscv32,
            "riscv64" | "riscv64be" => Self::Riscv64,
            "powerpc" | "powerpcspe" | "powerpcle" | "ppc" | "ppcle" | "ppc32" | "ppc32le" => Self::Ppc32,
            "powerpc64" | "powerpc64le" | "ppc64" | "ppc64le" | "ppu" => Self::Ppc64,
            "hexagon" => Self::Hexagon,
            "lanai" => Self::Lanai,
            _ => Self::Unknown,
        }
    }
}

/// The major and the minor part of the version in an architecture such as `amdgpu9.0a`.
fn gpu_version(arch: &str) -> Option<(u32, &str)> {
    let version = arch.strip_prefix("amdgpu")?;
    let (major, minor) = version.split_once('.').unwrap_or((version, ""));
    let is_minor = minor.len() <= 2 && minor.bytes().all(|digit| digit.is_ascii_hexdigit());
    Some((major.parse().ok()?, minor)).filter(|_| is_minor)
}

/// Operating systems by the prefix that names them. Cygwin and MinGW are Windows.
const SYSTEMS: &[(&str, &str)] = &[
    ("linux", "linux"),
    ("darwin", "darwin"),
    ("macos", "macos"),
    ("ios", "ios"),
    ("tvos", "tvos"),
    ("watchos", "watchos"),
    ("xros", "xros"),
    ("visionos", "xros"),
    ("bridgeos", "bridgeos"),
    ("driverkit", "driverkit"),
    ("windows", "windows"),
    ("win32", "windows"),
    ("mingw", "windows"),
    ("cygwin", "windows"),
    ("msys", "windows"),
    ("uefi", "uefi"),
    ("freebsd", "freebsd"),
    ("kfreebsd", "kfreebsd"),
    ("netbsd", "netbsd"),
    ("openbsd", "openbsd"),
    ("solaris", "solaris"),
    ("fuchsia", "fuchsia"),
    ("aix", "aix"),
    ("lv2", "lv2"),
    ("ps4", "ps4"),
    ("ps5", "ps5"),
    ("amdhsa", "amdhsa"),
    ("amdpal", "amdpal"),
    ("mesa3d", "mesa3d"),
];

/// Environments, each before any that is a prefix of it.
const ENVIRONMENTS: &[&str] = &[
    "gnux32",
    "gnu_ilp32",
    "gnu",
    "muslx32",
    "musl",
    "android",
    "ohos",
    "msvc",
    "itanium",
    "cygnus",
    "coreclr",
    "eabi",
    "code16",
];

/// A triple such as `x86_64-unknown-linux-gnu`. Parts may be missing, as in `x86_64-linux` or `amdgcn--`.
///
/// ```
/// use rllc_mir::subtarget::{Arch, Triple};
///
/// let triple = Triple::new("arm64_32-apple-watchos9");
/// assert_eq!((triple.arch(), triple.os(), triple.pointer_bits()), (Arch::AArch64, "watchos", 32));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Triple {
    text: String,
    arch: Arch,
    os: &'static str,
    environment: &'static str,
}

impl Triple {
    /// Reads a triple. A part that names nothing known counts as absent.
    pub fn new(text: &str) -> Self {
        let text = text.trim();
        let parts = || text.split('-').skip(1);
        let system = parts().find_map(|part| SYSTEMS.iter().find(|(prefix, _)| part.starts_with(prefix)));
        let named = parts().find_map(|part| ENVIRONMENTS.iter().copied().find(|name| part.starts_with(name)));
        let environment = match system {
            Some(("mingw", _)) => "gnu",
            Some(("cygwin" | "msys", _)) => "cygnus",
            Some((_, "windows")) => named.unwrap_or("msvc"),
            _ => named.unwrap_or(""),
        };
        let arch = Arch::parse(text.split('-').next().unwrap_or(""));
        Self { text: text.to_owned(), arch, os: system.map_or("", |system| system.1), environment }
    }

    /// The triple as it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The architecture.
    #[inline]
    pub fn arch(&self) -> Arch {
        self.arch
    }

    /// The first part as it was written, such as `arm64e`.
    pub fn arch_name(&self) -> &str {
        self.text.split('-').next().unwrap_or("")
    }

    /// The CPU that the architecture names: `gfx90a` for `amdgpu9.0a`, and a generic one for a shorter version.
    #[doc(hidden)]
    pub fn implied_cpu(&self) -> Option<String> {
        Some(match gpu_version(self.arch_name())? {
            // These generations have no generic CPU, so their first stands for them.
            (major @ (6 | 7), "") => format!("gfx{major}00"),
            (8, "") => "gfx801".to_owned(),
            (9, "5") => "gfx9-4-generic".to_owned(),
            (10, "") => "gfx10-1-generic".to_owned(),
            (major, "") => format!("gfx{major}-generic"),
            (major, minor) if minor.len() == 1 => format!("gfx{major}-{minor}-generic"),
            (major, minor) => format!("gfx{major}{minor}"),
        })
    }

    /// LLVM's own name for the architecture, which has one for each byte order.
    pub(crate) fn canonical_arch_name(&self) -> &'static str {
        match (self.arch, self.is_big_endian()) {
            (Arch::AArch64, true) => "aarch64_be",
            (Arch::AArch64, false) if self.arch_name().ends_with("_32") => "aarch64_32",
            (Arch::AArch64, false) => "aarch64",
            (Arch::Amdgcn, _) => "amdgcn",
            (Arch::X86, _) => "i386",
            (Arch::X86_64, _) => "x86_64",
            (Arch::Riscv32, true) => "riscv32be",
            (Arch::Riscv32, false) => "riscv32",
            (Arch::Riscv64, true) => "riscv64be",
            (Arch::Riscv64, false) => "riscv64",
            (Arch::Ppc32, true) => "powerpc",
            (Arch::Ppc32, false) => "powerpcle",
            (Arch::Ppc64, true) => "powerpc64",
            (Arch::Ppc64, false) => "powerpc64le",
            (Arch::Hexagon, _) => "hexagon",
            (Arch::Lanai, _) => "lanai",
            (Arch::Unknown, _) => "unknown",
        }
    }

    /// The operating system without its version, such as `linux` or `amdhsa`; empty if unknown.
    #[inline]
    pub fn os(&self) -> &'static str {
        self.os
    }

    /// The environment without its version, such as `gnu` or `msvc`; empty if unknown.
    #[inline]
    pub fn environment(&self) -> &'static str {
        self.environment
    }

    /// Whether the general registers have 64 bits. Pointers may still have 32.
    #[inline]
    pub fn is_64_bit(&self) -> bool {
        matches!(self.arch, Arch::AArch64 | Arch::Amdgcn | Arch::X86_64 | Arch::Riscv64 | Arch::Ppc64)
    }

    /// The size of a pointer in the default address space.
    pub fn pointer_bits(&self) -> u32 {
        let narrow = match self.arch {
            Arch::X86_64 => matches!(self.environment, "gnux32" | "muslx32"),
            Arch::AArch64 => self.environment == "gnu_ilp32" || self.arch_name().ends_with("_32"),
            _ => self.os == "lv2" && self.arch == Arch::Ppc64,
        };
        if self.is_64_bit() && !narrow { 64 } else { 32 }
    }

    /// Whether the most significant byte comes first.
    pub fn is_big_endian(&self) -> bool {
        match self.arch {
            Arch::Ppc32 | Arch::Ppc64 => !self.arch_name().ends_with("le"),
            Arch::Lanai => true,
            _ => self.arch_name().ends_with("be") || self.arch_name() == "arm64eb",
        }
    }

    /// Whether the system is one of Apple's.
    #[inline]
    pub fn is_darwin(&self) -> bool {
        matches!(self.os, "darwin" | "macos" | "ios" | "tvos" | "watchos" | "xros" | "bridgeos" | "driverkit")
    }

    /// Whether the system is Windows, MinGW and Cygwin included.
    #[inline]
    pub fn is_windows(&self) -> bool {
        self.os == "windows"
    }

    /// Whether the system is Linux.
    #[inline]
    pub fn is_linux(&self) -> bool {
        self.os == "linux"
    }

    /// Whether the system is AIX.
    #[inline]
    pub fn is_aix(&self) -> bool {
        self.os == "aix"
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("amdgpu9.0a-amd-amdhsa", Some("gfx90a"))]
    #[case("amdgpu12.50", Some("gfx1250"))]
    #[case("amdgpu9", Some("gfx9-generic"))]
    #[case("amdgpu10.3--amdpal", Some("gfx10-3-generic"))]
    #[case("amdgpu-amd-amdhsa", None)]
    fn an_amdgpu_triple_may_hold_the_cpu(#[case] text: &str, #[case] cpu: Option<&str>) {
        let triple = Triple::new(text);
        assert_eq!((triple.arch(), triple.implied_cpu().as_deref()), (Arch::Amdgcn, cpu));
    }

    #[rstest]
    #[case("x86_64-linux-gnux32", Arch::X86_64, "linux", "gnux32", 32)]
    #[case("x86_64-gnu-unknown", Arch::X86_64, "", "gnu", 64)]
    #[case("x86_64-w64-mingw32", Arch::X86_64, "windows", "gnu", 64)]
    #[case("i686-windows", Arch::X86, "windows", "msvc", 32)]
    #[case("arm64_32-apple-ios7.0", Arch::AArch64, "ios", "", 32)]
    #[case("arm64eb-linux-gnu", Arch::AArch64, "linux", "gnu", 64)]
    #[case("powerpc64-scei-lv2", Arch::Ppc64, "lv2", "", 32)]
    #[case("amdgcn--amdpal", Arch::Amdgcn, "amdpal", "", 64)]
    #[case("powerpc64le-unknown-gnu-linux", Arch::Ppc64, "linux", "gnu", 64)]
    #[case("thumbv7-none-eabi", Arch::Unknown, "", "eabi", 32)]
    #[case("", Arch::Unknown, "", "", 32)]
    fn parts_are_found_wherever_they_stand(
        #[case] text: &str,
        #[case] arch: Arch,
        #[case] os: &str,
        #[case] environment: &str,
        #[case] pointer_bits: u32,
    ) {
        let triple = Triple::new(text);
        assert_eq!(
            (triple.arch(), triple.os(), triple.environment(), triple.pointer_bits()),
            (arch, os, environment, pointer_bits)
        );
    }
}
