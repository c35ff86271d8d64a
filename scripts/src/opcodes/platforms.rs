//! For each target: how to run its code, which registers a test sees, and the assembly that sets them.

use std::fmt::Write;

use rllc_mir::PhysReg;
use rllc_mir::facts::TargetFacts;

pub struct Platform {
    pub name: &'static str,
    pub triple: &'static str,
    pub cpu: &'static str,
    pub features: &'static str,
    pub llc_flags: &'static [&'static str],
    /// The command that runs a program on a host of another architecture.
    pub emulator: &'static [&'static str],
    /// The architecture as Rust names it.
    pub host: &'static str,
    /// The MIR of a return.
    pub ret: &'static str,
    /// A pattern for the opcodes that need state which a test does not have.
    pub stateful: &'static str,
    /// Registers that a test sets and may not write.
    pub callee_saved: &'static [&'static str],
    /// Operands that are registers though they have no class: the opcode, the position and a register.
    pub classless: &'static [(&'static str, usize, &'static str)],
    /// Whether a narrow float is valid only if the rest of its register is all ones.
    pub has_nan_boxes: bool,
    /// Registers of flags come first, since the others' loads and stores leave the flags alone.
    groups: &'static [Group],
    /// The function `enter(state, code)`: what comes before the loads, between them and the stores, and after.
    frame: [&'static str; 3],
}

/// Registers of one kind. In `load` and `store`, `{name}` and `{number}` are a register's, and `{at}` is its
/// offset in the state.
struct Group {
    names: &'static str,
    bytes: usize,
    /// The bits that a register of flags has.
    flags: Option<u64>,
    load: &'static str,
    store: &'static str,
}

const fn plain(names: &'static str, bytes: usize, load: &'static str, store: &'static str) -> Group {
    Group { names, bytes, flags: None, load, store }
}

const fn flags(names: &'static str, bits: u64, load: &'static str, store: &'static str) -> Group {
    Group { names, bytes: 8, flags: Some(bits), load, store }
}

pub static PLATFORMS: [Platform; 4] = [
    Platform {
        name: "aarch64",
        triple: "aarch64-linux-gnu",
        cpu: "generic",
        features: "+v8.9a,+fullfp16,+fp16fml,+aes,+sha3,+i8mm,+cssc",
        llc_flags: &[],
        emulator: &["qemu-aarch64", "-cpu", "max"],
        host: "aarch64",
        ret: "RET $lr",
        stateful: "^(STL?X[RP].*|MOVbaseTLS|MRS|MSR|HINT|BRK|UDF|HLT)$",
        callee_saved: &[],
        classless: &[],
        has_nan_boxes: false,
        groups: &[
            flags(
                "nzcv",
                0xf000_0000,
                "ldr x17, [x19, {at}]; msr nzcv, x17",
                "mrs x17, nzcv; str x17, [x19, {at}]",
            ),
            plain("x0 x1 x2 x3 x4 x5 x6 x7", 8, "ldr {name}, [x19, {at}]", "str {name}, [x19, {at}]"),
            plain("q0 q1 q2 q3 q4 q5 q6 q7", 16, "ldr {name}, [x19, {at}]", "str {name}, [x19, {at}]"),
        ],
        frame: [
            "stp x19, x30, [sp, -16]!; mov x19, x0; mov x16, x1",
            "blr x16",
            "ldp x19, x30, [sp], 16; ret",
        ],
    },
    Platform {
        name: "ppc",
        triple: "powerpc64le-linux-gnu",
        cpu: "pwr10",
        features: "",
        llc_flags: &[],
        emulator: &["qemu-ppc64le", "-cpu", "power10"],
        host: "powerpc64",
        ret: "BLR8 implicit $lr8, implicit $rm",
        stateful: "^ST.CX$",
        callee_saved: &[],
        classless: &[
            ("MFOCRF", 1, "cr5"),
            ("MFOCRF8", 1, "cr6"),
            ("MTOCRF", 0, "cr7"),
            ("MTOCRF8", 0, "cr1"),
        ],
        has_nan_boxes: false,
        groups: &[
            flags("carry", 1 << 29, "ld 11, {at}(31); mtxer 11", "mfxer 11; std 11, {at}(31)"),
            flags(
                "cr0 cr1 cr5 cr6 cr7",
                0xf,
                "ld 11, {at}(31); rotlwi 11, 11, 28 - 4 * {number}; mtcrf 128 >> {number}, 11",
                "mfcr 11; rotlwi 11, 11, (4 + 4 * {number}) & 31; std 11, {at}(31)",
            ),
            plain("ctr8", 8, "ld 11, {at}(31); mtctr 11", "mfctr 11; std 11, {at}(31)"),
            plain("x3 x4 x5 x6 x7 x8", 8, "ld {number}, {at}(31)", "std {number}, {at}(31)"),
            plain("vsl0 vsl1 vsl2 vsl3", 16, "lxv {number}, {at}(31)", "stxv {number}, {at}(31)"),
            plain("v0 v1 v2 v3", 16, "lxv 32 + {number}, {at}(31)", "stxv 32 + {number}, {at}(31)"),
        ],
        // The callee-saved CR fields are kept too, since MTCRF may write any field.
        frame: [
            "mflr 0; std 0, 16(1); mfcr 0; stw 0, 8(1); std 31, -8(1); stdu 1, -48(1); mr 31, 3; mtlr 4",
            "blrl",
            "addi 1, 1, 48; ld 31, -8(1); lwz 0, 8(1); mtcr 0; ld 0, 16(1); mtlr 0; blr",
        ],
    },
    Platform {
        name: "riscv",
        triple: "riscv64-linux-gnu",
        cpu: "generic-rv64",
        features: "+m,+a,+f,+d,+zfh,+zfa,+zba,+zbb,+zbc,+zbs,+zbkb,+zicond,+zicbop,+zabha,+zacas,+zalasr",
        llc_flags: &[],
        emulator: &["qemu-riscv64", "-cpu", "rv64,Zfh=true,zbkb=true"],
        host: "riscv64",
        ret: "PseudoRET",
        stateful: "^(SC_.*|UNIMP|C_UNIMP|EBREAK)$",
        callee_saved: &[],
        classless: &[],
        has_nan_boxes: true,
        groups: &[
            plain("x10 x11 x12 x13 x14 x15 x16 x17", 8, "ld {name}, {at}(s1)", "sd {name}, {at}(s1)"),
            plain("f10_d f11_d f12_d f13_d", 8, "fld f{number}, {at}(s1)", "fsd f{number}, {at}(s1)"),
        ],
        frame: [
            "addi sp, sp, -16; sd ra, 0(sp); sd s1, 8(sp); mv s1, a0; mv t1, a1",
            "jalr t1",
            "ld ra, 0(sp); ld s1, 8(sp); addi sp, sp, 16; ret",
        ],
    },
    Platform {
        name: "x86",
        triple: "x86_64-linux-gnu",
        cpu: "x86-64-v3",
        features: "+adx",
        llc_flags: &["-x86-use-vzeroupper=false"],
        emulator: &["qemu-x86_64", "-cpu", "max"],
        host: "x86_64",
        ret: "RET64",
        stateful: "^REP_",
        callee_saved: &["rbx"],
        classless: &[],
        has_nan_boxes: false,
        groups: &[
            flags("eflags", 0x8d5, "pushq {at}(%r12); popfq", "pushfq; popq {at}(%r12)"),
            plain("rax rcx rdx rbx rsi rdi r8", 8, "mov {at}(%r12), %{name}", "mov %{name}, {at}(%r12)"),
            plain("ymm0 ymm1 ymm2 ymm3", 32, "vmovups {at}(%r12), %{name}", "vmovups %{name}, {at}(%r12)"),
        ],
        frame: [
            "push %rbx; push %r12; mov %rdi, %r12; mov %rsi, %r11",
            "call *%r11",
            "vzeroupper; pop %r12; pop %rbx; ret",
        ],
    },
];

