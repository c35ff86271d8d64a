//! Cutting the body of a function of LLVM IR. What is left is mended, and printed with new names.
//!
//! No `undef` or `poison` is added: a value that loses its definition becomes a parameter.

use std::fmt::Write;

use rllc_mir::llvm_ir::{IrBlockId, IrFunction, IrInstruction, IrOperand, IrValueId, Tokens};
use rllc_mir::text::documents::offset_in;
use rustc_hash::{FxHashMap, FxHashSet};

/// One thing to take out of a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Cut {
    /// A parameter that nothing uses, or an instruction.
    Value(IrValueId),
    /// An instruction whose uses get its operand at a position.
    Bypass(IrValueId, usize),
    /// The way out of a block by the label at a position. A block that has none left returns.
    Edge(usize, usize),
    Metadata,
}

/// A function that has been read. A block's number is its position.
pub(crate) struct Body<'a> {
    function: IrFunction<'a>,
    blocks: Vec<Vec<(IrValueId, IrInstruction<'a>)>>,
    /// The type of each value that is used.
    types: FxHashMap<IrValueId, &'a str>,
}

fn operands<'a>(instruction: &IrInstruction<'a>) -> Vec<IrOperand<'a>> {
    let mut operands = instruction.operands.to_vec();
    operands.extend(instruction.call.map(|call| IrOperand { ty: "ptr", value: call.target }));
    operands
}

impl<'a> Body<'a> {
    pub(crate) fn read(function: IrFunction<'a>) -> Option<Self> {
        let blocks = function.blocks().ok()?;
        let used = blocks.iter().flatten().flat_map(|(_, instruction)| operands(instruction));
        let types = used.filter_map(|used| Some((function.operand_value(used.value)?, used.ty))).collect();
        Some(Self { function, blocks, types })
    }

    /// All but the terminators.
    fn inner(&self) -> impl Iterator<Item = &(IrValueId, IrInstruction<'a>)> {
        self.blocks.iter().flat_map(|block| &block[..block.len().saturating_sub(1)])
    }

    fn terminator(&self, block: usize) -> &IrInstruction<'a> {
        &self.blocks[block].last().expect("a block that was read has a terminator").1
    }

    pub(crate) fn instructions(&self) -> Vec<Cut> {
        self.inner().map(|&(value, _)| Cut::Value(value)).collect()
    }

    pub(crate) fn bypasses(&self) -> Vec<Cut> {
        let mut cuts = Vec::new();
        for (value, instruction) in self.inner().filter(|(_, instruction)| instruction.opcode != "phi") {
            for (position, operand) in operands(instruction).iter().enumerate() {
                let fits = self.types.get(value) == Some(&operand.ty) && operand.value.starts_with('%');
                cuts.extend(fits.then_some(Cut::Bypass(*value, position)));
            }
        }
        cuts
    }

    pub(crate) fn edges(&self) -> Vec<Cut> {
        let branches =
            (0..self.blocks.len()).filter(|&at| matches!(self.terminator(at).opcode, "br" | "switch"));
        branches
            .flat_map(|at| (0..self.terminator(at).blocks.len()).map(move |label| Cut::Edge(at, label)))
            .collect()
    }

    pub(crate) fn unused_parameters(&self) -> Vec<Cut> {
        let parameters = self.function.values().take(self.function.parameters().count());
        parameters.filter(|value| !self.types.contains_key(value)).map(Cut::Value).collect()
    }

    /// The whole definition after some cuts.
    pub(crate) fn without(&self, cuts: &FxHashSet<Cut>) -> Option<String> {
        let mut printer = Printer::new(self, cuts);
        let mut code = String::new();
        for head in (0..self.blocks.len()).filter(|&at| printer.heads[at] == Some(at)).collect::<Vec<_>>() {
            let _ = writeln!(code, "b{head}:");
            let mut next = Some(head);
            while let Some(block) = next {
                next = printer.merged_successor(block);
                printer.block(block, next.is_none(), &mut code)?;
            }
        }
        Some(format!("{} {{\n{code}}}", printer.header()?))
    }
}

