//! Where the counters lie in the immediate of a wait instruction, and that immediate in words, such as
//! `.Vmcnt_0_Lgkmcnt_3`.

use rllc_mir::Opcode;
use rllc_mir::subtarget::Subtarget;

opcodes!(amdgpu: S_WAITCNT, S_WAITCNT_soft, S_WAITCNT_DEPCTR, S_WAIT_LOADCNT_DSCNT, S_WAIT_STORECNT_DSCNT);
features!(amdgpu: GFX9_INSTS, GFX10_INSTS, GFX10_3_INSTS, GFX11_INSTS);

/// A counter's name, and the bits that hold it from its lowest one up.
pub(super) type Counter = (&'static str, u16);

/// `vmcnt`, `expcnt` and `lgkmcnt` in the immediate of `S_WAITCNT`. They grew, and gfx11 laid them out anew.
pub(super) fn waitcnt_counters(subtarget: &Subtarget) -> [Counter; 3] {
    if subtarget.has(GFX11_INSTS) {
        return [("Vmcnt", 0xfc00), ("Expcnt", 0x0007), ("Lgkmcnt", 0x03f0)];
    }
    let vector = if subtarget.has(GFX9_INSTS) { 0xc00f } else { 0x000f };
    let local = if subtarget.has(GFX10_INSTS) { 0x3f00 } else { 0x0f00 };
    [("Vmcnt", vector), ("Expcnt", 0x0070), ("Lgkmcnt", local)]
}

fn counters(subtarget: &Subtarget, opcode: Opcode) -> Option<Vec<Counter>> {
    Some(match opcode {
        S_WAITCNT | S_WAITCNT_soft => waitcnt_counters(subtarget).to_vec(),
        S_WAIT_LOADCNT_DSCNT => vec![("Loadcnt", 0x3f00), ("Dscnt", 0x003f)],
        S_WAIT_STORECNT_DSCNT => vec![("Storecnt", 0x3f00), ("Dscnt", 0x003f)],
        S_WAITCNT_DEPCTR => vec![
            ("VaVdst", 0xf000),
            ("VaSdst", 0x0e00),
            ("VaSsrc", 0x0100),
            ("HoldCnt", if subtarget.has(GFX10_3_INSTS) { 0x0080 } else { 0 }),
            ("VmVsrc", 0x001c),
            ("VaVcc", 0x0002),
            ("SaSdst", 0x0001),
        ],
        _ => return None,
    })
}

/// The positions of a mask's bits, each with its rank among them.
fn positions(mask: u16) -> impl Iterator<Item = (usize, u32)> {
    (0..u16::BITS).filter(move |bit| mask >> bit & 1 != 0).enumerate()
}

/// The value of the counter that has these bits of an immediate.
pub(super) fn counter_value(immediate: i64, mask: u16) -> u8 {
    positions(mask).map(|(rank, bit)| ((immediate >> bit & 1) as u8) << rank).sum()
}

/// The immediate for words such as `.Vmcnt_0`. A counter that is left out is at its maximum, and is not waited for.
pub(super) fn read(subtarget: &Subtarget, opcode: Opcode, text: &str) -> Option<i64> {
    let (counters, text) = (counters(subtarget, opcode)?, text.strip_prefix('.')?);
    let mut immediate: u16 = counters.iter().map(|(_, mask)| mask).sum();
    let mut words = text.split('_').filter(|_| text != "AllOff");
    while let Some(name) = words.next() {
        let &(_, mask) = counters.iter().find(|(known, _)| *known == name)?;
        let value = words.next()?.parse::<u16>().ok().filter(|value| value >> mask.count_ones() == 0)?;
        immediate =
            immediate & !mask | positions(mask).map(|(rank, bit)| (value >> rank & 1) << bit).sum::<u16>();
    }
    Some(immediate.into())
}

/// Where `llvm-mc` 22 takes counters by name, the number is what it encodes.
#[cfg(test)]
#[rstest::rstest]
#[case("gfx900", S_WAITCNT, ".Vmcnt_0", Some(0x0f70))]
#[case("gfx900", S_WAITCNT, ".Vmcnt_17", Some(0x4f71))]
#[case("gfx803", S_WAITCNT, ".Vmcnt_17", None)]
#[case("gfx1010", S_WAITCNT_soft, ".Vmcnt_1_Lgkmcnt_3", Some(0x0371))]
#[case("gfx1100", S_WAITCNT, ".Vmcnt_1_Lgkmcnt_3", Some(0x0437))]
#[case("gfx900", S_WAITCNT, ".AllOff", Some(0xcf7f))]
#[case("gfx1200", S_WAIT_LOADCNT_DSCNT, ".Loadcnt_1_Dscnt_2", Some(0x0102))]
#[case("gfx1010", S_WAITCNT_DEPCTR, ".VaVdst_1_VmVsrc_1", Some(0x1f07))]
#[case("gfx1030", S_WAITCNT_DEPCTR, ".VaVdst_1_VmVsrc_1", Some(0x1f87))]
#[case("gfx900", S_WAITCNT, ".Loadcnt_1", None)]
#[case("gfx900", S_WAITCNT, ".Vmcnt", None)]
fn words_become_the_bits_of_the_cpu(
    #[case] cpu: &str,
    #[case] opcode: Opcode,
    #[case] text: &str,
    #[case] immediate: Option<i64>,
) {
    let subtargets = crate::Subtargets::new(rllc_mir::subtarget::Triple::new("amdgcn"), cpu, "").unwrap();
    assert_eq!(read(&subtargets.base(), opcode, text), immediate);
}
