//! Joining the definitions and uses of registers into webs.

use rllc_mir::subtarget::Arch;
use rllc_mir::{PhysReg, RegUnit};
use rustc_hash::{FxHashMap, FxHashSet};

use super::action::{Access, Action, Clobber, Role};
use super::blocks::{Block, CALLER, UNWINDING, blocks_of};
use super::machine::{Machine, Root};
use super::webs::{Duty, Web, Webs, Word};

/// A function is left as text if its lines times its register units are more than this.
const MOST_WORK: usize = 1 << 26;

/// Nothing if the function is too large, or plainly has another convention than is assumed.
pub(super) fn find_webs(machine: &Machine, actions: &[Action], frame: &Frame<'_>) -> Option<Webs> {
    let mut walk = Walk::new(machine, actions, frame)?;
    for (index, action) in actions.iter().enumerate() {
        walk.follow(index, action);
    }
    walk.join_blocks();
    walk.finish()
}

/// What is known of a function besides its lines.
pub(super) struct Frame<'f> {
    /// Whether a register surely holds nothing on entry.
    pub is_undefined: &'f dyn Fn(Root) -> bool,
    /// The regmask of what the function must preserve, unless its prologue is still to come.
    pub callee_saved: Option<&'static [u32]>,
    /// Whether a value that no line reads may be for a callee or the caller, and so shows a register that they use.
    pub may_pass_on: &'f dyn Fn(Root) -> bool,
}

/// A definition, or the value that a unit has at the start of a block, and once joined a whole web.
#[derive(Clone, Copy)]
struct Node {
    parent: usize,
    root: Root,
    marks: u8,
}

// The marks of a node. A web has those of all its nodes.
/// It must keep its register.
const FIXED: u8 = 1;
/// A line reads it, other than to save it.
const READ: u8 = 2;
/// A line stores it into the frame.
const SAVED: u8 = 4;
/// A line defines it that would have no purpose if nothing read it.
const MADE: u8 = 8;
/// It is in its register when the function starts.
const ON_ENTRY: u8 = 16;
/// The caller finds it in a callee-saved register.
const PRESERVED: u8 = 32;
/// A line that may read every register finds it.
const HANDED_OVER: u8 = 64;
/// Some line writes it.
const DEFINED: u8 = 128;

struct Walk<'w> {
    machine: &'w Machine,
    frame: &'w Frame<'w>,
    /// Those of the roots that the function names.
    units: Vec<(RegUnit, Root)>,
    blocks: Vec<Block>,
    block_of: Vec<usize>,
    /// From this action on, a write to a VGPR may leave some lanes as they were.
    first_masked: usize,
    nodes: Vec<Node>,
    /// The nodes at the starts of blocks that are not yet joined with their predecessors'.
    unjoined: Vec<(usize, RegUnit)>,
    on_entry: FxHashMap<PhysReg, usize>,
    /// The one node of everything that a call or an unknown line leaves in a root.
    clobbered: FxHashMap<PhysReg, usize>,
    words: Vec<Word>,
}

impl<'w> Walk<'w> {
    fn new(machine: &'w Machine, actions: &[Action], frame: &'w Frame<'w>) -> Option<Self> {
        let facts = machine.facts();
        let accesses = || actions.iter().flat_map(|action| &action.accesses);
        let named: FxHashSet<PhysReg> = accesses().filter(|it| it.word.is_some()).map(|it| it.reg).collect();
        let roots = named.iter().flat_map(|&reg| machine.shares(reg)).map(|share| share.root);
        let mut units: Vec<_> =
            roots.flat_map(|root| facts.reg_units(root.reg).map(move |it| (it, root))).collect();
        units.sort_by_key(|(unit, _)| unit.index());
        units.dedup();
        if units.len().saturating_mul(actions.len()) > MOST_WORK {
            return None;
        }
        let writes_exec = |action: &Action| {
            let is_exec = |access: &Access| machine.is_among(access.reg, "exec");
            action.accesses.iter().any(|it| it.role.is_write() && is_exec(it))
                || matches!(action.clobber, Clobber::Everything)
        };
        let is_masked = machine.subtarget.target().has_exec_mask() && actions.iter().any(writes_exec);
        let is_first_masked = |(index, action): (usize, &Action)| {
            is_masked && (writes_exec(action) || (index > 0 && action.label.is_some()))
        };
        let (blocks, block_of) = blocks_of(actions);
        Some(Self {
            machine,
            frame,
            units,
            blocks,
            block_of,
            first_masked: actions.iter().enumerate().position(is_first_masked).unwrap_or(usize::MAX),
            nodes: Vec::new(),
            unjoined: Vec::new(),
            on_entry: FxHashMap::default(),
            clobbered: FxHashMap::default(),
            words: Vec::new(),
        })
    }

