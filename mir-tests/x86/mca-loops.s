# RUN: rmir mca -mtriple=x86_64 -mcpu=skylake --loops --all-views=false %s | FileCheck %s --match-full-lines

# Assembly has no probabilities, and its lines come from `.loc`.
# CHECK:      Loops by depth:
# CHECK-NEXT: Rank Depth Instructions Cycles Loop Source
# CHECK-NEXT: 1 2 3 {{.*}} f:loop .Linner lib/my hot.c:12-13
# CHECK-NEXT: 2 1 2 {{.*}} f:loop f lib/my hot.c:4
    .file 1 "/src" "lib/my hot.c"
    .globl f
f:
    .loc 1 4 3
    decl %edi
    jne f
.Louter:
    .loc 1 11 3
    movl %esi, %ecx
.Linner:
    .loc 1 13 7
    imulq %rax, %rax
    .loc 1 12 5
    decl %ecx
    jne .Linner
    decl %edx
    jne .Louter
    retq
