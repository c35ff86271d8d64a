//! Reads a table's text, and resolves its names. A name must be defined above its use, so nothing recurses.

use super::patterns::{families, with_sets};
use super::tokens::{Tokens, number, string};
use super::{Builtin, Entry, Expr, Function, Op, Shape, Span, Table};

/// The binary operators, from the loosest. `>` and `>=` exchange their operands.
const LEVELS: [&[(&str, Op)]; 7] = [
    &[("==", Op::Eq), ("!=", Op::Ne), ("<", Op::Ult), ("<=", Op::Ule), (">", Op::Ult), (">=", Op::Ule)],
    &[("|", Op::Or)],
    &[("^", Op::Xor)],
    &[("&", Op::And)],
    &[("<<", Op::Shl), (">>", Op::LShr)],
    &[("+", Op::Add), ("-", Op::Sub)],
    &[("*", Op::Mul), ("/", Op::UDiv), ("%", Op::URem)],
];

impl Table {
    /// Adds the items of a file. `exists` says whether the target has an opcode, an intrinsic or a `$register`.
    /// An error comes with the number of its item's first line.
    pub fn add(&mut self, text: &'static str, exists: &dyn Fn(&str) -> bool) -> Result<(), (usize, String)> {
        if self.globals.is_empty() {
            self.globals.extend(Op::ALL.iter().map(|&(op, name)| (name, Expr::Op(op))));
            self.globals.extend(Builtin::ALL.iter().map(|&(builtin, name)| (name, Expr::Builtin(builtin))));
        }
        // An item starts in the first column, and its other lines are indented.
        let (mut starts, mut at) = (Vec::new(), 0);
        for (number, line) in text.split_inclusive('\n').enumerate() {
            if !line.starts_with(|c: char| c.is_whitespace() || c == '#') {
                starts.push((number + 1, at));
            }
            at += line.len();
        }
        for (index, &(line, start)) in starts.iter().enumerate() {
            let end = starts.get(index + 1).map_or(text.len(), |next| next.1);
            let tokens = Tokens::new(&text[start..end]);
            let parser = Parser { table: self, exists, tokens, scope: Vec::new(), variables: 0 };
            parser.item().map_err(|cause| (line, cause))?;
        }
        Ok(())
    }
}

struct Parser<'t> {
    table: &'t mut Table,
    exists: &'t dyn Fn(&str) -> bool,
    tokens: Tokens,
    /// The variables in sight, each with its position in the frame.
    scope: Vec<(String, usize)>,
    variables: usize,
}

fn call(callee: Expr, arguments: impl Into<Vec<Expr>>) -> Expr {
    Expr::Call(Box::new(callee), arguments.into())
}

