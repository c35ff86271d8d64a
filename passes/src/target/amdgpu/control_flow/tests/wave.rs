//! Runs generic MIR as a wave: one program counter, a mask of the lanes that are on, and registers
//! for each lane.

use rllc_mir::facts::generic::*;
use rllc_mir::{Block, BlockId, IdMap, Instr, MachineFunction, Operand, VReg};
use rllc_targets::amdgpu::uniformity::intrinsic_of;

use super::super::masks::LaneMaskConstants;

pub const LANES: usize = 8;

pub struct Wave<'f> {
    function: &'f MachineFunction,
    exec: u64,
    /// A mask has one value for the wave, which all lanes hold.
    registers: IdMap<VReg, [u64; LANES]>,
    /// The lanes that were on before an else's block brought the others back.
    first_arm: u64,
    /// The blocks that each lane has run.
    pub traces: [Vec<BlockId>; LANES],
    /// For each of those, how many blocks the wave had run before.
    pub times: [Vec<usize>; LANES],
    /// The sums that each lane has computed, and last its result.
    pub values: [Vec<u64>; LANES],
    pub has_returned: bool,
    pub has_trapped: bool,
}

/// Stands for an undefined value, so that reading one shows.
const GARBAGE: u64 = 0xbad1;

fn lanes(mask: u64) -> impl Iterator<Item = usize> {
    (0..LANES).filter(move |lane| mask >> lane & 1 != 0)
}

impl<'f> Wave<'f> {
    /// Runs at most `fuel` blocks with the lanes of `exec`.
    pub fn run(function: &'f MachineFunction, exec: u64, fuel: usize) -> Self {
        let mut wave = Self {
            function,
            exec,
            registers: IdMap::default(),
            first_arm: 0,
            traces: Default::default(),
            times: Default::default(),
            values: Default::default(),
            has_returned: false,
            has_trapped: false,
        };
        let (mut block, mut previous) = (function.entry().unwrap(), None);
        for time in 0..fuel {
            let Some(next) = wave.run_block(block, previous, time) else {
                wave.has_returned = !wave.has_trapped;
                assert!(wave.has_trapped || wave.exec == exec, "lanes are still off at the return");
                break;
            };
            (block, previous) = (function.block(next), Some(block.id()));
        }
        wave
    }

    fn read(&self, instr: Instr<'_>, index: usize) -> [u64; LANES] {
        self.registers[instr.operands()[index].vreg().unwrap()]
    }

    fn is_mask(&self, instr: Instr<'_>, index: usize) -> bool {
        let ty = self.function.vreg(instr.operands()[index].vreg().unwrap()).ty.unwrap();
        ty.bits() == u64::from(LaneMaskConstants::of(self.function.subtarget()).lanes)
            && intrinsic_of(instr) != Some("llvm.amdgcn.workitem.id.x")
    }

    fn write(&mut self, instr: Instr<'_>, index: usize, value: impl Fn(usize) -> u64) {
        let written = if self.is_mask(instr, index) { u64::MAX } else { self.exec };
        let reg = instr.operands()[index].vreg().unwrap();
        let bits = self.function.vreg(reg).ty.unwrap().bits();
        for lane in lanes(written) {
            self.registers[reg][lane] = value(lane) & u64::MAX >> (64 - bits);
        }
    }

    fn lanes_where(&self, truths: [u64; LANES]) -> u64 {
        lanes(self.exec).map(|lane| truths[lane] << lane).sum()
    }

    /// PHIs of masks follow the wave; the others follow each lane.
    fn run_phis(&mut self, block: Block<'f>, of_masks: bool, previous: Option<BlockId>) {
        let results = block.phis().filter(|&phi| self.is_mask(phi, 0) == of_masks).map(|phi| {
            let input = |lane: usize| {
                let from = if of_masks { previous } else { self.traces[lane].last().copied() };
                let found = phi.phi_inputs().find(|input| Some(input.2) == from);
                assert!(
                    found.is_some() || !of_masks && self.exec >> lane & 1 == 0,
                    "no input of {phi} for {from:?}"
                );
                found.map_or(0, |(index, ..)| self.read(phi, index)[lane])
            };
            (phi, std::array::from_fn::<u64, LANES, _>(input))
        });
        for (phi, values) in results.collect::<Vec<_>>() {
            self.write(phi, 0, |lane| values[lane]);
        }
    }

