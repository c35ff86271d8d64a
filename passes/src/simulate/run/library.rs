//! The functions that are built in: those of memory and strings, the exact ones of libm, the compiler's integer
//! helpers and AArch64's outline atomics.

use std::cmp::Ordering;

use rllc_targets::semantics::{Op, Passed, mask, signed};

use super::slots::Origin;
use super::stop::{Halting, deciding, halt};
use super::{Bits, Call, Environment, Machine, StopKind, bits};

#[derive(Clone, Copy, PartialEq)]
enum Builtin {
    Copy {
        may_overlap: bool,
    },
    Set,
    Compare,
    Length,
    /// An operation whose operands and result have one type.
    Uniform(Op, Passed),
    /// The amount is an `int`.
    Shift(Op, u32),
    /// The result is an `int`.
    Count(Op, u32),
    CompareAndSwap(u32),
    /// Combines memory with an operand, or replaces it.
    ReadModifyWrite(Option<Op>, u32),
    /// Clears the operand's bits in memory.
    Clear(u32),
}

impl Builtin {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "memcpy" => Self::Copy { may_overlap: false },
            "memmove" => Self::Copy { may_overlap: true },
            "memset" => Self::Set,
            "memcmp" | "bcmp" => Self::Compare,
            "strlen" => Self::Length,
            _ if let Some(builtin) = Self::exact_math(name) => builtin,
            _ => {
                return name
                    .strip_prefix("__aarch64_")
                    .map_or_else(|| Self::helper(name), Self::outline_atomic);
            }
        })
    }

    /// A name such as `floor` or `fmodf`.
    fn exact_math(name: &str) -> Option<Self> {
        let (stem, bits) = name.strip_suffix('f').map_or((name, 64), |stem| (stem, 32));
        let op = match stem {
            "sqrt" => Op::FSqrt,
            "floor" => Op::FFloor,
            "ceil" => Op::FCeil,
            "trunc" => Op::FTrunc,
            "round" => Op::FRoundAway,
            "rint" | "nearbyint" | "roundeven" => Op::FRoundEven,
            "fmod" => Op::FRem,
            "fma" => Op::Fma,
            _ => return None,
        };
        Some(Self::Uniform(op, Passed::Float(bits)))
    }

    /// A name such as `__udivti3`.
    fn helper(name: &str) -> Option<Self> {
        let name = name.strip_prefix("__")?;
        let (stem, mode) = name.split_at_checked(name.len().checked_sub(3)?)?;
        let bits = match mode.get(..2)? {
            "si" => 32,
            "di" => 64,
            "ti" => 128,
            _ => return None,
        };
        let uniform = |op| Self::Uniform(op, Passed::Integer(bits));
        Some(match (stem, &mode[2..]) {
            ("mul", "3") => uniform(Op::Mul),
            ("div", "3") => uniform(Op::SDiv),
            ("udiv", "3") => uniform(Op::UDiv),
            ("mod", "3") => uniform(Op::SRem),
            ("umod", "3") => uniform(Op::URem),
            ("ashl", "3") => Self::Shift(Op::Shl, bits),
            ("lshr", "3") => Self::Shift(Op::LShr, bits),
            ("ashr", "3") => Self::Shift(Op::AShr, bits),
            ("clz", "2") => Self::Count(Op::Clz, bits),
            ("ctz", "2") => Self::Count(Op::Ctz, bits),
            ("popcount", "2") => Self::Count(Op::Popcount, bits),
            _ => return None,
        })
    }

    /// A name such as `ldadd4_acq_rel`.
    fn outline_atomic(name: &str) -> Option<Self> {
        let (sized, ordering) = name.split_once('_')?;
        let stem = sized.trim_end_matches(|c: char| c.is_ascii_digit());
        let bytes: u32 =
            sized[stem.len()..].parse().ok().filter(|bytes| matches!(bytes, 1 | 2 | 4 | 8 | 16))?;
        let builtin = match stem {
            "cas" => Self::CompareAndSwap(bytes * 8),
            "swp" => Self::ReadModifyWrite(None, bytes * 8),
            "ldadd" => Self::ReadModifyWrite(Some(Op::Add), bytes * 8),
            "ldeor" => Self::ReadModifyWrite(Some(Op::Xor), bytes * 8),
            "ldset" => Self::ReadModifyWrite(Some(Op::Or), bytes * 8),
            "ldclr" => Self::Clear(bytes * 8),
            _ => return None,
        };
        matches!(ordering, "relax" | "acq" | "rel" | "acq_rel" | "sync").then_some(builtin)
    }

    /// The type of the result, and those of the parameters.
    fn signature(self, pointer: Passed) -> (Passed, Vec<Passed>) {
        let (int, sized) = (Passed::Integer(32), Passed::Integer);
        match self {
            Self::Copy { .. } => (pointer, vec![pointer; 3]),
            Self::Set => (pointer, vec![pointer, int, pointer]),
            Self::Compare => (int, vec![pointer; 3]),
            Self::Length => (pointer, vec![pointer]),
            Self::Uniform(op, ty) => (ty, vec![ty; op.shape().arity()]),
            Self::Shift(_, bits) => (sized(bits), vec![sized(bits), int]),
            Self::Count(_, bits) => (int, vec![sized(bits)]),
            Self::CompareAndSwap(bits) => (sized(bits), vec![sized(bits), sized(bits), pointer]),
            Self::ReadModifyWrite(_, bits) | Self::Clear(bits) => (sized(bits), vec![sized(bits), pointer]),
        }
    }
}

