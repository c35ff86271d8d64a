use rllc_mir::facts::{OpcodeFlags, TargetFacts, generic};
use rllc_mir::{LaneMask, Opcode, PhysReg, RegClassId, RegMaskId, RegUnit, SubRegIdx};
use rstest::rstest;

use crate::{TARGETS, aarch64, amdgpu, hexagon, lanai, ppc, riscv, x86};

fn each_target() -> impl Iterator<Item = &'static TargetFacts> {
    TARGETS.into_iter().map(|(target, _)| target.built_in_facts())
}

#[test]
fn every_name_leads_back_to_its_id() {
    for facts in each_target() {
        for opcode in facts.opcodes() {
            assert_eq!(facts.find_opcode(facts.opcode_name(opcode)), Some(opcode));
        }
        for reg in facts.regs() {
            assert_eq!(facts.find_reg(facts.reg_name(reg)), Some(reg));
        }
        for class in facts.classes() {
            assert_eq!(facts.find_class(facts.class_name(class)), Some(class));
        }
        assert_eq!(facts.find_opcode("G_UBFX"), Some(generic::G_UBFX));
        assert_eq!(
            (facts.find_opcode("copy"), facts.find_opcode(""), facts.find_reg("$r0")),
            (None, None, None)
        );
    }
    assert_eq!(each_target().map(TargetFacts::opcode_count).sum::<usize>(), 101_768);
    assert_eq!(each_target().map(TargetFacts::reg_count).sum::<usize>(), 24_166);
}

#[test]
fn a_rule_knows_every_memory_opcode() {
    for facts in each_target() {
        let accesses = &crate::common::views::Views::of(facts).accesses;
        for opcode in facts.opcodes().filter(|&opcode| accesses.of_opcode(opcode).is_none()) {
            let flags = facts.opcode(opcode).flags();
            assert!(
                !flags.intersects(OpcodeFlags::MAY_LOAD | OpcodeFlags::MAY_STORE),
                "{}",
                facts.opcode_name(opcode)
            );
        }
    }
}

#[test]
fn ids_out_of_range_get_empty_answers() {
    let (opcode, reg, class, index) =
        (Opcode(u32::MAX), PhysReg(u16::MAX), RegClassId(u16::MAX), SubRegIdx(u16::MAX));
    for facts in each_target() {
        assert!(facts.opcode(opcode).flags().contains(OpcodeFlags::UNMODELED_SIDE_EFFECTS));
        assert_eq!(
            (facts.opcode_name(opcode), facts.operands(opcode).len(), facts.implicit_defs(opcode)),
            ("", 0, &[][..])
        );
        assert_eq!(
            (facts.reg_units(reg).len(), facts.aliases(reg).count(), facts.sub_reg(reg, index)),
            (0, 0, None)
        );
        assert!(
            !facts.regs_overlap(reg, reg)
                && !facts.class_contains(class, reg)
                && !facts.is_subclass(class, class)
        );
        assert_eq!((facts.sub_reg_class(class, index), facts.compose_sub_regs(index, index)), (None, None));
        assert!(
            facts.mask_words(RegMaskId(u16::MAX)).is_empty()
                && facts.unit_pressure_sets(RegUnit(u16::MAX)).is_empty()
        );
    }
}

#[rstest]
#[case(&aarch64::BUILT_IN, "lr", "sub_32", "w30", "fp")]
#[case(&aarch64::BUILT_IN, "q31_q0", "qsub1", "q0", "d1")]
#[case(&amdgpu::BUILT_IN, "vgpr4_vgpr5_vgpr6_vgpr7", "sub2_sub3", "vgpr6_vgpr7", "vgpr8_vgpr9")]
#[case(&amdgpu::BUILT_IN, "exec", "sub1", "exec_hi", "vcc")]
#[case(&hexagon::BUILT_IN, "d1", "isub_hi", "r3", "r1")]
#[case(&lanai::BUILT_IN, "sp", "sub_32", "r4", "r5")]
#[case(&ppc::BUILT_IN, "cr1", "sub_eq", "cr1eq", "cr0eq")]
#[case(&riscv::BUILT_IN, "v8m4", "sub_vrm1_3", "v11", "v12")]
#[case(&x86::BUILT_IN, "rax", "sub_8bit_hi", "ah", "bl")]
fn a_part_lies_in_its_register(
    #[case] facts: &TargetFacts,
    #[case] whole: &str,
    #[case] index: &str,
    #[case] part: &str,
    #[case] stranger: &str,
) {
    let [whole, part, stranger] = [whole, part, stranger].map(|name| facts.find_reg(name).unwrap());
    assert_eq!(facts.sub_reg(whole, facts.find_sub_reg_index(index).unwrap()), Some(part));
    assert!(facts.is_sub_reg(whole, part) && !facts.is_sub_reg(part, whole));
    assert!(facts.super_regs(part).any(|reg| reg == whole) && facts.aliases(whole).any(|reg| reg == part));
    assert!(facts.regs_overlap(whole, part) && !facts.regs_overlap(whole, stranger));
}

#[test]
fn classes_and_indices_combine() {
    classes!(amdgpu: VREG_128, VREG_64, VGPR_32, SGPR_64);
    sub_regs!(amdgpu: SUB1, SUB3, SUB2_SUB3);
    let facts = &amdgpu::BUILT_IN;
    assert_eq!(
        (facts.compose_sub_regs(SUB2_SUB3, SUB1), facts.compose_sub_regs(SUB1, SUB3)),
        (Some(SUB3), None)
    );
    assert_eq!((facts.sub_reg_lane_mask(SUB3), facts.sub_reg_offset(SUB3)), (LaneMask(0xc0), Some(96)));
    assert_eq!(facts.sub_reg_class(VREG_128, SUB2_SUB3), Some(VREG_64));
    assert_eq!(facts.matching_super_class(VREG_128, VGPR_32, SUB3), Some(VREG_128));
    assert_eq!(
        (facts.matching_super_class(SGPR_64, VGPR_32, SUB1), facts.subclass_with_sub_reg(VREG_64, SUB3)),
        (None, None)
    );

    classes!(x86: GR64, GR64_ABCD, GR8_ABCD_H, GR64_NOSP, GR64_NOREX, GR64_NOREX_NOSP);
    sub_regs!(x86: SUB_8BIT_HI);
    assert_eq!(x86::BUILT_IN.matching_super_class(GR64, GR8_ABCD_H, SUB_8BIT_HI), Some(GR64_ABCD));
    assert_eq!(x86::BUILT_IN.common_subclass(GR64_NOSP, GR64_NOREX), Some(GR64_NOREX_NOSP));
}

#[test]
fn operands_have_their_ties_and_names() {
    opcodes!(x86: ADD32rr);
    registers!(x86: EFLAGS);
    assert_eq!(
        (x86::BUILT_IN.operands(ADD32rr)[1].tied_to(), x86::BUILT_IN.implicit_defs(ADD32rr)),
        (Some(0), &[EFLAGS][..])
    );

    opcodes!(amdgpu: FLAT_STORE_DWORD);
    operand_names!(amdgpu: VADDR, OFFSET, SADDR);
    assert_eq!(
        [VADDR, OFFSET, SADDR].map(|name| amdgpu::BUILT_IN.named_operand(FLAT_STORE_DWORD, name)),
        [Some(0), Some(2), None]
    );
}
