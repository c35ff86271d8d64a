//! The rows of a target's syntax as structures. A form says that a mnemonic, with operands of one pattern, stands
//! for an opcode.

use std::cell::OnceCell;
use std::rc::Rc;

use rllc_mir::PhysReg;
use rllc_mir::facts::TargetFacts;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// An operand of an instruction.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    /// `None` is `$noreg`.
    Reg(Option<PhysReg>),
    Imm(i64),
    /// An expression that only the linker can work out, as it is printed.
    Symbol(Rc<str>),
}

pub(crate) type Values = SmallVec<[Value; 8]>;

impl Value {
    pub fn parse(text: &str, facts: &TargetFacts) -> Option<Self> {
        match text.parse() {
            Ok(number) => Some(Self::Imm(number)),
            Err(_) if text == "noreg" => Some(Self::Reg(None)),
            Err(_) => facts.find_reg(text).map(|reg| Self::Reg(Some(reg))),
        }
    }
}

pub(crate) struct Form {
    pub mnemonic: &'static str,
    /// The opcode's name. An alias for several instructions has `+` between theirs.
    pub opcodes: &'static str,
    pub pattern_number: &'static str,
    pub pattern: OnceCell<Option<Rc<Pattern>>>,
}

pub(crate) struct Pattern {
    /// What follows the mnemonic, with `@` for each slot, `~` for a space and `^` for a tab.
    pub text: &'static str,
    /// LLVM's printer writes this form, where others are only read.
    pub is_printed: bool,
    pub needs_option: bool,
    pub options: &'static str,
    pub slots: SmallVec<[Rc<Slot>; 4]>,
    /// The operands when each range is at its low end and no option is given.
    pub operands: Values,
}

/// The numbers from `low` to `high` in strides.
#[derive(Clone, Copy)]
pub(crate) struct NumberRange {
    pub low: i64,
    pub high: i64,
    pub stride: i64,
}

impl NumberRange {
    /// How many strides a number is above the low end, if it is in the range.
    pub fn position(self, number: i64) -> Option<i64> {
        let distance = number.wrapping_sub(self.low) as u64;
        let is_inside =
            (self.low..=self.high).contains(&number) && distance.is_multiple_of(self.stride as u64);
        is_inside.then(|| (distance / self.stride as u64) as i64)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Radix {
    #[default]
    Decimal,
    Hex,
    HexIfLarge,
    /// To 16 characters.
    PaddedHex,
}

/// What one operand of the text may be, and which operands of the instruction it sets.
#[derive(Default)]
pub(crate) struct Slot {
    /// These take the value from a table, or the symbol. An address sets five from the first on.
    pub targets: SmallVec<[usize; 2]>,
    /// The numbers of its tables, with commas between them.
    pub table_numbers: &'static str,
    pub table: OnceCell<Rc<Table>>,
    pub range: Option<NumberRange>,
    /// What each stride adds to an operand.
    pub steps: SmallVec<[(usize, i64); 2]>,
    pub radix: Radix,
    pub takes_symbol: bool,
    pub takes_specified: bool,
    /// What a specified symbol must start with.
    pub specifier: &'static str,
    pub takes_any_float: bool,
    pub takes_modifier: bool,
    /// For one of X86's addresses: the first letter of its vector index, or `g`.
    pub index_kind: Option<u8>,
    /// An earlier slot, and how many registers after that slot's this one is.
    pub leader: Option<(usize, u32)>,
}

fn numbers<T: std::str::FromStr>(list: &str) -> Option<SmallVec<[T; 4]>> {
    list.split(',').map(|number| number.parse().ok()).collect()
}

impl Slot {
    pub fn parse(row: &'static str) -> Option<Self> {
        let mut slot = Self::default();
        for word in row.split_ascii_whitespace() {
            let (key, value) = word.split_once('=').unwrap_or((word, ""));
            match key {
                "sets" => slot.targets = numbers::<u8>(value)?.into_iter().map(usize::from).collect(),
                "tables" => slot.table_numbers = value,
                "range" => {
                    let [low, high, stride @ 1..=i64::MAX] = numbers(value)?[..] else { return None };
                    slot.range = Some(NumberRange { low, high, stride });
                }
                "steps" => {
                    let all = numbers::<i64>(value)?;
                    slot.steps = all.chunks_exact(2).map(|pair| (pair[0] as u8 as usize, pair[1])).collect();
                }
                "after" => {
                    let [leader, distance] = numbers::<u8>(value)?[..] else { return None };
                    slot.leader = Some((leader.into(), distance.into()));
                }
                "address" => slot.index_kind = value.bytes().next(),
                "symbol" => slot.takes_symbol = true,
                "specified" => slot.takes_specified = true,
                "specifier" => slot.specifier = value,
                "float" => slot.takes_any_float = true,
                "modifier" => slot.takes_modifier = true,
                "hex" => slot.radix = Radix::Hex,
                "padded-hex" => slot.radix = Radix::PaddedHex,
                "hex-if-large" => slot.radix = Radix::HexIfLarge,
                _ => return None,
            }
        }
        Some(slot)
    }

    /// Whether a number of its range is the operand itself, and not a count of strides.
    pub fn holds_number_itself(&self) -> bool {
        self.steps.is_empty() && self.range.is_some_and(|range| range.low < range.high)
    }

    /// Moves the operands on by some strides of the range.
    pub fn add_strides(&self, strides: i64, operands: &mut [Value]) {
        for &(operand, step) in &self.steps {
            if let Value::Imm(number) = &mut operands[operand] {
                *number = number.wrapping_add(strides.wrapping_mul(step));
            }
        }
    }

    /// One more than the last operand that it sets.
    pub fn operand_count(&self) -> usize {
        let width = if self.index_kind.is_some() { 5 } else { 1 };
        let targets = self.targets.iter().map(|target| target + width);
        targets.chain(self.steps.iter().map(|(operand, _)| operand + 1)).max().unwrap_or(0)
    }
}

/// The spellings that a slot lists. Their values are still text, since a run uses few of them.
#[derive(Default)]
pub(crate) struct Table {
    rows: Vec<&'static str>,
    pub words: FxHashMap<&'static str, &'static str>,
    pub floats: Vec<(f64, &'static str)>,
    /// The rows whose spellings are integers. Thousands of bit masks are quicker to search than to index.
    number_rows: Vec<&'static str>,
}

fn split_entry(entry: &'static str) -> (&'static str, &'static str) {
    entry.split_once('=').unwrap_or((entry, entry))
}

/// The entries of some rows that have a text in them.
fn entries_with<'t>(
    rows: &'t [&'static str],
    text: &'t str,
) -> impl Iterator<Item = (&'static str, &'static str)> + 't {
    rows.iter().flat_map(move |&row| {
        memchr::memmem::find_iter(row.as_bytes(), text).map(move |at| {
            let start = row[..at].rfind(' ').map_or(0, |blank| blank + 1);
            split_entry(row[start..].split(' ').next().unwrap_or_default())
        })
    })
}

