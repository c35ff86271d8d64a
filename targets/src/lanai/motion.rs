//! What may move on Lanai.

use rllc_mir::{MotionHooks, PhysReg};

use super::Lanai;

registers!(lanai: SP);

impl MotionHooks for Lanai {
    fn stack_pointer(&self) -> PhysReg {
        SP
    }
}
