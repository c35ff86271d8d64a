//! The types of generic instructions.

use rllc_mir::facts::generic::*;
use rllc_mir::{
    AtomicOrdering, Instr, InstrFault, LiteralKind, LowLevelType, Operand, Properties, RegConstraint,
    SymbolKind,
};

use super::{Checked, require, require_at};

type Type = LowLevelType;

fn type_at(instr: Instr<'_>, index: usize) -> Result<Type, InstrFault> {
    let ty = instr.operand(index).and_then(Operand::vreg).and_then(|reg| instr.function().vreg(reg).ty);
    ty.map_or_else(|| InstrFault::at(index, "expected a virtual register with a type"), Ok)
}

fn literal(instr: Instr<'_>, index: usize, kind: LiteralKind) -> Option<&str> {
    match *instr.operand(index)? {
        Operand::Literal(found, text) if found == kind => Some(instr.function().text(text)),
        _ => None,
    }
}

fn same_shape(a: Type, b: Type) -> Checked {
    let agrees = a.elements() == b.elements() && a.is_scalable() == b.is_scalable();
    if agrees {
        Ok(())
    } else {
        InstrFault::whole(format!("`{a}` and `{b}` must both be scalars, or vectors of one length"))
    }
}

fn holds_pointers(ty: Type) -> bool {
    ty.address_space().is_some()
}

/// Operands that the opcode gives one type index must have one type.
fn check_declared(instr: Instr<'_>) -> Checked {
    let mut types = [None; 8];
    for (index, desc) in instr.facts().operands(instr.opcode()).iter().enumerate() {
        if let Some(slot) = desc.generic_type_index().and_then(|type_index| types.get_mut(type_index)) {
            let ty = type_at(instr, index)?;
            let wanted = *slot.get_or_insert(ty);
            if !ty.mixes_with(wanted) {
                return InstrFault::at(
                    index,
                    format!("this operand is `{ty}`, but must be `{wanted}` like an earlier one"),
                );
            }
        }
    }
    let physical =
        instr.reg_operands().find(|(_, operand)| operand.reg.is_physical() && !operand.is_implicit());
    physical.map_or(Ok(()), |(index, _)| {
        InstrFault::at(index, "a generic instruction takes no physical register")
    })
}

