//! Builds the chain dependences of the DAG: those for memory and for side effects.

use rllc_mir::Instr;
use rustc_hash::FxHashMap;

use super::graph::{Cause, DepKind, NodeId, SDep};
use super::strategy::Dag;
use crate::analysis::alias::{AliasAnalysis, AliasFacts, Object, UnderlyingObject};

/// When this many accesses wait to be compared, the lower half goes behind a barrier.
pub(super) const MAX_PENDING_ACCESSES: usize = 1000;
/// So few accesses stay far below that cap, even if each has many objects.
const MAX_UNSORTED: usize = 16;

/// The accesses below the current node and above the nearest barrier, by their underlying object.
#[derive(Default)]
struct PendingAccesses {
    lists: Vec<Vec<NodeId>>,
    /// `None` stands for any object.
    list_of_object: FxHashMap<Option<Object>, usize>,
    count: usize,
}

impl PendingAccesses {
    fn clear(&mut self) {
        for nodes in &mut self.lists[..self.list_of_object.len()] {
            nodes.clear();
        }
        self.list_of_object.clear();
        self.count = 0;
    }

    fn insert(&mut self, object: Option<Object>, node: NodeId) {
        let fresh = self.list_of_object.len();
        let list = *self.list_of_object.entry(object).or_insert(fresh);
        if list == self.lists.len() {
            self.lists.push(Vec::new());
        }
        self.lists[list].push(node);
        self.count += 1;
    }

    fn all(&self) -> impl Iterator<Item = NodeId> {
        self.lists[..self.list_of_object.len()].iter().flatten().copied()
    }

    fn of(&self, object: Option<Object>) -> impl Iterator<Item = NodeId> {
        self.list_of_object.get(&object).into_iter().flat_map(|&list| &self.lists[list]).copied()
    }

    /// Drops the nodes from `first` on.
    fn truncate(&mut self, first: NodeId) {
        for nodes in &mut self.lists {
            nodes.retain(|&node| node < first);
        }
        self.count = self.all().count();
    }
}

#[derive(Default)]
struct Accesses {
    stores: PendingAccesses,
    loads: PendingAccesses,
}

/// The state of a walk up a region.
pub(super) struct MemoryEdges {
    alias: AliasAnalysis,
    /// Three groups: accesses that may alias an IR pointer (`VISIBLE`), those that cannot, such as spills
    /// (`HIDDEN`), and instructions that may raise a floating-point exception (`TRAPPING`), which are
    /// recorded as stores.
    groups: [Accesses; 3],
    /// Accesses that are in no group yet, since none has had to be compared with them. Finding their objects would
    /// mean reading the IR. They are all loads, or one store.
    unsorted: Vec<NodeId>,
    barrier: Option<(NodeId, Cause)>,
}

const VISIBLE: usize = 0;
const HIDDEN: usize = 1;
const TRAPPING: usize = 2;

fn group_of(object: &UnderlyingObject) -> usize {
    if object.may_alias { VISIBLE } else { HIDDEN }
}

impl MemoryEdges {
    pub fn new(facts: AliasFacts) -> Self {
        Self {
            alias: AliasAnalysis::new(facts),
            groups: Default::default(),
            unsorted: Vec::new(),
            barrier: None,
        }
    }

    pub fn alias(&self) -> &AliasAnalysis {
        &self.alias
    }

    pub fn start(&mut self) {
        self.barrier = None;
        self.clear();
    }

    fn waiting(&mut self) -> impl Iterator<Item = &mut PendingAccesses> {
        self.groups.iter_mut().flat_map(|group| [&mut group.stores, &mut group.loads])
    }

    fn clear(&mut self) {
        self.unsorted.clear();
        for waiting in self.waiting() {
            if !waiting.list_of_object.is_empty() {
                waiting.clear();
            }
        }
    }

    /// Adds the edges from a node to those below it.
    pub fn visit(&mut self, dag: &mut Dag<'_>, node: NodeId, instr: Instr<'_>) {
        let is_constant = instr.is_invariant_load();
        if instr.has_side_effects() || instr.has_ordered_memory_ref() && !is_constant {
            if dag.function.target().is_scheduling_directive(instr) {
                return;
            }
            let cause = if instr.has_side_effects() { Cause::SideEffects } else { Cause::OrderedAccess };
            self.keep_above_barrier(dag, node);
            self.barrier = Some((node, cause));
            // The groups give several edges their order, on which ties depend.
            match self.unsorted[..] {
                [only] => add_barrier(dag, node, only, cause),
                _ => self.sort_into_groups(dag),
            }
            for waiting in self.waiting() {
                for later in waiting.all() {
                    add_barrier(dag, node, later, cause);
                }
            }
            return self.clear();
        }
        if instr.may_raise_fp_exception() {
            self.keep_above_barrier(dag, node);
            self.groups[TRAPPING].stores.insert(None, node);
            self.limit(dag, TRAPPING);
        }
        if instr.may_store() || instr.may_load() && !is_constant {
            self.keep_above_barrier(dag, node);
            if self.needs_no_comparison(dag, instr) {
                return self.unsorted.push(node);
            }
            self.sort_into_groups(dag);
            let objects = self.alias.instr_objects(instr);
            self.order_access(dag, node, instr, &objects);
            self.record(node, instr, &objects);
            self.limit(dag, VISIBLE);
            self.limit(dag, HIDDEN);
        }
    }

