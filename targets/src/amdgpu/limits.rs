//! Occupancy: how many waves fit on an execution unit (EU), and how many registers each may then have. LLVM
//! computes these in `GCNSubtarget` and `AMDGPU::IsaInfo`.

use std::ops::RangeInclusive;

use rllc_mir::MachineFunction;
use rllc_mir::subtarget::Subtarget;

use super::convention::Convention;
use super::function_info::Info;

features!(amdgpu: SEA_ISLANDS, SOUTHERN_ISLANDS, VOLCANIC_ISLANDS, GFX9, GFX10, GFX11, GFX12);
features!(amdgpu: GFX90A_INSTS, GFX10_3_INSTS = "gfx10-3-insts", GFX1250_INSTS, MAI_INSTS, WAVEFRONTSIZE32, CUMODE);
features!(amdgpu: ALLOCATE1_5XVGPRS = "allocate1_5xvgprs", VGPRS_1024 = "1024-addressable-vgprs");
features!(amdgpu: SGPR_INIT_BUG, TRAP_HANDLER, XNACK, FLAT_ADDRESS_SPACE, FLAT_SCRATCH_INSTS);
features!(amdgpu: ARCHITECTED_FLAT_SCRATCH, ENABLE_FLAT_SCRATCH);
features!(amdgpu: ADDRESSABLELOCALMEMORYSIZE65536, ADDRESSABLELOCALMEMORYSIZE163840, ADDRESSABLELOCALMEMORYSIZE327680);

const LARGEST_WORK_GROUP: u32 = 1024;
const SGPRS_WITH_INIT_BUG: u32 = 96;

/// The major version of the instruction set, from 6 (Southern Islands) to 12.
pub fn generation(subtarget: &Subtarget) -> u32 {
    let versions = [GFX12, GFX11, GFX10, GFX9, VOLCANIC_ISLANDS, SEA_ISLANDS, SOUTHERN_ISLANDS];
    let named = versions.into_iter().position(|feature| subtarget.has(feature));
    named.map_or(if subtarget.triple().os() == "amdhsa" { 7 } else { 6 }, |position| 12 - position as u32)
}

/// Whether the stack is reached with `SCRATCH` instructions instead of MUBUF ones. In LLVM this is
/// `enableFlatScratch`.
#[doc(alias = "enableFlatScratch")]
pub fn uses_flat_scratch(subtarget: &Subtarget) -> bool {
    subtarget.has(ARCHITECTED_FLAT_SCRATCH)
        || subtarget.has(ENABLE_FLAT_SCRATCH) && subtarget.has(FLAT_SCRATCH_INSTS)
}

/// The sizes of one subtarget's compute unit.
#[derive(Clone, Copy, Debug)]
pub struct Hardware {
    pub generation: u32,
    pub wave_size: u32,
    /// The most waves that one execution unit holds: the highest occupancy.
    max_waves: u32,
    /// How many EUs share a work group and its LDS.
    eus_per_cu: u32,
    /// In bytes.
    lds_size: u32,
    barriers: u32,
    total_vgprs: u32,
    pub addressable_vgprs: u32,
    /// VGPRs are allocated in multiples of this.
    pub vgpr_granule: u32,
    addressable_sgprs: u32,
    /// The SGPRs that a trap handler takes from each wave.
    trap_sgprs: u32,
}

