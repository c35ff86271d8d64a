//! Values as words of a [`Circuit`], by the semantics tables. Only chosen steps are looked into. The results of
//! all others are leaves.

use std::cell::RefCell;
use std::rc::Rc;

use rllc_mir::{InstrFlags, InstrId, Operand, RegFlags, RegOperand, SymbolOperand};
use rllc_targets::semantics::{Action, Meaning, Op, RegisterRef, Semantics, Term, TermId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::circuit::{Bit, Circuit, Word, constant, keeps_low_bits};
use super::likeness::{Plain, plain};
use super::program::{Program, StepId};
use super::storage::{Cell, File};
use super::values::{Output, Piece, Reach, Source};
use super::{Proof, Side};

/// A meaning with more terms is left alone. That also bounds the depth of the recursion.
const MOST_TERMS: usize = 400;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Leaf<'a> {
    Value(Side, Source),
    /// The address of a symbol or of a stack object.
    Address(Plain<'a>),
    GotEntry(Word),
    ThreadPointer,
}

/// The meanings of one function's instructions, as far as the proof can use them.
pub(super) struct Meanings<'a> {
    semantics: RefCell<Semantics<'a>>,
    known: RefCell<FxHashMap<InstrId, Option<Rc<Meaning>>>>,
}

impl<'a> Meanings<'a> {
    pub fn new(program: &Program<'a>) -> Self {
        Self {
            semantics: RefCell::new(Semantics::new(program.function.subtarget())),
            known: RefCell::default(),
        }
    }

    pub fn of(&self, program: &Program<'a>, step: StepId) -> Option<Rc<Meaning>> {
        let instr = program.instr(step);
        let expand = || {
            let mut meaning = Meaning::default();
            self.semantics.borrow_mut().expand(instr, &mut meaning).ok()?;
            // The tables take the rounding mode to be the default.
            let mut implicit =
                instr.uses().filter(|used| used.is_implicit()).filter_map(|used| used.reg.phys());
            let reads_mode = implicit.any(|reg| program.code.shared.varies(reg));
            let needs_promise = program.code.side == Side::After
                && program.function.target().as_sum(instr).is_some_and(|sum| sum.needs_promise);
            let is_usable = meaning.terms.count() <= MOST_TERMS
                && !reads_mode
                && !needs_promise
                && !instr.has_side_effects()
                && InstrFlags::PROMISES.contains(instr.flags())
                && !instr.defs().any(RegOperand::is_early_clobber)
                && !program.function.target().has_exec_mask()
                && program.code.slots.access(instr).is_none()
                && instr
                    .reg_operands()
                    .all(|(position, operand)| self.numbers_bits_alike(program, step, position, operand));
            is_usable.then(|| Rc::new(meaning))
        };
        self.known.borrow_mut().entry(instr.id()).or_insert_with(expand).clone()
    }

    /// Whether the tables and the cells mean the same by each bit of an operand. The tables follow the hardware, and
    /// the cells follow LLVM, which takes a PowerPC float for the low 32 bits of a register's low half.
    fn numbers_bits_alike(
        &self,
        program: &Program<'a>,
        step: StepId,
        position: usize,
        operand: RegOperand,
    ) -> bool {
        let (storage, function) = (program.code.storage, program.function);
        let Some(layout) = storage.layout(function, operand) else { return operand.reg.is_none() };
        let [element] = layout.elements[..] else { return false };
        let Some(Cell::Physical(cell)) =
            element.model.map(|model| storage.of_physical(model).elements[0].extent.cell)
        else {
            return matches!(layout.file, File::Generic(_));
        };
        let semantics = self.semantics.borrow();
        let is_renumbered =
            |(index, _)| semantics.abi().sub_reg_offsets.iter().any(|&(moved, _)| moved == index);
        let class = program.instr(step).operand_class(position).filter(|_| !operand.is_implicit());
        layout.is_plain
            || layout.width_in(function, class) == layout.width()
                && !function.facts().indexed_sub_regs(cell).any(is_renumbered)
    }

    /// The address and the width of the one load of a step.
    pub fn load_of(&self, program: &Program<'a>, step: StepId) -> Option<(TermId, u32)> {
        let meaning = self.of(program, step)?;
        let mut loads = meaning
            .effects
            .iter()
            .filter_map(|effect| if let Action::Load(term) = effect.action { Some(term) } else { None });
        let (Some(load), None) = (loads.next(), loads.next()) else { return None };
        let (Term::Load(address), bits) = (meaning.terms.get(load), meaning.terms.width(load)) else {
            return None;
        };
        let is_whole = program.instr(step).mem_access().ok()?.width?.bytes * 8 == u64::from(bits);
        is_whole.then_some((address, bits))
    }

