//! The keys and words that the reader and the printer share.

use crate::{BlockAttributes, Properties};

/// A function's boolean keys, among them its `MachineFunctionProperties`, in the order in which they print.
pub const PROPERTY_KEYS: [(&str, Properties); 20] = [
    ("exposesReturnsTwice", Properties::EXPOSES_RETURNS_TWICE),
    ("legalized", Properties::LEGALIZED),
    ("regBankSelected", Properties::REG_BANK_SELECTED),
    ("selected", Properties::SELECTED),
    ("failedISel", Properties::FAILED_ISEL),
    ("tracksRegLiveness", Properties::TRACKS_REG_LIVENESS),
    ("hasWinCFI", Properties::HAS_WIN_CFI),
    ("noPhis", Properties::NO_PHIS),
    ("isSSA", Properties::IS_SSA),
    ("noVRegs", Properties::NO_VREGS),
    ("hasFakeUses", Properties::HAS_FAKE_USES),
    ("callsEHReturn", Properties::CALLS_EH_RETURN),
    ("callsUnwindInit", Properties::CALLS_UNWIND_INIT),
    ("hasEHContTarget", Properties::HAS_EH_CONT_TARGET),
    ("hasEHScopes", Properties::HAS_EH_SCOPES),
    ("hasEHFunclets", Properties::HAS_EH_FUNCLETS),
    ("isOutlined", Properties::IS_OUTLINED),
    ("debugInstrRef", Properties::DEBUG_INSTR_REF),
    ("failsVerification", Properties::FAILS_VERIFICATION),
    ("tracksDebugUserValues", Properties::TRACKS_DEBUG_USER_VALUES),
];

/// The properties that follow from the body when the header leaves them out. They always print.
pub const COMPUTED_PROPERTIES: Properties = Properties::NO_PHIS
    .union(Properties::IS_SSA)
    .union(Properties::NO_VREGS)
    .union(Properties::HAS_FAKE_USES);

/// The keys that tie a stack object or an entry value to a source variable.
pub const VARIABLE_KEYS: [&str; 3] = ["debug-info-variable", "debug-info-expression", "debug-info-location"];

/// The boolean attributes of a block, in the order in which they print. `machine-block-address-taken` is not
/// among them, because it prints earlier. `landing-pad` marks an EH pad.
pub fn block_flags(attributes: &mut BlockAttributes) -> [(&'static str, &mut bool); 4] {
    [
        ("landing-pad", &mut attributes.landing_pad),
        ("inlineasm-br-indirect-target", &mut attributes.inline_asm_br_target),
        ("ehfunclet-entry", &mut attributes.eh_funclet_entry),
        ("ehscope-entry", &mut attributes.eh_scope_entry),
    ]
}
