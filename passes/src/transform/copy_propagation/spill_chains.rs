//! Shortens the chains of copies that an allocator leaves when each eviction causes the next:
//!
//! ```text
//! $d = COPY $c            $d = COPY $c
//! $c = COPY $b            $c = COPY $a
//! $b = COPY $a
//! (other uses of $a)  =>  (other uses of $a)
//! $a = COPY $b
//! $b = COPY $c            $a = COPY $c
//! $c = COPY $d            $c = COPY $d
//! ```
//!
//! A spill and the reload that mirrors it are a *pair*. One pair *encloses* another if the register that it frees
//! is the other's slot, and only those four copies touch that register meanwhile. The outermost pair stays, since
//! later code may read its slot.

use rllc_mir::facts::TargetFacts;
use rllc_mir::{
    BlockId, IdMap, Instr, InstrId, MachineFunction, Operand, PhysReg, Reg, RegMask, RegUnit, SubRegIdx,
};
use smallvec::SmallVec;

use super::constraints::share_class;
use super::{RegCopy, Work};
use crate::utils::debug_values::point_at;
use crate::{Remark, RemarkKind};

/// With fewer pairs there is none between the outermost and the innermost.
const MIN_PAIRS: usize = 3;
/// No chain is followed across more different register masks than this.
const MAX_MASKS: usize = 8;

/// A copy that may be in a chain. Other links are named by their position in [`SpillChains::links`].
#[derive(Clone, Copy)]
struct Link {
    copy: RegCopy,
    /// The last instruction above that touches the destination, if that is a link.
    before_on_dest: Option<usize>,
    /// For a reload, its spill.
    spill: Option<usize>,
    /// For a reload, the reload of the pair that its own pair encloses.
    inner: Option<usize>,
    is_enclosed: bool,
}

pub(super) struct SpillChains {
    facts: &'static TargetFacts,
    links: Vec<Link>,
    /// The link that has touched each unit last, unless something else has since.
    last_touch: IdMap<RegUnit, Option<u32>>,
    /// Each mask, with the number of links above the last instruction that has it.
    masks: SmallVec<[(RegMask, usize); MAX_MASKS]>,
    /// The links before this one are cut off from the walk.
    first_usable: usize,
}

impl SpillChains {
    pub fn new(facts: &'static TargetFacts) -> Self {
        let last_touch = IdMap::filled(facts.unit_count(), None);
        Self { facts, links: Vec::new(), last_touch, masks: SmallVec::new(), first_usable: 0 }
    }

    pub fn run(&mut self, work: &mut Work<'_, '_>, block: BlockId) {
        let instrs = work.function.block(block).bundles();
        if instrs.clone().filter_map(|instr| work.source_index(instr)).nth(2 * MIN_PAIRS - 1).is_none() {
            return;
        }
        self.cut();
        let first = self.links.len();
        for instr in instrs {
            match work.as_plain_copy(instr).filter(|&copy| is_renamable(instr, copy)) {
                Some(copy) => self.add(work.function, copy),
                None if work.edges.is_exit(instr) => self.cut(),
                None => self.pass(instr),
            }
        }
        for outermost in (first..self.links.len()).filter(|&at| !self.links[at].is_enclosed) {
            let reloads =
                std::iter::successors(Some(self.links[outermost]), |link| Some(self.links[link.inner?]));
            let pairs: SmallVec<[_; 4]> =
                reloads.map_while(|reload| Some([self.links[reload.spill?].copy, reload.copy])).collect();
            fold(work, &pairs);
        }
    }

    fn cut(&mut self) {
        self.first_usable = self.links.len();
        self.masks.clear();
    }

    fn touch(&mut self, reg: PhysReg, link: Option<u32>) {
        for unit in self.facts.reg_units(reg) {
            self.last_touch[unit] = link;
        }
    }

    /// The link that was the last to touch every part of `reg`.
    fn last_link_on(&self, function: &MachineFunction, reg: PhysReg) -> Option<usize> {
        let mut touches = self.facts.reg_units(reg).map(|unit| self.last_touch[unit]);
        let link = touches.next()??;
        let is_clobbered =
            |&(mask, above): &(RegMask, usize)| above > link as usize && function.mask_clobbers(mask, reg);
        let is_last = touches.all(|other| other == Some(link)) && !self.masks.iter().any(is_clobbered);
        Some(link as usize).filter(|&link| is_last && link >= self.first_usable)
    }

