//! Spelling rustdoc's types, bounds and generics as a user's program would.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use serde_json::Value;

use super::docs::{Docs, list, tagged, text};

/// Stands for a type or trait that users may not name: a hidden one, or one of a dependency.
pub(super) const UNNAMEABLE: &str = "?unnameable";

#[derive(Clone, Copy)]
pub(super) struct Types<'a> {
    pub(super) docs: &'a Docs,
    /// From the place of a definition in any of our crates to a public path.
    public_paths: &'a BTreeMap<String, String>,
    /// What `Self` is.
    pub(super) this: &'a str,
    /// What an elided lifetime is written as.
    pub(super) elided: &'a str,
}

impl<'a> Types<'a> {
    pub(super) fn new(docs: &'a Docs, public_paths: &'a BTreeMap<String, String>) -> Self {
        Self { docs, public_paths, this: "Self", elided: "'_" }
    }

    pub(super) fn with_self(self, this: &'a str) -> Self {
        Self { this, ..self }
    }

    pub(super) fn eliding_as(self, elided: &'a str) -> Self {
        Self { elided, ..self }
    }

    pub(super) fn ty(self, ty: &Value) -> Result<String> {
        let (tag, inner) = tagged(ty);
        Ok(match tag {
            "generic" if inner == "Self" => self.this.to_owned(),
            "primitive" if inner == "never" => "!".to_owned(),
            "generic" | "primitive" => text(inner).to_owned(),
            "resolved_path" => self.path(inner, Vec::new())?,
            "tuple" if list(inner).len() == 1 => format!("({},)", self.ty(&inner[0])?),
            "tuple" => format!("({})", self.types(list(inner))?),
            "slice" => format!("[{}]", self.ty(inner)?),
            "array" => format!("[{}; {}]", self.ty(&inner["type"])?, text(&inner["len"])),
            "borrowed_ref" => {
                let mutability = if inner["is_mutable"] == true { "mut " } else { "" };
                let target = self.ty(&inner["type"])?;
                let target = if target.starts_with("impl ") { format!("({target})") } else { target };
                format!("&{} {mutability}{target}", self.lifetime(&inner["lifetime"]))
            }
            "impl_trait" => format!("impl {}", self.bounds(inner)?),
            "dyn_trait" => {
                let mut bounds = Vec::new();
                for bound in list(&inner["traits"]) {
                    bounds.push(self.path(&bound["trait"], Vec::new())?);
                }
                if !inner["lifetime"].is_null() {
                    bounds.push(self.lifetime(&inner["lifetime"]));
                }
                format!("(dyn {})", bounds.join(" + "))
            }
            "function_pointer" => {
                let inputs = list(&inner["sig"]["inputs"]).iter().map(|input| &input[1]);
                format!("fn{}", self.call_signature(inputs, &inner["sig"]["output"])?)
            }
            "qualified_path" => {
                let owner = self.ty(&inner["self_type"])?;
                format!("<{owner} as {}>::{}", self.path(&inner["trait"], Vec::new())?, text(&inner["name"]))
            }
            _ => bail!("the type {ty} is not supported"),
        })
    }

