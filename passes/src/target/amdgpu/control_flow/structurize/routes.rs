//! Decides which flow blocks to add, and where each edge leads, in one sweep over the [`Order`].
//!
//! The edges whose source the sweep has passed, and whose target it has not, form [`Bundle`]s. A divergent branch
//! starts one with both its edges. A uniform branch starts one for each, since the whole wave takes it.
//!
//! A bundle whose lanes are all bound for one block just leads there, so uniform and structured code stays as it
//! is. Any other is *mixed*. It is split by an if around the first block that it is bound for and all that this
//! dominates. Whatever leaves that body then joins the lanes that skipped it, in one bundle.

use std::collections::BTreeSet;
use std::ops::Range;

use rllc_mir::{BlockId, IdMap, MachineFunction};
use smallvec::SmallVec;

use super::bundles::{Bundle, OpenBundles, are_mixed};
use super::endings::Ending;
use super::order::{Order, Step};
use crate::utils::budget::{Budget, OutOfSteps};

#[derive(Clone)]
pub(super) struct Edge {
    /// `None` for a return or a dead end that stays one.
    pub to: Option<BlockId>,
    /// The positions of the blocks that its lanes may be bound for, in rising order.
    pub bound_for: SmallVec<[usize; 2]>,
}

impl Edge {
    /// How many of its destinations are among these positions.
    pub fn count_within(&self, wanted: &Range<usize>) -> usize {
        let below = |limit: usize| self.bound_for.partition_point(|&position| position < limit);
        below(wanted.end) - below(wanted.start)
    }
}

/// The question that a flow block asks of each lane.
pub(super) struct Test {
    /// Lanes that are bound for these positions take the first edge, and the others the second.
    pub wanted: Range<usize>,
    pub is_latch: bool,
}

pub(super) struct Flow {
    /// The predecessor that it follows in the text.
    pub after: BlockId,
    /// Without one, the block only goes on.
    pub test: Option<Test>,
}

#[derive(Default)]
pub(super) struct Routes {
    /// The edges of every reachable block and every flow block. A branch's edge for true comes first.
    pub edges: IdMap<BlockId, SmallVec<[Edge; 2]>>,
    /// They take the next unused block numbers, in this order.
    pub flows: Vec<Flow>,
    /// The block that merged returns lead to. It takes the number after the flow blocks.
    pub common_return: Option<BlockId>,
    /// The blocks of the function that have an edge which leads elsewhere than before.
    pub redirected: BTreeSet<BlockId>,
    /// The position by which [`Edge::bound_for`] names a block.
    pub position: IdMap<BlockId, usize>,
    /// Rises along every edge but a back edge, for flow blocks too. It is 0 for an unreachable block.
    pub rank: IdMap<BlockId, usize>,
}

impl Routes {
    pub fn new(
        function: &MachineFunction,
        order: &Order,
        endings: &IdMap<BlockId, Ending>,
        budget: &Budget,
    ) -> Result<Self, OutOfSteps> {
        let mut sweep = Sweep {
            function,
            order,
            endings,
            budget,
            routes: Self { position: order.position.clone(), ..Self::default() },
            open: OpenBundles::default(),
            scopes: Vec::new(),
            loop_start: IdMap::default(),
            last_rank: 0,
        };
        for (position, &step) in order.steps.iter().enumerate() {
            match step {
                Step::Block(block) => sweep.enter_block(block, position)?,
                Step::Cycle(header) => sweep.enter_cycle(header, position)?,
                Step::Latch(header) => sweep.close_cycle(header, position)?,
                Step::End => sweep.end_scope()?,
            }
        }
        sweep.merge_returns();
        Ok(sweep.routes)
    }

    pub fn changes_nothing(&self) -> bool {
        self.redirected.is_empty()
    }
}

/// The part of the order that one block or cycle dominates.
struct Scope {
    /// The bundles from this index on were started within it.
    first_bundle: usize,
    /// The lanes that skip it, if it is the body of an if.
    skipping: Option<Bundle>,
}

struct Sweep<'a> {
    function: &'a MachineFunction,
    order: &'a Order,
    endings: &'a IdMap<BlockId, Ending>,
    budget: &'a Budget,
    routes: Routes,
    open: OpenBundles,
    scopes: Vec<Scope>,
    /// Where the back edges to a header lead: to itself, or in an irreducible cycle to the flow block before it.
    loop_start: IdMap<BlockId, Option<BlockId>>,
    last_rank: usize,
}