impl<'f> Machine<'f> {
    pub(crate) fn is_built_in(name: &str) -> bool {
        Builtin::named(name).is_some()
    }

    /// Does a call of a function that the file does not define.
    pub(super) fn call_library(
        &mut self,
        call: Call<'f>,
        environment: &mut dyn Environment<'f>,
    ) -> Halting<()> {
        let Some(name) = self.image.function_name(call.target) else {
            return halt(
                StopKind::UndefinedBehaviour,
                format!("a call goes to {:#x}, which is not a function", call.target),
            );
        };
        let convention = &self.abi().convention;
        let prepared = Builtin::named(name).and_then(|builtin| {
            let (result, parameters) =
                builtin.signature(Passed::Integer(call.instr.subtarget().triple().pointer_bits()));
            Some((
                builtin,
                result,
                convention.result(result)?,
                convention.arguments(&parameters)?,
                parameters,
            ))
        });
        let Some((builtin, result, result_place, places, parameters)) = prepared else {
            return halt(StopKind::OutsideCall, format!("`{name}` is neither in this file nor built in"));
        };
        let mut arguments = Vec::new();
        for (passed, place) in parameters.into_iter().zip(places) {
            let (bits, origin) = self.receive(passed, place, call.stack_arguments, environment)?;
            arguments.push((bits.filled(self.junk), origin));
        }
        self.tape_library_call();
        let mut value = self.run_builtin(builtin, &arguments, environment)?;
        // RISC-V and PowerPC promise the sign of an `int` in the whole register, and the atomics extend with zeros.
        if result == Passed::Integer(32)
            && !matches!(
                builtin,
                Builtin::CompareAndSwap(_) | Builtin::ReadModifyWrite(..) | Builtin::Clear(_)
            )
        {
            value = Bits {
                value: signed(value.value, 32).cast_unsigned(),
                undefined: signed(value.undefined, 32).cast_unsigned(),
            };
        }
        self.pass(result, result_place, value, 0)
    }

