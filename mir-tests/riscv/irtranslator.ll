; RUN: llc -mtriple=riscv64 -mattr=+a -run-pass=irtranslator %s -o - | FileCheck %s
; RUN: llc -mtriple=riscv64 -mattr=+a,+ztso -run-pass=irtranslator %s -o - | FileCheck %s --check-prefix=TSO

; llc selects a plain load or store for an atomic one, so fences must give it its ordering.
; CHECK-LABEL: name: ordered
; CHECK: G_FENCE 7, 1
; CHECK-NEXT: G_LOAD {{.*}} (load monotonic (s32)
; CHECK-NEXT: G_FENCE 4, 1
; CHECK-NEXT: G_FENCE 5, 1
; CHECK-NEXT: G_STORE {{.*}} (store monotonic (s32)
; CHECK-NEXT: PseudoRET
; TSO: G_FENCE 7, 1
; TSO-NEXT: G_LOAD
; TSO-NEXT: G_STORE
; TSO-NEXT: PseudoRET
define void @ordered(ptr %p) {
  %x = load atomic i32, ptr %p seq_cst, align 4
  store atomic i32 %x, ptr %p release, align 4
  ret void
}

; The seven registers that are left are saved below the arguments, in a padded area.
; CHECK-LABEL: name: variadic
; CHECK-DAG: offset: -64, size: 8,
; CHECK-DAG: offset: -56, size: 56,
; CHECK: varArgsSaveSize: 64
; CHECK: PseudoCALL target-flags(riscv-call) @ordered, csr_ilp32_lp64, implicit-def $x1, implicit $x10
define void @variadic(ptr %p, ...) {
  call void @ordered(ptr %p)
  ret void
}
