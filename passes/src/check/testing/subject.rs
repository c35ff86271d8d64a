//! What stays the same through all runs of one function.

use std::cell::RefCell;
use std::rc::Rc;

use rllc_mir::facts::generic;
use rllc_mir::llvm_ir::Module;
use rllc_mir::{Instr, InstrId, MachineFunction, PhysReg, Properties, RegOperand, SymbolKind};
use rllc_targets::semantics::{Abi, Link, Semantics};
use rustc_hash::FxHashMap;

use super::record::{is_fence, synchronises};
use super::selection::{origin, shared_module};
use super::signature::{MemoryEffects, Signature};
use crate::simulate::run::{Call, Machine, Place, lacking_semantics};

/// How much of a file runs, and so where the world outside begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// One function. Every callee is outside, and the variables hold anything.
    Function,
    /// The whole file, from its initialisers.
    File,
}

pub(super) struct Subject<'f> {
    pub function: &'f MachineFunction,
    /// Its position among a machine's functions.
    pub position: usize,
    /// The module whose globals it runs among.
    pub module: &'f Module,
    /// Whether it is IR that has been translated, and is compared with what selection has made of that.
    pub is_translation: bool,
    pub scope: Scope,
    pub abi: Abi,
    pub pointer_bits: u32,
    pub signature: Signature,
    /// The registers that it gets from its caller.
    pub live_ins: Vec<PhysReg>,
    /// The reserved registers that it writes, which a callee or its caller may read unannounced.
    pub state: Vec<PhysReg>,
    /// Whether some register may have bits that mean nothing, although a run gives them a value.
    pub may_have_junk: bool,
    /// Whether it has an instruction that plain accesses must not cross.
    pub has_barriers: bool,
    callees: RefCell<FxHashMap<(usize, InstrId, u64), Rc<Signature>>>,
}

/// Whether an instruction makes a register of a narrower value, and leaves the other bits open.
fn widens(instr: Instr<'_>, abi: &Abi) -> bool {
    let function = instr.function();
    let is_around = |outer: RegOperand, inner: RegOperand| {
        outer
            .reg
            .phys()
            .zip(inner.reg.phys())
            .is_some_and(|(outer, inner)| instr.facts().is_sub_reg(outer, inner))
    };
    match instr.opcode() {
        generic::INSERT_SUBREG | generic::KILL => true,
        generic::SUBREG_TO_REG => {
            instr.imm(1) != Some(0) || instr.defs().any(|def| is_vector(function, def, abi))
        }
        _ => instr.defs().any(|def| def.sub_reg.is_part() || instr.defs().any(|inner| is_around(def, inner))),
    }
}

/// Whether a register lies in one that is wider than any general register.
pub(super) fn is_vector(function: &MachineFunction, operand: RegOperand, abi: &Abi) -> bool {
    let class = operand.reg.virt().and_then(|reg| function.class_of(reg));
    let model = operand.reg.phys().or_else(|| function.facts().class_members(class?).first().copied());
    model.is_some_and(|model| abi.spans(function.subtarget(), model).iter().any(|span| span.root_width > 64))
}

impl<'f> Subject<'f> {
    pub fn new(function: &'f MachineFunction, position: usize, scope: Scope) -> Self {
        let abi = Semantics::new(function.subtarget()).abi().clone();
        let live_ins = if scope == Scope::Function { live_ins(function, &abi) } else { Vec::new() };
        let signature = function.ir().map(|ir| Signature::new(ir, &abi.convention, &live_ins, function));
        let has_barriers = scope == Scope::Function
            && (function.instrs().any(|instr| is_fence(instr) || synchronises(instr))
                || lacking_semantics(function).iter().any(|&(instr, _)| has_effects(instr)));
        Self {
            function,
            position,
            module: function.module(),
            is_translation: false,
            scope,
            pointer_bits: function.subtarget().triple().pointer_bits(),
            signature: signature.unwrap_or_default(),
            live_ins,
            state: state_registers(function, &abi),
            may_have_junk: scope == Scope::File || function.instrs().any(|instr| widens(instr, &abi)),
            has_barriers,
            abi,
            callees: Default::default(),
        }
    }

    /// The same for the translation of the IR that a function was selected from.
    pub fn before_selection(mut self, selected: &'f MachineFunction) -> Self {
        (self.module, self.is_translation) = (shared_module([self.function, selected]), true);
        // A translation leaves undefined the bits that mean nothing.
        self.may_have_junk = self.scope == Scope::File;
        self.signature.has_unplaced_parameter_promise |= self.signature.has_promise_for_selection;
        self
    }

    /// The registers in which a call or a return hands over values.
    pub fn handed_over(&self, instr: Instr<'f>) -> Vec<PhysReg> {
        let used = instr.uses().filter(|used| !used.is_undef() && (used.is_implicit() || !instr.is_call()));
        self.carrying_values(instr, used)
    }

    pub fn results(&self, call: Instr<'f>) -> Vec<PhysReg> {
        self.carrying_values(call, call.defs())
    }

    fn carrying_values(&self, instr: Instr<'f>, operands: impl Iterator<Item = RegOperand>) -> Vec<PhysReg> {
        let regs = operands.filter_map(|operand| operand.reg.phys());
        widest(
            instr.function(),
            regs.filter(|&reg| carries_values(instr.function(), reg, &self.abi)).collect(),
        )
    }

