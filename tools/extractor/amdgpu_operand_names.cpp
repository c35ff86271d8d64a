#include "amdgpu_operand_names.h"

// An opcode, then the names of its operands in order.
static const char *const Examples[] = {
    "V_FMA_F32_e64 vdst src0_modifiers src0 src1_modifiers src1 src2_modifiers src2 clamp omod",
    "V_ADD_CO_U32_e64 vdst sdst src0 src1 clamp",
    "V_PK_ADD_F16 vdst src0_modifiers src0 src1_modifiers src1 clamp op_sel op_sel_hi neg_lo neg_hi",
    "V_MOV_B32_dpp vdst old src0 dpp_ctrl row_mask bank_mask bound_ctrl",
    "V_MOV_B32_sdwa vdst src0_modifiers src0 clamp dst_sel dst_unused src0_sel",
    "V_MFMA_F32_4X4X1F32_e64 vdst src0 src1 src2 cbsz abid blgp",
    "V_MADAK_F32 vdst src0 src1 imm",
    "S_MOVK_I32 sdst simm16",
    "S_LOAD_DWORD_SGPR_IMM sdst sbase soffset offset cpol",
    "S_STORE_DWORD_IMM sdata sbase offset cpol",
    "DS_READ2_B32 vdst addr offset0 offset1 gds",
    "DS_WRITE2_B32 addr data0 data1 offset0 offset1 gds",
    "GLOBAL_LOAD_DWORD_SADDR vdst saddr vaddr offset cpol",
    "GLOBAL_LOAD_SHORT_D16 vdst vaddr offset cpol vdst_in",
    "BUFFER_LOAD_DWORD_OFFEN vdata vaddr srsrc soffset offset cpol swz",
    "BUFFER_ATOMIC_ADD_OFFSET_RTN vdata vdata_in srsrc soffset offset cpol",
    "TBUFFER_LOAD_FORMAT_X_OFFSET vdata srsrc soffset offset format cpol swz",
    "IMAGE_SAMPLE_V1_V1 vdata vaddr srsrc ssamp dmask unorm cpol r128 tfe lwe da d16",
    "IMAGE_SAMPLE_D_V1_V4_nsa_gfx10 vdata vaddr0 vaddr1 vaddr2 vaddr3 srsrc ssamp dmask dim unorm cpol r128 a16",
    "IMAGE_SAMPLE_V1_V1_gfx12 vdata vaddr0 rsrc samp",
    "SI_SPILL_S32_SAVE data addr",
    "EXP tgt src0 src1 src2 src3 vm compr en",
};

static int positionOfName(unsigned Opcode, unsigned Number) {
#ifdef WITH_AMDGPU
  return AMDGPU::getNamedOperandIdx(Opcode, AMDGPU::OpName(Number));
#else
  return -1;
#endif
}

// Beyond its last name LLVM reads the next opcode's row, so the first number that fits is the right one.
static std::optional<unsigned> nameAt(unsigned Opcode, int Position) {
  for (unsigned Number = 0; Number <= UINT8_MAX; ++Number)
    if (positionOfName(Opcode, Number) == Position)
      return Number;
  return std::nullopt;
}

AmdgpuOperandNames::AmdgpuOperandNames(const TargetInstrInfo &TII) {
  StringMap<unsigned> Opcodes;
  for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode)
    Opcodes[TII.getName(Opcode)] = Opcode;
  std::map<unsigned, std::string> Spellings;
  for (StringRef Example : Examples) {
    SmallVector<StringRef> Words;
    Example.split(Words, ' ');
    for (unsigned Position = 0; Position + 1 < Words.size(); ++Position) {
      std::string Spelling = Words[Position + 1].str();
      std::optional<unsigned> Number = nameAt(Opcodes.lookup(Words[0]), Position);
      // The examples overlap, so a wrong one contradicts another.
      if (!Number || Spellings.try_emplace(*Number, Spelling).first->second != Spelling ||
          Numbers.try_emplace(Spelling, *Number).first->second != *Number)
        fail("in this LLVM, " + Words[0] + " has no " + Spelling + " at " + Twine(Position));
    }
  }
}

std::map<int, std::string> AmdgpuOperandNames::of(unsigned Opcode) const {
  std::map<int, std::string> Spellings;
  for (const auto &[Spelling, Number] : Numbers)
    if (int Position = positionOfName(Opcode, Number); Position >= 0)
      Spellings[Position] = Spelling;
  return Spellings;
}
