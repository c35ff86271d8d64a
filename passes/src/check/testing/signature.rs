//! What the IR says of the registers in which a function takes its arguments and gives its result.

use rllc_mir::llvm_ir::{IrFunction, IrInstruction, IrParameter, Module, Tokens, TypeShape};
use rllc_mir::{MachineFunction, PhysReg};
use rllc_targets::semantics::{Convention, NanRule, Op, Passed, Passing, evaluate, mask, signed};

use crate::simulate::run::OPEN_MEMORY;

/// Attributes that move a parameter from the place that its type would give it.
const SPECIAL: [&str; 9] =
    ["byval", "sret", "inreg", "nest", "swiftself", "swifterror", "swiftasync", "inalloca", "preallocated"];
/// Promises about a value that nothing in the code repeats.
const VALUE_PROMISES: [&str; 4] = ["signext", "zeroext", "range", "nofpclass"];
const POINTER_PROMISES: [&str; 3] = ["align", "nonnull", "dereferenceable"];
/// Promises about the result of a call that no made-up value is held to.
const UNKEPT_PROMISES: [&str; 5] = ["nofpclass", "fast", "nnan", "ninf", "nsz"];
/// What came before the `memory` attribute.
const OLDER_EFFECTS: [&str; 6] = [
    "readnone",
    "readonly",
    "writeonly",
    "argmemonly",
    "inaccessiblememonly",
    "inaccessiblemem_or_argmemonly",
];
/// Functions of the C library whose results llc knows.
const KNOWN_RESULTS: [&str; 8] =
    ["memcpy", "memmove", "memset", "mempcpy", "strcpy", "strncpy", "strcat", "strncat"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Extension {
    #[default]
    None,
    Zero,
    Sign,
}

/// The values that an input may have.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Domain {
    /// Of the register or the bytes.
    pub width: u32,
    /// How many of the low bits the type has, if that is known.
    pub typed_bits: Option<u32>,
    pub extension: Extension,
    /// Whether it is a `float` that is held as a `double`.
    pub is_widened_float: bool,
    /// The alignment, if it is a pointer.
    pub pointer: Option<u64>,
    pub is_nonnull: bool,
    pub is_noalias: bool,
    /// The first value and the one after the last, which may wrap.
    pub range: Option<(u128, u128)>,
}

impl Domain {
    pub fn any(width: u32) -> Self {
        Self { width, ..Self::default() }
    }

