//! Reading and printing assembly, with the built-in syntax.

use std::sync::Arc;

use proptest::prelude::*;
use rllc_assembly::{Program, Syntax, SyntaxText, read};
use rllc_mir::analysis::Cycles;
use rllc_mir::subtarget::{Subtarget, Triple};
use rllc_mir::{Diagnostic, Instr, Operand, Source};
use rllc_targets::Subtargets;
use rstest::rstest;

/// Under each `==` line with a triple, a CPU, features and a variant: a statement, then its opcodes and operands,
/// then how it is printed. The last two are what llvm-mc 22 gives, but for AMDGPU's immediates.
const STATEMENTS: &str = include_str!("statements.txt");

struct Assembler {
    syntax: Syntax,
    subtarget: Arc<Subtarget>,
    variant: u8,
}

impl Assembler {
    /// Takes a triple, and after it a CPU, features and a variant if they matter.
    fn new(target: &str) -> Self {
        Self::with_text(target, |name| SyntaxText::built_in(name).unwrap())
    }

    fn with_text(target: &str, text: impl FnOnce(&str) -> SyntaxText) -> Self {
        let word = |index| target.split(' ').nth(index).filter(|&word| word != "-").unwrap_or_default();
        let subtarget = Subtargets::new(Triple::new(word(0)), word(1), word(2)).unwrap().base();
        let syntax = Syntax::new(text(subtarget.facts().name()), &subtarget).unwrap();
        Self { syntax, subtarget, variant: word(3).parse().unwrap_or(0) }
    }

    fn read(&self, text: &str) -> Program {
        read(&self.syntax, &self.subtarget, &Arc::new(Source::new("a.s", text)), self.variant)
    }

    fn texts(&self, program: &Program) -> Vec<String> {
        let text = |instr| program.text_of(&self.syntax, instr, self.variant).replace('\t', " ");
        program.instrs().into_iter().map(text).collect()
    }
}

fn opcodes(target: &str, text: &str) -> String {
    let program = Assembler::new(target).read(text);
    assert_eq!(messages(&program), [""; 0]);
    program.instrs().iter().map(|instr| instr.name()).collect::<Vec<_>>().join(" ")
}

fn messages(program: &Program) -> Vec<String> {
    let shown = |it: &Diagnostic| format!("{}: {}", it.span.start, it.message);
    program.unread.iter().chain(&program.diagnostics).map(shown).collect()
}

fn described(instr: Instr<'_>) -> String {
    let facts = instr.facts();
    let shows_numbers = facts.name() != "amdgpu" || instr.name().starts_with("S_WAITCNT");
    let words = instr.explicit_operands().iter().filter_map(|operand| match operand {
        Operand::Reg(it) => Some(it.reg.phys().map_or("noreg", |reg| facts.reg_name(reg)).to_owned()),
        Operand::Imm(number, _) => shows_numbers.then(|| number.to_string()),
        _ => shows_numbers.then(|| "S".to_owned()),
    });
    [instr.name().to_owned()].into_iter().chain(words).collect::<Vec<_>>().join(" ")
}

/// Each target, with its rows.
fn tables() -> impl Iterator<Item = (&'static str, &'static str)> {
    STATEMENTS.split("== ").filter_map(|table| table.split_once('\n'))
}

#[test]
fn statements_are_read_and_printed_as_llvm_does() {
    assert!(tables().count() >= 6);
    for (target, rows) in tables() {
        let assembler = Assembler::new(target);
        for row in rows.lines().filter(|row| !row.is_empty()) {
            let (written, _) = row.split_once(" => ").unwrap();
            let program = assembler.read(written);
            let instrs: Vec<String> = program.instrs().into_iter().map(described).collect();
            let texts = assembler.texts(&program).join("; ");
            assert_eq!(
                format!("{written} => {} => {texts}", instrs.join("; ")),
                row,
                "{:?}",
                messages(&program)
            );
        }
    }
}

