//! Random kernels in LLVM IR, with nested branches and loops or with no structure. Variables are `alloca`s, for `opt` to promote.

pub struct Generator {
    state: u64,
    text: String,
    names: usize,
    /// For each loop around the current statement, where `continue` and `break` go.
    loops: Vec<(String, String)>,
}

impl Generator {
    pub fn kernel(seed: u64) -> String {
        let mut generator = Self { state: seed, text: String::new(), names: 0, loops: Vec::new() };
        generator.compound(3);
        generator.statements(2);
        generator.effect();
        generator.finish()
    }

    /// Blocks that may lead to any other, mostly to one of the next few. Some are unreachable.
    pub fn unstructured_kernel(seed: u64) -> String {
        let mut generator = Self { state: seed, text: String::new(), names: 0, loops: Vec::new() };
        let count = 4 + generator.below(14);
        generator.jump("b0", "b0");
        for block in 0..count {
            let [first, second, third, fourth] = [(); 4].map(|()| {
                let is_near = generator.below(4) != 0;
                let to = if is_near { block + 1 + generator.below(3) } else { generator.below(count) };
                format!("b{}", to.min(count))
            });
            let next = format!("b{}", block + 1);
            if generator.below(5) != 0 {
                generator.effect();
            }
            match generator.below(24) {
                0 | 1 if block > 1 => generator.end("ret void", &next),
                2 if block > 1 => generator.end("unreachable", &next),
                3 if block > 1 => generator.end("call void @llvm.trap()\nunreachable", &next),
                4..7 => generator.jump(&first, &next),
                7..10 => {
                    let tested = if generator.below(4) == 0 {
                        "%n".to_owned()
                    } else {
                        generator.value("load i32, ptr addrspace(5) %x")
                    };
                    let cases =
                        format!("i32 1, label %{second} i32 2, label %{third} i32 7, label %{fourth}");
                    generator.end(&format!("switch i32 {tested}, label %{first} [{cases}]"), &next);
                }
                _ => generator.fork(&first, &second, &next),
            }
        }
        generator.effect();
        generator.finish()
    }

    fn finish(self) -> String {
        format!(
            "target triple = \"amdgcn-amd-amdhsa\"\n\
             define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %n) {{\n\
             entry:\n\
             %x = alloca i32, addrspace(5)\n\
             %id = call i32 @llvm.amdgcn.workitem.id.x()\n\
             store i32 %id, ptr addrspace(5) %x\n\
             {}ret void\n}}\n",
            self.text
        )
    }

    /// SplitMix64.
    fn below(&mut self, bound: u64) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31) % bound
    }

    fn line(&mut self, line: &str) {
        self.text += line;
        self.text.push('\n');
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn value(&mut self, expression: &str) -> String {
        let name = self.name("%v");
        self.line(&format!("{name} = {expression}"));
        name
    }

    /// Ends the block with a terminator, and starts another.
    fn end(&mut self, terminator: &str, next: &str) {
        self.line(&format!("{terminator}\n{next}:"));
    }

    fn jump(&mut self, to: &str, next: &str) {
        self.end(&format!("br label %{to}"), next);
    }

    /// Mostly divergent, sometimes uniform, seldom constant.
    fn fork(&mut self, taken: &str, otherwise: &str, next: &str) {
        let tested = match self.below(10) {
            0..5 => self.value("load i32, ptr addrspace(5) %x"),
            5..7 => "%id".to_owned(),
            7 => "%n".to_owned(),
            8 => self.value("load volatile i32, ptr addrspace(1) %out"),
            _ if self.below(3) == 0 => {
                return self.end(&format!("br i1 true, label %{taken}, label %{otherwise}"), next);
            }
            _ => "%n".to_owned(),
        };
        let (predicate, bound) = (["ult", "ugt", "eq", "ne"][self.below(4) as usize], 2 + self.below(60));
        let condition = self.value(&format!("icmp {predicate} i32 {tested}, {bound}"));
        self.end(&format!("br i1 {condition}, label %{taken}, label %{otherwise}"), next);
    }

    fn effect(&mut self) {
        let (operation, operand) = (["add", "xor", "mul"][self.below(3) as usize], 3 + self.below(50));
        let old = self.value("load i32, ptr addrspace(5) %x");
        let new = self.value(&format!("{operation} i32 {old}, {operand}"));
        self.line(&format!(
            "store i32 {new}, ptr addrspace(5) %x\nstore volatile i32 {new}, ptr addrspace(1) %out"
        ));
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..=self.below(2) {
            match self.below(8) {
                0..4 if depth > 0 => self.compound(depth),
                4 => self.early_exit(),
                _ => self.effect(),
            }
        }
    }

    fn early_exit(&mut self) {
        let (leave, stay) = (self.name("leave"), self.name("stay"));
        self.fork(&leave, &stay, &leave);
        self.effect();
        match (self.loops.last().cloned(), self.below(5)) {
            (Some((again, _)), 0..2) => self.jump(&again, &stay),
            (Some((_, exit)), 2..4) => self.jump(&exit, &stay),
            _ => self.end("ret void", &stay),
        }
    }

    fn compound(&mut self, depth: u32) {
        let [first, second, after] = ["first", "second", "after"].map(|stem| self.name(stem));
        let kind = self.below(11);
        if kind < 6 {
            let has_else = kind < 3;
            self.fork(&first, if has_else { &second } else { &after }, &first);
            self.statements(depth - 1);
            if has_else {
                self.jump(&after, &second);
                self.statements(depth - 1);
            }
            return self.jump(&after, &after);
        }
        self.jump(&first, &first);
        if kind == 6 {
            let body = self.name("body");
            self.fork(&body, &after, &body);
        }
        self.loops.push((second.clone(), after.clone()));
        self.statements(depth - 1);
        self.loops.pop();
        self.jump(&second, &second);
        self.effect();
        match kind {
            // The second of these is endless, unless it has a break.
            6 | 7 => self.jump(&first, &after),
            _ => self.fork(&after, &first, &after),
        }
    }
}