impl Parser<'_> {
    fn item(mut self) -> Result<(), String> {
        if self.tokens.eat("set") {
            let name = self.tokens.name()?;
            self.tokens.expect("=")?;
            let pattern = self.tokens.rest.split('#').next().unwrap_or_default().trim();
            let pattern = with_sets(pattern, &self.table.sets)?;
            return once(self.table.sets.insert(name, pattern), name);
        }
        if self.tokens.eat("def") {
            let name = self.tokens.name()?;
            let parameters = if self.tokens.peek() == "(" { self.parameters()? } else { Vec::new() };
            let function = self.body(parameters, "=")?;
            return once(self.table.globals.insert(name, Expr::Def(function)), name);
        }
        if self.tokens.eat("symbol") {
            let mut spellings = Vec::new();
            while let Some(flags) = string(self.tokens.peek()) {
                self.tokens.take();
                spellings.push(flags);
            }
            let parameters = self.parameters()?;
            let function = self.body(parameters, "=")?;
            for flags in spellings {
                once(self.table.relocations.insert(flags, function), flags)?;
            }
            return Ok(());
        }
        self.rule()
    }

    fn rule(mut self) -> Result<(), String> {
        let header_end = self.tokens.rest.find('(').ok_or("a rule needs its operands in parentheses")?;
        let (header, rest) = self.tokens.rest.split_at(header_end);
        self.tokens = Tokens::new(rest);
        let header = with_sets(header, &self.table.sets)?;
        let families = families(&header)?;
        let first = families.first().and_then(|members| members.first()).ok_or("a rule needs an opcode")?;
        let variables: Vec<&str> = first.bindings.iter().map(|binding| binding.0).collect();
        let parameters = self.parameters()?;
        for variable in &variables {
            self.declare(variable);
        }
        let function = self.body(parameters, ":")?;

        for members in families {
            let known = self.table.rules.len();
            for member in members {
                if !(self.exists)(&member.name) {
                    if member.is_optional {
                        continue;
                    }
                    return Err(format!("the target has no `{}`", member.name));
                }
                let mut bindings = Vec::new();
                for variable in &variables {
                    let bound = member.bindings.iter().find(|binding| binding.0 == *variable);
                    let (_, text) =
                        bound.ok_or_else(|| format!("`{}` gives no `{variable}`", member.name))?;
                    let value =
                        number(text).map(Expr::Integer).or_else(|| self.table.globals.get(text).cloned());
                    bindings.push(value.ok_or_else(|| format!("`{text}` is not defined"))?);
                }
                once(
                    self.table.rules.insert(member.name.clone(), Entry { function, bindings }),
                    &member.name,
                )?;
            }
            if self.table.rules.len() == known {
                return Err("a pattern matches no opcode".to_owned());
            }
        }
        Ok(())
    }

    fn declare(&mut self, name: &str) -> usize {
        self.scope.push((name.to_owned(), self.variables));
        self.variables += 1;
        self.variables - 1
    }

    /// Reads `(d, a, m*5, rest..)`.
    fn parameters(&mut self) -> Result<Vec<Span>, String> {
        self.tokens.expect("(")?;
        self.list(")", |parser| {
            let name = if parser.tokens.peek() == ".." { "_" } else { parser.tokens.name()? };
            parser.declare(name);
            if parser.tokens.eat("..") {
                return Ok(Span::Rest);
            }
            let count = if parser.tokens.eat("*") { parser.tokens.take() } else { "1" };
            count.parse().map(Span::Exactly).map_err(|_| format!("`{count}` is not a count"))
        })
    }

    fn list<T>(&mut self, end: &str, item: fn(&mut Self) -> Result<T, String>) -> Result<Vec<T>, String> {
        let mut items = Vec::new();
        while !self.tokens.eat(end) {
            items.push(item(self)?);
            if self.tokens.peek() != end {
                self.tokens.expect(",")?;
            }
        }
        Ok(items)
    }

    /// Reads the rest of the item as a function, and gives its number.
    fn body(&mut self, parameters: Vec<Span>, introducer: &str) -> Result<usize, String> {
        self.tokens.expect(introducer)?;
        let body = self.block("")?;
        self.table.functions.push(Function { parameters, variables: self.variables, body });
        Ok(self.table.functions.len() - 1)
    }

    fn block(&mut self, end: &str) -> Result<Expr, String> {
        let (outer, mut statements) = (self.scope.len(), Vec::new());
        while !self.tokens.eat(end) {
            if self.tokens.eat("let") {
                let name = self.tokens.name()?;
                self.tokens.expect("=")?;
                let value = self.expression()?;
                statements.push(Expr::Let(self.declare(name), Box::new(value)));
            } else {
                statements.push(self.statement()?);
            }
            if self.tokens.peek() != end {
                self.tokens.expect(";")?;
            }
        }
        self.scope.truncate(outer);
        Ok(if statements.len() == 1 { statements.remove(0) } else { Expr::Block(statements) })
    }

    fn statement(&mut self) -> Result<Expr, String> {
        let left = self.expression()?;
        Ok(if self.tokens.eat("=") { Expr::Assign(Box::new([left, self.expression()?])) } else { left })
    }

    fn expression(&mut self) -> Result<Expr, String> {
        if self.tokens.eat("if") {
            let condition = self.expression()?;
            self.tokens.expect("then")?;
            let then = self.statement()?;
            let otherwise = if self.tokens.eat("else") { self.statement()? } else { Expr::Block(Vec::new()) };
            return Ok(Expr::If(Box::new([condition, then, otherwise])));
        }
        if self.tokens.eat("|") {
            let (outer, first_parameter) = (self.scope.len(), self.variables);
            let names = self.list("|", |parser| parser.tokens.name().map(|name| parser.declare(name)))?;
            let body = Box::new(self.statement()?);
            self.scope.truncate(outer);
            return Ok(Expr::Lambda { first_parameter, parameters: names.len(), body });
        }
        self.binary(0)
    }

    fn binary(&mut self, level: usize) -> Result<Expr, String> {
        let Some(operators) = LEVELS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        loop {
            let next = self.tokens.peek();
            let Some(&(token, op)) = operators.iter().find(|operator| operator.0 == next) else {
                return Ok(left);
            };
            self.tokens.take();
            let right = self.binary(level + 1)?;
            left =
                call(Expr::Op(op), if matches!(token, ">" | ">=") { [right, left] } else { [left, right] });
        }
    }

    fn unary(&mut self) -> Result<Expr, String> {
        if self.tokens.eat("-") {
            return Ok(call(Expr::Op(Op::Sub), [Expr::Integer(0), self.unary()?]));
        }
        if self.tokens.eat("~") {
            return Ok(call(Expr::Op(Op::Xor), [self.unary()?, Expr::Integer(-1)]));
        }
        if self.tokens.eat("!") {
            return Ok(call(Expr::Op(Op::Eq), [self.unary()?, Expr::Integer(0)]));
        }
        let mut value = self.primary()?;
        loop {
            if self.tokens.eat("(") {
                let arguments = self.list(")", Self::expression)?;
                if self.arity(&value).is_some_and(|arity| !arity.contains(&arguments.len())) {
                    return Err(format!(
                        "a function is given {} arguments, which it does not take",
                        arguments.len()
                    ));
                }
                value = call(value, arguments);
            } else if self.tokens.eat("[") {
                let high = self.expression()?;
                let low = if self.tokens.eat(":") { self.expression()? } else { high.clone() };
                self.tokens.expect("]")?;
                value = call(Expr::Builtin(Builtin::Slice), [value, high, low]);
            } else {
                return Ok(value);
            }
        }
    }

    fn arity(&self, callee: &Expr) -> Option<std::ops::RangeInclusive<usize>> {
        let exactly = |count| Some(count..=count);
        match *callee {
            Expr::Op(op) if op.shape() == Shape::Conversion => Some(1..=2),
            Expr::Op(op) => exactly(op.shape().arity()),
            Expr::Builtin(builtin) => Some(builtin.arity()),
            Expr::Def(function) => exactly(self.table.functions[function].parameters.len()),
            _ => None,
        }
    }

    fn primary(&mut self) -> Result<Expr, String> {
        let token = self.tokens.take();
        if token == "(" {
            return self.block(")");
        }
        if token == "match" {
            let subject = self.expression()?;
            self.tokens.expect("{")?;
            return Ok(Expr::Match(Box::new(subject), self.list("}", Self::arm)?));
        }
        if let Some(constant) = constant(token) {
            return Ok(constant);
        }
        if let Some(name) = token.strip_prefix('$').filter(|_| (self.exists)(token)) {
            return Ok(Expr::Register(name));
        }
        if let Some(&(_, variable)) = self.scope.iter().rfind(|variable| variable.0 == token) {
            return Ok(Expr::Variable(variable));
        }
        let global =
            self.table.globals.get(token).ok_or_else(|| format!("`{token}` is not defined"))?.clone();
        // To mention a function without parameters is to call it.
        Ok(if self.arity(&global) == Some(0..=0) { call(global, []) } else { global })
    }

    /// Reads `1 | 2 => value` or `_ => value`.
    fn arm(&mut self) -> Result<(Vec<Expr>, Expr), String> {
        let mut constants = Vec::new();
        if !self.tokens.eat("_") {
            while constants.is_empty() || self.tokens.eat("|") {
                let token = self.tokens.take();
                constants.push(constant(token).ok_or_else(|| format!("`{token}` is not a constant"))?);
            }
        }
        self.tokens.expect("=>")?;
        Ok((constants, self.statement()?))
    }
}

fn constant(token: &'static str) -> Option<Expr> {
    number(token).map(Expr::Integer).or_else(|| string(token).map(Expr::Text))
}

fn once<T>(earlier: Option<T>, name: &str) -> Result<(), String> {
    if earlier.is_some() { Err(format!("`{name}` is defined twice")) } else { Ok(()) }
}
