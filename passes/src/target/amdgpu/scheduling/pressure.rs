//! GCNRegPressure: how many 32-bit registers an order of a region needs, counting those that are live
//! through it.

use rllc_mir::{Instr, LaneMask, MachineFunction, RegClassId, VReg};
use rllc_targets::amdgpu::kinds::{ACCUMULATOR_FILE, REGISTER_FILES, SCALAR_FILE};
use rllc_targets::amdgpu::limits::{Hardware, RegisterBudget};
use rllc_targets::features;
use rustc_hash::FxHashMap;

use crate::analysis::liveness::{Grain, LiveCursor, VirtRegOrUnit};
use crate::analysis::pressure::Weight;

features!(amdgpu: GFX90A_INSTS, MAI_INSTS);

/// An instruction can name no more VGPRs than this, and as many AGPRs.
const ADDRESSABLE: u32 = 256;

const SGPR: usize = 0;
const VGPR: usize = 1;
const AGPR: usize = 2;
/// Registers that may be VGPRs or AGPRs.
const AVGPR: usize = 3;

fn kind_of(function: &MachineFunction, class: RegClassId) -> usize {
    match function.facts().class_ts_flags(class) & REGISTER_FILES {
        SCALAR_FILE => SGPR,
        ACCUMULATOR_FILE => AGPR,
        files if files == REGISTER_FILES & !SCALAR_FILE => AVGPR,
        _ => VGPR,
    }
}

/// For each kind of register: the live dwords, and the full size of the live tuples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct GCNRegPressure {
    dwords: [u32; 4],
    tuples: [u32; 4],
}

impl GCNRegPressure {
    /// The peak pressure of an order of instructions, which is given from the bottom up. `live` stands
    /// after `boundary`. The `stale` lanes count as live from the top on, until their user if it is here.
    pub fn of<'f>(
        function: &MachineFunction,
        live: &LiveCursor,
        boundary: Option<Instr<'_>>,
        upwards: impl Iterator<Item = Instr<'f>> + Clone,
        stale: Option<(VReg, LaneMask)>,
    ) -> Self {
        let mut tracker = GCNUpwardRPTracker {
            function,
            live,
            changed: FxHashMap::default(),
            now: Self::default(),
            never_ended: None,
        };
        for (reg, lanes) in live.virtual_regs() {
            tracker.now.change(function, reg, LaneMask::NONE, lanes);
        }
        if let Some(instr) = boundary {
            tracker.recede(instr);
        }
        if let Some((reg, lanes)) = stale {
            tracker.never_ended = Some(reg);
            if !upwards.clone().any(|instr| instr.reads_reg(reg)) {
                tracker.update(reg, |live| live | lanes);
            }
        }
        upwards.fold(tracker.now, |peak, instr| {
            let here = tracker.recede(instr);
            let larger = |a: [u32; 4], b: [u32; 4]| std::array::from_fn(|kind| a[kind].max(b[kind]));
            Self { dwords: larger(peak.dwords, here.dwords), tuples: larger(peak.tuples, here.tuples) }
        })
    }

    /// Takes away a register of which these lanes were live.
    pub fn release(&mut self, function: &MachineFunction, reg: VReg, lanes: LaneMask) {
        self.change(function, reg, lanes, LaneMask::NONE);
    }

    fn change(&mut self, function: &MachineFunction, reg: VReg, from: LaneMask, to: LaneMask) {
        let Some(class) = function.class_of(reg) else { return };
        let kind = kind_of(function, class);
        // A dword has two lanes.
        let dwords = |lanes: LaneMask| ((lanes.0 | lanes.0 >> 1) & 0x5555_5555_5555_5555).count_ones();
        let is_tuple = function.subtarget().class_size_bits(class) != 32;
        let size = |lanes: LaneMask| {
            if is_tuple && lanes.any() { Weight::of_class(function.facts(), class).units as u32 } else { 0 }
        };
        self.dwords[kind] = (self.dwords[kind] + dwords(to)).saturating_sub(dwords(from));
        self.tuples[kind] = (self.tuples[kind] + size(to)).saturating_sub(size(from));
    }

    pub fn sgprs(&self) -> u32 {
        self.dwords[SGPR]
    }

    fn vgprs(&self) -> u32 {
        self.dwords[VGPR] + self.dwords[AVGPR]
    }

    fn agprs(&self) -> u32 {
        self.dwords[AGPR]
    }

    /// How much is taken of a file that VGPRs and AGPRs share. The AGPRs start at a multiple of four.
    fn unified(&self) -> u32 {
        if self.agprs() == 0 { self.vgprs() } else { self.vgprs().next_multiple_of(4) + self.agprs() }
    }
}

