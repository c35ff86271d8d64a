//! Making generic instructions one after another.

use super::{
    FrameIndex, InstrFlags, LiteralKind, LiveIn, LowLevelType, MachineFunction, MemFlags, MemOperand,
    MemPointer, NewInstr, Operand, Place, Reg, RegConstraint,
};
use crate::facts::generic::*;
use crate::text::spelling;
use crate::{BlockId, InstrId, LaneMask, Name, Opcode, PhysReg, Span, VReg};

/// A function, and the place in it where the next instruction goes. In LLVM this is `MachineIRBuilder`.
#[doc(alias = "MachineIRBuilder")]
pub struct Builder {
    pub function: MachineFunction,
    pub place: Place,
    /// What messages about the next instructions point at.
    pub span: Span,
    pub debug_location: Option<Name>,
}

impl MemOperand {
    /// An access without metadata. `alignment` is that of the pointer, in bytes.
    #[doc(hidden)]
    pub fn new(flags: MemFlags, ty: LowLevelType, pointer: MemPointer, alignment: u64) -> Self {
        let base_align_log2 = alignment.max(1).trailing_zeros() as u8;
        Self { flags, ty: Some(ty), pointer, base_align_log2, ..Self::default() }
    }

    /// An access whose direction and type are still to be set. Until then it has one byte, as that of a `G_MEMCPY` does.
    #[doc(hidden)]
    pub fn untyped(pointer: MemPointer, alignment: u64) -> Self {
        Self::new(MemFlags::empty(), LowLevelType::scalar(8), pointer, alignment)
    }

    /// The same access, so many bytes further from its pointer.
    #[doc(hidden)]
    pub fn displaced(self, bytes: u64) -> Self {
        let moved = Self { offset: self.offset.wrapping_add(bytes as i64), ..self };
        if self.pointer != MemPointer::Unknown {
            return moved;
        }
        // MIR cannot write an offset without a pointer.
        Self { base_align_log2: moved.align().trailing_zeros() as u8, ..self }
    }
}

impl Builder {
    pub fn add(&mut self, instr: NewInstr) -> InstrId {
        let id =
            self.function.insert(self.place, instr.written_at(self.span).debug_location(self.debug_location));
        if !matches!(self.place, Place::End(_) | Place::Before(_)) {
            self.place = Place::After(id);
        }
        id
    }

    /// The block that is being filled.
    pub fn block(&self) -> BlockId {
        match self.place {
            Place::Start(block) | Place::End(block) => block,
            Place::Before(instr) | Place::After(instr) => self.function.instr(instr).block().id(),
        }
    }

    pub fn new_reg(&mut self, ty: LowLevelType) -> VReg {
        self.function.new_vreg(RegConstraint::None, Some(ty))
    }

    /// The type of a register that this builder has made.
    pub fn ty(&self, reg: VReg) -> LowLevelType {
        self.function.vreg(reg).ty.unwrap_or(LowLevelType::scalar(0))
    }

    pub fn pointer_type(&self, address_space: u32) -> LowLevelType {
        LowLevelType::pointer(
            address_space,
            self.function.target().pointer_bits(self.function.subtarget(), address_space),
        )
    }

    /// The integer that is added to a pointer of a type.
    pub fn index_type(&self, pointer: LowLevelType) -> LowLevelType {
        LowLevelType::scalar(self.function.module().index_bits(pointer.address_space().unwrap_or(0)))
    }

    /// Adds an instruction, with a new register as its first operand.
    pub fn define(&mut self, ty: LowLevelType, mut instr: NewInstr) -> VReg {
        let result = self.new_reg(ty);
        instr.operands.insert(0, Operand::def_of(result));
        self.add(instr);
        result
    }

    pub fn op(&mut self, opcode: Opcode, ty: LowLevelType, sources: &[VReg]) -> VReg {
        self.op_with(opcode, ty, sources, InstrFlags::empty())
    }

