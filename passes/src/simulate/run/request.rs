//! One call of a function with given arguments, and what came of it.

use std::ops::ControlFlow;

use rllc_mir::llvm_ir::IrParameter;
use rllc_mir::{Block, Instr, MachineFunction, PhysReg, RegOperand};
use rllc_targets::semantics::{Link, Meaning, Passed, Passing, RegisterRef, Semantics, mask, signed};

use super::image::FIRST_STACK_POINTER;
use super::passing::converted;
use super::stop::{Halting, deciding};
use super::{Bits, Environment, Isolated, Limits, Machine, Settings, Stop, Value};

/// The value of an argument or of a register.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Argument {
    /// An integer, or a number that is converted if the parameter is a float.
    Integer(i128),
    /// A floating-point number, which is rounded to the parameter's type.
    Float(f64),
    /// A pointer to an object that holds these bytes. [`Outcome::buffers`] has them afterwards.
    Bytes(Vec<u8>),
}

/// Why a [`Run`] could not start.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BadRequest(String);

fn refuse<T>(cause: String) -> Result<T, BadRequest> {
    Err(BadRequest(cause))
}

/// An instruction that has run, for a trace.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step<'f> {
    /// The instruction.
    pub instr: Instr<'f>,
    /// How many callers its function has.
    pub depth: usize,
    /// Each definition with its value. A call has none, since it is reported before its callee runs.
    pub results: Vec<(RegOperand, Value)>,
}

/// How often a block was entered.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BlockCount<'f> {
    /// The block.
    pub block: Block<'f>,
    /// The count, which is not 0.
    pub count: u64,
}

/// What came of a [`Run`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome<'f> {
    /// Why the function did not return, if it did not.
    pub stop: Option<Stop<'f>>,
    /// The bits of the return value, if the function returned a scalar. Without a type in the IR, that is the
    /// one register that its return reads.
    pub result: Option<u128>,
    /// The return value as a number, if its type is `half`, `float` or `double`.
    pub float_result: Option<f64>,
    /// How many instructions ran, without those that emit no code.
    pub steps: u64,
    /// The bytes of each [`Argument::Bytes`] at the end, those of arguments before those of registers. A byte
    /// with an undefined bit is `None`.
    pub buffers: Vec<Vec<Option<u8>>>,
    /// The blocks that ran, in the order of the functions and their text.
    pub blocks: Vec<BlockCount<'f>>,
}

/// A call of one of a file's functions, which [`execute`](Self::execute) carries out.
#[must_use]
pub struct Run<'f, 't> {
    functions: &'f [MachineFunction],
    name: String,
    arguments: Vec<Argument>,
    registers: Vec<(String, Argument)>,
    limits: Limits,
    trace: Option<&'t mut dyn FnMut(Step<'f>) -> ControlFlow<()>>,
}

impl<'f, 't> Run<'f, 't> {
    /// A call of the function with a name. `functions` are those of one file.
    pub fn new(functions: &'f [MachineFunction], name: &str) -> Self {
        let (arguments, registers) = Default::default();
        Self {
            functions,
            name: name.to_owned(),
            arguments,
            registers,
            limits: Limits::default(),
            trace: None,
        }
    }

    /// Adds arguments, which go where the C calling convention puts them. Their types are those of the IR's
    /// parameters. Where it has none, an integer fills a register and a float is a `double`.
    pub fn arguments(mut self, arguments: impl IntoIterator<Item = Argument>) -> Self {
        self.arguments.extend(arguments);
        self
    }

    /// Sets a physical register, such as `x0`, after the arguments.
    pub fn register(mut self, name: &str, value: Argument) -> Self {
        self.registers.push((name.to_owned(), value));
        self
    }

