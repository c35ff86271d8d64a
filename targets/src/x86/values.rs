//! What X86's instructions do to the bits of registers, and which of them are sums or constants.

use rllc_mir::facts::OpcodeFlags;
use rllc_mir::subtarget::Subtarget;
use rllc_mir::{
    Extension, Form, IndexRegister, Instr, Opcode, Operand, PhysReg, Reg, RegisterSum, Transfer, Unfolded,
    UpperBits, ValueHooks,
};
use smallvec::{SmallVec, smallvec};

use super::encoding::is_vex_or_later;
use super::{X86, folding, memory};

classes!(x86: GR8, GR16, GR32, GR64, VR128X, VR256X, VR512);
registers!(x86: RIP, EIP);
opcodes!(x86: BSF32rr, BSF32rm, BSR32rr, BSR32rm, MOV8mr_NOREX, MOV8rm_NOREX);
opcodes!(x86: DIV32r, DIV32m, IDIV32r, IDIV32m, MUL32r, MUL32m, IMUL32r, IMUL32m, CDQ, CWDE);
opcodes!(x86: MOV32r0, MOV32r1, MOV32r_1, MOV8ri, MOV16ri, MOV32ri, MOV64ri, MOV64ri32, MOV32ri64);
opcodes!(x86: ADD8rr, ADD16rr, ADD32rr, ADD64rr, ADD8rr_DB, ADD16rr_DB, ADD32rr_DB, ADD64rr_DB);
opcodes!(x86: ADD8ri, ADD16ri, ADD32ri, ADD64ri32, ADD8ri_DB, ADD16ri_DB, ADD32ri_DB, ADD64ri32_DB);
opcodes!(x86: SUB8ri, SUB16ri, SUB32ri, SUB64ri32, SHL8ri, SHL16ri, SHL32ri, SHL64ri);
opcodes!(x86: INC8r, INC16r, INC32r, INC64r, DEC8r, DEC16r, DEC32r, DEC64r, LEA32r, LEA64_32r, LEA64r);
opcodes!(x86: TEST8rr, TEST16rr, TEST32rr, TEST64rr, CMP8ri, CMP16ri, CMP32ri, CMP64ri32);

/// A register that is tested against itself sets the flags as a comparison with 0 does, but leaves AF undefined.
pub(super) const TESTS: [(Opcode, Opcode); 4] =
    [(TEST8rr, CMP8ri), (TEST16rr, CMP16ri), (TEST32rr, CMP32ri), (TEST64rr, CMP64ri32)];
/// A `_DB` form adds values that have no bit in common, so it may also become an OR.
const DISJOINT_ADDITIONS: [(Opcode, Opcode); 8] = [
    (ADD8rr_DB, ADD8rr),
    (ADD16rr_DB, ADD16rr),
    (ADD32rr_DB, ADD32rr),
    (ADD64rr_DB, ADD64rr),
    (ADD8ri_DB, ADD8ri),
    (ADD16ri_DB, ADD16ri),
    (ADD32ri_DB, ADD32ri),
    (ADD64ri32_DB, ADD64ri32),
];

impl ValueHooks for X86 {
    fn upper_bits(&self, subtarget: &Subtarget, reg: PhysReg, instr: Option<Instr<'_>>) -> UpperBits {
        let is_in = |class| subtarget.facts().class_contains(class, reg);
        if is_in(GR8) || is_in(GR16) {
            return UpperBits::Kept;
        }
        // A scan of 0 writes nothing.
        let may_skip =
            instr.is_some_and(|instr| matches!(instr.namesake(), BSF32rr | BSF32rm | BSR32rr | BSR32rm));
        let is_vector = is_in(VR128X) || is_in(VR256X);
        if is_in(GR32) && !may_skip || is_vector && instr.is_some_and(|instr| is_vex_or_later(instr.desc())) {
            return UpperBits::Zeroed;
        }
        UpperBits::Unknown
    }

    fn writes_implicit_results_alike(&self, instr: Instr<'_>) -> bool {
        matches!(
            instr.opcode(),
            DIV32r | DIV32m | IDIV32r | IDIV32m | MUL32r | MUL32m | IMUL32r | IMUL32m | CDQ | CWDE
        )
    }

    fn holds_plain_bits(&self, subtarget: &Subtarget, reg: PhysReg) -> bool {
        let classes = [GR8, GR16, GR32, GR64, VR128X, VR256X, VR512];
        classes.into_iter().any(|class| subtarget.facts().class_contains(class, reg))
    }

    fn transfer(&self, instr: Instr<'_>) -> Option<Transfer> {
        match instr.opcode() {
            MOV8mr_NOREX => Some(Transfer::of(folding::ADDRESS_OPERANDS)),
            MOV8rm_NOREX => Some(Transfer::of(0)),
            _ => memory::spilled_register(instr).map(Transfer::of),
        }
    }