    pub fn op_with(&mut self, opcode: Opcode, ty: LowLevelType, sources: &[VReg], flags: InstrFlags) -> VReg {
        self.define(
            ty,
            NewInstr::new(opcode).flags(flags).operands(sources.iter().map(|&reg| Operand::use_of(reg))),
        )
    }

    /// An operation whose result has the type of its first source.
    pub fn binary(&mut self, opcode: Opcode, a: VReg, b: VReg) -> VReg {
        self.op(opcode, self.ty(a), &[a, b])
    }

    pub fn literal(&mut self, kind: LiteralKind, text: &str) -> Operand {
        Operand::Literal(kind, self.function.intern(text))
    }

    /// A `G_ICMP` or a `G_FCMP`, under a predicate such as `ult`.
    pub fn compare(&mut self, opcode: Opcode, predicate: &str, [a, b]: [VReg; 2], flags: InstrFlags) -> VReg {
        let kind = if opcode == G_ICMP { "intpred" } else { "floatpred" };
        let predicate = self.literal(LiteralKind::Predicate, &format!("{kind}({predicate})"));
        let ty = self.ty(a).with_element(LowLevelType::scalar(1));
        self.define(ty, NewInstr::new(opcode).flags(flags).operand(predicate).reg(a).reg(b))
    }

    /// The start of a call of an intrinsic: its results and its name.
    pub fn intrinsic(&mut self, opcode: Opcode, name: &str, results: &[VReg]) -> NewInstr {
        let name = self.literal(LiteralKind::Intrinsic, &format!("intrinsic(@{name})"));
        NewInstr::new(opcode).operands(results.iter().map(|&reg| Operand::def_of(reg))).operand(name)
    }

    /// An integer or a pointer, in each lane of a vector.
    pub fn constant(&mut self, ty: LowLevelType, value: i128) -> VReg {
        let text =
            spelling::integer_constant(ty.element().bits() as u32, &value.to_string()).unwrap_or_default();
        let literal = self.literal(LiteralKind::TypedInt, &text);
        let scalar = self.define(ty.element(), NewInstr::new(G_CONSTANT).operand(literal));
        self.splat(ty, scalar)
    }

    /// A scalar in each lane of a type, or itself if that is no vector.
    pub fn splat(&mut self, ty: LowLevelType, scalar: VReg) -> VReg {
        self.merge(ty, &vec![scalar; ty.elements().unwrap_or(1).into()])
    }

    pub fn undefined(&mut self, ty: LowLevelType) -> VReg {
        self.op(G_IMPLICIT_DEF, ty, &[])
    }

    /// Truncates each lane to so many bits, or extends it with an opcode such as `G_SEXT`.
    pub fn resize(&mut self, value: VReg, bits: u64, extension: Opcode) -> VReg {
        let from = self.ty(value);
        let to = from.with_element(LowLevelType::scalar(bits as u32));
        match bits.cmp(&from.element().bits()) {
            std::cmp::Ordering::Less => self.op(G_TRUNC, to, &[value]),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.op(extension, to, &[value]),
        }
    }

    /// The same bits under another type of their size.
    pub fn cast(&mut self, mut value: VReg, to: LowLevelType) -> VReg {
        let from = self.ty(value);
        if from == to {
            return value;
        }
        if from.address_space().is_some() {
            value = self.op(G_PTRTOINT, from.without_pointers(), &[value]);
        }
        if from.without_pointers() != to.without_pointers() {
            value = self.op(G_BITCAST, to.without_pointers(), &[value]);
        }
        if to.address_space().is_some() { self.op(G_INTTOPTR, to, &[value]) } else { value }
    }

    /// The pieces of a value, from its lowest bits or its first lane.
    pub fn unmerge(&mut self, value: VReg, piece: LowLevelType) -> Vec<VReg> {
        let count = self.ty(value).bits() / piece.bits();
        if count == 1 {
            return vec![value];
        }
        let pieces: Vec<VReg> = (0..count).map(|_| self.new_reg(piece)).collect();
        self.add(
            NewInstr::new(G_UNMERGE_VALUES)
                .operands(pieces.iter().map(|&reg| Operand::def_of(reg)))
                .reg(value),
        );
        pieces
    }