    fn add(&mut self, function: &MachineFunction, copy: RegCopy) {
        let before_on_dest = self.last_link_on(function, copy.dest);
        let spill = self.last_link_on(function, copy.source).filter(|&at| {
            let link = self.links[at];
            (link.copy.dest, link.copy.source) == (copy.source, copy.dest) && link.spill.is_none()
        });
        let inner = before_on_dest.filter(|&at| {
            let reload = self.links[at];
            let follows_own_spill = |inner_spill: usize| self.links[inner_spill].before_on_dest == spill;
            spill.is_some() && reload.copy.source == copy.dest && reload.spill.is_some_and(follows_own_spill)
        });
        if let Some(inner) = inner {
            self.links[inner].is_enclosed = true;
        }
        let position = Some(self.links.len() as u32);
        self.touch(copy.dest, position);
        self.touch(copy.source, position);
        self.links.push(Link { copy, before_on_dest, spill, inner, is_enclosed: false });
    }

    fn pass(&mut self, instr: Instr<'_>) {
        for member in instr.bundle().filter(|member| !member.is_debug()) {
            if member.is_opaque() || member.function().target().exec_change(member).is_some() {
                self.cut();
            }
            for operand in member.operands() {
                if let Some(reg) = operand.reg().and_then(Reg::phys) {
                    self.touch(reg, None);
                } else if let Operand::RegMask(mask) = *operand {
                    self.masks.retain(|(known, _)| *known != mask);
                    if self.masks.len() == MAX_MASKS {
                        self.cut();
                    }
                    self.masks.push((mask, self.links.len()));
                }
            }
        }
    }
}

fn is_renamable(instr: Instr<'_>, copy: RegCopy) -> bool {
    let operands = [copy.dest_operand(instr.function()), copy.source_operand(instr.function())];
    operands.into_iter().flatten().all(|operand| instr.may_rename(operand) && !operand.is_undef())
}

/// Shortens a chain, whose pairs are given from the outside in.
fn fold(work: &mut Work<'_, '_>, pairs: &[[RegCopy; 2]]) {
    let &[[outer_spill, outer_reload], ref middle @ .., [spill, reload]] = pairs else { return };
    let (function, slot) = (&*work.function, outer_spill.source);
    let bits = |reg: PhysReg| Some(function.subtarget().class_size_bits(function.reg_class(reg.into())?));
    let fits = |copy: RegCopy, index| {
        function
            .instr(copy.id)
            .operand_class(index)
            .is_none_or(|class| function.facts().class_contains(class, slot))
    };
    if pairs.len() < MIN_PAIRS
        || !share_class(function, slot, spill.source)
        || function.facts().regs_overlap(slot, spill.source)
        || bits(slot) < bits(spill.source)
        || !fits(spill, 0)
        || !fits(reload, reload.source_index)
    {
        return;
    }
    work.context.count("copies erased from spill chains", 2 * middle.len());
    work.context.remark(RemarkKind::Passed, || {
        let message = format!(
            "a chain of {} spills and reloads is shortened to 2: this one uses ${}",
            pairs.len(),
            function.facts().reg_name(slot)
        );
        Remark::new("SpillChainFolded", function.instr(spill.id).span(), message)
    });
    forget_debug_values(work.function, outer_spill.id, outer_reload.id, &pairs[1..]);
    work.rename(spill.id, 0, slot, false);
    work.rename(reload.id, reload.source_index, slot, false);
    for copy in middle.iter().flatten() {
        work.function.erase(copy.id);
    }
}

/// Between two instructions, the slots of `pairs` no longer hold what debug instructions expect there.
fn forget_debug_values(function: &mut MachineFunction, from: InstrId, to: InstrId, pairs: &[[RegCopy; 2]]) {
    let between = std::iter::successors(Some(function.instr(from)), |instr| instr.next());
    let mut stale = Vec::new();
    for value in between.take_while(|instr| instr.id() != to).filter(|instr| instr.is_debug()) {
        for (index, operand) in value.reg_operands() {
            if pairs.iter().any(|[spill, _]| function.regs_overlap(operand.reg, spill.dest.into())) {
                stale.push((value.id(), index));
            }
        }
    }
    for (value, index) in stale {
        point_at(function, value, index, Reg::NONE, SubRegIdx::NONE);
    }
}