impl Table {
    pub fn add_row(&mut self, row: &'static str) {
        self.rows.push(row);
        for (spelling, value) in row.split_ascii_whitespace().map(split_entry) {
            if spelling.starts_with(|first: char| first.is_ascii_alphabetic()) {
                self.words.insert(spelling, value);
            } else if spelling.parse::<i64>().is_ok() {
                self.number_rows.push(row);
                return;
            } else if let Ok(float) = spelling.parse() {
                self.floats.push((float, value));
            }
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.rows.iter().flat_map(|row| row.split_ascii_whitespace()).map(split_entry)
    }

    pub fn has_numbers(&self) -> bool {
        !self.number_rows.is_empty() || !self.floats.is_empty()
    }

    pub fn value_of_number(&self, number: i64) -> Option<&'static str> {
        let start = format!("{number}=");
        let is_it = |(spelling, _): &(&str, _)| Some(*spelling) == start.strip_suffix('=');
        entries_with(&self.number_rows, &start).find(is_it).map(|(_, value)| value)
    }

    pub fn spellings_of<'t>(&'t self, value: &'t str) -> impl Iterator<Item = &'static str> + 't {
        entries_with(&self.rows, value)
            .filter(move |&(_, listed)| listed == value)
            .map(|(spelling, _)| spelling)
    }
}

/// One of AMDGPU's modifiers that a pattern takes.
pub(crate) struct OptionRule {
    pub name: &'static str,
    pub is_required: bool,
    pub kind: OptionKind,
    pub operand: usize,
    pub mask: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OptionKind {
    /// It flips the bits of the mask.
    Flag,
    /// Its number goes into the bits of the mask.
    Number,
    /// Its value is not decoded.
    Opaque,
}

impl Pattern {
    pub fn option_rules(&self) -> impl Iterator<Item = OptionRule> + use<> {
        self.options.split_ascii_whitespace().filter_map(|rule| {
            let mut fields = rule.split(',');
            let (name, letter) = (fields.next()?, fields.next()?);
            let kind = match letter {
                "f" | "F" => OptionKind::Flag,
                "n" => OptionKind::Number,
                _ => OptionKind::Opaque,
            };
            let operand = fields.next()?.parse().ok()?;
            let mask = u64::from_str_radix(fields.next()?.strip_prefix("0x")?, 16).ok()?;
            Some(OptionRule { name, is_required: letter == "F", kind, operand, mask })
        })
    }
}

/// The register that is some way after another in a list, such as `v0` after `v31`.
pub(crate) fn register_after(name: &str, distance: u32) -> Option<String> {
    if distance == 0 {
        return Some(name.to_owned());
    }
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let number: u16 = name[stem.len()..].parse().ok()?;
    Some(format!("{stem}{}", (u32::from(number) + distance) % 32))
}
