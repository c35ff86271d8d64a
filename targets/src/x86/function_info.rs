//! X86's `machineFunctionInfo`.

use rllc_mir::text::yaml::{Fields, Writer};
use rllc_mir::{Diagnostic, FunctionInfo, MachineFunction};

/// How the function's tile registers are allocated.
#[derive(Clone, Copy, Default, strum::EnumString, strum::IntoStaticStr, strum::VariantNames)]
enum AmxModel {
    #[default]
    None,
    DirectReg,
    #[strum(serialize = "ManagedRA")]
    Managed,
}

pub(super) struct Info {
    amx_model: AmxModel,
}

impl Info {
    pub fn read(fields: Option<&mut Fields<'_, '_>>) -> Result<Self, Diagnostic> {
        Ok(Self { amx_model: fields.map_or(Ok(AmxModel::None), |fields| fields.choice("amxProgModel"))? })
    }
}

impl FunctionInfo for Info {
    fn write(&self, _: &MachineFunction, out: &mut Writer<'_>) {
        out.field("amxProgModel", <&str>::from(self.amx_model));
    }
}
