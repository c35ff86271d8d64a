//! AArch64 functions with work for each part of `aarch64-ldst-opt`.

use fastrand::Rng;

use super::function::{BRANCH, Base, Function};
use crate::generating::pick;

/// The middle of an opcode, the letter of its register, and its width.
type Kind = (&'static str, char, i64);

const KINDS: [Kind; 11] = [
    ("BB", 'w', 1),
    ("HH", 'w', 2),
    ("W", 'w', 4),
    ("W", 'w', 4),
    ("W", 'w', 4),
    ("X", 'x', 8),
    ("X", 'x', 8),
    ("X", 'x', 8),
    ("S", 's', 4),
    ("D", 'd', 8),
    ("Q", 'q', 16),
];
const SIGNED_WORD: Kind = ("SW", 'x', 4);

struct Generator<'a> {
    random: &'a mut Rng,
    bases: [Base; 3],
    lines: Vec<String>,
}

pub fn function(random: &mut Rng) -> Function {
    let base = |reg, pointer: Option<_>| Base { reg, points_at: pointer.map(|pointer| (pointer, 0)) };
    let bases = [base("<x0", Some("a")), base("<x1", Some("b")), base("$sp", None)];
    let mut generator = Generator { random, bases, lines: Vec::new() };
    for _ in 0..generator.random.usize(2..8) {
        let base = pick(generator.random, &[0, 0, 0, 1, 1, 2]);
        match generator.random.u8(..20) {
            0..=3 => generator.update(base),
            4 => generator.constant_index(base),
            5 => generator.tag_store(base),
            6 => generator.lines.push(format!("CBZX <x8, {BRANCH}")),
            _ => generator.run(base),
        }
    }
    let result =
        pick(generator.random, &["implicit <x0", "implicit <x1, implicit <x9", "implicit <x8, implicit <q1"]);
    Function::new(generator.random, &generator.lines, &format!("RET undef $lr, {result}"), whole)
}

fn whole(name: &str) -> String {
    format!("{}{}", if name.starts_with(['w', 'x']) { 'x' } else { 'q' }, &name[1..])
}

/// Whether a function has an `ldp` with one register twice, whose result the architecture leaves open.
pub fn loads_one_register_twice(function: &str) -> bool {
    function.lines().filter_map(|line| line.split_once(" = LDP")).any(|(results, _)| {
        let mut regs = results.rsplit(", ").filter_map(|result| result.rsplit(' ').next());
        regs.next() == regs.next()
    })
}

