//! Each target's table, parsed when it is first needed.

use std::sync::OnceLock;

use rllc_mir::subtarget::{Arch, Subtarget};

use super::Abi;
use super::language::{SHARED_FILES, Table};

/// The name and the text of each file of `semantics/`. The build script lists and checks them.
static FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/semantics.rs"));

/// The table and the ABI of a subtarget.
pub(super) fn of(subtarget: &Subtarget) -> (&'static Table, Abi) {
    static TABLES: [OnceLock<Table>; 7] = [const { OnceLock::new() }; 7];
    let (index, abi) = match subtarget.triple().arch() {
        Arch::AArch64 => (0, crate::aarch64::abi(subtarget)),
        Arch::Amdgcn => (1, crate::amdgpu::abi()),
        Arch::X86 | Arch::X86_64 => (2, crate::x86::abi(subtarget)),
        Arch::Riscv32 | Arch::Riscv64 => (3, crate::riscv::abi(subtarget)),
        Arch::Ppc32 | Arch::Ppc64 => (4, crate::ppc::abi(subtarget)),
        Arch::Hexagon => (5, crate::hexagon::abi()),
        _ => (6, crate::lanai::abi()),
    };
    (TABLES[index].get_or_init(|| parse(subtarget.facts().name())), abi)
}

fn parse(target: &str) -> Table {
    let mut table = Table::default();
    let shared = FILES.iter().filter(|(name, _)| SHARED_FILES.contains(name));
    let own = FILES.iter().filter(|(name, _)| name.split('/').next() == Some(target));
    for &(name, text) in shared.chain(own) {
        // A build for work on the tables reads them afresh in each run.
        let fresh = option_env!("RLLC_SEMANTICS_FOLDER")
            .and_then(|folder| std::fs::read_to_string(format!("{folder}/{name}.sem")).ok());
        let added = table.add(fresh.map_or(text, |text| text.leak()), &|_| true);
        assert_eq!(added, Ok(()), "the build script has checked {name}.sem");
    }
    table
}
