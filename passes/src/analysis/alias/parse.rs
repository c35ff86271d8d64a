//! From the text of an IR value to its [`Kind`].

use rllc_mir::llvm_ir::{
    IrArgument, IrCall, IrGlobalId, IrParameter, IrValueId, Tokens, TypeShape, inside, integer_operand,
    stated_alignment,
};

use super::values::{Gep, Index, Kind, NoWrap, Value, Values};

/// Words under which a global may turn out to be something other than what the IR shows.
const REPLACEABLE: [&str; 7] =
    ["weak", "linkonce", "common", "appending", "extern_weak", "external", "externally_initialized"];
/// Words that keep a definition from being interposed at load time.
const BOUND_LOCALLY: [&str; 5] = ["dso_local", "internal", "private", "hidden", "protected"];

fn has_word(text: &str, word: &str) -> bool {
    Tokens::new(text).after(word).is_some()
}

/// Whether the result of a call points into the object of its first argument.
pub(super) fn derives_from_first_argument(call: &IrCall) -> bool {
    call.is_intrinsic(&[
        "ptrmask",
        "launder.invariant.group",
        "strip.invariant.group",
        "aarch64.irg",
        "aarch64.tagp",
        "amdgcn.make.buffer.rsrc",
        "threadlocal.address",
    ])
}

