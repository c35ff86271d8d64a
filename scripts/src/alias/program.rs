//! A generated function, and its meaning by the language reference. It is an entry block and one
//! loop, at whose end every pointer is accessed. None of this shares code with the analysis.

use std::collections::HashSet;

use fastrand::Rng;

/// The size of every object. Object `n` starts at `(n + 1) * OBJECT_SPACING`.
pub const OBJECT_BYTES: [u64; 7] = [48, 48, 4, 48, 48, 48, 8];
/// Any pointer parameter may point into the objects below this: the heap and two globals.
pub const SHARED_OBJECTS: usize = 3;
const OBJECT_SPACING: u64 = 4096;
const ITERATIONS: usize = 3;

#[derive(Clone, Copy, Default)]
pub struct Flags {
    pub signed: bool,
    pub unsigned: bool,
}

/// Operands are positions in [`Program::nodes`].
pub enum Operation {
    Input,
    Constant(i128),
    StartOf(usize),
    /// Somewhere in an object, or in any shared one.
    Within(Option<usize>),
    Binary {
        opcode: &'static str,
        operands: [usize; 2],
        no_wrap: Flags,
    },
    Cast {
        opcode: &'static str,
        from: usize,
        non_negative: bool,
    },
    /// Each index with its stride.
    Gep {
        base: usize,
        indices: Vec<(usize, i128)>,
        in_bounds: bool,
        no_wrap: Flags,
    },
    Select {
        condition: usize,
        arms: [usize; 2],
    },
    Phi {
        first: usize,
        next: usize,
    },
    /// A pointer that has passed through memory, a call or an integer, and may have moved on the way.
    Laundered {
        from: usize,
        moves: bool,
    },
}

pub struct Node {
    /// As an operand.
    pub name: String,
    pub bits: u32,
    /// The bytes that are accessed through a pointer; none for an integer.
    pub accessed: Option<u64>,
    pub operation: Operation,
}

pub struct Program {
    pub name: String,
    pub text: String,
    pub nodes: Vec<Node>,
    /// The first node of the loop.
    pub loop_start: usize,
}

/// A value that is not poison. A pointer may access only the object that it is based on.
#[derive(Clone, Copy)]
struct Value {
    unsigned: i128,
    signed: i128,
    object: usize,
}

impl Value {
    fn new(number: i128, bits: u32, object: usize) -> Self {
        let unsigned = number & ((1 << bits) - 1);
        Self { unsigned, signed: unsigned - (unsigned >> (bits - 1) << bits), object }
    }

    fn holds(self, bytes: u64) -> bool {
        let start = start_of(self.object);
        self.unsigned >= start
            && self.unsigned + i128::from(bytes) <= start + i128::from(OBJECT_BYTES[self.object])
    }
}

fn start_of(object: usize) -> i128 {
    (object as i128 + 1) * i128::from(OBJECT_SPACING)
}

/// Mostly a small number, and otherwise one near which sums and products wrap.
pub fn telling_number(bits: u32, random: &mut Rng) -> i128 {
    let near = match random.u32(0..12) {
        0 => 1 << (bits - 1),
        1 => (1 << bits) / random.i128(3..13) * random.i128(-2..3),
        _ => 0,
    };
    Value::new(near + random.i128(-3..5), bits, 0).signed
}

/// The result of an operation on integers, unless it breaks a promise not to wrap.
fn checked(
    operate: impl Fn(i128, i128) -> i128,
    [a, b]: [Value; 2],
    bits: u32,
    no_wrap: Flags,
) -> Option<Value> {
    let (signed, unsigned) = (operate(a.signed, b.signed), operate(a.unsigned, b.unsigned));
    let result = Value::new(unsigned, bits, 0);
    let is_poison =
        no_wrap.signed && result.signed != signed || no_wrap.unsigned && result.unsigned != unsigned;
    (!is_poison).then_some(result)
}

fn binary(opcode: &str, operands: [Value; 2], bits: u32, no_wrap: Flags) -> Option<Value> {
    let [a, b] = operands;
    let plain = |number: i128| Some(Value::new(number, bits, 0));
    match opcode {
        "add" => checked(|a, b| a + b, operands, bits, no_wrap),
        "sub" => checked(|a, b| a - b, operands, bits, no_wrap),
        "mul" => checked(i128::wrapping_mul, operands, bits, no_wrap),
        "shl" => checked(|a, _| a << b.unsigned, operands, bits, no_wrap),
        "or disjoint" if a.unsigned & b.unsigned != 0 => None,
        "or" | "or disjoint" => plain(a.unsigned | b.unsigned),
        "and" => plain(a.unsigned & b.unsigned),
        "lshr" => plain(a.unsigned >> b.unsigned),
        "ashr" => plain(a.signed >> b.unsigned),
        "udiv" => plain(a.unsigned.checked_div(b.unsigned)?),
        "urem" => plain(a.unsigned.checked_rem(b.unsigned)?),
        _ => unreachable!("{opcode} is not generated"),
    }
}

