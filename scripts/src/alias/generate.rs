//! Random functions whose pointers are computed in the ways that the analysis has rules for.

use fastrand::Rng;

use super::program::{Flags, Node, OBJECT_BYTES, Operation, Program, SHARED_OBJECTS, telling_number};

pub const DECLARATIONS: &str = "\
@big = global [48 x i8] zeroinitializer
@small = global i32 0
declare ptr @move(ptr)
declare ptr @same(ptr returned)
declare ptr @give(ptr captures(ret: address, provenance))
declare ptr @look(ptr captures(none))
declare i1 @again()
";

/// Element types with their sizes, which are the same in every layout.
const ELEMENTS: [(&str, i128); 7] =
    [("i8", 1), ("i8", 1), ("i16", 2), ("i32", 4), ("[3 x i8]", 3), ("[3 x i32]", 12), ("<{ i8, i32 }>", 5)];
/// Types that take a second index, with the stride of each index.
const SEQUENCES: [(&str, [i128; 2]); 3] =
    [("[3 x i16]", [6, 2]), ("[3 x i32]", [12, 4]), ("<4 x i24>", [16, 3])];
const OPCODES: [&str; 14] = [
    "add",
    "add",
    "add",
    "sub",
    "mul",
    "mul",
    "shl",
    "or",
    "or disjoint",
    "and",
    "lshr",
    "ashr",
    "udiv",
    "urem",
];

struct Generator<'a> {
    nodes: Vec<Node>,
    /// The instructions of the block that is being written.
    block: String,
    width: u32,
    random: &'a mut Rng,
}

pub fn program(name: String, width: u32, random: &mut Rng) -> Program {
    let mut generator = Generator { nodes: Vec::new(), block: String::new(), width, random };
    let parameters = generator.inputs();
    generator.instructions();
    let entry = std::mem::take(&mut generator.block);

    let loop_start = generator.nodes.len();
    let firsts = [generator.pointer(), generator.pointer(), generator.integer()];
    let phis = firsts.map(|first| generator.like(first, Operation::Phi { first, next: first }));
    generator.instructions();
    let mut head = String::new();
    for (phi, first) in phis.into_iter().zip(firsts) {
        let next = generator.of_type(phi);
        generator.nodes[phi].operation = Operation::Phi { first, next };
        let [name, first, next] = [phi, first, next].map(|node| &generator.nodes[node].name);
        head +=
            &format!("  {name} = phi {} [ {first}, %entry ], [ {next}, %loop ]\n", generator.type_of(phi));
    }

    let Generator { nodes, mut block, .. } = generator;
    for node in &nodes {
        if let Some(bytes) = node.accessed {
            block += &format!("  store i{} 0, ptr {}, align 1\n", bytes * 8, node.name);
        }
    }
    let text = format!(
        "define void @{name}({parameters}) {{\nentry:\n{entry}  br label %loop\nloop:\n{head}{block}  \
         %again = call i1 @again()\n  br i1 %again, label %loop, label %exit\nexit:\n  ret void\n}}\n"
    );
    Program { name, text, nodes, loop_start }
}

