//! RISC-V's calling conventions, for the translation from LLVM IR.

use std::sync::Arc;

use rllc_mir::facts::generic::*;
use rllc_mir::subtarget::Subtarget;
use rllc_mir::{
    AtomicOrdering, Builder, LowLevelType, MachineFunction, NewInstr, Opcode, Operand, PhysReg, RegClassId,
    RegMask, SymbolOperand, VReg,
};

use super::RiscV;
use super::abi::{INTEGERS, Variant};
use super::function_info::Info;
use crate::lowering::{
    Assigner, Assignment, CallLowering, CallSite, Callee, Covered, Extension, Location, Parameter, Passing,
    Pieces, Role, Signature, VaList, cannot_pass, in_class, integer_pieces, not_covered, require_convention,
};

opcodes!(riscv: PseudoCALL, PseudoCALLIndirect, PseudoRET);
registers!(riscv: X2, X10, X11, X12, X13, X14, X15, X16, X17, X28, X29, X30, X31);
classes!(riscv: GPRJALR, GPRNOX0, FPR16, FPR32, FPR64);
masks!(riscv: CSR_ILP32E_LP64E, CSR_ILP32_LP64, CSR_ILP32D_LP64D, CSR_ILP32F_LP64F);
features!(riscv: D, F, ZFH, ZFHMIN, ZFINX, ZDINX, ZHINX, ZVE32X, ZALASR, ZTSO);

/// The numbers of the floating-point registers for arguments. The first eight are those of C, and `fastcc` has all.
const FLOAT_NUMBERS: [u8; 20] = [10, 11, 12, 13, 14, 15, 16, 17, 0, 1, 2, 3, 4, 5, 6, 7, 28, 29, 30, 31];
const FAST_INTEGERS: &[PhysReg] = &[X10, X11, X12, X13, X14, X15, X16, X17, X28, X29, X30, X31];

struct Arguments<'a> {
    subtarget: &'a Subtarget,
    word: u64,
    integers: &'static [PhysReg],
    float_count: usize,
    /// The widest float that goes into a floating-point register.
    widest_float: u64,
    is_fast: bool,
    assigner: Assigner,
}

fn integers_of(subtarget: &Subtarget) -> &'static [PhysReg] {
    if Variant::of(subtarget) == Variant::Embedded { &INTEGERS[..6] } else { INTEGERS }
}

impl<'a> Arguments<'a> {
    fn of_c(subtarget: &'a Subtarget) -> Self {
        let widest_float = match Variant::of(subtarget) {
            Variant::Double => 64,
            Variant::Single => 32,
            _ => 0,
        };
        let (word, integers) = (subtarget.triple().pointer_bits().into(), integers_of(subtarget));
        Self {
            subtarget,
            word,
            integers,
            float_count: 8,
            widest_float,
            is_fast: false,
            assigner: Assigner::default(),
        }
    }

    /// `fastcc` uses whatever floating-point registers there are, under any ABI.
    fn of_fastcc(subtarget: &'a Subtarget) -> Covered<Self> {
        if Variant::of(subtarget) == Variant::Embedded || subtarget.has(ZFINX) {
            return not_covered("`fastcc` on this subtarget");
        }
        let widest_float = if subtarget.has(D) { 64 } else { 32 * u64::from(subtarget.has(F)) };
        let float_count = FLOAT_NUMBERS.len();
        Ok(Self {
            integers: FAST_INTEGERS,
            float_count,
            widest_float,
            is_fast: true,
            ..Self::of_c(subtarget)
        })
    }

    fn float_register(&mut self, ty: LowLevelType) -> Option<Passing> {
        let (bits, suffix) = match ty.bits() {
            16 if self.subtarget.has(ZFHMIN) => (16, 'h'),
            16 | 32 => (32, 'f'),
            bits => (bits, 'd'),
        };
        let used = &mut self.assigner.0.registers_used[Assigner::FLOATS];
        let number = FLOAT_NUMBERS[..self.float_count].get(*used).filter(|_| bits <= self.widest_float)?;
        let reg = self.subtarget.find_reg(&format!("f{number}_{suffix}"))?;
        *used += 1;
        Some(Passing::Direct(Pieces::whole(LowLevelType::scalar(bits as u32)), vec![Location::Register(reg)]))
    }

