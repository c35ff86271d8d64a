# RUN: llvm-mca -mtriple=riscv64 -mcpu=sifive-x280 -iterations=1 %s | FileCheck %s

# A vector instruction is timed by the LMUL and SEW of the last vsetvli or comment. A load is timed by its own
# element width. The figures are llvm-mca 22's.

vadd.vv v8, v8, v8
vsetvli zero, a0, e8, m1, ta, ma
vadd.vv v8, v8, v8
vle32.v v8, (a0)
# LLVM-MCA-RISCV-LMUL M4
vadd.vv v8, v8, v8
vdiv.vv v8, v8, v8
# LLVM-MCA-RISCV-SEW E64
vdiv.vv v8, v8, v8

# CHECK:      1 4 16.00 vadd.vv v8, v8, v8
# CHECK-NEXT: 1 3 1.00 U vsetvli zero, a0, e8, m1, ta, ma
# CHECK-NEXT: 1 4 2.00 vadd.vv v8, v8, v8
# CHECK-NEXT: 1 4 8.00 * vle32.v v8, (a0)
# CHECK-NEXT: 1 4 8.00 vadd.vv v8, v8, v8
# CHECK-NEXT: 1 512 512.00 vdiv.vv v8, v8, v8
# CHECK-NEXT: 1 512 512.00 vdiv.vv v8, v8, v8
