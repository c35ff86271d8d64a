//! Makes up instructions of an opcode, with physical registers and immediates that have semantics.

use fastrand::Rng;
use regex::Regex;
use rllc_mir::facts::{OpcodeFlags, TargetFacts, generic};
use rllc_mir::subtarget::Subtarget;
use rllc_mir::{MachineFunction, MirFile, Opcode, PhysReg, RegClassId, Source};
use rllc_targets::semantics::{Link, Meaning, Semantics};

use super::Job;

/// LLVM's `OPERAND_PCREL`.
const PC_RELATIVE: u8 = 4;
/// The facts do not give an immediate's range, so the choices for one instruction have at most so many bits.
const IMMEDIATE_BITS: [u32; 13] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 13, 16, 32, 64];
/// Limits of fields, and values that few fields allow: shifts of wide immediates, and aligned offsets.
const IMMEDIATE_EDGES: [i64; 22] =
    [0, 0, 0, 1, 7, 8, 12, 15, 16, 24, 31, 32, 48, 63, 255, 264, 272, 2047, 32767, -1, -16, -128];

/// One instruction.
pub struct Case {
    pub opcode: &'static str,
    pub line: String,
    pub immediates: Vec<i64>,
    pub is_pseudo: bool,
}

impl Case {
    /// A function of the instruction and a return.
    pub fn document(&self, job: &Job<'_>, number: usize) -> String {
        format!(
            "---\nname: case{number}\nbody: |\n  bb.0:\n    {}\n    {}\n...\n",
            self.line, job.platform.ret
        )
    }

    pub fn function(&self, job: &Job<'_>) -> Option<MachineFunction> {
        MirFile::new(Source::new("case.mir", self.document(job, 0)))
            .ok()?
            .read_function(0, &job.subtargets)
            .ok()
    }
}

/// Whether an opcode is the target's own, and selected.
pub fn is_own(facts: &TargetFacts, opcode: Opcode) -> bool {
    opcode > generic::G_UBFX && !facts.opcode(opcode).flags().contains(OpcodeFlags::PRE_ISEL)
}

