//! Evaluates a rule for one instruction.

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Block, BlockId, Instr, LiteralKind, MachineFunction, Name, Operand, RegOperand};
use rustc_hash::FxHashMap;

use super::language::{Builtin, Expr, Span, Table};
use super::{Abi, Action, Effect, MAX_SCALAR_BITS, Meaning, Op, Term, TermId, tables};

/// Why an instruction has no meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoSemantics {
    #[error("the opcode has no semantics")]
    NoRule,
    /// The rule leaves these operands out.
    #[error("the opcode has no semantics for {0}")]
    NotCovered(&'static str),
    /// The instruction is malformed, or the rule is at fault.
    #[error("the operands do not fit the opcode's semantics: {0}")]
    Misfit(&'static str),
}

impl NoSemantics {
    /// A return or a tail call leaves the stack pointer elsewhere than the caller had it.
    pub const CALLEE_POPS: Self = Self::NotCovered("a callee that pops its arguments");
}

pub(super) const WRONG_ARGUMENTS: NoSemantics = NoSemantics::Misfit("a function has the wrong arguments");

pub(super) type Expanded<T> = Result<T, NoSemantics>;

/// What an expression of a rule stands for.
#[derive(Clone, Copy, Debug)]
pub(super) enum Value<'f> {
    Nothing,
    /// A number that is known now. It takes its width from where it is used.
    Integer(i128),
    /// A string of the table.
    Phrase(&'static str),
    /// An operand such as a predicate.
    Text(&'f str),
    Term(TermId),
    /// A conversion to the width of the place where it is used. Without an operation it pads with undefined bits.
    Elastic(Option<Op>, TermId),
    Undefined,
    /// A run of the rule's operands. They are read only when their value is needed.
    Operands {
        first: usize,
        count: usize,
    },
    Register(RegOperand),
    /// The bytes that `mem_access` describes.
    Memory,
    /// An operation, a built-in, a `def`, or a lambda with the start of its frame.
    Function(&'static Expr, usize),
}

impl Value<'_> {
    /// One of the rule's operands.
    pub fn operand(position: usize) -> Self {
        Self::Operands { first: position, count: 1 }
    }
}

/// The semantics of a target's instructions.
pub struct Semantics<'f> {
    pub(super) table: &'static Table,
    pub(super) abi: Abi,
    pub(super) register_widths: FxHashMap<rllc_mir::PhysReg, u32>,
    /// The instructions with a `pre-instr-symbol`, in the function that last needed them.
    pub(super) labels: Option<(&'f MachineFunction, FxHashMap<&'f str, Instr<'f>>)>,
    variables: Vec<Value<'f>>,
}

impl<'f> Semantics<'f> {
    /// The first call for a target parses its table.
    pub fn new(subtarget: &Subtarget) -> Self {
        let (table, abi) = tables::of(subtarget);
        Self { table, abi, register_widths: FxHashMap::default(), labels: None, variables: Vec::new() }
    }

    pub fn abi(&self) -> &Abi {
        &self.abi
    }

    /// Whether an opcode or an intrinsic has a rule, which may still leave some operands out.
    pub fn has_rule(&self, name: &str) -> bool {
        self.table.rules.contains_key(name)
    }

    /// The name of an instruction's rule: that of its intrinsic, else that of its opcode.
    pub fn rule_name(instr: Instr<'f>) -> &'f str {
        match intrinsic(instr) {
            Some((_, name)) => argument(instr.function().text(name)).trim_start_matches('@'),
            None if instr.is_opaque() => instr.written_name(),
            None => instr.name(),
        }
    }

    /// Replaces `meaning` by that of an instruction. A PHI has none of its own: see [`Self::expand_phis`].
    pub fn expand(&mut self, instr: Instr<'f>, meaning: &mut Meaning) -> Result<(), NoSemantics> {
        meaning.terms.clear();
        meaning.effects.clear();
        if instr.is_phi() || instr.is_debug() {
            return Ok(());
        }
        meaning.terms.spreads_poison = instr.opcode_flags().contains(rllc_mir::facts::OpcodeFlags::PRE_ISEL);
        // A facts file may give the name to an opcode with other operands.
        if !instr.facts().is_built_in_opcode(instr.opcode()) {
            return Err(NoSemantics::NoRule);
        }
        let entry = self.table.rules.get(Self::rule_name(instr)).ok_or(NoSemantics::NoRule)?;
        if has_broken_tie(instr) {
            return Err(NoSemantics::Misfit("tied operands are in different registers"));
        }
        if instr.is_opaque() {
            return Err(NoSemantics::NotCovered("operands that rllc does not know"));
        }
        let rule = &self.table.functions[entry.function];
        let hidden = intrinsic(instr).map(|(position, _)| position);
        let operands = instr.explicit_operands().len().saturating_sub(hidden.is_some().into());
        let rest = rule.rest_of(operands).ok_or(NoSemantics::Misfit("there are too many or too few"))?;

        self.variables.clear();
        let mut first = 0;
        for span in &rule.parameters {
            let count = if let Span::Exactly(count) = *span { count } else { rest };
            self.variables.push(Value::Operands { first, count });
            first += count;
        }
        self.variables.extend(entry.bindings.iter().map(literal));
        self.variables.resize(rule.variables, Value::Nothing);
        let mut expansion = Expansion::new(self, instr, meaning);
        expansion.hidden_operand = hidden;
        expansion.evaluate(&rule.body, 0)?;
        expansion.undefine_other_results()
    }

    /// Replaces `meaning` by what the PHIs of a block do on the edge from a predecessor.
    pub fn expand_phis(&mut self, from: BlockId, to: Block<'f>, meaning: &mut Meaning) {
        meaning.terms.clear();
        meaning.effects.clear();
        for phi in
            to.instrs().take_while(|instr| instr.is_phi() || instr.is_debug()).filter(|instr| instr.is_phi())
        {
            let mut expansion = Expansion::new(self, phi, meaning);

            let input = phi.phi_inputs().find(|input| input.2 == from);
            let value = input.and_then(|(position, ..)| expansion.term(Value::operand(position)).ok());
            // A register of a type that nothing can read needs no value.
            let _ = expansion
                .assign(Value::operand(0), value.map_or(Value::Undefined, |term| Value::Elastic(None, term)));
        }
    }
}

/// The encoding has one field for two tied operands, so the processor would not read what the rule does.
fn has_broken_tie(instr: Instr<'_>) -> bool {
    instr.uses().any(|used| {
        let def = used.tied_to().and_then(|position| instr.reg(position)?.phys());
        used.reg.phys().zip(def).is_some_and(|(used, def)| used != def)
    })
}

/// The position and the name of the intrinsic that a generic instruction calls.
fn intrinsic(instr: Instr<'_>) -> Option<(usize, Name)> {
    let position = instr.explicit_def_count();
    match instr.operand(position)? {
        Operand::Literal(LiteralKind::Intrinsic, name) => Some((position, *name)),
        _ => None,
    }
}

/// The `eq` of `intpred(eq)`.
pub(super) fn argument(literal: &str) -> &str {
    literal.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')')).unwrap_or(literal)
}

fn literal<'f>(expr: &'static Expr) -> Value<'f> {
    match *expr {
        Expr::Integer(number) => Value::Integer(number),
        Expr::Text(text) => Value::Phrase(text),
        _ => Value::Function(expr, 0),
    }
}