impl Values<'_> {
    /// The value of `TYPE VALUE`, before which flags may stand.
    pub fn typed(&mut self, text: &str, depth: u32) -> Option<Value> {
        let mut tokens = Tokens::new(text);
        let space = self.space_of(tokens.find_type()?);
        Some(self.leading_operand(tokens, space, depth))
    }

    /// The operand that the tokens start with.
    fn leading_operand(&mut self, mut tokens: Tokens, space: u32, depth: u32) -> Value {
        let value = tokens.take_value().unwrap_or_default();
        self.operand(value, space, depth)
    }

    fn space_of(&self, type_text: &str) -> u32 {
        if let TypeShape::Pointer(space) = self.module.type_shape(type_text) { space } else { 0 }
    }

    fn is_pointer(&self, typed: &str) -> bool {
        Tokens::new(typed)
            .find_type()
            .is_some_and(|text| matches!(self.module.type_shape(text), TypeShape::Pointer(_)))
    }

    fn integer_bits(&self, typed: &str) -> Option<u32> {
        match self.module.type_shape(Tokens::new(typed).find_type()?) {
            TypeShape::Integer(bits @ 1..=64) => Some(bits as u32),
            _ => None,
        }
    }

    pub fn parse_constant(&mut self, text: &str, depth: u32) -> Option<Kind> {
        match text {
            "null" => Some(Kind::Null),
            "undef" | "poison" => Some(Kind::Undefined),
            "zeroinitializer" | "false" => Some(Kind::Integer(0)),
            "true" => Some(Kind::Integer(-1)),
            _ if !text.ends_with(')') => text.parse::<i64>().ok().map(|number| Kind::Integer(number.into())),
            _ => {
                let mut trees = Tokens::new(text).trees();
                let (opcode, operands) = (trees.next()?, trees.last()?);
                self.parse_operation(opcode, text, inside(operands), depth)
            }
        }
    }

    pub fn parse_global(&mut self, id: IrGlobalId) -> Option<Kind> {
        if self.module.global_function(id).is_some() {
            return Some(Kind::OtherGlobal);
        }
        let text = self.module.global_text(id)?;
        let has = |word: &&str| has_word(text.prefix, word);
        let replaceable = REPLACEABLE.iter().any(has)
            || self.module.has_semantic_interposition() && !BOUND_LOCALLY.iter().any(has);
        match text.keyword {
            "alias" if !replaceable => return self.typed(text.rest.items().nth(1)?, 0).map(Kind::Same),
            "global" | "constant" => {}
            _ => return None,
        }
        let (space, size) = (self.module.address_space_of_global(id), self.module.variable_size(id));
        if has(&"extern_weak") && self.is_null_valid(space) {
            // All that stay undefined are at the null pointer.
            return None;
        }
        if has(&"external") && text.keyword == "global" && space != 0 && size.is_none_or(|size| size == 0) {
            // Every `extern __shared__` array of a GPU kernel starts at one address.
            return Some(Kind::Within(self.dynamic_memory(space)));
        }
        // An empty variable only marks a place, so its size says nothing of what is accessed there.
        let size = size.filter(|&size| size != 0 && !replaceable);
        let mergeable = text.keyword == "constant" && ["unnamed_addr", "local_unnamed_addr"].iter().any(has);
        Some(Kind::Variable { size, mergeable })
    }

    /// The bytes of an object of `count` elements. A load may be widened up to the alignment that `text` states.
    fn padded_size(&self, element: &str, count: u64, text: &str) -> Option<u64> {
        let layout = self.module.type_layout(element).filter(|layout| !layout.scalable)?;
        let alignment =
            if has_word(text, "align") { stated_alignment(text) } else { layout.preferred_alignment };
        layout.size.checked_mul(count)?.checked_next_multiple_of(alignment).filter(|&size| size != 0)
    }

    pub fn parse_local(&mut self, id: IrValueId) -> Option<Kind> {
        let function = self.function?;
        let text = function.value_text(id);
        let mut tokens = Tokens::new(text);
        tokens.next();
        match function.opcode(id) {
            "" => {
                let parameter = IrParameter::list(text).next()?;
                let size = parameter.attribute("byval").and_then(|copied| self.padded_size(copied, 1, text));
                let bytes = parameter.attribute("dereferenceable").and_then(|bytes| bytes.parse().ok());
                let [noalias, byval] = ["noalias", "byval"].map(|name| parameter.has_attribute(name));
                Some(Kind::Parameter { noalias, byval, size, dereferenceable: bytes.unwrap_or(0) })
            }
            "alloca" => {
                let element = tokens.find_type()?;
                let count = tokens.items().skip(1).find(|item| Tokens::new(item).take_type().is_some());
                let count = count.map_or(Some(1), integer_operand);
                Some(Kind::Alloca { size: count.and_then(|count| self.padded_size(element, count, text)) })
            }
            "load" => Some(Kind::Load { address: self.typed(tokens.items().nth(1)?, 0)? }),
            "extractvalue" | "extractelement" => Some(Kind::Received),
            "call" => self.parse_call(&IrCall::parse(self.module, text)?),
            "phi" => {
                let space = self.space_of(tokens.find_type()?);
                let pairs = tokens.trees().filter(|tree| tree.starts_with('[')).map(|pair| {
                    let from = function.operand_block(Tokens::new(inside(pair)).items().nth(1)?)?;
                    Some((self.leading_operand(Tokens::new(inside(pair)), space, 0), from))
                });
                match pairs.collect::<Option<Vec<_>>>()? {
                    inputs if inputs.len() == 1 => Some(Kind::Same(inputs[0].0)),
                    inputs => Some(Kind::Phi(function.value_block(id)?, inputs)),
                }
            }
            opcode => {
                let mut flags = tokens;
                let first_type = flags.find_type()?;
                let flags = flags.since(text).strip_suffix(first_type)?;
                self.parse_operation(opcode, flags, &text[flags.len()..], 0)
            }
        }
    }

    fn parse_call(&mut self, call: &IrCall) -> Option<Kind> {
        let mut value = |argument: IrArgument| {
            self.operand(argument.token(), self.space_of(argument.passed.type_text), 0)
        };
        if let Some(returned) = call.arguments().find(|argument| argument.attribute("returned").is_some()) {
            return Some(Kind::Same(value(returned)));
        }
        if derives_from_first_argument(call) {
            let first = value(call.arguments().next()?);
            return Some(if call.is_intrinsic(&["ptrmask", "amdgcn"]) {
                Kind::Within(first)
            } else {
                Kind::Same(first)
            });
        }
        if call.result_has("noalias") {
            return Some(Kind::Allocation);
        }
        // A pointer that may leave only through the result has not escaped, and yet comes back.
        let passes_through =
            |argument: IrArgument| argument.attribute("captures").is_some_and(|how| how.contains("ret"));
        (!call.arguments().any(passes_through)).then_some(Kind::Received)
    }

    /// An instruction or a constant expression, which differ only in their brackets.
    fn parse_operation(&mut self, opcode: &str, flags: &str, operands: &str, depth: u32) -> Option<Kind> {
        let mut items = Tokens::new(operands).items();
        let first = items.next()?;
        Some(match opcode {
            "bitcast" | "addrspacecast" if self.is_pointer(first) => Kind::Same(self.typed(first, depth)?),
            "inttoptr" => Kind::FromInteger(self.typed(first, depth)?),
            "ptrtoint" => Kind::ToInteger(self.typed(first, depth)?),
            "getelementptr" => Kind::Gep(self.parse_gep(flags, first, items, depth)?),
            "select" => {
                let arms = [self.typed(items.next()?, depth)?, self.typed(items.next()?, depth)?];
                Kind::Select { condition: self.typed(first, depth)?, arms }
            }
            "zext" | "sext" => Kind::Extend {
                from: self.typed(first, depth)?,
                from_bits: self.integer_bits(first)?,
                signed: opcode == "sext",
                non_negative: has_word(flags, "nneg"),
            },
            _ => {
                let operation = opcode.parse().ok()?;
                let disjoint = has_word(flags, "disjoint");
                let no_wrap = NoWrap {
                    signed: disjoint || has_word(flags, "nsw"),
                    unsigned: disjoint || has_word(flags, "nuw"),
                };
                let second = items.next()?;
                // Only a constant expression repeats the type before its second operand.
                let second = match depth {
                    0 => self.leading_operand(Tokens::new(second), 0, depth),
                    _ => self.typed(second, depth)?,
                };
                Kind::Arithmetic { operation, operands: [self.typed(first, depth)?, second], no_wrap }
            }
        })
    }

    fn parse_gep<'t>(
        &mut self,
        flags: &str,
        source: &'t str,
        mut items: impl Iterator<Item = &'t str>,
        depth: u32,
    ) -> Option<Gep> {
        let in_bounds = has_word(flags, "inbounds");
        let no_wrap =
            NoWrap { signed: in_bounds || has_word(flags, "nusw"), unsigned: has_word(flags, "nuw") };
        let base = self.typed(items.next()?, depth)?;
        let mut gep = Gep { base, offset: None, indices: Vec::new(), in_bounds, no_wrap };
        gep.offset = self.walk_indices(source, items, &mut gep.indices, depth);
        Some(gep)
    }

    /// Sums the constant indices, and collects the others.
    fn walk_indices<'t>(
        &mut self,
        source: &'t str,
        items: impl Iterator<Item = &'t str>,
        variable: &mut Vec<Index>,
        depth: u32,
    ) -> Option<i128> {
        let module = self.module;
        let mut shape = TypeShape::Array { count: 0, element: source };
        let mut offset = 0i128;
        for item in items.take_while(|item| !item.starts_with('!')) {
            let (value, bits) = (self.typed(item, depth)?, self.integer_bits(item)?);
            let constant = self.integer(value).map(|number| super::linear::wrap(number, bits));
            let (added, member) = match shape {
                TypeShape::Struct { fields, packed } => {
                    let (at, field) = module.struct_field(fields, packed, constant?.try_into().ok()?)?;
                    (at.into(), field)
                }
                TypeShape::Array { element, .. } | TypeShape::Vector { element, .. }
                    if constant == Some(0) =>
                {
                    (0, element)
                }
                TypeShape::Array { element, .. } | TypeShape::Vector { element, .. } => {
                    let stride = module.stride(shape)?;
                    if constant.is_none() {
                        variable.push(Index { value, bits, stride });
                    }
                    (constant.unwrap_or(0).wrapping_mul(stride.into()), element)
                }
                _ => return None,
            };
            offset = offset.wrapping_add(added);
            shape = module.type_shape(member);
        }
        Some(offset)
    }
}