impl Generator<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(0..choices.len())]
    }

    fn add_integer(&mut self, bits: u32, operation: Operation) -> usize {
        let name = match operation {
            Operation::Constant(number) => number.to_string(),
            _ => format!("%v{}", self.nodes.len()),
        };
        self.nodes.push(Node { name, bits, accessed: None, operation });
        self.nodes.len() - 1
    }

    fn add_pointer(&mut self, operation: Operation) -> usize {
        let node = self.add_integer(self.width, operation);
        self.nodes[node].accessed = Some(self.pick(&[1, 1, 2, 4, 4, 8]));
        node
    }

    /// Adds a node of another's type.
    fn like(&mut self, model: usize, operation: Operation) -> usize {
        match self.nodes[model].accessed {
            Some(_) => self.add_pointer(operation),
            None => self.add_integer(self.nodes[model].bits, operation),
        }
    }

    fn type_of(&self, node: usize) -> String {
        let node = &self.nodes[node];
        if node.accessed.is_some() { "ptr".to_owned() } else { format!("i{}", node.bits) }
    }

    fn typed(&self, node: usize) -> String {
        format!("{} {}", self.type_of(node), self.nodes[node].name)
    }

    fn define(&mut self, node: usize, instruction: &str) {
        self.block += &format!("  {} = {instruction}\n", self.nodes[node].name);
    }

    /// An earlier node that is no constant, and more often a recent one, so that chains form.
    fn earlier(&mut self, fits: impl Fn(&Node) -> bool) -> usize {
        let is_wanted = |node: &Node| fits(node) && !matches!(node.operation, Operation::Constant(_));
        let all: Vec<usize> = (0..self.nodes.len()).filter(|&at| is_wanted(&self.nodes[at])).collect();
        let from = if self.random.u32(0..4) == 0 { 0 } else { all.len().saturating_sub(3) };
        self.pick(&all[from..])
    }

    fn pointer(&mut self) -> usize {
        self.earlier(|node| node.accessed.is_some())
    }

    fn integer(&mut self) -> usize {
        self.earlier(|node| node.accessed.is_none() && node.bits > 1)
    }

    fn of_type(&mut self, model: usize) -> usize {
        let (bits, is_pointer) = (self.nodes[model].bits, self.nodes[model].accessed.is_some());
        self.earlier(|node| node.bits == bits && node.accessed.is_some() == is_pointer)
    }

    fn flags(&mut self) -> Flags {
        Flags { signed: self.random.u32(0..3) != 0, unsigned: self.random.u32(0..3) == 0 }
    }

    /// Adds the objects and the parameters in a random order, and gives the list of the latter.
    fn inputs(&mut self) -> String {
        let mut parameters = Vec::new();
        for bits in [1, 1, 8, 32, 64, self.width] {
            let node = self.add_integer(bits, Operation::Input);
            parameters.push(self.typed(node));
        }
        let mut objects = Vec::from_iter((0..OBJECT_BYTES.len()).chain([0]));
        self.random.shuffle(&mut objects);
        for object in objects {
            if object == 0 || object == SHARED_OBJECTS {
                let node = self.add_pointer(Operation::Within((object != 0).then_some(object)));
                let attribute = if object == 0 { "" } else { "noalias " };
                parameters.push(format!("ptr {attribute}{}", self.nodes[node].name));
                continue;
            }
            let node = self.add_pointer(Operation::StartOf(object));
            match object {
                1 => self.nodes[node].name = "@big".to_owned(),
                2 => self.nodes[node].name = "@small".to_owned(),
                _ => {
                    let bits = self.pick(&[32, 128]);
                    self.define(node, &format!("alloca i8, i{bits} {}, align 1", OBJECT_BYTES[object]));
                }
            }
        }
        parameters.join(", ") + ", ptr %slot"
    }

    fn instructions(&mut self) {
        for _ in 0..self.random.u32(3..14) {
            match self.random.u32(0..16) {
                0..4 => self.binary(),
                4..6 => self.cast(),
                6..8 => self.select(),
                8 => self.launder(),
                9 if self.random.u32(0..4) == 0 => self.chain(),
                _ => self.gep(),
            }
        }
    }

    fn binary(&mut self) {
        let (opcode, left) = (self.pick(&OPCODES), self.integer());
        let bits = self.nodes[left].bits;
        let right = match opcode {
            "shl" | "lshr" | "ashr" => {
                Some(self.pick(&[0, 1, 2, 3, i128::from(bits) - 2, i128::from(bits) - 1]))
            }
            "udiv" | "urem" => Some(self.random.i128(1..6)),
            _ => (self.random.u32(0..6) != 0).then(|| telling_number(bits, self.random)),
        };
        let right = match right {
            Some(number) => self.add_integer(bits, Operation::Constant(number)),
            None => self.of_type(left),
        };
        let no_wrap =
            if matches!(opcode, "add" | "sub" | "mul" | "shl") { self.flags() } else { Flags::default() };
        let node = self.add_integer(bits, Operation::Binary { opcode, operands: [left, right], no_wrap });
        let flags = words(&[(no_wrap.unsigned, "nuw"), (no_wrap.signed, "nsw")]);
        self.define(node, &format!("{opcode}{flags} {}, {}", self.typed(left), self.nodes[right].name));
    }

    fn cast(&mut self) {
        let from = self.integer();
        let from_bits = self.nodes[from].bits;
        let bits = self.pick(&Vec::from_iter([8, 16, 32, 64].into_iter().filter(|&bits| bits != from_bits)));
        let opcode = if bits < from_bits { "trunc" } else { self.pick(&["sext", "zext"]) };
        let non_negative = opcode == "zext" && self.random.u32(0..3) == 0;
        let node = self.add_integer(bits, Operation::Cast { opcode, from, non_negative });
        self.define(
            node,
            &format!("{opcode}{} {} to i{bits}", words(&[(non_negative, "nneg")]), self.typed(from)),
        );
    }

    fn select(&mut self) {
        let first = if self.random.u32(0..4) == 0 { self.integer() } else { self.pointer() };
        let (condition, second) = (self.earlier(|node| node.bits == 1), self.of_type(first));
        let node = self.like(first, Operation::Select { condition, arms: [first, second] });
        let [condition, first, second] = [condition, first, second].map(|operand| self.typed(operand));
        self.define(node, &format!("select {condition}, {first}, {second}"));
    }

    fn gep(&mut self) {
        let base = self.pointer();
        let (element, strides) = if self.random.u32(0..5) == 0 {
            let (sequence, strides) = self.pick(&SEQUENCES);
            (sequence, strides.to_vec())
        } else {
            let (element, stride) = self.pick(&ELEMENTS);
            (element, vec![stride])
        };
        let (mut indices, mut operands) = (Vec::new(), self.typed(base));
        for stride in strides {
            let number = telling_number(self.width, self.random);
            let is_constant = self.random.bool();
            let index = if is_constant {
                self.add_integer(self.width, Operation::Constant(number))
            } else {
                self.integer()
            };
            operands += &format!(", {}", self.typed(index));
            indices.push((index, stride));
        }
        let no_wrap = self.flags();
        let in_bounds = no_wrap.signed && self.random.u32(0..4) != 0;
        let flags = words(&[
            (in_bounds, "inbounds"),
            (no_wrap.signed && !in_bounds, "nusw"),
            (no_wrap.unsigned, "nuw"),
        ]);
        let node = self.add_pointer(Operation::Gep { base, indices, in_bounds, no_wrap });
        self.define(node, &format!("getelementptr{flags} {element}, {operands}"));
    }

    /// More steps than the analysis takes at once.
    fn chain(&mut self) {
        let mut base = self.pointer();
        for _ in 0..self.random.u32(10..16) {
            let number = self.random.i128(-1..3);
            let indices = vec![(self.add_integer(self.width, Operation::Constant(number)), 1)];
            let instruction = format!("getelementptr i8, {}, i{} {number}", self.typed(base), self.width);
            base = self.add_pointer(Operation::Gep {
                base,
                indices,
                in_bounds: false,
                no_wrap: Flags::default(),
            });
            self.define(base, &instruction);
        }
    }

    fn launder(&mut self) {
        let from = self.pointer();
        let (pointer, width, step) = (self.typed(from), self.width, format!("%t{}", self.nodes.len()));
        let (preparation, instruction, moves) = match self.random.u32(0..7) {
            0 => (String::new(), format!("call ptr @move({pointer})"), true),
            1 => (String::new(), format!("call ptr @same({pointer})"), false),
            2 => (String::new(), format!("call ptr @give({pointer})"), true),
            3 => (String::new(), format!("call ptr @look({pointer}) [ \"keep\"({pointer}) ]"), true),
            4 => (format!("store {pointer}, ptr %slot"), "load ptr, ptr %slot".to_owned(), false),
            5 => (
                format!("{step} = ptrtoint {pointer} to i{width}"),
                format!("inttoptr i{width} {step} to ptr"),
                false,
            ),
            _ => (
                format!("{step} = getelementptr i8, {pointer}, <2 x i32> zeroinitializer"),
                format!("extractelement <2 x ptr> {step}, i32 1"),
                false,
            ),
        };
        if !preparation.is_empty() {
            self.block += &format!("  {preparation}\n");
        }
        let node = self.add_pointer(Operation::Laundered { from, moves });
        self.define(node, &instruction);
    }
}

/// The words that are on, each after a space.
fn words(flags: &[(bool, &str)]) -> String {
    flags.iter().filter(|(is_on, _)| *is_on).flat_map(|(_, word)| [" ", word]).collect()
}
