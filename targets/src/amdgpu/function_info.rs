//! AMDGPU's `machineFunctionInfo`.

use rllc_mir::text::yaml::{Fields, Node, Value, Writer};
use rllc_mir::{Diagnostic, FunctionInfo, MachineFunction, PhysReg, PhysRegSet};

use super::arguments::Arguments;
use super::convention::Convention;
use super::info_values::{frame_register, optional_register, register_list, register_text, stack_object};
use super::limits::{Hardware, RegisterBudget, generation, uses_flat_scratch, work_group_sizes};

registers!(amdgpu: PRIVATE_RSRC_REG, FP_REG, SP_REG, VGPR0, SGPR0_SGPR1_SGPR2_SGPR3, SGPR32, SGPR33);
classes!(amdgpu: SGPR_32, SGPR_128);
features!(amdgpu: MAI_INSTS, GFX90A_INSTS);

/// The fields of the mode register, each on by default. From gfx12 the hardware lacks the first two, and the
/// calling convention gives their values.
const MODES: [&str; 6] = [
    "ieee",
    "dx10-clamp",
    "fp32-input-denormals",
    "fp32-output-denormals",
    "fp64-fp16-input-denormals",
    "fp64-fp16-output-denormals",
];

/// How many dwords the loads of one cluster may bring in.
pub(super) const DEFAULT_CLUSTER_DWORDS: u32 = 8;

/// AMDGPU's state for one function. In LLVM this is `SIMachineFunctionInfo`.
#[doc(alias = "SIMachineFunctionInfo")]
#[derive(Clone)]
pub struct Info {
    explicit_kernarg_size: u64,
    max_kernarg_align: u64,
    pub lds_size: u32,
    gds_size: u32,
    dynamic_lds_alignment: u64,
    pub is_entry_function: bool,
    is_chain_function: bool,
    no_signed_zeros: bool,
    pub memory_bound: bool,
    pub wave_limiter: bool,
    has_spilled_sgprs: bool,
    has_spilled_vgprs: bool,
    wave_dispatch_sgprs: u16,
    wave_dispatch_vgprs: u16,
    scratch_rsrc_reg: PhysReg,
    frame_pointer: PhysReg,
    stack_pointer: PhysReg,
    stack_argument_bytes: u32,
    returns_void: bool,
    arguments: Arguments,
    ps_input_addr: u32,
    ps_input_enable: u32,
    pub max_memory_cluster_dwords: u32,
    modes: [bool; MODES.len()],
    high_address_bits: u32,
    pub occupancy: u32,
    spill_vgprs: Vec<PhysReg>,
    wwm_reserved_regs: Vec<PhysReg>,
    scavenge_slot: Option<String>,
    agpr_copy_vgpr: Option<PhysReg>,
    exec_copy_sgpr: Option<PhysReg>,
    long_branch_register: Option<PhysReg>,
    has_init_whole_wave: bool,
    dynamic_vgpr_block_size: u32,
    dynamic_vgpr_scratch: u32,
    kernarg_preload_sgprs: u32,
    is_whole_wave_function: bool,
}

fn read_modes(
    fields: &mut Fields<'_, '_>,
    function: &MachineFunction,
) -> Result<[bool; MODES.len()], Diagnostic> {
    let mut modes = [true; MODES.len()];
    if let Some(node) = fields.get("mode") {
        fields.nested(node, |fields| {
            for (on, key) in modes.iter_mut().zip(MODES) {
                *on = fields.bool(key, true)?;
            }
            Ok(())
        })?;
    }
    if generation(function.subtarget()) >= 12 {
        let [ieee, dx10_clamp, ..] = &mut modes;
        *ieee = matches!(
            Convention::of(function),
            Convention::Kernel | Convention::Callable | Convention::GraphicsCallable
        );
        *dx10_clamp = true;
    }
    Ok(modes)
}

