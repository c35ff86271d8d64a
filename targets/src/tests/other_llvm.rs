//! The facts of another LLVM, made by editing the text of the built-in ones as a fork or a release would.

use std::collections::BTreeMap;

use rllc_mir::facts::TargetFacts;
use rllc_mir::{Form, Instr, MachineFunction, MirFile, NoAnswer, RegMaskId, Source};
use rstest::rstest;

use crate::semantics::{Meaning, Semantics};
use crate::{FactsFile, FactsText, Subtargets, aarch64, riscv, x86};

pub(super) struct Fork {
    target: &'static str,
    topics: BTreeMap<String, String>,
}

impl Fork {
    pub fn of(target: &'static str) -> Self {
        let files = std::fs::read_dir(format!("{}/facts/{target}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let topic = |path: std::path::PathBuf| {
            (path.file_stem().unwrap().to_str().unwrap().to_owned(), std::fs::read_to_string(path).unwrap())
        };
        Self { target, topics: files.map(|file| topic(file.unwrap().path())).collect() }
    }

    #[track_caller]
    pub fn edit(mut self, topic: &str, old: &str, new: &str) -> Self {
        let text = self.topics.get_mut(topic).unwrap();
        assert!(text.contains(old), "{topic} has no {old}");
        *text = text.replace(old, new);
        self
    }

    /// Gives an opcode the operands and flags of another.
    fn reshape(self, opcode: &str, like: &str) -> Self {
        let form = |name: &str| {
            let rest = self.topics["opcodes"].split_once(&format!("\n{name} ")).unwrap().1;
            rest.split(' ').next().unwrap().to_owned()
        };
        let (old, new) = (format!("\n{opcode} {} ", form(opcode)), format!("\n{opcode} {} ", form(like)));
        self.edit("opcodes", &old, &new)
    }

    pub fn text(self) -> FactsText {
        FactsText {
            llvm_version: "22.0.0fork".into(),
            targets: [(self.target.to_owned(), self.topics)].into(),
        }
    }

    fn subtargets(self, target: &str) -> Subtargets {
        let file = FactsFile::new(self.text().pack().unwrap().bytes.leak()).unwrap();
        super::subtargets(target).with_facts(&file).unwrap()
    }
}

fn read(subtargets: &Subtargets, lines: &[&str]) -> MachineFunction {
    let text = format!("name: f\nbody: |\n  bb.0:\n    {}\n", lines.join("\n    "));
    MirFile::new(Source::new("test.mir", text)).unwrap().read_function(0, subtargets).unwrap()
}

fn first(function: &MachineFunction) -> Instr<'_> {
    function.instrs().next().unwrap()
}

/// Everything about registers and classes, by name and in LLVM's order.
fn registers_by_name(facts: &TargetFacts) -> String {
    let regs = |regs: &mut dyn Iterator<Item = rllc_mir::PhysReg>| {
        let mut regs: Vec<_> = regs.collect();
        regs.sort_by_key(|&reg| facts.reg_number(reg));
        regs.into_iter().map(|reg| facts.reg_name(reg)).collect::<Vec<_>>()
    };
    let class = |class: Option<_>| class.map(|class| facts.class_name(class));
    let mut text = String::new();
    for reg in facts.regs() {
        let parts =
            facts.sub_reg_indices().map(|index| facts.sub_reg(reg, index).map(|part| facts.reg_name(part)));
        let masks = (0..facts.mask_count()).map(|mask| facts.mask_words(RegMaskId(mask as u16)));
        let preserved: Vec<u32> =
            masks.map(|words| words[reg.index() / 32] >> (reg.index() % 32) & 1).collect();
        let smallest = class(facts.minimal_class(reg));
        text += &format!(
            "{:?}\n",
            (facts.reg_name(reg), regs(&mut facts.aliases(reg)), Vec::from_iter(parts), preserved, smallest)
        );
    }
    for a in facts.classes() {
        let shared = facts.classes().map(|b| (class(facts.common_subclass(a, b)), facts.is_subclass(a, b)));
        let parts = facts.sub_reg_indices().map(|index| {
            (class(facts.sub_reg_class(a, index)), class(facts.subclass_with_sub_reg(a, index)))
        });
        let members = regs(&mut facts.regs().filter(|&reg| facts.class_contains(a, reg)));
        text +=
            &format!("{:?}\n", (facts.class_name(a), members, Vec::from_iter(shared), Vec::from_iter(parts)));
    }
    text
}

