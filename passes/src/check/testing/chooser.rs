//! Makes up a value for each input that a run meets for the first time.

use std::hash::BuildHasher;

use fastrand::Rng;
use rllc_mir::{InstrId, LiteralKind, MachineFunction, Operand, PhysReg};
use rllc_targets::semantics::mask;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::inputs::{Destination, Input};
use super::signature::Domain;
use crate::simulate::run::{Machine, OPEN_MEMORY};

/// Made-up pointers are aligned for any vector.
const POINTER_ALIGNMENT: u64 = 64;

#[derive(Clone, Copy)]
enum Sort {
    Zero,
    Small,
    FromCode,
    Edge,
    Float,
    Pointer,
    Random,
}

/// The sorts of value that a run draws from. Tame ones reach the end of a function, and wild ones tell two apart.
const STYLES: [&[Sort]; 4] = {
    use Sort::*;
    [
        &[Zero, Zero, Small, Small, Small, FromCode],
        &[Zero, Small, Small, FromCode, FromCode, Edge, Pointer, Random],
        &[Zero, Small, FromCode, Edge, Edge, Float, Pointer, Random, Random],
        &[Small, Float, Random, Random, Random, Random],
    ]
};

/// What mending an address or a loop has shown about the inputs that one instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Pointer,
    /// A pointer that ends a loop if it is null.
    Link,
    Index,
    /// A number that a loop runs up to.
    Count,
}

pub(super) struct Chooser {
    /// All choices follow from it and the input, so a run that is changed in one place keeps the rest.
    pub seed: u64,
    pointer_bits: u32,
    constants: Vec<u128>,
    roles: FxHashMap<(Option<InstrId>, PhysReg), Role>,
}

fn role_key(input: Input, reader: Option<InstrId>) -> (Option<InstrId>, PhysReg) {
    (reader, if let Destination::Register(reg, _) = input.to { reg } else { PhysReg::NONE })
}

impl Chooser {
    pub fn new(functions: [&MachineFunction; 2]) -> Self {
        let mut constants = vec![1];
        for function in functions {
            for operand in
                function.instrs().filter(|instr| !instr.is_debug()).flat_map(|instr| instr.operands())
            {
                let number = match *operand {
                    Operand::Literal(LiteralKind::TypedInt, text) => {
                        function.text(text).rsplit(' ').next().and_then(|digits| digits.parse().ok())
                    }
                    _ => operand.imm().map(i128::from),
                };
                constants.extend(number.map(i128::cast_unsigned));
            }
        }
        constants.sort_unstable();
        constants.dedup();
        let pointer_bits = functions[0].subtarget().triple().pointer_bits();
        Self { seed: 0, pointer_bits, constants, roles: FxHashMap::default() }
    }

    pub fn learn(&mut self, input: Input, reader: Option<InstrId>, role: Role) {
        self.roles.insert(role_key(input, reader), role);
    }

    pub fn is_pointer(&self, input: Input, reader: Option<InstrId>) -> bool {
        matches!(self.roles.get(&role_key(input, reader)), Some(Role::Pointer | Role::Link))
    }

    fn chance(&self, about: impl std::hash::Hash) -> Rng {
        Rng::with_seed(FxBuildHasher.hash_one((self.seed, about)))
    }

    /// Whether a call has changed the memory that is read next.
    pub fn overwrites(&self, input: Input) -> bool {
        self.chance((input, "overwrites")).u64(..8) < [0, 2, 6][(self.seed / 4 % 3) as usize]
    }

    pub fn pointer(&self, chance: &mut Rng) -> u128 {
        let within = POINTER_ALIGNMENT * chance.u64(..8);
        u128::from(match self.pointer_bits {
            64 => (chance.u64(1..1 << 14) << 32) + within,
            _ => OPEN_MEMORY + (chance.u64(1..1 << 14) << 16) + within,
        })
    }

    pub fn value(&self, input: Input, reader: Option<InstrId>, domain: Domain) -> u128 {
        let mut chance = self.chance(input);
        let bits = domain.typed_bits.unwrap_or(domain.width).min(domain.width);
        let value = match self.roles.get(&role_key(input, reader)) {
            Some(Role::Index) if chance.u8(..8) != 0 => chance.u128(..4),
            Some(Role::Count) if chance.u8(..8) != 0 => chance.u128(..5),
            Some(Role::Link) => {
                if chance.bool() {
                    0
                } else {
                    self.pointer(&mut chance)
                }
            }
            role if role == Some(&Role::Pointer) || domain.pointer.is_some() => {
                // There are few arguments, so it costs little to mend those that must be valid or aligned.
                let is_argument = input.call == 0 && matches!(input.to, Destination::Register(..));
                match chance.u8(..32) {
                    0 => self.number(bits, &mut chance),
                    1..=3 if is_argument => self.number(bits, &mut chance),
                    4..=7 if is_argument => self.pointer(&mut chance) + (1 << chance.u32(..5)),
                    _ => self.pointer(&mut chance),
                }
            }
            _ => self.number(bits, &mut chance),
        };
        // The bits above a narrow argument are junk, unless the domain says otherwise.
        let junk = if chance.bool() { chance.u128(..) & !mask(bits) } else { 0 };
        allowed(&domain, value & mask(bits) | junk)
    }

    fn number(&self, bits: u32, chance: &mut Rng) -> u128 {
        if bits > 64 || bits == 64 && chance.u8(..16) == 0 {
            let half = bits / 2;
            return self.number(bits - half, chance) << half | self.number(half, chance) & mask(half);
        }
        let style = STYLES[(self.seed % 4) as usize];
        match style[chance.usize(..style.len())] {
            Sort::Zero => 0,
            Sort::Small => chance.u128(1..9),
            Sort::FromCode => {
                let step = [0, 0, 1, -1][chance.usize(..4)];
                self.constants[chance.usize(..self.constants.len())].wrapping_add_signed(step)
            }
            Sort::Edge => {
                let bit = [0, 7, 8, 15, 16, 31, 32, bits.saturating_sub(1)][chance.usize(..8)];
                let edge = (1u128 << bit).wrapping_add_signed(chance.i128(-2..=1));
                if chance.bool() { edge } else { edge.wrapping_neg() }
            }
            Sort::Float => {
                let edges = [f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -0.0];
                let ordinary = f64::from(chance.i32(-4000..4000)) / 24.0;
                let number = edges.get(chance.usize(..16)).copied().unwrap_or(ordinary);
                if bits == 64 { number.to_bits().into() } else { (number as f32).to_bits().into() }
            }
            Sort::Pointer if bits == self.pointer_bits => self.pointer(chance),
            Sort::Pointer | Sort::Random => chance.u128(..),
        }
    }
}

/// The nearest value of a domain that cannot be taken for an address in only one of two functions.
pub(super) fn allowed(domain: &Domain, value: u128) -> u128 {
    let value = domain.fit(value);
    if domain.width >= 32 && Machine::is_unstable_address(value) {
        domain.fit(value ^ 1 << 28)
    } else {
        value
    }
}
