//! llc's rough estimate of register pressure in a loop. A value counts from its definition to a use that is
//! `killed` or is its only one, in the order in which the blocks are visited.

use rllc_mir::facts::generic;
use rllc_mir::{Block, Branch, IdMap, Instr, MachineFunction, RegClassId, VReg};
use smallvec::SmallVec;

use crate::analysis::pressure::Weight;
use crate::utils::budget::{Budget, OutOfSteps};

/// How many more registers of each class are live after an instruction than before.
type Change = SmallVec<[(RegClassId, i32); 4]>;

/// Which uses change the count.
#[derive(Clone, Copy, PartialEq)]
enum Uses {
    /// Each last use lowers it.
    Last,
    /// A last use lowers it if the register has been seen.
    LastSeen,
    /// As `LastSeen`, and any other use of a new register raises it, since that was live all along.
    LastSeenOrLiveIn,
}

/// The lists hold a number for each pressure set.
pub(super) struct Pressure {
    limits: Vec<i32>,
    current: Vec<i32>,
    /// What the instructions hoisted so far add, throughout the loop.
    hoisted: Vec<i32>,
    /// A list for each open block: the highest pressure at the top of it or of an earlier open block, less
    /// `hoisted`. So neither a question nor a hoist has to walk the open blocks.
    peaks: Vec<i32>,
    /// The number of the loop in which each register was last seen.
    seen_in: IdMap<VReg, u32>,
    loop_number: u32,
    /// Zeros, except while [`Self::for_each_set`] adds up classes that share a set.
    sums: Vec<i32>,
}

impl Pressure {
    pub fn new(function: &MachineFunction) -> Self {
        let count = function.facts().pressure_set_count();
        Self {
            limits: (0..count)
                .map(|set| function.target().pressure_set_limit(function, set) as i32)
                .collect(),
            current: vec![0; count],
            hoisted: vec![0; count],
            peaks: Vec::new(),
            seen_in: IdMap::filled(function.vreg_count(), 0),
            loop_number: 0,
            sums: vec![0; count],
        }
    }

    /// Starts from the values of the preheader, and of the straight-line code that leads to it.
    pub fn start_loop(&mut self, preheader: Block<'_>, budget: &Budget) -> Result<(), OutOfSteps> {
        let function = preheader.function();
        self.loop_number += 1;
        self.current.fill(0);
        self.hoisted.fill(0);
        self.peaks.clear();
        let (mut chain, mut top) = (vec![preheader], preheader);
        while let &[above] = top.predecessors()
            && matches!(function.target().analyze_branch(top), Ok(Branch::FallThrough | Branch::Jump(_)))
        {
            budget.spend(1)?;
            top = function.block(above);
            chain.push(top);
        }
        for instr in chain.iter().rev().flat_map(|block| block.bundles()).filter(|instr| !instr.is_debug()) {
            budget.spend(1)?;
            self.advance(instr, Uses::LastSeenOrLiveIn);
        }
        Ok(())
    }

    pub fn open_block(&mut self) {
        let count = self.limits.len();
        let earlier = self.peaks.len().checked_sub(count);
        for set in 0..count {
            let here = self.current[set] - self.hoisted[set];
            self.peaks.push(earlier.map_or(here, |start| here.max(self.peaks[start + set])));
        }
    }

    /// Forgets the block that was opened last.
    pub fn close_block(&mut self) {
        self.peaks.truncate(self.peaks.len().saturating_sub(self.limits.len()));
    }

    pub fn step_over(&mut self, instr: Instr<'_>) {
        self.advance(instr, Uses::LastSeen);
    }

    pub fn add_hoisted(&mut self, instr: Instr<'_>) {
        let change = self.change(instr, Uses::Last);
        self.for_each_set(instr, &change, |this, set, amount| this.hoisted[set] += amount);
    }

    /// Whether hoisting an instruction would add to some set, and a set that would then reach its limit.
    pub fn effect_of_hoisting(&mut self, instr: Instr<'_>) -> (bool, Option<usize>) {
        let (mut rises, mut full) = (false, None);
        let change = self.change(instr, Uses::Last);
        let top = self.peaks.len().checked_sub(self.limits.len());
        self.for_each_set(instr, &change, |this, set, amount| {
            let reaches_limit = |top| this.peaks[top + set] + this.hoisted[set] + amount >= this.limits[set];
            rises |= amount > 0;
            if amount > 0 && top.is_some_and(reaches_limit) {
                full.get_or_insert(set);
            }
        });
        (rises, full)
    }

    fn advance(&mut self, instr: Instr<'_>, uses: Uses) {
        let change = self.change(instr, uses);
        self.for_each_set(instr, &change, |this, set, amount| {
            this.current[set] = (this.current[set] + amount).max(0);
        });
    }

    /// LLC-QUIRK: only the operands that the opcode declares count, so the inputs of a PHI do not.
    fn change(&mut self, instr: Instr<'_>, uses: Uses) -> Change {
        let (function, mut change) = (instr.function(), Change::new());
        if instr.opcode() == generic::IMPLICIT_DEF {
            return change;
        }
        for operand in instr.operands().iter().take(instr.desc().num_operands()) {
            let Some(operand) = operand.as_reg().filter(|operand| !operand.is_implicit()) else { continue };
            let Some(reg) = operand.reg.virt() else { continue };
            let is_new = uses != Uses::Last
                && std::mem::replace(&mut self.seen_in[reg], self.loop_number) != self.loop_number;
            let count = if operand.is_def() {
                1
            } else if operand.is_kill() || function.only_use_of(reg).is_some() {
                -i32::from(!is_new)
            } else {
                i32::from(is_new && uses == Uses::LastSeenOrLiveIn)
            };
            let Some(class) = function.class_of(reg).filter(|_| count != 0) else { continue };
            match change.iter_mut().find(|(known, _)| *known == class) {
                Some((_, sum)) => *sum += count,
                None => change.push((class, count)),
            }
        }
        change.retain(|(_, count)| *count != 0);
        change
    }

    /// Calls `visit` once for each set that changes, with the amount.
    fn for_each_set(
        &mut self,
        instr: Instr<'_>,
        change: &Change,
        mut visit: impl FnMut(&mut Self, usize, i32),
    ) {
        let weights = change.iter().map(|&(class, count)| (Weight::of_class(instr.facts(), class), count));
        for (weight, count) in weights.clone() {
            for &set in weight.sets {
                self.sums[usize::from(set)] += weight.units * count;
            }
        }
        for (weight, _) in weights {
            for set in weight.sets.iter().map(|&set| usize::from(set)) {
                let amount = std::mem::take(&mut self.sums[set]);
                if amount != 0 {
                    visit(self, set, amount);
                }
            }
        }
    }
}
