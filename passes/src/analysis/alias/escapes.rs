//! Whether a function's own objects become known elsewhere.

use rllc_mir::IdMap;
use rllc_mir::llvm_ir::{IrArgument, IrCall, IrFunction, IrValueId, Tokens, TypeShape};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::parse::derives_from_first_argument;

/// An object with more uses than this is taken to escape.
const MAX_USES: usize = 100;
/// Intrinsics that keep no pointer that they are given as an address, whatever their declaration says.
const FORGETFUL: [&str; 7] =
    ["lifetime", "prefetch", "masked.load", "masked.store", "invariant.start", "invariant.end", "objectsize"];
/// These keep none either, unless their last argument makes them volatile.
const BLOCK_ACCESSES: [&str; 3] = ["memcpy", "memmove", "memset"];

/// What an instruction does with a pointer.
enum Handling {
    Forgets,
    PassesOn,
    Reveals,
}

/// Which local objects escape.
#[derive(Debug, Default)]
pub(super) struct Escapes {
    users: Option<IdMap<IrValueId, SmallVec<[IrValueId; 4]>>>,
    known: FxHashMap<IrValueId, bool>,
}

impl Escapes {
    /// Whether other code can come to access the object.
    pub fn escapes(&mut self, function: IrFunction, object: IrValueId) -> bool {
        let users = self.users.get_or_insert_with(|| users(function));
        *self.known.entry(object).or_insert_with(|| {
            let (mut pointers, mut next, mut uses) = (vec![object], 0, 0);
            while let Some(&pointer) = pointers.get(next) {
                next += 1;
                uses += users[pointer].len();
                if uses > MAX_USES {
                    return true;
                }
                for &user in &users[pointer] {
                    match handling(function, user, pointer).unwrap_or(Handling::Reveals) {
                        Handling::Reveals => return true,
                        Handling::PassesOn if !pointers.contains(&user) => pointers.push(user),
                        _ => {}
                    }
                }
            }
            false
        })
    }
}

fn users(function: IrFunction) -> IdMap<IrValueId, SmallVec<[IrValueId; 4]>> {
    let mut users = IdMap::<IrValueId, SmallVec<[IrValueId; 4]>>::default();
    for user in function.values().filter(|&value| function.value_block(value).is_some()) {
        for used in locals(function.value_text(user)).filter_map(|token| function.operand_value(token)) {
            users[used].push(user);
        }
    }
    users
}

/// The tokens that start with `%`. IR with a `/* */` comment is not read exactly, so nothing rests on it.
fn locals(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        loop {
            // Only a string or a comment can hide a `%`, so all other tokens are passed over unread.
            let at = memchr::memchr3(b'%', b'"', b';', text.as_bytes())?;
            let mut tokens = Tokens::new(&text[at..]);
            let token = tokens.next()?;
            text = tokens.rest();
            if token.starts_with('%') {
                return Some(token);
            }
        }
    })
}

fn handling(function: IrFunction, user: IrValueId, pointer: IrValueId) -> Option<Handling> {
    let text = function.value_text(user);
    let mentions = |part: &str| Tokens::new(part).any(|token| function.operand_value(token) == Some(pointer));
    let only_address = |position: usize| {
        let as_data =
            Tokens::new(text).items().enumerate().any(|(at, item)| at != position && mentions(item));
        (!as_data && Tokens::new(text).after("volatile").is_none()).then_some(Handling::Forgets)
    };
    match function.opcode(user) {
        "load" | "store" => only_address(1),
        "atomicrmw" | "cmpxchg" => only_address(0),
        "icmp" | "ret" | "va_arg" | "ptrtoaddr" => Some(Handling::Forgets),
        "getelementptr" | "bitcast" | "addrspacecast" | "phi" | "select" => Some(Handling::PassesOn),
        "call" => handling_by_call(function, text, pointer),
        _ => None,
    }
}

fn handling_by_call(function: IrFunction, text: &str, pointer: IrValueId) -> Option<Handling> {
    let module = function.module();
    let call = IrCall::parse(module, text)?;
    let is_pointer = |token: &str| function.operand_value(token) == Some(pointer);
    // A vector of pointers is data, which a masked store writes out.
    let is_scalar =
        |argument: &IrArgument| matches!(module.type_shape(argument.passed.type_text), TypeShape::Pointer(_));
    let arguments: SmallVec<[IrArgument; 2]> =
        call.arguments().filter(|argument| is_pointer(argument.token()) && is_scalar(argument)).collect();
    // Any other mention, such as in an operand bundle, comes with no promise.
    if arguments.len() != Tokens::new(text).filter(|token| is_pointer(token)).count() {
        return None;
    }
    if derives_from_first_argument(&call) {
        return Some(Handling::PassesOn);
    }
    if call.is_intrinsic(&BLOCK_ACCESSES) {
        let last = call.arguments().last()?;
        let is_volatile = last.passed.type_text == "i1" && !matches!(last.token(), "false" | "0");
        return (!is_volatile).then_some(Handling::Forgets);
    }
    (call.is_intrinsic(&FORGETFUL) || arguments.iter().all(is_forgotten)).then_some(Handling::Forgets)
}

/// Whether the callee keeps no means of accessing memory through an argument. It may keep the address.
fn is_forgotten(argument: &IrArgument) -> bool {
    let is_harmless = |word: &str| matches!(word, "none" | "address" | "address_is_null" | "ret" | ":" | ",");
    let is_promised = argument.attribute("nocapture").is_some()
        || argument.attribute("byval").is_some()
        || argument.attribute("captures").is_some_and(|how| Tokens::new(how).all(is_harmless));
    is_promised && argument.attribute("returned").is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_locals_outside_strings_and_comments() {
        let text = "call @\"%a\"(ptr %b, %\"c %d\" %0) \"%f\" ; %g\n to label %h";
        assert_eq!(Vec::from_iter(locals(text)), ["%b", "%\"c %d\"", "%0", "%h"]);
    }
}
