//! AArch64 functions that grow in one direction.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{BufWriter, Write as _};
use std::path::Path;

/// Immediates stay below this, so that they fit their instructions.
const IMMEDIATES: usize = 4000;
/// How many branches each function of [`Workload::Functions`] has.
const BRANCHES_OF_A_SMALL_FUNCTION: usize = 3;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Workload {
    Functions,
    Blocks,
    /// Instructions in one block.
    Instructions,
    /// Uses of one register.
    Uses,
    LoopDepth,
    /// Loops in a row, each with an invariant and without a preheader.
    Loops,
    PhiWidth,
    /// Predecessors of one block, most of which end alike.
    JoinWidth,
    /// PHIs in one block, which all read one as wide.
    Phis,
    /// Copies in one block, half of them dead, with calls between them.
    Copies,
    /// Branches that are marked as null checks, each before a load.
    NullChecks,
    /// Stores between a load and its use.
    Stores,
    /// Values that each sink through as many blocks.
    SinkDistance,
    /// Stores whose IR pointers form one chain of `getelementptr`.
    PointerChain,
    /// Stores to as many stack objects.
    StackStores,
    /// Equal instructions in one block, which as many equal `CHECK-DAG` lines match.
    EqualLines,
}

/// Writes a function in SSA form, or the same with a few physical registers.
struct Body {
    text: String,
    allocated: bool,
    blocks: usize,
    values: usize,
}

impl Body {
    fn line(&mut self, line: &str) {
        let _ = writeln!(self.text, "    {line}");
    }

    fn block(&mut self) -> usize {
        let _ = writeln!(self.text, "  bb.{}:", self.blocks);
        if self.allocated || self.blocks == 0 {
            self.line("liveins: $x0, $x1, $x2, $x3, $x4, $x5");
        }
        self.blocks += 1;
        self.blocks - 1
    }

    fn define(&mut self, computation: &str) -> String {
        self.values += 1;
        let (name, class) = match self.allocated {
            true => (format!("renamable $x{}", 2 + self.values % 4), ""),
            false => (format!("%{}", self.values), ":gpr64common"),
        };
        self.line(&format!("{name}{class} = {computation}"));
        name
    }

    fn add(&mut self, value: &str, constant: usize) -> String {
        self.define(&format!("ADDXri {value}, {}, 0", constant % IMMEDIATES))
    }

    /// A constant, in a register that is live into no block.
    fn invariant(&mut self, constant: usize) -> String {
        let computation = format!("MOVi64imm {constant}");
        if !self.allocated {
            return self.define(&computation);
        }
        self.line(&format!("renamable $x6 = {computation}"));
        "renamable $x6".to_owned()
    }

    fn store(&mut self, value: &str, base: &str, slot: usize) {
        self.line(&format!("STRXui {value}, {base}, {} :: (store (s64))", slot % IMMEDIATES));
    }
}

/// Writes `size` units in the workload's direction. Every function has work for sinking and scheduling.
pub fn write(path: &Path, workload: Workload, size: usize, allocated: bool) -> std::io::Result<()> {
    let (functions, size) = match workload {
        Workload::Functions => (size, BRANCHES_OF_A_SMALL_FUNCTION),
        _ => (1, size),
    };
    let (mut file, body) = (BufWriter::new(File::create(path)?), body(workload, size, allocated));
    if matches!(workload, Workload::PointerChain) {
        writeln!(file, "--- |\n  define void @f0(ptr %p0) {{")?;
        for link in 0..size {
            writeln!(file, "    %p{} = getelementptr inbounds i64, ptr %p{link}, i64 1", link + 1)?;
        }
        writeln!(file, "    ret void\n  }}\n...")?;
    }
    if matches!(workload, Workload::NullChecks) {
        let check = "check:\n    br i1 %c, label %end, label %end, !make.implicit !{}";
        writeln!(file, "--- |\n  define void @f0(i1 %c) {{\n  {check}\n  end:\n    ret void\n  }}\n...")?;
    }
    for number in 0..functions {
        writeln!(file, "---\nname: f{number}\ntracksRegLiveness: true")?;
        if matches!(workload, Workload::StackStores) {
            writeln!(file, "stack:")?;
            for id in 0..size {
                writeln!(file, "  - {{ id: {id}, size: 8, alignment: 8 }}")?;
            }
        }
        write!(file, "body: |\n{body}...\n")?;
    }
    file.flush()
}

/// Writes a `CHECK-DAG` line for each repeated instruction of [`Workload::EqualLines`].
pub fn write_checks(path: &Path, size: usize) -> std::io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    for _ in 0..size {
        writeln!(file, "CHECK-DAG: = ADDXri {{{{%[0-9]+}}}}, 1, 0")?;
    }
    file.flush()
}