/// Some instructions of an opcode, or why there are none.
pub fn of(job: &Job<'_>, opcode: Opcode) -> Result<Vec<Case>, &'static str> {
    let subtarget = job.subtargets.base();
    if let Some(reason) = obstacle(job, &subtarget, opcode) {
        return Err(reason);
    }
    let mut rng = Rng::with_seed(job.options.seed << 32 | opcode.index() as u64);
    let mut cases: Vec<Case> = Vec::new();
    for attempt in 0..20 * job.options.variants {
        let Some(case) = made_up(job, &subtarget, opcode, attempt, &mut rng) else { continue };
        // Without immediates, a few choices of registers will do.
        let wanted = if case.immediates.is_empty() { 2 } else { job.options.variants };
        let is_new =
            case.immediates.is_empty() || cases.iter().all(|known| known.immediates != case.immediates);
        if is_new && case.function(job).is_some_and(|function| is_valid(&function)) {
            cases.push(case);
        }
        if cases.len() >= wanted {
            break;
        }
    }
    if cases.is_empty() {
        Err("that need a symbol, a certain register or another subtarget")
    } else {
        Ok(cases)
    }
}

fn obstacle(job: &Job<'_>, subtarget: &Subtarget, opcode: Opcode) -> Option<&'static str> {
    let (facts, semantics) = (subtarget.facts(), Semantics::new(subtarget));
    let (flags, abi) = (facts.opcode(opcode).flags(), semantics.abi());
    let is_of_frame =
        |&reg: &PhysReg| facts.regs_overlap(reg, abi.stack_pointer) || abi.link == Link::Register(reg);
    if flags
        .intersects(OpcodeFlags::BRANCH | OpcodeFlags::CALL | OpcodeFlags::RETURN | OpcodeFlags::TERMINATOR)
        || facts.operands(opcode).iter().any(|operand| operand.operand_type() == PC_RELATIVE)
    {
        return Some("branches, calls, returns and users of labels");
    }
    if facts.implicit_uses(opcode).iter().chain(facts.implicit_defs(opcode)).any(is_of_frame) {
        return Some("that use the stack pointer or the link register");
    }
    if flags.contains(OpcodeFlags::USES_CUSTOM_INSERTER) {
        return Some("pseudos that are expanded before register allocation");
    }
    let stateful = Regex::new(job.platform.stateful).expect("the pattern is valid");
    stateful
        .is_match(facts.opcode_name(opcode))
        .then_some("that need a reservation, system state or a long buffer")
}

fn is_valid(function: &MachineFunction) -> bool {
    let Some(instr) = function.instrs().next() else { return false };
    // PowerPC's printer cuts an offset to 16 bits, and the assembler then reads an opcode of another name.
    instr.mem_access().ok().is_none_or(|access| i16::try_from(access.offset).is_ok())
        && Semantics::new(function.subtarget()).expand(instr, &mut Meaning::default()).is_ok()
        && rllc_passes::verify(function).is_ok()
}

fn made_up(
    job: &Job<'_>,
    subtarget: &Subtarget,
    opcode: Opcode,
    attempt: usize,
    rng: &mut Rng,
) -> Option<Case> {
    let facts = subtarget.facts();
    let (name, desc) = (facts.opcode_name(opcode), facts.opcode(opcode));
    let (uses, defs) = (facts.implicit_uses(opcode), facts.implicit_defs(opcode));
    let is_segment = |position| {
        position < desc.num_operands()
            && subtarget
                .operand_class(opcode, position)
                .is_some_and(|class| facts.class_name(class) == "segment_reg")
    };
    let mut taken: Vec<PhysReg> = [uses, defs].concat();
    taken.extend(job.platform.callee_saved.iter().filter_map(|name| facts.find_reg(name)));

    let (mut operands, mut immediates) = (Vec::<String>::new(), Vec::new());
    for (position, operand) in facts.operands(opcode).iter().enumerate() {
        let classless = job.platform.classless.iter().find(|known| (known.0, known.1) == (name, position));
        operands.push(if let Some(tied) = operand.tied_to() {
            operands.get(tied)?.clone()
        } else if let Some((.., register)) = classless {
            format!("${register}")
        } else if is_segment(position) {
            "$noreg".to_owned()
        } else if let Some(class) = subtarget.operand_class(opcode, position) {
            taken.push(free_register(job, facts, class, &taken, rng)?);
            format!("${}", facts.reg_name(*taken.last()?))
        } else {
            // The second part of an X86 address is its scale.
            immediates.push(if is_segment(position + 3) {
                1 << rng.u32(0..4)
            } else {
                immediate(attempt, rng)
            });
            immediates.last()?.to_string()
        });
    }
    for (text, operand) in operands.iter_mut().zip(facts.operands(opcode)) {
        if operand.is_early_clobber() {
            text.insert_str(0, "early-clobber ");
        }
    }
    let mut inputs = operands.split_off(desc.num_defs());
    inputs.extend(defs.iter().map(|&reg| format!("implicit-def ${}", facts.reg_name(reg))));
    inputs.extend(uses.iter().map(|&reg| format!("implicit ${}", facts.reg_name(reg))));
    let assignment = if operands.is_empty() { "" } else { " = " };
    let line = format!("{}{assignment}{name} {}", operands.join(", "), inputs.join(", "));
    Some(Case { opcode: name, line, immediates, is_pseudo: desc.flags().contains(OpcodeFlags::PSEUDO) })
}

/// A member of a class that lies within the state, and overlaps none that is taken.
fn free_register(
    job: &Job<'_>,
    facts: &TargetFacts,
    class: RegClassId,
    taken: &[PhysReg],
    rng: &mut Rng,
) -> Option<PhysReg> {
    let is_in_state =
        |unit| job.state.fields.iter().any(|field| facts.reg_units(field.reg).any(|own| own == unit));
    // X86 cannot encode `$ah` beside every other register.
    let is_high_byte = |reg| matches!(facts.reg_name(reg), "ah" | "bh" | "ch" | "dh");
    let is_free = |&reg: &PhysReg| {
        facts.reg_units(reg).all(is_in_state)
            && !is_high_byte(reg)
            && !taken.iter().any(|&other| facts.regs_overlap(reg, other))
    };
    rng.choice(facts.class_members(class).iter().copied().filter(is_free).collect::<Vec<_>>())
}

fn immediate(attempt: usize, rng: &mut Rng) -> i64 {
    let bits = IMMEDIATE_BITS[attempt % IMMEDIATE_BITS.len()];
    match rng.u32(0..8) {
        _ if attempt < 2 => attempt as i64,
        0..=2 => IMMEDIATE_EDGES[rng.usize(..IMMEDIATE_EDGES.len())],
        3 if bits > 4 => rng.i64(..) >> (64 - bits),
        _ => (rng.u64(..) >> (64 - bits)).cast_signed(),
    }
}
