//! Liveness of virtual registers: SSA form, definitions that reach every use, and kill flags.

use rllc_mir::analysis::DominatorTree;
use rllc_mir::{Block, BlockId, Diagnostic, IdMap, Instr, MachineFunction, RegOperand, Span, VReg};

use super::{Faults, written};

/// Tracing live ranges stops after this many steps for each instruction and block, to stay linear.
/// Dominance is checked whatever the size.
const STEPS_PER_UNIT: usize = 200;

/// What the current block has done to a register. A field that names another block means "no".
#[derive(Clone, Copy, Default)]
struct State {
    live_in: Option<BlockId>,
    killed_in: Option<BlockId>,
    exposed_in: Option<BlockId>,
    /// Whether dominance is not enough to check it, because it has a kill or dead flag, or several
    /// definitions.
    needs_tracing: bool,
    is_defined: bool,
    is_reported: bool,
}

/// A use whose value comes from before its block, or for a PHI from the end of a predecessor.
#[derive(Clone, Copy)]
struct ExposedUse<'f> {
    reg: VReg,
    instr: Instr<'f>,
    index: usize,
    phi_edge: Option<BlockId>,
}

pub(super) struct VirtRegChecker<'f> {
    function: &'f MachineFunction,
    states: IdMap<VReg, State>,
    exposed_uses: Vec<ExposedUse<'f>>,
    /// What the current instruction or bundle kills, and what it defines, each with whether the definition
    /// is dead.
    kills: Vec<VReg>,
    defs: Vec<(VReg, bool)>,
}

