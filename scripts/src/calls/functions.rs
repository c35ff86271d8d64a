//! A random signature, with a callee that hashes all that it gets and a caller that hashes what comes back.

use std::fmt::Write;

use crate::generating::pick;

const SCALARS: &[&str] = &["i1", "i8", "i16", "i32", "i32", "i64", "i64", "ptr", "float", "double", "double"];
const RARE_SCALARS: &[&str] = &["i3", "i24", "i48", "i96", "i128", "i128", "i192", "i256", "half", "fp128"];
const LANES: &[&str] = &["i1", "i8", "i16", "i32", "i64", "float", "double", "half", "ptr"];
/// What C passes among the `...`.
const PROMOTED: &[&str] = &["i32", "i64", "ptr", "double"];

#[derive(Clone)]
enum Type {
    Scalar(&'static str),
    Vector(u32, &'static str),
    Array(u32, Box<Type>),
    Struct(Vec<Type>),
}

impl Type {
    fn random(rng: &mut fastrand::Rng, may_nest: bool) -> Self {
        match rng.u8(..if may_nest { 20 } else { 16 }) {
            0..12 => Self::Scalar(pick(rng, SCALARS)),
            12..14 => Self::Scalar(pick(rng, RARE_SCALARS)),
            14..16 => Self::Vector(pick(rng, &[1, 2, 2, 3, 4, 4, 8, 16]), pick(rng, LANES)),
            16..18 => Self::Array(rng.u32(1..5), Box::new(Self::random(rng, false))),
            _ => Self::Struct((0..rng.u8(1..5)).map(|_| Self::random(rng, false)).collect()),
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Scalar(name) => name.to_string(),
            Self::Vector(count, lane) => format!("<{count} x {lane}>"),
            Self::Array(count, element) => format!("[{count} x {}]", element.text()),
            Self::Struct(fields) => {
                format!("{{ {} }}", Vec::from_iter(fields.iter().map(Self::text)).join(", "))
            }
        }
    }

    /// Each member's type, with the suffix of the opcodes that reach it, and its index as they write it.
    fn members(&self) -> Vec<(Self, &'static str, String)> {
        match self {
            Self::Scalar(_) => Vec::new(),
            Self::Vector(count, lane) => {
                (0..*count).map(|at| (Self::Scalar(lane), "element", format!("i32 {at}"))).collect()
            }
            Self::Array(count, element) => {
                (0..*count).map(|at| ((**element).clone(), "value", at.to_string())).collect()
            }
            Self::Struct(fields) => {
                fields.iter().zip(0..).map(|(field, at)| (field.clone(), "value", format!("{at}"))).collect()
            }
        }
    }
}

fn bits_of(scalar: &str) -> u32 {
    match scalar {
        "half" => 16,
        "float" | "ptr" => 32,
        "double" => 64,
        "fp128" => 128,
        integer => integer[1..].parse().expect("the other scalars are integers"),
    }
}

/// The instructions of a function, which keep one running hash of 32 bits.
struct Body {
    text: String,
    count: u32,
    hash: String,
}

impl Body {
    fn starting_with(hash: &str) -> Self {
        Self { text: String::new(), count: 0, hash: hash.to_owned() }
    }

    fn add(&mut self, instruction: String) -> String {
        self.count += 1;
        _ = writeln!(self.text, "  %v{} = {instruction}", self.count);
        format!("%v{}", self.count)
    }

    fn resize(&mut self, value: String, from: u32, to: u32, extension: &str) -> String {
        let opcode = if from > to { "trunc" } else { extension };
        if from == to { value } else { self.add(format!("{opcode} i{from} {value} to i{to}")) }
    }

    fn mix(&mut self, word: &str) {
        let rotated = self.add(format!("call i32 @llvm.fshl.i32(i32 {0}, i32 {0}, i32 5)", self.hash));
        self.hash = self.add(format!("add i32 {rotated}, {word}"));
    }

    /// An integer is extended as its attribute says, so that llc relies on the attribute.
    fn take_in(&mut self, ty: &Type, value: String, attribute: &str) {
        let Type::Scalar(name) = *ty else {
            for (member, suffix, index) in ty.members() {
                let part = self.add(format!("extract{suffix} {} {value}, {index}", ty.text()));
                self.take_in(&member, part, "");
            }
            return;
        };
        let (bits, opcode) = (bits_of(name), if name == "ptr" { "ptrtoint" } else { "bitcast" });
        let (integer, wide) =
            (self.add(format!("{opcode} {name} {value} to i{bits}")), bits.next_multiple_of(64));
        let integer = self.resize(integer, bits, wide, if attribute == "signext" { "sext" } else { "zext" });
        for shift in (0..wide).step_by(32) {
            let shifted = self.add(format!("lshr i{wide} {integer}, {shift}"));
            let word = self.resize(shifted, wide, 32, "");
            self.mix(&word);
        }
    }

    /// A value whose bits all follow from the hash.
    fn make(&mut self, ty: &Type) -> String {
        let Type::Scalar(name) = *ty else {
            let mut whole = "poison".to_owned();
            for (member, suffix, index) in ty.members() {
                let part = self.make(&member);
                whole = self.add(format!(
                    "insert{suffix} {} {whole}, {} {part}, {index}",
                    ty.text(),
                    member.text()
                ));
            }
            return whole;
        };
        let (bits, mut integer) = (bits_of(name), "0".to_owned());
        for shift in (0..bits).step_by(32) {
            self.mix("-1640531527");
            let word = self.resize(self.hash.clone(), 32, bits, "zext");
            let shifted = self.add(format!("shl i{bits} {word}, {shift}"));
            integer = self.add(format!("or i{bits} {integer}, {shifted}"));
        }
        self.add(format!(
            "{} i{bits} {integer} to {name}",
            if name == "ptr" { "inttoptr" } else { "bitcast" }
        ))
    }
}

fn extension_for(rng: &mut fastrand::Rng, ty: &Type) -> &'static str {
    let is_narrow = matches!(ty, Type::Scalar(name) if name.starts_with('i') && bits_of(name) <= 32);
    if is_narrow { pick(rng, &["", "signext", "zeroext"]) } else { "" }
}

/// The text of `@callerSEED(i32)` and `@calleeSEED`, which need `@hash`, and whether the callee is variadic.
pub fn pair(seed: u64) -> (String, bool) {
    let rng = &mut fastrand::Rng::with_seed(seed);
    let (mut caller, mut callee) = (Body::starting_with("%seed"), Body::starting_with("1"));
    let (mut parameters, mut types, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
    // A favourite type uses up its registers.
    let favourite = Type::Scalar(pick(rng, &["i64", "double", "i32"]));
    for position in 0..rng.u8(1..16) {
        let ty = if rng.bool() { favourite.clone() } else { Type::random(rng, true) };
        let (value, text, name) = (caller.make(&ty), ty.text(), format!("%p{position}"));
        let (passed, attribute, value) =
            if matches!(ty, Type::Struct(_)) && rng.bool() && !text.contains("x i1>") {
                let copy = caller.add(format!("alloca {text}, align 16"));
                _ = writeln!(caller.text, "  store {text} {value}, ptr {copy}, align 8");
                let loaded = callee.add(format!("load {text}, ptr {name}, align 8"));
                callee.take_in(&ty, loaded, "");
                ("ptr".to_owned(), format!("byval({text}) align {}", pick(rng, &[8, 16])), copy)
            } else {
                let extension = extension_for(rng, &ty);
                callee.take_in(&ty, name.clone(), extension);
                (text, extension.to_owned(), value)
            };
        parameters.push(format!("{passed} {attribute} {name}"));
        arguments.push(format!("{passed} {attribute} {value}"));
        types.push(passed);
    }
    let is_variadic = rng.u8(..5) == 0;
    if is_variadic {
        let list = callee.add("alloca [32 x i8], align 8".into());
        _ = writeln!(callee.text, "  call void @llvm.va_start.p0(ptr {list})");
        for _ in 0..rng.u8(..14) {
            let name = pick(rng, PROMOTED);
            arguments.push(format!("{name} {}", caller.make(&Type::Scalar(name))));
            let value = callee.add(format!("va_arg ptr {list}, {name}"));
            callee.take_in(&Type::Scalar(name), value, "");
        }
        parameters.push("...".into());
        types.push("...".into());
    }
    let result = Type::random(rng, true);
    let (text, extension) = (result.text(), extension_for(rng, &result));
    let prefix =
        format!("{} {extension} {text}", if !is_variadic && rng.u8(..4) == 0 { "fastcc" } else { "" });
    _ = writeln!(callee.text, "  store volatile i32 {}, ptr @hash", callee.hash);
    let returned = callee.make(&result);
    let received =
        caller.add(format!("call {prefix} ({}) @callee{seed}({})", types.join(", "), arguments.join(", ")));
    caller.hash = caller.add("load volatile i32, ptr @hash".into());
    caller.take_in(&result, received, extension);
    let functions = format!(
        "define dso_local {prefix} @callee{seed}({}) {{\n{}  ret {text} {returned}\n}}\n\
         define dso_local i32 @caller{seed}(i32 %seed) {{\n{}  ret i32 {}\n}}\n",
        parameters.join(", "),
        callee.text,
        caller.text,
        caller.hash
    );
    (functions, is_variadic)
}