    fn node(&mut self, root: Root, marks: u8) -> usize {
        self.nodes.push(Node { parent: self.nodes.len(), root, marks });
        self.nodes.len() - 1
    }

    fn find(&mut self, mut node: usize) -> usize {
        while self.nodes[node].parent != node {
            self.nodes[node].parent = self.nodes[self.nodes[node].parent].parent;
            node = self.nodes[node].parent;
        }
        node
    }

    fn join(&mut self, first: usize, second: usize) {
        let (first, second) = (self.find(first), self.find(second));
        let (kept, joined) = (first.min(second), first.max(second));
        self.nodes[kept].marks |= self.nodes[joined].marks;
        self.nodes[joined].parent = kept;
    }

    fn note(&mut self, node: usize, marks: u8) {
        let web = self.find(node);
        self.nodes[web].marks |= marks;
    }

    fn entry_node(&mut self, root: Root) -> usize {
        if !self.on_entry.contains_key(&root.reg) {
            let node = self.node(root, ON_ENTRY);
            self.on_entry.insert(root.reg, node);
        }
        self.on_entry[&root.reg]
    }

    /// The node of what a unit holds at the point that a block has been followed to.
    fn current(&mut self, block: usize, unit: RegUnit, root: Root) -> usize {
        if block == CALLER {
            return self.entry_node(root);
        }
        let Block { entering, leaving, predecessors } = &self.blocks[block];
        if let Some(&node) = leaving.get(&unit).or(entering.get(&unit)) {
            return node;
        }
        // Code that nothing leads to may be entered in a way that is not known.
        let node = self.node(root, if predecessors.is_empty() && block > UNWINDING { FIXED } else { 0 });
        self.blocks[block].entering.insert(unit, node);
        self.unjoined.push((block, unit));
        node
    }

    /// The one node of all that an operand reads of a root.
    fn read(&mut self, block: usize, units: &[RegUnit], root: Root, marks: u8) -> usize {
        let node = self.node(root, marks);
        for &unit in units {
            let source = self.current(block, unit, root);
            self.join(node, source);
        }
        node
    }

    fn follow(&mut self, index: usize, action: &Action) {
        let (block, machine) = (self.block_of[index], self.machine);
        let is_write = |access: &&Access| access.role.is_write();
        let mut reads = Vec::new();
        for access in action.accesses.iter().filter(|access| !is_write(access)) {
            let mut nodes = Vec::new();
            for share in machine.shares(access.reg) {
                let node = match access.role {
                    Role::Unwind => self.entry_node(share.root),
                    Role::Nothing => self.node(share.root, 0),
                    Role::Mention => self.read(block, &share.units, share.root, 0),
                    Role::Save => self.read(block, &share.units, share.root, SAVED),
                    _ => self.read(block, &share.units, share.root, READ),
                };
                reads.push((share.root, node));
                nodes.push(node);
            }
            self.name(access, nodes);
        }
        self.hand_over(block, action);

        let mut writes: Vec<(Root, usize)> = Vec::new();
        for access in action.accesses.iter().filter(is_write) {
            let mut nodes = Vec::new();
            for mut share in machine.shares(access.reg) {
                let marks =
                    if action.may_be_dead || access.word.is_none() { DEFINED } else { DEFINED | MADE };
                let is_masked = index >= self.first_masked && share.root.class > 0;
                let node = self.read(block, if is_masked { &share.units } else { &[] }, share.root, marks);
                let tied = reads.iter().filter(|_| access.role == Role::TiedWrite);
                for &(_, other) in tied.chain(&writes).filter(|(root, _)| *root == share.root) {
                    self.join(node, other);
                }
                // AArch64 clears the rest of a register.
                if machine.arch() == Arch::AArch64 && access.role == Role::Write {
                    share.units = machine.facts().reg_units(share.root.reg).collect();
                }
                self.blocks[block].leaving.extend(share.units.iter().map(|&unit| (unit, node)));
                writes.push((share.root, node));
                nodes.push(node);
            }
            self.name(access, nodes);
        }
    }

    /// Records the word of an access, or fixes its webs if they cannot be renamed there.
    fn name(&mut self, access: &Access, nodes: Vec<usize>) {
        let word = access.word.clone().zip(self.machine.shape(access.reg));
        if access.is_fixed || word.is_none() {
            for &node in &nodes {
                self.note(node, FIXED);
            }
        }
        let Some((span, shape)) = word else { return };
        let is_def = access.role.is_write();
        // A word that is read and written has one web.
        if self.words.iter().rev().take(8).all(|word| word.span != span) {
            self.words.push(Word { span, shape, webs: nodes, is_def });
        }
    }

