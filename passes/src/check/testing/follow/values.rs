//! Compares the values that the two functions hand over.
//!
//! The two frames may differ. When the world outside first gets a pointer to a stack object of the earlier function,
//! the later one's pointer shows where it has that object. Pointers, contents and the callees' writes must then fit.

use rllc_mir::Instr;
use rllc_targets::semantics::mask;

use super::{Certainty, Difference, Follow};
use crate::check::testing::inputs::{Destination, Input, Inputs};
use crate::check::testing::record::{
    Called, Handover, Spot, Word, defined_width, describe_address, describe_spot, read_memory, read_register,
    show,
};
use crate::check::testing::signature::MemoryEffects;
use crate::simulate::run::{Bits, Call, Machine};

const UNREAD: &str = "the callee may not read that memory";

impl<'f> Follow<'_, 'f> {
    /// The inputs, with the callees' writes at the addresses that they have in this function's frame.
    pub fn relocated_inputs(&self) -> Inputs {
        let mut inputs = Inputs::default();
        for (&input, given) in &self.supply.inputs.0 {
            let to = match input.to {
                Destination::Memory(address, bytes) if input.call > 0 => {
                    let Some(address) = self.relocated(address) else { continue };
                    Destination::Memory(address, bytes)
                }
                to => to,
            };
            inputs.set(Input { to, ..input }, given.value);
        }
        inputs
    }

    pub(super) fn relocated(&self, address: u64) -> Option<u64> {
        match self.record.object_at(address.into()) {
            Some((object, offset)) => Some(self.bases.get(&object)?.wrapping_add(offset)),
            None => Some(address),
        }
    }

    /// Whether two values are addresses of the same thing, as far as is known.
    fn correspond(&mut self, machine: &Machine<'f>, before: u128, after: u128) -> Option<Certainty> {
        let Some((object, offset)) = self.record.object_at(before) else {
            let known = *self.addresses.entry(before).or_insert(after);
            return (known != after)
                .then_some(Certainty::Doubtful("both are addresses in the frame or the code"));
        };
        let base = (after as u64).wrapping_sub(offset);
        if let Some(&known) = self.bases.get(&object) {
            // The end of one object may be the start of the next.
            let is_clear = offset > 0 && offset < self.record.objects[object].size;
            let doubt = Certainty::Doubtful("both are addresses in the frame");
            return (known != base).then_some(if is_clear { Certainty::Certain } else { doubt });
        }
        self.bases.insert(object, base);
        let size = self.record.objects[object].size;
        let fits = machine
            .frame_objects()
            .is_none_or(|own| own.iter().any(|own| own.start == base && own.size >= size));
        (!fits).then_some(Certainty::Doubtful("both are addresses in the frame"))
    }

    pub(super) fn compare_bits(
        &mut self,
        machine: &Machine<'f>,
        word: &Word<'f>,
        actual: Bits,
    ) -> Option<Certainty> {
        let actual = actual.filled(machine.junk).masked(mask(word.width));
        let is_address = |bits: Bits| bits.known().filter(|&value| Machine::is_unstable_address(value));
        if word.width == self.supply.subject.pointer_bits
            && let (Some(before), Some(after)) = (is_address(word.bits), actual.known())
            // A pointer that has left its object may be anywhere in the later function.
            && (is_address(actual).is_some() || after != 0 && self.record.object_at(before).is_none())
        {
            return self.correspond(machine, before, after);
        }
        let wrong = (word.bits.value ^ actual.value) & !(word.bits.undefined | actual.undefined);
        let unset = actual.undefined & !word.bits.undefined;
        if wrong & word.sure != 0 {
            Some(Certainty::Certain)
        } else if unset & word.sure != 0 {
            Some(Certainty::Undefined)
        } else {
            (wrong | unset != 0).then_some(Certainty::Doubtful("those bits may mean nothing"))
        }
    }

    pub(super) fn compare(
        &mut self,
        machine: &mut Machine<'f>,
        handover: &Handover<'f>,
        [before, after]: [Instr<'f>; 2],
        call: Option<(&Call<'f>, &Called<'f>)>,
        when: &str,
    ) {
        let stores = std::mem::take(&mut self.stores);
        let effects = call.map_or_else(MemoryEffects::default, |(_, called)| called.effects);
        if !effects.reads_any {
            self.stores.extend(stores.iter().filter(|(address, _)| machine.is_shared(**address)));
        }
        let if_read = |is_read, certainty| if is_read { certainty } else { Certainty::Doubtful(UNREAD) };
        for word in &handover.words {
            let address = match word.spot {
                Spot::Register(..) => None,
                Spot::Memory(address) => Some(address),
                Spot::Argument(offset) => call.map(|(call, _)| call.stack_arguments.wrapping_add(offset)),
                Spot::Object(object, offset) => {
                    let Some(base) = self.bases.get(&object) else { continue };
                    Some(base.wrapping_add(offset))
                }
            };
            let actual = match (word.spot, address) {
                (Spot::Register(reg, bit), _) => read_register(machine, reg, bit, word.width),
                (_, address) => self.read(machine, address.unwrap_or(0), word.width),
            };
            let Some(mut certainty) = self.compare_bits(machine, word, actual) else { continue };
            let name = describe_spot(self.supply.subject.function, machine, self.record, word.spot);
            certainty = match word.spot {
                Spot::Memory(_) => if_read(effects.reads_any, certainty),
                Spot::Object(..) => if_read(effects.reads_arguments, certainty),
                Spot::Register(..) | Spot::Argument(_) => certainty,
            };
            self.has_doubtful_argument |= matches!(certainty, Certainty::Doubtful(why) if why != UNREAD);
            let bytes = address.map(|address| address..address.saturating_add(u64::from(word.width / 8)));
            let store = bytes.and_then(|bytes| stores.range(bytes).next()).map(|(_, store)| store.0);
            let [was, is] = shown(word, actual);
            let what = format!("{when}, {name} is {is} and was {was}");
            self.note(Difference {
                what,
                before: word.store.or(Some(before)),
                after: store.or(Some(after)),
                certainty,
            });
        }

        for &address in &handover.written {
            let start = address - address % u64::from(self.supply.subject.pointer_bits / 8);
            let is_open = |word: &Word<'f>| word.spot == Spot::Memory(start) && word.bits.undefined != 0;
            if stores
                .get(&address)
                .is_none_or(|_| machine.peek(address).is_some_and(|byte| byte.undefined != 0))
                && handover.words.iter().any(is_open)
            {
                self.open_bytes.insert(address);
            }
        }
        for (&address, &(store, old)) in &stores {
            let is_excused =
                handover.written.binary_search(&address).is_ok() || self.open_bytes.contains(&address);
            let (Some(old), Some(new), false) = (old, machine.peek(address), is_excused) else { continue };
            if old.undefined == 0 && new.filled(machine.junk) != old {
                let certainty = if new.filled(machine.junk).undefined == 0 {
                    Certainty::Certain
                } else {
                    Certainty::Undefined
                };
                let place = describe_address(machine, address);
                let what = format!(
                    "{when}, the byte at {place} is {} and was left at {}",
                    show(new, 8),
                    show(old, 8)
                );
                self.note(Difference {
                    what,
                    before: Some(before),
                    after: Some(store),
                    certainty: if_read(effects.reads_any, certainty),
                });
            }
        }
    }

    /// Memory that nothing has touched is 0.
    pub(super) fn read(&self, machine: &mut Machine<'f>, address: u64, width: u32) -> Bits {
        for at in (0..u64::from(width / 8)).map(|offset| address.wrapping_add(offset)) {
            if machine.is_shared(at) && machine.peek(at).is_none() && machine.is_open(at) {
                machine.poke(at, Bits::default());
            }
        }
        read_memory(machine, address, width, |_| true)
    }
}

/// The two values of a word, without the high bits that the earlier function leaves open.
pub(super) fn shown(word: &Word<'_>, actual: Bits) -> [String; 2] {
    let width = defined_width(word.bits, word.width);
    [word.bits, actual].map(|bits| show(bits.field(0, width), width))
}
