// RUN: llvm-mca -mtriple=amdgcn -mcpu=gfx900 -iterations=2 -all-views %s | FileCheck %s --implicit-check-not=backend
// RUN: llvm-mca -mtriple=amdgcn -mcpu=gfx1010 -iterations=2 -all-views %s | FileCheck %s --check-prefix=GFX10

// Each encoding has an opcode of its own for the wait. The figures are llvm-mca 22's.
flat_load_dword v2, v[0:1]
s_waitcnt vmcnt(0)
v_mov_b32_e32 v3, v4

// CHECK: Total Cycles:      165
// CHECK: USH     - Uncategorised Structural Hazard:           158  (95.8%)
// GFX10: Total Cycles:      649
// GFX10: USH     - Uncategorised Structural Hazard:           638  (98.3%)