#[rstest]
#[case::labels_and_separators("x86_64", "a: b : nop; nop # nop\n\"c d\": ret", "NOOP NOOP RET64")]
#[case::block_comments("x86_64", "/* nop\nnop */ addl /* , */ %eax, %ebx // nop", "ADD32rr")]
#[case::strings("x86_64", ".ascii \"; nop \\\" # x\"; ret", "RET64")]
#[case::windows_line_ends("x86_64", "nop\r\nret\r\n", "NOOP RET64")]
#[case::constants("x86_64", ".set A, 100\nB = A * 2\naddl $A, %ecx\naddl $B, %ecx", "ADD32ri8 ADD32ri")]
#[case::syntax_changes("x86_64", ".intel_syntax noprefix\ninc rax\n.att_syntax\nincl %eax", "INC64r INC32r")]
#[case::binary_suffix("x86_64 - - 1", "shl eax, 1000b\nshl eax, 1h", "SHL32ri SHL32r1")]
#[case::gcc_intel("x86_64 - - 1", "mov edi, OFFSET FLAT:.LC0\ncall [QWORD PTR [rax]]", "MOV32ri CALL64m")]
#[case::gcc_sign_extension("x86_64 - - 1", "movsx rcx, ecx", "MOVSX64rr32")]
#[case::aix_symbols("powerpc64-ibm-aix", "bl .sqrt[PR]", "BL")]
#[case::mode_changes("x86_64", "ret\n.code32\nret", "RET64 RET32")]
#[case::repeats("x86_64", ".rept 2\nnop\n.rept 2\nret\n.endr\n.endr", "NOOP RET64 RET64 NOOP RET64 RET64")]
#[case::end("x86_64", "nop\n.end\nanything", "NOOP")]
#[case::hash_is_a_comment_only_in_front("aarch64", "#APP\nadd x0, x0, #1 // x", "ADDXri")]
#[case::apple_comments("arm64-apple-macos", "nop ; ret", "NOP")]
#[case::metadata(
    "amdgcn gfx900",
    ".amdgpu_metadata\n---\na: - b\n.end_amdgpu_metadata\ns_endpgm ; x",
    "S_ENDPGM_vi"
)]
#[case::lanai_comments("lanai", "nop ! nop", "NOP")]
#[case::compression(
    "riscv64 - +c",
    "nop\n.option push\n.option norvc\nnop\n.option pop\nnop",
    "C_NOP ADDI C_NOP"
)]
#[case::architecture("riscv64", "nop\n.attribute 5, \"rv64i2p1_c2p0_zicsr2p0\"\nnop", "ADDI C_NOP")]
#[case::architecture_without_c("riscv64 - +c", ".attribute arch, \"rv64i2p1_zicsr2p0\"\nnop", "ADDI")]
fn a_file_has_these_instructions(#[case] target: &str, #[case] text: &str, #[case] expected: &str) {
    assert_eq!(opcodes(target, text), expected);
}

#[rstest]
#[case("x86_64", "nop\n  adl %eax, %ebx", "6: x86 has no instruction `adl`")]
#[case("x86_64", "addl %eax, %rbx", "12: no form of `addl` has these operands")]
#[case("x86_64", "movl (%rax,%rsp), %ebx", "5: no form of `movl` has these operands")]
#[case("x86_64 - - 1", "inc [rax]", "0: the size of this memory operand is not clear")]
#[case("aarch64", "and x0, x1, #5", "13: no form of `and` has these operands")]
#[case("aarch64", "ld2 {v0.4s, v2.4s}, [x0]", "12: no form of `ld2` has these operands")]
#[case("amdgcn gfx900", "s_clause 1", "0: gfx900 has no instruction `s_clause`")]
#[case("riscv64", "addi a0, a0, 2048", "13: no form of `addi` has these operands")]
#[case("x86_64", ".macro m\nnop\n.endm", "0: `.macro` is not supported; llvm-mc can expand it first")]
#[case("x86_64", ".rept 2\nnop", "0: this `.rept` has no `.endr`")]
#[case("x86_64", ".rept 1<<40\n.endr", "12: `.rept` may add 1048576 statements at most")]
#[case(
    "aarch64",
    ".inst 0",
    "0: `.inst` gives an instruction by its encoding, which is not decoded, so it is left out"
)]
#[case("x86_64", "# LLVM-MCA-BEGIN\n# LLVM-MCA-BEGIN", "19: a region without a name is already open")]
#[case("x86_64", "# LLVM-MCA-BEGIN a\n# LLVM-MCA-END b", "21: no region named `b` is open here")]
#[case("riscv64", "# LLVM-MCA-RISCV-SEW E7", "2: expected one of E8, E16, E32, E64 after this marker")]
fn a_fault_has_a_place_and_a_cause(#[case] target: &str, #[case] text: &str, #[case] expected: &str) {
    assert_eq!(messages(&Assembler::new(target).read(text)), [expected]);
}

#[test]
fn advice_names_what_is_nearest() {
    let program = Assembler::new("riscv64").read("adddi a0, a0, 1\nslli a0, a0, 64");
    let advice: Vec<_> = program.unread.iter().map(|it| it.help.as_deref().unwrap()).collect();
    assert!(advice[0].contains("`addi`"), "{advice:?}");
    assert_eq!(advice[1], "the nearest form is `slli a0, a0, <0 to 63>`");
}