fn offset(
    base: Value,
    indices: &[(Value, i128)],
    width: u32,
    in_bounds: bool,
    no_wrap: Flags,
) -> Option<Value> {
    let must_stay = in_bounds && indices.iter().any(|(index, _)| index.unsigned != 0);
    let (mut pointer, mut total) = (base, Value::new(0, width, 0));
    for &(index, stride) in indices {
        let fitted = Value::new(index.signed, width, 0);
        let loses_bits = no_wrap.signed && fitted.signed != index.signed
            || no_wrap.unsigned && index.unsigned >> width != 0;
        let step = checked(i128::wrapping_mul, [fitted, Value::new(stride, width, 0)], width, no_wrap)?;
        total = checked(|a, b| a + b, [total, step], width, no_wrap)?;
        let next = Value::new(pointer.unsigned + step.signed, width, base.object);
        if loses_bits
            || no_wrap.signed && next.unsigned != pointer.unsigned + step.signed
            || no_wrap.unsigned && next.unsigned != pointer.unsigned + step.unsigned
            || must_stay && !(pointer.holds(0) && next.holds(0))
        {
            return None;
        }
        pointer = next;
    }
    Some(pointer)
}

impl Node {
    /// `now` has the earlier nodes of this iteration, and `before` all of the last one, if there was one.
    fn evaluate(&self, now: &[Option<Value>], before: &[Option<Value>], random: &mut Rng) -> Option<Value> {
        let bits = self.bits;
        match self.operation {
            Operation::Input => Some(Value::new(telling_number(bits, random), bits, 0)),
            Operation::Constant(number) => Some(Value::new(number, bits, 0)),
            Operation::StartOf(object) => Some(Value::new(start_of(object), bits, object)),
            Operation::Within(object) => {
                let object = object.unwrap_or_else(|| random.usize(0..SHARED_OBJECTS));
                Some(Value::new(
                    start_of(object) + i128::from(random.u64(0..OBJECT_BYTES[object])),
                    bits,
                    object,
                ))
            }
            Operation::Binary { opcode, operands: [a, b], no_wrap } => {
                binary(opcode, [now[a]?, now[b]?], bits, no_wrap)
            }
            Operation::Cast { opcode, from, non_negative } => {
                let from = now[from].filter(|from| !non_negative || from.signed >= 0)?;
                Some(Value::new(if opcode == "sext" { from.signed } else { from.unsigned }, bits, 0))
            }
            Operation::Gep { base, ref indices, in_bounds, no_wrap } => {
                let indices: Option<Vec<_>> =
                    indices.iter().map(|&(at, stride)| Some((now[at]?, stride))).collect();
                offset(now[base]?, &indices?, bits, in_bounds, no_wrap)
            }
            Operation::Select { condition, arms } => now[arms[usize::from(now[condition]?.unsigned == 0)]],
            Operation::Phi { first, next } => before.get(next).copied().unwrap_or(now[first]),
            Operation::Laundered { from, moves } => {
                let (from, distance) = (now[from]?, if moves { random.i128(-16..17) } else { 0 });
                Some(Value::new(from.unsigned + distance, bits, from.object))
            }
        }
    }
}

impl Program {
    /// The pairs of pointers whose accesses share a byte in one iteration of some run. A pair is
    /// judged as if its accesses were the only ones, and counts only if both are valid.
    pub fn overlaps(&self, runs: u32, random: &mut Rng) -> HashSet<(&str, &str)> {
        let count = self.nodes.len();
        let mut has_met = vec![false; count * count];
        for _ in 0..runs {
            let mut before = Vec::new();
            for _ in 0..ITERATIONS {
                let mut now = before.get(..self.loop_start).unwrap_or_default().to_vec();
                for node in &self.nodes[now.len()..] {
                    now.push(node.evaluate(&now, &before, random));
                }
                let mut accesses: Vec<(usize, i128, i128)> = Vec::new();
                for (position, (node, value)) in self.nodes.iter().zip(&now).enumerate() {
                    let Some((bytes, pointer)) = node.accessed.zip(*value) else { continue };
                    if !pointer.holds(bytes) {
                        continue;
                    }
                    let (start, end) = (pointer.unsigned, pointer.unsigned + i128::from(bytes));
                    for &(other, other_start, other_end) in &accesses {
                        has_met[other * count + position] |= start < other_end && other_start < end;
                    }
                    accesses.push((position, start, end));
                }
                before = now;
            }
        }
        let name = |position: usize| self.nodes[position].name.as_str();
        (0..count * count).filter(|&at| has_met[at]).map(|at| (name(at / count), name(at % count))).collect()
    }
}