    fn next_word(&mut self) -> Location {
        self.assigner.register_or_slot(Assigner::INTEGERS, self.integers, self.word / 8)
    }

    fn leaf(&mut self, ty: LowLevelType, parameter: &Parameter) -> Covered<Passing> {
        let is_float = ty.holds_floats();
        if ty.is_vector() && (is_float || self.subtarget.has(ZVE32X)) || is_float && ty.bits() == 80 {
            return cannot_pass(ty);
        }
        if is_float && !parameter.is_variadic {
            if let Some(passing) = self.float_register(ty) {
                return Ok(passing);
            }
            if self.is_fast && ty.bits().max(32) <= self.widest_float {
                return not_covered("more floats than `fastcc` has registers for");
            }
        }
        let lane = integer_pieces(ty.element(), parameter.extension, self.word, self.word);
        let pieces = match ty.elements() {
            Some(lanes) => Pieces::new(lane.ty, lane.count * usize::from(lanes), Extension::Any),
            None => lane,
        };
        if pieces.count > 2 && !self.is_fast {
            return Ok(Passing::Indirect(pieces, self.next_word()));
        }
        // Two words keep the alignment of their type on the stack, and among the registers of the `...`.
        let is_used_up =
            |assigner: &Assigner| assigner.0.registers_used[Assigner::INTEGERS] >= self.integers.len();
        if pieces.count == 2 && !self.is_fast && (parameter.is_variadic || is_used_up(&self.assigner)) {
            if ty.is_vector() || Variant::of(self.subtarget) == Variant::Embedded {
                return cannot_pass(ty);
            }
            self.assigner.align_integers();
            if is_used_up(&self.assigner) {
                self.assigner.slot(0, self.word / 4);
            }
        }
        Ok(Passing::Direct(pieces, (0..pieces.count).map(|_| self.next_word()).collect()))
    }

    fn add(&mut self, parameter: &Parameter) -> Covered<()> {
        for leaf in &parameter.leaves {
            let passing = match parameter.role {
                Role::ByValue { .. } => Passing::CopyByAddress(self.next_word()),
                _ => self.leaf(leaf.ty, parameter)?,
            };
            if matches!(passing, Passing::Indirect(..)) && parameter.leaves.len() > 1 {
                return not_covered("an aggregate with a member of more than two words");
            }
            self.assigner.push(passing);
        }
        Ok(())
    }
}

impl CallLowering for RiscV {
    fn assign_arguments(&self, function: &MachineFunction, signature: &Signature<'_>) -> Covered<Assignment> {
        require_convention(signature, &["ccc", "fastcc"])?;
        let mut arguments = match signature.convention {
            _ if function.has_attribute("interrupt") => return not_covered("an interrupt handler"),
            "fastcc" => Arguments::of_fastcc(function.subtarget())?,
            _ => Arguments::of_c(function.subtarget()),
        };
        signature.parameters.iter().try_for_each(|parameter| arguments.add(parameter))?;
        Ok(arguments.assigner.0)
    }

    fn assign_result(&self, function: &MachineFunction, result: &Parameter) -> Covered<Option<Vec<Passing>>> {
        let mut arguments = Arguments::of_c(function.subtarget());
        let mut values = 0;
        for leaf in &result.leaves {
            let passing = arguments
                .leaf(leaf.ty, &Parameter { extension: result.extension, ..Parameter::default() })?;
            if let Passing::Direct(pieces, _) = &passing {
                // A `double` that a subtarget with D passes in two registers is still one value.
                let is_one = leaf.ty.holds_floats() && leaf.ty.bits() == 64 && function.subtarget().has(D);
                values += if is_one { 1 } else { pieces.count };
            }
            arguments.assigner.push(passing);
        }
        Ok(arguments.assigner.in_registers().filter(|_| values <= 2))
    }

    fn describe(&self, function: &mut MachineFunction, signature: &Signature<'_>, assignment: &Assignment) {
        let (subtarget, used) = (function.subtarget(), assignment.registers_used[Assigner::INTEGERS]);
        let saved = integers_of(subtarget).len().saturating_sub(used);
        if signature.is_variadic && saved > 0 {
            // The save area is padded to an even number of words, and the frame lies below it.
            let word = subtarget.triple().pointer_bits() / 8;
            let bytes = saved.next_multiple_of(2) as u32 * word;
            if saved % 2 == 1 {
                function.new_fixed_object(-i64::from(bytes), word.into(), true);
            }
            function.set_info(Arc::new(Info::with_save_area(bytes)));
        }
    }

