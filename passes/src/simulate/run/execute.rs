//! What each micro-operation does, in every case.

use rllc_mir::Instr;
use rllc_targets::semantics::Op;

use super::code::{Kind, MicroOp};
use super::slots::{Origin, Slot};
use super::stop::{Halting, deciding, halt};
use super::{Environment, Machine, StopKind, fast};

impl<'f> Machine<'f> {
    pub(super) fn execute(
        &mut self,
        function: usize,
        environment: &mut dyn Environment<'f>,
    ) -> Halting<Instr<'f>> {
        let mut pc = self.start(function)?;
        loop {
            pc = fast::run(&mut self.code, &mut self.slots, &mut self.memory, &mut self.fuel, pc);
            self.pc = Some(pc);
            match self.step(pc, environment)? {
                Some(next) => pc = next,
                None => return Ok(self.instr().expect("only an instruction returns")),
            }
        }
    }

    /// Runs a micro-operation, and gives the next position unless the first function has returned.
    pub(super) fn step(
        &mut self,
        pc: usize,
        environment: &mut dyn Environment<'f>,
    ) -> Halting<Option<usize>> {
        let op = self.code.ops[pc];
        let is_clobbered =
            |slot: &Slot| self.slots.origin(*slot).is_clobbered() && self.slots.get(*slot).undefined != 0;
        if op.operands().iter().any(is_clobbered) {
            self.check_clobbered_uses()?;
        }
        let bytes = u64::from(op.width / 8);
        match op.kind {
            Kind::Load => {
                let loaded = self.load(self.address(op)?, bytes, environment)?;
                self.slots.set(op.to, loaded, Origin::at(pc));
            }
            Kind::Store => self.store(self.address(op)?, bytes, self.slots.get(op.c), environment)?,
            Kind::Copy | Kind::Overlap | Kind::Fill => {
                let length = self.word(op.c, "a length")?;
                if length > 0 && op.kind == Kind::Fill {
                    self.fill(self.word(op.a, "an address")?, self.slots.get(op.b), length, environment)?;
                } else if length > 0 {
                    let (to, from) = (self.word(op.a, "an address")?, self.word(op.b, "an address")?);
                    self.copy([to, from, length], op.kind == Kind::Overlap, environment)?;
                }
            }
            Kind::StartLifetime | Kind::EndLifetime => {
                self.change_lifetime(op.to as usize, op.kind == Kind::StartLifetime)?
            }

            Kind::Count => {
                let segment = &mut self.code.segments[op.to as usize];
                let Some(left) = self.fuel.checked_sub(segment.steps) else {
                    return halt(
                        StopKind::Limit,
                        format!("the program takes more than {} steps", self.settings.limits.steps),
                    );
                };
                (self.fuel, segment.runs) = (left, segment.runs + 1);
            }
            Kind::Jump => return Ok(Some(op.to as usize)),
            Kind::JumpIf | Kind::JumpUnless => {
                let what = if self.instr().is_some_and(Instr::is_branch) {
                    "a branch"
                } else {
                    "what an instruction does"
                };
                let condition = deciding(self.slots.get(op.a).field(0, 1), self.slots.origin(op.a), what)?;
                if (condition == 1) == (op.kind == Kind::JumpIf) {
                    return Ok(Some(op.to as usize));
                }
            }
            Kind::JumpIndirect => {
                return self.jump_target(self.word(op.a, "the target of a branch")?).map(Some);
            }
            Kind::Call | Kind::TailCall => {
                return self.call(
                    pc,
                    self.word(op.a, "the target of a call")?,
                    op.kind == Kind::TailCall,
                    environment,
                );
            }
            Kind::Return => return self.return_to_caller(),
            Kind::Unknown if self.instr().is_some_and(|instr| environment.unknown(self, instr)) => {}
            Kind::Stop | Kind::Unknown => {
                let (kind, cause) = &self.code.causes[op.to as usize];
                return halt(*kind, cause);
            }
            Kind::Report => {
                if self.instr().is_some_and(|instr| environment.executed(self, instr).is_break()) {
                    return halt(StopKind::Limit, "the run was interrupted");
                }
            }
            Kind::Label => {}
            _ => self.compute(op, pc),
        }
        Ok(Some(pc + 1))
    }

    fn compute(&mut self, op: MicroOp, pc: usize) {
        let used = op.used(op.operands().map(|slot| self.slots.get(slot)));
        let result = op.compute(used, self.nans);
        let is_taken =
            |position: usize| op.op != Op::Select || position == 0 || used[0].value != position as u128 - 1;
        let cause = (0..3).find(|&position| used[position].undefined != 0 && is_taken(position));
        let origin = cause.map_or(Origin::READER, |position| self.slots.origin(op.operands()[position]));
        self.has_chosen |= match op.op {
            Op::Freeze | Op::PoisonIf => used[0].undefined != 0 && !result.has_poison(),
            Op::And | Op::Or => {
                op.spreads_poison && used.iter().any(|bits| bits.has_poison()) && !result.has_poison()
            }
            _ => false,
        };
        self.slots.set(op.to, result, origin.passed_on(pc));
    }

    /// The low 64 bits of a slot, which decide what `what` names.
    fn word(&self, slot: Slot, what: &str) -> Halting<u64> {
        deciding(self.slots.get(slot).field(0, 64), self.slots.origin(slot), what).map(|value| value as u64)
    }

    fn address(&self, op: MicroOp) -> Halting<u64> {
        Ok(self.word(op.a, "an address")?.wrapping_add(self.word(op.b, "an address")?))
    }

    fn jump_target(&self, address: u64) -> Halting<usize> {
        let edge = self.instr().map(Instr::block_id).zip(self.image.block_at(self.current, address));
        let target =
            self.frames.last().zip(edge).and_then(|(frame, edge)| frame.lowered.indirect_edges.get(&edge));
        match target {
            Some(&target) => Ok(target),
            None if self.image.function_name(address).is_some() => halt(
                StopKind::NoSemantics,
                "a branch to a function has no semantics, unless it is a tail call",
            ),
            None => halt(
                StopKind::UndefinedBehaviour,
                format!("a branch goes to {address:#x}, which is not a successor of its block"),
            ),
        }
    }
}
