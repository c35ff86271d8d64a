; RUN: llc -mtriple=aarch64 -global-isel -stop-after=irtranslator -simplify-mir %s -o - | FileCheck %s
; RUN: llc -mtriple=aarch64 -run-pass=irtranslator %s -o - | llc -run-pass=none -simplify-mir -x mir - -o - | FileCheck %s
; CHECK: target triple = "aarch64"

; A memory operand has the facts of its access, and the slot of an unnamed pointer however the IR numbers it.
; CHECK-LABEL: name: facts
; CHECK: G_LOAD %0(p0), debug-location !8 :: (volatile invariant load (s32) from %ir.0, align 8, !tbaa !0, !range !3)
; CHECK: nuw nusw inbounds G_PTR_ADD
; CHECK: G_STORE {{.*}} :: (non-temporal store (s16) into %ir.2 + 4, align 4, !alias.scope !4, !noalias !4)
; CHECK: G_STORE {{.*}} :: (store syncscope("singlethread") release (s32) into @cell)
@cell = global i32 0
define void @facts(ptr %0) !dbg !7 {
  %x = load volatile i32, ptr %0, align 8, !tbaa !0, !range !3, !invariant.load !{}, !dbg !8
  %9 = getelementptr inbounds nuw i32, ptr %0, i32 %x
  store { i32, i16 } { i32 1, i16 2 }, ptr %9, align 4, !alias.scope !4, !noalias !4, !nontemporal !{i32 1}
  store atomic i32 %x, ptr @cell syncscope("singlethread") release, align 4
  ret void
}

; llc's stack-coloring crashes on the markers of an object without a name.
; CHECK-LABEL: name: lifetimes
; CHECK-NOT: LIFETIME_START %stack.0
; CHECK: LIFETIME_START %stack.1.named
define void @lifetimes() {
  %1 = alloca i32
  %named = alloca i32
  call void @llvm.lifetime.start.p0(ptr %1)
  call void @llvm.lifetime.start.p0(ptr %named)
  ret void
}

; CHECK-LABEL: name: weights
; CHECK: exposesReturnsTwice: true
; CHECK: successors: %bb.1(0x20000000), %bb.2(0x60000000)
; CHECK: BL @setjmp, csr_aarch64_aapcs, implicit-def $lr, implicit $sp
declare void @setjmp() returns_twice
define void @weights(i1 %c) {
  br i1 %c, label %rare, label %out, !prof !9
rare:
  call void @setjmp()
  br label %out
out:
  ret void
}

; CHECK-LABEL: name: assembly
; CHECK: $w3 = COPY
; CHECK-NEXT: INLINEASM &"op $0", 25 /* sideeffect mayload maystore attdialect */,
; CHECK-SAME: /* regdef-ec:GPR32common */, def early-clobber [[OUT:%[0-9]+]],
; CHECK-SAME: /* reguse tiedto:$0 */, %{{[0-9]+}}(tied-def 3), 13 /* imm */, -5,
; CHECK-SAME: /* mem:m */, %1(p0), 9 /* reguse */, $w3, 12 /* clobber */, implicit-def early-clobber $nzcv
; CHECK-NEXT: [[WIDE:%[0-9]+]]:_(s32) = COPY [[OUT]]
; CHECK-NEXT: :_(s8) = G_TRUNC [[WIDE]]
; CHECK-NEXT: INLINEASM_BR &"", 0 /* attdialect */, 13 /* imm */, %bb.2
; CHECK-NEXT: G_BR %bb.1
; CHECK: bb.2.taken (inlineasm-br-indirect-target):
define void @assembly(i32 %a, ptr %p) {
  %r = call i8 asm sideeffect "op $0", "=&r,0,ri,*m,{x3},~{cc},~{memory}"(i8 1, i32 -5, ptr elementtype(i32) %p, i32 %a)
  callbr void asm "", "!i"() to label %next [label %taken]
next:
  ret void
taken:
  ret void
}

; The facts give an intrinsic its opcode and its immediates, whatever its declaration says.
; CHECK-LABEL: name: intrinsics
; CHECK: G_INTRINSIC intrinsic(@llvm.aarch64.crc32b), %0(s32), %0(s32)
; CHECK: G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.aarch64.break), 7
; CHECK: nofpexcept G_STRICT_FADD
; CHECK: G_PREFETCH {{.*}}, 1, 3, 1 :: (store unknown-size into @cell, align 1)
define void @intrinsics(i32 %a, float %x) strictfp {
  %c = call i32 @llvm.aarch64.crc32b(i32 %a, i32 %a)
  call void @llvm.aarch64.break(i32 7)
  %y = call float @llvm.experimental.constrained.fadd.f32(float %x, float %x, metadata !"round.dynamic", metadata !"fpexcept.ignore")
  call void @llvm.prefetch.p0(ptr @cell, i32 1, i32 3, i32 1)
  ret void
}

!llvm.module.flags = !{!10}
!llvm.dbg.cu = !{!11}
!0 = !{!1, !1, i64 0}
!1 = !{!"int", !2, i64 0}
!2 = !{!"root"}
!3 = !{i32 0, i32 9}
!4 = !{!5}
!5 = distinct !{!5, !6}
!6 = distinct !{!6}
!7 = distinct !DISubprogram(name: "facts", type: !DISubroutineType(types: !{}), unit: !11, spFlags: DISPFlagDefinition)
!8 = !DILocation(line: 1, scope: !7)
!9 = !{!"branch_weights", i32 1, i32 3}
!10 = !{i32 2, !"Debug Info Version", i32 3}
!11 = distinct !DICompileUnit(language: DW_LANG_C11, file: !DIFile(filename: "a.c", directory: ""))
