//! `argumentInfo`: where a function finds its preloaded values and implicit arguments. In LLVM this is
//! `AMDGPUFunctionArgInfo`.

use rllc_mir::facts::TargetFacts;
use rllc_mir::text::yaml::{Fields, Node, Writer};
use rllc_mir::{Diagnostic, MachineFunction, PhysReg, RegClassId};

use super::convention::Convention;
use super::info_values::{register_in, register_text};
use super::limits::{generation, uses_flat_scratch};

classes!(amdgpu: SGPR_32, SREG_64, SGPR_128, VGPR_32);
registers!(amdgpu: SGPR0_SGPR1_SGPR2_SGPR3, SGPR48_SGPR49_SGPR50_SGPR51, SGPR4_SGPR5, SGPR6_SGPR7, SGPR8_SGPR9);
registers!(amdgpu: SGPR10_SGPR11, SGPR5, SGPR12, SGPR13, SGPR14, SGPR15, VGPR31);
features!(amdgpu: ARCHITECTED_FLAT_SCRATCH);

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
