//! What each micro-operation does, in every case.

use rllc_mir::Instr;
use rllc_targets::semantics::Op;

use super::code::{Kind, MicroOp};
use super::slots::{Origin, Slot};
use super::stop::{Halting, deciding, halt, interrupted};
use super::{Computed, Environment, Machine, StopKind, fast};

impl<'f> Machine<'f> {
    pub(super) fn execute(
        &mut self,
        function: usize,
        environment: &mut dyn Environment<'f>,
    ) -> Halting<Instr<'f>> {
        let mut pc = self.start(function)?;
        loop {
            if !self.is_watching() {
                pc = fast::run(&mut self.code, &mut self.slots, &mut self.memory, &mut self.fuel, pc);
            }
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
        if op.operands().iter().any(is_clobbered) && self.junk.is_none() {
            self.check_clobbered_uses()?;
        }
        let is_taped = self.tape.is_recording() && self.is_watching();
        if is_taped && !op.is_pure() {
            self.tape_effect(op, pc);
        }
        let bytes = u64::from(op.width / 8);
        match op.kind {
            Kind::Load => {
                let address = self.address(op)?;
                let loaded = self.load(address, bytes, environment)?;
                if is_taped {
                    self.tape_load(op, address, loaded);
                }
                self.slots.set(op.to, loaded, Origin::at(pc));
            }
            Kind::Store => {
                let address = self.address(op)?;
                self.store(address, bytes, self.slots.get(op.c), environment)?;
                if is_taped {
                    self.tape_store(op, address);
                }
            }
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
                let condition = deciding(
                    self.slots.get(op.a).filled(self.junk).field(0, 1),
                    self.slots.origin(op.a),
                    what,
                )?;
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
                    return interrupted();
                }
            }
            Kind::Label => {}
            _ => self.compute(op, pc, environment),
        }
        Ok(Some(pc + 1))
    }

    fn compute(&mut self, op: MicroOp, pc: usize, environment: &mut dyn Environment<'f>) {
        // Moves keep undefined bits as they are, since those show whether a register has been restored.
        let is_move = matches!(op.kind, Kind::Move | Kind::Field | Kind::Insert);
        let junk = self.junk.filter(|_| !is_move);
        let used = op.used(op.operands().map(|slot| self.slots.get(slot).filled(junk)));
        let result = op.compute(used, self.nans);
        if self.is_watching() {
            if self.tape.is_recording() {
                self.tape_result(op, pc, result);
            }
            if let Some(instr) = self.instr().filter(|_| !is_move) {
                let (width, result_width) = (op.width.into(), op.extra.into());
                environment.computed(Computed {
                    instr,
                    op: op.op,
                    width,
                    operands: used,
                    result_width,
                    result,
                });
            }
        }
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
        let bits = self.slots.get(slot).filled(self.junk).field(0, 64);
        deciding(bits, self.slots.origin(slot), what).map(|value| value as u64)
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
