# RUN: llvm-mca -mtriple=riscv64 -mcpu=sifive-u74 -iterations=2 %s 2>&1 | FileCheck %s

# In assembly, a tail call is charged as a call. The figure is llvm-mca 22's.
tail elsewhere

# CHECK: warning: what a call runs is not simulated
# CHECK: Total Cycles:      102{{$}}
