//! Finding a target's opcodes, registers and register classes by the names that MIR gives them.

use crate::subtarget::Subtarget;
use crate::{Opcode, PhysReg, RegClassId, SubRegIdx};

/// The common opcodes that all targets share. [`Subtarget::find_opcode`] gives any other.
#[doc(alias = "TargetOpcode")]
pub mod opcodes {
    #[doc(inline)]
    pub use crate::facts::generic::{
        BUNDLE, COPY, DBG_VALUE, EH_LABEL, EXTRACT_SUBREG, IMPLICIT_DEF, INLINEASM, INLINEASM_BR,
        INSERT_SUBREG, KILL, LIFETIME_END, LIFETIME_START, PHI, REG_SEQUENCE, SUBREG_TO_REG,
    };
}

impl Subtarget {
    /// The opcode with a name, such as `ADDXri` or `G_ADD`.
    pub fn find_opcode(&self, name: &str) -> Option<Opcode> {
        self.facts().find_opcode(name)
    }

    /// The physical register with a name, such as `x0`, which has no `$`.
    pub fn find_reg(&self, name: &str) -> Option<PhysReg> {
        self.facts().find_reg(name)
    }

    /// The register class with a name, such as `gpr64`.
    #[doc(alias = "TargetRegisterClass")]
    pub fn find_class(&self, name: &str) -> Option<RegClassId> {
        self.facts().find_class(name)
    }

    /// The subregister index with a name, such as `sub_32`.
    pub fn find_sub_reg_index(&self, name: &str) -> Option<SubRegIdx> {
        self.facts().find_sub_reg_index(name)
    }

    /// A register class's name.
    pub fn class_name(&self, class: RegClassId) -> &'static str {
        self.facts().class_name(class)
    }

    /// Whether a register is in a class.
    pub fn class_contains(&self, class: RegClassId, reg: PhysReg) -> bool {
        self.facts().class_contains(class, reg)
    }

    /// Whether the hardware fixes a register's value, as that of `$xzr`.
    #[doc(alias = "isConstantPhysReg")]
    pub fn is_constant_reg(&self, reg: PhysReg) -> bool {
        self.facts().reg_is_constant(reg)
    }
}
