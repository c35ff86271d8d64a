//! What the text of a parameter or an instruction says: its opcode, type and attachments.

use super::body::is_call;
use super::lexer::Tokens;
use super::metadata::attachment;
use super::types::{TypeShape, address_space_in};
use super::{IrBlockId, IrFunction, IrValueId};

impl<'a> IrFunction<'a> {
    /// The parameters, then the instructions in order.
    pub fn values(self) -> impl Iterator<Item = IrValueId> {
        (0..self.body().values.len() as u32).map(IrValueId)
    }

    /// A parameter's type, attributes and name, or an instruction from its opcode on.
    pub fn value_text(self, value: IrValueId) -> &'a str {
        self.body().values.get(value.index()).map_or("", |entry| self.text(entry.text))
    }

    /// An instruction's block; none for a parameter.
    pub fn value_block(self, value: IrValueId) -> Option<IrBlockId> {
        self.body().values.get(value.index())?.block
    }

    /// An instruction's opcode, with every kind of call as `call`; empty for a parameter.
    pub fn opcode(self, value: IrValueId) -> &'a str {
        match Tokens::new(self.value_text(value)).peek() {
            _ if self.value_block(value).is_none() => "",
            word if is_call(word) => "call",
            word => word,
        }
    }

    /// Whether `%ir.NAME` is an `alloca`.
    pub fn is_alloca(self, name: &str) -> bool {
        self.value(name).is_some_and(|value| self.opcode(value) == "alloca")
    }

    /// The address space that `%ir.NAME` points into, if it is a pointer.
    pub fn value_address_space(self, name: &str) -> Option<u32> {
        self.address_space(self.value(name)?)
    }

    /// The address space that a value points into, if it is a pointer.
    pub fn address_space(self, value: IrValueId) -> Option<u32> {
        let text = self.value_text(value);
        let mut tokens = Tokens::new(text);
        let second_type = || Tokens::new(text).after(",")?.find_type();
        let result = match self.opcode(value) {
            "alloca" => {
                let space = tokens.items().skip(1).find(|item| item.starts_with("addrspace"));
                return Some(space.and_then(address_space_in).unwrap_or(0));
            }
            "getelementptr" | "select" | "atomicrmw" | "va_arg" => second_type()?,
            "bitcast" | "addrspacecast" | "inttoptr" => tokens.after("to")?.take_type()?,
            "extractelement" => self.member_type(tokens.find_type()?, 0)?,
            "extractvalue" => {
                let mut indices = tokens.items().skip(1).map_while(|index| index.parse().ok());
                indices.try_fold(tokens.find_type()?, |outer, index| self.member_type(outer, index))?
            }
            "call" => {
                let named = tokens.find_type()?;
                return self
                    .pointee_space(named)
                    .or_else(|| self.pointee_space(result_of_function_type(named)?));
            }
            "" | "load" | "phi" | "freeze" => tokens.find_type()?,
            _ => return None,
        };
        self.pointee_space(result)
    }

    fn pointee_space(self, type_text: &str) -> Option<u32> {
        let plain = !type_text.ends_with(')') || result_of_function_type(type_text).is_none();
        match self.module.type_shape(type_text) {
            TypeShape::Pointer(space) if plain => Some(space),
            _ => None,
        }
    }

    fn member_type(self, outer: &'a str, index: usize) -> Option<&'a str> {
        match self.module.type_shape(outer) {
            TypeShape::Array { element, .. } | TypeShape::Vector { element, .. } => Some(element),
            TypeShape::Struct { fields, .. } => Tokens::new(fields).items().nth(index),
            _ => None,
        }
    }

    /// The text of a block's terminator.
    pub fn terminator(self, block: IrBlockId) -> Option<&'a str> {
        Some(self.value_text((*self.body().terminators.get(block.index())?)?))
    }

    /// Whether the terminator of `%ir-block.NAME` carries an attachment such as `!unpredictable`.
    pub fn block_has_attachment(self, name: &str, kind: &str) -> bool {
        let terminator = self.block(name).and_then(|block| self.terminator(block));
        terminator.is_some_and(|text| text.contains(kind) && Tokens::new(text).after(kind).is_some())
    }

    /// The number of the node, such as `!llvm.loop`, attached to the terminator of `%ir-block.NAME`.
    pub fn block_attachment(self, name: &str, kind: &str) -> Option<u32> {
        attachment(self.terminator(self.block(name)?)?, kind)
    }

    /// Whether the branch that ends `%ir-block.NAME` may become an implicit null check.
    pub fn block_has_make_implicit(self, name: &str) -> bool {
        self.block_has_attachment(name, "!make.implicit")
    }

    /// The weight that `!irr_loop` gives `%ir-block.NAME` as a header of an irreducible loop.
    pub fn irreducible_header_weight(self, name: &str) -> Option<u64> {
        self.module.metadata_count(self.block_attachment(name, "!irr_loop")?)
    }
}

/// The `ptr` of `ptr (i32, ...)`.
pub(super) fn result_of_function_type(text: &str) -> Option<&str> {
    let mut tokens = Tokens::new(text);
    let mut result = None;
    let mut previous = "";
    loop {
        let before = tokens.since(text);
        let Some(tree) = tokens.tree() else { return result };
        result = (tree.starts_with('(') && previous != "addrspace").then_some(before);
        previous = tree;
    }
}
