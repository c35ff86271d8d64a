//! What has issued lately, and how many wait states ago.

use std::collections::VecDeque;

use rllc_mir::{Instr, InstrId, MachineFunction, Reg};
use rllc_targets::opcodes;

opcodes!(amdgpu: S_NOP);

/// In place of a set of `TSFlags`: any instruction, even one that has none.
pub(super) const ANY: u64 = u64::MAX;
/// No hazard outlasts this many entries, however many of them take no wait state.
const LONGEST: usize = 40;

#[derive(Clone, Copy)]
struct Entry {
    /// Absent for a cycle in which nothing issued.
    instr: Option<InstrId>,
    kinds: u64,
    wait_states: u32,
}

const IDLE: Entry = Entry { instr: None, kinds: 0, wait_states: 1 };

/// The wait states that an instruction takes. Inline assembly may be empty, so it counts for none.
#[doc(alias = "getNumWaitStates")]
fn wait_states(instr: Instr<'_>) -> u32 {
    match instr.opcode() {
        S_NOP => instr.imm(0).unwrap_or(0).clamp(0, LONGEST as i64) as u32 + 1,
        _ if instr.is_meta() || instr.is_inline_asm() => 0,
        _ => 1,
    }
}

pub(super) struct History {
    /// From the latest.
    entries: VecDeque<Entry>,
    /// How many entries are kept when an instruction issues: LLVM's `MaxLookAhead`.
    depth: usize,
    /// The `TSFlags` of all the entries together.
    kinds: u64,
}

impl History {
    pub fn new(depth: usize) -> Self {
        Self { entries: VecDeque::new(), depth, kinds: 0 }
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.kinds = 0;
    }

    pub fn idle(&mut self, cycles: u32) {
        for _ in 0..cycles {
            self.entries.push_front(IDLE);
        }
        self.entries.truncate(LONGEST);
    }

    pub fn issue(&mut self, instr: Instr<'_>) {
        let (kinds, wait_states) = (instr.desc().ts_flags(), wait_states(instr));
        self.entries.push_front(Entry { instr: Some(instr.id()), kinds, wait_states });
        // LLC-QUIRK: outside a bundle, `S_NOP n` counts for its n + 1 wait states and for n idle cycles too.
        if !instr.is_inside_bundle() {
            self.idle(wait_states.min(self.depth as u32).saturating_sub(1));
        }
        self.entries.truncate(self.depth);
        self.kinds = self.entries.iter().fold(0, |kinds, entry| kinds | entry.kinds);
    }

    pub fn of<'a>(&'a self, function: &'a MachineFunction) -> Past<'a> {
        Past { history: self, function, counted: ANY }
    }
}

/// A history with the function whose instructions it names.
#[derive(Clone, Copy)]
pub(super) struct Past<'a> {
    history: &'a History,
    function: &'a MachineFunction,
    counted: u64,
}

impl<'a> Past<'a> {
    /// The same history, in which only idle cycles and instructions of these kinds are wait states.
    pub fn counting_only(self, counted: u64) -> Self {
        Self { counted, ..self }
    }

    pub fn has_any(self, kinds: u64) -> bool {
        kinds == ANY || self.history.kinds & kinds != 0
    }

    /// The latest instruction of some `kinds` that `matches`, with the wait states since. The search ends
    /// once `limit` of them have passed.
    #[doc(alias = "getWaitStatesSince")]
    pub fn latest(
        self,
        limit: u32,
        kinds: u64,
        mut matches: impl FnMut(Instr<'a>) -> bool,
    ) -> Option<(Instr<'a>, u32)> {
        if !self.has_any(kinds) {
            return None;
        }
        let mut passed = 0;
        for entry in &self.history.entries {
            if let Some(id) = entry.instr.filter(|_| kinds == ANY || entry.kinds & kinds != 0)
                && matches(self.function.instr(id))
            {
                return Some((self.function.instr(id), passed));
            }
            passed += match entry.instr {
                Some(_) if self.counted != ANY => u32::from(entry.kinds & self.counted != 0),
                _ => entry.wait_states,
            };
            if passed >= limit {
                break;
            }
        }
        None
    }

    /// How many wait states are still missing, if `needed` must follow an instruction that `matches`.
    pub fn wait_after(self, needed: u32, kinds: u64, matches: impl FnMut(Instr<'a>) -> bool) -> u32 {
        self.latest(needed, kinds, matches).map_or(0, |(_, passed)| needed.saturating_sub(passed))
    }

    /// The same, after a write of `reg`.
    pub fn wait_after_write(self, needed: u32, kinds: u64, reg: impl Into<Reg>) -> u32 {
        let reg = reg.into();
        self.wait_after(needed, kinds, |earlier| earlier.modifies_reg(reg))
    }

    /// The instructions of some `kinds` that have just issued back to back.
    pub fn run_of(self, kinds: u64) -> impl Iterator<Item = Instr<'a>> + Clone {
        let entries = self.history.entries.iter();
        entries.map_while(move |entry| {
            Some(self.function.instr(entry.instr.filter(|_| entry.kinds & kinds != 0)?))
        })
    }
}

/// The longest of some waits.
pub(super) fn longest(waits: impl IntoIterator<Item = u32>) -> u32 {
    waits.into_iter().max().unwrap_or(0)
}