    /// The value itself if it is allowed, or else a near one.
    pub fn fit(&self, mut value: u128) -> u128 {
        let bits = self.typed_bits.unwrap_or(self.width).min(self.width);
        if let Some((first, end)) = self.range
            && let count @ 1.. = end.wrapping_sub(first) & mask(bits)
        {
            value = first.wrapping_add((value.wrapping_sub(first) & mask(bits)) % count);
        }
        if let Some(alignment) = self.pointer {
            value &= mask(bits) & !u128::from(alignment - 1);
            if self.is_nonnull && value < OPEN_MEMORY.into() {
                value += u128::from(OPEN_MEMORY);
            }
        }
        if self.is_widened_float {
            let convert =
                |value, from, to| evaluate(Op::FConvert, from, to, [value, 0, 0], NanRule::Canonical);
            value = convert(convert(value & mask(64), 64, 32), 32, 64);
        }
        mask(self.width)
            & match self.extension {
                Extension::None => value,
                Extension::Zero => value & mask(bits),
                Extension::Sign => signed(value & mask(bits), bits).cast_unsigned(),
            }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Signature {
    parameters: Vec<(PhysReg, Domain)>,
    result: Vec<(PhysReg, Domain)>,
    /// Whether some promise is about a value whose place is not known, so that an input may break it.
    pub has_unplaced_parameter_promise: bool,
    pub has_unplaced_result_promise: bool,
    /// The same for the promises about parameters that only instruction selection knows of.
    pub has_promise_for_selection: bool,
    /// Whether a call promises that its callee leaves the caller's stack objects alone.
    pub is_marked_tail: bool,
    pub effects: MemoryEffects,
}

/// What a function may do to memory in general, and to what its arguments point to.
#[derive(Clone, Copy, Debug)]
pub(super) struct MemoryEffects {
    pub reads_any: bool,
    pub writes_any: bool,
    pub reads_arguments: bool,
    pub writes_arguments: bool,
    pub writes_nothing: bool,
}

impl Default for MemoryEffects {
    fn default() -> Self {
        Self::parse("readwrite")
    }
}

impl MemoryEffects {
    /// What is sure of a function that the back end may know more about.
    pub fn none() -> Self {
        Self::parse("none")
    }

    fn of(ir: IrFunction<'_>) -> Self {
        match ir.attribute("memory") {
            Some(stated) => Self::parse(stated),
            None if OLDER_EFFECTS.iter().any(|name| ir.has_attribute(name)) => Self::none(),
            None => Self::default(),
        }
    }

    /// What is left if both lists hold.
    fn within(self, other: Self) -> Self {
        Self {
            reads_any: self.reads_any && other.reads_any,
            writes_any: self.writes_any && other.writes_any,
            reads_arguments: self.reads_arguments && other.reads_arguments,
            writes_arguments: self.writes_arguments && other.writes_arguments,
            writes_nothing: self.writes_nothing || other.writes_nothing,
        }
    }

    /// Reads a list such as `read, argmem: readwrite`.
    fn parse(list: &str) -> Self {
        let items = || list.split(',').map(str::trim);
        let any = items().find(|item| !item.contains(':')).unwrap_or("none");
        let arguments = items().find_map(|item| item.strip_prefix("argmem")).unwrap_or(any);
        Self {
            reads_any: any.contains("read"),
            writes_any: any.contains("write"),
            reads_arguments: arguments.contains("read"),
            writes_arguments: arguments.contains("write"),
            writes_nothing: !list.contains("write"),
        }
    }
}

impl Signature {
    /// `used` are the argument registers that the code names. They show whether the convention is the one assumed.
    pub fn new(
        ir: IrFunction<'_>,
        convention: &Convention,
        used: &[PhysReg],
        code: &MachineFunction,
    ) -> Self {
        let mut signature = Self { effects: MemoryEffects::of(ir), ..Self::default() };
        let is_c = matches!(ir.calling_convention(), "ccc" | "fastcc" | "coldcc" | "aarch64_vector_pcs");
        let promises =
            |parameter: IrParameter<'_>| VALUE_PROMISES.iter().any(|name| parameter.has_attribute(name));

        let parameters: Vec<IrParameter<'_>> = ir.parameters().collect();
        let mut types = Vec::new();
        for &parameter in parameters.iter().take_while(|_| is_c) {
            let is_special = SPECIAL.iter().any(|name| parameter.has_attribute(name));
            let Some(passed) = Passed::of(ir.module(), parameter.type_text).filter(|_| !is_special) else {
                break;
            };
            types.push(passed);
        }
        let places = convention.arguments(&types).unwrap_or_default();
        for (position, &parameter) in parameters.iter().enumerate() {
            match places.get(position) {
                Some(&place) => {
                    signature.parameters.extend(domains(ir.module(), parameter, place, convention))
                }
                None => signature.has_unplaced_parameter_promise |= promises(parameter),
            }
            signature.has_unplaced_parameter_promise |= parameter.has_attribute("nofpclass");
            let is_in_register =
                matches!(places.get(position), Some(Passing::Integers(_) | Passing::Float(_)));
            let is_promised = promises(parameter)
                || parameter.type_text == "i1"
                || POINTER_PROMISES.iter().any(|name| parameter.has_attribute(name));
            signature.has_promise_for_selection |= is_promised && !is_in_register;
        }
        let overlaps = |a: PhysReg, b: PhysReg| code.facts().regs_overlap(a, b);
        let is_stray = |&reg: &PhysReg| {
            convention.integers.iter().chain(convention.floats).any(|&argument| overlaps(argument, reg))
                && !signature.parameters.iter().any(|&(placed, _)| overlaps(placed, reg))
        };
        if places.len() == parameters.len() && !ir.is_variadic() && used.iter().any(is_stray) {
            signature.parameters.clear();
            signature.has_promise_for_selection = true;
            signature.has_unplaced_parameter_promise = parameters.iter().copied().any(promises);
        }

        let result = IrParameter { type_text: ir.return_type(), attributes: result_attributes(ir) };
        let passed = Passed::of(ir.module(), result.type_text).filter(|_| is_c);
        match passed.and_then(|passed| convention.result(passed)) {
            Some(place) => signature.result = domains(ir.module(), result, place, convention),
            None => signature.has_unplaced_result_promise = promises(result),
        }
        signature
    }

    /// Adds what a call of the IR states beyond its callee's declaration, or in place of one.
    pub fn add_call_site(
        &mut self,
        site: &IrInstruction<'_>,
        declared: Option<IrFunction<'_>>,
        convention: &Convention,
        module: &Module,
    ) {
        let Some(call) = site.call else { return };
        let [here, there] = [call.prefix, declared.map_or("", result_attributes)]
            .map(|attributes| IrParameter { type_text: site.ty, attributes });
        let result = IrParameter { attributes: &format!("{} {}", here.attributes, there.attributes), ..here };
        let place = Passed::of(module, site.ty).and_then(|passed| convention.result(passed));
        self.result = place.map(|place| domains(module, result, place, convention)).unwrap_or_default();
        let is_stated_twice =
            |name: &&str| here.attribute(name).zip(there.attribute(name)).is_some_and(|(a, b)| a != b);
        self.has_unplaced_result_promise = UNKEPT_PROMISES.iter().any(|name| result.has_attribute(name))
            || site.attachment("!range").is_some()
            || result.has_attribute("range") && !matches!(place, Some(Passing::Integers([_])))
            || ["range", "align"].iter().any(is_stated_twice)
            || call.arguments().any(|argument| argument.attribute("returned").is_some())
            || declared.is_some_and(is_seen_through);
        self.is_marked_tail = site.has("tail");
        if let Some(stated) = call.own_attribute("memory") {
            self.effects = self.effects.within(MemoryEffects::parse(stated));
        } else if OLDER_EFFECTS.iter().any(|name| call.own_attribute(name).is_some()) {
            self.effects = MemoryEffects::none();
        }
    }

    pub fn parameter(&self, function: &MachineFunction, reg: PhysReg) -> Option<Domain> {
        domain_of(&self.parameters, function, reg)
    }

    pub fn result(&self, function: &MachineFunction, reg: PhysReg) -> Option<Domain> {
        domain_of(&self.result, function, reg)
    }
}

/// Whether llc may use an argument in place of a function's result, or call another function in its place.
fn is_seen_through(callee: IrFunction<'_>) -> bool {
    let name = callee.name();
    KNOWN_RESULTS.contains(&&*name) || name.starts_with("__") && name.ends_with("_chk")
}

fn domain_of(placed: &[(PhysReg, Domain)], function: &MachineFunction, reg: PhysReg) -> Option<Domain> {
    placed.iter().find(|(placed, _)| function.facts().regs_overlap(*placed, reg)).map(|&(_, domain)| domain)
}

/// The words of a function's header up to its name, among which the result's attributes are.
fn result_attributes(ir: IrFunction<'_>) -> &str {
    let header = ir.module().source().slice(ir.span());
    header.split('@').next().unwrap_or_default()
}

fn domains(
    module: &Module,
    parameter: IrParameter<'_>,
    place: Passing,
    convention: &Convention,
) -> Vec<(PhysReg, Domain)> {
    let bits = Passed::of(module, parameter.type_text).map_or(0, Passed::bits);
    let mut domain = Domain { typed_bits: Some(bits), ..Domain::default() };
    match place {
        Passing::Float(reg) => {
            if bits == 32 && convention.holds_floats_as_doubles {
                (domain.typed_bits, domain.is_widened_float) = (Some(64), true);
            }
            vec![(reg, domain)]
        }
        Passing::Integers(&[reg]) => {
            if matches!(module.type_shape(parameter.type_text), TypeShape::Pointer(_)) {
                let alignment = parameter.attribute("align").and_then(|text| text.parse().ok());
                domain.pointer = Some(alignment.filter(|&bytes: &u64| bytes.is_power_of_two()).unwrap_or(1));
                domain.is_nonnull =
                    ["nonnull", "dereferenceable"].iter().any(|name| parameter.has_attribute(name));
                domain.is_noalias = parameter.has_attribute("noalias");
            }
            // Conventions extend a `bool` and a short pointer without an attribute.
            if parameter.has_attribute("signext") {
                domain.extension = Extension::Sign;
            } else if parameter.has_attribute("zeroext") || bits == 1 || domain.pointer.is_some() {
                domain.extension = Extension::Zero;
            }
            domain.range = parameter.attribute("range").and_then(parse_range);
            vec![(reg, domain)]
        }
        Passing::Integers(regs) => regs.iter().map(|&reg| (reg, Domain::default())).collect(),
        Passing::Stack(..) => Vec::new(),
    }
}

/// Reads `i32 0, 10`.
fn parse_range(text: &str) -> Option<(u128, u128)> {
    let mut bounds = Tokens::new(text).items().map(|item| item.split(' ').next_back()?.parse::<i128>().ok());
    Some((bounds.next()??.cast_unsigned(), bounds.next()??.cast_unsigned()))
}
