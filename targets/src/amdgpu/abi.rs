//! AMDGPU's registers and the convention of its callable functions, for running generic MIR as one lane.

use crate::semantics::{Abi, BooleanContents, Convention, Link};

registers!(amdgpu: VGPR0, VGPR1, VGPR2, VGPR3, VGPR4, VGPR5, VGPR6, VGPR7, VGPR8, VGPR9, VGPR10, VGPR11);
registers!(amdgpu: VGPR12, VGPR13, VGPR14, VGPR15, SGPR32, SGPR30_SGPR31);
classes!(amdgpu: VGPR_32, AGPR_32, SREG_32);

pub(crate) fn abi() -> Abi {
    let convention = Convention {
        word_bits: 32,
        integers: &[
            VGPR0, VGPR1, VGPR2, VGPR3, VGPR4, VGPR5, VGPR6, VGPR7, VGPR8, VGPR9, VGPR10, VGPR11, VGPR12,
            VGPR13, VGPR14, VGPR15,
        ],
        integer_results: &[VGPR0, VGPR1],
        floats_overflow_to_integers: true,
        has_no_stack_arguments: true,
        ..Convention::default()
    };
    let plain = Abi::plain(&[VGPR_32, AGPR_32, SREG_32], SGPR32, Link::Register(SGPR30_SGPR31), convention);
    Abi { booleans: [BooleanContents::ZeroOrOne; 2], ..plain }
}
