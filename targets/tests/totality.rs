//! Every opcode of every target goes through every query and hook, with operands that are missing, extra,
//! of the wrong kind and extreme. Tests are built with overflow checks.

use std::hint::black_box;

use rllc_mir::facts::OpcodeFlags;
use rllc_mir::sched_model::SchedModel;
use rllc_mir::{
    AccessRelation, Cluster, Form, Instr, MachineFunction, MemOperand, NewInstr, NoAnswer, Opcode, Operand,
    Overlap, Place, VReg,
};
use rllc_targets::Snippet;
use rstest::rstest;

/// One operand of each kind, of which the first is a register, and memory operands of every sort of size.
const SAMPLES: &str = "KILL %r, %s, $noreg, %stack.0, %fixed-stack.0, @g + 9223372036854775807, %const.0, %bb.0, \
    i8 1, 0, 1, 2, -1, 64, 128, 255, 4611686018427387904, 9223372036854775807, -9223372036854775808, implicit %r \
    :: (load (s32)), (store (s1048576)), (load unknown-size, align 1), (store (<vscale x 1 x s64>))";

const VARIANTS: usize = 5;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

/// Operands of the declared kinds, of which the later variants spoil more and more.
fn make(
    function: &MachineFunction,
    opcode: Opcode,
    variant: usize,
    samples: &[Operand],
    random: &mut Random,
) -> Vec<Operand> {
    let immediates: Vec<_> = samples.iter().copied().filter(|sample| sample.imm().is_some()).collect();
    let declared = (0..function.facts().operands(opcode).len()).map(|index| {
        match function.subtarget().operand_class(opcode, index) {
            Some(_) => samples[0],
            None if variant == 0 => 1.into(),
            None => immediates[random.below(immediates.len())],
        }
    });
    let mut operands: Vec<Operand> = declared.collect();
    for _ in 1..variant {
        let (at, sample) = (random.below(operands.len() + 1), samples[random.below(samples.len())]);
        match random.below(5) {
            0 => operands.truncate(at),
            1 => operands.insert(at, sample),
            _ => {
                if let Some(operand) = operands.get_mut(at) {
                    *operand = sample;
                }
            }
        }
    }
    operands
}

/// Asks everything, checks that the answers agree with each other, and says whether there was an address.
fn ask(instr: Instr<'_>, other: Instr<'_>) -> bool {
    let (answer, view) = (instr.mem_access(), instr.base_offset_width());
    assert!(answer != Err(NoAnswer::NotAnAccess) || !instr.may_load_or_store(), "{instr}");
    if let Ok(access) = &answer {
        let named = access
            .bases
            .iter()
            .copied()
            .chain(access.index.map(|index| index.operand))
            .chain(access.symbol)
            .chain(access.segment);
        assert!(named.into_iter().all(|position| position < instr.operands().len()), "{instr}");
        assert!(
            (access.loads || access.stores) && access.width.is_none_or(|width| width.bytes != 0),
            "{instr}"
        );
        assert!(
            view.as_ref()
                .ok()
                .is_none_or(|view| (view.offset, view.scalable) == (access.offset, access.scalable)),
            "{instr}"
        );
    }
    assert!(!instr.may_store() || !instr.is_trivially_disjoint(instr), "{instr}");
    assert!(AccessRelation::between(instr, instr, |_, _| true).overlap != Overlap::Disjoint, "{instr}");
    assert!(instr.stack_slot_load().is_none() || instr.stack_slot_store().is_none(), "{instr}");
    assert!(!other.should_cluster(instr, Cluster::new(u32::MAX, u64::MAX)), "{instr}");
    // These have no right answer here, but must have one.
    black_box((
        instr.is_trivially_disjoint(other),
        other.should_cluster(instr, Cluster::new(2, 8)),
        AccessRelation::between(instr, other, |_, _| true),
        instr.function().target().as_sum(instr),
    ));
    answer.is_ok()
}

