//! Random AArch64 functions in SSA form, rich in repeated expressions and in arms that end alike.

use proptest::prelude::*;

/// An operation, and two numbers that choose its operands.
type Step = (u8, usize, usize);

#[derive(Clone, Debug)]
pub enum Region {
    Straight(Vec<Step>),
    /// Every arm runs its own steps, then the shared ones, then a few more of its own.
    Switch {
        arms: Vec<(Vec<Step>, Vec<Step>)>,
        shared: Vec<Step>,
    },
    Loop(Vec<Step>),
    /// Steps that a critical edge may skip, with a value that only that edge needs.
    Skipped(Vec<Step>),
    /// A block that nothing reaches, with a cycle of this many instructions.
    Unreachable(usize),
}

pub fn program() -> impl Strategy<Value = String> {
    let steps = |most: usize| prop::collection::vec((0..10u8, 0..4usize, 0..4usize), 0..=most);
    let switch = (prop::collection::vec((steps(2), steps(1)), 2..5), steps(5));
    let region = prop_oneof![
        2 => steps(8).prop_map(Region::Straight),
        4 => switch.prop_map(|(arms, shared)| Region::Switch { arms, shared }),
        1 => steps(5).prop_map(Region::Loop),
        1 => steps(3).prop_map(Region::Skipped),
        1 => (1..4usize).prop_map(Region::Unreachable),
    ];
    prop::collection::vec(region, 1..6).prop_map(|regions| write(&regions))
}

struct Writer {
    lines: Vec<String>,
    /// The values that dominate the current place.
    values: Vec<usize>,
    next_value: usize,
    block: usize,
}

impl Writer {
    fn define(&mut self, computation: String) -> usize {
        self.lines.push(format!("%{}:gpr32common = {computation}", self.next_value));
        self.values.push(self.next_value);
        self.next_value += 1;
        self.next_value - 1
    }

    fn recent(&self, distance: usize) -> usize {
        self.values[self.values.len() - 1 - distance % self.values.len()]
    }

    fn next_block(&mut self) {
        self.block += 1;
        self.lines.push(format!("bb.{}:", self.block));
    }

    fn steps(&mut self, steps: &[Step]) {
        for &(operation, x, y) in steps {
            let (a, b, base) = (self.recent(x), self.recent(y), x % 2);
            let computation = match operation {
                0 => format!("ADDWrr %{a}, %{b}"),
                1 => format!("SUBWrr %{a}, %{b}"),
                2 => format!("EORWrr %{}, %{}", 2 + x % 2, 2 + y % 2),
                3 => format!("ADDWri %{a}, {y}, 0"),
                4 => format!("COPY %{a}"),
                5 => format!("LDRWui %{base}, {y} :: (load (s32))"),
                6 => format!("SUBSWrr %{a}, %{b}, implicit-def dead $nzcv"),
                7 => {
                    self.define(format!("SUBSWrr %{}, %{}, implicit-def $nzcv", 2 + base, 3 - base));
                    format!("CSELWr %{a}, %{b}, 3, implicit $nzcv")
                }
                _ => {
                    self.lines.push(format!("STRWui %{}, %{base}, {y} :: (store (s32))", self.recent(x / 2)));
                    continue;
                }
            };
            self.define(computation);
        }
    }

    fn switch(&mut self, arms: &[(Vec<Step>, Vec<Step>)], shared: &[Step]) {
        let (outside, join) = (self.values.len(), self.block + 2 * arms.len() + 1);
        let mut inputs = Vec::new();
        self.next_block();
        for (number, (before, after)) in arms.iter().enumerate() {
            let is_last = number + 1 == arms.len();
            if !is_last {
                self.lines.push(format!("TBZW %{}, {number}, %bb.{}", self.recent(0), self.block + 2));
            }
            self.next_block();
            for steps in [before, shared, after] {
                self.steps(steps);
            }
            inputs.push(format!("%{}, %bb.{}", self.recent(0), self.block));
            self.values.truncate(outside);
            if !is_last {
                self.lines.push(format!("B %bb.{join}"));
            }
            self.next_block();
        }
        self.define(format!("PHI {}", inputs.join(", ")));
    }

    fn skip(&mut self, steps: &[Step]) {
        let (a, b, entry, outside) = (self.recent(0), self.recent(1), self.block, self.values.len());
        let difference = self.define(format!("SUBWrr %{a}, %{b}"));
        let fallback = self.define(format!("EORWrr %{difference}, %{b}"));
        self.values.truncate(outside);
        self.lines.push(format!("TBZW %{a}, 0, %bb.{}", entry + 2));
        self.next_block();
        self.steps(steps);
        let computed = self.recent(0);
        self.values.truncate(outside);
        self.next_block();
        self.define(format!("PHI %{fallback}, %bb.{entry}, %{computed}, %bb.{}", entry + 1));
    }

    fn repeat(&mut self, steps: &[Step]) {
        let (start, entry) = (self.recent(0), self.block);
        let times = self.define("MOVi32imm 3".into());
        self.next_block();
        let (head, counter) = (self.lines.len(), self.define(String::new()));
        self.define(String::new());
        self.steps(steps);
        let (carried, block) = (self.recent(0), self.block);
        let left = self.define(format!("SUBWri %{counter}, 1, 0"));
        self.lines[head] += &format!("PHI %{times}, %bb.{entry}, %{left}, %bb.{block}");
        self.lines[head + 1] += &format!("PHI %{start}, %bb.{entry}, %{carried}, %bb.{block}");
        self.lines.push(format!("CBNZW %{left}, %bb.{block}"));
        self.next_block();
    }

    fn unreachable(&mut self, length: usize) {
        let (live, entry, outside, first) = (self.recent(0), self.block, self.values.len(), self.next_value);
        self.lines.push(format!("B %bb.{}", entry + 2));
        self.next_block();
        for position in 0..length {
            self.define(format!("ADDWrr %{}, %{live}", first + (position + 1) % length));
        }
        self.values.truncate(outside);
        self.next_block();
        self.define(format!("PHI %{live}, %bb.{entry}, %{first}, %bb.{}", entry + 1));
    }
}

fn write(regions: &[Region]) -> String {
    let entry = "bb.0:\nliveins: $x0, $x1, $w2, $w3\n%0:gpr64sp = COPY $x0\n%1:gpr64sp = COPY $x1";
    let mut writer = Writer { lines: vec![entry.into()], values: Vec::new(), next_value: 2, block: 0 };
    writer.define("COPY $w2".into());
    writer.define("COPY $w3".into());
    for region in regions {
        match region {
            Region::Straight(steps) => writer.steps(steps),
            Region::Switch { arms, shared } => writer.switch(arms, shared),
            Region::Loop(steps) => writer.repeat(steps),
            Region::Skipped(steps) => writer.skip(steps),
            Region::Unreachable(length) => writer.unreachable(*length),
        }
    }
    let result = writer.define(format!("EORWrr %{}, %{}", writer.recent(0), writer.recent(1)));
    writer.lines.push(format!("$w0 = COPY %{result}\nRET_ReallyLR implicit $w0"));
    writer.lines.join("\n")
}
