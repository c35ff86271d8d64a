//! `argumentInfo`: where a function finds its preloaded values and implicit arguments. In LLVM this is
//! `AMDGPUFunctionArgInfo`.

use rllc_mir::facts::TargetFacts;
use rllc_mir::llvm_ir::{integer_operand, node_operands};
use rllc_mir::text::yaml::{Fields, Node, Writer};
use rllc_mir::{Diagnostic, MachineFunction, PhysReg, RegClassId};

use super::convention::Convention;
use super::info_values::{register_in, register_text};
use super::limits::{generation, initializes_flat_scratch, uses_flat_scratch};

classes!(amdgpu: SGPR_32, SGPR_64, SREG_64, SGPR_128, VGPR_32);
registers!(amdgpu: SGPR0_SGPR1_SGPR2_SGPR3, SGPR48_SGPR49_SGPR50_SGPR51, SGPR4_SGPR5, SGPR6_SGPR7, SGPR8_SGPR9);
registers!(amdgpu: SGPR10_SGPR11, SGPR5, SGPR12, SGPR13, SGPR14, SGPR15, VGPR31);
features!(amdgpu: ARCHITECTED_FLAT_SCRATCH, ARCHITECTED_SGPRS, PACKED_TID, USER_SGPR_INIT16_BUG, WAVEFRONTSIZE32);

#[derive(Clone, Copy)]
enum Place {
    Register(PhysReg),
    Stack(u32),
}

#[derive(Clone, Copy)]
struct ArgDescriptor {
    place: Place,
    /// The bits that hold the value, if it shares its register with others.
    mask: Option<u32>,
}

const fn whole(reg: PhysReg) -> Option<ArgDescriptor> {
    Some(ArgDescriptor { place: Place::Register(reg), mask: None })
}

/// The three work-item ids share a VGPR, with ten bits each.
const fn work_item_id(dimension: u32) -> Option<ArgDescriptor> {
    Some(ArgDescriptor { place: Place::Register(VGPR31), mask: Some(0x3ff << (10 * dimension)) })
}

/// Each key, with the class of its register and its place in a function that is called.
const KEYS: [(&str, RegClassId, Option<ArgDescriptor>); 19] = [
    ("privateSegmentBuffer", SGPR_128, whole(SGPR0_SGPR1_SGPR2_SGPR3)),
    ("dispatchPtr", SREG_64, whole(SGPR4_SGPR5)),
    ("queuePtr", SREG_64, whole(SGPR6_SGPR7)),
    ("kernargSegmentPtr", SREG_64, None),
    ("dispatchID", SREG_64, whole(SGPR10_SGPR11)),
    ("flatScratchInit", SREG_64, None),
    ("privateSegmentSize", SGPR_32, None),
    ("firstKernArgPreloadReg", SGPR_32, None),
    ("workGroupIDX", SGPR_32, whole(SGPR12)),
    ("workGroupIDY", SGPR_32, whole(SGPR13)),
    ("workGroupIDZ", SGPR_32, whole(SGPR14)),
    ("workGroupInfo", SGPR_32, None),
    ("LDSKernelId", SGPR_32, whole(SGPR15)),
    ("privateSegmentWaveByteOffset", SGPR_32, None),
    ("implicitArgPtr", SREG_64, whole(SGPR8_SGPR9)),
    ("implicitBufferPtr", SREG_64, None),
    ("workItemIDX", VGPR_32, work_item_id(0)),
    ("workItemIDY", VGPR_32, work_item_id(1)),
    ("workItemIDZ", VGPR_32, work_item_id(2)),
];

// Positions in `KEYS`.
const SEGMENT_BUFFER: usize = 0;
const WAVE_OFFSET: usize = 13;

/// The number that ends the system SGPRs on hardware with `user-sgpr-init16-bug`.
const SGPRS_WITH_INIT_BUG: usize = 16;

/// Whether a function has an input that an attribute `amdgpu-no-NAME` can turn off.
pub(super) fn has_input(function: &MachineFunction, name: &str) -> bool {
    let is_kernel = Convention::of(function) == Convention::Kernel;
    let ir = function.ir();
    let is_on = |name: &str| !function.has_attribute(&format!("amdgpu-no-{name}"));
    // A dimension in which the work group has one item needs no id.
    let has_items = |dimension| {
        let sizes = ir.and_then(|ir| function.module().metadata(ir.attachment("!reqd_work_group_size")?));
        sizes.and_then(|sizes| integer_operand(node_operands(sizes).nth(dimension)?)) != Some(1)
    };
    match name {
        "workgroup-id-x" | "workitem-id-x" if is_kernel => true,
        "lds-kernel-id" if is_kernel => {
            ir.is_some_and(|ir| ir.attachment("!llvm.amdgcn.lds.kernel.id").is_some())
        }
        "workitem-id-z" if is_kernel => is_on(name) && has_items(2),
        "workitem-id-y" if is_kernel => is_on(name) && has_items(1) || has_input(function, "workitem-id-z"),
        _ => is_on(name),
    }
}

#[derive(Clone)]
pub(super) struct Arguments([Option<ArgDescriptor>; KEYS.len()]);