    /// Whether a source is a result that the tables can tell more of.
    pub fn can_expand(&self, program: &Program<'a>, source: Source) -> Option<StepId> {
        let Source::Step(step, Output::Result(_)) = source else { return None };
        let is_understood = self.of(program, step).is_some()
            && (!program.instr(step).may_load() || self.load_of(program, step).is_some());
        (!program.meaning(step).is_pinned && is_understood).then_some(step)
    }
}

/// An operation on some operands that an instruction makes a promise about, such as `nsw`.
pub(super) type Promise = (InstrFlags, Op, Vec<Word>);

/// Builds the words of one side.
pub(super) struct Evaluation<'e, 'a> {
    program: &'e Program<'a>,
    meanings: &'e Meanings<'a>,
    circuit: &'e mut Circuit<Leaf<'a>>,
    expanded: &'e FxHashSet<StepId>,
    /// The sources of the earlier function that some of this side's are taken for.
    renamed: &'e FxHashMap<Source, Source>,
    words: FxHashMap<(StepId, TermId, u32, u32), Word>,
    promising: FxHashSet<StepId>,
    pub found: Findings,
}

#[derive(Default)]
pub(super) struct Findings {
    pub leaves: Vec<Piece>,
    pub undefined: FxHashSet<Bit>,
    /// There is none for a promise that is not understood.
    pub promises: Vec<Option<Promise>>,
}

impl<'e, 'a> Evaluation<'e, 'a> {
    pub fn new(
        program: &'e Program<'a>,
        meanings: &'e Meanings<'a>,
        circuit: &'e mut Circuit<Leaf<'a>>,
        expanded: &'e FxHashSet<StepId>,
        renamed: &'e FxHashMap<Source, Source>,
    ) -> Self {
        Self {
            program,
            meanings,
            circuit,
            expanded,
            renamed,
            words: FxHashMap::default(),
            promising: FxHashSet::default(),
            found: Findings::default(),
        }
    }

    pub fn piece(&mut self, piece: Piece) -> Proof<Word> {
        let (side, width) = (self.program.code.side, piece.width as usize);
        self.program.budget.spend(width)?;
        Ok(match piece.source {
            Source::Constant(bits) => constant(bits.into(), width),
            Source::Undefined => self.undefined(width),
            Source::Step(_, Output::AssertedZero(_)) if side == Side::Before => constant(0, width),
            Source::Step(step, Output::AssertedZero(write)) => {
                let parts = self.program.read_asserted(step, write, piece)?;
                let is_zero = parts.iter().all(|part| part.source == Source::Constant(0));
                if is_zero { constant(0, width) } else { self.circuit.fresh(width) }
            }
            _ if piece.source == Source::Unknown || piece.is_zero_or_undefined => self.circuit.fresh(width),
            Source::Step(step, Output::Result(number)) if self.expanded.contains(&step) => {
                self.result(step, number, piece)?
            }
            source => {
                if !self.found.leaves.contains(&piece) {
                    self.found.leaves.push(piece);
                }
                let leaf = self
                    .renamed
                    .get(&source)
                    .map_or(Leaf::Value(side, source), |&earlier| Leaf::Value(Side::Before, earlier));
                self.circuit.leaf(leaf, piece.offset, width)
            }
        })
    }

    fn undefined(&mut self, width: usize) -> Word {
        let word = self.circuit.fresh(width);
        self.found.undefined.extend(&word);
        word
    }

    fn result(&mut self, step: StepId, number: u16, piece: Piece) -> Proof<Word> {
        let (program, mut word) = (self.program, self.circuit.fresh(piece.width as usize));
        let def = program.code.operation(program.instr(step)).defs().nth(number.into());
        let (Some(meaning), Some((_, def))) = (self.meanings.of(program, step), def) else { return Ok(word) };
        for effect in &meaning.effects {
            let (register, start, value) = match effect.action {
                Action::Write { register, value, .. } => (register, 0, value),
                Action::WriteBits { register, offset, value } => (register, offset, value),
                _ => continue,
            };
            if !program.function.regs_overlap(register.reg, def.reg) {
                continue;
            }
            // A later write replaces an earlier one, even where it gives no bits.
            if register != RegisterRef::from(def) || matches!(effect.action, Action::Write { .. }) {
                word = self.circuit.fresh(piece.width as usize);
            }
            let (low, high) = (
                piece.offset.max(start),
                (piece.offset + piece.width).min(start + meaning.terms.width(value)),
            );
            if register == RegisterRef::from(def) && low < high {
                let bits = self.term(step, &meaning, value, low - start, high - low)?;
                word[(low - piece.offset) as usize..][..bits.len()].copy_from_slice(&bits);
            }
        }
        self.note_promises(step, &meaning)?;
        Ok(word)
    }

