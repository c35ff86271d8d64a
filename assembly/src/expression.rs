//! A place in a statement, and the numbers, symbols and sums that an operand may be.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::habits::Habits;
use crate::syntax::Syntax;

/// Brackets and signs nest no deeper, which bounds the recursion.
const DEEPEST: u32 = 32;

/// The symbols that `.set` and `=` have given a number.
pub(crate) type Constants = FxHashMap<String, i64>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Expression {
    Number(i64),
    Symbolic,
    /// It has a relocation specifier in front, such as `:lo12:` or `%hi`.
    Specified,
}

#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    pub syntax: &'a Syntax,
    pub constants: &'a Constants,
    written: &'a str,
    /// The same text in lower case, which is what is matched.
    folded: &'a str,
    pub at: usize,
    /// No form has fitted. So a symbol may be named like a register, as a C variable `s1` is, and Intel's
    /// syntax may leave out `dword ptr` or the brackets.
    pub is_last_resort: bool,
    pub is_intel: bool,
}

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub(crate) fn is_symbol_byte(byte: u8) -> bool {
    is_word_byte(byte) || matches!(byte, b'.' | b'$' | b'@' | b'?') || !byte.is_ascii()
}

impl<'a> Cursor<'a> {
    pub fn new(syntax: &'a Syntax, constants: &'a Constants, written: &'a str, folded: &'a str) -> Self {
        Self { syntax, constants, written, folded, at: 0, is_last_resort: false, is_intel: false }
    }