    fn run_block(&mut self, block: Block<'f>, previous: Option<BlockId>, time: usize) -> Option<BlockId> {
        self.run_phis(block, true, previous);
        // Both take effect at the top of their block, as lowering arranges.
        for instr in block
            .instrs()
            .filter(|&instr| matches!(intrinsic_of(instr), Some("llvm.amdgcn.end.cf" | "llvm.amdgcn.else")))
        {
            let waiting = self.read(instr, instr.operands().len() - 1)[0];
            assert_eq!(waiting & self.exec, 0, "{instr} closes a region twice");
            self.first_arm = self.exec;
            self.exec |= waiting;
        }
        assert_ne!(self.exec, 0, "a block runs with no lane on");
        self.run_phis(block, false, previous);
        for lane in lanes(self.exec) {
            self.traces[lane].push(block.id());
            self.times[lane].push(time);
        }
        let mut verdict = None;
        for instr in block.instrs().filter(|instr| !instr.is_phi()) {
            match instr.opcode() {
                G_BRCOND if block.successors().len() == 1 => {}
                G_BRCOND => {
                    let taking = self.lanes_where(self.read(instr, 0));
                    assert!(
                        verdict.is_some() || [0, self.exec].contains(&taking),
                        "lanes disagree at {instr}"
                    );
                    if verdict.unwrap_or(taking != 0) {
                        return instr.operands()[1].block();
                    }
                }
                G_BR => return instr.operands()[0].block(),
                G_TRAP => {
                    self.has_trapped = true;
                    return None;
                }
                _ if instr.is_return() => return None,
                COPY if instr.reg(0).unwrap().is_physical() => self.record(self.read(instr, 1)),
                G_IMPLICIT_DEF => self.write(instr, 0, |lane| GARBAGE + lane as u64),
                G_INTRINSIC | G_INTRINSIC_W_SIDE_EFFECTS => verdict = self.call(instr).or(verdict),
                _ => self.compute(instr),
            }
        }
        block.next().map(Block::id)
    }

    fn record(&mut self, values: [u64; LANES]) {
        for lane in lanes(self.exec) {
            self.values[lane].push(values[lane]);
        }
    }

    /// Says which way the block's branch goes, if the intrinsic decides that.
    fn call(&mut self, instr: Instr<'f>) -> Option<bool> {
        let staying = match intrinsic_of(instr).unwrap().strip_prefix("llvm.amdgcn.").unwrap() {
            "if" => self.exec ^ self.lanes_where(self.read(instr, 3)),
            "else" => self.first_arm,
            "loop" => {
                self.exec &= !self.read(instr, 2)[0];
                return Some(self.exec == 0);
            }
            "if.break" => {
                let left = self.lanes_where(self.read(instr, 2)) | self.read(instr, 3)[0];
                self.write(instr, 0, |_| left);
                return None;
            }
            "workitem.id.x" => {
                self.write(instr, 0, |lane| lane as u64);
                return None;
            }
            "end.cf" => return None,
            other => panic!("unexpected intrinsic {other}"),
        };
        self.write(instr, 1, |_| staying);
        self.exec ^= staying;
        Some(self.exec != 0)
    }

    fn compute(&mut self, instr: Instr<'f>) {
        if let (G_CONSTANT, Operand::Literal(_, text)) = (instr.opcode(), instr.operands()[1]) {
            let digits = self.function.text(text).split_once(' ').unwrap().1;
            let value = digits.parse().unwrap_or(u64::from(digits == "true"));
            return self.write(instr, 0, |_| value);
        }
        let last = instr.operands().len() - 1;
        let (left, right) = (self.read(instr, (last - 1).max(1)), self.read(instr, last));
        self.write(instr, 0, |lane| match instr.opcode() {
            COPY | G_TRUNC | G_ZEXT => right[lane],
            G_ADD => left[lane] + right[lane],
            G_MUL => left[lane] * right[lane],
            G_XOR => left[lane] ^ right[lane],
            G_ICMP => u64::from(left[lane] < right[lane]),
            _ => panic!("unexpected instruction {instr}"),
        });
        if instr.opcode() == G_ADD {
            self.record(self.read(instr, 0));
        }
    }
}
