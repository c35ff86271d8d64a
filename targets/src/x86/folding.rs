//! The register forms of X86's instructions that have a memory operand, by `facts/x86/folding.txt`.

use rllc_mir::facts::Blob;
use rllc_mir::{Form, Instr, Opcode, Operand, Reg, Unfolded};
use zerocopy::{FromBytes, Immutable};

use crate::common::views::Views;

/// A base, a scale, an index, a displacement and a segment.
pub(super) const ADDRESS_OPERANDS: usize = 5;

/// `pack/folding.rs` writes the fields in this order.
#[derive(FromBytes, Immutable)]
#[repr(C)]
struct Fold {
    opcode: Opcode,
    register_form: Opcode,
    /// Where the address starts.
    position: u8,
    /// How many registers it stands for: two where the instruction updates memory.
    replaced: u8,
    alignment: u16,
}

/// Sorted by opcode.
pub(crate) struct Folds(&'static [Fold]);

impl Folds {
    pub fn new(blob: Blob) -> Self {
        Self(blob.table("folds"))
    }
}

pub(super) fn unfold(instr: Instr<'_>, memory: Reg) -> Option<Unfolded<'_>> {
    let folds = Views::of(instr.facts()).folds.0;
    let fold = &folds[folds.binary_search_by_key(&instr.opcode(), |fold| fold.opcode).ok()?];
    let start = usize::from(fold.position);
    let (leading, trailing) =
        (instr.operands().get(..start)?, instr.operands().get(start + ADDRESS_OPERANDS..)?);
    let results = instr.facts().opcode(fold.register_form).num_defs();
    let stand_in =
        |position| if position < results { Operand::def_of(memory) } else { Operand::use_of(memory) };
    let stand_ins = (start..start + usize::from(fold.replaced)).map(stand_in);
    let operands = leading.iter().copied().chain(stand_ins).chain(trailing.iter().copied()).collect();
    let form = Form { function: instr.function(), opcode: fold.register_form, operands };
    Some(Unfolded { form, alignment: fold.alignment.max(1).into() })
}
