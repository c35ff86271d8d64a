//! The direct path reads a line as the grammar does, and the printer copies only what it would write anyway.

use proptest::prelude::*;
use rllc_mir::{
    Instr, InstrAnnotations, InstrFlags, InstrId, LowLevelType, MachineFunction, Operand, PrintOptions,
    RegConstraint, VReg, opcodes,
};
use rstest::rstest;

use crate::{file, read, seeded};

const IR: &str = "--- |
  @g = global i64 0
  define void @f(ptr %0, ptr %p, ptr %\"a$b\") {
    br label %2
  2:
    ret void
  }
  !0 = !{}
  !1 = !DILocation(line: 1, scope: !0)
...
";

const KEYS: &str = "failsVerification: true
registers:
  - { id: 0, class: gr64, preferred-register: '', flags: [  ] }
  - { id: 1, class: gr64, preferred-register: '', flags: [  ] }
  - { id: 2, class: gr32, preferred-register: '', flags: [  ] }
  - { id: 3, class: gr64, preferred-register: '$rax', flags: [  ] }
  - { id: 4, class: gr32, preferred-register: '', flags: [  ] }
  - { id: 9, class: gr32, preferred-register: '', flags: [  ] }
stack:
  - { id: 0, size: 8 }";

/// Each line with whether it is marked as written.
const LINES: [(&str, bool); 13] = [
    ("%0:gr64 = COPY $rdi", true),
    ("%1:gr64 = nuw nsw ADD64ri32 killed %0, -10, implicit-def dead $eflags, debug-location !1", true),
    (
        "%2:gr32 = MOV32rm %1, 1, $noreg, 0, $noreg :: (volatile load (s32) from %ir.0, align 8, !tbaa !0)",
        true,
    ),
    ("MOV32mr %1, 1, $noreg, 4, $noreg, %0.sub_32bit :: (store (s32) into %ir.p + 4, basealign 8)", true),
    ("%3:gr64 = SUBREG_TO_REG 0, %2, %subreg.sub_32bit", true),
    (
        "dead renamable $rax = MOV64rm $rip, 1, $noreg, target-flags(x86-gotpcrel) @g, $noreg :: (load (s64))",
        true,
    ),
    ("CALL64pcrel32 @f, csr_64, implicit $rsp, implicit undef $ssp, implicit-def $rax", true),
    ("$rax = MOV64ri @\"g\" + 0", false),
    ("$rax = LEA64r %stack.0, 1, $noreg, 0, $noreg", false),
    ("%9:gr32 = COPY %2", false),
    ("JCC_1 %bb.1, 4, implicit $eflags", true),
    ("JMP_1 %bb.7", false),
    ("RET 0", true),
];

fn body(lines: &[&str]) -> Vec<String> {
    let start = ["bb.0 (%ir-block.1):", "successors: %bb.1(0x50000000), %bb.7(0x3000000a)"];
    start.iter().chain(lines).chain(&["bb.1 (%ir-block.2):", "bb.7:"]).map(|&line| line.into()).collect()
}

fn usual_body() -> Vec<String> {
    body(&LINES.map(|(line, _)| line))
}

/// The function or its errors, by the direct path where that takes a line, and by the grammar alone.
fn read_both_ways(body: &[String]) -> [Result<MachineFunction, Vec<String>>; 2] {
    // Comments and a short form of the rows keep the text from the direct path.
    let commented = body.iter().map(|line| match line.trim_start().starts_with("bb.") {
        true if line.ends_with("):") => format!("{line} ;"),
        true => line.clone(),
        false => format!("/**/{line}"),
    });
    let general = file(&KEYS.replace(", flags: [  ]", ""), &Vec::from_iter(commented).join("\n"));
    [file(KEYS, &body.join("\n")), general].map(|text| match read("x86_64", &format!("{IR}{text}")) {
        Ok(mut functions) => Ok(functions.remove(0)),
        Err(errors) => Err(errors.into_iter().map(|error| error.message).collect()),
    })
}

fn printed_both_ways(body: &[String]) -> [Result<String, Vec<String>>; 2] {
    read_both_ways(body).map(|read| read.map(|function| function.to_string()))
}

#[test]
fn the_printers_own_lines_are_marked() {
    let [direct, general] = read_both_ways(&usual_body()).map(Result::unwrap);
    let marked = LINES.map(|(line, is_marked)| is_marked.then_some(line));
    assert_eq!(Vec::from_iter(direct.instrs().map(text_as_written)), marked);
    assert!(general.instrs().all(|instr| !instr.is_as_written()));
    assert_eq!(direct.to_string(), general.to_string());
}