/// Asks the hooks that are not about memory. A position that one of them gives must be an operand's.
fn ask_the_rest(instr: Instr<'_>, other: Instr<'_>, model: &SchedModel) {
    let (hooks, count) = (instr.function().target(), instr.operands().len());
    let fault = hooks.check_instruction(instr).err();
    assert!(fault.and_then(|fault| fault.operand).is_none_or(|position| position < count), "{instr}");
    assert!(hooks.moved_operand(instr).is_none_or(|position| instr.reg(position).is_some()), "{instr}");
    if let Some((condition, destination)) = hooks.conditional_branch(instr) {
        let twice =
            hooks.reverse_condition(&condition).and_then(|opposite| hooks.reverse_condition(&opposite));
        assert!(twice.is_none_or(|twice| twice == condition), "{instr}");
        black_box(condition.branch_to(destination));
    }
    black_box((hooks.commute(Form::of(instr)), hooks.fold_address(instr, VReg(1), other)));
    black_box((hooks.is_as_cheap_as_a_move(instr), hooks.is_block_prologue(instr), hooks.may_sink(instr)));
    black_box((hooks.is_scheduling_boundary(instr), hooks.lane_behaviour(instr), hooks.jump_table_of(instr)));
    black_box((hooks.simulation_hints(instr), model.instr_latency(instr), model.renaming(instr)));
    black_box((hooks.exec_change(instr), hooks.writes_lane_mask(instr), instr.may_trap()));
    let form = Form::of(instr);
    black_box((
        hooks.copied_operand(&form),
        hooks.exec_mask_saved_in(instr),
        hooks.restored_exec_mask(instr),
    ));
    black_box((
        hooks.transfer(instr),
        hooks.unfold(instr, VReg(1).into()),
        hooks.restate(&form),
        hooks.constant_result(&form),
    ));
    black_box((
        hooks.structured_exec_change(instr),
        hooks.unchanged_operand(instr),
        hooks.reads_inactive_lanes(instr),
    ));
    black_box(hooks.simplify(instr));
    if let Some(checks) = hooks.null_checks() {
        let keeps_zero = instr.reg(0).map(|reg| checks.preserves_zero(instr, reg));
        black_box((checks.has_addr_mode(instr), checks.defined_constant(instr), keeps_zero));
    }
    // One position is past the end.
    for index in 0..=count {
        black_box((hooks.is_ignorable_use(instr, index), hooks.register_kind(instr, index)));
        black_box(instr.imm(index).map(|value| hooks.print_immediate(instr, index, value)));
    }
    black_box(model.operand_latency((instr, 0), Some((other, count))));
}

#[rstest]
fn every_query_takes_every_opcode(
    #[values(
        "aarch64 exynos-m5",
        "amdgcn gfx90a",
        "x86_64 btver2",
        "riscv64 sifive-x280",
        "powerpc64le",
        "hexagon",
        "lanai v11"
    )]
    target: &str,
) {
    let snippet = Snippet::parse(target, SAMPLES).unwrap();
    let (samples, stated): (&[Operand], &[MemOperand]) =
        (snippet.first().operands(), snippet.first().mem_operands());
    let (facts, block) = (snippet.function().facts(), snippet.first().block_id());
    let (mut random, mut accesses, mut answered) = (Random(0x5eed), 0, 0);
    let (mut function, model) = (snippet.function().clone(), SchedModel::of(snippet.function().subtarget()));
    for opcode in facts.opcodes() {
        if function.instr_count() > 1000 {
            function = snippet.function().clone();
        }
        let is_access =
            facts.opcode(opcode).flags().intersects(OpcodeFlags::MAY_LOAD | OpcodeFlags::MAY_STORE);
        let (mut previous, mut has_answer) = (snippet.first().id(), false);
        for variant in (0..VARIANTS).filter(|&variant| is_access || variant == 1 || variant == VARIANTS - 1) {
            let operands = make(&function, opcode, variant, samples, &mut random);
            let first = random.below(stated.len());
            let stated = &stated[first..stated.len().min(first + [1, 1, 0, 2][random.below(4)])];
            let id = function
                .insert(Place::End(block), NewInstr::new(opcode).operands(operands).mem_operands(stated));
            let (instr, other) = (function.instr(id), function.instr(std::mem::replace(&mut previous, id)));
            has_answer |= ask(instr, other);
            ask_the_rest(instr, other, &model);
        }
        accesses += usize::from(is_access);
        answered += usize::from(has_answer);
    }
    assert!(4 * answered > accesses, "only {answered} of {accesses} opcodes got as far as an answer");
}
