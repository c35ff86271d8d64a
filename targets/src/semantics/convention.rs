//! Where the C calling convention puts scalar arguments and results.

use rllc_mir::llvm_ir::{Module, TypeShape};
use rllc_mir::{MachineFunction, PhysReg};

/// The C calling convention of a target, for scalars.
#[derive(Clone, Debug, Default)]
pub struct Convention {
    /// The width of an integer register, and of a slot on the stack.
    pub word_bits: u32,
    pub integers: &'static [PhysReg],
    pub floats: &'static [PhysReg],
    pub integer_results: &'static [PhysReg],
    /// Without one, a floating-point result is returned as an integer.
    pub float_result: Option<PhysReg>,
    /// The widest float that goes into a floating-point register, or 0 for any.
    pub widest_float: u32,
    /// The offset of the first argument on the stack, counted as that of a fixed stack object is.
    pub first_stack_offset: u64,
    /// Whether a float goes into an integer register when there is no other left, as on RISC-V.
    pub floats_overflow_to_integers: bool,
    /// Whether a float also uses up an integer register, as on PowerPC.
    pub floats_shadow_integers: bool,
    /// Whether a register holds a `float` as a `double`, as on PowerPC.
    pub holds_floats_as_doubles: bool,
    /// Whether an integer of two words starts in an even register, as on AArch64.
    pub aligns_pairs: bool,
    /// Whether arguments on the stack take only their own size, as on Darwin's AArch64.
    pub packs_stack: bool,
    /// Whether arguments beyond the listed registers have a place that is not described here.
    pub has_no_stack_arguments: bool,
}

/// The type of a scalar argument or result, with its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passed {
    Integer(u32),
    Float(u32),
}

impl Passed {
    /// How a type of the IR is passed, if it is a scalar of at most 128 bits.
    pub fn of(module: &Module, type_text: &str) -> Option<Self> {
        match module.type_shape(type_text) {
            TypeShape::Integer(bits @ 1..=128) => Some(Self::Integer(bits as u32)),
            TypeShape::Pointer(space) => module.pointer_bits(space).map(Self::Integer),
            TypeShape::Float(bits @ (16 | 32 | 64)) if type_text != "bfloat" => {
                Some(Self::Float(bits as u32))
            }
            _ => None,
        }
    }

    pub fn bits(self) -> u32 {
        let (Self::Integer(bits) | Self::Float(bits)) = self;
        bits
    }
}

/// Where an argument or a result is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// In integer registers, a word in each, in the order of memory.
    Integers(&'static [PhysReg]),
    Float(PhysReg),
    /// At an offset, in a slot of so many bytes.
    Stack(u64, u64),
}

/// How far the arguments so far reach.
#[derive(Clone, Copy, Debug, Default)]
pub struct Assigned {
    pub integers: usize,
    pub floats: usize,
    pub stack_bytes: u64,
}

impl Convention {
    /// The place of each argument. There is none if one of several words does not fit in the registers that
    /// are left, since targets differ there.
    pub fn arguments(&self, types: &[Passed]) -> Option<Vec<Passing>> {
        let mut assigned = Assigned::default();
        types.iter().map(|&passed| self.assign(passed, &mut assigned)).collect()
    }

    /// What the named parameters of a function take, if all are scalars.
    pub(crate) fn named_parameters(&self, function: &MachineFunction) -> Option<Assigned> {
        let mut assigned = Assigned::default();
        for parameter in function.ir()?.parameters() {
            if parameter.has_attribute("byval") {
                return None;
            }
            self.assign(Passed::of(function.module(), parameter.type_text)?, &mut assigned)?;
        }
        Some(assigned)
    }

    fn assign(&self, passed: Passed, assigned: &mut Assigned) -> Option<Passing> {
        let is_float = matches!(passed, Passed::Float(_));
        if let Some(&reg) = self.floats.get(assigned.floats).filter(|_| self.fits_float_register(passed)) {
            assigned.floats += 1;
            if self.floats_shadow_integers && assigned.integers < self.integers.len() {
                assigned.integers += 1;
            } else if self.floats_shadow_integers {
                assigned.stack_bytes += u64::from(self.word_bits / 8);
            }
            return Some(Passing::Float(reg));
        }
        let words = passed.bits().div_ceil(self.word_bits) as usize;
        if (!is_float || self.floats_overflow_to_integers) && !self.integers.is_empty() {
            let first = assigned.integers.next_multiple_of(if self.aligns_pairs { words } else { 1 });
            if words > 2 || words == 2 && first + words > self.integers.len() {
                return None;
            }
            if let Some(regs) = self.integers.get(first..first + words) {
                assigned.integers = first + words;
                return Some(Passing::Integers(regs));
            }
        }
        if self.has_no_stack_arguments {
            return None;
        }
        let mut bytes = words as u64 * u64::from(self.word_bits / 8);
        if self.packs_stack {
            bytes = u64::from(passed.bits().div_ceil(8).next_power_of_two());
            assigned.stack_bytes = assigned.stack_bytes.next_multiple_of(bytes);
        }
        assigned.stack_bytes += bytes;
        Some(Passing::Stack(self.first_stack_offset + assigned.stack_bytes - bytes, bytes))
    }

    fn fits_float_register(&self, passed: Passed) -> bool {
        matches!(passed, Passed::Float(bits) if bits <= self.widest_float || self.widest_float == 0)
    }

    pub fn result(&self, passed: Passed) -> Option<Passing> {
        match (passed, self.float_result) {
            (_, Some(reg)) if self.fits_float_register(passed) => Some(Passing::Float(reg)),
            (Passed::Float(_), None) if !self.floats_overflow_to_integers => None,
            _ => self
                .integer_results
                .get(..passed.bits().div_ceil(self.word_bits) as usize)
                .map(Passing::Integers),
        }
    }
}
