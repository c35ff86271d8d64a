//! The ways in which a proof is tried. They differ in their guesses, and each is sound by itself.

use rllc_mir::{Comparison, MachineFunction};

use super::code::{Code, Shared};
use super::definitions::check_definitions;
use super::flow::Flow;
use super::graph::{Graph, Joins};
use super::lanes::Masks;
use super::pinned::{Clue, Partners};
use super::program::Program;
use super::proof::Prover;
use super::slots::Slots;
use super::storage::Storage;
use super::{Both, Finding, Proof, Side, Verdict};
use crate::utils::budget::Budget;

/// The cap on the searches that could be quadratic, for each graph that is tried.
const BASE_STEPS: usize = 20_000_000;
const STEPS_EACH: usize = 1000;

pub(super) fn prove_code<'a>(
    comparison: &'a Comparison<'a>,
    functions: Both<&'a MachineFunction>,
    storage: &'a Storage<'a>,
    slots: Both<&'a Slots>,
) -> Proof {
    let shared = Shared::new(functions);
    let sides = Both::new(Side::Before, Side::After);
    let codes = sides
        .map(|side| Code::new(functions.on(side), side, storage, &shared, slots.on(side)))
        .transpose()?;
    let flows = codes.as_ref().map(Flow::new).transpose()?;
    let masks = Masks::new(functions);

    let (mut tried, mut verdicts) = (Vec::<Graph>::new(), Vec::new());
    let mut other_shape = None;
    for joins in [Joins::OneToOne, Joins::ByWork, Joins::ByEffects] {
        let budget = Budget::new(functions.before, BASE_STEPS, STEPS_EACH);
        let graph = match Graph::new(comparison, flows.as_ref(), joins, &budget) {
            Ok(graph) if tried.iter().any(|known| known.is_like(&graph)) => continue,
            Ok(graph) => graph,
            Err(verdict) => {
                other_shape.get_or_insert(verdict);
                continue;
            }
        };
        let attempt = |masks| prove_on(comparison, codes.as_ref(), masks, &graph, &budget);
        let Err(verdict) = attempt(&masks) else { return check_definitions(functions) };
        // Blocks that were copied or merged may no longer look structured, though no write has moved.
        if functions.before.target().has_exec_mask()
            && masks.is_structured()
            && attempt(&Masks::UNSTRUCTURED).is_ok()
        {
            return check_definitions(functions);
        }
        verdicts.push(match verdict {
            Verdict::Undecided(finding) if graph.has_crossed_entries => Finding {
                message: format!("{}, or a jump table leads elsewhere", finding.message),
                ..finding
            }
            .undecided(),
            other => other,
        });
        tried.push(graph);
    }

    for graph in tried.iter().filter(|_| !functions.before.target().has_exec_mask()) {
        let budget = Budget::new(functions.before, BASE_STEPS, STEPS_EACH);
        if prove_by_meanings(comparison, codes.as_ref(), &masks, graph, &budget).is_ok() {
            return check_definitions(functions);
        }
    }

    let mut verdicts = verdicts.into_iter();
    match (other_shape, verdicts.next()) {
        (Some(Verdict::Undecided(shape)), Some(Verdict::Refuted(finding) | Verdict::Undecided(finding)))
            if !has_one_shape(&tried) =>
        {
            Err(Finding { message: format!("{}, and {}", finding.message, shape.message), ..finding }
                .undecided())
        }
        (_, Some(refuted @ Verdict::Refuted(_))) => Err(refuted),
        (Some(verdict), None) | (_, Some(verdict)) => check_definitions(functions).and(Err(verdict)),
        (None, None) => unreachable!("the first graph is built or gives a verdict"),
    }
}

fn has_one_shape(tried: &[Graph]) -> bool {
    tried.first().is_some_and(|graph| graph.joins == Joins::OneToOne)
}

fn prove_on<'a>(
    comparison: &'a Comparison<'a>,
    codes: Both<&'a Code<'a>>,
    masks: &'a Masks,
    graph: &'a Graph,
    budget: &'a Budget,
) -> Proof {
    let programs = codes.map(|code| Program::new(code, masks, graph, budget)).transpose()?;
    let programs = programs.as_ref();
    let partners = Partners::find(programs, Clue::MemoryOperands)?;
    let verdict = match Prover::new(comparison, programs, &partners).run(true) {
        Err(Verdict::Undecided(finding)) => finding.undecided(),
        decided => return decided,
    };
    let by_name = Partners::find(programs, Clue::RegisterNames)?;
    if by_name.pairs == partners.pairs {
        return Err(verdict);
    }
    match Prover::new(comparison, programs, &by_name).run(false) {
        Err(Verdict::Undecided(_)) => Err(verdict),
        decided => decided,
    }
}

fn prove_by_meanings<'a>(
    comparison: &'a Comparison<'a>,
    codes: Both<&'a Code<'a>>,
    masks: &'a Masks,
    graph: &'a Graph,
    budget: &'a Budget,
) -> Proof {
    let programs = codes.map(|code| Program::new(code, masks, graph, budget)).transpose()?;
    let partners = Partners::find(programs.as_ref(), Clue::Order)?;
    Prover::new(comparison, programs.as_ref(), &partners).with_meanings().run(true)
}
