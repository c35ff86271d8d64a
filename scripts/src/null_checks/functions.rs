//! Random functions after register allocation, each a chain of null checks with accesses behind them.
//!
//! They leave out the cases in which rllc differs from llc on purpose, which `mir-tests/` has.

use std::fmt::Write as _;
use std::ops::Range;

use fastrand::Rng;

const MAX_CHECKS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Machine {
    X86,
    AArch64,
}

impl Machine {
    pub fn triple(self) -> &'static str {
        match self {
            Self::X86 => "x86_64-linux-gnu",
            Self::AArch64 => "aarch64-linux-gnu",
        }
    }

    /// The registers in use, each by its 64-bit and its 32-bit name.
    fn registers(self) -> [[&'static str; 2]; 6] {
        match self {
            Self::X86 => [
                ["$rdi", "$edi"],
                ["$rsi", "$esi"],
                ["$rdx", "$edx"],
                ["$rcx", "$ecx"],
                ["$r8", "$r8d"],
                ["$rax", "$eax"],
            ],
            Self::AArch64 => [
                ["$x0", "$w0"],
                ["$x1", "$w1"],
                ["$x2", "$w2"],
                ["$x3", "$w3"],
                ["$x4", "$w4"],
                ["$x5", "$w5"],
            ],
        }
    }
}

/// A whole file, with one function `fN` for each seed N.
pub fn file(machine: Machine, seeds: Range<u64>) -> String {
    let (mut ir, mut functions) = (String::new(), String::new());
    for seed in seeds {
        let mut generator =
            Generator { machine, random: Rng::with_seed(seed), text: String::new(), pointer: 0 };
        let checks = generator.random.usize(1..=MAX_CHECKS);
        ir += &generator.ir(seed, checks);
        generator.body(checks);
        let frame = "stack:\n  - { id: 0, type: spill-slot, size: 8, alignment: 8 }";
        let _ = write!(
            functions,
            "---\nname: f{seed}\ntracksRegLiveness: true\n{frame}\nbody: |\n{}...\n",
            generator.text
        );
    }
    format!("--- |\n  target triple = \"{}\"\n{ir}  !0 = !{{}}\n...\n{functions}", machine.triple())
}

struct Generator {
    machine: Machine,
    random: Rng,
    text: String,
    /// Which of the registers the last check has tested.
    pointer: usize,
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    fn line(&mut self, line: &str) {
        let _ = writeln!(self.text, "    {line}");
    }

    fn any_register(&mut self) -> [&'static str; 2] {
        self.pick(&self.machine.registers())
    }

    /// The tested pointer, or seldom another register.
    fn likely_pointer(&mut self) -> [&'static str; 2] {
        if self.chance(80) { self.machine.registers()[self.pointer] } else { self.any_register() }
    }

    /// Only the marks on the branches and the pointers of the accesses matter here.
    fn ir(&mut self, seed: u64, checks: usize) -> String {
        let mut text =
            format!("  define void @f{seed}(i1 %c, ptr %p, ptr %q, ptr noalias %own) {{\n  entry:\n");
        text += "    %field = getelementptr i8, ptr %p, i64 64\n    br label %check0\n";
        for check in 0..checks {
            let mark = if self.chance(92) { ", !make.implicit !0" } else { "" };
            let _ =
                writeln!(text, "  check{check}:\n    br i1 %c, label %null, label %check{}{mark}", check + 1);
        }
        text + &format!("  check{checks}:\n    ret void\n  null:\n    ret void\n  }}\n")
    }

