; Each lane looks for the first zero from its own place on, and gives up at the end: a loop with two exits.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @find_zero(ptr addrspace(1) %values, i32 %count, ptr addrspace(1) %found) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop

loop:
  %i = phi i32 [ %lane, %entry ], [ %next, %more ]
  %place = getelementptr i32, ptr addrspace(1) %values, i32 %i
  %value = load i32, ptr addrspace(1) %place
  %is_zero = icmp eq i32 %value, 0
  br i1 %is_zero, label %hit, label %more

more:
  %next = add i32 %i, 1
  %is_inside = icmp ult i32 %next, %count
  br i1 %is_inside, label %loop, label %miss

hit:
  %slot = getelementptr i32, ptr addrspace(1) %found, i32 %lane
  store i32 %i, ptr addrspace(1) %slot
  ret void

miss:
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