/// A new name is appended, so renaming moves a thing out of LLVM's order.
fn x86_with_new_names() -> Fork {
    let mut fork = Fork::of("x86").edit("registers", "\nebx ", "\nebx_new ").edit(
        "registers",
        "\nsub_16bit ",
        "\nsub_16bit_new ",
    );
    for text in fork.topics.values_mut() {
        let renamed = |word: &str| match word.trim_end_matches([' ', '\n', ',', '=']) {
            name @ ("gr32" | "ebx") => word.replace(name, &format!("{name}_new")),
            _ => word.to_owned(),
        };
        *text = text.split_inclusive([' ', '\n', ',', '=']).map(renamed).collect();
    }
    fork
}

#[test]
fn known_names_keep_their_ids_and_the_tables_follow_the_new_ones() {
    let subtargets = x86_with_new_names().subtargets("x86_64");
    let (facts, built_in) = (subtargets.facts(), &*x86::BUILT_IN);
    assert_eq!(
        (facts.find_reg("ecx"), facts.find_class("gr64")),
        (built_in.find_reg("ecx"), built_in.find_class("gr64"))
    );
    assert_eq!((facts.find_reg("ebx"), facts.find_class("gr32")), (None, None));
    assert_eq!(facts.find_reg("ebx_new").unwrap().index(), built_in.reg_count());
    assert_eq!(facts.find_class("gr32_new").unwrap().index(), built_in.class_count());
    assert!(registers_by_name(facts).replace("_new\"", "\"") == registers_by_name(built_in));
}

#[test]
fn numbers_in_the_text_are_llvms_own() {
    let subtargets = x86_with_new_names().subtargets("x86_64");
    let class = x86::BUILT_IN.find_class("gr32").unwrap().index();
    let index = x86::BUILT_IN.find_sub_reg_index("sub_16bit").unwrap().index();
    let mut function = read(
        &subtargets,
        &[
            "liveins: $edx, $ebx_new, $eax",
            &format!("INLINEASM &nop, 0, {}, def %0:gr32_new", (class + 1) << 16 | 10),
            &format!("%1:gr16 = EXTRACT_SUBREG %0, {index}"),
            "%2:gr16 = EXTRACT_SUBREG %0, %subreg.sub_16bit_new",
            "%3:gr32_new = MOV32ri %subreg.sub_16bit_new",
        ],
    );
    function.sort_live_ins(first(&function).block_id());
    let printed = function.to_string();
    for expected in [
        "liveins: $eax, $ebx_new, $edx",
        "/* regdef:GR32 */",
        "%1:gr16 = EXTRACT_SUBREG %0, %subreg.sub_16bit_new",
        "%2:gr16 = EXTRACT_SUBREG %0, %subreg.sub_16bit_new",
        &format!("MOV32ri {index}"),
    ] {
        assert!(printed.contains(expected), "no {expected} in {printed}");
    }
}

#[test]
fn an_opcode_with_other_operands_gets_no_answer_from_the_hooks_for_its_name() {
    let fork = Fork::of("riscv").reshape("ADDI", "ADD").reshape("FENCE", "FENCE_TSO").subtargets("riscv64");
    let built_in = super::subtargets("riscv64");
    // The operands are those of LLVM 22, so only the facts can stop the hooks.
    let answers = |subtargets| {
        let function = read(subtargets, &["$x10 = ADDI $x11, 0"]);
        (
            function.target().as_sum(first(&function)).is_some(),
            function.target().moved_operand(first(&function)),
        )
    };
    assert_eq!((answers(&built_in), answers(&fork)), ((true, Some(1)), (false, None)));
    assert!(fork.facts().lacks_opcode(riscv::BUILT_IN.find_opcode("ADDI").unwrap()));

    let has_meaning = |subtargets: &Subtargets| {
        let function = read(subtargets, &["$x10 = ADDI $x11, 0"]);
        Semantics::new(&subtargets.base()).expand(first(&function), &mut Meaning::default()).is_ok()
    };
    assert!(has_meaning(&built_in) && !has_meaning(&fork));

    // A restriction goes by the name.
    let fence = read(&fork, &["FENCE"]);
    assert!(
        !fork.facts().is_built_in_opcode(first(&fence).opcode()) && fence.target().is_fence(first(&fence))
    );
}