/// The bytes of memory that a test has, and their address. `driver.c` is given both.
pub const MEMORY_BYTES: usize = 128;
pub const MEMORY_ADDRESS: u64 = 0x5800_0000;

/// A register's place in a state.
pub struct Field {
    pub reg: PhysReg,
    pub name: &'static str,
    pub bytes: std::ops::Range<usize>,
    pub flags: Option<u64>,
    group: &'static Group,
}

/// The layout of what a test starts from and leaves: the registers, then the memory. All is little-endian.
pub struct State {
    pub fields: Vec<Field>,
    pub memory: std::ops::Range<usize>,
}

impl State {
    pub fn new(platform: &Platform, facts: &TargetFacts) -> Self {
        let (mut fields, mut end) = (Vec::new(), 0usize);
        for group in platform.groups {
            for name in group.names.split(' ') {
                let start = end.next_multiple_of(group.bytes);
                end = start + group.bytes;
                let reg = facts.find_reg(name).expect("a platform names its target's registers");
                fields.push(Field { reg, name, bytes: start..end, flags: group.flags, group });
            }
        }
        let start = end.next_multiple_of(32);
        Self { fields, memory: start..start + MEMORY_BYTES }
    }

    /// The assembly of `enter(state, code)`, which loads the registers, calls the code and stores them.
    pub fn trampoline(&self, platform: &Platform, facts: &TargetFacts) -> String {
        let each = |template: fn(&Group) -> &'static str| {
            let mut lines = String::new();
            for field in &self.fields {
                let line = template(field.group)
                    .replace("{name}", field.name)
                    .replace("{number}", &facts.reg_encoding(field.reg).to_string())
                    .replace("{at}", &field.bytes.start.to_string());
                let _ = writeln!(lines, "{line}");
            }
            lines
        };
        let ([before, call, after], loads, stores) =
            (platform.frame, each(|group| group.load), each(|group| group.store));
        format!(".globl enter\nenter:\n{before}\n{loads}{call}\n{stores}{after}\n")
    }
}
