//! Whether a function's own objects become known elsewhere.

use rllc_mir::IdMap;
use rllc_mir::module::{IrFunction, IrValueId, Tokens};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::call::Call;

/// An object with more uses than this is taken to escape.
const MAX_USES: usize = 100;
/// Intrinsics that keep no pointer that they are given, whatever their declaration says.
const FORGETFUL: [&str; 10] = [
    "lifetime.",
    "memcpy",
    "memmove",
    "memset",
    "prefetch",
    "masked.load",
    "masked.store",
    "invariant.",
    "objectsize",
    "dbg.",
];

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
        for used in Tokens::new(function.value_text(user)).filter_map(|token| function.operand_value(token)) {
            users[used].push(user);
        }
    }
    users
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
        "call" => {
            let call = Call::parse(function.module(), text)?;
            if call.derives_from_first_argument() {
                return Some(Handling::PassesOn);
            }
            let mut arguments = call.arguments().filter(|argument| mentions(argument.token())).peekable();
            arguments.peek()?;
            let keeps = |how: &str| how.contains("provenance");
            let forgetful = call.is_intrinsic(&FORGETFUL);
            let forgets = arguments.all(|argument| {
                forgetful
                    || ["nocapture", "byval"].iter().any(|name| argument.attribute(name).is_some())
                    || argument.attribute("captures").is_some_and(|how| !keeps(how))
            });
            forgets.then_some(Handling::Forgets)
        }
        _ => None,
    }
}