struct Printer<'b, 'a> {
    body: &'b Body<'a>,
    cuts: &'b FxHashSet<Cut>,
    /// Of each block: the position and the block of each label that stays in its terminator.
    successors: Vec<Vec<(usize, usize)>>,
    /// One for each edge from a block that is reached.
    predecessors: Vec<Vec<usize>>,
    /// The first block of the chain that a block is printed in, if it is reached.
    heads: Vec<Option<usize>>,
    /// The operands that stand for values which are gone.
    replacements: FxHashMap<IrValueId, &'a str>,
    new_parameters: Vec<IrValueId>,
}

impl<'b, 'a> Printer<'b, 'a> {
    fn new(body: &'b Body<'a>, cuts: &'b FxHashSet<Cut>) -> Self {
        let count = body.blocks.len();
        let kept_labels = |block: usize| {
            let labels = body.terminator(block).blocks.iter().enumerate();
            let kept = labels.filter(|&(position, _)| !cuts.contains(&Cut::Edge(block, position)));
            kept.filter_map(|(position, label)| Some((position, body.function.operand_block(label)?.index())))
                .collect()
        };
        let mut printer = Self {
            body,
            cuts,
            successors: (0..count).map(kept_labels).collect(),
            predecessors: vec![Vec::new(); count],
            heads: vec![None; count],
            replacements: FxHashMap::default(),
            new_parameters: Vec::new(),
        };
        let (mut order, mut done) = (vec![0], 0);
        while let Some(&block) = order.get(done) {
            done += 1;
            for &(_, next) in &printer.successors[block] {
                order.extend((next != 0 && printer.predecessors[next].is_empty()).then_some(next));
                printer.predecessors[next].push(block);
            }
        }
        for block in order {
            let head = *printer.heads[block].get_or_insert(block);
            if let Some(next) = printer.merged_successor(block) {
                printer.heads[next] = Some(head);
            }
            printer.find_replacements(block);
        }
        printer
    }

    /// The block that goes on where another ends, if neither has a choice.
    fn merged_successor(&self, block: usize) -> Option<usize> {
        let [(_, next)] = self.successors[block][..] else { return None };
        let is_branch = matches!(self.body.terminator(block).opcode, "br" | "switch");
        (is_branch && next != 0 && self.predecessors[next].len() == 1).then_some(next)
    }

    /// The value that a PHI gets on each edge that is left.
    fn incoming(&self, block: usize, phi: &IrInstruction<'a>) -> Vec<(&'a str, usize)> {
        let source = |label: &&str| self.body.function.operand_block(label).map(IrBlockId::index);
        let on_edge = |&from: &usize| {
            let position = phi.blocks.iter().position(|label| source(label) == Some(from))?;
            Some((phi.operands.get(position)?.value, from))
        };
        self.predecessors[block].iter().filter_map(on_edge).collect()
    }

    fn find_replacements(&mut self, block: usize) {
        for (value, instruction) in &self.body.blocks[block] {
            let bypassed = operands(instruction).into_iter().enumerate();
            let mut bypassed =
                bypassed.filter(|&(position, _)| self.cuts.contains(&Cut::Bypass(*value, position)));
            if instruction.opcode == "phi"
                && let [(only, _)] = self.incoming(block, instruction)[..]
            {
                self.replacements.insert(*value, only);
            } else if let Some((_, operand)) = bypassed.next() {
                self.replacements.insert(*value, operand.value);
            }
        }
    }

    /// A part of an instruction, on one line and with the new names.
    fn renamed(&mut self, text: &'a str) -> Option<String> {
        let (mut out, mut end) = (String::new(), 0);
        for token in Tokens::new(text) {
            let start = offset_in(text, token);
            out.extend((start > end && end > 0).then_some(' '));
            end = start + token.len();
            match self.body.function.operand_block(token) {
                Some(block) => _ = write!(out, "%b{}", block.index()),
                None => out += &self.value_name(token)?,
            }
        }
        Some(out)
    }