    fn start_block(&mut self, label: &str, share_live: u32) -> Vec<&'static str> {
        let registers = self.machine.registers().map(|[whole, _]| whole);
        let live: Vec<_> = registers.into_iter().filter(|_| self.chance(share_live)).collect();
        let _ = writeln!(self.text, "  bb.{label}:");
        self.line(&format!("liveins: {}", live.join(", ")));
        live
    }

    fn end_in_return(&mut self, live: &[&str]) {
        let opcode = if self.machine == Machine::X86 { "RET64" } else { "RET_ReallyLR" };
        let reads: Vec<_> = live.iter().map(|reg| format!("implicit {reg}")).collect();
        self.line(&format!("{opcode} {}", reads.join(", ")));
    }

    /// Block N holds check N, and block 10 + N is its null successor, laid out next or at the end.
    fn body(&mut self, checks: usize) {
        let mut at_end = Vec::new();
        for check in 0..=checks {
            let live = self.start_block(&format!("{check}.check{check}"), 100);
            if check > 0 {
                self.work();
            }
            if check == checks {
                self.end_in_return(&live);
                break;
            }
            let (null, not_null, falls_if_null) = (10 + check, check + 1, self.chance(40));
            self.check(null, not_null, falls_if_null);
            if falls_if_null {
                self.null_block(null, not_null);
            } else {
                at_end.push(null);
            }
        }
        for null in at_end {
            self.null_block(null, null - 9);
        }
    }

    fn null_block(&mut self, number: usize, not_null: usize) {
        let rejoins = self.chance(4);
        let live = self.start_block(&number.to_string(), if rejoins { 100 } else { 20 });
        if rejoins { self.jump(not_null) } else { self.end_in_return(&live) }
    }

    fn jump(&mut self, to: usize) {
        self.line(&format!("{} %bb.{to}", if self.machine == Machine::X86 { "JMP_1" } else { "B" }));
    }

    fn check(&mut self, null: usize, not_null: usize, falls_if_null: bool) {
        self.pointer = self.random.usize(..self.machine.registers().len());
        let ([whole, half], is_whole) = (self.machine.registers()[self.pointer], self.chance(95));
        let (taken, otherwise) = if falls_if_null { (not_null, null) } else { (null, not_null) };
        let tested = if is_whole { whole } else { half };
        if self.machine == Machine::X86 {
            let second = if is_whole && self.chance(4) { self.any_register()[0] } else { tested };
            let bits = if is_whole { 64 } else { 32 };
            self.line(&format!("TEST{bits}rr {tested}, {second}, implicit-def $eflags"));
            let ([a, _], [b, _]) = (self.any_register(), self.any_register());
            match self.random.u32(..20) {
                0 | 1 => self.line(&format!("{a} = MOV64rr {b}")),
                2 => self.line(&format!("{a} = CMOV64rr {a}, {b}, 4, implicit $eflags")),
                _ => {}
            }
            let code = if self.chance(4) { 8 } else { 4 + u32::from(falls_if_null) };
            self.line(&format!("JCC_1 %bb.{taken}, {code}, implicit killed $eflags"));
        } else {
            let (sense, width) = (if falls_if_null { "NZ" } else { "Z" }, if is_whole { 'X' } else { 'W' });
            self.line(&format!("CB{sense}{width} renamable {tested}, %bb.{taken}"));
        }
        if self.chance(12) {
            self.jump(otherwise);
        }
    }

    fn work(&mut self) {
        let longest = self.pick(&[1, 2, 4, 4, 12]);
        for _ in 0..self.random.usize(1..=longest) {
            let machine = self.machine;
            let instr = match machine {
                Machine::X86 if self.chance(if longest > 4 { 15 } else { 55 }) => self.x86_access(),
                Machine::X86 => self.x86_arithmetic(),
                Machine::AArch64 if self.chance(85) => self.aarch64_access(),
                Machine::AArch64 => {
                    format!("{} = ADDXri {}, 8, 0", self.any_register()[0], self.any_register()[0])
                }
            };
            self.line(&instr);
        }
    }

    /// The memory operands of an access that does each of `actions`.
    fn stated(&mut self, actions: &[&str], bits: u32) -> String {
        let pointer = self.pick(&["%ir.p", "%ir.p", "%ir.q", "%ir.own", "%ir.own + 16", "%ir.field"]);
        let (volatile, ordering) = match self.random.u32(..30) {
            0 => ("volatile ", ""),
            1 => ("", " unordered"),
            2 => ("", " monotonic"),
            _ => ("", ""),
        };
        let state = |action: &&str| {
            let word = if *action == "load" { "from" } else { "into" };
            format!("({volatile}{action}{ordering} (s{bits}) {word} {pointer})")
        };
        format!(":: {}", actions.iter().map(state).collect::<Vec<_>>().join(", "))
    }

    fn x86_access(&mut self) -> String {
        let ([base, _], [other, _], scale) =
            (self.likely_pointer(), self.any_register(), self.pick(&[1, 2, 8]));
        let offset = self.pick(&[0, 0, 8, 8, 24, 1000, -16, 4095, 4096, -4095, -4096]);
        let address = match self.random.u32(..12) {
            0 => format!("$noreg, {scale}, {base}, {offset}, $noreg"),
            1 => format!("{base}, {scale}, {other}, {offset}, $noreg"),
            2 => {
                let constant = self.pick(&[3, -2, 600, i64::MAX]);
                self.line(&format!("{other} = MOV64ri {constant}"));
                let [base, index] = self.pick(&[[base, other], [other, base]]);
                format!("{base}, {scale}, {index}, {offset}, $noreg")
            }
            _ => format!("renamable {base}, 1, $noreg, {offset}, $noreg"),
        };
        let ([whole, half], flags) = (self.any_register(), "implicit-def dead $eflags");
        let (instr, actions, bits): (_, &[_], _) = match self.random.u32(..11) {
            0..3 => (format!("renamable {whole} = MOV64rm {address}"), &["load"], 64),
            3 => (format!("{half} = MOVZX32rm8 {address}, implicit-def {whole}"), &["load"], 8),
            4 => (format!("{whole} = ADD64rm {whole}, {address}, {flags}"), &["load"], 64),
            5 => (format!("CMP32mr {address}, {half}, {flags}"), &["load"], 32),
            6 => (format!("MOV64mr {address}, {whole}"), &["store"], 64),
            7 => (format!("MOV32mi {address}, 7"), &["store"], 32),
            8 => (format!("INC64m {address}, {flags}"), &["store", "load"], 64),
            9 => (format!("dead $xmm0 = MOVUPSrm {address}"), &["load"], 128),
            _ => {
                return format!(
                    "MOV64mr %stack.0, 1, $noreg, 0, $noreg, {whole} :: (store (s64) into %stack.0)"
                );
            }
        };
        format!("{instr} {}", self.stated(actions, bits))
    }

    fn x86_arithmetic(&mut self) -> String {
        let ([a, _], [b, _], [pointer, half]) =
            (self.any_register(), self.any_register(), self.likely_pointer());
        let flags = "implicit-def dead $eflags";
        match self.random.u32(..16) {
            0..3 => format!("{a} = MOV64ri {}", self.random.i64(-9..900)),
            3..6 => format!("{a} = MOV64rr {b}"),
            6..8 => format!("{a} = ADD64rr {a}, {b}, {flags}"),
            8..11 => format!("{a} = LEA64r {b}, 1, $noreg, 8, $noreg"),
            11 => format!("{pointer} = SHL64ri {pointer}, 3, {flags}"),
            12 => format!("{pointer} = SHR64ri {pointer}, 1, {flags}"),
            13 => format!("{half} = MOV32rr {half}, implicit-def {pointer}"),
            14 => "NOOP".to_owned(),
            _ => "MFENCE".to_owned(),
        }
    }

    fn aarch64_access(&mut self) -> String {
        let ([base, _], [whole, half]) = (self.likely_pointer(), self.any_register());
        let (scaled, unscaled) =
            (self.pick(&[0, 0, 1, 5, 255, 256, 511, 512, 4095]), self.random.i32(-256..256));
        let (instr, action, bits) = match self.random.u32(..14) {
            0..3 => (format!("renamable {whole} = LDRXui renamable {base}, {scaled}"), "load", 64),
            3 => (format!("{half} = LDRWui {base}, {scaled}, implicit-def {whole}"), "load", 32),
            4 => (format!("{half} = LDRBBui {base}, {scaled}, implicit-def {whole}"), "load", 8),
            5 => (format!("{whole} = LDURSWi {base}, {unscaled}"), "load", 32),
            6 => (format!("dead $q0 = LDRQui {base}, {scaled}"), "load", 128),
            7 => (format!("STRXui {whole}, {base}, {scaled}"), "store", 64),
            8 => (format!("STURHHi $wzr, {base}, {unscaled}"), "store", 16),
            9 => (format!("STPXi {whole}, $xzr, {base}, {}", unscaled / 4), "store", 128),
            10 => (format!("$x8, $x9 = LDPXi {base}, {}", unscaled / 4), "load", 128),
            11 => (format!("{whole} = LDRXroX {base}, {}, 0, 0", self.likely_pointer()[0]), "load", 64),
            12 => (format!("early-clobber {base} = STRXpre $xzr, {base}, {unscaled}"), "store", 64),
            _ => (format!("dead $q0 = LD1Onev2d {base}"), "load", 128),
        };
        format!("{instr} {}", self.stated(&[action], bits))
    }
}
