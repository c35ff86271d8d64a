//! Maps the registers of a program to a few cells, each of which has a single last write.
//!
//! A register starts out as a set of places: a physical one has a place for itself and for each
//! sub-register, and a virtual one has a place for each lane. Places that are always written together are
//! then merged into one cell.

use rllc_mir::sched_model::SchedModel;
use rllc_mir::{Instr, MachineFunction, PhysReg, Reg, RegOperand};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::resource_manager::bits;

/// Places, and cells once [`Places::merge`] has run.
pub(super) type Cells = SmallVec<[u32; 4]>;

/// How a register is renamed.
#[derive(Clone, Copy)]
pub(super) struct RenamingInfo {
    /// The position of its register file among the model's.
    pub file: usize,
    pub cost: u32,
    /// The register that is renamed as a whole when this one is written.
    pub whole: PhysReg,
    pub removes_moves: bool,
}

impl RenamingInfo {
    /// `None` if no file lists the register, so that it is renamed for free. A virtual register is
    /// taken for the first of its class.
    pub fn of(model: &SchedModel, function: &MachineFunction, reg: Reg) -> Option<Self> {
        let facts = function.facts();
        let reg =
            reg.phys().or_else(|| facts.class_members(function.class_of(reg.virt()?)?).first().copied())?;
        let homes_of = |whole: PhysReg| {
            model.register_files().enumerate().flat_map(move |(file, (_, costs))| {
                let listed = costs.iter().filter(move |cost| facts.class_contains(cost.class(), whole));
                listed.map(move |it| Self {
                    file,
                    cost: it.cost.into(),
                    whole,
                    removes_moves: it.removes_moves(),
                })
            })
        };
        model.register_files().next()?;
        let outermost = |home: &Self| facts.sub_regs(home.whole).count();
        homes_of(reg).last().or_else(|| facts.super_regs(reg).flat_map(homes_of).max_by_key(outermost))
    }
}

#[derive(Default)]
pub(super) struct Places {
    numbers: FxHashMap<(Reg, usize), u32>,
    /// For each place, its cell so far; 0 while nothing writes it.
    cells: Vec<u32>,
    cell_count: u32,
}

impl Places {
    fn place(&mut self, reg: Reg, lane: usize) -> u32 {
        *self.numbers.entry((reg, lane)).or_insert_with(|| {
            self.cells.push(0);
            self.cells.len() as u32 - 1
        })
    }

    /// The places of an operand. The first stands for the register itself.
    pub fn of(&mut self, instr: Instr<'_>, operand: RegOperand) -> Cells {
        let (facts, reg) = (instr.facts(), operand.reg);
        if let Some(virt) = reg.virt() {
            let lanes = instr.function().lanes_of(virt) & facts.sub_reg_lane_mask(operand.sub_reg);
            return bits(lanes.0.max(1)).map(|lane| self.place(reg, lane)).collect();
        }
        let parts = reg.phys().into_iter().flat_map(|reg| std::iter::once(reg).chain(facts.sub_regs(reg)));
        // The unnamed upper half of a register has no writes of its own, so it would keep an old one alive.
        let parts = parts.filter(|&part| reg == part || !facts.reg_is_artificial(part));
        parts.map(|part| self.place(part.into(), 0)).collect()
    }

    /// The places that one write changes. They are split off from any cell that they shared with other
    /// places.
    pub fn written(&mut self, instr: Instr<'_>, operand: RegOperand, clears_outer: bool) -> Cells {
        let mut places = self.of(instr, operand);
        if let Some(reg) = operand.reg.phys().filter(|_| clears_outer) {
            places.extend(instr.facts().super_regs(reg).map(|outer| self.place(outer.into(), 0)));
        }
        let mut splits = FxHashMap::default();
        for &place in &places {
            let cell = &mut self.cells[place as usize];
            *cell = *splits.entry(*cell).or_insert_with(|| {
                self.cell_count += 1;
                self.cell_count
            });
        }
        places
    }

    /// Replaces places by their cells, once every write is known. The first stays first.
    pub fn merge(&self, places: &mut Cells) {
        let mut cells = Cells::new();
        for cell in places.iter().map(|&place| self.cells[place as usize]) {
            if cells.is_empty() || cell != 0 && !cells.contains(&cell) {
                cells.push(cell);
            }
        }
        *places = cells;
    }

    /// One more than the highest cell.
    pub fn cell_count(&self) -> usize {
        self.cell_count as usize + 1
    }
}
