# DEFINE: %{mca} = llvm-mca -mtriple=x86_64 -mcpu=btver2 %s
# DEFINE: %{exactly} = FileCheck %s --strict-whitespace --match-full-lines --check-prefix
# RUN: %{mca} -all-views -timeline-max-cycles=12 -timeline-max-iterations=2 | %{exactly}=VIEWS
# RUN: %{mca} -iterations=1 -bottleneck-analysis | %{exactly}=QUIET

# Reports on assembly have llvm-mca's legends, columns and names of registers.
imulq %rax, %rax
addq %rax, %rbx

# VIEWS:Throughput Bottlenecks:{{ }}
# VIEWS: +----> 0.    imulq	%rax, %rax                        ## REGISTER dependency:  %rax
# VIEWS:Index     0123456789
# VIEWS:[0,0]     DeeeeeeER.   imulq	%rax, %rax
# VIEWS:[0,1]     D======eER   addq	%rax, %rbx
# VIEWS:Truncated display due to cycle limit
# VIEWS:[1]: Average time spent waiting in a scheduler's queue
# VIEWS:0.     2     3.5    0.5    0.0       imulq	%rax, %rax

# QUIET:No resource or data dependency bottlenecks discovered.