impl Hardware {
    pub fn of(subtarget: &Subtarget) -> Self {
        let has = |feature| subtarget.has(feature);
        let generation = generation(subtarget);
        // In wave32 the same register file holds twice as many VGPRs.
        let scale = if has(WAVEFRONTSIZE32) { 2 } else { 1 };
        let (max_waves, total_vgprs, vgpr_granule) = match generation {
            _ if has(GFX90A_INSTS) => (8, 512, 8),
            ..10 => (10, 256, 4),
            _ if has(ALLOCATE1_5XVGPRS) => (16, 768 * scale, 12 * scale),
            _ if has(GFX10_3_INSTS) => (16, 512 * scale, 8 * scale),
            _ => (20, 512 * scale, 4 * scale),
        };
        let memory_sizes = [
            (ADDRESSABLELOCALMEMORYSIZE327680, 327_680),
            (ADDRESSABLELOCALMEMORYSIZE163840, 163_840),
            (ADDRESSABLELOCALMEMORYSIZE65536, 65_536),
        ];
        let addressable_memory =
            memory_sizes.into_iter().find(|size| has(size.0)).map_or(32_768, |size| size.1);
        // From gfx10, a work group spreads over two compute units unless it is in CU mode.
        let units = if generation >= 10 && !has(CUMODE) { 2 } else { 1 };
        Self {
            generation,
            wave_size: 64 / scale,
            max_waves,
            eus_per_cu: if generation >= 10 && has(CUMODE) && !has(GFX1250_INSTS) { 2 } else { 4 },
            lds_size: addressable_memory * units,
            barriers: 16 * units,
            total_vgprs,
            addressable_vgprs: if has(VGPRS_1024) {
                512 * scale
            } else if has(GFX90A_INSTS) {
                512
            } else {
                256
            },
            vgpr_granule,
            addressable_sgprs: match generation {
                _ if has(SGPR_INIT_BUG) => SGPRS_WITH_INIT_BUG,
                10.. => 106,
                8.. => 102,
                _ => 104,
            },
            trap_sgprs: if has(TRAP_HANDLER) { 16 } else { 0 },
        }
    }

    /// The most SGPRs with which `waves` fit. Without `addressable`, special ones such as VCC count too. In
    /// LLVM this is `getMaxNumSGPRs`.
    #[doc(alias = "getMaxNumSGPRs")]
    pub fn max_sgprs(&self, waves: u32, addressable: bool) -> u32 {
        let (total, granule, with_special) = match self.generation {
            10.. => return if addressable { self.addressable_sgprs } else { 108 },
            8.. => (800, 16, 112),
            _ => (512, 8, self.addressable_sgprs),
        };
        let share = (total / waves.max(1)).saturating_sub(self.trap_sgprs);
        (share - share % granule).min(if addressable { self.addressable_sgprs } else { with_special })
    }

    /// The most VGPRs with which `waves` fit. In LLVM this is `getMaxNumVGPRs`.
    #[doc(alias = "getMaxNumVGPRs")]
    pub fn max_vgprs(&self, waves: u32) -> u32 {
        let share = self.total_vgprs / waves.max(1);
        (share - share % self.vgpr_granule).min(self.addressable_vgprs)
    }

    /// How many waves fit if each has `count` SGPRs. In LLVM this is `getOccupancyWithNumSGPRs`.
    #[doc(alias = "getOccupancyWithNumSGPRs")]
    pub fn occupancy_with_sgprs(&self, count: u32) -> u32 {
        // Ten waves fit, and one fewer above each of these counts.
        let steps: &[u32] = match self.generation {
            10.. => return self.max_waves,
            8.. => &[80, 88, 100],
            _ => &[48, 56, 64, 72, 80],
        };
        (10 - steps.iter().filter(|&&step| count > step).count() as u32).min(self.max_waves)
    }

    /// How many waves fit if each has `count` VGPRs. In LLVM this is `getOccupancyWithNumVGPRs`.
    #[doc(alias = "getOccupancyWithNumVGPRs")]
    pub fn occupancy_with_vgprs(&self, count: u32) -> u32 {
        let granules = count.div_ceil(self.vgpr_granule).max(1);
        (self.total_vgprs / self.vgpr_granule / granules).clamp(1, self.max_waves)
    }

