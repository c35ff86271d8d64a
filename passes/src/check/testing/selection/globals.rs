//! The variables and functions of an IR file, among those that llc has left in the MIR file.

use std::collections::BTreeMap;

use rllc_mir::llvm_ir::{ConstantSymbol, Module, Tokens};
use rllc_mir::{Instr, IrGlobalId, MachineFunction, SymbolKind};
use rllc_targets::semantics::mask;

use crate::check::testing::inputs::{Destination, Input, Inputs};
use crate::simulate::run::{Bits, Machine, Settings};

/// A larger initialiser counts as the same only if its text is.
const MOST_COMPARED_BYTES: u64 = 1 << 24;

/// The module whose globals both functions run among.
pub fn shared_module([translated, selected]: [&MachineFunction; 2]) -> &Module {
    if selected.module().span().is_some() { selected.module() } else { translated.module() }
}

#[derive(Default)]
pub struct Globals {
    /// By each one's address in the later file: its size, and its address in the earlier.
    places: BTreeMap<u64, (u64, u64)>,
    /// The name of one whose contents differ.
    changed: Option<String>,
}

impl Globals {
    /// Compares the modules of two functions.
    pub fn new(functions: [&MachineFunction; 2]) -> Self {
        let (mut globals, modules) = (Self::default(), [functions[0].module(), shared_module(functions)]);
        if std::ptr::eq(modules[0], modules[1]) {
            return globals;
        }
        let [mut earlier, mut later] =
            modules.map(|module| Machine::with_module(vec![functions[0]], module, Settings::default()));
        let mut aliases = Vec::new();
        for (global, name) in modules[0].written_global_names() {
            let (Some(other), Some(was), Some(is)) =
                (modules[1].global(&name), earlier.address_of(&name), later.address_of(&name))
            else {
                continue;
            };
            let keyword = modules[0].global_function(global).map_or_else(
                || modules[0].global_text(global).map_or("", |text| text.keyword),
                |_| "function",
            );
            if keyword == "alias" {
                aliases.push((global, was, is));
                continue;
            }
            globals.places.insert(is, (modules[0].variable_size(global).unwrap_or(0), was));
            let is_kept = keyword == "function"
                || later.is_shared(is) == (keyword == "global")
                    && has_same_contents(modules, [global, other], &mut later, is);
            if !is_kept {
                globals.changed.get_or_insert_with(|| modules[0].global_name(global));
            }
        }
        let moved = aliases.into_iter().find(|&(_, was, is)| globals.in_earlier(is) != was);
        globals.changed = globals.changed.take().or(moved.map(|(alias, ..)| modules[0].global_name(alias)));
        globals
    }

    /// Why two functions cannot run among the same globals.
    pub fn obstacle(&self, functions: [&MachineFunction; 2]) -> Option<String> {
        if let Some(name) = &self.changed {
            return Some(format!("the IR of the two files differs in @{name}"));
        }
        let ([translated, _], shared) = (functions, shared_module(functions));
        let symbols = translated.instrs().flat_map(Instr::operands).filter_map(|operand| operand.symbol());
        let mut names = symbols
            .filter(|symbol| symbol.kind == SymbolKind::Global)
            .filter_map(|symbol| Some(translated.text(symbol.name()?)));
        let lost = names.find(|name| !shared.has_global(name))?;
        Some(format!("the IR of the later file has no @{lost}"))
    }

    fn in_earlier(&self, address: u64) -> u64 {
        match self.places.range(..=address).next_back() {
            Some((&start, &(size, was))) if address - start <= size => was + (address - start),
            _ => address,
        }
    }

    /// Inputs for a run of the IR file by itself, whose globals may lie elsewhere.
    pub fn for_earlier(&self, inputs: &Inputs) -> Inputs {
        let mut moved = Inputs::default();
        for (&input, given) in &inputs.0 {
            let to = match input.to {
                Destination::Memory(address, bytes) => Destination::Memory(self.in_earlier(address), bytes),
                register => register,
            };
            let halves = [given.value >> 64, given.value & mask(64)];
            let [high, low] = halves.map(|half| u128::from(self.in_earlier(half as u64)));
            moved.set(Input { to, ..input }, high << 64 | low);
        }
        moved
    }
}

/// Whether a variable of the earlier module has the bytes that a machine of the later has at an address.
fn has_same_contents(
    modules: [&Module; 2],
    globals: [IrGlobalId; 2],
    later: &mut Machine<'_>,
    address: u64,
) -> bool {
    let Some(initializer) = modules[0].initializer(globals[0]) else {
        return modules[1].initializer(globals[1]).is_none();
    };
    let [old, new] = [0, 1].map(|side| modules[side].global_text(globals[side])?.rest.items().next());
    let is_whole = old.is_some_and(|text| Tokens::new(text).trees().count() > 1);
    if is_whole && old == new {
        return true;
    }
    let bytes = modules[0].constant_bytes(initializer, MOST_COMPARED_BYTES, &mut |symbol| match symbol {
        ConstantSymbol::Global(name) => later.address_of(name),
        ConstantSymbol::Block { .. } => None,
    });
    bytes.is_some_and(|constant| {
        let is_open = |offset: usize| {
            let run = constant.undefined.partition_point(|run| run.end <= offset);
            constant.undefined.get(run).is_some_and(|run| run.contains(&offset))
        };
        constant.bytes.iter().enumerate().all(|(offset, &byte)| {
            is_open(offset) || later.peek(address + offset as u64) == Some(Bits::defined(byte.into()))
        })
    })
}
