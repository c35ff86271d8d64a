//! The general query, which reads an instruction's operands as its opcode's `MemAccessDesc` lays them out.

use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{
    Extension, Footprint, IndexRegister, Instr, MemAccess, MemSize, NoAnswer, Operand, PhysReg, Step,
    WriteBack,
};

use super::{AccessFlags, MemAccessDesc};

fn malformed(position: usize) -> NoAnswer {
    NoAnswer::MalformedOperand { position }
}

pub(crate) fn immediate(instr: Instr<'_>, position: usize) -> Result<i64, NoAnswer> {
    instr.imm(position).ok_or(malformed(position))
}

/// The size of the `MachineMemOperand`, if there is exactly one.
fn single_mmo_width(instr: Instr<'_>) -> Option<MemSize> {
    let [mmo] = instr.mem_operands() else { return None };
    mmo.size().filter(|size| size.bytes != 0)
}

/// The factor that a shift amount stands for. The amount must be below 8.
fn shift(instr: Instr<'_>, position: usize) -> Result<i64, NoAnswer> {
    let count = immediate(instr, position)?;
    if (0..8).contains(&count) { Ok(1 << count) } else { Err(malformed(position)) }
}

/// Describes an access. The registers in `zeros` read as zero in an address.
pub(crate) fn describe(
    instr: Instr<'_>,
    desc: &MemAccessDesc,
    zeros: &[PhysReg],
) -> Result<MemAccess, NoAnswer> {
    let reader = Reader { instr, desc, zeros };
    let mut access = MemAccess::default();
    let flags = instr.opcode_flags();
    let has = |flag, only, never| desc.is(only) || flags.contains(flag) && !desc.is(never);
    access.loads =
        has(OpcodeFlags::MAY_LOAD, AccessFlags::ONLY_LOADS | AccessFlags::LOADS, AccessFlags::ONLY_STORES);
    access.stores =
        has(OpcodeFlags::MAY_STORE, AccessFlags::ONLY_STORES | AccessFlags::STORES, AccessFlags::ONLY_LOADS);
    access.touches_more = desc.is(AccessFlags::TOUCHES_MORE);
    reader.read_offset(&mut access)?;
    reader.read_bases(&mut access)?;
    access.index = reader.index()?;
    access.footprint = reader.footprint()?;
    access.write_back = reader.write_back(&mut access)?;
    reader.read_width(&mut access)?;

    // A lone index that is used as it is serves as the base.
    if let Some(IndexRegister { operand, scale: 1, extension: Extension::None, .. }) = access.index
        && access.bases.is_empty()
    {
        access.bases.push(operand);
        access.index = None;
    }
    access.address_space = u32::try_from(desc.address_space).ok().or_else(|| {
        let (first, rest) = instr.mem_operands().split_first()?;
        rest.iter().all(|other| other.address_space == first.address_space).then_some(first.address_space)
    });
    Ok(access)
}

struct Reader<'a> {
    instr: Instr<'a>,
    desc: &'a MemAccessDesc,
    zeros: &'a [PhysReg],
}