impl Info {
    pub(super) fn read(
        function: &MachineFunction,
        fields: Option<&mut Fields<'_, '_>>,
    ) -> Result<Self, Diagnostic> {
        let Some(fields) = fields else {
            let empty = Node { value: Value::Map(Vec::new()), span: function.span() };
            return empty.fields(|fields| Self::read(function, Some(fields)));
        };
        let facts = function.facts();
        let mut info = Self {
            explicit_kernarg_size: fields.int("explicitKernArgSize", 0)?,
            max_kernarg_align: fields.alignment("maxKernArgAlign")?,
            lds_size: fields.int("ldsSize", 0)?,
            gds_size: fields.int("gdsSize", 0)?,
            dynamic_lds_alignment: fields.alignment("dynLDSAlign")?,
            is_entry_function: fields.bool("isEntryFunction", false)?,
            is_chain_function: fields.bool("isChainFunction", false)?,
            no_signed_zeros: fields.bool("noSignedZerosFPMath", false)?,
            memory_bound: fields.bool("memoryBound", false)?,
            wave_limiter: fields.bool("waveLimiter", false)?,
            has_spilled_sgprs: fields.bool("hasSpilledSGPRs", false)?,
            has_spilled_vgprs: fields.bool("hasSpilledVGPRs", false)?,
            wave_dispatch_sgprs: fields.int("numWaveDispatchSGPRs", 0)?,
            wave_dispatch_vgprs: fields.int("numWaveDispatchVGPRs", 0)?,
            scratch_rsrc_reg: frame_register(
                facts,
                fields.get("scratchRSrcReg"),
                SGPR_128,
                PRIVATE_RSRC_REG,
            )?,
            frame_pointer: frame_register(facts, fields.get("frameOffsetReg"), SGPR_32, FP_REG)?,
            stack_pointer: frame_register(facts, fields.get("stackPtrOffsetReg"), SGPR_32, SP_REG)?,
            stack_argument_bytes: fields.int("bytesInStackArgArea", 0)?,
            returns_void: fields.bool("returnsVoid", true)?,
            arguments: Arguments::of_convention(function),
            ps_input_addr: fields.int("psInputAddr", 0)?,
            ps_input_enable: fields.int("psInputEnable", 0)?,
            max_memory_cluster_dwords: fields.int("maxMemoryClusterDWords", DEFAULT_CLUSTER_DWORDS)?,
            modes: read_modes(fields, function)?,
            high_address_bits: fields.int("highBitsOf32BitAddress", 0)?,
            occupancy: fields.int("occupancy", 0)?,
            spill_vgprs: register_list(facts, fields.list("spillPhysVGPRs")?)?,
            wwm_reserved_regs: register_list(facts, fields.list("wwmReservedRegs")?)?,
            scavenge_slot: fields
                .filled("scavengeFI")
                .map(|node| stack_object(node, function))
                .transpose()?,
            agpr_copy_vgpr: optional_register(facts, fields.filled("vgprForAGPRCopy"))?,
            exec_copy_sgpr: optional_register(facts, fields.filled("sgprForEXECCopy"))?,
            long_branch_register: optional_register(facts, fields.filled("longBranchReservedReg"))?,
            has_init_whole_wave: fields.bool("hasInitWholeWave", false)?,
            dynamic_vgpr_block_size: fields.int("dynamicVGPRBlockSize", 0)?,
            dynamic_vgpr_scratch: fields.int("scratchReservedForDynamicVGPRs", 0)?,
            kernarg_preload_sgprs: fields.int("numKernargPreloadSGPRs", 0)?,
            is_whole_wave_function: fields.bool("isWholeWaveFunction", false)?,
        };
        if let Some(node) = fields.get("argumentInfo") {
            fields.nested(node, |fields| info.arguments.read(facts, fields))?;
        }
        let subtarget = function.subtarget();
        let block_size =
            function.attribute("amdgpu-dynamic-vgpr-block-size").and_then(|size| size.parse().ok());
        info.dynamic_vgpr_block_size = block_size.unwrap_or(info.dynamic_vgpr_block_size);
        let mut listed = PhysRegSet::default();
        info.wwm_reserved_regs.retain(|&reg| listed.insert(reg));
        if info.occupancy == 0 {
            info.occupancy =
                *Hardware::of(subtarget).occupancy_range(info.lds_size, &work_group_sizes(function)).end();
        }
        // gfx908 copies between AGPRs through its last VGPR.
        if info.agpr_copy_vgpr.is_none() && subtarget.has(MAI_INSTS) && !subtarget.has(GFX90A_INSTS) {
            info.agpr_copy_vgpr =
                Some(PhysReg(VGPR0.0 + RegisterBudget::of(function).vgprs.saturating_sub(1) as u16));
        }
        Ok(info)
    }

