//! Reading a call of the embedded IR.

use rllc_mir::module::{IrFunction, IrParameter, Module, Tokens, inside};

/// The parts of a call.
pub(super) struct Call<'a> {
    /// Flags and the attributes of the result.
    pub prefix: &'a str,
    pub callee: Option<IrFunction<'a>>,
    arguments: &'a str,
}

/// An argument of a call, with the parameter that receives it.
pub(super) struct Argument<'a> {
    pub passed: IrParameter<'a>,
    declared: Option<IrParameter<'a>>,
}

impl<'a> Call<'a> {
    pub fn parse(module: &'a Module, text: &'a str) -> Option<Self> {
        let mut tokens = Tokens::new(text);
        tokens.find_type()?;
        let prefix = tokens.since(text);
        let callee =
            tokens.tree()?.strip_prefix('@').and_then(|name| module.global_function(module.global(name)?));
        let arguments = inside(tokens.trees().find(|tree| tree.starts_with('('))?);
        Some(Self { prefix, callee: callee.map(|id| module.function(id)), arguments })
    }

    pub fn arguments(&self) -> impl Iterator<Item = Argument<'a>> {
        let mut declared = self.callee.into_iter().flat_map(IrFunction::parameters);
        IrParameter::list(self.arguments).map(move |passed| Argument { passed, declared: declared.next() })
    }

    pub fn is_intrinsic(&self, families: &[&str]) -> bool {
        let name = self.callee.map(IrFunction::name).unwrap_or_default();
        name.strip_prefix("llvm.").is_some_and(|name| families.iter().any(|family| name.starts_with(family)))
    }

    /// Whether the result points into the object of the first argument.
    pub fn derives_from_first_argument(&self) -> bool {
        self.is_intrinsic(&[
            "ptrmask",
            "launder.invariant.group",
            "strip.invariant.group",
            "aarch64.irg",
            "aarch64.tagp",
            "amdgcn.make.buffer.rsrc",
            "threadlocal.address",
        ])
    }
}

impl<'a> Argument<'a> {
    /// An attribute's argument, stated by the call or else by the callee.
    pub fn attribute(&self, name: &str) -> Option<&'a str> {
        let stated =
            [Some(self.passed), self.declared].into_iter().flatten().find(|side| side.has_attribute(name));
        stated.map(|side| side.attribute(name).unwrap_or_default())
    }

    /// The value, unless it is a constant expression.
    pub fn token(&self) -> &'a str {
        Tokens::new(self.passed.attributes).trees().last().unwrap_or_default()
    }
}