impl Sweep<'_> {
    fn enter_block(&mut self, block: BlockId, position: usize) -> Result<(), OutOfSteps> {
        let arriving = self.open.take_waiting(position..position + 1);
        let entering = self.open_scope(arriving, position..position + 1)?;
        let is_guarded = self.scopes.last().is_some_and(|scope| scope.skipping.is_some());
        self.loop_start[block] = entering.edges.first().filter(|_| is_guarded).map(|&(guard, _)| guard);
        self.connect(&entering, block);
        self.give_rank(block);

        let ending = self.endings[block];
        let stops: SmallVec<[Option<usize>; 2]> = match ending {
            Ending::Return => SmallVec::from_elem(Some(self.order.steps.len()), 1),
            Ending::DeadEnd => SmallVec::from_elem(None, 1),
            Ending::Fork { targets, .. } => targets.iter().map(|&to| Some(self.stop(block, to))).collect(),
            Ending::Jump | Ending::Other => {
                self.function.block(block).successors().iter().map(|&to| Some(self.stop(block, to))).collect()
            }
        };
        let leaving: Vec<Bundle> =
            stops.into_iter().map(|stop| self.new_edge(block, Vec::from_iter(stop))).collect();
        if ending.is_divergent() {
            let both = Bundle::merge(leaving, self.budget)?;
            self.open.put(Bundle { is_one_branch: true, ..both });
        } else {
            for bundle in leaving {
                self.open.put(bundle);
            }
        }
        Ok(())
    }

    /// All that enters becomes one bundle. If the cycle is irreducible that is mixed, so the header gets an if,
    /// whose flow block is then the only entry. A cycle that whole waves enter and run keeps its entries.
    fn enter_cycle(&mut self, header: BlockId, position: usize) -> Result<(), OutOfSteps> {
        let body = position..self.order.latch_position[header];
        let arriving = self.open.take_waiting(body.clone());
        self.budget.spend(arriving.len())?;
        if self.order.has_divergent_branch_in_cycle[header] || arriving.iter().any(Bundle::is_mixed) {
            let entering = self.open_scope(arriving, body)?;
            self.open.put(Bundle { is_one_branch: false, ..entering });
        } else {
            self.scopes.push(Scope { first_bundle: self.open.count(), skipping: None });
            for bundle in arriving {
                self.open.put(bundle);
            }
        }
        Ok(())
    }

    fn close_cycle(&mut self, header: BlockId, position: usize) -> Result<(), OutOfSteps> {
        let start = self.loop_start[header].unwrap_or(header);
        let mut bundles = self.open.take_waiting(position..position + 1);
        if bundles.iter().any(Bundle::is_mixed) {
            // Lanes leave in different iterations, so every way out must pass through one latch.
            bundles.extend(self.open.take_from(self.scopes.last().map_or(0, |scope| scope.first_bundle)));
            if bundles.len() > 1 {
                bundles = self.with_own_joins(bundles);
            }
            let all = Bundle::merge(bundles, self.budget)?;
            let again = self.order.position[header];
            let test = Test { wanted: again..again + 1, is_latch: true };
            let [repeating, leaving] = self.split(all, position..position + 1, test);
            self.connect(&repeating, start);
            self.open.put(leaving);
            return Ok(());
        }
        for mut bundle in bundles {
            // A divergent branch to the header would be a latch, at which the lanes that take its other edge wait
            // for iterations on end. It is an if, so it gets a join within the iteration.
            if bundle.edges.iter().any(|&(from, _)| self.is_divergent(from)) {
                bundle = self.join(bundle);
            }
            self.connect(&bundle, start);
        }
        Ok(())
    }

    /// Returns the lanes that enter.
    fn open_scope(&mut self, mut arriving: Vec<Bundle>, body: Range<usize>) -> Result<Bundle, OutOfSteps> {
        let is_guarded = !arriving.iter().flat_map(|bundle| &bundle.stops).all(|stop| body.contains(stop));
        // Lanes that are mixed without a guard enter an irreducible cycle, and meet its back edges.
        if are_mixed(&arriving) && (arriving.len() > 1 || !is_guarded) {
            arriving = self.with_own_joins(arriving);
        }
        let (mut entering, mut skipping) = (Bundle::merge(arriving, self.budget)?, None);
        if is_guarded {
            let [inside, outside] =
                self.split(entering, body.clone(), Test { wanted: body, is_latch: false });
            (entering, skipping) = (inside, Some(outside));
        }
        self.scopes.push(Scope { first_bundle: self.open.count(), skipping });
        Ok(entering)
    }

    fn end_scope(&mut self) -> Result<(), OutOfSteps> {
        if let Some(Scope { first_bundle, skipping: Some(skipping) }) = self.scopes.pop() {
            let mut leaving = self.open.take_from(first_bundle);
            leaving.push(skipping);
            if are_mixed(&leaving) {
                leaving = self.with_own_joins(leaving);
            }
            let joined = Bundle::merge(leaving, self.budget)?;
            self.open.put(joined);
        }
        Ok(())
    }

    /// A return that is alone in its bundle is reached by the whole wave, and stays.
    fn merge_returns(&mut self) {
        let block = self.next_block();
        for bundle in self.open.take_from(0).into_iter().filter(|bundle| !bundle.stops.is_empty()) {
            if !matches!(bundle.edges[..], [(from, _)] if matches!(self.endings[from], Ending::Return)) {
                self.routes.common_return = Some(block);
                self.connect(&bundle, block);
            }
        }
        self.routes.position[block] = self.order.steps.len();
        self.give_rank(block);
    }

    /// Lets the lanes of each divergent region meet before they join others on the way to a flow block.
    /// Otherwise the annotation would add that join, and could leave a branch uniform that it has annotated.
    fn with_own_joins(&mut self, bundles: Vec<Bundle>) -> Vec<Bundle> {
        let is_whole = |bundle: &Bundle| bundle.edges.len() == 1 || bundle.is_one_branch;
        bundles.into_iter().map(|bundle| if is_whole(&bundle) { bundle } else { self.join(bundle) }).collect()
    }

    fn join(&mut self, bundle: Bundle) -> Bundle {
        let block = self.new_flow(&bundle, None);
        self.new_edge(block, bundle.stops)
    }

    /// Divides a mixed bundle into the lanes that wait for the first of its stops, `first`, and the rest.
    fn split(&mut self, mut bundle: Bundle, first: Range<usize>, test: Test) -> [Bundle; 2] {
        let rest = bundle.stops.split_off(bundle.stops.partition_point(|stop| first.contains(stop)));
        if bundle.is_one_branch {
            let (wanted, others) = (bundle.edges.iter())
                .partition(|&&(from, index)| self.routes.edges[from][index].count_within(&test.wanted) > 0);
            return [(wanted, bundle.stops), (others, rest)].map(|(edges, stops)| Bundle {
                edges,
                stops,
                is_one_branch: false,
            });
        }
        let flow = self.new_flow(&bundle, Some(test));
        [bundle.stops, rest].map(|stops| self.new_edge(flow, stops))
    }

    fn stop(&self, from: BlockId, to: BlockId) -> usize {
        let position = &self.order.position;
        if position[to] <= position[from] { self.order.latch_position[to] } else { position[to] }
    }

    fn is_divergent(&self, block: BlockId) -> bool {
        block.index() >= self.function.block_count() || self.endings[block].is_divergent()
    }

    fn next_block(&self) -> BlockId {
        BlockId((self.function.block_count() + self.routes.flows.len()) as u32)
    }

    fn give_rank(&mut self, block: BlockId) {
        self.last_rank += 1;
        self.routes.rank[block] = self.last_rank;
    }

    fn new_flow(&mut self, arriving: &Bundle, test: Option<Test>) -> BlockId {
        let block = self.next_block();
        let sources = arriving.edges.iter().map(|&(from, _)| from);
        let after = sources.max_by_key(|&from| self.routes.rank[from]).expect("a bundle has an edge");
        self.routes.flows.push(Flow { after, test });
        self.give_rank(block);
        self.connect(arriving, block);
        block
    }

    fn new_edge(&mut self, from: BlockId, stops: Vec<usize>) -> Bundle {
        let destination = |&stop: &usize| match self.order.steps.get(stop) {
            Some(&Step::Latch(header)) => self.order.position[header],
            _ => stop,
        };
        let mut bound_for: SmallVec<_> = stops.iter().map(destination).collect();
        bound_for.sort();
        let edges = &mut self.routes.edges[from];
        edges.push(Edge { to: None, bound_for });
        Bundle { edges: vec![(from, edges.len() - 1)], stops, is_one_branch: false }
    }

    fn connect(&mut self, bundle: &Bundle, to: BlockId) {
        let is_original = |block: BlockId| block.index() < self.function.block_count();
        for &(from, index) in &bundle.edges {
            let edge = &mut self.routes.edges[from][index];
            edge.to = Some(to);
            if is_original(from) && (!is_original(to) || edge.bound_for.is_empty()) {
                self.routes.redirected.insert(from);
            }
        }
    }
}