/// As in LLVM 19, where the scans have no tied input.
#[test]
fn a_bit_scan_with_other_operands_may_still_write_nothing() {
    let subtargets = Fork::of("x86").reshape("BSF32rr", "LZCNT32rr").subtargets("x86_64");
    let scan = read(&subtargets, &["$eax = BSF32rr $ecx, implicit-def $eflags"]);
    let eax = scan.facts().find_reg("eax").unwrap();
    assert!(!scan.facts().is_built_in_opcode(first(&scan).opcode()));
    assert!(
        scan.target().upper_bits(scan.subtarget(), eax, Some(first(&scan))) == rllc_mir::UpperBits::Unknown
    );
}

#[test]
fn an_address_needs_more_than_a_name() {
    // LLVM's own query confirms the rule for `LW`, but declines `C_LW`.
    let fork = || {
        Fork::of("riscv").edit("opcodes", "\nLW ", "\nLW_FORK ").edit("opcodes", "\nC_LW ", "\nC_LW_FORK ")
    };
    let subtargets = fork().subtargets("riscv64");
    let answer = |line| {
        let function = read(&subtargets, &[line]);
        first(&function).mem_access().map(|access| access.offset)
    };
    assert_eq!(answer("$x10 = LW_FORK $x11, 8"), Ok(8));
    assert_eq!(answer("$x10 = C_LD $x11, 8"), Ok(8));
    assert_eq!(answer("$x10 = C_LW_FORK $x11, 8"), Err(NoAnswer::NoRule));
    let warnings = fork().text().pack().unwrap().warnings;
    assert!(matches!(&warnings[..], [only] if only.ends_with(": C_LW_FORK")), "{warnings:?}");
}

#[test]
fn commuting_leads_to_the_opcode_of_the_other_llvm() {
    let subtargets = Fork::of("x86").edit("opcodes", "\nSHRD32rri8 ", "\nSHRD32_FORK ").subtargets("x86_64");
    let function = read(&subtargets, &["%0:gr32 = SHLD32rri8 $eax, $ecx, 3, implicit-def dead $eflags"]);
    let commuted = function.target().commute(Form::of(first(&function))).unwrap();
    assert_eq!((commuted.name(), commuted.imm(3)), ("SHRD32_FORK", Some(29)));
}

#[test]
fn fields_of_ts_flags_move_to_their_built_in_bits() {
    // This fork has VEX's and EVEX's field where LLVM 22 has the lowest two bits of the form.
    let subtargets =
        Fork::of("x86").edit("fields", "Encoding 0x60000000", "Encoding 0x3").subtargets("x86_64");
    for opcode in subtargets.facts().opcodes() {
        let (moved, built_in) =
            (subtargets.facts().opcode(opcode).ts_flags(), x86::BUILT_IN.opcode(opcode).ts_flags());
        assert_eq!(moved, built_in & !0x6000_0000 | (built_in & 3) << 29);
    }
}

#[test]
fn a_new_register_that_llvm_reserves_is_reserved() {
    let mut fork = Fork::of("riscv").edit("registers", "\nssp ", "\nssp_new ").edit(
        "registers",
        "\nx2_h ",
        "\nx2_h_new ",
    );
    fork = fork.edit("opcodes", " ssp", " ssp_new");
    let function = read(&fork.subtargets("riscv64"), &["PseudoRET"]);
    let is_reserved = |name| function.is_reserved(function.facts().find_reg(name).unwrap());
    assert_eq!(["ssp_new", "x2", "x5"].map(is_reserved), [true, true, false]);
}

#[test]
fn a_missing_regmask_is_unknown_but_still_saves_its_registers() {
    let subtargets =
        Fork::of("aarch64").edit("registers", "\ncsr_aarch64_aapcs ", "\ncsr_fork ").subtargets("aarch64");
    let function = read(&subtargets, &["RET_ReallyLR"]);
    assert_eq!(function.facts().find_mask("csr_aarch64_aapcs"), None);
    assert_eq!(
        ["x19", "x9"].map(|name| function.is_callee_saved(aarch64::BUILT_IN.find_reg(name).unwrap())),
        [true, false]
    );
}