impl Generator<'_> {
    fn data(&mut self, letter: char) -> String {
        let numbers = if matches!(letter, 'w' | 'x') { [2, 8, 8, 9, 10] } else { [0, 1, 1, 2, 3] };
        format!("{letter}{}", pick(self.random, &numbers))
    }

    fn arithmetic(&mut self, result: &str) {
        let (source, letter) = (self.data('x'), self.data('w'));
        self.lines.push(match (&result[..1], self.random.u8(..4)) {
            ("x", 0) => format!(">w{} = ORRWrs $wzr, <{letter}, 0, implicit-def >{result}", &result[1..]),
            ("x", 1) => format!(">{result} = MOVKXi <{result}, 7, 16"),
            ("x", _) => format!(">{result} = ADDXri <{source}, 1, 0"),
            ("w", _) => format!(">{result} = ADDWri <{letter}, 1, 0"),
            _ => format!(">q{} = DUPv2i64gpr <{source}", &result[1..]),
        });
    }

    fn update(&mut self, base: usize) {
        let reg = self.bases[base].reg;
        let small = [4, 8, 8, 16, 16, 32, 255, 256, 504, 512];
        let bytes = pick(self.random, if reg == "$sp" { &[16, 32, 144, 256] } else { &small });
        let (opcode, sign) = pick(self.random, &[("ADDXri", 1), ("ADDXri", 1), ("SUBXri", -1)]);
        let is_prologue = reg == "$sp" && sign < 0 && self.random.bool();
        let flag = if is_prologue { "frame-setup " } else { "" };
        self.lines.push(format!("{} = {flag}{opcode} {reg}, {bytes}, 0", reg.replace('<', ">")));
        if is_prologue {
            self.lines.push(format!("frame-setup CFI_INSTRUCTION def_cfa_offset {bytes}"));
        }
        self.bases[base].advance(sign * bytes);
    }

    fn constant_index(&mut self, base: usize) {
        let (name, letter, bytes) = pick(self.random, &KINDS);
        let (low, high) = (pick(self.random, &[0, 8, 4097, 56952]), pick(self.random, &[1, 15, 255, 256]));
        self.lines.push(format!(">w11 = MOVZWi {low}, 0"));
        self.lines.push(format!(">w11 = MOVKWi <w11, {high}, 16, implicit-def >x11"));
        if self.random.bool() {
            self.arithmetic("x9");
        }
        let (data, base) = (self.data(letter), &self.bases[base]);
        let memory = base.mem_operand(self.random, true, bytes, high << 16 | low);
        self.lines.push(format!(">{data} = LDR{name}roX {}, <x11, 0, 0 {memory}", base.reg));
    }

    fn tag_store(&mut self, base: usize) {
        let (reg, offset) = (self.bases[base].reg, self.random.i64(0..3));
        let opcode = pick(self.random, &["STGi", "STZGi", "ST2Gi", "STZ2Gi", "STGPi <x8,"]);
        self.lines.push(format!("{opcode} <x0, {reg}, {offset}"));
    }

    /// A few accesses of one kind to neighbouring addresses, with other instructions among them.
    fn run(&mut self, base: usize) {
        let (kind, loads) = (pick(self.random, &KINDS), self.random.bool());
        let stores_zero = !loads && kind.1 == 'w' && self.random.bool();
        let (mut at, direction) =
            (pick(self.random, &[-2, 0, 0, 0, 0, 1, 1, 2, 63]), pick(self.random, &[1, 1, -1]));
        for step in 0..self.random.u8(1..5) {
            let kind = if loads && kind.0 == "W" && self.random.u8(..3) == 0 { SIGNED_WORD } else { kind };
            let data = if stores_zero { "wzr".to_owned() } else { self.data(kind.1) };
            if !loads && !stores_zero && self.random.bool() {
                self.arithmetic(&data);
            }
            let is_pre_indexed = step == 0 && base != 2 && at * kind.2 < 256 && self.random.u8(..8) == 0;
            self.access(base, kind, loads, &data, at * kind.2, is_pre_indexed);
            at = if is_pre_indexed { 1 } else { at + direction };
            match self.random.u8(..8) {
                0 => {
                    let result = self.data(kind.1);
                    self.arithmetic(&result);
                }
                1 | 2 => {
                    let (kind, loads, base) =
                        (pick(self.random, &KINDS), self.random.bool(), self.random.usize(..2));
                    let (data, offset) = (self.data(kind.1), self.random.i64(0..4) * kind.2);
                    self.access(base, kind, loads, &data, offset, false);
                }
                _ => {}
            }
        }
    }

    fn access(
        &mut self,
        base: usize,
        kind: Kind,
        loads: bool,
        data: &str,
        offset: i64,
        is_pre_indexed: bool,
    ) {
        let ((name, _, bytes), base) = (kind, &mut self.bases[base]);
        let (verb, memory) =
            (if loads { "LD" } else { "ST" }, base.mem_operand(self.random, loads, bytes, offset));
        let (opcode, immediate) = if is_pre_indexed {
            (format!("{verb}R{name}pre"), offset)
        } else if offset < 0 || offset < 256 && self.random.u8(..5) == 0 {
            (format!("{verb}UR{name}i"), offset)
        } else {
            (format!("{verb}R{name}ui"), offset / bytes)
        };
        let (mut results, mut inputs) = (Vec::new(), vec![base.reg.to_owned(), immediate.to_string()]);
        if is_pre_indexed {
            results.push(format!("early-clobber {}", base.reg.replace('<', ">")));
            base.advance(offset);
        }
        match (loads, data) {
            (true, _) => results.push(format!(">{data}")),
            (false, "wzr") => inputs.insert(0, "$wzr".to_owned()),
            (false, _) => inputs.insert(0, format!("<{data}")),
        }
        let equals = if results.is_empty() { "" } else { " = " };
        self.lines.push(format!("{}{equals}{opcode} {} {memory}", results.join(", "), inputs.join(", ")));
    }
}