    /// The least and the most waves on an EU, for work groups of any of `sizes` that each take `lds_bytes` of
    /// LDS. In LLVM this is `getOccupancyWithWorkGroupSizes`.
    #[doc(alias = "getOccupancyWithWorkGroupSizes")]
    pub fn occupancy_range(&self, lds_bytes: u32, sizes: &RangeInclusive<u32>) -> RangeInclusive<u32> {
        let fit_in_memory = self.lds_size / lds_bytes.max(1);
        if fit_in_memory == 0 {
            return 1..=1;
        }
        let slots = self.max_waves * self.eus_per_cu;
        let groups_of = |waves: u32| {
            // A group of one wave needs no barrier.
            let barriers = if waves == 1 { slots } else { self.barriers };
            (slots / waves).min(barriers).clamp(1, fit_in_memory)
        };
        let [small, large] = [sizes.start(), sizes.end()].map(|size| size.div_ceil(self.wave_size).max(1));
        let (many, few) = (groups_of(small), groups_of(large));
        let (least, most) = if few * large >= many * small {
            (many * small, few * large)
        } else {
            // Sizes in between give as many groups as the ends do, but with fewer or more waves each.
            let spread = large.saturating_sub(small);
            let shrink = large.saturating_sub(slots.div_ceil(few + 1)).min(spread);
            let grow = (slots / many).saturating_sub(small).min(spread);
            (few * (large - shrink), many * (small + grow))
        };
        let bounded = |waves: u32| waves.clamp(1, self.max_waves);
        bounded(least / self.eus_per_cu)..=bounded(most.div_ceil(self.eus_per_cu))
    }
}

/// An attribute of the form `a` or `a,b`.
fn numbers(function: &MachineFunction, attribute: &str) -> Option<(u32, Option<u32>)> {
    let mut parts = function.attribute(attribute)?.split(',').map(|part| part.trim().parse().ok());
    Some((parts.next()??, parts.next().flatten()))
}

/// The sizes that the function's work group may have. In LLVM this is `getFlatWorkGroupSizes`.
#[doc(alias = "getFlatWorkGroupSizes")]
pub fn work_group_sizes(function: &MachineFunction) -> RangeInclusive<u32> {
    match numbers(function, "amdgpu-flat-work-group-size") {
        Some((least @ 1.., Some(most @ ..=LARGEST_WORK_GROUP))) if least <= most => least..=most,
        _ if Convention::of(function) == Convention::GraphicsShader => {
            1..=Hardware::of(function.subtarget()).wave_size
        }
        _ => 1..=LARGEST_WORK_GROUP,
    }
}

/// The occupancies that the function's work-group sizes and local memory allow.
pub fn occupancy_range(function: &MachineFunction) -> RangeInclusive<u32> {
    let lds_bytes = function.info::<Info>().map_or(0, |info| info.lds_size);
    Hardware::of(function.subtarget()).occupancy_range(lds_bytes, &work_group_sizes(function))
}

/// The occupancies that the function is compiled for. In LLVM this is `getWavesPerEU`.
#[doc(alias = "getWavesPerEU")]
pub fn waves_per_unit(function: &MachineFunction) -> RangeInclusive<u32> {
    let (hardware, sizes) = (Hardware::of(function.subtarget()), work_group_sizes(function));
    let lds_bytes = numbers(function, "amdgpu-lds-size").map_or(0, |bytes| bytes.0);
    let most = *hardware.occupancy_range(lds_bytes, &sizes).end();
    let least = sizes.end().div_ceil(hardware.wave_size).div_ceil(hardware.eus_per_cu).min(most);
    match numbers(function, "amdgpu-waves-per-eu")
        .map(|(low, high)| (low, high.unwrap_or(hardware.max_waves)))
    {
        Some((low, high)) if least <= low && low <= high && high <= hardware.max_waves => {
            low..=high.min(most)
        }
        _ => least..=most,
    }
}

