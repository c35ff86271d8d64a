//! What a read of a register sees, through any copies.

use rllc_mir::{Instr, InstrId, Operand, Reg, RegFlags, RegOperand, SubRegIdx};
use smallvec::SmallVec;

use super::Proof;
use super::cells::{Cell, Cells, lanes_of};
use super::graph::SegmentId;
use super::origins::Origin;
use super::program::{Place, Program};

/// What a read sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Value {
    /// The operand says that it does not matter.
    Undefined,
    /// One result of an instruction, or a part of it.
    Result { instr: InstrId, operand: usize, sub_reg: SubRegIdx },
    /// Whatever the cells of a register hold at a place.
    Cells { reg: Reg, sub_reg: SubRegIdx, place: Place },
}

impl Program<'_> {
    /// The value of the register operand at a position, as the instruction reads it.
    pub fn operand_value(&self, instr: Instr<'_>, index: usize) -> Proof<Value> {
        let Some(mut operand) = instr.operand(index).and_then(Operand::as_reg) else {
            return Ok(Value::Undefined);
        };
        // In `RET undef $lr`, the flag only quiets the verifier.
        if instr.is_return() && index < instr.desc().num_operands() {
            operand.flags -= RegFlags::UNDEF;
        }
        self.through_copies(self.direct_value(operand, self.place_of_read(instr, operand)?)?)
    }

    /// The members of a bundle read at once, except where they say otherwise.
    fn place_of_read(&self, mut instr: Instr<'_>, operand: RegOperand) -> Proof<Place> {
        let mut place = self.place(instr);
        while instr.is_inside_bundle()
            && !operand.is_internal()
            && let Some(previous) = instr.prev()
        {
            self.budget.spend(1)?;
            instr = previous;
            // A debug instruction or a jump in the bundle has no place.
            place = self.find(instr).unwrap_or(place);
        }
        Ok(place)
    }

    /// The value that a PHI takes on an edge, if it names that edge's block.
    pub fn incoming_value(&self, phi: Instr<'_>, edge: SegmentId) -> Proof<Option<Value>> {
        let Some(input) = self.last_block(edge).and_then(|from| self.phi_input(phi, from)) else {
            return Ok(None);
        };
        self.through_copies(self.direct_value(input, Place::end_of(edge))?).map(Some)
    }

    fn direct_value(&self, operand: RegOperand, place: Place) -> Proof<Value> {
        if operand.is_undef() {
            return Ok(Value::Undefined);
        }
        let RegOperand { reg, sub_reg, .. } = operand;
        if let Some(vreg) = reg.virt()
            && let mut defs = self.function.defs_of(vreg)
            && let (Some(def), None) = (defs.next(), defs.next())
            && !def.operand.sub_reg.is_part()
            && self.find(def.instr).is_some_and(|written| self.precedes(written, place))
        {
            return Ok(Value::Result { instr: def.instr.id(), operand: def.index, sub_reg });
        }
        let origins: SmallVec<[Origin; 4]> = self
            .cells(reg, sub_reg)
            .into_iter()
            .map(|cell| self.origin(cell, place))
            .collect::<Proof<_>>()?;
        if let Some(&Origin::Operand(instr, index)) = origins.first()
            && origins.iter().all(|&origin| origin == origins[0])
            && let Some(def) = self.function.instr(instr).operand(index).and_then(Operand::as_reg)
        {
            let part = match (def.reg.phys(), reg.phys()) {
                _ if (def.reg, def.sub_reg) == (reg, sub_reg) => Some(SubRegIdx::NONE),
                (Some(outer), Some(inner)) => self.function.facts().sub_reg_index(outer, inner),
                _ => (!def.sub_reg.is_part()).then_some(sub_reg),
            };
            if let Some(sub_reg) = part {
                return Ok(Value::Result { instr, operand: index, sub_reg });
            }
        }
        Ok(Value::Cells { reg, sub_reg, place })
    }

    /// Whether every path to `later` passes `earlier`.
    pub fn precedes(&self, earlier: Place, later: Place) -> bool {
        if earlier.segment == later.segment {
            return earlier.position < later.position;
        }
        self.graph.dominators.dominates(earlier.segment, later.segment)
    }

    /// The value that a chain of plain copies starts with.
    pub fn through_copies(&self, mut value: Value) -> Proof<Value> {
        while let Value::Result { instr, operand: 0, sub_reg } = value
            && let copy = self.function.instr(instr)
            && let Some(source) = self.copied_operand(copy)
        {
            self.budget.spend(1)?;
            value = match self.direct_value(source, self.place(copy))? {
                source if !sub_reg.is_part() => source,
                Value::Result { instr, operand, sub_reg: outer } => {
                    let composed = self.function.facts().compose_sub_regs(outer, sub_reg);
                    let composed = if outer.is_part() { composed } else { Some(sub_reg) };
                    let Some(sub_reg) = composed else { break };
                    Value::Result { instr, operand, sub_reg }
                }
                _ => break,
            };
        }
        Ok(value)
    }

    /// The source of a copy that keeps every bit. A PHI with one way in is such a copy.
    fn copied_operand(&self, instr: Instr<'_>) -> Option<RegOperand> {
        let source = match instr.operands() {
            // Further operands name an execution mask, which `check_masked_copies` sees to.
            [_, source, ..] if instr.is_copy() && !self.is_pinned(instr) && instr.defs().count() == 1 => {
                source
            }
            [_, source, Operand::Block(from, _)]
                if instr.is_phi() && instr.block().predecessors() == [*from] =>
            {
                source
            }
            _ => return None,
        };
        let (result, source) = (instr.operand(0)?.as_reg()?, source.as_reg()?);
        // Where the mask is set outright, it matters for which lanes a copy runs.
        let depends_on_place = self.shared.sets_exec_mask && instr.is_copy() && instr.runs_under_exec_mask();
        let is_alike = self.shared.kinds.are_alike((self.function, result), (self.function, source));
        (is_alike && !result.sub_reg.is_part() && !depends_on_place).then_some(source)
    }

    pub fn cells(&self, reg: Reg, sub_reg: SubRegIdx) -> Cells {
        match (reg.virt(), reg.phys()) {
            (Some(reg), _) => lanes_of(self.function, reg, sub_reg),
            (None, Some(reg)) => self.shared.registers.cells_of(reg),
            (None, None) => Cells::new(),
        }
    }

    /// The cells of a value, each with its origin.
    pub fn cells_of(&self, value: Value) -> Proof<Vec<(Cell, Origin)>> {
        match value {
            Value::Cells { reg, sub_reg, place } => self
                .cells(reg, sub_reg)
                .into_iter()
                .map(|cell| Ok((cell, self.origin(cell, place)?)))
                .collect(),
            Value::Result { instr, operand, sub_reg } => {
                let facts = self.function.facts();
                let def = self.function.instr(instr).operand(operand).and_then(Operand::as_reg);
                let cells = def.map(|def| match def.reg.phys() {
                    _ if !sub_reg.is_part() => self.cells(def.reg, def.sub_reg),
                    Some(reg) => {
                        self.cells(facts.sub_reg(reg, sub_reg).unwrap_or(reg).into(), SubRegIdx::NONE)
                    }
                    None if def.sub_reg.is_part() => self
                        .cells(def.reg, facts.compose_sub_regs(def.sub_reg, sub_reg).unwrap_or(def.sub_reg)),
                    None => self.cells(def.reg, sub_reg),
                });
                Ok(cells.into_iter().flatten().map(|cell| (cell, Origin::Operand(instr, operand))).collect())
            }
            Value::Undefined => Ok(Vec::new()),
        }
    }

    /// The register in which the caller has passed a value, if it is one of the function's arguments.
    pub fn argument_register(&self, value: Value) -> Proof<Option<Reg>> {
        let Value::Cells { reg, .. } = value else { return Ok(None) };
        let is_unwritten = self.cells_of(value)?.iter().all(|&(_, origin)| origin == Origin::Entry);
        Ok((is_unwritten && reg.phys().is_some_and(|reg| !self.function.is_reserved(reg))).then_some(reg))
    }

    /// Whether two reads of this side see one value.
    pub fn same_value(&self, a: Value, b: Value) -> Proof<bool> {
        match (a, b) {
            (
                Value::Cells { reg, sub_reg, place },
                Value::Cells { reg: other_reg, sub_reg: other_sub, place: other },
            ) if (reg, sub_reg) == (other_reg, other_sub) => {
                self.cells(reg, sub_reg).into_iter().try_fold(true, |same, cell| {
                    Ok(same && self.origin(cell, place)? == self.origin(cell, other)?)
                })
            }
            _ => Ok(a == b && a != Value::Undefined),
        }
    }
}