    pub fn rest(&self) -> &'a str {
        &self.folded[self.at..]
    }

    /// The next byte that is not a blank. AArch64's `#` is optional, so it counts as one.
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match self.folded.as_bytes().get(self.at) {
                Some(b' ' | b'\t') => self.at += 1,
                Some(b'#') if self.syntax.habits.skips_hash() => self.at += 1,
                next => return next.copied(),
            }
        }
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.peek();
        let is_next = self.rest().starts_with(text);
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    pub fn take_while(&mut self, is_part: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.bytes().position(|byte| !is_part(byte)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    pub fn word(&mut self) -> &'a str {
        self.peek();
        self.take_while(is_word_byte)
    }

    /// Runs a step, and moves on only if it finds something.
    pub fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.at;
        let found = step(self);
        if found.is_none() {
            self.at = start;
        }
        found
    }

    /// The text from `start` to here as LLVM prints an expression, which is without blanks.
    pub fn text_since(&self, start: usize) -> Rc<str> {
        let text = self.written[start..self.at].trim_matches([' ', '\t', '#']);
        if text.contains('"') { text.into() } else { text.replace([' ', '\t'], "").into() }
    }

    /// A number with a point or an exponent.
    pub fn float(&mut self) -> Option<f64> {
        self.attempt(|cursor| {
            let sign = if cursor.eat("-") { -1.0 } else { 1.0 };
            let (start, rest) = (cursor.at, cursor.rest());
            let digits = cursor.take_while(|byte| byte.is_ascii_digit() || byte == b'.');
            let has_exponent = cursor.rest().starts_with('e');
            if !digits.starts_with(|first: char| first.is_ascii_digit())
                || !(digits.contains('.') || has_exponent)
            {
                return None;
            }
            if has_exponent {
                cursor.at += 1 + usize::from(cursor.rest()[1..].starts_with(['+', '-']));
                cursor.take_while(is_word_byte);
            }
            Some(sign * rest[..cursor.at - start].parse::<f64>().ok()?)
        })
    }

    pub fn expression(&mut self) -> Option<Expression> {
        self.attempt(|cursor| cursor.binary(0, 0))
    }

    /// An expression that has no `+` or `-` outside brackets.
    pub fn product(&mut self) -> Option<Expression> {
        self.attempt(|cursor| cursor.binary(2, 0))
    }

    /// Operands joined by operators that bind at least as tightly as `weakest`. The order is the GNU assembler's.
    fn binary(&mut self, weakest: u8, depth: u32) -> Option<Expression> {
        let mut left = self.unary(depth)?;
        loop {
            let before = self.at;
            let (operator, strength) = match self.peek() {
                Some(operator @ (b'+' | b'-')) => (operator, 1),
                Some(operator @ (b'|' | b'&' | b'^')) => (operator, 2),
                Some(operator @ (b'*' | b'/' | b'%' | b'<' | b'>')) => (operator, 3),
                _ => (0, 0),
            };
            let mut right = None;
            if strength > 0 && strength >= weakest {
                self.at += 1;
                let is_whole = !matches!(operator, b'<' | b'>') || self.eat("<") || self.eat(">");
                right = if is_whole { self.binary(strength + 1, depth) } else { None };
            }
            let Some(right) = right else {
                self.at = before;
                return Some(left);
            };
            left = match (left, right) {
                (Expression::Number(a), Expression::Number(b)) => Expression::Number(apply(operator, a, b)?),
                (Expression::Specified, _) | (_, Expression::Specified) => Expression::Specified,
                _ => Expression::Symbolic,
            };
        }
    }

    fn unary(&mut self, depth: u32) -> Option<Expression> {
        let first = self.peek().filter(|_| depth < DEEPEST)?;
        if matches!(first, b'-' | b'+' | b'~') {
            self.at += 1;
            return Some(match (first, self.unary(depth + 1)?) {
                (b'-', Expression::Number(number)) => Expression::Number(number.wrapping_neg()),
                (b'~', Expression::Number(number)) => Expression::Number(!number),
                (_, other) => other,
            });
        }
        if self.specifier() {
            return self.unary(depth + 1).map(|_| Expression::Specified);
        }
        match first {
            b'(' => {
                self.at += 1;
                let inner = self.binary(0, depth + 1).filter(|_| self.eat(")"))?;
                let has_suffix = self.rest().starts_with('@') && !self.take_while(is_symbol_byte).is_empty();
                Some(if has_suffix { Expression::Symbolic } else { inner })
            }
            b'\'' => {
                let &[_, letter, b'\'', ..] = &self.written.as_bytes()[self.at..] else { return None };
                self.at += 3;
                Some(Expression::Number(letter.into()))
            }
            b'"' => {
                self.at += self.rest()[1..].find('"')? + 2;
                self.take_while(is_symbol_byte);
                Some(Expression::Symbolic)
            }
            b'0'..=b'9' => self.number(),
            _ => self.symbol(),
        }
    }

    /// Passes over a relocation specifier that stands before its symbol.
    fn specifier(&mut self) -> bool {
        let habits = self.syntax.habits;
        let found = self.attempt(|cursor| {
            let is_there = match habits {
                Habits::AArch64 { .. } => cursor.eat(":") && !cursor.word().is_empty() && cursor.eat(":"),
                Habits::RiscV { .. } => {
                    cursor.eat("%") && !cursor.word().is_empty() && cursor.peek() == Some(b'(')
                }
                Habits::Lanai => matches!(cursor.word(), "hi" | "lo") && cursor.peek() == Some(b'('),
                _ => false,
            };
            is_there.then_some(())
        });
        found.is_some()
    }

    fn number(&mut self) -> Option<Expression> {
        let word = self.word();
        if self.rest().starts_with('.') {
            return None;
        }
        // On X86, three bits or more before a `b` are a binary number rather than a label.
        let is_x86 = matches!(self.syntax.habits, Habits::X86 { .. });
        if let Some(Ok(number)) = word
            .strip_suffix('b')
            .filter(|bits| is_x86 && bits.len() > 2)
            .map(|bits| i64::from_str_radix(bits, 2))
        {
            return Some(Expression::Number(number));
        }
        let is_decimal = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit());
        // `1b` and `1f` are the nearest label `1`, backward and forward.
        if word.strip_suffix(['b', 'f']).is_some_and(is_decimal) || self.rest().starts_with('@') {
            self.take_while(is_symbol_byte);
            return Some(Expression::Symbolic);
        }
        let (digits, radix) = if let Some(digits) = word.strip_prefix("0x").or(word.strip_suffix('h')) {
            (digits, 16)
        } else if let Some(digits) = word.strip_prefix("0b") {
            (digits, 2)
        } else {
            (word, if word.starts_with('0') { 8 } else { 10 })
        };
        Some(Expression::Number(u64::from_str_radix(digits, radix).ok()? as i64))
    }

    fn symbol(&mut self) -> Option<Expression> {
        let (start, habits) = (self.at, self.syntax.habits);
        if habits == Habits::PowerPc && self.rest().starts_with('%') {
            self.at += 1;
        }
        let name = self.take_while(is_symbol_byte);
        if name.is_empty() || name.starts_with('$') {
            return None;
        }
        if let Some(&number) = self.constants.get(&self.written[start..self.at]) {
            return Some(Expression::Number(number));
        }
        if let Some(number) = habits.number_named(name).filter(|_| !self.is_last_resort) {
            return Some(Expression::Number(number));
        }
        // On AIX a symbol may name its storage class, as in `.sqrt[PR]`.
        if habits == Habits::PowerPc && self.rest().starts_with('[') {
            self.at += self.rest().find(']')? + 1;
            self.take_while(is_symbol_byte);
        }
        // On PowerPC a call for a thread-local address names its variable: `__tls_get_addr(x@tlsgd)`.
        if habits == Habits::PowerPc && name.starts_with("__tls_get_addr") && self.rest().starts_with('(') {
            self.at += self.rest().find(')')? + 1;
            self.take_while(is_symbol_byte);
        }
        let is_register = || self.syntax.is_register(name.split('.').next().unwrap_or(name));
        if habits == Habits::Amdgpu && self.rest().starts_with(['[', '(']) {
            return None;
        }
        let is_keyword = self.is_intel
            && (matches!(name, "offset" | "riz" | "eiz")
                || self.rest().trim_ascii_start().starts_with("ptr"));
        let has_marked_registers = matches!(habits, Habits::X86 { .. } | Habits::Lanai) && !self.is_intel;
        let is_free = (self.is_last_resort && !self.is_intel) || has_marked_registers || !is_register();
        (is_free && !is_keyword).then_some(Expression::Symbolic)
    }
}

fn apply(operator: u8, a: i64, b: i64) -> Option<i64> {
    Some(match operator {
        b'+' => a.wrapping_add(b),
        b'-' => a.wrapping_sub(b),
        b'*' => a.wrapping_mul(b),
        b'/' => a.checked_div(b)?,
        b'%' => a.checked_rem(b)?,
        b'|' => a | b,
        b'&' => a & b,
        b'^' => a ^ b,
        b'<' => a.checked_shl(b.try_into().ok()?)?,
        _ => (a as u64).checked_shr(b.try_into().ok()?)? as i64,
    })
}