    fn types<'v>(self, types: impl IntoIterator<Item = &'v Value>) -> Result<String> {
        Ok(types.into_iter().map(|ty| self.ty(ty)).collect::<Result<Vec<_>>>()?.join(", "))
    }

    pub(super) fn output(self, ty: &Value) -> Result<String> {
        if ty.is_null() { Ok("()".to_owned()) } else { self.ty(ty) }
    }

    /// The lifetimes that a function type elides are its own.
    fn call_signature<'v>(
        self,
        inputs: impl IntoIterator<Item = &'v Value>,
        output: &Value,
    ) -> Result<String> {
        let own = self.eliding_as("'_");
        Ok(format!("({}) -> {}", own.types(inputs)?, own.output(output)?))
    }

    fn lifetime(self, lifetime: &Value) -> String {
        if lifetime.is_null() || lifetime == "'_" { self.elided } else { text(lifetime) }.to_owned()
    }

    /// A type or trait with its arguments, and then `bindings` such as `Item = u8`.
    pub(super) fn path(self, path: &Value, bindings: Vec<String>) -> Result<String> {
        let name = match self.docs.definition_path(&path["id"]).as_deref() {
            // The standard library defines items in private modules, and exports them one level down.
            Some(["core" | "alloc" | "std", module, .., name]) => format!("std::{module}::{name}"),
            Some(place) if self.public_paths.contains_key(&place.join("::")) => {
                self.public_paths[&place.join("::")].clone()
            }
            _ => return Ok(UNNAMEABLE.to_owned()),
        };
        if let Some(call) = path["args"].get("parenthesized") {
            return Ok(name + &self.call_signature(list(&call["inputs"]), &call["output"])?);
        }
        let (angled, mut args) = (&path["args"]["angle_bracketed"], Vec::new());
        for arg in list(&angled["args"]) {
            args.push(match tagged(arg) {
                ("lifetime", lifetime) => self.lifetime(lifetime),
                ("type", ty) => self.ty(ty)?,
                ("const", constant) => text(&constant["expr"]).to_owned(),
                _ => bail!("the argument {arg} is not supported"),
            });
        }
        for constraint in list(&angled["constraints"]) {
            let name = text(&constraint["name"]);
            args.push(match tagged(&constraint["binding"]) {
                ("equality", term) => format!("{name} = {}", self.ty(&term["type"])?),
                (_, bounds) => format!("{name}: {}", self.bounds(bounds)?),
            });
        }
        args.extend(bindings);
        Ok(if args.is_empty() { name } else { format!("{name}<{}>", args.join(", ")) })
    }

    pub(super) fn bounds(self, bounds: &Value) -> Result<String> {
        let mut spelled = Vec::new();
        for bound in list(bounds) {
            match tagged(bound) {
                ("trait_bound", inner) => {
                    let maybe = if inner["modifier"] == "maybe" { "?" } else { "" };
                    spelled.push(format!("{maybe}{}", self.path(&inner["trait"], Vec::new())?));
                }
                ("outlives", lifetime) => spelled.push(self.lifetime(lifetime)),
                ("use", captures) => {
                    let names: Vec<&str> =
                        list(captures).iter().map(|capture| text(tagged(capture).1)).collect();
                    spelled.push(format!("use<{}>", names.join(", ")));
                }
                _ => bail!("the bound {bound} is not supported"),
            }
        }
        Ok(spelled.join(" + "))
    }

    /// Adds an item's generics to those that are in scope.
    pub(super) fn generics(self, outer: &Generics, generics: &Value) -> Result<Generics> {
        let mut all = outer.clone();
        for param in list(&generics["params"]) {
            let name = text(&param["name"]);
            match tagged(&param["kind"]) {
                ("lifetime", inner) => {
                    all.lifetimes.push(name.to_owned());
                    all.predicates
                        .extend(list(&inner["outlives"]).iter().map(|it| format!("{name}: {}", text(it))));
                }
                ("type", inner) if inner["is_synthetic"] == true => {}
                ("type", inner) => {
                    all.types.push(name.to_owned());
                    if !list(&inner["bounds"]).is_empty() {
                        all.predicates.push(format!("{name}: {}", self.bounds(&inner["bounds"])?));
                    }
                }
                ("const", inner) => all.types.push(format!("const {name}: {}", self.ty(&inner["type"])?)),
                _ => bail!("the parameter {param} is not supported"),
            }
        }
        for predicate in list(&generics["where_predicates"]) {
            let ("bound_predicate", inner) = tagged(predicate) else {
                bail!("the predicate {predicate} is not supported");
            };
            all.predicates.push(format!("{}: {}", self.ty(&inner["type"])?, self.bounds(&inner["bounds"])?));
        }
        Ok(all)
    }
}

#[derive(Clone, Default)]
pub(super) struct Generics {
    pub(super) lifetimes: Vec<String>,
    /// Type and const parameters, as they are declared.
    pub(super) types: Vec<String>,
    pub(super) predicates: Vec<String>,
}

impl Generics {
    /// The parameters as arguments: `<'a, T, N>`, or nothing.
    pub(super) fn params(&self) -> String {
        let names = self.lifetimes.iter().chain(&self.types).map(|param| {
            param.split_once(':').map_or(&param[..], |(name, _)| name.trim_start_matches("const "))
        });
        angled(&Vec::from_iter(names).join(", "))
    }

    /// A function with these generics. `signature` starts at its parameters.
    pub(super) fn function(&self, name: &str, signature: &str, body: &str) -> String {
        let mut generics = self.clone();
        for lifetime in ["'any", "'this"] {
            if signature.contains(lifetime) {
                generics.lifetimes.push(lifetime.to_owned());
            }
        }
        let keyword = if self.predicates.is_empty() { "" } else { " where " };
        format!(
            "fn {name}{}{signature}{keyword}{} {{ {body} }}",
            angled(&[generics.lifetimes, generics.types].concat().join(", ")),
            self.predicates.join(", ")
        )
    }
}

fn angled(list: &str) -> String {
    if list.is_empty() { String::new() } else { format!("<{list}>") }
}
