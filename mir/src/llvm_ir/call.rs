//! The parts of a `call`, an `invoke` or a `callbr`.

use super::function::convention_in;
use super::lexer::{Tokens, inside};
use super::operand::{IrOperand, starts_value};
use super::value::result_of_function_type;
use super::{IrFunction, IrParameter, Module};

/// A call. In LLVM this is `CallBase`.
#[doc(alias = "CallBase")]
#[derive(Clone, Copy, Debug)]
pub struct IrCall<'a> {
    module: &'a Module,
    /// The opcode, the flags, the calling convention, the attributes of the result and the type.
    pub prefix: &'a str,
    /// The type of the result, or of the callee.
    call_type: &'a str,
    /// The value that is called.
    pub target: &'a str,
    /// None if it is unknown, or is called with another type than its own and so promises nothing.
    pub callee: Option<IrFunction<'a>>,
    arguments: &'a str,
    /// All after the arguments.
    pub(super) suffix: &'a str,
}

/// An argument of a call, with the parameter that receives it.
#[derive(Clone, Copy, Debug)]
pub struct IrArgument<'a> {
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

impl<'a> IrCall<'a> {
    /// Reads an instruction from its opcode on.
    pub fn parse(module: &'a Module, text: &'a str) -> Option<Self> {
        let mut tokens = Tokens::new(text);
        let call_type = tokens.find_type()?;
        let prefix = tokens.since(text);
        let target = tokens.take_value()?;
        let arguments = tokens.parenthesized()?;
        let callee = target.strip_prefix('@').and_then(|name| module.global_function(module.global(name)?));
        let callee = callee.map(|id| module.function(id));
        let callee = callee.filter(|&callee| has_signature(callee, call_type, arguments));
        Some(Self { module, prefix, call_type, target, callee, arguments, suffix: tokens.rest() })
    }

    pub fn arguments(&self) -> impl Iterator<Item = IrArgument<'a>> + use<'a> {
        let mut declared = self.callee.into_iter().flat_map(IrFunction::parameters);
        IrParameter::list(self.arguments).map(move |passed| IrArgument { passed, declared: declared.next() })
    }

    /// The first argument that is not a type, attributes and a value.
    pub(super) fn malformed_argument(&self) -> Option<&'a str> {
        Tokens::new(self.arguments).items().find(|item| {
            let passed = IrParameter::list(item).next();
            *item != "..."
                && passed.and_then(|passed| IrArgument { passed, declared: None }.operand()).is_none()
        })
    }

    /// The type of the result.
    pub fn result_type(&self) -> &'a str {
        result_of_function_type(self.call_type).unwrap_or(self.call_type).trim_ascii_end()
    }

    /// How many arguments come before the `...`, if the callee is variadic.
    pub fn fixed_arguments(&self) -> Option<usize> {
        result_of_function_type(self.call_type)?;
        let parameters = Tokens::new(inside(Tokens::new(self.call_type).trees().last()?)).items();
        (parameters.clone().last() == Some("...")).then(|| parameters.count() - 1)
    }

    /// The calling convention, as [`IrFunction::calling_convention`] spells it.
    pub fn calling_convention(&self) -> &'a str {
        convention_in(self.prefix)
    }

    /// Whether the call or its callee gives the result an attribute such as `signext`.
    pub fn result_has(&self, attribute: &str) -> bool {
        Tokens::new(self.prefix).after(attribute).is_some()
            || self.callee.is_some_and(|callee| callee.has_prefix_word(attribute))
    }

    /// The value of a function attribute that the call itself has, such as `memory`.
    pub fn own_attribute(&self, name: &str) -> Option<&'a str> {
        let (own, source) =
            (Tokens::new(self.suffix).items().next().unwrap_or_default(), &self.module.source);
        let found = self.module.attributes_in(own).into_iter().rfind(|&(key, _)| source.slice(key) == name);
        found.map(|(_, value)| source.slice(value))
    }

    /// Whether the call or its callee has a function attribute such as `convergent`.
    pub fn has_attribute(&self, name: &str) -> bool {
        self.own_attribute(name).is_some() || self.callee.is_some_and(|callee| callee.has_attribute(name))
    }

    /// The tags of the operand bundles, in their quotes.
    pub fn bundles(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let before_labels = Tokens::new(self.suffix).trees().take_while(|tree| !matches!(*tree, "," | "to"));
        let lists = before_labels.filter(|tree| tree.starts_with('['));
        lists.flat_map(|list| Tokens::new(inside(list)).items()).map(|bundle| Tokens::new(bundle).peek())
    }

    /// Whether the callee is one of these intrinsics, or has a name that goes on from one after a dot.
    pub fn is_intrinsic(&self, families: &[&str]) -> bool {
        let name = self.callee.map(IrFunction::name).unwrap_or_default();
        let Some(name) = name.strip_prefix("llvm.") else { return false };
        let mut suffixes = families.iter().filter_map(|family| name.strip_prefix(family));
        suffixes.any(|suffix| suffix.is_empty() || suffix.starts_with('.'))
    }
}

impl<'a> IrArgument<'a> {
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

    /// The type and the whole value.
    pub fn operand(&self) -> Option<IrOperand<'a>> {
        let (ty, mut tokens) = (self.passed.type_text, Tokens::new(self.passed.attributes));
        if ty == "metadata" {
            return Some(IrOperand { ty, value: self.passed.attributes });
        }
        while !starts_value(tokens.peek()) {
            if tokens.tree()? == "align" {
                tokens.tree();
            }
        }
        tokens.take_value().filter(|_| tokens.rest().is_empty()).map(|value| IrOperand { ty, value })
    }
}