    fn copied_operand(&self, form: &Form<'_>) -> Option<usize> {
        let subtarget = form.function.subtarget();
        let is_plain = |position: usize| {
            let class = subtarget.operand_class(form.opcode, position);
            let member = class.and_then(|class| form.function.facts().class_members(class).first());
            member.is_some_and(|&reg| self.holds_plain_bits(subtarget, reg))
        };
        let bits = |position| {
            subtarget.operand_class(form.opcode, position).map(|class| subtarget.class_size_bits(class))
        };
        let is_move = form.desc().flags().intersects(OpcodeFlags::MOVE_REG | OpcodeFlags::BITCAST)
            && form.desc().num_operands() == 2
            && bits(0) == bits(1);
        (is_move && is_plain(0) && is_plain(1)).then_some(1)
    }

    fn unfold<'f>(&self, instr: Instr<'f>, memory: Reg) -> Option<Unfolded<'f>> {
        folding::unfold(instr, memory)
    }

    fn restate<'f>(&self, form: &Form<'f>) -> Option<Form<'f>> {
        let find =
            |pairs: &[(Opcode, Opcode)]| pairs.iter().find(|pair| pair.0 == form.opcode).map(|pair| pair.1);
        if let Some(opcode) = find(&DISJOINT_ADDITIONS) {
            return (!form.has_live_implicit_def()).then(|| Form { opcode, ..form.clone() });
        }
        let mut restated = Form { opcode: find(&TESTS)?, ..form.clone() };
        let [first, second, ..] = &mut restated.operands[..] else { return None };
        if !first.is_identical(second) {
            return None;
        }
        *second = Operand::from(0);
        Some(restated)
    }

    fn constant_result(&self, form: &Form<'_>) -> Option<i64> {
        let immediate = || form.operands.get(1).filter(|operand| operand.target_flags() == 0)?.imm();
        match form.opcode {
            MOV32r0 => Some(0),
            MOV32r1 => Some(1),
            MOV32r_1 => Some(-1),
            MOV8ri | MOV16ri | MOV32ri | MOV64ri => immediate(),
            MOV64ri32 => Some((immediate()? as i32).into()),
            MOV32ri64 => Some((immediate()? as u32).into()),
            _ => None,
        }
    }
}

/// The instructions that two-address lowering turns into an `LEA`, and that itself.
pub(super) fn as_sum(instr: Instr<'_>) -> Option<RegisterSum> {
    let term =
        |position, scale| instr.reg(position).map(|_| IndexRegister::new(position, scale, Extension::None));
    let immediate = |position| instr.imm(position).map(|value| i64::from(value as i32));
    let (terms, constant) = match instr.opcode() {
        ADD8rr | ADD16rr | ADD32rr | ADD64rr | ADD8rr_DB | ADD16rr_DB | ADD32rr_DB | ADD64rr_DB => {
            (smallvec![term(1, 1)?, term(2, 1)?], 0)
        }
        ADD8ri | ADD16ri | ADD32ri | ADD64ri32 | ADD8ri_DB | ADD16ri_DB | ADD32ri_DB | ADD64ri32_DB => {
            (smallvec![term(1, 1)?], immediate(2)?)
        }
        SUB8ri | SUB16ri | SUB32ri | SUB64ri32 => (smallvec![term(1, 1)?], -immediate(2)?),
        INC8r | INC16r | INC32r | INC64r => (smallvec![term(1, 1)?], 1),
        DEC8r | DEC16r | DEC32r | DEC64r => (smallvec![term(1, 1)?], -1),
        SHL8ri | SHL16ri | SHL32ri | SHL64ri => {
            let count = instr.imm(2).filter(|count| (0..32).contains(count))?;
            (smallvec![term(1, 1 << count)?], 0)
        }
        LEA32r | LEA64_32r | LEA64r => {
            let (base, index, segment) = (instr.reg(1)?, instr.reg(3)?, instr.reg(5)?);
            if base == RIP || base == EIP || !segment.is_none() {
                return None;
            }
            let mut terms = SmallVec::new();
            if !base.is_none() {
                terms.push(term(1, 1)?);
            }
            if !index.is_none() {
                terms.push(term(3, instr.imm(2).filter(|scale| matches!(scale, 1 | 2 | 4 | 8))?)?);
            }
            (terms, immediate(4)?)
        }
        _ => return None,
    };
    let needs_promise = DISJOINT_ADDITIONS.iter().any(|pair| pair.0 == instr.opcode());
    Some(RegisterSum { terms, constant, needs_promise })
}
