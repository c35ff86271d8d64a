//! Random valid functions with any control flow: irreducible, endless and unreachable too.

use proptest::prelude::*;

/// A target's spelling of each operation. `{a}` and `{b}` are registers, `{n}` a small number, `{o}` the
/// same in bytes and `{t}` a block.
#[derive(Debug)]
pub struct Dialect {
    pub target: &'static str,
    class: &'static str,
    pub registers: [&'static str; 4],
    /// Add, load, store, branch, jump and return.
    lines: [&'static str; 6],
}

#[rustfmt::skip]
pub const DIALECTS: [Dialect; 7] = [
    Dialect { target: "aarch64 cortex-a55", class: "gpr64common", registers: ["$x0", "$x1", "$x2", "$x3"], lines: [
        "ADDXrr {a}, {b}", "LDRXui {a}, {n} :: (load (s64))", "STRXui {b}, {a}, {n} :: (store (s64))",
        "CBZX {a}, {t}", "B {t}", "RET_ReallyLR implicit {a}"] },
    Dialect { target: "amdgcn gfx900", class: "vgpr_32", registers: ["$vgpr0", "$vgpr1", "$vgpr2", "$vgpr3"], lines: [
        "V_ADD_U32_e32 {a}, {b}, implicit $exec",
        "DS_READ_B32_gfx9 {a}, {o}, 0, implicit $exec :: (load (s32), addrspace 3)",
        "DS_WRITE_B32_gfx9 {a}, {b}, {o}, 0, implicit $exec :: (store (s32), addrspace 3)",
        "V_CMP_EQ_U32_e32 0, {a}, implicit-def $vcc, implicit $exec\nS_CBRANCH_VCCNZ {t}, implicit $vcc",
        "S_BRANCH {t}", "S_ENDPGM 0, implicit {a}"] },
    Dialect { target: "hexagon", class: "intregs", registers: ["$r0", "$r1", "$r2", "$r3"], lines: [
        "A2_add {a}, {b}", "L2_loadri_io {a}, {o} :: (load (s32))", "S2_storeri_io {a}, {o}, {b} :: (store (s32))",
        "$p0 = C2_cmpeqi {a}, 0\nJ2_jumpt $p0, {t}, implicit-def dead $pc", "J2_jump {t}, implicit-def dead $pc",
        "PS_jmpret $r31, implicit-def dead $pc, implicit {a}"] },
    Dialect { target: "lanai", class: "gpr", registers: ["$r6", "$r7", "$r18", "$r19"], lines: [
        "ADD_R {a}, {b}, 0", "LDW_RI {a}, {o}, 0 :: (load (s32))", "SW_RI {b}, {a}, {o}, 0 :: (store (s32))",
        "SFSUB_F_RI_LO {a}, 0, implicit-def $sr\nBRCC {t}, 7, implicit $sr", "BT {t}", "RET implicit $rca, implicit {a}"] },
    Dialect { target: "powerpc64le pwr9", class: "g8rc_and_g8rc_nox0", registers: ["$x3", "$x4", "$x5", "$x6"], lines: [
        "ADD8 {a}, {b}", "LD {o}, {a} :: (load (s64))", "STD {b}, {o}, {a} :: (store (s64))",
        "$cr0 = CMPDI {a}, 0\nBCC 76, $cr0, {t}", "B {t}", "BLR8 implicit $lr8, implicit $rm, implicit {a}"] },
    Dialect { target: "riscv64 sifive-u74", class: "gpr", registers: ["$x10", "$x11", "$x12", "$x13"], lines: [
        "ADD {a}, {b}", "LD {a}, {o} :: (load (s64))", "SD {b}, {a}, {o} :: (store (s64))",
        "BEQ {a}, $x0, {t}", "PseudoBR {t}", "PseudoRET implicit {a}"] },
    Dialect { target: "x86_64 skylake", class: "gr64_nosp", registers: ["$rdi", "$rsi", "$rdx", "$rcx"], lines: [
        "LEA64r {a}, 1, {b}, 0, $noreg", "MOV64rm {a}, 1, $noreg, {o}, $noreg :: (load (s64))",
        "MOV64mr {a}, 1, $noreg, {o}, $noreg, {b} :: (store (s64))",
        "TEST64rr {a}, {a}, implicit-def $eflags\nJCC_1 {t}, 4, implicit $eflags", "JMP_1 {t}", "RET 0, implicit {a}"] },
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Ssa,
    /// Four virtual registers, defined again and again.
    Variables,
    Allocated,
}

#[derive(Clone, Debug)]
struct BlockPlan {
    /// An operation, and numbers that choose its result and operands.
    steps: Vec<(usize, [usize; 3])>,
    /// None to return, one to jump, two to branch.
    successors: Vec<usize>,
    tested: usize,
}

/// The body of a function in `form`.
pub fn body(dialect: &'static Dialect, form: Form) -> impl Strategy<Value = String> {
    bodies(dialect, [form]).prop_map(|[body]| body)
}

/// One function in several forms. The allocated one does what the one with variables does.
pub fn bodies<const N: usize>(
    dialect: &'static Dialect,
    forms: [Form; N],
) -> impl Strategy<Value = [String; N]> {
    let step = (0..4usize, prop::array::uniform3(0..8usize));
    let block = (prop::collection::vec(step, 0..7), prop::collection::vec(0..64usize, 0..4), 0..8usize);
    prop::collection::vec(block, 2..9).prop_map(move |blocks| {
        let inner = blocks.len() - 1;
        let plans = blocks.into_iter().map(|(steps, exits, tested)| {
            let mut successors: Vec<usize> = exits.into_iter().take(2).map(|exit| 1 + exit % inner).collect();
            successors.dedup();
            BlockPlan { steps, successors, tested }
        });
        let plans: Vec<_> = plans.collect();
        forms.map(|form| write(dialect, form, &plans))
    })
}

/// Applies `update` to every block until nothing changes.
fn settle(mut sets: Vec<u32>, update: impl Fn(usize, &[u32]) -> u32) -> Vec<u32> {
    while let Some(block) = (0..sets.len()).find(|&block| update(block, &sets) != sets[block]) {
        sets[block] = update(block, &sets);
    }
    sets
}

fn predecessors(plans: &[BlockPlan], block: usize) -> impl Iterator<Item = usize> {
    (0..plans.len()).filter(move |&from| plans[from].successors.contains(&block))
}

/// The SSA values that a block may read on entry: the arguments, then those of its dominators. Value
/// `100 * (block + 1)` is a block's PHI, and the ones after it are its steps.
fn available(plans: &[BlockPlan], block: usize) -> Vec<usize> {
    let meet = |block: usize, sets: &[u32]| {
        if block == 0 {
            1
        } else {
            predecessors(plans, block).fold(!0, |all, from| all & sets[from]) | 1 << block
        }
    };
    let dominators = settle(vec![!0; plans.len()], meet)[block];
    let above =
        (0..plans.len()).filter(|&other| other != block && dominators >> other & 1 != 0 && dominators != !0);
    (0..4).chain(above.flat_map(|other| defined(plans, other))).collect()
}

fn defined(plans: &[BlockPlan], block: usize) -> Vec<usize> {
    let phi = predecessors(plans, block).next().map(|_| 0);
    let steps = plans[block].steps.iter().enumerate().filter(|(_, step)| step.0 != 2).map(|(at, _)| at + 1);
    phi.into_iter().chain(steps).map(|at| 100 * (block + 1) + at).collect()
}

fn live_ins(plans: &[BlockPlan]) -> Vec<u32> {
    settle(vec![0; plans.len()], |block, sets| {
        let plan = &plans[block];
        let at_end = plan
            .successors
            .iter()
            .fold(u32::from(plan.successors.len() != 1) << (plan.tested % 4), |live, &to| live | sets[to]);
        plan.steps.iter().rev().fold(at_end, |live, &(operation, [result, a, b])| {
            live & !(u32::from(operation != 2) << (result % 4))
                | 1 << (a % 4)
                | u32::from(operation % 2 == 0) << (b % 4)
        })
    })
}

fn write(dialect: &Dialect, form: Form, plans: &[BlockPlan]) -> String {
    let (mut lines, live) = (Vec::new(), live_ins(plans));
    for (block, plan) in plans.iter().enumerate() {
        lines.push(format!("bb.{block}:"));
        let is_live = |at: &usize| block == 0 || form == Form::Allocated && live[block] >> at & 1 != 0;
        lines.push(format!(
            "liveins: {}",
            (0..4).filter(is_live).map(|at| dialect.registers[at]).collect::<Vec<_>>().join(", ")
        ));
        if block == 0 && form != Form::Allocated {
            lines
                .extend((0..4).map(|at| format!("%{at}:{} = COPY {}", dialect.class, dialect.registers[at])));
        }
        let mut values = available(plans, block);
        let last_of = |from| *[available(plans, from), defined(plans, from)].concat().last().unwrap();
        let inputs: Vec<String> =
            predecessors(plans, block).map(|from| format!("%{}, %bb.{from}", last_of(from))).collect();
        if form == Form::Ssa && !inputs.is_empty() {
            values.push(100 * (block + 1));
            lines.push(format!("%{}:{} = PHI {}", 100 * (block + 1), dialect.class, inputs.join(", ")));
        }
        let name = |values: &[usize], pick: usize| match form {
            Form::Ssa => format!("%{}", values[values.len() - 1 - pick % values.len()]),
            Form::Variables => format!("%{}", pick % 4),
            Form::Allocated => format!("renamable {}", dialect.registers[pick % 4]),
        };
        for (at, &(operation, [result, a, b])) in plan.steps.iter().enumerate() {
            let text = if operation == 3 { "COPY {a}" } else { dialect.lines[operation] };
            let text = text.replace("{a}", &name(&values, a)).replace("{b}", &name(&values, b));
            let text =
                text.replace("{n}", &(result % 3).to_string()).replace("{o}", &(result % 3 * 8).to_string());
            if operation == 2 {
                lines.push(text);
            } else if form == Form::Ssa {
                values.push(100 * (block + 1) + at + 1);
                lines.push(format!("{}:{} = {text}", name(&values, 0), dialect.class));
            } else {
                lines.push(format!("{} = {text}", name(&values, result)));
            }
        }
        let exit = |line: usize, to: usize| {
            dialect.lines[line]
                .replace("{a}", &name(&values, plan.tested))
                .replace("{t}", &format!("%bb.{to}"))
        };
        lines.extend(match plan.successors[..] {
            [taken, otherwise] => vec![exit(3, taken), exit(4, otherwise)],
            [to] => vec![exit(4, to)],
            _ => vec![exit(5, 0)],
        });
    }
    lines.join("\n")
}