    fn run_builtin(
        &mut self,
        builtin: Builtin,
        arguments: &[(Bits, Origin)],
        environment: &mut dyn Environment<'f>,
    ) -> Halting<Bits> {
        let [a, b, c] =
            [0, 1, 2].map(|position| arguments.get(position).map_or(Bits::default(), |argument| argument.0));
        let word = |position: usize, what| {
            deciding(arguments[position].0, arguments[position].1, what).map(|value| value as u64)
        };
        let nans = self.nans;
        let apply = |op, width, a, b| bits::apply(op, width, width, [a, b, Bits::default()], false, nans);
        Ok(match builtin {
            Builtin::Copy { may_overlap } => {
                if let length @ 1.. = word(2, "a length")? {
                    self.copy(
                        [word(0, "an address")?, word(1, "an address")?, length],
                        may_overlap,
                        environment,
                    )?;
                }
                a
            }
            Builtin::Set => {
                if let length @ 1.. = word(2, "a length")? {
                    self.fill(word(0, "an address")?, b, length, environment)?;
                }
                a
            }
            Builtin::Compare => {
                for offset in 0..word(2, "a length")? {
                    let first = self.byte(word(0, "an address")?.wrapping_add(offset), environment)?;
                    let second = self.byte(word(1, "an address")?.wrapping_add(offset), environment)?;
                    match first.known().zip(second.known()).map(|(first, second)| first.cmp(&second)) {
                        Some(Ordering::Equal) => {}
                        Some(_) => {
                            return Ok(Bits::defined(first.value.wrapping_sub(second.value) & mask(32)));
                        }
                        None => return Ok(Bits::undefined(32)),
                    }
                }
                Bits::defined(0)
            }
            Builtin::Length => {
                let (start, mut length) = (word(0, "an address")?, 0);
                while deciding(
                    self.byte(start.wrapping_add(length), environment)?,
                    Origin::READER,
                    "the length of a string",
                )? != 0
                {
                    length += 1;
                }
                Bits::defined(length.into())
            }
            Builtin::Uniform(Op::Fma, ty) => {
                bits::apply(Op::Fma, ty.bits(), ty.bits(), [a, b, c], false, nans)
            }
            Builtin::Uniform(op, ty) => {
                let divides = matches!(op, Op::UDiv | Op::SDiv | Op::URem | Op::SRem);
                if divides && deciding(b, arguments[1].1, "a divisor")? == 0 {
                    return halt(StopKind::UndefinedBehaviour, "a division by zero");
                }
                apply(op, ty.bits(), a, b)
            }
            Builtin::Shift(_, bits) if b.value >= bits.into() => Bits::undefined(bits),
            Builtin::Shift(op, bits) => apply(op, bits, a, b),
            Builtin::Count(op, _) if op != Op::Popcount && a == Bits::default() => Bits::undefined(32),
            Builtin::Count(op, bits) => apply(op, bits, a, b).field(0, 32),
            Builtin::CompareAndSwap(bits) => {
                let (address, bytes) = (word(2, "an address")?, u64::from(bits / 8));
                let old = self.load(address, bytes, environment)?;
                if deciding(apply(Op::Eq, bits, old, a).field(0, 1), Origin::READER, "a compare-and-swap")?
                    == 1
                {
                    self.store(address, bytes, b, environment)?;
                }
                old
            }
            Builtin::ReadModifyWrite(_, bits) | Builtin::Clear(bits) => {
                let (address, bytes) = (word(1, "an address")?, u64::from(bits / 8));
                let old = self.load(address, bytes, environment)?;
                let new = match builtin {
                    Builtin::ReadModifyWrite(op, _) => op.map_or(a, |op| apply(op, bits, old, a)),
                    _ => apply(Op::And, bits, old, apply(Op::Xor, bits, a, Bits::defined(mask(bits)))),
                };
                self.store(address, bytes, new, environment)?;
                old
            }
        })
    }

    /// Loads one byte of a scan, which counts as a step.
    fn byte(&mut self, address: u64, environment: &mut dyn Environment<'f>) -> Halting<Bits> {
        self.fuel = self.fuel.saturating_sub(1);
        self.load(address, 1, environment)
    }
}
