//! RISC-V's `machineFunctionInfo`.

use rllc_mir::text::yaml::{Fields, Writer};
use rllc_mir::{Diagnostic, FunctionInfo, MachineFunction};

#[derive(Default)]
pub(super) struct Info {
    var_args_frame_index: i32,
    var_args_save_size: i32,
}

impl Info {
    /// That of a variadic function with no `G_VASTART`, which alone would need the frame index.
    pub fn with_save_area(bytes: u32) -> Self {
        Self { var_args_save_size: bytes as i32, ..Self::default() }
    }

    pub fn read(fields: Option<&mut Fields<'_, '_>>) -> Result<Self, Diagnostic> {
        let Some(fields) = fields else { return Ok(Self::default()) };
        Ok(Self {
            var_args_frame_index: fields.int("varArgsFrameIndex", 0)?,
            var_args_save_size: fields.int("varArgsSaveSize", 0)?,
        })
    }
}

impl FunctionInfo for Info {
    fn write(&self, _: &MachineFunction, out: &mut Writer<'_>) {
        out.field("varArgsFrameIndex", self.var_args_frame_index);
        out.field("varArgsSaveSize", self.var_args_save_size);
    }
}