impl Arguments {
    /// The places that the calling convention fixes.
    pub fn of_convention(function: &MachineFunction) -> Self {
        let subtarget = function.subtarget();
        let mut arguments = [None; KEYS.len()];
        match Convention::of(function) {
            Convention::Callable => arguments = KEYS.map(|key| key.2),
            Convention::Chain => arguments[SEGMENT_BUFFER] = whole(SGPR48_SGPR49_SGPR50_SGPR51),
            Convention::GraphicsCallable if !uses_flat_scratch(subtarget) => {
                arguments[SEGMENT_BUFFER] = KEYS[SEGMENT_BUFFER].2;
            }
            Convention::GraphicsShader
                if matches!(function.calling_convention(), "amdgpu_hs" | "amdgpu_gs")
                    && generation(subtarget) >= 9
                    && !subtarget.has(ARCHITECTED_FLAT_SCRATCH) =>
            {
                arguments[WAVE_OFFSET] = whole(SGPR5);
            }
            _ => {}
        }
        Self(arguments)
    }

    /// Where the hardware puts the inputs that a kernel asks for: one after another, from `$sgpr0` and `$vgpr0`.
    pub fn of_kernel(function: &MachineFunction, has_arguments: bool) -> Self {
        let (subtarget, facts) = (function.subtarget(), function.facts());
        let has = |name| has_input(function, name);
        let has_descriptor =
            matches!(subtarget.triple().os(), "amdhsa" | "mesa3d") && !uses_flat_scratch(subtarget);
        let has_own_scratch = subtarget.has(ARCHITECTED_FLAT_SCRATCH);
        let has_group_id = |name| has(name) && !subtarget.has(ARCHITECTED_SGPRS);
        let has_implicit_arguments =
            has("implicitarg-ptr") && function.attribute("amdgpu-implicitarg-num-bytes") != Some("0");
        let user = [
            ("privateSegmentBuffer", 4, has_descriptor),
            ("dispatchPtr", 2, has("dispatch-ptr")),
            ("queuePtr", 2, has("queue-ptr")),
            ("kernargSegmentPtr", 2, has_arguments || has_implicit_arguments),
            ("dispatchID", 2, has("dispatch-id")),
            ("flatScratchInit", 2, initializes_flat_scratch(function) && !has_own_scratch),
        ];
        let system = [
            ("workGroupIDX", 1, has_group_id("workgroup-id-x")),
            ("workGroupIDY", 1, has_group_id("workgroup-id-y")),
            ("workGroupIDZ", 1, has_group_id("workgroup-id-z")),
            ("privateSegmentWaveByteOffset", 1, !has_own_scratch),
        ];
        let (mut arguments, mut next) = (Self([None; KEYS.len()]), 0);
        for (key, words, _) in user.into_iter().chain(system).filter(|&(.., is_wanted)| is_wanted) {
            if key == "workGroupIDX" && subtarget.has(USER_SGPR_INIT16_BUG) && subtarget.has(WAVEFRONTSIZE32)
            {
                next = next.max(SGPRS_WITH_INIT_BUG - system[..3].iter().filter(|id| id.2).count());
            }
            let class = match words {
                1 => SGPR_32,
                2 => SGPR_64,
                _ => SGPR_128,
            };
            arguments.set(key, facts.class_members(class).get(next / words).copied(), None);
            next += words;
        }
        let is_packed = subtarget.has(PACKED_TID);
        let ids = [
            ("workItemIDX", "workitem-id-x"),
            ("workItemIDY", "workitem-id-y"),
            ("workItemIDZ", "workitem-id-z"),
        ];
        for (dimension, (key, _)) in ids.into_iter().enumerate().filter(|(_, (_, name))| has(name)) {
            let reg = facts.class_members(VGPR_32).get(if is_packed { 0 } else { dimension });
            arguments.set(
                key,
                reg.copied(),
                (is_packed && has("workitem-id-y")).then_some(0x3ff << (10 * dimension)),
            );
        }
        arguments
    }

    fn set(&mut self, key: &str, reg: Option<PhysReg>, mask: Option<u32>) {
        if let Some(position) = KEYS.iter().position(|known| known.0 == key) {
            self.0[position] = reg.map(|reg| ArgDescriptor { place: Place::Register(reg), mask });
        }
    }

    pub fn read(&mut self, facts: &TargetFacts, fields: &mut Fields<'_, '_>) -> Result<(), Diagnostic> {
        for (argument, (key, class, _)) in self.0.iter_mut().zip(KEYS) {
            if let Some(node) = fields.get(key) {
                *argument = Some(fields.nested(node, |fields| {
                    let place = match fields.get("offset") {
                        Some(offset) => Place::Stack(offset.int()?),
                        None => Place::Register(register_in(facts, fields.required("reg")?, class)?),
                    };
                    Ok(ArgDescriptor { place, mask: fields.get("mask").map(Node::int).transpose()? })
                })?);
            }
        }
        Ok(())
    }

    pub fn write(&self, facts: &TargetFacts, out: &mut Writer<'_>) {
        for (argument, (key, ..)) in self.0.iter().zip(KEYS) {
            let Some(argument) = argument else { continue };
            out.flow_map(key, |out| {
                match argument.place {
                    Place::Register(reg) => out.field("reg", register_text(facts, Some(reg))),
                    Place::Stack(offset) => out.field("offset", offset),
                }
                if let Some(mask) = argument.mask.filter(|&mask| mask != u32::MAX) {
                    out.field("mask", mask);
                }
            });
        }
    }
}