#[rstest]
#[case::undefined_register("$eax = COPY undef %4")]
#[case::undeclared_early_clobber("$zmm0 = VFCMULCPHZrr $zmm1, $zmm2")]
#[case::renamable_virtual_register("renamable %4:gr32 = MOV32ri 1")]
#[case::flags_out_of_order("%4:gr32 = nsw nuw ADD32rr undef killed $eax, $eax")]
#[case::implicit_before_explicit("RET implicit $eax, 0")]
#[case::tie_that_cannot_be_made("%4:gr32, $ecx = SHLD32rri8 $eax, $eax, 1")]
#[case::leading_zero("$eax = MOV32ri 010")]
#[case::minus_zero("$eax = MOV32ri -0")]
#[case::over_63_bits("$rax = MOV64ri 18446744073709551615")]
#[case::index_as_a_number("%0:gr64 = SUBREG_TO_REG 0, $eax, 6")]
#[case::short_subreg_to_reg("%0:gr64 = SUBREG_TO_REG $eax, %subreg.sub_32bit")]
#[case::index_as_an_immediate("$eax = MOV32ri %subreg.sub_32bit")]
#[case::natural_alignment("NOOP :: (load (s32) from %ir.p, align 4)")]
#[case::name_that_needs_quotes("NOOP :: (load (s32) from %ir.a$b)")]
#[case::type_given_later("%4:gr32 = MOV32ri 1\n$eax = COPY %4(s32)")]
#[case::same_tail("NOOP implicit-def dead $eax, implicit $ecx\nRET 0, implicit-def dead $eax, implicit $ecx")]
#[case::same_tail_with_a_location(
    "NOOP implicit $ecx, debug-location !1\nRET 0, implicit $ecx, debug-location !1"
)]
#[case::same_tail_with_an_access("NOOP implicit $ecx :: (load (s8))\nRET 0, implicit $ecx :: (load (s8))")]
#[case::bundle("BUNDLE {\n$eax = MOV32ri 1\n}")]
fn a_line_that_may_print_otherwise(#[case] lines: &str) {
    let [direct, general] = printed_both_ways(&body(&Vec::from_iter(lines.lines())));
    assert_eq!(direct.unwrap(), general.unwrap());
}

const EDITS: [fn(&mut MachineFunction, InstrId); 15] = [
    |function, id| function.set_operand(id, 1, 77),
    |function, id| function.push_operand(id, Operand::from(77)),
    |function, id| function.remove_operand(id, 1),
    |function, id| function.tie_operands(id, 0, 1),
    |function, id| function.set_opcode(id, opcodes::KILL),
    |function, id| function.set_flags(id, InstrFlags::FRAME_SETUP),
    |function, id| function.set_debug_location(id, None),
    |function, id| function.set_mem_operands(id, &[]),
    |function, id| {
        let mut annotations = InstrAnnotations::default();
        annotations.debug_instr_number = Some(1);
        function.set_annotations(id, annotations);
    },
    |function, id| function.erase(id),
    |function, _| function.clear_kill_flags(VReg(0)),
    |function, _| _ = function.new_vreg_like(VReg(0)),
    |function, _| function.vreg_mut(VReg(1)).constraint = RegConstraint::None,
    |function, _| function.vreg_mut(VReg(3)).ty = Some(LowLevelType::scalar(64)),
    |function, _| {
        _ = function.constrain_class(VReg(1), function.subtarget().find_class("gr64_nosp").unwrap())
    },
];

#[test]
fn each_edit_shows_in_the_text() {
    let unedited = read_both_ways(&usual_body()).map(Result::unwrap);
    for (position, edit) in EDITS.iter().enumerate() {
        for id in unedited[0].instrs().map(Instr::id) {
            let [direct, general] = unedited.clone().map(|mut function| {
                edit(&mut function, id);
                function.to_string()
            });
            assert_eq!(direct, general, "edit {position}");
        }
    }
}

#[test]
fn a_location_that_is_hidden_is_not_copied() {
    let [direct, _] = read_both_ways(&usual_body());
    let (mut text, mut options) = (String::new(), PrintOptions::default());
    options.hide_locations = true;
    direct.unwrap().print(&mut text, options);
    assert!(text.contains("implicit-def dead $eflags\n") && !text.contains("debug-location"));
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_typo_gives_the_same_function_or_errors_on_both_paths(
        (line, at) in any::<(prop::sample::Index, prop::sample::Index)>(),
        cut in 0..5usize,
        typed in "[0-9a-z%$@!.,:()=_ -]{0,2}|(killed|dead|undef|def|implicit|implicit-def|renamable|nsw) |, 1",
    ) {
        let mut body = usual_body();
        // The labels stay, since a mistyped one could take its comment for a name.
        let line = line.index(body.len() - 3) + 1;
        let line = &mut body[line];
        let start = at.index(line.len() + 1);
        line.replace_range(start..line.len().min(start + cut), &typed);
        let [direct, general] = printed_both_ways(&body);
        prop_assert_eq!(direct, general);
    }
}

fn text_as_written(instr: Instr<'_>) -> Option<&str> {
    instr.is_as_written().then(|| instr.function().source().slice(instr.span()))
}