impl Reader<'_> {
    /// The position, if it holds a frame index or a register other than a zero register.
    fn term(&self, position: usize) -> Result<Option<usize>, NoAnswer> {
        match self.instr.operand(position) {
            Some(Operand::Reg(operand)) if operand.is_implicit() => Err(malformed(position)),
            Some(Operand::Reg(operand)) if self.zeros.iter().any(|&zero| operand.reg == zero) => Ok(None),
            Some(Operand::Reg(operand)) if !operand.reg.is_none() => Ok(Some(position)),
            Some(Operand::FrameIndex(..)) => Ok(Some(position)),
            _ => Err(malformed(position)),
        }
    }

    fn scaled(&self, value: i64, factor: i16) -> Result<i64, NoAnswer> {
        let extra = self.desc.immediate_shift.get().map_or(Ok(1), |at| shift(self.instr, at))?;
        value.checked_mul(i64::from(factor) * extra).ok_or(NoAnswer::OffsetOverflow)
    }

    /// One of the two 8-bit offsets of AMDGPU's `DS_READ2` and `DS_WRITE2` forms, in bytes.
    fn pair_offset(&self, position: usize) -> Result<i64, NoAnswer> {
        let slot = u8::try_from(immediate(self.instr, position)?).map_err(|_| malformed(position))?;
        self.scaled(slot.into(), self.desc.offset_factor)
    }

    fn read_offset(&self, access: &mut MemAccess) -> Result<(), NoAnswer> {
        let desc = self.desc;
        access.offset = desc.fixed_offset.into();
        let Some(position) = desc.offset.get() else { return Ok(()) };
        match self.instr.operand(position) {
            _ if desc.second_offset.get().is_some() => access.offset = self.pair_offset(position)?,
            Some(Operand::Imm(..)) if desc.is(AccessFlags::RELATIVE) => {
                return Err(NoAnswer::AddressNotInOperands);
            }
            Some(&Operand::Imm(value, _)) => {
                access.offset = self.scaled(value, desc.offset_factor)?;
                access.scalable = desc.is(AccessFlags::SCALABLE_OFFSET);
            }
            Some(Operand::Symbol(symbol)) => (access.symbol, access.offset) = (Some(position), symbol.offset),
            Some(Operand::Block(..)) => access.symbol = Some(position),
            _ => return Err(malformed(position)),
        }
        Ok(())
    }

    fn read_bases(&self, access: &mut MemAccess) -> Result<(), NoAnswer> {
        for position in self.desc.bases() {
            if let Some(value) = self.instr.imm(position).filter(|_| self.desc.addend.get() == Some(position))
            {
                access.offset = access.offset.checked_add(value).ok_or(NoAnswer::OffsetOverflow)?;
            } else if let Some(base) = self.term(position)? {
                access.bases.push(base);
            }
        }
        if self.desc.implicit_base.get().is_some() {
            let missing = malformed(self.instr.operands().len());
            access.bases.push(self.implicit_base_operand(false).ok_or(missing)?);
        }
        Ok(())
    }

    /// The implicit use or definition of the base, or of a wider register in a wider mode.
    fn implicit_base_operand(&self, is_def: bool) -> Option<usize> {
        let instr = self.instr;
        let &base = instr.facts().implicit_uses(instr.opcode()).get(self.desc.implicit_base.get()?)?;
        let mut implicit = instr.reg_operands().filter(|(_, op)| op.is_implicit() && op.is_def() == is_def);
        let found =
            implicit.find(|(_, op)| op.reg.phys().is_some_and(|reg| instr.facts().regs_overlap(reg, base)));
        found.map(|(position, _)| position)
    }

    fn index(&self) -> Result<Option<IndexRegister>, NoAnswer> {
        let (instr, desc) = (self.instr, self.desc);
        let Some(position) = desc.index.get() else { return Ok(None) };
        let mut scale = i64::from(desc.index_factor);
        if let Some(at) = desc.index_shift.get() {
            scale = shift(instr, at)?;
        } else if let Some(at) = desc.index_scale.get() {
            scale = instr.imm(at).filter(|scale| matches!(scale, 1 | 2 | 4 | 8)).ok_or(malformed(at))?;
        } else if let Some(at) = desc.index_scaled_if.get()
            && immediate(instr, at)? == 0
        {
            scale = 1;
        }
        let extension = match desc.index_signed_if.get().map(|at| immediate(instr, at)).transpose()? {
            Some(0) => Extension::Unsigned32,
            Some(_) => Extension::Signed32,
            None if desc.is(AccessFlags::INDEX_SIGNED) => Extension::Signed32,
            None if desc.is(AccessFlags::INDEX_UNSIGNED) => Extension::Unsigned32,
            None => Extension::None,
        };
        Ok(self.term(position)?.map(|operand| IndexRegister::new(operand, scale, extension)))
    }

    fn footprint(&self) -> Result<Footprint, NoAnswer> {
        let desc = self.desc;
        if let Some(position) = desc.second_offset.get() {
            return Ok(Footprint::Halves { second_offset: self.pair_offset(position)? });
        }
        if let Some(stride) = desc.stride.get() {
            return Ok(self.term(stride)?.map_or(Footprint::Part, |stride| Footprint::Strided { stride }));
        }
        let by_flag = [
            (AccessFlags::DERIVED, Footprint::Derived),
            (AccessFlags::PER_LANE, Footprint::PerLane),
            (AccessFlags::ALIGNED_DOWN, Footprint::AlignedDown),
            (AccessFlags::PART, Footprint::Part),
        ];
        Ok(by_flag.into_iter().find(|&(word, _)| desc.is(word)).map_or(Footprint::Whole, |(_, found)| found))
    }

    fn write_back(&self, access: &mut MemAccess) -> Result<Option<WriteBack>, NoAnswer> {
        let (instr, desc) = (self.instr, self.desc);
        let mut before = desc.is(AccessFlags::UPDATE_BEFORE);
        let step = if before {
            match access.index {
                Some(index) => Step::Register(index.operand),
                None if access.symbol.is_some() || access.bases.is_empty() => Step::Other,
                None => Step::Bytes(access.offset),
            }
        } else if let Some(position) = desc.update_offset.get() {
            Step::Bytes(self.scaled(immediate(instr, position)?, desc.update_factor)?)
        } else if let Some(position) = desc.update_register.get() {
            before = desc.indexed_mode.get().map_or(Ok(0), |at| immediate(instr, at))? != 0;
            let register = self.term(position)?;
            if before {
                access.index = register.map(|operand| IndexRegister::new(operand, 1, Extension::None));
            }
            register.map_or(Step::Bytes(0), Step::Register)
        } else if desc.update_fixed != 0 {
            Step::Bytes(desc.update_fixed.into())
        } else if desc.is(AccessFlags::UPDATE_CIRCULAR | AccessFlags::UPDATE_DIRECTED) {
            Step::Other
        } else {
            return Ok(None);
        };
        Ok(Some(WriteBack::new(before, step, desc.result.get().or_else(|| self.implicit_base_operand(true)))))
    }

    fn read_width(&self, access: &mut MemAccess) -> Result<(), NoAnswer> {
        let (instr, desc) = (self.instr, self.desc);
        let bytes = if let Some(position) = desc.width_operand.get() {
            u64::try_from(immediate(instr, position)?).map_err(|_| malformed(position))?
        } else if desc.is(AccessFlags::POINTER_WIDTH) {
            u64::from(instr.function().target().pointer_bits(instr.subtarget(), 0) / 8)
        } else {
            desc.width.into()
        };
        if bytes != 0 {
            access.width = Some(MemSize { bytes, scalable: desc.is(AccessFlags::SCALABLE_WIDTH) });
        } else if matches!(access.footprint, Footprint::Whole | Footprint::Part | Footprint::Derived) {
            // A `MachineMemOperand` gives the size of the whole access, so it cannot give the width of one
            // lane.
            access.width = single_mmo_width(instr);
            access.width_is_stated = access.width.is_some();
        }
        Ok(())
    }
}