    /// What a call, a return or an unknown line does to the registers that it does not name.
    fn hand_over(&mut self, block: usize, action: &Action) {
        if !action.reads_everything && !action.may_return && matches!(action.clobber, Clobber::Nothing) {
            return;
        }
        for at in 0..self.units.len() {
            let (unit, root) = self.units[at];
            if action.reads_everything {
                self.read(block, &[unit], root, FIXED | HANDED_OVER);
            }
            if action.may_return && self.frame.callee_saved.is_some_and(|it| self.machine.preserves(it, unit))
            {
                let (left, found) = (self.read(block, &[unit], root, PRESERVED), self.entry_node(root));
                self.join(left, found);
            }
            match action.clobber {
                Clobber::Nothing => {}
                Clobber::Mask(mask) if self.machine.preserves(mask, unit) => {}
                _ => {
                    let known = self.clobbered.get(&root.reg).copied();
                    let node = known.unwrap_or_else(|| self.node(root, FIXED));
                    self.clobbered.insert(root.reg, node);
                    self.blocks[block].leaving.insert(unit, node);
                }
            }
        }
    }

    fn join_blocks(&mut self) {
        while let Some((block, unit)) = self.unjoined.pop() {
            let node = self.blocks[block].entering[&unit];
            for at in 0..self.blocks[block].predecessors.len() {
                let source = self.current(self.blocks[block].predecessors[at], unit, self.nodes[node].root);
                self.join(node, source);
            }
        }
    }

    /// The roots in which something is left for others to read, with those before them among the results.
    fn channels(&self) -> Vec<PhysReg> {
        let webs = self.nodes.iter().enumerate().filter(|(index, node)| node.parent == *index);
        let is_unread = |node: &Node| node.marks & (MADE | READ | SAVED | PRESERVED | HANDED_OVER) == MADE;
        let unread =
            webs.map(|(_, node)| node).filter(|node| is_unread(node) && (self.frame.may_pass_on)(node.root));
        let mut roots: Vec<PhysReg> =
            FxHashSet::from_iter(unread.map(|node| node.root.reg)).into_iter().collect();
        for names in self.machine.convention.results {
            let results: Vec<PhysReg> = self.machine.regs(names).collect();
            let is_used =
                |result: &PhysReg| roots.iter().any(|&it| self.machine.facts().regs_overlap(it, *result));
            roots.extend_from_slice(&results[..results.iter().rposition(is_used).unwrap_or(0)]);
        }
        roots
    }

    fn finish(mut self) -> Option<Webs> {
        let (machine, channels) = (self.machine, self.channels());
        let mut words = std::mem::take(&mut self.words);
        words.sort_by_key(|word| word.span.start);
        let mut webs = FxHashMap::default();
        for number in words.iter_mut().flat_map(|word| &mut word.webs) {
            *number = self.find(*number);
            let Node { root, marks, .. } = self.nodes[*number];
            let has = |mark: u8| marks & mark != 0;
            let convention = &machine.convention;
            let is_passed = || {
                convention
                    .arguments
                    .iter()
                    .chain(&convention.results)
                    .any(|it| machine.is_among(root.reg, it))
            };
            // It saves a scratch register, as an interrupt handler does, so which others it may change is not known.
            if has(ON_ENTRY)
                && has(SAVED)
                && !has(READ | MADE)
                && !is_passed()
                && !machine.is_callee_saved(root)
            {
                return None;
            }
            // A register that is only read is more likely an argument that the bounds have missed than undefined.
            let is_undefined = has(DEFINED) && (self.frame.is_undefined)(root);
            let is_argument = has(ON_ENTRY) && !is_undefined && (has(READ) || !has(PRESERVED));
            let is_channel = channels.iter().any(|&reg| machine.facts().regs_overlap(reg, root.reg));
            let duty = match self.frame.callee_saved {
                None => Duty::NotYet,
                Some(_) if has(PRESERVED) => Duty::Preserved,
                Some(_) => Duty::None,
            };
            webs.insert(
                *number,
                Web { root: root.reg, is_fixed: has(FIXED) || is_argument || is_channel, duty },
            );
        }
        let mut on_entry = FxHashMap::default();
        for (root, node) in std::mem::take(&mut self.on_entry) {
            let web = self.find(node);
            let parts = machine.facts().sub_regs(root).chain([root]).filter(|_| webs.contains_key(&web));
            on_entry.extend(parts.map(|reg| (machine.facts().reg_name(reg), web)));
        }
        Some(Webs { words, webs, on_entry })
    }
}
