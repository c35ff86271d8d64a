; RUN: llc -mtriple=x86_64-linux -run-pass=irtranslator %s -o - | FileCheck %s --check-prefixes=CHECK,SYSV
; RUN: llc -mtriple=x86_64-windows-msvc -run-pass=irtranslator %s -o - | FileCheck %s --check-prefixes=CHECK,WINDOWS

; System V counts the vector registers in $al, and Windows passes a variadic float twice.
; CHECK-LABEL: name: caller
; SYSV: [[COUNT:%[0-9]+]]:_(s8) = G_CONSTANT i8 1
; SYSV: $al = COPY [[COUNT]]
; SYSV: CALL64pcrel32 @variadic, csr_64, implicit $rsp, implicit $ssp, implicit $edi, implicit $xmm0, implicit $al
; WINDOWS: ADJCALLSTACKDOWN64 32, 0, 0
; WINDOWS: CALL64pcrel32 @variadic, csr_win64, implicit $rsp, implicit $ssp, implicit $ecx, implicit $xmm1, implicit $rdx
; CHECK: $rax = COPY %0
; CHECK-NEXT: RET 0, implicit $rax
declare void @variadic(i32, ...)
define void @caller(ptr sret(i8) %out) {
  call void (i32, ...) @variadic(i32 0, double 1.0)
  ret void
}

; A named register takes the width of its value.
; CHECK-LABEL: name: assembly
; CHECK: INLINEASM &rdtsc, 8 /* mayload attdialect */, 10 /* regdef */, implicit-def $eax, 10 /* regdef */, implicit-def $dl,
; CHECK-SAME: /* mem:m */, %{{[0-9]+}}(p0), 1, $noreg, 0, $noreg, 12 /* clobber */, implicit-def early-clobber $eflags
define void @assembly(ptr %p) {
  %r = call { i32, i8 } asm "rdtsc", "={ax},={dx},*m,~{flags}"(ptr elementtype(i8) %p)
  ret void
}
