use std::sync::Arc;

use proptest::prelude::*;
use rstest::rstest;

use super::*;

const IR: &str = r#"  ; a comment with define void @not_this()
  target datalayout = "e-p:64:64-p3:32:32-i64:64-n32"
  target triple = "amdgcn-amd-amdhsa"
  %pair = type { i8, i64 }
  %self = type { i8, %self }
  @lds = internal addrspace(3) global [4 x i32] undef
  @"a b\21" = global ptr addrspace(1) null
  @0 = private constant i8 1
  declare noalias ptr @malloc(i64) nounwind
  define amdgpu_kernel void @kernel(ptr addrspace(1) noalias %out, i32 inreg, i8 addrspace(3)* %1)
      #0 align 16 personality ptr @malloc !dbg !7 {
    %slot = alloca ptr addrspace(1), align 4, addrspace(5)
    call ptr @malloc(i64 4)
    call void (i32, ...) @other(i32 1)
      #dbg_value(ptr %out, !7, !DIExpression(), !7)
    %9 = getelementptr inbounds i8, ptr addrspace(1) %out, i64 4
    switch i32 %0, label %"the end" [
      i32 1, label %10
    ], !make.implicit !2
    %cast = addrspacecast ptr addrspace(1) %9 to ptr
    br label %"the end"
  "the end":   ; preds = %10
    ret void
  }
  define i32 @short(ptr %p) optnone { entry: %a = load ptr, ptr %p %b = load i32, ptr %a br label %x x: ret i32 %b } define void @same_line() { ret void }
  attributes #0 = { nounwind vscale_range(1,16) "target-cpu"="gfx900" "flag" }
  !7 = distinct !DISubprogram(name: "k)", line: 3)
  !2 = !{}
"#;

fn module(text: &str) -> Module {
    Module::new(Arc::new(Source::new("test", text)), Some(Span { start: 0, end: text.len() as u32 }))
}

fn function<'a>(module: &'a Module, name: &str) -> IrFunction<'a> {
    module.function(module.find_function(name).unwrap())
}

#[rstest]
fn reads_headers(#[values("\n", "\r\n")] newline: &str) {
    let module = module(&IR.replace('\n', newline));
    assert_eq!(module.triple(), Some("amdgcn-amd-amdhsa"));
    assert_eq!([module.pointer_bits(3), module.pointer_bits(9)], [Some(32), Some(64)]);
    let names: Vec<_> = module.functions().map(IrFunction::name).collect();
    assert_eq!(names, ["malloc", "kernel", "short", "same_line"]);
    let kernel = function(&module, "kernel");
    assert_eq!(kernel.calling_convention(), "amdgpu_kernel");
    assert_eq!(kernel.attribute("target-cpu"), Some("gfx900"));
    assert_eq!(kernel.attribute("vscale_range"), Some("1,16"));
    assert_eq!((kernel.align(), kernel.subprogram()), (Some(16), Some(7)));
    assert!(kernel.has_attribute("flag") && kernel.has_attribute("personality") && kernel.returns_void());
    assert!(!kernel.has_attribute("optnone") && function(&module, "short").has_attribute("optnone"));
    let in_registers: Vec<_> =
        kernel.parameters().map(|parameter| parameter.has_attribute("inreg")).collect();
    assert_eq!(in_registers, [false, true, false]);
    let text = |name| module.source().slice(function(&module, name).span());
    assert_eq!(text("malloc"), "declare noalias ptr @malloc(i64) nounwind");
    assert_eq!(text("same_line"), "define void @same_line() { ret void }");
    assert_eq!(node_field(module.metadata(7).unwrap(), "line"), Some("3"));
    assert_eq!((module.metadata(2), module.metadata(1)), (Some("!{}"), None));
}

#[rstest]
#[case("kernel", "out", Some(1))]
#[case("kernel", "0", None)]
#[case("kernel", "1", Some(3))]
#[case("kernel", "slot", Some(5))]
#[case::unnamed_call("kernel", "3", Some(0))]
#[case::slots_ignore_skipped_numbers("kernel", "4", Some(1))]
#[case("kernel", "\"cast\"", Some(0))]
#[case("short", "a", Some(0))]
#[case("short", "b", None)]
fn finds_values(#[case] owner: &str, #[case] name: &str, #[case] address_space: Option<u32>) {
    let module = module(IR);
    assert!(function(&module, owner).has_value(name));
    assert_eq!(function(&module, owner).value_address_space(name), address_space);
}

#[test]
fn finds_blocks_and_their_attachments() {
    let module = module(IR);
    let kernel = function(&module, "kernel");
    let blocks = ["2", "5", "\"the\\20end\"", "3", "6"].map(|name| kernel.has_block(name));
    assert_eq!(blocks, [true, true, true, false, false]);
    assert!(kernel.block_has_make_implicit("2") && !kernel.block_has_make_implicit("5"));
    assert!(kernel.is_alloca("slot") && !kernel.is_alloca("out"));
    assert!(function(&module, "short").has_block("x"));
}

#[rstest]
#[case("lds", Some(3))]
#[case("\"a b!\"", Some(0))]
#[case("0", Some(0))]
#[case("malloc", Some(0))]
#[case("not_this", None)]
fn finds_globals(#[case] name: &str, #[case] address_space: Option<u32>) {
    assert_eq!(module(IR).global_address_space(name), address_space);
}

#[rstest]
#[case("<4 x i32> zeroinitializer", Some((16, 16, 16)))]
#[case("<3 x float>", Some((16, 16, 16)))]
#[case("i24 1", Some((4, 4, 4)))]
#[case("i128 1", Some((16, 8, 8)))]
#[case("[3 x %pair]", Some((48, 8, 8)))]
#[case("<{ i8, i32 }>", Some((5, 1, 8)))]
#[case("ptr addrspace(3) null", Some((4, 4, 4)))]
#[case("%self", None)]
#[case("[18446744073709551615 x i64]", None)]
fn lays_out_types(#[case] text: &str, #[case] expected: Option<(u64, u64, u64)>) {
    let layout = module(IR).type_layout(text);
    assert_eq!(
        layout.map(|layout| (layout.size, layout.abi_alignment, layout.preferred_alignment)),
        expected
    );
}

proptest! {
    #[test]
    fn damaged_ir_gives_spans_inside_the_text(start in 0..IR.len(), length in 0..40usize, noise in "[ -~\né]{0,3}") {
        let text = format!("{}{noise}{}", &IR[..start], &IR[IR.len().min(start + length)..]);
        let module = module(&text);
        for function in module.functions() {
            prop_assert!(text.get(function.span().range()).is_some());
            for value in function.values() {
                function.address_space(value);
                module.type_layout(function.value_text(value));
            }
        }
    }
}
