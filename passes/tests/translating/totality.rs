//! Whatever is done to the tokens of valid IR, it is refused or gives MIR that prints and reads back.

use proptest::prelude::*;
use proptest::sample::Index;
use rllc_mir::llvm_ir::Tokens;
use rllc_mir::{MirFile, Source};
use rllc_passes::translate::Purpose;

use super::{subtargets, translated};

const SEED: &str = r#"%t = type { i8, [2 x <2 x i16>] }
@g = global %t zeroinitializer
define { i64, float } @f(i8 signext %a, ptr byval(%t) %p, <4 x i32> %v, i128 %w) {
entry:
  %s = load %t, ptr getelementptr (%t, ptr @g, i32 1, i32 1), align 4
  %e = extractvalue %t %s, 1, 0
  %u = insertvalue %t %s, <2 x i16> splat (i16 3), 1, 1
  %m = shufflevector <4 x i32> %v, <4 x i32> poison, <1 x i32> <i32 2>
  %q = getelementptr inbounds %t, ptr %p, <2 x i16> %e, i32 1, i8 %a
  %l = call <2 x i16> @llvm.masked.gather.v2i16.v2p0(<2 x ptr> align 2 %q, <2 x i1> <i1 true, i1 false>, <2 x i16> %e)
  %x = call <4 x i32> @llvm.vector.insert.v4i32.v1i32(<4 x i32> %v, <1 x i32> %m, i64 1)
  %r = call i32 @llvm.vector.reduce.umax.v4i32(<4 x i32> %x)
  call void @llvm.memmove.p0.p0.i8(ptr %p, ptr @g, i8 %a, i1 false)
  %o = atomicrmw nand ptr %p, i8 %a seq_cst
  %c = cmpxchg ptr %p, i8 %a, i8 1 acquire monotonic
  %i = call i32 asm "", "=r,0,*m,i,~{memory}"(i32 %r, ptr %p, i32 4)
  %b = bitcast i128 %w to <2 x double>
  switch i8 %a, label %out [ i8 1, label %next i8 2, label %out ]
next:
  %n = call { i64, float } @f(i8 signext 1, ptr byval(%t) null, <4 x i32> %x, i128 -1)
  br i1 true, label %out, label %next
out:
  %z = phi { i64, float } [ %n, %next ], [ { i64 1, float 2.0 }, %entry ], [ { i64 1, float 2.0 }, %entry ]
  ret { i64, float } %z
}"#;
const TARGETS: [&str; 4] = ["aarch64", "x86_64", "riscv32", "amdgcn +gfx9"];
const STRANGERS: &[&str] = &[
    "void",
    "{}",
    "i0",
    "i1",
    "0",
    "-1",
    "99999999999999999999",
    "[0 x i8]",
    "label",
    "é",
    "\"",
    "ptr",
    "undef",
    "()",
    "<0 x i8>",
    "metadata",
];

fn check(target: &str, purpose: Purpose, ir: &str) -> bool {
    let Ok(functions) = translated(target, purpose, ir) else { return false };
    let document = MirFile::of_ir(Source::new("test.ll", ir).into()).unwrap().ir_as_document("");
    let text = functions.iter().fold(document, |text, function| text + &function.to_string());
    let read =
        MirFile::new(Source::new("test.mir", text.clone())).unwrap().read_functions(&subtargets(target));
    assert_eq!(read.map(|functions| functions.len()), Ok(functions.len()), "{text}");
    true
}

#[test]
fn the_seed_is_translated() {
    for target in &TARGETS[..3] {
        assert!(check(target, Purpose::Selection, SEED), "{target}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(ProptestConfig::default().cases * 4))]
    #[test]
    fn damaged_ir_never_panics(target in 0..4usize, is_for_llc: bool, edits in prop::collection::vec((any::<Index>(), any::<Index>(), 0..4u8), 1..3)) {
        let (tokens, mut ir) = (Vec::from_iter(Tokens::new(SEED)), SEED.to_owned());
        for (place, source, kind) in edits {
            let token = *place.get(&Vec::from_iter(Tokens::new(&ir)));
            let range = rllc_mir::Span::within(&ir, token).range();
            let new = if kind == 0 { "" } else { source.get(if kind == 1 { STRANGERS } else { &tokens }) };
            // To change every mention of a type keeps more of the function valid.
            ir = if kind == 3 { ir.replace(token, new) } else { format!("{}{new}{}", &ir[..range.start], &ir[range.end..]) };
        }
        check(TARGETS[target], if is_for_llc { Purpose::Selection } else { Purpose::Meaning }, &ir);
    }
}
