//! The objects that pointers point into, and whether a function's own objects become known elsewhere.

use rllc_mir::IdMap;
use rllc_mir::module::{IrFunction, IrValueId, Tokens};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::parse::Call;
use super::values::{Arithmetic, Kind, Value, Values};

/// How many casts and offsets a pointer is followed through.
pub(super) const MAX_STEPS_TO_OBJECT: usize = 10;
/// An object with more uses than this is taken to escape.
const MAX_USES: usize = 100;
/// A pointer that is chosen from more values than this has no known objects.
const MAX_CHOICES: usize = 512;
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

impl Values<'_> {
    /// The pointer without the casts and zero offsets that lead to it.
    pub fn stripped(&mut self, pointer: Value) -> Value {
        self.follow(pointer, |kind| match *kind {
            Kind::Same(from) => Some(from),
            Kind::Gep(ref gep) if gep.offset == Some(0) && gep.indices.is_empty() => Some(gep.base),
            _ => None,
        })
    }

    /// The value that a pointer is an offset from.
    pub fn object(&mut self, pointer: Value) -> Value {
        self.follow(pointer, |kind| match *kind {
            Kind::Same(from) | Kind::Within(from) => Some(from),
            Kind::Gep(ref gep) => Some(gep.base),
            _ => None,
        })
    }

    fn follow(&mut self, mut value: Value, step: impl Fn(&Kind) -> Option<Value>) -> Value {
        for _ in 0..MAX_STEPS_TO_OBJECT {
            let Some(next) = step(&self.kind(value)) else { break };
            value = next;
        }
        value
    }

    /// Every object that a pointer may point into, if each is distinct from all other objects.
    pub fn identified_objects(&mut self, pointer: Value) -> Option<SmallVec<[Value; 2]>> {
        let object = self.object(pointer);
        if self.kind(object).is_identified() {
            return Some(smallvec![object]);
        }
        let (mut found, mut seen, mut pending) = (SmallVec::new(), FxHashSet::default(), vec![pointer]);
        while let Some(pointer) = pending.pop() {
            let object = self.object(pointer);
            match &*self.kind(object) {
                _ if seen.len() > MAX_CHOICES => return None,
                _ if !seen.insert(object) => {}
                Kind::Phi(_, inputs) => pending.extend(inputs.iter().map(|&(input, _)| input)),
                Kind::Select { arms, .. } => pending.extend(arms),
                &Kind::FromInteger(integer) => pending.push(self.pointer_behind(integer)?),
                kind if kind.is_identified() => found.push(object),
                _ => return None,
            }
        }
        Some(found)
    }

    /// The pointer that an integer is, plus what looks like an offset.
    fn pointer_behind(&mut self, mut integer: Value) -> Option<Value> {
        for _ in 0..MAX_STEPS_TO_OBJECT {
            match *self.kind(integer) {
                Kind::ToInteger(pointer) => return Some(pointer),
                Kind::Arithmetic { operation: Arithmetic::Add, operands: [left, right], .. } => {
                    let is_offset = matches!(
                        *self.kind(right),
                        Kind::Integer(_)
                            | Kind::Phi(..)
                            | Kind::Arithmetic { operation: Arithmetic::Mul, .. }
                    );
                    integer = is_offset.then_some(left)?;
                }
                _ => return None,
            }
        }
        None
    }
}

impl Kind {
    /// Whether no other such value points into the same object.
    pub fn is_identified(&self) -> bool {
        self.is_local_object() || matches!(self, Self::Global { .. })
    }

    /// Whether only this function knows the object, unless it tells.
    pub fn is_local_object(&self) -> bool {
        matches!(self, Self::Allocation { .. } | Self::Parameter { own: true, .. })
    }

    /// Whether the pointer can point to a local object only once that has escaped.
    pub fn comes_from_outside(&self) -> bool {
        matches!(self, Self::Load { .. } | Self::Received | Self::FromInteger(_))
    }

    pub fn object_size(&self) -> Option<u64> {
        match *self {
            Self::Allocation { size } | Self::Parameter { size, .. } | Self::Global { size } => size,
            _ => None,
        }
    }
}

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