    fn va_list(&self, function: &MachineFunction) -> Covered<VaList> {
        let slot = u64::from(function.subtarget().triple().pointer_bits() / 8);
        Ok(VaList::Pointer { slot, integers: integers_of(function.subtarget()), stack_start: 0 })
    }

    fn outgoing_arguments(&self, builder: &mut Builder) -> VReg {
        builder.copy_from(X2, builder.pointer_type(0))
    }

    fn call(&self, builder: &mut Builder, site: &CallSite<'_>, _: &mut Vec<(PhysReg, VReg)>) -> NewInstr {
        let call = match site.callee {
            Callee::Symbol(Operand::Symbol(symbol)) => {
                let flag = builder.function.facts().direct_flags().find(|&(_, name)| name == "riscv-call");
                let flags = flag.map_or(0, |(value, _)| value as u16);
                NewInstr::new(PseudoCALL).operand(Operand::Symbol(SymbolOperand { flags, ..symbol }))
            }
            Callee::Symbol(other) => NewInstr::new(PseudoCALL).operand(other),
            Callee::Pointer(pointer) => {
                NewInstr::new(PseudoCALLIndirect).reg(in_class(builder, pointer, GPRJALR))
            }
        };
        call.operand(Operand::RegMask(RegMask::Named(match Variant::of(builder.function.subtarget()) {
            Variant::Embedded => CSR_ILP32E_LP64E,
            Variant::SoftFloat => CSR_ILP32_LP64,
            Variant::Single => CSR_ILP32F_LP64F,
            Variant::Double => CSR_ILP32D_LP64D,
        })))
    }

    fn return_instr(&self, _: &MachineFunction) -> NewInstr {
        NewInstr::new(PseudoRET)
    }

    fn fences(
        &self,
        function: &MachineFunction,
        is_store: bool,
        ordering: AtomicOrdering,
    ) -> Option<[Option<AtomicOrdering>; 2]> {
        use AtomicOrdering::{Acquire, Release, SeqCst};
        let subtarget = function.subtarget();
        let if_total = Some(SeqCst).filter(|_| ordering == SeqCst);
        match (is_store, subtarget.has(ZTSO)) {
            _ if subtarget.has(ZALASR) || !matches!(ordering, Acquire | Release | SeqCst) => None,
            (false, true) => Some([if_total, None]),
            (true, true) => Some([None, if_total]),
            (false, false) => Some([if_total, Some(Acquire)]),
            (true, false) => Some([Some(Release), if_total]),
        }
    }

    fn has_fast_fma(&self, subtarget: &Subtarget, bits: u64) -> bool {
        let features = match bits {
            16 => [ZFH, ZHINX],
            32 => [F, ZFINX],
            64 => [D, ZDINX],
            _ => return false,
        };
        features.into_iter().any(|feature| subtarget.has(feature))
    }

    fn has_narrow_swaps(&self) -> bool {
        false
    }

    fn has_atomic_rmw(&self, _: &MachineFunction, opcode: Opcode, ty: LowLevelType) -> bool {
        matches!(opcode, G_ATOMICRMW_ADD | G_ATOMICRMW_SUB) && ty.bits() >= 32
    }

    fn needs_memory_operand(&self, intrinsic: &str, _: bool) -> bool {
        intrinsic.starts_with("riscv.masked.")
    }

    fn constraint_class(&self, subtarget: &Subtarget, constraint: &str, bits: u64) -> Option<RegClassId> {
        Some(match (constraint, bits) {
            ("r", _) if bits <= subtarget.triple().pointer_bits().into() => GPRNOX0,
            ("f", 16) => FPR16,
            ("f", 32) => FPR32,
            ("f", 64) => FPR64,
            _ => return None,
        })
    }

    fn constraint_register(&self, name: &str) -> String {
        let is_float = name.strip_prefix('f').is_some_and(|number| number.parse::<u8>().is_ok());
        if is_float { format!("{name}_d") } else { name.into() }
    }

    fn constraint_address(&self, builder: &mut Builder, pointer: VReg) -> Vec<Operand> {
        vec![Operand::use_of(in_class(builder, pointer, GPRNOX0)), 0.into()]
    }
}
