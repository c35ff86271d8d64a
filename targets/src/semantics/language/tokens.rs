//! The tokens of an expression.

const PAIRS: [&str; 8] = ["<<", ">>", "==", "!=", "<=", ">=", "=>", ".."];

/// A cursor in an item's text. A token is a word, a number, a register, a string or punctuation.
pub(super) struct Tokens {
    /// The text from the next token on.
    pub rest: &'static str,
    /// The next token, which is empty at the end.
    next: &'static str,
}

impl Tokens {
    pub fn new(text: &'static str) -> Self {
        let mut rest = text.trim_ascii_start();
        while rest.starts_with('#') {
            rest = rest.split_once('\n').map_or("", |(_, rest)| rest.trim_ascii_start());
        }
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '$';
        let length = match rest.chars().next() {
            None => 0,
            Some('"') => rest[1..].find('"').map_or(rest.len(), |end| end + 2),
            Some(first) if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
            Some(_) if PAIRS.iter().any(|pair| rest.starts_with(pair)) => 2,
            Some(first) => first.len_utf8(),
        };
        Self { rest, next: &rest[..length] }
    }

    pub fn take(&mut self) -> &'static str {
        let token = self.next;
        *self = Self::new(&self.rest[token.len()..]);
        token
    }

    pub fn peek(&self) -> &'static str {
        self.next
    }

    /// Takes the next token if it is `token`.
    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = self.next == token;
        if is_next {
            self.take();
        }
        is_next
    }

    pub fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.eat(token) { Ok(()) } else { Err(format!("expected `{token}`, found `{}`", self.peek())) }
    }

    pub fn name(&mut self) -> Result<&'static str, String> {
        let token = self.take();
        if token.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            return Ok(token);
        }
        Err(format!("expected a name, found `{token}`"))
    }
}

/// The value of a decimal, `0x` or `0b` number.
pub(super) fn number(token: &str) -> Option<i128> {
    match token.split_at_checked(2) {
        Some(("0x", digits)) => u128::from_str_radix(digits, 16).ok().map(u128::cast_signed),
        Some(("0b", digits)) => i128::from_str_radix(digits, 2).ok(),
        _ => token.parse().ok(),
    }
}

/// What is inside the quotes of a string.
pub(super) fn string(token: &'static str) -> Option<&'static str> {
    token.strip_prefix('"')?.strip_suffix('"')
}
