//! The states that a case starts from: edge and random values, and an address within the test's memory.

use fastrand::Rng;
use rllc_mir::{Extension, Instr, PhysReg};

use super::Job;
use super::platforms::{Field, MEMORY_ADDRESS};

/// Where in the memory an access starts, unless it is misaligned.
const ACCESS_OFFSET: u64 = 32;

/// What all lanes of one state are. An opcode's own type is not known, so each gets every kind.
#[derive(Clone, Copy)]
enum Lane {
    Integer(u32),
    /// The width, and the bits of the fraction.
    Float(u32, u32),
    /// As PowerPC holds a `float`.
    SingleAsDouble,
}

const LANES: [Lane; 12] = [
    Lane::Integer(8),
    Lane::Integer(16),
    Lane::Integer(32),
    Lane::Integer(64),
    Lane::Integer(64),
    Lane::Float(16, 10),
    Lane::Float(32, 23),
    Lane::Float(32, 23),
    Lane::Float(64, 52),
    Lane::Float(64, 52),
    Lane::Float(128, 112),
    Lane::SingleAsDouble,
];

pub struct Input {
    pub bytes: Vec<u8>,
    pub is_misaligned: bool,
}

pub fn made_up(job: &Job<'_>, instr: Instr<'_>, rng: &mut Rng) -> Input {
    let (state, lane) = (&job.state, LANES[rng.usize(..LANES.len())]);
    let width = match lane {
        Lane::Integer(width) | Lane::Float(width, _) => width,
        Lane::SingleAsDouble => 64,
    };
    // Drawing from a few values makes equal operands common.
    let few: Vec<u128> = (0..rng.usize(1..4)).map(|_| value(lane, rng)).collect();
    let repeats = [0, 0, 4, 8][rng.usize(..4)];
    let mut bytes = vec![0; state.memory.end];
    for chunk in bytes.chunks_mut(width as usize / 8) {
        let value = if rng.u32(..8) < repeats { few[rng.usize(..few.len())] } else { value(lane, rng) };
        chunk.copy_from_slice(&value.to_le_bytes()[..chunk.len()]);
    }
    for field in &state.fields {
        if let Some(flags) = field.flags {
            bytes[field.bytes.clone()].copy_from_slice(&(rng.u64(..) & flags).to_le_bytes());
        }
    }
    if job.platform.has_nan_boxes {
        box_floats(job, instr, &mut bytes);
    }
    let misalignment = if rng.u32(..8) == 0 { rng.u64(1..16) } else { 0 };
    let is_aimed = aim(job, instr, MEMORY_ADDRESS + ACCESS_OFFSET + misalignment, &mut bytes).is_some();
    Input { bytes, is_misaligned: is_aimed && misalignment != 0 }
}

fn value(lane: Lane, rng: &mut Rng) -> u128 {
    match lane {
        Lane::Integer(width) => {
            let near = rng.i128(-1..=1);
            let number = match rng.u32(..8) {
                0 => near,
                1 => (1 << (width - 1)) + near,
                2 => (1 << rng.u32(..width)) + near,
                3 => -(1 << rng.u32(..width)) + near,
                4 => rng.i128(-4..=i128::from(width) + 4),
                _ => rng.i128(..),
            };
            number.cast_unsigned()
        }
        Lane::Float(width, fraction_bits) => float(width, fraction_bits, rng),
        Lane::SingleAsDouble => f64::from(f32::from_bits(float(32, 23, rng) as u32)).to_bits().into(),
    }
}

/// Zeros, subnormals, infinities, NaNs, ties, and numbers near the limits of the integers.
fn float(width: u32, fraction_bits: u32, rng: &mut Rng) -> u128 {
    let top = (1 << (width - 1 - fraction_bits)) - 1;
    let (bias, ones) = (top / 2, (1 << fraction_bits) - 1);
    let exponent: u128 = match rng.u32(..10) {
        0 => 0,
        1 => top,
        2 => [1, top - 1][rng.usize(..2)],
        3 => (bias + [15, 16, 30, 31, 32, 62, 63, 64][rng.usize(..8)]).min(top),
        4 => rng.u128(..top),
        _ => bias - 2 + rng.u128(..8),
    };
    let fraction = match rng.u32(..6) {
        0 | 1 => 0,
        2 => [1, ones][rng.usize(..2)],
        3 => rng.u128(..8) << (fraction_bits - 3),
        _ => rng.u128(..) & ones,
    };
    u128::from(rng.bool()) << (width - 1) | exponent << fraction_bits | fraction
}

fn field_of<'j>(job: &'j Job<'_>, instr: Instr<'_>, reg: PhysReg) -> Option<&'j Field> {
    job.state.fields.iter().find(|field| instr.facts().regs_overlap(field.reg, reg))
}

fn box_floats(job: &Job<'_>, instr: Instr<'_>, bytes: &mut [u8]) {
    let facts = instr.facts();
    for reg in instr.uses().filter_map(|used| used.reg.phys()) {
        if let Some(field) = field_of(job, instr, reg).filter(|field| field.name.starts_with('f'))
            && let Some(bits) =
                facts.sub_reg_index(field.reg, reg).and_then(|index| facts.sub_reg_size(index))
        {
            bytes[field.bytes.start + bits as usize / 8..field.bytes.end].fill(0xff);
        }
    }
}

/// Sets the base register so that `mem_access` gives an address. If it is wrong, the processor goes elsewhere.
fn aim(job: &Job<'_>, instr: Instr<'_>, address: u64, bytes: &mut [u8]) -> Option<()> {
    let access = instr.mem_access().ok()?;
    let place = |position| Some(field_of(job, instr, instr.reg(position)?.phys()?)?.bytes.clone());
    let mut base = address.wrapping_sub(access.offset.cast_unsigned());
    if let Some(index) = access.index {
        let whole = i64::from_le_bytes(bytes[place(index.operand)?].try_into().ok()?);
        let extended = match index.extension {
            Extension::Signed32 => i64::from(whole as i32),
            Extension::Unsigned32 => i64::from(whole as u32),
            _ => whole,
        };
        base = base.wrapping_sub(extended.wrapping_mul(index.scale).cast_unsigned());
    }
    bytes[place(*access.bases.first()?)?][..8].copy_from_slice(&base.to_le_bytes());
    Some(())
}
