//! AMDGPU's calling conventions, by kind.

use rllc_mir::MachineFunction;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Convention {
    Kernel,
    ComputeShader,
    GraphicsShader,
    Chain,
    GraphicsCallable,
    Callable,
}

impl Convention {
    pub fn of(function: &MachineFunction) -> Self {
        match function.calling_convention() {
            "amdgpu_kernel" | "spir_kernel" => Self::Kernel,
            "amdgpu_cs" => Self::ComputeShader,
            "amdgpu_vs" | "amdgpu_ls" | "amdgpu_hs" | "amdgpu_es" | "amdgpu_gs" | "amdgpu_ps" => {
                Self::GraphicsShader
            }
            "amdgpu_cs_chain" | "amdgpu_cs_chain_preserve" => Self::Chain,
            "amdgpu_gfx" | "amdgpu_gfx_whole_wave" => Self::GraphicsCallable,
            _ => Self::Callable,
        }
    }

    /// Whether the hardware starts the function.
    pub fn is_entry(self) -> bool {
        matches!(self, Self::Kernel | Self::ComputeShader | Self::GraphicsShader)
    }
}
