//! All that a run gets from the world outside, and its spelling.

use std::collections::BTreeMap;

use rllc_mir::facts::TargetFacts;
use rllc_mir::{InstrId, PhysReg};

/// Where an input goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Destination {
    /// Up to 128 bits of a register, from this bit up.
    Register(PhysReg, u32),
    /// From 1 to 16 bytes at an address.
    Memory(u64, u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Input {
    /// The number of the call that gives it, from 1, or 0 if it is there on entry.
    pub call: u32,
    pub to: Destination,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Given {
    pub value: u128,
    /// The instruction of the earlier function that first asked for it.
    pub reader: Option<InstrId>,
}

/// The arguments, the contents of memory, and what each call returns and writes.
///
/// A register that is left out is undefined on entry and 0 after a call. Memory that is left out is 0 at first, and
/// a call leaves it alone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inputs(pub(super) BTreeMap<Input, Given>);

impl Inputs {
    pub(super) fn of_call(&self, call: u32) -> Vec<(Input, u128)> {
        let first = Input { call, to: Destination::Register(PhysReg::NONE, 0) };
        let own = self.0.range(first..).take_while(|(input, _)| input.call == call);
        own.map(|(&input, given)| (input, given.value)).collect()
    }

    pub(super) fn set(&mut self, input: Input, value: u128) {
        self.0.entry(input).or_insert(Given { value, reader: None }).value = value;
    }

    /// Each input in the form that [`parse`](Self::parse) reads.
    pub fn spelled(&self, facts: &TargetFacts) -> Vec<String> {
        let spell = |(input, given): (&Input, &Given)| {
            let call = if input.call == 0 { String::new() } else { format!("call{}:", input.call) };
            let to = match input.to {
                Destination::Register(reg, 0) => format!("${}", facts.reg_name(reg)),
                Destination::Register(reg, bit) => format!("${}[{bit}]", facts.reg_name(reg)),
                Destination::Memory(address, bytes) => format!("i{}@{address:#x}", 8 * u32::from(bytes)),
            };
            format!("{call}{to}={}", spell_number(given.value))
        };
        self.0.iter().map(spell).collect()
    }

    /// Reads inputs such as `$x0=5`, `$ymm0[128]=1`, `i32@0x100000000=7` and `call2:$w0=1`.
    pub fn parse<'t>(items: impl IntoIterator<Item = &'t str>, facts: &TargetFacts) -> Result<Self, String> {
        let mut inputs = Self::default();
        for item in items.into_iter().map(str::trim).filter(|item| !item.is_empty()) {
            let (input, value) = parse_input(item, facts).map_err(|cause| format!("in `{item}`, {cause}"))?;
            inputs.set(input, value);
        }
        Ok(inputs)
    }
}

fn spell_number(number: u128) -> String {
    if number < 10 { number.to_string() } else { format!("{number:#x}") }
}

fn parse_number(text: &str) -> Result<u128, String> {
    let digits = text.trim().strip_prefix('-').unwrap_or(text.trim());
    let magnitude = match digits.strip_prefix("0x") {
        Some(digits) => u128::from_str_radix(digits, 16),
        None => digits.parse(),
    };
    let magnitude = magnitude.map_err(|_| format!("`{text}` is not an integer of at most 128 bits"))?;
    Ok(if text.trim().starts_with('-') { magnitude.wrapping_neg() } else { magnitude })
}

fn parse_input(item: &str, facts: &TargetFacts) -> Result<(Input, u128), String> {
    const FORMS: &str = "expected '$REGISTER=VALUE' or 'iBITS@ADDRESS=VALUE', perhaps after 'callN:'";
    let (place, value) = item.split_once('=').ok_or(FORMS)?;
    let (call, place) = match place.strip_prefix("call").and_then(|rest| rest.split_once(':')) {
        Some((number, place)) => {
            (number.parse().ok().filter(|&call| call > 0).ok_or("calls count from 1")?, place)
        }
        None => (0, place),
    };
    let to = if let Some(name) = place.trim().strip_prefix('$') {
        let (name, bit) = name.strip_suffix(']').and_then(|rest| rest.split_once('[')).unwrap_or((name, "0"));
        let reg = facts.find_reg(&name.to_ascii_lowercase());
        let bit = bit.parse::<u16>().ok().filter(|bit| bit % 128 == 0);
        Destination::Register(
            reg.ok_or_else(|| format!("{} has no register ${name}", facts.name()))?,
            bit.ok_or("the first bit must be a multiple of 128")?.into(),
        )
    } else {
        let (bits, address) =
            place.trim().strip_prefix('i').and_then(|rest| rest.split_once('@')).ok_or(FORMS)?;
        let bits = bits.parse::<u8>().ok().filter(|bits| bits % 8 == 0 && (8..=128).contains(bits));
        Destination::Memory(
            parse_number(address)?.try_into().map_err(|_| "the address has more than 64 bits")?,
            bits.ok_or("the width must be whole bytes, from i8 to i128")? / 8,
        )
    };
    Ok((Input { call, to }, parse_number(value)?))
}