    /// The lanes of a vector, or a scalar by itself.
    pub fn lanes(&mut self, value: VReg) -> Vec<VReg> {
        self.unmerge(value, self.ty(value).element())
    }

    /// The inverse of [`unmerge`](Self::unmerge).
    pub fn merge(&mut self, ty: LowLevelType, pieces: &[VReg]) -> VReg {
        let opcode = match *pieces {
            [only] => return only,
            [first, ..] if self.ty(first).is_vector() => G_CONCAT_VECTORS,
            _ if ty.is_vector() => G_BUILD_VECTOR,
            _ => G_MERGE_VALUES,
        };
        self.op(opcode, ty, pieces)
    }

    /// An address so many bytes after another.
    pub fn offset(&mut self, pointer: VReg, bytes: u64) -> VReg {
        if bytes == 0 {
            return pointer;
        }
        let offset = self.constant(self.index_type(self.ty(pointer)), bytes.into());
        self.binary(G_PTR_ADD, pointer, offset)
    }

    pub fn frame_index(&mut self, object: FrameIndex) -> VReg {
        let ty =
            self.pointer_type(self.function.target().pseudo_address_space(MemPointer::FrameIndex(object)));
        self.define(ty, NewInstr::new(G_FRAME_INDEX).operand(Operand::FrameIndex(object, 0)))
    }

    /// An access in the address space of the pointer that it goes through.
    pub fn through(&self, pointer: VReg, access: MemOperand) -> MemOperand {
        MemOperand { address_space: self.ty(pointer).address_space().unwrap_or(0), ..access }
    }

    /// Loads a value of the type of the access.
    pub fn load(&mut self, pointer: VReg, access: MemOperand) -> VReg {
        let access = self.through(pointer, MemOperand { flags: access.flags | MemFlags::LOAD, ..access });
        let ty = access.ty.unwrap_or(LowLevelType::scalar(8));
        self.define(ty, NewInstr::new(G_LOAD).reg(pointer).mem_operands(&[access]))
    }

    /// Stores all of a value, whatever type the access has.
    pub fn store(&mut self, value: VReg, pointer: VReg, access: MemOperand) {
        let access = MemOperand { flags: access.flags | MemFlags::STORE, ty: Some(self.ty(value)), ..access };
        let access = self.through(pointer, access);
        self.add(NewInstr::new(G_STORE).reg(value).reg(pointer).mem_operands(&[access]));
    }

    /// Copies bytes between two places that do not overlap, each given by its address, its pointer and its alignment.
    pub fn copy_memory(&mut self, places: [(VReg, MemPointer, u64); 2], bytes: u64) -> InstrId {
        let [(to, ..), (from, ..)] = places;
        let length = self.constant(self.index_type(self.ty(to)), bytes.into());
        let accesses = [(MemFlags::STORE, places[0]), (MemFlags::LOAD, places[1])].map(|(flags, place)| {
            let (address, pointer, alignment) = place;
            self.through(address, MemOperand::new(flags, LowLevelType::scalar(8), pointer, alignment))
        });
        self.add(NewInstr::new(G_MEMCPY).reg(to).reg(from).reg(length).operand(0).mem_operands(&accesses))
    }

    pub fn copy_from(&mut self, source: impl Into<Reg>, ty: LowLevelType) -> VReg {
        self.define(ty, NewInstr::new(COPY).reg(source))
    }

    pub fn copy_to(&mut self, destination: impl Into<Reg>, value: VReg) {
        self.add(NewInstr::new(COPY).def(destination).reg(value));
    }

    /// The value that a physical register has when the function is entered. The place must be in the entry block.
    pub fn live_in(&mut self, reg: PhysReg, ty: LowLevelType) -> VReg {
        let entry = self.block();
        self.function.header.live_ins.push((reg, None));
        self.function.live_ins_mut(entry).push(LiveIn { reg, lanes: LaneMask::ALL });
        self.copy_from(reg, ty)
    }
}
