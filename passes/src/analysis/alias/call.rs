//! Reading a call of the embedded IR.

use rllc_mir::llvm_ir::{IrFunction, IrParameter, Module, Tokens};

/// The parts of a call.
pub(super) struct Call<'a> {
    /// Flags and the attributes of the result.
    pub prefix: &'a str,
    /// None if it is unknown, or is called with another type than its own and so promises nothing.
    pub callee: Option<IrFunction<'a>>,
    arguments: &'a str,
}

/// An argument of a call, with the parameter that receives it.
pub(super) struct Argument<'a> {
    pub passed: IrParameter<'a>,
    declared: Option<IrParameter<'a>>,
}

fn has_signature(callee: IrFunction, call_type: &str, arguments: &str) -> bool {
    let declared = callee.parameters().map(|parameter| parameter.type_text);
    let passed = |list| IrParameter::list(list).map(|parameter| parameter.type_text);
    let Some(rest) = call_type.strip_prefix(callee.return_type()) else { return false };
    match Tokens::new(rest).parenthesized() {
        Some(list) => declared.eq(passed(list)) && callee.is_variadic() == list.trim_end().ends_with("..."),
        None => rest.is_empty() && !callee.is_variadic() && declared.eq(passed(arguments)),
    }
}

impl<'a> Call<'a> {
    pub fn parse(module: &'a Module, text: &'a str) -> Option<Self> {
        let mut tokens = Tokens::new(text);
        let call_type = tokens.find_type()?;
        let prefix = tokens.since(text);
        let callee = tokens.tree()?;
        if callee == "asm" {
            while !tokens.rest().starts_with('(') {
                tokens.tree()?;
            }
        }
        let arguments = tokens.parenthesized()?;
        if tokens.rest().starts_with('(') {
            // Those were the operands of a constant expression that gives the callee.
            return None;
        }
        let callee = callee.strip_prefix('@').and_then(|name| module.global_function(module.global(name)?));
        let callee = callee.map(|id| module.function(id));
        let callee = callee.filter(|&callee| has_signature(callee, call_type, arguments));
        Some(Self { prefix, callee, arguments })
    }

    pub fn arguments(&self) -> impl Iterator<Item = Argument<'a>> {
        let mut declared = self.callee.into_iter().flat_map(IrFunction::parameters);
        IrParameter::list(self.arguments).map(move |passed| Argument { passed, declared: declared.next() })
    }

    /// Whether the callee is one of these intrinsics, or has a name that goes on from one after a dot.
    pub fn is_intrinsic(&self, families: &[&str]) -> bool {
        let name = self.callee.map(IrFunction::name).unwrap_or_default();
        let Some(name) = name.strip_prefix("llvm.") else { return false };
        let mut suffixes = families.iter().filter_map(|family| name.strip_prefix(family));
        suffixes.any(|suffix| suffix.is_empty() || suffix.starts_with('.'))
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

    /// The value. Of a constant expression it is only the bracketed operands.
    pub fn token(&self) -> &'a str {
        Tokens::new(self.passed.attributes).trees().last().unwrap_or_default()
    }
}