fn body(workload: Workload, size: usize, allocated: bool) -> String {
    let mut out = Body { text: String::new(), allocated, blocks: 0, values: 0 };
    out.block();
    let (base, x) = (out.define("COPY $x0"), out.define("COPY $x1"));
    let mut result = out.define(&format!("LDRXui {base}, {} :: (load (s64))", IMMEDIATES + 1));
    match workload {
        Workload::Functions | Workload::Blocks => {
            for slot in 0..size {
                let sum = out.add(&x, slot);
                out.line(&format!("CBZX {x}, %bb.{}", out.blocks + 1));
                out.block();
                out.store(&sum, &base, slot);
                out.block();
            }
        }
        Workload::Instructions => {
            for _ in 0..size {
                result = out.define(&format!("MADDXrrr {result}, {result}, $xzr"));
            }
        }
        Workload::Uses => {
            let sums: Vec<String> = (0..size).map(|at| out.add(&result, at)).collect();
            out.line(&format!("CBZX {x}, %bb.2"));
            out.block();
            for (slot, sum) in sums.iter().enumerate() {
                out.store(sum, &base, slot);
            }
            out.block();
        }
        Workload::LoopDepth => {
            for depth in 0..size {
                let sum = out.add(&x, depth);
                out.block();
                out.store(&sum, &base, depth);
            }
            for header in (1..=size).rev() {
                out.line(&format!("CBZX {x}, %bb.{header}"));
                out.block();
            }
        }
        Workload::Loops => {
            for at in 0..size {
                let header = out.block();
                let constant = out.invariant(at);
                out.store(&constant, &base, at);
                out.line(&format!("CBZX {x}, %bb.{header}"));
            }
            out.block();
        }
        Workload::PhiWidth | Workload::Phis => {
            let mut inputs = Vec::new();
            for at in 0..size {
                let sum = out.add(&result, at);
                let input = if matches!(workload, Workload::Phis) && at + 1 < size { &x } else { &sum };
                inputs.push(format!("{input}, %bb.{at}"));
                out.line(&if at + 1 == size {
                    format!("B %bb.{size}")
                } else {
                    format!("CBZX {x}, %bb.{size}")
                });
                out.block();
            }
            if !allocated {
                result = out.define(&format!("PHI {}", inputs.join(", ")));
            }
            if matches!(workload, Workload::Phis) {
                out.block();
                let phis: Vec<String> =
                    (0..size).map(|_| out.define(&format!("PHI {result}, %bb.{size}"))).collect();
                for (slot, phi) in phis.iter().enumerate() {
                    out.store(phi, &base, slot);
                }
            }
        }
        Workload::Copies => {
            out.line(&format!("renamable $x20 = COPY {x}"));
            for slot in 0..size {
                out.line("renamable $x19 = COPY renamable $x20");
                out.line("renamable $x19 = ADDXri renamable $x19, 1, 0");
                out.line("renamable $x21 = COPY killed renamable $x19");
                out.store("renamable $x21", "renamable $x20", slot);
                out.line(&format!("BL &g, csr_aarch64_aapcs, implicit-def {x}, implicit-def {result}"));
            }
        }
        Workload::NullChecks => {
            for slot in 0..size {
                let _ = writeln!(
                    out.text,
                    "  bb.{}.check:\n    liveins: $x0, $x1, $x2, $x3, $x4, $x5",
                    out.blocks
                );
                out.blocks += 1;
                out.define(&format!("LDRXui $x0, {} :: (load (s64))", slot % 8));
                out.line(&format!("CBZX $x0, %bb.{}", size + 3));
            }
            out.block();
        }
        Workload::JoinWidth => {
            let (mut inputs, join) = (Vec::new(), 2 * size + 1);
            for at in 0..size {
                out.line(&format!("CBZX {x}, %bb.{}", out.blocks + 1));
                let arm = out.block();
                inputs.push(format!("{}, %bb.{arm}", out.add(&result, at % 2)));
                out.line(&format!("B %bb.{join}"));
                out.block();
            }
            inputs.push(format!("{x}, %bb.{}", out.block() - 1));
            if !allocated {
                result = out.define(&format!("PHI {}", inputs.join(", ")));
            }
        }
        Workload::Stores => {
            out.line(&format!("CBZX {x}, %bb.2"));
            out.block();
            for slot in 0..size {
                out.store(&x, &base, slot);
            }
            out.block();
        }
        Workload::PointerChain => {
            let mut pointer = base.clone();
            for link in 1..=size {
                pointer = out.add(&pointer, 8);
                out.line(&format!("STRXui {x}, {pointer}, 0 :: (store (s64) into %ir.p{link})"));
            }
        }
        Workload::StackStores => {
            for id in 0..size {
                out.line(&format!("STRXui {x}, %stack.{id}, 0 :: (store (s64) into %stack.{id})"));
            }
        }
        Workload::EqualLines => {
            for _ in 0..size {
                result = out.add(&x, 1);
            }
        }
        Workload::SinkDistance => {
            let sums: Vec<String> = (0..size).map(|at| out.add(&x, at)).collect();
            let exit = size + 1;
            for _ in 0..size {
                out.line(&format!("CBZX {x}, %bb.{exit}"));
                out.block();
            }
            for (slot, sum) in sums.iter().enumerate() {
                out.store(sum, &base, slot);
            }
            out.block();
        }
    }
    out.line(&format!("CBZX {x}, %bb.{}", out.blocks + 1));
    out.block();
    out.line(&format!("RET_ReallyLR implicit {result}"));
    out.block();
    out.line("RET_ReallyLR");
    out.text
}
