//! MIMG, VIMAGE and VSAMPLE instructions have an opcode for each size of `vdata` and of `vaddr`. Immediates
//! such as `dmask` and `dim` must agree with those sizes.

use rllc_mir::{Instr, InstrFault};

use super::Checked;
use crate::amdgpu::kinds::{self, GATHER4};
use crate::amdgpu::operands::{is_set, named, named_imm};

features!(amdgpu: UNPACKED_D16_VMEM, R128_A16, HAS_A16 = "a16", G16);
operand_names!(amdgpu: VDATA, VADDR0, SRSRC, RSRC, DMASK, DIM, D16, TFE, LWE, R128, A16);

/// For each value of `dim`, the coordinates of a texel, and those of them that have gradients: 1D, 2D, 3D, a
/// cube, arrays of 1D and of 2D, multi-sampled 2D, and an array of that.
const DIMENSIONS: [(u32, u32); 8] = [(1, 1), (2, 2), (3, 3), (3, 2), (2, 1), (3, 2), (3, 2), (4, 2)];

/// No tuple of registers has a size between these.
const LONGEST_EXACT_TUPLE: u32 = 12;
const NEXT_TUPLE: u32 = 16;

pub(super) fn check(instr: Instr<'_>) -> Checked {
    if instr.may_load_or_store() && instr.mem_operands().is_empty() {
        return InstrFault::whole("an access to an image needs a memory operand, such as `:: (load (s32))`");
    }
    if !instr.may_store() {
        check_result(instr)?;
    }
    check_address(instr)
}

fn registers_at(instr: Instr<'_>, index: usize) -> u32 {
    instr.operand_class(index).map_or(0, |class| instr.subtarget().class_size_bits(class).div_ceil(32))
}

fn check_result(instr: Instr<'_>) -> Checked {
    let Some(((index, _), (_, mask))) = named(instr, VDATA).zip(named_imm(instr, DMASK)) else {
        return Ok(());
    };
    let values = if kinds::is(instr, GATHER4) { 4 } else { mask.count_ones() };
    let is_packed = is_set(instr, D16) && !instr.subtarget().has(UNPACKED_D16_VMEM);
    let has_status = is_set(instr, TFE) || is_set(instr, LWE);
    let (needed, given) = (words(values, is_packed) + u32::from(has_status), registers_at(instr, index));
    if needed > given {
        return InstrFault::at(
            index,
            format!("the channels and the status take {needed} registers, but the result has {given}"),
        );
    }
    Ok(())
}

fn words(values: u32, is_packed: bool) -> u32 {
    if is_packed { values.div_ceil(2) } else { values }
}

/// Before gfx10 no operand gives the image's dimensions.
fn check_address(instr: Instr<'_>) -> Checked {
    let Some((index, dim)) = named_imm(instr, DIM) else { return Ok(()) };
    let Some(&dimensions) = usize::try_from(dim).ok().and_then(|dim| DIMENSIONS.get(dim)) else {
        return InstrFault::at(index, "the kind of image is 0 to 7");
    };
    let resource = named(instr, SRSRC).or(named(instr, RSRC));
    let Some(((first, _), (end, _))) = named(instr, VADDR0).zip(resource) else { return Ok(()) };
    let given: u32 = (first..end).map(|index| registers_at(instr, index)).sum();
    let needed = match address_words(instr, dimensions) {
        words if words > LONGEST_EXACT_TUPLE && end == first + 1 => NEXT_TUPLE,
        words => words,
    };
    // In the NSA encoding the last address operand may be a tuple. Its extra registers are ignored if one
    // register for each operand is enough.
    let has_one_each = end > first + 1 && needed as usize == end - first;
    if given != needed && !has_one_each {
        return InstrFault::at(
            first,
            format!("for this kind of image the address takes {needed} registers, not {given}"),
        );
    }
    Ok(())
}

/// The parts of the opcode's name say what the address holds, as in `IMAGE_SAMPLE_C_D_CL_O`.
fn address_words(instr: Instr<'_>, (coordinates, axes): (u32, u32)) -> u32 {
    let subtarget = instr.subtarget();
    let count = |wanted: &[&str]| instr.name().split('_').filter(|part| wanted.contains(part)).count() as u32;
    let is_16_bit = if subtarget.has(R128_A16) {
        is_set(instr, R128)
    } else {
        subtarget.has(HAS_A16) && is_set(instr, A16)
    };
    // An offset, a bias and a depth to compare with are never packed.
    let extras = count(&["O", "B", "C"]);
    let levels = count(&["L", "CL", "MIP"]);
    let place = if count(&["RESINFO"]) != 0 { 1 } else { coordinates + levels };
    // There are gradients along the screen's x and along its y.
    let packs_gradients = count(&["G16"]) != 0 || is_16_bit && !subtarget.has(G16);
    let gradients = count(&["D", "CD"]) * 2 * words(axes, packs_gradients);
    extras + words(place, is_16_bit) + gradients
}