    /// What the attributes of the IR say, over the defaults.
    fn of_attributes(function: &MachineFunction) -> Self {
        let mut info = function.info::<Self>().expect("an AMDGPU function is made with its info").clone();
        let is_set = |name| function.attribute(name).map(|value| value == "true");
        // A mode such as `preserve-sign,ieee` gives that of results, then that of inputs.
        let keeps_denormals = |mode: &str| {
            let (output, input) = mode.split_once(',').unwrap_or((mode, mode));
            [input, output].map(|kind| kind != "preserve-sign")
        };
        let general = function.attribute("denormal-fp-math").unwrap_or("ieee");
        let single = function.attribute("denormal-fp-math-f32").unwrap_or(general);
        let ([a, b], [c, d]) = (keeps_denormals(single), keeps_denormals(general));
        let [ieee, dx10_clamp, ..] = info.modes;
        info.modes = [
            is_set("amdgpu-ieee").unwrap_or(ieee),
            is_set("amdgpu-dx10-clamp").unwrap_or(dx10_clamp),
            a,
            b,
            c,
            d,
        ];
        info.no_signed_zeros = is_set("no-signed-zeros-fp-math").unwrap_or(false);
        info.memory_bound = is_set("amdgpu-memory-bound").unwrap_or(false);
        info.wave_limiter = is_set("amdgpu-wave-limiter").unwrap_or(false);
        let bytes = |name| function.attribute(name).and_then(|range| range.split(',').next()?.parse().ok());
        info.lds_size = bytes("amdgpu-lds-size").unwrap_or(0);
        info.gds_size = bytes("amdgpu-gds-size").unwrap_or(0);
        let hardware = Hardware::of(function.subtarget());
        info.occupancy = *hardware.occupancy_range(info.lds_size, &work_group_sizes(function)).end();
        info
    }

    /// The info with which a kernel leaves the IRTranslator.
    pub(super) fn of_kernel(function: &MachineFunction, argument_bytes: u64, alignment: u64) -> Self {
        let has_arguments = function.ir().is_some_and(|ir| ir.parameters().next().is_some());
        Self {
            explicit_kernarg_size: argument_bytes,
            max_kernarg_align: alignment,
            is_entry_function: true,
            arguments: Arguments::of_kernel(function, has_arguments),
            ..Self::of_attributes(function)
        }
    }

    /// The same, for a function that is called.
    pub(super) fn of_callable(function: &MachineFunction, stack_argument_bytes: u64) -> Self {
        let has_descriptor = !uses_flat_scratch(function.subtarget());
        Self {
            scratch_rsrc_reg: if has_descriptor { SGPR0_SGPR1_SGPR2_SGPR3 } else { PRIVATE_RSRC_REG },
            returns_void: function.ir().is_none_or(|ir| ir.returns_void()),
            frame_pointer: SGPR33,
            stack_pointer: SGPR32,
            stack_argument_bytes: stack_argument_bytes.try_into().unwrap_or(u32::MAX),
            ..Self::of_attributes(function)
        }
    }

    /// The registers with the descriptor of scratch memory, and with the stack pointer.
    pub(super) fn stack_registers(function: &MachineFunction) -> [PhysReg; 2] {
        function
            .info::<Self>()
            .map_or([PRIVATE_RSRC_REG, SP_REG], |info| [info.scratch_rsrc_reg, info.stack_pointer])
    }