    /// Replaces the default limits.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Has each instruction reported once it has its results. To break stops the run, as at a limit.
    pub fn trace(self, report: &'t mut dyn FnMut(Step<'f>) -> ControlFlow<()>) -> Self {
        Self { trace: Some(report), ..self }
    }

    /// Runs the function until it returns or stops.
    pub fn execute(mut self) -> Result<Outcome<'f>, BadRequest> {
        let Some(index) = self.functions.iter().position(|function| function.name() == self.name) else {
            return refuse(format!("there is no function `{}`", self.name));
        };
        let function = &self.functions[index];
        let mut settings = Settings { limits: self.limits, ..Settings::default() };
        if self.trace.is_some() {
            settings.reported = Some(|_| true);
        }
        let mut machine = Machine::new(self.functions, settings);
        self.pass_arguments(&mut machine, function)?;
        for (name, value) in &self.registers {
            set_register(&mut machine, function, name, value)?;
        }

        let result_type = function
            .ir()
            .filter(|ir| !ir.returns_void())
            .map(|ir| Passed::of(function.module(), ir.return_type()));
        let returned = machine.run(index, &mut Tracer(self.trace.take())).and_then(|last| {
            result(&mut machine, result_type, last).map_err(|halt| machine.stop(*halt, index))
        });
        let result = returned.as_ref().ok().copied().flatten();
        let float_result = match (result, result_type) {
            (Some(bits), Some(Some(Passed::Float(width)))) => {
                Some(f64::from_bits(converted(Bits::defined(bits), width, 64).value as u64))
            }
            _ => None,
        };
        let mut blocks = Vec::new();
        for (index, function) in self.functions.iter().enumerate() {
            let counts = function
                .blocks()
                .map(|block| BlockCount { block, count: machine.block_runs(index, block.id()) });
            blocks.extend(counts.filter(|counted| counted.count > 0));
        }
        let mut buffers = Vec::new();
        for (start, size) in machine.buffers.clone() {
            buffers.push(
                (start..start + size).map(|address| Some(machine.peek(address)?.known()? as u8)).collect(),
            );
        }
        Ok(Outcome { stop: returned.err(), result, float_result, steps: machine.steps(), buffers, blocks })
    }

    fn pass_arguments(
        &self,
        machine: &mut Machine<'f>,
        function: &MachineFunction,
    ) -> Result<(), BadRequest> {
        let (name, given) = (function.name(), self.arguments.len());
        let parameters: Vec<IrParameter> = function.ir().iter().flat_map(|ir| ir.parameters()).collect();
        let is_variadic = function.ir().is_some_and(|ir| ir.is_variadic());
        let is_too_few = given < parameters.len() && (given > 0 || self.registers.is_empty());
        if is_too_few || given > parameters.len() && !parameters.is_empty() && !is_variadic {
            let plural = if parameters.len() == 1 { "" } else { "s" };
            return refuse(format!("`{name}` takes {} argument{plural}, not {given}", parameters.len()));
        }
        let is_c =
            matches!(function.calling_convention(), "ccc" | "fastcc" | "coldcc" | "aarch64_vector_pcs");
        if given > 0 && !is_c {
            return refuse(format!(
                "`{name}` has the convention {}, so set its registers in place of arguments",
                function.calling_convention()
            ));
        }

        let (mut types, mut values) = (Vec::new(), Vec::new());
        for (position, argument) in self.arguments.iter().enumerate() {
            let parameter = parameters.get(position).copied();
            let is_special = |parameter: IrParameter| {
                ["byval", "sret", "inreg", "nest", "swiftself", "swifterror", "inalloca"]
                    .iter()
                    .any(|name| parameter.has_attribute(name))
            };
            let passed = match (parameter, argument) {
                (Some(parameter), _) => {
                    Passed::of(function.module(), parameter.type_text).filter(|_| !is_special(parameter))
                }
                // Targets pass the floats among variadic arguments in ways of their own.
                (None, Argument::Float(_)) => Some(Passed::Float(64)).filter(|_| !is_variadic),
                (None, _) => Some(Passed::Integer(machine.abi().convention.word_bits)),
            };
            let Some(passed) = passed else {
                return refuse(format!(
                    "argument {} of `{name}` is not passed as a plain scalar, so set its register",
                    position + 1
                ));
            };
            let bits = bits_of(machine, argument, passed)
                .map_err(|cause| BadRequest(format!("argument {} {cause}", position + 1)))?;
            // Without an attribute, the bits of a register above a narrow argument are not the callee's to use.
            values.push(match parameter {
                Some(parameter) if parameter.has_attribute("signext") => {
                    Bits::defined(signed(bits, passed.bits()).cast_unsigned())
                }
                Some(parameter) if parameter.has_attribute("zeroext") => Bits::defined(bits),
                // AAPCS64 has the caller extend a `bool` to a byte.
                _ => Bits::undefined(128).with_field(0, passed.bits().max(8), Bits::defined(bits)),
            });
            types.push(passed);
        }
        let Some(places) = machine.abi().convention.arguments(&types) else {
            return refuse(format!(
                "the place of some argument of `{name}` is not known, so set its registers"
            ));
        };
        for ((passed, place), value) in types.into_iter().zip(places).zip(values) {
            machine
                .pass(passed, place, value, FIRST_STACK_POINTER)
                .map_err(|halt| BadRequest(halt.message))?;
        }
        Ok(())
    }
}

/// The bits of an argument of a type, or what is wrong with it.
fn bits_of(machine: &mut Machine<'_>, argument: &Argument, passed: Passed) -> Result<u128, String> {
    let float = |number: f64, width| converted(Bits::defined(number.to_bits().into()), 64, width).value;
    let number = match (argument, passed) {
        (Argument::Float(number), Passed::Float(width)) => return Ok(float(*number, width)),
        (Argument::Integer(number), Passed::Float(width)) => return Ok(float(*number as f64, width)),
        (Argument::Integer(number), Passed::Integer(_)) => *number,
        (Argument::Bytes(bytes), Passed::Integer(32..)) => {
            machine.add_buffer(bytes).ok_or("does not fit in the memory")?.into()
        }
        (Argument::Bytes(_), _) => return Err("cannot be a pointer".to_owned()),
        (Argument::Float(_), _) => return Err("must be an integer".to_owned()),
    };
    let (width, bits) = (passed.bits(), number.cast_unsigned() & mask(passed.bits()));
    if bits != number.cast_unsigned() && signed(bits, width) != number {
        return Err(format!("does not fit in {width} bits"));
    }
    Ok(bits)
}

