//! Hexagon's `machineFunctionInfo`.

use rllc_mir::text::yaml::{Fields, Writer};
use rllc_mir::{Diagnostic, FunctionInfo, MachineFunction, PhysReg};

pub(super) struct Info {
    /// The register that points into a realigned frame.
    pub aligned_stack_base: Option<PhysReg>,
}

impl Info {
    pub fn read(function: &MachineFunction, fields: Option<&mut Fields<'_, '_>>) -> Result<Self, Diagnostic> {
        let base = fields.and_then(|fields| fields.filled("stackAlignBaseReg"));
        Ok(Self { aligned_stack_base: base.map(|node| node.phys_reg(function.facts())).transpose()? })
    }
}

impl FunctionInfo for Info {
    fn write(&self, function: &MachineFunction, out: &mut Writer<'_>) {
        out.field(
            "stackAlignBaseReg",
            self.aligned_stack_base.map_or(String::new(), |reg| function.reg_text(reg)),
        );
    }
}
