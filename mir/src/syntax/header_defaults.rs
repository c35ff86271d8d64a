//! The default of each key in a function's header, for the tools that read MIR without a target.

use rustc_hash::FxHashSet;

use super::{Entity, Function, references};
use crate::RegFlags;
use crate::text::dialect::keys::reference_key;
use crate::text::keys::PROPERTY_KEYS;
use crate::text::yaml::is_null;

/// The defaults of one function's header. A few depend on its body.
#[derive(Clone, Copy, Debug)]
pub struct HeaderDefaults {
    is_ssa: bool,
    has_phis: bool,
    has_virt_regs: bool,
    has_fake_uses: bool,
}

impl HeaderDefaults {
    pub fn of(function: &Function<'_>) -> Self {
        let declares_registers =
            ["registers", "liveins"].iter().filter_map(|key| function.entry(key)).any(|entry| {
                entry.value.contains("id:")
                    || references(entry.value).any(|found| found.entity == Entity::VirtReg)
            });
        let mut defaults =
            Self { is_ssa: true, has_phis: false, has_virt_regs: declares_registers, has_fake_uses: false };
        let mut defined = FxHashSet::default();
        for statement in &function.body.statements {
            defaults.has_phis |= statement.is_phi();
            defaults.has_fake_uses |= statement.opcode() == Some("FAKE_USE");
            for part in statement.parts.iter().filter(|part| part.text.contains('%')) {
                let Some(reg) = part.register() else { continue };
                defaults.has_virt_regs = true;
                if reg.flags.contains(RegFlags::DEF) {
                    defaults.is_ssa &= defined.insert(reg.name) && reg.sub_reg.is_none();
                }
            }
        }
        defaults
    }

    /// Whether `key: value` may be left out of the mapping, or of a row of the list, that stands
    /// under the key `parent`, which is empty at the top. A key that we do not know has no default
    /// but the empty value.
    pub fn is_default(&self, parent: &str, key: &str, value: &str) -> bool {
        let key = reference_key(parent, key);
        let truth = |holds| if holds { "true" } else { "false" };
        let default = match (parent, key) {
            // An empty list of callee-saved registers overrides the target's.
            ("", "name" | "calleeSavedRegisters") => return false,
            _ if value.is_empty() => return true,
            ("", _) if is_null(value) => return true,
            ("", "isSSA") => truth(self.is_ssa),
            ("", "noPhis") => truth(!self.has_phis),
            ("", "noVRegs") => truth(!self.has_virt_regs),
            ("", "hasFakeUses") => truth(self.has_fake_uses),
            ("", _) if PROPERTY_KEYS.iter().any(|(known, _)| *known == key) => "false",
            _ => {
                let mut known =
                    FIXED.iter().filter(|(under, default, _)| *under == parent && *default == value);
                return known.any(|(.., keys)| keys.contains(&key));
            }
        };
        value == default
    }
}

/// Each row has a parent key, a value, and the keys under that parent which default to the value.
#[rustfmt::skip]
const FIXED: &[(&str, &str, &[&str])] = &[
    ("", "1", &["alignment"]),
    ("frameInfo", "false", &[
        "isFrameAddressTaken", "isReturnAddressTaken", "hasStackMap", "hasPatchPoint", "adjustsStack",
        "hasCalls", "hasOpaqueSPAdjustment", "hasVAStart", "hasMustTailInVarArgFunc", "hasTailCall",
        "isCalleeSavedInfoValid",
    ]),
    ("frameInfo", "0", &[
        "stackSize", "offsetAdjustment", "maxAlignment", "cvBytesOfCalleeSavedRegisters", "localFrameSize",
    ]),
    ("frameInfo", "1", &["maxAlignment"]),
    ("frameInfo", "4294967295", &["maxCallFrameSize"]),
    ("stack", "default", &["type", "stack-id"]),
    ("stack", "0", &["offset"]),
    ("stack", "true", &["callee-saved-restored"]),
    ("fixedStack", "default", &["type", "stack-id"]),
    ("fixedStack", "0", &["offset", "size"]),
    ("fixedStack", "false", &["isImmutable", "isAliased"]),
    ("fixedStack", "true", &["callee-saved-restored"]),
    ("constants", "false", &["isTargetSpecific"]),
    ("machineFunctionInfo", "false", &[
        "isEntryFunction", "isChainFunction", "noSignedZerosFPMath", "memoryBound", "waveLimiter",
        "hasSpilledSGPRs", "hasSpilledVGPRs", "hasInitWholeWave", "isWholeWaveFunction",
    ]),
    ("machineFunctionInfo", "true", &["returnsVoid"]),
    ("machineFunctionInfo", "0", &[
        "explicitKernArgSize", "ldsSize", "gdsSize", "numWaveDispatchSGPRs", "numWaveDispatchVGPRs",
        "bytesInStackArgArea", "psInputAddr", "psInputEnable", "highBitsOf32BitAddress",
        "dynamicVGPRBlockSize", "scratchReservedForDynamicVGPRs", "numKernargPreloadSGPRs",
        "varArgsFrameIndex", "varArgsSaveSize",
    ]),
    ("machineFunctionInfo", "1", &["maxKernArgAlign", "dynLDSAlign"]),
    ("machineFunctionInfo", "8", &["maxMemoryClusterDWords"]),
    ("machineFunctionInfo", "$private_rsrc_reg", &["scratchRSrcReg"]),
    ("machineFunctionInfo", "$fp_reg", &["frameOffsetReg"]),
    ("machineFunctionInfo", "$sp_reg", &["stackPtrOffsetReg"]),
    ("machineFunctionInfo", "None", &["amxProgModel"]),
    ("mode", "true", &[
        "ieee", "dx10-clamp", "fp32-input-denormals", "fp32-output-denormals", "fp64-fp16-input-denormals",
        "fp64-fp16-output-denormals",
    ]),
];

#[cfg(test)]
#[rstest::rstest]
#[case("%0 = A\n B %0", [true, true, false])]
#[case("%0 = PHI\n B implicit-def %0", [false, false, false])]
#[case("undef %a.sub0 = A", [false, true, false])]
#[case("$a = A", [true, true, true])]
fn properties_default_to_what_the_body_shows(#[case] body: &str, #[case] expected: [bool; 3]) {
    let text = format!("name: f\nbody: |\n bb.0:\n {body}");
    let defaults = HeaderDefaults::of(&Function::parse(&text));
    assert_eq!(["isSSA", "noPhis", "noVRegs"].map(|key| defaults.is_default("", key, "true")), expected);
}
