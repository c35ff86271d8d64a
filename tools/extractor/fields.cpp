#include "fields.h"

namespace {

struct FieldExamples {
  const char *Target;
  bool OfClasses;
  // Each field's name, with `:bits` if it has more than one. One with a `?` only guides heuristics,
  // so it is left out where it cannot be found.
  const char *Fields;
  // An opcode or a class, then each one-bit field that is on in it, and `field=value` for wider ones.
  std::vector<const char *> Examples;
};

const FieldExamples AllFieldExamples[] = {
    {"amdgpu", false,
     "SALU VALU SOP2 SOPC SOPK VOP1 VOP2 VOPC VOP3 VOP3P VINTRP SDWA DPP TRANS MUBUF MTBUF SMRD MIMG VIMAGE VSAMPLE "
     "EXP FLAT DS Spill Gather4 FlatGlobal FlatScratch IsAtomicNoRet IsMAI? IsDOT? IsWMMA? IsSWMMAC? FPAtomic?",
     {"S_MOV_B32 SALU", "S_ADD_U32 SALU SOP2", "S_CMP_EQ_U32 SALU SOPC", "S_MOVK_I32 SALU SOPK", "S_NOP SALU",
      "V_MOV_B32_e32 VALU VOP1", "V_AND_B32_e32 VALU VOP2", "V_CMP_EQ_U32_e32 VALU VOPC", "V_BFE_U32_e64 VALU VOP3",
      "V_PK_ADD_F16 VALU VOP3 VOP3P", "V_PK_MAX_I16 VALU VOP3 VOP3P", "V_FMA_MIX_F32 VALU VOP3 VOP3P",
      "V_ADD_F16_e64 VALU VOP3", "V_MAD_U16_gfx9_e64 VALU VOP3", "V_INTERP_P1_F32 VALU VINTRP",
      "V_MOV_B32_sdwa VALU SDWA", "V_MOV_B32_dpp VALU DPP", "V_RCP_F32_e32 VALU VOP1 TRANS",
      "V_FLOOR_F32_e32 VALU VOP1", "BUFFER_LOAD_DWORD_OFFEN MUBUF", "TBUFFER_LOAD_FORMAT_X_OFFSET MTBUF",
      "S_LOAD_DWORD_IMM SMRD", "IMAGE_SAMPLE_V1_V1 MIMG", "IMAGE_STORE_V1_V1 MIMG", "IMAGE_GATHER4_V4_V1 MIMG Gather4",
      "IMAGE_LOAD_V1_V1_gfx12 VIMAGE", "IMAGE_SAMPLE_V1_V1_gfx12 VSAMPLE", "EXP EXP", "FLAT_LOAD_DWORD FLAT",
      "GLOBAL_LOAD_DWORD FLAT FlatGlobal", "SCRATCH_LOAD_DWORD FLAT FlatScratch",
      "GLOBAL_ATOMIC_ADD FLAT FlatGlobal IsAtomicNoRet", "DS_READ_B32 DS", "SI_SPILL_S32_SAVE SALU Spill",
      "V_MFMA_F32_4X4X1F32_e64 VALU VOP3 IsMAI", "V_ACCVGPR_WRITE_B32_e64 VALU VOP3 IsMAI",
      "V_DOT2_F32_F16 VALU VOP3 VOP3P IsDOT", "V_DOT2C_F32_F16_e32 VALU VOP2 IsDOT",
      "V_WMMA_F32_16X16X16_F16_w32_twoaddr VALU VOP3 VOP3P IsWMMA",
      "V_SWMMAC_F32_16X16X32_F16_w32_twoaddr VALU VOP3 VOP3P IsSWMMAC",
      "GLOBAL_ATOMIC_FMIN FLAT FlatGlobal IsAtomicNoRet FPAtomic"}},
    {"amdgpu", true,
     "HasVGPR HasAGPR HasSGPR RegTupleAlignUnits:2",
     {"VGPR_32 HasVGPR", "AGPR_32 HasAGPR", "SReg_32 HasSGPR", "VReg_64 HasVGPR RegTupleAlignUnits=1",
      "VReg_64_Align2 HasVGPR RegTupleAlignUnits=2"}},
    {"hexagon", false,
     "Type:7? Predicated mayNVStore? isCVLoadable? FP AddrMode:3 MemAccessSize:4",
     {"A2_add Type=1", "M2_mpyi", "F2_sfadd FP", "F2_dfcmpeq FP", "A2_paddt Predicated", "V6_vaddw Type=16",
      "V6_vrmpyzbb_rt Type=6", "V6_zLd_ai Type=31", "L2_loadri_io AddrMode=3 MemAccessSize=3",
      "L2_ploadrit_io Predicated AddrMode=3", "PS_loadrbabs AddrMode=1 MemAccessSize=1",
      "L4_loadrd_ap AddrMode=2 MemAccessSize=4", "S4_storeri_ur mayNVStore AddrMode=4",
      "S4_storerh_rr mayNVStore AddrMode=5 MemAccessSize=2", "S2_storerb_pi mayNVStore AddrMode=6", "S2_storerd_io",
      "S2_storeri_io mayNVStore", "V6_vL32b_ai isCVLoadable MemAccessSize=5", "V6_vL32Ub_ai"}},
    {"riscv", false,
     "VLMul:3?",
     {"PseudoVADD_VV_M1 VLMul=0", "PseudoVADD_VV_M2 VLMul=1", "PseudoVADD_VV_M8 VLMul=3", "PseudoVADD_VV_MF8 VLMul=5"}},
    {"riscv", true,
     "IsVRegClass? VLMul:2?",
     {"GPR", "VR IsVRegClass VLMul=0", "VRM2 IsVRegClass VLMul=1", "VRM4 IsVRegClass VLMul=2",
      "VRM8 IsVRegClass VLMul=3"}},
    {"x86", false,
     "Encoding:2",
     {"ADD32rr Encoding=0", "ADDPSrr Encoding=0", "VADDPSrr Encoding=1", "VPCMOVrrr Encoding=2", "VADDPSZrr Encoding=3"}},
};

std::map<std::string, uint64_t> flagsByName(const Machine &M, bool OfClasses) {
  std::map<std::string, uint64_t> Flags;
  if (OfClasses)
    for (const TargetRegisterClass *Class : M.TRI->regclasses())
      Flags[M.TRI->getRegClassName(Class)] = Class->TSFlags;
  else
    for (unsigned Opcode = 0; Opcode < M.TII->getNumOpcodes(); ++Opcode)
      Flags[M.TII->getName(Opcode).str()] = M.TII->get(Opcode).TSFlags;
  return Flags;
}

// An example that says nothing of a wide field fits any value of it.
std::optional<uint64_t> statedValue(StringRef Example, StringRef Field, unsigned Bits) {
  for (StringRef Word : split(Example.split(' ').second, ' '))
    if (auto [Name, Value] = Word.split('='); Name == Field)
      return Value.empty() ? 1 : std::stoul(Value.str());
  return Bits == 1 ? std::optional<uint64_t>(0) : std::nullopt;
}

// The mask of the only run of bits that has the stated value in every example that this LLVM has.
std::optional<uint64_t> locateField(const FieldExamples &Table, const std::map<std::string, uint64_t> &Flags,
                                    StringRef Field, unsigned Bits) {
  std::vector<uint64_t> Fitting;
  uint64_t Ones = (1 << Bits) - 1;
  for (unsigned Shift = 0; Shift + Bits <= 64; ++Shift) {
    auto Agrees = [&](StringRef Example) {
      auto Known = Flags.find(Example.split(' ').first.str());
      std::optional<uint64_t> Stated = statedValue(Example, Field, Bits);
      return Known == Flags.end() || !Stated || (Known->second >> Shift & Ones) == *Stated;
    };
    if (all_of(Table.Examples, Agrees))
      Fitting.push_back(Ones << Shift);
  }
  return Fitting.size() == 1 ? std::optional(Fitting[0]) : std::nullopt;
}

std::map<std::string, uint64_t> locateFields(const TargetSpec &Spec, const Machine &M, bool OfClasses) {
  std::map<std::string, uint64_t> Masks, Flags = flagsByName(M, OfClasses);
  for (const FieldExamples &Table : AllFieldExamples) {
    if (Table.Target != Spec.Name || Table.OfClasses != OfClasses)
      continue;
    for (StringRef Field : split(Table.Fields, ' ')) {
      bool IsOptional = Field.consume_back("?");
      auto [Name, Bits] = Field.split(':');
      if (auto Mask = locateField(Table, Flags, Name, Bits.empty() ? 1 : std::stoul(Bits.str())))
        Masks[Name.str()] = *Mask;
      else if (!IsOptional)
        fail("the examples in fields.cpp do not show where TSFlags keeps " + Name);
    }
  }
  return Masks;
}

} // namespace

std::map<std::string, uint64_t> opcodeFields(const TargetSpec &Spec, const Machine &M) {
  return locateFields(Spec, M, /*OfClasses=*/false);
}

static void fieldsTopic(const TargetSpec &Spec, raw_ostream &Out) {
  Machine M(Spec.Modes[0]);
  for (bool OfClasses : {false, true}) {
    std::map<std::string, uint64_t> Masks = locateFields(Spec, M, OfClasses);
    if (!Masks.empty())
      section(Out, OfClasses ? "class-fields" : "opcode-fields", "name, its bits in TSFlags");
    for (const auto &[Name, Mask] : Masks)
      Out << Name << ' ' << hex(Mask) << '\n';
  }
}

static Topic FieldsTopic("fields", fieldsTopic);