#[rstest]
#[case::none("nop", &[])]
#[case::overlapping("nop\n#LLVM-MCA-BEGIN a\nnop # LLVM-MCA-BEGIN b c\nnop\n# LLVM-MCA-END a\nnop", &["a 1..3", "b c 2..4"])]
#[case::end_without_the_name("# LLVM-MCA-BEGIN a\nnop\n# LLVM-MCA-END\nnop", &["a 0..1"])]
#[case::only_an_end("nop\n/* LLVM-MCA-END */\nnop", &[" 0..1"])]
fn markers_enclose_regions(#[case] text: &str, #[case] expected: &[&str]) {
    let program = Assembler::new("x86_64").read(text);
    let regions: Vec<_> = program.regions.iter().map(|it| format!("{} {:?}", it.name, it.instrs)).collect();
    assert_eq!((messages(&program), regions), (vec![], expected.iter().map(|&it| it.to_owned()).collect()));
}

/// Each case has one loop, and gives the number of its instructions.
#[rstest]
#[case::x86("x86_64", "nop\n.L1: decl %eax\njne .L1\nret", 2)]
#[case::numeric_labels("x86_64", "1: nop\njmp 1f\n1: nop\nnop\njne 1b\n1: ret", 3)]
#[case::jump_table("x86_64", "top: jmp *%rax\nout: ret\ncase: nop\njmp top", 3)]
#[case::after_a_return("x86_64", "ret\nstatic: nop\nagain: nop\njmp again", 2)]
#[case::aarch64("aarch64", "top: bl top\ncbz x0, out\nb top\nout: ret", 3)]
#[case::riscv("riscv64", "top: beqz a0, out\nj top\nout: ret", 2)]
#[case::riscv_compressed("riscv64 - +c", "top: beqz a0, out\nj top\nout: ret", 2)]
#[case::ppc("powerpc64le", "top: bl top\nbeq 0, out\nbdnz top\nout: blr", 3)]
#[case::amdgpu("amdgcn gfx900", "top: s_nop 0\ns_cbranch_scc0 top\ns_endpgm", 2)]
#[case::lanai("lanai", "top: nop\nbne top", 2)]
fn branches_make_loops(#[case] target: &str, #[case] text: &str, #[case] expected: usize) {
    let program = Assembler::new(target).read(text);
    let function = &program.functions[0];
    let cycles = Cycles::new(function);
    let inside = function.instrs().filter(|instr| cycles.cycle_of(instr.block_id()).is_some());
    assert_eq!((messages(&program), cycles.iter().count(), inside.count()), (vec![], 1, expected));
}

#[test]
fn directives_say_which_labels_start_functions() {
    let program = Assembler::new("x86_64").read("nop\n.globl f\nf: nop\nl: ret\n.type g,@function\ng: jmp f");
    let functions: Vec<_> = program.functions.iter().map(|it| (it.name(), it.instr_count())).collect();
    assert_eq!(functions, [("", 1), ("f", 2), ("g", 1)]);
}

#[test]
fn another_variant_can_be_printed() {
    let assembler = Assembler::new("x86_64");
    let program = assembler.read("addl %eax, -8(%rbx,%rcx,4)");
    let text = program.text_of(&assembler.syntax, program.instrs()[0], 1);
    assert_eq!(text, "add\tdword ptr [rbx + 4*rcx - 8], eax");
}

#[rstest]
#[case("(")]
#[case("-")]
#[case("a:")]
#[case("1+")]
#[case("/*")]
#[case("lock ")]
#[case("cs ")]
fn a_long_statement_is_no_trouble(#[case] piece: &str) {
    let assembler = Assembler::new("x86_64");
    for start in ["", "addl $"] {
        let program = assembler.read(&format!("{start}{}@\nret", piece.repeat(50_000)));
        assert!(program.instrs().len() <= 1);
    }
}

/// A target and one of its statements, with some characters replaced.
fn mistyped() -> impl Strategy<Value = (&'static str, String)> {
    let rows = tables().flat_map(|(target, rows)| {
        rows.lines().filter_map(move |row| Some((target, row.split_once(" => ")?.0)))
    });
    let edits = prop::collection::vec((any::<prop::sample::Index>(), "[ -~é\u{a0}\n]{0,2}"), 1..4);
    (prop::sample::select(rows.collect::<Vec<_>>()), edits).prop_map(|((target, statement), edits)| {
        let mut pieces: Vec<String> = statement.chars().map(String::from).collect();
        for (place, text) in edits {
            *place.get_mut(&mut pieces) = text;
        }
        (target, pieces.concat())
    })
}

