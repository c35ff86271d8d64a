; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -run-pass=irtranslator %s -o - | FileCheck %s --check-prefixes=CHECK,GFX900
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -run-pass=irtranslator %s -o - | FileCheck %s --check-prefixes=CHECK,GFX942

; A kernel's inputs lie one after another, less those that its attributes turn off.
; CHECK-LABEL: name: kernel
; CHECK: explicitKernArgSize: 20
; CHECK-NEXT: maxKernArgAlign: 8
; CHECK: isEntryFunction: true
; CHECK: argumentInfo:
; GFX900-NEXT: privateSegmentBuffer: { reg: '$sgpr0_sgpr1_sgpr2_sgpr3' }
; GFX900-NEXT: queuePtr: { reg: '$sgpr4_sgpr5' }
; GFX900-NEXT: kernargSegmentPtr: { reg: '$sgpr6_sgpr7' }
; GFX900-NEXT: flatScratchInit: { reg: '$sgpr8_sgpr9' }
; GFX900-NEXT: workGroupIDX: { reg: '$sgpr10' }
; GFX900-NEXT: workGroupIDZ: { reg: '$sgpr11' }
; GFX900-NEXT: privateSegmentWaveByteOffset: { reg: '$sgpr12' }
; GFX900-NEXT: workItemIDX: { reg: '$vgpr0' }
; GFX900-NEXT: workItemIDY: { reg: '$vgpr1' }
; GFX942-NEXT: queuePtr: { reg: '$sgpr0_sgpr1' }
; GFX942: workItemIDY: { reg: '$vgpr0', mask: 1047552 }
; CHECK-NEXT: psInputAddr
; CHECK: fp32-input-denormals: false
; CHECK: fp64-fp16-input-denormals: true
; CHECK: [[SEGMENT:%[0-9]+]]:_(p4) = G_INTRINSIC intrinsic(@llvm.amdgcn.kernarg.segment.ptr)
; CHECK: G_LOAD {{.*}} (dereferenceable invariant load (s16), align 16, addrspace 4)
; CHECK: G_LOAD {{.*}} (dereferenceable invariant load (p1), addrspace 4)
; CHECK: G_LOAD {{.*}} ("amdgpu-noclobber" load (s32) from %ir.p, addrspace 1)
; CHECK: G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.readfirstlane)
; CHECK: G_FENCE 5, 2
; CHECK: G_FENCE 4, 3
; CHECK: G_FENCE 4, 2
; The callee needs no more than the id of its work item.
; GFX900: COPY $private_rsrc_reg
; CHECK: intrinsic(@llvm.amdgcn.workitem.id.y)
; CHECK: $sgpr30_sgpr31 = noconvergent G_SI_CALL {{.*}}, @callee, csr_amdgpu{{.*}}, implicit $vgpr0,
; GFX900-SAME: implicit $sgpr0_sgpr1_sgpr2_sgpr3,
; CHECK-SAME: {{^}} implicit $vgpr31, implicit-def $vgpr0
; CHECK-NEXT: COPY $vgpr0
; CHECK-NEXT: ADJCALLSTACKDOWN
; CHECK: S_ENDPGM 0
define amdgpu_kernel void @kernel(i16 %n, ptr addrspace(1) %p, ptr addrspace(4) byref(i32) %r) #0 !reqd_work_group_size !0 {
  %x = load i32, ptr addrspace(1) %p, !amdgpu.noclobber !{}
  %y = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  fence syncscope("workgroup") release
  fence syncscope("agent") acquire
  fence syncscope("workgroup") acquire
  %z = call i32 @callee(i32 %y)
  ret void
}

; CHECK-LABEL: name: callee
; CHECK: stackPtrOffsetReg: '$sgpr32'
; CHECK: returnsVoid: false
; CHECK: SI_RETURN implicit $vgpr0
define i32 @callee(i32 %a) #0 "amdgpu-no-queue-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-z" {
  ret i32 %a
}

attributes #0 = { "amdgpu-no-dispatch-ptr" "amdgpu-no-dispatch-id" "amdgpu-no-workgroup-id-y" "denormal-fp-math-f32"="preserve-sign" }
!0 = !{i32 8, i32 8, i32 1}
