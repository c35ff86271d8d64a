use rstest::rstest;

const TARGET: &str = "x86_64";

#[rstest]
#[case::base("%v = MOV32rm %p, 1, $noreg, 8, $noreg", "load [%p + 8], 4 bytes")]
#[case::base_and_index("MOV16mr %p, 4, %i, -2, $noreg, %v", "store [%p + 4*%i - 2], 2 bytes")]
#[case::after_other_operands(
    "%v = VADDPSYrm %a, %stack.0, 1, $noreg, 32, $noreg",
    "load [%stack.0 + 32], 32 bytes"
)]
#[case::index_alone("%v = MOV64rm $noreg, 8, %i, @g + 16, $noreg", "load [8*%i + @g + 16], 8 bytes")]
#[case::segment("%v = MOV64rm $noreg, 1, $noreg, 40, $fs", "load $fs:[40], 8 bytes, addrspace 257")]
#[case::relative_to_rip("%v = MOVSDrm $rip, 1, $noreg, %const.0, $noreg", "load [$rip + %const.0], 8 bytes")]
#[case::rip_without_symbol("%v = MOV8rm $rip, 1, $noreg, 4, $noreg", "load derived from [$rip + 4], 1 byte")]
#[case::absolute("MOV32ao64 4096, $noreg", "load [4096], 4 bytes")]
#[case::read_modify_write("ADD8mi %p, 1, $noreg, 0, $noreg, 1", "load+store [%p], 1 byte")]
#[case::wider_than_stated(
    "%v = MOV32rm %p, 1, $noreg, 0, $noreg :: (load (s8), align 4)",
    "load [%p], 4 bytes"
)]
#[case::half_spilled_as_a_float("MOVSHPmr %p, 1, $noreg, 0, $noreg, %v", "store [%p], 4 bytes")]
#[case::register_save_area(
    "VASTART_SAVE_XMM_REGS $al, %p, 1, $noreg, 8, $noreg, 48, $xmm0 :: (store (s128))",
    "store [%p + 56], 16 bytes as stated"
)]
#[case::broadcast("%v = VADDPDZrmb %a, %p, 1, $noreg, 0, $noreg", "load [%p], 8 bytes")]
#[case::masked("VMOVUPSZmrk %p, 1, $noreg, 0, $noreg, %k, %v", "store [%p], up to 64 bytes")]
#[case::x87_pseudo("ST_Fp80m32 %p, 1, $noreg, 0, $noreg, %v", "store [%p], 4 bytes")]
#[case::gather("%v, %n = VGATHERDPSYrm %a, %p, 4, %i, 0, $noreg, %m", "load [%p + 4*%i] per lane, 4 bytes")]
#[case::bit_in_a_register("BT32mr %p, 1, $noreg, 0, $noreg, %n", "load derived from [%p], 4 bytes")]
#[case::push("PUSH64r %v, implicit-def $rsp, implicit $rsp", "store [$rsp - 8], 8 bytes, kept in $rsp")]
#[case::pop("%v = POP64r implicit-def $rsp, implicit $rsp", "load [$rsp], 8 bytes, then $rsp += 8")]
#[case::push_from_memory("PUSH64rmm %p, 1, $noreg, 0, $noreg", "load [%p], 8 bytes, and other memory")]
#[case::string("STOSQ $rdi", "store [$rdi], 8 bytes, then $rdi moves")]
#[case::repeated_string(
    "REP_MOVSB_64 implicit $rcx, implicit $rdi, implicit $rsi",
    "store derived from [$rdi], unknown width, and other memory"
)]
#[case::address_only("%v = LEA64r %p, 1, $noreg, 8, $noreg", "not a memory access")]
#[case::scale_of_three("%v = MOV32rm %p, 3, %i, 0, $noreg", "malformed operand 2")]
#[case::pop_to_the_stack(
    "POP64rmm $rsp, 1, $noreg, 8, $noreg",
    "store [$rsp + 16], 8 bytes, and other memory"
)]
#[case::pop_elsewhere("POP64rmm $rax, 1, $noreg, 8, $noreg", "store [$rax + 8], 8 bytes, and other memory")]
#[case::shadow_stack_token("RSTORSSP %p, 1, $noreg, 0, $noreg", "load+store [%p], 8 bytes")]
#[case::cache_line("CLFLUSH %p, 1, $noreg, 0, $noreg", "load+store derived from [%p], unknown width")]
#[case::zeroed_line("CLZERO64r implicit $rax", "store derived from [$rax], unknown width")]
#[case::low_word("VMOVZPWILo2PWIZmr %p, 1, $noreg, 0, $noreg, %v", "store [%p], 2 bytes")]
#[case::unlisted_store("VEXTRACTF32X8Zmri %p, 1, $noreg, 0, $noreg, %v, 1", "store [%p], 32 bytes")]
fn describes(#[case] line: &str, #[case] expected: &str) {
    assert_eq!(crate::access(TARGET, line), expected);
}

#[rstest]
#[case::stated_width("%v = MOV32rm %p, 1, $noreg, 8, $noreg :: (load (s8))", "[1] + 8, 1 byte")]
#[case::no_memory_operand("%v = MOV32rm %p, 1, $noreg, 8, $noreg", "[1] + 8, ?")]
#[case::index("%v = MOV32rm %p, 2, %i, 8, $noreg", "not a base plus an offset")]
#[case::stack_object("%v = MOV32rm %stack.0, 1, $noreg, 8, $noreg", "declined by LLVM")]
fn views_as_llvm_does(#[case] line: &str, #[case] expected: &str) {
    assert_eq!(crate::view(TARGET, line), expected);
}

#[rstest]
#[case::never(
    "MOV32mr %p, 1, $noreg, 0, $noreg, %v :: (store (s32))",
    "%w = MOV32rm %p, 1, $noreg, 8, $noreg :: (load (s32))",
    false
)]
fn tells_apart(#[case] first: &str, #[case] second: &str, #[case] expected: bool) {
    assert_eq!(crate::disjoint(TARGET, first, second), expected);
}

#[rstest]
#[case::reload("%v = MOVAPSrm %stack.0, 1, $noreg, 0, $noreg", Some(("reload", 0, 16)))]
#[case::spill("MOV32mr %stack.0, 1, $noreg, 0, $noreg, %v", Some(("spill", 5, 4)))]
#[case::indexed("MOV32mr %stack.0, 4, %i, 0, $noreg, %v", None)]
fn finds_spills(#[case] line: &str, #[case] expected: Option<(&str, usize, u64)>) {
    assert_eq!(crate::slot(TARGET, line), expected);
}

#[test]
fn accesses_that_llvm_lists_as_pure_are_marked() {
    assert!(crate::parse(TARGET, "VEXTRACTF32X8Zmri %p, 1, $noreg, 0, $noreg, %v, 1").first().may_store());
    assert!(crate::parse(TARGET, "%v = ANDN32rm_NF %a, %p, 1, $noreg, 0, $noreg").first().may_load());
}