fn set_register(
    machine: &mut Machine<'_>,
    function: &MachineFunction,
    name: &str,
    value: &Argument,
) -> Result<(), BadRequest> {
    let (facts, name) = (function.facts(), name.trim_start_matches('$'));
    let register = facts.find_reg(&name.to_ascii_lowercase()).map(RegisterRef::whole);
    let Some((register, width)) =
        register.and_then(|register| Some((register, machine.read(register)?.width())))
    else {
        let advice = rllc_mir::did_you_mean(name, facts.regs().map(|reg| facts.reg_name(reg)));
        return refuse(format!(
            "{} has no register ${name}{}",
            facts.name(),
            advice.map(|advice| format!("; {advice}")).unwrap_or_default()
        ));
    };
    let passed = match (value, width) {
        (Argument::Float(_), 16 | 32) => Passed::Float(width),
        (Argument::Float(_), 64..) => Passed::Float(64),
        _ => Passed::Integer(width.min(128)),
    };
    let bits = bits_of(machine, value, passed)
        .map_err(|cause| BadRequest(format!("the value of ${name} {cause}")))?;
    let mut whole = Value::new(width, Bits::defined(bits));
    for offset in (128..width).step_by(128) {
        whole.set_field(offset, 128, Bits::default());
    }
    machine.write(register, &whole);
    Ok(())
}

/// The return value. `ty` is absent if the IR gives none, and holds nothing if it is not a scalar.
fn result<'f>(
    machine: &mut Machine<'f>,
    ty: Option<Option<Passed>>,
    last: Instr<'f>,
) -> Halting<Option<u128>> {
    let convention = &machine.abi().convention;
    let (bits, origin) = match ty {
        Some(passed) => {
            let Some((passed, place)) = passed.and_then(|passed| Some((passed, convention.result(passed)?)))
            else {
                return Ok(None);
            };
            // Another convention, or a soft-float ABI, has its result elsewhere.
            let first = match place {
                Passing::Integers(regs) => regs[0],
                Passing::Float(reg) => reg,
                Passing::Stack(..) => return Ok(None),
            };
            if !last.is_call() && !last.reads_reg(first) && returned_registers(machine, last).next().is_some()
            {
                return Ok(None);
            }
            machine.receive(passed, place, 0, &mut Isolated)?
        }
        None => {
            let [reg] = returned_registers(machine, last).collect::<Vec<_>>()[..] else { return Ok(None) };
            match machine.read(RegisterRef::whole(reg)).map(|value| value.width()) {
                Some(width @ ..=128) => machine.low_bits(reg, width),
                _ => return Ok(None),
            }
        }
    };
    deciding(bits, origin, "the result").map(Some)
}

/// The registers that a return reads for its caller.
fn returned_registers<'f>(machine: &Machine<'f>, last: Instr<'f>) -> impl Iterator<Item = PhysReg> + use<'f> {
    let (function, link, results) =
        (last.function(), machine.abi().link, machine.abi().convention.integer_results);
    let used = last
        .uses()
        .filter(move |used| !used.is_undef() && !last.is_call())
        .filter_map(|used| used.reg.phys());
    used.filter(move |&reg| {
        results.contains(&reg) || link != Link::Register(reg) && !function.is_reserved(reg)
    })
}

struct Tracer<'f, 't>(Option<&'t mut dyn FnMut(Step<'f>) -> ControlFlow<()>>);

impl<'f> Environment<'f> for Tracer<'f, '_> {
    fn executed(&mut self, machine: &mut Machine<'f>, instr: Instr<'f>) -> ControlFlow<()> {
        self.0.as_mut().map_or(ControlFlow::Continue(()), |report| report(machine.step_of(instr)))
    }
}

impl<'f> Machine<'f> {
    /// An instruction that has just run, with its results.
    pub(crate) fn step_of(&mut self, instr: Instr<'f>) -> Step<'f> {
        let defs = instr
            .defs()
            .filter(|def| !(instr.is_call() || instr.is_bundle() || def.is_implicit() && def.is_dead()));
        let results = defs.filter_map(|def| Some((def, self.read(def.into())?))).collect();
        Step { instr, depth: self.frames.len() - 1, results }
    }
}

/// The instructions of a function that cannot run for lack of semantics, each with the name of its opcode or
/// its intrinsic.
pub fn lacking_semantics(function: &MachineFunction) -> Vec<(Instr<'_>, &str)> {
    let (mut semantics, mut meaning) = (Semantics::new(function.subtarget()), Meaning::default());
    let lacking = function.instrs().filter(|&instr| semantics.expand(instr, &mut meaning).is_err());
    lacking.map(|instr| (instr, Semantics::rule_name(instr))).collect()
}