    fn note_promises(&mut self, step: StepId, meaning: &Meaning) -> Proof {
        let instr = self.program.instr(step);
        let flags = instr.flags() & InstrFlags::PROMISES & !InstrFlags::NO_FP_EXCEPT;
        if flags.is_empty() || !self.promising.insert(step) {
            return Ok(());
        }
        let first = instr.operand(0).and_then(Operand::as_reg).map(RegisterRef::from);
        let value = meaning.effects.iter().rev().find_map(|effect| match effect.action {
            Action::Write { register, value, .. } if Some(register) == first => Some(value),
            _ => None,
        });
        let Some(Term::Apply(op, operands)) = value.map(|value| meaning.terms.get(value)) else {
            self.found.promises.push(None);
            return Ok(());
        };
        let mut words = Vec::new();
        for operand in operands.into_iter().take(op.shape().arity()) {
            words.push(self.whole(step, meaning, operand)?);
        }
        if keeps_low_bits(op) && op != Op::Sub {
            words.sort();
        }
        self.found.promises.extend(flags.iter().map(|flag| Some((flag, op, words.clone()))));
        Ok(())
    }

    pub fn whole(&mut self, step: StepId, meaning: &Meaning, term: TermId) -> Proof<Word> {
        self.term(step, meaning, term, 0, meaning.terms.width(term))
    }

    /// Some bits of a term. Asking for no more than is needed makes a wide sum equal to a narrow one.
    fn term(&mut self, step: StepId, meaning: &Meaning, term: TermId, low: u32, width: u32) -> Proof<Word> {
        if let Some(known) = self.words.get(&(step, term, low, width)) {
            return Ok(known.clone());
        }
        let (terms, function, end) = (&meaning.terms, self.program.function, low + width);
        self.program.budget.spend(8 + width as usize)?;
        let part = |word: Word| word[low as usize..end as usize].to_vec();
        let word = match terms.get(term) {
            Term::Constant(value) => constant(value >> low, width as usize),
            Term::Read(register) => {
                let operand = RegOperand::new(register.reg, RegFlags::empty()).with_sub_reg(register.sub_reg);
                let (mut word, mut start) = (Word::new(), 0);
                for piece in self.program.read_operand(step, operand, Reach::Class, end)? {
                    let skipped = low.saturating_sub(start);
                    if skipped < piece.width {
                        word.extend(self.piece(piece.slice(skipped, piece.width - skipped))?);
                    }
                    start += piece.width;
                }
                word
            }
            Term::Load(_) => self.piece(Piece::new(Source::Step(step, Output::Loaded), low, width))?,
            Term::Extract { from, offset } => self.term(step, meaning, from, offset + low, width)?,
            Term::Concat { high, low: bottom } => {
                let (seam, mut word) = (terms.width(bottom), Word::new());
                if low < seam {
                    word = self.term(step, meaning, bottom, low, end.min(seam) - low)?;
                }
                if end > seam {
                    word.extend(self.term(
                        step,
                        meaning,
                        high,
                        low.saturating_sub(seam),
                        end - low.max(seam),
                    )?);
                }
                word
            }
            Term::Symbol(symbol) => {
                let name =
                    Leaf::Address(plain(function, &Operand::Symbol(SymbolOperand { offset: 0, ..symbol })));
                let addends = [
                    self.circuit.leaf(name, 0, end as usize),
                    constant(i128::from(symbol.offset).cast_unsigned(), end as usize),
                ];
                part(self.circuit.apply(Op::Add, &addends, end as usize))
            }
            Term::StackObject(index) => self.circuit.leaf(
                Leaf::Address(plain(function, &Operand::FrameIndex(index, 0))),
                low,
                width as usize,
            ),
            Term::GotEntry(address) => {
                let entry = Leaf::GotEntry(self.whole(step, meaning, address)?);
                self.circuit.leaf(entry, low, width as usize)
            }
            Term::ThreadPointer => self.circuit.leaf(Leaf::ThreadPointer, low, width as usize),
            // The tables also say this of results that the hardware does define.
            Term::Undefined(_) | Term::Block(_) | Term::IncomingArguments => {
                self.circuit.fresh(width as usize)
            }
            Term::Apply(op, operands) => {
                let mut words = Vec::new();
                for (position, operand) in operands.into_iter().take(op.shape().arity()).enumerate() {
                    let is_cut = keeps_low_bits(op)
                        || matches!((op, position), (Op::ZExt | Op::SExt | Op::Shl, 0) | (Op::Select, 1 | 2));
                    let is_cut = is_cut && (op != Op::Shl || terms.as_constant(operands[1]).is_some());
                    words.push(self.term(
                        step,
                        meaning,
                        operand,
                        0,
                        terms.width(operand).min(if is_cut { end } else { u32::MAX }),
                    )?);
                }
                let is_cut = keeps_low_bits(op) || op == Op::Select;
                part(self.circuit.apply(op, &words, if is_cut { end } else { terms.width(term) } as usize))
            }
        };
        self.words.insert((step, term, low, width), word.clone());
        Ok(word)
    }
}