struct GCNUpwardRPTracker<'a> {
    function: &'a MachineFunction,
    live: &'a LiveCursor,
    changed: FxHashMap<VReg, LaneMask>,
    now: GCNRegPressure,
    never_ended: Option<VReg>,
}

impl GCNUpwardRPTracker<'_> {
    fn lanes(&mut self, reg: VReg) -> &mut LaneMask {
        self.changed.entry(reg).or_insert_with(|| self.live.lanes(VirtRegOrUnit::Virtual(reg)))
    }

    fn update(&mut self, reg: VReg, change: impl FnOnce(LaneMask) -> LaneMask) {
        let lanes = self.lanes(reg);
        let (from, to) = (*lanes, change(*lanes));
        *lanes = to;
        self.now.change(self.function, reg, from, to);
    }

    /// Moves above an instruction, and returns the pressure at it, where its inputs and its results are all
    /// live. `undef` flags are not trusted, since the order may be one that is only being tried.
    fn recede(&mut self, instr: Instr<'_>) -> GCNRegPressure {
        let (function, never_ended) = (self.function, self.never_ended);
        let mentions = instr.reg_operands().filter_map(|(_, operand)| {
            let reg = operand.reg.virt()?;
            Some((reg, Grain::Lanes.lanes(function, reg, operand), operand))
        });
        let defs =
            mentions.clone().filter(move |&(reg, _, operand)| operand.is_def() && Some(reg) != never_ended);
        for (reg, lanes, _) in defs.clone() {
            self.update(reg, |live| live & !lanes);
        }
        for (reg, lanes, _) in mentions.filter(|&(.., operand)| Grain::Lanes.reads(operand)) {
            let lanes = lanes & self.live.blocks().written(reg);
            self.update(reg, |live| live | lanes);
        }
        let above: Vec<(VReg, LaneMask)> = defs.clone().map(|(reg, ..)| (reg, *self.lanes(reg))).collect();
        for (reg, lanes, _) in defs {
            self.update(reg, |live| live | lanes);
        }
        let pressure = self.now;
        for (reg, lanes) in above {
            self.update(reg, |_| lanes);
        }
        pressure
    }
}

/// The pressure that rematerialisation tries to bring each region down to.
#[derive(Clone, Copy)]
#[doc(alias = "GCNRPTarget")]
pub(super) struct RegisterLimits {
    sgprs: u32,
    /// For VGPRs, and for AGPRs.
    per_kind: u32,
    /// For the two together.
    unified: u32,
}

impl RegisterLimits {
    fn is_exceeded(&self, pressure: &GCNRegPressure, kind: usize) -> bool {
        match kind {
            SGPR => pressure.sgprs() > self.sgprs,
            AGPR => pressure.agprs() > self.per_kind || pressure.unified() > self.unified,
            _ => pressure.vgprs() > self.per_kind || pressure.unified() > self.unified,
        }
    }

    pub fn allow(&self, pressure: &GCNRegPressure) -> bool {
        ![SGPR, VGPR, AGPR].into_iter().any(|kind| self.is_exceeded(pressure, kind))
    }

    #[doc(alias = "isSaveBeneficial")]
    pub fn is_worth_saving(&self, function: &MachineFunction, pressure: &GCNRegPressure, reg: VReg) -> bool {
        function.class_of(reg).is_some_and(|class| self.is_exceeded(pressure, kind_of(function, class)))
    }
}

/// The registers that a function's subtarget and attributes allow, against which a [`GCNRegPressure`] is
/// judged.
pub(super) struct RegisterCapacity {
    pub hardware: Hardware,
    budget: RegisterBudget,
    /// Whether VGPRs and AGPRs share one file.
    is_unified: bool,
    has_agprs: bool,
}