    /// Any token that is no value stays. Replacements may go round in a circle only in IR that llc refuses.
    fn value_name(&mut self, mut token: &'a str) -> Option<String> {
        for _ in 0..=self.replacements.len() {
            let Some(value) = self.body.function.operand_value(token) else { return Some(token.to_owned()) };
            let Some(&replacement) = self.replacements.get(&value) else {
                if self.cuts.contains(&Cut::Value(value)) && !self.new_parameters.contains(&value) {
                    self.new_parameters.push(value);
                }
                return Some(format!("%v{}", value.index()));
            };
            token = replacement;
        }
        None
    }

    fn block(&mut self, block: usize, has_terminator: bool, out: &mut String) -> Option<()> {
        let instructions = &self.body.blocks[block];
        for (position, (value, instruction)) in instructions.iter().enumerate() {
            let is_last = position + 1 == instructions.len();
            if self.cuts.contains(&Cut::Value(*value))
                || self.replacements.contains_key(value)
                || is_last && !has_terminator
            {
                continue;
            }
            let text = match instruction.opcode {
                "br" | "switch" => self.branch(block)?,
                "phi" => self.phi(block, instruction)?,
                _ => self.renamed(self.without_metadata(instruction.text))?,
            };
            let name = self.body.types.contains_key(value).then(|| format!("%v{} = ", value.index()));
            let _ = writeln!(out, "  {}{text}", name.unwrap_or_default());
        }
        Some(())
    }

    fn without_metadata(&self, text: &'a str) -> &'a str {
        let kept = Tokens::new(text).items().take_while(|item| !item.starts_with('!')).last();
        let kept = kept.filter(|_| self.cuts.contains(&Cut::Metadata));
        kept.map_or(text, |last| &text[..offset_in(text, last) + last.len()])
    }

    fn phi(&mut self, block: usize, phi: &IrInstruction<'a>) -> Option<String> {
        let mut pairs = Vec::new();
        for (value, from) in self.incoming(block, phi) {
            pairs.push(format!("[ {}, %b{} ]", self.renamed(value)?, self.heads[from]?));
        }
        Some(format!("phi {} {}", phi.ty, pairs.join(", ")))
    }

    fn branch(&mut self, block: usize) -> Option<String> {
        let (branch, result) = (self.body.terminator(block), self.body.function.return_type());
        Some(match self.successors[block].clone()[..] {
            [] if result == "void" => "ret void".to_owned(),
            [] => format!("ret {result} zeroinitializer"),
            [(_, only)] => format!("br label %b{only}"),
            _ if branch.opcode == "br" => self.renamed(self.without_metadata(branch.text))?,
            [(_, default), ref cases @ ..] => {
                let IrOperand { ty, value } = *branch.operands.first()?;
                let mut text = format!("switch {ty} {}, label %b{default} [", self.renamed(value)?);
                for &(position, to) in cases {
                    let _ = write!(text, " {ty} {}, label %b{to}", branch.operands.get(position)?.value);
                }
                text + " ]"
            }
        })
    }

    /// All before the body, which must have been printed.
    fn header(&self) -> Option<String> {
        let (function, mut parameters) = (self.body.function, Vec::new());
        for (value, parameter) in function.values().zip(function.parameters()) {
            if !self.cuts.contains(&Cut::Value(value)) {
                let name =
                    Tokens::new(parameter.attributes).trees().last().filter(|last| last.starts_with('%'));
                let attributes =
                    &parameter.attributes[..parameter.attributes.len() - name.map_or(0, str::len)];
                let typed = format!("{} {attributes}", parameter.type_text);
                parameters.push(format!("{} %v{}", typed.trim_end(), value.index()));
            }
        }
        for value in &self.new_parameters {
            parameters.push(format!("{} %v{}", self.body.types.get(value)?, value.index()));
        }
        parameters.extend(function.is_variadic().then(|| "...".to_owned()));

        let text = function.module().source().slice(function.span());
        let (start, rest) = text.split_at((function.name_span().end - function.span().start) as usize);
        let mut tokens = Tokens::new(rest);
        tokens.parenthesized()?;
        let (after, mut suffix) = (tokens.rest(), "");
        while tokens.tree().is_some_and(|tree| !tree.starts_with('{')) {
            suffix = tokens.since(after);
        }
        Some(format!("{start}({}) {suffix}", parameters.join(", ")).trim_end().to_owned())
    }
}
