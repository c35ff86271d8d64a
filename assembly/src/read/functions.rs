//! Turns the instructions and labels of a file into machine functions with their control flow.

use rllc_mir::{
    BlockId, InstrId, MachineFunction, NewInstr, Operand, Place, Probability, Reg, Span, SymbolKind,
    SymbolOperand,
};
use rustc_hash::FxHashMap;

use super::{Label, ReadInstr};
use crate::exits::{Exit, exit_of};
use crate::forms::Value;
use crate::syntax::Syntax;

/// Gives an empty function its blocks, and returns the ids of the instructions. `first` is the position of `instrs`
/// among the file's.
pub(super) fn fill(
    function: &mut MachineFunction,
    syntax: &Syntax,
    (instrs, first): (&[ReadInstr], usize),
    labels: &[Label<'_>],
) -> Vec<InstrId> {
    let mut graph =
        Graph { entry: function.new_block(None), labels: FxHashMap::default(), exits: Vec::new() };
    let mut labels = labels.iter().peekable();
    let (mut block, mut is_ended, mut falls_through) = (graph.entry, true, true);
    let mut ids = Vec::with_capacity(instrs.len());
    for (position, instr) in (first..).zip(instrs) {
        let label = labels.peek().filter(|label| label.position == position);
        if is_ended || label.is_some() {
            let next = function.new_block_written_at(
                label.map_or(Span { end: instr.span.start, ..instr.span }, |it| it.span),
            );
            if falls_through {
                function.add_successor(block, next, Probability::UNKNOWN);
            }
            block = next;
        }
        while let Some(label) = labels.next_if(|label| label.position == position) {
            graph.labels.entry(label.name).or_default().push(block);
        }
        let new = new_instr(syntax, function, instr);
        ids.push(function.insert(Place::End(block), new));
        let exit = exit_of(syntax, instr.opcode, instr.matched.form().mnemonic, instr.operands());
        (is_ended, falls_through) = (exit.is_some(), exit.as_ref().is_none_or(|exit| exit.falls_through));
        graph.exits.extend(exit.map(|exit| (block, exit)));
    }
    graph.add_edges(function);
    ids
}

fn new_instr(syntax: &Syntax, function: &mut MachineFunction, instr: &ReadInstr) -> NewInstr {
    let defs = syntax.facts.opcode(instr.opcode).num_defs();
    let mut new = NewInstr::new(instr.opcode).written_at(instr.span);
    for (index, value) in instr.operands().iter().enumerate() {
        // PowerPC's assembler has a 0 for the base that an update form writes.
        let is_tied = |(position, _): &(usize, _)| {
            syntax.facts.operands(instr.opcode).get(*position).and_then(|it| it.tied_to()) == Some(index)
        };
        let value = match value {
            Value::Imm(_) if index < defs => {
                instr.operands().iter().enumerate().find(is_tied).map_or(value, |(_, base)| base)
            }
            _ => value,
        };
        new = new.operand(match value {
            Value::Reg(reg) if index < defs => Operand::def_of(reg.map_or(Reg::NONE, Reg::from)),
            Value::Reg(reg) => Operand::use_of(reg.map_or(Reg::NONE, Reg::from)),
            Value::Imm(number) => Operand::from(*number),
            Value::Symbol(text) => {
                let id = function.intern(text).0;
                Operand::Symbol(SymbolOperand { kind: SymbolKind::McSymbol, id, offset: 0, flags: 0 })
            }
        });
    }
    new.operands(instr.timed_as.map(|pseudo| Operand::from(i64::from(pseudo.0))))
}

struct Graph<'a> {
    /// An empty block before all others, so that a loop may start at the first instruction.
    entry: BlockId,
    /// A numeric label may be defined many times.
    labels: FxHashMap<&'a str, Vec<BlockId>>,
    exits: Vec<(BlockId, Exit<'a>)>,
}

impl Graph<'_> {
    fn block_named(&self, name: &str, from: BlockId) -> Option<BlockId> {
        let Some(number) =
            name.strip_suffix(['b', 'f']).filter(|_| name.starts_with(|it: char| it.is_ascii_digit()))
        else {
            return self.labels.get(name)?.first().copied();
        };
        let blocks = self.labels.get(number)?;
        let before = blocks.partition_point(|block| block.0 <= from.0);
        blocks.get(if name.ends_with('b') { before.checked_sub(1)? } else { before }).copied()
    }

    fn add_edges(&self, function: &mut MachineFunction) {
        for (from, exit) in &self.exits {
            if let Some(to) = exit.target.and_then(|name| self.block_named(name, *from))
                && !function.block(*from).successors().contains(&to)
            {
                function.add_successor(*from, to, Probability::UNKNOWN);
            }
        }
        // Jump tables are not read. What nothing leads to is taken for a case of the last indirect jump above it,
        // or else for another way into the function.
        let mut jumps =
            self.exits.iter().filter(|(_, exit)| exit.is_indirect).map(|&(from, _)| from).peekable();
        let mut source = self.entry;
        let orphans =
            function.blocks().skip(1).filter(|block| block.predecessors().iter().all(|&it| it == block.id()));
        for orphan in orphans.map(|block| block.id()).collect::<Vec<_>>() {
            while let Some(jump) = jumps.next_if(|jump| jump.0 < orphan.0) {
                source = jump;
            }
            function.add_successor(source, orphan, Probability::UNKNOWN);
        }
    }
}