impl RegisterCapacity {
    pub fn of(function: &MachineFunction) -> Self {
        let subtarget = function.subtarget();
        Self {
            hardware: Hardware::of(subtarget),
            budget: RegisterBudget::of(function),
            is_unified: subtarget.has(GFX90A_INSTS),
            has_agprs: subtarget.has(MAI_INSTS),
        }
    }

    /// How much of the vector file is taken.
    pub fn vector_registers(&self, pressure: &GCNRegPressure) -> u32 {
        if self.is_unified { pressure.unified() } else { pressure.vgprs().max(pressure.agprs()) }
    }

    fn limits(&self, sgprs: u32, vector_registers: u32) -> RegisterLimits {
        let per_kind = if self.has_agprs { ADDRESSABLE } else { self.hardware.addressable_vgprs };
        RegisterLimits {
            sgprs: sgprs.min(self.hardware.max_sgprs(1, true)),
            per_kind: vector_registers.min(per_kind),
            unified: if self.is_unified { vector_registers } else { u32::MAX },
        }
    }

    /// The limits within which nothing spills, if there are so many SGPRs.
    pub fn budget_limits(&self, sgprs: u32) -> RegisterLimits {
        self.limits(sgprs, self.budget.vector_registers)
    }

    pub fn limits_for(&self, waves: u32) -> RegisterLimits {
        self.limits(self.hardware.max_sgprs(waves, false), self.hardware.max_vgprs(waves))
    }

    /// The waves that the scalar and the vector registers each allow.
    fn waves_by_file(&self, pressure: &GCNRegPressure) -> (u32, u32) {
        let by_vectors = self.hardware.occupancy_with_vgprs(self.vector_registers(pressure));
        (self.hardware.occupancy_with_sgprs(pressure.sgprs()), by_vectors)
    }

    pub fn waves(&self, pressure: &GCNRegPressure) -> u32 {
        let (by_scalars, by_vectors) = self.waves_by_file(pressure);
        by_scalars.min(by_vectors)
    }

    /// The vector registers that do not fit if `extra` more are needed.
    fn vector_spills(&self, pressure: &GCNRegPressure, extra: u32) -> u32 {
        let most_agprs = if self.is_unified { ADDRESSABLE } else { self.budget.vector_registers };
        (self.vector_registers(pressure) + extra).saturating_sub(self.budget.vector_registers)
            + (pressure.vgprs().max(pressure.agprs()) + extra).saturating_sub(ADDRESSABLE)
            + pressure.agprs().saturating_sub(most_agprs)
    }

    /// The vector and the scalar registers that do not fit. Spilled SGPRs take lanes of VGPRs.
    fn spills(&self, pressure: &GCNRegPressure) -> (u32, u32) {
        let scalars = pressure.sgprs().saturating_sub(self.budget.sgprs);
        (self.vector_spills(pressure, scalars.div_ceil(self.hardware.wave_size)), scalars)
    }

    pub fn overflows(&self, pressure: &GCNRegPressure) -> bool {
        self.spills(pressure) != (0, 0)
    }

    /// Whether one pressure is better than another: by occupancy, then spills, then tuples, then the count
    /// of the kind of register that limits both.
    pub fn prefers(&self, new: &GCNRegPressure, old: &GCNRegPressure) -> bool {
        let scalars_limit =
            |pressure: &GCNRegPressure| self.waves_by_file(pressure).0 < self.waves_by_file(pressure).1;
        let scalars_first = scalars_limit(new) && scalars_limit(old);
        // If equally many VGPRs spill, it is better that some of them hold spilled SGPRs.
        let differ_without_scalars = self.vector_spills(new, 0) != self.vector_spills(old, 0);
        let cost = |pressure: &GCNRegPressure| {
            let (vectors, scalars) = self.spills(pressure);
            let vector_tuples = (pressure.tuples[VGPR] + pressure.tuples[AVGPR]).max(pressure.tuples[AGPR]);
            let sizes = match scalars_first {
                true => [pressure.tuples[SGPR], vector_tuples, pressure.sgprs()],
                false => [vector_tuples, pressure.tuples[SGPR], self.vector_registers(pressure)],
            };
            (!self.waves(pressure), vectors, if differ_without_scalars { !scalars } else { scalars }, sizes)
        };
        cost(new) < cost(old)
    }
}
