//! Operands: where the text of a value ends, and what kind of value it is.

use super::lexer::{Tokens, inside};

/// A type and a value, each as written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IrOperand<'a> {
    pub ty: &'a str,
    /// A name with its sigil, a literal, an aggregate in its brackets, or a constant expression.
    pub value: &'a str,
}

/// The words that may stand between a constant expression's opcode and its operands.
pub(super) const CONSTANT_FLAGS: [&str; 6] = ["inbounds", "nusw", "nuw", "nsw", "exact", "inrange"];

/// Whether a word opens a constant that ends with operands in parentheses.
fn opens_expression(word: &str) -> bool {
    #[rustfmt::skip]
    return matches!(
        word,
        "getelementptr" | "bitcast" | "addrspacecast" | "inttoptr" | "ptrtoint" | "ptrtoaddr" | "trunc" | "add" | "sub"
        | "mul" | "xor" | "shl" | "extractelement" | "insertelement" | "shufflevector" | "splat" | "blockaddress"
        | "ptrauth"
    );
}

/// Whether a token starts a value, and is no attribute before one.
pub(super) fn starts_value(token: &str) -> bool {
    #[rustfmt::skip]
    let is_keyword = matches!(
        token,
        "null" | "none" | "undef" | "poison" | "zeroinitializer" | "true" | "false" | "c" | "asm" | "no_cfi"
        | "dso_local_equivalent"
    );
    is_keyword
        || opens_expression(token)
        || matches!(token.as_bytes(), [b'%' | b'@' | b'0'..=b'9' | b'-' | b'+' | b'[' | b'{' | b'<', ..])
        || matches!(token.as_bytes(), [b'u' | b's' | b'f', b'0', b'x', ..])
}

impl<'a> Tokens<'a> {
    /// Takes a value, without its type.
    pub fn take_value(&mut self) -> Option<&'a str> {
        let start = self.rest();
        if !starts_value(self.peek()) {
            return None;
        }
        match self.tree()? {
            "c" | "no_cfi" | "dso_local_equivalent" => _ = self.next()?,
            "asm" => {
                self.find(|token| token.starts_with('"'))?;
                self.eat(",").then(|| self.next())??;
            }
            word if opens_expression(word) => {
                while CONSTANT_FLAGS.contains(&self.peek()) {
                    if self.next() == Some("inrange") {
                        self.parenthesized();
                    }
                }
                self.parenthesized()?;
            }
            _ => {}
        }
        Some(self.since(start))
    }

    /// Takes a type and a value.
    pub fn take_operand(&mut self) -> Option<IrOperand<'a>> {
        Some(IrOperand { ty: self.take_type()?, value: self.take_value()? })
    }
}

impl<'a> IrOperand<'a> {
    /// The operand that is all of a text.
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut tokens = Tokens::new(text);
        tokens.take_operand().filter(|_| tokens.rest().is_empty())
    }

    /// The members of a constant array, vector or structure that lists them.
    pub fn members(self) -> Option<Vec<Self>> {
        let mut list = Some(self.value).filter(|value| value.starts_with(['[', '{', '<'])).map(inside)?;
        // A packed structure has two brackets, and no member of a vector is a structure.
        if self.value.starts_with('<') && Tokens::new(list).peek() == "{" {
            list = inside(list.trim_ascii());
        }
        Tokens::new(list).items().map(Self::parse).collect()
    }

    /// The operands in the parentheses of a constant such as `splat (i32 1)`.
    pub fn arguments_of(self, keyword: &str) -> Option<&'a str> {
        let mut tokens = Tokens::new(self.value);
        tokens.eat(keyword).then(|| tokens.parenthesized())?
    }
}
