//! What the calls and returns of assembly read, as far as its IR and the C calling convention tell.

use rllc_assembly::Flow;
use rllc_mir::llvm_ir::{IrFunction, Module};
use rllc_mir::subtarget::Arch;

use super::action::{Access, Action, Clobber, Role};
use super::conventions::{ALL, Counts, Sizes, is_usual};
use super::machine::{Machine, Root};

pub(super) struct Calls<'c> {
    machine: &'c Machine,
    module: Option<&'c Module>,
    own: Option<IrFunction<'c>>,
    sizes: Sizes<'c>,
    /// Whether the function itself has another convention.
    pub is_unusual: bool,
    /// Whether some call or return may read more than is assumed.
    pub has_guessed: bool,
}

impl<'c> Calls<'c> {
    pub fn new(
        machine: &'c Machine,
        module: Option<&'c Module>,
        name: &str,
        actions: &[(Action, Flow)],
    ) -> Self {
        let named = actions.iter().flat_map(|(action, _)| &action.accesses).filter(|it| it.word.is_some());
        let bits = |access: &Access| match machine.facts().reg_name(access.reg).get(..3) {
            Some("zmm") => 512,
            Some("ymm") => 256,
            _ if machine.shares(access.reg).iter().any(|share| share.root.class == 1) => 128,
            _ => 0,
        };
        let sizes = Sizes {
            triple: machine.subtarget.triple(),
            floats_take_integers: machine.convention.floats_take_integers,
            vector_bits: named.map(bits).max().unwrap_or(0),
        };
        let mut calls = Self { machine, module, own: None, sizes, is_unusual: false, has_guessed: false };
        calls.own = calls.ir_of(name);
        calls.is_unusual = !calls.can_bound(name, calls.own);
        calls
    }

    fn ir_of(&self, symbol: &str) -> Option<IrFunction<'c>> {
        let (triple, module) = (self.machine.subtarget.triple(), self.module?);
        let symbol = symbol.split(['@', '[']).next()?;
        let is_mangled = triple.is_darwin() || (triple.is_windows() && triple.arch() == Arch::X86);
        let unmangled = symbol
            .strip_prefix(if triple.is_aix() { '.' } else { '_' })
            .filter(|_| is_mangled || triple.is_aix());
        let id =
            unmangled.and_then(|name| module.find_function(name)).or_else(|| module.find_function(symbol))?;
        Some(module.function(id))
    }

    /// What the machine outliner makes may use any register.
    fn can_bound(&self, name: &str, ir: Option<IrFunction<'_>>) -> bool {
        !self.machine.convention.arguments[0].is_empty()
            && !name.contains("OUTLINED_FUNCTION")
            && ir.is_none_or(is_usual)
    }

    /// Arguments are counted in vectors of at most 128 bits, which gives the most registers.
    fn argument_sizes(&self) -> Sizes<'c> {
        Sizes { vector_bits: self.sizes.vector_bits.min(128), ..self.sizes }
    }

    fn read(&self, action: &mut Action, lists: [&'static str; 3], counts: Counts) {
        for (names, count) in lists.into_iter().zip(counts) {
            action
                .accesses
                .extend(self.machine.regs(names).take(count).map(|reg| Access::hidden(reg, Role::Read)));
        }
    }

    pub fn pass_arguments(&mut self, action: &mut Action, callee: Option<&str>) {
        let (convention, ir) = (&self.machine.convention, callee.and_then(|name| self.ir_of(name)));
        action.reads_everything |= !self.can_bound(callee.unwrap_or_default(), ir);
        let sizes = self.argument_sizes();
        let (counts, has_extra) = match (ir.map(|ir| sizes.signature(ir)), callee) {
            (Some(signature), _) => (signature.arguments, signature.has_extra_arguments),
            // What the IR does not name is a routine of the runtime library.
            (None, Some(name)) if self.module.is_some_and(|it| !it.has_global(name)) => {
                (sizes.within_abi(self.module, libcall_bound(name, &sizes)), false)
            }
            _ => (ALL, true),
        };
        self.has_guessed = true;
        self.read(action, convention.arguments, counts);
        // A call through 32-bit X86's PLT needs the address of the GOT.
        let needs_got = self.machine.arch() == Arch::X86 && callee.is_some_and(|name| name.contains('@'));
        let others =
            [if has_extra { convention.extra_arguments } else { "" }, if needs_got { "rbx" } else { "" }, ""];
        self.read(action, others, ALL);
    }

    /// Whether an indirect jump may be a tail call, and not only that of a `switch` or an `indirectbr`.
    pub fn has_indirect_tail_calls(&self) -> bool {
        let is_one = |line: &str| {
            line.split_once("tail call ")
                .is_some_and(|(_, call)| !call.split('(').next().unwrap_or(call).contains('@'))
        };
        self.own.is_none_or(|own| own.module().text().lines().any(is_one))
    }

    pub fn call(&mut self, action: &mut Action, callee: Option<&str>) {
        self.pass_arguments(action, callee);
        action.clobber = if action.reads_everything {
            Clobber::Everything
        } else {
            Clobber::Mask(self.machine.callee_saved)
        };
    }

    pub fn return_from(&mut self, action: &mut Action) {
        let (convention, signature) = (&self.machine.convention, self.own.map(|ir| self.sizes.signature(ir)));
        self.has_guessed |= signature.as_ref().is_none_or(|signature| !signature.is_certain);
        self.read(action, convention.results, signature.map_or(convention.usual_results, |it| it.results));
        (action.reads_everything, action.may_return, action.is_barrier) = (self.is_unusual, true, true);
    }

    pub fn is_undefined(&self, root: Root) -> bool {
        let (machine, Some(own)) = (self.machine, self.own) else { return false };
        if own.calling_convention() == "amdgpu_kernel" {
            return root.class > 0 && !machine.is_among(root.reg, "vgpr0 vgpr1 vgpr2");
        }
        let sizes = self.argument_sizes();
        let (signature, convention) = (sizes.signature(own), &machine.convention);
        let arguments = convention.arguments.into_iter().zip(signature.arguments);
        let mut arguments = arguments.flat_map(|(names, count)| machine.regs(names).take(count));
        let is_passed = arguments.any(|reg| machine.facts().regs_overlap(reg, root.reg))
            || (signature.has_extra_arguments && machine.is_among(root.reg, convention.extra_arguments));
        // PowerPC's global entry point finds its own address there.
        let is_own_address = machine.arch() == Arch::Ppc64 && machine.is_among(root.reg, "x12");
        !self.is_unusual && !is_passed && !is_own_address && !machine.is_callee_saved(root)
    }
}

/// The arithmetic routines, such as `__mulsi3` and `__fixdfdi`, take at most two operands of the modes in their names.
fn libcall_bound(name: &str, sizes: &Sizes<'_>) -> Counts {
    let name = name.split('@').next().unwrap_or_default();
    let stem = name.strip_prefix("__").unwrap_or_default().trim_end_matches(['2', '3']);
    let modes = stem.get(stem.len().saturating_sub("dfdi".len())..).unwrap_or_default();
    let has = |some: &[&str]| some.iter().any(|mode| modes.contains(mode));
    if !["si", "di", "hf", "sf", "df"].iter().any(|mode| modes.ends_with(mode)) || has(&["ti", "tf", "xf"]) {
        return ALL;
    }
    let words = if has(&["di", "df"]) && !sizes.triple.is_64_bit() { 2 } else { 1 };
    [2 * words, 2, 0]
}
