//! Which opcodes turn into which. Addresses and widths come from the memory query.

use rllc_mir::Opcode;
use rllc_targets::aarch64::memory_pairs;
use rllc_targets::opcodes;

opcodes!(pub(super) aarch64:
    LDRBBui, LDRHHui, LDRWui, LDRXui, LDRSWui, LDRSui, LDRDui, LDRQui, LDR_ZXI,
    STRBBui, STRHHui, STRWui, STRXui, STRSui, STRDui, STRQui, STR_ZXI,
    LDURBBi, LDURHHi, LDURWi, LDURXi, LDURSWi, LDURSi, LDURDi, LDURQi,
    STURBBi, STURHHi, STURWi, STURXi, STURSi, STURDi, STURQi,
    LDPWi, LDPXi, LDPSWi, LDPSi, LDPDi, LDPQi, STPWi, STPXi, STPSi, STPDi, STPQi,
    STGi, STZGi, ST2Gi, STZ2Gi, STGPi,
);
opcodes!(aarch64:
    LDRBBpre, LDRHHpre, LDRWpre, LDRXpre, LDRSWpre, LDRSpre, LDRDpre, LDRQpre,
    LDRBBpost, LDRHHpost, LDRWpost, LDRXpost, LDRSpost, LDRDpost, LDRQpost,
    STRBBpre, STRHHpre, STRWpre, STRXpre, STRSpre, STRDpre, STRQpre,
    STRBBpost, STRHHpost, STRWpost, STRXpost, STRSpost, STRDpost, STRQpost,
    LDPWpre, LDPXpre, LDPSWpre, LDPSpre, LDPDpre, LDPQpre, STPWpre, STPXpre, STPSpre, STPDpre, STPQpre,
    LDPWpost, LDPXpost, LDPSWpost, LDPSpost, LDPDpost, LDPQpost, STPWpost, STPXpost, STPSpost, STPDpost, STPQpost,
    STGPreIndex, STZGPreIndex, ST2GPreIndex, STZ2GPreIndex, STGPpre,
    STGPostIndex, STZGPostIndex, ST2GPostIndex, STZ2GPostIndex, STGPpost,
    LDRBroX, LDRBBroX, LDRSBWroX, LDRSBXroX, LDRHroX, LDRHHroX, LDRSHWroX, LDRSHXroX,
    LDRWroX, LDRSWroX, LDRSroX, LDRXroX, LDRDroX, LDRQroX,
    LDRBui, LDRSBWui, LDRSBXui, LDRHui, LDRSHWui, LDRSHXui,
);

/// Whether the offset counts bytes, and not elements, in an access without write-back.
pub(super) fn is_unscaled(opcode: Opcode) -> bool {
    matches!(opcode, LDURBBi | LDURHHi | LDURWi | LDURXi | LDURSWi | LDURSi | LDURDi | LDURQi)
        || matches!(opcode, STURBBi | STURHHi | STURWi | STURXi | STURSi | STURDi | STURQi)
}

pub(super) fn sign_extends(opcode: Opcode) -> bool {
    matches!(opcode, LDRSWui | LDURSWi | LDRSWpre)
}

/// The scaled form of a pre-indexed access that can become half of a pair.
pub(super) fn without_pre_index(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        LDRWpre => LDRWui,
        LDRXpre => LDRXui,
        LDRSWpre => LDRSWui,
        LDRSpre => LDRSui,
        LDRDpre => LDRDui,
        LDRQpre => LDRQui,
        STRWpre => STRWui,
        STRXpre => STRXui,
        STRSpre => STRSui,
        STRDpre => STRDui,
        STRQpre => STRQui,
        _ => return None,
    })
}

/// The opcode that stands for all those that pair with this one.
pub(super) fn pair_family(opcode: Opcode) -> Option<Opcode> {
    memory_pairs::family(without_pre_index(opcode).unwrap_or(opcode))
}

/// The pair that two accesses of a family make.
pub(super) fn pair_of(family: Opcode) -> Option<Opcode> {
    Some(match family {
        LDRWui => LDPWi,
        LDRXui => LDPXi,
        LDRSui => LDPSi,
        LDRDui => LDPDi,
        LDRQui | LDR_ZXI => LDPQi,
        STRWui => STPWi,
        STRXui => STPXi,
        STRSui => STPSi,
        STRDui => STPDi,
        STRQui | STR_ZXI => STPQi,
        _ => return None,
    })
}

/// The store of twice the width, with the same kind of offset.
pub(super) fn wider_store(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        STRBBui => STRHHui,
        STRHHui => STRWui,
        STRWui => STRXui,
        STURBBi => STURHHi,
        STURHHi => STURWi,
        STURWi => STURXi,
        _ => return None,
    })
}

/// The pre-indexed and the post-indexed form, for the opcodes into which llc folds an update.
pub(super) fn indexed_forms(opcode: Opcode) -> Option<[Opcode; 2]> {
    Some(match opcode {
        LDRBBui => [LDRBBpre, LDRBBpost],
        LDRHHui => [LDRHHpre, LDRHHpost],
        LDRWui | LDURWi => [LDRWpre, LDRWpost],
        LDRXui | LDURXi => [LDRXpre, LDRXpost],
        LDRSui | LDURSi => [LDRSpre, LDRSpost],
        LDRDui | LDURDi => [LDRDpre, LDRDpost],
        LDRQui | LDURQi => [LDRQpre, LDRQpost],
        STRBBui => [STRBBpre, STRBBpost],
        STRHHui => [STRHHpre, STRHHpost],
        STRWui | STURWi => [STRWpre, STRWpost],
        STRXui | STURXi => [STRXpre, STRXpost],
        STRSui | STURSi => [STRSpre, STRSpost],
        STRDui | STURDi => [STRDpre, STRDpost],
        STRQui | STURQi => [STRQpre, STRQpost],
        LDPWi => [LDPWpre, LDPWpost],
        LDPXi => [LDPXpre, LDPXpost],
        LDPSWi => [LDPSWpre, LDPSWpost],
        LDPSi => [LDPSpre, LDPSpost],
        LDPDi => [LDPDpre, LDPDpost],
        LDPQi => [LDPQpre, LDPQpost],
        STPWi => [STPWpre, STPWpost],
        STPXi => [STPXpre, STPXpost],
        STPSi => [STPSpre, STPSpost],
        STPDi => [STPDpre, STPDpost],
        STPQi => [STPQpre, STPQpost],
        STGi => [STGPreIndex, STGPostIndex],
        STZGi => [STZGPreIndex, STZGPostIndex],
        ST2Gi => [ST2GPreIndex, ST2GPostIndex],
        STZ2Gi => [STZ2GPreIndex, STZ2GPostIndex],
        STGPi => [STGPpre, STGPpost],
        _ => return None,
    })
}

/// The form with a scaled offset of a load with a 64-bit index.
pub(super) fn without_index(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        LDRBroX => LDRBui,
        LDRBBroX => LDRBBui,
        LDRSBWroX => LDRSBWui,
        LDRSBXroX => LDRSBXui,
        LDRHroX => LDRHui,
        LDRHHroX => LDRHHui,
        LDRSHWroX => LDRSHWui,
        LDRSHXroX => LDRSHXui,
        LDRWroX => LDRWui,
        LDRSWroX => LDRSWui,
        LDRSroX => LDRSui,
        LDRXroX => LDRXui,
        LDRDroX => LDRDui,
        LDRQroX => LDRQui,
        _ => return None,
    })
}
