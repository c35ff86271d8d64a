//! The inputs on which the reference cannot be trusted. The opcodes are still compared on all others.

use regex::Regex;

/// The low 128 bits of an instruction's last explicit source register, and whether its result equals its first.
pub struct Values {
    pub source: u128,
    pub is_unchanged: bool,
}

type Test = fn(&Values) -> bool;

/// The target, a pattern for the opcodes, and the inputs.
const EXCEPTIONS: [(&str, &str, Test); 8] = [
    // With a source of 0, processors differ in whether they clear the upper half of the register.
    ("x86", "^BS[FR]32", |values| values.is_unchanged),
    // qemu 7.2 extends the sign of a scalar result to 32 bits.
    ("aarch64", "^FCVTZSh$", |values| values.source & 0x8000 != 0),
    // qemu 7.2 counts on into the upper word.
    ("riscv", "^CTZW$", |values| values.source as u32 == 0),
    // qemu 7.2 finds every subnormal `float` in every class.
    ("ppc", "^XSTSTDCSP$", |values| (1..0x381).contains(&(values.source >> 52 & 0x7ff))),
    // Of two zeros, qemu 7.2 gives the first. The instruction is C's `a > b ? a : b`, and llc uses it so.
    ("ppc", "^XSMAXCDP$", |values| values.source << 65 == 0),
    ("ppc", "^XSMAXCQP$", |values| values.source << 1 == 0),
    // In qemu 7.2, a NaN in one lane spoils the lanes after it.
    ("ppc", "^XVCVSP[SU]X", |values| {
        (0..4).any(|lane| f32::from_bits((values.source >> (32 * lane)) as u32).is_nan())
    }),
    ("ppc", "^XVCVDP[SU]X", |values| {
        (0..2).any(|lane| f64::from_bits((values.source >> (64 * lane)) as u64).is_nan())
    }),
];

/// The exceptions, with their patterns compiled.
pub struct Exceptions(Vec<(Regex, Test)>);

impl Exceptions {
    pub fn of(target: &str) -> Self {
        let own = EXCEPTIONS.iter().filter(|exception| exception.0 == target);
        Self(
            own.map(|&(_, pattern, test)| (Regex::new(pattern).expect("the pattern is valid"), test))
                .collect(),
        )
    }

    pub fn test_for(&self, opcode: &str) -> Option<Test> {
        self.0.iter().find(|exception| exception.0.is_match(opcode)).map(|exception| exception.1)
    }
}