/// How many registers of each kind a function may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RegisterBudget {
    pub sgprs: u32,
    /// The size of the vector file. From gfx90a, VGPRs and AGPRs share it.
    pub vector_registers: u32,
    pub vgprs: u32,
    pub agprs: u32,
}

impl RegisterBudget {
    pub fn of(function: &MachineFunction) -> Self {
        let subtarget = function.subtarget();
        let (hardware, waves) = (Hardware::of(subtarget), waves_per_unit(function));
        let is_unified = subtarget.has(GFX90A_INSTS);
        let most = hardware.max_vgprs(*waves.start());
        let least =
            if *waves.end() < hardware.max_waves { hardware.max_vgprs(waves.end() + 1) + 1 } else { 0 };
        let vector_registers = match numbers(function, "amdgpu-num-vgpr") {
            Some((count @ 1.., _)) => {
                count.saturating_mul(if is_unified { 2 } else { 1 }).max(least).min(most)
            }
            _ => most,
        };
        let (vgprs, agprs) = if is_unified && !subtarget.has(GFX1250_INSTS) {
            split_vector_file(function, vector_registers)
        } else {
            (vector_registers, if subtarget.has(MAI_INSTS) { vector_registers } else { 0 })
        };
        let sgprs = sgpr_budget(function, &hardware, *waves.start(), initializes_flat_scratch(function));
        Self { sgprs, vector_registers, vgprs, agprs }
    }

    /// The SGPRs that are left if the flat scratch base takes two wherever the hardware has one.
    pub fn sgprs_beside_flat_scratch(function: &MachineFunction) -> u32 {
        let (subtarget, waves) = (function.subtarget(), *waves_per_unit(function).start());
        sgpr_budget(function, &Hardware::of(subtarget), waves, subtarget.has(FLAT_ADDRESS_SPACE))
    }
}

/// The VGPRs and the AGPRs in a shared file. An instruction can name 256 of each, and AGPRs come in fours.
fn split_vector_file(function: &MachineFunction, size: u32) -> (u32, u32) {
    let (least_agprs, most_agprs) = match numbers(function, "amdgpu-agpr-alloc") {
        Some((least, most)) => (least.min(256).next_multiple_of(4), most.unwrap_or(u32::MAX)),
        None => (size / 2, size / 2),
    };
    let vgprs = size.saturating_sub(least_agprs).min(256);
    (vgprs, (size - vgprs).min(most_agprs.max(least_agprs)))
}

fn sgpr_budget(function: &MachineFunction, hardware: &Hardware, waves: u32, has_flat_scratch: bool) -> u32 {
    let subtarget = function.subtarget();
    // VCC, the XNACK mask and the flat scratch base lie at the top of the file.
    let special = match (hardware.generation, has_flat_scratch || subtarget.has(ARCHITECTED_FLAT_SCRATCH)) {
        (10.., _) => 2,
        (8.., true) => 6,
        (7, true) => 4,
        _ if subtarget.has(XNACK) => 4,
        _ => 2,
    };
    let most = hardware.max_sgprs(waves, false);
    let asked = numbers(function, "amdgpu-num-sgpr")
        .map(|count| count.0)
        .filter(|&count| special < count && count <= most);
    let total = if subtarget.has(SGPR_INIT_BUG) { SGPRS_WITH_INIT_BUG } else { asked.unwrap_or(most) };
    total.saturating_sub(special).min(hardware.max_sgprs(waves, true))
}

pub(super) fn initializes_flat_scratch(function: &MachineFunction) -> bool {
    let (subtarget, convention) = (function.subtarget(), Convention::of(function));
    let may_reach_stack = convention == Convention::Kernel
        && matches!(subtarget.triple().os(), "amdhsa" | "mesa3d")
        && !function.has_attribute("amdgpu-no-flat-scratch-init");
    convention.is_entry()
        && subtarget.has(FLAT_ADDRESS_SPACE)
        && (uses_flat_scratch(subtarget) || may_reach_stack)
}