    /// The registers that the function has set aside.
    pub(super) fn reserved_registers(&self) -> impl Iterator<Item = PhysReg> {
        [self.agpr_copy_vgpr, self.exec_copy_sgpr, self.long_branch_register]
            .into_iter()
            .flatten()
            .chain([self.scratch_rsrc_reg, self.frame_pointer, self.stack_pointer])
            .chain(self.wwm_reserved_regs.iter().copied())
    }
}

impl FunctionInfo for Info {
    fn hint_keys(&self) -> &'static [&'static str] {
        &["occupancy", "hasSpilledSGPRs", "hasSpilledVGPRs"]
    }

    fn write(&self, function: &MachineFunction, out: &mut Writer<'_>) {
        let facts = function.facts();
        let register = |out: &mut Writer<'_>, key, reg, default| {
            out.optional(key, register_text(facts, reg), register_text(facts, default))
        };
        out.optional("explicitKernArgSize", self.explicit_kernarg_size, 0);
        out.field("maxKernArgAlign", self.max_kernarg_align);
        out.optional("ldsSize", self.lds_size, 0);
        out.optional("gdsSize", self.gds_size, 0);
        out.optional("dynLDSAlign", self.dynamic_lds_alignment, 1);
        out.optional("isEntryFunction", self.is_entry_function, false);
        out.optional("isChainFunction", self.is_chain_function, false);
        out.optional("noSignedZerosFPMath", self.no_signed_zeros, false);
        out.optional("memoryBound", self.memory_bound, false);
        out.optional("waveLimiter", self.wave_limiter, false);
        out.optional("hasSpilledSGPRs", self.has_spilled_sgprs, false);
        out.optional("hasSpilledVGPRs", self.has_spilled_vgprs, false);
        out.optional("numWaveDispatchSGPRs", self.wave_dispatch_sgprs, 0);
        out.optional("numWaveDispatchVGPRs", self.wave_dispatch_vgprs, 0);
        register(out, "scratchRSrcReg", Some(self.scratch_rsrc_reg), Some(PRIVATE_RSRC_REG));
        register(out, "frameOffsetReg", Some(self.frame_pointer), Some(FP_REG));
        register(out, "stackPtrOffsetReg", Some(self.stack_pointer), Some(SP_REG));
        out.optional("bytesInStackArgArea", self.stack_argument_bytes, 0);
        out.optional("returnsVoid", self.returns_void, true);
        out.optional_map("argumentInfo", |out| self.arguments.write(facts, out));
        out.optional("psInputAddr", self.ps_input_addr, 0);
        out.optional("psInputEnable", self.ps_input_enable, 0);
        out.optional("maxMemoryClusterDWords", self.max_memory_cluster_dwords, DEFAULT_CLUSTER_DWORDS);
        out.optional_map("mode", |out| {
            for (key, on) in MODES.into_iter().zip(self.modes) {
                out.optional(key, on, true);
            }
        });
        out.optional("highBitsOf32BitAddress", self.high_address_bits, 0);
        out.optional("occupancy", self.occupancy, 0);
        for (key, regs) in
            [("spillPhysVGPRs", &self.spill_vgprs), ("wwmReservedRegs", &self.wwm_reserved_regs)]
        {
            if !regs.is_empty() {
                out.list(key, regs.iter().map(|&reg| register_text(facts, Some(reg))));
            }
        }
        if let Some(slot) = &self.scavenge_slot {
            out.field("scavengeFI", slot.as_str());
        }
        register(out, "vgprForAGPRCopy", self.agpr_copy_vgpr, None);
        register(out, "sgprForEXECCopy", self.exec_copy_sgpr, None);
        register(out, "longBranchReservedReg", self.long_branch_register, None);
        out.optional("hasInitWholeWave", self.has_init_whole_wave, false);
        out.optional("dynamicVGPRBlockSize", self.dynamic_vgpr_block_size, 0);
        out.optional("scratchReservedForDynamicVGPRs", self.dynamic_vgpr_scratch, 0);
        out.optional("numKernargPreloadSGPRs", self.kernarg_preload_sgprs, 0);
        out.optional("isWholeWaveFunction", self.is_whole_wave_function, false);
    }
}
