//! The bytes of constants: initialisers, entries of constant pools and typed immediates.

use super::lexer::{Tokens, inside};
use super::{IrGlobalId, Module, TypeShape};
use crate::Span;
use crate::text::dialect::floats;
use crate::text::spelling::{float_constant, unescaped_bytes};

/// Constants nested deeper than this are not read.
const MAX_DEPTH: u32 = 48;
/// Nor are integers wider than this, since reading their digits takes quadratic time.
const MAX_INTEGER_BYTES: usize = 8192;
/// Nor are vectors longer than this, since a `splat` of a few bytes can ask for any number.
const MAX_LANES: u64 = 1 << 12;

/// A constant as it lies in memory. Padding is 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ConstantBytes {
    pub bytes: Vec<u8>,
    /// The runs of bytes that are `undef` or `poison`, in rising order.
    pub undefined: Vec<std::ops::Range<usize>>,
}

/// An address in a constant. Names are as written after their sigils.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstantSymbol<'a> {
    Global(&'a str),
    Block { function: &'a str, block: &'a str },
}

/// Gives the address of each symbol.
pub type SymbolAddresses<'a> = &'a mut dyn FnMut(ConstantSymbol<'_>) -> Option<u64>;

impl Module {
    /// The bytes of a constant such as `[2 x i32] [i32 1, i32 2]`, if they are known and at most `limit`.
    pub fn constant_bytes(
        &self,
        text: &str,
        limit: u64,
        symbols: SymbolAddresses<'_>,
    ) -> Option<ConstantBytes> {
        let mut tokens = Tokens::new(text);
        let ty = tokens.take_type()?;
        let size = self.type_layout(ty).filter(|layout| !layout.scalable && layout.size <= limit)?.size;
        let out = ConstantBytes { bytes: vec![0; usize::try_from(size).ok()?], undefined: Vec::new() };
        let mut reader = Reader { module: self, symbols, out };
        reader.value(ty, &mut tokens, 0, MAX_DEPTH)?;
        Some(reader.out)
    }

    /// The bytes of a number such as `i32 7` or `double 1.0`, from the least significant.
    pub fn scalar_bytes(&self, text: &str) -> Option<Vec<u8>> {
        let mut tokens = Tokens::new(text);
        self.literal_bytes(tokens.take_type()?, tokens.next()?)
    }

    /// The same, for a type and a number that stand apart.
    pub fn literal_bytes(&self, ty: &str, number: &str) -> Option<Vec<u8>> {
        literal(self.resolved_type(ty), number, self.type_layout(ty)?.bits)
    }

    /// The type and the initialiser of a variable that the IR defines, with whatever follows them.
    pub fn initializer(&self, global: IrGlobalId) -> Option<&str> {
        let mut text = self.global_text(global).filter(|text| text.is_variable())?;
        let is_declaration = Tokens::new(text.prefix).any(|word| matches!(word, "external" | "extern_weak"));
        let start = Span::within(self.source.text(), text.rest.rest()).start;
        (!is_declaration).then(|| self.tokens_from(start).rest())
    }

    /// The address that an alias stands for.
    pub fn aliasee(&self, global: IrGlobalId, symbols: SymbolAddresses<'_>) -> Option<u64> {
        let mut tokens = self.global_text(global).filter(|text| text.keyword == "alias")?.rest.after(",")?;
        // The type is left out before an expression.
        let ty = tokens.take_type().unwrap_or("ptr");
        let mut reader = Reader { module: self, symbols, out: ConstantBytes::default() };
        reader.expression(ty, &mut tokens, MAX_DEPTH).map(|address| address as u64)
    }
}

struct Reader<'m, 's> {
    module: &'m Module,
    symbols: SymbolAddresses<'s>,
    out: ConstantBytes,
}

impl Reader<'_, '_> {
    /// Reads a value of a type into the bytes from `at` on.
    fn value(&mut self, ty: &str, tokens: &mut Tokens<'_>, at: usize, depth: u32) -> Option<()> {
        let (module, depth) = (self.module, depth.checked_sub(1)?);
        if tokens.eat("zeroinitializer") {
            return Some(());
        }
        if tokens.eat("undef") || tokens.eat("poison") {
            self.out.undefined.push(at..at + module.type_layout(ty)?.bits.div_ceil(8) as usize);
            return Some(());
        }
        match module.type_shape(ty) {
            TypeShape::Array { count, .. } if tokens.eat("c") => {
                let bytes = unescaped_bytes(inside(tokens.next()?));
                self.put(at, Some(&bytes).filter(|bytes| bytes.len() as u64 == count)?)
            }
            TypeShape::Array { count, element } => {
                let stride = module.type_layout(element)?.size as usize;
                self.list(
                    ("[", "]"),
                    tokens,
                    (0..count as usize).map(|index| (element, at + index * stride)),
                    depth,
                )
            }
            TypeShape::Vector { count: count @ ..=MAX_LANES, element, .. } => {
                let bits = module.type_layout(element)?.bits;
                let stride = bits.is_multiple_of(8).then_some(bits as usize / 8)?;
                let places = (0..count as usize).map(|index| (element, at + index * stride));
                if !tokens.eat("splat") {
                    return self.list(("<", ">"), tokens, places, depth);
                }
                let mut lane = Tokens::new(tokens.parenthesized()?);
                lane.take_type()?;
                places
                    .into_iter()
                    .try_for_each(|(element, at)| self.value(element, &mut lane.clone(), at, depth))
            }
            TypeShape::Struct { fields, packed } => {
                let places =
                    module.struct_fields(fields, packed).map(|(offset, field)| (field, at + offset as usize));
                (!packed || tokens.eat("<")).then_some(())?;
                self.list(("{", "}"), tokens, places, depth)?;
                (!packed || tokens.eat(">")).then_some(())
            }
            TypeShape::Vector { .. } | TypeShape::Other => None,
            _ => self.scalar(ty, tokens, at, depth),
        }
    }

    /// Reads typed members between brackets, each into its place.
    fn list<'t>(
        &mut self,
        (open, close): (&str, &str),
        tokens: &mut Tokens<'_>,
        places: impl Iterator<Item = (&'t str, usize)>,
        depth: u32,
    ) -> Option<()> {
        tokens.eat(open).then_some(())?;
        for (ty, at) in places {
            tokens.take_type()?;
            self.value(ty, tokens, at, depth)?;
            tokens.eat(",");
        }
        tokens.eat(close).then_some(())
    }

    fn scalar(&mut self, ty: &str, tokens: &mut Tokens<'_>, at: usize, depth: u32) -> Option<()> {
        let bits = self.module.type_layout(ty)?.bits;
        let mut bytes = match literal(ty, tokens.peek(), bits) {
            // The payload of a literal such as `+snan(0x1)` is not read.
            Some(bytes) => tokens.next().filter(|_| tokens.peek() != "(").map(|_| bytes)?,
            None => {
                self.expression(ty, tokens, depth)?.to_le_bytes().get(..bits.div_ceil(8) as usize)?.to_vec()
            }
        };
        if self.module.layout().text.starts_with('E') {
            bytes.reverse();
        }
        self.put(at, &bytes)
    }

    fn put(&mut self, at: usize, bytes: &[u8]) -> Option<()> {
        self.out.bytes.get_mut(at..at + bytes.len())?.copy_from_slice(bytes);
        Some(())
    }

    /// The value of a number, an address or a constant expression of at most 128 bits, sign-extended.
    fn expression(&mut self, ty: &str, tokens: &mut Tokens<'_>, depth: u32) -> Option<i128> {
        let depth = depth.checked_sub(1)?;
        let bits = self.module.type_layout(ty).filter(|layout| (1..=128).contains(&layout.bits))?.bits;
        let word = tokens.next()?;
        let value = if let Some(bytes) = literal(ty, word, bits) {
            bytes.iter().rfold(0, |value, &byte| value << 8 | i128::from(byte))
        } else if let Some(name) = word.strip_prefix('@') {
            (self.symbols)(ConstantSymbol::Global(name))?.into()
        } else if matches!(word, "dso_local_equivalent" | "no_cfi") {
            self.expression(ty, tokens, depth)?
        } else {
            while matches!(tokens.peek(), "inbounds" | "nuw" | "nsw" | "nusw" | "inrange") {
                if tokens.next() == Some("inrange") {
                    tokens.tree();
                }
            }
            self.operation(word, Tokens::new(tokens.parenthesized()?), depth)?
        };
        Some(value << (128 - bits) >> (128 - bits))
    }

    fn typed(&mut self, text: &str, depth: u32) -> Option<i128> {
        let mut tokens = Tokens::new(text);
        let ty = tokens.find_type()?;
        self.expression(ty, &mut tokens, depth)
    }

    fn operation(&mut self, opcode: &str, operands: Tokens<'_>, depth: u32) -> Option<i128> {
        let (module, mut items) = (self.module, operands.items());
        let first = items.next()?;
        match opcode {
            "blockaddress" => {
                let (function, block) = (first.strip_prefix('@')?, items.next()?.strip_prefix('%')?);
                (self.symbols)(ConstantSymbol::Block { function, block }).map(i128::from)
            }
            "bitcast" | "addrspacecast" | "trunc" => self.typed(first, depth),
            "ptrtoint" | "ptrtoaddr" | "inttoptr" => {
                let bits = u32::try_from(module.type_layout(first)?.bits).ok()?;
                Some(self.typed(first, depth)? & !(-1i128).unbounded_shl(bits))
            }
            "add" => Some(self.typed(first, depth)?.wrapping_add(self.typed(items.next()?, depth)?)),
            "sub" => Some(self.typed(first, depth)?.wrapping_sub(self.typed(items.next()?, depth)?)),
            "xor" => Some(self.typed(first, depth)? ^ self.typed(items.next()?, depth)?),
            "getelementptr" => {
                let (mut address, mut outer) = (self.typed(items.next()?, depth)?, None);
                for index in items {
                    let index = self.typed(index, depth)?;
                    let scaled = |ty| Some((index.wrapping_mul(module.type_layout(ty)?.size.into()), ty));
                    let (offset, inner) = match outer.map(|outer| module.type_shape(outer)) {
                        None => scaled(first)?,
                        Some(TypeShape::Array { element, .. } | TypeShape::Vector { element, .. }) => {
                            scaled(element)?
                        }
                        Some(TypeShape::Struct { fields, packed }) => {
                            let (offset, field) =
                                module.struct_field(fields, packed, index.try_into().ok()?)?;
                            (offset.into(), field)
                        }
                        Some(_) => return None,
                    };
                    (address, outer) = (address.wrapping_add(offset), Some(inner));
                }
                Some(address)
            }
            _ => None,
        }
    }
}

/// The bytes of a literal, from the least significant.
fn literal(ty: &str, word: &str, bits: u64) -> Option<Vec<u8>> {
    let length =
        usize::try_from(bits.div_ceil(8)).ok().filter(|length| (1..=MAX_INTEGER_BYTES).contains(length))?;
    if !ty.starts_with(['i', 'p']) && !ty.ends_with('*') {
        return Some(float_bits(ty, word)?.to_le_bytes().get(..length)?.to_vec());
    }
    let digits = match word {
        "true" => "1",
        "false" | "null" => "0",
        _ => word.strip_prefix('-').unwrap_or(word),
    };
    let sign = if word.starts_with('-') { -1 } else { 1 };
    let mut bytes = vec![0u8; length];
    for digit in Some(digits).filter(|digits| (1..=3 * MAX_INTEGER_BYTES).contains(&digits.len()))?.chars() {
        let mut carry = sign * digit.to_digit(10)?.cast_signed();
        for byte in &mut bytes {
            carry += i32::from(*byte) * 10;
            (*byte, carry) = (carry as u8, carry >> 8);
        }
    }
    bytes[length - 1] &= 0xff >> (length as u64 * 8 - bits);
    Some(bytes)
}

fn float_bits(ty: &str, word: &str) -> Option<u128> {
    let hex = |digits| u128::from_str_radix(digits, 16).ok();
    let double = match word.strip_prefix("0x").and_then(|rest| rest.split_at_checked(1)) {
        Some(("H" | "R" | "K", digits)) => return hex(digits),
        // The low half is written first.
        Some(("L", digits)) if digits.len() == 32 => return hex(digits).map(|bits| bits.rotate_left(64)),
        Some(_) => u64::from_str_radix(&word[2..], 16).ok()?,
        None => return floats::bits(ty, word),
    };
    let number = f64::from_bits(double);
    match ty {
        "double" => Some(double.into()),
        // A cast would make a signalling NaN quiet.
        "float" if number.is_nan() => {
            Some((double >> 63 << 31 | 0xff << 23 | double >> 29 & 0x7f_ffff).into())
        }
        "float" => Some((number as f32).to_bits().into()),
        "half" | "bfloat" => hex(float_constant(ty, word)?.split_once("0x")?.1.get(1..)?),
        _ => None,
    }
}