    /// Whether no access below can conflict with this one, whatever their objects.
    fn needs_no_comparison(&self, dag: &Dag<'_>, instr: Instr<'_>) -> bool {
        let none_is_sorted = self.groups[..TRAPPING].iter().all(|it| it.stores.count + it.loads.count == 0);
        let conflicts = |&first: &NodeId| instr.may_store() || dag.instr_of(first).may_store();
        none_is_sorted && self.unsorted.len() < MAX_UNSORTED && !self.unsorted.first().is_some_and(conflicts)
    }

    fn sort_into_groups(&mut self, dag: &Dag<'_>) {
        for at in 0..self.unsorted.len() {
            let (node, instr) = (self.unsorted[at], dag.instr_of(self.unsorted[at]));
            self.record(node, instr, &self.alias.instr_objects(instr));
        }
        self.unsorted.clear();
    }

    fn keep_above_barrier(&self, dag: &mut Dag<'_>, node: NodeId) {
        if let Some((barrier, cause)) = self.barrier.filter(|&(barrier, _)| barrier != node) {
            add_barrier(dag, node, barrier, cause);
        }
    }

    fn order_access(&self, dag: &mut Dag<'_>, node: NodeId, instr: Instr<'_>, objects: &[UnderlyingObject]) {
        let (alias, is_store) = (&self.alias, instr.may_store());
        let mut order = |later: NodeId, latency: u32| {
            if dag.instr(later).is_some_and(|other| alias.may_alias(instr, other, true)) {
                dag.graph
                    .depend(later, SDep::new(node, DepKind::Memory, Cause::MayAlias).with_latency(latency));
            }
        };
        let mut against = |group: &Accesses, object: Option<Object>| {
            for later in group.stores.of(object) {
                order(later, 0);
            }
            if is_store {
                for later in group.loads.of(object) {
                    order(later, 1);
                }
            }
        };
        if objects.is_empty() {
            let groups = &self.groups[..TRAPPING];
            for later in groups.iter().flat_map(|group| group.stores.all()) {
                order(later, 0);
            }
            if is_store {
                for later in groups.iter().flat_map(|group| group.loads.all()) {
                    order(later, 1);
                }
            }
        } else {
            for object in objects {
                against(&self.groups[group_of(object)], Some(object.object));
            }
            against(&self.groups[VISIBLE], None);
        }
    }

    fn record(&mut self, node: NodeId, instr: Instr<'_>, objects: &[UnderlyingObject]) {
        let mut record = |group: usize, object: Option<Object>| {
            let Accesses { stores, loads } = &mut self.groups[group];
            if instr.may_store() {
                stores.insert(object, node);
            } else {
                loads.insert(object, node);
            }
        };
        if objects.is_empty() {
            record(VISIBLE, None);
        }
        for object in objects {
            record(group_of(object), Some(object.object));
        }
    }

    /// Caps the alias queries for each access: when too many accesses are pending, the middle one becomes a
    /// barrier.
    fn limit(&mut self, dag: &mut Dag<'_>, group: usize) {
        let Accesses { stores, loads } = &mut self.groups[group];
        if stores.count + loads.count < MAX_PENDING_ACCESSES {
            return;
        }
        let mut nodes: Vec<NodeId> = stores.all().chain(loads.all()).collect();
        nodes.sort_unstable();
        let middle = nodes[nodes.len() - MAX_PENDING_ACCESSES / 2];
        let barrier = self.barrier.map_or(middle, |(barrier, _)| barrier.min(middle));
        let earlier_barrier = self.barrier.replace((barrier, Cause::AccessLimit)).map(|(node, _)| node);
        for later in
            earlier_barrier.into_iter().chain(stores.all()).chain(loads.all()).filter(|&it| it > barrier)
        {
            if !dag
                .graph
                .preds(later)
                .iter()
                .any(|edge| edge.node() == barrier && edge.kind == DepKind::Barrier)
            {
                add_barrier(dag, barrier, later, Cause::AccessLimit);
            }
        }
        stores.truncate(barrier);
        loads.truncate(barrier);
    }
}

/// Adds a barrier edge. Its latency is 1 from a store to a load, and otherwise 0.
fn add_barrier(dag: &mut Dag<'_>, pred: NodeId, succ: NodeId, cause: Cause) {
    let forwards =
        dag.instr(pred).is_some_and(Instr::may_store) && dag.instr(succ).is_some_and(Instr::may_load);
    dag.graph.depend(succ, SDep::new(pred, DepKind::Barrier, cause).with_latency(forwards.into()));
}