proptest! {
    #[test]
    fn a_mistyped_statement_is_read_or_refused((target, text) in mistyped()) {
        let assembler = Assembler::new(target);
        let program = assembler.read(&text);
        prop_assert!(assembler.texts(&program).iter().all(|text| !text.is_empty()));
        for fault in program.unread.iter().chain(&program.diagnostics) {
            prop_assert!(text.get(fault.span.range()).is_some());
        }
    }

    #[test]
    fn a_damaged_syntax_reads_each_statement_or_refuses_it(
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&b"019@/=, \n"[..])), 200),
    ) {
        let mut bytes = include_bytes!("../facts/lanai.txt").to_vec();
        for (place, byte) in edits {
            *place.get_mut(&mut bytes) = byte;
        }
        let assembler = Assembler::with_text("lanai", |_| SyntaxText::new(String::from_utf8(bytes).unwrap().leak()));
        let (_, rows) = tables().find(|(target, _)| target.starts_with("lanai")).unwrap();
        for (written, _) in rows.lines().filter_map(|row| row.split_once(" => ")) {
            let program = assembler.read(written);
            prop_assert_eq!(assembler.texts(&program).len() + program.unread.len(), 1);
        }
    }
}

/// Each access is its word, or its register in brackets, with `<` if it is read and `>` if it is written.
#[rstest]
#[case("aarch64", "add w8, w8, w9", "w8> w8< w9<")]
#[case("aarch64", "ldp x8, x9, [x8]", "x8> x9> x8<")]
#[case("aarch64", "str q1, [x2], #16", "q1< x2<>")]
#[case("aarch64", "mov v1.s[1], w0", "v1<> w0<")]
#[case("aarch64", "ld2 { v0.4s, v1.4s }, [x0]", "v0> v1> x0<")]
#[case("aarch64", "cmp x8, #1", "x8< (xzr)> (nzcv)>")]
#[case("x86_64", "leal (%rcx,%rcx), %ecx", "ecx> rcx< rcx<")]
#[case("x86_64", "addl $1000, %eax", "eax<> (eflags)>")]
#[case("x86_64", "mull %eax", "eax< (eax)<> (edx)> (eflags)>")]
#[case("x86_64", "xorl %ecx, %ecx", "ecx> ecx> (eflags)>")]
#[case("x86_64", "subss %xmm1, %xmm1", "xmm1<> xmm1<> (mxcsr)<")]
#[case("x86_64", "vzeroupper", "")]
#[case("x86_64", "syscall", "unknown")]
#[case("x86_64", "rep movsb", "unknown")]
#[case("riscv64 - +c", "add a0, a0, t1", "a0> a0< t1<")]
#[case("riscv64", "fsd fa1, 8(s0)", "fa1< s0<")]
#[case("riscv64", "la a2, g", "a2>")]
#[case("riscv64", "lui a1, %hi(a1)", "unknown")]
#[case("powerpc64le", "addi 3, 3, 3", "3> 3<")]
#[case("powerpc64le", "stdu r5, -32(r1)", "r5< r1<>")]
#[case("amdgcn gfx900", "global_load_dword v2, v[0:1], off", "v2> v[0:1]< (exec)<")]
fn effects(#[case] target: &str, #[case] statement: &str, #[case] expected: &str) {
    let Assembler { syntax, subtarget, .. } = Assembler::new(target);
    let shown = |access: &rllc_assembly::Access| {
        let hidden = format!("({})", subtarget.facts().reg_name(access.reg));
        let name = access.word.clone().map_or(&*hidden, |word| &statement[word]);
        format!("{name}{}{}", if access.reads { "<" } else { "" }, if access.writes { ">" } else { "" })
    };
    let found =
        syntax.effects(statement, 0).map(|it| Vec::from_iter(it.accesses.iter().map(shown)).join(" "));
    assert_eq!(found.as_deref().unwrap_or("unknown"), expected);
}

#[rstest]
#[case("x86_64", "jmpq *.LJTI0_0(,%rax,8)", "Jump { target: None, falls_through: false }")]
#[case("x86_64", "jne .LBB0_1", "Jump { target: Some(\".LBB0_1\"), falls_through: true }")]
#[case("riscv64", "tail g", "Jump { target: Some(\"g\"), falls_through: false }")]
#[case("riscv64", "jalr a2", "Call(None)")]
#[case("powerpc64le", "bl g", "Call(Some(\"g\"))")]
#[case("powerpc64le", "beqlr", "Jump { target: None, falls_through: true }")]
#[case("aarch64", "ret", "Return")]
#[case("amdgcn gfx900", "s_endpgm", "End")]
fn flow(#[case] target: &str, #[case] statement: &str, #[case] expected: &str) {
    assert_eq!(format!("{:?}", Assembler::new(target).syntax.effects(statement, 0).unwrap().flow), expected);
}