impl<'f> VirtRegChecker<'f> {
    pub(super) fn new(function: &'f MachineFunction) -> Self {
        let states = IdMap::filled(function.vreg_count(), State::default());
        Self {
            function,
            states,
            exposed_uses: Vec::with_capacity(function.instr_count() / 2),
            kills: Vec::new(),
            defs: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn visit(
        &mut self,
        instr: Instr<'f>,
        index: usize,
        reg: VReg,
        operand: RegOperand,
        faults: &mut Faults,
    ) {
        let (state, here) = (&mut self.states[reg], Some(instr.block_id()));
        if operand.reads() {
            if operand.is_kill() {
                self.kills.push(reg);
            }
            let phi_edge =
                if instr.is_phi() { instr.operand(index + 1).and_then(|from| from.block()) } else { None };
            if state.live_in == here && phi_edge.is_none() {
            } else if !self.function.is_defined(reg) || state.killed_in == here && phi_edge.is_none() {
                if !std::mem::replace(&mut state.is_reported, true) {
                    faults.add(|| unavailable(instr, index, reg));
                }
            } else if phi_edge.is_some() || std::mem::replace(&mut state.exposed_in, here) != here {
                self.exposed_uses.push(ExposedUse { reg, instr, index, phi_edge });
            }
        }
        if operand.is_def() {
            self.defs.push((reg, operand.is_dead()));
            if std::mem::replace(&mut state.is_defined, true) {
                state.needs_tracing = true;
                if self.function.is_ssa() {
                    faults.add(|| {
                        Diagnostic::error(
                            instr.operand_span(index),
                            format!("`{}` is defined again, in SSA form", written(instr, index)),
                        )
                    });
                }
            }
        }
    }

    /// Applies the instruction or bundle that has just been visited.
    #[inline]
    pub(super) fn step(&mut self, block: Block<'_>) {
        while let Some(reg) = self.kills.pop() {
            let state = &mut self.states[reg];
            (state.live_in, state.killed_in, state.needs_tracing) = (None, Some(block.id()), true);
        }
        // One live definition outweighs dead ones of other parts.
        if self.defs.len() > 1 {
            self.defs.sort_by_key(|&(_, is_dead)| is_dead);
        }
        while let Some((reg, is_dead)) = self.defs.pop() {
            let state = &mut self.states[reg];
            state.live_in = (!is_dead).then_some(block.id());
            state.needs_tracing |= is_dead;
        }
    }

    pub(super) fn check_across_blocks(mut self, faults: &mut Faults) {
        let function = self.function;
        if self.exposed_uses.is_empty() {
            return;
        }
        let dominators = DominatorTree::new(function);
        let states = &self.states;
        self.exposed_uses.retain(|exposed| {
            let place = exposed.phi_edge.unwrap_or(exposed.instr.block_id());
            if !dominators.is_reachable(place) {
                return false;
            }
            let Some(def) = function.def_of(exposed.reg) else { return true };
            let reaches = dominators.dominates(def.block_id(), place)
                && (exposed.phi_edge.is_some() || def.block_id() != place);
            if !reaches {
                faults.add(|| undominated(exposed));
            }
            reaches && states[exposed.reg].needs_tracing
        });
        self.exposed_uses.sort_by_key(|exposed| exposed.reg);
        let mut tracer = Tracer {
            function,
            exits: IdMap::filled(function.block_count(), BlockExit::default()),
            budget: STEPS_PER_UNIT * (function.instr_count() + function.block_count()),
            pending: Vec::new(),
        };
        for exposed_uses in self.exposed_uses.chunk_by(|a, b| a.reg == b.reg) {
            if let Some(fault) = tracer.trace(exposed_uses) {
                faults.add(|| fault);
            }
        }
    }
}

/// The last definition and the last kill, in one block, of the register being traced.
#[derive(Clone, Copy, Default)]
struct BlockExit<'f> {
    /// The register that the other fields describe.
    of: Option<VReg>,
    last_def: Option<(Instr<'f>, bool)>,
    last_kill: Option<(Instr<'f>, usize)>,
    is_visited: bool,
}

struct Tracer<'f> {
    function: &'f MachineFunction,
    exits: IdMap<BlockId, BlockExit<'f>>,
    budget: usize,
    pending: Vec<BlockId>,
}

impl<'f> Tracer<'f> {
    fn exit(&mut self, block: BlockId, reg: VReg) -> &mut BlockExit<'f> {
        let exit = &mut self.exits[block];
        if exit.of != Some(reg) {
            *exit = BlockExit { of: Some(reg), ..BlockExit::default() };
        }
        exit
    }

    /// Walks back from the upward-exposed uses of one register until every path has reached a definition.
    fn trace(&mut self, exposed_uses: &[ExposedUse<'f>]) -> Option<Diagnostic> {
        let (function, reg) = (self.function, exposed_uses.first()?.reg);
        for def in function.defs_of(reg) {
            let last = &mut self.exit(def.instr.block_id(), reg).last_def;
            if last
                .is_none_or(|(known, is_dead)| known.comes_before(def.instr) || known == def.instr && is_dead)
            {
                *last = Some((def.instr, def.operand.is_dead()));
            }
        }
        for used in function
            .uses_of(reg)
            .filter(|used| used.operand.is_kill() && used.operand.reads() && !used.instr.is_phi())
        {
            let last = &mut self.exit(used.instr.block_id(), reg).last_kill;
            if last.is_none_or(|(known, _)| known.comes_before(used.instr)) {
                *last = Some((used.instr, used.index));
            }
        }
        for exposed in exposed_uses {
            self.pending.clear();
            match exposed.phi_edge {
                Some(from) => self.pending.push(from),
                None if exposed.instr.block().prev().is_none() => return Some(undominated(exposed)),
                None => self.pending.extend(exposed.instr.block().predecessors()),
            }
            while let Some(id) = self.pending.pop() {
                self.budget = self.budget.checked_sub(1)?;
                let exit = self.exit(id, reg);
                if std::mem::replace(&mut exit.is_visited, true) {
                    continue;
                }
                // A bundle reads before it writes, in whatever order its members stand.
                let survives = |def: Instr<'_>| {
                    exit.last_kill.is_none_or(|(kill, _)| !def.comes_before(kill) || kill.is_inside_bundle())
                };
                match (exit.last_def, exit.last_kill) {
                    (Some((def, false)), _) if survives(def) => {}
                    (_, Some((kill, index))) => {
                        return Some(used_after(exposed, kill.operand_span(index), "killed"));
                    }
                    (Some((def, _)), _) if function.def_of(reg).is_some() => {
                        return Some(used_after(exposed, def.span(), "dead"));
                    }
                    _ if function.block(id).prev().is_none() => return Some(undominated(exposed)),
                    _ => self.pending.extend(function.block(id).predecessors()),
                }
            }
        }
        None
    }
}

fn used_after(exposed: &ExposedUse<'_>, flag: Span, word: &str) -> Diagnostic {
    let name = written(exposed.instr, exposed.index);
    Diagnostic::error(flag, format!("`{name}` is marked `{word}` here, but is read later"))
        .with_related(exposed.instr.operand_span(exposed.index), "it is read here")
}

fn undominated(exposed: &ExposedUse<'_>) -> Diagnostic {
    let ExposedUse { reg, instr, index, .. } = *exposed;
    let fault = Diagnostic::error(
        instr.operand_span(index),
        format!("`{}` is not defined on every path to this use", written(instr, index)),
    );
    match instr.function().defs_of(reg).next() {
        Some(def) => fault.with_related(def.instr.operand_span(def.index), "it is defined here"),
        None => fault,
    }
}

/// A read of a register that nothing defines, or that an earlier instruction of the block killed.
fn unavailable(instr: Instr<'_>, index: usize, reg: VReg) -> Diagnostic {
    let function = instr.function();
    let kills = function.uses_of(reg).filter(|used| used.operand.is_kill() && used.instr.comes_before(instr));
    match kills.max_by_key(|kill| kill.instr.order()).filter(|_| function.is_defined(reg)) {
        Some(kill) => used_after(
            &ExposedUse { reg, instr, index, phi_edge: None },
            kill.instr.operand_span(kill.index),
            "killed",
        ),
        None => Diagnostic::error(
            instr.operand_span(index),
            format!("nothing defines `{}`", written(instr, index)),
        )
        .with_help("define it, or mark the use `undef`"),
    }
}