/// The expansion of one instruction.
pub(super) struct Expansion<'e, 'f> {
    pub semantics: &'e mut Semantics<'f>,
    pub instr: Instr<'f>,
    pub meaning: &'e mut Meaning,
    /// The position of the intrinsic's name, which a rule does not count among its operands.
    pub hidden_operand: Option<usize>,
    /// The address of `mem_access` and the width in bits, once they have been asked for.
    pub access: Option<(TermId, Option<u32>)>,
    /// The conditions of the enclosing `if`s that are decided at run time, each with the value that it has here.
    guards: Vec<(TermId, bool)>,
}

impl<'e, 'f> Expansion<'e, 'f> {
    fn new(semantics: &'e mut Semantics<'f>, instr: Instr<'f>, meaning: &'e mut Meaning) -> Self {
        Self { semantics, instr, meaning, hidden_operand: None, access: None, guards: Vec::new() }
    }

    fn evaluate(&mut self, expr: &'static Expr, frame: usize) -> Expanded<Value<'f>> {
        Ok(match expr {
            Expr::Integer(_) | Expr::Text(_) | Expr::Op(_) | Expr::Builtin(_) | Expr::Def(_) => literal(expr),
            Expr::Lambda { .. } => Value::Function(expr, frame),
            Expr::Variable(variable) => self.semantics.variables[frame + variable],
            Expr::Register(name) => {
                let reg =
                    self.instr.facts().find_reg(name).ok_or(NoSemantics::Misfit("a register is unknown"))?;
                Value::Register(RegOperand::new(reg, rllc_mir::RegFlags::empty()))
            }
            Expr::Call(callee, arguments) => {
                let callee = self.evaluate(callee, frame)?;
                let arguments = self.evaluate_all(arguments, frame)?;
                self.call(callee, &arguments)?
            }
            Expr::If(parts) => self.choose(parts, frame)?,
            Expr::Match(subject, arms) => {
                let subject = self.evaluate(subject, frame)?;
                let subject = self.read(subject)?;
                let is_subject = |constant: &Expr| match (constant, subject) {
                    (Expr::Integer(a), Value::Integer(b)) => *a == b,
                    (Expr::Text(a), Value::Text(b) | Value::Phrase(b)) => *a == b,
                    _ => false,
                };
                if !matches!(subject, Value::Integer(_) | Value::Text(_) | Value::Phrase(_)) {
                    return Err(NoSemantics::Misfit("an immediate is expected"));
                }
                let arm = arms.iter().find(|arm| arm.0.is_empty() || arm.0.iter().any(is_subject));
                self.evaluate(&arm.ok_or(NoSemantics::NotCovered("this immediate"))?.1, frame)?
            }
            Expr::Let(variable, value) => {
                self.semantics.variables[frame + variable] = self.evaluate(value, frame)?;
                Value::Nothing
            }
            Expr::Assign(sides) => {
                let value = self.evaluate(&sides[1], frame)?;
                if let Expr::Call(callee, arguments) = &sides[0]
                    && **callee == Expr::Builtin(Builtin::Slice)
                {
                    let slice = self.evaluate_all(arguments, frame)?;
                    let (offset, width) = self.bit_range(slice[1], slice[2])?;
                    self.assign_bits(slice[0], offset, width, value)?;
                } else {
                    let place = self.evaluate(&sides[0], frame)?;
                    self.assign(place, value)?;
                }
                Value::Nothing
            }
            Expr::Block(statements) => {
                let mut last = Value::Nothing;
                for statement in statements {
                    last = self.evaluate(statement, frame)?;
                }
                last
            }
        })
    }

    fn evaluate_all(
        &mut self,
        exprs: &'static [Expr],
        frame: usize,
    ) -> Expanded<smallvec::SmallVec<[Value<'f>; 4]>> {
        let mut values = smallvec::SmallVec::new();
        for expr in exprs {
            values.push(self.evaluate(expr, frame)?);
        }
        Ok(values)
    }

    pub fn call(&mut self, callee: Value<'f>, arguments: &[Value<'f>]) -> Expanded<Value<'f>> {
        let Value::Function(function, frame) = callee else { return Err(WRONG_ARGUMENTS) };
        match function {
            Expr::Op(op) => self.apply(*op, arguments),
            Expr::Builtin(builtin) if builtin.arity().contains(&arguments.len()) => {
                self.builtin(*builtin, arguments)
            }
            Expr::Def(function) => self.call_def(*function, arguments),
            Expr::Lambda { first_parameter, parameters, body } if *parameters == arguments.len() => {
                self.semantics.variables[frame + first_parameter..][..*parameters].copy_from_slice(arguments);
                self.evaluate(body, frame)
            }
            _ => Err(WRONG_ARGUMENTS),
        }
    }

    pub fn call_def(&mut self, function: usize, arguments: &[Value<'f>]) -> Expanded<Value<'f>> {
        let function = &self.semantics.table.functions[function];
        if function.parameters.len() != arguments.len() {
            return Err(WRONG_ARGUMENTS);
        }
        let frame = self.semantics.variables.len();
        self.semantics.variables.extend_from_slice(arguments);
        self.semantics.variables.resize(frame + function.variables, Value::Nothing);
        let result = self.evaluate(&function.body, frame)?;
        self.semantics.variables.truncate(frame);
        match result {
            Value::Function(Expr::Lambda { .. }, _) => {
                Err(NoSemantics::Misfit("a lambda outlives its variables"))
            }
            _ => Ok(result),
        }
    }

    fn choose(
        &mut self,
        [condition, then, otherwise]: &'static [Expr; 3],
        frame: usize,
    ) -> Expanded<Value<'f>> {
        let condition = self.evaluate(condition, frame)?;
        let condition = self.read(condition)?;
        if let Ok(known) = self.integer(condition) {
            return self.evaluate(if known != 0 { then } else { otherwise }, frame);
        }
        let condition = self.sized(condition, 1)?;
        let mut arms = [Value::Nothing; 2];
        for (value, (arm, holds)) in arms.iter_mut().zip([(then, true), (otherwise, false)]) {
            self.guards.push((condition, holds));
            *value = self.evaluate(arm, frame)?;
            self.guards.pop();
        }
        let choice = match arms {
            [Value::Nothing, _] | [_, Value::Nothing] => return Ok(Value::Nothing),
            [a, b] => [Value::Term(condition), a, b],
        };
        self.apply(Op::Select, &choice)
    }

    /// Adds an effect, under the conditions of the enclosing `if`s. A load happens whatever they are.
    pub fn effect(&mut self, action: Action) -> Expanded<Value<'f>> {
        let terms = &mut self.meaning.terms;
        let mut condition = None;
        for &(mut guard, holds) in self.guards.iter().rev() {
            let zero = terms.constant(0, 1);
            if !holds {
                guard = terms.apply(Op::Eq, &[guard, zero], 1);
            }
            // A choice, since poison in an inner condition must not matter where the outer one fails.
            condition =
                Some(condition.map_or(guard, |inner| terms.apply(Op::Select, &[guard, inner, zero], 1)));
        }
        let is_write = matches!(action, Action::Write { .. } | Action::WriteBits { .. });
        if condition.is_some() && (is_write || matches!(action, Action::Bulk(..) | Action::Lifetime { .. })) {
            return Err(NoSemantics::Misfit("a register is written under a condition"));
        }
        self.meaning.effects.push(Effect { condition, action });
        Ok(Value::Nothing)
    }

    /// Reads whole bytes, in the target's order.
    pub fn load(&mut self, address: TermId, bits: u32) -> TermId {
        let mut parts = Vec::new();
        for (address, _, width) in self.chunks(address, bits) {
            let part = self.meaning.terms.add(Term::Load(address), width);
            let effect = Effect { condition: None, action: Action::Load(part) };
            if !self.meaning.effects.contains(&effect) {
                self.meaning.effects.push(effect);
            }
            parts.push(part);
        }
        self.meaning.terms.join(&parts)
    }

    pub fn store(&mut self, address: TermId, value: TermId) -> Expanded<Value<'f>> {
        let bits = self.meaning.terms.width(value);
        if !bits.is_multiple_of(8) {
            return Err(NoSemantics::Misfit("a store is not of whole bytes"));
        }
        for (address, offset, width) in self.chunks(address, bits) {
            let value = self.meaning.terms.extract(value, offset, width);
            self.effect(Action::Store { address, value })?;
        }
        Ok(Value::Nothing)
    }

    /// The address, the first bit and the width of each scalar of an access, from the lowest bits.
    fn chunks(&mut self, address: TermId, bits: u32) -> Vec<(TermId, u32, u32)> {
        let is_big_endian = self.instr.subtarget().triple().is_big_endian();
        let chunk = |offset: u32| {
            let width = MAX_SCALAR_BITS.min(bits - offset);
            let bytes = (if is_big_endian { bits - offset - width } else { offset }) / 8;
            (self.displaced(address, bytes.into()), offset, width)
        };
        (0..bits).step_by(MAX_SCALAR_BITS as usize).map(chunk).collect()
    }
}
