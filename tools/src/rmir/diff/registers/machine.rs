//! A target as a comparison needs it: which registers are followed, and how its assembly is read.

use std::sync::Arc;

use rllc_assembly::{Syntax, SyntaxText};
use rllc_mir::facts::{TargetFacts, mask_has};
use rllc_mir::llvm_ir::Module;
use rllc_mir::subtarget::{Arch, Subtarget};
use rllc_mir::{MachineFunction, PhysReg, RegUnit, Source};

use super::action::{Action, Role};
use super::conventions::Convention;
use crate::Streams;
use crate::input::target_args::TargetArgs;
use crate::rmir::mca;

/// A register that is followed, such as `$rax` or `$z0`. Each unit belongs to at most one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Root {
    pub reg: PhysReg,
    /// The position of its class in the convention. That of the integers is 0.
    pub class: u8,
}

/// What an operand has of one root.
pub(super) struct Share {
    pub root: Root,
    pub units: Vec<RegUnit>,
}

pub(crate) struct Machine {
    pub(crate) subtarget: Arc<Subtarget>,
    syntax_text: Option<SyntaxText>,
    pub(super) convention: Convention,
    /// The regmask of the C calling convention.
    pub(super) callee_saved: &'static [u32],
    roots: Vec<Option<Root>>,
}

impl Machine {
    /// Nothing for a target that rllc lacks.
    pub(crate) fn new(flags: &TargetArgs, streams: &mut Streams) -> Option<Self> {
        let convention = Convention::of(flags.resolve_named(streams).ok()?.base().triple())?;
        let flags = TargetArgs { mattr: vec![convention.features.to_owned()], ..flags.clone() };
        let subtarget = flags.resolve_named(streams).ok()?.base();
        let facts = subtarget.facts();
        let mut roots = vec![None; facts.unit_count()];
        for (class, name) in (0..).zip(convention.classes.split(' ')) {
            for &reg in facts.find_class(name).map_or(&[][..], |class| facts.class_members(class)) {
                for unit in facts.reg_units(reg) {
                    roots[unit.index()] = Some(Root { reg, class });
                }
            }
        }
        let with_a_role = convention.reserved.split(' ').chain([convention.stack_pointer]);
        for unit in with_a_role.filter_map(|name| facts.find_reg(name)).flat_map(|reg| facts.reg_units(reg)) {
            roots[unit.index()] = None;
        }
        let module = Arc::new(Module::new(Arc::new(Source::new("", "")), None));
        let function = MachineFunction::new(String::new(), subtarget.clone(), module);
        let callee_saved = facts.mask_words(subtarget.target().callee_saved_mask(&function));
        let syntax_text = mca::assembly::syntax_text(&flags, facts.name(), streams).ok();
        Some(Self { subtarget, syntax_text, convention, callee_saved, roots })
    }

    pub(crate) fn syntax(&self) -> Option<Syntax> {
        Syntax::new(self.syntax_text?, &self.subtarget)
    }

    pub(super) fn facts(&self) -> &'static TargetFacts {
        self.subtarget.facts()
    }

    pub(super) fn arch(&self) -> Arch {
        self.subtarget.triple().arch()
    }

    /// The registers in a list of the convention.
    pub(super) fn regs(&self, names: &'static str) -> impl Iterator<Item = PhysReg> {
        names.split_whitespace().filter_map(|name| self.facts().find_reg(name))
    }

    pub(super) fn is_among(&self, reg: PhysReg, names: &'static str) -> bool {
        self.regs(names).any(|other| self.facts().regs_overlap(reg, other))
    }

    fn root_of(&self, unit: RegUnit) -> Option<Root> {
        self.roots[unit.index()]
    }

    /// The roots of a register, in the order of its lanes.
    pub(super) fn shares(&self, reg: PhysReg) -> Vec<Share> {
        let mut units: Vec<_> = self.facts().reg_units_with_lanes(reg).collect();
        units.sort_by_key(|&(_, lanes)| lanes);
        let mut shares: Vec<Share> = Vec::new();
        for (unit, _) in units {
            let Some(root) = self.root_of(unit) else { continue };
            match shares.iter_mut().find(|share| share.root == root) {
                Some(share) => share.units.push(unit),
                None => shares.push(Share { root, units: vec![unit] }),
            }
        }
        shares
    }

    /// A number that is the same for `$ecx` and `$esi`, and differs for `$cl` or `$xmm1`. Nothing if some of the
    /// register is not followed.
    pub(super) fn shape(&self, reg: PhysReg) -> Option<[u32; 3]> {
        let facts = self.facts();
        let roots: Option<Vec<Root>> = facts.reg_units(reg).map(|unit| self.root_of(unit)).collect();
        let root = *roots?.first()?;
        let index = facts.sub_reg_index(root.reg, reg).map_or(0, |index| index.index() as u32);
        let is_tuple = index == 0 && reg != root.reg;
        let class = facts.minimal_class(reg).filter(|_| is_tuple);
        Some([root.class.into(), index, class.map_or(0, |class| self.subtarget.class_size_bits(class))])
    }

    /// Whether a call with a regmask keeps what a unit holds.
    pub(super) fn preserves(&self, mask: &[u32], unit: RegUnit) -> bool {
        self.facts().unit_regs(unit).iter().any(|&reg| mask_has(mask, reg))
    }

    pub(super) fn is_callee_saved(&self, root: Root) -> bool {
        self.facts().reg_units(root.reg).any(|unit| self.preserves(self.callee_saved, unit))
    }

    /// What a function must preserve. One that has SVE's registers may have SVE's calling convention.
    pub(super) fn callee_saved_around(&self, actions: &[Action]) -> &'static [u32] {
        let facts = self.facts();
        let Some(mask) = facts.find_mask("csr_aarch64_sve_aapcs") else { return self.callee_saved };
        let mut named = actions.iter().flat_map(|action| &action.accesses).filter(|it| it.word.is_some());
        let has_sve = named.any(|access| facts.reg_name(access.reg).starts_with(['z', 'p']));
        if has_sve { facts.mask_words(mask) } else { self.callee_saved }
    }

    /// Marks the saves, pops and frame pointers among the accesses of a line that uses the stack pointer.
    pub(super) fn mark_frame_accesses(&self, action: &mut Action, may_load: bool, may_store: bool) {
        let Convention { stack_pointer, frame_pointer, .. } = self.convention;
        let Some(stack) = action.accesses.iter().find(|it| self.is_among(it.reg, stack_pointer)) else {
            return;
        };
        action.may_be_dead = may_load && stack.word.is_none();
        for access in &mut action.accesses {
            match access.role {
                Role::Read if may_store && !may_load && !action.is_call => access.role = Role::Save,
                Role::Write if !may_load && self.is_among(access.reg, frame_pointer) => {
                    access.is_fixed = true
                }
                _ => {}
            }
        }
    }
}