pub(super) fn check(instr: Instr<'_>) -> Checked {
    let function = instr.function();
    let is_hint = matches!(instr.opcode(), G_ASSERT_SEXT | G_ASSERT_ZEXT | G_ASSERT_ALIGN);
    require(
        is_hint || !function.has(Properties::SELECTED),
        "a function that is `selected` has no generic instruction",
    )?;
    check_declared(instr)?;
    let ty = |index| type_at(instr, index);
    match instr.opcode() {
        G_ASSERT_SEXT | G_ASSERT_ZEXT | G_SEXT_INREG => {
            let bits = instr.imm(2).unwrap_or(0);
            require_at(
                2,
                bits >= 1 && (bits as u64) < ty(1)?.element().bits(),
                "the width must be at least 1, and less than the type's",
            )?;
            require(!is_hint || keeps_bank(instr), "an assertion cannot change the register's bank or class")
        }
        G_ASSERT_ALIGN => {
            require_at(2, instr.imm(2).is_some_and(|bytes| bytes >= 1), "an alignment is at least 1")
        }
        G_CONSTANT | G_FCONSTANT => constant(instr, ty(0)?),
        G_LOAD | G_STORE | G_SEXTLOAD | G_ZEXTLOAD => load_or_store(instr, ty(0)?, ty(1)?),
        G_PHI => {
            for index in (1..instr.operands().len()).step_by(2) {
                require_at(index, ty(index)?.mixes_with(ty(0)?), "a PHI's values must have its type")?;
            }
            Ok(())
        }
        G_BITCAST => {
            require(
                ty(0)?.is_pointer() == ty(1)?.is_pointer(),
                "a bit cast cannot turn a pointer into another kind of value, or back",
            )?;
            require(ty(0)?.bits() == ty(1)?.bits(), "a bit cast must keep the size")?;
            require(ty(0)? != ty(1)?, "a bit cast must change the type")
        }
        G_INTTOPTR | G_PTRTOINT | G_ADDRSPACE_CAST => {
            same_shape(ty(0)?, ty(1)?)?;
            require_at(
                0,
                holds_pointers(ty(0)?) == (instr.opcode() != G_PTRTOINT),
                "the result is of the wrong kind, integer or pointer",
            )?;
            require_at(
                1,
                holds_pointers(ty(1)?) == (instr.opcode() != G_INTTOPTR),
                "the source is of the wrong kind, integer or pointer",
            )?;
            require(
                ty(0)?.address_space() != ty(1)?.address_space(),
                "the cast must change the address space",
            )
        }
        G_PTR_ADD | G_PTRMASK => {
            require_at(1, holds_pointers(ty(1)?), "expected a pointer")?;
            require_at(2, !holds_pointers(ty(2)?), "expected an integer")?;
            if instr.opcode() == G_PTRMASK {
                return same_shape(ty(0)?, ty(2)?);
            }
            let index_bits = function.module().index_bits(ty(1)?.address_space().unwrap_or(0));
            require_at(
                2,
                ty(2)?.element().bits() == u64::from(index_bits).next_multiple_of(8),
                "the offset must be as wide as the address space's indices",
            )
        }
        G_SEXT | G_ZEXT | G_ANYEXT | G_FPEXT | G_TRUNC | G_FPTRUNC => {
            let (to, from) = (ty(0)?, ty(1)?);
            require(
                !holds_pointers(to) && !holds_pointers(from),
                "a pointer cannot be extended or truncated",
            )?;
            same_shape(to, from)?;
            match instr.opcode() {
                G_TRUNC | G_FPTRUNC => {
                    require(to.bits() < from.bits(), "a truncation must make the type narrower")
                }
                _ => require(to.bits() > from.bits(), "an extension must make the type wider"),
            }
        }
        G_SELECT if ty(1)?.is_vector() => same_shape(ty(0)?, ty(1)?),
        G_ICMP | G_FCMP => same_shape(ty(0)?, ty(2)?),
        G_SCMP | G_UCMP => {
            require(
                !holds_pointers(ty(0)?) && !holds_pointers(ty(1)?),
                "a three-way comparison takes no pointer",
            )?;
            require_at(0, ty(0)?.element().bits() >= 2, "the result needs at least 2 bits")?;
            same_shape(ty(0)?, ty(1)?)
        }
        G_SHL | G_LSHR | G_ASHR | G_ROTL | G_ROTR => require(
            ty(1)?.is_vector() == ty(2)?.is_vector(),
            "the value and the amount must both be scalars, or both vectors",
        ),
        G_SBFX | G_UBFX => require(!ty(0)?.is_vector(), "a bit field cannot be taken from a vector"),
        G_LROUND | G_LLROUND => {
            require(!ty(0)?.is_pointer() && !ty(1)?.is_pointer(), "a pointer cannot be rounded")
                .and(same_shape(ty(0)?, ty(1)?))
        }
        G_IS_FPCLASS => same_shape(ty(0)?, ty(1)?).and(require_at(
            2,
            instr.imm(2).is_some_and(|set| (0..1024).contains(&set)),
            "expected a set of classes, from 0 to 1023",
        )),
        G_EXTRACT => bit_range(instr, 2, ty(0)?, ty(1)?),
        G_INSERT => bit_range(instr, 3, ty(2)?, ty(0)?),
        G_JUMP_TABLE | G_BRJT => {
            require_at(0, ty(0)?.is_pointer(), "expected a pointer")?;
            require_at(
                1,
                instr.operands()[1].symbol().is_some_and(|table| table.kind == SymbolKind::JumpTable),
                "expected a jump table",
            )?;
            require(instr.opcode() == G_JUMP_TABLE || !ty(2)?.is_pointer(), "the index must be an integer")
        }
        G_DYN_STACKALLOC => require_at(0, ty(0)?.is_pointer(), "expected a pointer").and(require_at(
            1,
            ty(1)?.is_scalar(),
            "expected an integer",
        )),
        G_INTRINSIC
        | G_INTRINSIC_W_SIDE_EFFECTS
        | G_INTRINSIC_CONVERGENT
        | G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS => {
            let at = instr.explicit_def_count();
            require_at(
                at,
                literal(instr, at, LiteralKind::Intrinsic).is_some(),
                "expected `intrinsic(@llvm.NAME)`",
            )
        }
        G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE | G_MEMSET | G_BZERO => block_operation(instr),
        G_BR | G_BRCOND => require(
            instr.operands().iter().any(|operand| operand.block().is_some()),
            "the branch names no block",
        ),
        _ => vectors(instr),
    }
}

