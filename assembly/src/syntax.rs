//! A target's syntax for one subtarget, with the rows that have been looked up so far.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rllc_mir::Opcode;
use rllc_mir::facts::TargetFacts;
use rllc_mir::subtarget::Subtarget;
use rustc_hash::FxHashMap;

use crate::forms::{Form, Pattern, Slot, Table, Value};
use crate::habits::{Habits, State};
use crate::rows::SyntaxText;

/// A subtarget and a variant of the syntax that has its own forms.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Dialect {
    /// Its position in the section `dialects`.
    bit: usize,
    pub is_intel: bool,
}

type Cache<T> = RefCell<FxHashMap<&'static str, T>>;
/// A mnemonic's forms in each dialect that has been asked for.
type FormLists = Vec<(Dialect, Rc<[Form]>)>;

/// What reads and prints a target's assembly.
pub struct Syntax {
    pub(crate) text: SyntaxText,
    pub(crate) cpu: String,
    pub(crate) initial_state: State,
    pub(crate) facts: &'static TargetFacts,
    pub(crate) habits: Habits,
    forms: RefCell<FxHashMap<Box<str>, FormLists>>,
    patterns: Cache<Option<Rc<Pattern>>>,
    slots: Cache<Option<Rc<Slot>>>,
    tables: Cache<Rc<Table>>,
    synonyms: OnceCell<FxHashMap<&'static str, &'static str>>,
}

impl Syntax {
    /// `None` for a target whose assembly rllc does not know.
    pub fn new(text: SyntaxText, subtarget: &Subtarget) -> Option<Self> {
        let habits = Habits::of(subtarget.triple())?;
        Some(Self {
            text,
            facts: subtarget.facts(),
            habits,
            cpu: subtarget.cpu().to_owned(),
            initial_state: habits.initial_state(subtarget),
            forms: RefCell::default(),
            patterns: Cache::default(),
            slots: Cache::default(),
            tables: Cache::default(),
            synonyms: OnceCell::new(),
        })
    }

    /// How many variants the syntax has. X86's second is Intel's, and AArch64's is Apple's.
    pub fn variant_count(&self) -> u8 {
        self.habits.variant_count()
    }

    /// The variant that LLVM starts in for this triple.
    pub fn usual_variant(&self) -> u8 {
        self.habits.usual_variant()
    }

    pub(crate) fn dialect(&self, state: &State) -> Dialect {
        let (name, cpu) = (self.habits.dialect_name(state), self.cpu.as_str());
        let is_meant = |(own, cpus): (&str, &str)| {
            own == name || cpus.split(' ').any(|other| other == cpu && !cpu.is_empty())
        };
        let bit = self.text.dialects.rows().take(u32::BITS as usize).position(is_meant).unwrap_or(0);
        Dialect { bit, is_intel: name.ends_with("intel") }
    }

    /// A mnemonic's forms. The first that accepts a statement is the one that LLVM chooses.
    pub(crate) fn forms(&self, mnemonic: &str, dialect: Dialect) -> Rc<[Form]> {
        let is_own = |(other, _): &&(Dialect, _)| *other == dialect;
        if let Some((_, forms)) =
            self.forms.borrow().get(mnemonic).and_then(|lists| lists.iter().find(is_own))
        {
            return forms.clone();
        }
        let forms: Rc<[Form]> = self.read_forms(mnemonic, dialect).into();
        self.forms.borrow_mut().entry(mnemonic.into()).or_default().push((dialect, forms.clone()));
        forms
    }

    fn read_forms(&self, mnemonic: &str, dialect: Dialect) -> Vec<Form> {
        let mut forms = Vec::new();
        for (mnemonic, row) in
            self.text.mnemonics.rows_named(mnemonic).filter(|(_, row)| is_for(row, dialect))
        {
            let mut opcodes = "";
            for word in row.split_ascii_whitespace().skip(1) {
                if word.starts_with(|first: char| first.is_ascii_digit()) {
                    forms.push(Form { mnemonic, opcodes, pattern_number: word, pattern: OnceCell::new() });
                } else {
                    opcodes = word;
                }
            }
        }
        forms
    }

    pub(crate) fn mnemonics(&self, dialect: Dialect) -> impl Iterator<Item = &'static str> {
        self.text.mnemonics.rows().filter(move |(_, row)| is_for(row, dialect)).map(|(mnemonic, _)| mnemonic)
    }

    /// A form's opcodes, if this LLVM has them all.
    pub(crate) fn opcodes(&self, form: &Form) -> Option<smallvec::SmallVec<[Opcode; 2]>> {
        form.opcodes.split('+').map(|name| self.facts.find_opcode(name)).collect()
    }

    pub(crate) fn pattern<'f>(&self, form: &'f Form) -> Option<&'f Pattern> {
        let number = form.pattern_number;
        let read =
            || self.patterns.borrow_mut().entry(number).or_insert_with(|| self.read_pattern(number)).clone();
        form.pattern.get_or_init(read).as_deref()
    }

    fn read_pattern(&self, number: &str) -> Option<Rc<Pattern>> {
        let mut words = self.text.patterns.numbered(number)?.split_ascii_whitespace();
        let (text, flags, options) = (words.next()?.strip_prefix('\'')?, words.next()?, words.next()?);
        let pattern = Pattern {
            text,
            is_printed: flags.contains('p'),
            needs_option: flags.contains('o'),
            options: self.text.options.numbered(options)?,
            slots: words
                .by_ref()
                .take_while(|&word| word != "/")
                .map(|slot| self.slot(slot))
                .collect::<Option<_>>()?,
            operands: words.map(|word| Value::parse(word, self.facts)).collect::<Option<_>>()?,
        };
        // With this, matching and printing can index the operands.
        let is_sound = text.is_ascii()
            && text.matches('@').count() == pattern.slots.len()
            && pattern.slots.iter().all(|slot| slot.operand_count() <= pattern.operands.len());
        is_sound.then(|| Rc::new(pattern))
    }

    fn slot(&self, number: &'static str) -> Option<Rc<Slot>> {
        let read = || Slot::parse(self.text.slots.numbered(number)?).map(Rc::new);
        self.slots.borrow_mut().entry(number).or_insert_with(read).clone()
    }

    pub(crate) fn table<'s>(&self, slot: &'s Slot) -> &'s Table {
        let read = || {
            let mut table = Table::default();
            for row in slot.table_numbers.split(',').filter_map(|number| self.text.tables.numbered(number)) {
                table.add_row(row);
            }
            Rc::new(table)
        };
        slot.table
            .get_or_init(|| self.tables.borrow_mut().entry(slot.table_numbers).or_insert_with(read).clone())
    }

    /// The name that is printed for a register, such as `a0` for RISC-V's `x10`. Any other word stays.
    pub(crate) fn usual_name<'w>(&self, word: &'w str) -> &'w str {
        self.synonyms.get_or_init(|| self.text.synonyms.rows().collect()).get(word).unwrap_or(&word)
    }

    pub(crate) fn is_register(&self, word: &str) -> bool {
        self.text.names.named(self.usual_name(word)).is_some()
    }
}

/// Whether a row of `mnemonics` has a dialect's bit.
fn is_for(row: &str, dialect: Dialect) -> bool {
    let digits = row.split(' ').next().and_then(|bits| bits.strip_prefix("0x"));
    digits
        .and_then(|digits| u32::from_str_radix(digits, 16).ok())
        .is_some_and(|bits| bits >> dialect.bit & 1 != 0)
}
