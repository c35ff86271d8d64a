//! For each kind of item, code that builds only while the item is as it was.
//!
//! A type that users cannot name is left to inference, so the rest of its signature is still checked.

use anyhow::{Result, bail};
use serde_json::Value;

use super::docs::{is_exhaustive, is_hidden, kind, list, tagged, text};
use super::types::{Generics, Types, UNNAMEABLE};

/// The traits that the compiler implements by itself and that we do not promise.
const INCIDENTAL_TRAITS: [&str; 6] =
    ["Freeze", "Unpin", "UnsafeUnpin", "UnwindSafe", "RefUnwindSafe", "StructuralPartialEq"];

pub(super) fn of_item(types: Types<'_>, path: &str, item: &Value) -> Result<Vec<String>> {
    let (kind, inner) = kind(item);
    let none = Generics::default();
    Ok(match kind {
        "module" | "macro" => Vec::new(),
        "function" => vec![call(types, &none, path, inner)?],
        "constant" | "static" => vec![none.function("f", "()", &has_type(types, path, &inner["type"])?)],
        "type_alias" => {
            let generics = types.generics(&none, &inner["generics"])?;
            let signature = format!("(x: {path}{})", generics.params());
            vec![generics.function("f", &signature, &has_type(types, "x", &inner["type"])?)]
        }
        "struct" | "enum" => [of_fields(types, path, item)?, of_impls(types, &inner["impls"])?].concat(),
        "trait" => of_trait(types, path, inner)?,
        _ => bail!("an item of kind {kind} is not supported"),
    })
}

/// A statement that an expression has exactly this type, with no coercion.
fn has_type(types: Types<'_>, expression: &str, ty: &Value) -> Result<String> {
    Ok(format!("let _: Is<{}> = type_of(&{expression});", inferred(&types.ty(ty)?)))
}

/// A type for a `let`, with `_` for what cannot be written there.
fn inferred(ty: &str) -> String {
    let has_unnameable_trait = ty.contains(UNNAMEABLE) && (ty.contains("impl ") || ty.contains("dyn "));
    if has_unnameable_trait { "_".to_owned() } else { ty.replace(UNNAMEABLE, "_") }
}

/// A function with the released signature that passes its arguments on.
fn call(types: Types<'_>, outer: &Generics, callee: &str, function: &Value) -> Result<String> {
    let generics = types.generics(outer, &function["generics"])?;
    let (mut params, mut args, mut output_types) = (Vec::new(), Vec::new(), types);
    for (index, input) in list(&function["sig"]["inputs"]).iter().enumerate() {
        // A free function has no `&self` from which its result could borrow without saying so.
        let borrows_self = input[0] == "self" && input[1].get("borrowed_ref").is_some();
        if borrows_self {
            output_types = types.eliding_as("'this");
        }
        let ty = if borrows_self { output_types } else { types }.ty(&input[1])?;
        if ty.contains(UNNAMEABLE) {
            args.push("any()".to_owned());
        } else {
            params.push(format!("x{index}: {ty}"));
            args.push(format!("x{index}"));
        }
    }
    let (params, call) = (params.join(", "), format!("{callee}({})", args.join(", ")));
    let output = output_types.output(&function["sig"]["output"])?;
    if output.contains(UNNAMEABLE) {
        let body = format!("let _: {} = {call};", inferred(&output));
        return Ok(generics.function("f", &format!("({params})"), &body));
    }
    let constness =
        if function["header"]["is_const"] == true && !call.contains("any()") { "const " } else { "" };
    Ok(constness.to_owned() + &generics.function("f", &format!("({params}) -> {output}"), &call))
}

/// Reads each field, builds each value that users can build, and matches an exhaustive enum without `_`.
fn of_fields(types: Types<'_>, path: &str, item: &Value) -> Result<Vec<String>> {
    let (item_kind, inner) = kind(item);
    let generics = types.generics(&Generics::default(), &inner["generics"])?;
    let this = format!("{path}{}", generics.params());
    let (types, signature) = (types.with_self(&this), format!("(x: {this})"));
    let mut variants = Vec::new();
    if item_kind == "struct" {
        variants.push((path.to_owned(), item));
    }
    for variant in types.docs.shown(&inner["variants"]) {
        variants.push((format!("{path}::{}", text(&variant["name"])), variant));
    }
    let mut uses = Vec::new();
    for (path, variant) in &variants {
        let (form, contents) = tagged(&kind(variant).1["kind"]);
        let ids = if form == "tuple" { contents } else { &contents["fields"] };
        let mut values = Vec::new();
        for field in types.docs.shown(ids) {
            let name = text(&field["name"]);
            let check = has_type(types, "field", kind(field).1)?;
            let body = format!("if let {path} {{ {name}: field, .. }} = x {{ {check} }}");
            uses.push(generics.function("f", &signature, &body));
            values.push(if form == "tuple" { "any()".to_owned() } else { format!("{name}: any()") });
        }
        let shows_all = values.len() == list(ids).len() && contents["has_stripped_fields"] != true;
        if shows_all && is_exhaustive(variant) {
            let value = match form {
                _ if contents.is_null() => path.clone(),
                "tuple" => format!("{path}({})", values.join(", ")),
                _ => format!("{path} {{ {} }}", values.join(", ")),
            };
            uses.push(generics.function("f", &format!("() -> {this}"), &value));
        } else if item_kind == "enum" {
            uses.push(generics.function("f", &signature, &format!("if let {path} {{ .. }} = x {{}}")));
        }
    }
    if item_kind == "enum" && is_exhaustive(item) && variants.len() == list(&inner["variants"]).len() {
        let arms: String = variants.iter().map(|(path, _)| format!("{path} {{ .. }} => {{}} ")).collect();
        uses.push(generics.function("f", &signature, &format!("match x {{ {arms}}}")));
    }
    Ok(uses)
}