/// The result may be less constrained than the source: not at all, or only to the bank of the source's
/// class.
fn keeps_bank(instr: Instr<'_>) -> bool {
    let (function, facts) = (instr.function(), instr.facts());
    let constraint =
        |index| instr.operand(index).and_then(Operand::vreg).map(|reg| function.vreg(reg).constraint);
    match (constraint(0), constraint(1)) {
        (Some(RegConstraint::None), _) => true,
        (Some(RegConstraint::Bank(bank)), Some(RegConstraint::Class(class))) => {
            // The facts do not say which bank a target chooses for a class that none covers.
            let mut banks = facts.banks();
            facts.bank_covers(bank, class) || !banks.any(|other| facts.bank_covers(other, class))
        }
        (result, source) => result == source,
    }
}

fn constant(instr: Instr<'_>, ty: Type) -> Checked {
    require_at(0, !ty.is_vector(), "a constant cannot be a vector")?;
    let kind = if instr.opcode() == G_CONSTANT { LiteralKind::TypedInt } else { LiteralKind::Float };
    let bits = match literal(instr, 1, kind).and_then(|text| text.split(' ').next()) {
        None if kind == LiteralKind::Float => {
            return InstrFault::at(1, "expected a type and a number, such as `float 1.0`");
        }
        None => return InstrFault::at(1, "expected a type and an integer, such as `i32 7`"),
        Some("half" | "bfloat") => 16,
        Some("float") => 32,
        Some("double") => 64,
        Some("x86_fp80") => 80,
        Some(other) => other.strip_prefix('i').and_then(|bits| bits.parse().ok()).unwrap_or(128),
    };
    require_at(1, bits == ty.bits(), "the constant is not as wide as its register")
}

fn load_or_store(instr: Instr<'_>, value: Type, pointer: Type) -> Checked {
    use AtomicOrdering::{AcqRel, Acquire, Release};
    require_at(1, pointer.is_pointer(), "expected a pointer")?;
    let [access] = instr.mem_operands() else {
        return InstrFault::whole("a generic load or store needs exactly one memory operand");
    };
    let fits = access.ty.is_none_or(|stored| match instr.opcode() {
        // How the two compare depends on `vscale`.
        _ if value.is_scalable() && !stored.is_scalable() => true,
        G_SEXTLOAD | G_ZEXTLOAD => stored.bits() < value.bits(),
        _ => stored.bits().div_ceil(8) <= value.bits().div_ceil(8),
    });
    require(fits, "the memory operand is too wide for the register")?;
    let misplaced = if instr.opcode() == G_STORE { Acquire } else { Release };
    require(
        access.ordering != misplaced && access.ordering != AcqRel,
        "a load cannot release, and a store cannot acquire",
    )
}

fn bit_range(instr: Instr<'_>, offset: usize, part: Type, whole: Type) -> Checked {
    require(part.bits() < whole.bits(), "the part must be narrower than the whole")?;
    let start = instr.imm(offset).and_then(|start| u64::try_from(start).ok());
    require_at(
        offset,
        start.is_some_and(|start| start + part.bits() <= whole.bits()),
        "the part reaches past the end of the whole",
    )
}

/// `G_MEMCPY`, `G_MEMSET` and the like store through their first pointer, and a copy loads through its
/// second.
fn block_operation(instr: Instr<'_>) -> Checked {
    let copies = !matches!(instr.opcode(), G_MEMSET | G_BZERO);
    let accesses = instr.mem_operands();
    let shapes = accesses.iter().map(|access| (access.is_store(), access.is_load()));
    let wanted = [(true, false), (false, true)].into_iter().take(1 + usize::from(copies));
    require(
        shapes.eq(wanted),
        if copies {
            "expected two memory operands: a store, then a load"
        } else {
            "expected one memory operand, a store"
        },
    )?;
    require(
        accesses.iter().all(|access| access.size() == accesses[0].size()),
        "the memory operands differ in size",
    )?;
    for (index, access) in accesses.iter().enumerate() {
        let ty = type_at(instr, index)?;
        require_at(
            index,
            ty.is_pointer() && ty.address_space() == Some(access.address_space),
            "expected a pointer into the memory operand's address space",
        )?;
    }
    let last = instr.operands().len() - 1;
    require_at(
        last,
        instr.opcode() == G_MEMCPY_INLINE || matches!(instr.imm(last), Some(0 | 1)),
        "whether this is a tail call is 0 or 1",
    )
}

