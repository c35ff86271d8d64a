use rllc_targets::Snippet;
use rstest::rstest;

#[test]
fn declares_what_is_mentioned() {
    let text = "%v = LDRXui %fixed-stack.3, 0 :: (load (s64) from %ir.p)\n%w:gpr64all = COPY %v\nSTRXui %v, %stack.7, @g";
    let snippet = Snippet::parse("aarch64", text).unwrap();
    assert_eq!(snippet.first().to_string(), "%v:gpr64 = LDRXui %fixed-stack.0, 0 :: (load (s64) from %ir.p)");
    assert_eq!(snippet.last().name(), "STRXui");
    assert_eq!(snippet.function().instrs().count(), 3);
}

#[rstest]
#[case("CBZX %p, %bb.1", 2)]
#[case("CBZX %p, %bb.7\nB %bb.4294967295", 3)]
#[case("B %bb.1\nbb.1:\nB %bb.0", 2)]
fn a_branch_leads_to_a_block_of_the_function(#[case] text: &str, #[case] block_count: usize) {
    let snippet = Snippet::parse("aarch64", text).unwrap();
    let blocks: Vec<_> = snippet.function().blocks().map(|block| block.id()).collect();
    assert_eq!(blocks.len(), block_count);
    assert!(blocks.contains(&snippet.first().operands().last().unwrap().block().unwrap()));
}

#[rstest]
#[case("mips", "NOP", "unknown triple, CPU or feature `mips`")]
#[case("aarch64 cortex-z1", "NOP", "unknown triple, CPU or feature `cortex-z1`")]
#[case("aarch64 +sve,+svf", "NOP", "unknown triple, CPU or feature `+svf`")]
#[case("aarch64", "\n; nothing", "there is no instruction")]
#[case("aarch64", "DMB 11\n%v = LDRXiu %p, 0", "2:6: ")]
fn says_what_is_wrong(#[case] target: &str, #[case] text: &str, #[case] start: &str) {
    let message = Snippet::parse(target, text).unwrap_err().to_string();
    assert!(message.starts_with(start), "{message}");
}