/// Calls each inherent method, and asks for each trait that is implemented.
fn of_impls(types: Types<'_>, ids: &Value) -> Result<Vec<String>> {
    let mut uses = Vec::new();
    for item in types.docs.shown(ids) {
        let block = kind(item).1;
        let is_incidental = INCIDENTAL_TRAITS.iter().any(|name| block["trait"]["path"] == *name);
        if is_incidental || block["is_negative"] == true || !block["blanket_impl"].is_null() {
            continue;
        }
        let named = types.eliding_as("'any");
        let this = named.ty(&block["for"])?;
        let generics = named.generics(&Generics::default(), &block["generics"])?;
        if block["trait"].is_null() {
            uses.extend(of_members(
                types.with_self(&this),
                &generics,
                &format!("<{this}>"),
                &block["items"],
            )?);
            continue;
        }
        let (named, mut bindings) = (named.with_self(&this), Vec::new());
        for member in types.docs.shown(&block["items"]) {
            if let ("assoc_type", inner) = kind(member) {
                bindings.push(format!("{} = {}", text(&member["name"]), named.ty(&inner["type"])?));
            }
        }
        bindings.retain(|binding| !binding.contains(UNNAMEABLE));
        let signature = format!("(x: {this}) -> impl {}", named.path(&block["trait"], bindings)?);
        if !signature.contains(UNNAMEABLE) {
            uses.push(generics.function("f", &signature, "x"));
        }
    }
    Ok(uses)
}

fn of_members(types: Types<'_>, generics: &Generics, owner: &str, ids: &Value) -> Result<Vec<String>> {
    let mut uses = Vec::new();
    for member in types.docs.shown(ids) {
        let path = format!("{owner}::{}", text(&member["name"]));
        uses.push(match kind(member) {
            ("function", function) => call(types, generics, &path, function)?,
            ("assoc_const", inner) => generics.function("f", "()", &has_type(types, &path, &inner["type"])?),
            ("assoc_type", _) => generics.function("f", &format!("(_: Is<{path}>)"), ""),
            (other, _) => bail!("a member of kind {other} is not supported"),
        });
    }
    Ok(uses)
}

/// Calls each method, relies on each supertrait, and implements the trait if users can.
fn of_trait(types: Types<'_>, path: &str, inner: &Value) -> Result<Vec<String>> {
    if !list(&inner["generics"]["params"]).is_empty() {
        bail!("a generic trait is not supported");
    }
    let generics = Generics {
        types: vec!["This".to_owned()],
        predicates: vec![format!("This: {path}")],
        lifetimes: Vec::new(),
    };
    let mut uses =
        of_members(types.with_self("This"), &generics, &format!("<This as {path}>"), &inner["items"])?;
    let supertraits = types.bounds(&inner["bounds"])?;
    for bound in supertraits.split_terminator(" + ").filter(|bound| !bound.contains(UNNAMEABLE)) {
        uses.push(generics.function("f", &format!("(x: This) -> impl Sized + {bound}"), "x"));
    }
    if inner["is_dyn_compatible"] == true {
        uses.push(format!("fn f(_: &dyn {path}) {{}}"));
    }
    if let Some(methods) = required_methods(types, inner)? {
        uses.push(format!(
            "struct Own<T>(T); impl<T> {path} for Own<T> where Self: {supertraits} {{ {methods}}}"
        ));
    }
    Ok(uses)
}

/// The methods of the smallest implementation, or `None` if that takes a hidden item.
fn required_methods(types: Types<'_>, inner: &Value) -> Result<Option<String>> {
    for bound in list(&inner["bounds"]) {
        let supertrait = types.docs.item(&bound["trait_bound"]["trait"]["id"]);
        if supertrait["crate_id"] == 0 && required_methods(types, kind(supertrait).1)?.is_none() {
            return Ok(None);
        }
    }
    let mut methods = String::new();
    for member in list(&inner["items"]).iter().map(|id| types.docs.item(id)) {
        let (member_kind, function) = kind(member);
        if function["has_body"] == true {
            continue;
        } else if is_hidden(member) {
            return Ok(None);
        } else if member_kind != "function" {
            bail!("a required member of kind {member_kind} is not supported");
        }
        let mut params = Vec::new();
        for input in list(&function["sig"]["inputs"]) {
            params.push(format!("{}: {}", text(&input[0]), types.ty(&input[1])?));
        }
        let signature = format!("({}) -> {}", params.join(", "), types.output(&function["sig"]["output"])?);
        let generics = types.generics(&Generics::default(), &function["generics"])?;
        methods += &(generics.function(text(&member["name"]), &signature, "any()") + " ");
    }
    let needs_hidden = methods.contains(UNNAMEABLE) || types.bounds(&inner["bounds"])?.contains(UNNAMEABLE);
    Ok((!needs_hidden).then_some(methods))
}