    /// Whether the world outside answers a call, and not a definition or a built-in function.
    pub fn is_outside(&self, machine: &Machine<'f>, call: &Call<'f>) -> bool {
        let is_built_in =
            matches!(machine.place_of(call.target), Place::Function(name) if Machine::is_built_in(name));
        match (self.scope, call.definition) {
            (Scope::File, definition) => definition.is_none() && !is_built_in,
            (Scope::Function, Some(callee)) => !machine.function(callee).has(Properties::IS_OUTLINED),
            // What the IR calls stays outside, where the search can choose its result.
            (Scope::Function, None) => {
                !(is_built_in && (machine.is_external(call.target) || names_libcall(call.instr)))
            }
        }
    }

    /// What is known of a call from its callee's declaration, and from the IR's text of it.
    pub fn callee(&self, machine: &Machine<'f>, call: &Call<'f>) -> Rc<Signature> {
        let describe = || {
            let name =
                if let Place::Function(name) = machine.place_of(call.target) { Some(name) } else { None };
            let module = self.function.module();
            let declared = name.and_then(|name| module.find_function(name)).map(|id| module.function(id));
            let arguments = self.handed_over(call.instr);
            let signature =
                declared.map(|ir| Signature::new(ir, &self.abi.convention, &arguments, self.function));
            let mut signature = signature.unwrap_or_default();
            if let Some(site) = origin(call.instr).filter(|_| self.is_translation) {
                signature.add_call_site(&site, declared, &self.abi.convention, module);
            }
            let is_libcall =
                |name| declared.is_none() || names_libcall(call.instr) || Machine::is_built_in(name);
            if name.is_some_and(is_libcall) {
                signature.effects = MemoryEffects::none();
            }
            Rc::new(signature)
        };
        let key = (std::ptr::from_ref(call.instr.function()).addr(), call.instr.id(), call.target);
        self.callees.borrow_mut().entry(key).or_insert_with(describe).clone()
    }
}

fn names_libcall(call: Instr<'_>) -> bool {
    call.operands().iter().filter_map(|operand| operand.symbol()).any(|it| it.kind == SymbolKind::External)
}

/// Whether more than the results of an instruction without semantics may matter, or more than its operands.
pub(super) fn has_effects(instr: Instr<'_>) -> bool {
    instr.may_load_or_store() && !instr.is_invariant_load() || instr.has_side_effects()
}

fn carries_values(function: &MachineFunction, reg: PhysReg, abi: &Abi) -> bool {
    let overlaps = |other: &PhysReg| function.facts().regs_overlap(reg, *other);
    let is_link = matches!(abi.link, Link::Register(link) if overlaps(&link));
    let is_result = abi.convention.integer_results.iter().any(overlaps);
    is_result || !is_link && !function.is_reserved(reg) && !abi.per_frame.iter().any(overlaps)
}

fn widest(function: &MachineFunction, mut regs: Vec<PhysReg>) -> Vec<PhysReg> {
    regs.sort_unstable();
    regs.dedup();
    let is_inner = |reg: PhysReg| regs.iter().any(|&outer| function.facts().is_sub_reg(outer, reg));
    regs.iter().copied().filter(|&reg| !is_inner(reg)).collect()
}

fn state_registers(function: &MachineFunction, abi: &Abi) -> Vec<PhysReg> {
    let defs = function.instrs().flat_map(|instr| instr.defs()).filter(|def| !def.is_implicit());
    let of_frame = [abi.stack_pointer].into_iter().chain(abi.per_frame.iter().copied());
    let is_state = |&reg: &PhysReg| {
        function.is_reserved(reg)
            && !function.is_callee_saved(reg)
            && !of_frame.clone().any(|other| function.facts().regs_overlap(reg, other))
    };
    widest(function, defs.filter_map(|def| def.reg.phys()).filter(is_state).collect())
}

fn live_ins(function: &MachineFunction, abi: &Abi) -> Vec<PhysReg> {
    let facts = function.facts();
    let mut regs: Vec<PhysReg> = function.header.live_ins.iter().map(|live| live.0).collect();
    regs.extend(function.entry().iter().flat_map(|entry| entry.live_ins()).map(|live| live.reg));
    if !function.has(Properties::TRACKS_REG_LIVENESS) {
        let arguments = || abi.convention.integers.iter().chain(abi.convention.floats);
        let read = function.instrs().flat_map(|instr| instr.uses()).filter_map(|used| used.reg.phys());
        regs.extend(read.filter(|&reg| arguments().any(|&argument| facts.regs_overlap(reg, argument))));
    }
    // A register that the prologue only saves stays unset, which shows best whether it is restored.
    let saved: Vec<PhysReg> =
        function.stack_objects().filter_map(|(_, object)| Some(object.callee_saved?.0)).collect();
    let is_argument = |reg| function.header.live_ins.iter().any(|live| live.0 == reg);
    regs.retain(|&reg| {
        carries_values(function, reg, abi)
            && (is_argument(reg) || !saved.iter().any(|&saved| facts.regs_overlap(reg, saved)))
    });
    widest(function, regs)
}