/// The one type of the operands in a range, and how many they are.
fn uniform(instr: Instr<'_>, range: std::ops::Range<usize>) -> Result<(Type, u64), InstrFault> {
    let first = type_at(instr, range.start)?;
    for index in range.clone() {
        require_at(index, type_at(instr, index)?.mixes_with(first), "all the pieces must have one type")?;
    }
    Ok((first, range.len() as u64))
}

fn vectors(instr: Instr<'_>) -> Checked {
    let (ty, count) = (|index| type_at(instr, index), instr.operands().len());
    let lanes = |ty: Type| u64::from(ty.elements().unwrap_or(0));
    match instr.opcode() {
        G_MERGE_VALUES => {
            let (piece, pieces) = uniform(instr, 1..count)?;
            require(
                !ty(0)?.is_vector() && !piece.is_vector(),
                "vectors are joined by `G_BUILD_VECTOR` or `G_CONCAT_VECTORS`",
            )?;
            require(
                ty(0)?.bits() == piece.bits().saturating_mul(pieces),
                "the pieces do not add up to the result",
            )
        }
        G_UNMERGE_VALUES => {
            let ((piece, pieces), whole) = (uniform(instr, 0..count - 1)?, ty(count - 1)?);
            require(!piece.is_vector() || whole.is_vector(), "only a vector can be split into vectors")?;
            require(
                whole.bits() == piece.bits().saturating_mul(pieces),
                "the pieces do not add up to the source",
            )
        }
        G_BUILD_VECTOR | G_BUILD_VECTOR_TRUNC => {
            let (piece, pieces) = uniform(instr, 1..count)?;
            require(ty(0)?.is_vector() && !piece.is_vector(), "expected scalars that make a vector")?;
            if instr.opcode() == G_BUILD_VECTOR_TRUNC {
                return require(
                    piece.bits() > ty(0)?.element().bits(),
                    "the pieces must be wider than the elements",
                );
            }
            require(piece.mixes_with(ty(0)?.element()), "the pieces must have the element's type")?;
            require(pieces == lanes(ty(0)?), "the vector needs one piece for each element")
        }
        G_CONCAT_VECTORS => {
            let (piece, pieces) = uniform(instr, 1..count)?;
            require(
                ty(0)?.is_vector() && piece.is_vector() && pieces >= 2,
                "expected two or more vectors that make a vector",
            )?;
            require(lanes(ty(0)?) == lanes(piece) * pieces, "the pieces do not add up to the result")
        }
        G_SHUFFLE_VECTOR => {
            let mask = literal(instr, 3, LiteralKind::ShuffleMask)
                .map_or_else(|| InstrFault::at(3, "expected `shufflemask(...)`"), Ok)?;
            require(
                ty(0)?.is_vector() && ty(1)?.is_vector() && ty(0)?.element().mixes_with(ty(1)?.element()),
                "a shuffle takes and gives vectors of one element type",
            )?;
            let picks = mask.trim_start_matches("shufflemask(").trim_end_matches(')').split(", ");
            require_at(
                3,
                picks.clone().count() as u64 == lanes(ty(0)?),
                "the mask needs one entry for each element of the result",
            )?;
            let limit = 2 * lanes(ty(1)?);
            require_at(
                3,
                picks.filter_map(|pick| pick.parse::<u64>().ok()).all(|pick| pick < limit),
                "the mask picks an element that the sources do not have",
            )
        }
        G_EXTRACT_VECTOR_ELT => {
            require(!ty(0)?.is_vector() && ty(1)?.is_vector(), "expected an element and a vector")
        }
        G_INSERT_VECTOR_ELT => {
            require(ty(0)?.is_vector() && !ty(2)?.is_vector(), "expected a vector and an element")
        }
        G_SPLAT_VECTOR => {
            require(ty(0)?.is_scalable() && !ty(1)?.is_vector(), "expected a scalable vector and an element")
        }
        G_VECREDUCE_SEQ_FADD | G_VECREDUCE_SEQ_FMUL => require(
            ty(0)?.is_scalar() && ty(1)?.is_scalar() && ty(2)?.is_vector(),
            "expected two scalars and a vector",
        ),
        opcode if (G_VECREDUCE_FADD..=G_VECREDUCE_UMIN).contains(&opcode) => {
            require_at(0, ty(0)?.is_scalar(), "a reduction gives a scalar")
        }
        _ => Ok(()),
    }
}
