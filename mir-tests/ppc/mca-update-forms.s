# RUN: llvm-mca -mtriple=powerpc64le -mcpu=pwr10 %s | FileCheck %s

# Each load waits for the base that the last one wrote. The figure is llvm-mca 22's.
lbzu 8, 1(4)

# CHECK: Total Cycles:      108{{$}}