#[rstest]
#[case("21.1.8", false)]
#[case("22.0.0git", true)]
fn only_a_newer_llvm_mca_has_a_stack_engine(#[case] version: &str, #[case] has_it: bool) {
    let text = FactsText { llvm_version: version.into(), ..Fork::of("x86").text() };
    let file = FactsFile::new(text.pack().unwrap().bytes.leak()).unwrap();
    let subtargets = super::subtargets("x86_64").with_facts(&file).unwrap();
    let pop = read(&subtargets, &["$rbx = POP64r implicit-def $rsp, implicit $rsp"]);
    assert_eq!(pop.target().simulation_hints(first(&pop)).untimed_result.is_some(), has_it);
}

#[test]
fn an_older_feature_stands_for_its_successor() {
    let subtargets = Fork::of("aarch64")
        .edit("processors", "fuse-cset", "fuse-other")
        .subtargets("aarch64 generic +fuse-csel");
    assert!(subtargets.base().has(aarch64::BUILT_IN.find_feature("fuse-cset").unwrap()));
}

#[test]
fn the_header_has_the_keys_of_the_other_llvm() {
    let fork = Fork::of("lanai").edit("keys", "- isSSA ", "- isSSAs ").edit(
        "keys",
        "- hasEHContTarget",
        "- hasEHCatchret",
    );
    let subtargets = fork.edit("keys", "savePoint -", "savePoint ''").subtargets("lanai");
    let file = MirFile::new(Source::new("test.mir", "name: f\nisSSAs: 3\nbody: |\n  bb.0:\n")).unwrap();
    let printed = file.read_function(0, &subtargets).unwrap().to_string();
    let has = |line| printed.split_whitespace().collect::<Vec<_>>().join(" ").contains(line);
    assert!(
        has("isSSAs: 3") && has("hasEHCatchret: false") && has("savePoint: ''") && has("noPhis:"),
        "{printed}"
    );
    assert!(!has("isSSA:") && !has("hasEHContTarget") && file.take_warnings().is_empty(), "{printed}");
}

#[rstest]
#[case("opcodes", "\nADD_R 120 ", "\nADD_R 9999 ", "in the topic `opcodes`, a row refers to row 9999")]
#[case("opcodes", "class=gpr", "class=nowhere", "no class is named `nowhere`")]
#[case("memory", "\n351 1 ", "\n351 99999999999 ", "no opcode has the number")]
#[case("models", "u2:1 w4", "u7:1 w4", "`u7:1` uses no resource")]
#[case("registers", "\nnoreg ", "\nr1..60000 ", "is not a tuple")]
#[case("keys", "stackSize", "stäckSize", "is not ASCII")]
fn malformed_text_is_an_error(
    #[case] topic: &str,
    #[case] old: &str,
    #[case] new: &str,
    #[case] cause: &str,
) {
    let error = Fork::of("lanai").edit(topic, old, new).text().pack().err().unwrap().to_string();
    assert!(error.starts_with("the facts of lanai are malformed: ") && error.contains(cause), "{error}");
}

#[test]
fn the_hooks_reserve_what_llvm_does_in_an_empty_function() {
    let modes = [
        "aarch64-linux-gnu",
        "amdgcn-amd-amdhsa gfx900",
        "hexagon",
        "lanai",
        "riscv64-linux-gnu",
        "x86_64-linux-gnu",
    ];
    for target in modes {
        // A function that LLVM makes has its frame registers, where one that is read must name or need them.
        let keys = if target.starts_with("amdgcn") {
            "machineFunctionInfo: { scratchRSrcReg: $sgpr0_sgpr1_sgpr2_sgpr3, \
             stackPtrOffsetReg: $sgpr32, frameOffsetReg: $sgpr33 }"
        } else {
            "frameInfo: { isFrameAddressTaken: true }"
        };
        let function = super::function(target, "", "", keys).unwrap();
        let facts = function.facts();
        let free = facts.plainly_reserved_regs().iter().filter(|&&reg| !function.is_reserved(reg));
        assert_eq!(Vec::from_iter(free.map(|&reg| facts.reg_name(reg))), [""; 0], "{target}");
    }
}
