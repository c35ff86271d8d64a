//! The parts of LLVM's `TargetFrameLowering::hasFP` that the back ends share.

use rllc_mir::MachineFunction;

/// As in llc, a function's own attribute wins over `-frame-pointer`.
fn frame_pointer_kind(function: &MachineFunction) -> Option<&str> {
    function.attribute("frame-pointer").or(function.subtarget().options().frame_pointer)
}

/// Whether the `frame-pointer` attribute demands a frame pointer. In LLVM this is `DisableFramePointerElim`.
#[doc(alias = "DisableFramePointerElim")]
pub(crate) fn attribute_demands_pointer(function: &MachineFunction) -> bool {
    match frame_pointer_kind(function) {
        Some("all") => true,
        Some("non-leaf" | "non-leaf-no-reserve") => function.frame.info.has_calls,
        _ => false,
    }
}

/// Whether the attribute keeps the frame pointer's register from other uses, even without a frame. In LLVM
/// this is `FramePointerIsReserved`.
#[doc(alias = "FramePointerIsReserved")]
pub(crate) fn attribute_reserves_pointer(function: &MachineFunction) -> bool {
    matches!(frame_pointer_kind(function), Some("all" | "non-leaf" | "reserved"))
}

/// Whether the prologue aligns the stack more strictly than the caller did. In LLVM this is
/// `hasStackRealignment`.
#[doc(alias = "hasStackRealignment")]
pub(crate) fn is_realigned(function: &MachineFunction) -> bool {
    let frame = &function.frame;
    let is_forced = function.has_attribute("stackrealign") || function.has_attribute("alignstack");
    (is_forced || frame.info.max_alignment > function.target().stack_alignment(function))
        && !function.has_attribute("no-realign-stack")
}

/// The reasons for a frame pointer that hold on nearly every target.
pub(crate) fn needs_frame_pointer(function: &MachineFunction) -> bool {
    attribute_demands_pointer(function)
        || function.frame.info.frame_address_taken
        || function.frame.has_variable_sized_objects()
        || is_realigned(function)
}

/// Whether the runtime looks into the frame, through a stack map or a patch point.
pub(crate) fn has_stack_map_or_patch_point(function: &MachineFunction) -> bool {
    function.frame.info.has_stack_map || function.frame.info.has_patch_point
}
