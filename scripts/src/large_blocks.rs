//! Times both schedulers on one very long block, in three shapes, on each target.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::generating::Folder;
use crate::programs::RLLC;

#[derive(clap::Args)]
pub struct Options {
    /// The rllc to measure
    #[arg(long, value_name = "PATH", default_value = RLLC)]
    rllc: PathBuf,
    /// How many instructions the block has
    #[arg(long, value_name = "N", default_value = "100000")]
    instructions: usize,
    /// Fail if a run takes longer
    #[arg(long, value_name = "SECONDS", default_value = "10")]
    limit: f64,
    /// Keep the inputs in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

/// In the templates, `{R}` is the result, `{A}` and `{B}` are inputs, and `{N}` is an offset.
struct Target {
    triple: &'static str,
    cpu: &'static str,
    class: &'static str,
    /// The name of a physical register without its number, and the first number that is free.
    registers: (&'static str, usize),
    add: &'static str,
    load: &'static str,
    store: &'static str,
}

const TARGETS: [Target; 7] = [
    Target {
        triple: "aarch64",
        cpu: "cortex-a55",
        class: "gpr64common",
        registers: ("x", 8),
        add: "{R} = ADDXrr {A}, {B}",
        load: "{R} = LDRXui {A}, {N} :: (load (s64))",
        store: "STRXui {B}, {A}, {N} :: (store (s64))",
    },
    Target {
        triple: "amdgcn",
        cpu: "gfx900",
        class: "vgpr_32",
        registers: ("vgpr", 8),
        add: "{R} = V_ADD_U32_e32 {A}, {B}, implicit $exec",
        load: "{R} = DS_READ_B32_gfx9 {A}, {N}, 0, implicit $exec :: (load (s32), addrspace 3)",
        store: "DS_WRITE_B32_gfx9 {A}, {B}, {N}, 0, implicit $exec :: (store (s32), addrspace 3)",
    },
    Target {
        triple: "hexagon",
        cpu: "hexagonv68",
        class: "intregs",
        registers: ("r", 8),
        add: "{R} = A2_add {A}, {B}",
        load: "{R} = L2_loadri_io {A}, {N} :: (load (s32))",
        store: "S2_storeri_io {A}, {N}, {B} :: (store (s32))",
    },
    Target {
        triple: "lanai",
        cpu: "v11",
        class: "gpr",
        registers: ("r", 16),
        add: "{R} = ADD_R {A}, {B}, 0",
        load: "{R} = LDW_RI {A}, {N}, 0 :: (load (s32))",
        store: "SW_RI {B}, {A}, {N}, 0 :: (store (s32))",
    },
    Target {
        triple: "powerpc64le",
        cpu: "pwr10",
        class: "g8rc_and_g8rc_nox0",
        registers: ("x", 14),
        add: "{R} = ADD8 {A}, {B}",
        load: "{R} = LD {N}, {A} :: (load (s64))",
        store: "STD {B}, {N}, {A} :: (store (s64))",
    },
    Target {
        triple: "riscv64",
        cpu: "sifive-u74",
        class: "gpr",
        registers: ("x", 10),
        add: "{R} = ADD {A}, {B}",
        load: "{R} = LD {A}, {N} :: (load (s64))",
        store: "SD {B}, {A}, {N} :: (store (s64))",
    },
    Target {
        triple: "x86_64",
        cpu: "znver3",
        class: "gr64_nosp",
        registers: ("r", 8),
        add: "{R} = LEA64r {A}, 1, {B}, 0, $noreg",
        load: "{R} = MOV64rm {A}, 1, $noreg, {N}, $noreg :: (load (s64))",
        store: "MOV64mr {A}, 1, $noreg, {N}, $noreg, {B} :: (store (s64))",
    },
];

#[derive(Clone, Copy, Debug)]
enum Dependences {
    /// The first half is independent, and all its results are live until the second half reads them.
    Wide,
    /// Each instruction reads the one before.
    Chain,
    /// Loads and stores through two pointers that may be equal.
    Memory,
}

const PHYSICAL_REGISTERS: usize = 8;
/// Offsets stay small enough for every target's instructions.
const SLOTS: usize = 200;
const SLOT_BYTES: usize = 8;

/// A function of one block. Values 0 and 1 are its inputs, and instruction N makes value N.
fn function(target: &Target, dependences: Dependences, is_allocated: bool, count: usize) -> Result<String> {
    let (prefix, first) = target.registers;
    let register = |value: usize| match value {
        _ if !is_allocated => format!("%{value}:{}", target.class),
        0 | 1 => format!("${prefix}{}", first + value),
        _ => format!("${prefix}{}", first + 2 + value % (PHYSICAL_REGISTERS - 2)),
    };
    let mut text = String::from("---\nname: long\ntracksRegLiveness: true\nbody: |\n  bb.0:\n");
    for value in 0..count {
        let (template, a, b) = match dependences {
            _ if value < 2 => ("{R} = IMPLICIT_DEF", 0, 0),
            Dependences::Wide if value < count / 2 + 2 => (target.add, 0, 1),
            Dependences::Wide => (target.add, value - count / 2, 0),
            Dependences::Chain => (target.add, value - 1, 0),
            Dependences::Memory if value % 2 == 0 => (target.load, value / 2 % 2, 0),
            Dependences::Memory => (target.store, value / 4 % 2, value - 1),
        };
        let line = template
            .replace("{R}", &register(value))
            .replace("{A}", &register(a))
            .replace("{B}", &register(b));
        writeln!(text, "    {}", line.replace("{N}", &(value % SLOTS * SLOT_BYTES).to_string()))?;
    }
    Ok(text + "...\n")
}

pub fn run(options: &Options) -> Result<()> {
    let files = Folder::new(options.keep.as_deref())?;
    let folder = files.path();
    let mut slowest: f64 = 0.0;
    for target in &TARGETS {
        for (pass, is_allocated) in [("machine-scheduler", false), ("postmisched", true)] {
            print!("{:12} {pass:18}", target.triple);
            for dependences in [Dependences::Wide, Dependences::Chain, Dependences::Memory] {
                let input = folder.join(format!("{}-{pass}-{dependences:?}.mir", target.triple));
                std::fs::write(&input, function(target, dependences, is_allocated, options.instructions)?)?;
                let started = Instant::now();
                let output = Command::new(&options.rllc)
                    .args([format!("-mtriple={}", target.triple), format!("-mcpu={}", target.cpu)])
                    .args([&format!("-run-pass={pass}"), "-enable-post-misched", "-stats", "-o", "-"])
                    .arg(&input)
                    .output()
                    .with_context(|| format!("cannot run {}", options.rllc.display()))?;
                let seconds = started.elapsed().as_secs_f64();
                let said = String::from_utf8_lossy(&output.stderr);
                ensure!(
                    output.status.success() && said.contains("regions scheduled"),
                    "nothing was scheduled:\n{said}"
                );
                print!(" {dependences:?} {seconds:5.2} s ");
                slowest = slowest.max(seconds);
            }
            println!();
        }
    }
    println!("slowest for {} instructions: {slowest:.2} s", options.instructions);
    ensure!(slowest <= options.limit, "that is over the limit of {} s", options.limit);
    Ok(())
}
