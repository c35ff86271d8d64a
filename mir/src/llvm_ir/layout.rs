//! The data layout string: pointer widths and alignments.

/// An ABI and a preferred alignment, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Alignments {
    pub abi: u64,
    pub preferred: u64,
}

impl Alignments {
    /// The power of two that holds `bits`.
    pub fn natural(bits: u64) -> Self {
        let bytes = bits.div_ceil(8).next_power_of_two();
        Self { abi: bytes, preferred: bytes }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct PointerSpec {
    pub bits: u32,
    pub index_bits: u32,
    pub alignments: Alignments,
}

/// A parsed layout. In each list a later entry overrides an earlier one.
#[derive(Debug)]
pub(super) struct DataLayout {
    pub text: String,
    scalars: Vec<(char, u64, Alignments)>,
    pointers: Vec<(u32, PointerSpec)>,
    pub aggregate: Alignments,
    pub program_address_space: u32,
}

/// What the language reference gives a layout that says nothing.
const DEFAULTS: &str = "i8:8-i16:16-i32:32-i64:32:64";

impl DataLayout {
    pub fn parse(text: &str) -> Self {
        let aggregate = Alignments { abi: 1, preferred: 8 };
        let mut layout = Self {
            text: text.to_owned(),
            scalars: Vec::new(),
            pointers: Vec::new(),
            aggregate,
            program_address_space: 0,
        };
        for spec in DEFAULTS.split('-').chain(text.split('-')) {
            layout.add(spec);
        }
        layout
    }

    fn add(&mut self, spec: &str) -> Option<()> {
        let kind = spec.chars().next()?;
        let mut fields = spec.split(':');
        let subject = fields.next()?.trim_start_matches(char::is_alphabetic).parse::<u32>().unwrap_or(0);
        let mut number = || fields.next()?.parse::<u32>().ok();
        if kind == 'P' {
            self.program_address_space = subject;
        }
        let pointer_bits = if kind == 'p' { number()? } else { 0 };
        let abi = number()?;
        let bytes = |bits: u32| u64::from(bits / 8).next_power_of_two();
        let alignments = Alignments { abi: bytes(abi), preferred: bytes(number().unwrap_or(abi)) };
        match kind {
            'p' => {
                let index_bits = number().unwrap_or(pointer_bits);
                self.pointers.push((subject, PointerSpec { bits: pointer_bits, index_bits, alignments }));
            }
            'a' => self.aggregate = alignments,
            'i' | 'f' | 'v' => self.scalars.push((kind, subject.into(), alignments)),
            _ => {}
        }
        Some(())
    }

    /// An address space that the layout does not list is like address space 0.
    pub fn pointer(&self, address_space: u32) -> PointerSpec {
        let find = |wanted| self.pointers.iter().rfind(|(space, _)| *space == wanted).map(|(_, spec)| *spec);
        let default = PointerSpec { bits: 64, index_bits: 64, alignments: Alignments::natural(64) };
        find(address_space).or_else(|| find(0)).unwrap_or(default)
    }

    /// The alignments of a float (`f`) or vector (`v`), or of an integer (`i`) of a listed width.
    pub fn exact(&self, kind: char, bits: u64) -> Alignments {
        let listed = self.scalars.iter().rfind(|entry| (entry.0, entry.1) == (kind, bits));
        listed.map_or(Alignments::natural(bits), |entry| entry.2)
    }

    /// An integer is aligned like the narrowest listed one that holds it, else like the widest.
    pub fn integer(&self, bits: u64) -> Alignments {
        let widths = self.scalars.iter().filter(|entry| entry.0 == 'i').map(|entry| entry.1);
        let width = widths.clone().filter(|&width| width >= bits).min().or(widths.max());
        self.exact('i', width.unwrap_or(bits))
    }
}
