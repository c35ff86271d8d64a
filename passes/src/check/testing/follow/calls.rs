//! Holds each call of the later function against the one that is due, and answers it.

use rllc_mir::Instr;
use rllc_targets::semantics::RegisterRef;

use super::{Certainty, Difference, Follow};
use crate::check::testing::inputs::Destination;
use crate::check::testing::record::{Called, Event, describe_address, describe_call};
use crate::check::testing::selection::{OTHER_REGISTERS, has_same_registers};
use crate::simulate::run::{Answer, Bits, Call, Machine, Value};

impl<'f> Follow<'_, 'f> {
    pub(super) fn meet_call(&mut self, machine: &mut Machine<'f>, call: Call<'f>) -> Answer {
        let subject = self.supply.subject;
        if self.has_parted {
            return Answer::Ended;
        }
        if !subject.is_outside(machine, &call) {
            return Answer::Declined;
        }
        let called = match self.due() {
            Some(Event::Call(called)) if called.target == call.target => called,
            _ => {
                let callee = subject.callee(machine, &call);
                let certainty = match callee.effects.writes_nothing {
                    true => Certainty::Doubtful("a pass may add a libcall, or move a call without effects"),
                    false => Certainty::Certain,
                };
                self.part(machine, call.instr, &describe_call(machine, call.target), certainty);
                return Answer::Ended;
            }
        };
        self.compare_registers([called.instr, call.instr]);
        let when = format!("at the call of {}", describe_address(machine, call.target));
        self.compare(machine, &called.handover, [called.instr, call.instr], Some((&call, called)), &when);
        let may_be_another =
            subject.is_translation && called.effects.writes_nothing && self.difference.is_some();
        if may_be_another && self.is_called_again(call.target) {
            self.doubt = Some("selection may have replaced one of several calls without effects");
        }
        let is_new_tail = call.is_tail && !called.is_tail && called.may_become_tail;
        if !is_new_tail && (called.is_tail != call.is_tail || keeps_more(called.instr, call.instr)) {
            let what = format!("{when}, the regmask or the kind of the call has changed");
            let certainty = Certainty::Doubtful("only the callee can tell whether that is right");
            self.note(Difference { what, before: Some(called.instr), after: Some(call.instr), certainty });
            self.has_parted |= called.is_tail != call.is_tail;
        }
        // What a callee has got in doubt may come back in any form.
        self.has_parted |= self.has_doubtful_argument;
        if self.has_parted {
            return Answer::Ended;
        }
        self.answer(machine, &call, called);
        self.advance();
        if called.returns { Answer::Given } else { Answer::Ended }
    }

    /// Whether the earlier function calls the callee that is due once more.
    fn is_called_again(&self, target: u64) -> bool {
        let mut later = self.record.events.iter().skip(self.next + 1);
        later.any(|event| matches!(event, Event::Call(call) if call.target == target))
    }

    /// Notes whether a selected call or return follows another convention than its translation.
    pub(super) fn compare_registers(&mut self, instrs: [Instr<'f>; 2]) {
        let subject = self.supply.subject;
        if !subject.is_translation {
            return;
        }
        let [was, mut is] = instrs.map(|instr| subject.handed_over(instr));
        // An undefined value needs no register, and `undef` marks one that has none.
        let unset = instrs[1].uses().filter(|used| used.is_undef()).filter_map(|used| used.reg.phys());
        is.extend(unset.filter(|&reg| was.iter().any(|&old| instrs[0].facts().regs_overlap(old, reg))));
        let [given, taken] = instrs.map(|instr| subject.results(instr));
        let has_same_results =
            given.is_empty() || taken.is_empty() || has_same_registers(subject.function, &given, &taken);
        if !has_same_results || !has_same_registers(subject.function, &was, &is) {
            self.doubt = Some(OTHER_REGISTERS);
        }
    }

    fn answer(&mut self, machine: &mut Machine<'f>, call: &Call<'f>, called: &Called<'f>) {
        let mut lost = self.supply.subject.results(call.instr);
        // After a tail call, the caller gets only what the callee returns.
        if let Some(Event::Return(exit, _)) = self.record.events.get(self.next + 1).filter(|_| call.is_tail) {
            lost.extend(self.supply.subject.handed_over(*exit).into_iter().filter(|_| !exit.is_call()));
        }
        for reg in lost {
            let register = RegisterRef::whole(reg);
            let width = machine.read(register).map_or(0, |value| value.width());
            machine.write(register, &Value::new(width, Bits::undefined(128)));
        }
        self.supply.barrier();
        self.supply.calls += 1;
        self.supply.answer(machine, &called.results, called.instr.id());
        for (input, value) in self.supply.inputs.of_call(self.supply.calls) {
            if let Destination::Memory(address, _) = input.to
                && let Some(address) = self.relocated(address)
            {
                self.supply.put(machine, input, address, value);
            }
        }
    }
}

/// Whether the later call promises to keep a register that the earlier one may clobber.
fn keeps_more(before: Instr<'_>, after: Instr<'_>) -> bool {
    let mask = |call: Instr<'_>| {
        call.operands()
            .iter()
            .find_map(|operand| operand.reg_mask())
            .map(|mask| call.function().mask_words(mask).to_vec())
    };
    match (mask(before), mask(after)) {
        (Some(old), Some(new)) => {
            new.iter().zip(old.iter().chain(std::iter::repeat(&0))).any(|(new, old)| new & !old != 0)
        }
        (old, new) => old.is_some() && new.is_none() && !after.is_return(),
    }
}
